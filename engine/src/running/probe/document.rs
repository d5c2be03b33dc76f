//! The probe's document, exactly as it is written in JSON.

use std::collections::BTreeMap;
use std::sync::Arc;

use goesred_grammars::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::changed::ChangedTest;
use crate::documents::evidence::{Place, Verdict};

pub(super) const SCHEMA: &str = "goesred.probe/1";

/// What happened to tests when the production code was broken.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Report {
    /// The format's name and version: `goesred.probe/1`.
    pub schema: &'static str,
    /// The tests, by path and then in source order.
    pub tests: Vec<ProbedTest>,
    /// The mutants, by path and then in source order.
    pub mutants: Vec<ProbedMutant>,
    /// The kill rates, if every mutant was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<Score>,
    /// The production files that have no mutants because they could not be read, by path.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unmutated: Vec<Unmutated>,
    /// With `--since` and `--all`: the changed lines that have mutants, of which no test noticed any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unnoticed_lines: Vec<UnnoticedLine>,
    /// With `--since` and `--all`: the changed lines of code that no operator changes, so that nothing is known of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unmutated_lines: Vec<UnnoticedLine>,
    /// With `--all`: the functions that tests run, and that can be emptied with no test noticing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unnoticed_functions: Vec<Function>,
    /// What the confinement kept the tests from doing on the unchanged code, and what allows each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refused: Vec<String>,
    /// With `--since`: the tests that the change added, removed or affected, by path and line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<ChangedTest>>,
    /// Whether the budget ran out before all that was asked had been tried.
    #[serde(skip)]
    pub is_cut_short: bool,
    /// Whether its tests are those that a change added or edited.
    #[serde(skip)]
    pub is_of_change: bool,
}

/// A changed line of production code that no test protects.
#[derive(Debug, PartialEq, Serialize, JsonSchema)]
pub(crate) struct UnnoticedLine {
    /// Its file's path from the probed folder.
    pub path: String,
    /// Its number, from 1.
    pub line: u32,
}

/// A function of the production code.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Function {
    /// Its file's path from the probed folder.
    pub path: String,
    /// Its first line, from 1.
    pub line: u32,
    /// Its name, which is empty if it has none.
    pub name: String,
    /// Whether no mutant that builds makes it give a fixed value other than its type's zero.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lacks_wrong_value: bool,
}

/// A production file that could not be read.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Unmutated {
    /// Its path from the probed folder.
    pub path: String,
    /// Why not.
    pub reason: String,
}

/// One test as it is written, with all its parameters and all the classes that inherit it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ProbedTest {
    /// Its file's path from the probed folder.
    pub path: String,
    /// Its leaf name.
    pub name: String,
    /// Its first line, from 1, or 0 if only its runner knows of it.
    pub line: u32,
    /// What the static scan says of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// What the probe says of it.
    pub result: TestResult,
    /// Why, where the result alone does not say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    /// Why the mutants were no fair trial of its checks: `expects-nothing`, `looks-elsewhere` or
    /// `no-wrong-value`. More may be added. It is then `undecided`, which fails nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub cause: Option<Cause>,
    /// What the runner said of the failure that decided the result, if one did. With a `cause`, the check that has it.
    pub detail: String,
    /// The index in `mutants` of the one on which it went red or crashed. If it stays green, of one that it should have killed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mutant: Option<usize>,
    /// How many viable mutants it was run on.
    pub mutants_tried: usize,
    /// If it has not gone red: how many mutants it has yet to meet.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub mutants_left: usize,
    /// If it has not gone red: the first of the functions that it ran.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reached: Vec<Function>,
    /// The reason that a comment gives for allowing its result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suppressed: Option<String>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// Whether a test went red.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum TestResult {
    /// One of its checks failed on a mutant, twice, and it passed on a harmless edit. With `--since`,
    /// one failed on the base's code.
    GoesRed,
    /// It failed only by an error or a time-out outside its checks.
    CrashOnly,
    /// It passed on every mutant that it could reach, or fails on any edit at all.
    StaysGreen,
    /// It is skipped, or does not always pass on the unchanged code.
    NotRun,
    /// It has not gone red, but not all that it looks at could be broken or tried.
    Undecided,
}

/// What kept the mutants from a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Cause {
    /// It wants something to be empty, absent or small, and no mutant made more.
    ExpectsNothing,
    /// It states a value that comes from a request, a process or a file.
    LooksElsewhere,
    /// It got no wrong value to compare: each mutant that mattered crashed it first, gave a zero that it may expect, or did not build.
    NoWrongValue,
}

/// Why a test has its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Reason {
    /// Its runner skips it.
    Skipped,
    /// It fails on the unchanged code.
    Failing,
    /// Its runner gave no result for it.
    NotCollected,
    /// goesred cannot drive its runner.
    Unsupported,
    /// The same code gave different results: by chance, or by which tests ran before it.
    Flaky,
    /// It fails on an edit that changes the source's text and not its behaviour.
    ReadsSource,
    /// It calls no function of the code that was mutated.
    NothingReached,
    /// No mutant of what it calls could be built.
    NoViableMutant,
    /// The budget ran out.
    OutOfTime,
}

/// One change to one place in the production code.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct ProbedMutant {
    /// What `--replay` takes. It stays the same when lines move or other functions change.
    #[schemars(default)]
    pub id: String,
    /// Its file's path from the probed folder.
    pub path: String,
    /// Its line, from 1.
    pub line: u32,
    /// The function that holds it, or nothing.
    pub function: String,
    /// The kind of change.
    pub operator: &'static str,
    /// What the tests made of it.
    pub outcome: Outcome,
    /// Whether a check failed on it, in the tests that were run. A mutant can also be killed by a crash.
    pub failed_check: bool,
    /// The change, as one hunk of a unified diff.
    pub diff: String,
    /// Whether it lies outside what the score is about, and is there since a test's result names it.
    #[serde(skip)]
    pub is_only_cited: bool,
    /// What a test must do to kill it.
    #[serde(skip)]
    pub advice: &'static str,
    #[serde(skip)]
    pub edit: Edit,
}

/// A mutant as a stretch of its file, which is not empty, and what takes its place.
#[derive(Debug)]
pub(crate) struct Edit {
    pub source: Arc<str>,
    pub span: Span,
    pub replacement: String,
}

impl Edit {
    pub fn place(&self) -> Place {
        let position = |offset: u32| {
            let before = &self.source[..offset as usize];
            let line = memchr::memchr_iter(b'\n', before.as_bytes()).count();
            let column = before.chars().rev().take_while(|it| *it != '\n').count();
            (line as u32 + 1, column as u32 + 1)
        };
        let ((line, column), (end_line, end_column)) =
            (position(self.span.start), position(self.span.end));
        Place { line, column, end_line, end_column, ..Place::default() }
    }
}

/// What the tests made of a mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Outcome {
    /// A test failed on it.
    Killed,
    /// Every test that reaches it passed.
    Survived,
    /// A test ran past its time limit, and none failed.
    Timeout,
    /// It does not build or import.
    Unviable,
    /// No test runs its function.
    NotReached,
    /// Not every test that reaches it was run on it.
    NotTried,
}

/// How many of the mutants the tests noticed.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Score {
    #[serde(flatten)]
    pub tally: Tally,
    /// For each operator that has a site.
    pub operators: BTreeMap<&'static str, Tally>,
    /// Each test file by itself, the one whose checks catch the most first. It is empty unless a source or several places of tests are named.
    pub ranking: Vec<Candidate>,
}

/// What one test file does by itself.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Candidate {
    /// Its path from the probed folder.
    pub path: String,
    #[serde(flatten)]
    pub tally: Tally,
    /// On how many mutants one of its checks failed.
    pub failed_checks: usize,
}

/// A count of mutants. Those that are unviable or were not tried are left out.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Tally {
    /// Those that were killed or timed out.
    pub killed: usize,
    /// Those, the survivors, and the mutants that no test reaches.
    pub counted: usize,
    /// `killed` over `counted`, from 0 to 1, or null if none counts.
    pub kill_rate: Option<f64>,
}

impl Tally {
    pub(super) fn of(outcomes: impl IntoIterator<Item = Outcome>) -> Tally {
        let (mut killed, mut counted) = (0, 0);
        for outcome in outcomes {
            killed += usize::from(matches!(outcome, Outcome::Killed | Outcome::Timeout));
            counted += usize::from(!matches!(outcome, Outcome::Unviable | Outcome::NotTried));
        }
        Tally { killed, counted, kill_rate: (counted > 0).then(|| killed as f64 / counted as f64) }
    }
}

impl Report {
    /// The report of no tests.
    pub fn empty() -> Report {
        Report {
            schema: SCHEMA,
            tests: Vec::new(),
            mutants: Vec::new(),
            score: None,
            unmutated: Vec::new(),
            unmutated_lines: Vec::new(),
            unnoticed_functions: Vec::new(),
            unnoticed_lines: Vec::new(),
            changes: None,
            refused: Vec::new(),
            is_cut_short: false,
            is_of_change: false,
        }
    }

    /// Whether some test has no answer that it should have had.
    pub fn is_incomplete(&self) -> bool {
        self.tests.iter().filter(|test| test.suppressed.is_none()).any(|test| match test.result {
            TestResult::NotRun => self.is_of_change,
            // More time would not decide the others.
            TestResult::Undecided => {
                test.cause.is_none() && test.reason != Some(Reason::NothingReached)
            }
            _ => false,
        })
    }

    /// Changes every path.
    pub fn rename(&mut self, renamed: impl Fn(&str) -> String) {
        let mut paths: Vec<&mut String> = Vec::new();
        for test in &mut self.tests {
            paths.push(&mut test.path);
            paths.extend(test.reached.iter_mut().map(|function| &mut function.path));
        }
        paths.extend(self.mutants.iter_mut().map(|mutant| &mut mutant.path));
        paths.extend(
            self.score.iter_mut().flat_map(|score| &mut score.ranking).map(|file| &mut file.path),
        );
        paths.extend(self.unmutated.iter_mut().map(|file| &mut file.path));
        paths.extend(
            self.unnoticed_lines
                .iter_mut()
                .chain(&mut self.unmutated_lines)
                .map(|line| &mut line.path),
        );
        paths.extend(self.unnoticed_functions.iter_mut().map(|function| &mut function.path));
        for path in paths {
            *path = renamed(path);
        }
    }
}
