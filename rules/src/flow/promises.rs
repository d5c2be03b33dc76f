//! Checks that run later or elsewhere: promises, callbacks, timers and threads.

use goesred_grammars::{Function, Kind, Node, Span};

use super::Walker;
use super::calls::Invocation;
use super::parts::Lookup;
use super::unit::Unit;
use super::value::{Hint, Origin, Pending, Value};
use crate::model::*;
use crate::vocabulary::{Meaning, Nature};

impl Unit<'_> {
    pub(super) fn pending_since(&self, first_site: usize, deferral: Option<Deferral>) -> Pending {
        let sites = first_site..self.sites.len();
        Pending { function: self.id, sites, deferral, grounds: Grounds::Proof }
    }

    /// Notes that nothing will ever look at the outcome of these checks.
    pub(super) fn abandon(&mut self, pending: &Pending, cause: Span) {
        if pending.function != self.id {
            return;
        }
        let Some(deferral) = pending.deferral else {
            return self.catch(pending.sites.clone(), Catch::all(cause));
        };
        for site in &mut self.sites[pending.sites.clone()] {
            let is_recorded =
                matches!(site.action, Action::Check { delivery: Delivery::Record, .. });
            let deferral = match deferral {
                Deferral::Thread if is_recorded => Deferral::Timer,
                other => other,
            };
            let is_spawned = matches!(deferral, Deferral::Thread | Deferral::Timer);
            site.flaw.get_or_insert(
                Flaw::because(FlawKind::Unawaited(deferral), cause)
                    .resting_on(pending.grounds)
                    .excused_if(is_spawned, Excuse::Background),
            );
        }
    }
}

impl<'t> Walker<'t> {
    pub(super) fn wait_for(&mut self, inner: &'t Node, span: Span, usage: Usage) -> Value<'t> {
        self.unit.does_work = true;
        self.unit.last_wait = self.unit.last_wait.max(span.end);
        let mut value =
            self.eval(inner, if usage == Usage::Dropped { Usage::Awaited } else { usage });
        // What is left pending is a failure that has become a value.
        let pending =
            value.pending.take().filter(|it| matches!(it.deferral, None | Some(Deferral::Thread)));
        let pending =
            pending.filter(|it| it.deferral.is_none() || self.input.semantics.tasks_give_results);
        self.unit.guards.assumptions.clear();
        self.unit.operate(span);
        let pending = pending.map(|it| Pending { deferral: None, ..it });
        let length = self.lookup().nature(&value).filter(|(nature, _)| *nature == Nature::Length);
        let length = length.map(|(nature, grounds)| Hint::Is(nature, grounds));
        match value.hint {
            Hint::Answer(_) => Value { pending, ..value },
            // `await rows.count()` is still a count.
            _ if length.is_some() => {
                Value { pending, hint: length.unwrap_or_default(), ..value.derived() }
            }
            _ => Value { pending, is_comparison: false, ..value.derived() },
        }
    }

    pub(super) fn spawn(&mut self, call: &'t Node) {
        let first_site = self.unit.sites.len();
        self.eval(call, Usage::Awaited);
        self.unit.touch(Touch::Ambient);
        self.unit.abandon(&self.unit.pending_since(first_site, Some(Deferral::Timer)), call.span);
    }

    /// A check that was put off still counts if the test goes on to wait for something.
    pub(super) fn settle_deferred_checks(&mut self) {
        let unit = &mut self.unit;
        let is_eager = !self.input.semantics.lazy_futures;
        let sequel = |span: Span| match () {
            () if is_eager && unit.waits_for_callback => Sequel::Callback,
            () if is_eager && unit.last_wait > span.end => Sequel::Wait,
            () if unit.last_call > span.end => Sequel::Call,
            () => Sequel::Nothing,
        };
        for site in &mut unit.sites {
            site.sequel = sequel(site.span);
            let Some(Flaw {
                kind: FlawKind::Unawaited(deferral), cause: Some(cause), grounds, ..
            }) = site.flaw
            else {
                continue;
            };
            // What only looks like a promise may be settled by a later call, as by `$httpBackend.flush()`.
            let is_queued =
                grounds != Grounds::Proof && (self.uses_queue || sequel(cause) >= Sequel::Call);
            if is_queued || deferral.is_in_time(sequel(cause)) {
                site.flaw = None;
            }
        }
    }

    /// `done()`, `t.end()` or a promise's `resolve()`.
    pub(super) fn call_done(&mut self, invocation: &Invocation<'t>) -> Value<'t> {
        let arguments = self.arguments(invocation.call, Usage::Kept);
        let may_be_error = arguments.iter().any(|argument| !argument.is_constant());
        let is_in_callback = self.unit.conditions > 0 || self.unit.is_local(&self.facts);
        self.unit.reach_done(may_be_error || is_in_callback, invocation.span);
        Value::default()
    }

    /// Gives nothing, and evaluates nothing, if the call is of no interest after all.
    pub(super) fn callback_call(
        &mut self,
        meaning: Meaning,
        invocation: &Invocation<'t>,
    ) -> Option<Value<'t>> {
        let earlier = invocation.receiver.as_ref().and_then(|it| it.pending.clone());
        let earlier = earlier.filter(|it| it.function == self.unit.id);
        let first_site = earlier.as_ref().map_or(self.unit.sites.len(), |it| it.sites.start);
        let mut result = match meaning {
            Meaning::Each | Meaning::Map => return Some(self.iterate(meaning, invocation)),
            Meaning::Promise => return self.promise(invocation),
            Meaning::Finish if earlier.is_none() => return None,
            // `runCatching { … }.onFailure { … }` keeps its failure, unless the callback acts on it.
            Meaning::Rescue if earlier.as_ref().is_some_and(|it| it.deferral.is_none()) => {
                let is_kept = self.lookup().dropping_callback(meaning, invocation).is_some();
                let pending = earlier.filter(|_| is_kept);
                return Some(Value { pending, ..self.unknown_call(invocation) });
            }
            Meaning::Rescue | Meaning::Finish => {
                if let Some((span, earlier)) =
                    self.lookup().dropping_callback(meaning, invocation).zip(earlier.as_ref())
                {
                    let catch = Catch { grounds: earlier.grounds, ..Catch::all(span) };
                    self.unit.catch(first_site..self.unit.sites.len(), catch);
                }
                let handler = self.unit.sites.len();
                let result = self.unknown_call(invocation);
                if meaning == Meaning::Rescue {
                    self.unit.guard(handler..self.unit.sites.len(), Guard::Handler);
                }
                result
            }
            Meaning::Timer => {
                // A timer that only ends the test is a sleep, which no code under test decides.
                let callback = invocation.call.arguments.first().map(|it| &it.value);
                let was_sleeping = self.unit.is_sleeping;
                self.unit.is_sleeping = self.unit.conditions == 0
                    && !self.unit.is_local(&self.facts)
                    && callback.is_some_and(|it| self.lookup().only_ends_test(it));
                self.arguments(invocation.call, Usage::Kept);
                self.unit.is_sleeping = was_sleeping;
                self.unit.does_work = true;
                invocation.result()
            }
            Meaning::Capture => {
                let expected_exception = std::mem::replace(&mut self.unit.expects_exception, true);
                let result = self.unknown_call(invocation);
                self.unit.expects_exception = expected_exception;
                result
            }
            _ => self.unknown_call(invocation),
        };
        // Whether a callback has run by the time of a check may depend on how long the product takes.
        if meaning != Meaning::Capture {
            self.unit.touch(Touch::Ambient);
        }
        let deferral = match meaning {
            Meaning::Finish => return Some(Value { pending: None, ..result }),
            Meaning::Capture | Meaning::Settle => None,
            Meaning::Thread => Some(Deferral::Thread),
            Meaning::Timer => Some(Deferral::Timer),
            _ => earlier.as_ref().map_or(Some(Deferral::Promise), |it| it.deferral),
        };
        let grounds = match (&earlier, meaning) {
            (Some(earlier), _) => Some(earlier.grounds),
            (None, Meaning::Then | Meaning::Rescue) => {
                invocation.receiver.as_ref().and_then(|it| self.lookup().is_promise(it))
            }
            _ => Some(Grounds::Proof),
        };
        let Some(grounds) = grounds else { return Some(result) };
        if deferral == Some(Deferral::Promise) {
            result.hint = Hint::Is(Nature::Promise, grounds);
        }
        // The call's own site is last, and is not among what it puts off.
        let mut pending = Pending { grounds, ..self.unit.pending_since(first_site, deferral) };
        if meaning != Meaning::Timer {
            pending.sites.end = pending.sites.end.saturating_sub(1).max(first_site);
        }
        if let Some(object) = invocation.receiver.as_ref().filter(|_| grounds != Grounds::Proof) {
            for site in &mut self.unit.sites[pending.sites.clone()] {
                site.doubt
                    .get_or_insert_with(|| Box::new(Doubt::Promise(object.reference.clone())));
            }
        }
        result.pending = Some(pending);
        Some(result)
    }

    /// `new Promise((resolve, reject) => …)` settles only if its callbacks are reached.
    fn promise(&mut self, invocation: &Invocation<'t>) -> Option<Value<'t>> {
        let (executor, _) = closure_argument(invocation)?;
        self.unit.does_work = true;
        self.closure(executor, &[Origin::Done.into(), Origin::Done.into()]);
        Some(invocation.result())
    }

    fn iterate(&mut self, meaning: Meaning, invocation: &Invocation<'t>) -> Value<'t> {
        let source = invocation.receiver.clone().unwrap_or_default();
        let is_empty = source.is_empty_collection();
        let is_answer = source.variable.is_some_and(|it| self.scopes.variables[it].is_answer)
            || source.reference.text.contains('(') && self.may_be_product(&source);
        let item = [Value { origin: Origin::Unknown, ..self.item_of(source) }];
        let (dead, first_site) = (self.unit.dead, self.unit.sites.len());
        if is_empty {
            let kind = FlawKind::Unreachable(Obstacle::EmptyLoop);
            self.unit.become_dead(Flaw::because(kind, invocation.call.callee.span));
        }
        let argument = |argument: &'t goesred_grammars::Argument| match &argument.value.kind {
            Kind::Function(closure) => self.closure(closure, &item),
            _ => self.eval(&argument.value, Usage::Kept),
        };
        let arguments: Vec<Value> = invocation.call.arguments.iter().map(argument).collect();
        self.unit.dead = dead;
        if is_answer {
            self.unit.guard(first_site..self.unit.sites.len(), Guard::Answer);
        }
        let is_async =
            arguments.iter().any(|it| matches!(it.origin, Origin::Closure { is_async: true, .. }));
        let pending =
            is_async.then(|| self.unit.pending_since(first_site, Some(Deferral::Promise)));
        let result = self.call_with(invocation, &arguments);
        match (meaning, pending) {
            // An asynchronous `forEach` of the project's own gives a promise to wait for.
            (Meaning::Each, Some(pending)) if invocation.usage == Usage::Dropped => {
                self.unit.abandon(&pending, invocation.span);
                result
            }
            (Meaning::Map, pending) => Value { pending, ..result },
            _ => result,
        }
    }
}

impl Unit<'_> {
    /// It is a check if something other than the test decides whether, or how, it is reached.
    pub(super) fn reach_done(&mut self, is_decided_elsewhere: bool, span: Span) {
        if is_decided_elsewhere && !self.is_sleeping {
            let site = self.add_check(Grade::Incidental, Delivery::Record, span);
            // The test fails by not getting here, so nothing that guards it makes it optional.
            self.sites[site].is_failure = true;
        }
        self.waits_for_callback |= is_decided_elsewhere;
    }
}

impl<'t> Lookup<'_, 't> {
    /// On what grounds an object that has a `then` is a promise.
    fn is_promise(&self, object: &Value) -> Option<Grounds> {
        let is_async = |callee: Reference| match callee.root {
            Root::Function(id) => {
                callee.is_bare() && self.facts.functions[id as usize].modifiers.is_async
            }
            _ => false,
        };
        match self.nature(object) {
            Some((Nature::Promise, grounds)) => Some(grounds),
            _ if object.hint == Hint::ByName && object.reference.callee().is_some_and(is_async) => {
                Some(Grounds::Proof)
            }
            _ => self.input.guesses.make(Guess::StandardMethod, true).map(Grounds::Guess),
        }
    }

    fn only_ends_test(&self, callback: &Node) -> bool {
        match &callback.kind {
            Kind::Name(name) => self.scopes.find(name).is_some_and(|variable| {
                matches!(self.scopes.variables[variable].value.origin, Origin::Done)
            }),
            Kind::Function(closure) => {
                closure.body.statements().iter().all(|it| self.only_ends_test(it))
            }
            Kind::Call(call) => call.arguments.is_empty() && self.only_ends_test(&call.callee),
            _ => false,
        }
    }

    /// `.catch(() => {})`, or `.end(() => …)` with no use for its error.
    pub(super) fn dropping_callback(
        &self,
        meaning: Meaning,
        invocation: &Invocation<'t>,
    ) -> Option<Span> {
        if let [logger] = &invocation.call.arguments[..]
            && meaning == Meaning::Rescue
            && matches!(logger.value.kind, Kind::Member { .. })
            && self.meaning_of(&logger.value) == Some(Meaning::Log)
        {
            return Some(logger.value.span);
        }
        let (closure, span) = closure_argument(invocation)?;
        let error = closure.parameters.first().and_then(|it| it.first()).map(|it| it.name.as_str());
        match meaning {
            Meaning::Finish if error.is_some_and(|error| closure.body.mentions(error)) => None,
            Meaning::Finish => Some(Span { end: closure.body.span.start, ..span }),
            _ => self.drops_failure(&closure.body, error).then_some(span),
        }
    }
}

fn closure_argument<'t>(invocation: &Invocation<'t>) -> Option<(&'t Function, Span)> {
    let last = &invocation.call.arguments.last()?.value;
    match &last.kind {
        Kind::Function(closure) => Some((closure, last.span)),
        _ => None,
    }
}
