//! Starts the `git` program so that the repository which it reads can run nothing.

use std::io::Read;
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

/// Set while a hook runs, these would point every call at that hook's repository.
const LOCATING_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX"];

/// `git`, ready to run in `folder`, with no way to reach a network.
pub(crate) fn command(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).stdin(Stdio::null());
    command.args(["--no-pager", "-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null"]);
    // From Git 3.0 on, it would not find a bare repository from the working folder.
    command.args(["-c", "safe.bareRepository=all"]);
    for variable in LOCATING_VARIABLES {
        command.env_remove(variable);
    }
    command.envs([
        ("GIT_ALLOW_PROTOCOL", ""),
        ("GIT_NO_LAZY_FETCH", "1"),
        ("GIT_NO_REPLACE_OBJECTS", "1"),
        ("GIT_OPTIONAL_LOCKS", "0"),
        ("GIT_TERMINAL_PROMPT", "0"),
    ]);
    command
}

const NO_GIT: &str = "cannot run git; install it and put it on the PATH";

/// What a command prints. If it fails, the error is git's own complaint.
pub(crate) fn output(command: &mut Command) -> Result<Vec<u8>> {
    answer(command.output().context(NO_GIT)?)
}

/// The same for a command that waits for a server. It is ended once it has reported no progress
/// for as long as `patience`.
pub(crate) fn output_unless_stalled(command: &mut Command, patience: Duration) -> Result<Vec<u8>> {
    let mut git = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().context(NO_GIT)?;
    let (mut stdout, mut stderr) = git.stdout.take().zip(git.stderr.take()).context(NO_GIT)?;
    let printed = std::thread::spawn(move || {
        let mut bytes = Vec::new();
        stdout.read_to_end(&mut bytes).map(|_| bytes)
    });
    let (reports, progress) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = [0; 4096];
        while let Ok(length @ 1..) = stderr.read(&mut bytes) {
            reports.send(bytes[..length].to_vec()).ok();
        }
    });
    let mut said = Vec::new();
    loop {
        match progress.recv_timeout(patience) {
            Ok(bytes) => said.extend(bytes),
            Err(RecvTimeoutError::Disconnected) => break,
            // A shared SSH connection keeps the pipe open after git has ended.
            Err(RecvTimeoutError::Timeout) if git.try_wait()?.is_some() => break,
            Err(RecvTimeoutError::Timeout) => {
                end(&mut git);
                bail!("it stalled: the server sent nothing for {} seconds", patience.as_secs());
            }
        }
    }
    let stdout = printed.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    answer(Output { status: git.wait()?, stdout, stderr: said })
}

/// Ends git, and the helpers through which it waits.
fn end(git: &mut Child) {
    #[cfg(unix)]
    for helper in super::processes::descendants(git.id()) {
        // SAFETY: it takes integers.
        unsafe { libc::kill(helper as libc::pid_t, libc::SIGKILL) };
    }
    git.kill().and_then(|()| git.wait()).ok();
}

fn answer(output: Output) -> Result<Vec<u8>> {
    let complaint = String::from_utf8_lossy(&output.stderr);
    let is_cause = |line: &&str| line.starts_with("fatal: ") || line.starts_with("error: ");
    // Lines of progress end in a carriage return.
    let cause = complaint.split(['\n', '\r']).find(is_cause).unwrap_or(complaint.trim());
    ensure!(output.status.success(), "git says: {}", cause.trim_start_matches("fatal: "));
    Ok(output.stdout)
}

/// The records of an answer that was asked for with `-z`.
pub(crate) fn records(output: &[u8]) -> impl Iterator<Item = std::borrow::Cow<'_, str>> {
    output.split(|byte| *byte == 0).filter(|it| !it.is_empty()).map(String::from_utf8_lossy)
}
