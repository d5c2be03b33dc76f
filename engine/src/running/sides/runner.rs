//! Runs some of a change's tests on one side.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use goesred_grammars::Language;

use super::answer::Trials;
use super::reported::Runner;
use super::subjects::{Position, Subject, at};
use super::versions::{Age, Side};
use super::{Plan, Settings, stage};
use crate::documents::evidence::{File, Test, Verdict};
use crate::phrases::counted;
use crate::running::probe::plain::{self, Ending, Serial, Trial};
use crate::running::toolchain::{Launch, Project, Toolchain, Tree, family};

/// A test of a fix may never end on the old code. So the base's side may take so many times as long as
/// today's did, and so much more.
const MOST_SLOWDOWN: u32 = 10;
const GRACE: Duration = Duration::from_secs(60);

pub(super) struct Runs<'a> {
    plan: &'a Plan<'a>,
    project: &'a Project<'a>,
    settings: &'a Settings<'a>,
    /// No side may see what another left behind.
    tree: Option<Tree>,
    /// How long the new tests took on today's code.
    usual_time: Option<Duration>,
    /// Whether the runners may stay, which makes later runs cheap.
    is_warm: bool,
    /// The side that the copy holds.
    staged: Option<(Side, Serial)>,
}

/// What runs a test.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Way<'a> {
    /// One of the probe's own runners, for the language of this name.
    Driven(&'static str),
    /// A command that writes a report, started in this folder.
    Reported(&'static str, &'a str),
    /// The user's command.
    Given,
}

impl<'a> Runs<'a> {
    pub fn new(plan: &'a Plan, project: &'a Project, settings: &'a Settings) -> Runs<'a> {
        let tree = Tree::of(project, plan.versions.parts.keys().map(String::as_str));
        Runs { plan, project, settings, tree, usual_time: None, is_warm: true, staged: None }
    }

    /// Makes the copy hold one side, and nothing that a run has left.
    pub fn stage(&mut self, side: Side) -> Result<()> {
        self.tree.as_ref().map_or(Ok(()), Tree::restore)?;
        if !stage::write(self.project.copy, &self.plan.versions, side)? {
            self.project.executor.dismiss();
        }
        if self.staged.is_none_or(|(staged, _)| staged != side) {
            self.staged = Some((side, Serial::next()));
        }
        Ok(())
    }

    /// Runs the subjects that have a form on `side` and that `is_wanted` accepts. Gives each one's index.
    pub fn of(
        &mut self,
        side: Side,
        known: &[Trials],
        is_wanted: impl Fn(&Subject, &Trials) -> bool,
    ) -> Result<Vec<(usize, Trial)>> {
        let evidence = if side.forms == Age::Old { &self.plan.before } else { self.plan.after };
        let mut chosen: Vec<(Position, usize)> = Vec::new();
        for (index, (subject, trials)) in self.plan.subjects.iter().zip(known).enumerate() {
            let position = if side.forms == Age::Old { subject.old } else { subject.new };
            chosen.extend(
                position.filter(|_| is_wanted(subject, trials)).map(|position| (position, index)),
            );
        }
        if chosen.is_empty() {
            return Ok(Vec::new());
        }
        chosen.sort_unstable();
        self.settings.progress.set_message(format!(
            "running {} {}",
            counted(chosen.len(), "test"),
            doing(side)
        ));
        // What accuses a test is confirmed by a new process.
        self.is_warm &= !matches!((side, self.staged), (Side::OLD_FORM, Some((Side::OLD_FORM, _))));
        self.stage(side)?;

        let (mut trials, mut ways) = (Vec::new(), BTreeMap::<Way, Vec<(Position, usize)>>::new());
        for (position, index) in chosen {
            let (file, test) = at(evidence, position);
            // A runner that is given a test's file or class may run it despite its own settings.
            if test.verdict == Verdict::Uncollected || !self.project.copy.join(&file.path).exists()
            {
                trials.push((index, Ending::Absent.into()));
            } else {
                ways.entry(self.way(file)).or_default().push((position, index));
            }
        }
        let start = Instant::now();
        let project = Project { evidence, ..*self.project };
        for (way, members) in ways {
            let tests: Vec<(&File, &Test)> =
                members.iter().map(|(position, _)| at(evidence, *position)).collect();
            let ran = self.run(&project, side, &way, &tests).unwrap_or_else(|cause| {
                vec![Ending::Unrun(format!("{cause:#}")).into(); tests.len()]
            });
            trials.extend(members.iter().map(|(_, index)| *index).zip(ran));
        }
        if side == Side::TODAY {
            self.usual_time = Some(start.elapsed());
        }
        for (_, trial) in &mut trials {
            let blames_budget =
                matches!(&trial.ending, Ending::Unrun(said) if said.contains("--budget"));
            if blames_budget && Instant::now() < self.settings.deadline {
                trial.ending = Ending::Unrun(format!(
                    "the run took over {MOST_SLOWDOWN} times as long as on today's code"
                ));
            }
        }
        Ok(trials)
    }

    fn way<'f>(&self, file: &'f File) -> Way<'f> {
        if self.settings.report.is_some() {
            return Way::Given;
        }
        match Runner::of(self.project.copy, file) {
            Some((runner, folder)) => Way::Reported(&runner.name, folder),
            None => Way::Driven(family(&file.path).map_or("", Language::name)),
        }
    }

    fn run(
        &mut self,
        project: &Project,
        side: Side,
        way: &Way,
        tests: &[(&File, &Test)],
    ) -> Result<Vec<Trial>> {
        let (now, mut deadline) = (Instant::now(), self.settings.deadline);
        anyhow::ensure!(now < deadline, "the time ran out; raise --budget");
        // Only a run of today's side says how long the tests take, and a gone test was not in it.
        if let Some(usual) =
            self.usual_time.filter(|_| std::ptr::eq(project.evidence, self.plan.after))
        {
            deadline = deadline.min(now + usual * MOST_SLOWDOWN + GRACE);
        }
        match way {
            Way::Driven(_) if side == Side::TODAY => self.run_today(project, tests, deadline),
            Way::Driven(_) => plain::run(project, tests, deadline, self.warmth()),
            Way::Reported(name, folder) => {
                Runner::named(name).run(project, folder, tests, deadline)
            }
            Way::Given => Runner::given(self.settings.report.unwrap_or_default())
                .run(project, "", tests, deadline),
        }
    }

    fn warmth(&self) -> Option<Serial> {
        self.staged.filter(|_| self.is_warm).map(|(_, serial)| serial)
    }

    /// A runner that stays may itself be why a test fails. So it serves the other sides only if all
    /// is green in it today.
    fn run_today(
        &mut self,
        project: &Project,
        tests: &[(&File, &Test)],
        deadline: Instant,
    ) -> Result<Vec<Trial>> {
        let can_stay = matches!(
            Toolchain::of_path(&tests[0].0.path),
            Some(Toolchain::Node | Toolchain::Python)
        );
        if can_stay && self.is_warm {
            let trials = plain::run(project, tests, deadline, self.warmth())?;
            let is_doubtful = |((file, _), trial): (&(&File, &Test), &Trial)| {
                !matches!(trial.ending, Ending::Passed | Ending::Skipped | Ending::Absent)
                    && Launch::of(project, file).is_some()
            };
            if !tests.iter().zip(&trials).any(is_doubtful) || Instant::now() >= deadline {
                return Ok(trials);
            }
            self.is_warm = false;
            self.stage(Side::TODAY)?;
        }
        plain::run(project, tests, deadline, None)
    }
}

fn doing(side: Side) -> &'static str {
    match (side.forms, side.product) {
        (Age::New, Age::New) => "on today's code",
        (Age::New, Age::Old) => "on the base's code",
        (Age::Old, Age::New) => "in the old form, on today's code",
        (Age::Old, Age::Old) => "in the old form, on the base's code",
    }
}
