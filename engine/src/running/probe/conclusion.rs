//! Turns what a schedule learnt into each test's result and each mutant's outcome.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use goesred_grammars::Language;
use goesred_grammars::mutation::Operator;
use serde::{Deserialize, Serialize};

use super::Context;
use super::document::{Candidate, Edit, Function, Outcome, Score, Tally, UnnoticedLine};
use super::schedule::{Ending, Goal, Reach, Schedule, Site, TestId};
use super::sources::Sources;
use super::suite::{Subject, Suite};
use super::{
    Focus, ProbedMutant, ProbedTest, Reason, Report, Request, Status, TestResult, excuses,
};
use crate::documents::evidence::Verdict;
use crate::running::toolchain::family;

const MOST_REFUSALS: usize = 20;
const MOST_REACHED: usize = 20;

/// All that a report says and the sources do not.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Conclusions {
    tests: Vec<ProbedTest>,
    /// By site.
    fates: Vec<Fate>,
    /// By site.
    ids: Vec<String>,
    ranking: Vec<Candidate>,
    refused: Vec<String>,
    is_cut_short: bool,
    /// Whether a test failed with no mutant, for a cause that may lie outside the project.
    has_red_test: bool,
}

/// What some tests, taken together, made of a mutant.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Fate {
    outcome: Outcome,
    failed_check: bool,
}

impl Conclusions {
    pub fn of(context: &Context, suite: &Suite, schedule: &Schedule) -> Conclusions {
        let (sources, candidates) = (context.sources, Vec::from_iter(schedule.candidates()));
        let asked = (0..suite.subjects.len()).filter(|it| !schedule.standings[*it].is_bystander);
        let is_red = |it: usize| {
            suite.subjects[it].first_run.status > Status::Missing
                || matches!(schedule.standings[it].discredit, Some((Reason::Flaky, _)))
        };
        Conclusions {
            tests: asked
                .map(|it| test(sources, schedule, &suite.subjects[it], TestId(it)))
                .collect(),
            fates: sources.sites().map(|site| fate(suite, schedule, &candidates, site)).collect(),
            ids: sources.entries.iter().map(|entry| entry.id.clone()).collect(),
            ranking: if schedule.goal == Goal::Ranking {
                ranking(sources, suite, schedule)
            } else {
                Vec::new()
            },
            refused: suite.refusals().iter().take(MOST_REFUSALS).map(ToString::to_string).collect(),
            is_cut_short: context.time_left().is_zero(),
            has_red_test: (0..suite.subjects.len()).any(is_red),
        }
    }

    /// Whether a later probe of the same code may give them without running anything.
    pub fn are_lasting(&self) -> bool {
        !self.is_cut_short && !self.has_red_test && self.refused.is_empty()
    }

    /// The same for today's `sources`, which may differ only in files that no run has `read`.
    pub fn carried_over(
        mut self,
        sources: &Sources,
        read: &BTreeSet<&str>,
        goal: Goal,
    ) -> Option<Conclusions> {
        let ids: Vec<&String> = sources.entries.iter().map(|entry| &entry.id).collect();
        if ids.iter().copied().eq(&self.ids) {
            return Some(self);
        }
        // A kill rate is about all the mutants.
        if goal != Goal::EachTest {
            return None;
        }
        let earlier: BTreeMap<&String, Fate> =
            self.ids.iter().zip(self.fates.iter().copied()).collect();
        let mut fates = Vec::new();
        for (site, id) in sources.sites().zip(&ids) {
            let unreached = Fate { outcome: Outcome::NotReached, failed_check: false };
            let is_unread = !read.contains(sources.file(site).path.as_str());
            fates.push(earlier.get(id).copied().or(is_unread.then_some(unreached))?);
        }
        for mutant in self.tests.iter_mut().filter_map(|test| test.mutant.as_mut()) {
            *mutant = ids.iter().position(|id| **id == self.ids[*mutant])?;
        }
        Some(Conclusions { fates, ids: ids.into_iter().cloned().collect(), ..self })
    }

    pub fn report(self, sources: &Sources, request: &Request) -> Report {
        let texts: Vec<Arc<str>> =
            sources.files.iter().map(|it| it.outline.text.as_str().into()).collect();
        let mutant = |(site, fate): (Site, &Fate)| {
            let Fate { outcome, failed_check } = *fate;
            ProbedMutant {
                outcome,
                failed_check,
                ..untried(sources, site, &texts[sources.entries[site.0].file])
            }
        };
        let mutants: Vec<_> = sources.sites().zip(&self.fates).map(mutant).collect();
        let score =
            Score { tally: Tally::of([]), operators: BTreeMap::new(), ranking: self.ranking };
        let mut report = Report {
            tests: self.tests,
            score: (request.goal != Goal::EachTest).then_some(score),
            unmutated: sources.unmutated.clone(),
            refused: self.refused,
            is_cut_short: self.is_cut_short,
            mutants,
            ..Report::empty()
        };
        count_up(&mut report, &request.focus);
        report
    }
}

/// Fills in all that follows from the outcomes, if the report has a score.
pub(super) fn count_up(report: &mut Report, focus: &Focus) {
    let Some(earlier) = report.score.take() else { return };
    let mutants: Vec<&ProbedMutant> =
        report.mutants.iter().filter(|mutant| !mutant.is_only_cited).collect();
    report.score = Some(score(&mutants, earlier.ranking));
    report.unnoticed_functions = unnoticed_functions(&mutants);
    if *focus == Focus::ChangedLines {
        report.unnoticed_lines = unnoticed_lines(&mutants);
    }
}

/// The changed lines of production code that the request has no mutant for, if it is about those.
pub(super) fn lines_without_mutants(sources: &Sources, request: &Request) -> Vec<UnnoticedLine> {
    let mut found = Vec::new();
    for file in
        sources.files.iter().filter(|file| file.is_target && request.focus == Focus::ChangedLines)
    {
        let lines: Vec<&str> = file.outline.text.lines().collect();
        let bare = request
            .changed_lines
            .get(&file.path)
            .map(|changed| changed.without_mutants(&file.outline));
        let bare = bare.into_iter().flatten().filter(|line| !excuses::covers_line(&lines, *line));
        found.extend(bare.map(|line| UnnoticedLine { path: file.path.clone(), line }));
    }
    found
}

fn test(sources: &Sources, schedule: &Schedule, subject: &Subject, id: TestId) -> ProbedTest {
    let (run, standing) = (&subject.first_run, &schedule.standings[id.0]);
    // A test that was asked for and did not run has not passed.
    let ending = |site: Site| {
        let trial = &schedule.trials[site.0];
        let has_run = |it: &&Ending| it.status == Status::Passed || it.is_red();
        Some((site, trial.results.get(&id).filter(has_run).filter(|_| !trial.is_unviable)?))
    };
    let endings: Vec<(Site, &Ending)> = sources.sites().filter_map(ending).collect();
    let left = sources.sites().filter(|site| schedule.is_owed(id, *site)).count();
    let has_failed = endings.iter().any(|it| it.1.status == Status::Failed);
    let crash = endings.iter().find(|it| matches!(it.1.status, Status::Crashed | Status::TimedOut));
    let reach = &standing.reach;

    let (mut detail, mut site) = (run.detail.clone(), None);
    let (result, reason) = match (run.status, &standing.discredit) {
        (Status::Missing, _) if subject.group.is_none() => {
            (TestResult::NotRun, Some(Reason::Unsupported))
        }
        (Status::Missing, _) if subject.verdict != Some(Verdict::Skipped) => {
            (TestResult::NotRun, Some(Reason::NotCollected))
        }
        (Status::Skipped | Status::Missing, _) => (TestResult::NotRun, Some(Reason::Skipped)),
        (Status::Unprepared | Status::Crashed | Status::TimedOut | Status::Failed, _) => {
            (TestResult::NotRun, Some(Reason::Failing))
        }
        (Status::Passed, Some((reason, said))) => {
            detail.clone_from(said);
            (
                if *reason == Reason::ReadsSource {
                    TestResult::StaysGreen
                } else {
                    TestResult::NotRun
                },
                Some(*reason),
            )
        }
        _ if let Some(proof) = schedule.proof(id) => {
            site = Some(proof);
            (TestResult::GoesRed, None)
        }
        // It passed though it was stopped, so it may have given up before its checks.
        _ if let Some(refusal) = &reach.refusal => {
            detail.clone_from(refusal);
            (TestResult::NotRun, Some(Reason::Unsupported))
        }
        // A failure that is no proof is one whose control the budget cut off.
        _ if left > 0 || standing.proof.is_some() || (crash.is_none() && has_failed) => {
            (TestResult::Undecided, Some(Reason::OutOfTime))
        }
        _ if let Some(at) = reach.unmutated => {
            let file = &sources.unmutated[at];
            detail = format!("`{}` has no mutants: {}", file.path, file.reason);
            (TestResult::Undecided, Some(Reason::NoViableMutant))
        }
        _ if let Some(crash) = crash => {
            site = Some(crash.0);
            (TestResult::CrashOnly, None)
        }
        _ if reach.calls_functions && endings.is_empty() => {
            (TestResult::Undecided, Some(Reason::NoViableMutant))
        }
        // The scan saw a live check, and the probe has not broken what that looks at.
        _ if subject.verdict == Some(Verdict::Checked)
            && !reach.is_guess
            && !reach.calls_functions =>
        {
            (TestResult::Undecided, Some(Reason::NothingReached))
        }
        _ => {
            let passed = endings.iter().filter(|(_, ending)| ending.status == Status::Passed);
            let own = passed.map(|(site, _)| *site).filter(|site| reach.own.contains(site.0));
            site = own.min_by_key(|site| {
                (schedule.faults[site.0].nearness, sources.mutant(*site).operator)
            });
            (
                TestResult::StaysGreen,
                (!reach.is_guess && !reach.calls_functions).then_some(Reason::NothingReached),
            )
        }
    };
    if let Some((_, shown)) = site.and_then(ending) {
        detail.clone_from(&shown.detail);
    }
    let is_open = !matches!(result, TestResult::GoesRed | TestResult::NotRun);
    ProbedTest {
        path: run.path.clone(),
        name: run.name.clone(),
        line: run.line,
        verdict: subject.verdict,
        result,
        reason,
        cause: None,
        detail: if reason == Some(Reason::Skipped) { String::new() } else { detail },
        mutant: site.map(|it| it.0),
        mutants_tried: endings.len(),
        mutants_left: if is_open { left } else { 0 },
        reached: if is_open { reached(sources, schedule, reach) } else { Vec::new() },
        suppressed: None,
    }
}

/// The first of the functions that ran during a test.
fn reached(sources: &Sources, schedule: &Schedule, reach: &Reach) -> Vec<Function> {
    let sites = reach
        .own
        .ones()
        .map(Site)
        .filter(|site| sources.mutant(*site).operator == Operator::EmptyBody);
    let function = |site: Site| {
        let (file, mutant) = (sources.file(site), sources.mutant(site));
        Function {
            path: file.path.clone(),
            line: mutant.line,
            name: file.outline.scopes[mutant.scope].name.clone(),
            lacks_wrong_value: lacks_wrong_value(sources, schedule, site),
        }
    };
    sites.take(MOST_REACHED).map(function).collect()
}

/// `emptied` is the mutant that empties the function.
fn lacks_wrong_value(sources: &Sources, schedule: &Schedule, emptied: Site) -> bool {
    let (file, scope) = (sources.file(emptied), sources.mutant(emptied).scope);
    let builds = |operator| {
        let mut own = file.outline.mutants.iter().zip(&file.sites);
        own.any(|(mutant, site)| {
            (mutant.scope, mutant.operator) == (scope, operator)
                && site.is_some_and(|site| !schedule.trials[site.0].is_unviable)
        })
    };
    // An emptied function of Python or JavaScript gives nothing, which is never the value of a type.
    let is_typed = matches!(family(&file.path), Some(Language::Go | Language::Rust));
    let gives_only_zero =
        is_typed && builds(Operator::DropReturn) && !builds(Operator::FixedReturn);
    !builds(Operator::EmptyBody) || gives_only_zero
}

fn fate(suite: &Suite, schedule: &Schedule, tests: &[TestId], site: Site) -> Fate {
    let trial = &schedule.trials[site.0];
    let statuses: BTreeSet<Status> =
        tests.iter().filter_map(|it| trial.results.get(it)).map(|it| it.status).collect();
    let standings = || tests.iter().map(|it| &schedule.standings[it.0]);
    let has = |status| statuses.contains(&status);
    let has_unrun = suite.is_cut_short()
        || has(Status::Missing)
        || (has(Status::Skipped) && !has(Status::Passed));
    let outcome = if trial.is_unviable {
        Outcome::Unviable
    } else if has(Status::Failed) || has(Status::Crashed) || has(Status::Unprepared) {
        Outcome::Killed
    } else if has(Status::TimedOut) || standings().any(|it| trial.hung_files.contains(&it.file)) {
        Outcome::Timeout
    } else if has_unrun || tests.iter().any(|it| schedule.is_untried(*it, site)) {
        Outcome::NotTried
    } else if standings().any(|it| it.reach.near.contains(site.0)) {
        Outcome::Survived
    } else {
        Outcome::NotReached
    };
    Fate { outcome, failed_check: has(Status::Failed) }
}

/// `source` is the text of its file.
pub(super) fn untried(sources: &Sources, site: Site, source: &Arc<str>) -> ProbedMutant {
    let (file, mutant) = (sources.file(site), sources.mutant(site));
    let (span, replacement) = file.outline.shown(mutant);
    ProbedMutant {
        id: sources.entries[site.0].id.clone(),
        path: file.path.clone(),
        line: mutant.line,
        function: file.outline.scopes[mutant.scope].name.clone(),
        operator: mutant.operator.name(),
        outcome: Outcome::NotTried,
        failed_check: false,
        diff: file.outline.diff(mutant),
        is_only_cited: false,
        advice: advice(mutant.operator),
        edit: Edit { source: source.clone(), span, replacement },
    }
}

fn advice(operator: Operator) -> &'static str {
    match operator {
        Operator::EmptyBody => "checks what the function returns or changes",
        Operator::FixedReturn | Operator::DropReturn => {
            "compares the value returned here with a known one"
        }
        Operator::NegateCondition | Operator::FlipEq => {
            "checks the result both when this holds and when it does not"
        }
        Operator::DropCall => "checks what this call does",
        Operator::DropAssignment | Operator::ChangeDefault => "checks the value that is kept here",
        Operator::SwapLogic => "checks the result when only one of the two sides holds",
        Operator::ShiftBoundary => "checks the result when the two sides are equal",
        Operator::SwapArithmetic => "checks the exact result, with operands other than 0 and 1",
        Operator::BumpInt | Operator::FlipBool | Operator::ChangeString => {
            "checks a result that depends on this exact value"
        }
    }
}

fn ranking(sources: &Sources, suite: &Suite, schedule: &Schedule) -> Vec<Candidate> {
    let mut files: BTreeMap<&str, Vec<TestId>> =
        suite.subjects.iter().map(|it| (it.first_run.path.as_str(), Vec::new())).collect();
    for test in schedule.candidates() {
        files.entry(&suite.subjects[test.0].first_run.path).or_default().push(test);
    }
    let candidate = |(path, tests): (&str, Vec<TestId>)| {
        let fates: Vec<Fate> =
            sources.sites().map(|it| fate(suite, schedule, &tests, it)).collect();
        Candidate {
            path: path.to_owned(),
            tally: Tally::of(fates.iter().map(|it| it.outcome)),
            failed_checks: fates.iter().filter(|it| it.failed_check).count(),
        }
    };
    let mut ranking: Vec<Candidate> = files.into_iter().map(candidate).collect();
    ranking.sort_by_key(|it| std::cmp::Reverse((it.failed_checks, it.tally.killed)));
    ranking
}

fn score(mutants: &[&ProbedMutant], ranking: Vec<Candidate>) -> Score {
    let mut operators: BTreeMap<_, Vec<Outcome>> = BTreeMap::new();
    for mutant in mutants {
        operators.entry(mutant.operator).or_default().push(mutant.outcome);
    }
    Score {
        tally: Tally::of(mutants.iter().map(|it| it.outcome)),
        operators: operators
            .into_iter()
            .map(|(name, outcomes)| (name, Tally::of(outcomes)))
            .collect(),
        ranking,
    }
}

fn unnoticed_lines(mutants: &[&ProbedMutant]) -> Vec<UnnoticedLine> {
    let mut lines: BTreeMap<(&str, u32), Vec<Outcome>> = BTreeMap::new();
    for mutant in mutants {
        lines.entry((&mutant.path, mutant.line)).or_default().push(mutant.outcome);
    }
    lines.retain(|_, it| {
        !it.contains(&Outcome::NotTried) && Tally::of(it.iter().copied()).kill_rate == Some(0.0)
    });
    lines.into_keys().map(|(path, line)| UnnoticedLine { path: path.to_owned(), line }).collect()
}

/// Those of which every coarse mutant survived.
fn unnoticed_functions(mutants: &[&ProbedMutant]) -> Vec<Function> {
    let mut functions: BTreeMap<(&str, u32, &str), bool> = BTreeMap::new();
    let coarse = [Operator::EmptyBody, Operator::FixedReturn].map(Operator::name);
    for mutant in mutants
        .iter()
        .filter(|mutant| coarse.contains(&mutant.operator) && mutant.outcome != Outcome::Unviable)
    {
        *functions.entry((&mutant.path, mutant.line, &mutant.function)).or_insert(true) &=
            mutant.outcome == Outcome::Survived;
    }
    functions.retain(|_, is_unnoticed| *is_unnoticed);
    functions
        .into_keys()
        .map(|(path, line, name)| Function {
            path: path.to_owned(),
            line,
            name: name.to_owned(),
            lacks_wrong_value: false,
        })
        .collect()
}
