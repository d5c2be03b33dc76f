//! Runs commands on this machine, each under a supervisor that confines it and outlives goesred to
//! clean up.
//!
//! To run something in a copy of a project: make a [`ProjectCopy`] and a [`Host`] for it, and give
//! that an [`Invocation`].

mod copy;
mod folder;
mod process;
pub(crate) mod supervisor;
mod watch;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, bail};
pub(crate) use copy::{ProjectCopy, workspace_around};
pub(crate) use folder::KeptFolder;
use process::{Process, Run};
use rustc_hash::FxHashSet;

use super::confinement::home::Home;
use super::confinement::{Confinement, Quarters};
use super::executor::{Execution, Executor, Invocation};
use super::locked;

/// These would point a test at the user's own repository, or make its runner a child of another.
const UNINHERITED: &[&str] = &["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "NODE_TEST_CONTEXT"];
const MOST_WAITING_PER_LANE: usize = 4;

pub(crate) struct Host<'a> {
    copy: &'a ProjectCopy,
    confinement: Option<&'a Confinement>,
    lanes: usize,
    /// The programs that stayed, with what started them. The last one ran last.
    waiting: Mutex<Vec<(Invocation, Tenant)>>,
    /// Making a home costs more than a short test, so each serves many commands in turn.
    vacant_homes: Mutex<Vec<Home>>,
    reads: Option<Mutex<Reads>>,
}

/// The paths that commands have read, in the order in which they first did.
#[derive(Default)]
struct Reads {
    in_order: Vec<PathBuf>,
    /// As text, since a final `/` makes a difference here.
    known: FxHashSet<OsString>,
}

/// A command, with its home if it is confined.
struct Tenant {
    process: Process,
    home: Option<Home>,
}

impl<'a> Host<'a> {
    /// Up to `lanes` commands will run at once. Only `--unconfined` gives no `confinement`.
    pub fn new(
        copy: &'a ProjectCopy,
        confinement: Option<&'a Confinement>,
        lanes: usize,
    ) -> Host<'a> {
        Host {
            copy,
            confinement,
            lanes,
            waiting: Mutex::default(),
            vacant_homes: Mutex::default(),
            reads: None,
        }
    }

    /// Makes it note what its confined commands read, which slows them a little.
    pub fn note_reads(&mut self) {
        self.reads = Some(Mutex::default());
    }

    fn add_reads(&self, paths: Vec<PathBuf>, home: &Home) {
        let Some((reads, confinement)) = self.reads.as_ref().zip(self.confinement) else { return };
        let reads = &mut *locked(reads);
        for path in paths {
            let is_listed = path.as_os_str().as_encoded_bytes().ends_with(b"/");
            let real: PathBuf = home.real_path(&path).unwrap_or(path).components().collect();
            let real = if is_listed { real.join("") } else { real };
            if !confinement.is_cached(&real) && reads.known.insert(real.clone().into_os_string()) {
                reads.in_order.push(real);
            }
        }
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

    fn start(&self, invocation: &Invocation) -> Result<Tenant> {
        let folder = Path::new(&self.copy.root).join(&invocation.folder);
        let mut command = supervisor::command(supervisor::Job::of(invocation))?;
        command.arg(self.program(invocation)).args(&invocation.arguments).current_dir(&folder);
        for name in UNINHERITED {
            command.env_remove(name);
        }
        command.env("PWD", &folder).envs(invocation.environment.iter().cloned());
        // The path of a socket must be short.
        let temporary =
            tempfile::Builder::new().prefix("").rand_bytes(4).tempdir_in(&self.copy.scratch)?;
        let Some(confinement) = self.confinement else {
            return Ok(Tenant { process: Process::start(command, temporary)?, home: None });
        };
        let home = self.vacant_home()?;
        let quarters = Quarters {
            all: &self.copy.kept.path,
            copy: Path::new(&self.copy.root),
            temporary: temporary.path(),
            home: &home,
        };
        confinement.impose(&mut command, invocation, &quarters, self.reads.is_some())?;
        Ok(Tenant { process: Process::start(command, temporary)?, home: Some(home) })
    }

    fn vacant_home(&self) -> Result<Home> {
        if let Some(home) = locked(&self.vacant_homes).pop() {
            return Ok(home);
        }
        let folder =
            tempfile::Builder::new().prefix("").rand_bytes(3).tempdir_in(&self.copy.scratch)?;
        Home::new(&folder.keep()).context("cannot make a home folder for the tests")
    }

    /// Ends a command, and frees its home.
    fn evict(&self, Tenant { mut process, home }: Tenant) {
        let touched = std::mem::take(&mut process.touched_early);
        drop(process);
        if let Some(home) = home {
            home.restore(&touched);
            locked(&self.vacant_homes).push(home);
        }
    }

    fn take_waiting(&self, invocation: &Invocation) -> Option<Tenant> {
        let is_same = |(earlier, _): &(Invocation, Tenant)| {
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
        let mut tenant = waited.map_or_else(|| self.start(invocation), Ok)?;
        let mut run = tenant.process.run(invocation)?;
        if let Some(home) = &tenant.home {
            // What a compiler caches there is meant to last.
            if !invocation.is_build {
                home.restore(&run.notes.touched);
            }
            self.add_reads(std::mem::take(&mut run.notes.reads), home);
        }
        if run.has_stayed {
            let waiting = &mut *locked(&self.waiting);
            waiting.push((invocation.clone(), tenant));
            let surplus = waiting.len().saturating_sub(MOST_WAITING_PER_LANE * self.lanes);
            for (_, oldest) in waiting.drain(..surplus) {
                self.evict(oldest);
            }
            return Ok(run);
        }
        self.evict(tenant);
        // It died while it waited, which says nothing about this run.
        if has_waited && run.usage.is_none() {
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

    fn reads_after(&self, known: usize) -> Vec<PathBuf> {
        self.reads
            .as_ref()
            .map(|reads| locked(reads).in_order[known..].to_vec())
            .unwrap_or_default()
    }

    fn dismiss(&self) {
        for (_, tenant) in locked(&self.waiting).drain(..) {
            self.evict(tenant);
        }
    }

    fn execute(&self, invocation: &Invocation) -> Result<Execution> {
        invocation.log();
        let Run { output, exit, usage, notes, .. } = self.run(invocation)?;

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
            refusals: notes.refusals,
        })
    }
}
