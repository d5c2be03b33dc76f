//! What is caught: `try`, context managers and deferred code.

use goesred_grammars::{Handler, Kind, Node, Span, Target, Try};

use super::Walker;
use super::parts::{Input, Lookup};
use super::touches::is_path;
use super::unit::Unit;
use super::value::{Origin, Value};
use crate::model::*;
use crate::vocabulary::{Meaning, Thrown, matches_any};

impl Unit<'_> {
    /// Whether a `try` only builds a class of the test's own, so that its error is an input and surely comes.
    fn only_makes_an_error(&self, sites: std::ops::Range<usize>) -> bool {
        matches!(&self.sites[sites], [Site { action: Action::Call { callee, .. }, .. }] if matches!(callee.root, Root::Class(_)) && callee.is_bare())
    }

    pub(super) fn catch(&mut self, sites: std::ops::Range<usize>, catch: Catch) {
        if catch.deliveries == 0 {
            return;
        }
        for site in sites {
            // Blocks are noted as they end, so the first that ends after a site is the likeliest to hold it.
            let next = self.recorded.partition_point(|block| block.end <= site);
            if !self.recorded.get(next).is_some_and(|block| block.contains(&site)) {
                self.sites[site].catches.push(catch);
            }
        }
    }
}

impl<'t> Walker<'t> {
    pub(super) fn with(
        &mut self,
        manager: &'t Node,
        targets: &'t [Target],
        body: &'t Node,
        usage: Usage,
    ) -> Value<'t> {
        let before_manager = self.unit.sites.len();
        let managed = self.eval(manager, Usage::Managed);
        for target in targets {
            let value = self.part_for(target, Value { pending: None, ..managed.clone() });
            self.declare(&target.name, value);
        }
        if managed.mock().is_some() {
            self.unit.dependence.only_frames(body.span.end);
        }
        let first_site = self.unit.sites.len();
        // A manager that is a check, or might be one, probably expects its block to throw.
        let expects = self.unit.sites[before_manager..].iter().any(|site| match &site.action {
            Action::Call { callee, .. } => {
                self.input.guesses.expects_a_throw(callee.name()).is_some()
            }
            action => matches!(action, Action::Check { .. }),
        });
        let outer = (self.unit.expects_exception, self.unit.dead);
        self.unit.expects_exception |= expects;
        let (expecting, real_calls) = (self.unit.guards.expecting.take(), self.real_calls);
        let value = self.managed(manager, body, usage);
        if let Some((mock, _)) = managed.mock() {
            self.unit.patched.retain(|(_, patch)| *patch != mock);
        }
        self.note_recording(manager, first_site..self.unit.sites.len());
        if let Some(expecting) =
            expecting.filter(|site| (before_manager..first_site).contains(site))
        {
            if self.real_calls == real_calls {
                self.mocker().note_mock_throws(expecting, body.span);
            }
            if !self.input.may_expect_a_failure(manager.span) {
                self.cut_after_throw(first_site..self.unit.sites.len());
            }
        }
        self.unit.operate(body.span);
        // Any manager may catch what its block throws.
        let returns = body.statements().iter().any(|it| matches!(it.kind, Kind::Return(_)));
        self.unit.expects_exception = outer.0;
        if expects || !returns {
            self.unit.dead = outer.1;
        }
        if let Kind::Call(call) = &manager.kind
            && self.lookup().meaning_of(&call.callee) == Some(Meaning::Suppress)
        {
            let types = call.arguments.iter().map(|argument| &argument.value);
            let deliveries = self.input.caught_by(types.filter_map(Node::last_name));
            self.unit.catch(
                first_site..self.unit.sites.len(),
                Catch { deliveries, ..Catch::all(manager.span) },
            );
        }
        value
    }

    pub(super) fn attempt(&mut self, attempt: &'t Try, usage: Usage) {
        let outer_dead = self.unit.dead;
        let first_site = self.unit.sites.len();
        let has_handlers = u32::from(!attempt.handlers.is_empty());
        self.unit.attempts += has_handlers;
        self.eval(&attempt.body, usage);
        self.unit.attempts -= has_handlers;
        self.unit.dead = outer_dead;
        self.unit.last_failure = None;
        let guarded = first_site..self.unit.sites.len();

        let mut handled = 0;
        for handler in &attempt.handlers {
            let types = || handler.types.iter().map(|it| it.last_name().unwrap_or("?"));
            let bare = handler.types.is_empty().then_some("");
            let deliveries = self.input.caught_by(types().chain(bare)) & !handled;
            handled |= deliveries;
            self.handler(handler, self.unit.only_makes_an_error(guarded.clone()));
            if types().any(|name| matches_any(&self.input.semantics.missing_errors, name))
                && let Some(exit) = self.lookup().quiet_exit(&handler.body)
            {
                let covers = Span { start: attempt.body.span.start, end: u32::MAX };
                let gate = Gate {
                    condition: handler.span,
                    exit: Some(exit),
                    covers,
                    through: None,
                    guess: None,
                    closes: Closes::IfMissing,
                };
                self.function_facts().gates.push(gate);
            }
            let skips = matches!(handler.body.statements(), [others @ .., last]
                if self.lookup().is_skip(last) && others.iter().all(|it| self.lookup().is_inert(it)));
            let drops =
                skips || self.lookup().drops_failure(&handler.body, handler.binding.as_deref());
            if drops && !notes_success(attempt) && !self.lookup().ends_the_wait(&attempt.body) {
                self.unit.catch(
                    guarded.clone(),
                    Catch { deliveries, skips, ..Catch::all(handler.span) },
                );
            }
        }
        self.conditionally(|walker| walker.eval(&attempt.otherwise, Usage::Dropped));
        self.eval(&attempt.finally, Usage::Dropped);
        self.unit.operate(attempt.body.span.to(attempt.finally.span));
        attempt.handlers.iter().for_each(|handler| self.unit.operate(handler.span));
        self.unit.last_failure = None;
    }

    fn handler(&mut self, handler: &'t Handler, is_certain: bool) {
        for caught in &handler.types {
            let name = self.lookup().name_of(caught);
            if is_path(&name) {
                self.unit.touch_name(&name);
            }
        }
        let scope = self.scopes.open();
        if let Some(name) = &handler.binding {
            let error = self.declare(name, Value::default());
            self.scopes.variables[error].is_caught = true;
        }
        let first_site = self.unit.sites.len();
        self.conditionally(|walker| walker.eval(&handler.body, Usage::Dropped));
        if !is_certain {
            self.unit.guard(first_site..self.unit.sites.len(), Guard::Handler);
        }
        if !self.input.semantics.assignment_declares {
            self.scopes.close(scope);
        }
    }

    /// Deferred code that recovers, and does nothing with what it recovered, drops later failures.
    pub(super) fn defer(&mut self, deferred: &'t Node) {
        self.eval(deferred, Usage::Awaited);
        if deferred.any(&mut |it| {
            matches!(it.kind, Kind::Await(_))
                || matches!(&it.kind, Kind::Call(call) if self.lookup().meaning_of(&call.callee) == Some(Meaning::Join))
        }) {
            self.unit.last_call = u32::MAX;
        }
        let Kind::Call(call) = &deferred.kind else { return };
        let Kind::Function(closure) = &call.callee.kind else { return };
        let mut recovers = |node: &Node| matches!(&node.kind, Kind::Call(it) if self.lookup().meaning_of(&it.callee) == Some(Meaning::Recover));
        let mut has_effect = |node: &Node| match &node.kind {
            Kind::Binding(binding) => !binding.declares && !binding.targets.is_empty(),
            Kind::Call(_) => !self.lookup().is_inert(node),
            kind => matches!(kind, Kind::Store { .. } | Kind::Opaque(_)),
        };
        if self.unit.closures == 0
            && closure.body.any(&mut recovers)
            && !closure.body.any(&mut has_effect)
        {
            self.unit.recovery.get_or_insert((self.unit.sites.len(), Catch::all(deferred.span)));
        }
    }
}

impl Lookup<'_, '_> {
    /// Whether a block ends with `done()`, without which the runner waits until its time is up.
    fn ends_the_wait(&self, block: &Node) -> bool {
        let Some(Kind::Call(last)) = block.statements().last().map(|last| &last.kind) else {
            return false;
        };
        let variable = last.callee.as_name().and_then(|name| self.scopes.find(name));
        variable.is_some_and(|id| matches!(self.scopes.variables[id].value.origin, Origin::Done))
    }

    /// Whether a handler leaves no trace of the failure that it caught. Its calls may still turn
    /// out to be checks, which only the linker can tell.
    pub(super) fn drops_failure(&self, body: &Node, error: Option<&str>) -> bool {
        body.statements().iter().all(|statement| match &statement.kind {
            _ if self.is_inert(statement) => true,
            Kind::Return(value) => {
                value.is_nothing()
                    || matches!(value.kind, Kind::Literal(goesred_grammars::Literal::Null))
            }
            Kind::Await(call) => self.drops_failure(call, error),
            Kind::Call(call) => {
                let is_skip =
                    matches!(self.meaning_of(&call.callee), Some(Meaning::Skip | Meaning::Done));
                // A call with arguments, or on a local value, may record that the handler ran.
                let callee = self.name_of(&call.callee);
                let may_record = !call.arguments.is_empty() || callee.is_bare();
                !is_skip && !may_record && !error.is_some_and(|error| statement.mentions(error))
            }
            _ => false,
        })
    }
}

impl Input<'_> {
    /// The deliveries that a handler of these types catches.
    fn caught_by<'a>(&self, types: impl Iterator<Item = &'a str>) -> u8 {
        let caught = |name| {
            let kinds = self.semantics.catches.iter().filter(move |(_, it)| matches_any(it, name));
            kinds.map(|(thrown, _)| match thrown {
                Thrown::Assertion => Delivery::Assertion.bit(),
                Thrown::Abort => Delivery::Abort.bit(),
                Thrown::Error => Delivery::Error.bit(),
            })
        };
        types.flat_map(caught).fold(0, |all, bit| all | bit)
    }
}

/// Whether code after the `try` can tell that its body ran to the end: it retries, sets a flag,
/// or has an `else`.
fn notes_success(attempt: &Try) -> bool {
    let sets_flag = |node: &Node| match &node.kind {
        Kind::Binding(it) => {
            !it.declares && matches!(it.value.kind, Kind::Literal(_) | Kind::Opaque(_))
        }
        Kind::Store { value, .. } => matches!(value.kind, Kind::Literal(_) | Kind::Opaque(_)),
        Kind::Group(parts) => parts.iter().any(|part| matches!(part.kind, Kind::Jump)),
        kind => matches!(kind, Kind::Return(_) | Kind::Jump),
    };
    !attempt.otherwise.is_nothing() || attempt.body.statements().last().is_some_and(sets_flag)
}
