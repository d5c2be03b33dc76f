//! The tests to probe, joined to their runners by a first run on the unchanged code.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::runners::{Batch, Case, CaseResult, Context, Launch, Limits, Runner};
use super::{Exit, Status, TestRun};
use crate::evidence::{File, Test, Verdict};

/// A run may take this many times as long as it first did, and the floor on top.
const SLOWDOWN: u32 = 4;
const RUN_FLOOR: Duration = Duration::from_secs(3);
const TEST_FLOOR: Duration = Duration::from_secs(1);
/// Recording every call slows code down by far more than a mutant should.
const TRACE_SLOWDOWN: u32 = 5;
const QUOTED_LINES: usize = 20;

/// One test as it is written, which may be many to its runner.
pub(super) struct Subject {
    pub first_run: TestRun,
    /// The static verdict, unless only the runner knows the test.
    pub verdict: Option<Verdict>,
    /// The index of its group, if there is a runner for it.
    pub group: Option<usize>,
    /// Those that passed.
    pub cases: Vec<Case>,
}

/// The tests that one runner runs in one folder.
pub(super) struct Group {
    launch: Launch,
    pub runner: Box<dyn Runner>,
    first: Batch,
}

pub(super) struct Suite {
    /// By path and line.
    pub subjects: Vec<Subject>,
    pub groups: Vec<Group>,
}

/// How each of some subjects ended, by its index.
pub(super) type Results = BTreeMap<usize, CaseResult>;

impl Suite {
    pub fn run_unchanged(context: &Context, tests: &[(&File, &Test)]) -> Result<Suite> {
        let mut suite = Suite { subjects: Vec::new(), groups: Vec::new() };
        let mut launches: BTreeMap<Launch, Vec<(&File, &Test)>> = BTreeMap::new();
        for of_file in tests.chunk_by(|left, right| left.0.path == right.0.path) {
            match Launch::of(context.project, of_file[0].0) {
                Some(launch) => launches.entry(launch).or_default().extend(of_file),
                None => suite.subjects.extend(of_file.iter().map(|(file, test)| {
                    Subject::new(
                        &file.path,
                        Some(test),
                        None,
                        [],
                        "goesred cannot drive its runner",
                    )
                })),
            }
        }
        let names: BTreeSet<_> = launches.keys().map(Launch::name).collect();
        ensure!(
            context.project.command.is_none() || names.len() < 2,
            "--command names one runner, and these tests need {}; give the paths of one of them",
            Vec::from_iter(names).join(" and ")
        );
        for (launch, tests) in launches {
            let mut runner = launch.runner(context, &tests)?;
            let limits = Limits { run: context.time_left(), test: None };
            let mut first = runner.run(context, None, limits)?;
            if !first.is_complete && first.exit != Exit::TimedOut {
                let hidden: Vec<Case> = first
                    .results
                    .iter()
                    .filter(|it| it.1.status == Status::Missing)
                    .map(|it| it.0.clone())
                    .collect();
                first
                    .results
                    .append(&mut run_all(context, runner.as_mut(), &hidden, limits)?.results);
            }
            suite.add(Group { launch, runner, first }, &tests);
        }
        suite.subjects.sort_by(|left, right| {
            (&left.first_run.path, left.first_run.line)
                .cmp(&(&right.first_run.path, right.first_run.line))
        });
        Ok(suite)
    }

    fn add(&mut self, group: Group, tests: &[(&File, &Test)]) {
        let (index, ran) = (Some(self.groups.len()), &group.first.results);
        let absence = match &group.first.broken {
            _ if group.first.exit == Exit::TimedOut => "the time ran out before it ran".to_owned(),
            Some(said) => format!("it does not build or import: {}", gist(said)),
            None => format!("{} did not run it", group.launch.name()),
        };
        for chosen in tests.chunk_by(|left, right| left.0.path == right.0.path) {
            let file = chosen[0].0;
            let identified = group.runner.identify(file, ran);
            let known: BTreeSet<&Case> = identified.iter().flatten().collect();
            let is_stranger = |(case, result): &(&Case, &CaseResult)| {
                case.unit == file.path && !result.title.is_empty() && !known.contains(case)
            };
            let strangers: Vec<_> = ran.iter().filter(is_stranger).collect();
            let mut wants_strangers = chosen.len() == file.tests.len();
            for (test, cases) in file.tests.iter().zip(&identified) {
                if !chosen.iter().any(|it| std::ptr::eq(it.1, test)) {
                    continue;
                }
                // A computed title may match nothing that the runner printed. Its own words then stand in.
                if test.dynamic && cases.is_empty() && !strangers.is_empty() {
                    wants_strangers = true;
                    continue;
                }
                let results = cases.iter().map(|it| (it, &ran[it]));
                self.subjects.push(Subject::new(&file.path, Some(test), index, results, &absence));
            }
            let strangers = strangers.into_iter().filter(|_| wants_strangers);
            self.subjects
                .extend(strangers.map(|it| Subject::new(&file.path, None, index, [it], "")));
        }
        self.groups.push(group);
    }

    /// A runner that ran nothing is most likely set up wrongly, and its silence proves nothing.
    /// One package among several that a runner does run is only left out.
    pub fn ensure_something_ran(&self) -> Result<()> {
        ensure!(
            !self.groups.is_empty(),
            "none of these tests has a runner that goesred can drive: pytest, go test, cargo test, \
             node:test, vitest, jest or mocha; if one of the last three runs them, name it with --command"
        );
        let has_run =
            |group: &Group| group.first.results.values().any(|it| it.status != Status::Missing);
        for Group { launch, first, .. } in &self.groups {
            if self.groups.iter().any(|it| it.launch.kind == launch.kind && has_run(it)) {
                continue;
            }
            let name = launch.name();
            ensure!(
                first.exit != Exit::TimedOut,
                "{name} ran no test before the time ran out; raise --budget"
            );
            let said: Vec<&str> =
                first.broken.as_ref().unwrap_or(&first.output).trim().lines().collect();
            let quoted = said[said.len().saturating_sub(QUOTED_LINES)..]
                .iter()
                .map(|it| super::text::quoted(it));
            let quoted = quoted.collect::<Vec<_>>().join("\n  ");
            bail!(
                "{name} ran no test on the unchanged code; make the tests run, or name the runner with --command\n  {quoted}"
            );
        }
        Ok(())
    }

    /// Runs some subjects on the code that is on disk. Nothing if that does not build or import.
    pub fn run(&mut self, context: &Context, subjects: &[usize]) -> Result<Option<Results>> {
        let mut results = Results::new();
        for (index, members) in self.by_group(subjects) {
            let batch = self.groups[index].run(context, &cases(&self.subjects, &members))?;
            if batch.broken.is_some() {
                return Ok(None);
            }
            for member in members {
                let cases = &self.subjects[member].cases;
                let own = cases.iter().filter_map(|it| batch.results.get(it));
                let is_whole = own.clone().count() == cases.len();
                let worst = own.max_by_key(|it| it.status);
                let settled = worst.filter(|it| is_whole || it.status == Status::Failed);
                results.extend(settled.map(|it| (member, it.clone())));
            }
        }
        Ok(Some(results))
    }

    pub fn by_group(&self, subjects: &[usize]) -> BTreeMap<usize, Vec<usize>> {
        let mut groups: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (subject, group) in
            subjects.iter().filter_map(|it| Some((*it, self.subjects[*it].group?)))
        {
            groups.entry(group).or_default().push(subject);
        }
        groups
    }
}

impl Subject {
    fn new<'a>(
        path: &str,
        test: Option<&Test>,
        group: Option<usize>,
        results: impl IntoIterator<Item = (&'a Case, &'a CaseResult)>,
        absence: &str,
    ) -> Subject {
        let results: Vec<_> = results.into_iter().collect();
        let worst = results.iter().map(|it| it.1).max_by_key(|it| it.status);
        let first_run = TestRun {
            path: path.to_owned(),
            name: test
                .map(|it| &it.name)
                .or(worst.map(|it| &it.title))
                .cloned()
                .unwrap_or_default(),
            line: test.map_or(0, |it| it.line),
            status: worst.map_or(Status::Missing, |it| it.status),
            detail: worst
                .filter(|it| it.status != Status::Missing)
                .map_or(absence, |it| &it.detail)
                .to_owned(),
        };
        let cases = results
            .iter()
            .filter(|it| it.1.status == Status::Passed)
            .map(|it| it.0.clone())
            .collect();
        Subject { first_run, verdict: test.map(|it| it.verdict), group, cases }
    }
}

impl Group {
    /// Runs cases within limits that come from how long they first took.
    pub fn run(&mut self, context: &Context, cases: &[Case]) -> Result<Batch> {
        let times =
            || cases.iter().filter_map(|it| self.first.results.get(it)).map(|it| it.duration);
        let all: Duration = self.first.results.values().map(|it| it.duration).sum();
        let start = self.first.duration.saturating_sub(all);
        // Run alone, a test may inherit the work of the slowest, such as a shared fixture.
        let slowest = self.first.results.values().map(|it| it.duration).max().unwrap_or_default();
        let factor = if context.sources.is_traced() { TRACE_SLOWDOWN } else { 1 };
        let test = TEST_FLOOR + slowest * SLOWDOWN;
        let run = RUN_FLOOR + test + (start + times().sum()) * SLOWDOWN;
        // A hasty run that is cut short settles nothing, so its limit can be tight.
        let run =
            if context.stops_at_hang { run.min(RUN_FLOOR + self.first.duration) } else { run };
        run_all(
            context,
            self.runner.as_mut(),
            cases,
            Limits { run: run * factor, test: Some(test * factor) },
        )
    }
}

/// The cases of some subjects, sorted.
pub(super) fn cases(all: &[Subject], subjects: &[usize]) -> Vec<Case> {
    let cases: BTreeSet<&Case> = subjects.iter().flat_map(|it| &all[*it].cases).collect();
    cases.into_iter().cloned().collect()
}

/// Runs cases until each has a result, since one that ends or hangs its process hides the rest.
fn run_all(
    context: &Context,
    runner: &mut dyn Runner,
    cases: &[Case],
    limits: Limits,
) -> Result<Batch> {
    let mut whole = Batch::empty();
    let mut waiting = vec![cases.to_vec()];
    while let Some(cases) =
        waiting.pop().filter(|it| !it.is_empty() && !context.time_left().is_zero())
    {
        let mut batch = runner.run(context, Some(&cases), limits)?;
        if batch.broken.is_some() {
            return Ok(batch);
        }
        whole.trace += &batch.trace;
        let (count, mut hidden) = (cases.len(), Vec::new());
        for case in cases {
            match batch.results.remove(&case).filter(|it| it.status != Status::Missing) {
                Some(result) => whole.record(case, result),
                None => hidden.push(case),
            }
        }
        if context.stops_at_hang && batch.exit == Exit::TimedOut {
            whole.results.retain(|_, it| it.status != Status::TimedOut);
            break;
        } else if hidden.len() < count {
            waiting.extend(Some(hidden).filter(|it| !it.is_empty()));
        } else if count == 1 || batch.is_complete {
            hidden
                .into_iter()
                .for_each(|case| whole.record(case, CaseResult::cut_short(batch.exit)));
        } else {
            waiting.extend([hidden.split_off(count / 2), hidden]);
        }
    }
    Ok(whole)
}

/// The line of a runner's complaint that most likely says what is wrong.
fn gist(said: &str) -> String {
    let lines = || said.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('#'));
    let line = lines()
        .rfind(|it| it.contains("Error: "))
        .or(lines().find(|it| it.starts_with("error")))
        .or(lines().next());
    line.unwrap_or("the runner said nothing")
        .trim_start_matches("E  ")
        .trim()
        .chars()
        .take(200)
        .collect()
}
