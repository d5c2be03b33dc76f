//! What Linux's `/proc` says of processes. Elsewhere it says nothing.

use std::fs;
use std::path::{Path, PathBuf};

/// Each thread lists its own children, and a test may have thousands of threads.
const MOST_PARENT_THREADS: usize = 64;

/// The folder of each of its threads.
pub(crate) fn threads(process: u32) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

pub(crate) fn descendants(process: u32) -> Vec<u32> {
    let (mut found, mut waiting) = (Vec::new(), vec![process]);
    while let Some(parent) = waiting.pop() {
        for thread in threads(parent).take(MOST_PARENT_THREADS) {
            let children = fs::read_to_string(thread.join("children")).unwrap_or_default();
            for child in children.split_whitespace().filter_map(|id| id.parse::<u32>().ok()) {
                found.push(child);
                waiting.push(child);
            }
        }
    }
    found
}

/// The fields of a process's or a thread's `stat` file after the name. The state is the first.
pub(crate) fn status(folder: &Path) -> Option<String> {
    Some(fs::read_to_string(folder.join("stat")).ok()?.rsplit_once(") ")?.1.to_owned())
}

#[cfg(unix)]
pub(crate) fn parent(process: u32) -> Option<u32> {
    status(Path::new(&format!("/proc/{process}")))?.split(' ').nth(1)?.parse().ok()
}
