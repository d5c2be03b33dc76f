//! Breaks the production code of a copy of a project, and sees which tests go red.

mod change;
pub(crate) mod changed;
mod conclusion;
pub(crate) mod document;
pub(crate) mod excuses;
pub(crate) mod fairness;
pub(crate) mod findings;
mod group;
mod inputs;
mod journal;
mod needs;
pub(crate) mod outlines;
pub(crate) mod plain;
mod production;
mod reach;
pub(crate) mod replay;
mod schedule;
mod session;
mod set_up;
pub(crate) mod since;
mod sources;
mod start;
pub(crate) mod stryker;
mod suite;
pub(crate) mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::Result;
pub(crate) use change::probe_change;
pub(crate) use document::{ProbedMutant, ProbedTest, Reason, Report, TestResult};
use indicatif::ProgressBar;
pub(crate) use journal::Memory;
pub(crate) use production::product;
pub(crate) use schedule::Goal;
use since::ChangedLines;
use sources::Sources;
use suite::Suite;

use super::executor::{Exit, Invocation, Usage};
use super::locked;
use super::toolchain::{self, Project, Status, Tree};
use crate::Evidence;
use crate::documents::evidence::{File, Test};

pub(crate) const DEFAULT_BUDGET_SECONDS: u64 = 600;

type Context<'a> = toolchain::Context<'a, Sources<'a>>;

/// What to find out.
#[derive(Clone)]
pub(crate) struct Request {
    /// The path and line of each test to probe.
    pub tests: BTreeSet<(String, u32)>,
    /// Further tests, which may kill mutants and get no result of their own.
    pub bystanders: BTreeSet<(String, u32)>,
    /// The files to mutate. None means all production code.
    pub sources: Vec<String>,
    pub goal: Goal,
    pub focus: Focus,
    /// By path. Their mutants are tried first.
    pub changed_lines: BTreeMap<String, ChangedLines>,
    /// Whether to write every mutant to its file, and use no switch.
    pub rewrites: bool,
    /// How many runs may go on at once.
    pub jobs: usize,
    pub memory: Option<Memory>,
    pub budget: Duration,
    pub progress: ProgressBar,
}

/// Which mutants of the sources are wanted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Focus {
    Everywhere,
    ChangedFiles,
    ChangedLines,
    /// Those with these ids.
    Mutants(BTreeSet<String>),
}

impl Request {
    pub fn new(tests: BTreeSet<(String, u32)>) -> Request {
        Request {
            tests,
            bystanders: BTreeSet::new(),
            sources: Vec::new(),
            goal: Goal::EachTest,
            focus: Focus::Everywhere,
            changed_lines: BTreeMap::new(),
            rewrites: false,
            jobs: 1,
            memory: None,
            budget: Duration::from_secs(DEFAULT_BUDGET_SECONDS),
            progress: ProgressBar::hidden(),
        }
    }

    /// How many runs to have at once, where the user does not say. Each needs a runner of its own
    /// and a trial of the tests side by side, which a few tests would not repay.
    pub fn usual_jobs(&self) -> usize {
        const FEW_TESTS: usize = 8;
        const MOST_JOBS: usize = 8;
        if self.tests.len() + self.bystanders.len() <= FEW_TESTS {
            return 1;
        }
        std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST_JOBS))
    }

    /// All the tests that are to run, in source order.
    fn tests_in<'a>(&self, evidence: &'a Evidence) -> Vec<(&'a File, &'a Test)> {
        let is_wanted = |(file, test): &(&File, &Test)| {
            let place = (file.path.clone(), test.line);
            self.tests.contains(&place) || self.bystanders.contains(&place)
        };
        evidence.tests().filter(is_wanted).collect()
    }
}

/// One test's result on the unchanged code.
#[derive(Clone, Debug)]
pub(crate) struct TestRun {
    pub path: String,
    pub name: String,
    /// As in the evidence, or 0 if only the runner knows the test.
    pub line: u32,
    pub status: Status,
    pub detail: String,
}

/// Runs the tests of `files` once. Code that does not build leaves its tests missing.
pub(crate) fn run_once(
    project: &Project,
    files: &[String],
    time_limit: Duration,
) -> Result<Vec<TestRun>> {
    let tests: Vec<_> =
        project.evidence.tests().filter(|(file, _)| files.contains(&file.path)).collect();
    let request = Request { focus: Focus::ChangedFiles, ..Request::new(BTreeSet::new()) };
    let sources = Sources::find(project, &tests, &request)?;
    let context = Context::new(project, &sources, None, Instant::now() + time_limit);
    Ok(Suite::run_unchanged(&context, &tests)?
        .subjects
        .into_iter()
        .map(|it| it.first_run)
        .collect())
}

/// Finds out whether each test can go red.
///
/// # Errors
///
/// If a runner is missing or runs no test, or the copy cannot be written.
pub(crate) fn probe(project: &Project, request: &Request) -> Result<Report> {
    let deadline = Instant::now() + request.budget;
    let tests = request.tests_in(project.evidence);
    let sources = Sources::find(project, &tests, request)?;
    let tree = Tree::of(project, sources.targets());
    let context = Context::new(project, &sources, tree.as_ref(), deadline);
    let conclusions = session::run(&context, request, &tests)?;
    tree.as_ref().map_or(Ok(()), Tree::restore)?;
    Ok(conclusions.report(&sources, request))
}

/// Whether one runner could load both files.
pub(crate) fn is_same_language(source: &str, test: &str) -> bool {
    toolchain::family(source).is_none_or(|it| Some(it) == toolchain::family(test))
}
