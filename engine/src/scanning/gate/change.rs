//! The two trees of a change, as git gives them.
//!
//! The changed tree is the base with the touched paths replaced. So what git does not count as part
//! of the project, such as a submodule or an excluded scratch file, is in neither.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::{Comparison, parents, text};
use crate::documents::evidence::Evidence;
use crate::input::files::{
    self, Disk, Entry, GENERATED_MARKERS, Memory, Patched, Selection, Stamp, Store, Tracked,
};
use crate::input::git::{Repository, Touched, Tree};
use crate::scanning::scan::Scanner;

type Shared = Arc<dyn Store + Send>;

pub(crate) struct Change {
    /// The commit that the change starts from. A first commit has none.
    pub commit: Option<String>,
    /// The commits that bring others' work. What one of them has too is not this change's doing.
    pub other_parents: Vec<String>,
    /// The paths that may differ.
    pub touched: BTreeSet<String>,
    root: PathBuf,
    is_staged: bool,
    tree: Arc<Tree>,
    base: Shared,
    head: Shared,
}

/// A commit whose untouched files are read from disk, which is quicker than unpacking them.
struct CheckedOut {
    tree: Arc<Tree>,
    disk: Arc<Disk>,
    touched: BTreeSet<String>,
}

impl Change {
    /// The change from the merge base with `since`, or else from `HEAD`, to the index if
    /// `is_staged`, or else to the working tree.
    pub fn of(root: &Path, since: Option<&str>, is_staged: bool) -> Result<Change> {
        let git = Repository::open(root)?;
        let merging = git.merge_heads();
        let (commit, other_parents) = match since {
            Some(revision) => (Some(git.merge_base_after(revision, &merging)?), Vec::new()),
            None => (git.commit("HEAD"), merging),
        };
        Ok(Change { other_parents, ..Change::from_commit(root, commit, is_staged)? })
    }

    /// The change from exactly this commit.
    pub fn from_commit(root: &Path, commit: Option<String>, is_staged: bool) -> Result<Change> {
        let git = Repository::at(root);
        let name = commit.clone().map_or_else(|| git.empty_tree(), Ok)?;
        let touched = || match is_staged {
            true => Ok(Touched { in_index: git.touched_in_index(&name)?, ..Touched::default() }),
            false => git.touched(&name),
        };
        let (tree, touched) = rayon::join(|| git.tree(&name), touched);
        let (tree, mut touched) = (Arc::new(tree?), touched?);
        let disk = Arc::new(Disk { root: root.to_owned() });
        reveal(&mut touched, &git, &tree, &disk)?;

        let Touched { on_disk, in_index, .. } = touched;
        let touched: BTreeSet<String> = on_disk.union(&in_index).cloned().collect();
        let base: Shared = match is_staged {
            true => tree.clone(),
            false => Arc::new(CheckedOut {
                tree: tree.clone(),
                disk: disk.clone(),
                touched: touched.clone(),
            }),
        };
        let mut head = base.clone();
        if is_staged || !in_index.is_empty() {
            head = Arc::new(Patched::<Shared> {
                under: head,
                over: Arc::new(git.index()?),
                paths: in_index,
            });
        }
        let head = Arc::new(Patched::<Shared> { under: head, over: disk, paths: on_disk });
        Ok(Change {
            commit,
            other_parents: Vec::new(),
            touched,
            root: root.to_owned(),
            is_staged,
            tree,
            base,
            head,
        })
    }

    /// The same, starting from a base with these uncommitted files. One with no text was deleted.
    pub fn after_edits(mut self, edits: &BTreeMap<String, Option<String>>) -> Change {
        let texts =
            edits.iter().filter_map(|(path, text)| Some((path.clone(), text.clone()?.into())));
        let over = Arc::new(Memory(texts.collect()));
        self.touched.extend(edits.keys().cloned());
        self.base = Arc::new(Patched::<Shared> {
            under: self.base,
            over,
            paths: edits.keys().cloned().collect(),
        });
        self
    }

    /// What the change is to blame for in `selection`.
    /// Must be called inside [`Options::on_threads`](crate::Options::on_threads).
    pub fn judge(
        &self,
        scanner: &Scanner,
        selection: &Selection,
        with_digests: bool,
    ) -> Result<Evidence> {
        let compare = |change: &Change, with_digests| {
            let (base, head, changed) = (change.base.as_ref(), change.head(), &change.touched);
            Comparison { scanner, base, head, changed, selection, with_digests }.run()
        };
        let mut evidence = compare(self, with_digests)?;
        for parent in &self.other_parents {
            if evidence.findings().next().is_some() || !evidence.unread.is_empty() {
                let other = Change::from_commit(&self.root, Some(parent.clone()), self.is_staged)?;
                parents::keep_shared(&mut evidence, &compare(&other, false)?);
            }
        }
        evidence.change.iter_mut().for_each(|it| it.base.clone_from(&self.commit));
        Ok(evidence)
    }

    pub fn head(&self) -> &dyn Store {
        self.head.as_ref()
    }

    /// The base as it is committed, with nothing taken from the working tree.
    pub fn committed(&self) -> &dyn Store {
        self.tree.as_ref()
    }
}

/// Undoes what the change itself does to have files passed over: a new line in a `.gitignore`, or
/// a new marker of a generated folder.
fn reveal(touched: &mut Touched, git: &Repository, base: &Tree, disk: &Disk) -> Result<()> {
    let mut patterns = Vec::new();
    for path in touched.on_disk.iter().filter(|it| files::split(it).1 == ".gitignore") {
        let (before, after) = (text(base, path), text(disk, path));
        let known: BTreeSet<&str> = before.lines().collect();
        let folder = git.prefix() + &files::join(files::split(path).0, "");
        let added = after.lines().filter(|line| !known.contains(line));
        patterns.extend(added.filter_map(|line| from_top(line, &folder)));
    }
    if !patterns.is_empty() {
        touched.untracked.extend(git.untracked_despite(&patterns)?);
        touched.on_disk.extend(touched.untracked.iter().cloned());
    }

    // An untracked marker in a new folder is what a build or an environment leaves behind.
    let Touched { on_disk, untracked, in_index } = touched;
    let hides = |path: &String| {
        let names: Vec<&str> = path.split('/').collect();
        let Some(depth) = names.iter().position(|it| GENERATED_MARKERS.contains(it)) else {
            return false;
        };
        let beside = base.list(&names[..depth].join("/")).unwrap_or_default();
        beside.iter().all(|it| it.name != names[depth])
            && (!beside.is_empty() || !untracked.contains(path))
    };
    on_disk.retain(|path| !hides(path));
    in_index.retain(|path| !hides(path));
    Ok(())
}

/// A line of the `.gitignore` in `folder`, as a pattern that starts from the top of the repository.
fn from_top(line: &str, folder: &str) -> Option<String> {
    let pattern = line.trim_end();
    if pattern.is_empty() || pattern.starts_with(['#', '!']) {
        return None;
    }
    let is_anchored = pattern.trim_end_matches('/').contains('/');
    let depth = if is_anchored { "" } else { "**/" };
    Some(format!("/{folder}{depth}{}", pattern.trim_start_matches('/')))
}

impl Store for CheckedOut {
    fn tracked(&self) -> Tracked {
        Tracked::Everything
    }

    fn stamp(&self, path: &str) -> Option<Stamp> {
        match self.touched.contains(path) {
            true => self.tree.stamp(path),
            false => self.disk.stamp(path),
        }
    }

    /// It is mostly the tree on disk, and gains from sharing that one's judgements.
    fn name(&self) -> Option<String> {
        self.disk.name()
    }

    fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
        self.tree.list(folder)
    }

    /// A sparse checkout lacks some files on disk.
    fn open(&self, path: &str) -> io::Result<Box<dyn Read + '_>> {
        let is_same = self.tree.has_file(path) && !self.touched.contains(path);
        is_same
            .then(|| self.disk.open(path).ok())
            .flatten()
            .map_or_else(|| self.tree.open(path), Ok)
    }
}
