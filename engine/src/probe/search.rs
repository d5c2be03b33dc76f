//! Chooses which mutant to try next, and on which tests.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::{Result, bail};

use super::reach::{self, Reach};
use super::runners::{CaseResult, Context};
use super::sources::{Site, Version};
use super::suite::{Results, Suite};
use super::{Reason, Request, Status};
use crate::report::counted;

/// What is known of one subject.
#[derive(Default)]
pub(super) struct Standing {
    /// Unknown until it has been traced.
    pub reach: Option<Reach>,
    /// The mutant on which one of its checks failed twice.
    pub proof: Option<Site>,
    /// Why its failures earn nothing, with what the runner said.
    pub discredit: Option<(Reason, String)>,
}

/// What running tests on one mutant gave.
#[derive(Default)]
pub(super) struct Trial {
    pub is_unviable: bool,
    pub results: Results,
}

pub(super) struct Search<'a> {
    pub context: &'a Context<'a>,
    pub request: &'a Request,
    pub suite: Suite,
    /// One for each subject.
    pub standings: Vec<Standing>,
    pub trials: BTreeMap<Site, Trial>,
    /// Each set of subjects that was run together and earned some of them their proof.
    proving_runs: BTreeSet<Vec<usize>>,
}

impl<'a> Search<'a> {
    pub fn new(context: &'a Context<'a>, request: &'a Request, suite: Suite) -> Search<'a> {
        let standings = suite.subjects.iter().map(|_| Standing::default()).collect();
        Search {
            context,
            request,
            suite,
            standings,
            trials: BTreeMap::new(),
            proving_runs: BTreeSet::new(),
        }
    }

    pub fn run(&mut self) -> Result<()> {
        let sources = self.context.sources;
        self.request.progress.set_message("trying a harmless edit");
        self.control(self.context, [self.open()])?;
        self.trace()?;

        if self.request.every_mutant {
            for site in sources.sites() {
                let reaching = self.reaching(self.candidates(), site, |it| &it.all);
                self.try_mutant(self.context, site, &reaching)?;
            }
        } else {
            let (coarse, fine): (Vec<_>, Vec<_>) =
                sources.sites().partition(|it| sources.mutant(*it).operator.is_coarse());
            let traced = self.open().len();
            // A mutant that deadlocks costs a time-out for each test, so it waits for the last pass.
            let hasty = &Context { stops_at_hang: true, ..*self.context };
            self.try_on_open_tests(hasty, &coarse, |it| &it.own)?;
            // Without the other tests, no cache that they filled hides what these run.
            if self.open().len() < traced {
                self.trace()?;
            }
            self.try_on_open_tests(hasty, &coarse, |it| &it.own)?;
            self.try_on_open_tests(hasty, &fine, |it| &it.own)?;
            self.try_on_open_tests(self.context, &[coarse, fine].concat(), |it| &it.all)?;
        }

        // A proof needs its control, so this may go on past the budget.
        self.request.progress.set_message("checking that the mutants were the cause");
        let grace = (self.request.budget / 2).max(Duration::from_secs(60));
        let context = Context { deadline: self.context.deadline + grace, ..*self.context };
        let runs = std::mem::take(&mut self.proving_runs);
        self.control(&context, runs)
    }

    /// The subjects that passed on the unchanged code, and are still trusted.
    pub fn candidates(&self) -> Vec<usize> {
        let is_candidate = |it: &usize| {
            self.suite.subjects[*it].first_run.status == Status::Passed
                && self.standings[*it].discredit.is_none()
        };
        (0..self.standings.len()).filter(is_candidate).collect()
    }

    /// The candidates that have not gone red yet.
    fn open(&self) -> Vec<usize> {
        self.candidates().into_iter().filter(|it| self.standings[*it].proof.is_none()).collect()
    }

    /// Those of `subjects` that reach a mutant and have not been run on it.
    pub fn reaching(
        &self,
        mut subjects: Vec<usize>,
        site: Site,
        scopes: fn(&Reach) -> &BTreeSet<usize>,
    ) -> Vec<usize> {
        let (scope, trial) = (self.context.sources.scope_of(site), self.trials.get(&site));
        subjects.retain(|subject| {
            self.standings[*subject].reach.as_ref().is_none_or(|it| scopes(it).contains(&scope))
                && trial.is_none_or(|it| !it.is_unviable && !it.results.contains_key(subject))
        });
        subjects
    }

    fn is_out_of_time(&self) -> bool {
        self.context.time_left().is_zero()
    }

    fn trace(&mut self) -> Result<()> {
        let open = self.open();
        if open.is_empty() || self.is_out_of_time() {
            return Ok(());
        }
        self.request.progress.set_message(format!("tracing {}", counted(open.len(), "test")));
        for (subject, reach) in reach::trace(self.context, &mut self.suite, &open)? {
            self.standings[subject].reach = Some(reach);
        }
        Ok(())
    }

    /// Goes through the operators in order. Within one, it starts where the open tests have the
    /// fewest other places to go, since that is most likely what they are about.
    fn try_on_open_tests(
        &mut self,
        context: &Context,
        sites: &[Site],
        scopes: fn(&Reach) -> &BTreeSet<usize>,
    ) -> Result<()> {
        let sources = self.context.sources;
        let mut by_operator: BTreeMap<_, BTreeMap<usize, Vec<Site>>> = BTreeMap::new();
        for site in sites {
            let by_scope = by_operator.entry(sources.mutant(*site).operator).or_default();
            by_scope.entry(sources.scope_of(*site)).or_default().push(*site);
        }
        for mut by_scope in by_operator.into_values() {
            while !self.is_out_of_time() {
                let mut interest: BTreeMap<usize, f64> = BTreeMap::new();
                for reach in
                    self.open().into_iter().filter_map(|it| self.standings[it].reach.as_ref())
                {
                    let left: Vec<_> =
                        scopes(reach).iter().filter(|it| by_scope.contains_key(it)).collect();
                    left.iter().for_each(|scope| {
                        *interest.entry(**scope).or_default() += 1.0 / left.len() as f64
                    });
                }
                let Some((scope, _)) =
                    interest.into_iter().max_by(|left, right| left.1.total_cmp(&right.1))
                else {
                    break;
                };
                for site in by_scope.remove(&scope).unwrap_or_default() {
                    self.try_mutant(context, site, &self.reaching(self.open(), site, scopes))?;
                }
            }
        }
        Ok(())
    }

    fn try_mutant(&mut self, context: &Context, site: Site, subjects: &[usize]) -> Result<()> {
        if subjects.is_empty() || self.is_out_of_time() {
            return Ok(());
        }
        self.show_progress(site);
        self.context.sources.write(Version::Mutated(site))?;
        let results = self.suite.run(context, subjects)?;
        let has_failed = |results: &Option<Results>, subject: &usize| {
            results
                .as_ref()
                .and_then(|it| it.get(subject))
                .is_some_and(|it| it.status == Status::Failed)
        };
        let red: Vec<usize> =
            self.open().into_iter().filter(|it| has_failed(&results, it)).collect();
        let again = self.suite.run(self.context, &red)?;
        // A run that the budget cut short says nothing about the mutant.
        if self.is_out_of_time() {
            return Ok(());
        }
        for subject in &red {
            match again.as_ref().and_then(|it| it.get(subject)).map(|it| it.status) {
                Some(Status::Failed) => self.standings[*subject].proof = Some(site),
                Some(Status::Passed) => {
                    let detail = "on one mutant it failed, and then passed".to_owned();
                    self.standings[*subject].discredit = Some((Reason::Flaky, detail));
                }
                _ => {}
            }
        }
        self.proving_runs.extend(Some(red).filter(|it| !it.is_empty()));
        let trial = self.trials.entry(site).or_default();
        trial.is_unviable = results.is_none() && trial.results.is_empty();
        let unable =
            || subjects.iter().map(|it| (*it, CaseResult::new(Status::Skipped, ""))).collect();
        trial.results.append(&mut results.unwrap_or_else(unable));
        Ok(())
    }

    /// Runs each set of subjects on a harmless edit, and discredits those that do not pass.
    fn control(
        &mut self,
        context: &Context,
        runs: impl IntoIterator<Item = Vec<usize>>,
    ) -> Result<()> {
        let is_red = |result: &CaseResult| result.status > Status::Passed;
        let mut suspects = Vec::new();
        context.sources.write(Version::Harmless)?;
        for subjects in runs {
            let results = self.suite.run(context, &subjects)?;
            match results {
                _ if context.time_left().is_zero() => {
                    subjects.iter().for_each(|it| self.standings[*it].proof = None)
                }
                Some(results) if !results.values().any(is_red) => {}
                _ => suspects.push((subjects, results)),
            }
        }
        for (subjects, on_edit) in suspects {
            let on_edit = match on_edit {
                Some(results) => results,
                None => self.run_file_by_file(context, &subjects)?,
            };
            context.sources.write(Version::Original)?;
            let Some(unchanged) = self.suite.run(context, &subjects)? else {
                bail!(
                    "the unchanged code no longer builds or imports; does a test change the project's files?"
                );
            };
            for (subject, result) in on_edit.into_iter().filter(|it| is_red(&it.1)) {
                let is_steady =
                    unchanged.get(&subject).is_some_and(|it| it.status == Status::Passed);
                let reason = if is_steady { Reason::ReadsSource } else { Reason::Flaky };
                self.standings[subject].discredit.get_or_insert((reason, result.detail));
            }
        }
        Ok(())
    }

    /// Finds the test files that a harmless edit keeps from loading.
    fn run_file_by_file(&mut self, context: &Context, subjects: &[usize]) -> Result<Results> {
        context.sources.write(Version::Harmless)?;
        let path = |it: &usize| &self.suite.subjects[*it].first_run.path;
        let files: Vec<&[usize]> =
            subjects.chunk_by(|left, right| path(left) == path(right)).collect();
        let mut results = Results::new();
        for subjects in files {
            let broken = CaseResult::new(Status::Crashed, "it does not build or import");
            let all_broken = || subjects.iter().map(|it| (*it, broken.clone())).collect();
            results.append(&mut self.suite.run(context, subjects)?.unwrap_or_else(all_broken));
        }
        Ok(results)
    }

    fn show_progress(&self, site: Site) {
        let (progress, sources) = (&self.request.progress, self.context.sources);
        let (done, total, unit) = match self.request.every_mutant {
            true => (
                sources.sites().take_while(|it| *it < site).count(),
                sources.sites().count(),
                "mutants",
            ),
            false => (self.standings.len() - self.open().len(), self.standings.len(), "tests"),
        };
        let path = crate::report::printable(&sources.files[site.file].path);
        progress.set_length(total as u64);
        progress.set_position(done as u64);
        progress.set_message(format!(
            "{done}/{total} {unit} done, trying {path}:{}",
            sources.mutant(site).line
        ));
    }
}
