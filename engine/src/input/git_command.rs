//! Starts the `git` program so that the repository which it reads can run nothing.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// Set while a hook runs, these would point every call at that hook's repository.
const LOCATING_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX"];

/// `git`, ready to run in `folder`, with no way to reach a network.
pub(crate) fn command(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).stdin(Stdio::null());
    command.args(["--no-pager", "-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null"]);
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

/// What a command prints. If it fails, the error is git's own complaint.
pub(crate) fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().context("cannot run git; install it and put it on the PATH")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    let is_cause = |line: &&str| line.starts_with("fatal: ") || line.starts_with("error: ");
    let cause = complaint.lines().find(is_cause).unwrap_or(complaint.trim());
    ensure!(output.status.success(), "git says: {}", cause.trim_start_matches("fatal: "));
    Ok(output.stdout)
}

/// The records of an answer that was asked for with `-z`.
pub(crate) fn records(output: &[u8]) -> impl Iterator<Item = std::borrow::Cow<'_, str>> {
    output.split(|byte| *byte == 0).filter(|it| !it.is_empty()).map(String::from_utf8_lossy)
}
