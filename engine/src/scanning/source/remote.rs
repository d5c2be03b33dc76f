//! Repositories that are named by a URL.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::input::git::{self, Revision};

/// Git's other transports run a program that the URL names.
const PROTOCOLS: [&str; 5] = ["https", "http", "ssh", "git", "file"];

/// A bare clone in `scratch` that holds `revision`. Nothing is checked out, so no filter runs.
pub(super) fn clone(url: &str, revision: &Revision, scratch: &Path) -> Result<TempDir> {
    let clone = tempfile::Builder::new().prefix("goesred-clone-").tempdir_in(scratch)?;
    let mut command = with_network(clone.path());
    command.args(["clone", "--quiet", "--bare", "--template="]);
    if revision.is_head() {
        command.args(["--depth=1", "--no-tags"]);
    }
    git::output(command.args(["--", url, "."])).context("cannot clone it")?;
    Ok(clone)
}

/// The commit that a clone of `url` would get.
pub(crate) fn head(url: &str, scratch: &Path) -> Option<String> {
    let listing = git::output(with_network(scratch).args(["ls-remote", "--", url, "HEAD"])).ok()?;
    let listing = String::from_utf8(listing).ok()?;
    listing.lines().find_map(|line| line.strip_suffix("\tHEAD")).map(str::to_owned)
}

fn with_network(folder: &Path) -> Command {
    let mut command = git::command(folder);
    // A transfer that stalls for a minute fails, and the batch goes on.
    command.args(["-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=60"]);
    command.env("GIT_ALLOW_PROTOCOL", PROTOCOLS.join(":"));
    // The scratch folder may lie in some repository, whose settings must not apply.
    command.envs(folder.parent().map(|parent| ("GIT_CEILING_DIRECTORIES", parent)));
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
    fn a_token_is_never_shown() {
        assert_eq!(shown("https://me:token@example.com/a@b"), "https://example.com/a@b");
    }
}
