//! Opens a repository that is a folder, a bare mirror or a URL.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::files::{Disk, Selection, Store};
use crate::git::{self, Repository};

/// Git's other transports run a program that the URL names.
const PROTOCOLS: [&str; 5] = ["https", "http", "ssh", "git", "file"];

pub(crate) struct Source {
    pub store: Box<dyn Store>,
    pub selection: Selection,
    pub commit: Option<String>,
    /// Removed when this is dropped, after the store has let go of it.
    _clone: Option<TempDir>,
}

impl Source {
    /// A folder's files as they are, or those of a bare mirror's `HEAD`.
    pub fn folder(path: &Path) -> Result<Source> {
        if is_bare(path) {
            return Source::mirror(path, None);
        }
        let (root, selection) = Selection::locate(&[path])?;
        ensure!(path.is_dir(), "`{}` is a file; give a repository's folder", path.display());
        let commit = path.join(".git").exists().then(|| Repository::at(path).commit("HEAD"));
        Ok(Source {
            store: Box::new(Disk { root }),
            selection,
            commit: commit.flatten(),
            _clone: None,
        })
    }

    fn mirror(path: &Path, clone: Option<TempDir>) -> Result<Source> {
        let git = Repository::open(path)?;
        let commit = git.commit("HEAD").context("its HEAD names no commit")?;
        let store = Box::new(git.tree(&commit)?);
        Ok(Source { store, selection: Selection::whole(), commit: Some(commit), _clone: clone })
    }

    /// Clones the last commit into `scratch`. Nothing is checked out, so no filter runs.
    pub fn cloned(url: &str, scratch: &Path) -> Result<Source> {
        let clone = tempfile::Builder::new().prefix("goesred-clone-").tempdir_in(scratch)?;
        let mut command = with_network(clone.path());
        command.args([
            "clone",
            "--quiet",
            "--bare",
            "--depth=1",
            "--no-tags",
            "--template=",
            "--",
            url,
            ".",
        ]);
        git::output(&mut command).context("cannot clone it")?;
        let path = clone.path().to_owned();
        Source::mirror(&path, Some(clone))
    }
}

/// The commit that a clone of `url` would get.
pub(crate) fn remote_head(url: &str, scratch: &Path) -> Option<String> {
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

pub(crate) fn is_bare(folder: &Path) -> bool {
    folder.join("HEAD").is_file()
        && folder.join("objects").is_dir()
        && !folder.join(".git").exists()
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

/// An entry as it is reported: an HTTP URL loses any password or token.
pub(crate) fn shown(entry: &str) -> String {
    let without_login = entry.split_once("://").and_then(|(scheme, rest)| {
        let login = rest.split('/').next()?.rfind('@').filter(|_| scheme.starts_with("http"))?;
        Some(format!("{scheme}://{}", &rest[login + 1..]))
    });
    without_login.unwrap_or_else(|| entry.to_owned())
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
