//! The test runners: how each is started, and how its report is read.

mod cargo;
mod context;
mod go;
mod javascript;
mod pytest;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
pub(super) use context::{Context, Setting};
use goesred_grammars::Language;

use super::production::{ancestors, family};
use super::schedule::Start;
use super::sources::Complaint;
use super::{Execution, Exit, Invocation, Project, Status, Usage};
use crate::documents::evidence::{File, Test};
use crate::input::files;
use crate::running::confinement::Refusal;
use crate::secrets;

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
        let first_line = detail.trim().lines().next().unwrap_or_default();
        let detail = secrets::masked(first_line).chars().take(200).collect();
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
    /// The places that kept it from building.
    pub complaints: Vec<Complaint>,
    /// Whether the runner reached its own end, so that no test can have hidden another.
    pub is_complete: bool,
    pub exit: Exit,
    pub output: String,
    /// Lines of a probe's number and, after tabs, the unit and the test that it ran in, if known.
    pub trace: String,
    /// Without any build.
    pub duration: Duration,
    pub usage: Option<Usage>,
    /// Files and folders that the results depend on, in the copy or outside it. Only the first
    /// run of the tests gives them.
    pub inputs: Vec<PathBuf>,
    pub refusals: BTreeSet<Refusal>,
}

impl Batch {
    pub fn empty() -> Batch {
        Batch {
            results: BTreeMap::new(),
            broken: None,
            complaints: Vec::new(),
            is_complete: true,
            exit: Exit::Code(0),
            output: String::new(),
            trace: String::new(),
            duration: Duration::ZERO,
            usage: Some(Usage::default()),
            inputs: Vec::new(),
            refusals: BTreeSet::new(),
        }
    }

    /// What a build that failed gives.
    fn unbuilt(build: Execution, complaints: Vec<Complaint>) -> Batch {
        Batch { broken: Some(build.output.clone()), complaints, ..Batch::of(build) }
    }

    fn of(execution: Execution) -> Batch {
        let Execution { exit, output, usage, refusals, reads, .. } = execution;
        Batch { is_complete: false, exit, output, usage, refusals, inputs: reads, ..Batch::empty() }
    }

    /// Adds a later run of other cases.
    pub fn append(&mut self, mut later: Batch) {
        self.results.append(&mut later.results);
        self.inputs.append(&mut later.inputs);
        self.refusals.append(&mut later.refusals);
        self.trace += &later.trace;
        self.output += &later.output;
        self.duration += later.duration;
        self.usage = self.usage.zip(later.usage).map(|(earlier, later)| earlier + later);
        if !later.is_complete {
            (self.is_complete, self.exit) = (false, later.exit);
        }
    }

    pub fn has_passed(&self, case: &Case) -> bool {
        self.results.get(case).is_some_and(|it| it.status == Status::Passed)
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
    /// By the clock, and so with room for a busy machine.
    pub run: Duration,
    pub allowance: Option<Usage>,
}

/// Several lanes may use one runner at once.
pub(super) trait Runner: Sync {
    /// Runs `cases`, or else all the tests that it was made for.
    fn run(&self, context: &Context, cases: Option<&[Case]>, limits: Limits) -> Result<Batch>;

    /// The cases in `ran` that stand for each of a file's tests.
    fn identify(&self, file: &File, ran: &BTreeMap<Case, CaseResult>) -> Vec<Vec<Case>>;

    fn manner(&self) -> Manner;

    /// Whether a run that asks for this start would find the tests loaded.
    fn shares_start(&self, _start: Start) -> bool {
        false
    }
}

/// How a runner gets from one mutant to the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Manner {
    /// It forks a process that has loaded the tests.
    Forks,
    /// It keeps its compiled modules, and loads them anew.
    Reloads,
    /// It starts anew, and loads the code.
    Restarts,
    /// It starts a program that was built once. Its trace does not say which test was running, so
    /// each is traced alone.
    Compiles,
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

    /// A command that prints something else when the tools change.
    pub fn version_command(&self, project: &Project) -> Invocation {
        let python = pytest::python(project, &self.folder);
        let (program, arguments): (&str, &[&str]) = match self.kind {
            Kind::Pytest => {
                (&python, &["-S", "-c", "import sys; print(sys.executable, sys.version)"])
            }
            Kind::Go => ("go", &["env", "GOVERSION", "GOFLAGS", "GOOS", "GOARCH", "CGO_ENABLED"]),
            Kind::Cargo => ("rustc", &["-vV"]),
            Kind::JavaScript(_) => ("node", &["--version"]),
        };
        let mut invocation = Invocation {
            program: program.to_owned(),
            folder: self.folder.clone(),
            ..Invocation::default()
        };
        invocation.add(arguments);
        invocation
    }

    pub fn runner(&self, context: &Context, tests: &[(&File, &Test)]) -> Result<Box<dyn Runner>> {
        let folder = self.folder.clone();
        let mut paths: Vec<String> = tests.iter().map(|(file, _)| file.path.clone()).collect();
        paths.dedup();
        Ok(match self.kind {
            Kind::Pytest => Box::new(pytest::Pytest::new(context, folder, pytest::paths(tests))?),
            Kind::Go => Box::new(go::Go::new(folder, tests)),
            Kind::Cargo => Box::new(cargo::Cargo::new(context, folder, tests)),
            Kind::JavaScript(tool) => {
                Box::new(javascript::JavaScript::new(context, tool, folder, paths)?)
            }
        })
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
