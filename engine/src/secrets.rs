//! Keeps passwords and tokens out of what goesred prints and stores.

use std::path::Path;
use std::sync::{LazyLock, PoisonError, RwLock};

use regex::Regex;
use rustc_hash::FxHashSet;

const MASK: &str = "***";
/// A runner cuts a long value short, as in `'ghp_abcd...wxyz'`, so this much of one is masked too.
const PIECE_BYTES: usize = 8;
/// A shorter value would be found by chance in any text.
const LEAST_SECRET_BYTES: usize = 4;
/// A variable with one of these in its name holds a secret, however short or plain.
const SECRET_WORDS: &[&str] =
    &["TOKEN", "SECRET", "PASS", "KEY", "CREDENTIAL", "AUTH", "PRIVATE", "COOKIE", "_PW", "_PAT"];
/// These say where and how a program runs, and a message that lacks them cannot be followed.
const PUBLIC_VARIABLES: &[&str] = &[
    "USER",
    "USERNAME",
    "LOGNAME",
    "LANG",
    "TERM",
    "PATH",
    "NODE_ENV",
    "GITHUB_JOB",
    "GITHUB_WORKFLOW",
    "GITHUB_REPOSITORY",
    "GITHUB_REPOSITORY_OWNER",
    "CI_JOB_NAME",
    "CI_PROJECT_NAME",
    "CI_PROJECT_PATH",
];

/// A URL's login, and its query or fragment. A password may hold a bare `/` or `@`.
static URL_SECRETS: LazyLock<Regex> = LazyLock::new(|| {
    // The first form is `me:pa/ss@`, unless what follows the colon is a port.
    let login = r"[^\s/:@\[]*:\d*[^\s/\d]\S*@|[^\s/]*@";
    Regex::new(&format!(r#"(?<scheme>\b[A-Za-z][\w+.-]*://)(?<login>{login})?(?<place>[^\s?#"'`]*)(?<query>[?#][^\s"'`]*)?"#))
        .expect("the pattern is valid")
});

/// The login of an address with no scheme, such as `me:token@example.com/shop.git`.
static BARE_LOGIN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?<before>^|[\s"'`])[\w.%-]+:[^\s/]+@(?<host>[\w.-]+[/:])"#)
        .expect("the pattern is valid")
});

/// Text in which no URL has a password, a token or a query.
pub(crate) fn without_credentials(text: &str) -> String {
    let cleaned = URL_SECRETS.replace_all(text, |url: &regex::Captures| {
        let (scheme, login) =
            (&url["scheme"], url.name("login").map_or("", |login| login.as_str()));
        // In `ssh://git@host` the name is part of the address. Over HTTP it may be a token.
        let is_address = scheme.to_lowercase().contains("ssh") && !login.contains(':');
        format!("{scheme}{}{}", if is_address { login } else { "" }, &url["place"])
    });
    BARE_LOGIN.replace_all(&cleaned, "$before$host").into_owned()
}

static KNOWN: LazyLock<RwLock<Secrets>> = LazyLock::new(|| {
    let variables = std::env::vars_os();
    let variables =
        variables.map(|(name, value)| (name.display().to_string(), value.display().to_string()));
    RwLock::new(Secrets::of(variables))
});

/// A runner's output, without the values of the environment that it repeats.
pub(crate) fn masked(text: &str) -> String {
    KNOWN.read().unwrap_or_else(PoisonError::into_inner).mask(text)
}

/// Whether a file is one like `.env` or `prod.env`, and no sample of one.
pub(crate) fn is_environment_file(path: &Path) -> bool {
    const SAMPLES: &[&str] = &["example", "sample", "template", "dist"];
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    (name.starts_with(".env.") || name.ends_with(".env") || name == ".envrc")
        && !name.split('.').any(|part| SAMPLES.contains(&part))
}

/// If tests may load the file at `path` into their environment, its secrets are masked from now on.
pub(crate) fn learn_from(path: &Path) {
    if !is_environment_file(path) || !path.is_file() {
        return;
    }
    let text = std::fs::read(path).unwrap_or_default();
    let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
    // By line, so that one which cannot be parsed hides no other.
    for line in encoding_rs::UTF_8.decode(&text).0.lines() {
        for (name, value) in dotenvy::from_read_iter(line.as_bytes()).flatten() {
            known.add_if_secret(&name.to_uppercase(), value.trim());
        }
    }
}

#[derive(Default)]
struct Secrets {
    /// Masked where they stand whole.
    values: Vec<String>,
    /// Every stretch of the values that are surely secret.
    pieces: FxHashSet<[u8; PIECE_BYTES]>,
}

impl Secrets {
    fn of(variables: impl Iterator<Item = (String, String)>) -> Secrets {
        let mut secrets = Secrets::default();
        for (name, value) in variables {
            let (name, value) = (name.to_uppercase(), value.trim());
            let is_word =
                value.len() < 2 * PIECE_BYTES && value.chars().all(|c| c.is_ascii_lowercase());
            if !secrets.add_if_secret(&name, value)
                && !is_public(&name, value)
                && value.len() >= PIECE_BYTES
                && !is_word
            {
                secrets.values.push(value.to_owned());
            }
        }
        secrets
    }

    /// Takes in what is surely secret of a variable, and says whether all of it is.
    fn add_if_secret(&mut self, name: &str, value: &str) -> bool {
        if is_public(name, value) {
            return false;
        }
        for url in URL_SECRETS.captures_iter(value) {
            let login = url.name("login").map_or("", |login| login.as_str());
            self.add(login.split_once(':').unwrap_or_default().1.trim_end_matches('@'));
        }
        let is_secret = SECRET_WORDS.iter().any(|word| name.contains(word)) || looks_random(value);
        if is_secret {
            self.add(value);
        }
        is_secret
    }

    fn add(&mut self, secret: &str) {
        if secret.len() >= LEAST_SECRET_BYTES {
            self.values.push(secret.to_owned());
            self.pieces.extend(secret.as_bytes().array_windows());
        }
    }

    fn mask(&self, text: &str) -> String {
        let mut is_secret = vec![false; text.len()];
        for value in &self.values {
            for start in memchr::memmem::find_iter(text.as_bytes(), value) {
                is_secret[start..start + value.len()].fill(true);
            }
        }
        for (start, piece) in text.as_bytes().array_windows().enumerate() {
            if self.pieces.contains(piece) {
                is_secret[start..start + PIECE_BYTES].fill(true);
            }
        }
        let (mut shown, mut is_masking) = (String::with_capacity(text.len()), false);
        for (at, character) in text.char_indices() {
            match is_secret[at] {
                true if is_masking => {}
                true => shown.push_str(MASK),
                false => shown.push(character),
            }
            is_masking = is_secret[at];
        }
        let without_login = |url: &regex::Captures| match url.name("login") {
            Some(login) => url[0].replacen(login.as_str(), &format!("{MASK}@"), 1),
            None => url[0].to_owned(),
        };
        URL_SECRETS.replace_all(&shown, without_login).into_owned()
    }
}

fn is_public(name: &str, value: &str) -> bool {
    PUBLIC_VARIABLES.contains(&name)
        || ["true", "false"].contains(&value)
        || std::env::split_paths(value).any(|path| path.is_absolute() && path.exists())
}

/// Whether it has a long run of letters and digits, as a generated key has.
fn looks_random(value: &str) -> bool {
    let mut runs = value.split(|character: char| !character.is_ascii_alphanumeric());
    runs.any(|run| {
        run.len() >= 2 * PIECE_BYTES && run.contains(|character: char| character.is_ascii_digit())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_url_loses_its_credentials() {
        for (url, shown) in [
            ("https://me:plum@example.com/a.git", "https://example.com/a.git"),
            ("\"HTTPS://plum@example.com/a.git\"", "\"HTTPS://example.com/a.git\""),
            ("git+https://me:pl/u@m@example.com/a", "git+https://example.com/a"),
            ("https://example.com/a.git?private_token=plum#plum", "https://example.com/a.git"),
            ("ssh://me:plum@example.com/a", "ssh://example.com/a"),
            ("me:plum@example.com/a.git", "example.com/a.git"),
            ("git@example.com:a/b", "git@example.com:a/b"),
            ("ssh://git@example.com:22/a", "ssh://git@example.com:22/a"),
            ("https://example.com/a@b", "https://example.com/a@b"),
            ("https://example.com:8443/a@b", "https://example.com:8443/a@b"),
        ] {
            assert_eq!(without_credentials(url), shown);
        }
    }

    #[test]
    fn a_value_is_masked_whole_or_cut_short_and_a_path_is_not() {
        let variables = [
            ("TILL_TOKEN", "plum"),
            ("HOOK", "a1b2c3d4e5f6g7h8i9j0k1l2"),
            ("DATABASE_URL", "postgres://me:damson77@db/shop"),
            ("MOTTO", "Open Sesame"),
            ("FOLDER", env!("CARGO_MANIFEST_DIR")),
        ];
        let secrets =
            Secrets::of(variables.into_iter().map(|(name, value)| (name.into(), value.into())));

        let said = "'plum' != 'a1b2c3d4e5...i9j0k1l2', damson77, Open Sesame";
        assert_eq!(secrets.mask(said), "'***' != '***...***', ***, ***");
        assert_eq!(secrets.mask(env!("CARGO_MANIFEST_DIR")), env!("CARGO_MANIFEST_DIR"));
    }
}
