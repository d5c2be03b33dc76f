//! Opens what a command is pointed at: a folder as it is, or a commit of a git repository.

mod commit;
pub(crate) mod remote;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::Evidence;
use crate::documents::config::Config;
use crate::input::files::{Disk, Selection, Store};
use crate::input::git::Revision;
use crate::input::scratch::Scratch;

pub(crate) struct Source {
    pub store: Box<dyn Store>,
    /// The canonical path of the project's root. For a commit, its files are not read from there.
    pub root: PathBuf,
    pub selection: Selection,
    /// The commit whose files are read, unless those on disk are.
    pub commit: Option<String>,
    /// When that commit was made, in UTC.
    pub committed_at: Option<String>,
    /// With a commit, the URL that its repository was cloned from.
    origin: Option<String>,
    /// Removed when this is dropped, after the store has let go of it.
    _clone: Option<Scratch>,
}

impl Source {
    /// The project around `paths`: at `revision` if one is given, at `HEAD` in a bare repository,
    /// and otherwise as it is on disk.
    pub fn open(paths: &[impl AsRef<Path>], revision: &Revision) -> Result<Source> {
        let first = paths.first().map_or(Path::new("."), AsRef::as_ref);
        if revision.is_given() || commit::is_in_mirror(first) {
            return commit::open(paths, revision);
        }
        let (root, selection) = Selection::locate(paths)?;
        Ok(Source::on_disk(root, selection))
    }

    /// All of the canonical folder `root`, whatever lies around it.
    pub fn whole(root: PathBuf) -> Result<Source> {
        match is_bare(&root) {
            true => commit::open(&[root], &Revision::default()),
            false => Ok(Source::on_disk(root, Selection::whole())),
        }
    }

    fn on_disk(root: PathBuf, selection: Selection) -> Source {
        let store = Box::new(Disk { root: root.clone() });
        Source {
            store,
            root,
            selection,
            commit: None,
            committed_at: None,
            origin: None,
            _clone: None,
        }
    }

    /// The same for one repository.
    pub fn folder(path: &Path, revision: &Revision) -> Result<Source> {
        ensure!(!path.is_file(), "`{}` is a file; give the repository's folder", path.display());
        Source::open(&[path], revision)
    }

    /// Clones `url` into `scratch`, for as long as the source is open.
    pub fn cloned(url: &str, revision: &Revision, scratch: &Path) -> Result<Source> {
        let clone = remote::clone(url, revision, scratch)?;
        let source = commit::open(&[clone.path().join(remote::CLONE)], revision)?;
        Ok(Source { _clone: Some(clone), ..source })
    }

    /// Notes in the evidence of this source what `verify` needs to scan it the same way again.
    pub fn stamp(&self, evidence: &mut Evidence, config: &Config) {
        evidence.commit.clone_from(&self.commit);
        evidence.repository.clone_from(&self.origin);
        evidence.configuration.clone_from(&config.given);
    }
}

pub(crate) fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists() || is_bare(folder)
}

pub(crate) fn is_bare(folder: &Path) -> bool {
    folder.join("HEAD").is_file()
        && folder.join("objects").is_dir()
        && folder.join("refs").is_dir()
        && !folder.join(".git").exists()
}
