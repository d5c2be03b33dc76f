//! A temporary folder that only its owner can enter, and that a later run removes if this one is killed.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use tempfile::{NamedTempFile, TempDir};

const PREFIX: &str = "goesred-";
/// A file in the folder, which is locked for as long as the folder is in use.
const LOCK: &str = "goesred-keeper.lock";

/// It is removed when this is dropped.
pub(crate) struct Scratch {
    _lock: Option<File>,
    folder: TempDir,
}

impl Scratch {
    pub fn new_in(parent: &Path) -> io::Result<Scratch> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(PREFIX).tempdir_in(parent)?;
        // The lock gets its name once it is held, so that no other run finds it free.
        let unnamed = NamedTempFile::new_in(&folder)?;
        let lock = match unnamed.as_file().try_lock() {
            Ok(()) => Some(unnamed.persist(folder.path().join(LOCK))?),
            Err(_) => None,
        };
        Ok(Scratch { _lock: lock, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Removes the folders in `parent` whose runs were killed.
pub(crate) fn remove_abandoned(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
            && File::open(entry.path().join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok())
        {
            fs::remove_dir_all(entry.path()).ok();
        }
    }
}
