//! Runs commands on this machine, each under a supervisor that outlives goesred to clean up.

mod copy;
mod folder;
mod process;
pub(crate) mod supervisor;
mod watch;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Result, bail};
pub(crate) use copy::{ProjectCopy, workspace_around};
pub(crate) use folder::KeptFolder;
use process::{Process, Run};

use super::executor::{Execution, Executor, Invocation};
use super::locked;

/// These would point a test at the user's own repository, or make its runner a child of another.
const UNINHERITED: &[&str] = &["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "NODE_TEST_CONTEXT"];
const MOST_WAITING_PER_LANE: usize = 4;

pub(crate) struct Host<'a> {
    copy: &'a ProjectCopy,
    lanes: usize,
    /// The programs that stayed, with what started them. The last one ran last.
    waiting: Mutex<Vec<(Invocation, Process)>>,
}

impl<'a> Host<'a> {
    /// Up to `lanes` commands will run at once.
    pub fn new(copy: &'a ProjectCopy, lanes: usize) -> Host<'a> {
        Host { copy, lanes, waiting: Mutex::default() }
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
        let mut command = supervisor::command(supervisor::Job::of(invocation))?;
        command.arg(self.program(invocation)).args(&invocation.arguments).current_dir(&folder);
        for name in UNINHERITED {
            command.env_remove(name);
        }
        command.env("PWD", &folder).envs(invocation.environment.iter().cloned());
        Process::start(command, &self.copy.scratch)
    }

    fn take_waiting(&self, invocation: &Invocation) -> Option<Process> {
        let is_same = |(earlier, _): &(Invocation, Process)| {
            (&earlier.program, &earlier.arguments) == (&invocation.program, &invocation.arguments)
                && (&earlier.folder, &earlier.environment)
                    == (&invocation.folder, &invocation.environment)
        };
        let waiting = &mut *locked(&self.waiting);
        Some(waiting.remove(waiting.iter().position(is_same)?).1)
    }

    fn run(&self, invocation: &Invocation) -> Result<Run> {
        let waited = self.take_waiting(invocation);
        let has_waited = waited.is_some();
        let mut process = waited.map_or_else(|| self.start(invocation), Ok)?;
        let run = process.run(invocation)?;
        if run.has_stayed {
            let waiting = &mut *locked(&self.waiting);
            waiting.push((invocation.clone(), process));
            waiting.drain(..waiting.len().saturating_sub(MOST_WAITING_PER_LANE * self.lanes));
        } else if has_waited && run.usage.is_none() {
            // It died while it waited, which says nothing about this run.
            drop(process);
            return self.run(invocation);
        }
        Ok(run)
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
        let Run { output, exit, usage, .. } = self.run(invocation)?;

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
        Ok(Execution {
            exit,
            output,
            reports: invocation.reports.iter().map(take).collect(),
            usage,
        })
    }
}
