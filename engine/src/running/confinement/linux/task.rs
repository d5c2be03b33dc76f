//! A thread whose system call is held: its arguments, and the memory and files that they point to.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::calls::Place;

pub(super) struct Task {
    pub id: u32,
    pub arguments: [u64; 6],
}

/// Yama can keep a process from reading even its own children.
pub(super) fn ensure_memory_is_readable() -> Result<()> {
    const SETTING: &str = "/proc/sys/kernel/yama/ptrace_scope";
    let scope = fs::read_to_string(SETTING).ok().and_then(|text| text.trim().parse().ok());
    // SAFETY: it takes no argument.
    let most = if unsafe { libc::geteuid() } == 0 { 2 } else { 1 };
    ensure!(scope.unwrap_or(0) <= most, "{SETTING} keeps goesred from watching its children");
    ensure!(Path::new("/proc/self/fd").is_dir(), "there is no /proc");
    Ok(())
}

impl Task {
    /// An argument that is a C `int`.
    pub fn integer(&self, position: usize) -> i32 {
        self.arguments[position] as i32
    }

    /// Up to `length` bytes of its memory. There are fewer if the memory ends first.
    pub fn bytes(&self, address: u64, length: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0_u8; length];
        let local = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: length };
        let remote = libc::iovec { iov_base: address as *mut _, iov_len: length };
        // SAFETY: the kernel writes at most `length` bytes, into `bytes`.
        let read = unsafe { libc::process_vm_readv(self.id as i32, &local, 1, &remote, 1, 0) };
        bytes.truncate(usize::try_from(read).ok()?);
        Some(bytes)
    }

    /// The path that an argument points to, as it is written. A null pointer gives an empty one.
    fn written_path(&self, position: usize) -> Option<PathBuf> {
        const USUAL_BYTES: usize = 256;
        let address = self.arguments[position];
        if address == 0 {
            return Some(PathBuf::new());
        }
        for length in [USUAL_BYTES, libc::PATH_MAX as usize] {
            let bytes = self.bytes(address, length)?;
            if let Some(end) = memchr::memchr(0, &bytes) {
                return Some(OsStr::from_bytes(&bytes[..end]).into());
            }
        }
        None
    }

    /// The link in `/proc` for one of its descriptors.
    pub fn descriptor(&self, descriptor: i32) -> PathBuf {
        match descriptor {
            libc::AT_FDCWD => format!("/proc/{}/cwd", self.id).into(),
            _ => format!("/proc/{}/fd/{descriptor}", self.id).into(),
        }
    }

    /// The path that the call names, with its links still in it. It is absolute, unless it stands
    /// for a pipe or a socket.
    pub fn path(&self, place: Place) -> Option<PathBuf> {
        match place {
            Place::Path(path) => self.path_from(libc::AT_FDCWD, &self.written_path(path)?),
            Place::At(folder) => {
                self.path_from(self.integer(folder), &self.written_path(folder + 1)?)
            }
            Place::Descriptor => fs::read_link(self.descriptor(self.integer(0))).ok(),
        }
    }

    pub fn path_from(&self, folder: i32, path: &Path) -> Option<PathBuf> {
        // Read here, these would lead to the supervisor's own files.
        for (own, inside) in [("/proc/self", ""), ("/proc/thread-self", ""), ("/dev/fd", "fd")] {
            if let Ok(rest) = path.strip_prefix(own) {
                return Some(PathBuf::from(format!("/proc/{}/{inside}", self.id)).join(rest));
            }
        }
        if path.is_absolute() {
            return Some(path.components().collect());
        }
        Some(fs::read_link(self.descriptor(folder)).ok()?.join(path).components().collect())
    }
}
