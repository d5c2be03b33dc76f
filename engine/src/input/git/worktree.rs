//! What git knows of one working tree beyond its files: a merge under way, the paths that a sparse
//! checkout leaves out, and the files that a filter stores.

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

    /// Git's own folder, which all the working trees of a repository share.
    pub fn shared_folder(&self) -> Result<PathBuf> {
        let folder = self.line(&["rev-parse", "--path-format=absolute", "--git-common-dir"]);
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

    /// Those of `paths` that a filter stores.
    pub fn filtered(&self, paths: &[&String]) -> Result<Vec<String>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let answer = self.fed(&["check-attr", "-z", "--stdin", "filter"], paths, '\0')?;
        let fields: Vec<_> = records(&answer).collect();
        // Each answer is a path, the attribute's name and its value.
        let with_filter =
            fields.chunks_exact(3).filter(|answer| !matches!(&*answer[2], "unspecified" | "unset"));
        Ok(with_filter.map(|answer| answer[0].to_string()).collect())
    }

    /// The name of the blob, or of the submodule's commit, that the index has at `path`.
    pub fn staged_object(&self, path: &str) -> Option<String> {
        let listing = output(&mut self.index_command(&[
            "--literal-pathspecs",
            "ls-files",
            "--stage",
            "--",
            path,
        ]))
        .ok()?;
        String::from_utf8_lossy(&listing).split(' ').nth(1).map(String::from)
    }

    /// Whether a file has the size and the time that it had when it was staged.
    pub fn is_as_staged(&self, path: &str) -> bool {
        let listing = output(&mut self.index_command(&[
            "--literal-pathspecs",
            "ls-files",
            "--debug",
            "--",
            path,
        ]));
        let listing = String::from_utf8_lossy(&listing.unwrap_or_default()).into_owned();
        let Ok(file) = self.folder.join(path).metadata() else { return false };
        let written =
            file.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
        listing.contains(&format!("size: {}\t", file.len()))
            && listing.contains(&format!("mtime: {}:", written.unwrap_or_default().as_secs()))
    }
}
