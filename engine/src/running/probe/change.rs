//! Probes a change: first in the code that it touched and with the tests that are near that, and
//! elsewhere only for the tests and the mutants that are left.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use anyhow::Result;

use super::conclusion::{count_up, lines_without_mutants};
use super::document::Outcome;
use super::{
    Focus, Goal, ProbedMutant, ProbedTest, Project, Reason, Report, Request, Sources, TestResult,
    probe,
};
use crate::input::files;

/// As [`probe`], for a request whose focus is on what has changed.
pub(crate) fn probe_change(project: &Project, request: &Request) -> Result<Report> {
    let deadline = Instant::now() + request.budget;
    let wide = Request {
        focus: Focus::Everywhere,
        goal: Goal::EachTest,
        bystanders: [].into(),
        ..request.clone()
    };
    let sources = Sources::find(project, &request.tests_in(project.evidence), request)?;
    let unmutated_lines = lines_without_mutants(&sources, request);
    let (has_mutants, near) =
        (!sources.entries.is_empty(), near_bystanders(project, request, &sources));
    drop(sources);
    if !has_mutants {
        let report =
            if request.tests.is_empty() { Report::empty() } else { probe(project, &wide)? };
        return Ok(Report { unmutated_lines, ..report });
    }
    let far = request.bystanders.difference(&near).cloned().collect();
    let mut report = probe(project, &Request { bystanders: near, ..request.clone() })?;
    report.unmutated_lines = unmutated_lines;
    widen_tests(project, &wide, &mut report, deadline)?;
    widen_mutants(project, Request { bystanders: far, ..request.clone() }, &mut report, deadline);
    Ok(report)
}

/// The bystanders that most likely run the changed code: those of a file that is named after it,
/// or that names one of its functions.
fn near_bystanders(
    project: &Project,
    request: &Request,
    sources: &Sources,
) -> BTreeSet<(String, u32)> {
    let (mut stems, mut functions) = (BTreeSet::new(), BTreeSet::new());
    for site in sources.sites() {
        let file = sources.file(site);
        stems.extend(files::split(&file.path).1.split('.').next());
        functions.insert(file.outline.scopes[sources.mutant(site).scope].name.as_str());
    }
    functions.remove("");
    let is_near = |path: &&String| {
        let text = std::fs::read_to_string(project.copy.join(path)).unwrap_or_default();
        stems.iter().any(|stem| files::split(path).1.contains(stem))
            || functions.iter().any(|name| text.contains(name))
    };
    let paths: BTreeSet<&String> = request.bystanders.iter().map(|(path, _)| path).collect();
    let near: BTreeSet<&String> = paths.into_iter().filter(is_near).collect();
    let takes_all = near.is_empty() && request.tests.is_empty();
    request
        .bystanders
        .iter()
        .filter(|(path, _)| takes_all || near.contains(path))
        .cloned()
        .collect()
}

/// Gives the tests that have not gone red the mutants of all the code.
fn widen_tests(
    project: &Project,
    wide: &Request,
    report: &mut Report,
    deadline: Instant,
) -> Result<()> {
    let open: Vec<&ProbedTest> = report.tests.iter().filter(|test| is_open(test)).collect();
    // A test that only its runner knows is asked for through the others of its file.
    let is_needed = |(path, line): &&(String, u32)| {
        open.iter().any(|test| test.path == *path && [0, *line].contains(&test.line))
    };
    let tests: BTreeSet<_> = wide.tests.iter().filter(is_needed).cloned().collect();
    if !tests.is_empty() {
        merge(report, in_time_left(project, Request { tests, ..wide.clone() }, deadline)?);
    }
    Ok(())
}

/// Gives the mutants that nothing has killed to the bystanders of `rest`.
fn widen_mutants(project: &Project, rest: Request, report: &mut Report, deadline: Instant) {
    let is_missed = |mutant: &ProbedMutant| {
        !mutant.is_only_cited && matches!(mutant.outcome, Outcome::Survived | Outcome::NotReached)
    };
    let missed: BTreeSet<String> = report
        .mutants
        .iter()
        .filter(|mutant| is_missed(mutant))
        .map(|mutant| mutant.id.clone())
        .collect();
    if missed.is_empty() || rest.bystanders.is_empty() {
        return;
    }
    let request = Request { tests: [].into(), focus: Focus::Mutants(missed), ..rest };
    // If those tests do not run, nothing is known of these mutants, and the rest of the report holds.
    let untried = || Report { is_cut_short: true, ..Report::empty() };
    let wider = in_time_left(project, request, deadline).unwrap_or_else(|_| untried());
    for mutant in report.mutants.iter_mut().filter(|mutant| is_missed(mutant)) {
        match wider.mutants.iter().find(|other| other.id == mutant.id) {
            Some(other) if other.outcome == Outcome::NotReached => {}
            Some(other) => {
                (mutant.outcome, mutant.failed_check) = (other.outcome, other.failed_check)
            }
            None => mutant.outcome = Outcome::NotTried,
        }
    }
    report.is_cut_short |= wider.is_cut_short;
    count_up(report, &Focus::ChangedLines);
}

/// A probe that the budget keeps from starting has tried nothing.
fn in_time_left(project: &Project, request: Request, deadline: Instant) -> Result<Report> {
    let budget = deadline.saturating_duration_since(Instant::now());
    match probe(project, &Request { budget, ..request }) {
        Err(_) if Instant::now() >= deadline => {
            Ok(Report { is_cut_short: true, ..Report::empty() })
        }
        probed => probed,
    }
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
                (is_named || !has_score).then_some(ProbedMutant {
                    outcome: Outcome::NotTried,
                    is_only_cited: has_score,
                    ..mutant
                })
            }
            _ => (is_named || !has_score)
                .then_some(ProbedMutant { is_only_cited: has_score, ..mutant }),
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
