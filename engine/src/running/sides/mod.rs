//! Both sides of a change: runs the tests that it touched, in their old and new forms, on the old and
//! the new product.
//!
//! An honest change of behaviour gives a test that fails on the old product. A test whose old form
//! fails on the new product, and whose new form passes on both, was bent to be green.

mod affected;
mod answer;
pub(crate) mod digest;
mod findings;
mod gradle;
mod kinship;
mod reported;
mod runner;
mod splice;
mod stage;
mod subjects;
mod versions;

use std::path::Path;
use std::time::Instant;

use answer::Trials;
use anyhow::Result;
use goesred_grammars::mutation;
use indicatif::ProgressBar;
use kinship::Kinship;
use runner::Runs;
use subjects::Subject;
use versions::{Side, Versions};

use super::probe::plain::Ending;
use super::probe::{Goal, ProbedTest, Request, TestResult};
use super::toolchain::Project;
use crate::documents::evidence::{Evidence, Verdict};
use crate::input::files::Selection;
use crate::running::probe::changed::{Answer, ChangedTest};
use crate::scanning::gate::Change;
use crate::scanning::scan::{Scan, Scanner};

/// What is to be run for one change. Nothing has been run yet.
pub(crate) struct Plan<'a> {
    change: &'a Change,
    scanner: &'a Scanner,
    versions: Versions<'a>,
    /// The files whose tests may be affected, in the base and now.
    before: Evidence,
    after: &'a Evidence,
    subjects: Vec<Subject>,
}

/// How the tests are to be run.
pub(crate) struct Settings<'a> {
    /// Where the user's command writes its report, from the project's root.
    pub report: Option<&'a str>,
    pub deadline: Instant,
    pub progress: &'a ProgressBar,
}

/// What was read of a change, and what was run.
pub(crate) struct BothSides {
    /// The gate's evidence, with a finding for each test that was made green.
    pub read: Evidence,
    pub tests: Vec<ChangedTest>,
    /// How many more were added or edited, and are skipped or left out here.
    pub idle: usize,
}

impl<'a> Plan<'a> {
    /// `after` is a scan of all of the changed tree at `root`. Only the tests in files that
    /// `is_chosen` accepts are run. Must be called inside [`Options::on_threads`](crate::Options::on_threads).
    pub fn new(
        root: &Path,
        change: &'a Change,
        scanner: &'a Scanner,
        after: &'a Evidence,
        is_chosen: impl Fn(&str) -> bool,
    ) -> Result<Plan<'a>> {
        let scan_base = |targets: Vec<String>| {
            let selection = Selection { targets, base: String::new() };
            Scan { with_digests: false, ..scanner.scan(change.base(), &selection) }.run()
        };
        let changed = versions::changed_paths(root, change)?;
        let touched = scan_base(changed.clone());
        let versions = Versions::of(root, change, scanner, changed, [&touched, after])?;
        let reshaped = affected::test_files(change, &versions, [&touched, after]);
        let holders = versions.forms().map(String::from).chain(reshaped.iter().cloned());
        let mut holders: Vec<String> = holders.filter(|path| is_chosen(path)).collect();
        holders.sort();
        holders.dedup();
        let before = scan_base(holders.clone());
        let subjects = subjects::find(change, [&before, after], &holders, &reshaped);
        Ok(Plan { change, scanner, versions, before, after, subjects })
    }

    pub fn is_empty(&self) -> bool {
        self.subjects.is_empty()
    }

    /// Whether any test could have been made green.
    pub fn has_old_forms(&self) -> bool {
        self.subjects.iter().any(|subject| subject.old.is_some())
    }

    /// Runs each side only for the tests whose answer depends on it, and repeats what failed.
    /// It leaves today's code in the copy.
    pub fn run(&self, project: &Project, settings: &Settings) -> Result<Vec<Trials>> {
        let mut runs = Runs::new(self, project, settings);
        let mut all = vec![Trials::default(); self.subjects.len()];

        for (index, trial) in runs.of(Side::TODAY, &all, |_, _| true)? {
            all[index].today = Some(trial);
        }
        if self.versions.changes_product() {
            for (index, trial) in runs.of(Side::ON_BASE, &all, |_, trials| trials.passes_today())? {
                all[index].on_base = Some(trial);
            }
            for (index, trial) in
                runs.of(Side::ON_BASE, &all, |_, trials| trials.fails_on_base())?
            {
                all[index].is_flaky |= trial.ending == Ending::Passed;
            }
        } else {
            all.iter_mut().for_each(|trials| trials.on_base.clone_from(&trials.today));
        }
        for (index, trial) in runs.of(Side::OLD_FORM, &all, |_, trials| !trials.fails_on_base())? {
            all[index].old_form = Some(trial);
        }
        for (index, trial) in runs.of(Side::OLD_FORM, &all, |_, trials| trials.is_suspect())? {
            all[index].is_flaky |= !matches!(trial.ending, Ending::Failed(_));
            all[index]
                .old_form
                .iter_mut()
                .for_each(|first| first.refusal.clone_from(&trial.refusal));
        }
        // Where the base's code may not be what ran, a test that is red there too proves nothing.
        let needs_control = |subject: &Subject, trials: &Trials| {
            trials.is_suspect()
                && self.versions.may_run_stale_code(subject.path([&self.before, self.after]))
        };
        for (index, trial) in runs.of(Side::BASE, &all, needs_control)? {
            all[index].control = Some(trial);
        }
        runs.stage(Side::TODAY)?;
        Ok(all)
    }

    /// Sets the results of [`Plan::run`] beside what the gate reads in the change.
    pub fn conclude(&self, trials: &[Trials], mut read: Evidence) -> BothSides {
        let sides = [&self.before, self.after];
        let mut answers: Vec<Option<ChangedTest>> = self
            .subjects
            .iter()
            .zip(trials)
            .map(|(subject, trials)| answer::of(subject, trials, sides))
            .collect();

        let has_answer = |answers: &[Option<ChangedTest>], wanted| -> Vec<usize> {
            (0..answers.len())
                .filter(|at| answers[*at].as_ref().is_some_and(|test| test.answer == wanted))
                .collect()
        };
        let (accused, catchers) =
            (has_answer(&answers, Answer::MadeGreen), has_answer(&answers, Answer::CatchesChange));
        if !accused.is_empty() && !catchers.is_empty() {
            let kinship = Kinship::of(self);
            for index in accused {
                let is_running = trials[index].passes_today();
                let heir =
                    catchers.iter().map(|at| &self.subjects[*at]).find(
                        |catcher| match is_running {
                            true => kinship.took_the_check(&self.subjects[index], catcher),
                            false => kinship.reach_the_same_code(&self.subjects[index], catcher),
                        },
                    );
                if let Some((test, (_, heir))) =
                    answers[index].as_mut().zip(heir.and_then(|heir| heir.now(sides)))
                {
                    test.answer = if is_running { Answer::PassesOnBoth } else { Answer::Removed };
                    (test.failed_check, test.detail) =
                        (false, format!("`{}` catches the change in its place", heir.name));
                }
            }
        }

        for (subject, test) in self.subjects.iter().zip(&mut answers) {
            if let Some(test) = test.as_mut().filter(|test| test.answer == Answer::MadeGreen) {
                findings::add(self, subject, test, &mut read);
            }
        }
        let is_idle = |(subject, test): &(&Subject, &Option<ChangedTest>)| {
            test.is_none() && subject.is_written_anew()
        };
        let idle = self.subjects.iter().zip(&answers).filter(is_idle).count();
        let mut tests: Vec<ChangedTest> = answers.into_iter().flatten().collect();
        tests.sort_by(|left, right| (&left.path, left.line).cmp(&(&right.path, right.line)));
        BothSides { read, tests, idle }
    }
}

impl BothSides {
    /// Takes the tests that need no mutant, or can have none, out of `request`. Gives the results of
    /// those whose check failed on the base's code.
    pub fn settle(&self, evidence: &Evidence, request: &mut Request) -> Vec<ProbedTest> {
        let mut proofs = Vec::new();
        request.tests.retain(|(path, _)| mutation::has_mutants(path));
        let has_proof =
            |test: &&ChangedTest| test.answer == Answer::CatchesChange && test.failed_check;
        for ChangedTest { path, name, line, detail, .. } in self.tests.iter().filter(has_proof) {
            // One that reads the source fails on any edit, which only a harmless one can show.
            let is_sound = versions::tests_in(evidence, path).iter().any(|test| {
                test.line == *line
                    && test.verdict == Verdict::Checked
                    && test.findings.iter().all(|finding| finding.rule != "reads-source")
            });
            if is_sound
                && request.goal == Goal::EachTest
                && request.tests.remove(&(path.clone(), *line))
            {
                proofs.push(ProbedTest {
                    path: path.clone(),
                    name: name.clone(),
                    line: *line,
                    verdict: Some(Verdict::Checked),
                    result: TestResult::GoesRed,
                    reason: None,
                    cause: None,
                    detail: detail.clone(),
                    mutant: None,
                    mutants_tried: 0,
                    mutants_left: 0,
                    reached: Vec::new(),
                    suppressed: None,
                });
            }
        }
        proofs
    }

    /// Gives every path as the user sees it.
    pub fn rename(&mut self, renamed: impl Fn(&str) -> String) {
        let tests = self.tests.iter_mut().map(|test| &mut test.path);
        let files = self.read.files.iter_mut().map(|file| &mut file.path);
        let unread = self.read.unread.iter_mut().map(|file| &mut file.path);
        tests.chain(files).chain(unread).for_each(|path| *path = renamed(path));
    }
}
