//! Remembers each file's facts, and each tree's session, between runs.
//!
//! An entry is one file, named by a hash of the build and of all that it depends on, and
//! written under another name first. It starts with a checksum. So concurrent runs need no lock,
//! and a damaged entry is only a miss. A cache that cannot be written makes a scan slower, and
//! nothing else.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use etcetera::BaseStrategy;
use serde::Serialize;

/// What an entry holds. Each shelf keeps at most 256 MiB between runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Shelf {
    /// Many small entries, in 256 shards.
    Facts,
    /// A few large ones, in one shard.
    Sessions,
}

impl Shelf {
    fn shard_bytes(self) -> u64 {
        match self {
            Shelf::Facts => 1 << 20,
            Shelf::Sessions => 256 << 20,
        }
    }
}

pub(crate) fn default_folder() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("goesred"))
}

pub(super) struct Cache {
    folder: PathBuf,
    build: [u8; 32],
    /// The shards that this run added to.
    grown: Mutex<BTreeSet<(PathBuf, Shelf)>>,
}

pub(super) struct Slot<'c> {
    cache: &'c Cache,
    shelf: Shelf,
    key: blake3::Hash,
}

/// An entry whose checksum is right.
pub(super) struct Loaded(Vec<u8>);

impl Loaded {
    pub fn contents(&self) -> &[u8] {
        &self.0[blake3::OUT_LEN..]
    }
}

impl Cache {
    pub fn open(folder: &Path) -> Option<Cache> {
        // Any rebuild changes the running program's size or time.
        let program = std::env::current_exe().and_then(fs::metadata).ok()?;
        let build = format!(
            "{} {} {:?}",
            env!("CARGO_PKG_VERSION"),
            program.len(),
            program.modified().ok()?
        );
        let build = blake3::hash(build.as_bytes()).into();
        Some(Cache { folder: folder.to_owned(), build, grown: Mutex::default() })
    }

    pub fn slot(&self, shelf: Shelf, inputs: &impl Serialize) -> Slot<'_> {
        let inputs = postcard::to_stdvec(inputs).expect("plain data can be encoded");
        Slot { cache: self, shelf, key: blake3::keyed_hash(&self.build, &inputs) }
    }
}

impl Slot<'_> {
    fn shard(&self) -> PathBuf {
        match self.shelf {
            Shelf::Facts => self.cache.folder.join("facts").join(&self.key.to_hex()[..2]),
            Shelf::Sessions => self.cache.folder.join("sessions"),
        }
    }

    fn path(&self) -> PathBuf {
        self.shard().join(&self.key.to_hex()[2..])
    }

    fn checksum(&self, contents: &[u8]) -> blake3::Hash {
        blake3::keyed_hash(self.key.as_bytes(), contents)
    }

    pub fn load(&self) -> Option<Loaded> {
        let entry = fs::read(self.path()).ok()?;
        let (checksum, contents) = entry.split_first_chunk()?;
        (self.checksum(contents) == *checksum).then_some(Loaded(entry))
    }

    pub fn save(&self, contents: &[u8]) {
        let shard = self.shard();
        let write = || -> io::Result<()> {
            let mut grown = self.cache.grown.lock().unwrap_or_else(PoisonError::into_inner);
            if grown.insert((shard.clone(), self.shelf)) {
                fs::create_dir_all(&shard)?;
            }
            drop(grown);
            let mut entry = tempfile::NamedTempFile::new_in(&shard)?;
            entry.write_all(&[self.checksum(contents).as_bytes(), contents].concat())?;
            Ok(entry.persist(self.path()).map(drop)?)
        };
        write().ok();
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        for (shard, shelf) in self.grown.get_mut().unwrap_or_else(PoisonError::into_inner).iter() {
            prune(shard, shelf.shard_bytes()).ok();
        }
    }
}

/// Removes the oldest entries of a shard that do not fit.
fn prune(shard: &Path, most_bytes: u64) -> io::Result<()> {
    const BLOCK_BYTES: u64 = 4096;
    /// The digits of a key, but for the two that name a shard.
    const NAME_LENGTH: usize = 2 * blake3::OUT_LEN - 2;
    let described = fs::read_dir(shard)?.flatten().filter_map(|entry| {
        // The user may keep other files here.
        let name = entry.file_name();
        let is_own =
            name.len() == NAME_LENGTH && name.as_encoded_bytes().iter().all(u8::is_ascii_hexdigit);
        let metadata = entry.metadata().ok().filter(|_| is_own)?;
        Some((
            metadata.modified().ok()?,
            metadata.len().next_multiple_of(BLOCK_BYTES),
            entry.path(),
        ))
    });
    let mut entries: Vec<_> = described.collect();
    entries.sort_unstable();
    let mut kept = 0;
    for (_, size, path) in entries.into_iter().rev() {
        kept += size;
        if kept > most_bytes {
            fs::remove_file(path).ok();
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shard_is_cut_back_to_its_bound() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(folder.path()).unwrap();
        let shard = cache.slot(Shelf::Facts, &0).shard();
        let slots = (0..)
            .map(|input| cache.slot(Shelf::Facts, &input))
            .filter(|slot| slot.shard() == shard);
        slots
            .take(5)
            .for_each(|slot| slot.save(&vec![0; Shelf::Facts.shard_bytes() as usize * 2 / 5]));
        drop(cache);
        assert_eq!(fs::read_dir(shard).unwrap().count(), 2);
    }

    #[test]
    fn a_file_of_the_users_in_a_full_shard_stays() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(folder.path()).unwrap();
        let slot = cache.slot(Shelf::Facts, &0);
        let notes = slot.shard().join("notes.txt");
        fs::create_dir_all(slot.shard()).unwrap();
        fs::write(&notes, vec![0; Shelf::Facts.shard_bytes() as usize * 2]).unwrap();

        slot.save(b"facts");
        drop(cache);

        assert!(notes.exists());
    }
}
