//! Matches the cases of a runner whose tests are functions, by the identifiers that lead to each.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::Fit;
use super::catalogue::{Catalogue, TestId};
use super::suffixes::{Entry, Suffixes};
use crate::documents::evidence::Verdict;
use crate::input::files;
use crate::results::key::TestKey;
use crate::results::spelling::Unit;
use crate::results::{Case, Spelling};

/// A name of more parts than this has its test among the first of them.
const MOST_PARTS: usize = 32;

/// The tests of one spelling.
pub(super) struct Names<'e> {
    pub spelling: &'static Spelling,
    tests: Suffixes<'e, Keyed>,
    /// The classes and modules, each with its tests. Few runs need them.
    groups: OnceCell<Suffixes<'e, Vec<TestId>>>,
    ids: Vec<TestId>,
}

#[derive(Clone, Copy)]
struct Keyed {
    test: TestId,
    is_inherited: bool,
}

impl<'e> Names<'e> {
    pub fn of(
        catalogue: &Catalogue<'e>,
        spelling: &'static Spelling,
        ids: Vec<TestId>,
    ) -> Names<'e> {
        let tests = Suffixes::of(entries(catalogue, spelling, &ids));
        Names { spelling, tests, groups: OnceCell::new(), ids }
    }

    /// The ways to read a case's class, each with its parts from the last.
    pub fn classes<'c>(&self, case: &'c Case) -> Vec<Vec<&'c str>> {
        let is_blank = case.class.is_empty();
        // No crate is called so, and little else ties a Rust test to its class.
        if self.spelling.unit == Unit::Target && case.class.contains(['.', ' ']) {
            return Vec::new();
        }
        let mut classes: Vec<&str> = self.spelling.class_cuts(&case.class).collect();
        classes.reverse();
        // CTRF has only suites, and Surefire may put a display name in place of the class.
        if let Some(suite) = case.suites.last().filter(|_| is_blank || self.spelling.renames) {
            classes.insert(if is_blank { 0 } else { classes.len() }, suite);
        }
        classes
            .iter()
            .map(|class| self.spelling.parts(class).rev().take(MOST_PARTS).collect())
            .collect()
    }

    pub fn fit(&self, name: &str, classes: &[Vec<&str>]) -> Option<Fit> {
        for class in classes {
            // A name in Kotlin's backticks may hold what would else start its arguments.
            let cuts = self.spelling.cuts(name);
            let mut best: Option<Fit> = None;
            for cut in cuts {
                best = self.fit_cut(cut, class).or(best);
                if best.is_some() && !self.spelling.renames {
                    break;
                }
            }
            if best.is_some() {
                return best;
            }
        }
        None
    }

    fn fit_cut(&self, name: &str, class: &[&str]) -> Option<Fit> {
        if let Some(fit) = self.fit_leaf(name, class, 0) {
            return Some(fit);
        }
        let parts: Vec<&str> = self.spelling.parts(name).take(MOST_PARTS).collect();
        let first = if self.spelling.has_subtests { 0 } else { parts.len().checked_sub(1)? };
        let mut best: Option<Fit> = None;
        for (index, leaf) in parts.iter().enumerate().skip(first) {
            let before: Vec<&str> = parts[..index].iter().rev().chain(class).copied().collect();
            // testify's `TestSuite/TestHeats` is a test of its own, and no subtest of `TestSuite`.
            let fit = self.fit_leaf(leaf, &before, index);
            if let Some(fit) =
                fit.filter(|fit| best.as_ref().is_none_or(|best| fit.agreement > best.agreement))
            {
                best = Some(fit);
            }
        }
        best
    }

    fn fit_leaf(&self, leaf: &str, before: &[&str], insisted: usize) -> Option<Fit> {
        let found = self.tests.find(leaf, before, insisted)?;
        let mut tests: Vec<TestId> = found.entries.iter().map(|entry| entry.value.test).collect();
        tests.sort_unstable();
        tests.dedup();
        // `example.com/kiln` may be the folder `kiln`, or the root of a module of that name.
        let is_root = |entry: &&Entry<Keyed>| entry.before.is_empty();
        let rivals =
            match self.spelling.unit == Unit::Folder && found.depth == 1 && before.len() <= 3 {
                true => self
                    .tests
                    .named(leaf)
                    .iter()
                    .take_while(is_root)
                    .map(|entry| entry.value.test)
                    .collect(),
                false => Vec::new(),
            };
        let shows_coverage = found.entries.iter().any(|entry| !entry.value.is_inherited);
        Some(Fit { tests: tests.into(), rivals, agreement: found.depth, shows_coverage })
    }

    /// The tests of the class or module that `text` names.
    pub fn group(&self, catalogue: &Catalogue<'e>, text: &str) -> Vec<&[TestId]> {
        let groups = self.groups.get_or_init(|| self.groups(catalogue));
        let parts: Vec<&str> = self.spelling.parts(text).rev().take(MOST_PARTS).collect();
        let Some((leaf, before)) = parts.split_first() else { return Vec::new() };
        let entries = groups.find(leaf, before, 0).map_or(Vec::new(), |found| found.entries);
        entries.into_iter().map(|entry| entry.value.as_slice()).collect()
    }

    fn groups(&self, catalogue: &Catalogue<'e>) -> Suffixes<'e, Vec<TestId>> {
        let mut groups: FxHashMap<(Vec<&str>, usize), Vec<TestId>> = FxHashMap::default();
        for (_, entry) in entries(catalogue, self.spelling, &self.ids) {
            for level in 0..entry.required {
                let path = entry.before[level..].to_vec();
                groups
                    .entry((path, entry.required - level - 1))
                    .or_default()
                    .push(entry.value.test);
            }
        }
        Suffixes::of(groups.into_iter().map(|((mut before, required), value)| {
            (before.remove(0), Entry { before, required, value })
        }))
    }
}

fn entries<'e>(
    catalogue: &Catalogue<'e>,
    spelling: &Spelling,
    ids: &[TestId],
) -> Vec<(&'e str, Entry<'e, Keyed>)> {
    let mut entries = Vec::with_capacity(ids.len());
    let (mut unit, mut of_unit, mut required_of_unit) = ("", Vec::new(), 0);
    for id in ids {
        let declared = &catalogue.tests[*id];
        for key in TestKey::all(&catalogue.files[declared.file], declared.test, spelling) {
            if key.unit != unit {
                unit = key.unit;
                (of_unit, required_of_unit) =
                    unit_parts(unit, catalogue.packages.of(unit), spelling);
            }
            let before = key.suites.iter().rev().chain(&of_unit).copied().collect();
            // No class that runs it was seen, so any class that has its name may be one.
            let is_heritable =
                declared.test.ids.is_empty() && declared.test.verdict != Verdict::Uncollected;
            let required = if is_heritable { 0 } else { key.suites.len() + required_of_unit };
            let value = Keyed { test: *id, is_inherited: key.is_inherited || is_heritable };
            entries.push((key.name, Entry { before, required, value }));
        }
    }
    entries
}

/// What a case's class may say of a file, from the last part, and how many parts it must say.
fn unit_parts<'e>(path: &'e str, package: &'e str, spelling: &Spelling) -> (Vec<&'e str>, usize) {
    let inside = path[package.len()..].trim_start_matches('/');
    let (own, is_required) = match spelling.unit {
        Unit::None => return (Vec::new(), 0),
        Unit::Module => (inside, true),
        Unit::Folder => (files::split(inside).0, true),
        // `tests/firing.rs` and `tests/firing/main.rs` are the program `firing`.
        Unit::Target => {
            let below =
                ["tests/", "benches/", "examples/"].iter().find_map(|top| inside.strip_prefix(top));
            (below.and_then(|below| below.split(['/', '.']).next()).unwrap_or_default(), false)
        }
    };
    let mut parts: Vec<&str> = spelling.parts(own).rev().collect();
    let required = if is_required { parts.len() } else { 0 };
    parts.extend(spelling.parts(package).rev());
    (parts, required)
}
