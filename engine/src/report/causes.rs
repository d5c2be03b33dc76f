//! Groups the findings that one edit would mend, so that each cause is shown once.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::rows::Row;
use crate::documents::evidence::Place;

/// The findings of one rule that have one cause.
pub(crate) struct Cause<'r> {
    pub first: &'r Row<'r>,
    pub count: usize,
    shared: Shared<'r>,
}

/// What the findings of a [`Cause`] have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Shared<'r> {
    /// Every test of the file has the finding.
    File,
    /// A line and a column: of a suite's focus mark, of the `return` before several checks, or of
    /// the class that takes another's name.
    Place(u32, u32),
    /// The helper in which the dead check is.
    Helper(&'r str),
    /// Why the runner passes them over.
    Reason(&'r str),
}

impl Cause<'_> {
    /// Says how many findings this stands for, if they are several.
    pub fn others(&self) -> Option<String> {
        let count = Some(self.count).filter(|count| *count > 1)?;
        Some(match (self.shared, self.first.in_every_test) {
            (Shared::File, Some(tests)) => {
                format!("all {tests} tests of this file have this finding")
            }
            _ => format!("{count} findings in this file have this one cause"),
        })
    }
}

/// The causes, in the order of their first findings.
pub(crate) fn of<'r>(rows: &'r [Row<'r>]) -> Vec<Cause<'r>> {
    let mut causes: Vec<Cause> = Vec::new();
    let mut indices: FxHashMap<_, usize> = FxHashMap::default();
    for row in rows {
        let shared = shared(row);
        match indices.entry((&row.path, &row.finding.rule, row.finding.level as u8, shared)) {
            Entry::Occupied(known) => causes[*known.get()].count += 1,
            Entry::Vacant(new) => {
                new.insert(causes.len());
                causes.push(Cause { first: row, count: 1, shared });
            }
        }
    }
    causes
}

fn shared<'r>(row: &'r Row) -> Shared<'r> {
    let finding = row.finding;
    if row.in_every_test.is_some() {
        return Shared::File;
    }
    if let Some((_, reason)) = finding.message.split_once(" is never collected: ") {
        // Each function that lacks a name or a mark needs an edit of its own.
        if reason.starts_with("its class") || reason.starts_with("its file") {
            return Shared::Reason(reason);
        }
    }
    if finding.place.label == "the check is inside this helper"
        && let Some(helper) = callee(&finding.place)
    {
        return Shared::Helper(helper);
    }
    let place = finding.cause.as_ref().unwrap_or(&finding.place);
    Shared::Place(place.line, place.column)
}

/// What the call at `place` calls.
fn callee(place: &Place) -> Option<&str> {
    let (start, _) = place.snippet.char_indices().nth(place.column.checked_sub(1)? as usize)?;
    Some(place.snippet[start..].split_once('(')?.0)
}
