//! The claims of a plain condition, as `assert` takes one.

use crate::vocabulary::{Relation, words};
use goesred_grammars::Operator;

use super::{Claims, Demand, is_wildcard};
use crate::compare::term::{Head, Term};

impl<'t> Claims<'t> {
    /// `term` is true, or else false.
    pub(in crate::compare) fn condition(&mut self, term: &Term<'t>, holds: bool) {
        use Operator::*;
        let operands: Vec<&Term> = term.operands().collect();
        match (&term.bare().head, &operands[..]) {
            (Head::Operation(Not, _), [inner]) => self.condition(inner, !holds),
            (Head::Closure, [inner]) => self.condition(inner, holds),
            (Head::Operation(Present, _), [inner]) => self.presence(inner, holds),
            (Head::Operation(operator @ (And | Or), _), _) if (*operator == And) == holds => {
                operands.iter().for_each(|it| self.condition(it, holds));
            }
            (Head::Operation(And | Or, _), _) => {
                let mut alternatives = Claims::default();
                operands.iter().for_each(|it| alternatives.condition(it, holds));
                self.any_of(alternatives, term);
            }
            (Head::Operation(operator @ (Equal | NotEqual), _), [left, right]) => {
                self.equality(left, right, (*operator == Equal) == holds);
            }
            (
                Head::Operation(operator @ (Less | LessOrEqual | Greater | GreaterOrEqual), _),
                [left, right],
            ) => {
                let is_above = matches!(operator, Greater | GreaterOrEqual) == holds;
                self.order(left, right, is_above, matches!(operator, Less | Greater) == holds);
            }
            (Head::Operation(Test, symbol), [left, right]) => {
                let parts = words(symbol);
                // Python's `not in` is inside a `Not` already.
                let is_negated = symbol.starts_with('!')
                    || parts.iter().any(|word| word == "not") && *symbol != "not in";
                let holds = holds != is_negated;
                match parts.last().map_or("", String::as_str) {
                    "in" => self.containment(right, left, holds),
                    _ if !holds => self.add(left, Demand::Excludes, Some(right)),
                    "=~" => self.add(left, Demand::Contains, Some(right)),
                    // A pattern may pin a value down entirely.
                    _ if right.any(&mut |it| it.literal().is_some())
                        && !right.code.text.contains(" or ") =>
                    {
                        self.add(left, Demand::Unknown, Some(right));
                    }
                    _ => self.add(left, Demand::IsType, Some(right)),
                }
            }
            // A chain such as `0 < x < 9`.
            (Head::Operation(..), [low, middle, high]) if low.is_data() && high.is_data() => {
                self.order(middle, low, true, false);
                self.order(middle, high, false, false);
            }
            (Head::Call | Head::Member(_), _) if self.predicate(term.bare(), holds) => {}
            _ => self.presence(term, holds),
        }
    }

    /// `subject` matches a pattern of Rust's, which may pin it down entirely.
    fn pattern(&mut self, subject: &Term<'t>, pattern: &Term<'t>, holds: bool) {
        let is_any_error =
            pattern.name() == Some("Err") && pattern.operands().skip(1).all(is_wildcard);
        match pattern.head {
            Head::Other => self.add(subject, Demand::Unknown, Some(pattern)),
            // `Ok(_)`, since a wrapper is read as what it holds.
            _ if is_wildcard(pattern) => self.presence(subject, holds),
            _ if is_any_error => self.presence(subject, !holds),
            _ => self.equal(subject, pattern, holds),
        }
    }

    /// One of `alternatives` holds, which `whole` says.
    pub(super) fn any_of(&mut self, mut alternatives: Claims<'t>, whole: &Term<'t>) {
        alternatives.0.retain(|claim| !claim.subject.is_data());
        alternatives.0.dedup_by_key(|claim| claim.subject.value);
        for claim in &alternatives.0 {
            self.add(&claim.subject, Demand::Either, Some(whole));
        }
    }

    /// Adds the claim of a question such as `a.equals(b)` or `isinstance(a, b)`, if it is one.
    fn predicate(&mut self, term: &Term<'t>, holds: bool) -> bool {
        use Relation::*;
        let Some(step) = term.steps().pop() else { return false };
        let sense = step.reading;
        // A field such as `response.error` is a value, and no question.
        let is_asked = step.name.ends_with('?')
            || words(&step.name).first().is_some_and(|it| it == "is" || it == "isset");
        let matcher = match sense.relation {
            Truthy if is_asked => Exists,
            Exists if is_asked && step.name.to_lowercase().contains("err") => Absent,
            Exists | Absent | Positive | Type if is_asked || step.name == "isinstance" => {
                sense.relation
            }
            Equal | Near | Contains | Inside | Property | Between
                if !step.arguments().is_empty() =>
            {
                sense.relation
            }
            Unknown if step.name == "isclose" => Near,
            _ => return false,
        };
        let is_namespace = |it: &&Term| match it.head {
            Head::Import { .. } | Head::This => true,
            Head::Name(name) => name.starts_with(char::is_uppercase),
            _ => false,
        };
        let receiver = step.receiver.as_ref().filter(|it| !is_namespace(it));
        let arguments = step.arguments();
        let Some(subject) = receiver.or(arguments.first().map(|it| &it.term)) else { return false };
        let rest = &arguments[usize::from(receiver.is_none())..];
        match rest {
            [pattern] if step.name == "matches!" && !term.code.text.contains('|') => {
                self.pattern(subject, &pattern.term, holds)
            }
            _ => self.matcher(matcher, &step, subject, rest, holds != sense.is_negated),
        }
        true
    }
}
