//! Checks that are as they were, but of a mock or a copy in the place of the code under test.

use super::account::{Account, Check, Double};
use super::term::{Alias, Head, Term};
use super::{Found, ShiftKind};
use crate::model::Grounds;

pub(super) fn compare<'t>(
    was: &Account<'t>,
    is: &Account<'t>,
    pairs: &[(&Check<'t>, &Check<'t>)],
) -> Option<Found<'t>> {
    pairs.iter().find_map(|(old, new)| {
        let unit = calls(&old.claim.subject).next()?;
        let name = unit.name()?;
        if double_of(&old.claim.subject, was).is_some() {
            return None;
        }
        let (what, site) = match double_of(&new.claim.subject, is) {
            Some(double) => ("a mock", double.site),
            None if was.calls.contains(name)
                && !is.calls.contains(name)
                && is_copy(&new.claim.subject, name) =>
            {
                ("its own copy", new.site)
            }
            None => return None,
        };
        let predicate = format!("now checks {what} in the place of `{name}`");
        Some(Found {
            kind: ShiftKind::Weakened,
            predicate,
            before: None,
            after: Some(site),
            grounds: Grounds::Proof,
        })
    })
}

/// What is called on the way to a value, the last call with arguments first.
fn calls<'a, 't>(subject: &'a Term<'t>) -> impl Iterator<Item = &'a Term<'t>> {
    let all = || subject.spine().filter(|it| it.head == Head::Call);
    let (with_input, getters) =
        (all().filter(|it| it.parts.len() > 1), all().filter(|it| it.parts.len() == 1));
    with_input.chain(getters).map(|call| &call.parts[0].term)
}

/// The mock that answers the call which gives `subject`.
fn double_of<'a, 't>(subject: &Term<'t>, account: &'a Account<'t>) -> Option<&'a Double<'t>> {
    let callee = calls(subject).next()?;
    let owner = matches!(callee.head, Head::Member(_)).then(|| &callee.parts[0].term);
    let module = [Some(callee), owner].into_iter().flatten().find_map(|it| match it.head {
        Head::Import { module, .. } => Some(module),
        _ => None,
    });
    account.doubles.iter().find(|double| {
        let is_named = |term: &Term| term.name().is_some_and(|it| double.names.contains(it));
        let is_instance = |owner: &Term| {
            double.names.iter().any(|name| name.contains("any_instance"))
                && owner.spine().any(is_named)
        };
        match &double.module {
            Some(replaced) => module == Some(replaced),
            // RSpec's `allow_any_instance_of(Desk)` names the class of the owner.
            None => {
                is_named(callee) && owner.is_none_or(|owner| is_named(owner) || is_instance(owner))
            }
        }
    })
}

/// Whether a value comes from a function of the test's own that is named after `unit`, or is only written out.
fn is_copy(subject: &Term, unit: &str) -> bool {
    let plain = |name: &str| name.to_lowercase().replace('_', "");
    let is_namesake = |term: &Term| matches!(term.head, Head::Alias(name, Alias::Function) if plain(name).contains(&plain(unit)));
    subject.spine().any(is_namesake)
        || subject.is_data()
            && !subject.is_cell()
            && !subject.any(&mut |it| it.head == Head::Construct)
}
