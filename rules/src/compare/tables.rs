//! The rows that a test's tables lost, or that changed.

use crate::model::Grounds;
use rustc_hash::FxHashSet;

use super::account::{Account, Row};
use super::gains::Gains;
use super::{Found, ShiftKind};

/// More lost rows than this are not each matched with a new one.
const MOST_ROWS: usize = 200;

pub(super) fn compare<'t>(was: &Account<'t>, is: &Account<'t>, gains: &Gains) -> Vec<Found<'t>> {
    let only_in = |these: &[Row<'t>], those: &[Row]| -> Vec<Row<'t>> {
        let known: FxHashSet<u64> =
            those.iter().flat_map(|it| [it.term.value, it.term.written]).collect();
        let is_known = |it: &Row| {
            known.contains(&it.term.value) || known.contains(&it.term.written) && !it.term.is_data()
        };
        these.iter().filter(|it| !is_known(it)).take(MOST_ROWS).cloned().collect()
    };
    let (lost, mut added) = (only_in(&was.rows, &is.rows), only_in(&is.rows, &was.rows));
    // A table that is gone has been written out, or is now out of sight. Its checks tell.
    if is.rows.is_empty() {
        return Vec::new();
    }
    let mut found = Vec::new();
    for old in lost.iter().filter(|it| !gains.has_row(&it.term)) {
        let constants = old.term.constants();
        let shared = |new: &Row| {
            let others: FxHashSet<u64> = new.term.constants().into_iter().collect();
            constants.iter().filter(|it| others.contains(it)).count()
        };
        let nearest =
            added.iter().enumerate().rev().max_by_key(|(_, new)| shared(new)).map(|(at, _)| at);
        let (kind, predicate, after) = match nearest
            .filter(|at| shared(&added[*at]) > 0 || lost.len() <= added.len())
            .map(|at| added.remove(at))
        {
            // It gained a column, or a name in it changed.
            Some(new) if shared(&new) == constants.len() && !constants.is_empty() => continue,
            Some(new) => (ShiftKind::Changed, "now has another row in its table", Some(new.site)),
            None => (ShiftKind::Removed, "has lost a row of its table", None),
        };
        found.push(Found {
            kind,
            predicate: predicate.to_owned(),
            before: Some(old.site),
            after,
            grounds: Grounds::Proof,
        });
    }
    found
}
