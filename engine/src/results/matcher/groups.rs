//! The cases that stand for many tests at once: a file, a class or a suite that was skipped or
//! that failed as a whole, and a test that has subtests.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::Matcher;
use super::catalogue::{Catalogue, TestId};
use super::homes::{Home, path_in};
use crate::results::{Case, Outcome, Sighting};

/// What runners call the failure of a class's or a package's own set-up.
const SET_UP_NAMES: [&str; 5] =
    ["", "initializationError", "classMethod", "executionError", "TestMain"];

/// The tests inside each suite, by its title. Few runs need them.
pub(super) type Suites<'e> = OnceCell<FxHashMap<&'e str, Vec<TestId>>>;

impl<'e> Matcher<'e> {
    /// The tests that a case stands for, if it is about a whole group. There are several lists if
    /// it is not sure which group it is about.
    pub(super) fn groups_named_by(&self, case: &Case, home: &Home) -> Vec<Vec<TestId>> {
        let catalogue = &self.catalogue;
        // Vitest and node:test name a file that failed to load, or that has no test of theirs.
        if path_in(&case.name) == Some(&case.name) {
            let home = self.homes.of_path(&case.name);
            return home.files().iter().map(|file| catalogue.tests_in(*file).collect()).collect();
        }
        // pytest has no class for a module, and Surefire repeats the class as the name.
        let name = match SET_UP_NAMES.contains(&case.name.as_str()) || case.name == *case.class {
            true => &*case.class,
            false if case.class.is_empty() => &case.name,
            false => "",
        };
        let groups = self.names.iter().flat_map(|names| names.group(catalogue, name));
        let mut groups: Vec<Vec<TestId>> = groups.map(<[TestId]>::to_vec).collect();
        // node:test reports a suite that is skipped as it would a test.
        if groups.is_empty() && case.outcome == Outcome::Skipped {
            let suites = self.suites.get_or_init(|| by_suite(catalogue));
            let inside = suites.get(case.name.as_str()).map_or(&[][..], Vec::as_slice);
            let files = inside
                .chunk_by(|left, right| catalogue.file_of(*left) == catalogue.file_of(*right));
            let is_here = |tests: &&[TestId]| {
                matches!(home, Home::Unsaid) || home.holds(catalogue.file_of(tests[0]))
            };
            groups.extend(files.filter(is_here).map(<[TestId]>::to_vec));
        }
        groups
    }
}

fn by_suite<'e>(catalogue: &Catalogue<'e>) -> FxHashMap<&'e str, Vec<TestId>> {
    let mut suites: FxHashMap<&str, Vec<TestId>> = FxHashMap::default();
    for (id, declared) in catalogue.tests.iter().enumerate() {
        for suite in &declared.test.suites {
            suites.entry(suite).or_default().push(id);
        }
    }
    suites
}

pub(super) fn apply<'r>(case: &'r Case, groups: &[Vec<TestId>], seen: &mut [Sighting<'r>]) {
    let is_sure = groups.len() == 1;
    for test in groups.iter().flatten() {
        let sighting = &mut seen[*test];
        match case.outcome {
            Outcome::Skipped if is_sure => {
                sighting.share(case);
                sighting.shows_coverage = true;
            }
            Outcome::Errored | Outcome::Failed if is_sure => {
                (sighting.broken, sighting.is_doubted) = (Some(case), true);
            }
            _ => sighting.is_doubted = true,
        }
    }
}

/// A test ran if one that is written inside it did, and a skipped test skips those inside it.
pub(super) fn join_subtests(catalogue: &Catalogue, seen: &mut [Sighting]) {
    let mut around: Vec<TestId> = Vec::new();
    for (id, inner) in catalogue.tests.iter().enumerate() {
        around.retain(|outer| {
            let outer = &catalogue.tests[*outer];
            let depth = outer.test.suites.len();
            outer.file == inner.file
                && inner.test.end_line <= outer.test.end_line
                && inner.test.suites.get(depth) == Some(&outer.test.name)
        });
        for outer in &around {
            match (seen[*outer].worst(), seen[id].worst()) {
                (None, Some(case)) if case.outcome == Outcome::Skipped => {
                    seen[*outer].is_doubted = true
                }
                (_, Some(case)) => seen[*outer].share(case),
                (Some(case), None) if case.outcome == Outcome::Skipped => seen[id].share(case),
                // tape's reporters, among others, do not name a subtest.
                (Some(_), None) => seen[id].is_doubted = true,
                (None, None) => {}
            }
        }
        around.push(id);
    }
}
