//! New conditions on a test or its checks, new retries, and new expected failures.

use goesred_grammars::Operator;

use super::account::{Account, Check, Guard, Site};
use super::claims::{Claims, Relation};
use super::names::{self, Matcher, NAMES};
use super::term::{Head, Term};
use super::{Found, ShiftKind};

pub(super) fn compare<'t>(
    was: &Account<'t>,
    is: &Account<'t>,
    pairs: &[(&Check<'t>, &Check<'t>)],
) -> Vec<Found<'t>> {
    let found = |kind, predicate: &str, site: Site<'t>| Found {
        kind,
        predicate: predicate.to_owned(),
        before: None,
        after: Some(site),
    };
    let mut shifts = Vec::new();
    if let (None, Some(site)) = (was.retry, is.retry) {
        shifts.push(found(ShiftKind::Retried, "is now run again when it fails", site));
    }
    // A test that gave up its checks for an expected panic is about that panic.
    if let (None, Some(site), true) = (
        was.must_fail,
        is.must_fail,
        pairs.iter().any(|(_, new)| new.claim.relation != Relation::Raises),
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
        let was_off_on_ci =
            was.guards.iter().any(|it| it.condition.as_ref().and_then(on_ci) == Some(false));
        let is_off_on_ci = on_ci(condition) == Some(false)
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
        shifts.push(found(kind, predicate, guard.site));
    }
    shifts
}

fn is_same(old: &Guard, new: &Guard) -> bool {
    match (&old.condition, &new.condition) {
        (Some(old), Some(new)) => old.value == new.value || old.written == new.written,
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
            let implies = claim.relation == need.relation && expected(claim) == expected(need)
                || matches!(need.relation, Relation::Truthy | Relation::IsType)
                    && claim.relation != Relation::Anything;
            claim.subject.value == need.subject.value && implies
        })
    })
}

/// What a condition is on a CI service, if that decides it.
fn on_ci(term: &Term) -> Option<bool> {
    let names_ci = |term: &Term| {
        term.any(&mut |it| it.text().or(it.name()).is_some_and(|it| NAMES.marks.on_ci.has(it)))
    };
    let operands: Vec<&Term> = term.operands().collect();
    match (&term.bare().head, &operands[..]) {
        _ if !names_ci(term) => None,
        (Head::Operation(Operator::Not, _), [inner]) => on_ci(inner).map(|it| !it),
        (Head::Closure, [inner]) => on_ci(inner),
        (Head::Operation(operator @ (Operator::And | Operator::Or), _), _) => {
            let deciding = *operator == Operator::Or;
            let values: Vec<Option<bool>> = operands.iter().map(|it| on_ci(it)).collect();
            match values.contains(&Some(deciding)) {
                true => Some(deciding),
                false => values.iter().all(Option::is_some).then_some(!deciding),
            }
        }
        (Head::Operation(operator @ (Operator::Equal | Operator::NotEqual), _), [left, right]) => {
            let (asked, other) = if names_ci(left) { (left, right) } else { (right, left) };
            let is_off = other.is_nothing()
                || matches!(other.text(), Some("false" | "0" | "undefined"))
                || other.name() == Some("undefined");
            // A word compared with "ci" names a profile, and no service.
            let is_set = on_ci(asked).filter(|_| asked.literal().is_none())?;
            Some((is_set != is_off) == (*operator == Operator::Equal))
        }
        (Head::Operation(Operator::Test, symbol), _) => {
            Some(!symbol.contains("not") && !symbol.starts_with('!'))
        }
        _ => {
            let name = term.bare().name().unwrap_or_default();
            let sense = names::sense(name);
            let asks_absence = sense.matcher == Matcher::Absent || name == "is_err";
            Some(asks_absence == sense.is_negated)
        }
    }
}
