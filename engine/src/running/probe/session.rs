//! Runs the jobs that a schedule chooses. The clock, the lanes and the journal are here.

use std::collections::BTreeSet;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::Context;
use super::conclusion::Conclusions;
use super::journal::Journal;
use super::reach::{Hits, Map};
use super::schedule::{Answer, Control, Goal, Job, Schedule, Task};
use super::sources::Version;
use super::suite::Suite;
use super::{Focus, Invocation, Request, start};
use crate::documents::evidence::{File, Test};
use crate::report::printable;
use crate::running::toolchain::{Launch, Pace, Setting, Start, Tree};

/// Checking the proofs may take at least this long past the budget.
const LEAST_GRACE: Duration = Duration::from_secs(60);

struct Session<'a> {
    context: &'a Context<'a>,
    request: &'a Request,
    suite: &'a Suite,
    schedule: Schedule,
    journal: Option<Journal<'a>>,
    lanes: usize,
}

/// Tries mutants until the request is answered or its budget is spent.
pub(super) fn run(
    context: &Context,
    request: &Request,
    tests: &[(&File, &Test)],
) -> Result<Conclusions> {
    let memory = request.memory.as_ref();
    let journal = memory.and_then(|memory| {
        memory.open(&describe(context, request, tests), context.project.executor)
    });
    if let Some(journal) = &journal
        && let Some(earlier) = journal.conclusions()
        && let Some(conclusions) =
            earlier.carried_over(context.sources, &journal.files_read().collect(), request.goal)
    {
        return Ok(conclusions);
    }
    request.progress.set_message("running the tests without a mutant");
    let suite = &Suite::run_switched(context, tests)?;
    let (faults, mut standings) = start::survey(context, suite, request)?;
    ensure!(
        !request.tests.is_empty()
            || matches!(request.focus, Focus::Mutants(_))
            || standings.iter().any(|it| it.is_trusted()),
        "no test passes on the unchanged code, so nothing was probed"
    );
    // A sandbox has no tree to watch, and runs one command at a time.
    let lanes = if context.tree.is_some() { request.jobs } else { 1 };
    if let Some(tree) = context.tree.filter(|_| lanes > 1) {
        request.progress.set_message("running the tests side by side");
        start::find_unsociable(context, suite, tree, lanes, &mut standings)?;
    }
    let schedule = Schedule::new(request.goal, faults, standings, lanes);
    let mut session = Session { context, request, suite, schedule, journal, lanes };
    session.credit_first_runs();
    session.resume();
    session.work()?;

    let conclusions = Conclusions::of(context, suite, &session.schedule);
    if let Some(journal) = session.journal.as_mut().filter(|_| conclusions.are_lasting()) {
        journal.conclude(&conclusions);
    }
    Ok(conclusions)
}

/// All that the answers depend on, besides the files that their runs read and the environment.
fn describe(context: &Context, request: &Request, tests: &[(&File, &Test)]) -> String {
    let project = context.project;
    let files = tests.chunk_by(|left, right| left.0.path == right.0.path).map(|it| it[0].0);
    let mut launches =
        Vec::from_iter(BTreeSet::from_iter(files.filter_map(|it| Launch::of(project, it))));
    launches.dedup_by_key(|launch| launch.toolchain);
    let version = |launch: &Launch| {
        let invocation = Invocation {
            time_limit: context.time_left(),
            ..launch.toolchain.tools().fingerprint(project, &launch.folder)
        };
        project.executor.execute(&invocation).ok().map(|it| it.output)
    };
    let versions = Vec::from_iter(launches.iter().map(version));
    let verdicts = Vec::from_iter(tests.iter().map(|(_, test)| test.verdict));
    let Request { tests, bystanders, goal, rewrites, .. } = request;
    format!(
        "{:?}",
        (
            project.executor.original(),
            project.command,
            versions,
            tests,
            verdicts,
            bystanders,
            goal,
            rewrites
        )
    )
}

impl Session<'_> {
    /// Each run so far was a control for just the tests that it held.
    fn credit_first_runs(&mut self) {
        for test in Vec::from_iter(self.schedule.candidates()) {
            if self.schedule.standings[test.0].is_traced_alone {
                self.schedule.credit_control(Control { tests: vec![test], start: Start::Warm });
            }
        }
        for (group, tests) in self.suite.by_group(&Vec::from_iter(self.schedule.candidates())) {
            if self.suite.groups[group]
                .has_passed_only(tests.iter().map(|it| self.suite.subjects[it.0].cases.len()).sum())
            {
                self.schedule.credit_control(Control { tests, start: Start::Warm });
            }
        }
    }

    /// Takes over the answers of an earlier probe that did not end.
    fn resume(&mut self) {
        let Some(journal) = &mut self.journal else { return };
        let tests = self.suite.subjects.iter().zip(&self.schedule.standings);
        let tests = Vec::from_iter(tests.map(|(it, standing)| (&it.cases, standing.is_trusted())));
        let ids = Vec::from_iter(self.context.sources.entries.iter().map(|entry| &entry.id));
        let survey = format!("{:?}", (tests, ids, &self.schedule.faults));
        for (job, answer) in journal.begin(&survey) {
            self.schedule.record(&job, answer);
        }
    }

    fn work(&mut self) -> Result<()> {
        let (context, suite, map) = (*self.context, self.suite, &Map::new(self.context));
        // A proof needs its control, so that may go on past the budget.
        let last_deadline = context.deadline + (self.request.budget / 2).max(LEAST_GRACE);
        let (finished, endings) = mpsc::channel();
        std::thread::scope(|scope| {
            let mut free: Vec<usize> = (0..self.lanes).rev().collect();
            // The job that is next, and whether the running ones must end before any starts.
            let (mut waiting, mut is_draining) = (None, false);
            loop {
                let is_idle = free.len() == self.lanes;
                if context.time_left().is_zero() {
                    self.schedule.wind_up();
                }
                if waiting.is_none() && !free.is_empty() && Instant::now() < last_deadline {
                    waiting = self.schedule.next();
                }
                if let Some(job) =
                    waiting.take_if(|it: &mut Job| is_idle || !(it.is_alone || is_draining))
                    && let Some(lane) = free.pop()
                {
                    // A run that is alone puts the files back by itself.
                    if is_idle && !job.is_alone {
                        context.tree.map_or(Ok(()), Tree::restore)?;
                    }
                    is_draining = job.is_alone;
                    let is_control = matches!(job.task, Task::Control(_));
                    let deadline = if is_control { last_deadline } else { context.deadline };
                    let context = Context { lane, deadline, ..self.prepare(&job)? };
                    let finished = finished.clone();
                    scope.spawn(move || {
                        let perform = || perform(&context, suite, map, &job);
                        let answer =
                            std::panic::catch_unwind(std::panic::AssertUnwindSafe(perform));
                        finished.send((lane, job, answer)).ok()
                    });
                    continue;
                }
                if is_idle {
                    return Ok(());
                }
                let (lane, job, answer) = endings.recv()?;
                let mut answer = answer.unwrap_or_else(|it| std::panic::resume_unwind(it))?;
                free.push(lane);
                if !job.is_alone && context.tree.is_some_and(Tree::has_changed) {
                    (answer, is_draining) = (Answer::Disturbed, true);
                }
                if let Some(journal) =
                    self.journal.as_mut().filter(|_| !matches!(answer, Answer::CutShort))
                {
                    journal.add(&job, &answer);
                }
                self.schedule.record(&job, answer);
            }
        })
    }
}

impl<'a> Session<'a> {
    /// Puts the files that a job needs on disk, and says how to run it.
    fn prepare(&self, job: &Job) -> Result<Context<'a>> {
        let (mut context, sources) = (*self.context, self.context.sources);
        let mut version = if job.is_rewritten { Version::Harmless } else { Version::Switched };
        match job.task {
            Task::Trace => context.start = Start::Warm,
            Task::Control(start) | Task::Together(start) => context.start = start,
            Task::Try(site, _) | Task::Confirm(site) if job.is_rewritten => {
                version = Version::Mutated(site)
            }
            Task::Try(site, _) | Task::Confirm(site) => {
                (context.setting, context.start) =
                    (Setting::Mutant(sources.probe(site)), self.schedule.start(job, site));
            }
        }
        context.is_alone = job.is_alone;
        context.pace = match job.task {
            Task::Try(_, pace) => pace,
            Task::Together(_) => Pace::Hasty,
            _ => Pace::Patient,
        };
        self.show_progress(job);
        sources.write(version)?;
        Ok(context)
    }

    fn show_progress(&self, job: &Job) {
        let (progress, sources, schedule) =
            (&self.request.progress, self.context.sources, &self.schedule);
        let site = match job.task {
            Task::Try(site, _) | Task::Confirm(site) => site,
            Task::Together(_) => job.together[0],
            _ => return progress.set_message("running tests without a mutant"),
        };
        let (done, total, unit) = match schedule.goal {
            Goal::EveryMutant | Goal::Ranking => {
                let tried =
                    schedule.trials.iter().filter(|it| it.is_unviable || !it.results.is_empty());
                (tried.count(), schedule.trials.len(), "mutants")
            }
            Goal::EachTest => (
                schedule.standings.len() - schedule.open().count(),
                schedule.standings.len(),
                "tests",
            ),
        };
        let (path, line) = (printable(&sources.file(site).path), sources.mutant(site).line);
        progress.set_length(total as u64);
        progress.set_position(done as u64);
        progress.set_message(format!("{done}/{total} {unit} done, trying {path}:{line}"));
    }
}

fn perform(context: &Context, suite: &Suite, map: &Map, job: &Job) -> Result<Answer> {
    let answer = match job.task {
        Task::Trace => start::trace(context, suite, map, job.tests[0])?,
        Task::Together(_) => try_together(context, suite, job)?,
        _ => suite.run(context, &job.tests)?.results.map_or(Answer::Broken, Answer::Results),
    };
    // A run that the budget cut short says nothing.
    Ok(if context.time_left().is_zero() { Answer::CutShort } else { answer })
}

fn try_together(context: &Context, suite: &Suite, job: &Job) -> Result<Answer> {
    let sources = context.sources;
    let together = &Vec::from_iter(job.together.iter().map(|site| sources.probe(*site)));
    let run =
        suite.run(&Context { setting: Setting::Together, together, ..*context }, &job.tests)?;
    let results = run.results.unwrap_or_default();
    if !start::has_passed(&results, job.tests[0]) {
        return Ok(Answer::Results(results));
    }
    let hits = Hits::read(&run.trace, context);
    let met = job.together.iter().filter(|site| hits.has(sources.probe(**site)));
    Ok(Answer::Met(met.copied().collect()))
}
