//! Repositories that are named by a URL.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use percent_encoding::percent_decode_str;

use crate::input::git::Revision;
use crate::input::git_command;
use crate::input::scratch::{self, Scratch};

/// Git's other transports run a program that the URL names.
const PROTOCOLS: [&str; 5] = ["https", "http", "ssh", "git", "file"];
/// A transfer that stalls for this long fails, and the batch goes on.
const PATIENCE: Duration = Duration::from_secs(60);
/// The clone's own folder, in its scratch folder.
pub(super) const CLONE: &str = "clone.git";
/// Answers git's question for a login from the environment.
const CREDENTIAL_HELPER: &str =
    r#"!printf 'username=%s\npassword=%s\n' "$GOESRED_GIT_USER" "$GOESRED_GIT_PASSWORD" #"#;

/// A bare clone under `parent` that holds `revision`. Nothing is checked out, so no filter runs.
pub(super) fn clone(url: &str, revision: &Revision, parent: &Path) -> Result<Scratch> {
    scratch::remove_abandoned(parent);
    let folder = Scratch::new_in(parent)?;
    let mut command = with_network(folder.path(), url);
    command.args(["clone", "--progress", "--bare", "--template="]);
    if revision.is_head() {
        command.args(["--depth=1", "--no-tags"]);
    }
    command.args(["--", &shown(url), CLONE]);
    git_command::output_unless_stalled(&mut command, PATIENCE).context("cannot clone it")?;
    Ok(folder)
}

/// The commit that a clone of `url` would get.
pub(crate) fn head(url: &str, scratch: &Path) -> Option<String> {
    let mut command = with_network(scratch, url);
    command.args(["ls-remote", "--", &shown(url), "HEAD"]);
    let listing = git_command::output_unless_stalled(&mut command, PATIENCE).ok()?;
    let listing = String::from_utf8(listing).ok()?;
    listing.lines().find_map(|line| line.strip_suffix("\tHEAD")).map(str::to_owned)
}

/// Git, ready to be given the [`shown`] form of `url`. It gets the rest through its environment,
/// since any user can read its arguments, and it writes the URL that it clones to the disk.
fn with_network(folder: &Path, url: &str) -> Command {
    let mut command = git_command::command(folder);
    command.env("GIT_ALLOW_PROTOCOL", PROTOCOLS.join(":"));
    // The scratch folder may lie in some repository, whose settings must not apply.
    command.envs(folder.parent().map(|parent| ("GIT_CEILING_DIRECTORIES", parent)));

    let (plain, mut settings) = (shown(url), Vec::new());
    let mut wanted = url.to_owned();
    if let Some((scheme, rest)) = url.split_once("://").filter(|_| url.starts_with("http"))
        && let Some((login, host)) =
            rest.split(['/', '?']).next().and_then(|start| start.rsplit_once('@'))
    {
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        command.env("GOESRED_GIT_USER", &*percent_decode_str(user).decode_utf8_lossy());
        command.env("GOESRED_GIT_PASSWORD", &*percent_decode_str(password).decode_utf8_lossy());
        // The empty value drops the user's own helpers, which would store the password.
        for helper in ["", CREDENTIAL_HELPER] {
            settings.push((format!("credential.{scheme}://{host}.helper"), helper));
        }
        wanted = format!("{scheme}://{}", &rest[login.len() + 1..]);
    }
    if wanted != plain {
        settings.push((format!("url.{wanted}.insteadOf"), &plain));
    }
    let inherited = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok());
    let inherited: usize = inherited.unwrap_or(0);
    command.env("GIT_CONFIG_COUNT", (inherited + settings.len()).to_string());
    for (number, (key, value)) in (inherited..).zip(settings) {
        command.env(format!("GIT_CONFIG_KEY_{number}"), key);
        command.env(format!("GIT_CONFIG_VALUE_{number}"), value);
    }
    command
}

/// Whether an entry is `scheme://…` with a known scheme, or `user@host:path`.
pub(crate) fn is_url(entry: &str) -> bool {
    let is_plain = |name: &str| {
        name.starts_with(char::is_alphanumeric)
            && name.chars().all(|it| it.is_alphanumeric() || "._-".contains(it))
    };
    match entry.split_once("://") {
        Some((scheme, rest)) => PROTOCOLS.contains(&scheme) && !rest.starts_with('-'),
        None => (entry.split_once(':').and_then(|(login, _)| login.split_once('@')))
            .is_some_and(|(user, host)| is_plain(user) && is_plain(host)),
    }
}

/// An entry as it is reported, without any password or token.
pub(crate) fn shown(entry: &str) -> String {
    crate::secrets::without_credentials(entry)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_urls_reach_git() {
        assert!(["https://example.com/a.git", "git@example.com:a/b"].into_iter().all(is_url));
        assert!(
            !["--upload-pack=a@b:c", "ext::a@b:c", "ssh://-oOption", "own://a", "a@-b:c"]
                .into_iter()
                .any(is_url)
        );
    }

    #[test]
    fn a_server_that_says_nothing_ends_the_wait_with_a_reason() {
        let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("git://{}/shop.git", silent.local_addr().unwrap());
        let folder = tempfile::tempdir().unwrap();
        let mut command = with_network(folder.path(), &url);

        let waited = git_command::output_unless_stalled(
            command.args(["ls-remote", &url]),
            Duration::from_millis(300),
        );

        assert!(waited.unwrap_err().to_string().contains("stalled"));
    }
}
