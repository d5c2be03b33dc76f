//! What is learnt before any mutant: which tests pass, what each reaches, and which need to run alone.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, bail};

use super::Context;
use super::reach::{Hits, Map};
use super::schedule::{Answer, Ending, Fault, Reach, Results, Standing, TestId};
use super::sources::Version;
use super::suite::Suite;
use super::{Reason, Request, Status, TestRun};
use crate::phrases::counted;
use crate::running::confinement::Refusal;
use crate::running::toolchain::{Manner, Setting, Start, Tree};

/// The first round also starts each lane's runner, so its runs may not meet.
const ROUNDS_SIDE_BY_SIDE: usize = 2;

/// A test is slow if it takes more than both of these.
const LEAST_SLOW: Duration = Duration::from_millis(500);
const TIMES_THE_MEDIAN: u32 = 20;

/// The mutants and the tests, as a schedule takes them.
pub(super) fn survey(
    context: &Context,
    suite: &Suite,
    request: &Request,
) -> Result<(Vec<Fault>, Vec<Standing>)> {
    let (map, progress) = (Map::new(context), &request.progress);
    let mut standings = blank_standings(suite, request);
    let mut starts = vec![Start::Warm; context.sources.entries.len()];
    let mut suspects = Vec::new();
    let passing: Vec<TestId> =
        (0..standings.len()).map(TestId).filter(|it| standings[it.0].is_trusted()).collect();
    progress.set_message(format!("tracing {}", counted(passing.len(), "test")));
    for (group, members) in suite.by_group(&passing) {
        let group = &suite.groups[group];
        let hits = Hits::read(&group.trace, context);
        map.bring_forward(&hits, &mut starts);
        for test in members {
            let (subject, standing) = (&suite.subjects[test.0], &mut standings[test.0]);
            if subject.cases.iter().any(|it| group.suspects.contains(it)) {
                suspects.push(test);
            } else if group.runner.manner() != Manner::Compiles {
                standing.reach = map.reach(&hits, subject, true);
            } else {
                match trace(context, suite, &map, test)? {
                    Answer::Reach(reach) => standing.widen(reach),
                    _ if context.time_left().is_zero() => standing.reach = map.everything(subject),
                    Answer::Results(results) => standing.doubt(results.get(&test)),
                    _ => standing.doubt(None),
                }
            }
        }
    }
    if !suspects.is_empty() {
        progress.set_message("trying a harmless edit");
        diagnose(context, suite, &map, &suspects, &mut standings)?;
    }
    mark_slow(suite, &passing, &mut standings);
    let sources = context.sources;
    let fault = |((site, placement), start)| Fault {
        scope: sources.scope_of(site),
        operator: sources.mutant(site).operator,
        placement,
        nearness: sources.entries[site.0].nearness,
        start,
    };
    let faults = sources.sites().zip(sources.placements()).zip(starts);
    Ok((faults.map(fault).collect(), standings))
}

fn mark_slow(suite: &Suite, tests: &[TestId], standings: &mut [Standing]) {
    let mut costs: Vec<Duration> = tests.iter().map(|it| suite.cost(*it)).collect();
    costs.sort();
    let Some(median) = costs.get(costs.len().saturating_sub(1) / 2) else { return };
    for test in tests {
        standings[test.0].is_slow = suite.cost(*test) > LEAST_SLOW.max(*median * TIMES_THE_MEDIAN);
    }
}

fn blank_standings(suite: &Suite, request: &Request) -> Vec<Standing> {
    let mut standings = Vec::new();
    let files = suite.subjects.chunk_by(|left, right| left.first_run.path == right.first_run.path);
    for (file, subjects) in files.enumerate() {
        standings.extend(subjects.iter().map(|it| Standing {
            file,
            cases: if it.first_run.status == Status::Passed { it.cases.len() } else { 0 },
            is_quick_to_start: matches!(suite.manner(it), Some(Manner::Forks | Manner::Compiles)),
            is_suspect: it.is_suspect(),
            // One mutant may hide another's harm, so a test with a live check meets each alone.
            // A compiled test starts too quickly to gain.
            takes_many_at_once: it.is_suspect() && suite.manner(it) != Some(Manner::Compiles),
            is_bystander: is_bystander(&it.first_run, request),
            ..Standing::default()
        }));
    }
    standings
}

/// A test that only its runner knows has no line, and goes with the others of its file.
fn is_bystander(test: &TestRun, request: &Request) -> bool {
    let place = |line| (test.path.clone(), line);
    match test.line {
        0 if request.bystanders.is_empty() => false,
        0 => request.tests.range(place(0)..place(u32::MAX)).next().is_none(),
        line => !request.tests.contains(&place(line)),
    }
}

/// Runs one test alone. Gives its reach if it passes.
pub(super) fn trace(context: &Context, suite: &Suite, map: &Map, test: TestId) -> Result<Answer> {
    context.sources.write(Version::Switched)?;
    let run = suite.run(&Context { setting: Setting::Trace, ..*context }, &[test])?;
    let Some(results) = run.results else { return Ok(Answer::Broken) };
    if !has_passed(&results, test) {
        return Ok(Answer::Results(results));
    }
    let subject = &suite.subjects[test.0];
    let is_labelled = suite.manner(subject) != Some(Manner::Compiles);
    if !is_labelled {
        suite.note_usage_alone(test, run.usage);
    }
    let reach = map.reach(&Hits::read(&run.trace, context), subject, is_labelled);
    let refusal = (!run.refusals.is_empty()).then(|| Refusal::listed(&run.refusals));
    Ok(Answer::Reach(Reach { refusal, ..reach }))
}

pub(super) fn has_passed(results: &Results, test: TestId) -> bool {
    results.get(&test).is_some_and(|it| it.status == Status::Passed)
}

/// Finds out why tests pass on the unchanged code, and not among the switches.
fn diagnose(
    context: &Context,
    suite: &Suite,
    map: &Map,
    suspects: &[TestId],
    standings: &mut [Standing],
) -> Result<()> {
    let run = |version, setting, tests: &[TestId]| {
        context.sources.write(version)?;
        anyhow::Ok(suite.run(&Context { setting, ..*context }, tests)?.results)
    };
    let mut on_edit = run(Version::Harmless, Setting::Off, suspects)?.unwrap_or_default();
    // Some file does not load, and the others may.
    if on_edit.is_empty() {
        for tests in
            suspects.chunk_by(|left, right| standings[left.0].file == standings[right.0].file)
        {
            let broken =
                Ending { status: Status::Crashed, detail: "it does not build or import".into() };
            let all_broken = || tests.iter().map(|it| (*it, broken.clone())).collect();
            on_edit.append(
                &mut run(Version::Harmless, Setting::Off, tests)?.unwrap_or_else(all_broken),
            );
        }
    }
    let (blind, readers): (Vec<TestId>, Vec<TestId>) =
        suspects.iter().partition(|it| has_passed(&on_edit, **it));
    let mut discredits = BTreeMap::new();
    if !readers.is_empty() {
        let Some(unchanged) = run(Version::Original, Setting::Off, &readers)? else {
            bail!(
                "the unchanged code no longer builds or imports; does a test change the project's files?"
            );
        };
        for test in readers {
            let reason =
                if has_passed(&unchanged, test) { Reason::ReadsSource } else { Reason::Flaky };
            discredits
                .insert(test, (reason, on_edit.remove(&test).unwrap_or(Ending::missing()).detail));
        }
    }
    let again = run(Version::Switched, Setting::Trace, &blind)?.unwrap_or_default();
    for test in blind.into_iter().filter(|it| has_passed(&again, *it)) {
        discredits.insert(
            test,
            (Reason::Flaky, "it failed, and then passed on the same code".to_owned()),
        );
    }
    for test in suspects {
        standings[test.0].reach = map.everything(&suite.subjects[test.0]);
        standings[test.0].discredit =
            discredits.remove(test).filter(|_| !context.time_left().is_zero());
    }
    Ok(())
}

/// Runs the tests in every lane at once, with no mutant. Those that fail so must run alone, and so
/// must those of a runner under which the project's files change, since the lanes share them.
pub(super) fn find_unsociable(
    context: &Context,
    suite: &Suite,
    tree: &Tree,
    lanes: usize,
    standings: &mut [Standing],
) -> Result<()> {
    context.sources.write(Version::Switched)?;
    let is_switched =
        |it: &TestId| standings[it.0].is_trusted() && !standings[it.0].reach.needs_rewrite;
    let tests: Vec<TestId> = (0..standings.len()).map(TestId).filter(is_switched).collect();
    for members in suite.by_group(&tests).values() {
        tree.restore()?;
        let before = tree.folder_times();
        for _ in 0..ROUNDS_SIDE_BY_SIDE {
            let runs = std::thread::scope(|scope| {
                let start = |lane| {
                    scope.spawn(move || {
                        suite.run(
                            &Context { lane, is_alone: false, start: Start::Warm, ..*context },
                            members,
                        )
                    })
                };
                let threads: Vec<_> = (0..lanes).map(start).collect();
                let join = |it: std::thread::ScopedJoinHandle<_>| {
                    it.join().unwrap_or_else(|it| std::panic::resume_unwind(it))
                };
                threads.into_iter().map(join).collect::<Result<Vec<_>>>()
            })?;
            let writes_files = tree.folder_times() != before || tree.has_changed();
            for test in members {
                let has_failed = runs
                    .iter()
                    .any(|it| !it.results.as_ref().is_some_and(|it| has_passed(it, *test)));
                standings[test.0].runs_alone |= writes_files || has_failed;
            }
            tree.restore()?;
        }
    }
    Ok(())
}
