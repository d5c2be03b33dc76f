//! The two trees of a change, as git gives them.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::Path;

use anyhow::Result;

use crate::files::{Disk, Entry, Store};
use crate::git::{Repository, Tree};

pub(crate) struct Change {
    /// The commit that the change starts from. A first commit has none.
    pub commit: Option<String>,
    /// The paths that may differ.
    pub touched: BTreeSet<String>,
    tree: Tree,
    head: Box<dyn Store>,
}

/// The tree before a change.
pub(crate) struct Base<'c>(&'c Change);

impl Change {
    /// The change from the merge base with `since`, or else from `HEAD`, to the index if
    /// `is_staged`, or else to the working tree.
    pub fn of(root: &Path, since: Option<&str>, is_staged: bool) -> Result<Change> {
        let git = Repository::open(root)?;
        let commit = match since {
            Some(revision) => Some(git.merge_base(revision)?),
            None => git.commit("HEAD"),
        };
        let base = commit.clone().map_or_else(|| git.empty_tree(), Ok)?;
        let (tree, after) = std::thread::scope(|scope| {
            let tree = scope.spawn(|| git.tree(&base));
            let after = || -> Result<(Box<dyn Store>, _)> {
                Ok(match is_staged {
                    true => (Box::new(git.index()?), git.touched_in_index(&base)?),
                    false => (
                        Box::new(Disk { root: root.to_owned() }),
                        git.touched_in_working_tree(&base)?,
                    ),
                })
            };
            let after = after();
            (tree.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), after)
        });
        let (head, touched) = after?;
        Ok(Change { commit, touched, tree: tree?, head })
    }

    pub fn base(&self) -> Base<'_> {
        Base(self)
    }

    pub fn head(&self) -> &dyn Store {
        self.head.as_ref()
    }

    /// The base as it is committed, with nothing taken from the working tree.
    pub fn committed(&self) -> &dyn Store {
        &self.tree
    }
}

impl Store for Base<'_> {
    fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
        self.0.tree.list(folder)
    }

    /// An untouched file is quicker to read from disk than to unpack, unless the checkout is sparse.
    fn open(&self, path: &str) -> io::Result<Box<dyn Read + '_>> {
        let Change { touched, tree, head, .. } = self.0;
        let is_same = tree.has_file(path) && !touched.contains(path);
        is_same.then(|| head.open(path).ok()).flatten().map_or_else(|| tree.open(path), Ok)
    }
}
