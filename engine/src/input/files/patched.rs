//! A tree in which some paths come from another.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::ops::Deref;

use crate::input::files::{self, Entry, EntryKind, Stamp, Store, Tracked};

/// `under`, with each of `paths` as `over` has it. One that `over` lacks is absent.
pub(crate) struct Patched<S> {
    pub under: S,
    pub over: S,
    pub paths: BTreeSet<String>,
}

impl<S> Patched<S> {
    fn store_of(&self, path: &str) -> &S {
        if self.paths.contains(path) { &self.over } else { &self.under }
    }

    fn has_path_in(&self, folder: &str) -> bool {
        let prefix = files::join(folder, "");
        self.paths.range(prefix.clone()..).next().is_some_and(|it| it.starts_with(&prefix))
    }
}

impl<S: Deref<Target: Store> + Sync> Store for Patched<S> {
    fn tracked(&self) -> Tracked {
        self.under.tracked()
    }

    fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
        if !self.has_path_in(folder) {
            return self.under.list(folder);
        }
        let list = |store: &S| match store.list(folder) {
            Err(cause) if is_absence(&cause) => Ok(Vec::new()),
            listed => listed,
        };
        let (mut entries, mut patches) = (list(&self.under)?, list(&self.over)?);
        let is_patched = |entry: &Entry| match entry.kind {
            EntryKind::Folder => self.has_path_in(&files::join(folder, &entry.name)),
            _ => self.paths.contains(&files::join(folder, &entry.name)),
        };
        patches.retain(is_patched);
        let replaced: BTreeSet<&str> = patches.iter().map(|it| it.name.as_str()).collect();
        // A folder goes with the last of its files.
        let has_more = |entry: &Entry| {
            entry.kind == EntryKind::Folder
                && !self.list(&files::join(folder, &entry.name)).is_ok_and(|it| it.is_empty())
        };
        entries
            .retain(|it| !replaced.contains(it.name.as_str()) && (!is_patched(it) || has_more(it)));
        entries.append(&mut patches);
        Ok(entries)
    }

    fn open(&self, path: &str) -> io::Result<Box<dyn Read + '_>> {
        self.store_of(path).open(path)
    }

    fn stamp(&self, path: &str) -> Option<Stamp> {
        self.store_of(path).stamp(path)
    }

    fn name(&self) -> Option<String> {
        self.under.name()
    }
}

fn is_absence(cause: &io::Error) -> bool {
    matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}
