//! Which commits were made in this repository since some earlier moment, and which only arrived.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::{Repository, records};

/// How an entry of git's log of references starts, or what it holds, when its commit was made here.
const MAKING_ACTIONS: [&str; 4] = ["commit", "cherry-pick", "revert", "am:"];
const MAKING_STEPS: [&str; 7] =
    ["(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)", ": Merge made"];

/// The work of others in the history of a commit.
#[derive(Default)]
pub(crate) struct Brought {
    /// The newest commits that hold nothing but others' work.
    pub commits: Vec<String>,
    /// The paths that only others changed, in commits on top of those that were made here.
    pub paths: BTreeSet<String>,
}

impl Repository {
    /// The commit of each local branch, by its full name.
    pub fn branches(&self) -> BTreeMap<String, String> {
        let listing =
            self.line(&["for-each-ref", "--format=%(refname) %(objectname)", "refs/heads"]);
        let listing = listing.unwrap_or_default();
        let pairs = listing.lines().filter_map(|line| line.split_once(' '));
        pairs.map(|(name, commit)| (name.to_owned(), commit.to_owned())).collect()
    }

    /// The full name of the branch that is checked out.
    pub fn branch(&self) -> Option<String> {
        self.line(&["symbolic-ref", "--quiet", "HEAD"])
    }

    /// The last commit on the way to `HEAD` that was made no later than `time`, in Unix seconds.
    pub fn commit_at(&self, time: u64) -> Option<String> {
        let until = format!("--min-age={time}");
        self.line(&["rev-list", "-1", "--first-parent", &until, "HEAD", "--"])
            .filter(|name| !name.is_empty())
    }

    /// Whether `commit` is `later`, or lies in its history.
    pub fn is_ancestor(&self, commit: &str, later: &str) -> bool {
        self.line(&["merge-base", "--is-ancestor", commit, later]).is_some()
    }

    /// What others did between `base` and `head`. `known` were there at the time `since` already.
    pub fn brought(
        &self,
        base: Option<&str>,
        head: &str,
        known: &[&String],
        since: u64,
    ) -> Result<Brought> {
        let mut brought = Brought::default();
        if base == Some(head) {
            return Ok(brought);
        }
        // After a switch or a reset, the commit that the two share is older than the base.
        let shared = base.and_then(|base| self.line(&["merge-base", base, head]));
        brought.commits.extend(shared.filter(|shared| Some(shared.as_str()) != base));

        let own = self.made_here(head, known, since)?;
        let excluded = Vec::from_iter(base.map(|base| format!("^{base}")));
        let history = self.fed(
            &["rev-list", "--topo-order", "--reverse", "--parents", "--stdin", head],
            &excluded,
            '\n',
        )?;
        let history = String::from_utf8_lossy(&history);
        let (mut above_own, mut newest) = (BTreeSet::new(), BTreeSet::new());
        for line in history.lines() {
            let mut parents = line.split(' ');
            let commit = parents.next().unwrap_or_default();
            if own.contains(commit) || parents.clone().any(|parent| above_own.contains(parent)) {
                above_own.insert(commit);
            } else {
                parents.for_each(|parent| _ = newest.remove(parent));
                newest.insert(commit);
            }
        }
        brought.commits.extend(newest.into_iter().map(String::from));

        let (mine, theirs): (Vec<&str>, Vec<&str>) =
            above_own.iter().partition(|commit| own.contains(**commit));
        if !theirs.is_empty() {
            brought.paths = &self.paths_of(&theirs)? - &self.paths_of(&mine)?;
        }
        Ok(brought)
    }

    /// The commits of `head` that are new since `known`, and did not come from another repository.
    fn made_here(&self, head: &str, known: &[&String], since: u64) -> Result<BTreeSet<String>> {
        let excluded: Vec<String> = known.iter().map(|commit| format!("^{commit}")).collect();
        let list = |more: &[&str]| -> Result<BTreeSet<String>> {
            let arguments =
                [&["rev-list", "--ignore-missing", "--stdin", head], more, &["--"]].concat();
            Ok(String::from_utf8_lossy(&self.fed(&arguments, &excluded, '\n')?)
                .lines()
                .map(String::from)
                .collect())
        };
        let mut own = list(&["--not", "--remotes", "FETCH_HEAD"])?;
        // A recent one that another repository has too was either pushed or pulled. Only git's log
        // of references tells which, or else the name of its committer.
        let recent = format!("--max-age={since}");
        let mut shared = &list(&[&recent])? - &own;
        if shared.is_empty() {
            return Ok(own);
        }
        let log = self
            .line(&["log", "--walk-reflogs", "--all", "--no-show-signature", "--format=%H %gs"])
            .unwrap_or_default();
        if log.is_empty() {
            let identity = self.line(&["var", "GIT_COMMITTER_IDENT"]).unwrap_or_default();
            let committer =
                format!("--committer={}", identity.split_inclusive('>').next().unwrap_or("\n"));
            shared = list(&[&recent, "--fixed-strings", &committer])?;
        } else {
            let entries = log.lines().filter_map(|line| line.split_once(' '));
            let made: BTreeSet<&str> =
                entries.filter(|(_, action)| is_making(action)).map(|(commit, _)| commit).collect();
            shared.retain(|commit| made.contains(commit.as_str()));
        }
        own.append(&mut shared);
        Ok(own)
    }

    /// The paths that these commits change. A merge changes none.
    fn paths_of(&self, commits: &[&str]) -> Result<BTreeSet<String>> {
        let arguments = [
            "diff-tree",
            "--stdin",
            "--no-commit-id",
            "--root",
            "-r",
            "-z",
            "--name-only",
            "--no-renames",
        ];
        Ok(records(&self.fed(&arguments, commits, '\n')?).map(String::from).collect())
    }
}

fn is_making(action: &str) -> bool {
    MAKING_ACTIONS.iter().any(|start| action.starts_with(start))
        || MAKING_STEPS.iter().any(|step| action.contains(step))
}
