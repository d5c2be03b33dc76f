//! How a claim differs from the one of like strength that took its place.

use super::pairing::looks_through_a_lossy_call;
use crate::compare::ShiftKind;
use crate::compare::claims::{Claim, Demand, Strength, is_wildcard};
use crate::compare::term::{Alias, Head, Term};
use crate::vocabulary::COMMON;

#[derive(Clone, Copy)]
pub(super) enum Outcome {
    /// It asks as much as it did, or more.
    Kept,
    Changed,
    Rewritten,
    /// How, as a phrase that follows "now".
    Weakened(&'static str),
}

impl Outcome {
    pub const OWN_VALUE: Outcome =
        Outcome::Weakened("checks a value of its own in the place of the product's");

    /// Its kind and its phrase, if there is something to tell.
    pub fn told(self) -> Option<(ShiftKind, &'static str)> {
        match self {
            Outcome::Kept => None,
            Outcome::Changed => Some((ShiftKind::Changed, "expects something else")),
            Outcome::Rewritten => Some((ShiftKind::Changed, "is checked in another way")),
            Outcome::Weakened(how) => Some((ShiftKind::Weakened, how)),
        }
    }

    /// This outcome if it `applies`, and otherwise none.
    pub fn only_if(self, applies: bool) -> Outcome {
        if applies { self } else { Outcome::Kept }
    }

    pub fn between(old: &Claim, new: &Claim) -> Outcome {
        if is_circular(new) && !is_circular(old) {
            return Outcome::Weakened("expects whatever the code under test gives");
        }
        if looks_through_a_lossy_call(old, new) {
            if expects_other_words(old, new) {
                return Outcome::Changed;
            }
            return Outcome::Weakened("checks only a coarser form of the value");
        }
        if new.is_wider_than(old) {
            return Outcome::Weakened("allows a wider tolerance");
        }
        if old.demand != new.demand {
            return Outcome::Changed.only_if(demands_something_else(old, new));
        }
        if old.expects_the_same(new) {
            return Outcome::Kept;
        }
        match (&old.expected, &new.expected) {
            // Its sides were swapped, or it went into a table or out of one.
            (Some(before), Some(after))
                if before.is_same(&new.subject) || before.is_cell() != after.is_cell() =>
            {
                Outcome::Kept
            }
            (Some(before), Some(after)) => between_expectations(old.demand, before, after),
            _ => Outcome::Changed.only_if(!old.expects_a_cell() && !new.expects_a_cell()),
        }
    }
}

/// `"default model" in text.lower()` is no looser form of `"Defaults to" in text`.
fn expects_other_words(old: &Claim, new: &Claim) -> bool {
    let words = |claim: &Claim| Some(claim.expected.as_ref()?.text()?.to_lowercase());
    words(old).zip(words(new)).is_some_and(|(old, new)| !old.contains(&new) && !new.contains(&old))
}

/// Whether a demand of another kind, and no weaker, may pass what the old one refused.
fn demands_something_else(old: &Claim, new: &Claim) -> bool {
    if old.demand == Demand::Either {
        return false;
    }
    let was_exact = old.strength() == Some(Strength::Exact);
    let is_pinned = was_exact && new.demand == Demand::Snapshot;
    // `>` became `<`, or "is there" became "is null".
    let is_reversed = old.strength() == new.strength() && !was_exact
        || new.demand == Demand::Equal && new.expected.is_none();
    let keeps_the_value =
        new.expected.iter().zip(&old.expected).any(|(after, before)| after.mentions(before));
    is_pinned || is_reversed || new.demand == Demand::Unknown && !keeps_the_value
}

/// Two claims make the same demand, and expect different things.
fn between_expectations(demand: Demand, before: &Term, after: &Term) -> Outcome {
    if gains_wildcard(before, after) {
        return Outcome::Weakened("accepts anything where it expected one value");
    }
    let (old_constants, new_constants) = (before.constants(), after.constants());
    let wider_bound = Outcome::Weakened("has a wider bound");
    match (demand, before.number().zip(after.number())) {
        (Demand::Above, Some((before, after))) => wider_bound.only_if(after < before),
        (Demand::Below, Some((before, after))) => wider_bound.only_if(after > before),
        (Demand::OneOf | Demand::Either, _)
            if has_all(&new_constants, &old_constants)
                && !has_all(&old_constants, &new_constants) =>
        {
            Outcome::Weakened("accepts more values")
        }
        (Demand::Raises, _) if after.parts.is_empty() => Outcome::Weakened("accepts any failure"),
        (Demand::Raises, _) if has_details_of(after, before) => Outcome::Kept,
        (Demand::Raises, _) if has_details_of(before, after) => {
            Outcome::Weakened("accepts more failures")
        }
        (Demand::Unknown, _) if drops_a_refinement(before, after) => {
            Outcome::Weakened("leaves out a step that narrowed its matcher")
        }
        // Only the names in it differ.
        _ if old_constants == new_constants && !before.is_data() && !old_constants.is_empty() => {
            Outcome::Kept
        }
        _ => Outcome::Changed,
    }
}

fn has_all(these: &[u64], those: &[u64]) -> bool {
    those.iter().all(|constant| these.contains(constant))
}

/// Whether one expected failure is described by all that `other` is, such as a type and a message.
fn has_details_of(failure: &Term, other: &Term) -> bool {
    other.operands().all(|wanted| failure.operands().any(|detail| detail.is_same(wanted)))
}

/// Whether `after` is the chain `before` without its last steps, such as the `.by(1)` of `change { … }`.
fn drops_a_refinement(before: &Term, after: &Term) -> bool {
    let steps = before.steps();
    let Some(kept) = steps.iter().position(|step| step.whole.value == after.value) else {
        return false;
    };
    steps[kept + 1..].iter().any(|step| COMMON.refinements.has(&step.name))
}

/// Whether both sides are the same computation, with nothing done in between.
fn is_circular(claim: &Claim) -> bool {
    let Some(expected) = &claim.expected else { return false };
    claim.demand == Demand::Equal
        && expected.value == claim.subject.value
        && expected.code.text != claim.subject.code.text
        && claim.subject.spine().any(is_computation)
        && age(expected) == age(&claim.subject)
}

fn is_computation(term: &Term) -> bool {
    match term.head {
        Head::Alias(_, alias) => alias == Alias::Function,
        _ => term.head == Head::Call && term.parts.len() > 1,
    }
}

/// How many statements with an effect have run since a value was worked out.
fn age(value: &Term) -> usize {
    let mut age = 0;
    for term in value.spine().take_while(|term| !is_computation(term)) {
        if let Head::Alias(_, Alias::Variable { effects }) = term.head {
            age += effects;
        }
    }
    age
}

/// Whether `after` has a wildcard where `before` had a value.
fn gains_wildcard(before: &Term, after: &Term) -> bool {
    if is_wildcard(after) || is_wildcard(before) {
        return !is_wildcard(before);
    }
    let (old, new) = (&before.bare().parts, &after.bare().parts);
    for (index, part) in new.iter().enumerate() {
        let was = match &part.label {
            Some(_) => old.iter().find(|old| old.label == part.label),
            None => old.get(index).filter(|_| old.len() == new.len()),
        };
        if was.is_some_and(|was| gains_wildcard(&was.term, &part.term)) {
            return true;
        }
    }
    false
}
