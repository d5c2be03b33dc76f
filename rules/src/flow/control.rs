//! Control flow: what can be reached.

use goesred_grammars::{Kind, Loop, Node, Operator, Span};

use super::Walker;
use super::parts::{Input, Lookup};
use super::unit::Unit;
use super::value::{Origin, Value};
use crate::model::*;
use crate::vocabulary::{Meaning, Sense};

/// The variables that CI services set.
const CI_VARIABLES: &[&str] = &["CI", "GITHUB_ACTIONS", "GITLAB_CI"];
/// Those that every login has, so that asking for one passes over nothing.
const LOGIN_VARIABLES: &[&str] = &["HOME", "USERPROFILE", "PATH"];

impl Unit<'_> {
    pub(super) fn become_dead(&mut self, flaw: Flaw) {
        if self.dead.is_none() {
            (self.dead, self.dead_at_depth) = (Some(flaw), self.conditions);
        }
    }

    pub(super) fn stop_here(&mut self, span: Span) {
        self.dependence.exit();
        self.become_dead(Flaw::because(FlawKind::Unreachable(Obstacle::Exit), span));
    }
}

impl<'t> Walker<'t> {
    pub(super) fn block(
        &mut self,
        statements: &'t [Node],
        yields: bool,
        usage: Usage,
    ) -> Value<'t> {
        let scope = self.scopes.open();
        let value = self.statements(statements, if yields { usage } else { Usage::Dropped });
        if !self.input.semantics.assignment_declares {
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
            self.statement(statement, Usage::Dropped);
        }
        self.statement(last, usage)
    }

    fn statement(&mut self, node: &'t Node, usage: Usage) -> Value<'t> {
        if !self.is_traced() || !self.unit.dependence.enter(node) {
            return self.eval(node, usage);
        }
        let value = self.eval(node, usage);
        self.toucher().touch_loose_names(node.span);
        let gives_value = match &node.kind {
            Kind::Return(given) => !given.is_nothing(),
            _ => usage == Usage::Returned,
        };
        if gives_value && self.unit.closures == 0 {
            self.unit.touch(Touch::Returned);
        }
        self.unit.dependence.leave();
        value
    }

    /// Walks code that may not run, and so cannot end what follows it.
    pub(super) fn conditionally<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.unit.dead, self.unit.dead_at_depth);
        let assumed = self.unit.guards.assumptions.len();
        self.unit.conditions += 1;
        let result = walk(self);
        self.unit.guards.assumptions.truncate(assumed);
        self.unit.conditions -= 1;
        (self.unit.dead, self.unit.dead_at_depth) = outer;
        result
    }

    pub(super) fn leave(&mut self, value: &'t Node, span: Span) {
        let returned = self.eval(value, Usage::Returned);
        if !value.is_nothing() {
            self.returned(&returned, value.span);
        }
        self.unit.may_have_returned |= self.unit.closures == 0;
        self.unit.stop_here(span);
    }

    /// Notes a value that the present function or closure gives to its caller.
    pub(super) fn returned(&mut self, value: &Value<'t>, span: Span) {
        self.mocks.hand_over(value);
        if let Origin::Chain(chain) = &value.origin {
            // A runner does nothing with an unfinished assertion that a test returns.
            if self.unit.closures == 0 && self.function_facts().declares(Role::Test) {
                return self.discard(value, span);
            }
            match self.unit.closures {
                0 => drop(self.finish_as_property(chain, span)),
                _ => self.discard_chain(chain, Some(Excuse::LeftOver), span),
            }
        }
        if self.unit.closures > 0 {
            return;
        }
        if let Origin::Closure { sites, .. } = &value.origin {
            let own = self.unit.sites.get_mut(sites.clone()).unwrap_or_default().iter_mut();
            own.filter(|it| span.contains(it.span)).for_each(|site| site.is_returned = true);
        }
        let is_flag = matches!(value.constant(), Some(super::value::Constant::Bool(_)));
        self.unit.does_work |=
            matches!(value.constant(), Some(super::value::Constant::Items { .. }));
        let question = value
            .reference
            .callee()
            .and_then(|it| self.input.guesses.named_like_a_question(it.name()));
        let facts = self.function_facts();
        facts.is_predicate = match value.is_comparison || is_flag {
            true => Some(Grounds::Proof),
            false => facts.is_predicate.or(question.map(Grounds::Guess)),
        };
        if !matches!(value.reference.root, Root::Unknown | Root::Variable) && !value.is_comparison {
            facts.result = Some(value.reference.clone());
        }
        if !value.is_constant() || self.unit.conditions > 0 || self.unit.may_have_returned {
            self.unit.last_wait = self.unit.last_wait.max(span.end);
            self.unit.add_site(span, Action::Result { is_comparison: value.is_comparison }, None);
        }
    }

    pub(super) fn branch(
        &mut self,
        condition: &'t Node,
        arms: [&'t Node; 2],
        span: Span,
        usage: Usage,
    ) -> Value<'t> {
        let answers = self.answers;
        let test = self.eval(condition, Usage::Read);
        let is_answer = self.answers > answers && !test.is_probe();
        self.unit.does_work |= !test.is_constant();
        let truth = test.truth(self.input.semantics);
        // A literal from elsewhere is the argument of a macro.
        let is_written_out =
            matches!(condition.kind, Kind::Literal(_)) && span.contains(condition.span);
        let mut exits = [None; 2];
        let mut sites = [0..0, 0..0];
        let mut skipping_arm = None;
        let mut fails = [false; 2];
        let mut declarer = None;
        for (index, (arm, taken_when)) in arms.into_iter().zip([true, false]).enumerate() {
            let first_site = self.unit.sites.len();
            let may_have_returned = self.unit.may_have_returned;
            exits[index] = self.conditionally(|walker| {
                if truth == Some(!taken_when) {
                    let kind = FlawKind::Unreachable(Obstacle::FalseCondition);
                    // A variable that switches code off is there to be switched.
                    let is_switch = !is_written_out;
                    let flaw = Flaw::because(kind, condition.span).resting_on(test.grounds);
                    walker.unit.become_dead(flaw.excused_if(is_switch, Excuse::Switch));
                }
                walker.assume(&test, taken_when);
                let value = walker.eval(arm, usage);
                walker.mocks.hand_over(&value);
                walker.recorder().record_choice(condition, &value, taken_when);
                if usage == Usage::Returned && !arm.is_nothing() && walker.unit.dead.is_none() {
                    walker.returned(&value, arm.span);
                }
                if matches!(&value.origin, Origin::Declarer(it) if !it.skips()) {
                    declarer = Some(value);
                }
                walker.unit.dead
            });
            sites[index] = first_site..self.unit.sites.len();
            if arm.statements().iter().any(|it| self.lookup().is_skip(it)) {
                skipping_arm = Some(index);
            }
            if truth == Some(!taken_when) {
                self.unit.may_have_returned = may_have_returned;
            }
            // `if claim { fail }` checks the opposite of its guard.
            let failure = self.unit.last_failure.take().filter(|site| *site >= first_site);
            fails[index] = failure.is_some();
            if let Some(site) = failure.filter(|_| truth.is_none()) {
                let claim = if taken_when {
                    test.clone().negated(self.input.semantics)
                } else {
                    test.clone()
                };
                self.unit.qualify(site, &claim);
            }
        }
        // Where it is a failure that something is there, the condition is the check.
        if !fails[usize::from(test.is_negated)] {
            self.note_gate(&test, condition, arms, span);
        }
        self.unit.operate(span);
        let leaves = exits.map(|exit| exit.is_some() && self.unit.dead.is_none());
        if is_answer && truth.is_none() && skipping_arm.is_none() {
            self.guard_arms(sites, leaves);
        }
        if leaves[0] != leaves[1] && arms[usize::from(leaves[0])].is_nothing() {
            self.assume(&test, leaves[1]);
        }
        // After `if found > LIMIT: skip()`, the opposite holds.
        if skipping_arm == Some(0) && arms[1].is_nothing() {
            self.assume(&test, false);
        }
        let always_exits = match truth {
            Some(taken) if is_written_out => exits[usize::from(!taken)],
            // Exhaustive arms are often followed by a safeguard.
            _ => exits[0].and(exits[1]).map(|flaw| flaw.excused(Excuse::Marker)),
        };
        always_exits.into_iter().for_each(|flaw| self.unit.become_dead(flaw));
        // `condition ? test : test.skip` declares tests that run somewhere.
        declarer.unwrap_or_default()
    }

    /// Notes a branch that quietly passes over the test when something is missing.
    fn note_gate(&mut self, test: &Value<'t>, condition: &Node, arms: [&'t Node; 2], span: Span) {
        let through = test.reference.callee().filter(|callee| {
            !test.is_probe() && !matches!(callee.root, Root::Unknown | Root::Variable)
        });
        if self.unit.closures > 0 || !(test.is_probe() || through.is_some()) {
            return;
        }
        let [missing, present] = if test.is_negated { arms } else { [arms[1], arms[0]] };
        let rest = Span { start: span.start, end: u32::MAX };
        let is_about = |variables: &[&str]| {
            let mut is_named = |node: &Node| {
                node.as_text().or(node.last_name()).is_some_and(|name| variables.contains(&name))
            };
            test.is_probe() && condition.any(&mut is_named)
        };
        let is_compound =
            matches!(condition.kind, Kind::Operator { operator: Operator::And | Operator::Or, .. });
        if is_about(LOGIN_VARIABLES) && !is_compound {
            return;
        }
        let (closes, exit, covers) =
            match (self.lookup().quiet_exit(missing), self.lookup().quiet_exit(present)) {
                (Some(exit), _) => (Closes::IfMissing, Some(exit), rest),
                (_, Some(exit)) if is_about(CI_VARIABLES) => (Closes::OnCi, Some(exit), rest),
                _ if missing.statements().iter().all(|it| self.lookup().is_inert(it)) => {
                    (Closes::IfMissing, None, present.span)
                }
                _ => return,
            };
        self.function_facts().gates.push(Gate {
            condition: condition.span,
            exit,
            covers,
            through,
            guess: test.grounds.guess(),
            closes,
        });
    }

    pub(super) fn switch(&mut self, subject: &'t Node, arms: &'t [Node], usage: Usage) {
        self.eval(subject, Usage::Read);
        for arm in arms {
            let scope = self.scopes.open();
            self.eval(arm, usage);
            if !self.input.semantics.assignment_declares {
                self.scopes.close(scope);
            }
        }
    }

    pub(super) fn repetition(&mut self, each: &'t Loop, usage: Usage) {
        self.unit.does_work = true;
        let scope = self.scopes.open();
        self.unit.guards.assumptions.clear();
        let answers = self.answers;
        let source = self.eval(&each.source, Usage::Kept);
        let is_answer = self.answers > answers && !source.is_written_out();
        let first_site = self.unit.sites.len();
        let is_never_true =
            self.eval(&each.condition, Usage::Read).truth(self.input.semantics) == Some(false);
        let is_empty = source.is_empty_collection();
        let item = Value { origin: Origin::Unknown, ..self.item_of(source) };
        self.declare_varying(&each.targets, &item);
        self.conditionally(|walker| {
            let unreachable =
                |obstacle, at: &Node| Flaw::because(FlawKind::Unreachable(obstacle), at.span);
            if is_empty {
                walker.unit.become_dead(unreachable(Obstacle::EmptyLoop, &each.source));
            } else if is_never_true {
                walker.unit.become_dead(unreachable(Obstacle::FalseCondition, &each.condition));
            }
            walker.eval(&each.body, if usage == Usage::Dropped { usage } else { Usage::Kept });
        });
        self.unit.last_failure = None;
        self.unit.operate(each.body.span);
        if self.input.only_waits(each) {
            self.unit.add_check(Grade::Implicit, Delivery::Record, each.condition.span);
        }
        if is_answer {
            self.unit.guard(first_site..self.unit.sites.len(), Guard::Answer);
        }
        if !self.input.semantics.assignment_declares {
            self.scopes.close(scope);
        }
    }
}

impl Lookup<'_, '_> {
    /// The `return` of an arm that does nothing else but log.
    pub(super) fn quiet_exit(&self, arm: &Node) -> Option<Span> {
        let (last, others) = arm.statements().split_last()?;
        let exit = match &last.kind {
            Kind::Return(value) if self.is_inert(value) => last.span,
            Kind::Block { .. } => self.quiet_exit(last)?,
            _ => return None,
        };
        others.iter().all(|it| self.is_inert(it)).then_some(exit)
    }

    /// Whether a statement does nothing that the outcome of a test could depend on.
    pub(super) fn is_inert(&self, statement: &Node) -> bool {
        match &statement.kind {
            Kind::Nothing | Kind::Literal(_) | Kind::Name(_) => true,
            Kind::Block { statements, .. } => statements.iter().all(|it| self.is_inert(it)),
            // The pattern of a `match` arm.
            Kind::Binding(binding)
                if binding.declares
                    && matches!(&binding.value.kind, Kind::Opaque(parts) if parts.is_empty() || !binding.targets.is_empty()) =>
            {
                true
            }
            Kind::Binding(binding) => binding.targets.is_empty() && self.is_inert(&binding.value),
            Kind::Call(call) => matches!(
                self.meaning_of(&call.callee),
                Some(
                    Meaning::Log | Meaning::Pure | Meaning::Same | Meaning::Pass | Meaning::Recover
                )
            ),
            _ => false,
        }
    }

    pub(super) fn is_skip(&self, statement: &Node) -> bool {
        match &statement.kind {
            Kind::Call(call) => self.meaning_of(&call.callee) == Some(Meaning::Skip),
            _ => false,
        }
    }

    /// What a name means, without evaluating it.
    pub(super) fn meaning_of(&self, callee: &Node) -> Option<Meaning> {
        match self.input.dialect.lookup(&self.name_of(callee), &self.facts.imported_whole)? {
            Sense::Api { meaning, .. } => Some(meaning),
            Sense::Chain { .. } => None,
        }
    }
}

impl Input<'_> {
    /// `for count.Load() != 3 { time.Sleep(…) }` ends at the runner's deadline if the effect never comes.
    fn only_waits(&self, each: &Loop) -> bool {
        let pauses = |statement: &Node| {
            let statement =
                if let Kind::Await(inner) = &statement.kind { inner } else { statement };
            matches!(&statement.kind, Kind::Call(call) if self.guesses.named_like_a_pause(call.callee.last_name().unwrap_or_default()))
        };
        let mut steps = Vec::new();
        flatten(&each.body, &mut steps);
        !matches!(each.condition.kind, Kind::Nothing | Kind::Literal(_))
            && !steps.is_empty()
            && steps.into_iter().all(pauses)
    }
}

fn flatten<'t>(node: &'t Node, steps: &mut Vec<&'t Node>) {
    match &node.kind {
        Kind::Block { statements, .. } | Kind::Group(statements) => {
            statements.iter().for_each(|statement| flatten(statement, steps));
        }
        Kind::Nothing => {}
        _ => steps.push(node),
    }
}
