//! Calls that the vocabulary knows as checks.

use goesred_grammars::Span;

use super::Walker;
use super::calls::{Invocation, may_be_callback};
use super::scope::VariableId;
use super::unit::Unit;
use super::value::{Origin, Value};
use crate::model::*;
use crate::vocabulary::{Api, Meaning};

impl<'t> Unit<'t> {
    /// Whether any of these arguments is an asynchronous closure, which is now left running.
    fn drop_async_callbacks(&mut self, arguments: &[Value<'t>], call: Span) -> bool {
        let mut is_any = false;
        for argument in arguments {
            let Origin::Closure { sites, is_async: true } = &argument.origin else { continue };
            let pending = self.pending_since(sites.start, Some(Deferral::Promise));
            self.abandon(&super::value::Pending { sites: sites.clone(), ..pending }, call);
            is_any = true;
        }
        is_any
    }
}

impl<'t> Walker<'t> {
    pub(super) fn check_call(
        &mut self,
        meaning: Meaning,
        api: &'t Api,
        invocation: &Invocation<'t>,
    ) -> Value<'t> {
        self.recorder().record_check(meaning, api, invocation);
        let (span, first_site) = (invocation.span, self.unit.sites.len());
        let expects = matches!(meaning, Meaning::Raises | Meaning::Throws);
        let expected_exception = self.unit.expects_exception;
        self.unit.expects_exception |= expects;
        let arguments = self.arguments(invocation.call, Usage::Kept);
        self.unit.expects_exception = expected_exception;
        if api.drops_promises && self.unit.drop_async_callbacks(&arguments, span) {
            return Value::default();
        }
        if expects && !self.expect_exception(meaning, api, invocation, &arguments) {
            self.unit.add_dead_check(Flaw::new(FlawKind::Incomplete), span);
            return Value::default();
        }
        let stand_in = self.stand_in_handle(api, invocation, &arguments);

        let mut operands = invocation.operands(api, arguments);
        let arity = meaning.arity();
        // Two frameworks' checks of one name can both be imported, and the types pick one.
        let is_overload = self.input.semantics.overloads
            && matches!(&operands[..], [_, claim] if arity == 1 && claim.text().is_none());
        if (api.message_first || is_overload)
            && operands.len() > arity
            && operands[0].text().is_some()
        {
            operands.remove(0);
        }
        // With labels, positions say nothing; and a check that may take a message first is only
        // constant if all its arguments are.
        let mut leading = invocation.call.arguments.iter().skip(api.first).take(arity);
        let is_labelled = leading.any(|it| it.label.is_some());
        let is_unclear = (is_labelled || api.message_first) && operands.len() > arity;
        let meaning = if is_unclear && meaning.is_comparison() { Meaning::Check } else { meaning };
        if let Some(last) = invocation.call.arguments.last().filter(|_| meaning == Meaning::Truthy)
        {
            self.note_misplaced_expectation(&operands, last.value.span);
        }
        self.make_check(meaning, &operands, api.delivery, span);

        let last_site = first_site.max(self.unit.sites.len().saturating_sub(1));
        // With no code of its own to run, an expected exception covers the rest of the test.
        let has_code = invocation.usage == Usage::Managed
            || operands.iter().any(|operand| matches!(operand.origin, Origin::Closure { .. }));
        if let Some(site) = self.unit.sites.get_mut(last_site).filter(|_| expects && !has_code) {
            site.source = None;
        }
        if api.soft && meaning != Meaning::Flush {
            self.unit.collect_softly(self.collector(invocation), last_site);
        }
        self.unit.collect_softly(stand_in, last_site);
        if expects || matches!(meaning, Meaning::Inspect | Meaning::Wait) {
            operands.iter().for_each(|operand| self.mocks.hand_over(operand));
            self.real_calls += 1;
        }
        let mut result = invocation.result();
        if api.gives_promise {
            result.pending = Some(self.unit.pending_since(first_site, Some(Deferral::Promise)));
        } else if api.deferred {
            let earlier = invocation.receiver.as_ref().and_then(|it| it.pending.as_ref());
            let first = earlier.map_or(last_site, |it| it.sites.start);
            let is_given_callback =
                invocation.receiver.is_some() && operands.last().is_some_and(may_be_callback);
            let is_request = meaning == Meaning::Inspect && is_given_callback;
            result.pending =
                (!is_request).then(|| self.unit.pending_since(first, Some(Deferral::Matcher)));
        }
        result
    }

    fn make_check(
        &mut self,
        meaning: Meaning,
        operands: &[Value<'t>],
        delivery: Delivery,
        span: Span,
    ) {
        match meaning {
            Meaning::Fail => self.unit.fail(Grade::Strong, delivery, span),
            Meaning::Exit => {
                self.unit.fail(Grade::Strong, delivery, span);
                self.unit.exits_process = true;
            }
            Meaning::Pass => {
                // A call whose only use is to pass says so to the runner, in any language.
                let token =
                    if self.unit.last_call == 0 { Token::Bare } else { Token::ForTheRunner };
                let flaw = Flaw { token: Some(token), ..Flaw::new(FlawKind::Constant) };
                self.unit.add_dead_check(flaw.excused(Excuse::Marker), span);
            }
            Meaning::Incomplete => {
                self.unit.add_dead_check(Flaw::new(FlawKind::Incomplete), span);
            }
            Meaning::Flush => self.unit.unflushed.clear(),
            Meaning::Plan => {
                self.unit.plan =
                    Some(self.unit.add_check(Grade::Incidental, Delivery::Record, span));
                self.unit.waits_for_callback = true;
            }
            _ => self.assertion(meaning, false, operands, delivery, span),
        }
    }

    /// Notes which code an expected exception covers. Gives false if it covers none.
    fn expect_exception(
        &mut self,
        meaning: Meaning,
        api: &Api,
        invocation: &Invocation<'t>,
        arguments: &[Value<'t>],
    ) -> bool {
        let callback =
            invocation.call.arguments.iter().zip(arguments).find_map(|(written, value)| {
                let Origin::Closure { sites, .. } = &value.origin else { return None };
                Some((written.value.span, sites.clone()))
            });
        if let Some((written, sites)) = callback {
            let expectation = Span { end: written.start, ..invocation.span };
            if meaning == Meaning::Throws && !self.input.may_expect_a_failure(expectation) {
                self.cut_after_throw(sites);
            }
            return true;
        }
        let unlabelled = invocation.call.arguments.iter().filter(|it| it.label.is_none()).count();
        if api.manager && invocation.usage == Usage::Dropped && unlabelled <= 1 {
            return self.unit.expects_exception;
        }
        // As a statement or an attribute with nothing to run, it covers the rest of the test.
        let covers_rest =
            arguments.len() <= 1 && matches!(invocation.usage, Usage::Decorator | Usage::Dropped);
        self.unit.expects_exception |= covers_rest;
        if meaning == Meaning::Throws && covers_rest {
            self.expect_throw_from_here(invocation.span);
        } else if meaning == Meaning::Throws && invocation.usage == Usage::Managed {
            self.unit.guards.expecting = Some(self.unit.sites.len());
        }
        true
    }

    /// A handle that the test made itself, on which a check records its failure for nobody.
    fn stand_in_handle(
        &mut self,
        api: &Api,
        invocation: &Invocation<'t>,
        arguments: &[Value<'t>],
    ) -> Option<VariableId> {
        let is_statement = api.first > 0 && invocation.usage == Usage::Dropped;
        let handle =
            arguments.first().filter(|it| is_statement && it.reference.root == Root::Module)?;
        let variable =
            self.made_here(handle).filter(|_| self.input.is_handle(&handle.reference))?;
        let passes = &mut self.scopes.variables[variable].passes;
        *passes = passes.saturating_sub(1);
        Some(variable)
    }
}
