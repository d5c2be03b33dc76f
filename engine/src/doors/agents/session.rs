//! What the hook remembers of one conversation in one working tree: where the agent began, and what
//! it has been told. It is kept in git's own folder, where it is no part of any change.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::input::git::Repository;
use crate::input::{atomic, files};
use crate::scanning::gate::{self, Change};

const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// Uncommitted files beyond this are not remembered, and count as the agent's work.
const MOST_REMEMBERED_BYTES: usize = 16 << 20;

pub(crate) struct Session {
    root: PathBuf,
    /// A conversation with no name is not remembered.
    file: Option<PathBuf>,
    state: State,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    /// The commit that was checked out at the start.
    commit: Option<String>,
    /// How often `HEAD` had moved by then.
    earlier_moves: usize,
    /// The files that the user had edited and not committed. One with no text was deleted.
    edits: BTreeMap<String, Option<String>>,
    /// The problems for which a stop has been held.
    told: BTreeSet<String>,
    was_held: bool,
    /// The agent's own count of holds at its last stop.
    holds: u64,
}

impl Session {
    /// The session of a conversation, which begins now if this is the first that is heard of it.
    /// Only at its start is uncommitted work known to be the user's.
    pub fn open(root: &Path, conversation: Option<&str>, is_start: bool) -> Result<Session> {
        let git = Repository::at(root);
        let folder = git.own_folder()?.join("goesred-sessions");
        let file = conversation.map(|it| folder.join(&blake3::hash(it.as_bytes()).to_hex()[..32]));
        let stored = file.as_ref().and_then(|it| serde_json::from_slice(&fs::read(it).ok()?).ok());
        if let Some(state) = stored {
            return Ok(Session { root: root.to_owned(), file, state });
        }
        let commit = git.commit("HEAD");
        let edits = match is_start {
            true => uncommitted(&Change::from_commit(root, commit.clone(), false)?),
            false => BTreeMap::new(),
        };
        let state =
            State { commit, earlier_moves: git.moves_of_head().len(), edits, ..State::default() };
        let session = Session { root: root.to_owned(), file, state };
        forget_old(&folder);
        // The tests can be judged without it. A stop, which cannot do without, saves again.
        session.save().ok();
        Ok(session)
    }

    /// All that happened to the working tree since the session began.
    pub fn change(&self) -> Result<Change> {
        let State { commit, earlier_moves, edits, .. } = &self.state;
        let git = Repository::at(&self.root);
        let mut change = Change::from_commit(&self.root, commit.clone(), false)?.after_edits(edits);
        change.other_parents = git.brought_since(commit.as_deref(), *earlier_moves);
        change.other_parents.extend(git.merge_heads());
        Ok(change)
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
        state.told.retain(|it| problems.contains(it));
        let has_news = problems.iter().any(|it| !state.told.contains(it));
        (state.was_held, state.holds) = (has_news && !is_going_on, holds);
        if state.was_held {
            state.told.extend(problems.iter().cloned());
        }
        let saved = self.save().context("cannot remember this stop in git's folder");
        // Without a memory, only the agent's own guard can end a loop.
        if self.state.was_held && is_held.is_none() {
            saved?;
        }
        Ok(self.state.was_held)
    }

    fn save(&self) -> io::Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        file.parent().map(fs::create_dir_all).transpose()?;
        atomic::write(file, &serde_json::to_vec(&self.state)?)
    }
}

fn uncommitted(change: &Change) -> BTreeMap<String, Option<String>> {
    let (mut edits, mut bytes) = (BTreeMap::new(), 0);
    for path in change.touched.iter().filter(|path| gate::bears_on_tests(path)) {
        let text = match change.head().read(path) {
            Ok(contents) => Some(files::decode(&contents).into_owned()),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
            Err(_) => continue,
        };
        bytes += text.as_ref().map_or(0, String::len);
        if bytes > MOST_REMEMBERED_BYTES {
            break;
        }
        edits.insert(path.clone(), text);
    }
    edits
}

fn forget_old(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age =
            entry.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
        if age.is_some_and(|age| age > KEPT_FOR) {
            fs::remove_file(entry.path()).ok();
        }
    }
}
