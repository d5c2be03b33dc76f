//! Fluent assertions such as `expect(x).not.toBe(y)`.

use std::ops::Range;

use goesred_grammars::{Argument, Kind, Node, Span};

use super::Walker;
use super::calls::Invocation;
use super::parts::Recorder;
use super::unit::Unit;
use super::value::{MockPart, Origin, Value};
use crate::model::*;
use crate::vocabulary::{Chain, Meaning, Reading, Relation, key_of, matches_any};

/// An assertion whose subject is known, and whose matcher may be still to come.
#[derive(Clone)]
pub(super) struct OpenChain<'t> {
    grammar: &'t Chain,
    subject: Value<'t>,
    /// Where the subject is written.
    written: Option<Span>,
    /// The last step, which may yet be called.
    step: Option<&'t str>,
    is_negated: bool,
    is_deferred: bool,
    /// The variable that collects its failures, if it is soft.
    collector: Option<super::scope::VariableId>,
    /// Whether an earlier step was a matcher.
    has_asserted: bool,
    /// Whether a null subject passes over it, as in `x?.Should()`.
    skips_null: bool,
    /// The sites of the closures that it was given, which only a matcher runs.
    callbacks: Option<Range<usize>>,
    /// The site of its latest matcher.
    last_check: Option<usize>,
}

impl<'t> OpenChain<'t> {
    fn into_value(self) -> Value<'t> {
        Origin::Chain(Box::new(self)).into()
    }

    fn take_callbacks(&mut self, arguments: &[Value<'t>]) {
        for argument in arguments {
            if let Origin::Closure { sites, .. } = &argument.origin {
                let start = self.callbacks.as_ref().map_or(sites.start, |it| it.start);
                self.callbacks = Some(start..sites.end);
            }
        }
    }

    fn is_link(&self, step: &str) -> bool {
        let Chain { links, negations, deferring, .. } = self.grammar;
        [links, negations, deferring].into_iter().any(|steps| matches_any(steps, step))
    }
}

impl Value<'_> {
    /// Notes where the subject stands, if `member` has just started a chain, as in `x?.Should`.
    pub(super) fn note_subject(&mut self, member: &Node) {
        if let Origin::Chain(chain) = &mut self.origin
            && let Kind::Member { object, skips_null, .. } = &member.kind
            && chain.written.is_none()
        {
            (chain.written, chain.skips_null) = (Some(object.span), *skips_null);
        }
    }
}

impl<'t> Unit<'t> {
    pub(super) fn start_chain(&mut self, grammar: &'t Chain, subject: Value<'t>) -> Value<'t> {
        self.does_work = true;
        let subject = Value { pending: None, ..subject };
        OpenChain {
            grammar,
            subject,
            written: None,
            step: None,
            collector: None,
            is_negated: false,
            is_deferred: grammar.promise,
            has_asserted: false,
            skips_null: false,
            callbacks: None,
            last_check: None,
        }
        .into_value()
    }
}

impl<'t> Walker<'t> {
    pub(super) fn open_chain(
        &mut self,
        grammar: &'t Chain,
        invocation: &Invocation<'t>,
    ) -> Value<'t> {
        let subject = invocation.call.arguments.get(grammar.first).map(|it| &it.value);
        let written = subject.map_or(invocation.span, |subject| subject.span);
        // A closure as the subject is most often expected to throw.
        let is_closure = subject.is_some_and(|it| matches!(it.kind, Kind::Function(_)));
        let expected_exception = self.unit.expects_exception;
        self.unit.expects_exception |= is_closure;
        let arguments = self.arguments(invocation.call, Usage::Kept);
        self.unit.expects_exception = expected_exception;
        // What is waited for is not the promise or the function that stands for it.
        let subject =
            arguments.get(grammar.first).filter(|_| !grammar.promise).cloned().unwrap_or_default();
        let mut opened = self.unit.start_chain(grammar, subject);
        if let Origin::Chain(chain) = &mut opened.origin {
            chain.collector = self.collector(invocation).filter(|_| grammar.soft);
            chain.take_callbacks(&arguments);
            chain.written = Some(written);
        }
        opened
    }

    /// Notes an assertion that nothing will finish.
    pub(super) fn discard_chain(
        &mut self,
        chain: &OpenChain<'t>,
        excuse: Option<Excuse>,
        span: Span,
    ) {
        if self.finish_as_property(chain, span).is_some()
            || chain.has_asserted
            || chain.grammar.uncertain
        {
            return;
        }
        // Building the subject may be what is expected to throw.
        let flaw = Flaw::because(FlawKind::Incomplete, span)
            .excused(excuse)
            .excused_if(self.unit.expects_exception, Excuse::ForEffect);
        if let Some(callbacks) = chain.callbacks.clone().filter(|_| excuse.is_none()) {
            let is_inside = |site: &Site| span.contains(site.span);
            if self.unit.sites.get(callbacks.clone()).is_some_and(|it| it.iter().all(is_inside)) {
                self.unit.never_run(callbacks, flaw);
            }
        }
        // Or the subject is an assertion itself, and only the wrapping is idle.
        let mut inside = self.unit.sites.iter().rev().take_while(|it| span.contains(it.span));
        let wraps_check = inside.any(|it| match &it.action {
            Action::Call { callee, .. } => {
                self.input.guesses.named_like_an_assertion(callee).is_some()
            }
            _ => it.is_check() && it.flaw.is_none(),
        });
        self.unit.add_dead_check(flaw.excused_if(wraps_check, Excuse::ForEffect), span);
    }

    /// `chain.name`. The step before it, if it was a property matcher, has now asserted.
    pub(super) fn chain_step(&mut self, mut chain: OpenChain<'t>, name: &'t str) -> Value<'t> {
        if let Some(step) = chain.step.filter(|step| !chain.is_link(step)) {
            let is_property = matches_any(&chain.grammar.properties, step);
            // Any other step leads to some part of the subject.
            if !is_property || !chain.subject.is_constant() {
                chain.subject = Value::default();
            }
        }
        chain.is_negated ^= matches_any(&chain.grammar.negations, name);
        if matches_any(&chain.grammar.deferring, name) {
            chain.is_deferred = true;
            chain.subject = chain.subject.derived();
        }
        OpenChain { step: Some(name), ..chain }.into_value()
    }

    /// Ends a chain at a matcher that asserts without being called, if its last step is one.
    pub(super) fn finish_as_property(
        &mut self,
        chain: &OpenChain<'t>,
        span: Span,
    ) -> Option<Value<'t>> {
        let step = chain.step.filter(|step| !chain.is_link(step))?;
        let Chain { properties, matchers, applies, .. } = chain.grammar;
        let is_listed = properties.iter().any(|it| it == step);
        let needs_call = key_of(matchers, step).is_some() || matches_any(applies, step);
        let is_property = is_listed || (matches_any(properties, step) && !needs_call);
        if !is_property {
            return None;
        }
        self.recorder().record_step(chain, step, &[], span);
        Some(self.apply_matcher(chain.clone(), step, Vec::new(), span))
    }

    pub(super) fn chain_call(
        &mut self,
        mut chain: OpenChain<'t>,
        invocation: &Invocation<'t>,
    ) -> Value<'t> {
        let (call, span) = (invocation.call, invocation.span);
        // `expect(…).toHaveText(…).catch(() => {})`, where `expect` is a project's own export.
        if let Some(check) = chain.last_check
            && self.lookup().meaning_of(&call.callee) == Some(Meaning::Rescue)
            && let Some(handler) = self.lookup().dropping_callback(Meaning::Rescue, invocation)
        {
            self.unit.catch(check..check + 1, Catch::all(handler));
        }
        match chain.step {
            // `x.should(matcher)` and `x.Should()`.
            None if call.arguments.is_empty() => OpenChain { step: None, ..chain }.into_value(),
            Some(step) if !matches_any(&chain.grammar.applies, step) => {
                let arguments = self.arguments(call, Usage::Kept);
                let is_matcher_too =
                    key_of(&chain.grammar.matchers, step).is_some() && !arguments.is_empty();
                if chain.is_link(step) && !is_matcher_too {
                    chain.take_callbacks(&arguments);
                    return OpenChain { step: None, ..chain }.into_value();
                }
                self.recorder().record_step(&chain, step, &call.arguments, span);
                self.apply_matcher(chain, step, arguments, span)
            }
            _ => {
                let matcher = call.arguments.first().map(|it| &it.value);
                let (name, arguments) = matcher.map_or(("", Vec::new()), |it| self.matcher(it));
                for extra in call.arguments.iter().skip(1) {
                    self.eval(&extra.value, Usage::Kept);
                }
                // A refinement such as `and_call_original` lets the real code run after all.
                let mut implements = |node: &Node| {
                    let meaning =
                        node.last_name().and_then(|it| key_of(&chain.grammar.matchers, it));
                    meaning == Some(Meaning::Implement)
                };
                if matcher.is_some_and(|it| it.any(&mut implements)) {
                    return self.mocker().stub(Meaning::Implement, &chain.subject, &[]);
                }
                if !chain.has_asserted {
                    let reading =
                        Reading { relation: Relation::Satisfies, is_negated: chain.is_negated };
                    self.recorder().record_matcher(
                        span,
                        (name, reading),
                        chain.written,
                        &call.arguments,
                    );
                    self.recorder().record_applied(
                        matcher,
                        key_of(&chain.grammar.matchers, name),
                        name,
                    );
                }
                self.apply_matcher(chain, name, arguments, span)
            }
        }
    }

    /// Reads a matcher that is an argument: the first name of `receive(:a).with(1)`, and that
    /// name's arguments.
    fn matcher(&mut self, node: &'t Node) -> (&'t str, Vec<Value<'t>>) {
        match &node.kind {
            Kind::Name(name) if self.scopes.find(name).is_none() => (name, Vec::new()),
            Kind::Call(call) => {
                let arguments = self.arguments(call, Usage::Kept);
                match &call.callee.kind {
                    Kind::Member { object, .. } if matches!(object.kind, Kind::Call(_)) => {
                        let (name, mut earlier) = self.matcher(object);
                        // Refined, it is no longer a plain comparison.
                        earlier.insert(0, Value::default());
                        earlier.extend(arguments);
                        (name, earlier)
                    }
                    _ => (call.callee.last_name().unwrap_or_default(), arguments),
                }
            }
            _ => ("", vec![self.eval(node, Usage::Kept)]),
        }
    }

    fn apply_matcher(
        &mut self,
        chain: OpenChain<'t>,
        name: &str,
        arguments: Vec<Value<'t>>,
        span: Span,
    ) -> Value<'t> {
        let grammar = chain.grammar;
        let first_site = self.unit.sites.len();
        let meaning = key_of(&grammar.matchers, name).unwrap_or(Meaning::Inspect);
        if matches!(meaning, Meaning::Stub | Meaning::Implement) {
            // In `receive(:name).and_return(value)` the method comes after each refinement's blank.
            let is_applied = chain.step.is_some_and(|step| step != name);
            let named = arguments.iter().position(|it| is_applied && it.text().is_some());
            let method = named.and_then(|at| arguments[at].text()).map(|it| it.as_str());
            if is_applied && method.is_none() && chain.subject.mock().is_none() {
                return Value::default();
            }
            let subject = self.mocks.method_of(chain.subject, method);
            return self.mocker().stub(
                meaning,
                &subject,
                &arguments[named.map_or(0, |at| at + 1)..],
            );
        }
        let operands: Vec<Value> = [chain.subject.clone()].into_iter().chain(arguments).collect();
        if matches!(meaning, Meaning::Raises | Meaning::Inspect) {
            self.real_calls +=
                usize::from(!matches!(chain.subject.mock(), Some((_, MockPart::Result))));
        }
        if meaning == Meaning::Inspect {
            // The product may have added this matcher.
            self.unit.touch(Touch::Member(name.into()));
        }
        if grammar.delegated && self.compares_nothing {
            self.unit.add_dead_check(Flaw::new(FlawKind::Incomplete), span);
        } else if chain.skips_null && meaning == Meaning::Exists && !chain.has_asserted {
            self.unit.add_dead_check(Flaw::new(FlawKind::Constant), span);
        // What follows a matcher, such as `.times(1)`, refines it and is no check of its own.
        } else if !(chain.has_asserted && meaning == Meaning::Inspect) {
            self.assertion(meaning, chain.is_negated, &operands, grammar.delivery, span);
            if meaning == Meaning::Verify && !chain.is_negated {
                self.mocker().note_own_call(name, &operands);
            }
        }
        self.unit.collect_softly(chain.collector, first_site);
        if chain.is_deferred || matches_any(&grammar.deferred, name) {
            let pending = self.unit.pending_since(first_site, Some(Deferral::Matcher));
            return Value { pending: Some(pending), ..Value::default() };
        }
        // A matcher may move on to a part of the subject, of which nothing is known.
        let is_known = chain.subject.is_constant() || chain.subject.mock().is_some();
        let keeps_subject = is_known && meaning != Meaning::Inspect;
        let subject = if keeps_subject { chain.subject } else { Value::default() };
        let last_check = (first_site < self.unit.sites.len()).then_some(first_site);
        OpenChain {
            step: None,
            has_asserted: true,
            is_negated: false,
            subject,
            last_check,
            ..chain
        }
        .into_value()
    }
}

impl<'t> Recorder<'_, 't> {
    fn record_step(
        &mut self,
        chain: &OpenChain<'t>,
        name: &str,
        arguments: &[Argument],
        span: Span,
    ) {
        if self.trace.is_none() || chain.has_asserted {
            return;
        }
        let meaning = key_of(&chain.grammar.matchers, name).unwrap_or(Meaning::Inspect);
        let mut reading = Reading::of(meaning, name);
        reading.is_negated ^= chain.is_negated;
        self.record_matcher(span, (name, reading), chain.written, arguments);
    }
}
