//! Breaks the production code of a copy of a project, and sees which tests go red.

mod conclusion;
pub(crate) mod document;
mod executor;
pub(crate) mod host;
pub(crate) mod outlines;
mod reach;
mod runners;
mod search;
pub(crate) mod since;
mod sources;
mod suite;
pub(crate) mod text;

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
pub(crate) use document::{ProbedMutant, ProbedTest, Reason, Report, TestResult};
pub(crate) use executor::{Execution, Executor, Exit, Invocation};
use indicatif::ProgressBar;
use runners::Context;
use serde::Deserialize;
use sources::Sources;
use suite::Suite;

use crate::Evidence;
use crate::evidence::{File, Test};

pub(crate) const DEFAULT_BUDGET_SECONDS: u64 = 600;

/// A project whose tests may be run.
pub(crate) struct Project<'a> {
    /// A disposable copy. Mutants and reporters are written to it between commands.
    pub copy: &'a Path,
    /// A scan of all of it, with paths from its root.
    pub evidence: &'a Evidence,
    pub executor: &'a dyn Executor,
    /// What starts the runner, in place of goesred's own command. It is not empty.
    pub command: Option<&'a [String]>,
}

/// What to find out.
pub(crate) struct Request {
    /// The path and line of each test to probe.
    pub tests: Vec<(String, u32)>,
    /// The files to mutate. None means all production code.
    pub sources: Vec<String>,
    /// Whether to go on once each test has its answer.
    pub every_mutant: bool,
    pub budget: Duration,
    pub progress: ProgressBar,
}

impl Request {
    pub fn new(tests: Vec<(String, u32)>) -> Request {
        Request {
            tests,
            sources: Vec::new(),
            every_mutant: false,
            budget: Duration::from_secs(DEFAULT_BUDGET_SECONDS),
            progress: ProgressBar::hidden(),
        }
    }
}

/// How one test ended in one run. A test with several parts takes the last of these that applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Status {
    Skipped,
    Passed,
    /// The runner gave no result for it.
    Missing,
    Crashed,
    TimedOut,
    /// One of its checks failed.
    Failed,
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
    let sources = Sources::find(project, &paths(&tests), &[])?;
    let context = Context {
        project,
        sources: &sources,
        deadline: Instant::now() + time_limit,
        stops_at_hang: false,
    };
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
    let chosen: std::collections::BTreeSet<_> =
        request.tests.iter().map(|(path, line)| (path, *line)).collect();
    let tests: Vec<_> = project
        .evidence
        .tests()
        .filter(|(file, test)| chosen.contains(&(&file.path, test.line)))
        .collect();
    let sources = Sources::find(project, &paths(&tests), &request.sources)?;
    let context = Context {
        project,
        sources: &sources,
        deadline: Instant::now() + request.budget,
        stops_at_hang: false,
    };

    request.progress.set_message("running the unchanged code");
    let suite = Suite::run_unchanged(&context, &tests)?;
    suite.ensure_something_ran()?;
    let mut search = search::Search::new(&context, request, suite);
    search.run()?;
    Ok(conclusion::report(&search))
}

/// Whether one runner could load both files.
pub(crate) fn is_same_language(source: &str, test: &str) -> bool {
    sources::family(source).is_none_or(|it| Some(it) == sources::family(test))
}

fn paths<'a>(tests: &[(&'a File, &Test)]) -> Vec<&'a str> {
    tests.iter().map(|(file, _)| file.path.as_str()).collect()
}
