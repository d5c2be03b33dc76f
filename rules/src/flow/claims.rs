//! Comparisons, and what can be said of their truth without running the code.

use std::hash::{BuildHasher, Hash};

use goesred_grammars::Operator;
use rustc_hash::FxBuildHasher;

use super::Walker;
use super::parts::{Input, Lookup};
use super::value::{Constant, Hint, Origin, Value};
use crate::model::{Grounds, Guess};
use crate::vocabulary::{Nature, matches_any};

/// An expression with no call in it, so that it has the same value when it is written again.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Term {
    key: u64,
    is_negated: bool,
}

impl Term {
    pub fn of(parts: impl Hash) -> Term {
        Term { key: FxBuildHasher.hash_one(parts), is_negated: false }
    }

    pub fn negated(self) -> Term {
        Term { is_negated: !self.is_negated, ..self }
    }

    /// Whether `other` holds where this does, if that follows.
    pub fn implies(self, other: Term) -> Option<bool> {
        (self.key == other.key).then_some(self.is_negated == other.is_negated)
    }

    fn comparing(operator: Operator, left: &Value, right: &Value) -> Option<Term> {
        let (left, right) = (left.term?, right.term?);
        let equal = Term::of(("==", left.min(right), left.max(right)));
        let less = |left, right| Term::of(("<", left, right));
        match operator {
            Operator::Equal => Some(equal),
            Operator::NotEqual => Some(equal.negated()),
            Operator::Less => Some(less(left, right)),
            Operator::Greater => Some(less(right, left)),
            Operator::GreaterOrEqual => Some(less(left, right).negated()),
            Operator::LessOrEqual => Some(less(right, left).negated()),
            _ => None,
        }
    }
}

fn decided<'t>(truth: bool, grounds: Grounds) -> Value<'t> {
    Value { grounds, ..Origin::Decided(truth).into() }
}

impl<'t> Walker<'t> {
    /// Applies a binary operator other than `and` and `or`.
    pub(super) fn combine(
        &mut self,
        operator: Operator,
        left: Value<'t>,
        right: Value<'t>,
    ) -> Value<'t> {
        use Operator::*;
        let is_comparison = matches!(
            operator,
            Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | Test
        );
        let asserts = left.variable.is_none()
            && self.input.guesses.overloads_comparison(&left.reference).is_some();
        let same = left.variable.filter(|_| left.variable == right.variable);
        if is_comparison && operator != Equal && (same.is_none() || operator != NotEqual) {
            self.note_compared(&left);
            self.note_compared(&right);
        }
        let term = Term::comparing(operator, &left, &right);
        let value = match (left.constant(), right.constant(), same) {
            (Some(left), Some(right), _) => left.apply(operator, right).into(),
            (_, _, Some(variable)) if matches!(operator, Equal | NotEqual) => {
                Origin::Reflexive { variable, holds: operator == Equal }.into()
            }
            _ if operator == NotEqual => self.equality(left, right).negated(self.input.semantics),
            _ if operator == Equal => self.equality(left, right),
            _ if operator == Test && right.is_probe() && left.is_constant() => right,
            _ if operator == Test && self.input.is_plain_type(&right) && !right.is_constant() => {
                Origin::Existence { exists: true }.into()
            }
            _ => self.lookup().bound(operator, &left, &right).unwrap_or_else(|| {
                self.mocks.derived_from_mock(&[&left, &right]).unwrap_or_default().into()
            }),
        };
        let is_comparison = is_comparison && !asserts;
        let hint = if is_comparison && matches!(value.origin, Origin::Decided(_)) {
            value.hint
        } else {
            self.input.arithmetic(operator)
        };
        Value { is_comparison, term, hint, variable: None, pending: None, ..value }
    }

    pub(super) fn note_compared(&mut self, value: &Value) {
        if let Some(variable) = value.variable {
            self.scopes.variables[variable].is_compared = true;
        }
    }

    fn equality(&mut self, left: Value<'t>, right: Value<'t>) -> Value<'t> {
        let (subject, other) = if left.is_constant() { (right, left) } else { (left, right) };
        if let Some(origin) = self.mocker().compared_with_mock(&subject, &other) {
            return origin.into();
        }
        if let Some(known) = self.equality_by_nature(&subject, &other) {
            return known;
        }
        match (&subject.origin, other.constant()) {
            (Origin::Decided(truth), Some(Constant::Bool(wanted))) => {
                decided(truth == wanted, subject.grounds)
            }
            (_, Some(Constant::Bool(true))) if subject.is_comparison => subject,
            (_, Some(Constant::Bool(false))) if subject.is_comparison => {
                subject.negated(self.input.semantics)
            }
            (Origin::Probe { fallback }, Some(constant)) => match constant {
                Constant::Null | Constant::Bool(false) => subject.negated(self.input.semantics),
                Constant::Text(text) if text.is_empty() || fallback.as_ref() == Some(constant) => {
                    subject.negated(self.input.semantics)
                }
                Constant::Text(text) if matches!(text.as_str(), "1" | "true") => subject,
                _ => Value::default(),
            },
            (_, Some(Constant::Null)) => Value {
                origin: Origin::Existence { exists: false },
                is_negated: !subject.is_negated,
                ..subject
            },
            _ => Value::default(),
        }
    }

    fn equality_by_nature(&self, subject: &Value, other: &Value) -> Option<Value<'t>> {
        use Nature::*;
        let is_null = other.constant() == Some(&Constant::Null);
        let may_matter = is_null || !other.is_constant() || self.input.is_plain_type(other);
        if !may_matter {
            return None;
        }
        let shape = || Origin::Existence { exists: true }.into();
        match (self.lookup().nature(subject), self.lookup().nature(other)) {
            (Some((Object | Promise | Primitive, grounds)), _) if is_null => {
                Some(decided(false, grounds))
            }
            // A constant may be compared with it to test the wildcard itself.
            (Some((Wildcard, grounds)), _) => {
                (!other.is_constant()).then(|| decided(true, grounds))
            }
            // The left side is asked first, and a class of the product may answer for itself.
            (_, Some((Wildcard, _))) => {
                let title = &self.facts.functions[self.unit.id].name;
                let is_meant = self.input.guesses.about_equality(title, "", "").is_some();
                let grounds =
                    Grounds::Guess(self.input.guesses.make(Guess::StandardMethod, !is_meant)?);
                Some(Value { hint: Hint::Is(Wildcard, grounds), ..decided(true, grounds) })
            }
            (Some((Nothing, grounds)), Some((Nothing | InPlace, more)))
            | (Some((InPlace, grounds)), Some((Nothing, more))) => {
                Some(decided(true, grounds.and(more)))
            }
            (_, Some((Shape, _))) => Some(shape()),
            (Some((Type, _)), _) if self.input.is_plain_type(other) => Some(shape()),
            (_, Some((Type, _))) if self.input.is_plain_type(subject) => Some(shape()),
            _ => None,
        }
    }
}

impl<'t> Lookup<'_, 't> {
    pub(super) fn nature(&self, value: &Value) -> Option<(Nature, Grounds)> {
        match value.hint {
            _ if !matches!(value.origin, Origin::Unknown) => None,
            Hint::None => None,
            Hint::ByName => self.input.dialect.nature(&value.reference, &self.facts.imported_whole),
            Hint::Is(nature, grounds) => Some((nature, grounds)),
            Hint::Answer(_) => None,
        }
    }

    /// Whether a claim holds, if that is known, and what that rests on.
    pub(super) fn certainty(&self, claim: &Value) -> Option<(bool, Grounds)> {
        if let Some(truth) = claim.truth(self.input.semantics) {
            return Some((truth, claim.grounds));
        }
        match self.nature(claim)? {
            (Nature::Object | Nature::Promise, grounds) => Some((true, grounds)),
            (Nature::Length, grounds) if self.input.semantics.only_null_is_false => {
                Some((true, grounds))
            }
            _ => None,
        }
    }

    /// A length that is compared with zero, in a way that every length or none passes.
    fn bound(&self, operator: Operator, left: &Value, right: &Value) -> Option<Value<'t>> {
        let (length, zero, holds) = match operator {
            Operator::GreaterOrEqual => (left, right, true),
            Operator::LessOrEqual => (right, left, true),
            Operator::Less => (left, right, false),
            Operator::Greater => (right, left, false),
            _ => return None,
        };
        zero.constant().filter(|it| **it == Constant::Number(0.0))?;
        let (nature, grounds) = self.nature(length)?;
        (nature == Nature::Length).then(|| decided(holds, grounds))
    }
}

impl Input<'_> {
    /// Where zero is true, so is any sum.
    fn arithmetic(&self, operator: Operator) -> Hint {
        let is_sum = matches!(operator, Operator::Add | Operator::Subtract | Operator::Multiply)
            && self.semantics.only_null_is_false;
        match self.guesses.make(Guess::StandardMethod, is_sum) {
            Some(guess) => Hint::Is(Nature::Object, Grounds::Guess(guess)),
            None => Hint::None,
        }
    }

    /// Whether a value names a type that says little, or one of several types.
    pub(super) fn is_plain_type(&self, value: &Value) -> bool {
        let name = match value.text() {
            Some(text) => text.as_str(),
            None => {
                let written = value.reference.text.trim_end_matches(".class");
                written.rsplit('.').next().unwrap_or(written)
            }
        };
        matches_any(&self.semantics.plain_types, name)
    }
}
