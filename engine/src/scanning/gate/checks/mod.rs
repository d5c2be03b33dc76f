//! Has the checks of the tests that a change altered compared, and makes findings of the result.
//!
//! A test's checks include all of its helpers', so they can far outweigh the code. They are
//! therefore loaded a few files at a time, and compared in batches.

mod batch;
mod reach;
mod report;
mod side;

use std::collections::BTreeSet;

use batch::{Batch, Pair};
use goesred_rules::{Analysis, Comparer};
use reach::Reach;
use report::Told;
use side::Side;

use super::Comparison;
use crate::documents::evidence::Evidence;
use crate::input::files::Selection;
use crate::scanning::scan::affected::EditedHelpers;
use crate::scanning::scan::{Scan, Session};

/// The files of about so many tests are judged at once.
const TESTS_AT_ONCE: usize = 200;
/// A batch is closed once its two versions have so many checks.
const CHECKS_IN_A_BATCH: usize = 20_000;

/// `test_code` are the changed source files that are not only the product's. `earlier` has, for each
/// test of `after`, the index of the same one in `before`. Gives the tests of `before` that are gone,
/// and whose checks others now make.
pub(super) fn compare(
    comparison: &Comparison,
    (session, helpers): (&Session, &EditedHelpers),
    test_code: &BTreeSet<&String>,
    earlier: &[Option<usize>],
    before: &Evidence,
    after: &mut Evidence,
) -> BTreeSet<usize> {
    if earlier.is_empty() || before.tests().next().is_none() {
        return BTreeSet::new();
    }
    let paths = before.files.iter().chain(&after.files).map(|file| &file.path);
    let paths: BTreeSet<&String> = paths.chain(test_code.iter().copied()).collect();
    let selection =
        Selection { targets: paths.into_iter().cloned().collect(), base: String::new() };
    let [base, head] = [comparison.base, comparison.head]
        .map(|store| Scan { with_digests: false, ..comparison.scanner.scan(store, &selection) });

    let told = base.in_full(session, |old: &Analysis| {
        head.in_full(session, |new: &Analysis| {
            let inherits =
                |path: &str, heir: &str, ancestor: &str| new.inherits(path, heir, ancestor);
            let old = Side::new(comparison.base, before, old);
            let new = Side::new(comparison.head, after, new);
            let comparer =
                Comparer::new(comparison.scanner.analyser.vocabulary()).with_classes(&inherits);
            let reach = Reach::of([&old, &new], test_code, helpers);
            compare_sides([&old, &new], reach, earlier, comparer)
        })
    });
    report::add_findings(comparison, told.shifts, after);
    told.living_on
}

fn compare_sides(
    sides: [&Side; 2],
    mut reach: Reach,
    earlier: &[Option<usize>],
    mut comparer: Comparer,
) -> Told {
    let mut pairs = checked_tests(sides, earlier);
    pairs.retain(|pair| reach.covers(sides, pair));
    pairs.sort_by_key(|pair| pair.path(sides));
    let mut told = Told::default();
    if pairs.iter().all(|pair| pair.old.is_none()) || pairs.iter().all(|pair| pair.new.is_none()) {
        return told;
    }

    // A check may have moved to any test, so none is called lost before all gains are known.
    let (mut batch, mut closed) = (Batch::default(), Vec::new());
    for pairs in by_few_files(sides, &pairs) {
        let pairs: Vec<Pair> =
            pairs.iter().copied().filter(|pair| reach.covers(sides, pair)).collect();
        if !pairs.is_empty() && batch.count_checks() >= CHECKS_IN_A_BATCH {
            batch.note_gains(sides, &mut comparer);
            closed.push(std::mem::take(&mut batch).pairs());
        }
        batch.append(reach.altered(sides, Batch::load(sides, &pairs)));
    }
    batch.compare(sides, &mut comparer, &mut told);
    drop(batch);
    for pairs in closed {
        let mut batch = Batch::default();
        for pairs in by_few_files(sides, &pairs) {
            batch.append(Batch::load(sides, pairs));
        }
        batch.compare(sides, &mut comparer, &mut told);
    }
    told
}

/// Each test that is checked now, and each that was and is gone.
fn checked_tests([old, new]: [&Side; 2], earlier: &[Option<usize>]) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for (index, was) in earlier.iter().enumerate().filter(|(index, _)| new.is_checked(*index)) {
        pairs.push(Pair { old: was.filter(|was| old.is_checked(*was)), new: Some(index) });
    }
    let still_there: BTreeSet<usize> = earlier.iter().flatten().copied().collect();
    for index in (0..old.count()).filter(|index| !still_there.contains(index)) {
        pairs.extend(old.is_checked(index).then_some(Pair { old: Some(index), new: None }));
    }
    pairs
}

/// Cuts `pairs` between files, into runs of about [`TESTS_AT_ONCE`].
fn by_few_files<'p>(sides: [&Side; 2], pairs: &'p [Pair]) -> Vec<&'p [Pair]> {
    let (mut runs, mut start, mut end) = (Vec::new(), 0, 0);
    for file in pairs.chunk_by(|left, right| left.path(sides) == right.path(sides)) {
        end += file.len();
        if end - start >= TESTS_AT_ONCE || end == pairs.len() {
            runs.push(&pairs[start..end]);
            start = end;
        }
    }
    runs
}
