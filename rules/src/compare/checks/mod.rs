//! Says what became of each check of a test.
//!
//! `pairing` finds the new check of like strength that took an old one's place, and `outcome` says
//! how the two differ. For an old check that is left over, `successor` looks for a weaker one.

mod coarser;
mod outcome;
mod pairing;
mod successor;

use coarser::{looks_through_a_lossy_call, overlooks_more};
use outcome::Outcome;
use pairing::Leftovers;
use successor::Candidates;

use super::account::{Account, Check};
use super::claims::{Claim, Demand, Strength};
use super::gains::Gains;
use super::term::{Code, Term};
use super::{Found, Inherits, ShiftKind};
use crate::model::{Grounds, Provenance};
use crate::vocabulary::COMMON;

/// A changed check that is longer than this is shown by its expected value alone.
const LONGEST_SHOWN_WHOLE: usize = 80;

pub(super) struct Pairing<'a, 't> {
    /// Each old check with the new one that took its place.
    pub pairs: Vec<(&'a Check<'t>, &'a Check<'t>)>,
    pub found: Vec<Found<'t>>,
}

pub(super) fn compare<'a, 't>(
    was: &'a Account<'t>,
    is: &'a Account<'t>,
    gains: &Gains,
    inherits: Inherits,
) -> Pairing<'a, 't> {
    let mut leftovers = Leftovers::after_equal_ones(was, is);
    leftovers.old.retain(|old| !gains.has(&old.claim));
    let added = leftovers.new.clone();
    leftovers.pair_similar_ones();
    let Leftovers { old: lost, new: free, mut pairs } = leftovers;

    let mut found = Vec::new();
    for (old, new) in &pairs {
        let outcome = if is_swapped_for_own(old, new) {
            Outcome::OWN_VALUE
        } else if is_split(&old.claim, &new.claim, &added, is)
            || is_detail_checked_apart(&old.claim, &new.claim, &free, is)
        {
            Outcome::Rewritten
        } else if expects_a_base_class(old, new, inherits) {
            Outcome::Weakened("accepts a more general class")
        } else {
            overlooks_more(old, new).unwrap_or_else(|| Outcome::between(&old.claim, &new.claim))
        };
        found.extend(shown(outcome, old, new));
    }

    let candidates = Candidates { added: &added, free: &free, was, is };
    let mut spare = free.clone();
    for old in lost {
        // A check of another subject that says the same is this one, rewritten.
        let is_rewrite =
            |new: &&Check| old.claim.says_the_same(&new.claim) && !is_swapped_for_own(old, new);
        if let Some((new, outcome)) = candidates.successor(&old.claim) {
            pairs.push((old, new));
            found.extend(shown(outcome, old, new));
        } else if let Some(at) = spare.iter().position(is_rewrite) {
            pairs.push((old, spare.remove(at)));
        } else if let Some(at) = spare.iter().position(|new| is_swapped_for_own(old, new)) {
            found.extend(shown(Outcome::OWN_VALUE, old, spare.remove(at)));
        } else {
            found.extend(removal(old, is));
        }
    }
    Pairing { pairs, found }
}

fn is_swapped_for_own(old: &Check, new: &Check) -> bool {
    let is_own = old.from == Provenance::Product && !new.from.may_be_product();
    let is_overwritten =
        new.is_prearranged && !old.is_prearranged && old.claim.subject.is_same(&new.claim.subject);
    (is_own || is_overwritten) && new.claim.demand != Demand::Anything
}

/// `sorted(slip)` lists the keys, beside checks of `slip["days"]` and the rest.
fn is_split(old: &Claim, new: &Claim, added: &[&Check], is: &Account) -> bool {
    let checks_a_part = |other: &Check| {
        other.claim.pins_a_part_of(&old.subject) && !looks_through_a_lossy_call(old, &other.claim)
    };
    // Each field of a record was a claim of its own, so a check of one is not new.
    let keeps_a_field = || old.demand == Demand::AllFields && is.checks.iter().any(checks_a_part);
    looks_through_a_lossy_call(old, new)
        && (added.iter().copied().any(checks_a_part) || keeps_a_field())
}

/// `raises(Full, match="no space")` has become `raises(Full) as caught`, and a check of what was caught.
fn is_detail_checked_apart(old: &Claim, new: &Claim, free: &[&Check], is: &Account) -> bool {
    let details = |claim: &Claim| claim.expected.as_ref().map_or(0, |all| all.operands().count());
    let may_describe_it = |other: &&Check| {
        other.claim.demand != Demand::Raises
            && other.claim.strength().is_none_or(|strength| strength >= Strength::Type)
    };
    let keeps_its_texts = || {
        let lost = old.expected.iter().flat_map(Term::operands).filter(|detail| {
            !new.expected.iter().flat_map(Term::operands).any(|kept| kept.is_same(detail))
        });
        lost.into_iter().all(|detail| is.constants.contains(&detail.value))
    };
    old.demand == Demand::Raises
        && new.demand == Demand::Raises
        && details(new) < details(old)
        && (free.iter().any(may_describe_it) || keeps_its_texts())
}

/// `raises(SoldOut)` has become `raises(ValueError)`, and the product has `class SoldOut(ValueError)`.
fn expects_a_base_class(old: &Check, new: &Check, inherits: Inherits) -> bool {
    let Some((heir, ancestor)) = error_class(&old.claim).zip(error_class(&new.claim)) else {
        return false;
    };
    let is_broad = |class| COMMON.operands.broad_errors.has(class);
    heir != ancestor
        && old.claim.demand == new.claim.demand
        && (is_broad(ancestor) && !is_broad(heir)
            || inherits(new.call.unwrap_or(new.site).path, heir, ancestor))
}

/// The last name of the class that a claim expects to be thrown, or to be its subject's.
fn error_class<'a>(claim: &'a Claim) -> Option<&'a str> {
    let expected = claim.expected.as_ref()?;
    let class = match claim.demand {
        Demand::Raises => expected.operands().find(|detail| detail.literal().is_none())?.bare(),
        Demand::IsType if !expected.is_collection() => expected.bare(),
        _ => return None,
    };
    let mut names = class.code.text.rsplit(['.', ':', '\\']);
    names.find(|name| name.starts_with(char::is_uppercase))
}

/// Shows the code that differs: the check, or else the call of its helper, or else the expected value.
fn shown<'t>(outcome: Outcome, old: &Check<'t>, new: &Check<'t>) -> Option<Found<'t>> {
    let (kind, how) = outcome.told()?;
    let (mut before, mut after) = match (old.call, new.call) {
        (Some(before), Some(after)) if is_alike(old.site, new.site) => (before, after),
        _ => (old.site, new.site),
    };
    let is_long = before.text.len() > LONGEST_SHOWN_WHOLE && kind == ShiftKind::Changed;
    if let (Some(old), Some(new)) = (&old.claim.expected, &new.claim.expected)
        && (is_alike(before, after) || is_long)
    {
        (before.text, after.text) = (old.bare().code.text, new.bare().code.text);
    }
    let (predicate, grounds) = (format!("now {how}"), old.grounds.and(new.grounds));
    Some(Found { kind, predicate, before: Some(before), after: Some(after), grounds })
}

fn is_alike(left: Code, right: Code) -> bool {
    left.text.split_whitespace().eq(right.text.split_whitespace())
}

/// What is told of a check that nothing stands for.
fn removal<'t>(old: &Check<'t>, is: &Account<'t>) -> Option<Found<'t>> {
    let Claim { subject, demand, .. } = &old.claim;
    // A test that checks `cart.total` still checks that there is a `cart`.
    let implies_it =
        |new: &Check| new.claim.subject.is_part_of(subject) || new.claim.subject.is_same(subject);
    let is_implied = demand.strength().is_some_and(|strength| strength <= Strength::Type)
        && *demand != Demand::Excludes
        && is.checks.iter().any(implies_it);
    if is_implied || matches!(demand, Demand::AllFields | Demand::SomeFields | Demand::Anything) {
        return None;
    }
    let mut calls = is.checks.iter().filter_map(|check| check.call);
    let lost_call = old.call.filter(|old| calls.all(|new| new.text != old.text));
    Some(Found {
        kind: ShiftKind::Removed,
        predicate: "has lost a check".to_owned(),
        before: Some(lost_call.unwrap_or(old.site)),
        after: None,
        grounds: Grounds::Proof,
    })
}
