//! Finds what stands for an old check that no new one of like strength was paired with.

use goesred_grammars::Operator;

use super::outcome::Outcome;
use crate::compare::account::{Account, Check};
use crate::compare::claims::{CALLS, Claim, Demand, Strength, measured};
use crate::compare::term::{Head, Term};
use crate::vocabulary::COMMON;

/// The checks of a test's later version.
pub(super) struct Candidates<'c, 'a, 't> {
    /// All that are new.
    pub added: &'c [&'a Check<'t>],
    /// Those of them that stand for no other.
    pub free: &'c [&'a Check<'t>],
    pub was: &'a Account<'t>,
    pub is: &'a Account<'t>,
}

type Successor<'a, 't> = Option<(&'a Check<'t>, Outcome)>;

impl<'a, 't> Candidates<'_, 'a, 't> {
    /// The check that stands for `old`, and what that does to it.
    pub fn successor(&self, old: &Claim<'t>) -> Successor<'a, 't> {
        let as_strong = self.exact_check_of_its_holder(old).or_else(|| self.rewritten(old));
        if let Some(fewer) = self.fewer_items(old) {
            return Some(fewer);
        }
        if as_strong.is_some() || old.strength().is_none() {
            return as_strong;
        }
        self.weaker_check_of_it(old)
            .or_else(|| self.vague_check_of_its_holder(old))
            .or_else(|| self.other_fields_alone(old))
            .or_else(|| self.failure_without_message(old))
            .or_else(|| self.count_of_calls_alone(old))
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

    /// `steps[0] == 500` alone, where `steps == [500, 1000]` was.
    fn fewer_items(&self, old: &Claim<'t>) -> Successor<'a, 't> {
        let is_list = |list: &&Term| list.is_collection() && list.is_data() && !list.is_cell();
        let list = old.expected.as_ref().filter(is_list).filter(|_| old.demand == Demand::Equal)?;
        let is_item = |new: &Check| {
            let index = new.claim.subject.bare().name().and_then(|name| name.parse().ok());
            let item = index.and_then(|index| list.operands().nth(index));
            new.claim.subject.parent().is_some_and(|holder| holder.is_same(&old.subject))
                && item
                    .zip(new.claim.expected.as_ref())
                    .is_some_and(|(was, is)| was.value == is.value)
        };
        let about_it: Vec<&Check> = self.checks_of(&old.subject).collect();
        let is_fewer =
            about_it.len() < list.operands().count() && about_it.iter().all(|new| is_item(new));
        let new = self.added.iter().find(|new| is_fewer && is_item(new))?;
        Some((new, Outcome::Weakened("leaves out an item that it checked")))
    }

    /// `ticket["seat"] == 4` alone, where `ticket == {"seat": 4, "fare": 36}` was.
    fn other_fields_alone(&self, old: &Claim<'t>) -> Successor<'a, 't> {
        let record = old.subject.parent()?;
        let is_whole = |check: &Check| {
            check.claim.demand == Demand::AllFields && check.claim.subject.is_same(record)
        };
        let is_kept =
            |new: &Check| self.was.checks.iter().any(|old| old.claim.key() == new.claim.key());
        let is_fewer = self.was.checks.iter().any(is_whole)
            && self.checks_of(record).all(|new| is_kept(new) && !is_whole(new));
        let new = self.checks_of(record).find(|_| is_fewer)?;
        Some((new, Outcome::Weakened("leaves out a field that it checked")))
    }

    /// PHPUnit's `expectException(Full::class)`, which has lost the `expectExceptionMessage` beside it.
    fn failure_without_message(&self, old: &Claim<'t>) -> Successor<'a, 't> {
        let details = old.expected.as_ref().filter(|_| old.demand == Demand::Raises)?;
        let is_message =
            !details.parts.is_empty() && details.operands().all(|detail| detail.text().is_some());
        let mut failures =
            self.is.checks.iter().filter(|new| new.claim.subject.is_same(&old.subject));
        let new = failures
            .next()
            .filter(|_| is_message && self.added.is_empty() && old.subject.is_data())?;
        Some((new, Outcome::Weakened("accepts more failures")))
    }

    /// `send.assert_called_once()`, where `send.assert_called_once_with("Wren")` was.
    fn count_of_calls_alone(&self, old: &Claim<'t>) -> Successor<'a, 't> {
        let is_on_arguments = old.subject.name() == Some(CALLS)
            && old.demand == Demand::Equal
            && old.expected.is_some();
        let is_count = |new: &&Check| {
            measured(&new.claim.subject).is_some_and(|calls| calls.is_same(&old.subject))
        };
        let new = self.is.checks.iter().find(is_count).filter(|_| is_on_arguments)?;
        // A check that was only removed leaves the one beside it as it was written.
        let is_new = self.was.checks.iter().all(|old| old.site.text != new.site.text);
        let is_alone = self.checks_of(&old.subject).next().is_none() && self.free.is_empty();
        (is_new && is_alone)
            .then_some((new, Outcome::Weakened("counts the calls, and not their arguments")))
    }

    /// The checks of the later version that look at `value` in any way, but for its length.
    fn checks_of(&self, value: &Term<'t>) -> impl Iterator<Item = &'a Check<'t>> {
        self.is.checks.iter().filter(move |Check { claim, .. }| {
            let mut operands = [&claim.subject].into_iter().chain(&claim.expected);
            measured(&claim.subject).is_none()
                && operands.any(|operand| operand.any(&mut |inner| inner.is_same(value)))
        })
    }

    /// `total > 0` or `len(total) == 3`, where `total == "180"` was.
    fn weaker_check_of_it(&self, old: &Claim<'t>) -> Successor<'a, 't> {
        let new = find(self.free, old, |new, subject| match measured(&new.subject) {
            _ if new.subject.is_same(subject) => is_weaker(new, old),
            // `"180" in str(total)`
            _ if as_text(&new.subject).is_some_and(|value| value.is_same(subject)) => {
                is_weaker(new, old)
                    && old.expected.as_ref().is_some_and(|value| value.number().is_some())
            }
            Some(whole) => whole.is_same(subject) && old.strength() == Some(Strength::Exact),
            None => false,
        })?;
        let demand = new.claim.demand;
        let was_nothing = old.demand == Demand::Equal && old.expected.is_none();
        // `atMostOnce()` lets pass all that `never()` did.
        let limit = new.claim.expected.as_ref().and_then(Term::number).unwrap_or_default();
        let allows_some = demand == Demand::Below && limit - f64::from(new.claim.is_strict) >= 1.0;
        let is_reversed = was_nothing
            && !allows_some
            && !matches!(demand, Demand::Anything | Demand::OneOf | Demand::Either)
            || demand == Demand::Excludes
                && (old.demand == Demand::Contains || old.expects_the_same(&new.claim));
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

/// The value that `term` turns into text.
fn as_text<'a, 't>(term: &'a Term<'t>) -> Option<&'a Term<'t>> {
    let term = term.bare();
    let is_text = term.head == Head::Call && COMMON.operands.texts.has(term.name()?);
    term.operands().nth(1).or(term.parent()).filter(|_| is_text)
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
