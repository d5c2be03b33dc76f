//! Pairs a test's claims with those that it had, and says what became of each.

use rustc_hash::{FxHashMap, FxHashSet};

use super::account::{Account, Check, Site};
use super::claims::{Claim, Relation, Strength, is_wildcard, measured};
use super::term::{Alias, Head, Term, field_name};
use super::{Found, ShiftKind};

pub(super) struct Pairing<'a, 't> {
    /// Each old check with the new one that took its place.
    pub pairs: Vec<(&'a Check<'t>, &'a Check<'t>)>,
    pub found: Vec<Found<'t>>,
}

/// What a change added to any test, so that a check which only moved is not missed.
#[derive(Default)]
pub(super) struct Gains {
    claims: FxHashSet<Key>,
    /// The outlines of the subjects that are checked over a table.
    tabled: FxHashSet<u64>,
    /// The rows of all tables, and their constants.
    pub rows: FxHashSet<u64>,
    pub constants: FxHashSet<u64>,
}

type Key = (u64, Relation, u64);

impl Claim<'_> {
    /// The same for claims that say the same, even with their sides swapped.
    fn key(&self, digest: fn(&Term) -> u64) -> Key {
        let (subject, expected) =
            (digest(&self.subject), self.expected.as_ref().map_or(0, |it| it.value));
        match self.relation {
            Relation::Equal => (subject.min(expected), self.relation, subject.max(expected)),
            _ => (subject, self.relation, expected),
        }
    }

    fn strength(&self) -> Option<Strength> {
        self.relation.strength()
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
        self.relation == other.relation && self.expects_the_same(other)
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

    let is_no_weaker =
        |old: &Claim, new: &Claim| new.strength().is_none() || new.strength() >= old.strength();
    left.pair(|old, new| is_same(&old.subject, &new.subject) && old.says_the_same(new));
    left.pair(|old, new| old.subject.value == new.subject.value && old.relation == new.relation);
    left.pair(|old, new| is_same(&old.subject, &new.subject) && old.relation == new.relation);
    // The subject is reached another way, or a function was renamed.
    left.pair(|old, new| {
        old.says_the_same(new)
            && old.subject.name().map(field_name) == new.subject.name().map(field_name)
    });
    left.pair(|old, new| old.says_the_same(new) && old.expected.is_some());
    left.pair(|old, new| {
        is_same(&old.subject, &new.subject) && is_no_weaker(old, new) && old.strength().is_some()
    });
    left.pair(|old, new| {
        old.subject.outline == new.subject.outline && old.relation == new.relation
    });

    let mut found: Vec<Found> = left
        .pairs
        .iter()
        .filter_map(|(old, new)| Some(shown(between(&old.claim, &new.claim)?, old, new)))
        .collect();
    let mut spare = left.new.clone();
    for old in &left.old {
        match successor(&old.claim, &added, &left.new, is) {
            Some((new, outcome)) => {
                left.pairs.push((old, new));
                found.extend(outcome.map(|it| shown(it, old, new)));
            }
            // A check of another subject that says the same is this one, rewritten.
            None if let Some(at) =
                spare.iter().position(|new| old.claim.says_the_same(&new.claim)) =>
            {
                left.pairs.push((old, spare.remove(at)))
            }
            None => found.extend(removal(old, is)),
        }
    }
    Pairing { pairs: left.pairs, found }
}

type Outcome = (ShiftKind, &'static str);

const CHANGED: Outcome = (ShiftKind::Changed, "expects something else");

fn weakened(how: &'static str) -> Option<Outcome> {
    Some((ShiftKind::Weakened, how))
}

/// What became of a claim that has a successor of its own strength.
fn between(old: &Claim, new: &Claim) -> Option<Outcome> {
    if is_circular(new) && !is_circular(old) {
        return weakened("expects whatever the code under test gives");
    }
    if new.is_wider_than(old) {
        return weakened("allows a wider tolerance");
    }
    if old.relation != new.relation {
        let is_pinned =
            old.strength() == Some(Strength::Exact) && new.relation == Relation::Snapshot;
        let is_reversed = old.strength() == new.strength()
            && old.strength() != Some(Strength::Exact)
            || new.relation == Relation::Equal && new.expected.is_none();
        let is_unsure = new.relation == Relation::Unknown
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
    match (old.relation, before.number().zip(after.number())) {
        _ if old.expects_the_same(new)
            || is_same(before, &new.subject)
            || before.is_cell() != after.is_cell() =>
        {
            None
        }
        _ if gains_wildcard(before, after) => {
            weakened("accepts anything where it expected one value")
        }
        (Relation::Above, Some((before, after))) => {
            (after < before).then_some((ShiftKind::Weakened, "has a wider bound"))
        }
        (Relation::Below, Some((before, after))) => {
            (after > before).then_some((ShiftKind::Weakened, "has a wider bound"))
        }
        (Relation::OneOf, _)
            if has_all(&new_constants, &old_constants)
                && !has_all(&old_constants, &new_constants) =>
        {
            weakened("accepts more values")
        }
        (Relation::Raises, _) if after.parts.is_empty() => weakened("accepts any failure"),
        (Relation::Raises, _)
            if before.operands().all(|old| after.operands().any(|it| is_same(it, old))) =>
        {
            None
        }
        // Only the names in it differ.
        _ if old_constants == new_constants && !before.is_data() && !old_constants.is_empty() => {
            None
        }
        _ => Some(CHANGED),
    }
}

/// Whether both sides are the same computation, with nothing done in between.
fn is_circular(claim: &Claim) -> bool {
    let is_earlier =
        |term: &Term| term.any(&mut |it| matches!(it.head, Head::Alias(_, Alias::EarlierVariable)));
    let takes_input = claim.subject.spine().any(|it| it.head == Head::Call && it.parts.len() > 1);
    let expected = claim.expected.as_ref().filter(|it| it.value == claim.subject.value);
    claim.relation == Relation::Equal
        && takes_input
        && expected.is_some_and(|it| {
            is_earlier(it) == is_earlier(&claim.subject) && it.code != claim.subject.code
        })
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
        old.expected.as_ref().filter(|it| old.relation == Relation::Equal && !it.is_data()),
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
            || whole.claim.relation == Relation::AllFields
                && old.is_exact()
                && old.relation != Relation::AllFields;
        return Some((whole, is_other.then_some(CHANGED)));
    }
    // The whole is now checked in parts, or by something that is not understood.
    let is_split =
        |new: &Claim<'t>, subject: &Term<'t>| new.is_exact() && is_part(&new.subject, subject);
    let is_unknown = |new: &Claim<'t>, subject: &Term<'t>| {
        new.relation == Relation::Unknown
            && [subject].into_iter().chain(subject.ancestors()).any(|it| new.subject.mentions(it))
    };
    if let Some(new) = find(added, &is_split).or_else(|| find(added, &is_unknown)) {
        return Some((
            new,
            (old.is_exact() && old.relation != Relation::AllFields)
                .then_some((ShiftKind::Changed, "is checked in another way")),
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
            && old.relation == Relation::Equal
            && new.claim.relation != Relation::Anything
            && new.claim.relation != Relation::OneOf
            || new.claim.relation == Relation::Excludes && old.expects_the_same(&new.claim);
        let keeps_fields =
            old.relation == Relation::AllFields && new.claim.relation == Relation::SomeFields;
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
        let is_vague = names_it
            || new.strength() <= Some(Strength::Type) && new.relation != Relation::Excludes
            || new.relation == Relation::SomeFields;
        let is_rewritten =
            added.iter().any(|it| it.claim.is_exact() && is_part(&it.claim.subject, holder));
        is_weaker(new) && is_vague && is_part(subject, holder) && !is_rewritten
    };
    if let Some(new) = find(free, &is_about_holder) {
        return Some((
            new,
            weakened(if new.claim.relation == Relation::SomeFields {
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
    match claim.relation {
        _ if measured(&claim.subject).is_some() => "checks only a length",
        Relation::Above | Relation::Below => "checks only a bound",
        Relation::OneOf => "accepts several values",
        Relation::Contains | Relation::SomeFields => "checks only a part",
        Relation::IsType => "checks only a type",
        Relation::Excludes => "rules out only one value",
        Relation::Anything => "accepts any value",
        _ => "checks only that there is a value",
    }
}

/// Shows the code that differs: the check, or else the call of its helper, or else the expected value.
fn shown<'t>((kind, how): Outcome, old: &Check<'t>, new: &Check<'t>) -> Found<'t> {
    let is_alike =
        |left: &Site, right: &Site| left.code.split_whitespace().eq(right.code.split_whitespace());
    let (mut before, mut after) = match (old.call, new.call) {
        (Some(before), Some(after)) if is_alike(&old.site, &new.site) => (before, after),
        _ => (old.site, new.site),
    };
    if let (true, Some(old), Some(new)) = (
        is_alike(&before, &after) || before.code.len() > 80 && kind == ShiftKind::Changed,
        &old.claim.expected,
        &new.claim.expected,
    ) {
        (before.code, after.code) = (old.bare().code, new.bare().code);
    }
    Found { kind, predicate: format!("now {how}"), before: Some(before), after: Some(after) }
}

fn removal<'t>(old: &Check<'t>, is: &Account<'t>) -> Option<Found<'t>> {
    // A test that checks a part of a value still checks that there is one.
    let subject = &old.claim.subject;
    let is_implied = old.claim.strength().is_some_and(|it| it <= Strength::Type)
        && old.claim.relation != Relation::Excludes
        && is
            .checks
            .iter()
            .any(|it| is_part(&it.claim.subject, subject) || is_same(&it.claim.subject, subject));
    if is_implied
        || matches!(
            old.claim.relation,
            Relation::AllFields | Relation::SomeFields | Relation::Anything
        )
    {
        return None;
    }
    let is_still_called =
        |call: &Site| is.checks.iter().any(|it| it.call.is_some_and(|it| it.code == call.code));
    let before = old.call.filter(|it| !is_still_called(it)).unwrap_or(old.site);
    Some(Found {
        kind: ShiftKind::Removed,
        predicate: "has lost a check".to_owned(),
        before: Some(before),
        after: None,
    })
}
