//! Chooses what to run next. It knows mutants and tests by number, and has no clock, file or process.

mod choice;
mod knowledge;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use choice::{Pass, Turn};
pub(super) use knowledge::{Control, Ending, Fault, Nearness, Reach, Results, Standing, Trial};
use serde::{Deserialize, Serialize};

use super::document::Reason;
use crate::running::toolchain::{Pace, Start, Status};

/// A mutant, by its place in source order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Site(pub usize);

/// A test, by its place in source order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct TestId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Goal {
    /// Whether each test can go red.
    EachTest,
    /// That, and whether some test kills each mutant.
    EveryMutant,
    /// That, and what each file of tests makes of every mutant.
    Ranking,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Task {
    /// Learn what one test reaches when no other has run before it.
    Trace,
    Try(Site, Pace),
    /// Run one test with all of [`Job::together`] switched on.
    Together(Start),
    /// Repeat the tests that went red.
    Confirm(Site),
    /// Run tests with no mutant, as they were run on one.
    Control(Start),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Job {
    pub task: Task,
    pub tests: Vec<TestId>,
    pub together: Vec<Site>,
    /// Whether the files on disk must be other than the switched ones.
    pub is_rewritten: bool,
    /// Whether nothing else may run meanwhile.
    pub is_alone: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Answer {
    Reach(Reach),
    Results(Results),
    /// The test passed on mutants that were on together, and these are the ones that it came to.
    Met(Vec<Site>),
    /// The code does not build or import.
    Broken,
    /// The project's files changed while other jobs ran, so the results say nothing.
    Disturbed,
    /// The budget ran out.
    CutShort,
}

pub(super) struct Schedule {
    pub goal: Goal,
    pub faults: Vec<Fault>,
    pub standings: Vec<Standing>,
    /// One for each fault.
    pub trials: Vec<Trial>,
    lanes: usize,
    /// The tests that went red on each mutant and are to run on it again.
    unconfirmed: BTreeMap<Site, Vec<TestId>>,
    unchecked: BTreeSet<Control>,
    checked: BTreeSet<Control>,
    /// When each test last killed a mutant of each scope, counted in kills.
    last_kills: BTreeMap<(usize, TestId), usize>,
    kills: usize,
    /// The index of the current pass, once there is one.
    pass: Option<usize>,
    /// The mutants that the current pass has yet to look at.
    queue: VecDeque<Site>,
    /// Whether anything has run since the passes last began again.
    has_progressed: bool,
    turn: Turn,
    is_winding_up: bool,
    running: Vec<Job>,
}

impl Schedule {
    /// Up to `lanes` jobs may run side by side.
    pub fn new(goal: Goal, faults: Vec<Fault>, standings: Vec<Standing>, lanes: usize) -> Schedule {
        Schedule {
            goal,
            trials: faults.iter().map(Trial::of).collect(),
            faults,
            lanes,
            unconfirmed: BTreeMap::new(),
            unchecked: BTreeSet::new(),
            checked: BTreeSet::new(),
            last_kills: BTreeMap::new(),
            kills: 0,
            pass: None,
            queue: VecDeque::new(),
            has_progressed: false,
            turn: Turn::first(goal, &standings),
            is_winding_up: false,
            running: Vec::new(),
            standings,
        }
    }

    /// Nothing means that a running job must end first or, if none is running, that all is done.
    pub fn next(&mut self) -> Option<Job> {
        if self.is_winding_up {
            return self.next_control().map(|it| self.begin(it));
        }
        loop {
            if let Some(job) = self.next_confirmation().or_else(|| self.next_in_pass()) {
                return Some(self.begin(job));
            }
            // A pass chooses by what the one before it found.
            if !self.running.is_empty() {
                return None;
            }
            let pass = self.pass.map_or(0, |it| (it + 1) % Pass::ALL.len());
            let is_spent =
                pass == 0 && self.pass.is_some() && !std::mem::take(&mut self.has_progressed);
            if is_spent {
                self.turn = self.turn.next()?;
            }
            self.pass = Some(pass);
            self.queue = self.sites_for(Pass::ALL[pass]);
        }
    }

    /// From here on, only check the proofs that have been found.
    pub fn wind_up(&mut self) {
        self.is_winding_up = true;
    }

    fn begin(&mut self, job: Job) -> Job {
        self.has_progressed = true;
        self.running.push(job.clone());
        job
    }

    /// Takes the answer to a job, which may also be one of an earlier run of the same schedule.
    pub fn record(&mut self, job: &Job, answer: Answer) {
        self.running.retain(|it| it != job);
        if let Task::Try(site, _) | Task::Confirm(site) = job.task {
            // What is left to do on this mutant comes next, while its build is at hand.
            self.queue.push_front(site);
        }
        match (job.task, answer) {
            (_, Answer::CutShort) => {}
            (_, Answer::Disturbed) => {
                job.tests.iter().for_each(|it| self.standings[it.0].runs_alone = true);
            }
            (Task::Trace, Answer::Reach(reach)) => self.standings[job.tests[0].0].widen(reach),
            (Task::Together(_), Answer::Met(sites)) if !sites.is_empty() => {
                for site in sites {
                    let passed = Ending { status: Status::Passed, detail: String::new() };
                    self.trials[site.0].results.insert(job.tests[0], passed);
                }
            }
            // Only one mutant at a time can show which it was.
            (Task::Together(_), _) => self.standings[job.tests[0].0].takes_many_at_once = false,
            (Task::Try(site, pace), Answer::Results(results)) => {
                self.record_try(job, site, pace, results);
            }
            (Task::Try(site, _), _) => self.record_broken(job, site),
            (Task::Confirm(site), answer) => self.record_confirmation(job, site, answer.results()),
            (Task::Trace, answer) => self.record_unchanged(job, &answer.results()),
            (Task::Control(start), answer) => self.record_control(job, start, &answer.results()),
        }
    }

    fn record_try(&mut self, job: &Job, site: Site, pace: Pace, mut results: Results) {
        let files: BTreeSet<usize> = job.tests.iter().map(|it| self.standings[it.0].file).collect();
        let has_time_out = results.values().any(|it| it.status == Status::TimedOut);
        let trial = &mut self.trials[site.0];
        let has_failure = results.values().any(|it| it.status == Status::Failed);
        if pace == Pace::Glance {
            trial.glanced.extend(&job.tests);
            results.retain(|_, it| it.status != Status::TimedOut);
        } else if matches!(pace, Pace::UntilKill | Pace::Hasty) {
            // Some runners do not say which test hung.
            let is_unexplained = results.len() < job.tests.len() && !has_time_out && !has_failure;
            trial.has_hung |= has_time_out || is_unexplained;
            trial.hung_files.extend(files.first().filter(|_| is_unexplained && files.len() == 1));
        } else {
            for test in &job.tests {
                results.entry(*test).or_insert(Ending::missing());
            }
        }
        let is_doubted = !job.is_alone && self.lanes > 1;
        let mut red = Vec::new();
        for (test, ending) in &results {
            let standing = &mut self.standings[test.0];
            standing.had_patience |= pace == Pace::Patient;
            if !ending.is_red() {
                continue;
            }
            let may_prove = ending.status == Status::Failed && standing.is_open();
            if may_prove || (is_doubted && ending.status != Status::TimedOut) {
                red.push(*test);
            }
            self.kills += 1;
            self.last_kills.insert((self.faults[site.0].scope, *test), self.kills);
            // It ran without the tests before it, and its kills count only if it needs none.
            if self.goal != Goal::EachTest && standing.is_quick_to_start {
                self.want_control(Control { tests: vec![*test], start: self.start(job, site) });
            }
        }
        self.trials[site.0].results.append(&mut results);
        if !red.is_empty() {
            self.unconfirmed.insert(site, red);
        }
    }

    fn record_broken(&mut self, job: &Job, site: Site) {
        let trial = &mut self.trials[site.0];
        trial.is_unviable = trial.results.is_empty();
        for test in &job.tests {
            self.standings[test.0].had_patience |= job.task == Task::Try(site, Pace::Patient);
            let unable = Ending { status: Status::Skipped, detail: String::new() };
            trial.results.entry(*test).or_insert(unable);
        }
    }

    fn record_confirmation(&mut self, job: &Job, site: Site, results: Results) {
        self.unconfirmed.remove(&site);
        let control = Control { tests: job.tests.clone(), start: self.start(job, site) };
        for (test, again) in results {
            let (standing, trial) = (&mut self.standings[test.0], &mut self.trials[site.0]);
            let has_failed = trial.results.get(&test).is_some_and(|it| it.status == Status::Failed);
            match again.status {
                Status::Failed if has_failed && standing.is_open() => {
                    standing.proof = Some((site, control.clone()));
                    self.want_control(control.clone());
                }
                // Another lane may have been in its way.
                Status::Passed if !job.is_alone && self.lanes > 1 => {
                    standing.runs_alone = true;
                    trial.results.remove(&test);
                }
                Status::Passed => {
                    let detail = "on one mutant it failed, and then passed".to_owned();
                    standing.discredit = Some((Reason::Flaky, detail));
                }
                _ => {}
            }
        }
    }

    fn record_control(&mut self, job: &Job, start: Start, results: &Results) {
        let has_passed =
            |it: &TestId| results.get(it).is_some_and(|it| it.status == Status::Passed);
        if !job.is_alone && self.lanes > 1 && !job.tests.iter().all(has_passed) {
            let red = job.tests.iter().filter(|it| !has_passed(it));
            return red.for_each(|it| self.standings[it.0].runs_alone = true);
        }
        let control = Control { tests: job.tests.clone(), start };
        self.unchecked.remove(&control);
        self.checked.insert(control);
        self.record_unchanged(job, results);
    }

    /// Discredits the tests that did not pass although no mutant was there.
    fn record_unchanged(&mut self, job: &Job, results: &Results) {
        for test in &job.tests {
            self.standings[test.0].is_traced_alone |= job.task == Task::Trace;
            self.standings[test.0].doubt(results.get(test));
        }
    }

    fn want_control(&mut self, control: Control) {
        if !self.checked.contains(&control) {
            self.unchecked.insert(control);
        }
    }

    /// How a job on this mutant must begin.
    pub fn start(&self, job: &Job, site: Site) -> Start {
        if job.is_rewritten { Start::Cold } else { self.faults[site.0].start }
    }

    /// Notes a run with no mutant that these tests have passed already.
    pub fn credit_control(&mut self, control: Control) {
        self.checked.insert(control);
    }

    /// The mutant on which a check of this test failed twice, if it then passed without one.
    pub fn proof(&self, test: TestId) -> Option<Site> {
        let (site, control) = self.standings[test.0].proof.as_ref()?;
        self.checked.contains(control).then_some(*site)
    }

    /// The tests that pass on the unchanged code, and are still trusted.
    pub fn candidates(&self) -> impl Iterator<Item = TestId> {
        (0..self.standings.len()).map(TestId).filter(|it| self.standings[it.0].is_trusted())
    }

    /// The candidates that have not gone red yet.
    pub fn open(&self) -> impl Iterator<Item = TestId> {
        self.candidates().filter(|it| self.standings[it.0].is_open())
    }

    /// Whether the test's own result waits for this mutant.
    pub fn is_owed(&self, test: TestId, site: Site) -> bool {
        self.standings[test.0].reach.needed.contains(site.0) && self.is_untried(test, site)
    }

    /// Whether the test reaches the mutant, and has not been run on it.
    pub fn is_untried(&self, test: TestId, site: Site) -> bool {
        let trial = &self.trials[site.0];
        self.standings[test.0].reach.all.contains(site.0)
            && !trial.is_unviable
            && !trial.results.contains_key(&test)
    }
}

impl Answer {
    fn results(self) -> Results {
        match self {
            Answer::Results(results) => results,
            _ => Results::new(),
        }
    }
}
