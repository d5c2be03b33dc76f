//! The passes over the mutants, cheapest first. They repeat until none finds anything to run.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use goesred_grammars::mutation::Placement;

use super::{Ending, Goal, Job, Nearness, Schedule, Site, Standing, Task, TestId};
use crate::running::toolchain::{Pace, Status};

/// The first run on a mutant takes up to this many of the tests that killed its neighbours.
const MOST_FAVOURITES: usize = 3;
/// Each later run takes this many times the tests that have failed to kill it.
const GROWTH: usize = 10;
/// For fewer mutants, a run that may fail and so say nothing is not worth its cost.
const LEAST_TOGETHER: usize = 8;
const MOST_WITHOUT_TURNS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pass {
    /// For every switch, the tests until one fails. For a ranking, each file's until a check does.
    Kill,
    /// Each likely fake on all its coarse mutants at once, for as long as it passes. An emptied
    /// function hides those that it calls, so it takes a run or two for each level of calls.
    Together,
    /// The start of each slow open test, on the switches that it passes itself.
    Glance,
    /// The open tests, on the switches that they pass themselves.
    Own,
    /// Each open test alone, so that no cache which another filled hides what it runs.
    Retrace,
    /// The open tests, on all the other switches that may bear on them.
    Rest,
    /// Each open test once more on a mutant that hung it.
    Patient,
    Control,
    /// The mutants that cost a build each.
    Rewrite,
}

impl Pass {
    pub const ALL: [Pass; 9] = [
        Pass::Kill,
        Pass::Together,
        Pass::Glance,
        Pass::Own,
        Pass::Retrace,
        Pass::Rest,
        Pass::Patient,
        Pass::Control,
        Pass::Rewrite,
    ];
}

/// Which tests the passes are for. Each turn takes in those of the one before.
#[derive(Clone, Copy)]
pub(super) enum Turn {
    /// The likely fakes. They are what a probe is for, and would be the last to be decided.
    Suspects,
    Quick,
    All,
}

impl Turn {
    pub fn first(goal: Goal, standings: &[Standing]) -> Turn {
        // Among few tests the budget is in no danger, and one run on a mutant can serve them all.
        let is_large = standings.len() > MOST_WITHOUT_TURNS;
        if goal == Goal::EachTest && is_large { Turn::Suspects } else { Turn::Quick }
    }

    pub fn next(self) -> Option<Turn> {
        match self {
            Turn::Suspects => Some(Turn::Quick),
            Turn::Quick => Some(Turn::All),
            Turn::All => None,
        }
    }
}

impl Schedule {
    /// The mutants that a pass looks at, in order.
    pub(super) fn sites_for(&self, pass: Pass) -> VecDeque<Site> {
        let mut sites: Vec<Site> = (0..self.faults.len()).map(Site).collect();
        match pass {
            Pass::Kill if self.goal != Goal::EachTest => {
                sites.sort_by_key(|it| self.faults[it.0].nearness);
            }
            Pass::Glance | Pass::Own | Pass::Rest | Pass::Rewrite => {
                // A test with few other places to go is most likely about this one.
                let mut interest = vec![0_usize; sites.len()];
                for own in self.open().map(|it| &self.standings[it.0].reach.own) {
                    let share = (1 << 20) / own.count_ones(..).max(1);
                    own.ones().for_each(|site| interest[site] += share);
                }
                let files_to_load = self.files_to_load();
                sites.sort_by_key(|&Site(at)| {
                    let (fault, trial) = (&self.faults[at], &self.trials[at]);
                    // What failed one check is likely to fail another, and soon.
                    let is_new = !trial.results.values().any(|it| it.status == Status::Failed);
                    // To empty a changed function breaks its changed lines too, and seldom hangs.
                    let nearness = match fault.nearness {
                        Nearness::ChangedFunction if fault.operator.is_coarse() => {
                            Nearness::ChangedLine
                        }
                        nearness => nearness,
                    };
                    (
                        trial.has_hung,
                        nearness,
                        fault.start,
                        interest[at] == 0,
                        is_new,
                        !fault.operator.is_coarse(),
                        // A constructor that every file runs is dear to try, and mostly only crashes.
                        files_to_load[at],
                        fault.operator,
                        Reverse(interest[at]),
                    )
                });
            }
            _ => sites.clear(),
        }
        sites.into()
    }

    /// By site: how many files hold open tests that pass it, where loading a file is what costs.
    fn files_to_load(&self) -> Vec<usize> {
        let mut counts = vec![0; self.faults.len()];
        let mut last_file = vec![None; self.faults.len()];
        let open = self.open().map(|test| &self.standings[test.0]);
        for Standing { file, reach, .. } in open.filter(|standing| !standing.is_quick_to_start) {
            for site in reach.own.ones() {
                counts[site] += usize::from(last_file[site].replace(file) != Some(file));
            }
        }
        counts
    }

    pub(super) fn next_in_pass(&mut self) -> Option<Job> {
        let pass = Pass::ALL[self.pass?];
        match pass {
            Pass::Together => return self.next_together(),
            Pass::Retrace => return self.next_trace(),
            Pass::Patient => return self.next_patient(),
            Pass::Control => return self.next_control(),
            _ => {}
        }
        while let Some(site) = self.queue.pop_front() {
            if self.is_busy(site) {
                continue;
            }
            let (tests, pace) = self.tests_for(pass, site);
            if !tests.is_empty() {
                return Some(self.job(Task::Try(site, pace), tests));
            }
        }
        None
    }

    fn tests_for(&self, pass: Pass, site: Site) -> (Vec<TestId>, Pace) {
        let is_due = |test: &TestId| {
            self.has_turn(*test)
                && self.is_untried(*test, site)
                && self.needs_rewrite(*test, site) == (pass == Pass::Rewrite)
        };
        let open = self.open().filter(|test| self.is_owed(*test, site)).filter(is_due);
        match pass {
            Pass::Glance => {
                let is_worth_a_glance = |test: &TestId| {
                    let standing = &self.standings[test.0];
                    standing.is_slow
                        && standing.reach.own.contains(site.0)
                        && !self.trials[site.0].glanced.contains(test)
                };
                (open.filter(is_worth_a_glance).take(1).collect(), Pace::Glance)
            }
            Pass::Own if self.trials[site.0].has_hung => (Vec::new(), Pace::Hasty),
            Pass::Own => (
                open.filter(|it| self.standings[it.0].reach.own.contains(site.0)).collect(),
                Pace::Hasty,
            ),
            Pass::Kill => (self.killers(site, is_due), Pace::UntilKill),
            _ => match Vec::from_iter(open) {
                open if open.is_empty() && pass == Pass::Rewrite => {
                    (self.killers(site, is_due), Pace::UntilKill)
                }
                open => (open, Pace::Brisk),
            },
        }
    }

    /// The next tests to run on a mutant for the sake of its own outcome.
    fn killers(&self, site: Site, is_due: impl Fn(&TestId) -> bool) -> Vec<TestId> {
        match self.goal {
            Goal::EachTest => Vec::new(),
            Goal::EveryMutant => self.likeliest_killers(site, is_due),
            Goal::Ranking => self.killers_of_each_file(site, is_due),
        }
    }

    /// The tests that are likeliest to kill a mutant, unless one has.
    fn likeliest_killers(&self, site: Site, is_due: impl Fn(&TestId) -> bool) -> Vec<TestId> {
        let trial = &self.trials[site.0];
        let has_killed = |(test, ending): (&TestId, &Ending)| {
            ending.is_red() && self.standings[test.0].is_trusted()
        };
        if !trial.hung_files.is_empty() || trial.results.iter().any(has_killed) {
            return Vec::new();
        }
        let scope = self.faults[site.0].scope;
        let mut tests: Vec<TestId> = self.candidates().filter(is_due).collect();
        // A test that runs little else is most likely about this code.
        tests.sort_by_cached_key(|test| {
            let Standing { reach, cases, .. } = &self.standings[test.0];
            let last_kill = self.last_kills.get(&(scope, *test));
            (Reverse(last_kill), !reach.own.contains(site.0), *cases, reach.own.count_ones(..))
        });
        let Some(first) = tests.first().map(|test| &self.standings[test.0]) else { return tests };
        if first.is_quick_to_start && !trial.has_hung {
            tests.truncate(self.batch_size(site, &tests, trial.results.len()));
        } else {
            // Loading a file costs more than its tests do. After a hang, one file shows whose it is.
            tests.retain(|test| self.standings[test.0].file == first.file);
        }
        tests.sort();
        tests
    }

    /// How many of `tests` to run next on a mutant that `tried` others have failed to kill.
    fn batch_size(&self, site: Site, tests: &[TestId], tried: usize) -> usize {
        if tried > 0 {
            return GROWTH * tried;
        }
        let scope = self.faults[site.0].scope;
        let favourites = tests.iter().filter(|test| self.last_kills.contains_key(&(scope, **test)));
        favourites.count().clamp(1, MOST_FAVOURITES)
    }

    /// From each file that has not settled a mutant, the tests that are likeliest to kill it.
    fn killers_of_each_file(&self, site: Site, is_due: impl Fn(&TestId) -> bool) -> Vec<TestId> {
        let trial = &self.trials[site.0];
        let (mut settled, mut tried) = (trial.hung_files.clone(), BTreeMap::<usize, usize>::new());
        for (test, ending) in &trial.results {
            let standing = &self.standings[test.0];
            *tried.entry(standing.file).or_default() += 1;
            let settles = matches!(ending.status, Status::Failed | Status::TimedOut);
            settled.extend((settles && standing.is_trusted()).then_some(standing.file));
        }
        let mut files: BTreeMap<usize, Vec<TestId>> = BTreeMap::new();
        for test in self.candidates().filter(is_due) {
            files.entry(self.standings[test.0].file).or_default().push(test);
        }
        files.retain(|file, _| !settled.contains(file));
        let scope = self.faults[site.0].scope;
        let mut chosen = BTreeSet::new();
        // After a hang, one file at a time shows whose it is.
        for (file, mut tests) in files.into_iter().take(if trial.has_hung { 1 } else { usize::MAX })
        {
            if self.standings[tests[0].0].is_quick_to_start {
                tests.sort_by_key(|it| {
                    (Reverse(self.last_kills.get(&(scope, *it))), self.standings[it.0].cases)
                });
                tests.truncate(self.batch_size(
                    site,
                    &tests,
                    tried.get(&file).map_or(0, |count| *count),
                ));
            }
            chosen.extend(tests);
        }
        chosen.into_iter().collect()
    }

    pub(super) fn next_confirmation(&self) -> Option<Job> {
        let (site, tests) = self.unconfirmed.iter().find(|it| !self.is_running(*it.0))?;
        Some(self.job(Task::Confirm(*site), tests.clone()))
    }

    fn next_together(&self) -> Option<Job> {
        if self.goal != Goal::EachTest || !self.running.is_empty() {
            return None;
        }
        for test in self.open().filter(|test| self.standings[test.0].takes_many_at_once) {
            let is_due = |site: &Site| {
                self.faults[site.0].operator.is_coarse()
                    && self.is_owed(test, *site)
                    && !self.needs_rewrite(test, *site)
            };
            let together: Vec<Site> =
                self.standings[test.0].reach.own.ones().map(Site).filter(is_due).collect();
            if together.len() >= LEAST_TOGETHER {
                let start = together.iter().map(|site| self.faults[site.0].start).max()?;
                return Some(Job { together, ..self.job(Task::Together(start), vec![test]) });
            }
        }
        None
    }

    fn next_trace(&self) -> Option<Job> {
        let is_due = |it: &TestId| {
            let standing = &self.standings[it.0];
            self.has_turn(*it) && !standing.is_traced_alone && !standing.reach.needs_rewrite
        };
        let test = self.open().find(is_due).filter(|_| self.running.is_empty())?;
        Some(self.job(Task::Trace, vec![test]))
    }

    /// A test may wait for the code with a limit of its own, and then fail a check.
    fn next_patient(&self) -> Option<Job> {
        let is_due = |it: &TestId| {
            !self.standings[it.0].had_patience
                && !self.running.iter().any(|job| job.tests.contains(it))
        };
        self.open().filter(is_due).find_map(|test| {
            let has_hung = |site: &Site| {
                self.trials[site.0]
                    .results
                    .get(&test)
                    .is_some_and(|it| it.status == Status::TimedOut)
            };
            let hung = (0..self.faults.len()).map(Site).filter(has_hung);
            let site =
                hung.min_by_key(|it| (self.needs_rewrite(test, *it), self.faults[it.0].operator))?;
            (!self.is_busy(site)).then(|| self.job(Task::Try(site, Pace::Patient), vec![test]))
        })
    }

    pub(super) fn next_control(&self) -> Option<Job> {
        let is_running = |job: &Job| {
            self.running.iter().any(|it| (it.task, &it.tests) == (job.task, &job.tests))
        };
        let jobs =
            self.unchecked.iter().map(|it| self.job(Task::Control(it.start), it.tests.clone()));
        jobs.into_iter().find(|it| !is_running(it))
    }

    fn job(&self, task: Task, tests: Vec<TestId>) -> Job {
        let is_rewritten = tests.iter().any(|test| match task {
            Task::Try(site, _) | Task::Confirm(site) => self.needs_rewrite(*test, site),
            Task::Trace | Task::Together(_) | Task::Control(_) => {
                self.standings[test.0].reach.needs_rewrite
            }
        });
        let is_alone = self.lanes == 1
            || is_rewritten
            // They need the trace, which all lanes share.
            || matches!(task, Task::Trace | Task::Together(_))
            || tests.iter().any(|it| self.standings[it.0].runs_alone);
        Job { task, tests, together: Vec::new(), is_rewritten, is_alone }
    }

    fn has_turn(&self, test: TestId) -> bool {
        let standing = &self.standings[test.0];
        match self.turn {
            Turn::Suspects => standing.is_suspect && !standing.is_slow,
            Turn::Quick => !standing.is_slow,
            Turn::All => true,
        }
    }

    fn needs_rewrite(&self, test: TestId, site: Site) -> bool {
        self.faults[site.0].placement != Placement::Switch
            || self.standings[test.0].reach.needs_rewrite
    }

    fn is_running(&self, site: Site) -> bool {
        self.running
            .iter()
            .any(|it| matches!(it.task, Task::Try(own, _) | Task::Confirm(own) if own == site))
    }

    fn is_busy(&self, site: Site) -> bool {
        self.is_running(site) || self.unconfirmed.contains_key(&site)
    }
}
