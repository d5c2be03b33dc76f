//! Remembers each file's facts between runs.
//!
//! An entry is one file, named by a hash of the build and of all that the facts depend on, and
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

/// There are 256 shards, so the cache holds at most 256 MiB between runs.
const SHARD_BYTES: u64 = 1 << 20;

pub(crate) fn default_folder() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("goesred"))
}

pub(super) struct Cache {
    folder: PathBuf,
    build: [u8; 32],
    /// The shards that this run added to.
    grown: Mutex<BTreeSet<PathBuf>>,
}

pub(super) struct Slot<'c> {
    cache: &'c Cache,
    key: blake3::Hash,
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
        Some(Cache { folder: folder.join("facts"), build, grown: Mutex::default() })
    }

    pub fn slot(&self, inputs: &impl Serialize) -> Slot<'_> {
        let inputs = postcard::to_stdvec(inputs).expect("plain data can be encoded");
        Slot { cache: self, key: blake3::keyed_hash(&self.build, &inputs) }
    }
}

impl Slot<'_> {
    fn shard(&self) -> PathBuf {
        self.cache.folder.join(&self.key.to_hex()[..2])
    }

    fn path(&self) -> PathBuf {
        self.shard().join(&self.key.to_hex()[2..])
    }

    fn checksum(&self, contents: &[u8]) -> blake3::Hash {
        blake3::keyed_hash(self.key.as_bytes(), contents)
    }

    pub fn load(&self) -> Option<Vec<u8>> {
        let mut entry = fs::read(self.path()).ok()?;
        let (checksum, contents) = entry.split_first_chunk()?;
        (self.checksum(contents) == *checksum).then(|| entry.split_off(blake3::OUT_LEN))
    }

    pub fn save(&self, contents: &[u8]) {
        let shard = self.shard();
        let write = || -> io::Result<()> {
            if self.cache.grown.lock().unwrap_or_else(PoisonError::into_inner).insert(shard.clone())
            {
                fs::create_dir_all(&shard)?;
            }
            let mut entry = tempfile::NamedTempFile::new_in(&shard)?;
            entry.write_all(&[self.checksum(contents).as_bytes(), contents].concat())?;
            Ok(entry.persist(self.path()).map(drop)?)
        };
        write().ok();
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        for shard in self.grown.get_mut().unwrap_or_else(PoisonError::into_inner).iter() {
            prune(shard).ok();
        }
    }
}

/// Removes the oldest entries of a shard that do not fit.
fn prune(shard: &Path) -> io::Result<()> {
    const BLOCK_BYTES: u64 = 4096;
    let described = fs::read_dir(shard)?.flatten().filter_map(|entry| {
        let metadata = entry.metadata().ok()?;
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
        if kept > SHARD_BYTES {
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
        let shard = cache.slot(&0).shard();
        let slots = (0..).map(|input| cache.slot(&input)).filter(|slot| slot.shard() == shard);
        slots.take(5).for_each(|slot| slot.save(&vec![0; SHARD_BYTES as usize * 2 / 5]));
        drop(cache);
        assert_eq!(fs::read_dir(shard).unwrap().count(), 2);
    }
}
