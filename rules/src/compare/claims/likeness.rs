//! When two claims say the same, or are about the same value.

use goesred_grammars::Text;

use super::{Claim, Demand, Strength, measured};
use crate::compare::term::{Term, field_name};

/// The same for claims that say the same, even with their sides swapped.
pub(in crate::compare) type Key = (u64, Demand, u64);

impl Claim<'_> {
    /// Its key once the variables in its subject are filled in.
    pub fn key(&self) -> Key {
        self.key_with(self.subject.value)
    }

    /// Its key as its subject is written, whatever the variables hold.
    pub fn key_as_written(&self) -> Key {
        self.key_with(self.subject.written)
    }

    fn key_with(&self, subject: u64) -> Key {
        let expected = self.expected.as_ref().map_or(0, |expected| expected.value);
        match self.demand {
            Demand::Equal => (subject.min(expected), self.demand, subject.max(expected)),
            _ => (subject, self.demand, expected),
        }
    }

    /// The last name of its subject, which outlives a move to a framework where `self.cart` is `cart`.
    pub fn subject_name(&self) -> Option<Text> {
        self.subject.bare().name().map(field_name)
    }

    pub fn strength(&self) -> Option<Strength> {
        self.demand.strength()
    }

    pub fn expects_the_same(&self, other: &Claim) -> bool {
        match (&self.expected, &other.expected) {
            (Some(own), Some(other)) => {
                own.value == other.value
                    || own.written == other.written && !(own.is_data() && other.is_data())
            }
            (own, other) => own.is_none() && other.is_none(),
        }
    }

    pub fn says_the_same(&self, other: &Claim) -> bool {
        self.demand == other.demand && self.expects_the_same(other)
    }

    /// Whether what it expects changes with each row of a table.
    pub fn expects_a_cell(&self) -> bool {
        self.expected.as_ref().is_some_and(Term::is_cell)
    }

    /// Whether it pins down a value, and not only a length.
    pub fn is_exact(&self) -> bool {
        self.strength() == Some(Strength::Exact) && measured(&self.subject).is_none()
    }

    /// Whether it pins down a field or an element of `whole`.
    pub fn pins_a_part_of(&self, whole: &Term) -> bool {
        self.is_exact() && self.subject.is_part_of(whole)
    }
}
