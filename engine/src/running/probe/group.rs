//! The tests that one runner runs in one folder: their first run, and the limits of later ones.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;

use super::Context;
use super::sources::Version;
use super::{Exit, Status, Usage};
use crate::documents::evidence::{File, Test};
use crate::running::confinement::Refusal;
use crate::running::toolchain::{
    Batch, Case, CaseResult, Launch, Limits, Manner, Pace, Runner, Setting, Start, Tree,
};

/// A run may take this many times as long as its tests first did, and a floor on top.
const SLOWDOWN: u32 = 3;
/// A glance takes one part in this many of the tests' time.
const GLANCE_PARTS: u32 = 8;
const BRISK_FLOOR: Usage =
    Usage { busy: Duration::from_millis(200), idle: Duration::from_millis(100) };
/// A time-out that settles a mutant gets no second try, so a mutant that is only slow has longer.
const SETTLING_FLOOR: Usage = Usage { busy: Duration::from_millis(500), ..BRISK_FLOOR };
const PATIENT_FLOOR: Duration = Duration::from_secs(4);
/// Where a run's own use of time is watched, the clock only has to catch what that misses.
const BUSY_MACHINE: u32 = 10;
/// So many failed cases are run alone, to learn which of them the confinement stopped.
const MOST_RUN_ALONE: usize = 24;

pub(super) struct Group {
    pub launch: Launch,
    pub runner: Box<dyn Runner>,
    /// What the tests do with no mutant.
    pub first: Batch,
    /// The probes that were asked in a run of all the tests.
    pub trace: String,
    /// The cases that pass on the unchanged code, and did not among the switches.
    pub suspects: BTreeSet<Case>,
    /// The warmest start at which the tests pass.
    warmest: Start,
}

impl Group {
    fn new(context: &Context, launch: Launch, tests: &[(&File, &Test)]) -> Result<Group> {
        let runner = launch.runner(&context.erased(), tests)?;
        Ok(Group {
            launch,
            runner,
            first: Batch::empty(),
            trace: String::new(),
            suspects: BTreeSet::new(),
            warmest: Start::Warm,
        })
    }

    pub fn run_unchanged(
        context: &Context,
        launch: Launch,
        tests: &[(&File, &Test)],
    ) -> Result<Group> {
        let group = Group::new(context, launch, tests)?;
        Ok(Group { first: group.run_everything(context)?, ..group })
    }

    /// With every switch off the code does what it did, so the unchanged code has to run only
    /// if something goes wrong.
    pub fn run_switched(
        context: &Context,
        launch: Launch,
        tests: &[(&File, &Test)],
    ) -> Result<Group> {
        let mut group = Group::new(context, launch, tests)?;
        let has_written = group.begin(context, tests)?;
        let may_differ = has_written || group.runner.undoes_runs();
        if may_differ && matches!(group.runner.manner(), Manner::Forks | Manner::Reloads) {
            group.check_warm_start(context)?;
        }
        if group.runner.undoes_runs() && group.has_suspect_that_passes_cold(context)? {
            group.warmest = Start::Cold;
            group.suspects.clear();
            group.begin(context, tests)?;
        }
        Ok(group)
    }

    /// Makes the first run and its trace. Says whether the tests wrote to the project.
    fn begin(&mut self, context: &Context, tests: &[(&File, &Test)]) -> Result<bool> {
        let mut switched = self.trace_everything(context)?;
        let has_written = context.tree.is_some_and(Tree::has_changed);
        self.trace = std::mem::take(&mut switched.trace);
        if context.time_left().is_zero() {
            self.first = switched;
        } else if !switched.results.is_empty()
            && (switched.broken.is_none() || self.is_broken_anyway(context, tests, &switched)?)
        {
            self.retry_unchanged(context, switched)?;
        } else {
            context.sources.write(Version::Original)?;
            self.first = self.run_everything(context)?;
            let blames_switches = switched.broken.is_some() && self.first.broken.is_none();
            if blames_switches && context.sources.drop_switches(&tests[0].0.path) {
                switched = self.trace_everything(context)?;
                self.trace = std::mem::take(&mut switched.trace);
            }
            self.suspects =
                self.passing().filter(|case| !switched.has_passed(case)).cloned().collect();
        }
        Ok(has_written)
    }

    /// Whether the files that did not load among the switches do not load without them either.
    fn is_broken_anyway(
        &self,
        context: &Context,
        tests: &[(&File, &Test)],
        switched: &Batch,
    ) -> Result<bool> {
        let loaded: BTreeSet<&String> = switched.results.keys().map(|case| &case.unit).collect();
        let mut unloaded = tests.to_vec();
        unloaded.retain(|(file, _)| !loaded.contains(&file.path));
        // There a unit is a package or a target, and no file.
        if self.runner.manner() == Manner::Compiles || unloaded.is_empty() {
            return Ok(false);
        }
        context.sources.write(Version::Original)?;
        let unchanged = Group::run_unchanged(context, self.launch.clone(), &unloaded)?.first;
        Ok(unchanged.broken.is_some() && unchanged.results.is_empty())
    }

    /// Whether it was the warm start that failed some test, and not the switches.
    fn has_suspect_that_passes_cold(&self, context: &Context) -> Result<bool> {
        context.sources.write(Version::Switched)?;
        let cold = &Context { start: Start::Cold, ..*context };
        let batch = self.run(cold, self.suspects.iter().cloned().collect(), None)?;
        Ok(self.suspects.iter().any(|case| batch.has_passed(case)))
    }

    /// Takes `switched` as the first run, with the results of the unchanged code for what failed in it.
    fn retry_unchanged(&mut self, context: &Context, switched: Batch) -> Result<()> {
        let failed = switched.results.iter().filter(|it| it.1.status > Status::Passed);
        let failed: Vec<Case> = failed.map(|it| it.0.clone()).collect();
        self.first = switched;
        if failed.is_empty() {
            return Ok(());
        }
        context.sources.write(Version::Original)?;
        let limits = Limits { run: context.time_left(), allowance: None };
        let mut unchanged = self.run_all(context, failed, limits)?;
        self.suspects =
            unchanged.results.keys().filter(|it| unchanged.has_passed(it)).cloned().collect();
        unchanged.results.retain(|_, it| it.status != Status::Missing);
        if !unchanged.refusals.is_empty() {
            self.blame_confinement(context, &mut unchanged, limits)?;
        }
        self.first.results.append(&mut unchanged.results);
        Ok(())
    }

    /// Makes the detail of each failed case say what it was refused, if anything.
    fn blame_confinement(
        &self,
        context: &Context,
        batch: &mut Batch,
        limits: Limits,
    ) -> Result<()> {
        let is_only_one = batch.results.len() == 1;
        let failed = batch.results.iter_mut().filter(|(_, result)| result.status > Status::Missing);
        for (index, (case, result)) in failed.enumerate() {
            let refusals = match is_only_one || index >= MOST_RUN_ALONE {
                true => batch.refusals.clone(),
                false => self.run_all(context, vec![case.clone()], limits)?.refusals,
            };
            if !refusals.is_empty() {
                result.detail = format!("{} ({})", Refusal::listed(&refusals), result.detail);
            }
        }
        Ok(())
    }

    fn passing(&self) -> impl Iterator<Item = &Case> {
        self.first.results.keys().filter(|it| self.first.has_passed(it))
    }

    /// Whether the first run held just this many cases, and they passed among the switches.
    pub fn has_passed_only(&self, cases: usize) -> bool {
        let has_run = self.first.results.values().filter(|it| it.status != Status::Skipped);
        self.suspects.is_empty() && has_run.count() == cases
    }

    /// Builds again without the switches that a compiler refuses, until it refuses none.
    fn trace_everything(&self, context: &Context) -> Result<Batch> {
        let context = &Context { setting: Setting::Trace, start: self.warmest, ..*context };
        loop {
            context.sources.write(Version::Switched)?;
            let batch = self.run_everything(context)?;
            if context.time_left().is_zero() || !context.sources.heed(&batch.complaints) {
                return Ok(batch);
            }
        }
    }

    fn run_everything(&self, context: &Context) -> Result<Batch> {
        let limits = Limits { run: context.time_left(), allowance: None };
        let mut batch = self.runner.run(&context.erased(), None, limits)?;
        if !batch.is_complete && batch.exit != Exit::TimedOut {
            let hidden = batch.results.iter().filter(|it| it.1.status == Status::Missing);
            let hidden = hidden.map(|it| it.0.clone()).collect();
            batch.append(self.run_all(context, hidden, limits)?);
        }
        Ok(batch)
    }

    /// A second run may fail where the first passed. It may need the files that loading the tests
    /// made, which are removed before each run, or a process that has run nothing.
    fn check_warm_start(&mut self, context: &Context) -> Result<()> {
        context.sources.write(Version::Switched)?;
        let cases: Vec<Case> =
            self.passing().filter(|it| !self.suspects.contains(it)).cloned().collect();
        let batch = self.run(&Context { start: Start::Warm, ..*context }, cases.clone(), None)?;
        if !cases.iter().all(|it| batch.has_passed(it)) {
            self.warmest = Start::Cold;
        }
        Ok(())
    }

    /// Runs sorted cases, within limits that come from what they used before, if that is known,
    /// and otherwise from how long they first took.
    pub fn run(&self, context: &Context, cases: Vec<Case>, usage: Option<Usage>) -> Result<Batch> {
        let context = &Context { start: context.start.max(self.warmest), ..*context };
        let times = || self.first.results.values().map(|it| it.duration);
        let start = self.first.duration.saturating_sub(times().sum());
        // Run alone, a test may inherit the work of the slowest, such as a shared fixture.
        let own: Duration =
            cases.iter().filter_map(|it| self.first.results.get(it)).map(|it| it.duration).sum();
        let tests = own + times().max().unwrap_or_default();
        // A fork of a large process is not free either.
        let needed =
            tests + if self.runner.shares_start(context.start) { start / 10 } else { start };
        let usage = usage.unwrap_or(Usage { busy: needed, idle: needed });

        let floor = match context.pace {
            Pace::Patient => Usage { busy: PATIENT_FLOOR, idle: PATIENT_FLOOR },
            Pace::UntilKill => SETTLING_FLOOR,
            _ => BRISK_FLOOR,
        };
        let scale = |time: Duration| match context.pace {
            Pace::Glance => time / GLANCE_PARTS,
            _ => time * SLOWDOWN,
        };
        let allowance = floor + Usage { busy: scale(usage.busy), idle: scale(usage.idle) };
        let is_watched = cfg!(target_os = "linux") && self.first.usage.is_some();
        let run = (PATIENT_FLOOR + (start + tests) * SLOWDOWN)
            * if is_watched { BUSY_MACHINE } else { 1 };
        self.run_all(context, cases, Limits { run, allowance: Some(allowance) })
    }

    /// Runs cases until each has a result, since one that ends or hangs its process hides the rest.
    fn run_all(&self, context: &Context, cases: Vec<Case>, limits: Limits) -> Result<Batch> {
        let mut whole = Batch::empty();
        let mut waiting = Vec::from_iter((!cases.is_empty()).then_some(cases));
        while let Some(cases) = waiting.pop().filter(|_| !context.time_left().is_zero()) {
            let mut batch = self.runner.run(&context.erased(), Some(&cases), limits)?;
            if batch.broken.is_some() {
                return Ok(batch);
            }
            batch.results.retain(|case, it| {
                it.status != Status::Missing && cases.binary_search(case).is_ok()
            });
            let mut hidden: Vec<Case> =
                cases.iter().filter(|it| !batch.results.contains_key(it)).cloned().collect();
            let is_over = context.pace.ends_with(&batch);
            let is_stuck = hidden.len() == cases.len() && (cases.len() == 1 || batch.is_complete);
            if is_stuck {
                let result = if batch.is_complete {
                    CaseResult::new(Status::Missing, "")
                } else {
                    CaseResult::cut_short(batch.exit)
                };
                batch.results.extend(hidden.drain(..).map(|it| (it, result.clone())));
            }
            whole.append(batch);
            if is_over {
                break;
            } else if hidden.len() == cases.len() {
                waiting.push(hidden.split_off(cases.len() / 2));
            }
            waiting.extend((!hidden.is_empty()).then_some(hidden));
        }
        Ok(whole)
    }
}
