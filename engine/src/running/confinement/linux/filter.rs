//! The seccomp filter that holds a command's system calls, and the end at which they are answered.

use std::io;
use std::mem::offset_of;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::time::Duration;

use libc::{seccomp_data, seccomp_notif, sock_filter};

use super::calls::{self, Call, Destination};
use crate::running::confinement::Policy;

/// The kernel's name for this program's kind of system call, if its calls are listed here.
const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xc000_003e)
} else if cfg!(target_arch = "aarch64") {
    Some(0xc000_00b7)
} else {
    None
};
/// Marks the calls of the x32 interface, which has numbers of its own.
const X32: u32 = 0x4000_0000;
pub(super) const WRITING_FLAGS: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;
/// The switches open their trace with this flag, which does nothing to a file. They open it for each
/// function that each test runs, so holding those calls would slow a run. Landlock still guards them.
const OF_A_TRACE: i32 = libc::O_ASYNC;
/// Has the kernel switch straight between a held thread and the supervisor. It came in Linux 6.6.
const SYNC_WAKE_UP: u64 = 1;

pub(super) struct Listener(OwnedFd);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    /// The call goes on to the kernel, and so to Landlock.
    Proceed,
    Fail(i32),
}

impl Listener {
    /// Filters this thread and all that it starts.
    pub fn install(policy: &Policy) -> io::Result<Listener> {
        let mut program = program(policy, ARCHITECTURE.ok_or(io::ErrorKind::Unsupported)?);
        let program = libc::sock_fprog { len: program.len() as u16, filter: program.as_mut_ptr() };
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER
            | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
            | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        // SAFETY: the program outlives the call, which gives a new descriptor unless it fails.
        unsafe {
            let made =
                libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program);
            if made < 0 {
                return Err(io::Error::last_os_error());
            }
            libc::ioctl(made as i32, libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP);
            Ok(Listener(OwnedFd::from_raw_fd(made as i32)))
        }
    }

    /// The next held call, if one comes in time. It fails once no filtered process is left.
    pub fn next(&self, patience: Duration) -> io::Result<Option<seccomp_notif>> {
        let mut wanted = libc::pollfd { fd: self.0.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: `wanted` outlives the call.
        unsafe { libc::poll(&mut wanted, 1, patience.as_millis() as i32) };
        if wanted.revents & libc::POLLHUP != 0 {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        if wanted.revents & libc::POLLIN == 0 {
            return Ok(None);
        }
        // SAFETY: the structure is all integers, and the kernel wants it zeroed.
        unsafe {
            let mut held: seccomp_notif = std::mem::zeroed();
            // This fails if the thread was killed meanwhile.
            let status = libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut held);
            Ok((status == 0).then_some(held))
        }
    }

    pub fn answer(&self, held: &seccomp_notif, verdict: Verdict) {
        let (error, flags) = match verdict {
            Verdict::Proceed => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Verdict::Fail(error) => (-error, 0),
        };
        let mut answer = libc::seccomp_notif_resp { id: held.id, val: 0, error, flags };
        // SAFETY: `answer` outlives the call.
        unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &mut answer) };
    }
}

fn program(policy: &Policy, architecture: u32) -> Vec<sock_filter> {
    let (hold, allow) = (give(libc::SECCOMP_RET_USER_NOTIF), give(libc::SECCOMP_RET_ALLOW));
    let fail = |error: i32| give(libc::SECCOMP_RET_ERRNO | error as u32);
    let mut program = vec![
        load(offset_of!(seccomp_data, arch)),
        skip_unless(libc::BPF_JEQ, architecture, 2),
        load(offset_of!(seccomp_data, nr)),
        skip_unless(libc::BPF_JSET, X32, 1),
        fail(libc::ENOSYS),
    ];
    for (number, call) in calls::all() {
        let body = match call {
            Call::Look { .. } if !policy.notes_reads => continue,
            Call::Send(_) if policy.has_network => continue,
            Call::Look { flags: Some(flags), .. } => {
                // With this flag it is `fstat`, on a file whose opening was seen.
                let test = skip_unless(libc::BPF_JSET, libc::AT_EMPTY_PATH as u32, 1);
                vec![load_argument(*flags), test, allow, hold]
            }
            Call::Open { flags, .. } => {
                let is_own = skip_unless(libc::BPF_JSET, OF_A_TRACE as u32, 1);
                let writes = skip_unless(libc::BPF_JSET, WRITING_FLAGS as u32, 1);
                let reading = if policy.notes_reads { hold } else { allow };
                vec![load_argument(*flags), is_own, allow, writes, hold, reading]
            }
            Call::Send(Destination::Address(address)) => {
                vec![load_argument(address + 1), skip_unless(libc::BPF_JEQ, 0, 1), allow, hold]
            }
            Call::Clone => {
                let test = skip_unless(libc::BPF_JSET, libc::CLONE_THREAD as u32, 1);
                vec![load_argument(0), test, allow, hold]
            }
            Call::Refused(error) => vec![fail(*error)],
            _ => vec![hold],
        };
        program.push(skip_unless(libc::BPF_JEQ, *number as u32, body.len() as u8));
        program.extend(body);
    }
    program.push(allow);
    program
}

fn load(offset: usize) -> sock_filter {
    let code = libc::BPF_LD | libc::BPF_W | libc::BPF_ABS;
    sock_filter { code: code as u16, jt: 0, jf: 0, k: offset as u32 }
}

/// Its lower half, on the little-endian processors that are known here.
fn load_argument(position: usize) -> sock_filter {
    load(offset_of!(seccomp_data, args) + position * size_of::<u64>())
}

fn skip_unless(test: u32, value: u32, instructions: u8) -> sock_filter {
    sock_filter {
        code: (libc::BPF_JMP | test | libc::BPF_K) as u16,
        jt: 0,
        jf: instructions,
        k: value,
    }
}

fn give(action: u32) -> sock_filter {
    sock_filter { code: (libc::BPF_RET | libc::BPF_K) as u16, jt: 0, jf: 0, k: action }
}
