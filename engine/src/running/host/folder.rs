//! A temporary folder that does not outlive goesred, however that ends.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};

use super::supervisor::{self, Job};

const PREFIX: &str = "goesred-";
/// A file in the folder, which its keeper holds a lock on.
const LOCK: &str = "goesred-keeper.lock";

/// A keeper process removes it when this is dropped, or when goesred is killed. Only its owner
/// can enter it.
pub(crate) struct KeptFolder {
    /// With no link in it.
    pub path: PathBuf,
    keeper: Child,
}

impl KeptFolder {
    pub fn new() -> Result<KeptFolder> {
        let mut command = supervisor::command(Job::KeepFolder)?;
        let mut keeper = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let said = keeper.stdout.take().and_then(|it| BufReader::new(it).lines().next());
        let path = said
            .transpose()?
            .context("cannot make a temporary folder; set TMPDIR to a writable one")?;
        Ok(KeptFolder { path: path.into(), keeper })
    }
}

impl Drop for KeptFolder {
    fn drop(&mut self) {
        self.keeper.wait().ok();
    }
}

/// The keeper's work: makes the folder, prints its path, and removes it once its input closes.
pub(super) fn keep() -> io::Result<()> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = builder.prefix(PREFIX).tempdir()?;
    // The lock gets its name once it is held, so that no other keeper finds it free.
    let lock = tempfile::NamedTempFile::new_in(&folder)?;
    let is_locked = lock.as_file().try_lock().is_ok();
    let _held = is_locked.then(|| lock.persist(folder.path().join(LOCK)));
    // Runners print real paths. On Windows a canonical path starts `\\?\`, and takes no `/`.
    let path =
        if cfg!(windows) { folder.path().to_owned() } else { folder.path().canonicalize()? };
    writeln!(io::stdout(), "{}", path.display())?;
    remove_abandoned();
    io::copy(&mut io::stdin(), &mut io::sink())?;
    remove(&path);
    Ok(())
}

/// Removes the folders whose keepers were killed along with goesred.
fn remove_abandoned() {
    for entry in fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.file_type().is_ok_and(|it| it.is_dir())
            && File::open(entry.path().join(LOCK)).is_ok_and(|it| it.try_lock().is_ok())
        {
            fs::remove_dir_all(entry.path()).ok();
        }
    }
}

fn remove(folder: &Path) {
    // Another supervisor may still be ending a process that writes here.
    for _ in 0..20 {
        if fs::remove_dir_all(folder).is_ok() {
            return;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
}
