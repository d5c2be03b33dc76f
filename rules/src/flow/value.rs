//! What the walk knows about the value of an expression.

use std::ops::Range;

use goesred_grammars::{Literal, Operator, Text};

use super::chains::OpenChain;
use super::claims::Term;
use super::declarations::Declarer;
use super::scope::VariableId;
use crate::model::Grounds;
use crate::model::{Deferral, FunctionId, Reference};
use crate::vocabulary::{Nature, Semantics};

#[derive(Clone, Default)]
pub(super) struct Value<'t> {
    pub origin: Origin<'t>,
    /// Its name. For a test of presence, such as `x == null`, the name of what is tested.
    pub reference: Reference,
    /// The variable that it was read from, if the expression is no more than that.
    pub variable: Option<VariableId>,
    /// Checks whose outcome it carries, and which are lost if it is dropped.
    pub pending: Option<Pending>,
    /// Whether it is true when what it tests is missing.
    pub is_negated: bool,
    /// Whether it answers a yes-or-no question.
    pub is_comparison: bool,
    /// Whether it comes straight from a constructor.
    pub is_constructed: bool,
    /// What its origin rests on.
    pub grounds: Grounds,
    pub hint: Hint,
    pub term: Option<Term>,
}

/// What may be known of a value whose origin is not.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Hint {
    #[default]
    None,
    /// It is exactly what its reference names, of which the vocabulary may know more.
    ByName,
    Is(Nature, Grounds),
    /// It is the answer of a library's query, which has no other effect.
    Answer(Grounds),
}

/// What decides a value.
#[derive(Clone, Default)]
pub(super) enum Origin<'t> {
    /// Possibly the code under test.
    #[default]
    Unknown,
    Constant(Constant),
    /// Something whose truth is certain, though its value is not: `x or True`.
    Decided(bool),
    /// A variable compared with itself.
    Reflexive {
        variable: VariableId,
        holds: bool,
    },
    /// Whether something exists, or else whether it does not.
    Existence {
        exists: bool,
    },
    Mock {
        mock: usize,
        part: MockPart,
    },
    /// A comparison of a real result with what a mock was told to return.
    Echo,
    /// The environment. `fallback` is the default that stands in for a missing value.
    Probe {
        fallback: Option<Constant>,
    },
    /// An assertion that still lacks its matcher.
    Chain(Box<OpenChain<'t>>),
    /// A matcher that has no subject yet, with what it expects.
    Matcher {
        meaning: crate::vocabulary::Meaning,
        expected: Vec<Value<'t>>,
    },
    /// A function such as `it`, which declares tests.
    Declarer(Box<Declarer<'t>>),
    /// A mark that skips whatever it is applied to, or lets it fail.
    Mark(Mark),
    /// The exception that skips a test.
    Skip,
    /// A callback that ends the test or settles a promise.
    Done,
    /// A closure whose body has been walked in place.
    Closure {
        sites: Range<usize>,
        is_async: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MockPart {
    /// The mock or one of its members.
    Itself,
    /// A handle for stubbing or verifying it.
    Control,
    /// What a call of it returned.
    Result,
    /// Its record of calls.
    Record,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    Skip,
    MayFail,
    MustFail,
    Harmless,
}

/// A range of the sites of one function.
#[derive(Clone)]
pub(super) struct Pending {
    pub function: FunctionId,
    pub sites: Range<usize>,
    /// How they are put off; none if they have run, and the value holds their failure.
    pub deferral: Option<Deferral>,
    pub grounds: Grounds,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Constant {
    Null,
    Bool(bool),
    Number(f64),
    Text(Text),
    /// A collection. Its length is known even if its items are not constants.
    Items {
        length: usize,
        are_constant: bool,
    },
    /// A constant whose value was not worked out.
    Other,
}

impl<'t> From<Origin<'t>> for Value<'t> {
    fn from(origin: Origin<'t>) -> Self {
        Value { origin, ..Value::default() }
    }
}

impl From<Constant> for Value<'_> {
    fn from(constant: Constant) -> Self {
        Origin::Constant(constant).into()
    }
}

impl From<Reference> for Value<'_> {
    fn from(reference: Reference) -> Self {
        Value { reference, ..Value::default() }
    }
}

impl<'t> Value<'t> {
    /// The constant, if the code under test decides no part of this.
    pub fn constant(&self) -> Option<&Constant> {
        match &self.origin {
            Origin::Constant(Constant::Items { are_constant: false, .. }) => None,
            Origin::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    pub fn is_constant(&self) -> bool {
        self.constant().is_some()
    }

    pub fn is_empty_collection(&self) -> bool {
        matches!(self.origin, Origin::Constant(Constant::Items { length: 0, .. }))
    }

    /// Whether it is a collection whose length the test decides, whatever its items are.
    pub fn is_written_out(&self) -> bool {
        matches!(self.origin, Origin::Constant(Constant::Items { .. }))
    }

    pub fn text(&self) -> Option<&Text> {
        match &self.origin {
            Origin::Constant(Constant::Text(text)) => Some(text),
            _ => None,
        }
    }

    pub fn mock(&self) -> Option<(usize, MockPart)> {
        match self.origin {
            Origin::Mock { mock, part } => Some((mock, part)),
            _ => None,
        }
    }

    pub fn is_probe(&self) -> bool {
        matches!(self.origin, Origin::Probe { .. })
    }

    /// Whether it counts as true, if that is certain.
    pub fn truth(&self, semantics: &Semantics) -> Option<bool> {
        let constant = match &self.origin {
            Origin::Constant(constant) => constant,
            Origin::Decided(truth) => return Some(*truth),
            _ => return None,
        };
        match constant {
            Constant::Null => Some(false),
            Constant::Bool(truth) => Some(*truth),
            Constant::Other => None,
            _ if semantics.only_null_is_false => Some(true),
            Constant::Number(number) => Some(*number != 0.0),
            Constant::Text(text) => Some(!text.is_empty()),
            Constant::Items { length, .. } => Some(*length > 0 || !semantics.empty_is_false),
        }
    }

    pub fn negated(self, semantics: &Semantics) -> Value<'t> {
        let origin = match (self.truth(semantics), self.origin) {
            (Some(truth), _) => Origin::Constant(Constant::Bool(!truth)),
            (_, Origin::Reflexive { variable, holds }) => {
                Origin::Reflexive { variable, holds: !holds }
            }
            (_, Origin::Existence { exists }) => Origin::Existence { exists: !exists },
            (_, origin) => origin,
        };
        let (is_negated, term) = (!self.is_negated, self.term.map(Term::negated));
        Value { origin, is_negated, term, variable: None, pending: None, hint: Hint::None, ..self }
    }

    /// The same as far as mocks and constants go, but no longer the very thing that was named.
    pub fn derived(self) -> Value<'t> {
        Value { variable: None, hint: Hint::None, term: None, ..self }
    }
}

impl From<&Literal> for Constant {
    fn from(literal: &Literal) -> Constant {
        match literal {
            Literal::Null => Constant::Null,
            Literal::Bool(truth) => Constant::Bool(*truth),
            Literal::Number(number) => Constant::Number(*number),
            Literal::Text(text) => Constant::Text(text.clone()),
            Literal::Other => Constant::Other,
        }
    }
}

impl Constant {
    /// Applies a binary operator, giving [`Constant::Other`] where the answer is not plain.
    pub fn apply(&self, operator: Operator, right: &Constant) -> Constant {
        use Constant::{Bool, Null, Number, Text};
        let ordering = match (self, right) {
            (Number(left), Number(right)) => match operator {
                Operator::Add => return Number(left + right),
                Operator::Subtract => return Number(left - right),
                Operator::Multiply => return Number(left * right),
                _ => left.partial_cmp(right),
            },
            (Text(left), Text(right)) => Some(left.cmp(right)),
            (Bool(left), Bool(right)) => Some(left.cmp(right)),
            (Null, Null) => Some(std::cmp::Ordering::Equal),
            _ => None,
        };
        let holds = ordering.and_then(|ordering| match operator {
            Operator::Equal => Some(ordering.is_eq()),
            Operator::NotEqual => Some(ordering.is_ne()),
            Operator::Less => Some(ordering.is_lt()),
            Operator::LessOrEqual => Some(ordering.is_le()),
            Operator::Greater => Some(ordering.is_gt()),
            Operator::GreaterOrEqual => Some(ordering.is_ge()),
            _ => None,
        });
        holds.map_or(Constant::Other, Bool)
    }

    /// How it is written as the argument of an attribute.
    pub fn spelling(&self) -> Text {
        match self {
            Constant::Text(text) => text.clone(),
            Constant::Bool(truth) => compact_str::format_compact!("{truth}"),
            Constant::Number(number) => compact_str::format_compact!("{number}"),
            _ => Text::default(),
        }
    }
}
