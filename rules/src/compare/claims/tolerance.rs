//! Comparisons that allow a distance.

use crate::vocabulary::COMMON;
use goesred_grammars::Operator;

use super::{Claim, Claims, Demand, oriented};
use crate::compare::term::{Head, Part, Step, Term};

/// The largest distance, and the largest share of a value, that are put down to rounding.
const ROUNDING: f64 = 0.01;
/// Below this share of a value, one tolerance is as good as another.
const NEGLIGIBLE: f64 = 1e-6;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::compare) enum Slack {
    /// The framework's own, or one that cannot be read.
    Usual,
    Absolute(f64),
    /// A share of the expected value.
    Relative(f64),
}

impl Slack {
    /// The slack that a labelled argument or a step of this name gives.
    fn named(name: &str, amount: &Term) -> Option<Slack> {
        let (tolerances, number) = (&COMMON.tolerances, amount.number());
        Some(match () {
            () if tolerances.absolute.has(name) => number.map_or(Slack::Usual, Slack::Absolute),
            () if tolerances.relative.has(name) => number.map_or(Slack::Usual, Slack::Relative),
            () if tolerances.digits.has(name) => number.map_or(Slack::Usual, Slack::of_digits),
            () => return None,
        })
    }

    fn of_digits(digits: f64) -> Slack {
        Slack::Absolute(10f64.powf(-digits) / 2.0)
    }

    /// The slack that the arguments after the two operands of the matcher `name` give.
    pub(super) fn of_arguments(name: &str, arguments: &[Part], is_share: bool) -> Option<Slack> {
        arguments.iter().enumerate().find_map(|(index, Part { label, term })| {
            if let Some(label) = label {
                return Slack::named(label, term);
            }
            let is_whole = !term.bare().code.text.contains(['.', 'e', 'E']);
            match term.number().filter(|_| index == 0) {
                Some(digits) if is_whole && COMMON.tolerances.count_digits.has(name) => {
                    Some(Slack::of_digits(digits))
                }
                Some(share) if is_share => Some(Slack::Relative(share)),
                Some(amount) => Some(Slack::Absolute(amount)),
                None => Slack::of_step(term.bare().steps().last()?),
            }
        })
    }

    /// The slack that a step such as `.Within(3)` gives.
    pub(super) fn of_step(step: &Step) -> Option<Slack> {
        let slack = Slack::named(&step.name, &step.arguments().first()?.term)?;
        // As a step, and not as a label, `epsilon` is Catch2's share.
        Some(match slack {
            Slack::Absolute(share) if step.name == "epsilon" => Slack::Relative(share),
            other => other,
        })
    }

    fn distance(self, expected: Option<f64>) -> f64 {
        match self {
            Slack::Usual => 0.0,
            Slack::Absolute(distance) => distance,
            Slack::Relative(share) => share * expected.map_or(1.0, f64::abs),
        }
    }
}

impl Claim<'_> {
    /// Whether it allows a greater distance than `earlier`, beyond what floats need.
    pub(in crate::compare) fn is_wider_than(&self, earlier: &Claim) -> bool {
        let expected = self.expected.as_ref().and_then(Term::number);
        let size = expected.map(f64::abs).filter(|it| *it > 0.0).unwrap_or(1.0);
        let allowed = match earlier.slack {
            None | Some(Slack::Usual) => ROUNDING * size.min(1.0),
            Some(slack) => slack.distance(expected),
        };
        self.slack.is_some_and(|it| {
            it.distance(expected) > allowed.max(NEGLIGIBLE * size) * (1.0 + NEGLIGIBLE)
        })
    }
}

impl<'t> Claims<'t> {
    pub(super) fn near(&mut self, left: &Term<'t>, right: &Term<'t>, slack: Option<Slack>) {
        let (subject, expected) = oriented(left, right);
        let (subject, expected) =
            (subject.clone(), Some(expected.clone()).filter(|it| !it.is_nothing()));
        self.0.push(Claim {
            subject,
            demand: Demand::Equal,
            expected,
            slack: slack.or(Some(Slack::Usual)),
            is_strict: false,
        });
    }

    /// Adds the claim of `abs(a - b) < limit`, if `term` is such a distance.
    pub(super) fn distance(&mut self, term: &Term<'t>, limit: &Term<'t>) -> bool {
        let term = term.bare();
        let is_absolute = term.name().is_some_and(|it| ["abs", "Abs", "fabs"].contains(&it));
        let Some(step) = term.steps().pop().filter(|_| is_absolute) else { return false };
        let Some(difference) =
            step.arguments().first().map(|it| &it.term).or(step.receiver.as_ref())
        else {
            return false;
        };
        let (Head::Operation(Operator::Subtract, _), [left, right]) =
            (&difference.bare().head, &difference.bare().parts[..])
        else {
            return false;
        };
        self.near(&left.term, &right.term, limit.number().map(Slack::Absolute));
        true
    }
}
