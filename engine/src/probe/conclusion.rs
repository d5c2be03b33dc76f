//! Turns what a search learnt into each test's result and each mutant's outcome.

use std::collections::{BTreeMap, BTreeSet};

use super::document::{Candidate, Outcome, Score, Tally};
use super::search::Search;
use super::sources::Site;
use super::{ProbedMutant, ProbedTest, Reason, Report, Status, TestResult, document};
use crate::evidence::Verdict;

pub(super) fn report(search: &Search) -> Report {
    let sites: Vec<Site> = search.context.sources.sites().collect();
    let candidates = search.candidates();
    let tests: Vec<_> = (0..search.standings.len()).map(|it| test(search, &sites, it)).collect();
    let mutants: Vec<_> = sites.iter().map(|site| mutant(search, &candidates, *site)).collect();
    let score = search.request.every_mutant.then(|| score(search, &sites, &mutants));
    Report {
        schema: document::SCHEMA,
        tests,
        mutants,
        score,
        unmutated: search.context.sources.unmutated.clone(),
    }
}

fn test(search: &Search, sites: &[Site], index: usize) -> ProbedTest {
    let (subject, standing) = (&search.suite.subjects[index], &search.standings[index]);
    let run = &subject.first_run;
    let results = || {
        search.trials.iter().filter_map(|(site, trial)| {
            Some((*site, trial.results.get(&index).filter(|_| !trial.is_unviable)?))
        })
    };
    let is_out_of_time =
        || sites.iter().any(|site| !search.reaching(vec![index], *site, |it| &it.all).is_empty());
    let crash = results().find(|(_, it)| matches!(it.status, Status::Crashed | Status::TimedOut));
    let is_traced = standing.reach.as_ref().is_some_and(|it| !it.is_guess);
    let reaches_functions = standing.reach.as_ref().is_some_and(|it| !it.own.is_empty());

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
                if *reason == Reason::Flaky { TestResult::NotRun } else { TestResult::StaysGreen },
                Some(*reason),
            )
        }
        _ if standing.proof.is_some() => {
            site = standing.proof;
            (TestResult::GoesRed, None)
        }
        // A failure that is no proof is one whose control the budget cut off.
        _ if is_out_of_time()
            || (crash.is_none() && results().any(|it| it.1.status == Status::Failed)) =>
        {
            (TestResult::Undecided, Some(Reason::OutOfTime))
        }
        _ if let Some(at) = standing.reach.as_ref().and_then(|it| it.unmutated) => {
            let file = &search.context.sources.unmutated[at];
            detail = format!("`{}` has no mutants: {}", file.path, file.reason);
            (TestResult::Undecided, Some(Reason::NoViableMutant))
        }
        _ if crash.is_some() => {
            site = crash.map(|it| it.0);
            (TestResult::CrashOnly, None)
        }
        _ if reaches_functions && results().next().is_none() => {
            (TestResult::Undecided, Some(Reason::NoViableMutant))
        }
        _ => (
            TestResult::StaysGreen,
            (is_traced && !reaches_functions).then_some(Reason::NothingReached),
        ),
    };
    if let Some((_, shown)) = results().find(|it| Some(it.0) == site) {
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
        mutant: site.and_then(|it| sites.binary_search(&it).ok()),
        mutants_tried: results().count(),
    }
}

/// What these subjects, taken together, made of a mutant, and whether a check of theirs did it.
fn outcome(search: &Search, subjects: &[usize], site: Site) -> (Outcome, bool) {
    let trial = search.trials.get(&site);
    let results = subjects.iter().filter_map(|it| trial?.results.get(it));
    let statuses: BTreeSet<Status> = results.map(|it| it.status).collect();
    let outcome = if trial.is_some_and(|it| it.is_unviable) {
        Outcome::Unviable
    } else if statuses.contains(&Status::Failed) || statuses.contains(&Status::Crashed) {
        Outcome::Killed
    } else if statuses.contains(&Status::TimedOut) {
        Outcome::Timeout
    } else if !search.reaching(subjects.to_vec(), site, |it| &it.all).is_empty() {
        Outcome::NotTried
    } else if statuses.is_empty() {
        Outcome::NotReached
    } else {
        Outcome::Survived
    };
    (outcome, statuses.contains(&Status::Failed))
}

fn mutant(search: &Search, candidates: &[usize], site: Site) -> ProbedMutant {
    let sources = search.context.sources;
    let (file, mutant) = (&sources.files[site.file], sources.mutant(site));
    let (outcome, failed_check) = outcome(search, candidates, site);
    ProbedMutant {
        path: file.path.clone(),
        line: mutant.line,
        function: file.outline.scopes[mutant.scope].name.clone(),
        operator: mutant.operator.name(),
        outcome,
        failed_check,
        diff: file.outline.diff(mutant),
        advice: advice(mutant.operator),
    }
}

fn advice(operator: goesred_grammars::mutation::Operator) -> &'static str {
    use goesred_grammars::mutation::Operator;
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

fn score(search: &Search, sites: &[Site], mutants: &[ProbedMutant]) -> Score {
    let mut operators: BTreeMap<_, Vec<Outcome>> = BTreeMap::new();
    for mutant in mutants {
        operators.entry(mutant.operator).or_default().push(mutant.outcome);
    }
    let mut files: BTreeMap<&str, Vec<usize>> =
        search.suite.subjects.iter().map(|it| (it.first_run.path.as_str(), Vec::new())).collect();
    for subject in search.candidates() {
        files.entry(&search.suite.subjects[subject].first_run.path).or_default().push(subject);
    }
    let candidate = |(path, subjects): (&str, Vec<usize>)| {
        let outcomes: Vec<_> = sites.iter().map(|site| outcome(search, &subjects, *site)).collect();
        let failed_checks = outcomes.iter().filter(|it| it.1).count();
        Candidate {
            path: path.to_owned(),
            tally: Tally::of(outcomes.iter().map(|it| it.0)),
            failed_checks,
        }
    };
    let mut ranking: Vec<Candidate> = files.into_iter().map(candidate).collect();
    ranking.sort_by_key(|it| std::cmp::Reverse((it.failed_checks, it.tally.killed)));
    Score {
        tally: Tally::of(mutants.iter().map(|it| it.outcome)),
        operators: operators
            .into_iter()
            .map(|(name, outcomes)| (name, Tally::of(outcomes)))
            .collect(),
        ranking,
    }
}
