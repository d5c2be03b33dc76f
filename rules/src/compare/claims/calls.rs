//! The claims of a statement that describes calls of a mock, such as `verify(mailer, times(2)).send(x)`.
//!
//! Mock libraries put the count in many places. So it is taken out wherever it stands, and is one
//! claim; the rest of the statement is another.

use goesred_grammars::Literal;

use super::matchers::CALLS;
use super::{Claims, Demand, LENGTH};
use crate::compare::term::{Head, Part, Term};
use crate::vocabulary::COMMON;

#[derive(Clone, Copy)]
enum Bound {
    Exactly,
    AtLeast,
    AtMost,
}

/// How often a call must be made.
pub(in crate::compare) struct Count<'t>(Bound, Term<'t>);

impl<'t> Count<'t> {
    fn of(bound: Bound, number: f64) -> Count<'t> {
        Count(bound, Term::constant(Literal::Number(number)))
    }

    pub fn once() -> Count<'t> {
        Count::of(Bound::Exactly, 1.0)
    }

    pub fn at_least_once() -> Count<'t> {
        Count::of(Bound::AtLeast, 1.0)
    }

    /// The count that a step or an option of this name gives.
    fn named(name: &str, argument: Option<&Term<'t>>) -> Option<Count<'t>> {
        let counts = &COMMON.counts;
        let bound = match () {
            () if counts.once.has(name) => return Some(Count::once()),
            () if counts.twice.has(name) => return Some(Count::of(Bound::Exactly, 2.0)),
            () if counts.never.has(name) => return Some(Count::of(Bound::Exactly, 0.0)),
            () if counts.any.has(name) => return Some(Count::of(Bound::AtLeast, 0.0)),
            () if counts.exactly.has(name) => Bound::Exactly,
            () if counts.at_least.has(name) => Bound::AtLeast,
            () if counts.at_most.has(name) => Bound::AtMost,
            () => return None,
        };
        let Some(argument) = argument else { return Some(Count::of(bound, 1.0)) };
        // `Times(AnyNumber())` and `at_least(:twice)`.
        let inner = argument.text().or(argument.name()).unwrap_or_default();
        Some(match (bound, Count::named(inner, argument.operands().nth(1))) {
            (Bound::Exactly, Some(inner)) => inner,
            (_, Some(Count(_, number))) => Count(bound, number),
            (_, None) => Count(bound, argument.clone()),
        })
    }
}

impl<'t> Claims<'t> {
    /// `usual` is the count that the library takes if the statement gives none.
    pub(in crate::compare) fn calls(&mut self, statement: &Term<'t>, usual: Count<'t>) {
        let mut count = None;
        let Some(call) = without_counts(statement, &mut count) else { return };
        self.add(&call, Demand::Unknown, Some(&call));
        let Count(bound, number) = count.unwrap_or(usual);
        let made = call.member(CALLS).member(LENGTH);
        match bound {
            Bound::Exactly => self.equal(&made, &number, true),
            Bound::AtLeast => self.order(&made, &number, true, false),
            Bound::AtMost => self.order(&made, &number, false, false),
        }
    }
}

/// `term` without the steps and arguments that count calls, or nothing if it is no more than one.
/// The first such step stands, so that RSpec's `.at_least(2).times` is a bound.
fn without_counts<'t>(term: &Term<'t>, count: &mut Option<Count<'t>>) -> Option<Term<'t>> {
    if !matches!(term.head, Head::Call | Head::Member(_)) {
        return Some(term.clone());
    }
    let step = term.steps().pop()?;
    if let Some(found) = Count::named(&step.name, step.arguments().first().map(|it| &it.term)) {
        // In `Times.Once` and `$this->once()` the receiver is only a namespace.
        let is_chain = |receiver: &&Term| receiver.spine().any(|it| it.head == Head::Call);
        let rest = step.receiver.as_ref().filter(is_chain).and_then(|it| without_counts(it, count));
        count.get_or_insert(found);
        return rest;
    }
    let mut parts = Vec::new();
    for Part { label, term } in &term.parts {
        match label.as_deref().and_then(|label| Count::named(label, Some(term))) {
            Some(found) => *count = Some(found),
            None => parts.extend(
                without_counts(term, count).map(|term| Part { label: label.clone(), term }),
            ),
        }
    }
    (!parts.is_empty()).then(|| Term::new(term.head.clone(), parts, term.code))
}
