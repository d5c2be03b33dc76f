//! Expressions with their variables filled in, so that two spellings of one value are equal.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

use goesred_grammars::{Literal, Operator, Span, Text};

use crate::vocabulary::{Reading, read_name};

/// A larger term is kept only as its digests, so that filling variables in cannot multiply the work.
const LARGEST: usize = 2_000;

/// A stretch of code. One that a reader made up has a text and no place.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Code<'t> {
    pub path: &'t str,
    pub span: Span,
    pub text: &'t str,
}

impl<'t> From<&'t str> for Code<'t> {
    fn from(text: &'t str) -> Self {
        Code { text, ..Code::default() }
    }
}

#[derive(Clone)]
pub(super) struct Term<'t>(Rc<Data<'t>>);

pub(super) struct Data<'t> {
    pub head: Head<'t>,
    pub parts: Vec<Part<'t>>,
    /// Its source text.
    pub code: Code<'t>,
    /// Equal for terms that are the same once their variables are filled in.
    pub value: u64,
    /// Equal for terms that are written alike, whatever their variables hold.
    pub written: u64,
    /// Equal for terms that differ only in the arguments of their calls.
    pub outline: u64,
    size: usize,
}

#[derive(Clone)]
pub(super) struct Part<'t> {
    pub label: Option<Text>,
    pub term: Term<'t>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Head<'t> {
    Constant(Literal),
    /// A name that the test does not define.
    Name(&'t str),
    Import {
        name: &'t str,
        module: &'t str,
    },
    This,
    /// A value that changes with each row of a table.
    Cell,
    /// A member or an element of its one part.
    Member(Text),
    /// Its first part is called with the others.
    Call,
    /// Its first part is a type, and the others make one.
    Construct,
    Collection,
    /// With the operator as it is written.
    Operation(Operator, &'t str),
    /// Its one part is what it gives.
    Closure,
    /// Stands for its one part.
    Alias(&'t str, Alias),
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Alias {
    /// A variable, with the number of statements that have had an effect since it was set.
    Variable { effects: usize },
    /// The call of a function that the test's own file defines.
    Function,
}

/// One step of a chain such as `expect(x).not.toBe(1)`.
#[derive(Clone)]
pub(super) struct Step<'t> {
    pub name: Text,
    /// What it asks, if it is a matcher.
    pub reading: Reading,
    /// What the matcher asks that it is given, if a framework file says.
    pub applied: Option<Reading>,
    /// None if it is not called.
    pub arguments: Option<Vec<Part<'t>>>,
    /// What it is a member of.
    pub receiver: Option<Term<'t>>,
    /// The chain up to and with this step.
    pub whole: Term<'t>,
}

impl<'t> Deref for Term<'t> {
    type Target = Data<'t>;

    fn deref(&self) -> &Data<'t> {
        &self.0
    }
}

impl<'t> From<Term<'t>> for Part<'t> {
    fn from(term: Term<'t>) -> Self {
        Part { label: None, term }
    }
}

impl<'t> Step<'t> {
    pub fn arguments(&self) -> &[Part<'t>] {
        self.arguments.as_deref().unwrap_or_default()
    }
}

impl<'t> Term<'t> {
    pub fn new(head: Head<'t>, parts: Vec<Part<'t>>, code: Code<'t>) -> Term<'t> {
        let digest = |of: fn(&Data) -> u64, count: usize| {
            let mut hasher = DefaultHasher::new();
            head.hash_into(&mut hasher, if parts.is_empty() { code.text } else { "" });
            for part in parts.iter().take(count) {
                (part.label.as_deref().map(field_name), of(&part.term)).hash(&mut hasher);
            }
            hasher.finish()
        };
        let (value, written, outline) = match (&head, &parts[..]) {
            (Head::Alias(name, _), [part]) => (
                part.term.value,
                Term::new(Head::Name(name), Vec::new(), Code::default()).written,
                part.term.outline,
            ),
            // A getter is as good as its field.
            (Head::Call, [Part { term, .. }]) if matches!(term.head, Head::Member(_)) => {
                (term.value, term.written, term.outline)
            }
            _ => {
                let shaping =
                    if matches!(head, Head::Call | Head::Construct) { 1 } else { usize::MAX };
                (
                    digest(|it| it.value, usize::MAX),
                    digest(|it| it.written, usize::MAX),
                    digest(|it| it.outline, shaping),
                )
            }
        };
        let size = 1 + parts.iter().map(|it| it.term.size).sum::<usize>();
        // A collection of parts that are each small enough is as large as its text.
        let is_plain = head == Head::Collection && size <= code.text.len()
            || matches!(head, Head::Alias(..)) && size > LARGEST + 1;
        let (head, parts, size) = if size > LARGEST && !is_plain {
            (Head::Other, Vec::new(), 1)
        } else {
            (head, parts, size)
        };
        Term(Rc::new(Data { head, parts, code, value, written, outline, size }))
    }

    pub fn of(
        head: Head<'t>,
        parts: impl IntoIterator<Item = Term<'t>>,
        code: impl Into<Code<'t>>,
    ) -> Term<'t> {
        Term::new(head, parts.into_iter().map(Part::from).collect(), code.into())
    }

    pub fn constant(literal: Literal) -> Term<'t> {
        Term::of(Head::Constant(literal), [], "")
    }

    pub fn member(&self, name: &str) -> Term<'t> {
        Term::of(Head::Member(name.into()), [self.clone()], self.code)
    }

    pub fn negated(&self) -> Term<'t> {
        Term::of(Head::Operation(Operator::Not, ""), [self.clone()], self.code)
    }

    /// What it stands for.
    pub fn bare(&self) -> &Term<'t> {
        match self.head {
            Head::Alias(..) => self.parts[0].term.bare(),
            _ => self,
        }
    }

    pub fn operands(&self) -> impl Iterator<Item = &Term<'t>> {
        self.bare().parts.iter().map(|part| &part.term)
    }

    pub fn literal(&self) -> Option<&Literal> {
        match &self.bare().head {
            Head::Constant(literal) => Some(literal),
            _ => None,
        }
    }

    pub fn number(&self) -> Option<f64> {
        match self.literal()? {
            Literal::Number(number) => Some(*number),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<&str> {
        match self.literal()? {
            Literal::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Whether it is null, false, zero or empty.
    pub fn is_nothing(&self) -> bool {
        match self.literal() {
            Some(Literal::Null | Literal::Bool(false)) => true,
            _ => {
                self.number() == Some(0.0)
                    || self.text() == Some("")
                    || self.is_collection() && self.bare().parts.is_empty()
            }
        }
    }

    pub fn is_collection(&self) -> bool {
        self.bare().head == Head::Collection
    }

    /// Whether it is written out in full, or comes from a table.
    pub fn is_data(&self) -> bool {
        match self.bare().head {
            Head::Constant(_) | Head::Cell => true,
            Head::Collection | Head::Operation(..) | Head::Member(_) => {
                self.operands().all(Term::is_data)
            }
            Head::Construct => self.operands().skip(1).all(Term::is_data),
            _ => false,
        }
    }

    /// Whether it, or any term inside it, satisfies `wanted`.
    pub fn any(&self, wanted: &mut impl FnMut(&Term<'t>) -> bool) -> bool {
        wanted(self) || self.parts.iter().any(|part| part.term.any(wanted))
    }

    /// Whether the two hold the same, or are written alike.
    pub fn is_same(&self, other: &Term) -> bool {
        self.value == other.value || self.written == other.written
    }

    /// Whether it is a field or an element of `whole`, at any depth.
    pub fn is_part_of(&self, whole: &Term) -> bool {
        self.ancestors().any(|ancestor| ancestor.is_same(whole))
    }

    pub fn mentions(&self, other: &Term) -> bool {
        self.any(&mut |it| it.value == other.value)
    }

    pub fn is_cell(&self) -> bool {
        self.any(&mut |it| it.head == Head::Cell)
    }

    /// The digests of the constants inside it.
    pub fn constants(&self) -> Vec<u64> {
        let mut found = Vec::new();
        self.any(&mut |it| {
            found.extend(matches!(it.head, Head::Constant(_)).then_some(it.value));
            false
        });
        found
    }

    /// The name that it is written with: a variable's, a member's, or that of what it calls.
    pub fn name(&self) -> Option<&str> {
        match &self.head {
            Head::Name(name) | Head::Import { name, .. } | Head::Alias(name, _) => Some(name),
            Head::Member(name) => Some(name),
            Head::Call | Head::Construct => self.parts[0].term.name(),
            _ => None,
        }
    }

    /// The value of which it is a field, an element or a getter's answer.
    pub fn parent(&self) -> Option<&Term<'t>> {
        let term = self.bare();
        let parent = match (&term.head, &term.parts[..]) {
            (Head::Member(_) | Head::Operation(Operator::Index, _), [object, ..]) => &object.term,
            (Head::Call, [callee]) => return callee.term.parent(),
            _ => return None,
        };
        (!matches!(parent.head, Head::This | Head::Import { .. })).then_some(parent)
    }

    /// Its parent, that one's, and so on.
    pub fn ancestors(&self) -> impl Iterator<Item = &Term<'t>> {
        std::iter::successors(self.parent(), |it| it.parent())
    }

    /// It, and all that it is reached through by members and calls, aliases too.
    pub fn spine(&self) -> impl Iterator<Item = &Term<'t>> {
        std::iter::successors(Some(self), |term| match term.head {
            Head::Member(_)
            | Head::Call
            | Head::Alias(..)
            | Head::Operation(Operator::Index, _) => Some(&term.parts[0].term),
            _ => None,
        })
    }

    /// Its steps as they are written, the first one first.
    pub fn steps(&self) -> Vec<Step<'t>> {
        let (mut steps, mut term) = (Vec::new(), self);
        loop {
            let (mut named, mut arguments) = (term, None::<Vec<Part>>);
            while matches!(named.head, Head::Call | Head::Construct) {
                arguments.get_or_insert_default().splice(..0, named.parts[1..].iter().cloned());
                named = &named.parts[0].term;
            }
            let receiver = matches!(named.head, Head::Member(_)).then(|| &named.parts[0].term);
            let name = named.name().unwrap_or_default();
            steps.push(Step {
                name: name.into(),
                reading: read_name(name),
                applied: None,
                arguments,
                receiver: receiver.cloned(),
                whole: term.clone(),
            });
            let Some(receiver) = receiver else { break };
            term = receiver;
        }
        steps.reverse();
        steps
    }
}

impl Head<'_> {
    /// `code` tells apart the leaves that are not modelled.
    fn hash_into(&self, hasher: &mut DefaultHasher, code: &str) {
        match self {
            Head::Constant(Literal::Number(number)) => (number + 0.0).to_bits().hash(hasher),
            Head::Constant(Literal::Text(text)) => (0, text).hash(hasher),
            Head::Constant(Literal::Bool(truth)) => truth.hash(hasher),
            Head::Constant(Literal::Null) => 1.hash(hasher),
            Head::Constant(Literal::Other) | Head::Other => {
                code.split_whitespace().for_each(|it| hasher.write(it.as_bytes()))
            }
            Head::Name(name) | Head::Import { name, .. } | Head::Alias(name, _) => {
                (2, name).hash(hasher)
            }
            Head::Member(name) => (3, field_name(name)).hash(hasher),
            Head::Operation(Operator::Other | Operator::Test, symbol) => (4, symbol).hash(hasher),
            Head::Operation(operator, _) => (5, *operator as u8).hash(hasher),
            Head::Call | Head::Construct => 6.hash(hasher),
            _ => std::mem::discriminant(self).hash(hasher),
        }
    }
}

/// The same for `total`, `Total` and `getTotal`.
pub(super) fn field_name(name: &str) -> Text {
    let field = name.strip_prefix("get").filter(|rest| rest.starts_with(char::is_uppercase));
    Text::from(field.unwrap_or(name)).to_lowercase()
}
