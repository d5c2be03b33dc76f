//! The tests to probe, joined to their runners by a first run of them all.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::Context;
use super::group::Group;
use super::schedule::{Ending, Results, TestId};
use super::{Exit, Status, TestRun, Usage, locked, set_up};
use crate::documents::evidence::{File, Test, Verdict};
use crate::running::confinement::Refusal;
use crate::running::toolchain::{Case, CaseResult, Launch, Manner, Toolchain};
use crate::secrets;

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

#[derive(Default)]
pub(super) struct Suite {
    /// By path and line.
    pub subjects: Vec<Subject>,
    pub groups: Vec<Group>,
    /// What each test used in a process of its own, where that was measured.
    usage_alone: Mutex<BTreeMap<TestId, Usage>>,
}

/// What running some tests gave.
#[derive(Default)]
pub(super) struct Run {
    /// Nothing if the code does not build or import. A hasty run may leave tests out.
    pub results: Option<Results>,
    pub output: String,
    pub trace: String,
    pub usage: Option<Usage>,
    pub refusals: BTreeSet<Refusal>,
}

type Tests<'a> = [(&'a File, &'a Test)];

impl Suite {
    pub fn run_unchanged(context: &Context, tests: &Tests) -> Result<Suite> {
        Suite::start(context, tests, Group::run_unchanged)
    }

    /// Also traces the tests, and takes out the switches that do not build.
    pub fn run_switched(context: &Context, tests: &Tests) -> Result<Suite> {
        let suite = Suite::start(context, tests, Group::run_switched)?;
        suite.ensure_something_ran()?;
        Ok(suite)
    }

    fn start(
        context: &Context,
        tests: &Tests,
        run: fn(&Context, Launch, &Tests) -> Result<Group>,
    ) -> Result<Suite> {
        let mut suite = Suite::default();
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
        let names: BTreeSet<_> = launches.keys().map(|launch| launch.name).collect();
        ensure!(
            context.project.command.is_none() || names.len() < 2,
            "--command names one runner, and these tests need {}; give the paths of one of them",
            Vec::from_iter(names).join(" and ")
        );
        for (launch, tests) in launches {
            suite.add(context, run(context, launch, &tests)?, &tests);
        }
        suite.subjects.sort_by(|left, right| {
            (&left.first_run.path, left.first_run.line)
                .cmp(&(&right.first_run.path, right.first_run.line))
        });
        Ok(suite)
    }

    fn add(&mut self, context: &Context, group: Group, tests: &[(&File, &Test)]) {
        let (index, ran) = (Some(self.groups.len()), &group.first.results);
        let absence = match &group.first.broken {
            _ if group.first.exit == Exit::TimedOut => "the time ran out before it ran".to_owned(),
            // Where other tests ran, any of those may be the one that was refused.
            Some(said) if !group.first.refusals.is_empty() && !ran.is_empty() => format!(
                "it does not build or import: {}; the run is confined, and {}",
                gist(said),
                Refusal::listed(&group.first.refusals)
            ),
            Some(said) if !group.first.refusals.is_empty() => {
                format!("{} ({})", Refusal::listed(&group.first.refusals), gist(said))
            }
            Some(said) => format!("it does not build or import: {}", gist(said)),
            None => format!("{} did not run it", group.launch.name),
        };
        // A Rust target holds the tests of many files, and those that a macro of another module makes.
        let mut unknown: BTreeSet<&Case> = BTreeSet::new();
        let is_rust = group.launch.toolchain == Toolchain::Rust;
        if is_rust {
            unknown.extend(ran.keys());
            for file in
                context.project.evidence.files.iter().filter(|file| file.path.ends_with(".rs"))
            {
                for case in group.runner.identify(file, ran).iter().flatten() {
                    unknown.remove(case);
                }
            }
        }
        for case in unknown {
            self.subjects.push(Subject::new(
                &case.unit,
                None,
                index,
                [(case, &ran[case])],
                &absence,
            ));
        }
        for chosen in tests.chunk_by(|left, right| left.0.path == right.0.path) {
            let file = chosen[0].0;
            let identified = group.runner.identify(file, ran);
            let known: BTreeSet<&Case> = identified.iter().flatten().collect();
            let is_stranger = |(case, result): &(&Case, &CaseResult)| {
                !is_rust
                    && case.unit == file.path
                    && !result.title.is_empty()
                    && !known.contains(case)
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
    fn ensure_something_ran(&self) -> Result<()> {
        ensure!(
            !self.groups.is_empty(),
            "none of these tests has a runner that goesred can drive: pytest, unittest, go test, cargo test, \
             node:test, vitest, jest or mocha; if one of the last three runs them, name it with --command"
        );
        let has_run =
            |group: &Group| group.first.results.values().any(|it| it.status != Status::Missing);
        for Group { launch, first, .. } in &self.groups {
            if self.groups.iter().any(|it| it.launch.name == launch.name && has_run(it)) {
                continue;
            }
            let name = launch.name;
            ensure!(
                first.exit != Exit::TimedOut,
                "{name} ran no test before the time ran out; raise --budget"
            );
            let mut said = secrets::masked(first.broken.as_ref().unwrap_or(&first.output).trim());
            if !first.refusals.is_empty() {
                said += &format!("\nIt is confined, and {}.", Refusal::listed(&first.refusals));
            }
            let said: Vec<&str> = said.lines().collect();
            let quoted = said[said.len().saturating_sub(QUOTED_LINES)..]
                .iter()
                .map(|it| crate::report::printable(it));
            let quoted = quoted.collect::<Vec<_>>().join("\n  ");
            bail!(
                "{name} ran no test on the unchanged code; make the tests run, or name the runner with --command\n  {quoted}"
            );
        }
        Ok(())
    }

    /// Runs some tests on the code that is on disk.
    pub fn run(&self, context: &Context, tests: &[TestId]) -> Result<Run> {
        let mut run = Run::default();
        let mut results = Results::new();
        for (index, members) in self.by_group(tests) {
            let cases: BTreeSet<&Case> =
                members.iter().flat_map(|it| &self.subjects[it.0].cases).collect();
            let cases = cases.into_iter().cloned().collect();
            let batch = self.groups[index].run(context, cases, self.usage_of(&members))?;
            if let Some(said) = batch.broken {
                return Ok(Run { output: said, ..run });
            }
            for member in members {
                let cases = &self.subjects[member.0].cases;
                let own = cases.iter().filter_map(|it| batch.results.get(it));
                let is_whole = own.clone().count() == cases.len();
                // A test has passed only if every case of it has.
                let worst = own.max_by_key(|it| {
                    (it.status > Status::Missing, it.status != Status::Passed, it.status)
                });
                let settled = worst.filter(|it| is_whole || it.status >= Status::TimedOut);
                let subject = &self.subjects[member.0];
                results.extend(settled.map(|result| (member, subject.ending(context, result))));
            }
            run.output += &batch.output;
            run.trace += &batch.trace;
            run.usage = batch.usage;
            run.refusals.extend(batch.refusals);
        }
        Ok(Run { results: Some(results), ..run })
    }

    pub fn note_usage_alone(&self, test: TestId, usage: Option<Usage>) {
        locked(&self.usage_alone).extend(usage.map(|it| (test, it)));
    }

    /// What one process needs for all these tests, if each was measured alone.
    fn usage_of(&self, tests: &[TestId]) -> Option<Usage> {
        let alone = locked(&self.usage_alone);
        // The quickest test is little but the start of a process, which they would share.
        let start = alone.values().map(|it| it.busy).min()?;
        let add = |sum: Usage, test| {
            alone.get(test).map(|it| sum + Usage { busy: it.busy - start, ..*it })
        };
        tests.iter().try_fold(Usage { busy: start, ..Usage::default() }, add)
    }

    /// How long it takes, with no start of a runner unless it was measured alone.
    pub fn cost(&self, test: TestId) -> Duration {
        let subject = &self.subjects[test.0];
        let results = subject
            .group
            .iter()
            .flat_map(|it| subject.cases.iter().map(|case| &self.groups[*it].first.results[case]));
        locked(&self.usage_alone)
            .get(&test)
            .map_or_else(|| results.map(|it| it.duration).sum(), |it| it.busy)
    }

    pub fn manner(&self, subject: &Subject) -> Option<Manner> {
        subject.group.map(|it| self.groups[it].runner.manner())
    }

    /// Whether the time ran out in a first run, so that what some tests reach is not known.
    pub fn is_cut_short(&self) -> bool {
        self.groups.iter().any(|group| group.first.exit == Exit::TimedOut)
    }

    /// What the confinement kept the first runs from doing.
    pub fn refusals(&self) -> BTreeSet<&Refusal> {
        self.groups.iter().flat_map(|group| &group.first.refusals).collect()
    }

    pub fn by_group(&self, tests: &[TestId]) -> BTreeMap<usize, Vec<TestId>> {
        let mut groups: BTreeMap<usize, Vec<TestId>> = BTreeMap::new();
        for (test, group) in tests.iter().filter_map(|it| Some((*it, self.subjects[it.0].group?))) {
            groups.entry(group).or_default().push(test);
        }
        groups
    }
}

impl Subject {
    /// Whether the scan found no live check in it.
    pub fn is_suspect(&self) -> bool {
        matches!(self.verdict, Some(Verdict::Hollow | Verdict::Placeholder))
    }

    fn ending(&self, context: &Context, result: &CaseResult) -> Ending {
        let is_in_set_up = result.status == Status::Failed
            && result.failed_at.as_ref().is_some_and(|place| set_up::holds(context, self, place));
        let status = if is_in_set_up { Status::Crashed } else { result.status };
        Ending { status, detail: result.detail.clone() }
    }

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

/// The line of a runner's complaint that most likely says what is wrong.
fn gist(said: &str) -> String {
    let said = secrets::masked(&anstream::adapter::strip_str(said).to_string());
    // Go and Jest start with a heading.
    let lines = || {
        said.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(['#', '●']))
    };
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
