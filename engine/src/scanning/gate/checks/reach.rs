//! Which tests a change may have altered: by their own code, or through a helper.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};

use goesred_grammars::{Language, Lines};
use goesred_rules::TestReport;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHasher};

use super::batch::{Batch, Pair};
use super::side::{Loaded, Side};
use crate::documents::identity::squeezed;
use crate::input::files;

/// What befell a helper's check is told once. So of the tests that are as they were, and that reach
/// the same checks of another file by the same calls, only the first so many are compared.
const MOST_CALLERS: usize = 32;

pub(super) struct Reach<'a> {
    /// The files whose tests may be altered.
    covered: BTreeSet<&'a str>,
    /// The changed files that differ outside their tests: in imports, helpers, hooks or tables.
    reshaped: BTreeSet<&'a str>,
    /// How many tests have been taken for each way through those.
    callers: FxHashMap<u64, usize>,
}

impl<'a> Reach<'a> {
    /// `test_code` are the changed source files that are not only the product's.
    pub fn of([old, new]: [&Side<'a>; 2], test_code: &BTreeSet<&'a String>) -> Reach<'a> {
        let mut covered: BTreeSet<&str> = test_code.iter().map(|path| path.as_str()).collect();
        let is_reshaped = |path: &&str| surroundings(old, path) != surroundings(new, path);
        let reshaped: BTreeSet<&str> = covered.par_iter().copied().filter(is_reshaped).collect();

        let others: BTreeSet<&str> =
            old.paths().chain(new.paths()).filter(|path| !covered.contains(path)).collect();
        let edits_a_helper = |path: &&str| {
            !others.is_empty()
                && !checking_helpers(old, path).is_subset(&checking_helpers(new, path))
        };
        let lenders: Vec<&str> = reshaped.par_iter().copied().filter(edits_a_helper).collect();
        // A file may be among the dependents only because it read a script or a listing that changed.
        if lenders.iter().any(|path| old.tests_in(path).is_empty()) {
            covered.extend(others);
        } else if !lenders.is_empty() {
            for path in others {
                let text = new.text(path);
                if lenders.iter().any(|lender| may_use(path, &text, lender)) {
                    covered.insert(path);
                }
            }
        }
        Reach { covered, reshaped, callers: FxHashMap::default() }
    }

    pub fn covers(&self, path: &str) -> bool {
        self.covered.contains(path)
    }

    /// The tests of `batch` that are worth comparing.
    pub fn altered(&mut self, [old, new]: [&Side<'a>; 2], mut batch: Batch) -> Batch {
        let (mut old_texts, mut new_texts) = (BTreeMap::new(), BTreeMap::new());
        batch.0.retain(|pair| {
            let Pair { old: Some(was), new: Some(is) } = pair else { return true };
            if code(old, was, &mut old_texts) != code(new, is, &mut new_texts)
                || self.reshaped.contains(old.path(was.index))
                || self.reshaped.contains(new.path(is.index))
            {
                return true;
            }
            let Some(way) = self.way_through_helpers([&was.report, &is.report]) else {
                return false;
            };
            let callers = self.callers.entry(way).or_default();
            *callers += 1;
            *callers <= MOST_CALLERS
        });
        batch
    }

    /// A digest of the checks that a test reaches in or through the reshaped files, if there are any.
    fn way_through_helpers(&self, versions: [&TestReport; 2]) -> Option<u64> {
        let (mut digest, mut is_reached) = (FxHasher::default(), false);
        for (age, test) in versions.into_iter().enumerate() {
            for check in &test.judgement.checks {
                let places = check.via.iter().chain([&check.place]);
                for place in places.filter(|place| self.reshaped.contains(place.path.as_str())) {
                    (age, &place.path, place.span).hash(&mut digest);
                    is_reached = true;
                }
            }
        }
        is_reached.then(|| digest.finish())
    }
}

/// A test's code. `texts` keeps the files that have been read.
fn code<'t, 'a>(
    side: &Side<'a>,
    test: &Loaded,
    texts: &'t mut BTreeMap<&'a str, String>,
) -> &'t str {
    let path = side.path(test.index);
    test.report.span.of(texts.entry(path).or_insert_with(|| side.text(path)))
}

/// A file's code outside the lines of its tests.
fn surroundings(side: &Side, path: &str) -> String {
    let text = side.text(path);
    let lines = Lines::of(&text);
    let (mut outside, mut from) = (String::new(), 0);
    for test in side.tests_in(path) {
        outside += text.get(from..lines.start(test.line) as usize).unwrap_or_default();
        from = from.max(lines.start(test.end_line + 1) as usize);
    }
    squeezed(&(outside + text.get(from..).unwrap_or_default()))
}

/// The code of each function in a file that leads to a check, and is no test nor around or inside one.
fn checking_helpers(side: &Side, path: &str) -> BTreeSet<String> {
    let text = side.text(path);
    let lines = Lines::of(&text);
    let tests = side.tests_in(path);
    let mut helpers = BTreeSet::new();
    for span in side.analysis.checking_functions(path) {
        let (first, last) = (lines.line(span.start), lines.line(span.end.saturating_sub(1)));
        let before_its_end = &tests[..tests.partition_point(|test| test.line <= last)];
        if before_its_end.last().is_none_or(|test| test.end_line < first) {
            helpers.insert(squeezed(span.of(&text)));
        }
    }
    helpers
}

/// Whether the file at `path`, which holds `text`, may use a helper in the file of tests at `other`.
fn may_use(path: &str, text: &str, other: &str) -> bool {
    let (folder, name) = files::split(other);
    // Elsewhere a neighbour's helper needs no import.
    let needs_import = matches!(
        Language::of_path(other),
        Some(Language::Python | Language::JavaScript | Language::TypeScript)
    );
    let stem = name.split('.').next().unwrap_or(name);
    matches!(stem, "__init__" | "index" | "mod" | "lib")
        || text.contains(stem)
        || !needs_import && files::is_within(path, folder)
}
