//! Runs a repository's code in a container, and never anywhere else.
//!
//! One container serves a whole audit. Its first process is a shell that reads commands from
//! goesred, so a command costs no call of the runtime, and the container ends when goesred does,
//! however that happens.

mod copy;
mod runtime;
mod shell;

use std::path::Path;
use std::process::Stdio;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, bail};
pub(crate) use copy::Workspace;
pub(crate) use runtime::{Image, Runtime};
use schemars::JsonSchema;
use serde::Serialize;
use shell::{Shell, Stop, quoted};

use crate::running::executor::{Execution, Executor, Exit, Invocation};

const WORKSPACE: &str = "/workspace";
const SCRATCH: &str = "/tmp";

/// How long the runtime may take to start the container, and its shell to tidy up after a command.
const PATIENCE: Duration = Duration::from_secs(60);

/// The shell's status for a program that it cannot find, and for one that `SIGKILL` ended.
const NOT_FOUND: i32 = 127;
const KILLED: i32 = 137;

/// The image's own environment stands, except for where things are written and fetched from.
/// Docker adds the user's proxies. A Go build cache in the image saves compiling Go's library.
const PROLOGUE: &str = r#"exec 2>&1
unset HTTP_PROXY HTTPS_PROXY FTP_PROXY ALL_PROXY NO_PROXY
unset http_proxy https_proxy ftp_proxy all_proxy no_proxy
if [ -d "$GOCACHE" ]; then cp -R "$GOCACHE" /tmp/go-cache; fi
export HOME=/tmp TMPDIR=/tmp GOCACHE=/tmp/go-cache GOPROXY=off GOTOOLCHAIN=local
export CARGO_NET_OFFLINE=true
command -v cat && command -v rm"#;

/// What a sandbox may use.
#[derive(Clone, Copy, Serialize, JsonSchema)]
pub(crate) struct Limits {
    /// Seconds for each run of the tests, and for the search for a proof.
    pub seconds: u64,
    /// Memory in MiB, the files in `/tmp` included. There is no swap.
    pub memory_mib: u64,
    /// Processes and threads at one time.
    pub processes: u32,
    /// Processors' worth of time.
    pub cpus: u32,
    /// MiB of one command's output, and of each of its reports.
    pub output_mib: usize,
}

impl Limits {
    pub fn new(seconds: u64, memory_mib: u64) -> Limits {
        let cpus = std::thread::available_parallelism().map_or(1, |it| it.get().min(2) as u32);
        Limits { seconds, memory_mib, processes: 512, cpus, output_mib: 32 }
    }

    pub fn time(&self) -> Duration {
        Duration::from_secs(self.seconds)
    }
}

/// The sandbox that the user asked for.
pub(crate) struct Settings {
    pub image: Image,
    pub runtime: Option<Runtime>,
    pub limits: Limits,
}

/// A limit that stopped a command.
#[derive(Clone, Copy)]
pub(crate) enum Breach {
    Time,
    Memory,
    Output,
}

/// A running container, which is removed when this is dropped.
pub(crate) struct Sandbox {
    pub runtime: Runtime,
    name: String,
    /// Those in force.
    pub limits: Limits,
    shell: Mutex<Shell>,
    breach: Mutex<Option<Breach>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Sandbox {
    /// Starts a container with `workspace` mounted read-only.
    pub fn start(settings: &Settings, workspace: &Path) -> Result<Sandbox> {
        let (image, mut limits) = (&settings.image, settings.limits);
        let runtime = Runtime::holding(image, settings.runtime)?;
        let name = format!("goesred-{}", shell::random_word());
        let abilities = runtime.abilities();
        if !abilities.limits_cpus {
            limits.cpus = std::thread::available_parallelism().map_or(1, |it| it.get() as u32);
        }
        let mut command = runtime.run(&name, image, workspace, &limits, abilities);
        let shell = Shell::start(&mut command, limits.output_mib << 20)
            .with_context(|| format!("cannot start {runtime}"))?;
        let sandbox =
            Sandbox { runtime, name, limits, shell: Mutex::new(shell), breach: Mutex::default() };
        let (said, status) = locked(&sandbox.shell).run(PROLOGUE, PATIENCE);
        if status != Ok(0) {
            bail!(
                "{runtime} could not start the image, which needs `sh`, `cat` and `rm`: {}{}",
                said.trim(),
                locked(&sandbox.shell).complaints()
            );
        }
        Ok(sandbox)
    }

    /// The limit that last stopped a command, if any has since this was last asked.
    pub fn take_breach(&self) -> Option<Breach> {
        locked(&self.breach).take()
    }

    /// Runs one of the shell's own short commands.
    fn tidy(&self, shell: &mut Shell, script: &str) -> Result<String> {
        match shell.run(script, PATIENCE) {
            (said, Ok(_)) => Ok(said),
            (_, Err(Stop::TooLong)) => {
                *locked(&self.breach) = Some(Breach::Output);
                bail!("a report is larger than the limit of {} MiB", self.limits.output_mib)
            }
            (_, Err(_)) => bail!("the container stopped answering{}", shell.complaints()),
        }
    }
}

impl Executor for Sandbox {
    fn workspace(&self) -> &str {
        WORKSPACE
    }

    fn scratch(&self) -> &str {
        SCRATCH
    }

    fn execute(&self, invocation: &Invocation) -> Result<Execution> {
        invocation.log();
        let Invocation { program, arguments, folder, environment, time_limit, .. } = invocation;
        let settings = environment
            .iter()
            .map(|(name, value)| format!("export {} && ", quoted(&format!("{name}={value}"))));
        let words: Vec<String> =
            [program].into_iter().chain(arguments).map(|it| quoted(it)).collect();
        let script = format!(
            "cd {} && {}exec {}",
            quoted(&format!("{WORKSPACE}/{folder}")),
            settings.collect::<String>(),
            words.join(" ")
        );
        let shell = &mut *locked(&self.shell);
        let (output, status) =
            shell.run_in_background(&script, self.limits.time().min(*time_limit));
        // As the first process, the shell alone survives this, whatever session the others made.
        shell.interrupt("kill -9 -1; wait", PATIENCE).ok();
        let (exit, breach) = match status {
            Ok(NOT_FOUND) if output.contains(&format!("{program}: not found")) => {
                bail!("the image has no `{program}`")
            }
            Ok(KILLED) => (Exit::Killed, Some(Breach::Memory)),
            Ok(code) if code > 128 => (Exit::Killed, None),
            Ok(code) => (Exit::Code(code), None),
            Err(Stop::TimedOut) => (Exit::TimedOut, Some(Breach::Time)),
            Err(Stop::TooLong) => (Exit::Killed, Some(Breach::Output)),
            Err(Stop::Ended) => bail!("the container ended{}", shell.complaints()),
        };
        if breach.is_some() {
            *locked(&self.breach) = breach;
        }
        let read = |path: &String| {
            self.tidy(shell, &format!("if [ -f {0} ]; then cat {0}; fi; rm -f {0}", quoted(path)))
        };
        let reports = invocation.reports.iter().map(read).collect::<Result<_>>()?;
        Ok(Execution { exit, output, reports, usage: None, refusals: [].into() })
    }
}

impl Drop for Sandbox {
    /// A container that ended in good order has removed itself.
    fn drop(&mut self) {
        if !locked(&self.shell).end(Duration::from_secs(10)) {
            let mut remove = self.runtime.remove(&self.name);
            remove.stdout(Stdio::null()).stderr(Stdio::null()).status().ok();
        }
    }
}
