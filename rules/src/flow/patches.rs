//! The ways of putting a mock in the place of real code, and the slips that a mock hides.

use goesred_grammars::{Kind, Node, Span};

use super::Walker;
use super::calls::Invocation;
use super::mock_table::MOST_PATCHES;
use super::parts::{Input, Mocker};
use super::unit::Unit;
use super::value::{Constant, MockPart, Origin, Value};
use crate::model::*;
use crate::vocabulary::{Meaning, matches_any};

/// Whether a closure only gives a literal, and so is as good as that literal.
pub(super) fn gives_a_literal(node: &Node) -> bool {
    matches!(node.kind, Kind::Function(_))
        && !node.any(&mut |it| {
            matches!(
                it.kind,
                Kind::Name(_)
                    | Kind::Module(_)
                    | Kind::This
                    | Kind::Super
                    | Kind::Throw(_)
                    | Kind::Opaque(_)
            )
        })
}

impl<'t> Unit<'t> {
    /// `@patch("shop.send")` passes its mock to the function, unless it is given a replacement.
    pub(super) fn note_patch_decorator(&mut self, decorator: &Node, value: &Value) {
        let Kind::Call(call) = &decorator.kind else { return };
        let Some((mock, _)) = value.mock() else { return };
        let unlabelled = call.arguments.iter().filter(|argument| argument.label.is_none()).count();
        let naming = if call.callee.last_name() == Some("object") { 2 } else { 1 };
        let has_label = |name| call.arguments.iter().any(|it| it.label.as_deref() == Some(name));
        if unlabelled == naming && !has_label("new") {
            self.own(mock);
            self.passed_mocks.push((!has_label("new_callable")).then_some(mock));
        }
    }

    /// The values of a function's first parameters: the innermost decorator's mock comes first.
    pub(super) fn passed_mocks(&self) -> Vec<Value<'t>> {
        let as_value = |mock: &Option<usize>| match *mock {
            Some(mock) => Origin::Mock { mock, part: MockPart::Itself }.into(),
            None => Value::default(),
        };
        self.passed_mocks.iter().rev().map(as_value).collect()
    }

    /// Notes code that a mock is to run.
    pub(super) fn note_implementation(&mut self, code: &Value) {
        const MOST_RECENT: usize = 16;
        let sites = match &code.origin {
            Origin::Closure { sites, .. } => Some(sites.clone()),
            _ => {
                let mut recent = self.sites.iter().enumerate().rev().take(MOST_RECENT);
                let passes_it = |site: &Site| matches!(&site.action, Action::Call { callee, usage: Usage::Passed, .. } if *callee == code.reference);
                recent.find(|(_, site)| passes_it(site)).map(|(at, _)| at..at + 1)
            }
        };
        if self.implementations.len() < MOST_PATCHES {
            self.implementations.extend(sites);
        }
    }

    /// Such code fails inside some later call, and so under any handler that is around them all.
    pub(super) fn settle_implementations(&mut self) {
        for sites in std::mem::take(&mut self.implementations) {
            let is_call = |site: &&Site| matches!(site.action, Action::Call { usage, .. } if usage != Usage::Passed);
            let later = self.sites.get(sites.end..).unwrap_or_default();
            let mut calls = later.iter().filter(is_call);
            let Some(&catch) = calls.next().and_then(|call| call.catches.first()) else { continue };
            let is_covered = |call: &Site| {
                catch.span.contains(call.span)
                    || call.catches.iter().any(|it| it.span == catch.span)
            };
            if calls.all(is_covered) {
                self.catch(sites, catch);
            }
        }
    }
}

impl<'t> Walker<'t> {
    /// `mock("./module", () => ({ name: … }))`.
    pub(super) fn patch_module(&mut self, invocation: &Invocation<'t>) -> Value<'t> {
        let exports = match &invocation.call.arguments[..] {
            [module, factory] if self.unit.holds_members() => {
                module.value.as_text().zip(exports(&factory.value))
            }
            _ => None,
        };
        let Some((module, exports)) = exports else {
            self.arguments(invocation.call, Usage::Kept);
            return Value::default();
        };
        for export in exports {
            let mut value = self.eval(&export.value, Usage::Kept);
            if gives_a_literal(&export.value) {
                value = Origin::Mock { mock: self.mocker().new_mock(true), part: MockPart::Itself }
                    .into();
                self.mocker().stub(Meaning::Stub, &value, &[Constant::Other.into()]);
            }
            if let (Some(name), Some((mock, MockPart::Itself))) = (&export.label, value.mock())
                && self.replaced.len() < MOST_PATCHES
            {
                self.replaced.push((Reference::new(Root::Module, module).member(name).text, mock));
            }
        }
        Value::default()
    }

    /// Notes a call such as `mailer.asssert_called()`, which a mock takes for one more call.
    pub(super) fn is_misspelt_assertion(&mut self, invocation: &Invocation<'t>) -> bool {
        let callee = &invocation.callee.reference;
        let is_on_object = invocation.receiver.is_some() && callee.split().0 != "self";
        if invocation.usage != Usage::Dropped || !is_on_object {
            return false;
        }
        let Some(guess) =
            self.input.guesses.misspelt(callee.name(), self.input.dialect.mock_assertions())
        else {
            return false;
        };
        self.unit.add_dead_check(
            Flaw::new(FlawKind::Incomplete).resting_on(Some(guess)),
            invocation.span,
        );
        true
    }
}

impl Mocker<'_, '_> {
    /// The mock that a name stands for here.
    pub(super) fn patched(&self, name: &Reference) -> Option<usize> {
        let mut all = self.unit.patched.iter().chain(self.replaced);
        all.find(|(patched, _)| *patched == name.text).map(|(_, mock)| *mock)
    }

    /// `object.method = mock`.
    pub(super) fn replace_by_store(&mut self, owner: &Value, place: &Reference, stored: &Value) {
        let Some((mock, MockPart::Itself)) = stored.mock() else { return };
        self.mocks[mock].host = owner.variable;
        let state = &self.mocks[mock];
        // Real code may put something else there, unless that is what the mock replaces.
        let is_stubbed =
            state.is_certain && !(state.constants.is_empty() && state.variables.is_empty());
        if is_stubbed && place.root == Root::Module && self.unit.patched.len() < MOST_PATCHES {
            self.unit.patched.push((place.text.clone(), mock));
        }
    }

    /// An exception is expected of a block that runs no real code, and calls a mock that throws.
    pub(super) fn note_mock_throws(&mut self, expectation: usize, block: Span) {
        let mocks = self.unit.own_mocks.iter().map(|id| &self.mocks[*id]);
        if let Some(mock) = { mocks }.find(|it| it.throws && block.contains(it.last_call)) {
            let flaw = Flaw::new(FlawKind::MockTautology).resting_on(mock.grounds);
            self.unit.sites[expectation].flaw.get_or_insert(flaw);
        }
    }

    /// Whether this function made a mock, kept it to itself, and marked none of its stubs.
    pub(super) fn expects_nothing(&self, subject: &Value) -> bool {
        let Some(((mock, _), variable)) = subject.mock().zip(subject.variable) else {
            return false;
        };
        let variable = &self.scopes.variables[variable];
        variable.owner == self.unit.id
            && variable.passes == 0
            && self.unit.own_mocks.contains(&mock)
            && !self.mocks[mock].has_expectation
    }
}

impl Input<'_> {
    pub(super) fn is_exception(&self, value: &Value) -> bool {
        value.reference.root != Root::Variable
            && matches_any(&self.semantics.exception_types, value.reference.name())
    }
}

/// The items of the object that a closure gives, if it does nothing else.
fn exports(factory: &Node) -> Option<&[goesred_grammars::Argument]> {
    let Kind::Function(function) = &factory.kind else { return None };
    let [only] = function.body.statements() else { return None };
    let given = match &only.kind {
        Kind::Return(value) => value,
        _ => only,
    };
    match &given.kind {
        Kind::Collection(items) => Some(items),
        _ => None,
    }
}
