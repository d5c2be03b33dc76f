//! Child processes of goesred that clean up after it.
//!
//! Each holds a pipe from goesred as its standard input. The pipe closes however goesred ends,
//! SIGKILL included, and the child then ends its command's processes or removes its folder.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::{Command, ExitCode, Stdio};
use std::sync::mpsc;

use anyhow::{Context, Result};

use crate::running::confinement::{self, Policy};
use crate::running::executor::Invocation;

/// The first argument of such a child.
pub(crate) const ARGUMENT: &str = "--internal-supervisor";
pub(super) const CANNOT_START: &str = "goesred: cannot start the command: ";
/// The status that stands for an end by a signal.
pub(super) const KILLED: i32 = 137;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Job {
    /// Makes a temporary folder, prints its path, and removes it in the end.
    KeepFolder,
    Build,
    Test,
    /// As `Test`, and passes its input on.
    Serve,
}

impl Job {
    pub fn of(invocation: &Invocation) -> Job {
        match invocation {
            Invocation { is_build: true, .. } => Job::Build,
            Invocation { can_stay: true, .. } => Job::Serve,
            _ => Job::Test,
        }
    }

    fn argument(self) -> String {
        (self as u8).to_string()
    }
}

/// A supervisor, to which the caller adds a program and its arguments.
pub(super) fn command(job: Job) -> Result<Command> {
    let mut command =
        Command::new(std::env::current_exe().context("cannot find goesred's own program")?);
    command.arg(ARGUMENT).arg(job.argument());
    system::detach(&mut command);
    Ok(command)
}

/// The child's `main`.
pub(crate) fn serve() -> ExitCode {
    system::outlast_signals();
    let arguments: Vec<OsString> = std::env::args_os().skip(2).collect();
    let jobs = [Job::KeepFolder, Job::Build, Job::Test, Job::Serve];
    let job =
        jobs.into_iter().find(|job| arguments.first().is_some_and(|it| *it == *job.argument()));
    let status = match (job, arguments.as_slice()) {
        (Some(Job::KeepFolder), _) => super::folder::keep().map(|()| 0),
        (Some(job), [_, program, rest @ ..]) => {
            let mut command = Command::new(program);
            command.args(rest);
            supervise(job, command)
        }
        _ => Err(io::ErrorKind::InvalidInput.into()),
    };
    ExitCode::from(status.unwrap_or_else(|cause| {
        writeln!(io::stderr(), "{CANNOT_START}{cause}").ok();
        127
    }) as u8)
}

fn supervise(job: Job, mut command: Command) -> io::Result<i32> {
    system::adopt_orphans();
    system::detach(&mut command);
    if job != Job::Build {
        system::limit_memory();
    }
    if job == Job::Serve {
        command.env("GOESRED_STAY", "1");
    }
    let input = if job == Job::Serve { Stdio::piped() } else { Stdio::null() };
    let (ended, ending) = mpsc::channel();
    let exceeded = ended.clone();
    let mut child = match Policy::inherited(&mut command)? {
        Some(policy) => confinement::run(policy, command, input, move || _ = exceeded.send(None))?,
        None => command.stdin(input).spawn()?,
    };
    let (id, input) = (child.id(), child.stdin.take());

    let abandoned = ended.clone();
    std::thread::spawn(move || {
        let mut input = input;
        for line in io::stdin().lines().map_while(Result::ok) {
            input.as_mut().map(|it| it.write_all(format!("{line}\n").as_bytes()));
        }
        abandoned.send(None)
    });
    std::thread::spawn(move || ended.send(system::wait(child)));
    let status = ending.recv().ok().flatten();
    system::end_descendants(id);
    Ok(status.unwrap_or(KILLED))
}

#[cfg(unix)]
mod system {
    use std::io;
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::{Child, Command, ExitStatus};

    /// What one process of a test may allocate.
    const MAX_MEMORY_BYTES: u64 = 4 << 30;

    /// Gives it a process group of its own, out of reach of the terminal's Ctrl-C.
    pub fn detach(command: &mut Command) {
        command.process_group(0);
    }

    /// A cancelled job may signal every process at once, and this one has yet to clean up.
    pub fn outlast_signals() {
        // Commands would inherit an ignored signal, and do not inherit a handler.
        extern "C" fn carry_on(_signal: libc::c_int) {}
        for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGTERM] {
            // SAFETY: the handler does nothing.
            unsafe { libc::signal(signal, carry_on as *const () as libc::sighandler_t) };
        }
    }

    /// Makes this process the parent of every descendant whose own parent ends.
    pub fn adopt_orphans() {
        // SAFETY: this option takes one integer.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1)
        };
    }

    /// Gives the command's exit code. Meanwhile it reaps each orphan that ends: under a runner that
    /// stays they would pile up, and count against the bound on processes.
    pub fn wait(command: Child) -> Option<i32> {
        loop {
            let mut status = 0;
            // SAFETY: `status` outlives the call.
            let ended = unsafe { libc::waitpid(-1, &mut status, 0) };
            if ended == command.id() as libc::pid_t {
                return ExitStatus::from_raw(status).code();
            }
            if ended < 0 && io::Error::last_os_error().kind() != io::ErrorKind::Interrupted {
                return None;
            }
        }
    }

    /// Children inherit this. A limit on addresses would stop Go and Node, which reserve many.
    pub fn limit_memory() {
        for (resource, bytes) in [(libc::RLIMIT_DATA, MAX_MEMORY_BYTES), (libc::RLIMIT_CORE, 0)] {
            let limit = libc::rlimit { rlim_cur: bytes as _, rlim_max: bytes as _ };
            // SAFETY: `limit` outlives the call. It fails only if a lower limit is in force.
            unsafe { libc::setrlimit(resource, &limit) };
        }
    }

    /// Ends the command's group, and then whatever left the group and was adopted.
    pub fn end_descendants(group: u32) {
        // SAFETY: these calls take integers, and a null pointer where one is allowed.
        unsafe {
            libc::killpg(group as libc::pid_t, libc::SIGKILL);
            while libc::waitpid(-1, std::ptr::null_mut(), libc::WNOHANG) >= 0 {
                for child in children() {
                    libc::kill(child, libc::SIGKILL);
                }
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
        }
    }

    fn children() -> impl Iterator<Item = libc::pid_t> {
        std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(|entry| {
            let id = entry.file_name().to_str()?.parse().ok()?;
            let parent = crate::input::processes::parent(id)?;
            (parent == std::process::id()).then_some(id as libc::pid_t)
        })
    }
}

#[cfg(not(unix))]
mod system {
    use std::process::{Child, Command};

    pub fn detach(_command: &mut Command) {}

    pub fn outlast_signals() {}

    pub fn adopt_orphans() {}

    pub fn wait(mut command: Child) -> Option<i32> {
        command.wait().ok()?.code()
    }

    pub fn limit_memory() {}

    pub fn end_descendants(root: u32) {
        Command::new("taskkill").args(["/F", "/T", "/PID", &root.to_string()]).output().ok();
    }
}
