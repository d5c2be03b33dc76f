//! Confinement on Linux.
//!
//! Landlock keeps a command from writing outside its folders. It knows nothing of whose a server
//! is, of a file's mode or of the number of processes, and it names nothing that it refuses. So a
//! seccomp filter also holds those system calls until the supervisor has looked at them.
//!
//! Neither needs a privilege or a user namespace, which Ubuntu 24.04 and Docker withhold.

mod bounds;
mod calls;
mod files;
mod filter;
mod network;
mod task;

use std::io;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result};
use bounds::{DiskMeter, ProcessCounter};
use calls::Call;
use files::Files;
use filter::{Listener, Verdict};
use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr,
    path_beneath_rules,
};
use network::Network;
use task::Task;

use super::{Belongings, Note, Policy};

const SHARED_MEMORY: &str = "/dev/shm";
/// Writing to these harms nothing. Python's `multiprocessing` keeps its locks in shared memory.
const DEVICES: &[&str] = &[
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/ptmx",
    "/dev/pts",
    SHARED_MEMORY,
];
const DISK_INTERVAL: Duration = Duration::from_millis(100);

/// Tries the confinement on a thread that then ends.
pub(super) fn prepare() -> Result<Belongings> {
    let trial = std::thread::spawn(|| confine_this_thread(&Policy::default()).map(drop));
    trial.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    task::ensure_memory_is_readable()?;
    let entries = std::fs::read_dir(SHARED_MEMORY).into_iter().flatten().flatten();
    let shared_memory = entries.map(|entry| entry.path()).collect();
    Ok(Belongings { shared_memory, ..Belongings::default() })
}

/// Starts `command` under `policy`, with `input` as its standard input. `end` is called if it
/// passes a bound, and must end its processes.
pub(in crate::running) fn run(
    policy: Policy,
    mut command: Command,
    input: Stdio,
    end: impl Fn() + Send + 'static,
) -> io::Result<Child> {
    let policy = std::sync::Arc::new(policy);
    let (listeners, listener) = mpsc::channel();
    let watched = policy.clone();
    std::thread::spawn(move || listener.recv().map(|listener| watch(&watched, &listener, end)));
    // Both restrictions hold for one thread and its children, so the supervisor itself stays free.
    let starter = std::thread::spawn(move || {
        listeners.send(confine_this_thread(&policy).map_err(io::Error::other)?).ok();
        command.stdin(input).spawn()
    });
    starter.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn confine_this_thread(policy: &Policy) -> Result<Listener> {
    let writes = AccessFs::from_write(ABI::V3);
    let restrict = || {
        Ruleset::default()
            // Before its second version, Landlock lets no file move between folders.
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(AccessFs::from_write(ABI::V2))?
            .set_compatibility(CompatLevel::BestEffort)
            .handle_access(writes)?
            .create()?
            .add_rules(path_beneath_rules(&policy.writable, writes))?
            .add_rules(path_beneath_rules(DEVICES, writes))?
            .restrict_self()
    };
    restrict().ok().context("it needs Linux 5.19 or later, with Landlock switched on")?;
    Listener::install(policy).context("the kernel refuses a seccomp filter with a listener")
}

/// Answers the held calls until the command has ended.
fn watch(policy: &Policy, listener: &Listener, end: impl Fn()) {
    let (mut files, mut network) = (Files::new(policy), Network::new(policy));
    let (mut processes, mut disk) = (ProcessCounter::default(), DiskMeter::new(&policy.metered));
    while let Ok(held) = listener.next(DISK_INTERVAL) {
        let mut excess = disk.look(DISK_INTERVAL);
        if let Some(held) = held {
            let task = Task { id: held.pid, arguments: held.data.args };
            let verdict = match calls::find(held.data.nr) {
                Some(Call::Open { place, flags }) => files.open(&task, *place, *flags),
                Some(Call::Look { place, .. }) => files.look(&task, *place),
                Some(Call::Change(changes)) => files.change(&task, changes),
                Some(Call::Send(destination)) => network.send(&task, *destination),
                Some(Call::Signal(target)) => bounds::signal(&task, *target),
                Some(Call::Fork | Call::Clone) => {
                    excess = excess.or(processes.count_fork());
                    Verdict::Proceed
                }
                Some(Call::Refused(_)) | None => Verdict::Proceed,
            };
            listener.answer(&held, verdict);
        }
        if let Some(refusal) = excess {
            Note::Refused(refusal).send();
            // No further process can start, since nothing answers its call.
            end();
            loop {
                std::thread::park();
            }
        }
    }
}
