//! When a conversation began, and the working trees that it has been in. An agent's stop names only
//! the folder that it is in by then.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Conversation {
    /// When the user last handed over, if the hook heard of that.
    pub began: Option<SystemTime>,
    /// The top of each working tree.
    pub roots: BTreeSet<PathBuf>,
}

/// A small file about one conversation, which only the user can read. Subagents run their hooks
/// side by side, so it is locked until this is dropped.
pub(crate) struct Record {
    /// A conversation with no name is not remembered.
    path: Option<PathBuf>,
    _lock: Option<File>,
}

impl Record {
    pub fn open(folder: Option<&Path>, conversation: Option<&str>) -> Record {
        let Some((folder, conversation)) = folder.zip(conversation) else {
            return Record { path: None, _lock: None };
        };
        let path = folder.join(&blake3::hash(conversation.as_bytes()).to_hex()[..32]);
        if !path.exists() {
            forget_old(folder);
        }
        let lock =
            fs::create_dir_all(folder).and_then(|()| File::create(path.with_extension("lock")));
        Record { path: Some(path), _lock: lock.ok().filter(|file| file.lock().is_ok()) }
    }

    pub fn load<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_slice(&fs::read(self.path.as_ref()?).ok()?).ok()
    }

    pub fn save(&self, value: &impl Serialize) -> io::Result<()> {
        let Some(path) = &self.path else { return Ok(()) };
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        file.write_all(&serde_json::to_vec(value)?)?;
        Ok(file.persist(path).map(drop)?)
    }
}

/// Removes the old records, and nothing else that may lie among them.
fn forget_old(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().trim_end_matches(".lock").to_owned();
        let is_record = name.len() == 32 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let age = entry
            .metadata()
            .and_then(|file| file.modified())
            .ok()
            .and_then(|time| time.elapsed().ok());
        if is_record && age.is_some_and(|age| age > KEPT_FOR) {
            fs::remove_file(entry.path()).ok();
        }
    }
}
