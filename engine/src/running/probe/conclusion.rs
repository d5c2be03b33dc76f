//! Turns what a schedule learnt into each test's result and each mutant's outcome.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use goesred_grammars::mutation::Operator;
use serde::{Deserialize, Serialize};

use super::Context;
use super::document::{Candidate, Edit, Outcome, Score, Tally, UnnoticedLine};
use super::schedule::{Ending, Goal, Schedule, Site, TestId};
use super::sources::Sources;
use super::suite::{Subject, Suite};
use super::{Focus, ProbedMutant, ProbedTest, Reason, Report, Request, Status, TestResult};
use crate::documents::evidence::Verdict;

const MOST_REFUSALS: usize = 20;

/// All that a report says and the sources do not.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Conclusions {
    tests: Vec<ProbedTest>,
    /// By site.
    fates: Vec<Fate>,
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
            fates: sources.sites().map(|it| fate(schedule, &candidates, it)).collect(),
            ranking: if schedule.goal == Goal::EveryMutant {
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
        Report {
            tests: self.tests,
            score: (request.goal == Goal::EveryMutant).then(|| score(&mutants, self.ranking)),
            unmutated: sources.unmutated.clone(),
            unnoticed_lines: if request.focus == Focus::ChangedLines {
                unnoticed_lines(&mutants)
            } else {
                Vec::new()
            },
            refused: self.refused,
            is_cut_short: self.is_cut_short,
            mutants,
            ..Report::empty()
        }
    }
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
    let has_untried = || sources.sites().any(|it| schedule.is_untried(id, it));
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
        (Status::Crashed | Status::TimedOut | Status::Failed, _) => {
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
        // A failure that is no proof is one whose control the budget cut off.
        _ if has_untried() || standing.proof.is_some() || (crash.is_none() && has_failed) => {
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
        _ => (
            TestResult::StaysGreen,
            (!reach.is_guess && !reach.calls_functions).then_some(Reason::NothingReached),
        ),
    };
    if let Some((_, shown)) = site.and_then(ending) {
        detail.clone_from(&shown.detail);
    }
    ProbedTest {
        path: run.path.clone(),
        name: run.name.clone(),
        line: run.line,
        verdict: subject.verdict,
        result,
        reason,
        detail: if reason == Some(Reason::Skipped) { String::new() } else { detail },
        mutant: site.map(|it| it.0),
        mutants_tried: endings.len(),
    }
}

fn fate(schedule: &Schedule, tests: &[TestId], site: Site) -> Fate {
    let trial = &schedule.trials[site.0];
    let statuses: BTreeSet<Status> =
        tests.iter().filter_map(|it| trial.results.get(it)).map(|it| it.status).collect();
    let standings = || tests.iter().map(|it| &schedule.standings[it.0]);
    let has = |status| statuses.contains(&status);
    let has_unrun = has(Status::Missing) || (has(Status::Skipped) && !has(Status::Passed));
    let outcome = if trial.is_unviable {
        Outcome::Unviable
    } else if has(Status::Failed) || has(Status::Crashed) {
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
        let fates: Vec<Fate> = sources.sites().map(|it| fate(schedule, &tests, it)).collect();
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

fn score(mutants: &[ProbedMutant], ranking: Vec<Candidate>) -> Score {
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

fn unnoticed_lines(mutants: &[ProbedMutant]) -> Vec<UnnoticedLine> {
    let mut lines: BTreeMap<(&str, u32), Vec<Outcome>> = BTreeMap::new();
    for mutant in mutants {
        lines.entry((&mutant.path, mutant.line)).or_default().push(mutant.outcome);
    }
    lines.retain(|_, it| {
        !it.contains(&Outcome::NotTried) && Tally::of(it.iter().copied()).kill_rate == Some(0.0)
    });
    lines.into_keys().map(|(path, line)| UnnoticedLine { path: path.to_owned(), line }).collect()
}
