//! Finds what stands for an old check that no new one of like strength was paired with.

use goesred_grammars::Operator;

use super::outcome::Outcome;
use crate::compare::account::{Account, Check};
use crate::compare::claims::{Claim, Demand, Strength, measured};
use crate::compare::term::{Head, Term};

/// The checks of a test's later version.
pub(super) struct Candidates<'c, 'a, 't> {
    /// All that are new.
    pub added: &'c [&'a Check<'t>],
    /// Those of them that stand for no other.
    pub free: &'c [&'a Check<'t>],
    pub is: &'a Account<'t>,
}

type Successor<'a, 't> = Option<(&'a Check<'t>, Outcome)>;

impl<'a, 't> Candidates<'_, 'a, 't> {
    /// The check that stands for `old`, and what that does to it.
    pub fn successor(&self, old: &Claim<'t>) -> Successor<'a, 't> {
        let as_strong = self.exact_check_of_its_holder(old).or_else(|| self.rewritten(old));
        if as_strong.is_some() || old.strength().is_none() {
            return as_strong;
        }
        self.weaker_check_of_it(old)
            .or_else(|| self.vague_check_of_its_holder(old))
            .or_else(|| self.idle_comparison(old))
    }

    /// `ticket == {"seat": 4}`, where `ticket["seat"] == 4` was.
    fn exact_check_of_its_holder(&self, old: &Claim<'t>) -> Successor<'a, 't> {
        let whole = find(self.added, old, |new, subject| {
            // A table's cell may name the field, as in `ticket[field]`.
            let is_by_key = new.subject.is_cell()
                && new.subject.parent().is_some_and(|holder| subject.is_part_of(holder));
            new.is_exact() && (subject.is_part_of(&new.subject) || is_by_key)
        })?;
        let written_out =
            whole.claim.expected.as_ref().filter(|data| data.is_data() && !data.is_cell());
        let loses_a_value = written_out.map(Term::constants).is_some_and(|kept| {
            old.expected.iter().flat_map(Term::constants).any(|value| !kept.contains(&value))
        });
        // Each field is a claim of its own, so one that was kept has been paired already.
        let lacks_the_field =
            whole.claim.demand == Demand::AllFields && old.demand != Demand::AllFields;
        Some((
            whole,
            Outcome::Changed.only_if(old.is_exact() && (loses_a_value || lacks_the_field)),
        ))
    }

    /// The value is now checked in parts, or by something that is not understood.
    fn rewritten(&self, old: &Claim<'t>) -> Successor<'a, 't> {
        let is_unknown_about = |new: &Claim<'t>, subject: &Term<'t>| {
            let mut values = [subject].into_iter().chain(subject.ancestors());
            new.demand == Demand::Unknown && values.any(|value| new.subject.mentions(value))
        };
        let new = find(self.added, old, |new, subject| new.pins_a_part_of(subject))
            .or_else(|| find(self.added, old, is_unknown_about))?;
        Some((new, Outcome::Rewritten.only_if(old.is_exact() && old.demand != Demand::AllFields)))
    }

    /// `total > 0` or `len(total) == 3`, where `total == "180"` was.
    fn weaker_check_of_it(&self, old: &Claim<'t>) -> Successor<'a, 't> {
        let new = find(self.free, old, |new, subject| match measured(&new.subject) {
            _ if new.subject.is_same(subject) => is_weaker(new, old),
            Some(whole) => whole.is_same(subject) && old.strength() == Some(Strength::Exact),
            None => false,
        })?;
        let demand = new.claim.demand;
        let was_nothing = old.demand == Demand::Equal && old.expected.is_none();
        let is_reversed = was_nothing
            && !matches!(demand, Demand::Anything | Demand::OneOf | Demand::Either)
            || demand == Demand::Excludes && old.expects_the_same(&new.claim);
        // `be_a(Tweet)` beside `status.text == "hello"`, where `status == {text: "hello"}` was.
        let keeps_fields = old.demand == Demand::AllFields
            && (demand == Demand::SomeFields
                || self.is.checks.iter().any(|check| check.claim.pins_a_part_of(&old.subject)));
        if is_reversed || keeps_fields {
            return Some((new, Outcome::Changed));
        }
        Some((new, Outcome::Weakened(still_asked(&new.claim, old))))
    }

    /// `"seat" in ticket`, where `ticket["seat"] == 4` was.
    fn vague_check_of_its_holder(&self, old: &Claim<'t>) -> Successor<'a, 't> {
        let new = find(self.free, old, |new, subject| {
            let holder = match measured(&new.subject) {
                Some(whole) if new.strength() != Some(Strength::Exact) => whole,
                _ => &new.subject,
            };
            // With new exact checks of the holder's other parts, the test was rewritten.
            let is_rewritten = self.added.iter().any(|other| other.claim.pins_a_part_of(holder));
            is_weaker(new, old)
                && is_vague_about(new, subject)
                && subject.is_part_of(holder)
                && !is_rewritten
        })?;
        let how = match new.claim.demand {
            Demand::SomeFields => "leaves out a field that it checked",
            _ => still_asked(&new.claim, old),
        };
        Some((new, Outcome::Weakened(how)))
    }

    /// `if total != 180 { t.Log(…) }`, where that branch failed the test.
    fn idle_comparison(&self, old: &Claim<'t>) -> Successor<'a, 't> {
        let idle = self.is.idle.iter().find(|idle| idle.claim.key() == old.key())?;
        Some((idle, Outcome::Weakened("compares a value, and does not fail")))
    }
}

/// The first of `checks` that `fits` what `old` is about. An equality of two computed values is about either.
fn find<'a, 't>(
    checks: &[&'a Check<'t>],
    old: &Claim<'t>,
    fits: impl Fn(&Claim<'t>, &Term<'t>) -> bool,
) -> Option<&'a Check<'t>> {
    let other_side =
        old.expected.iter().filter(|side| old.demand == Demand::Equal && !side.is_data());
    let mut sides = [&old.subject].into_iter().chain(other_side);
    sides.find_map(|side| checks.iter().copied().find(|check| fits(&check.claim, side)))
}

fn is_weaker(new: &Claim, old: &Claim) -> bool {
    new.strength().is_some() && new.strength() < old.strength()
}

/// Whether a claim on the value that holds `part` says no more of it than that it is there.
fn is_vague_about(claim: &Claim, part: &Term) -> bool {
    let key = claim.expected.as_ref();
    let names_it = key
        .and_then(Term::text)
        .is_some_and(|key| part.spine().any(|step| step.name() == Some(key)));
    // `key in ticket`, where `ticket[key]` was compared.
    let has_its_key = claim.demand == Demand::Contains
        && matches!(part.bare().head, Head::Operation(Operator::Index, _))
        && key.is_some_and(|key| part.operands().skip(1).any(|index| index.is_same(key)));
    names_it
        || has_its_key
        || claim.strength() <= Some(Strength::Type) && claim.demand != Demand::Excludes
        || claim.demand == Demand::SomeFields
}

/// What a claim that is weaker than `old` still asks.
fn still_asked(claim: &Claim, old: &Claim) -> &'static str {
    match claim.demand {
        _ if measured(&claim.subject).is_some() && !claim.subject.is_same(&old.subject) => {
            "checks only a length"
        }
        Demand::Above | Demand::Below => "checks only a bound",
        Demand::OneOf | Demand::Either => "accepts several values",
        Demand::Contains | Demand::SomeFields => "checks only a part",
        Demand::IsType => "checks only a type",
        Demand::Excludes => "rules out only one value",
        Demand::Anything => "accepts any value",
        _ => "checks only that there is a value",
    }
}
