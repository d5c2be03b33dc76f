//! A tree that is held in memory.

use std::collections::BTreeMap;
use std::io::{self, Read};

use super::{Entry, EntryKind, Store};

/// Each file's bytes, by its path.
pub(crate) struct Memory(pub BTreeMap<String, Vec<u8>>);

impl Store for Memory {
    fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let inside =
            self.0.range(prefix.clone()..).map_while(|(path, _)| path.strip_prefix(&prefix));
        let entries = inside.map(|rest| match rest.split_once('/') {
            Some((name, _)) => Entry { name: name.to_owned(), kind: EntryKind::Folder },
            None => Entry { name: rest.to_owned(), kind: EntryKind::File },
        });
        let mut entries: Vec<Entry> = entries.collect();
        entries.dedup_by(|later, earlier| later.name == earlier.name);
        Ok(entries)
    }

    fn open(&self, path: &str) -> io::Result<Box<dyn Read + '_>> {
        Ok(Box::new(self.0.get(path).ok_or(io::ErrorKind::NotFound)?.as_slice()))
    }
}
