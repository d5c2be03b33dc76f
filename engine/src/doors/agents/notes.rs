//! A working tree as the user left it, against which all later work is the agent's.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;
use std::time::SystemTime;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::input::files;
use crate::scanning::gate::{self, Change};

/// Uncommitted files beyond this are noted by name alone. Tests come first.
const MOST_BYTES: usize = 2 << 20;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Notes {
    /// The commit that was checked out.
    pub commit: Option<String>,
    /// The files that the user had edited and not committed. One with no text was deleted.
    pub edits: BTreeMap<String, Option<String>>,
    /// Further such files, whose text was not kept. Nothing in them is the agent's.
    pub unkept: BTreeSet<String>,
    /// A digest of each file as the agent's last edit left it, until a stop has judged that.
    pub unjudged: BTreeMap<String, String>,
}

/// Which of the uncommitted files are the user's.
#[derive(Clone, Copy)]
pub(super) enum Users {
    All,
    /// Those that have not been written since the agent began.
    OlderThan(SystemTime),
    None,
}

impl Notes {
    pub fn take(root: &Path, commit: Option<String>, users: Users) -> Result<Notes> {
        let mut notes = Notes { commit, ..Notes::default() };
        if matches!(users, Users::None) {
            return Ok(notes);
        }
        let change = Change::from_commit(root, notes.commit.clone(), false)?;
        let is_users = |path: &&String| match (
            users,
            root.join(path).metadata().and_then(|file| file.modified()),
        ) {
            (Users::OlderThan(began), Ok(written)) => written <= began,
            _ => true,
        };
        let mut paths: Vec<&String> = change
            .touched
            .iter()
            .filter(|path| gate::bears_on_tests(path) || goesred_rules::suggests_test_support(path))
            .filter(is_users)
            .collect();
        paths.sort_by_key(|path| !goesred_rules::suggests_test_support(path));
        let mut bytes_left = MOST_BYTES;
        for path in paths {
            match change.head().read(path) {
                Ok(contents) if contents.len() <= bytes_left && gate::bears_on_tests(path) => {
                    bytes_left -= contents.len();
                    notes.edits.insert(path.clone(), Some(files::decode(&contents).into_owned()));
                }
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                    _ = notes.edits.insert(path.clone(), None)
                }
                _ => _ = notes.unkept.insert(path.clone()),
            }
        }
        Ok(notes)
    }

    /// Notes the tree anew, once the user has had it. What the agent wrote, and the user has left
    /// alone, stays the agent's until it has been judged.
    pub fn renewed(&self, root: &Path, commit: Option<String>) -> Result<Notes> {
        let mut notes = Notes::take(root, commit, Users::All)?;
        let mut unjudged = self.unjudged.clone();
        unjudged.retain(|path, written| {
            digest(&root.join(path)).as_ref() == Some(written) && !self.unkept.contains(path)
        });
        if !unjudged.is_empty() {
            let earlier =
                Change::from_commit(root, self.commit.clone(), false)?.after_edits(&self.edits);
            for path in unjudged.keys() {
                let text =
                    earlier.base().read(path).ok().map(|bytes| files::decode(&bytes).into_owned());
                notes.unkept.remove(path);
                notes.edits.insert(path.clone(), text);
            }
        }
        Ok(Notes { unjudged, ..notes })
    }
}

pub(super) fn digest(file: &Path) -> Option<String> {
    Some(blake3::hash(&std::fs::read(file).ok()?).to_hex()[..32].to_owned())
}
