//! One supervised command, which may stay and run again.
//!
//! A program that stays reads the lines `run` and `stop`. It prints [`RUN_BEGAN`] once it is ready
//! for a run's own work, and [`RUN_ENDED`] after it. One that finds that it cannot stay prints
//! [`LAST_RUN_BEGAN`], and ends with the run.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::supervisor;
use super::watch::Stopwatch;
use crate::running::confinement::{Note, Refusal};
use crate::running::executor::{Exit, Invocation, Usage};

/// Output past this is dropped.
const MAX_OUTPUT_BYTES: usize = 16 << 20;
const MAX_LINE_BYTES: u64 = 1 << 20;
const RUN_BEGAN: &str = "goesred: the run began";
const LAST_RUN_BEGAN: &str = "goesred: the last run began";
/// The run's status follows it.
const RUN_ENDED: &str = "goesred: the run ended with ";
/// How long a program that stays may take to stop a run, before it is ended with it.
const STOPPING_TIME: Duration = Duration::from_secs(2);

/// Dropping it ends the command and all that it started.
pub(super) struct Process {
    supervisor: Child,
    lines: Receiver<Vec<u8>>,
    /// Output whose line a note came in the middle of.
    unended: String,
    notes: Notes,
    /// The entries of its home that it changed while it started, and that later runs may need.
    pub touched_early: BTreeSet<PathBuf>,
    _temporary: TempDir,
}

/// What the confinement saw of one run.
#[derive(Default)]
pub(super) struct Notes {
    pub refusals: BTreeSet<Refusal>,
    pub touched: BTreeSet<PathBuf>,
    pub reads: Vec<PathBuf>,
}

/// What one run gave.
pub(super) struct Run {
    pub output: String,
    pub exit: Exit,
    /// Nothing for a build, or if the program never began the run.
    pub usage: Option<Usage>,
    /// Whether the program waits for another.
    pub has_stayed: bool,
    pub notes: Notes,
}

impl Process {
    /// `temporary` is its own, so that it finds no other run's files.
    pub fn start(mut command: Command, temporary: TempDir) -> Result<Process> {
        let (reader, writer) = io::pipe()?;
        command.env("TMPDIR", temporary.path());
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
        Ok(Process {
            supervisor,
            lines,
            unended: String::new(),
            notes: Notes::default(),
            touched_early: BTreeSet::new(),
            _temporary: temporary,
        })
    }

    pub fn run(&mut self, invocation: &Invocation) -> Result<Run> {
        let (deadline, root) = (Instant::now() + invocation.time_limit, self.supervisor.id());
        let mut stopwatch =
            (!invocation.can_stay && !invocation.is_build).then(|| Stopwatch::start(root));
        if invocation.can_stay {
            self.tell("run");
        }
        let (mut output, mut can_stop) = (String::new(), false);
        let (exit, has_stayed) = loop {
            let used = stopwatch.as_mut().map(Stopwatch::look).unwrap_or_default();
            let is_spent =
                invocation.allowance.is_some_and(|it| used.busy > it.busy || used.idle > it.idle);
            if is_spent || Instant::now() >= deadline {
                break (Exit::TimedOut, self.interrupt(can_stop, &mut output));
            }
            let line = match self.line(stopwatch.as_ref().map_or(deadline, Stopwatch::next_look)) {
                Ok(line) => line,
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => {
                    // Waiting would close its input, which tells it to kill the command.
                    let _input = self.supervisor.stdin.take();
                    break (exit_of(self.supervisor.wait()?.code()), false);
                }
            };
            match line.strip_prefix(RUN_ENDED) {
                Some(status) if invocation.can_stay => {
                    break (exit_of(status.trim().parse().ok()), true);
                }
                _ if invocation.can_stay
                    && [RUN_BEGAN, LAST_RUN_BEGAN].contains(&line.trim_end()) =>
                {
                    self.touched_early.append(&mut self.notes.touched);
                    (stopwatch, can_stop) =
                        (Some(Stopwatch::start(root)), line.trim_end() == RUN_BEGAN);
                }
                _ => append(&mut output, &line),
            }
        };
        append(&mut output, &std::mem::take(&mut self.unended));
        let mut notes = std::mem::take(&mut self.notes);
        notes.touched.retain(|path| !self.touched_early.contains(path));
        Ok(Run { output, exit, usage: stopwatch.map(Stopwatch::stop), has_stayed, notes })
    }

    /// The next line of the command's own output.
    fn line(&mut self, deadline: Instant) -> Result<String, RecvTimeoutError> {
        loop {
            let bytes =
                self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now()))?;
            let mut line = String::from_utf8_lossy(&bytes).into_owned();
            let note = Note::take_from(&mut line);
            append(&mut self.unended, &line);
            match note {
                None => return Ok(std::mem::take(&mut self.unended)),
                Some(Note::Refused(refusal)) => _ = self.notes.refusals.insert(refusal),
                Some(Note::Touched(path)) => _ = self.notes.touched.insert(path),
                Some(Note::Read(path)) => self.notes.reads.push(path),
            }
            if Instant::now() >= deadline {
                return Err(RecvTimeoutError::Timeout);
            }
        }
    }

    /// If the program has ended already, its output says why.
    fn tell(&mut self, order: &str) {
        self.supervisor.stdin.as_mut().map(|it| it.write_all(format!("{order}\n").as_bytes()));
    }

    /// Ends a run, and takes the rest of its output. Says whether the program has stayed.
    fn interrupt(&mut self, can_stop: bool, output: &mut String) -> bool {
        if can_stop {
            self.tell("stop");
        } else {
            self.end();
        }
        let deadline = Instant::now() + STOPPING_TIME;
        while let Ok(line) = self.line(deadline)
            && Instant::now() < deadline
        {
            if line.starts_with(RUN_ENDED) {
                return can_stop;
            }
            append(output, &line);
        }
        false
    }

    /// Waiting closes the supervisor's input, and it then ends everything below it.
    fn end(&mut self) {
        self.supervisor.wait().ok();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}

fn append(output: &mut String, line: &str) {
    if output.len() < MAX_OUTPUT_BYTES {
        output.push_str(line);
    }
}

fn exit_of(code: Option<i32>) -> Exit {
    code.filter(|it| (0..supervisor::KILLED).contains(it)).map_or(Exit::Killed, Exit::Code)
}
