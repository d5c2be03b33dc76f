//! A tree in which some paths come from another.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::sync::Arc;

use crate::files::{self, Entry, EntryKind, Store, Tracked};

pub(super) type Shared = Arc<dyn Store + Send>;

/// `under`, with each of `paths` as `over` has it. One that `over` lacks is absent.
pub(super) struct Patched {
    pub under: Shared,
    pub over: Shared,
    pub paths: BTreeSet<String>,
}

impl Patched {
    fn has_path_in(&self, folder: &str) -> bool {
        let prefix = files::join(folder, "");
        self.paths.range(prefix.clone()..).next().is_some_and(|it| it.starts_with(&prefix))
    }
}

impl Store for Patched {
    fn tracked(&self) -> Tracked {
        self.under.tracked()
    }

    fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
        let mut entries = self.under.list(folder)?;
        if !self.has_path_in(folder) {
            return Ok(entries);
        }
        let mut patches = match self.over.list(folder) {
            Err(cause) if is_absence(&cause) => Vec::new(),
            listed => listed?,
        };
        let is_patched = |entry: &Entry| match entry.kind {
            EntryKind::Folder => self.has_path_in(&files::join(folder, &entry.name)),
            _ => self.paths.contains(&files::join(folder, &entry.name)),
        };
        patches.retain(is_patched);
        let replaced: BTreeSet<&str> = patches.iter().map(|it| it.name.as_str()).collect();
        entries.retain(|entry| {
            !replaced.contains(entry.name.as_str())
                && (entry.kind == EntryKind::Folder || !is_patched(entry))
        });
        entries.append(&mut patches);
        Ok(entries)
    }

    fn open(&self, path: &str) -> io::Result<Box<dyn Read + '_>> {
        if self.paths.contains(path) { &self.over } else { &self.under }.open(path)
    }
}

fn is_absence(cause: &io::Error) -> bool {
    matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}
