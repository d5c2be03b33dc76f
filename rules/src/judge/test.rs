//! The checks of one test, as its runner hears of them.

use goesred_grammars::Span;

use super::Judge;
use super::provenance::Caller;
use super::steps::{Reached, Spot, Step};
use super::summary::Need;
use super::targets::Edge;
use crate::collect::Found;
use crate::model::*;
use crate::resolve::{Entity, Scope};

/// Past this many functions, or this far down, a function is summarised and not listed in full.
const MOST_LISTED: usize = 2_000;
const DEEPEST: usize = 16;

pub(super) struct Walk<'a, 'p> {
    judge: &'a Judge<'a, 'p>,
    pub found: &'a Found<'p>,
    pub scope: Scope<'p>,
    depth: Depth,
    pub checks: Vec<Reached<'p>>,
    /// The hooks that hold any of them.
    pub hooks: Vec<Scope<'p>>,
    /// Whether a decorator that may supply the whole body is applied to the test.
    pub is_wrapped: bool,
    skip: Option<Span>,
    /// The functions that are being listed, the outermost first.
    open: Vec<Scope<'p>>,
    listed: usize,
    /// Whether some function was summarised for want of room.
    pub is_abridged: bool,
}

impl<'a, 'p> Walk<'a, 'p> {
    pub fn new(judge: &'a Judge<'a, 'p>, found: &'a Found<'p>, depth: Depth) -> Self {
        let scope =
            Scope { function: found.function, this: found.class.or(found.function.class()) };
        let (checks, hooks, skip) = (Vec::new(), Vec::new(), found.skip);
        Walk {
            judge,
            found,
            scope,
            depth,
            checks,
            hooks,
            is_wrapped: false,
            skip,
            open: vec![scope],
            listed: 0,
            is_abridged: false,
        }
    }

    fn spot(&self, span: Span) -> Spot<'p> {
        Spot { path: self.scope.function.file.path, span }
    }

    pub fn live(&self) -> impl Iterator<Item = &Reached<'p>> {
        self.checks.iter().filter(|it| it.is_live())
    }

    /// The live checks that the product may decide. That an imported name exists is no such check
    /// beside one on the test's own values, as in `assert shop is not None; assert 1 + 1 == 2`.
    pub fn deciding(&self) -> impl Iterator<Item = &Reached<'p>> {
        let is_own = |check: &Reached| match check.flaw {
            None => !check.lead.may_be_product(),
            Some((flaw, _)) => flaw.kind == FlawKind::Constant && flaw.excuse.is_none(),
        };
        let has_own = self.checks.iter().any(is_own);
        self.live().filter(move |it| it.lead.may_be_product() && !(it.is_about_import && has_own))
    }

    /// The checks that the verdict and the notes go by.
    pub fn telling(&self) -> Vec<&Reached<'p>> {
        let deciding: Vec<&Reached> = self.deciding().collect();
        if deciding.is_empty() { self.live().collect() } else { deciding }
    }

    pub fn examine(&mut self) {
        let name = self.spot(self.found.name_span);
        self.checks
            .extend(self.found.outer_check.map(|it| Reached::new(name, it, Delivery::Record)));
        let mut steps = self.judge.steps(self.scope, Caller::Runner);
        steps.iter_mut().for_each(|step| self.apply_runner(step));
        let is_decided =
            self.depth == Depth::Verdict && steps.iter().any(|step| step.is_decisive(self.judge));
        let last = steps
            .iter()
            .rposition(|it| !matches!(it.site.action, Action::Call { usage: Usage::Passed, .. }));
        for (position, step) in steps.iter().enumerate() {
            match &step.site.action {
                Action::Check { grade, delivery } => {
                    self.checks.push(step.check(self.judge, *grade, *delivery))
                }
                Action::Result { .. } if self.found.returns_verdict => {
                    self.checks.push(step.check(self.judge, Grade::Incidental, Delivery::Record));
                }
                Action::Result { is_comparison: true } => {
                    self.add_discarded(step, Grounds::Proof, true)
                }
                Action::Result { .. } => {}
                Action::Call { callee, usage, .. } => {
                    if Some(position) == last && *usage == Usage::Dropped && step.is_plain() {
                        self.note_last_question(step, callee);
                    }
                    if !is_decided || self.may_matter(step, callee, *usage) {
                        self.call(step, callee, *usage);
                    }
                }
            }
        }
        self.hear();
        self.assume_wrapper(&steps);
        if self.depth == Depth::Full || !self.deciding().any(|it| it.grade == Grade::Strong) {
            self.add_hooks();
        }
    }

    /// What the runner, or the types that only collection can see, change about a site.
    fn apply_runner(&self, step: &mut Step<'p>) {
        let is_inside =
            |call: &&Span| call.contains(step.at.span) && call.start < step.at.span.start;
        let lost = self.found.unawaited.iter().find(is_inside).map(|call| {
            Flaw::because(FlawKind::Unawaited(Deferral::Promise), *call).excused(Excuse::Background)
        });
        step.flaw = step.flaw.or(lost);
    }

    /// What the runner makes of the checks, wherever they stand.
    fn hear(&mut self) {
        let (found, name) = (self.found, self.spot(self.found.name_span));
        for check in &mut self.checks {
            let is_heard = check.flaw.is_some_and(|(flaw, _)| match flaw.kind {
                FlawKind::Unawaited(Deferral::Matcher) => found.awaits_matchers,
                FlawKind::Unawaited(Deferral::Promise) => {
                    found.queues_callbacks && flaw.grounds != Grounds::Proof
                }
                FlawKind::Swallowed => {
                    found.records_failures
                        && matches!(check.grade, Grade::Strong | Grade::Weak | Grade::Mock)
                }
                _ => false,
            });
            if is_heard {
                check.flaw = None;
            }
            if let Some(lost) = found.lost.filter(|_| check.is_live()) {
                check.spoil(lost, name);
            }
        }
    }

    /// Beside a decisive check, a call matters only if it may be dead, or may skip the test.
    fn may_matter(&self, step: &Step<'p>, callee: &Reference, usage: Usage) -> bool {
        let is_async = self.scope.function.facts().modifiers.is_async;
        if !step.is_plain() || (is_async && usage == Usage::Dropped) {
            return true;
        }
        let is_local = match callee.root {
            Root::Function(_) | Root::Class(_) => true,
            Root::This => usage == Usage::Dropped,
            Root::Global => {
                usage == Usage::Dropped && callee.is_bare() && self.is_own_method(callee)
            }
            _ => false,
        };
        let does_more = |helper: &Scope<'p>| {
            let facts = helper.function.facts();
            facts.skip.is_some()
                || facts.modifiers.is_async
                || self.is_inner(*helper)
                || facts.sites.iter().any(|it| it.is_returned)
        };
        is_local
            && match self.judge.linker.resolve(self.scope, callee) {
                Entity::Functions(helpers) => helpers.iter().any(does_more),
                _ => callee.root != Root::This,
            }
    }

    fn is_own_method(&self, callee: &Reference) -> bool {
        let class = self.scope.function.class();
        class.is_some_and(|it| !it.facts().members.named(&callee.text).is_empty())
    }

    fn is_inner(&self, scope: Scope<'p>) -> bool {
        let test = self.found.function;
        scope.function.file == test.file && scope.function.enclosing().any(|outer| outer == test)
    }

    fn call(&mut self, step: &Step<'p>, callee: &Reference, usage: Usage) {
        // Handing on what a helper made does not run that helper's checks again.
        if usage == Usage::Passed && callee.callee().is_some() && step.flaw.is_some() {
            return;
        }
        let targets = self.judge.targets(self.scope, step.site);
        self.checks
            .extend(targets.check.map(|(grade, delivery)| step.check(self.judge, grade, delivery)));
        for edge in &targets.edges {
            let need = if self.depth == Depth::Full { Need::ALL } else { Need::ANY };
            let checks = self.behind(step, edge, need);
            let is_quiet = !checks.iter().any(Reached::is_live);
            self.checks
                .extend(checks.iter().filter_map(|check| step.carry(self.judge, edge, check)));
            if !edge.is_certain || !is_quiet || usage == Usage::Passed || self.is_inner(edge.to) {
                continue;
            }
            let facts = edge.to.function.facts();
            let always_runs =
                !step.site.is_conditional && step.flaw.is_none() && usage != Usage::Decorator;
            if facts.skip.is_some() && always_runs && !self.judge.nested.contains(&edge.to.function)
            {
                self.skip.get_or_insert(step.at.span);
            } else if let Some(grounds) = facts.is_predicate
                && checks.is_empty()
                && matches!(usage, Usage::Dropped | Usage::Awaited)
            {
                self.add_discarded(step, grounds, true);
            }
        }
    }

    /// The checks of the function that `edge` leads to: all of them if it is part of the test, or
    /// if every check is wanted, and otherwise one of each kind.
    fn behind(&mut self, step: &Step<'p>, edge: &Edge<'p>, need: Need) -> Vec<Reached<'p>> {
        let is_test = self.judge.nested.contains(&edge.to.function);
        if is_test && edge.to.function.facts().is_unused {
            return Vec::new();
        }
        let is_wanted = self.depth == Depth::Full || (self.is_inner(edge.to) && !is_test);
        let has_room = self.listed < MOST_LISTED && self.open.len() < DEEPEST;
        self.is_abridged |= self.listed == MOST_LISTED;
        if !is_wanted || !has_room || edge.guess.is_some() || self.open.contains(&edge.to) {
            let summary = self.judge.summary(edge.to, need.behind(step, edge));
            // A subtest reports its own faults.
            return summary.iter().filter(|it| !is_test || it.is_live()).cloned().collect();
        }
        self.listed += 1;
        self.open.push(edge.to);
        let mut body = self.judge.body(edge.to, Need::ALL);
        let need = need.behind(step, edge);
        for (inner, edge) in &body.calls {
            let checks = self.behind(inner, edge, need);
            body.checks
                .extend(checks.iter().filter_map(|check| inner.carry(self.judge, edge, check)));
        }
        self.open.pop();
        body.checks.sort_by_key(|it| it.via.last().unwrap_or(&it.at).span.start);
        body.checks
    }

    fn add_discarded(&mut self, step: &Step<'p>, grounds: Grounds, may_be_meant: bool) {
        let mut check = Reached::new(step.at, Grade::Strong, Delivery::Record);
        let flaw = Flaw::new(FlawKind::Discarded).resting_on(grounds);
        check.spoil(flaw.excused_if(may_be_meant, Excuse::ForEffect), step.at);
        self.checks.push(check);
    }

    /// A question to the product that ends a test has no effect that the test could look at.
    fn note_last_question(&mut self, step: &Step<'p>, callee: &Reference) {
        let guess =
            self.judge.guesses(self.scope.function.file).named_like_a_question(callee.name());
        let is_function = callee.root == Root::Module && !callee.text.contains('(');
        // A check that comes first may be an expectation that this call has to meet.
        let is_expected =
            |it: &Reached| !matches!(it.grade, Grade::Strong) || it.delivery == Delivery::Record;
        if guess.is_some()
            && is_function
            && !step.site.is_conditional
            && step.site.sequel == Sequel::Nothing
            && !step.site.expects_exception
            && !self.checks.iter().any(is_expected)
            && matches!(self.judge.linker.resolve(self.scope, callee), Entity::Production)
        {
            self.add_discarded(step, guess.into(), false);
        }
    }

    /// A decorator that cannot be followed may supply the body of an empty test.
    fn assume_wrapper(&mut self, steps: &[Step<'p>]) {
        let (file, facts) = (self.scope.function.file, self.scope.function.facts());
        if facts.does_work || !self.judge.lexicon(file).semantics.decorators_wrap {
            return;
        }
        let is_unknown = |step: &&Step<'p>| {
            let Action::Call { callee, usage: Usage::Decorator, .. } = &step.site.action else {
                return false;
            };
            let is_assumed = |it: &Scope<'p>| {
                self.judge
                    .summary(*it, Need::ALL)
                    .iter()
                    .any(|it| it.is_live() && it.grade.guess().is_some())
            };
            match self.judge.linker.resolve(self.scope, callee) {
                Entity::Functions(functions) => functions.iter().any(is_assumed),
                entity => !matches!(entity, Entity::Class(_)),
            }
        };
        let assumed =
            steps.iter().find(is_unknown).zip(self.judge.guesses(file).assume(Guess::OutOfSight));
        self.checks
            .extend(assumed.map(|(step, grade)| step.check(self.judge, grade, Delivery::Record)));
        let is_outer = |it: &Reached| it.at.span == self.found.name_span && it.via.is_empty();
        let is_wrapped = !self.live().all(is_outer);
        self.is_wrapped = is_wrapped;
    }

    fn add_hooks(&mut self) {
        for hook in self.judge.collector.hooks(self.judge.linker, self.found) {
            let checks = self.judge.checks_of_hook(hook);
            self.hooks.extend((!checks.is_empty()).then_some(hook));
            self.checks.extend(checks);
        }
    }

    /// Whether a place is in the test's own text.
    pub fn is_own(&self, spot: Spot) -> bool {
        let is_inside = self.scope.function.facts().span.to(self.found.span).contains(spot.span);
        spot.path == self.scope.function.file.path
            && (is_inside || spot.span == self.found.name_span)
    }

    /// The last place in the test's own text on the way to a check. A hook's has the test's name.
    pub fn nearest(&self, check: &Reached<'p>) -> Span {
        let way = check.via.iter().rev().chain([&check.at]);
        way.take_while(|it| self.is_own(**it)).last().map_or(self.found.name_span, |it| it.span)
    }

    /// The first such place.
    pub fn entry(&self, check: &Reached<'p>) -> Span {
        let first = *check.via.last().unwrap_or(&check.at);
        if self.is_own(first) { first.span } else { self.found.name_span }
    }

    pub fn basis(&self, check: &Reached<'p>) -> Basis {
        match check.grade {
            Grade::Assumed(_) => Basis::Assumed,
            _ if self.is_own(check.at) => Basis::Direct,
            _ => Basis::Helper,
        }
    }

    /// The live check that says the most, and is the nearest.
    pub fn witness(&self) -> Option<&Reached<'p>> {
        self.telling().into_iter().min_by_key(|it| (self.basis(it), it.grade, it.guard))
    }

    pub fn live_check(&self, check: &Reached<'p>) -> LiveCheck {
        let Reached { grade, guard, is_failure, .. } = *check;
        LiveCheck { span: self.nearest(check), grade, guard, is_failure }
    }

    /// What always skips the test. A skip that comes after a check leaves that check standing.
    pub fn skip(&self) -> Option<Span> {
        let name = self.scope.function.facts().name_span;
        let is_before = |check: &Reached<'p>, skip: Span| {
            check.grade.is_explicit()
                && self.is_own(check.at)
                && (name.start + 1..=skip.start).contains(&check.at.span.start)
                && check.at.span.end <= skip.start
        };
        self.skip.filter(|skip| !self.live().any(|check| is_before(check, *skip)))
    }
}
