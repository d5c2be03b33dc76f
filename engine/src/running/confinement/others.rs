//! Confinement on macOS, through its own sandbox. No other system has any.

use std::io;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::{Belongings, Policy, seatbelt};

const SANDBOX: &str = "/usr/bin/sandbox-exec";

pub(super) fn prepare() -> Result<Belongings> {
    ensure!(cfg!(target_os = "macos"), "goesred can confine only on Linux and macOS");
    let profile = seatbelt::profile(&Policy::default());
    let trial = Command::new(SANDBOX).args(["-p", &profile, "/usr/bin/true"]).output();
    let trial = trial.with_context(|| format!("cannot run {SANDBOX}"))?;
    ensure!(trial.status.success(), "{}", String::from_utf8_lossy(&trial.stderr).trim());
    let netstat =
        Command::new("/usr/sbin/netstat").arg("-an").output().context("cannot run netstat")?;
    let ports = seatbelt::ports_with_servers(&String::from_utf8_lossy(&netstat.stdout));
    Ok(Belongings { ports, ..Belongings::default() })
}

/// Starts `command` under `policy`, with `input` as its standard input.
pub(in crate::running) fn run(
    policy: Policy,
    command: Command,
    input: Stdio,
    _end: impl Fn() + Send + 'static,
) -> io::Result<Child> {
    let mut confined = Command::new(SANDBOX);
    confined.args(["-p", &seatbelt::profile(&policy)]);
    confined.arg(command.get_program()).args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => confined.env(name, value),
            None => confined.env_remove(name),
        };
    }
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut confined, 0);
    confined.stdin(input).spawn()
}
