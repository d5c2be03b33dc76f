//! What the evidence says of a run's reports.

use anyhow::bail;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Evidence;
use crate::phrases::counted;

/// What the reports of a run say of one test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ran {
    /// Some case of it ran, and none failed.
    Passed,
    /// Some case of it failed.
    Failed,
    /// Every case of it was skipped, in every report that has it.
    Skipped,
    /// No report has it, though reports have other tests of its language in its package.
    Absent,
}

impl Ran {
    /// Whether it passed or failed.
    pub fn has_run(self) -> bool {
        matches!(self, Ran::Passed | Ran::Failed)
    }
}

/// The reports that stand for one run, and what of them and of the tests did not meet.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Results {
    /// The reports, by path.
    pub files: Vec<ReportFile>,
    /// How many of their cases belong to a test that was found.
    pub matched_cases: usize,
    /// The other cases, each once.
    pub unmatched: Vec<Unmatched>,
    /// The packages with tests that no report covers.
    pub uncovered: Vec<Uncovered>,
    /// How many tests have no `ran` because some case may or may not be theirs.
    pub unsure_tests: usize,
}

impl Results {
    /// How many cases the reports hold.
    pub fn cases(&self) -> usize {
        self.files.iter().fold(0, |sum, file| file.cases.saturating_add(sum))
    }
}

impl Evidence {
    /// Reports of some other project say nothing of this one.
    pub(crate) fn expect_matches(&self) -> anyhow::Result<()> {
        let Some(results) = self.results.as_ref().filter(|results| results.matched_cases == 0)
        else {
            return Ok(());
        };
        let mut names = format!("`{}`", results.files[0].path);
        if let more @ 1.. = results.files.len() - 1 {
            names += &format!(" and {}", counted(more, "other report"));
        }
        match results.unmatched.first() {
            None => bail!("the run is empty: there is no case in {names}"),
            Some(case) => bail!(
                "no case in {names} matches a test that was found, such as `{}`; give the reports of this project's own run",
                case.name
            ),
        }
    }
}

/// One report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ReportFile {
    /// Its path from the scanned folder. For one outside that, it starts with the last name of
    /// the path that was given.
    pub path: String,
    /// The SHA-256 of its bytes, in hexadecimal.
    pub sha256: String,
    /// How many cases it holds.
    pub cases: usize,
}

/// A case that belongs to no test that was found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Unmatched {
    /// Its name in the report.
    pub name: String,
    /// Its class, module, package or file, if the report gives one.
    pub class: String,
    /// The `path` of the first report that has it.
    pub report: String,
}

/// The tests of one language in a package that no report covers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Uncovered {
    /// The package's folder; `.` for the scanned folder.
    pub path: String,
    /// The language, in lower case.
    pub language: String,
    /// The number of those tests.
    pub tests: usize,
}

/// A repository's tests by what the reports of a run say of them.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct RunCounts {
    /// All of its tests.
    pub declared: usize,
    /// Those that passed or failed.
    pub ran: usize,
    /// Those that failed.
    pub failed: usize,
    /// Those that every report skipped.
    pub skipped: usize,
    /// Those that no report has, in the packages that reports cover.
    pub never_ran: usize,
    /// Those of which the reports say nothing, or nothing sure.
    pub unknown: usize,
}

impl RunCounts {
    pub fn of(evidence: &Evidence) -> RunCounts {
        let mut counts = RunCounts::default();
        for (_, test) in evidence.tests() {
            counts.declared += 1;
            counts.failed += usize::from(test.ran == Some(Ran::Failed));
            match test.ran {
                Some(Ran::Passed | Ran::Failed) => counts.ran += 1,
                Some(Ran::Skipped) => counts.skipped += 1,
                Some(Ran::Absent) => counts.never_ran += 1,
                None => counts.unknown += 1,
            }
        }
        counts
    }
}
