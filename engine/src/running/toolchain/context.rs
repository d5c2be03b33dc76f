//! What every runner works with, and how one run is to go.

use std::fs;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::batch::{Batch, Complaint, Status};
use super::project::{HELPERS, Project};
use super::tree::Tree;
use crate::running::executor::{Execution, Exit, Invocation, Usage};

/// Stands for the text of all the files, so that a runner knows when to build again.
pub(crate) type Generation = blake3::Hash;

/// The production code as it is on disk, which the caller may rewrite between runs.
pub(crate) trait Code: Sync {
    /// The path of every production file, sorted.
    fn production(&self) -> &[String];

    /// Whether this line of this file is production code.
    fn is_production(&self, path: &str, line: u32) -> bool;

    fn generation(&self) -> Generation;

    /// One more than the number of the last probe.
    fn probes(&self) -> usize;

    /// The file to which the probes that were asked are written, as commands see it.
    fn trace_path(&self) -> &str;
}

/// How much of a runner's work is shared with earlier runs. The cheapest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Start {
    /// The tests are loaded already.
    Warm,
    /// The runner is set up, and loads the tests anew.
    Reimport,
    /// None of the project has run.
    Cold,
}

/// What a run does about a test that seems to hang.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Pace {
    /// It stops well before the test's usual end, which is then no result. A check that fails
    /// mostly does so early, and waiting out the hang of a slow test is dear.
    Glance,
    /// As `Hasty`, and it may leave a file's later tests once a check has failed.
    UntilKill,
    /// It ends soon, and leaves the later tests without a result.
    Hasty,
    /// It stops that test soon, and goes on.
    Brisk,
    /// It waits for seconds, in case the test has a limit of its own.
    Patient,
}

impl Pace {
    /// Whether the cases that are left after this batch need not run.
    pub fn ends_with(self, batch: &Batch) -> bool {
        let has_failed = batch.results.values().any(|result| result.status == Status::Failed);
        let has_hung = batch.exit == Exit::TimedOut;
        match self {
            Pace::UntilKill => has_failed || has_hung,
            Pace::Glance | Pace::Hasty => has_hung,
            Pace::Brisk | Pace::Patient => false,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// By the clock, and so with room for a busy machine.
    pub run: Duration,
    pub allowance: Option<Usage>,
}

/// What the switches do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Setting {
    Off,
    Trace,
    /// The one with this probe.
    Mutant(usize),
    /// All those in [`Context::together`]. The ones that are asked go into the trace.
    Together,
}

/// A caller keeps its own type of code here, and gives a runner the [`Context::erased`] form.
pub(crate) struct Context<'a, C: ?Sized = dyn Code + 'a> {
    pub project: &'a Project<'a>,
    pub sources: &'a C,
    pub tree: Option<&'a Tree>,
    /// When the budget runs out.
    pub deadline: Instant,
    /// Runs that go on at once have different lanes.
    pub lane: usize,
    /// Whether no other run goes on, so that the copy's files can be put back before each command.
    pub is_alone: bool,
    pub setting: Setting,
    pub together: &'a [usize],
    pub start: Start,
    pub pace: Pace,
    /// Whether a person will read the runner's output.
    pub is_replay: bool,
}

impl<C: ?Sized> Clone for Context<'_, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C: ?Sized> Copy for Context<'_, C> {}

impl<'a, C: Code> Context<'a, C> {
    /// For a run by itself, with no mutant and no shortcut.
    pub fn new(
        project: &'a Project<'a>,
        sources: &'a C,
        tree: Option<&'a Tree>,
        deadline: Instant,
    ) -> Context<'a, C> {
        Context {
            project,
            sources,
            tree,
            deadline,
            lane: 0,
            is_alone: true,
            setting: Setting::Off,
            together: &[],
            start: Start::Cold,
            pace: Pace::Patient,
            is_replay: false,
        }
    }

    pub fn erased(&self) -> Context<'a> {
        let Context {
            project,
            sources,
            tree,
            deadline,
            lane,
            is_alone,
            setting,
            together,
            start,
            pace,
            is_replay,
        } = *self;
        Context {
            project,
            sources,
            tree,
            deadline,
            lane,
            is_alone,
            setting,
            together,
            start,
            pace,
            is_replay,
        }
    }
}

impl<C: ?Sized> Context<'_, C> {
    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }
}

impl Context<'_> {
    pub(super) fn in_scratch(&self, name: &str) -> String {
        format!("{}/{name}", self.project.executor.scratch())
    }

    pub(super) fn report_path(&self) -> String {
        self.in_scratch(&format!("goesred-report-{}", self.lane))
    }

    /// A path of the project, as commands see it.
    pub(super) fn in_workspace(&self, path: &str) -> String {
        format!("{}/{path}", self.project.executor.workspace()).trim_end_matches('/').to_owned()
    }

    /// The reverse of [`Context::in_workspace`].
    pub fn in_project(&self, path: &str) -> Option<String> {
        let path = path.replace(std::path::MAIN_SEPARATOR, "/");
        Some(path.strip_prefix(self.project.executor.workspace())?.strip_prefix('/')?.to_owned())
    }

    /// The project's path for one that a command printed in `folder`.
    pub(super) fn resolve(&self, folder: &str, printed: &str) -> Option<String> {
        let path = self.in_project(printed).unwrap_or_else(|| format!("{folder}/{printed}"));
        let mut names = Vec::new();
        for name in
            path.split(['/', std::path::MAIN_SEPARATOR]).filter(|it| !matches!(*it, "" | "."))
        {
            match name {
                ".." => _ = names.pop()?,
                _ => names.push(name),
            }
        }
        Some(names.join("/"))
    }

    /// The place in production code that an interpreter could not parse, if that is what it said.
    pub(super) fn syntax_error(&self, folder: &str, said: &str) -> Option<Complaint> {
        static PLACE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"([^\s"'(\[:]+\.\w+)(?::|", line |: [^\n]*\()(\d+)"#)
                .expect("the pattern is valid")
        });
        if !["SyntaxError", "IndentationError", "Transform failed"]
            .iter()
            .any(|it| said.contains(it))
        {
            return None;
        }
        let complaint = |place: regex::Captures| {
            let path =
                self.resolve(folder, &place[1]).filter(|it| self.sources.is_production(it, 0))?;
            Some(Complaint { path, line: place[2].parse().ok()?, column: None })
        };
        // A traceback names the files that imported it first.
        PLACE.captures_iter(said).filter_map(complaint).last()
    }

    /// Puts a file among the helpers, and gives its path as commands see it.
    pub(super) fn write_helper(&self, name: &str, text: &str) -> Result<String> {
        let folder = self.project.copy.join(HELPERS);
        let path = folder.join(name);
        let write = || {
            fs::create_dir_all(&folder)?;
            // Some file systems flush a file that is cut short and written again.
            fs::remove_file(&path).ok();
            fs::write(&path, text)?;
            // A sandbox runs as another user.
            #[cfg(unix)]
            for (path, mode) in [(&folder, 0o755), (&path, 0o644)] {
                fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))?;
            }
            std::io::Result::Ok(())
        };
        write().with_context(|| format!("cannot write `{}`", path.display()))?;
        Ok(self.in_workspace(&format!("{HELPERS}/{name}")))
    }

    /// Tells a helper what to run, in a file, since its command may be the same for every run.
    pub(super) fn write_request(
        &self,
        invocation: &mut Invocation,
        request: &serde_json::Value,
    ) -> Result<()> {
        let path =
            self.write_helper(&format!("request-{}.json", self.lane), &request.to_string())?;
        invocation.set("GOESRED_REQUEST", path);
        Ok(())
    }

    /// The setting, as a guard reads it.
    pub(super) fn spelled_setting(&self) -> String {
        match self.setting {
            Setting::Trace => "trace".to_owned(),
            Setting::Mutant(probe) => probe.to_string(),
            Setting::Together => self.together.iter().map(|probe| format!("{probe},")).collect(),
            // It looks like any mutant's number, so that a test cannot tell a control by it.
            Setting::Off => self.sources.probes().to_string(),
        }
    }

    /// Gives a guard that is one of the helpers all that it needs.
    pub(super) fn equip_guard(&self, invocation: &mut Invocation) -> Result<()> {
        let setting =
            self.write_helper(&format!("setting-{}", self.lane), &self.spelled_setting())?;
        invocation.set("GOESRED_SETTING", setting);
        invocation.set("GOESRED_TRACE", self.sources.trace_path());
        invocation.set("GOESRED_WORKSPACE", self.in_workspace(""));
        Ok(())
    }

    /// Lets the program stay for as long as the files that it has loaded are on disk.
    pub(super) fn keep_warm(&self, invocation: &mut Invocation) {
        invocation.can_stay = true;
        invocation.set("GOESRED_GENERATION", self.sources.generation());
    }

    /// The value of a variable that commands would inherit.
    pub(super) fn inherited(&self, name: &str) -> Option<String> {
        self.project.executor.original().and(std::env::var(name).ok()).filter(|it| !it.is_empty())
    }

    /// The user's command, or else `default`, with no time limit but the budget.
    pub(super) fn command(&self, default: &[impl ToString], folder: &str) -> Invocation {
        let default = || default.iter().map(ToString::to_string).collect();
        let mut arguments: Vec<String> =
            self.project.command.map_or_else(default, <[String]>::to_vec);
        let program = arguments.remove(0);
        Invocation {
            program,
            arguments,
            folder: folder.to_owned(),
            time_limit: self.time_left(),
            ..Invocation::default()
        }
    }

    fn own_tree(&self) -> Option<&Tree> {
        self.tree.filter(|_| self.is_alone)
    }

    /// Runs a compiler. What that writes in the project, such as a lock file, stays.
    pub(super) fn build(&self, invocation: Invocation) -> Result<Execution> {
        self.own_tree().map_or(Ok(()), Tree::restore)?;
        let execution =
            self.project.executor.execute(&Invocation { is_build: true, ..invocation })?;
        self.own_tree().map_or(Ok(()), |it| it.keep(|_| true))?;
        Ok(execution)
    }

    /// Runs tests. Gives a batch with no results yet, and the text of the runner's report.
    pub(super) fn run_tests(
        &self,
        mut invocation: Invocation,
        limits: Limits,
    ) -> Result<(Batch, String)> {
        self.own_tree().map_or(Ok(()), Tree::restore)?;
        invocation.time_limit = limits.run.min(self.time_left());
        invocation.allowance = limits.allowance;
        invocation.reports = vec![self.report_path()];
        invocation.reports.extend(self.is_alone.then(|| self.sources.trace_path().to_owned()));
        let start = Instant::now();
        let mut execution = self.project.executor.execute(&invocation)?;
        let mut reports = std::mem::take(&mut execution.reports).into_iter();
        let (report, trace) =
            (reports.next().unwrap_or_default(), reports.next().unwrap_or_default());
        Ok((Batch { trace, duration: start.elapsed(), ..Batch::of(execution) }, report))
    }
}
