//! Turns claims into check sites, and finds the claims that nothing real decides.

use goesred_grammars::{Node, Operator, Span};

use super::Walker;
use super::calls::Invocation;
use super::scope::VariableId;
use super::value::{Constant, Origin, Value};
use crate::guesses::naming;
use crate::model::*;
use crate::vocabulary::{Meaning, Sense};

impl<'t> Walker<'t> {
    pub(super) fn add_check(&mut self, grade: Grade, delivery: Delivery, span: Span) -> usize {
        self.unit.does_work = true;
        self.add_site(span, Action::Check { grade, delivery }, None)
    }

    pub(super) fn add_dead_check(&mut self, flaw: Flaw, span: Span) -> usize {
        self.unit.does_work = true;
        let action = Action::Check { grade: Grade::Strong, delivery: Delivery::Record };
        self.add_site(span, action, Some(flaw))
    }

    /// Applies a binary operator other than `and` and `or`.
    pub(super) fn combine(
        &mut self,
        operator: Operator,
        left: Value<'t>,
        right: Value<'t>,
    ) -> Value<'t> {
        use Operator::*;
        let is_comparison = matches!(
            operator,
            Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | Test
        );
        // Some libraries overload the operator, as in `expect(x) == 1`.
        let asserts = left.variable.is_none()
            && left.reference.callee().is_some_and(|it| it.name() == "expect");
        let same = left.variable.filter(|_| left.variable == right.variable);
        if is_comparison && operator != Equal && (same.is_none() || operator != NotEqual) {
            self.note_compared(&left);
            self.note_compared(&right);
        }
        let value = match (left.constant(), right.constant(), same) {
            (Some(left), Some(right), _) => left.apply(operator, right).into(),
            (_, _, Some(variable)) if matches!(operator, Equal | NotEqual) => {
                Origin::Reflexive { variable, holds: operator == Equal }.into()
            }
            _ if operator == NotEqual => self.equality(left, right).negated(self.semantics),
            _ if operator == Equal => self.equality(left, right),
            _ if operator == Test && right.is_probe() && left.is_constant() => right,
            _ => self.derived_from_mock(&[&left, &right]).unwrap_or_default().into(),
        };
        Value { is_comparison: is_comparison && !asserts, variable: None, pending: None, ..value }
    }

    pub(super) fn note_compared(&mut self, value: &Value) {
        if let Some(variable) = value.variable {
            self.scopes.variables[variable].is_compared = true;
        }
    }

    fn equality(&mut self, left: Value<'t>, right: Value<'t>) -> Value<'t> {
        let (subject, other) = if left.is_constant() { (right, left) } else { (left, right) };
        if let Some(origin) = self.compared_with_mock(&subject, &other) {
            return origin.into();
        }
        match (&subject.origin, other.constant()) {
            (_, Some(Constant::Bool(true))) if subject.is_comparison => subject,
            (_, Some(Constant::Bool(false))) if subject.is_comparison => {
                subject.negated(self.semantics)
            }
            (Origin::Probe { fallback }, Some(constant)) => match constant {
                Constant::Null | Constant::Bool(false) => subject.negated(self.semantics),
                Constant::Text(text) if text.is_empty() || fallback.as_ref() == Some(constant) => {
                    subject.negated(self.semantics)
                }
                Constant::Text(text) if matches!(text.as_str(), "1" | "true") => subject,
                _ => Value::default(),
            },
            (_, Some(Constant::Null)) => Value {
                origin: Origin::Existence { exists: false },
                is_negated: !subject.is_negated,
                ..subject
            },
            _ => Value::default(),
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
        let claim = match (meaning, operands) {
            (Meaning::Equal, [left, right, ..]) => {
                let operator = if is_negated { Operator::NotEqual } else { Operator::Equal };
                let claim = self.combine(operator, left.clone(), right.clone());
                return self.expect_true(&claim, delivery, span);
            }
            (Meaning::NotEqual, [_, _, ..]) => {
                return self.assertion(Meaning::Equal, !is_negated, operands, delivery, span);
            }
            (Meaning::Matches, _) => return self.matching(operands, delivery, span),
            (Meaning::Truthy, [claim, ..]) => claim.clone(),
            (Meaning::Falsy, [claim, ..]) => claim.clone().negated(self.semantics),
            (Meaning::Exists, [it, ..]) => self.combine(Operator::NotEqual, it.clone(), null()),
            (Meaning::Absent, [it, ..]) => self.combine(Operator::Equal, it.clone(), null()),
            (Meaning::Check, [_, ..]) if operands.iter().all(Value::is_constant) => {
                Constant::Other.into()
            }
            (Meaning::Check, _) => {
                operands.iter().for_each(|operand| self.note_compared(operand));
                let operands: Vec<&Value> = operands.iter().collect();
                self.derived_from_mock(&operands).unwrap_or_default().into()
            }
            (Meaning::Verify, _) => return self.verify(operands.first(), delivery, span),
            (Meaning::TypeCheck, _) => {
                self.add_check(Grade::Static, Delivery::Record, span);
                return;
            }
            _ => Value::default(),
        };
        let claim = if is_negated { claim.negated(self.semantics) } else { claim };
        self.expect_true(&claim, delivery, span);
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
        let made = invocation.receiver.as_ref().filter(|it| it.is_constructed)?.variable?;
        let variable = &self.scopes.variables[made];
        (variable.owner == self.unit.id && !variable.is_shared).then_some(made)
    }

    /// Notes that the checks from `first_site` on count only if `collector` reports them.
    pub(super) fn collect_softly(&mut self, collector: Option<VariableId>, first_site: usize) {
        let Some(collector) = collector else { return };
        self.unit
            .unflushed
            .extend((first_site..self.unit.sites.len()).map(|site| (site, collector)));
    }

    /// Adds a check that `claim` holds.
    pub(super) fn expect_true(&mut self, claim: &Value<'t>, delivery: Delivery, span: Span) {
        let is_guarded = self.unit.conditions > 0 || self.unit.may_have_returned;
        match claim.truth(self.semantics) {
            Some(false) => return self.fail(Grade::Strong, delivery, span),
            // In a branch, a constant of unknown truth may well be a fail marker.
            None if is_guarded || !claim.is_constant() => {}
            // In a branch or handler, `assert True` marks the expected path.
            _ if !self.unit.expects_exception => {
                let is_marker = self.unit.conditions > self.unit.closures || self.unit.attempts > 0;
                // Beside a real check, one on the test's own variables states its premise.
                let is_premise = self.unit.last_constant > span.start;
                self.add_dead_check(
                    Flaw::new(FlawKind::Constant).minor_if(is_marker || is_premise),
                    span,
                );
                return;
            }
            _ => {}
        }
        let site = self.add_check(Grade::Strong, delivery, span);
        self.qualify(site, claim);
    }

    /// Weakens a check site by what is known of the claim that it makes.
    pub(super) fn qualify(&mut self, site: usize, claim: &Value<'t>) {
        match claim.origin {
            Origin::Reflexive { variable, holds: true } if !self.unit.expects_exception => {
                self.unit.self_comparisons.push((site, variable));
            }
            Origin::Existence { exists: true } => self.regrade(site, Grade::Weak),
            Origin::Echo => self.regrade(site, Grade::Mock),
            Origin::Mock { mock, part } => self.note_mock_check(site, mock, part),
            _ => {}
        }
    }

    pub(super) fn regrade(&mut self, site: usize, new: Grade) {
        if let Action::Check { grade, .. } = &mut self.unit.sites[site].action {
            *grade = new;
        }
    }

    /// A check that fails whenever it is reached. One after an exit only marks that place.
    pub(super) fn fail(&mut self, grade: Grade, delivery: Delivery, span: Span) {
        // One that is thrown under no condition, for deferred code to recover, is the test's input.
        let is_provoked =
            self.unit.recovery.is_some() && self.unit.conditions == self.unit.closures;
        if is_provoked && delivery != Delivery::Record {
            self.unit.does_work = true;
            return;
        }
        let site = self.add_check(grade, delivery, span);
        if let Some(flaw) = &mut self.unit.sites[site].flaw {
            flaw.is_minor |= self.unit.conditions == self.unit.dead_at_depth;
        }
        self.unit.last_failure = Some(site);
    }

    pub(super) fn throw(&mut self, thrown: &'t Node, span: Span) {
        let value = self.eval(thrown, Usage::Read);
        let name = value.reference.name();
        let is_skip = matches!(value.origin, Origin::Skip);
        let sense = self.dialect.exact(&value.reference, &self.facts.imported_whole);
        if matches!(sense, Some(Sense::Api { meaning: Meaning::Skip, .. })) {
            self.skip(span);
        } else if name.contains("Assertion") || name.contains("ailure") {
            self.fail(Grade::Strong, Delivery::Assertion, span);
        } else if !is_skip {
            self.fail(Grade::Incidental, Delivery::Error, span);
        }
        if !is_skip {
            self.stop_here(span);
        }
    }

    /// `value?`, or an `unwrap` of it.
    pub(super) fn propagate(&mut self, inner: &'t Node, span: Span, usage: Usage) -> Value<'t> {
        let inner_usage = if usage == Usage::Dropped { Usage::Awaited } else { Usage::Read };
        let value = self.eval(inner, inner_usage);
        let delivery = if self.unit.attempts > 0 { Delivery::Error } else { Delivery::Record };
        self.unwrap(value, delivery, span)
    }

    pub(super) fn unwrap(&mut self, value: Value<'t>, delivery: Delivery, span: Span) -> Value<'t> {
        if value.is_constant() {
            self.add_dead_check(Flaw::new(FlawKind::Constant).minor_if(true), span);
            return Constant::Other.into();
        }
        if value.mock().is_none() && !matches!(value.origin, Origin::Skip) {
            self.add_check(Grade::Incidental, delivery, span);
        }
        Value { variable: None, pending: None, is_comparison: false, ..value }
    }

    /// Notes what is lost when a value is thrown away.
    pub(super) fn discard(&mut self, value: &Value<'t>, span: Span) {
        if let Some(pending) = &value.pending {
            self.abandon(pending, span);
        }
        if let Origin::Chain(chain) = &value.origin {
            if self.finish_as_property(chain, span).is_none() && !chain.has_asserted {
                // Building the subject may be what is expected to throw.
                // Or the subject is an assertion itself, and only the wrapping is idle.
                let inside = self.unit.sites.iter().rev().take_while(|it| span.contains(it.span));
                let wraps_check = { inside }.any(|it| matches!(it.action, Action::Check { .. }));
                let flaw = Flaw::new(FlawKind::Incomplete)
                    .minor_if(self.unit.expects_exception || wraps_check);
                self.add_dead_check(flaw, span);
            }
        } else if value.is_comparison && !self.unit.expects_exception {
            // In a callback or a `try`, a comparison may be there to raise.
            let in_local_function = self.is_in_local_function();
            let may_raise = self.unit.closures > 0 || self.unit.attempts > 0 || in_local_function;
            let is_call = value.reference.callee().is_some();
            // Before the first check, one of plain names may be there for an operator's effect.
            let is_check = |site: &Site| matches!(site.action, Action::Check { .. });
            let is_set_up =
                self.unit.last_call <= span.start && !self.unit.sites.iter().rev().any(is_check);
            let is_excused = may_raise || is_call || is_set_up || self.shows_its_value(span);
            self.add_dead_check(Flaw::new(FlawKind::Discarded).minor_if(is_excused), span);
        }
    }

    /// Whether a statement is an example for a reader, as in `a == b; // true`.
    fn shows_its_value(&self, statement: Span) -> bool {
        let next = self.comments.partition_point(|comment| comment.start < statement.end);
        self.comments.get(next).is_some_and(|comment| {
            let between = Span { start: statement.end, end: comment.start }.of(self.text);
            let said =
                comment.of(self.text).trim_start_matches(['/', '#', '=', '>', ' ']).trim_end();
            between.trim_start_matches([';', ' ', '\t']).is_empty()
                && ["true", "false"].iter().any(|it| said.eq_ignore_ascii_case(it))
        })
    }

    /// `_ = a == b` says that the result is not wanted.
    pub(super) fn excuse_deliberate_discards(&mut self, first_site: usize) {
        for flaw in self.unit.sites[first_site..].iter_mut().flat_map(|site| &mut site.flaw) {
            flaw.is_minor |= matches!(flaw.kind, FlawKind::Discarded | FlawKind::Unawaited(_));
        }
    }

    /// An assertion method that is named as a statement and never called.
    pub(super) fn uncalled(&mut self, value: &Value<'t>, span: Span) {
        use Meaning::*;
        let sense = self.dialect.exact(&value.reference, &self.facts.imported_whole);
        match sense {
            _ if value.reference.is_bare() || self.unit.expects_exception => {}
            Some(Sense::Api {
                meaning:
                    Equal | NotEqual | Truthy | Falsy | Exists | Absent | Check | Verify | Incomplete
                    | Fail,
                ..
            }) => drop(self.add_dead_check(Flaw::new(FlawKind::Incomplete), span)),
            // A property may run code, and that code may check.
            _ => drop(self.add_call(value.reference.clone(), Usage::Passed, span)),
        }
    }

    /// `x == x` is a real check when the test is about the equality of `x`.
    pub(super) fn settle_self_comparisons(&mut self) {
        if self.unit.self_comparisons.is_empty() {
            return;
        }
        let title = self.function_facts().name.to_lowercase();
        let is_about_equality =
            ["reflexiv", "_nan", "identity", "hash", "_eq_", "equality", "__eq"]
                .iter()
                .any(|word| title.contains(word))
                || title.ends_with("_eq")
                || title.trim_start_matches("test").starts_with("equals") && !title.contains(' ')
                || self.function_facts().name.contains("NaN");
        for (site, variable) in std::mem::take(&mut self.unit.self_comparisons) {
            let variable = &self.scopes.variables[variable];
            // A factory is as good as a constructor in a test that says it is about being equal.
            let is_made = variable.value.reference.callee().is_some_and(|maker| {
                naming::starts_with_word(maker.name(), &["make", "create", "new"])
            });
            let is_meant = (is_made && title.contains("equals")) || variable.is_compared
                || variable.is_varied
                || variable.is_shared
                // Only a floating-point number can differ from itself.
                || naming::has_word(variable.name, &["nan", "na", "inf"])
                || variable.value.is_constructed;
            if !is_meant && !is_about_equality {
                self.unit.sites[site].flaw.get_or_insert(Flaw::new(FlawKind::SelfComparison));
            }
        }
    }

    /// A count of assertions makes each one that may not be reached a check, even `pass()`. By
    /// itself it checks nothing.
    pub(super) fn settle_plan(&mut self) {
        let Some(plan) = self.unit.plan else { return };
        let mut counts_something = self.unit.sites.len() == 1;
        for site in &mut self.unit.sites {
            let is_constant = site.flaw.is_some_and(|flaw| flaw.kind == FlawKind::Constant);
            let is_check = matches!(site.action, Action::Check { .. });
            if is_constant && site.is_conditional {
                site.flaw = None;
            }
            site.flaw = site.flaw.map(|flaw| flaw.minor_if(is_constant));
            counts_something |= is_check && (site.is_conditional || !site.catches.is_empty());
            counts_something |= matches!(site.action, Action::Call { passes_handle: true, .. });
        }
        let is_check = |site: &&Site| matches!(site.action, Action::Check { .. });
        if !counts_something && self.unit.sites.iter().filter(is_check).count() > 1 {
            self.unit.sites[plan].action = Action::Result { is_comparison: false };
        }
    }
}
