//! The system calls that the supervisor looks at, and what their arguments mean. A number in a
//! field is the position of an argument.

use libc::c_long;

pub(super) enum Call {
    Open {
        place: Place,
        flags: usize,
    },
    /// It only reads, and is held only to learn what a run depends on.
    Look {
        place: Place,
        flags: Option<usize>,
    },
    Change(&'static [(Change, Place)]),
    Send(Destination),
    Signal(Target),
    Fork,
    /// As `Fork`, unless its flags ask for a thread.
    Clone,
    /// The filter itself fails it with this error.
    Refused(i32),
}

/// How a call names a file.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Path(usize),
    /// A folder's descriptor, and then a path from it.
    At(usize),
    /// The first argument is its descriptor.
    Descriptor,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Change {
    /// Makes an entry, and fails if there is one.
    Create,
    /// Removes an entry, or moves another into its place.
    Replace,
    Write,
    /// Changes what Landlock may not guard: a mode, an owner, a time or a length.
    Alter,
    /// The same for a link itself.
    AlterLink,
    /// One of those two, by its flags.
    AlterByFlags(usize),
}

#[derive(Clone, Copy)]
pub(super) enum Destination {
    /// An address and then its length. Without one, it sends to a peer that was looked at before.
    Address(usize),
    Message,
    Messages,
}

#[derive(Clone, Copy)]
pub(super) enum Target {
    Id,
    Descriptor,
}

use Change::{Alter, AlterByFlags, AlterLink, Create, Replace};
use Place::{At, Descriptor, Path};

/// These are newer than some versions of `libc`, and have one number on every processor.
const FCHMODAT2: c_long = 452;
const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;

const COMMON: &[(c_long, Call)] = &[
    (libc::SYS_openat, Call::Open { place: At(0), flags: 2 }),
    (libc::SYS_newfstatat, Call::Look { place: At(0), flags: Some(3) }),
    (libc::SYS_statx, Call::Look { place: At(0), flags: Some(2) }),
    (libc::SYS_faccessat, Call::Look { place: At(0), flags: None }),
    (libc::SYS_faccessat2, Call::Look { place: At(0), flags: None }),
    (libc::SYS_execve, Call::Look { place: Path(0), flags: None }),
    (libc::SYS_mkdirat, Call::Change(&[(Create, At(0))])),
    (libc::SYS_mknodat, Call::Change(&[(Create, At(0))])),
    (libc::SYS_symlinkat, Call::Change(&[(Create, At(1))])),
    (libc::SYS_linkat, Call::Change(&[(Create, At(2))])),
    (libc::SYS_unlinkat, Call::Change(&[(Replace, At(0))])),
    (libc::SYS_renameat, Call::Change(&[(Replace, At(0)), (Replace, At(2))])),
    (libc::SYS_renameat2, Call::Change(&[(Replace, At(0)), (Replace, At(2))])),
    (libc::SYS_truncate, Call::Change(&[(Alter, Path(0))])),
    (libc::SYS_fchmod, Call::Change(&[(Alter, Descriptor)])),
    (libc::SYS_fchmodat, Call::Change(&[(Alter, At(0))])),
    (FCHMODAT2, Call::Change(&[(AlterByFlags(3), At(0))])),
    (libc::SYS_fchown, Call::Change(&[(Alter, Descriptor)])),
    (libc::SYS_fchownat, Call::Change(&[(AlterByFlags(4), At(0))])),
    (libc::SYS_utimensat, Call::Change(&[(AlterByFlags(3), At(0))])),
    (libc::SYS_setxattr, Call::Change(&[(Alter, Path(0))])),
    (libc::SYS_lsetxattr, Call::Change(&[(AlterLink, Path(0))])),
    (libc::SYS_fsetxattr, Call::Change(&[(Alter, Descriptor)])),
    (SETXATTRAT, Call::Change(&[(AlterByFlags(2), At(0))])),
    (libc::SYS_removexattr, Call::Change(&[(Alter, Path(0))])),
    (libc::SYS_lremovexattr, Call::Change(&[(AlterLink, Path(0))])),
    (libc::SYS_fremovexattr, Call::Change(&[(Alter, Descriptor)])),
    (REMOVEXATTRAT, Call::Change(&[(AlterByFlags(2), At(0))])),
    (libc::SYS_connect, Call::Send(Destination::Address(1))),
    (libc::SYS_sendto, Call::Send(Destination::Address(4))),
    (libc::SYS_sendmsg, Call::Send(Destination::Message)),
    (libc::SYS_sendmmsg, Call::Send(Destination::Messages)),
    (libc::SYS_kill, Call::Signal(Target::Id)),
    (libc::SYS_pidfd_send_signal, Call::Signal(Target::Descriptor)),
    (libc::SYS_clone, Call::Clone),
    // The filter cannot see what these are asked to do. Programs then use the older calls.
    (libc::SYS_clone3, Call::Refused(libc::ENOSYS)),
    (libc::SYS_openat2, Call::Refused(libc::ENOSYS)),
    (libc::SYS_io_uring_setup, Call::Refused(libc::ENOSYS)),
    // Tests that run as root could change the whole machine with these.
    (libc::SYS_reboot, Call::Refused(libc::EPERM)),
    (libc::SYS_sethostname, Call::Refused(libc::EPERM)),
    (libc::SYS_settimeofday, Call::Refused(libc::EPERM)),
    (libc::SYS_clock_settime, Call::Refused(libc::EPERM)),
];

#[cfg(target_arch = "x86_64")]
const OLDER: &[(c_long, Call)] = &[
    (libc::SYS_open, Call::Open { place: Path(0), flags: 1 }),
    (libc::SYS_stat, Call::Look { place: Path(0), flags: None }),
    (libc::SYS_lstat, Call::Look { place: Path(0), flags: None }),
    (libc::SYS_access, Call::Look { place: Path(0), flags: None }),
    (libc::SYS_creat, Call::Change(&[(Change::Write, Path(0))])),
    (libc::SYS_mkdir, Call::Change(&[(Create, Path(0))])),
    (libc::SYS_mknod, Call::Change(&[(Create, Path(0))])),
    (libc::SYS_symlink, Call::Change(&[(Create, Path(1))])),
    (libc::SYS_link, Call::Change(&[(Create, Path(1))])),
    (libc::SYS_unlink, Call::Change(&[(Replace, Path(0))])),
    (libc::SYS_rmdir, Call::Change(&[(Replace, Path(0))])),
    (libc::SYS_rename, Call::Change(&[(Replace, Path(0)), (Replace, Path(1))])),
    (libc::SYS_chmod, Call::Change(&[(Alter, Path(0))])),
    (libc::SYS_chown, Call::Change(&[(Alter, Path(0))])),
    (libc::SYS_lchown, Call::Change(&[(AlterLink, Path(0))])),
    (libc::SYS_utime, Call::Change(&[(Alter, Path(0))])),
    (libc::SYS_utimes, Call::Change(&[(Alter, Path(0))])),
    (libc::SYS_futimesat, Call::Change(&[(Alter, At(0))])),
    (libc::SYS_fork, Call::Fork),
    (libc::SYS_vfork, Call::Fork),
];
#[cfg(not(target_arch = "x86_64"))]
const OLDER: &[(c_long, Call)] = &[];

pub(super) fn all() -> impl Iterator<Item = &'static (c_long, Call)> {
    COMMON.iter().chain(OLDER)
}

pub(super) fn find(number: i32) -> Option<&'static Call> {
    all().find(|(own, _)| *own == c_long::from(number)).map(|(_, call)| call)
}
