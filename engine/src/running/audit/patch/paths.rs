//! The paths in a patch's headers.

pub(super) const NO_FILE: &str = "/dev/null";

/// Why nothing may be written at `path`, on this system or on any that the patch is later applied on.
pub(super) fn fault(path: &str) -> Option<&'static str> {
    let names = || path.split('/');
    let is_git = |name: &str| {
        matches!(name.trim_end_matches(['.', ' ']).to_lowercase().as_str(), ".git" | "git~1")
    };
    let is_odd =
        |it: char| it.is_control() || matches!(it, '\\' | ':' | char::REPLACEMENT_CHARACTER);
    Some(match path {
        _ if path.starts_with('/') => "the path is absolute",
        _ if names().any(|name| name == "..") => "the path holds `..`",
        _ if names().any(is_git) => "the path leads into `.git`",
        _ if names().any(|name| matches!(name, "" | ".")) => "the path has an empty part",
        _ if path.contains(is_odd) || crate::report::printable(path) != path => {
            "the path holds `\\`, `:`, a control character or bytes that are not UTF-8"
        }
        _ if path.starts_with('-') => "a runner would take the path for an option",
        _ if path.len() > 1024 || names().any(|name| name.len() > 255) => "the path is too long",
        _ => return None,
    })
}

/// The name on a `---` or `+++` line, without its quotes or time stamp.
pub(super) fn name(header: &str) -> String {
    match unquote(header) {
        Some((name, _)) => name,
        None => header.split('\t').next().unwrap_or_default().to_owned(),
    }
}

/// The two names after `diff --git`. Blanks make them ambiguous unless they are equally long.
pub(super) fn pair(header: &str) -> (String, String) {
    if let Some((old, rest)) = unquote(header) {
        return (old, name(rest.trim_start()));
    }
    let halves = header.split_at_checked(header.len() / 2).filter(|it| it.1.starts_with(' '));
    let (old, new) = halves.or_else(|| header.rsplit_once(' ')).unwrap_or((header, header));
    (old.to_owned(), name(new.trim_start()))
}

/// The repository's path for a pair of names such as `a/x` and `b/x`, `old/x` and `new/x`,
/// `../old/x` and `./x`, or `x.orig` and `x`. Also says whether a first part was taken off.
pub(super) fn target(old: &str, new: &str, is_in_base: &dyn Fn(&str) -> bool) -> (String, bool) {
    let name = if new == NO_FILE { old } else { new };
    let Some((first, rest)) = name.split_once('/') else { return (name.to_owned(), false) };
    let is_prefix = match first {
        "" | ".." => false,
        "." => true,
        _ if new == NO_FILE => first == "a",
        _ if old == new => false,
        "b" => true,
        // With one name to go by, the repository tells `new/tests/x` from `tests/unit/x`.
        _ if old == NO_FILE => {
            !is_in_base(first) && rest.split_once('/').is_some_and(|it| is_in_base(it.0))
        }
        _ => old.split_once('/').is_some_and(|it| it.1 == rest) || is_in_sibling(old, rest),
    };
    (if is_prefix { rest } else { name }.to_owned(), is_prefix)
}

/// Whether `name` is `path` in a tree outside the repository.
pub(super) fn is_in_sibling(name: &str, path: &str) -> bool {
    name.starts_with("../") && name.strip_suffix(path).is_some_and(|it| it.ends_with('/'))
}

/// Reads a name in C's quotes, and gives what follows it.
fn unquote(text: &str) -> Option<(String, &str)> {
    let (mut rest, mut name) = (text.strip_prefix('"')?.as_bytes(), Vec::new());
    loop {
        let (byte, length) = match rest {
            [b'"', after @ ..] => {
                let after = &text[text.len() - after.len()..];
                return Some((String::from_utf8_lossy(&name).into_owned(), after));
            }
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', ..] => {
                ((high - b'0') << 6 | (middle - b'0') << 3 | (low - b'0'), 4)
            }
            [b'\\', same @ (b'"' | b'\\'), ..] => (*same, 2),
            // The other escapes are control characters, which are all refused alike.
            [b'\\', _, ..] => (b'\n', 2),
            [byte, ..] => (*byte, 1),
            [] => return None,
        };
        name.push(byte);
        rest = &rest[length..];
    }
}
