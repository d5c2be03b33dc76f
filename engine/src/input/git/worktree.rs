//! What git knows of one working tree beyond its files: a merge under way, the paths that a sparse
//! checkout leaves out, and the commits that were made in it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{Repository, output, records};

/// How the working tree differs from a commit.
#[derive(Default)]
pub(crate) struct Touched {
    /// The paths that may differ on disk, untracked ones included.
    pub on_disk: BTreeSet<String>,
    /// Those of `on_disk` that git does not track.
    pub untracked: BTreeSet<String>,
    /// The paths that differ, and that a sparse checkout keeps in the index alone.
    pub in_index: BTreeSet<String>,
}

/// How an entry of the reflog starts when its commit was made here, and not fetched or visited.
const MAKING_ACTIONS: [&str; 4] = ["commit", "cherry-pick", "revert", "am:"];
const MAKING_STEPS: [&str; 7] =
    ["(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)", ": Merge made"];

impl Repository {
    /// The top of the working tree.
    pub fn top(&self) -> Option<PathBuf> {
        self.line(&["rev-parse", "--show-toplevel"]).map(PathBuf::from)
    }

    /// The branch that `origin` checks out, or else the usual one.
    pub fn default_branch(&self) -> String {
        let remote = self.line(&["symbolic-ref", "--short", "refs/remotes/origin/HEAD"]);
        let remote = remote.and_then(|it| Some(it.strip_prefix("origin/")?.to_owned()));
        let usual = || ["main", "master"].into_iter().find(|it| self.commit(it).is_some());
        remote.unwrap_or_else(|| usual().unwrap_or("main").to_owned())
    }

    /// Git's own folder for this working tree.
    pub fn own_folder(&self) -> Result<PathBuf> {
        let folder = self.line(&["rev-parse", "--absolute-git-dir"]);
        folder.map(PathBuf::from).context("git cannot name its own folder")
    }

    /// The commits that are being merged into `HEAD`.
    pub fn merge_heads(&self) -> Vec<String> {
        let path = self.line(&["rev-parse", "--git-path", "MERGE_HEAD"]);
        let text = path.and_then(|path| std::fs::read_to_string(self.folder.join(path)).ok());
        text.unwrap_or_default().lines().filter_map(|line| self.commit(line)).collect()
    }

    /// The merge base that `revision` will have with `HEAD` once `merging` are merged.
    pub fn merge_base_after(&self, revision: &str, merging: &[String]) -> Result<String> {
        let present = self.merge_base(revision)?;
        let Some(commit) = (!merging.is_empty()).then(|| self.commit(revision)).flatten() else {
            return Ok(present);
        };
        let mut arguments = vec!["merge-base", &commit, "HEAD"];
        arguments.extend(merging.iter().map(String::as_str));
        Ok(self.line(&arguments).unwrap_or(present))
    }

    /// The paths that may differ between `base` and the working tree.
    pub fn touched(&self, base: &str) -> Result<Touched> {
        let arguments = ["ls-files", "-z", "-v", "--cached", "--others", "--exclude-standard"];
        let (differences, tagged) = rayon::join(
            || self.differences(&[base]),
            || output(&mut self.index_command(&arguments)),
        );
        let mut touched = Touched { on_disk: differences?, ..Touched::default() };
        for record in records(&tagged?) {
            // Besides what is untracked, this finds the files that git was told not to look at.
            let Some((tag, path)) = record.split_once(' ').filter(|(tag, _)| *tag != "H") else {
                continue;
            };
            if tag.eq_ignore_ascii_case("S") && !self.folder.join(path).exists() {
                touched.in_index.extend(touched.on_disk.take(path));
            } else if !path.ends_with('/') {
                // A path that ends in a slash is a repository of its own.
                touched.on_disk.insert(path.to_owned());
                touched.untracked.extend((tag == "?").then(|| path.to_owned()));
            }
        }
        Ok(touched)
    }

    /// The untracked files, as if the ignore files did not hold `patterns`.
    pub fn untracked_despite(&self, patterns: &[String]) -> Result<BTreeSet<String>> {
        let mut command = self.index_command(&["ls-files", "-z", "--others", "--exclude-standard"]);
        command.args(patterns.iter().map(|pattern| format!("--exclude=!{pattern}")));
        let listing = output(&mut command)?;
        Ok(records(&listing).filter(|it| !it.ends_with('/')).map(String::from).collect())
    }

    /// The path from the top of the working tree to this folder, empty or ending in `/`.
    pub fn prefix(&self) -> String {
        self.line(&["rev-parse", "--show-prefix"]).unwrap_or_default()
    }

    /// Each move of `HEAD`, the latest first: its commit, a space, and what moved it.
    pub fn moves_of_head(&self) -> Vec<String> {
        let arguments = ["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD"];
        self.line(&arguments).unwrap_or_default().lines().map(String::from).collect()
    }

    /// The newest commits that `HEAD` holds, that `base` does not, and that were not made here since
    /// `HEAD` had moved `earlier_moves` times: what a pull, a merge or a switch has brought.
    pub fn brought_since(&self, base: Option<&str>, earlier_moves: usize) -> Vec<String> {
        let moves = self.moves_of_head();
        let recent = moves[..moves.len().saturating_sub(earlier_moves)].iter();
        let is_making = |action: &str| {
            MAKING_ACTIONS.iter().any(|it| action.starts_with(it))
                || MAKING_STEPS.iter().any(|it| action.contains(it))
        };
        let made: BTreeSet<&str> = (recent.filter_map(|it| it.split_once(' ')))
            .filter_map(|(commit, action)| is_making(action).then_some(commit))
            .collect();
        let excluded = base.map(|base| format!("^{base}"));
        let mut arguments = vec!["rev-list", "--topo-order", "--parents", "HEAD"];
        arguments.extend(excluded.as_deref());
        let listing = self.line(&arguments).unwrap_or_default();

        let (mut brought, mut beneath_brought) = (Vec::new(), BTreeSet::new());
        for line in listing.lines() {
            let mut commits = line.split(' ');
            let Some(commit) = commits.next() else { continue };
            let is_beneath = beneath_brought.contains(commit);
            if is_beneath || !made.contains(commit) {
                brought.extend((!is_beneath).then(|| commit.to_owned()));
                beneath_brought.extend(commits);
            }
        }
        brought
    }
}
