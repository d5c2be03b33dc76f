//! Pairs a test's old checks with the new ones that say the same, or nearly.

use rustc_hash::{FxHashMap, FxHashSet};

use super::coarser::{asks_less_of_the_items, looks_through_a_lossy_call};
use crate::compare::account::{Account, Check};
use crate::compare::claims::{Claim, Demand, Key};
use crate::compare::term::field_name;

/// The checks of both versions that are not yet paired.
pub(super) struct Leftovers<'a, 't> {
    pub old: Vec<&'a Check<'t>>,
    pub new: Vec<&'a Check<'t>>,
    pub pairs: Vec<(&'a Check<'t>, &'a Check<'t>)>,
}

/// The ways in which a new claim can stand for an old one that it does not equal, the surest first.
const PAIRINGS: [fn(&Claim, &Claim) -> bool; 10] = [
    only_spelled_otherwise,
    same_value_and_demand,
    same_subject_and_demand,
    looks_through_a_lossy_call,
    asks_less_of_the_items,
    same_call_with_fewer_steps,
    same_field_reached_otherwise,
    same_expectation,
    same_subject_and_no_weaker,
    same_call_with_other_arguments,
];

impl<'a, 't> Leftovers<'a, 't> {
    /// What is left once the checks that say just the same are paired.
    pub fn after_equal_ones(was: &'a Account<'t>, is: &'a Account<'t>) -> Self {
        let (old, new) = (was.checks.iter().collect(), is.checks.iter().collect());
        let mut leftovers = Leftovers { old, new, pairs: Vec::new() };
        leftovers.pair_by(Claim::key);
        leftovers.pair_by(Claim::key_as_written);

        // What was said twice is not lost if it is now said once, unless the second was edited.
        let said: FxHashSet<Key> = is.checks.iter().map(|check| check.claim.key()).collect();
        let Leftovers { old, new, .. } = &mut leftovers;
        old.retain(|Check { claim, .. }| {
            let may_be_edited = claim.expected.is_some()
                && new.iter().any(|new| new.claim.subject.is_same(&claim.subject));
            !said.contains(&claim.key()) || may_be_edited
        });
        leftovers
    }

    fn pair_by(&mut self, key: fn(&Claim<'t>) -> Key) {
        let mut free: FxHashMap<Key, Vec<usize>> = FxHashMap::default();
        for (index, check) in self.new.iter().enumerate().rev() {
            free.entry(key(&check.claim)).or_default().push(index);
        }
        let mut new: Vec<Option<&Check>> = self.new.drain(..).map(Some).collect();
        for old in std::mem::take(&mut self.old) {
            let index = free.get_mut(&key(&old.claim)).and_then(Vec::pop);
            match index.and_then(|index| new[index].take()) {
                Some(new) => self.pairs.push((old, new)),
                None => self.old.push(old),
            }
        }
        self.new.extend(new.into_iter().flatten());
    }

    pub fn pair_similar_ones(&mut self) {
        for fits in PAIRINGS {
            for old in std::mem::take(&mut self.old) {
                match self.new.iter().position(|new| fits(&old.claim, &new.claim)) {
                    Some(index) => self.pairs.push((old, self.new.remove(index))),
                    None => self.old.push(old),
                }
            }
        }
    }
}

fn only_spelled_otherwise(old: &Claim, new: &Claim) -> bool {
    old.subject.is_same(&new.subject) && old.says_the_same(new)
}

fn same_value_and_demand(old: &Claim, new: &Claim) -> bool {
    old.subject.value == new.subject.value && old.demand == new.demand
}

fn same_subject_and_demand(old: &Claim, new: &Claim) -> bool {
    old.subject.is_same(&new.subject) && old.demand == new.demand
}

/// `expects(once())->method("send")` has lost its `->with("Wren")`.
fn same_call_with_fewer_steps(old: &Claim, new: &Claim) -> bool {
    old.demand == Demand::Unknown
        && new.demand == Demand::Unknown
        && old.subject.spine().any(|step| step.value == new.subject.value)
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
    old.subject.is_same(&new.subject) && is_no_weaker && old.strength().is_some()
}

fn same_call_with_other_arguments(old: &Claim, new: &Claim) -> bool {
    old.subject.outline == new.subject.outline && old.demand == new.demand
}
