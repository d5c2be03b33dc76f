//! What one start of a runner gives.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::running::confinement::Refusal;
use crate::running::executor::{Execution, Exit, Usage};
use crate::secrets;

/// How one test ended in one run. A test with several parts takes the last of these that applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Status {
    Skipped,
    Passed,
    /// The runner gave no result for it.
    Missing,
    /// Its set-up failed, so its own code never ran.
    Unprepared,
    Crashed,
    TimedOut,
    /// One of its checks failed.
    Failed,
}

/// A place that a compiler objects to.
pub(crate) struct Complaint {
    pub path: String,
    pub line: usize,
    pub column: Option<usize>,
}

/// A test as its runner selects it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Case {
    /// The file, package or build target that holds it.
    pub unit: String,
    pub id: String,
    /// How many earlier cases of the unit have the same id.
    pub repeat: usize,
}

impl Case {
    pub(super) fn new(unit: &str, id: &str) -> Case {
        Case { unit: unit.to_owned(), id: id.to_owned(), repeat: 0 }
    }
}

#[derive(Clone)]
pub(crate) struct CaseResult {
    pub status: Status,
    /// Why it did not pass.
    pub detail: String,
    pub duration: Duration,
    /// Its own title, where the id also holds those of its suites.
    pub title: String,
    /// The path and line of the check that failed, from a runner whose tests have no hooks.
    pub failed_at: Option<(String, u32)>,
}

impl CaseResult {
    pub fn new(status: Status, detail: &str) -> CaseResult {
        let first_line = detail.trim().lines().next().unwrap_or_default();
        let detail = secrets::masked(first_line).chars().take(200).collect();
        CaseResult {
            status,
            detail,
            duration: Duration::ZERO,
            title: String::new(),
            failed_at: None,
        }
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
pub(crate) struct Batch {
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
            refusals: BTreeSet::new(),
        }
    }

    /// What a build that failed gives.
    pub(super) fn unbuilt(build: Execution, complaints: Vec<Complaint>) -> Batch {
        Batch { broken: Some(build.output.clone()), complaints, ..Batch::of(build) }
    }

    pub(super) fn of(execution: Execution) -> Batch {
        let Execution { exit, output, usage, refusals, .. } = execution;
        Batch { is_complete: false, exit, output, usage, refusals, ..Batch::empty() }
    }

    /// Adds a later run of other cases.
    pub fn append(&mut self, mut later: Batch) {
        self.results.append(&mut later.results);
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
