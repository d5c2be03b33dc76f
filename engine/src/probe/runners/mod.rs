//! The test runners: how each is started, and how its report is read.

mod cargo;
mod go;
mod javascript;
mod pytest;

use std::collections::BTreeMap;
use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use goesred_grammars::Language;

use super::sources::{Sources, ancestors, family};
use super::{Execution, Exit, Invocation, Project, Status};
use crate::evidence::{File, Test};
use crate::files;

/// The folder of the copy that holds goesred's own reporters.
const HELPERS: &str = ".goesred";

/// A test as its runner selects it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Case {
    /// The file, package or build target that holds it.
    pub unit: String,
    pub id: String,
    /// How many earlier cases of the unit have the same id.
    pub repeat: usize,
}

impl Case {
    fn new(unit: &str, id: &str) -> Case {
        Case { unit: unit.to_owned(), id: id.to_owned(), repeat: 0 }
    }
}

#[derive(Clone)]
pub(super) struct CaseResult {
    pub status: Status,
    /// Why it did not pass.
    pub detail: String,
    pub duration: Duration,
    /// Its own title, where the id also holds those of its suites.
    pub title: String,
}

impl CaseResult {
    pub fn new(status: Status, detail: &str) -> CaseResult {
        let detail = detail.trim().lines().next().unwrap_or_default().chars().take(200).collect();
        CaseResult { status, detail, duration: Duration::ZERO, title: String::new() }
    }

    /// For the test that was running when its process ended.
    pub fn cut_short(exit: Exit) -> CaseResult {
        match exit {
            Exit::TimedOut => CaseResult::new(Status::TimedOut, "it ran past its time limit"),
            _ => CaseResult::new(Status::Crashed, "its process ended before it did"),
        }
    }
}

/// What one start of a runner gave.
pub(super) struct Batch {
    pub results: BTreeMap<Case, CaseResult>,
    /// What the runner said, if some of the code did not build or import.
    pub broken: Option<String>,
    /// Whether the runner reached its own end, so that no test can have hidden another.
    pub is_complete: bool,
    pub exit: Exit,
    pub output: String,
    /// Lines of a scope's number and, after tabs, the unit and the test that it ran in, if known.
    pub trace: String,
    /// Without any build.
    pub duration: Duration,
}

impl Batch {
    pub fn empty() -> Batch {
        let nothing = Execution { exit: Exit::Code(0), output: String::new(), reports: Vec::new() };
        Batch { is_complete: true, ..Batch::of(nothing, Duration::ZERO) }
    }

    /// What a build that failed gives.
    fn unbuilt(build: Execution) -> Batch {
        Batch { broken: Some(build.output.clone()), ..Batch::of(build, Duration::ZERO) }
    }

    fn of(execution: Execution, duration: Duration) -> Batch {
        let Execution { exit, output, .. } = execution;
        let (results, trace) = (BTreeMap::new(), String::new());
        Batch { results, broken: None, is_complete: false, exit, output, trace, duration }
    }

    /// Adds a result. A case that is reported again, as with another parameter, keeps its worst.
    pub fn record(&mut self, case: Case, mut result: CaseResult) {
        if let Some(earlier) = self.results.remove(&case) {
            let duration = earlier.duration + result.duration;
            if earlier.status != Status::Missing && earlier.status >= result.status {
                result = earlier;
            }
            result.duration = duration;
        }
        self.results.insert(case, result);
    }
}

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub run: Duration,
    /// On the processor time of one test, for a runner that can stop a test and go on.
    pub test: Option<Duration>,
}

pub(super) trait Runner {
    /// Runs `cases`, or else all the tests that it was made for.
    fn run(&mut self, context: &Context, cases: Option<&[Case]>, limits: Limits) -> Result<Batch>;

    /// The cases in `ran` that stand for each of a file's tests.
    fn identify(&self, file: &File, ran: &BTreeMap<Case, CaseResult>) -> Vec<Vec<Case>>;

    /// Whether its trace says which test was running. If not, each test is traced alone.
    fn labels_trace(&self) -> bool;
}

/// Which runner a test needs, and the folder that it starts in.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Launch {
    pub kind: Kind,
    pub folder: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Pytest,
    Go,
    Cargo,
    JavaScript(javascript::Tool),
}

impl Launch {
    /// Nothing if no runner here can run the file.
    pub fn of(project: &Project, file: &File) -> Option<Launch> {
        let nearest = |names: &[&str]| {
            let holds =
                |folder: &&str| names.iter().any(|it| project.copy.join(folder).join(it).exists());
            ancestors(&file.path).find(holds).unwrap_or_default()
        };
        let (kind, folder) = match family(&file.path)? {
            Language::Python => (Kind::Pytest, nearest(pytest::CONFIGURATIONS)),
            Language::Go => (Kind::Go, files::split(&file.path).0),
            Language::Rust => (Kind::Cargo, nearest(&["Cargo.toml"])),
            Language::JavaScript => {
                (Kind::JavaScript(javascript::Tool::of(project, file)?), nearest(&["package.json"]))
            }
            _ => return None,
        };
        Some(Launch { kind, folder: folder.to_owned() })
    }

    pub fn name(&self) -> &'static str {
        match self.kind {
            Kind::Pytest => "pytest",
            Kind::Go => "go test",
            Kind::Cargo => "cargo test",
            Kind::JavaScript(tool) => tool.name(),
        }
    }

    pub fn runner(&self, context: &Context, tests: &[(&File, &Test)]) -> Result<Box<dyn Runner>> {
        let folder = self.folder.clone();
        let mut paths: Vec<String> = tests.iter().map(|(file, _)| file.path.clone()).collect();
        paths.dedup();
        Ok(match self.kind {
            Kind::Pytest => Box::new(pytest::Pytest::new(context, folder, pytest::paths(tests))?),
            Kind::Go => Box::new(go::Go::new(folder, tests)),
            Kind::Cargo => Box::new(cargo::Cargo::new(folder, tests)),
            Kind::JavaScript(tool) => {
                Box::new(javascript::JavaScript::new(context, tool, folder, paths)?)
            }
        })
    }
}

/// What every runner works with.
pub(super) struct Context<'a> {
    pub project: &'a Project<'a>,
    pub sources: &'a Sources<'a>,
    /// When the budget runs out.
    pub deadline: Instant,
    /// Whether a run ends at its first hang, and leaves that test and those it hid without a result.
    pub stops_at_hang: bool,
}

impl Context<'_> {
    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    pub fn trace_path(&self) -> String {
        self.in_scratch("goesred-trace")
    }

    fn in_scratch(&self, name: &str) -> String {
        format!("{}/{name}", self.project.executor.scratch())
    }

    /// A path of the project, as commands see it.
    fn in_workspace(&self, path: &str) -> String {
        format!("{}/{path}", self.project.executor.workspace()).trim_end_matches('/').to_owned()
    }

    /// The reverse of [`Context::in_workspace`].
    fn in_project(&self, path: &str) -> Option<String> {
        let path = path.replace(std::path::MAIN_SEPARATOR, "/");
        Some(path.strip_prefix(self.project.executor.workspace())?.strip_prefix('/')?.to_owned())
    }

    /// Puts a file among the helpers, and gives its path as commands see it.
    fn write_helper(&self, name: &str, text: &str) -> Result<String> {
        let folder = self.project.copy.join(HELPERS);
        let path = folder.join(name);
        let write = || {
            fs::create_dir_all(&folder)?;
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

    /// The value of a variable that commands would inherit.
    fn inherited(&self, name: &str) -> Option<String> {
        self.project.executor.original().and(std::env::var(name).ok()).filter(|it| !it.is_empty())
    }

    /// The user's command, or else `default`, with no time limit but the budget.
    fn command(&self, default: &[impl ToString], folder: &str) -> Invocation {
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

    /// Runs tests. Gives a batch with no results yet, and the text of the runner's report.
    fn run_tests(&self, mut invocation: Invocation, limits: Limits) -> Result<(Batch, String)> {
        invocation.time_limit = limits.run.min(self.time_left());
        invocation.reports = vec![self.report_path(), self.trace_path()];
        let start = Instant::now();
        let mut execution = self.project.executor.execute(&invocation)?;
        let trace = execution.reports.pop().unwrap_or_default();
        let report = execution.reports.pop().unwrap_or_default();
        Ok((Batch { trace, ..Batch::of(execution, start.elapsed()) }, report))
    }

    fn report_path(&self) -> String {
        self.in_scratch("goesred-report")
    }
}

impl Invocation {
    fn add(&mut self, arguments: impl IntoIterator<Item = impl ToString>) {
        self.arguments.extend(arguments.into_iter().map(|it| it.to_string()));
    }

    fn set(&mut self, name: &str, value: impl ToString) {
        self.environment.push((name.to_owned(), value.to_string()));
    }
}

fn seconds(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}

/// A regular expression that matches this text.
fn escaped(text: &str) -> String {
    let escape = |character| match r"\^$.|?*+()[]{}/".contains(character) {
        true => format!("\\{character}"),
        false => String::from(character),
    };
    text.chars().map(escape).collect()
}

/// A regular expression that matches all of a name, if one of these does.
fn any_of(patterns: impl IntoIterator<Item = String>) -> String {
    let mut patterns = Vec::from_iter(patterns);
    patterns.dedup();
    format!("^({})$", patterns.join("|"))
}

/// The cases of one unit that have the ids which the scan gave each test.
fn by_id(file: &File, unit: &str, ran: &BTreeMap<Case, CaseResult>) -> Vec<Vec<Case>> {
    let cases = |test: &Test| {
        test.ids.iter().map(|id| Case::new(unit, id)).filter(|it| ran.contains_key(it)).collect()
    };
    file.tests.iter().map(cases).collect()
}
