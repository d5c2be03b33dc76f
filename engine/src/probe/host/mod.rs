//! Runs commands on this machine, each under a supervisor that outlives goesred to clean up.

mod copy;
mod folder;
pub(crate) mod supervisor;

use std::cell::RefCell;
use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

pub(crate) use copy::{ProjectCopy, workspace_around};
pub(crate) use folder::KeptFolder;

use super::{Execution, Executor, Exit, Invocation};

/// Output past this is dropped.
const MAX_OUTPUT_BYTES: usize = 16 << 20;
const MAX_LINE_BYTES: u64 = 1 << 20;
/// Starts the line on which a program that stays gives the status of each run.
const RUN_ENDED: &str = "goesred: the run ended with ";
/// These would point a test at the user's own repository, or make its runner a child of another.
const UNINHERITED: &[&str] = &["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "NODE_TEST_CONTEXT"];

pub(crate) struct Host<'a> {
    copy: &'a ProjectCopy,
    /// The last program that stayed, with what started it.
    waiting: RefCell<Option<(Invocation, Process)>>,
}

impl<'a> Host<'a> {
    pub fn new(copy: &'a ProjectCopy) -> Host<'a> {
        Host { copy, waiting: RefCell::new(None) }
    }

    /// A relative path may lead into an environment, which is not copied.
    fn program(&self, invocation: &Invocation) -> PathBuf {
        let Invocation { program, folder, .. } = invocation;
        let roots = [Path::new(&self.copy.root), &self.copy.original];
        let places = roots.into_iter().flat_map(|root| [root.join(folder), root.to_owned()]);
        let found =
            places.map(|it| it.join(program)).find(|it| program.contains('/') && it.exists());
        found.unwrap_or_else(|| program.into())
    }

    fn start(&self, invocation: &Invocation) -> Result<Process> {
        let folder = Path::new(&self.copy.root).join(&invocation.folder);
        let (reader, writer) = io::pipe()?;
        let mut command = supervisor::command(supervisor::Job::of(invocation))?;
        command.arg(self.program(invocation)).args(&invocation.arguments).current_dir(&folder);
        for name in UNINHERITED {
            command.env_remove(name);
        }
        command.env("PWD", &folder).env("TMPDIR", &self.copy.scratch);
        command.envs(invocation.environment.iter().cloned());
        command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer);
        let supervisor = command.spawn().context("cannot start goesred's own program")?;

        let (sender, lines) = mpsc::sync_channel(256);
        std::thread::spawn(move || {
            let mut reader = BufReader::new(reader);
            loop {
                let mut line = Vec::new();
                let read = reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line);
                if !matches!(read, Ok(1..)) || sender.send(line).is_err() {
                    return;
                }
            }
        });
        Ok(Process { supervisor, lines })
    }
}

impl Executor for Host<'_> {
    fn workspace(&self) -> &str {
        &self.copy.root
    }

    fn scratch(&self) -> &str {
        &self.copy.scratch
    }

    fn original(&self) -> Option<&Path> {
        Some(&self.copy.original)
    }

    fn execute(&self, invocation: &Invocation) -> Result<Execution> {
        let is_same = |(earlier, _): &(Invocation, Process)| {
            (&earlier.program, &earlier.arguments, &earlier.folder, &earlier.environment)
                == (
                    &invocation.program,
                    &invocation.arguments,
                    &invocation.folder,
                    &invocation.environment,
                )
        };
        let mut process = match self.waiting.take().filter(is_same) {
            Some((_, process)) => process,
            None => self.start(invocation)?,
        };
        if let Some(input) = process.supervisor.stdin.as_mut().filter(|_| invocation.can_stay) {
            // If it has ended already, its output says why.
            input.write_all(b"\n").ok();
        }
        let (output, exit, has_stayed) = process.watch(invocation.time_limit)?;
        if has_stayed {
            self.waiting.replace(Some((invocation.clone(), process)));
        } else {
            drop(process);
        }
        if let Some(cause) = output.strip_prefix(supervisor::CANNOT_START) {
            bail!(
                "cannot run `{}`: {}; install it, or name the runner with --command",
                invocation.program,
                cause.trim()
            );
        }
        let take = |path: &String| {
            let text = String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
            fs::remove_file(path).ok();
            text
        };
        Ok(Execution { exit, output, reports: invocation.reports.iter().map(take).collect() })
    }
}

/// A supervised command. Dropping it ends the command and all that it started.
struct Process {
    supervisor: Child,
    lines: Receiver<Vec<u8>>,
}

impl Process {
    /// The output of one run, how it ended, and whether the program waits for another.
    fn watch(&mut self, time_limit: Duration) -> Result<(String, Exit, bool)> {
        let deadline = Instant::now() + time_limit;
        let mut output = String::new();
        loop {
            let left = deadline.checked_duration_since(Instant::now());
            let line = match left
                .map_or(Err(RecvTimeoutError::Timeout), |it| self.lines.recv_timeout(it))
            {
                Ok(line) => line,
                Err(RecvTimeoutError::Timeout) => {
                    self.stop();
                    // The last line may have had no end yet.
                    let rest = std::iter::from_fn(|| {
                        self.lines.recv_timeout(Duration::from_millis(50)).ok()
                    });
                    rest.take(1024).for_each(|line| append(&mut output, &line));
                    return Ok((output, Exit::TimedOut, false));
                }
                Err(RecvTimeoutError::Disconnected) => {
                    // Waiting would close its input, which tells it to kill the command.
                    let _input = self.supervisor.stdin.take();
                    return Ok((output, exit_of(self.supervisor.wait()?.code()), false));
                }
            };
            if let Some(status) = line.strip_prefix(RUN_ENDED.as_bytes()) {
                return Ok((
                    output,
                    exit_of(String::from_utf8_lossy(status).trim().parse().ok()),
                    true,
                ));
            }
            append(&mut output, &line);
        }
    }

    /// Waiting closes the supervisor's input, and it then ends everything below it.
    fn stop(&mut self) {
        self.supervisor.wait().ok();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop();
    }
}

fn append(output: &mut String, line: &[u8]) {
    if output.len() < MAX_OUTPUT_BYTES {
        output.push_str(&String::from_utf8_lossy(line));
    }
}

fn exit_of(code: Option<i32>) -> Exit {
    code.filter(|it| (0..supervisor::KILLED).contains(it)).map_or(Exit::Killed, Exit::Code)
}
