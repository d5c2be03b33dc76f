//! Probes a change: first in the code that it touched, and elsewhere only for the tests that are left.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::Result;

use super::document::Outcome;
use super::{
    Focus, Goal, ProbedMutant, ProbedTest, Project, Reason, Report, Request, Sources, TestResult,
    probe,
};

/// As [`probe`], for a request whose focus is on what has changed.
pub(crate) fn probe_change(project: &Project, request: &Request) -> Result<Report> {
    let deadline = Instant::now() + request.budget;
    let wide = Request {
        focus: Focus::Everywhere,
        goal: Goal::EachTest,
        bystanders: [].into(),
        ..request.clone()
    };
    if Sources::find(project, &request.tests_in(project.evidence), request)?.entries.is_empty() {
        if request.tests.is_empty() {
            return Ok(Report::empty());
        }
        return probe(project, &wide);
    }
    let mut report = probe(project, request)?;

    let open: Vec<&ProbedTest> = report.tests.iter().filter(|it| is_open(it)).collect();
    // A test that only its runner knows is asked for through the others of its file.
    let is_needed = |(path, line): &&(String, u32)| {
        open.iter().any(|it| it.path == *path && [0, *line].contains(&it.line))
    };
    let tests = request.tests.iter().filter(is_needed).cloned().collect();
    if open.is_empty() {
        return Ok(report);
    }
    let budget = deadline.saturating_duration_since(Instant::now());
    match probe(project, &Request { tests, budget, ..wide }) {
        Ok(wider) => merge(&mut report, wider),
        Err(_) if Instant::now() >= deadline => merge(&mut report, Report::empty()),
        Err(cause) => return Err(cause),
    }
    Ok(report)
}

/// Whether a mutant elsewhere could change its result.
fn is_open(test: &ProbedTest) -> bool {
    !matches!(test.result, TestResult::GoesRed | TestResult::NotRun)
        && test.reason != Some(Reason::ReadsSource)
}

/// Takes the results of the open tests from a wider probe, with the mutants that it adds. A report
/// with a score is about its own mutants, and gains only those that a test's result names.
fn merge(report: &mut Report, wider: Report) {
    let mut named: Vec<Option<String>> =
        report.tests.iter().map(|it| it.mutant.map(|it| report.mutants[it].id.clone())).collect();
    for (test, named) in report.tests.iter_mut().zip(&mut named).filter(|it| is_open(it.0)) {
        let is_same =
            |it: &&ProbedTest| (&it.path, it.line, &it.name) == (&test.path, test.line, &test.name);
        match wider.tests.iter().find(is_same) {
            Some(answer) => {
                *named = answer.mutant.map(|it| wider.mutants[it].id.clone());
                *test = answer.clone();
            }
            None => {
                (test.result, test.reason, *named) =
                    (TestResult::Undecided, Some(Reason::OutOfTime), None);
            }
        }
    }
    let has_score = report.score.is_some();
    let mut own: BTreeMap<String, _> =
        report.mutants.drain(..).map(|it| (it.id.clone(), it)).collect();
    for mutant in wider.mutants {
        let is_named = named.iter().flatten().any(|it| *it == mutant.id);
        report.mutants.extend(match own.remove(&mutant.id) {
            Some(earlier)
                if has_score || matches!(earlier.outcome, Outcome::Killed | Outcome::Timeout) =>
            {
                Some(earlier)
            }
            // The tests that had their proofs were not asked again.
            _ if matches!(mutant.outcome, Outcome::Survived | Outcome::NotReached)
                && wider.tests.len() < report.tests.len() =>
            {
                (!has_score).then_some(ProbedMutant { outcome: Outcome::NotTried, ..mutant })
            }
            _ => (is_named || !has_score).then_some(mutant),
        });
    }
    report.mutants.extend(own.into_values());
    report.mutants.sort_by(|left, right| left.path.cmp(&right.path));
    for (test, named) in report.tests.iter_mut().zip(named) {
        test.mutant = named.and_then(|id| report.mutants.iter().position(|it| it.id == id));
    }
    if !wider.tests.is_empty() {
        report.unmutated = wider.unmutated;
    }
}
