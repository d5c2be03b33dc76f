//! Calls: those that the vocabulary knows, and those that are left to the linker.

use goesred_grammars::{Call, CallStyle, Kind, Node, Span, Text};

use super::Walker;
use super::parts::Input;
use super::unit::Unit;
use super::value::{Hint, MockPart, Origin, Pending, Value};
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
        Value { hint: Hint::ByName, ..self.callee.reference.clone().called().into() }
    }

    /// The operands among `arguments`, as `api` places them. Labelled arguments come last.
    pub fn operands(&self, api: &Api, arguments: Vec<Value<'t>>) -> Vec<Value<'t>> {
        let receiver = self.receiver.clone().filter(|_| api.receiver);
        receiver.into_iter().chain(arguments.into_iter().skip(api.first)).collect()
    }
}

impl<'t> Unit<'t> {
    /// The checks in a closure that is given to a helper run only if that helper calls it.
    fn doubt_callback(&mut self, invocation: &Invocation<'t>, arguments: &[Value<'t>]) {
        let Some(Origin::Closure { sites, .. }) = arguments.last().map(|it| &it.origin) else {
            return;
        };
        let (callee, written) = (&invocation.callee.reference, &invocation.call.arguments);
        let is_helper = match callee.root {
            Root::Function(_) | Root::Global => callee.is_bare(),
            Root::This => callee.split().0 == "self",
            _ => false,
        };
        let is_written_here =
            written.last().is_some_and(|it| matches!(it.value.kind, Kind::Function(_)));
        if !is_helper || !is_written_here || written.iter().any(|it| it.label.is_some()) {
            return;
        }
        for site in self.sites[sites.clone()].iter_mut().filter(|site| site.is_check()) {
            let (callee, call) = (callee.clone(), invocation.call.callee.span);
            site.doubt.get_or_insert(Box::new(Doubt::Callback {
                callee,
                arguments: arguments.len(),
                call,
            }));
        }
    }
}

impl<'t> Walker<'t> {
    pub(super) fn call(&mut self, call: &'t Call, span: Span, usage: Usage) -> Value<'t> {
        let (receiver, callee) = match &call.callee.kind {
            Kind::Member { object, name, .. } => {
                let receiver = self.eval(object, Usage::Read);
                let is_plain = matches!(receiver.origin, Origin::Chain(_) | Origin::Mock { .. });
                let mut callee = self.member_of(receiver.clone(), name);
                if self.input.semantics.extension_methods
                    && !is_plain
                    && !matches!(callee.origin, Origin::Chain(_))
                {
                    self.unit.touch_extension(&callee.reference);
                }
                callee.note_subject(&call.callee);
                (Some(receiver), callee)
            }
            _ => (None, self.eval(&call.callee, Usage::Read)),
        };
        self.recorder().record_marking(&callee.reference, &call.arguments, span);
        let invocation = Invocation { call, span, usage, receiver, callee };
        self.recorder().record_expectation(&invocation);
        match &invocation.callee.origin {
            Origin::Chain(chain) => return self.chain_call((**chain).clone(), &invocation),
            Origin::Declarer(declarer) => {
                let was_touched = self.unit.untouch(&invocation.callee.reference);
                if let Some(value) = self.declare_by((**declarer).clone(), &invocation) {
                    return value;
                }
                if was_touched {
                    self.unit.touch_name(&invocation.callee.reference);
                }
            }
            Origin::Done => return self.call_done(&invocation),
            Origin::Unknown
                if self
                    .input
                    .guesses
                    .follows_assert_that(&invocation.callee.reference)
                    .is_some() =>
            {
                self.assume_check(Guess::NamedLikeACheck, Delivery::Assertion, span);
                return self.unknown_call(&invocation);
            }
            // Another function's closure has its sites there, so only its name can tell what it does.
            Origin::Closure { .. } if self.is_of_another_function(&invocation.callee) => {}
            Origin::Closure { sites, is_async } => {
                self.arguments(call, Usage::Kept);
                self.unit.does_work = true;
                let pending = self.unit.pending_since(sites.start, Some(Deferral::Promise));
                let is_here = matches!(call.callee.kind, Kind::Function(_));
                return Value {
                    pending: (*is_async && is_here).then_some(pending),
                    ..Value::default()
                };
            }
            _ => {}
        }
        let is_given = |patterns: &[Text]| {
            call.arguments.iter().any(|argument| {
                let text = argument.value.span.of(self.input.text);
                let labelled = argument.label.as_ref().map(|label| format!("{label}={text}"));
                matches_any(patterns, text) || labelled.is_some_and(|it| matches_any(patterns, &it))
            })
        };
        if usage == Usage::Read
            && let Some(chain) = self.input.dialect.continued_chain(&invocation.callee.reference)
        {
            return self.open_chain(chain, &invocation);
        }
        let open = &self.facts.imported_whole;
        let sense = self.input.dialect.lookup_call(&invocation.callee.reference, open, &is_given);
        let is_past = |most: Option<usize>| most.is_some_and(|most| call.arguments.len() > most);
        let known = match sense {
            Some(Sense::Api { api, .. }) if is_past(api.most_arguments) => None,
            Some(Sense::Chain { chain, .. }) if is_past(chain.most_arguments) => None,
            Some(Sense::Api { api, .. }) if api.ends_test && !self.ends_test(usage) => None,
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
            Some(Sense::Chain { .. }) if self.is_own_method(&invocation.callee.reference) => None,
            // The compiler checks the value in `expectTypeOf<T>(value)`, whatever follows.
            Some(Sense::Chain { chain, .. })
                if call.has_type_arguments
                    && !call.arguments.is_empty()
                    && chain.matchers.contains_key(&Meaning::TypeCheck) =>
            {
                self.arguments(call, Usage::Read);
                self.unit.add_check(Grade::Static, Delivery::Record, invocation.span);
                Some(Value::default())
            }
            Some(Sense::Chain { chain, on_subject: false }) => {
                Some(self.open_chain(chain, &invocation))
            }
            _ => None,
        };
        known
            .or_else(|| self.declare_by_guess(&invocation))
            .unwrap_or_else(|| self.unknown_call(&invocation))
    }

    fn is_of_another_function(&self, value: &Value) -> bool {
        value.variable.is_some_and(|id| self.scopes.variables[id].owner != self.unit.id)
    }

    fn ends_test(&self, usage: Usage) -> bool {
        let is_test = self.facts.functions[self.unit.id].declares(Role::Test);
        is_test && usage == Usage::Returned && self.unit.closures == 0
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
            Equal | NotEqual | Truthy | Falsy | Exists | Absent | Defined | Greater | AtLeast
            | Less | AtMost | HasType | HasShape | Includes | Check | Inspect | Wait | Raises
            | Throws | Matches | TypeCheck | Fail | Exit | Pass | Plan | Incomplete | Flush => {
                self.check_call(meaning, api, invocation)
            }
            Unwrap => {
                let arguments = self.arguments(invocation.call, Usage::Read);
                let operand = invocation.operands(api, arguments).into_iter().next();
                self.unit.unwrap(operand.unwrap_or_default(), api.delivery, invocation.span)
            }
            Done => self.call_done(invocation),
            PatchModule => self.patch_module(invocation),
            Mock | MockOf | MaybeMock | Patch | Spy | When | Stub | Implement | Verify
            | Expectation => self.mock_call(meaning, api, invocation),
            Skip | SkipIf | SkipUnless | Mark | MarkSkip | MarkSkipIf | MarkSkipUnless
            | MarkMayFail | MarkCases | Register => self.mark_call(meaning, api, invocation),
            Log | Pure | Collection | Same | Hash | Probe | Fallback | Predicate | IsPresent
            | IsMissing | IsFailure | IsSuccess | IsType | IsShape | Suppress | Recover => {
                self.value_call(meaning, api, invocation)?
            }
            Each | Map | Capture | Then | Rescue | Finish | Gather | Settle | Promise | Thread
            | Timer => self.callback_call(meaning, invocation)?,
            Outlast => {
                let task = invocation.receiver.as_ref()?.pending.as_ref()?;
                if self.input.semantics.tasks_give_results {
                    // The failure is now a value, which is lost only if that is dropped.
                    let pending = Some(Pending { deferral: None, ..task.clone() });
                    return Some(Value { pending, ..invocation.result() });
                }
                self.unit.abandon(task, invocation.span);
                Value::default()
            }
            Query => self.query(invocation),
            Tolerate => self.tolerate(invocation),
            // `spy.calledWith(3);` only answers.
            Calls if invocation.usage == Usage::Dropped => {
                Value { is_comparison: true, ..self.unknown_call(invocation) }
            }
            Plain => Value { is_comparison: false, hint: Hint::None, ..self.query(invocation) },
            Command => return self.define_command(invocation),
            Alias => {
                self.arguments(invocation.call, Usage::Kept);
                invocation.receiver.clone().unwrap_or_default().derived()
            }
            Source => {
                let touched = self.unit.touched.len();
                let source = self.unknown_call(invocation);
                self.unit.touched.truncate(touched);
                self.unit.touch(Touch::SourceText);
                source
            }
            Smoke => {
                self.arguments(invocation.call, Usage::Kept);
                self.unit.does_work = true;
                self.function_facts().smoke = Some(crate::model::Smoke::Marked);
                Origin::Mark(super::value::Mark::Harmless).into()
            }
            Comparer => {
                let comparer = invocation.call.arguments.first().map(|it| &it.value.kind);
                self.compares_nothing =
                    matches!(comparer, Some(Kind::Function(it)) if it.body.statements().is_empty());
                return None;
            }
            Escalate => {
                let arguments = self.arguments(invocation.call, Usage::Read);
                if arguments.first().and_then(Value::text).is_some_and(|it| it.starts_with("error"))
                {
                    self.unit.add_check(Grade::Strong, Delivery::Error, invocation.span);
                }
                Origin::Mark(super::value::Mark::Harmless).into()
            }
            Run | Subtest => {
                self.unit.last_call = self.unit.last_call.max(invocation.span.end);
                let sites = self.unit.sites.len();
                self.arguments(invocation.call, Usage::Kept)
                    .iter()
                    .for_each(|it| self.mocks.hand_over(it));
                self.unit.does_work |= self.unit.sites.len() > sites;
                if api.drops_results {
                    self.unit.drop_results(sites);
                }
                self.unit.operate(invocation.span);
                Value {
                    pending: api
                        .gives_promise
                        .then(|| self.unit.pending_since(sites, Some(Deferral::Promise))),
                    is_constructed: invocation.call.style == CallStyle::Construct
                        || naming::is_constructor(
                            invocation.callee.reference.name(),
                            self.input.semantics.types_are_called,
                        ),
                    ..invocation.result()
                }
            }
            Test | Suite | Hook | Calls | Join | Queue => return None,
        })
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
        self.recorder().record_unknown_call(invocation, arguments);
        if self.is_misspelt_assertion(invocation) {
            return Value::default();
        }
        if let Some(result) = self.mocker().call_on_mock(invocation, arguments) {
            return result;
        }
        if let Some(first) = arguments.first() {
            self.toucher().touch_path(&callee.reference, first);
        }
        let is_probing = receiver.as_ref().is_some_and(Value::is_probe);
        self.real_calls += usize::from(!is_probing && *usage != Usage::Decorator);
        self.unit.last_call = self.unit.last_call.max(span.end);
        for (argument, value) in call.arguments.iter().zip(arguments) {
            self.mocks.hand_over(value);
            if value.is_constructed && value.variable.is_none() {
                self.pass_on(value, argument.value.span);
            }
        }
        if self.is_callback_of_enclosing_function(callee) {
            self.assume_check(Guess::OutOfSight, Delivery::Assertion, *span);
        }
        if let Some(guess) = self.picks_an_assertion(&call.callee) {
            self.assume_check(guess, Delivery::Assertion, *span);
        }
        self.answers += usize::from(self.may_be_product(callee));
        self.unit.doubt_callback(invocation, arguments);
        let passes_handle = arguments.iter().any(|it| self.input.is_handle(&it.reference));
        let action =
            Action::Call { callee: callee.reference.clone(), usage: *usage, passes_handle };
        self.unit.add_site(*span, action, None);

        let mut result = invocation.result();
        result.is_constructed = call.style == CallStyle::Construct
            || naming::is_constructor(
                callee.reference.name(),
                self.input.semantics.types_are_called,
            );
        if is_probing {
            result.origin = callee.origin.clone();
        } else if let Some(guess) = self.named_like_a_mock(&result, &callee.reference) {
            let mock = self.mocker().new_mock(false);
            self.mocks[mock].grounds = Grounds::Guess(guess);
            result.origin = Origin::Mock { mock, part: MockPart::Itself };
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

    /// For a callee that is worked out, as in `assert[method]`, under whatever name `assert` was imported.
    fn picks_an_assertion(&self, callee: &Node) -> Option<Guess> {
        if matches!(callee.kind, Kind::Name(_) | Kind::Member { .. } | Kind::Function(_)) {
            return None;
        }
        let guess = |text: &str| self.input.guesses.picks_an_assertion(text);
        guess(callee.span.of(self.input.text))
            .or_else(|| guess(self.lookup().name_of(callee).name()))
    }

    fn named_like_a_mock(&self, result: &Value, maker: &Reference) -> Option<Guess> {
        let around = [self.unit.id].into_iter().chain(self.facts.enclosing(self.unit.id));
        let titles = around.map(|id| self.facts.functions[id].name.as_str());
        self.input.guesses.named_like_a_mock(maker, titles).filter(|_| result.is_constructed)
    }

    /// Whether a call may be answered by the product, going by this file alone.
    pub(super) fn may_be_product(&self, callee: &Value) -> bool {
        let reference = &callee.reference;
        match reference.root {
            Root::Module | Root::Global => !self.input.dialect.lexicon.may_be_library(reference),
            Root::This => reference.split().0 != "self",
            Root::Variable => {
                let parameters = &self.facts.functions[self.unit.id].parameters;
                parameters.iter().any(|it| it.name == reference.root_name())
            }
            _ => false,
        }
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

impl Input<'_> {
    pub(super) fn is_handle(&self, reference: &Reference) -> bool {
        matches_any(&self.semantics.handles, &reference.text)
    }
}

/// Whether an argument could be a function: a closure, `done`, or a helper by name.
pub(super) fn may_be_callback(value: &Value) -> bool {
    matches!(value.origin, Origin::Closure { .. } | Origin::Done)
        || (matches!(value.reference.root, Root::Function(_) | Root::Variable)
            && !value.is_constant())
}
