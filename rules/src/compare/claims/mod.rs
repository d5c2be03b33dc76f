//! What a check says about which value, whatever the framework that it is said in.

mod calls;
mod conditions;
mod failures;
mod likeness;
mod matchers;
mod tolerance;

use crate::vocabulary::COMMON;
pub(super) use calls::Count;
use goesred_grammars::Literal;
pub(super) use likeness::Key;
pub(super) use matchers::CALLS;
pub(super) use tolerance::Slack;

use super::term::{Head, Part, Term};

/// The member that stands for a value's length, however it is asked for.
pub(super) const LENGTH: &str = "length";

#[derive(Clone)]
pub(super) struct Claim<'t> {
    pub subject: Term<'t>,
    pub demand: Demand,
    pub expected: Option<Term<'t>>,
    /// How far from `expected` it may be.
    pub slack: Option<Slack>,
    /// Whether a bound's own value fails it, as with `>`.
    pub is_strict: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Demand {
    /// With nothing expected: it is null, false, zero or empty.
    Equal,
    Snapshot,
    /// It has just the fields that other claims speak of.
    AllFields,
    /// It has the fields that other claims speak of, and perhaps more.
    SomeFields,
    /// It is a call that throws. What is expected lists the type and the message.
    Raises,
    Above,
    Below,
    OneOf,
    /// It is the subject of one arm of an `or`, and so need be nothing in particular.
    Either,
    Contains,
    IsType,
    /// It is not, or does not contain, what is expected.
    Excludes,
    /// It is true, not null, not zero or not empty.
    Truthy,
    Anything,
    /// What is expected is the whole check, since its meaning is not known.
    Unknown,
}

/// How few values a demand lets pass. The order is from the weakest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    None,
    Existence,
    Type,
    Partial,
    Exact,
}

impl Demand {
    /// An unknown demand has none: it is neither weaker nor stronger than another.
    pub fn strength(self) -> Option<Strength> {
        use Demand::*;
        Some(match self {
            Equal | Snapshot | AllFields | Raises => Strength::Exact,
            SomeFields | Above | Below | OneOf | Contains => Strength::Partial,
            IsType => Strength::Type,
            Either | Excludes | Truthy => Strength::Existence,
            Anything => Strength::None,
            Unknown => return None,
        })
    }
}

/// Gathers the claims of one check.
#[derive(Default)]
pub(super) struct Claims<'t>(pub Vec<Claim<'t>>);

impl<'t> Claims<'t> {
    fn add(&mut self, subject: &Term<'t>, demand: Demand, expected: Option<&Term<'t>>) {
        self.0.push(Claim {
            subject: subject.clone(),
            demand,
            expected: expected.cloned(),
            slack: None,
            is_strict: false,
        });
    }

    /// A check whose meaning is not known.
    pub fn unknown(&mut self, check: &Term<'t>) {
        self.add(check, Demand::Unknown, Some(check));
    }

    /// `subject` is something, or else nothing.
    fn presence(&mut self, subject: &Term<'t>, is_present: bool) {
        let subject = measured(subject).unwrap_or(subject);
        self.add(subject, if is_present { Demand::Truthy } else { Demand::Equal }, None);
    }

    /// Two operands are equal or differ, in whichever order they were given.
    fn equality(&mut self, left: &Term<'t>, right: &Term<'t>, holds: bool) {
        let (subject, expected) = oriented(left, right);
        self.equal(subject, expected, holds);
    }

    fn equal(&mut self, subject: &Term<'t>, expected: &Term<'t>, holds: bool) {
        let query = subject.bare();
        let is_type_query = match &query.head {
            Head::Operation(_, symbol) => COMMON.operands.type_queries.has(symbol),
            Head::Call => query.name().is_some_and(|it| COMMON.operands.type_queries.has(it)),
            _ => false,
        };
        let is_difference = query.head == Head::Call
            && query.name().is_some_and(|it| COMMON.operands.differences.has(it));
        match (expected.literal(), &query.parts[..]) {
            (Some(Literal::Bool(truth)), _) => self.condition(subject, *truth == holds),
            (_, [_, left, right, ..]) if is_difference && expected.is_nothing() => {
                self.equality(&left.term, &right.term, holds)
            }
            (_, [.., operand]) if is_type_query && holds => {
                self.add(&operand.term, Demand::IsType, Some(expected))
            }
            _ if expected.is_nothing() => self.presence(subject, !holds),
            _ if !holds => self.add(subject, Demand::Excludes, Some(expected)),
            _ if self.asymmetric(subject, expected) => {}
            // Several checks in one, as a tuple.
            _ if subject.is_collection()
                && expected.is_collection()
                && query.parts.len() == expected.bare().parts.len() =>
            {
                subject
                    .operands()
                    .zip(expected.operands())
                    .for_each(|(it, other)| self.equality(it, other, true));
            }
            _ if self.fields(subject, fields_of(expected), Demand::AllFields) => {}
            _ => self.add(subject, Demand::Equal, Some(expected)),
        }
    }

    /// Adds one claim for each of `fields`, if all have names.
    fn fields(&mut self, subject: &Term<'t>, fields: &[Part<'t>], demand: Demand) -> bool {
        let is_record = fields.iter().all(|it| it.label.is_some())
            && (demand == Demand::SomeFields || !fields.is_empty());
        if is_record {
            self.add(subject, demand, None);
            for field in fields {
                self.equal(
                    &subject.member(field.label.as_deref().unwrap_or_default()),
                    &field.term,
                    true,
                );
            }
        }
        is_record
    }

    /// `left` is above `right`, or else below it.
    fn order(&mut self, left: &Term<'t>, right: &Term<'t>, is_above: bool, is_strict: bool) {
        if left.is_data() && !right.is_data() {
            return self.order(right, left, !is_above, is_strict);
        }
        match (measured(left), right.number()) {
            (Some(whole), Some(limit)) if is_above && limit < 1.0 && !is_strict => {
                self.add(whole, Demand::Anything, None)
            }
            (Some(whole), Some(limit)) if is_above && limit == f64::from(!is_strict) => {
                self.presence(whole, true)
            }
            _ if !is_above && self.distance(left, right) => {}
            _ => self.0.push(Claim {
                subject: left.clone(),
                demand: if is_above { Demand::Above } else { Demand::Below },
                expected: Some(right.clone()),
                slack: None,
                is_strict,
            }),
        }
    }

    /// `whole` holds `item`. If `whole` is written out, it lists the choices for `item`.
    fn containment(&mut self, whole: &Term<'t>, item: &Term<'t>, holds: bool) {
        let is_about_item = (whole.is_data() || is_choice(whole)) && !item.is_data();
        let (subject, expected) = if is_about_item { (item, whole) } else { (whole, item) };
        match holds {
            false => self.add(subject, Demand::Excludes, Some(expected)),
            true if !fields_of(expected).is_empty()
                && self.fields(subject, fields_of(expected), Demand::SomeFields) => {}
            true if is_about_item && is_choice(whole) => {
                self.add(subject, Demand::OneOf, Some(expected))
            }
            true => self.add(subject, Demand::Contains, Some(expected)),
        }
    }
}

/// Whether a term lists values, as `[200, 204]`, `200..=204` and `range(200, 300)` do.
fn is_choice(term: &Term) -> bool {
    term.is_collection()
        || term.bare().head == Head::Call && term.bare().name() == Some("range")
        || term.bare().head == Head::Other && term.operands().all(|end| end.number().is_some())
}

/// The value whose length `term` is.
pub(super) fn measured<'a, 't>(term: &'a Term<'t>) -> Option<&'a Term<'t>> {
    let term = term.bare();
    matches!(&term.head, Head::Member(name) if name == LENGTH).then(|| &term.parts[0].term)
}

pub(super) fn is_wildcard(term: &Term) -> bool {
    let term = term.bare();
    term.name().is_some_and(|name| COMMON.operands.wildcards.has(name))
}

/// The items of a collection, or the arguments that make a value.
fn fields_of<'a, 't>(term: &'a Term<'t>) -> &'a [Part<'t>] {
    let term = term.bare();
    match term.head {
        Head::Collection => &term.parts,
        Head::Construct => &term.parts[1..],
        Head::Call if term.name().is_some_and(|it| it.starts_with(char::is_uppercase)) => {
            &term.parts[1..]
        }
        _ => &[],
    }
}

/// The subject of an equality, and what is expected of it.
fn oriented<'a, 't>(left: &'a Term<'t>, right: &'a Term<'t>) -> (&'a Term<'t>, &'a Term<'t>) {
    let looks_expected = |term: &Term| {
        let name = term.name().unwrap_or_default().to_lowercase();
        let is_made = matches!(term.bare().head, Head::Construct)
            || term.is_collection() && !term.bare().parts.is_empty();
        (
            term.is_data(),
            name.contains("want") || name.contains("expect"),
            is_made || is_wildcard(term),
        )
    };
    if looks_expected(left) > looks_expected(right) { (right, left) } else { (left, right) }
}
