//! A command's own processes: how many there may be, what they may write, and whom they may signal.

use std::ffi::CString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use super::calls::Target;
use super::filter::Verdict;
use super::task::Task;
use crate::input::processes::{descendants, parent};
use crate::running::confinement::Refusal;

const MOST_PROCESSES: usize = 512;
const FORKS_BETWEEN_COUNTS: usize = 32;
/// Or half of what is free, if that is less.
const MOST_WRITTEN_BYTES: u64 = 2 << 30;

#[derive(Default)]
pub(super) struct ProcessCounter {
    forks: usize,
}

impl ProcessCounter {
    pub fn count_fork(&mut self) -> Option<Refusal> {
        self.forks += 1;
        let is_due =
            self.forks >= MOST_PROCESSES && self.forks.is_multiple_of(FORKS_BETWEEN_COUNTS);
        let is_over = is_due && descendants(std::process::id()).len() > MOST_PROCESSES;
        is_over.then_some(Refusal::Processes(MOST_PROCESSES))
    }
}

/// Watches the free space, which is cheap, and adds up the command's files only once that has
/// fallen by enough for them to be over the bound.
pub(super) struct DiskMeter<'p> {
    folders: &'p [PathBuf],
    started: SystemTime,
    looked: Instant,
    most: u64,
    alarming_free_bytes: u64,
}

impl<'p> DiskMeter<'p> {
    pub fn new(folders: &'p [PathBuf]) -> DiskMeter<'p> {
        let free = folders.first().and_then(|folder| free_bytes(folder)).unwrap_or(0);
        let most = MOST_WRITTEN_BYTES.min(free / 2);
        // A file's times come from a coarser clock.
        let started = SystemTime::now() - Duration::from_millis(20);
        DiskMeter {
            folders,
            started,
            looked: Instant::now(),
            most,
            alarming_free_bytes: free - most,
        }
    }

    pub fn look(&mut self, interval: Duration) -> Option<Refusal> {
        if self.looked.elapsed() < interval {
            return None;
        }
        self.looked = Instant::now();
        let free = free_bytes(self.folders.first()?)?;
        if free >= self.alarming_free_bytes {
            return None;
        }
        let written = self.written_bytes();
        self.alarming_free_bytes = free.saturating_sub(self.most.saturating_sub(written));
        (written > self.most).then_some(Refusal::Disk(self.most))
    }

    fn written_bytes(&self) -> u64 {
        const BLOCK_BYTES: u64 = 512;
        // A runner captures a test's output in a file that it has removed and keeps open.
        let open = own_descriptors().filter_map(|link| link.metadata().ok());
        let mut files: Vec<fs::Metadata> = open.filter(|file| file.nlink() == 0).collect();
        for folder in self.folders {
            let walk = ignore::WalkBuilder::new(folder).standard_filters(false).build();
            files.extend(walk.flatten().filter_map(|entry| entry.metadata().ok()));
        }
        files.retain(|file| file.modified().is_ok_and(|time| time >= self.started));
        files.sort_by_key(MetadataExt::ino);
        files.dedup_by_key(|file| file.ino());
        files.iter().map(|file| file.blocks() * BLOCK_BYTES).sum()
    }
}

fn free_bytes(folder: &Path) -> Option<u64> {
    let path = CString::new(folder.as_os_str().as_bytes()).ok()?;
    // SAFETY: the path ends in a NUL, and the structure is all integers.
    unsafe {
        let mut disk: libc::statvfs = std::mem::zeroed();
        (libc::statvfs(path.as_ptr(), &mut disk) == 0).then(|| disk.f_bavail * disk.f_frsize)
    }
}

/// The link in `/proc` of every descriptor of the command's processes.
pub(super) fn own_descriptors() -> impl Iterator<Item = PathBuf> {
    let processes = descendants(std::process::id()).into_iter();
    let folders = processes.filter_map(|process| fs::read_dir(format!("/proc/{process}/fd")).ok());
    folders.flatten().flatten().map(|entry| entry.path())
}

/// A mutant of "stop the server that this file names" must not stop the user's own.
pub(super) fn signal(task: &Task, target: Target) -> Verdict {
    const EVERY_PROCESS: i32 = -1;
    let id = match target {
        Target::Id => task.integer(0),
        Target::Descriptor => {
            let about = fs::read_to_string(format!("/proc/{}/fdinfo/{}", task.id, task.integer(0)));
            let about = about.unwrap_or_default();
            let id = about.lines().find_map(|line| line.strip_prefix("Pid:")?.trim().parse().ok());
            // One that has ended is -1 here.
            id.unwrap_or(0).max(0)
        }
    };
    // Signal 0 only asks whether the process is there. A negative id is a group, named by its leader.
    let is_harmless =
        task.integer(1) == 0 || (id != EVERY_PROCESS && !is_foreign(id.unsigned_abs()));
    if is_harmless { Verdict::Proceed } else { Verdict::Fail(libc::EPERM) }
}

fn is_foreign(process: u32) -> bool {
    let Some(first) = parent(process) else { return false };
    let mut ancestors = std::iter::successors(Some(first), |process| parent(*process));
    !ancestors.any(|ancestor| ancestor == std::process::id())
}
