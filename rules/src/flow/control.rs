//! Control flow: what can be reached, and what is caught.

use goesred_grammars::{Handler, Kind, Loop, Node, Span, Target, Try};

use super::Walker;
use super::value::{Origin, Value};
use crate::model::*;
use crate::vocabulary::{Meaning, Sense, Thrown, matches_any};

impl<'t> Walker<'t> {
    pub(super) fn block(
        &mut self,
        statements: &'t [Node],
        yields: bool,
        usage: Usage,
    ) -> Value<'t> {
        let scope = self.scopes.open();
        let value = self.statements(statements, if yields { usage } else { Usage::Dropped });
        if !self.semantics.assignment_declares {
            self.scopes.close(scope);
        }
        value
    }

    /// Walks the statements of one scope. `usage` is that of the last one's value.
    pub(super) fn statements(&mut self, statements: &'t [Node], usage: Usage) -> Value<'t> {
        self.hoist(statements);
        self.in_order(statements, usage)
    }

    pub(super) fn in_order(&mut self, statements: &'t [Node], usage: Usage) -> Value<'t> {
        let Some((last, others)) = statements.split_last() else { return Value::default() };
        for statement in others {
            self.eval(statement, Usage::Dropped);
        }
        self.eval(last, usage)
    }

    /// Walks code that may not run, and so cannot end what follows it.
    pub(super) fn conditionally<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.unit.dead, self.unit.dead_at_depth);
        self.unit.conditions += 1;
        let result = walk(self);
        self.unit.conditions -= 1;
        (self.unit.dead, self.unit.dead_at_depth) = outer;
        result
    }

    pub(super) fn become_dead(&mut self, flaw: Flaw) {
        if self.unit.dead.is_none() {
            (self.unit.dead, self.unit.dead_at_depth) = (Some(flaw), self.unit.conditions);
        }
    }

    pub(super) fn stop_here(&mut self, span: Span) {
        self.become_dead(Flaw::because(FlawKind::Unreachable(Obstacle::Exit), span));
    }

    pub(super) fn leave(&mut self, value: &'t Node, span: Span) {
        let returned = self.eval(value, Usage::Returned);
        if !value.is_nothing() {
            self.returned(&returned, value.span);
        }
        self.unit.may_have_returned |= self.unit.closures == 0;
        self.stop_here(span);
    }

    /// Notes a value that the present function or closure gives to its caller.
    pub(super) fn returned(&mut self, value: &Value<'t>, span: Span) {
        self.hand_over(value);
        if let Origin::Chain(chain) = &value.origin {
            // A runner does nothing with an unfinished assertion that a test returns.
            if self.unit.closures == 0 && self.function_facts().declares(Role::Test) {
                return self.discard(value, span);
            }
            self.finish_as_property(chain, span);
        }
        if self.unit.closures > 0 {
            return;
        }
        let is_flag = matches!(value.constant(), Some(super::value::Constant::Bool(_)));
        self.unit.does_work |=
            matches!(value.constant(), Some(super::value::Constant::Items { .. }));
        let facts = self.function_facts();
        let is_answer =
            value.reference.callee().is_some() && value.reference.name().starts_with("is");
        facts.is_predicate |= value.is_comparison || is_flag || is_answer;
        if !matches!(value.reference.root, Root::Unknown | Root::Variable) && !value.is_comparison {
            facts.result = Some(value.reference.clone());
        }
        if !value.is_constant() || self.unit.conditions > 0 || self.unit.may_have_returned {
            self.unit.last_wait = self.unit.last_wait.max(span.end);
            self.add_site(span, Action::Result { is_comparison: value.is_comparison }, None);
        }
    }

    pub(super) fn branch(
        &mut self,
        condition: &'t Node,
        arms: [&'t Node; 2],
        span: Span,
        usage: Usage,
    ) -> Value<'t> {
        let test = self.eval(condition, Usage::Read);
        self.unit.does_work |= !test.is_constant();
        let truth = test.truth(self.semantics);
        // A literal from elsewhere is the argument of a macro.
        let is_written_out =
            matches!(condition.kind, Kind::Literal(_)) && span.contains(condition.span);
        let mut exits = [None; 2];
        let mut declarer = None;
        for (index, (arm, taken_when)) in arms.into_iter().zip([true, false]).enumerate() {
            let first_site = self.unit.sites.len();
            let may_have_returned = self.unit.may_have_returned;
            exits[index] = self.conditionally(|walker| {
                if truth == Some(!taken_when) {
                    let kind = FlawKind::Unreachable(Obstacle::FalseCondition);
                    // A variable that switches code off is there to be switched.
                    let is_switch = !is_written_out;
                    walker.become_dead(Flaw::because(kind, condition.span).minor_if(is_switch));
                }
                let value = walker.eval(arm, usage);
                walker.hand_over(&value);
                if usage == Usage::Returned && !arm.is_nothing() && walker.unit.dead.is_none() {
                    walker.returned(&value, arm.span);
                }
                if matches!(&value.origin, Origin::Declarer(it) if !it.skips()) {
                    declarer = Some(value);
                }
                walker.unit.dead
            });
            if truth == Some(!taken_when) {
                self.unit.may_have_returned = may_have_returned;
            }
            // `if claim { fail }` checks the opposite of its guard.
            let failure = self.unit.last_failure.take().filter(|site| *site >= first_site);
            if let Some(site) = failure.filter(|_| truth.is_none()) {
                let claim =
                    if taken_when { test.clone().negated(self.semantics) } else { test.clone() };
                self.qualify(site, &claim);
            }
        }
        self.note_gate(&test, condition.span, arms, span);
        let always_exits = match truth {
            Some(taken) if is_written_out => exits[usize::from(!taken)],
            // Exhaustive arms are often followed by a safeguard.
            _ => exits[0].and(exits[1]).map(|flaw| flaw.minor_if(true)),
        };
        always_exits.into_iter().for_each(|flaw| self.become_dead(flaw));
        // `condition ? test : test.skip` declares tests that run somewhere.
        declarer.unwrap_or_default()
    }

    /// Notes a branch that quietly passes over the test when something is missing.
    fn note_gate(&mut self, test: &Value<'t>, condition: Span, arms: [&'t Node; 2], span: Span) {
        let through = test.reference.callee().filter(|callee| {
            !test.is_probe() && !matches!(callee.root, Root::Unknown | Root::Variable)
        });
        if self.unit.closures > 0 || !(test.is_probe() || through.is_some()) {
            return;
        }
        let [missing, present] = if test.is_negated { arms } else { [arms[1], arms[0]] };
        let (exit, covers) = match self.quiet_exit(missing) {
            Some(exit) => (Some(exit), Span { start: span.start, end: u32::MAX }),
            None if missing.statements().iter().all(|it| self.is_inert(it)) => (None, present.span),
            None => return,
        };
        self.function_facts().gates.push(Gate { condition, exit, covers, through });
    }

    /// The `return` of an arm that does nothing else but log.
    fn quiet_exit(&self, arm: &Node) -> Option<Span> {
        let (last, others) = arm.statements().split_last()?;
        let Kind::Return(value) = &last.kind else { return None };
        (self.is_inert(value) && others.iter().all(|it| self.is_inert(it))).then_some(last.span)
    }

    /// Whether a statement does nothing that the outcome of a test could depend on.
    fn is_inert(&self, statement: &Node) -> bool {
        match &statement.kind {
            Kind::Nothing | Kind::Literal(_) | Kind::Name(_) => true,
            Kind::Block { statements, .. } => statements.iter().all(|it| self.is_inert(it)),
            Kind::Binding(binding) if binding.targets.is_empty() => self.is_inert(&binding.value),
            Kind::Binding(binding) => {
                matches!(binding.value.kind, Kind::Opaque(_)) && binding.declares
            }
            Kind::Call(call) => matches!(
                self.meaning_of(&call.callee),
                Some(
                    Meaning::Log | Meaning::Pure | Meaning::Same | Meaning::Pass | Meaning::Recover
                )
            ),
            _ => false,
        }
    }

    /// What a name means, without evaluating it.
    pub(super) fn meaning_of(&self, callee: &Node) -> Option<Meaning> {
        match self.dialect.lookup(&self.name_of(callee), &self.facts.imported_whole)? {
            Sense::Api { meaning, .. } => Some(meaning),
            Sense::Chain { .. } => None,
        }
    }

    pub(super) fn switch(&mut self, subject: &'t Node, arms: &'t [Node], usage: Usage) {
        self.eval(subject, Usage::Read);
        for arm in arms {
            let scope = self.scopes.open();
            self.eval(arm, usage);
            if !self.semantics.assignment_declares {
                self.scopes.close(scope);
            }
        }
    }

    pub(super) fn repetition(&mut self, each: &'t Loop, usage: Usage) {
        self.unit.does_work = true;
        let scope = self.scopes.open();
        let source = self.eval(&each.source, Usage::Kept);
        let is_never_true =
            self.eval(&each.condition, Usage::Read).truth(self.semantics) == Some(false);
        let is_empty = source.is_empty_collection();
        let item = Value { origin: Origin::Unknown, ..self.item_of(source) };
        self.declare_varying(&each.targets, &item);
        self.conditionally(|walker| {
            let unreachable =
                |obstacle, at: &Node| Flaw::because(FlawKind::Unreachable(obstacle), at.span);
            if is_empty {
                walker.become_dead(unreachable(Obstacle::EmptyLoop, &each.source));
            } else if is_never_true {
                walker.become_dead(unreachable(Obstacle::FalseCondition, &each.condition));
            }
            walker.eval(&each.body, if usage == Usage::Dropped { usage } else { Usage::Kept });
        });
        self.unit.last_failure = None;
        if !self.semantics.assignment_declares {
            self.scopes.close(scope);
        }
    }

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
        let first_site = self.unit.sites.len();
        // A manager that is a check, or might be one, probably expects its block to throw.
        let expects = self.unit.sites[before_manager..].iter().any(|site| match &site.action {
            Action::Call { callee, .. } => {
                crate::guesses::naming::promises_check(callee.name())
                    || callee.name().contains("aises")
            }
            action => matches!(action, Action::Check { .. }),
        });
        let outer = (self.unit.expects_exception, self.unit.dead);
        self.unit.expects_exception |= expects;
        let value = self.managed(manager, body, usage);
        // Any manager may catch what its block throws.
        let returns = body.statements().iter().any(|it| matches!(it.kind, Kind::Return(_)));
        self.unit.expects_exception = outer.0;
        if expects || !returns {
            self.unit.dead = outer.1;
        }
        if let Kind::Call(call) = &manager.kind
            && self.meaning_of(&call.callee) == Some(Meaning::Suppress)
        {
            let types = call.arguments.iter().map(|argument| &argument.value);
            let deliveries = self.caught_by(types.filter_map(Node::last_name));
            self.catch(first_site..self.unit.sites.len(), Catch { span: manager.span, deliveries });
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
            let deliveries = self.caught_by(types().chain(bare)) & !handled;
            handled |= deliveries;
            self.handler(handler);
            if types().any(|name| matches_any(&self.semantics.missing_errors, name))
                && let Some(exit) = self.quiet_exit(&handler.body)
            {
                let covers = Span { start: attempt.body.span.start, end: u32::MAX };
                let gate =
                    Gate { condition: handler.span, exit: Some(exit), covers, through: None };
                self.function_facts().gates.push(gate);
            }
            if self.drops_failure(&handler.body, handler.binding.as_deref())
                && !notes_success(attempt)
            {
                self.catch(guarded.clone(), Catch { span: handler.span, deliveries });
            }
        }
        self.conditionally(|walker| walker.eval(&attempt.otherwise, Usage::Dropped));
        self.eval(&attempt.finally, Usage::Dropped);
        self.unit.last_failure = None;
    }

    fn handler(&mut self, handler: &'t Handler) {
        let scope = self.scopes.open();
        if let Some(name) = &handler.binding {
            self.declare(name, Value::default());
        }
        self.conditionally(|walker| walker.eval(&handler.body, Usage::Dropped));
        if !self.semantics.assignment_declares {
            self.scopes.close(scope);
        }
    }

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

    pub(super) fn catch(&mut self, sites: std::ops::Range<usize>, catch: Catch) {
        if catch.deliveries != 0 {
            self.unit.sites[sites].iter_mut().for_each(|site| site.catches.push(catch));
        }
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

    /// Deferred code that recovers, and does nothing with what it recovered, drops later failures.
    pub(super) fn defer(&mut self, deferred: &'t Node) {
        self.eval(deferred, Usage::Awaited);
        if deferred.any(&mut |it| {
            matches!(it.kind, Kind::Await(_))
                || it.last_name().is_some_and(|it| it.contains("Wait"))
        }) {
            self.unit.last_call = u32::MAX;
        }
        let Kind::Call(call) = &deferred.kind else { return };
        let Kind::Function(closure) = &call.callee.kind else { return };
        let mut recovers = |node: &Node| matches!(&node.kind, Kind::Call(it) if self.meaning_of(&it.callee) == Some(Meaning::Recover));
        let mut has_effect = |node: &Node| match &node.kind {
            Kind::Binding(binding) => !binding.declares && !binding.targets.is_empty(),
            Kind::Call(_) => !self.is_inert(node),
            kind => matches!(kind, Kind::Store { .. } | Kind::Opaque(_)),
        };
        if self.unit.closures == 0
            && closure.body.any(&mut recovers)
            && !closure.body.any(&mut has_effect)
        {
            let catch = Catch { span: deferred.span, deliveries: Delivery::THROWN };
            self.unit.recovery.get_or_insert((self.unit.sites.len(), catch));
        }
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
