//! The candidate tree, with no copy: the proposed files laid over the base.

use std::io::{self, Read};

use crate::files::{Entry, Memory, Store, Tracked};

pub(super) struct Overlay<'a> {
    pub base: &'a dyn Store,
    pub proposed: Memory,
}

impl Store for Overlay<'_> {
    fn tracked(&self) -> Tracked {
        self.base.tracked()
    }

    fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
        let mut entries = self.proposed.list(folder)?;
        let mut beneath = match self.base.list(folder) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound && !entries.is_empty() => vec![],
            listed => listed?,
        };
        beneath.retain(|old| entries.iter().all(|new| new.name != old.name));
        entries.append(&mut beneath);
        Ok(entries)
    }

    fn open(&self, path: &str) -> io::Result<Box<dyn Read + '_>> {
        self.proposed.open(path).or_else(|_| self.base.open(path))
    }
}
