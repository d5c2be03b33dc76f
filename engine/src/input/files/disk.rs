//! A folder on disk.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::{Entry, EntryKind, Store, Tracked};
use crate::input::git_command;

pub(crate) struct Disk {
    /// A canonical path.
    pub root: PathBuf,
}

impl Disk {
    fn link(&self, path: &Path) -> EntryKind {
        let name =
            |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        match path.canonicalize().ok().filter(|target| target.starts_with(&self.root)) {
            None => EntryKind::STRAY_LINK,
            Some(target) if target.is_file() => {
                EntryKind::link_to_file(&name(path), &name(&target))
            }
            Some(_) => EntryKind::Alias,
        }
    }
}

/// A link amounts to the same on disk and in a commit.
impl EntryKind {
    pub const STRAY_LINK: EntryKind =
        EntryKind::Refused("it is a link that leads out of the tree, or nowhere");

    pub fn link_to_file(name: &str, target_name: &str) -> EntryKind {
        let is_for_tests = goesred_rules::suggests_test_support;
        // Its runner would find tests that the scan does not look for under the target's name.
        match is_for_tests(name) && !is_for_tests(target_name) {
            true => EntryKind::Refused("it is a link to a file that is not named like a test"),
            false => EntryKind::Alias,
        }
    }
}

impl Store for Disk {
    /// The time of the last change of status is one that no program can set back.
    #[cfg(unix)]
    fn stamp(&self, path: &str) -> Option<super::Stamp> {
        use std::os::unix::fs::MetadataExt;
        use std::time::{Duration, SystemTime};
        /// The coarsest tick of any file system's clock.
        const TICK: Duration = Duration::from_secs(2);
        let now = SystemTime::UNIX_EPOCH.elapsed().ok()?;
        let status = fs::symlink_metadata(self.root.join(path)).ok().filter(|it| it.is_file())?;
        let time = |seconds: i64, nanoseconds: i64| {
            Duration::new(seconds.max(0) as u64, nanoseconds as u32)
        };
        let modified = time(status.mtime(), status.mtime_nsec());
        let changed = time(status.ctime(), status.ctime_nsec());
        // Another edit within the same tick would leave the times as they are.
        let is_settled = modified.max(changed) + TICK < now;
        let (modified, changed) = (modified.as_nanos() as u64, changed.as_nanos() as u64);
        is_settled.then_some([status.len(), status.ino(), modified, changed])
    }

    fn name(&self) -> Option<String> {
        Some(self.root.display().to_string())
    }

    fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
        let entry = |found: io::Result<fs::DirEntry>| {
            let found = found?;
            let (name, file_type) = (found.file_name(), found.file_type()?);
            let (name, kind) = match name.into_string() {
                Err(name) => {
                    (name.display().to_string(), EntryKind::Refused("its name is not UTF-8"))
                }
                Ok(name) if file_type.is_file() => (name, EntryKind::File),
                Ok(name) if file_type.is_dir() => (name, EntryKind::Folder),
                Ok(name) if file_type.is_symlink() => (name, self.link(&found.path())),
                Ok(name) => (name, EntryKind::Refused("it is not a regular file")),
            };
            Ok(Entry { name, kind })
        };
        fs::read_dir(self.root.join(folder))?.map(entry).collect()
    }

    fn open(&self, path: &str) -> io::Result<Box<dyn Read + '_>> {
        let mut options = fs::File::options();
        // A link or a pipe may have taken the file's place since it was listed.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::custom_flags(
            &mut options,
            libc::O_NOFOLLOW | libc::O_NONBLOCK,
        );
        Ok(Box::new(options.read(true).open(self.root.join(path))?))
    }

    /// Nothing is tracked where there is no repository, or no git that will read it.
    fn tracked(&self) -> Tracked {
        if !self.root.ancestors().any(|folder| folder.join(".git").exists()) {
            return Tracked::Paths(Vec::new());
        }
        let listing =
            git_command::output(git_command::command(&self.root).args(["ls-files", "-z"]));
        let listing = listing.unwrap_or_default();
        Tracked::Paths(git_command::records(&listing).map(String::from).collect())
    }
}
