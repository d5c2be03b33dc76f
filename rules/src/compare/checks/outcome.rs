//! How a claim differs from the one of like strength that took its place.

use super::coarser::{
    asks_less_of_the_items, falls_back_on_the_answer, looks_through_a_lossy_call,
};
use crate::compare::ShiftKind;
use crate::compare::claims::{Claim, Demand, Strength, is_wildcard};
use crate::compare::term::{Alias, Head, Term};
use crate::vocabulary::{COMMON, Relation, read_name};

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
        if falls_back_on_the_answer(old, new) {
            return Outcome::Weakened("takes the expected value where the product gives none");
        }
        if asks_less_of_the_items(old, new) {
            return Outcome::Weakened("asks of one item what it asked of all");
        }
        if is_fixed_at_the_answer(new) && !old.subject.is_data() {
            return Outcome::OWN_VALUE;
        }
        if new.is_wider_than(old) {
            return Outcome::Weakened("allows a wider tolerance");
        }
        if old.demand != new.demand {
            return Outcome::Changed.only_if(demands_something_else(old, new));
        }
        if let Some(is_wider) = has_a_wider_bound(old, new) {
            return Outcome::Weakened("has a wider bound").only_if(is_wider);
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
            // Rust's `is_err()`, where the error was compared.
            (Some(before), None)
                if before.bare().name() == Some("Err") && old.subject.is_same(&new.subject) =>
            {
                Outcome::Weakened("accepts any failure")
            }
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
    let has_fewer =
        has_all(&old_constants, &new_constants) && !has_all(&new_constants, &old_constants);
    let had_a_record = before.any(&mut |term| term.parts.iter().any(|part| part.label.is_some()));
    if has_fewer && had_a_record && is_partial(after) && !is_partial(before) {
        return Outcome::Weakened("leaves out a field that it checked");
    }
    match demand {
        Demand::OneOf | Demand::Either
            if has_all(&new_constants, &old_constants)
                && !has_all(&old_constants, &new_constants) =>
        {
            Outcome::Weakened("accepts more values")
        }
        Demand::Raises if after.parts.is_empty() => Outcome::Weakened("accepts any failure"),
        Demand::Raises if has_details_of(after, before) => Outcome::Kept,
        Demand::Raises if has_details_of(before, after) || lists_more_types(before, after) => {
            Outcome::Weakened("accepts more failures")
        }
        Demand::Unknown if drops_a_refinement(before, after) => {
            Outcome::Weakened("leaves out a step that narrowed its matcher")
        }
        // Only the names in it differ.
        _ if old_constants == new_constants && !before.is_data() && !old_constants.is_empty() => {
            Outcome::Kept
        }
        _ => Outcome::Changed,
    }
}

/// Whether an expected value holds a matcher such as `expect.objectContaining({ … })`.
fn is_partial(expected: &Term) -> bool {
    let is_matcher = |name: &str| read_name(name).relation == Relation::Fields;
    expected.any(&mut |term| term.head == Head::Call && term.name().is_some_and(is_matcher))
}

fn has_all(these: &[u64], those: &[u64]) -> bool {
    those.iter().all(|constant| these.contains(constant))
}

/// Whether one expected failure is described by all that `other` is, such as a type and a message.
fn has_details_of(failure: &Term, other: &Term) -> bool {
    other.operands().all(|wanted| failure.operands().any(|detail| detail.is_same(wanted)))
}

/// `raises((Full, TypeError))`, where `raises(Full)` was.
fn lists_more_types(before: &Term, after: &Term) -> bool {
    let (Some(old), Some(new)) = (before.operands().next(), after.operands().next()) else {
        return false;
    };
    let old_types = if old.is_collection() { old.operands().collect() } else { vec![old] };
    new.is_collection()
        && new.operands().count() > old_types.len()
        && old_types.iter().all(|old| new.operands().any(|new| new.is_same(old)))
}

/// Whether a bound lets more pass, if both limits are numbers.
fn has_a_wider_bound(old: &Claim, new: &Claim) -> Option<bool> {
    let sign = match old.demand {
        Demand::Above => 1.0,
        Demand::Below => -1.0,
        _ => return None,
    };
    let before = sign * old.expected.as_ref()?.number()?;
    let after = sign * new.expected.as_ref()?.number()?;
    // `> 0` is no wider than `>= 1` for a count, and nothing says that the value is not one.
    if before.fract() == 0.0 && after.fract() == 0.0 {
        return Some(after + f64::from(new.is_strict) < before + f64::from(old.is_strict));
    }
    Some(after < before)
}

/// `total = 180` stands before `assert total == 180`.
fn is_fixed_at_the_answer(claim: &Claim) -> bool {
    let is_just_set = matches!(claim.subject.head, Head::Alias(_, Alias::Variable { effects: 0 }));
    claim.demand == Demand::Equal
        && is_just_set
        && claim.subject.literal().is_some()
        && claim.expected.as_ref().is_some_and(|expected| expected.value == claim.subject.value)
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
