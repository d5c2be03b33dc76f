//! Pairs a test's claims with those that it had, and says what became of each.

use goesred_grammars::{Operator, Text};
use rustc_hash::{FxHashMap, FxHashSet};

use super::account::{Account, Check};
use super::claims::{Claim, Demand, Strength, is_wildcard, measured};
use super::term::{Alias, Code, Head, Term, field_name};
use super::{Found, ShiftKind};
use crate::model::{Grounds, Provenance};
use crate::vocabulary::COMMON;

pub(super) struct Pairing<'a, 't> {
    /// Each old check with the new one that took its place.
    pub pairs: Vec<(&'a Check<'t>, &'a Check<'t>)>,
    pub found: Vec<Found<'t>>,
}

/// What a change added to any test, so that a check which only moved is not missed.
#[derive(Default)]
pub(super) struct Gains {
    claims: FxHashSet<Key>,
    /// The same claims, with only the last name of each subject.
    by_name: FxHashSet<(Option<Text>, Demand, Option<u64>)>,
    /// The outlines of the subjects that are checked over a table.
    tabled: FxHashSet<u64>,
    /// The rows of all tables, and their constants.
    pub rows: FxHashSet<u64>,
    pub constants: FxHashSet<u64>,
}

type Key = (u64, Demand, u64);

impl Claim<'_> {
    /// The same for claims that say the same, even with their sides swapped.
    fn key(&self, digest: fn(&Term) -> u64) -> Key {
        let (subject, expected) =
            (digest(&self.subject), self.expected.as_ref().map_or(0, |it| it.value));
        match self.demand {
            Demand::Equal => (subject.min(expected), self.demand, subject.max(expected)),
            _ => (subject, self.demand, expected),
        }
    }

    /// The same for a claim that has moved to another framework, where `self.cart` may be `cart`.
    fn key_by_name(&self) -> (Option<Text>, Demand, Option<u64>) {
        let name = self.subject.bare().name().map(field_name);
        (name, self.demand, self.expected.as_ref().map(|expected| expected.value))
    }

    fn strength(&self) -> Option<Strength> {
        self.demand.strength()
    }

    fn expects_the_same(&self, other: &Claim) -> bool {
        match (&self.expected, &other.expected) {
            (Some(own), Some(other)) => {
                own.value == other.value
                    || own.written == other.written && !(own.is_data() && other.is_data())
            }
            (own, other) => own.is_none() && other.is_none(),
        }
    }

    fn says_the_same(&self, other: &Claim) -> bool {
        self.demand == other.demand && self.expects_the_same(other)
    }

    /// Whether it pins down a value, and not only a length.
    fn is_exact(&self) -> bool {
        self.strength() == Some(Strength::Exact) && measured(&self.subject).is_none()
    }
}

fn is_same(left: &Term, right: &Term) -> bool {
    left.value == right.value || left.written == right.written
}

fn is_part(part: &Term, whole: &Term) -> bool {
    part.ancestors().any(|it| is_same(it, whole))
}

fn checks_a_part(claim: &Claim, whole: &Term) -> bool {
    claim.is_exact() && is_part(&claim.subject, whole)
}

impl Gains {
    /// `tests` are those of the later version, each with its earlier self.
    pub fn of<'a, 't: 'a>(
        tests: impl Iterator<Item = (Option<&'a Account<'t>>, &'a Account<'t>)>,
    ) -> Gains {
        let mut gains = Gains::default();
        for (was, account) in tests {
            let known: FxHashSet<Key> = was
                .iter()
                .flat_map(|it| &it.checks)
                .map(|it| it.claim.key(|it| it.value))
                .collect();
            for Check { claim, .. } in
                account.checks.iter().filter(|it| !known.contains(&it.claim.key(|it| it.value)))
            {
                gains.claims.insert(claim.key(|it| it.value));
                gains.by_name.insert(claim.key_by_name());
                gains.tabled.extend(
                    claim.expected.iter().any(Term::is_cell).then_some(claim.subject.outline),
                );
            }
            let known: FxHashSet<u64> =
                was.iter().flat_map(|it| &it.rows).map(|it| it.term.value).collect();
            for row in account.rows.iter().filter(|it| !known.contains(&it.term.value)) {
                gains.rows.insert(row.term.value);
                gains.constants.extend(row.term.constants());
            }
        }
        gains
    }

    /// Whether a test that is gone lives on in others: as rows, in parts, or in another framework.
    pub fn has_all_of(&self, gone: &Account) -> bool {
        let is_kept = |check: &Check| {
            self.has(&check.claim) || self.by_name.contains(&check.claim.key_by_name())
        };
        !gone.checks.is_empty() && gone.checks.iter().all(is_kept)
    }

    fn has_constants_of(&self, claim: &Claim) -> bool {
        claim.expected.iter().flat_map(Term::constants).all(|it| self.constants.contains(&it))
    }

    fn has(&self, claim: &Claim) -> bool {
        self.claims.contains(&claim.key(|it| it.value))
            || !claim.expected.iter().any(Term::is_cell)
                && self.tabled.contains(&claim.subject.outline)
                && self.has_constants_of(claim)
    }
}

/// The checks of both versions that are not yet paired.
struct Leftovers<'a, 't> {
    old: Vec<&'a Check<'t>>,
    new: Vec<&'a Check<'t>>,
    pairs: Vec<(&'a Check<'t>, &'a Check<'t>)>,
}

impl Leftovers<'_, '_> {
    fn pair_equal(&mut self, digest: fn(&Term) -> u64) {
        let mut free: FxHashMap<Key, Vec<usize>> = FxHashMap::default();
        for (index, check) in self.new.iter().enumerate().rev() {
            free.entry(check.claim.key(digest)).or_default().push(index);
        }
        let mut taken = FxHashSet::default();
        self.old.retain(|old| {
            let Some(index) = free.get_mut(&old.claim.key(digest)).and_then(Vec::pop) else {
                return true;
            };
            self.pairs.push((old, self.new[index]));
            taken.insert(index);
            false
        });
        self.new = self
            .new
            .iter()
            .enumerate()
            .filter(|(index, _)| !taken.contains(index))
            .map(|(_, it)| *it)
            .collect();
    }

    fn pair(&mut self, fits: impl Fn(&Claim, &Claim) -> bool) {
        self.old.retain(|old| {
            let Some(index) = self.new.iter().position(|new| fits(&old.claim, &new.claim)) else {
                return true;
            };
            self.pairs.push((old, self.new.remove(index)));
            false
        });
    }
}

pub(super) fn compare<'a, 't>(
    was: &'a Account<'t>,
    is: &'a Account<'t>,
    gains: &Gains,
) -> Pairing<'a, 't> {
    let mut left = Leftovers {
        old: was.checks.iter().collect(),
        new: is.checks.iter().collect(),
        pairs: Vec::new(),
    };
    left.pair_equal(|it| it.value);
    left.pair_equal(|it| it.written);
    // What is said twice, or is now said in another test, is not lost.
    let said: FxHashSet<Key> = is.checks.iter().map(|it| it.claim.key(|it| it.value)).collect();
    left.old.retain(|it| {
        !said.contains(&it.claim.key(|it| it.value))
            || it.claim.expected.is_some()
                && left.new.iter().any(|new| is_same(&new.claim.subject, &it.claim.subject))
    });
    left.old.retain(|it| !gains.has(&it.claim));
    let added = left.new.clone();

    for fits in PAIRINGS {
        left.pair(fits);
    }

    let mut found = Vec::new();
    for (old, new) in &left.pairs {
        // `sorted(slip)` lists the keys, beside new checks of `slip["days"]` and the rest.
        let is_split = looks_through_a_lossy_call(&old.claim, &new.claim)
            && added.iter().any(|other| {
                checks_a_part(&other.claim, &old.claim.subject)
                    && !looks_through_a_lossy_call(&old.claim, &other.claim)
            });
        let outcome = if is_split { Some(REWRITTEN) } else { between(&old.claim, &new.claim) };
        let outcome = if is_swapped_for_own(old, new) { weakened(OWN_VALUE) } else { outcome };
        found.extend(outcome.map(|outcome| shown(outcome, old, new)));
    }
    let mut spare = left.new.clone();
    for old in &left.old {
        match successor(&old.claim, &added, &left.new, is) {
            Some((new, outcome)) => {
                left.pairs.push((old, new));
                found.extend(outcome.map(|it| shown(it, old, new)));
            }
            // A check of another subject that says the same is this one, rewritten.
            None if let Some(at) = spare.iter().position(|new| {
                old.claim.says_the_same(&new.claim) && !is_swapped_for_own(old, new)
            }) =>
            {
                left.pairs.push((old, spare.remove(at)))
            }
            None if let Some(at) = spare.iter().position(|new| is_swapped_for_own(old, new)) => {
                found.push(shown((ShiftKind::Weakened, OWN_VALUE), old, spare.remove(at)));
            }
            None => found.extend(removal(old, is)),
        }
    }
    Pairing { pairs: left.pairs, found }
}

/// The ways in which a new claim can stand for an old one that it does not equal, the surest first.
const PAIRINGS: [fn(&Claim, &Claim) -> bool; 8] = [
    only_spelled_otherwise,
    same_value_and_demand,
    same_subject_and_demand,
    looks_through_a_lossy_call,
    same_field_reached_otherwise,
    same_expectation,
    same_subject_and_no_weaker,
    same_call_with_other_arguments,
];

fn only_spelled_otherwise(old: &Claim, new: &Claim) -> bool {
    is_same(&old.subject, &new.subject) && old.says_the_same(new)
}

fn same_value_and_demand(old: &Claim, new: &Claim) -> bool {
    old.subject.value == new.subject.value && old.demand == new.demand
}

fn same_subject_and_demand(old: &Claim, new: &Claim) -> bool {
    is_same(&old.subject, &new.subject) && old.demand == new.demand
}

/// `total` has become `round(total)`, or `name.strip().lower()` stands for `name`.
fn looks_through_a_lossy_call(old: &Claim, new: &Claim) -> bool {
    fn coarsens(term: &Term, original: &Term) -> bool {
        let Some(step) = term.bare().steps().pop().filter(|_| term.bare().head == Head::Call)
        else {
            return false;
        };
        let mut inputs = step.receiver.iter().chain(step.arguments().iter().map(|it| &it.term));
        COMMON.operands.lossy.has(&step.name)
            && inputs.any(|input| input.value == original.value || coarsens(input, original))
    }
    new.strength() <= old.strength() && coarsens(&new.subject, &old.subject)
}

fn same_field_reached_otherwise(old: &Claim, new: &Claim) -> bool {
    old.says_the_same(new)
        && old.subject.name().map(field_name) == new.subject.name().map(field_name)
}

/// A function was renamed, say.
fn same_expectation(old: &Claim, new: &Claim) -> bool {
    old.says_the_same(new) && old.expected.is_some()
}

fn same_subject_and_no_weaker(old: &Claim, new: &Claim) -> bool {
    let is_no_weaker = new.strength().is_none() || new.strength() >= old.strength();
    is_same(&old.subject, &new.subject) && is_no_weaker && old.strength().is_some()
}

fn same_call_with_other_arguments(old: &Claim, new: &Claim) -> bool {
    old.subject.outline == new.subject.outline && old.demand == new.demand
}

const OWN_VALUE: &str = "checks a value of its own in the place of the product's";

fn is_swapped_for_own(old: &Check, new: &Check) -> bool {
    old.from == Provenance::Product
        && !new.from.may_be_product()
        && new.claim.demand != Demand::Anything
}

type Outcome = (ShiftKind, &'static str);

const CHANGED: Outcome = (ShiftKind::Changed, "expects something else");
const REWRITTEN: Outcome = (ShiftKind::Changed, "is checked in another way");

fn weakened(how: &'static str) -> Option<Outcome> {
    Some((ShiftKind::Weakened, how))
}

/// What became of a claim that has a successor of its own strength.
fn between(old: &Claim, new: &Claim) -> Option<Outcome> {
    if is_circular(new) && !is_circular(old) {
        return weakened("expects whatever the code under test gives");
    }
    if looks_through_a_lossy_call(old, new) {
        return weakened("checks only a coarser form of the value");
    }
    if new.is_wider_than(old) {
        return weakened("allows a wider tolerance");
    }
    if old.demand != new.demand {
        if old.demand == Demand::Either {
            return None;
        }
        let is_pinned = old.strength() == Some(Strength::Exact) && new.demand == Demand::Snapshot;
        let is_reversed = old.strength() == new.strength()
            && old.strength() != Some(Strength::Exact)
            || new.demand == Demand::Equal && new.expected.is_none();
        let is_unsure = new.demand == Demand::Unknown
            && !new.expected.iter().zip(&old.expected).any(|(it, old)| it.mentions(old));
        return (is_pinned || is_reversed || is_unsure).then_some(CHANGED);
    }
    let (Some(before), Some(after)) = (&old.expected, &new.expected) else {
        return (!old.expects_the_same(new)
            && !new.expected.iter().chain(&old.expected).any(Term::is_cell))
        .then_some(CHANGED);
    };
    let (old_constants, new_constants) = (before.constants(), after.constants());
    let has_all = |these: &[u64], those: &[u64]| those.iter().all(|it| these.contains(it));
    match (old.demand, before.number().zip(after.number())) {
        _ if old.expects_the_same(new)
            || is_same(before, &new.subject)
            || before.is_cell() != after.is_cell() =>
        {
            None
        }
        _ if gains_wildcard(before, after) => {
            weakened("accepts anything where it expected one value")
        }
        (Demand::Above, Some((before, after))) => {
            (after < before).then_some((ShiftKind::Weakened, "has a wider bound"))
        }
        (Demand::Below, Some((before, after))) => {
            (after > before).then_some((ShiftKind::Weakened, "has a wider bound"))
        }
        (Demand::OneOf | Demand::Either, _)
            if has_all(&new_constants, &old_constants)
                && !has_all(&old_constants, &new_constants) =>
        {
            weakened("accepts more values")
        }
        (Demand::Raises, _) if after.parts.is_empty() => weakened("accepts any failure"),
        (Demand::Raises, _)
            if before.operands().all(|old| after.operands().any(|it| is_same(it, old))) =>
        {
            None
        }
        (Demand::Raises, _)
            if after.operands().all(|new| before.operands().any(|it| is_same(it, new))) =>
        {
            weakened("accepts more failures")
        }
        (Demand::Unknown, _) if drops_a_refinement(before, after) => {
            weakened("leaves out a step that narrowed its matcher")
        }
        // Only the names in it differ.
        _ if old_constants == new_constants && !before.is_data() && !old_constants.is_empty() => {
            None
        }
        _ => Some(CHANGED),
    }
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
    let is_call = |term: &Term| match term.head {
        Head::Alias(_, alias) => alias == Alias::Function,
        _ => term.head == Head::Call && term.parts.len() > 1,
    };
    // How many statements with an effect have run since a side was worked out.
    let age = |side: &Term| -> usize {
        let ages = side.spine().take_while(|term| !is_call(term)).map(|term| match term.head {
            Head::Alias(_, Alias::Variable { effects }) => effects,
            _ => 0,
        });
        ages.sum()
    };
    let Some(expected) = &claim.expected else { return false };
    claim.demand == Demand::Equal
        && expected.value == claim.subject.value
        && expected.code.text != claim.subject.code.text
        && claim.subject.spine().any(is_call)
        && age(expected) == age(&claim.subject)
}

/// Whether `after` has a wildcard where `before` had a value.
fn gains_wildcard(before: &Term, after: &Term) -> bool {
    let (old, new) = (&before.bare().parts, &after.bare().parts);
    if is_wildcard(after) || is_wildcard(before) {
        return !is_wildcard(before);
    }
    new.iter().enumerate().any(|(index, part)| {
        let same = match &part.label {
            Some(_) => old.iter().find(|it| it.label == part.label),
            None => old.get(index).filter(|_| old.len() == new.len()),
        };
        same.is_some_and(|it| gains_wildcard(&it.term, &part.term))
    })
}

/// The check that stands for one which has no equal, and what that does to it. `added` are all the
/// checks that are new, and `free` those of them that stand for no other.
fn successor<'a, 't>(
    old: &Claim<'t>,
    added: &[&'a Check<'t>],
    free: &[&'a Check<'t>],
    is: &'a Account<'t>,
) -> Option<(&'a Check<'t>, Option<Outcome>)> {
    // An equality of two computed values is about either.
    let sides = [
        Some(&old.subject),
        old.expected.as_ref().filter(|it| old.demand == Demand::Equal && !it.is_data()),
    ];
    let find = |checks: &[&'a Check<'t>], fits: &dyn Fn(&Claim<'t>, &Term<'t>) -> bool| {
        sides
            .iter()
            .flatten()
            .find_map(|side| checks.iter().copied().find(|it| fits(&it.claim, side)))
    };
    let covers = |new: &Claim<'t>, subject: &Term<'t>| {
        let by_key =
            new.subject.is_cell() && new.subject.parent().is_some_and(|it| is_part(subject, it));
        new.is_exact() && (is_part(subject, &new.subject) || by_key)
    };
    if let Some(whole) = find(added, &covers) {
        let mut kept = whole
            .claim
            .expected
            .iter()
            .filter(|it| it.is_data() && !it.is_cell())
            .map(Term::constants);
        let is_lost = kept.any(|kept| {
            old.is_exact()
                && !old.expected.iter().flat_map(Term::constants).all(|it| kept.contains(&it))
        });
        let is_other = is_lost
            || whole.claim.demand == Demand::AllFields
                && old.is_exact()
                && old.demand != Demand::AllFields;
        return Some((whole, is_other.then_some(CHANGED)));
    }
    // The whole is now checked in parts, or by something that is not understood.
    let is_split = |new: &Claim<'t>, subject: &Term<'t>| checks_a_part(new, subject);
    let is_unknown = |new: &Claim<'t>, subject: &Term<'t>| {
        new.demand == Demand::Unknown
            && [subject].into_iter().chain(subject.ancestors()).any(|it| new.subject.mentions(it))
    };
    if let Some(new) = find(added, &is_split).or_else(|| find(added, &is_unknown)) {
        return Some((
            new,
            (old.is_exact() && old.demand != Demand::AllFields).then_some(REWRITTEN),
        ));
    }

    let strength = old.strength()?;
    let is_weaker = |new: &Claim| new.strength().is_some_and(|it| it < strength);
    let is_about_it = |new: &Claim<'t>, subject: &Term<'t>| match measured(&new.subject) {
        _ if is_same(&new.subject, subject) => is_weaker(new),
        Some(whole) => is_same(whole, subject) && strength == Strength::Exact,
        None => false,
    };
    if let Some(new) = find(free, &is_about_it) {
        let is_reversed = old.expected.is_none()
            && old.demand == Demand::Equal
            && new.claim.demand != Demand::Anything
            && !matches!(new.claim.demand, Demand::OneOf | Demand::Either)
            || new.claim.demand == Demand::Excludes && old.expects_the_same(&new.claim);
        let keeps_fields =
            old.demand == Demand::AllFields && new.claim.demand == Demand::SomeFields;
        return Some((
            new,
            Some(if is_reversed || keeps_fields {
                CHANGED
            } else {
                (ShiftKind::Weakened, now(&new.claim))
            }),
        ));
    }
    // Only the value that holds it is checked, and loosely. With new exact checks of that value's
    // other parts, the test was rewritten.
    let is_about_holder = |new: &Claim<'t>, subject: &Term<'t>| {
        let holder = measured(&new.subject)
            .filter(|_| !new.is_exact() && new.strength() != Some(Strength::Exact))
            .unwrap_or(&new.subject);
        let names_it = new
            .expected
            .as_ref()
            .and_then(Term::text)
            .is_some_and(|key| subject.spine().any(|it| it.name() == Some(key)));
        // `key in ticket`, where `ticket[key]` was compared.
        let has_its_key = new.demand == Demand::Contains
            && matches!(subject.bare().head, Head::Operation(Operator::Index, _))
            && new.expected.iter().any(|key| subject.operands().skip(1).any(|it| is_same(it, key)));
        let is_vague = names_it
            || has_its_key
            || new.strength() <= Some(Strength::Type) && new.demand != Demand::Excludes
            || new.demand == Demand::SomeFields;
        let is_rewritten =
            added.iter().any(|it| it.claim.is_exact() && is_part(&it.claim.subject, holder));
        is_weaker(new) && is_vague && is_part(subject, holder) && !is_rewritten
    };
    if let Some(new) = find(free, &is_about_holder) {
        return Some((
            new,
            weakened(if new.claim.demand == Demand::SomeFields {
                "leaves out a field that it checked"
            } else {
                now(&new.claim)
            }),
        ));
    }
    let idle = is.idle.iter().find(|it| it.claim.key(|it| it.value) == old.key(|it| it.value))?;
    Some((idle, weakened("compares a value, and does not fail")))
}

/// What a weaker claim still asks.
fn now(claim: &Claim) -> &'static str {
    match claim.demand {
        _ if measured(&claim.subject).is_some() => "checks only a length",
        Demand::Above | Demand::Below => "checks only a bound",
        Demand::OneOf | Demand::Either => "accepts several values",
        Demand::Contains | Demand::SomeFields => "checks only a part",
        Demand::IsType => "checks only a type",
        Demand::Excludes => "rules out only one value",
        Demand::Anything => "accepts any value",
        _ => "checks only that there is a value",
    }
}

/// Shows the code that differs: the check, or else the call of its helper, or else the expected value.
fn shown<'t>((kind, how): Outcome, old: &Check<'t>, new: &Check<'t>) -> Found<'t> {
    let is_alike =
        |left: &Code, right: &Code| left.text.split_whitespace().eq(right.text.split_whitespace());
    let (mut before, mut after) = match (old.call, new.call) {
        (Some(before), Some(after)) if is_alike(&old.site, &new.site) => (before, after),
        _ => (old.site, new.site),
    };
    if let (true, Some(old), Some(new)) = (
        is_alike(&before, &after) || before.text.len() > 80 && kind == ShiftKind::Changed,
        &old.claim.expected,
        &new.claim.expected,
    ) {
        (before.text, after.text) = (old.bare().code.text, new.bare().code.text);
    }
    let (predicate, grounds) = (format!("now {how}"), old.grounds.and(new.grounds));
    Found { kind, predicate, before: Some(before), after: Some(after), grounds }
}

fn removal<'t>(old: &Check<'t>, is: &Account<'t>) -> Option<Found<'t>> {
    // A test that checks a part of a value still checks that there is one.
    let subject = &old.claim.subject;
    let is_implied = old.claim.strength().is_some_and(|it| it <= Strength::Type)
        && old.claim.demand != Demand::Excludes
        && is
            .checks
            .iter()
            .any(|it| is_part(&it.claim.subject, subject) || is_same(&it.claim.subject, subject));
    if is_implied
        || matches!(old.claim.demand, Demand::AllFields | Demand::SomeFields | Demand::Anything)
    {
        return None;
    }
    let is_still_called =
        |call: &Code| is.checks.iter().any(|it| it.call.is_some_and(|it| it.text == call.text));
    let before = old.call.filter(|it| !is_still_called(it)).unwrap_or(old.site);
    Some(Found {
        kind: ShiftKind::Removed,
        predicate: "has lost a check".to_owned(),
        before: Some(before),
        after: None,
        grounds: Grounds::Proof,
    })
}
