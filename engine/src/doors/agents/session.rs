//! What the hook remembers of one conversation in one repository: its trees and branches as the user
//! left them, and what the agent has been told. It is kept in git's own folder, where it is no part
//! of any change.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::conversation::Record;
use super::notes::{self, Notes, Users};
use crate::input::files;
use crate::input::git::Repository;
use crate::scanning::gate::{Change, End};

pub(crate) struct Session {
    record: Record,
    state: State,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    /// When the user last handed over.
    began: Option<SystemTime>,
    /// The commit of each branch at that time.
    tips: BTreeMap<String, String>,
    /// By the top of each working tree that the agent has been in.
    trees: BTreeMap<PathBuf, Notes>,
    /// The branches on which the agent has edited a file.
    branches: BTreeSet<String>,
    /// Whether the agent has stopped, so that the files are the user's again.
    is_idle: bool,
    /// The problems for which a stop has been held.
    told: BTreeSet<String>,
    was_held: bool,
    /// The agent's own count of holds at its last stop.
    holds: u64,
}

/// What the agent did in one working tree, or on one branch that it has left.
pub(crate) struct Work {
    /// The top of a working tree.
    pub root: PathBuf,
    end: End,
    /// The branch that it has left.
    branch: Option<String>,
    notes: Notes,
    /// The commits that hold nothing but others' work.
    others: Vec<String>,
}

impl Session {
    /// The session in the repository that has a working tree at `root`.
    pub fn open(root: &Path, conversation: Option<&str>) -> Result<Session> {
        let folder = Repository::at(root).shared_folder()?.join("goesred-sessions");
        let record = Record::open(Some(&folder), conversation);
        Ok(Session { state: record.load().unwrap_or_default(), record })
    }

    pub fn is_new(&self) -> bool {
        self.state.trees.is_empty()
    }

    pub fn is_idle(&self) -> bool {
        self.state.is_idle
    }

    /// Notes that the user hands over now: nothing that is there yet is the agent's.
    pub fn begin(&mut self, roots: &[PathBuf], now: SystemTime) -> Result<()> {
        let state = &mut self.state;
        state.trees.retain(|root, _| root.join(".git").exists());
        for root in roots {
            state.trees.entry(root.clone()).or_default();
            state.tips = Repository::at(root).branches();
        }
        for (root, notes) in &mut state.trees {
            *notes = notes.renewed(root, Repository::at(root).commit("HEAD"))?;
        }
        (state.began, state.is_idle) = (Some(now), false);
        state.branches.clear();
        Ok(())
    }

    /// Notes a working tree that the agent is found in. `began` is when its conversation did.
    pub fn enter(&mut self, root: &Path, began: Option<SystemTime>) -> Result<()> {
        if self.state.trees.contains_key(root) {
            return Ok(());
        }
        let git = Repository::at(root);
        let began = self.state.began.or(began);
        let (commit, users) = match began {
            Some(began) => (
                self.noted_ancestor(&git).or_else(|| git.commit_at(seconds(began))),
                Users::OlderThan(began),
            ),
            None => (git.commit("HEAD"), Users::None),
        };
        if self.is_new() {
            self.state.tips = git.branches();
            // Its own branch may have the agent's commits by now.
            self.state.tips.remove(&git.branch().unwrap_or_default());
            self.state.began = began.or(Some(SystemTime::now()));
        }
        self.state.trees.insert(root.to_owned(), Notes::take(root, commit, users)?);
        Ok(())
    }

    /// The noted commit that a new working tree or branch grew from.
    fn noted_ancestor(&self, git: &Repository) -> Option<String> {
        let own_tip = git.branch().and_then(|branch| self.state.tips.get(&branch));
        let noted = self.state.trees.values().find_map(|notes| notes.commit.as_ref());
        own_tip.cloned().or_else(|| git.merge_base(noted?).ok())
    }

    /// Notes that the agent wrote these files. `original` is what the only one held before, if
    /// nobody saw it as the user left it.
    pub fn note_edit(&mut self, root: &Path, paths: &[String], original: Option<&str>) {
        self.state.is_idle = false;
        self.state.branches.extend(Repository::at(root).branch());
        let notes = self.state.trees.entry(root.to_owned()).or_default();
        for path in paths {
            notes
                .unjudged
                .extend(notes::digest(&root.join(path)).map(|digest| (path.clone(), digest)));
        }
        if let ([path], Some(original)) = (paths, original) {
            notes.edits.insert(path.clone(), Some(original.to_owned()));
        }
    }

    pub fn knows(&self, root: &Path) -> bool {
        self.state.trees.contains_key(root)
    }

    /// What the agent did in the working tree at `root`.
    pub fn work_in(&self, root: &Path) -> Result<Work> {
        let git = Repository::at(root);
        let mut notes = self.state.trees.get(root).cloned().unwrap_or_default();
        let Some(head) = git.commit("HEAD") else {
            return Ok(Work {
                root: root.to_owned(),
                end: End::WorkingTree,
                branch: None,
                notes,
                others: Vec::new(),
            });
        };
        // On another of the user's branches, the work starts from that one.
        if notes.commit.as_ref() != Some(&head)
            && let Some(tip) = git.branch().and_then(|branch| self.state.tips.get(&branch))
        {
            notes.commit = Some(tip.clone());
        }
        let mut work = self.work_up_to(root, &head, End::WorkingTree, notes)?;
        work.others.extend(git.merge_heads());
        Ok(work)
    }

    fn work_up_to(&self, root: &Path, head: &str, end: End, mut notes: Notes) -> Result<Work> {
        let git = Repository::at(root);
        let noted = self.state.trees.values().filter_map(|notes| notes.commit.as_ref());
        let known: Vec<&String> = self.state.tips.values().chain(noted).collect();
        let since = self.state.began.map_or(0, seconds);
        let mut brought = git.brought(notes.commit.as_deref(), head, &known, since)?;
        if !brought.paths.is_empty() && end == End::WorkingTree {
            brought.paths = &brought.paths - &git.touched_in_working_tree(head)?;
        }
        notes.unkept.append(&mut brought.paths);
        Ok(Work { root: root.to_owned(), end, branch: None, notes, others: brought.commits })
    }

    /// All that the agent did in this repository: in each working tree, and on the branches that it
    /// has left.
    pub fn all_work(&self) -> Result<Vec<Work>> {
        let roots: Vec<&PathBuf> =
            self.state.trees.keys().filter(|root| root.join(".git").exists()).collect();
        let mut all = roots.iter().map(|root| self.work_in(root)).collect::<Result<Vec<Work>>>()?;
        let Some(root) = roots.first() else { return Ok(all) };
        let git = Repository::at(root);
        for branch in &self.state.branches {
            let Some(tip) = git.commit(branch) else { continue };
            let is_seen = roots.iter().any(|root| Repository::at(root).is_ancestor(&tip, "HEAD"));
            if is_seen || self.state.tips.get(branch) == Some(&tip) {
                continue;
            }
            let mut notes = self.state.trees[*root].clone();
            notes.commit = self.state.tips.get(branch).cloned().or(notes.commit);
            let work = self.work_up_to(root, &tip, End::Commit(tip.clone()), notes)?;
            all.push(Work { branch: branch.strip_prefix("refs/heads/").map(String::from), ..work });
        }
        Ok(all)
    }

    /// Whether to hold the agent at a stop for `problems`. It is held once for each, and never twice
    /// in a row. `is_held` and `holds` are what the agent says of earlier stops.
    pub fn holds_stop(
        &mut self,
        problems: &[String],
        is_held: Option<bool>,
        holds: u64,
    ) -> Result<bool> {
        let state = &mut self.state;
        let is_going_on = is_held.unwrap_or(state.was_held) || holds > state.holds;
        // A problem that was mended and has come back is news again.
        state.told.retain(|told| problems.contains(told));
        let has_news = problems.iter().any(|problem| !state.told.contains(problem));
        (state.was_held, state.holds) = (has_news && !is_going_on, holds);
        state.is_idle = !state.was_held;
        if state.was_held {
            state.told.extend(problems.iter().cloned());
        }
        if state.was_held || !has_news {
            state.trees.values_mut().for_each(|notes| notes.unjudged.clear());
        }
        let saved = self.save();
        // Without a memory, only the agent's own guard can end a loop.
        if self.state.was_held && is_held.is_none() {
            saved?;
        }
        Ok(self.state.was_held)
    }

    pub fn save(&self) -> Result<()> {
        self.record.save(&self.state).context("cannot remember this conversation in git's folder")
    }
}

impl Work {
    pub fn is_on_disk(&self) -> bool {
        self.end == End::WorkingTree
    }

    /// What leads the agent to a path of the project in `folder`.
    pub fn prefix(&self, folder: &str) -> String {
        if let Some(branch) = &self.branch {
            return format!("{branch}:{}", files::join(folder, ""));
        }
        let (project, working) =
            (self.root.join(folder), Path::new(".").canonicalize().unwrap_or_default());
        let shown = project.strip_prefix(working).unwrap_or(&project).display().to_string();
        files::join(shown.trim_end_matches('/'), "")
    }

    /// The change as the project in `folder` sees it.
    pub fn change(&self, folder: &str) -> Result<Change> {
        let inside = |path: &String| Some(path.strip_prefix(&files::join(folder, ""))?.to_owned());
        let edits =
            self.notes.edits.iter().filter_map(|(path, text)| Some((inside(path)?, text.clone())));
        let mut change =
            Change::between(&self.root.join(folder), self.notes.commit.clone(), self.end.clone())?
                .after_edits(&edits.collect())
                .excusing(self.notes.unkept.iter().filter_map(inside).collect());
        change.other_parents.clone_from(&self.others);
        Ok(change)
    }
}

fn seconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs())
}
