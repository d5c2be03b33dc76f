//! Turns claims into check sites, and finds the claims that nothing real decides.

use goesred_grammars::{Node, Operator, Span};

use super::Walker;
use super::calls::Invocation;
use super::parts::Input;
use super::scope::VariableId;
use super::unit::Unit;
use super::value::{Constant, Hint, Origin, Value};
use crate::model::*;
use crate::vocabulary::{Meaning, Nature, Sense, Thrown, matches_any};

impl<'t> Unit<'t> {
    /// Notes that the checks from `first_site` on count only if `collector` reports them.
    pub(super) fn collect_softly(&mut self, collector: Option<VariableId>, first_site: usize) {
        let Some(collector) = collector else { return };
        self.unflushed.extend((first_site..self.sites.len()).map(|site| (site, collector)));
    }

    /// Weakens a check site by what is known of the claim that it makes.
    pub(super) fn qualify(&mut self, site: usize, claim: &Value<'t>) {
        match claim.origin {
            Origin::Reflexive { variable, holds: true } if !self.expects_exception => {
                self.self_comparisons.push((site, variable));
            }
            Origin::Existence { exists: true } => self.regrade(site, Grade::Weak),
            Origin::Echo => self.regrade(site, Grade::Mock),
            Origin::Mock { mock, part } => self.note_mock_check(site, mock, part),
            _ => {}
        }
    }

    pub(super) fn regrade(&mut self, site: usize, new: Grade) {
        if let Action::Check { grade, .. } = &mut self.sites[site].action {
            *grade = new;
        }
    }
}

impl<'t> Walker<'t> {
    /// Adds a check that is assumed to be in code which cannot be followed.
    pub(super) fn assume_check(&mut self, guess: Guess, delivery: Delivery, span: Span) {
        self.unit.does_work = true;
        if let Some(grade) = self.input.guesses.assume(guess) {
            self.unit.add_check(grade, delivery, span);
        }
    }

    /// Adds the check that `meaning` makes of `operands`.
    pub(super) fn assertion(
        &mut self,
        meaning: Meaning,
        is_negated: bool,
        operands: &[Value<'t>],
        delivery: Delivery,
        span: Span,
    ) {
        let null = || Value::from(Constant::Null);
        // What a handler caught is always there, so to deny that is to fail.
        let denies = matches!(meaning, Meaning::Absent | Meaning::Falsy) && !is_negated;
        let subject = operands.first().and_then(|it| it.variable);
        if denies && subject.is_some_and(|it| self.scopes.variables[it].is_caught) {
            return self.unit.fail(Grade::Strong, delivery, span);
        }
        let claim = match (meaning, operands) {
            (Meaning::Equal, [left, right, ..]) => {
                let operator = if is_negated { Operator::NotEqual } else { Operator::Equal };
                let claim = self.combine(operator, left.clone(), right.clone());
                return self.expect_true(&claim, delivery, span);
            }
            (Meaning::NotEqual, [_, _, ..]) => {
                return self.assertion(Meaning::Equal, !is_negated, operands, delivery, span);
            }
            (Meaning::Greater, [left, right, ..]) => self.ordered(Operator::Greater, left, right),
            (Meaning::AtLeast, [left, right, ..]) => {
                self.ordered(Operator::GreaterOrEqual, left, right)
            }
            (Meaning::Less, [left, right, ..]) => self.ordered(Operator::Less, left, right),
            (Meaning::AtMost, [left, right, ..]) => {
                self.ordered(Operator::LessOrEqual, left, right)
            }
            (Meaning::Wait, _) => {
                self.unit.add_check(Grade::Implicit, delivery, span);
                return;
            }
            (Meaning::Matches, _) => return self.matching(operands, delivery, span),
            (Meaning::Truthy, [claim, ..]) => claim.clone(),
            (Meaning::Falsy, [claim, ..]) => claim.clone().negated(self.input.semantics),
            (Meaning::Exists | Meaning::Defined, [it, ..]) => match self.lookup().nature(it) {
                Some((Nature::Nullable, grounds)) if meaning == Meaning::Defined => {
                    Value { grounds, ..Origin::Decided(true).into() }
                }
                _ => self.combine(Operator::NotEqual, it.clone(), null()),
            },
            (Meaning::Absent, [it, ..]) => self.combine(Operator::Equal, it.clone(), null()),
            (_, [_, ..]) if meaning.is_comparison() && self.are_settled(meaning, operands) => {
                Constant::Other.into()
            }
            _ if meaning.is_comparison() => {
                operands.iter().for_each(|operand| self.note_compared(operand));
                let shape = self.input.is_about_shape(meaning, operands);
                let shape = shape.then_some(Origin::Existence { exists: true });
                let operands: Vec<&Value> = operands.iter().collect();
                self.mocks.derived_from_mock(&operands).or(shape).unwrap_or_default().into()
            }
            (Meaning::Verify, _) => return self.mocker().verify(operands.first(), delivery, span),
            (Meaning::TypeCheck, _) => {
                self.unit.add_check(Grade::Static, Delivery::Record, span);
                return;
            }
            _ => Value::default(),
        };
        let claim = if is_negated { claim.negated(self.input.semantics) } else { claim };
        self.expect_true(&claim, delivery, span);
    }

    fn ordered(&mut self, operator: Operator, left: &Value<'t>, right: &Value<'t>) -> Value<'t> {
        self.combine(operator, left.clone(), right.clone())
    }

    /// Whether constants alone give the answer to a check or a question. Where classes are open,
    /// the product decides which methods even a literal has, as in `[].respond_to?(:crates)`.
    pub(super) fn are_settled(&mut self, meaning: Meaning, operands: &[Value<'t>]) -> bool {
        if self.input.semantics.open_classes
            && matches!(meaning, Meaning::HasShape | Meaning::IsShape)
        {
            self.unit.touch(Touch::Unknown);
            return false;
        }
        operands.iter().all(Value::is_constant)
    }

    /// `assertTrue(count, 3)`, whose second operand is taken for the message.
    pub(super) fn note_misplaced_expectation(&mut self, operands: &[Value<'t>], span: Span) {
        let [claim, message] = operands else { return };
        let is_number = matches!(message.constant(), Some(Constant::Number(_)));
        let is_open = self.lookup().certainty(claim).is_none() && !claim.is_comparison;
        if let Some(guess) = self.input.guesses.make(Guess::ExpectedAsMessage, is_number && is_open)
        {
            self.unit.add_dead_check(Flaw::new(FlawKind::Constant).resting_on(Some(guess)), span);
        }
    }

    /// `assertThat(x, is(1))` and its like, whose messages may stand first or last.
    fn matching(&mut self, operands: &[Value<'t>], delivery: Delivery, span: Span) {
        for pair in operands.windows(2) {
            if let Origin::Matcher { meaning, expected } = &pair[1].origin {
                let operands: Vec<Value> =
                    [&pair[0]].into_iter().chain(expected).cloned().collect();
                return self.assertion(*meaning, false, &operands, delivery, span);
            }
        }
        let is_flag =
            |it: &Value| matches!(it.constant(), Some(Constant::Bool(_))) || it.is_comparison;
        let claims: Vec<Value> =
            operands.iter().filter(|it| it.text().is_none()).cloned().collect();
        match &claims[..] {
            [claim] if is_flag(claim) => self.expect_true(claim, delivery, span),
            _ => {
                operands.iter().for_each(|operand| self.note_compared(operand));
                self.assertion(Meaning::Inspect, false, operands, delivery, span);
            }
        }
    }

    /// The variable that collects a soft assertion's failures, if the present function made it.
    pub(super) fn collector(&self, invocation: &Invocation<'t>) -> Option<VariableId> {
        self.made_here(invocation.receiver.as_ref()?)
    }

    /// The variable that holds an object, if the present function made it for itself.
    pub(super) fn made_here(&self, object: &Value<'t>) -> Option<VariableId> {
        let made = object.variable.filter(|_| object.is_constructed)?;
        let variable = &self.scopes.variables[made];
        (variable.owner == self.unit.id && !variable.is_shared).then_some(made)
    }

    /// Adds a check that `claim` holds.
    pub(super) fn expect_true(&mut self, claim: &Value<'t>, delivery: Delivery, span: Span) {
        let is_guarded = self.unit.conditions > 0 || self.unit.may_have_returned;
        if self.is_result_of_a_slip(claim) {
            return;
        }
        let (certainty, assumed) = (self.lookup().certainty(claim), self.assumed(claim));
        let constant = Flaw::new(FlawKind::Constant);
        let flaw = match certainty {
            Some((false, _)) => return self.unit.fail(Grade::Strong, delivery, span),
            _ if self.unit.expects_exception => None,
            None if assumed == Some(true) => Some(constant.excused(Excuse::Premise)),
            // In a branch, a constant of unknown truth may well be a fail marker.
            None if is_guarded || !claim.is_constant() => None,
            // In a branch or handler, `assert True` marks the expected path.
            _ if claim.is_constant() => {
                let is_marker = self.unit.conditions > self.unit.closures || self.unit.attempts > 0;
                let is_premise = self.unit.last_constant > span.start;
                let is_token = claim.constant() == Some(&Constant::Bool(true)) && !is_premise;
                Some(
                    Flaw { token: is_token.then(|| self.token(span)), ..constant }
                        .excused_if(is_marker, Excuse::Marker)
                        .excused_if(is_premise, Excuse::Premise),
                )
            }
            _ => {
                // That an object is there is often said only to start with.
                let is_premise = !matches!(claim.origin, Origin::Decided(_))
                    && claim.variable.is_some()
                    || claim.is_negated
                    || matches!(claim.hint, Hint::Is(Nature::Wildcard, _));
                let grounds = certainty.map_or(Grounds::Proof, |it| it.1);
                Some(constant.resting_on(grounds).excused_if(is_premise, Excuse::Premise))
            }
        };
        if let Some(flaw) = flaw {
            self.unit.add_dead_check(flaw, span);
            return;
        }
        let site = self.unit.add_traced_check(Grade::Strong, delivery, span);
        self.unit.sites[site].is_failure = assumed == Some(false);
        self.unit.sites[site].is_about_import = self.is_about_import(claim);
        if claim.hint == Hint::ByName && self.function_facts().modifiers.is_async {
            self.unit.sites[site].doubt =
                claim.reference.callee().map(|it| Box::new(Doubt::Truth(it)));
        }
        self.unit.qualify(site, claim);
    }

    /// `assert mock.called_once_with(1)` holds whatever happened, and the slip has been noted.
    fn is_result_of_a_slip(&self, claim: &Value<'t>) -> bool {
        let is_slip = |flaw: Flaw| flaw.kind == FlawKind::Incomplete;
        self.unit.sites.last().is_some_and(|site| site.flaw.is_some_and(is_slip))
            && !claim.is_negated
            && claim.reference.callee().is_some_and(|callee| {
                matches!(
                    self.input.dialect.exact(&callee, &[]),
                    Some(Sense::Api { meaning: Meaning::Incomplete, .. })
                )
            })
    }

    /// What a check of a bare literal at `span` stands for.
    fn token(&self, span: Span) -> Token {
        let has_message = span.of(self.input.text).contains(['"', '\'']);
        let is_wanted = self.input.semantics.runner_wants_assertion && self.unit.last_call > 0;
        if is_wanted && !has_message { Token::ForTheRunner } else { Token::Bare }
    }

    /// Whether a claim is only that an imported name exists, as in `assert shop is not None`.
    fn is_about_import(&self, claim: &Value<'t>) -> bool {
        let name = &claim.reference;
        let is_module = name.root == Root::Module && name.is_bare() && claim.variable.is_some();
        if !is_module && !matches!(claim.origin, Origin::Existence { exists: true }) {
            return false;
        }
        // After a call, `shop.cache` may be what that call made.
        let is_as_imported = self.answers == self.unit.answers_before
            || name.is_bare()
            || self
                .scopes
                .find(name.name())
                .is_some_and(|id| self.scopes.variables[id].value.reference == *name);
        let statement = self.unit.dependence.current();
        let touched = self.unit.touched.iter().rev().take_while(|(_, at)| *at == statement);
        let (mut has_import, mut has_state) = (false, false);
        for (touch, _) in touched {
            match touch {
                Touch::Name(name) if self.input.dialect.lookup(name, &[]).is_some() => {}
                // A type of the same package is known without an import.
                Touch::Name(name)
                    if name.root == Root::Module || name.text.starts_with(char::is_uppercase) =>
                {
                    has_import |= !self.input.dialect.lexicon.may_be_library(name);
                }
                Touch::Name(_) => has_state = true,
                Touch::Shared(_) | Touch::Unknown => has_state = true,
                _ => {}
            }
        }
        is_as_imported && has_import && !has_state && self.unit.dependence.has_only_names()
    }

    pub(super) fn throw(&mut self, thrown: &'t Node, span: Span) {
        let value = self.eval(thrown, Usage::Read);
        let name = value.reference.name();
        let is_skip = matches!(value.origin, Origin::Skip);
        let sense = self.input.dialect.exact(&value.reference, &self.facts.imported_whole);
        if matches!(sense, Some(Sense::Api { meaning: Meaning::Skip, .. })) {
            self.skip(span);
        } else if self.input.is_assertion_failure(name) {
            self.unit.fail(Grade::Strong, Delivery::Assertion, span);
        } else if self.input.guesses.named_like_a_failure(name).is_some() {
            self.unit.fail(Grade::Implicit, Delivery::Assertion, span);
        } else if !is_skip {
            self.unit.fail(Grade::Incidental, Delivery::Error, span);
        }
        self.unit.operate(span);
        if !is_skip {
            self.unit.stop_here(span);
        }
    }

    /// `value?`, or an `unwrap` of it.
    pub(super) fn propagate(&mut self, inner: &'t Node, span: Span, usage: Usage) -> Value<'t> {
        let inner_usage = if usage == Usage::Dropped { Usage::Awaited } else { Usage::Read };
        let value = self.eval(inner, inner_usage);
        let delivery = if self.unit.attempts > 0 { Delivery::Error } else { Delivery::Record };
        self.unit.unwrap(value, delivery, span)
    }

    /// `x == x` is a real check when the test is about the equality of `x`.
    pub(super) fn settle_self_comparisons(&mut self) {
        for (site, variable) in std::mem::take(&mut self.unit.self_comparisons) {
            let variable = &self.scopes.variables[variable];
            let title = &self.facts.functions[self.unit.id].name;
            let maker = variable.value.reference.callee().unwrap_or_default();
            // Each mention of a struct with no fields makes a new value of it.
            let is_unit_struct = self.input.semantics.struct_literals
                && matches!(variable.value.reference.root, Root::Class(_))
                && variable.value.reference.is_bare();
            let is_meant = variable.is_compared
                || variable.is_varied
                || variable.is_shared
                || variable.value.is_constructed
                || is_unit_struct
                || self.input.guesses.about_equality(title, variable.name, maker.name()).is_some();
            if !is_meant {
                self.unit.sites[site].flaw.get_or_insert(Flaw::new(FlawKind::SelfComparison));
            }
        }
    }

    /// A count of assertions makes each one that may not be reached a check, even `pass()`. By
    /// itself it checks nothing.
    pub(super) fn settle_plan(&mut self) {
        let Some(plan) = self.unit.plan else { return };
        self.function_facts().counts_assertions = true;
        let mut counts_something = self.unit.sites.len() == 1;
        for site in &mut self.unit.sites {
            let is_constant = site.flaw.is_some_and(|flaw| flaw.kind == FlawKind::Constant);
            let is_check = site.is_check();
            if is_constant && site.is_conditional {
                site.flaw = None;
            }
            site.flaw = site.flaw.map(|flaw| flaw.excused_if(is_constant, Excuse::Marker));
            counts_something |= is_check
                && (site.is_conditional || site.guard != Guard::None || !site.catches.is_empty());
            counts_something |= matches!(site.action, Action::Call { passes_handle: true, .. });
        }
        if !counts_something && self.unit.sites.iter().filter(|it| it.is_check()).count() > 1 {
            self.unit.sites[plan].action = Action::Result { is_comparison: false };
        }
    }
}

impl<'t> Unit<'t> {
    pub(super) fn add_check(&mut self, grade: Grade, delivery: Delivery, span: Span) -> usize {
        self.does_work = true;
        self.add_site(span, Action::Check { grade, delivery }, None)
    }

    /// Adds a check that nothing decides but its own statement, and all that this depends on.
    pub(super) fn add_traced_check(
        &mut self,
        grade: Grade,
        delivery: Delivery,
        span: Span,
    ) -> usize {
        let site = self.add_check(grade, delivery, span);
        self.sites[site].source = self.dependence.current();
        site
    }

    pub(super) fn add_dead_check(&mut self, flaw: Flaw, span: Span) -> usize {
        self.does_work = true;
        let action = Action::Check { grade: Grade::Strong, delivery: Delivery::Record };
        self.add_site(span, action, Some(flaw))
    }

    /// A check that fails whenever it is reached. One after an exit only marks that place.
    pub(super) fn fail(&mut self, grade: Grade, delivery: Delivery, span: Span) {
        // One that is thrown under no condition, for deferred code to recover, is the test's input.
        let is_provoked = self.recovery.is_some() && self.conditions == self.closures;
        if is_provoked && delivery != Delivery::Record {
            self.does_work = true;
            return;
        }
        // Under no condition, it is there for code that leaves in some way that is not modelled.
        let site = match self.is_unconditional() && self.attempts == 0 {
            true => self.add_check(grade, delivery, span),
            false => self.add_traced_check(grade, delivery, span),
        };
        let is_marker = self.conditions == self.dead_at_depth;
        let failure = &mut self.sites[site];
        failure.is_failure = true;
        failure.flaw = failure.flaw.map(|flaw| flaw.excused_if(is_marker, Excuse::Marker));
        self.last_failure = Some(site);
    }

    pub(super) fn unwrap(&mut self, value: Value<'t>, delivery: Delivery, span: Span) -> Value<'t> {
        if value.is_constant() {
            self.add_dead_check(Flaw::new(FlawKind::Constant).excused(Excuse::Optional), span);
            return Constant::Other.into();
        }
        if value.mock().is_none() && !matches!(value.origin, Origin::Skip) {
            self.add_traced_check(Grade::Incidental, delivery, span);
        }
        Value { pending: None, is_comparison: false, ..value.derived() }
    }
}

impl<'t> Input<'t> {
    /// Whether a check or a question is only about what sort of thing a value is.
    pub(super) fn is_about_shape(&self, meaning: Meaning, operands: &[Value<'t>]) -> bool {
        let is_several = |it: &Value| matches!(it.origin, Origin::Constant(Constant::Items { .. }));
        match (meaning, operands) {
            (Meaning::HasType | Meaning::IsType, [first, second, ..]) => {
                self.is_plain_type(first) || self.is_plain_type(second) || is_several(second)
            }
            (Meaning::HasShape | Meaning::IsShape, _) => operands.len() <= 2,
            (Meaning::Includes, [_, part]) => part.is_empty_collection(),
            _ => false,
        }
    }

    /// Whether a type is one that only a handler for failed assertions names.
    fn is_assertion_failure(&self, name: &str) -> bool {
        let names =
            |thrown| self.semantics.catches.get(&thrown).is_some_and(|it| matches_any(it, name));
        names(Thrown::Assertion)
            && !names(Thrown::Error)
            && !names(Thrown::Abort)
            && name != "Error"
    }
}
