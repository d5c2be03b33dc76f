//! Calls: those that the vocabulary knows, and those that are left to the linker.

use goesred_grammars::{Call, CallStyle, Kind, Span};

use super::Walker;
use super::value::{Constant, MockPart, Origin, Value};
use crate::guesses::naming;
use crate::model::*;
use crate::vocabulary::{Api, Meaning, Sense, matches_any};

/// A call whose callee has been evaluated, and whose arguments have not.
pub(super) struct Invocation<'t> {
    pub call: &'t Call,
    pub span: Span,
    pub usage: Usage,
    /// The object that a method is called on.
    pub receiver: Option<Value<'t>>,
    pub callee: Value<'t>,
}

impl<'t> Invocation<'t> {
    /// The result, of which only the name is known.
    pub fn result(&self) -> Value<'t> {
        self.callee.reference.clone().called().into()
    }

    /// The operands among `arguments`, as `api` places them. Labelled arguments come last.
    pub fn operands(&self, api: &Api, arguments: Vec<Value<'t>>) -> Vec<Value<'t>> {
        let receiver = self.receiver.clone().filter(|_| api.receiver);
        receiver.into_iter().chain(arguments.into_iter().skip(api.first)).collect()
    }
}

impl<'t> Walker<'t> {
    pub(super) fn call(&mut self, call: &'t Call, span: Span, usage: Usage) -> Value<'t> {
        let (receiver, callee) = match &call.callee.kind {
            Kind::Member { object, name } => {
                let receiver = self.eval(object, Usage::Read);
                (Some(receiver.clone()), self.member_of(receiver, name))
            }
            _ => (None, self.eval(&call.callee, Usage::Read)),
        };
        let invocation = Invocation { call, span, usage, receiver, callee };
        match &invocation.callee.origin {
            Origin::Chain(chain) => return self.chain_call((**chain).clone(), &invocation),
            Origin::Declarer(declarer) => {
                if let Some(value) = self.declare_by((**declarer).clone(), &invocation) {
                    return value;
                }
            }
            Origin::Done => return self.call_done(&invocation),
            Origin::Unknown
                if naming::follows_assert_that(invocation.callee.reference.split().0) =>
            {
                self.add_check(Grade::Assumed, Delivery::Assertion, span);
                return self.unknown_call(&invocation);
            }
            Origin::Closure { sites, is_async } => {
                self.arguments(call, Usage::Kept);
                self.unit.does_work = true;
                let pending = self.pending_since(sites.start, Some(Deferral::Promise));
                let is_here = matches!(call.callee.kind, Kind::Function(_));
                return Value {
                    pending: (*is_async && is_here).then_some(pending),
                    ..Value::default()
                };
            }
            _ => {}
        }
        let sense = self.dialect.lookup(&invocation.callee.reference, &self.facts.imported_whole);
        let is_past = |most: Option<usize>| most.is_some_and(|most| call.arguments.len() > most);
        let known = match sense {
            Some(Sense::Api { api, .. }) if is_past(api.most_arguments) => None,
            Some(Sense::Chain { chain, .. }) if is_past(chain.most_arguments) => None,
            Some(Sense::Api { meaning, api, framework }) if api.declares_in_suites => self
                .declare_in_suite(meaning, framework, &invocation)
                .or_else(|| self.known_call(meaning, api, &invocation)),
            Some(Sense::Api { meaning, api, .. }) if api.matcher => {
                Some(self.make_matcher(meaning, &invocation))
            }
            Some(Sense::Api { api, .. }) if self.is_own_method(&invocation.callee.reference) => {
                // It may be an overload of the check, so it is still one, but its operands decide nothing.
                matches!(sense, Some(Sense::Api { meaning, .. }) if meaning.is_check())
                    .then(|| self.check_call(Meaning::Inspect, api, &invocation))
            }
            Some(Sense::Api { meaning: Meaning::Skip, api, framework }) => self
                .declare_skipped(framework, &invocation)
                .or_else(|| self.known_call(Meaning::Skip, api, &invocation)),
            Some(Sense::Api { meaning, api, .. }) => self.known_call(meaning, api, &invocation),
            Some(Sense::Chain { chain, on_subject: false }) => {
                Some(self.open_chain(chain, &invocation))
            }
            _ => None,
        };
        known
            .or_else(|| self.declare_by_guess(&invocation))
            .unwrap_or_else(|| self.unknown_call(&invocation))
    }

    /// Whether a bare name is that of a method of a class in this file.
    fn is_own_method(&self, callee: &Reference) -> bool {
        callee.root == Root::Global
            && callee.is_bare()
            && self.own_methods.contains(callee.text.as_str())
    }

    fn make_matcher(&mut self, meaning: Meaning, invocation: &Invocation<'t>) -> Value<'t> {
        let mut expected = self.arguments(invocation.call, Usage::Kept);
        match &expected[..] {
            [Value { origin: Origin::Matcher { .. }, .. }] => expected.remove(0),
            _ => Origin::Matcher { meaning, expected }.into(),
        }
    }

    pub(super) fn arguments(&mut self, call: &'t Call, usage: Usage) -> Vec<Value<'t>> {
        call.arguments.iter().map(|argument| self.eval(&argument.value, usage)).collect()
    }

    /// Gives nothing, and evaluates nothing, if the meaning does not fit this call after all.
    fn known_call(
        &mut self,
        meaning: Meaning,
        api: &'t Api,
        invocation: &Invocation<'t>,
    ) -> Option<Value<'t>> {
        use Meaning::*;
        Some(match meaning {
            Equal | NotEqual | Truthy | Falsy | Exists | Absent | Check | Inspect | Raises
            | Matches | TypeCheck | Fail | Exit | Pass | Plan | Incomplete | Flush => {
                self.check_call(meaning, api, invocation)
            }
            Unwrap => {
                let arguments = self.arguments(invocation.call, Usage::Read);
                let operand = invocation.operands(api, arguments).into_iter().next();
                self.unwrap(operand.unwrap_or_default(), api.delivery, invocation.span)
            }
            Done => self.call_done(invocation),
            Mock | MockOf | MaybeMock | Patch | Spy | When | Stub | Implement | Verify => {
                self.mock_call(meaning, api, invocation)
            }
            Skip | SkipIf | SkipUnless | Mark | MarkSkip | MarkSkipIf | MarkSkipUnless
            | MarkMayFail | MarkCases | Register => self.mark_call(meaning, api, invocation),
            Log | Pure | Collection | Same | Hash | Probe | Fallback | Predicate | IsPresent
            | IsMissing | IsFailure | Suppress | Recover => {
                self.value_call(meaning, api, invocation)?
            }
            Each | Map | Capture | Then | Rescue | Finish | Gather | Settle | Promise | Thread
            | Timer => self.callback_call(meaning, invocation)?,
            Query => Value { is_comparison: true, ..self.query(invocation) },
            Escalate => {
                let arguments = self.arguments(invocation.call, Usage::Read);
                if arguments.first().and_then(Value::text).is_some_and(|it| it.starts_with("error"))
                {
                    self.add_check(Grade::Strong, Delivery::Error, invocation.span);
                }
                Origin::Mark(super::value::Mark::Harmless).into()
            }
            Run | Subtest => {
                self.unit.last_call = self.unit.last_call.max(invocation.span.end);
                let sites = self.unit.sites.len();
                self.arguments(invocation.call, Usage::Kept)
                    .iter()
                    .for_each(|it| self.hand_over(it));
                self.unit.does_work |= self.unit.sites.len() > sites;
                Value {
                    is_constructed: invocation.call.style == CallStyle::Construct
                        || naming::is_constructor(
                            invocation.callee.reference.name(),
                            self.semantics.types_are_called,
                        ),
                    ..invocation.result()
                }
            }
            Test | Suite | Hook | Calls => return None,
        })
    }

    fn check_call(
        &mut self,
        meaning: Meaning,
        api: &'t Api,
        invocation: &Invocation<'t>,
    ) -> Value<'t> {
        let (span, first_site) = (invocation.span, self.unit.sites.len());
        let expected_exception = self.unit.expects_exception;
        self.unit.expects_exception |= meaning == Meaning::Raises;
        let arguments = self.arguments(invocation.call, Usage::Kept);
        // As a statement or an attribute with nothing to run, it covers the rest of the test.
        let has_callback = arguments.iter().any(|it| matches!(it.origin, Origin::Closure { .. }));
        let covers_rest = !has_callback
            && arguments.len() <= 1
            && matches!(invocation.usage, Usage::Decorator | Usage::Dropped);
        self.unit.expects_exception =
            expected_exception || (meaning == Meaning::Raises && covers_rest);

        let mut operands = invocation.operands(api, arguments);
        let arity = if matches!(meaning, Meaning::Equal | Meaning::NotEqual) { 2 } else { 1 };
        if api.message_first && operands.len() > arity && operands[0].text().is_some() {
            operands.remove(0);
        }
        // With labels, positions say nothing; and a check that may take a message first is only
        // constant if all its arguments are.
        let labelled = invocation
            .call
            .arguments
            .iter()
            .skip(api.first)
            .take(arity)
            .any(|it| it.label.is_some());
        let is_unclear = (labelled || api.message_first) && operands.len() > arity;
        let meaning = match meaning {
            Meaning::Equal
            | Meaning::NotEqual
            | Meaning::Truthy
            | Meaning::Falsy
            | Meaning::Exists
            | Meaning::Absent
                if is_unclear =>
            {
                Meaning::Check
            }
            other => other,
        };
        match meaning {
            Meaning::Fail => self.fail(Grade::Strong, api.delivery, span),
            Meaning::Exit => {
                self.fail(Grade::Strong, api.delivery, span);
                self.unit.exits_process = true;
            }
            Meaning::Pass => {
                self.add_dead_check(Flaw::new(FlawKind::Constant).minor_if(true), span);
            }
            Meaning::Incomplete => drop(self.add_dead_check(Flaw::new(FlawKind::Incomplete), span)),
            Meaning::Flush => self.unit.unflushed.clear(),
            Meaning::Plan => {
                self.unit.plan = Some(self.add_check(Grade::Incidental, Delivery::Record, span));
                self.unit.waits_for_callback = true;
            }
            _ => self.assertion(meaning, false, &operands, api.delivery, span),
        }
        if api.soft && meaning != Meaning::Flush {
            self.collect_softly(
                self.collector(invocation),
                first_site.max(self.unit.sites.len().saturating_sub(1)),
            );
        }
        if matches!(meaning, Meaning::Raises | Meaning::Inspect) {
            operands.iter().for_each(|operand| self.hand_over(operand));
            self.real_calls += 1;
        }
        let mut result = invocation.result();
        if api.deferred {
            let earlier = invocation.receiver.as_ref().and_then(|it| it.pending.as_ref());
            let first =
                earlier.map_or(self.unit.sites.len().max(first_site + 1) - 1, |it| it.sites.start);
            let is_given_callback =
                invocation.receiver.is_some() && operands.last().is_some_and(may_be_callback);
            let is_request = meaning == Meaning::Inspect && is_given_callback;
            result.pending =
                (!is_request).then(|| self.pending_since(first, Some(Deferral::Matcher)));
        }
        result
    }

    fn value_call(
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
        let are_constant = !is_on_object && operands.iter().all(Value::is_constant);
        let first = operands.first().cloned().unwrap_or_default();
        let derived = self.derived_from_mock(&operands.iter().collect::<Vec<_>>());
        if !matches!(meaning, Meaning::Log | Meaning::Probe | Meaning::Recover) && !are_constant {
            self.unit.does_work = true;
            self.real_calls += usize::from(derived.is_none());
        }
        let derived = if are_constant {
            Origin::Constant(Constant::Other)
        } else {
            derived.unwrap_or_default()
        };
        let plain = |value: Value<'t>| Value { variable: None, is_constructed: false, ..value };
        let question =
            |value: Value<'t>| Value { is_comparison: true, pending: None, ..plain(value) };
        Some(match meaning {
            Meaning::Same if operands.len() == 1 => plain(first),
            Meaning::Pure if first.is_probe() => plain(first),
            Meaning::Pure | Meaning::Same => Value { origin: derived, ..invocation.result() },
            Meaning::Collection => {
                operands.iter().for_each(|operand| self.hand_over(operand));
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
            Meaning::Predicate | Meaning::IsPresent | Meaning::IsMissing | Meaning::IsFailure => {
                // The project may have a method of the same name that does check.
                if api.receiver {
                    self.add_call(
                        invocation.callee.reference.clone(),
                        Usage::Read,
                        invocation.span,
                    );
                }
                let origin = match (meaning, derived) {
                    _ if first.is_probe() => first.origin.clone(),
                    (Meaning::IsPresent | Meaning::IsMissing, Origin::Unknown) => {
                        Origin::Existence { exists: true }
                    }
                    (_, derived) => derived,
                };
                let reference = if meaning == Meaning::Predicate {
                    invocation.result().reference
                } else {
                    first.reference
                };
                let answer = question(Value {
                    origin,
                    reference,
                    is_negated: first.is_negated,
                    ..Value::default()
                });
                let is_opposite = matches!(meaning, Meaning::IsMissing | Meaning::IsFailure);
                if is_opposite { answer.negated(self.semantics) } else { answer }
            }
            _ => invocation.result(),
        })
    }

    /// A library's call that looks at what the code under test did, and is no check itself.
    fn query(&mut self, invocation: &Invocation<'t>) -> Value<'t> {
        self.arguments(invocation.call, Usage::Kept);
        self.unit.does_work = true;
        self.real_calls += 1;
        invocation.result()
    }

    /// A call of the code under test, of a helper or of a mock.
    pub(super) fn unknown_call(&mut self, invocation: &Invocation<'t>) -> Value<'t> {
        let arguments = self.arguments(invocation.call, Usage::Kept);
        self.call_with(invocation, &arguments)
    }

    pub(super) fn call_with(
        &mut self,
        invocation: &Invocation<'t>,
        arguments: &[Value<'t>],
    ) -> Value<'t> {
        let Invocation { call, span, usage, callee, receiver } = invocation;
        self.unit.does_work |= *usage != Usage::Decorator;
        if let Some(result) = self.call_on_mock(invocation, arguments) {
            return result;
        }
        let is_probing = receiver.as_ref().is_some_and(Value::is_probe);
        self.real_calls += usize::from(!is_probing && *usage != Usage::Decorator);
        self.unit.last_call = self.unit.last_call.max(span.end);
        for (argument, value) in call.arguments.iter().zip(arguments) {
            self.hand_over(value);
            if value.is_constructed && value.variable.is_none() {
                self.pass_on(value, argument.value.span);
            }
        }
        if self.is_callback_of_enclosing_function(callee) {
            self.add_check(Grade::Assumed, Delivery::Assertion, *span);
        }
        let passes_handle = arguments.iter().any(|it| self.is_handle(&it.reference));
        let action =
            Action::Call { callee: callee.reference.clone(), usage: *usage, passes_handle };
        self.add_site(*span, action, None);

        let mut result = invocation.result();
        result.is_constructed = call.style == CallStyle::Construct
            || naming::is_constructor(callee.reference.name(), self.semantics.types_are_called);
        if is_probing {
            result.origin = callee.origin.clone();
        } else if result.is_constructed
            && naming::suggests_mock(&callee.reference.text)
            && !self.is_subject_of_suite(callee.reference.name())
        {
            result.origin = Origin::Mock { mock: self.new_mock(false), part: MockPart::Itself };
        }
        // A builder's promise stays pending through its other methods.
        let pending = receiver.as_ref().and_then(|it| it.pending.clone());
        result.pending = pending.filter(|it| {
            it.deferral == Some(Deferral::Matcher)
                && !arguments.iter().any(may_be_callback)
                && !arguments.is_empty()
        });
        result
    }

    /// Whether a class or suite around the present function is named after this type.
    fn is_subject_of_suite(&self, name: &str) -> bool {
        let around = [self.unit.id].into_iter().chain(self.facts.enclosing(self.unit.id));
        let mut titles = around.map(|id| &self.facts.functions[id].name);
        naming::suggests_mock(name)
            && !matches!(name, "Mock" | "MagicMock")
            && titles.any(|title| title.trim_start_matches("Test").starts_with(name))
    }

    pub(super) fn is_handle(&self, reference: &Reference) -> bool {
        matches_any(&self.semantics.handles, &reference.text)
    }

    /// Whether a test calls a function that was given to the code which declares that test.
    pub(super) fn is_callback_of_enclosing_function(&self, callee: &Value) -> bool {
        let is_outer = |variable: usize| self.scopes.variables[variable].owner != self.unit.id;
        let is_given = |variable: usize| {
            let variable = &self.scopes.variables[variable];
            let parameters = &self.facts.functions[variable.owner].parameters;
            (variable.is_varied && callee.reference.root == Root::Variable)
                || parameters.iter().any(|it| it.name == variable.name)
        };
        self.facts.functions[self.unit.id].declares(Role::Test)
            && callee.variable.is_some_and(|variable| is_outer(variable) && is_given(variable))
    }
}

/// Whether an argument could be a function: a closure, `done`, or a helper by name.
fn may_be_callback(value: &Value) -> bool {
    matches!(value.origin, Origin::Closure { .. } | Origin::Done)
        || (matches!(value.reference.root, Root::Function(_) | Root::Variable)
            && !value.is_constant())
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
