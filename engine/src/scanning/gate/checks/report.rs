//! Makes findings of what befell the tests.

use std::collections::{BTreeMap, BTreeSet};

use goesred_grammars::{Lines, Span};
use goesred_rules::{Shift, ShiftKind};

use crate::documents::catalogue::weakening::{
    CHANGED_EXPECTATION, NEW_CONDITION, NEW_RETRY, REMOVED_CHECK, WEAKENED_CHECK,
};
use crate::documents::catalogue::{BECAME_SKIPPED, BECAME_WEAK};
use crate::documents::evidence::{Evidence, Finding, Level, Place};
use crate::scanning::gate::{Comparison, entry, surroundings, text};

#[derive(Default)]
pub(super) struct Told {
    pub shifts: Vec<Befallen>,
    /// The tests of the base that are gone, and whose checks others now make.
    pub living_on: BTreeSet<usize>,
}

/// A shift, with the test that it befell.
pub(super) struct Befallen {
    pub path: String,
    /// The test's place among those of its file.
    pub position: usize,
    pub name: String,
    pub name_span: Span,
    pub shift: Shift,
}

/// Adds each shift to its test, or to the helper's file that it is in.
pub(super) fn add_findings(comparison: &Comparison, shifts: Vec<Befallen>, after: &mut Evidence) {
    let mut by_file: BTreeMap<String, Vec<Befallen>> = BTreeMap::new();
    for mut befallen in shifts {
        let place = &mut befallen.shift.place;
        place.take_if(|place| {
            place.path != befallen.path && !comparison.changed.contains(&place.path)
        });
        let path = place.as_ref().map_or(&befallen.path, |place| &place.path);
        by_file.entry(path.clone()).or_default().push(befallen);
    }
    for (path, shifts) in by_file {
        let text = text(comparison.head, &path);
        let (lines, numbers) = (Vec::from_iter(text.lines()), Lines::of(&text));
        let file = entry(&mut after.files, &path);
        for befallen in shifts {
            let span = befallen.shift.place.as_ref().map_or(befallen.name_span, |place| place.span);
            let place = Place::of_line(numbers.line(span.start), &lines, "this change did it");
            let finding = finding(&befallen, place);
            if befallen.path != path {
                surroundings::add(comparison, file, finding);
                continue;
            }
            let findings = &mut file.tests[befallen.position].findings;
            // `became-weak` says the same of the whole test, and only lacks the code.
            match findings.iter_mut().find(|known| known.rule == BECAME_WEAK.id) {
                Some(known) if befallen.shift.kind == ShiftKind::Weakened => {
                    known.difference = known.difference.take().or(finding.difference);
                }
                _ => findings.push(finding),
            }
        }
    }
}

fn finding(Befallen { name, shift, .. }: &Befallen, place: Place) -> Finding {
    let rule = match shift.kind {
        ShiftKind::Skipped => BECAME_SKIPPED,
        ShiftKind::Weakened => WEAKENED_CHECK,
        ShiftKind::Conditional => NEW_CONDITION,
        ShiftKind::Retried => NEW_RETRY,
        ShiftKind::Removed => REMOVED_CHECK,
        ShiftKind::Changed => CHANGED_EXPECTATION,
    };
    let mut finding = rule.finding(format!("`{name}` {}", shift.predicate), place);
    // On a guess, a finding says so and is never an error.
    if let Some(guess) = shift.grounds.guess() {
        finding.message += &guess.page().clause();
        finding.level = finding.level.min(Level::Warning);
    }
    if shift.before.is_empty() && shift.after.is_empty() {
        return finding;
    }
    finding.with_difference(&shift.before, &shift.after)
}
