//! New conditions on a test or its checks, new retries, and new expected failures.

use rustc_hash::FxHashSet;

use super::account::{Account, Check, Guard, Row};
use super::claims::{Claims, Demand};
use super::term::{Code, Head, Term};
use super::{Found, ShiftKind};
use crate::model::Grounds;

pub(super) fn compare<'t>(
    was: &Account<'t>,
    is: &Account<'t>,
    pairs: &[(&Check<'t>, &Check<'t>)],
) -> Vec<Found<'t>> {
    let found = |kind, predicate: &str, site: Code<'t>| Found {
        kind,
        predicate: predicate.to_owned(),
        before: None,
        after: Some(site),
        grounds: Grounds::Proof,
    };
    let mut shifts = Vec::new();
    let is_on_old_ground = |site: &Code| !is_in_a_new_row(*site, was, is);
    if let (None, Some(site)) = (was.retry, is.retry.filter(is_on_old_ground)) {
        shifts.push(found(ShiftKind::Retried, "is now run again when it fails", site));
    }
    // A test that gave up its checks for an expected panic is about that panic.
    if let (None, Some(site), true) = (
        was.must_fail,
        is.must_fail.filter(is_on_old_ground),
        pairs.iter().any(|(_, new)| new.claim.demand != Demand::Raises),
    ) {
        shifts.push(found(
            ShiftKind::Skipped,
            "was checked before this change, and is now expected to fail",
            site,
        ));
    }

    let skips = |account: &Account| account.guards.iter().filter(|it| it.skips).count();
    for (index, guard) in is
        .guards
        .iter()
        .enumerate()
        .filter(|(_, it)| !was.guards.iter().any(|old| is_same(old, it)))
    {
        if !is_on_old_ground(&guard.site) {
            continue;
        }
        let behind = || pairs.iter().filter(|(_, new)| new.guards.contains(&index));
        // As many guards as before means that one was only edited.
        let is_added = match guard.skips {
            true => skips(is) > skips(was),
            false => behind().any(|(old, new)| new.guards.len() > old.guards.len()),
        };
        let Some(condition) = &guard.condition else {
            shifts.push(found(
                ShiftKind::Weakened,
                "is now skipped when a check fails",
                guard.site,
            ));
            continue;
        };
        let was_off_on_ci = was.guards.iter().any(|old| old.off_on_ci.is_some());
        let is_off_on_ci = guard.off_on_ci.is_some()
            && !was_off_on_ci
            && (guard.skips || behind().next().is_some());
        let mut checked = was.checks.iter().chain(pairs.iter().map(|(_, new)| *new));
        let (kind, predicate) = match () {
            () if is_off_on_ci
                && (guard.skips || is.checks.iter().all(|it| it.guards.contains(&index))) =>
            {
                (ShiftKind::Skipped, "was checked before this change, and now does not run on CI")
            }
            () if is_off_on_ci => (ShiftKind::Weakened, "now passes over a check on CI"),
            () if !is_added || is_ensured(condition, is, index) => continue,
            () if checked.any(|it| {
                (guard.skips || it.guards.contains(&index))
                    && asks_about(condition, &it.claim.subject)
            }) =>
            {
                (ShiftKind::Weakened, "now checks a value only if that value lets it")
            }
            () if guard.skips => (ShiftKind::Conditional, "is now skipped under a condition"),
            () => (ShiftKind::Conditional, "now makes a check only under a condition"),
        };
        let grounds = guard.off_on_ci.filter(|_| is_off_on_ci).unwrap_or_default();
        shifts.push(Found { grounds, ..found(kind, predicate, guard.site) });
    }
    shifts
}

/// Whether a mark is on a row that the table did not have, as in `param("", marks=xfail)`. A row
/// that only gained the mark has all the constants of one that is gone.
fn is_in_a_new_row(mark: Code, was: &Account, is: &Account) -> bool {
    let holds_it = |row: &&Row| row.site.path == mark.path && row.site.span.contains(mark.span);
    let Some(marked) = is.rows.iter().find(holds_it) else { return false };
    let constants = marked.term.constants();
    let kept: FxHashSet<u64> = is.rows.iter().map(|row| row.term.value).collect();
    let mut gone = was.rows.iter().filter(|row| !kept.contains(&row.term.value));
    !was.rows.is_empty()
        && !gone.any(|row| row.term.constants().iter().all(|constant| constants.contains(constant)))
}

fn is_same(old: &Guard, new: &Guard) -> bool {
    match (&old.condition, &new.condition) {
        (Some(old), Some(new)) => old.is_same(new),
        (old, new) => old.is_none() && new.is_none(),
    }
}

/// Whether a condition reads the value that is checked, or the result that it comes from.
fn asks_about(condition: &Term, subject: &Term) -> bool {
    let result = subject.ancestors().last().filter(|it| it.bare().head == Head::Call);
    !subject.is_data()
        && (condition.mentions(subject) || result.is_some_and(|it| condition.mentions(it)))
}

/// Whether a check outside the guard already demands its condition, as one does to narrow a type.
fn is_ensured(condition: &Term, account: &Account, guard: usize) -> bool {
    let mut needed = Claims::default();
    needed.condition(condition, true);
    let outside =
        || account.checks.iter().filter(|it| !it.guards.contains(&guard)).map(|it| &it.claim);
    needed.0.iter().all(|need| {
        outside().any(|claim| {
            let expected = |it: &super::claims::Claim| it.expected.as_ref().map(|it| it.value);
            let implies = claim.demand == need.demand && expected(claim) == expected(need)
                || matches!(need.demand, Demand::Truthy | Demand::IsType)
                    && claim.demand != Demand::Anything;
            claim.subject.value == need.subject.value && implies
        })
    })
}
