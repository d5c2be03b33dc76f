//! The ways in which a check can keep its matcher, and yet see less of the value.

use goesred_grammars::Operator;

use super::outcome::Outcome;
use crate::compare::account::Check;
use crate::compare::claims::{Claim, Demand, Strength};
use crate::compare::term::{Head, Term};
use crate::vocabulary::COMMON;

/// `total` has become `round(total)`, or `name.strip().lower()` stands for `name`.
pub(super) fn looks_through_a_lossy_call(old: &Claim, new: &Claim) -> bool {
    // A list that has become a map has the same keys.
    let is_retyped = without_copies(&new.subject).name() == Some("keys") && old.says_the_same(new);
    new.strength() <= old.strength() && !is_retyped && coarsens(&new.subject, &old.subject)
}

fn coarsens(term: &Term, original: &Term) -> bool {
    let is_or_coarsens =
        |input: &Term| without_copies(input).value == original.value || coarsens(input, original);
    lossy_inputs(term).iter().any(is_or_coarsens)
}

/// What `term` is made from, if it is a slice or the result of a call such as `round`.
fn lossy_inputs<'t>(term: &Term<'t>) -> Vec<Term<'t>> {
    let term = without_copies(term);
    match (&term.head, &term.parts[..]) {
        // Go's `steps[:2]`, and a range as an index.
        (Head::Operation(Operator::Borrow, _), [whole, _, ..]) => vec![whole.term.clone()],
        (Head::Operation(Operator::Index, _), [whole, key]) if is_range(&key.term) => {
            vec![whole.term.clone()]
        }
        (Head::Call | Head::Construct, [callee, arguments @ ..])
            if term.name().is_some_and(|name| COMMON.operands.lossy.has(name)) =>
        {
            let arguments = arguments.iter().map(|argument| argument.term.clone());
            receiver(&callee.term).cloned().into_iter().chain(arguments).collect()
        }
        _ => Vec::new(),
    }
}

fn is_range(key: &Term) -> bool {
    let is_end = |end: &Term| end.number().is_some();
    key.head == Head::Other && !key.parts.is_empty() && key.operands().all(is_end)
}

fn receiver<'a, 't>(callee: &'a Term<'t>) -> Option<&'a Term<'t>> {
    matches!(callee.head, Head::Member(_)).then(|| &callee.parts[0].term)
}

/// `steps` for `list(steps)`, `[...steps]` and `steps.toList()`.
fn without_copies<'a, 't>(term: &'a Term<'t>) -> &'a Term<'t> {
    let term = term.bare();
    let is_copy = term.name().is_some_and(|name| COMMON.operands.copies.has(name));
    let copied = match (&term.head, &term.parts[..]) {
        (Head::Collection, [only])
            if matches!(only.term.head, Head::Operation(Operator::Spread, _)) =>
        {
            only.term.operands().next()
        }
        (Head::Call | Head::Construct, [_, argument]) if is_copy => Some(&argument.term),
        (Head::Call, [callee]) if is_copy => receiver(&callee.term),
        _ => None,
    };
    copied.map_or(term, without_copies)
}

/// `fare ?? 36` or `ticket.get("fare", 36)` is compared with 36, where the fare itself was.
pub(super) fn falls_back_on_the_answer(old: &Claim, new: &Claim) -> bool {
    let Some(expected) = new.expected.as_ref().filter(|_| new.demand == Demand::Equal) else {
        return false;
    };
    with_fallback(&new.subject).is_some_and(|(value, fallback)| {
        value.value == old.subject.value && fallback.value == expected.value
    })
}

/// The value that `term` gives if there is one, and what it gives otherwise.
fn with_fallback<'t>(term: &Term<'t>) -> Option<(Term<'t>, Term<'t>)> {
    let term = term.bare();
    let operands: Vec<&Term> = term.operands().collect();
    let is_fallback = term.name().is_some_and(|name| COMMON.operands.fallbacks.has(name));
    let (value, fallback) = match (&term.head, &operands[..]) {
        (Head::Operation(Operator::Or, _) | Head::Operation(_, "??" | "?:"), [value, fallback]) => {
            ((*value).clone(), fallback)
        }
        (Head::Call, [callee, fallback]) if is_fallback => (receiver(callee)?.clone(), fallback),
        (Head::Call, [callee, key, fallback]) if is_fallback => {
            (receiver(callee)?.member(key.text()?), fallback)
        }
        (Head::Call, [_, holder, key, fallback]) if is_fallback => {
            (holder.member(key.text()?), fallback)
        }
        _ => return None,
    };
    let given = if fallback.head == Head::Closure { &fallback.parts[0].term } else { fallback };
    Some((value, given.clone()))
}

/// `all(ripe)` has become `any(ripe)`, or `not any(bad)` has become `not all(bad)`.
pub(super) fn asks_less_of_the_items(old: &Claim, new: &Claim) -> bool {
    let (before, after) = (old.subject.bare(), new.subject.bare());
    let (every, some) = match (old.demand, new.demand) {
        (Demand::Truthy, Demand::Truthy) => (before, after),
        (Demand::Equal, Demand::Equal) if new.expected.is_none() => (after, before),
        _ => return false,
    };
    let inputs = |call: &Term| -> Vec<u64> {
        let mut operands = call.operands();
        let items = operands.next().and_then(receiver);
        items.into_iter().chain(operands).map(|input| input.value).collect()
    };
    every.name().is_some_and(|name| COMMON.operands.every.has(name))
        && some.name().is_some_and(|name| COMMON.operands.some.has(name))
        && every.head == Head::Call
        && inputs(every) == inputs(some)
}

/// What follows if the matcher has gained a word or an option by which it overlooks something.
pub(super) fn overlooks_more(old: &Check, new: &Check) -> Option<Outcome> {
    let constants =
        |check: &Check| Vec::from_iter(check.claim.expected.iter().flat_map(Term::constants));
    let is_same_but_for_that = old.claim.demand == new.claim.demand
        && matches!(old.claim.strength(), None | Some(Strength::Exact))
        && constants(new).starts_with(&constants(old));
    if new.leniences.len() <= old.leniences.len() || !is_same_but_for_that {
        return None;
    }
    // A generated id that joins a record is honestly left out in this way.
    if new.leniences.iter().all(|name| COMMON.omissions.has(name)) {
        return Some(Outcome::Rewritten);
    }
    // `sorted(steps) == […]` overlooked the order already, and one item has none.
    let expected = old.claim.expected.as_ref()?;
    let had_an_order = lossy_inputs(&old.claim.subject).is_empty()
        && (!expected.is_collection() || expected.bare().parts.len() > 1);
    had_an_order.then_some(Outcome::Weakened("overlooks order, case or layout"))
}
