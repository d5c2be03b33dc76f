//! The parts of a change that git does not show as they are: submodules, and files that a filter
//! stores in another form.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;

use super::{bears_on_tests, text};
use crate::documents::evidence::Unread;
use crate::input::files::{self, Disk};
use crate::input::git::{Repository, Tree};

/// What must be set right in the two trees of a change.
#[derive(Default)]
pub(super) struct Corrections {
    /// The files of submodules, which both trees take from disk.
    pub mounted: BTreeSet<String>,
    /// What those of them that have changed held in the base.
    pub earlier: BTreeMap<String, Option<String>>,
    /// The files whose base cannot be read, and which are taken as unchanged.
    pub excused: BTreeSet<String>,
    pub unread: Vec<Unread>,
}

impl Corrections {
    /// Compares the submodules that are named for tests. Any other is someone else's project, so
    /// its move is only named. `head` is the changed tree, unless that is on disk.
    pub fn add_submodules(&mut self, root: &Path, base: &Tree, head: Option<&Tree>) -> Result<()> {
        for (path, commit) in base.submodules() {
            let is_there = root.join(path).join(".git").exists();
            let inner = Repository::at(&root.join(path));
            let now = match head {
                Some(head) => head
                    .submodules()
                    .find(|(other, _)| *other == path)
                    .map(|(_, now)| now.to_owned()),
                None if is_there => inner.commit("HEAD"),
                None => Repository::at(root).staged_object(path),
            };
            // `lib/googletest` is named for tests too, and holds none of the project's.
            let holds_tests = matches!(files::split(path).1, "test" | "tests" | "spec" | "specs")
                && !path.split('/').any(files::has_dependency_name);
            let is_on_disk = is_there && (head.is_none() || inner.commit("HEAD") == now);
            if holds_tests && is_on_disk && inner.commit(commit).is_some() {
                self.mount(path, &inner, commit)?;
            } else if now.as_deref() != Some(commit) {
                let reason = match holds_tests {
                    true => {
                        "it is a submodule that moved; check it out with its history, so that its tests can be compared"
                    }
                    false => "it is a submodule that moved, and any tests in it are not compared",
                };
                let may_hold_tests = holds_tests && now.is_some();
                self.unread.push(Unread {
                    path: path.to_owned(),
                    reason: reason.to_owned(),
                    may_hold_tests,
                });
            }
        }
        Ok(())
    }

    fn mount(&mut self, folder: &str, inner: &Repository, commit: &str) -> Result<()> {
        let (tree, touched) = (inner.tree(commit)?, inner.touched_in_working_tree(commit)?);
        let all = tree.paths().chain(touched.iter().map(String::as_str));
        self.mounted.extend(all.map(|path| files::join(folder, path)));
        for path in touched.iter().filter(|path| bears_on_tests(path)) {
            let earlier = tree.has_file(path).then(|| text(&tree, path));
            self.earlier.insert(files::join(folder, path), earlier);
        }
        Ok(())
    }

    /// Finds the touched files that git stores encrypted, or otherwise unlike what is on disk.
    /// goesred runs no filter, so it cannot read their base.
    pub fn add_filtered(
        &mut self,
        git: &Repository,
        base: &Tree,
        disk: &Disk,
        touched: &BTreeSet<String>,
    ) -> Result<()> {
        let candidates: Vec<&String> =
            touched.iter().filter(|path| base.has_file(path) && bears_on_tests(path)).collect();
        for path in git.filtered(&candidates)? {
            let (stored, now) = (text(base, &path), text(disk, &path));
            if now.is_empty() || is_alike(&stored, &now) {
                continue;
            }
            if git.staged_object(&path).as_deref() != base.object(&path) || !git.is_as_staged(&path)
            {
                let reason =
                    "a git filter stores it in another form, so its earlier text cannot be read"
                        .to_owned();
                let may_hold_tests = goesred_rules::suggests_test_support(&path);
                self.unread.push(Unread { path: path.clone(), reason, may_hold_tests });
            }
            self.excused.insert(path);
        }
        Ok(())
    }
}

/// Whether a filter, such as one that strips output or tabs, has left most lines as they are.
fn is_alike(stored: &str, now: &str) -> bool {
    let present: BTreeSet<&str> = now.lines().map(str::trim).collect();
    let lines = stored.lines().map(str::trim).filter(|line| line.contains(char::is_alphabetic));
    lines.clone().filter(|line| present.contains(line)).count() * 2 >= lines.count()
}
