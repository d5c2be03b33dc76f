//! The calls that make, stub, call and verify mocks.

use goesred_grammars::{CallStyle, Kind, Span, Text};

use super::Walker;
use super::calls::Invocation;
use super::mock_table::{MOST_PATCHES, Mock, SureCall};
use super::parts::Mocker;
use super::patches::gives_a_literal;
use super::unit::Unit;
use super::value::{Constant, MockPart, Origin, Value};
use crate::model::*;
use crate::vocabulary::{Api, Meaning, Relation, read_name, words};

pub(super) struct MockCheck {
    site: usize,
    mock: usize,
    part: MockPart,
    /// Whether it compares a stub's answer with that very answer, as in
    /// `spyOn(gate, "open").mockReturnValue(9); expect(gate.open()).toBe(9)`.
    is_only_the_stub: bool,
}

impl Unit<'_> {
    pub(super) fn own(&mut self, mock: usize) {
        if !self.own_mocks.contains(&mock) && self.own_mocks.len() < MOST_PATCHES {
            self.own_mocks.push(mock);
        }
    }

    pub(super) fn note_mock_check(&mut self, site: usize, mock: usize, part: MockPart) {
        self.regrade(site, Grade::Mock);
        let is_only_the_stub = self.echoed_stub.take() == Some(mock) && part == MockPart::Result;
        self.mock_checks.push(MockCheck { site, mock, part, is_only_the_stub });
    }
}

impl<'t> Walker<'t> {
    pub(super) fn mock_call(
        &mut self,
        meaning: Meaning,
        api: &'t Api,
        invocation: &Invocation<'t>,
    ) -> Value<'t> {
        self.unit.does_work |= invocation.usage != Usage::Decorator;
        if meaning == Meaning::Verify {
            self.recorder().record_check(Meaning::Verify, api, invocation);
        }
        let was_stubbing = self.unit.is_stubbing;
        self.unit.is_stubbing = matches!(meaning, Meaning::When | Meaning::Verify);
        self.unit.described = None;
        let arguments = self.arguments(invocation.call, Usage::Kept);
        self.unit.is_stubbing = was_stubbing;
        let described =
            self.unit.described.take().map(|mock| Origin::Mock { mock, part: MockPart::Control });
        let operands = invocation.operands(api, arguments.clone());
        let subject = match (operands.first(), described) {
            (Some(Value { origin: Origin::Closure { .. }, .. }), Some(described)) => {
                described.into()
            }
            (first, _) => first.cloned().unwrap_or_default(),
        };
        // `object.stubs(:name)` and `EXPECT_CALL(object, Name(…))` are about one method.
        let method = match operands.get(1) {
            _ if !matches!(meaning, Meaning::When | Meaning::Verify) => None,
            Some(name) if api.receiver => name.text().map(Text::as_str),
            Some(call) if invocation.call.style == CallStyle::Macro => Some(call.reference.name()),
            _ => None,
        };
        let subject = self.mocks.method_of(subject, method);
        let (mock, part) = match meaning {
            Meaning::Implement if matches!(&invocation.call.arguments[..], [only] if gives_a_literal(&only.value)) =>
            {
                return self.mocker().stub(Meaning::Stub, &subject, &[Constant::Other.into()]);
            }
            Meaning::Stub | Meaning::Implement => {
                return self.mocker().stub(
                    meaning,
                    &subject,
                    operands.get(1..).unwrap_or_default(),
                );
            }
            Meaning::Verify
                if api.needs_expectation
                    && arguments.is_empty()
                    && self.mocker().expects_nothing(&subject) =>
            {
                self.unit.add_dead_check(Flaw::new(FlawKind::Incomplete), invocation.span);
                return Value::default();
            }
            Meaning::Verify if api.needs_call && invocation.usage == Usage::Dropped => {
                self.unit.add_dead_check(Flaw::new(FlawKind::Incomplete), invocation.span);
                return Value::default();
            }
            Meaning::Expectation => {
                let mock = self.mocker().confirmed(&subject);
                self.mocks[mock].has_expectation = true;
                (mock, MockPart::Control)
            }
            Meaning::Verify => {
                self.mocker().verify(Some(&subject), api.delivery, invocation.span);
                self.mocker().note_own_call(invocation.callee.reference.name(), &operands);
                (self.mocker().mock_for(&subject), MockPart::Control)
            }
            Meaning::When => (self.mocker().confirmed(&subject), MockPart::Control),
            _ => (self.mocker().make_mock(meaning, api, invocation, &arguments), MockPart::Itself),
        };
        Value { origin: Origin::Mock { mock, part }, ..invocation.result() }
    }
}

impl<'t> Mocker<'_, 't> {
    pub(super) fn new_mock(&mut self, is_certain: bool) -> usize {
        let is_handed_over = self.unit.holds_members();
        self.mocks.add(Mock {
            is_certain,
            is_handed_over,
            is_partial: !is_certain,
            ..Mock::default()
        })
    }

    /// The mock that `value` is or belongs to. Anything else that is stubbed or verified is taken
    /// for a mock made elsewhere.
    fn mock_for(&mut self, value: &Value) -> usize {
        if let Some((mock, _)) = value.mock() {
            return mock;
        }
        self.unit.touch(Touch::Ambient);
        let name = value.reference.callee().unwrap_or_else(|| value.reference.clone());
        self.patched(&name).unwrap_or_else(|| {
            let mock = self.new_mock(true);
            self.mocks[mock].is_handed_over = true;
            self.mocks[mock].watches = Some(name).filter(|name| name.root != Root::Unknown);
            mock
        })
    }

    /// `mock.call_count` and the like.
    pub(super) fn record_of(&mut self, value: &Value<'t>) -> Origin<'t> {
        match value.mock() {
            Some((mock, _)) => Origin::Mock { mock, part: MockPart::Record },
            None => value.origin.clone(),
        }
    }

    fn make_mock(
        &mut self,
        meaning: Meaning,
        api: &Api,
        invocation: &Invocation<'t>,
        arguments: &[Value<'t>],
    ) -> usize {
        let mock = self.new_mock(meaning != Meaning::MaybeMock);
        if api.strict {
            self.unit.strict_mocks.push((mock, invocation.span));
        }
        let is_installed =
            matches!(meaning, Meaning::Patch | Meaning::Spy) && !arguments.is_empty();
        self.unit.touch(if is_installed { Touch::Ambient } else { Touch::Mock });
        let mut replacements = api.first;
        if matches!(meaning, Meaning::Patch | Meaning::Spy) {
            let (target, named_by) = match arguments {
                [object, name, ..] if name.text().is_some() && object.text().is_none() => {
                    (name.text().map(|name| object.reference.clone().member(name)), 2)
                }
                [path, ..] => (path.text().map(|path| Reference::new(Root::Module, path)), 1),
                [] => (None, 0),
            };
            replacements = named_by;
            self.mocks[mock].is_handed_over = !arguments.is_empty();
            self.mocks[mock].watches = target;
            self.mocks[mock].host = arguments.first().and_then(|object| object.variable);
            self.mocks[mock].runs_code = meaning == Meaning::Spy && !arguments.is_empty();
        }
        let subject = Value::from(Origin::Mock { mock, part: MockPart::Itself });
        for (argument, value) in invocation.call.arguments.iter().zip(arguments).skip(replacements)
        {
            let label = argument.label.as_deref();
            let reference = Reference::default().member(label.unwrap_or_default());
            let effect = match (self.input.dialect.exact(&reference, &[]), label) {
                (
                    Some(crate::vocabulary::Sense::Api {
                        meaning: it @ (Meaning::Stub | Meaning::Implement),
                        ..
                    }),
                    _,
                ) => it,
                (_, None) if meaning != Meaning::Mock => Meaning::Implement,
                _ if value.is_constant() && label.is_some() => Meaning::Stub,
                _ => continue,
            };
            let value = if gives_a_literal(&argument.value) {
                Constant::Other.into()
            } else {
                value.clone()
            };
            self.stub(effect, &subject, &[value]);
        }
        if meaning == Meaning::Mock {
            self.unit.own(mock);
        }
        if meaning == Meaning::Patch && !self.mocks[mock].runs_code {
            self.install(mock);
        }
        mock
    }

    /// From here on, the name that `mock` watches stands for it.
    fn install(&mut self, mock: usize) {
        if let Some(name) = self.mocks[mock].watches.take()
            && self.unit.patched.len() < MOST_PATCHES
        {
            self.unit.patched.push((name.text, mock));
        }
    }

    fn confirmed(&mut self, subject: &Value) -> usize {
        let mock = self.mock_for(subject);
        self.mocks[mock].is_certain = true;
        mock
    }

    /// Tells the mock that `subject` is what to return, or what to run.
    pub(super) fn stub(
        &mut self,
        meaning: Meaning,
        subject: &Value<'t>,
        values: &[Value<'t>],
    ) -> Value<'t> {
        let id = self.confirmed(subject);
        values.iter().for_each(|value| self.mocks.hand_over(value));
        let throws = matches!(values, [only] if self.input.is_exception(only));
        let (meaning, values) = if throws { (Meaning::Stub, &[][..]) } else { (meaning, values) };
        if meaning == Meaning::Implement {
            values.iter().for_each(|value| self.unit.note_implementation(value));
        }
        let mock = &mut self.mocks[id];
        (mock.throws, mock.stubbed_after) = (throws, self.real_calls);
        // A switch such as `CallBase = true` turns the real code on.
        let is_switched_on =
            matches!(values, [only] if only.constant() == Some(&Constant::Bool(true)));
        mock.runs_code = meaning == Meaning::Implement
            && (values.is_empty() || is_switched_on || !values.iter().all(Value::is_constant));
        for value in values
            .iter()
            .take(MOST_PATCHES.saturating_sub(mock.constants.len() + mock.variables.len()))
        {
            mock.constants.extend(value.constant().cloned());
            mock.variables.extend(value.variable);
        }
        mock.returns_real_value |= values.iter().any(|it| !it.is_constant() && it.mock().is_none());
        if !mock.runs_code {
            self.install(id);
        }
        self.unit.own(id);
        let part = match subject.mock() {
            Some((_, MockPart::Control)) => MockPart::Control,
            _ => MockPart::Itself,
        };
        Origin::Mock { mock: id, part }.into()
    }

    /// The result of a call that reaches a mock and no real code.
    pub(super) fn call_on_mock(
        &mut self,
        invocation: &Invocation<'t>,
        arguments: &[Value<'t>],
    ) -> Option<Value<'t>> {
        let callee = &invocation.callee;
        // On a mock that nothing keeps, as in `mock(log).warn(…)`, a call can only be an expectation.
        let is_unkept = |it: &Value| {
            it.variable.is_none() && it.reference.text == "mock()" && it.mock().is_some()
        };
        if invocation.receiver.as_ref().is_some_and(is_unkept) {
            self.unit.add_check(Grade::Mock, Delivery::Record, invocation.span);
            return Some(Value::default());
        }
        // A patch by name replaces a module's attribute, and not what was imported from it.
        let is_imported_name =
            invocation.receiver.is_none() && self.input.semantics.assignment_declares;
        let patched = self
            .patched(&callee.reference)
            .filter(|_| !is_imported_name || callee.reference.root != Root::Module);
        let (mock, part) = match (callee.mock(), patched) {
            (Some(known), _) => known,
            (None, Some(mock)) => (mock, MockPart::Itself),
            (None, None) if self.unit.is_stubbing && self.unit.described.is_none() => {
                (self.mock_for(&invocation.result()), MockPart::Itself)
            }
            (None, None) => return None,
        };
        let state = &mut self.mocks[mock];
        let is_real_method = !state.fake_methods.is_empty()
            && state.fake_methods.iter().all(|method| method != callee.reference.name());
        let part = match part {
            MockPart::Itself if self.unit.is_stubbing => {
                self.unit.described = Some(mock);
                MockPart::Control
            }
            MockPart::Itself if is_real_method => {
                state.is_handed_over = true;
                return None;
            }
            MockPart::Itself if !state.is_certain || state.runs_code => return None,
            MockPart::Result if state.returns_real_value => return None,
            MockPart::Itself => {
                (state.called_by, state.last_call) = (Some(self.unit.id), invocation.span);
                let host = invocation.receiver.as_ref().and_then(|receiver| receiver.variable);
                // After any call, the real method may be back, as with `mockReturnValueOnce`.
                state.answered_at_once = state.host.take().is_some_and(|own| Some(own) == host)
                    && state.stubbed_after == self.real_calls;
                state.last_member = callee.reference.name().into();
                state.sure_call = self.unit.is_unconditional().then(|| SureCall {
                    function: self.unit.id,
                    callee: callee.reference.text.clone(),
                    arguments: arguments.iter().map(|argument| argument.term).collect(),
                    real_calls: self.real_calls,
                });
                MockPart::Result
            }
            other => other,
        };
        if part != MockPart::Control {
            arguments.iter().for_each(|argument| self.mocks.hand_over(argument));
        }
        // Real values that the test passes make the record of calls worth checking.
        let passes_real_value =
            invocation.call.arguments.iter().zip(arguments).any(|(it, value)| {
                !value.is_constant()
                    && value.mock().is_none()
                    && matches!(it.value.kind, Kind::Call(_))
            });
        self.mocks[mock].is_handed_over |= passes_real_value && part == MockPart::Result;
        Some(Value { origin: Origin::Mock { mock, part }, ..invocation.result() })
    }

    /// The origin of `subject == other`, if a mock has a say in it.
    pub(super) fn compared_with_mock(
        &mut self,
        subject: &Value<'t>,
        other: &Value<'t>,
    ) -> Option<Origin<'t>> {
        let is_stubbed = |mock: usize, value: &Value| {
            let Mock { constants, variables, .. } = &self.mocks[mock];
            let is_telling =
                |it: &&Constant| matches!(it, Constant::Text(_) | Constant::Number(2.0..));
            value.constant().filter(is_telling).is_some_and(|it| constants.contains(it))
                || value.variable.is_some_and(|it| variables.contains(&it))
        };
        for (result, expected) in [(subject, other), (other, subject)] {
            if let Some((mock, MockPart::Result)) = result.mock()
                && result.reference.callee().is_some()
                && is_stubbed(mock, expected)
            {
                self.unit.echoed_stub = self.mocks[mock].answered_at_once.then_some(mock);
                return Some(Origin::Mock { mock, part: MockPart::Result });
            }
        }
        let echoes = |mock: &usize| is_stubbed(*mock, other) || is_stubbed(*mock, subject);
        self.mocks.derived_from_mock(&[subject, other]).or(self
            .unit
            .own_mocks
            .iter()
            .any(echoes)
            .then_some(Origin::Echo))
    }

    /// Adds a check on how a mock was called.
    pub(super) fn verify(&mut self, subject: Option<&Value<'t>>, delivery: Delivery, span: Span) {
        let site = self.unit.add_traced_check(Grade::Mock, delivery, span);
        if let Some(subject) = subject {
            let mock = self.confirmed(subject);
            self.unit.note_mock_check(site, mock, MockPart::Record);
        }
    }

    /// Notes if the latest check only asks for the call that the function has just made itself, as
    /// in `pump.start(4); pump.start.assert_called_with(4)`. The product could still spoil a count.
    pub(super) fn note_own_call(&mut self, matcher: &str, operands: &[Value<'t>]) {
        let Some((subject, wanted)) = operands.split_first() else { return };
        let Some(call) = subject.mock().and_then(|(id, _)| self.mocks[id].sure_call.as_ref())
        else {
            return;
        };
        let is_the_latest = call.function == self.unit.id
            && call.real_calls == self.real_calls
            && call.callee == subject.reference.text;
        let reading = read_name(matcher);
        let is_satisfied = match reading.relation {
            _ if reading.is_negated || words(matcher).iter().any(|word| word == "once") => false,
            Relation::Called => true,
            Relation::CalledWith => {
                wanted.iter().all(|argument| argument.term.is_some())
                    && wanted
                        .iter()
                        .map(|argument| argument.term)
                        .eq(call.arguments.iter().copied())
            }
            _ => false,
        };
        if let Some(site) = self.unit.sites.last_mut().filter(|site| site.is_check()) {
            site.is_satisfied_by_test = is_the_latest && is_satisfied;
        }
    }

    /// A member that the test calls, and neither stubs nor verifies, may be the product's own.
    fn may_have_run_an_extension(&self, mock: &Mock) -> bool {
        let code = self.facts.functions[self.unit.id].span.of(self.input.text);
        self.input.semantics.extension_methods
            && code.matches(mock.last_member.as_str()).nth(1).is_none()
    }

    /// A check on a mock is a tautology if the test called the mock and no real code could have.
    pub(super) fn settle_mock_checks(&mut self) {
        let runs_real_code = self.real_calls > self.unit.real_calls_before;
        for MockCheck { site, mock: id, part, is_only_the_stub } in
            std::mem::take(&mut self.unit.mock_checks)
        {
            let mock = &self.mocks[id];
            let is_called_here = mock.called_by == Some(self.unit.id) || part == MockPart::Itself;
            let is_alone = is_only_the_stub
                || !mock.is_handed_over
                || (!runs_real_code && !self.unit.is_local(self.facts));
            // A fixture or hook may have run real code on a mock that this test did not make.
            let is_own = !mock.is_handed_over
                || part == MockPart::Result
                || self.unit.own_mocks.contains(&id);
            if is_called_here
                && is_alone
                && is_own
                && !mock.runs_code
                && !self.may_have_run_an_extension(mock)
            {
                let flaw = Flaw::new(FlawKind::MockTautology)
                    .resting_on(mock.grounds)
                    .excused_if(runs_real_code, Excuse::Premise);
                self.unit.sites[site].flaw.get_or_insert(flaw);
            }
        }
    }
}
