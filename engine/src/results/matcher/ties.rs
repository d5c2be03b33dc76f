//! Shares out the cases that fit several tests equally well.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::catalogue::{Catalogue, FileId, TestId};
use crate::documents::evidence::Verdict;
use crate::results::{Case, Outcome, Report, Sighting};

/// What the sure cases of one report show of where the others are.
#[derive(Default)]
pub(super) struct Neighbours<'e> {
    files: FxHashMap<Group, BTreeSet<FileId>>,
    packages: FxHashSet<&'e str>,
}

/// Tells one group of a report, such as a `<testsuite>`, from the others.
type Group = *const String;

fn group_of(case: &Case) -> Group {
    case.suites.as_ptr()
}

impl<'e> Neighbours<'e> {
    pub fn note(&mut self, catalogue: &Catalogue<'e>, case: &Case, test: TestId) {
        if self.files.entry(group_of(case)).or_default().insert(catalogue.file_of(test)) {
            self.packages.insert(catalogue.package_of(test));
        }
    }

    /// The file of all the sure cases in the group of `case`, if they have one.
    pub fn only_file(&self, case: &Case) -> Option<FileId> {
        self.files.get(&group_of(case)).filter(|files| files.len() == 1)?.first().copied()
    }

    fn in_files_of(&self, catalogue: &Catalogue, case: &Case, tests: &[TestId]) -> Vec<TestId> {
        let Some(files) = self.files.get(&group_of(case)) else { return Vec::new() };
        if files.len() >= tests.len() {
            return tests
                .iter()
                .copied()
                .filter(|test| files.contains(&catalogue.file_of(*test)))
                .collect();
        }
        let mut near = Vec::new();
        for own in files.iter().map(|file| catalogue.tests_in(*file)) {
            let rest = &tests[tests.partition_point(|test| *test < own.start)..];
            near.extend(rest.iter().take_while(|test| **test < own.end));
        }
        near
    }
}

/// Tests that cannot be told apart, and the cases that fit them.
struct Tie<'r> {
    tests: Rc<[TestId]>,
    cases: Vec<&'r Case>,
    shows_coverage: bool,
}

/// The ties of one report, in the order of their first cases.
#[derive(Default)]
pub(super) struct Ties<'r> {
    ties: Vec<Tie<'r>>,
    known: FxHashMap<(Group, *const TestId), usize>,
}

impl<'r> Ties<'r> {
    /// Equal sets of tests must be one allocation, since its address stands for the set.
    pub fn add(&mut self, case: &'r Case, tests: &Rc<[TestId]>, shows_coverage: bool) {
        let tests = tests.clone();
        let index = *self.known.entry((group_of(case), tests.as_ptr())).or_insert(self.ties.len());
        if index == self.ties.len() {
            self.ties.push(Tie { tests, cases: Vec::new(), shows_coverage });
        }
        self.ties[index].cases.push(case);
    }

    pub fn settle(
        self,
        catalogue: &Catalogue,
        report: &Report,
        neighbours: &Neighbours,
        seen: &mut [Sighting<'r>],
    ) {
        let mut left: FxHashMap<*const TestId, Tie> = FxHashMap::default();
        let mut taken: FxHashSet<TestId> = FxHashSet::default();
        for tie in self.ties {
            // With a case for each test, the group holds them all, whatever else it holds.
            let near = match tie.cases.len() < tie.tests.len() {
                true => neighbours.in_files_of(catalogue, tie.cases[0], &tie.tests),
                false => Vec::new(),
            };
            if !near.is_empty() && near.len() < tie.tests.len() {
                taken.extend(&near);
                tie.narrowed(near.into(), catalogue, seen).share_out(catalogue, seen);
            } else if tie.cases.len() == tie.tests.len() {
                tie.share_out(catalogue, seen);
            } else if let Some(earlier) = left.get_mut(&tie.tests.as_ptr()) {
                earlier.cases.extend(tie.cases);
            } else {
                left.insert(tie.tests.as_ptr(), tie);
            }
        }
        let mut left: Vec<Tie> = left.into_values().collect();
        left.sort_by_key(|tie| std::ptr::from_ref(tie.cases[0]));
        for mut tie in left {
            // A file whose every title is also in another file is the one that is left over.
            let free: Rc<[TestId]> =
                tie.tests.iter().copied().filter(|test| !taken.contains(test)).collect();
            if free.len() == tie.cases.len() {
                tie.tests = free;
            }
            // One job runs one service of a monorepo, and often leaves its report in a folder of that name.
            let is_beside = |package: &str| neighbours.packages.contains(package);
            let is_named = |package: &str| {
                let name = crate::input::files::split(package).1;
                !name.is_empty()
                    && report.path.split(['/', '.']).any(|part| {
                        part == name
                            || part
                                .strip_suffix(name)
                                .is_some_and(|before| before.ends_with(['-', '_']))
                    })
            };
            for is_likely in [&is_beside as &dyn Fn(&str) -> bool, &is_named] {
                let likely =
                    tie.tests.iter().copied().filter(|test| is_likely(catalogue.package_of(*test)));
                let likely: Rc<[TestId]> = likely.collect();
                if !likely.is_empty() && likely.len() < tie.tests.len() {
                    tie = tie.narrowed(likely, catalogue, seen);
                }
            }
            tie.share_out(catalogue, seen);
        }
    }
}

impl<'r> Tie<'r> {
    /// The same cases, for the likelier tests. The others may yet have some, if there are spare ones.
    fn narrowed(
        self,
        tests: Rc<[TestId]>,
        catalogue: &Catalogue,
        seen: &mut [Sighting],
    ) -> Tie<'r> {
        let has_rows = tests.iter().any(|test| catalogue.tests[*test].test.dynamic);
        if self.cases.len() > tests.len() && !has_rows {
            self.tests.iter().for_each(|test| seen[*test].is_doubted = true);
        }
        Tie { tests, ..self }
    }

    fn share_out(self, catalogue: &Catalogue, seen: &mut [Sighting<'r>]) {
        // Of two functions with one name, the runner has only the last.
        let is_collected =
            |test: &TestId| catalogue.tests[*test].test.verdict != Verdict::Uncollected;
        let mut tests: Vec<TestId> = self.tests.iter().copied().filter(is_collected).collect();
        if tests.is_empty() {
            tests = self.tests.to_vec();
        }
        let (first, last) = (tests[0], tests[tests.len() - 1]);
        let is_one_package =
            tests.iter().all(|test| catalogue.package_of(*test) == catalogue.package_of(first));
        seen[first].shows_coverage |= self.shows_coverage && is_one_package;

        let is_in_order = catalogue.file_of(first) == catalogue.file_of(last)
            && catalogue.tests[first].spelling.keeps_order
            && self.cases.iter().all(|case| case.name == self.cases[0].name);
        if let [only] = tests[..] {
            seen[only].cases.extend(self.cases);
        } else if is_in_order && self.cases.len() == tests.len() {
            for (test, case) in tests.into_iter().zip(self.cases) {
                seen[test].cases.push(case);
            }
        } else {
            // What is always skipped accounts for skipped cases, and the rest share the others.
            let is_skipped =
                |test: &TestId| catalogue.tests[*test].test.verdict == Verdict::Skipped;
            let (skipped, running): (Vec<_>, Vec<_>) = tests.into_iter().partition(is_skipped);
            let (mut skips, mut runs): (Vec<&Case>, Vec<&Case>) =
                self.cases.into_iter().partition(|case| case.outcome == Outcome::Skipped);
            runs.extend(skips.split_off(skipped.len().min(skips.len())));
            share_alike(&skipped, &skips, seen);
            share_alike(&running, &runs, seen);
        }
    }
}

/// With enough cases that all ended alike, it does not matter which is whose.
fn share_alike<'r>(tests: &[TestId], cases: &[&'r Case], seen: &mut [Sighting<'r>]) {
    if let [only] = tests {
        return seen[*only].cases.extend(cases);
    }
    let are_alike =
        cases.len() >= tests.len() && cases.iter().all(|case| case.outcome == cases[0].outcome);
    for test in tests {
        match are_alike {
            true => seen[*test].share(cases[0]),
            false => seen[*test].is_doubted = true,
        }
    }
}
