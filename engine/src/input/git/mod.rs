//! Asks the `git` program about a repository, without letting that repository run anything.
//!
//! Only plumbing is used, so no pager, hook, external diff or text conversion is started. What
//! plumbing can still start is switched off: the file-system monitor, filters, and the fetch by
//! which a partial clone gets a missing object.

mod authorship;
mod history;
mod tree;
mod worktree;

use std::collections::BTreeSet;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail, ensure};
pub(crate) use history::{Day, Revision, is_full_name};
pub(crate) use tree::{SUBMODULE, Tree};
pub(crate) use worktree::Touched;

use crate::input::git_command::records;
pub(crate) use crate::input::git_command::{command, output};

/// A repository as seen from one of its folders. Paths are relative to that folder.
pub(crate) struct Repository {
    folder: PathBuf,
}

impl Repository {
    pub fn open(folder: &Path) -> Result<Repository> {
        output(command(folder).args(["rev-parse", "--git-dir"])).with_context(|| {
            format!("`{}` is not in a git repository that can be read", folder.display())
        })?;
        Ok(Repository::at(folder))
    }

    /// The same, without asking git whether there is one.
    pub fn at(folder: &Path) -> Repository {
        Repository { folder: folder.to_owned() }
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = command(&self.folder);
        command.args(arguments);
        command
    }

    /// A command that reads the index. While `git commit -a` runs its hooks, that is another file.
    fn index_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(arguments);
        command.envs(std::env::var_os("GIT_INDEX_FILE").map(|it| ("GIT_INDEX_FILE", it)));
        command
    }

    fn line(&self, arguments: &[&str]) -> Option<String> {
        let answer = output(&mut self.command(arguments)).ok()?;
        Some(String::from_utf8_lossy(&answer).trim().to_owned())
    }

    /// The full name of the commit that `revision` stands for.
    pub fn commit(&self, revision: &str) -> Option<String> {
        let peeled = format!("{revision}^{{commit}}");
        self.line(&["rev-parse", "--verify", "--quiet", "--end-of-options", &peeled])
    }

    /// The last commit that `HEAD` and `revision` share.
    pub fn merge_base(&self, revision: &str) -> Result<String> {
        let is_shallow =
            || self.line(&["rev-parse", "--is-shallow-repository"]).is_some_and(|it| it == "true");
        let too_shallow = |lack: &str| {
            anyhow!(
                "this clone is shallow and lacks {lack}; run `git fetch --unshallow origin \
                 '+refs/heads/*:refs/remotes/origin/*'`, or clone in full (`fetch-depth: 0` on \
                 GitHub, `GIT_DEPTH: 0` on GitLab)"
            )
        };
        let Some(commit) = self.commit(revision) else {
            if self.commit(&format!("origin/{revision}")).is_some() {
                bail!("unknown revision `{revision}`; did you mean `origin/{revision}`?");
            }
            ensure!(!is_shallow(), too_shallow(&format!("the revision `{revision}`")));
            bail!("unknown revision `{revision}`; check its spelling, or fetch it");
        };
        self.line(&["merge-base", "HEAD", &commit]).ok_or_else(|| match is_shallow() {
            true => too_shallow(&format!("the merge base with `{revision}`")),
            false => anyhow!("`{revision}` and HEAD share no commit; name an ancestor of HEAD"),
        })
    }

    /// The name of the tree with no files, which is the base of a first commit.
    pub fn empty_tree(&self) -> Result<String> {
        self.line(&["hash-object", "-t", "tree", "--stdin"]).context("git cannot name a tree")
    }

    /// The files of a commit, which is given by its full name.
    pub fn tree(&self, commit: &str) -> Result<Tree> {
        let listing = output(&mut self.command(&["ls-tree", "-r", "-z", commit]))
            .with_context(|| format!("cannot list the files of commit {commit}"))?;
        Ok(Tree::new(&self.folder, &listing, 2))
    }

    /// The files in one folder of a commit, with paths that start from that folder.
    pub fn subtree(&self, commit: &str, folder: &str) -> Result<Tree> {
        self.tree(&format!("{commit}:{folder}"))
    }

    /// The files as they are staged.
    pub fn index(&self) -> Result<Tree> {
        let unmerged = output(&mut self.index_command(&["ls-files", "--unmerged"]))?;
        ensure!(unmerged.is_empty(), "the index has unmerged files; resolve and stage them first");
        let listing = output(&mut self.index_command(&["ls-files", "--stage", "-z"]))?;
        Ok(Tree::new(&self.folder, &listing, 1))
    }

    /// The paths that differ between `base` and the index.
    pub fn touched_in_index(&self, base: &str) -> Result<BTreeSet<String>> {
        self.differences(&["--cached", "--ita-invisible-in-index", base])
    }

    /// The paths that may differ between `base` and the working tree, untracked ones included.
    pub fn touched_in_working_tree(&self, base: &str) -> Result<BTreeSet<String>> {
        Ok(self.touched(base)?.on_disk)
    }

    /// The paths that differ between two commits.
    pub fn touched_between(&self, base: &str, head: &str) -> Result<BTreeSet<String>> {
        let arguments = [
            "diff-tree",
            "-r",
            "-z",
            "--name-only",
            "--relative",
            "--no-renames",
            base,
            head,
            "--",
        ];
        Ok(records(&output(&mut self.command(&arguments))?).map(String::from).collect())
    }

    /// What git prints when it is given `lines`, which may be too many for a command line.
    fn fed(&self, arguments: &[&str], lines: &[impl AsRef<str>], ending: char) -> Result<Vec<u8>> {
        let mut input = tempfile::tempfile()?;
        for line in lines {
            write!(input, "{}{ending}", line.as_ref())?;
        }
        input.rewind()?;
        output(self.command(arguments).stdin(input))
    }

    fn differences(&self, arguments: &[&str]) -> Result<BTreeSet<String>> {
        let mut command = self.index_command(&["diff-index", "-z", "--name-only", "--relative"]);
        command.args(["--no-renames", "--ignore-submodules=all"]).args(arguments).arg("--");
        // Git filters a file to compare it when its time stamp is too recent to trust.
        let settings = output(&mut self.command(&["config", "--list", "--name-only", "-z"]))?;
        let filters = settings.split(|byte| *byte == 0).filter(|it| it.starts_with(b"filter."));
        let mut count = std::env::var("GIT_CONFIG_COUNT").map_or(0, |it| it.parse().unwrap_or(0));
        for key in filters {
            let key = str::from_utf8(key).context("the name of a git filter is not UTF-8")?;
            command.env(format!("GIT_CONFIG_KEY_{count}"), key);
            command.env(format!("GIT_CONFIG_VALUE_{count}"), "");
            count += 1;
        }
        let listing = output(command.env("GIT_CONFIG_COUNT", count.to_string()))?;
        Ok(records(&listing).map(String::from).collect())
    }
}
