//! The one door through which a project's code is run.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::confinement::Refusal;

/// Runs commands in a copy of a project, on the host or in a sandbox.
pub(crate) trait Executor: Sync {
    /// The copy's root, as commands see it.
    fn workspace(&self) -> &str;

    /// A folder that commands may write to, and that lasts from one command to the next.
    fn scratch(&self) -> &str;

    /// The project that was copied, if commands can see it and the environment installed there.
    fn original(&self) -> Option<&Path> {
        None
    }

    /// The paths that its commands have opened or looked for, each once and without the first
    /// `known`, if it notes them. One that ends in `/` is a folder that was listed.
    fn reads_after(&self, _known: usize) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Ends the programs that have stayed, since what they know of the copy no longer holds.
    fn dismiss(&self) {}

    /// Fails only if the command cannot be started, or the executor itself breaks.
    fn execute(&self, invocation: &Invocation) -> Result<Execution>;
}

#[derive(Clone, Default)]
pub(crate) struct Invocation {
    pub program: String,
    pub arguments: Vec<String>,
    /// The working folder, from the workspace.
    pub folder: String,
    /// Added to the executor's own.
    pub environment: Vec<(String, String)>,
    pub time_limit: Duration,
    /// A tighter limit, which an executor may ignore.
    pub allowance: Option<Usage>,
    /// Files in the scratch folder to read and remove afterwards, however the command ended.
    pub reports: Vec<String>,
    /// Whether it is a compiler's work, which needs no guard on its memory.
    pub is_build: bool,
    /// Whether the program can stay, and run again for each line on its standard input. An
    /// executor may ignore this.
    pub can_stay: bool,
    /// Set only if it runs none of the project's code. It then gets the network, and may fill its
    /// toolchain's caches.
    pub downloads: Option<Downloader>,
}

impl Invocation {
    /// For `--verbose`. Of the environment it shows only goesred's own, since the rest may be secret.
    pub fn log(&self) {
        if !log::log_enabled!(log::Level::Info) {
            return;
        }
        let own = self.environment.iter().filter(|(name, _)| name.starts_with("GOESRED"));
        let quoted = |word: &String| shlex::try_quote(word).unwrap_or_default().into_owned();
        let settings = own.map(|(name, value)| format!("{name}={}", quoted(value)));
        let words = settings.chain([&self.program].into_iter().chain(&self.arguments).map(quoted));
        log::info!("running in ./{}: {}", self.folder, Vec::from_iter(words).join(" "));
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Downloader {
    Cargo,
    Go,
}

/// Time that a busy machine does not add to.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    /// Spent working.
    pub busy: Duration,
    /// Spent with every thread asleep.
    pub idle: Duration,
}

impl std::ops::Add for Usage {
    type Output = Usage;

    fn add(self, other: Usage) -> Usage {
        Usage { busy: self.busy + other.busy, idle: self.idle + other.idle }
    }
}

pub(crate) struct Execution {
    pub exit: Exit,
    /// Standard output and standard error.
    pub output: String,
    /// The text of each report, which is empty if it was not written.
    pub reports: Vec<String>,
    /// At least what the run used, if the executor can tell. The start of a program that stays
    /// is left out.
    pub usage: Option<Usage>,
    /// What the confinement kept it from doing.
    pub refusals: BTreeSet<Refusal>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Code(i32),
    /// By a signal, as when it runs out of memory.
    Killed,
    TimedOut,
}
