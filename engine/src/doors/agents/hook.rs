//! What the hook does at each moment of a conversation.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, ensure};

use super::conversation::{Conversation, Record};
use super::session::{Session, Work};
use super::{Event, Moment};
use crate::documents::config;
use crate::input::files::{self, Selection};
use crate::input::git::Repository;
use crate::report::advice::{self, Problem};
use crate::scanning::gate::Change;
use crate::scanning::scan::Scanner;
use crate::{Evidence, Options};

pub(crate) struct Hook<'e> {
    pub event: &'e Event,
    pub options: Options,
    /// Set if the user has asked for the tests to be run.
    pub run: Option<&'e Running<'e>>,
}

/// Runs a change of the project at a path, and adds to what was read in it.
pub(crate) type Running<'a> = dyn Fn(&Path, &Change, &Scanner, Evidence) -> Result<Evidence> + 'a;

impl Hook<'_> {
    /// Notes the trees as the user leaves them to the agent.
    pub fn hand_over(&self) -> Result<()> {
        let (now, mut has_begun) = (SystemTime::now(), false);
        for roots in by_shared_folder(self.remember(self.roots(), None).roots) {
            let mut session = self.session(&roots[0])?;
            // A message may also come while the agent is at work.
            let is_users_turn = match self.event.moment {
                Moment::Resume => true,
                Moment::Prompt => session.is_idle(),
                _ => false,
            };
            if is_users_turn || session.is_new() {
                session.begin(&roots, now)?;
                session.save()?;
                has_begun = true;
            }
        }
        if has_begun || self.roots().is_empty() {
            self.remember(BTreeSet::new(), Some(now));
        }
        Ok(())
    }

    /// What the agent has done to `paths`, which it just wrote in the working tree at `root`.
    pub fn after_edit(&self, root: &Path, paths: &[PathBuf]) -> Result<Vec<Problem>> {
        let began = self.remember([root.to_owned()].into(), None).began;
        let inside = paths.iter().filter_map(|path| path.strip_prefix(root).ok());
        let paths: Vec<String> =
            inside.map(|path| path.to_string_lossy().replace('\\', "/")).collect();
        let mut session = self.session(root)?;
        let original = self.event.original.as_deref().filter(|_| !session.knows(root));
        session.enter(root, began)?;
        session.note_edit(root, &paths, original);
        // The tests can be judged without it. A stop, which cannot do without, saves again.
        session.save().ok();
        let work = session.work_in(root)?;
        drop(session);
        self.judge(&work, Some(&paths))
    }

    /// The problems for which to send the agent back to work.
    pub fn before_stop(&self, is_held: Option<bool>, holds: u64) -> Result<Vec<Problem>> {
        let Conversation { began, roots } = self.remember(self.roots(), None);
        ensure!(
            !roots.is_empty(),
            "`{}` is not in a git repository",
            self.event.folders[0].display()
        );
        let mut problems = Vec::new();
        for roots in by_shared_folder(roots) {
            let mut session = self.session(&roots[0])?;
            roots.iter().try_for_each(|root| session.enter(root, began))?;
            let mut found = Vec::new();
            for work in session.all_work()? {
                found.extend(self.judge(&work, None)?);
            }
            let keys: Vec<String> = found.iter().map(|problem| problem.key.clone()).collect();
            if session.holds_stop(&keys, is_held, holds)? {
                problems.extend(found);
            }
        }
        Ok(problems)
    }

    /// The working trees that the event names.
    fn roots(&self) -> BTreeSet<PathBuf> {
        self.event.folders.iter().filter_map(|folder| top(folder)).collect()
    }

    fn session(&self, root: &Path) -> Result<Session> {
        Session::open(root, self.event.conversation.as_deref())
    }

    /// Adds to what is known of the conversation, and gives all of that.
    fn remember(&self, mut roots: BTreeSet<PathBuf>, began: Option<SystemTime>) -> Conversation {
        let folder = self.options.cache.as_ref().map(|cache| cache.join("conversations"));
        let record = Record::open(folder.as_deref(), self.event.conversation.as_deref());
        let mut conversation: Conversation = record.load().unwrap_or_default();
        conversation.roots.retain(|root| root.join(".git").exists());
        conversation.roots.append(&mut roots);
        conversation.began = began.or(conversation.began);
        // Without it, the event's own repository is still judged.
        record.save(&conversation).ok();
        conversation
    }

    /// The problems in `paths`, or else in all of the work. A package with a `goesred.toml` of its
    /// own is judged by that.
    fn judge(&self, work: &Work, paths: Option<&[String]>) -> Result<Vec<Problem>> {
        let whole = work.change("")?;
        let mut by_project: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
        for path in paths.map_or_else(|| Vec::from_iter(&whole.touched), Vec::from_iter) {
            by_project.entry(project_of(path, &whole, &work.root)).or_default().push(path);
        }
        let is_all = paths.is_none() && by_project.keys().all(|folder| folder.is_empty());
        if is_all {
            return self.judge_project(work, "", &whole, Selection::whole());
        }
        let mut problems = Vec::new();
        for (folder, paths) in by_project {
            let targets = paths.iter().map(|path| path[files::join(folder, "").len()..].to_owned());
            let selection = Selection { targets: targets.collect(), base: String::new() };
            let own = if folder.is_empty() { None } else { Some(work.change(folder)?) };
            problems.extend(self.judge_project(
                work,
                folder,
                own.as_ref().unwrap_or(&whole),
                selection,
            )?);
        }
        Ok(problems)
    }

    fn judge_project(
        &self,
        work: &Work,
        folder: &str,
        change: &Change,
        selection: Selection,
    ) -> Result<Vec<Problem>> {
        let scanner = change.scanner(&self.options)?;
        let mut evidence =
            self.options.on_threads(|| change.judge(&scanner, &selection, false))??;
        // A test that a merge has brought along is not the agent's to answer for.
        if let Some(run) = self.run.filter(|_| work.is_on_disk() && change.other_parents.is_empty())
        {
            evidence = run(&work.root.join(folder), change, &scanner, evidence)?;
        }
        Ok(advice::problems(&evidence, &work.prefix(folder)))
    }
}

/// The top of the working tree that holds `folder`.
pub(crate) fn top(folder: &Path) -> Option<PathBuf> {
    Repository::at(folder).top()?.canonicalize().ok()
}

/// The working trees of each repository.
fn by_shared_folder(roots: BTreeSet<PathBuf>) -> Vec<Vec<PathBuf>> {
    let mut groups: BTreeMap<Option<PathBuf>, Vec<PathBuf>> = BTreeMap::new();
    for root in roots {
        groups.entry(Repository::at(&root).shared_folder().ok()).or_default().push(root);
    }
    groups.into_values().collect()
}

/// The nearest folder above `path` that had settings of its own in the base.
fn project_of<'p>(path: &'p str, change: &Change, root: &Path) -> &'p str {
    let mut folder = files::split(path).0;
    while !folder.is_empty() {
        let has_settings = change.committed().stamp(&files::join(folder, config::FILE)).is_some();
        if has_settings && root.join(folder).is_dir() {
            break;
        }
        folder = files::split(folder).0;
    }
    folder
}
