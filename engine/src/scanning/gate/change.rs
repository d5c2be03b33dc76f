//! The two trees of a change, as git gives them.
//!
//! The changed tree is the base with the touched paths replaced. So what git does not count as part
//! of the project, such as an excluded scratch file, is in neither.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::opaque::Corrections;
use super::{Comparison, parents, text};
use crate::Options;
use crate::documents::config::Config;
use crate::documents::evidence::{Evidence, Unread};
use crate::input::files::{
    self, Disk, Entry, GENERATED_MARKERS, Memory, Patched, Selection, Stamp, Store, Tracked,
};
use crate::input::git::{Repository, Touched, Tree};
use crate::scanning::scan::Scanner;

type Shared = Arc<dyn Store + Send>;

/// Where a change ends.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum End {
    WorkingTree,
    Index,
    /// By its full name.
    Commit(String),
}

pub(crate) struct Change {
    /// The commit that the change starts from. A first commit has none.
    pub commit: Option<String>,
    /// The commits that bring others' work. What one of them has too is not this change's doing.
    pub other_parents: Vec<String>,
    /// The paths that may differ.
    pub touched: BTreeSet<String>,
    root: PathBuf,
    end: End,
    /// What changed and cannot be compared.
    unread: Vec<Unread>,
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
        Change::between(root, commit, if is_staged { End::Index } else { End::WorkingTree })
    }

    /// The same, up to any end.
    pub fn between(root: &Path, commit: Option<String>, end: End) -> Result<Change> {
        let git = Repository::at(root);
        let name = commit.clone().map_or_else(|| git.empty_tree(), Ok)?;
        let stored = |paths| Touched { in_index: paths, ..Touched::default() };
        let touched = || match &end {
            End::WorkingTree => git.touched(&name),
            End::Index => git.touched_in_index(&name).map(stored),
            End::Commit(head) => git.touched_between(&name, head).map(stored),
        };
        let (tree, touched) = rayon::join(|| git.tree(&name), touched);
        let (tree, mut touched) = (Arc::new(tree?), touched?);
        let disk = Arc::new(Disk { root: root.to_owned() });
        reveal(&mut touched, &git, &tree, &disk)?;

        let Touched { on_disk, in_index, .. } = touched;
        let stored_head = match &end {
            End::Commit(head) => Some(git.tree(head)?),
            End::WorkingTree if in_index.is_empty() => None,
            _ => Some(git.index()?),
        };
        let mut corrections = Corrections::default();
        corrections.add_submodules(
            root,
            &tree,
            stored_head.as_ref().filter(|_| end != End::WorkingTree),
        )?;
        corrections.add_filtered(&git, &tree, &disk, &on_disk)?;
        let Corrections { mounted, earlier, excused, unread } = corrections;

        let touched: BTreeSet<String> = on_disk.union(&in_index).cloned().collect();
        let mut base: Shared = tree.clone();
        if end == End::WorkingTree {
            base = Arc::new(CheckedOut {
                tree: tree.clone(),
                disk: disk.clone(),
                touched: touched.clone(),
            });
        }
        base = patched(base, disk.clone(), mounted);
        let mut head = base.clone();
        if let Some(stored_head) = stored_head {
            head = patched(head, Arc::new(stored_head), in_index);
        }
        let head = patched(head, disk, on_disk);
        let root = root.to_owned();
        let change = Change {
            commit,
            other_parents: Vec::new(),
            touched,
            root,
            end,
            unread,
            tree,
            base,
            head,
        };
        Ok(change.after_edits(&earlier).excusing(excused))
    }

    /// The same, but for what happened to `paths`.
    pub fn excusing(mut self, paths: BTreeSet<String>) -> Change {
        self.touched.retain(|path| !paths.contains(path));
        self.base = patched(self.base, self.head.clone(), paths);
        self
    }

    /// The same, starting from a base with these uncommitted files. One with no text was deleted.
    pub fn after_edits(mut self, edits: &BTreeMap<String, Option<String>>) -> Change {
        let texts =
            edits.iter().filter_map(|(path, text)| Some((path.clone(), text.clone()?.into())));
        let over = Arc::new(Memory(texts.collect()));
        self.touched.extend(edits.keys().cloned());
        self.base = patched(self.base, over, edits.keys().cloned().collect());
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
            let mut evidence =
                Comparison { scanner, base, head, changed, selection, with_digests }.run()?;
            for unread in &change.unread {
                let is_selected =
                    selection.targets.iter().any(|target| files::is_within(&unread.path, target));
                if is_selected && !scanner.config.excludes(&unread.path) {
                    evidence
                        .unread
                        .push(Unread { path: selection.report(&unread.path), ..unread.clone() });
                }
            }
            anyhow::Ok(evidence)
        };
        let mut evidence = compare(self, with_digests)?;
        for parent in &self.other_parents {
            if evidence.findings().next().is_some() || !evidence.unread.is_empty() {
                let other = Change::between(&self.root, Some(parent.clone()), self.end.clone())?;
                parents::keep_shared(&mut evidence, &compare(&other, false)?);
            }
        }
        evidence.change.iter_mut().for_each(|it| it.base.clone_from(&self.commit));
        Ok(evidence)
    }

    /// A scanner with the settings of the base, so that a change cannot relax its own gate.
    pub fn scanner(&self, options: &Options) -> Result<Scanner> {
        let config = Config::load(self.committed())
            .context("a change is judged by the settings of its base, and those are broken")?;
        // It will be the base of the next change, which could then not be judged.
        Config::load(self.head())?;
        Ok(Scanner::new(config, options, Some(&self.root))?)
    }

    pub fn base(&self) -> &dyn Store {
        self.base.as_ref()
    }

    pub fn head(&self) -> &dyn Store {
        self.head.as_ref()
    }

    /// The base as it is committed, with nothing taken from the working tree.
    pub fn committed(&self) -> &dyn Store {
        self.tree.as_ref()
    }
}

fn patched(under: Shared, over: Shared, paths: BTreeSet<String>) -> Shared {
    if paths.is_empty() { under } else { Arc::new(Patched::<Shared> { under, over, paths }) }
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
