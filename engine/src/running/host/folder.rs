//! A temporary folder that does not outlive goesred, however that ends.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};

use super::supervisor::{self, Job};
use crate::input::scratch::{self, Scratch};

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
    let temporary = std::env::temp_dir();
    let folder = Scratch::new_in(&temporary)?;
    // Runners print real paths. On Windows a canonical path starts `\\?\`, and takes no `/`.
    let path =
        if cfg!(windows) { folder.path().to_owned() } else { folder.path().canonicalize()? };
    writeln!(io::stdout(), "{}", path.display())?;
    scratch::remove_abandoned(&temporary);
    io::copy(&mut io::stdin(), &mut io::sink())?;
    remove(&path);
    Ok(())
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
