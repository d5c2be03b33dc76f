//! Calls of a library that give a value and check nothing.

use super::Walker;
use super::calls::Invocation;
use super::claims::Term;
use super::value::{Constant, Hint, Origin, Value};
use crate::model::*;
use crate::vocabulary::{Api, Meaning, Nature};

impl<'t> Walker<'t> {
    pub(super) fn value_call(
        &mut self,
        meaning: Meaning,
        api: &'t Api,
        invocation: &Invocation<'t>,
    ) -> Option<Value<'t>> {
        let is_plain = |it: &Value| matches!(it.origin, Origin::Unknown) && it.pending.is_none();
        let is_plain_receiver = api.receiver && invocation.receiver.as_ref().is_none_or(is_plain);
        if is_plain_receiver && matches!(meaning, Meaning::Pure | Meaning::Same | Meaning::Fallback)
        {
            return None;
        }
        let usage = if meaning == Meaning::Log { Usage::Read } else { Usage::Kept };
        let arguments = self.arguments(invocation.call, usage);
        let operands = invocation.operands(api, arguments);
        // The object that a method is called on has a say too, unless it is a module or a type.
        let callee = &invocation.callee.reference;
        let is_on_object = !api.receiver
            && !callee.is_bare()
            && (callee.split().0.ends_with("()")
                || matches!(callee.root, Root::Variable | Root::Unknown));
        let are_constant = !is_on_object && self.are_settled(meaning, &operands);
        let first = operands.first().cloned().unwrap_or_default();
        let derived = self.mocks.derived_from_mock(&operands.iter().collect::<Vec<_>>());
        if !matches!(meaning, Meaning::Log | Meaning::Probe | Meaning::Recover) && !are_constant {
            self.unit.does_work = true;
            self.unit.operate(invocation.span);
            let before = self.real_calls;
            self.real_calls += usize::from(derived.is_none());
            // `len(found)` changes nothing that a branch has found.
            let standing = self.unit.guards.assumptions.iter_mut().rev();
            for (_, calls) in standing.take_while(|it| meaning == Meaning::Pure && it.1 == before) {
                *calls = self.real_calls;
            }
        }
        let derived = if are_constant {
            Origin::Constant(Constant::Other)
        } else {
            derived.unwrap_or_default()
        };
        let plain = |value: Value<'t>| Value { is_constructed: false, ..value.derived() };

        Some(match meaning {
            Meaning::Same if operands.len() == 1 => plain(first),
            Meaning::Pure if first.is_probe() => plain(first),
            Meaning::Pure | Meaning::Same => {
                let term = first.term.filter(|_| operands.len() == 1 && !is_on_object);
                let term = term.map(|operand| Term::of((callee.name(), operand)));
                Value { origin: derived, term, ..invocation.result() }
            }
            Meaning::Collection => {
                operands.iter().for_each(|operand| self.mocks.hand_over(operand));
                // One argument may be a collection to copy, or a size.
                let is_counted = operands.len() != 1;
                if is_counted {
                    Constant::Items { length: operands.len(), are_constant }.into()
                } else {
                    derived.into()
                }
            }
            Meaning::Hash => {
                operands.iter().for_each(|operand| self.note_compared(operand));
                Value::default()
            }
            Meaning::Probe => {
                self.probe();
                Origin::Probe { fallback: operands.get(1).and_then(Value::constant).cloned() }
                    .into()
            }
            Meaning::Fallback if first.is_probe() => {
                let fallback =
                    invocation.call.arguments.last().and_then(|it| last_literal(&it.value));
                Origin::Probe { fallback }.into()
            }
            Meaning::Log | Meaning::Fallback | Meaning::Suppress | Meaning::Recover => {
                invocation.result()
            }
            _ => {
                // The project may have a method of the same name that does check.
                if api.receiver {
                    self.unit.add_call(
                        invocation.callee.reference.clone(),
                        Usage::Read,
                        invocation.span,
                    );
                }
                self.question(meaning, &operands, derived, invocation)
            }
        })
    }

    /// The answer to a yes-or-no question. `derived` is its origin if constants or mocks decide it.
    fn question(
        &mut self,
        meaning: Meaning,
        operands: &[Value<'t>],
        derived: Origin<'t>,
        invocation: &Invocation<'t>,
    ) -> Value<'t> {
        use Meaning::*;
        let first = operands.first().cloned().unwrap_or_default();
        // Beside `parcel.equals(null)`, a comparison of `parcel` with itself is meant.
        let name = invocation.callee.reference.name();
        if meaning == Predicate && self.input.guesses.about_equality(name, "", "").is_some() {
            operands.iter().for_each(|operand| self.note_compared(operand));
        }
        let is_wildcard =
            |it: &Value| matches!(self.lookup().nature(it), Some((Nature::Wildcard, _)));
        let origin = match (meaning, derived) {
            _ if first.is_probe() => first.origin.clone(),
            (Predicate, _) if operands.get(1).is_some_and(is_wildcard) => Origin::Decided(true),
            (IsPresent | IsMissing, Origin::Unknown) => Origin::Existence { exists: true },
            (_, Origin::Unknown) if self.input.is_about_shape(meaning, operands) => {
                Origin::Existence { exists: true }
            }
            (_, derived) => derived,
        };
        let is_of_presence = matches!(meaning, IsPresent | IsMissing | IsFailure | IsSuccess);
        let answer = Value {
            origin,
            reference: if is_of_presence && meaning != IsSuccess {
                first.reference
            } else {
                invocation.result().reference
            },
            term: first.term.filter(|_| is_of_presence).map(|it| Term::of(("holds", it))),
            is_negated: first.is_negated,
            is_comparison: true,
            ..Value::default()
        };
        if matches!(meaning, IsMissing | IsFailure) {
            answer.negated(self.input.semantics)
        } else {
            answer
        }
    }

    /// A library's call that looks at what the code under test did, and is no check itself.
    pub(super) fn query(&mut self, invocation: &Invocation<'t>) -> Value<'t> {
        self.arguments(invocation.call, Usage::Kept);
        self.unit.does_work = true;
        self.real_calls += 1;
        self.answers += 1;
        self.unit.operate(invocation.span);
        let result = Value { is_comparison: true, ..invocation.result() };
        // One that is dropped is lost for certain only if it is known not to wait or to throw.
        match self.lookup().nature(&result) {
            Some((Nature::Promise, grounds)) if invocation.usage == Usage::Awaited => {
                Value { hint: Hint::Answer(grounds), ..result }
            }
            _ => result,
        }
    }
}

/// The last string written inside an expression.
fn last_literal(node: &goesred_grammars::Node) -> Option<Constant> {
    let mut last = None;
    node.any(&mut |inner| {
        last = inner.as_text().map(|text| Constant::Text(text.into())).or(last.take());
        false
    });
    last
}
