//! Gives a collected test its verdict. Verdicts come from the facts alone, and never from findings.

mod summary;
mod targets;

use std::cell::RefCell;

use goesred_grammars::Span;
use rustc_hash::{FxHashMap, FxHashSet};
use summary::Summary;

use crate::collect::{Collector, Found};
use crate::model::*;
use crate::resolve::{Entity, FunctionRef, Linker, Scope};

/// Local functions that call one another deeper than this are summarised like helpers.
const DEEPEST_LOCAL_CALL: usize = 32;

/// Judges the tests that one file's collection found.
pub(crate) struct Judge<'a, 'p> {
    linker: &'a Linker<'a, 'p>,
    collector: &'static dyn Collector,
    /// The tests that are written inside other functions, which are not those functions' dead checks.
    nested: FxHashSet<FunctionRef<'p>>,
    summaries: RefCell<FxHashMap<Scope<'p>, Summary>>,
}

impl<'a, 'p> Judge<'a, 'p> {
    pub fn new(
        linker: &'a Linker<'a, 'p>,
        collector: &'static dyn Collector,
        found: &[Found<'p>],
    ) -> Self {
        let is_nested = |it: &FunctionRef| it.facts().is_unused || it.facts().declared().is_some();
        let nested = found.iter().map(|found| found.function).filter(is_nested).collect();
        Judge { linker, collector, nested, summaries: RefCell::default() }
    }

    pub fn judge<'f>(&self, found: &'f Found<'p>) -> Examined<'f> {
        let facts = found.function.facts();
        let declared = facts.declared();
        let is_pending = declared.is_some_and(|it| it.is_pending);
        let mut tally = Tally {
            judge: self,
            linker: self.linker,
            found,
            live: Vec::new(),
            dead: Vec::new(),
            visited: FxHashSet::default(),
            skip: found.skip,
            is_plain: facts.gates.is_empty()
                && facts.sites.iter().all(|site| site.flaw.is_none() && site.catches.is_empty()),
        };
        if matches!(found.status, Status::Runs) && !found.is_skipped && !is_pending {
            tally.examine();
        }
        // A skip that comes after a check leaves that check standing.
        let is_before = |skip: Span| {
            tally.live.iter().any(|it| {
                it.basis == Basis::Direct
                    && it.span.end <= skip.start
                    && it.checks.and(Checks::EXPLICIT).any()
                    && it.span.start > facts.name_span.start
            })
        };
        let skip = tally.skip.filter(|skip| !is_before(*skip));
        let is_empty = !facts.does_work && !tally.has_wrapper() && found.outer_check.is_none();
        let verdict = match found.status {
            Status::Runs if is_pending && !found.is_skipped => Verdict::Placeholder,
            Status::Runs if found.is_skipped || skip.is_some() => Verdict::Skipped,
            Status::Runs if is_empty => Verdict::Placeholder,
            Status::Runs if tally.live.is_empty() && !facts.does_work => Verdict::Checked,
            Status::Runs if tally.live.is_empty() => Verdict::Hollow,
            Status::Runs => Verdict::Checked,
            _ => Verdict::Uncollected,
        };
        let basis = tally.live.iter().map(|it| it.basis).min().unwrap_or(Basis::Assumed);
        let around = || [found.function].into_iter().chain(found.function.enclosing());
        Examined {
            name: &found.name,
            name_span: found.name_span,
            verdict,
            basis: (verdict == Verdict::Checked).then_some(basis),
            status: &found.status,
            is_pending,
            skip: skip.or_else(|| around().find_map(|it| it.facts().skip)),
            focus: around()
                .find_map(|it| it.facts().declared()?.focus)
                .filter(|_| found.honours_focus)
                .filter(|_| verdict < Verdict::Skipped),
            live: tally.live.iter().fold(Checks::NONE, |all, it| all.or(it.checks)),
            dead: if verdict <= Verdict::Hollow { tally.worth_reporting() } else { Vec::new() },
            gate: facts
                .gates
                .iter()
                .find(|gate| verdict == Verdict::Checked && tally.is_closed_by(gate)),
        }
    }
}

/// Whether a site calls something whose name starts with `verify` or `assert`.
fn verifies(site: &Site) -> bool {
    let is_named = |name: &str| name.starts_with("verify") || name.starts_with("assert");
    matches!(&site.action, Action::Call { callee, .. } if is_named(callee.name()))
}

struct LiveCheck {
    span: Span,
    /// The place in the test's own body that leads to it.
    entry: Span,
    checks: Checks,
    basis: Basis,
}

/// What stands between a local function and the runner.
#[derive(Clone, Default)]
struct Context {
    flaw: Option<Flaw>,
    catches: Vec<Catch>,
    entry: Option<Span>,
    depth: usize,
}

struct Tally<'a, 'p> {
    linker: &'a Linker<'a, 'p>,
    found: &'a Found<'p>,
    judge: &'a Judge<'a, 'p>,
    live: Vec<LiveCheck>,
    dead: Vec<DeadCheck>,
    visited: FxHashSet<(FunctionRef<'p>, bool, bool)>,
    skip: Option<Span>,
    /// Whether nothing in the test's own body is dead, caught or gated.
    is_plain: bool,
}

impl<'p> Tally<'_, 'p> {
    fn scope(&self) -> Scope<'p> {
        Scope {
            function: self.found.function,
            this: self.found.class.or(self.found.function.class()),
        }
    }

    fn examine(&mut self) {
        let name_span = self.found.name_span;
        if let Some((grade, basis)) = self.found.outer_check {
            self.live.push(LiveCheck {
                span: name_span,
                entry: name_span,
                checks: Checks::of(grade, Delivery::Record),
                basis,
            });
        }
        self.visit(self.scope(), &Context::default());
        if self.live.iter().any(|it| it.checks.and(Checks::graded(Grade::Strong)).any()) {
            return;
        }
        for hook in self.judge.collector.hooks(self.linker, self.found) {
            let all = self.judge.summary(hook).checks;
            let explicit = all.and(Checks::EXPLICIT);
            // Hooks call much that is out of sight, and only a plain name makes that a check.
            let is_assumed = !explicit.any() && hook.function.facts().sites.iter().any(verifies);
            let checks =
                if is_assumed { all.and(Checks::graded(Grade::Assumed)) } else { explicit };
            if checks.any() {
                self.live.push(LiveCheck {
                    span: name_span,
                    entry: name_span,
                    checks,
                    basis: if is_assumed { Basis::Assumed } else { Basis::Helper },
                });
            }
        }
    }

    fn visit(&mut self, scope: Scope<'p>, outer: &Context) {
        let facts = scope.function.facts();
        let is_strong =
            |site: &Site| matches!(site.action, Action::Check { grade: Grade::Strong, .. });
        let is_decided = facts
            .sites
            .iter()
            .any(|it| is_strong(it) && it.flaw.is_none() && it.catches.is_empty());
        for site in &facts.sites {
            let is_auto_awaited = |flaw: &Flaw| {
                self.found.awaits_matchers && flaw.kind == FlawKind::Unawaited(Deferral::Matcher)
            };
            let drops = |catch: &&Catch| !self.is_rescued(scope, catch);
            let lost = self
                .found
                .unawaited
                .iter()
                .find(|call| call.contains(site.span) && call.start < site.span.start);
            let lost = lost.map(|call| {
                Flaw::because(FlawKind::Unawaited(Deferral::Promise), *call).minor_if(true)
            });
            let context = Context {
                flaw: outer.flaw.or(site.flaw.filter(|flaw| !is_auto_awaited(flaw))).or(lost),
                catches: site.catches.iter().filter(drops).chain(&outer.catches).copied().collect(),
                entry: outer.entry.or(Some(site.span)),
                depth: outer.depth + 1,
            };
            match &site.action {
                Action::Check { grade, delivery } => {
                    self.add(site.span, Checks::of(*grade, *delivery), Basis::Direct, &context)
                }
                Action::Result { .. } if outer.depth > 0 => {}
                Action::Result { .. } if self.found.returns_verdict => {
                    self.add(
                        site.span,
                        Checks::of(Grade::Incidental, Delivery::Record),
                        Basis::Direct,
                        &context,
                    );
                }
                Action::Result { is_comparison: true } => {
                    self.add_dead(site.span, Flaw::new(FlawKind::Discarded).minor_if(true), false)
                }
                Action::Result { .. } => {}
                Action::Call { callee, .. } => {
                    // Beside a live check, a call into another file matters only if it may be dead.
                    let is_local =
                        matches!(callee.root, Root::Function(_) | Root::Class(_) | Root::This);
                    let may_be_dead = context.flaw.is_some()
                        || !context.catches.is_empty()
                        || facts.modifiers.is_async;
                    let may_matter = || is_local && !self.is_beside_the_point(scope, callee);
                    if !is_decided || may_be_dead || may_matter() {
                        self.visit_call(scope, site, context);
                    }
                }
            }
        }
    }

    /// Whether a sound call in a test that has a live check can change nothing. Following every
    /// helper of such tests would be most of the linker's work.
    fn is_beside_the_point(&self, scope: Scope<'p>, callee: &Reference) -> bool {
        let test = self.found.function;
        let only_checks = |helper: &Scope<'p>| {
            let facts = helper.function.facts();
            let is_inner = helper.function.enclosing().any(|outer| outer == test);
            facts.skip.is_none() && !facts.modifiers.is_async && !is_inner
        };
        self.is_plain
            && match self.linker.resolve(scope, callee) {
                Entity::Functions(helpers) => helpers.iter().all(only_checks),
                _ => callee.root == Root::This,
            }
    }

    fn visit_call(&mut self, scope: Scope<'p>, site: &Site, context: Context) {
        let Action::Call { callee: ref called, usage, .. } = site.action else { return };
        // Handing on what a helper made does not run that helper's checks again.
        if usage == Usage::Passed && called.callee().is_some() && context.flaw.is_some() {
            return;
        }
        let test = self.found.function;
        let targets = self.judge.targets(scope, site);
        self.add(site.span, targets.checks, Basis::Helper, &context);
        let is_certain = targets.edges.len() == 1;
        for edge in targets.edges {
            let (callee, facts) = (edge.to.function, edge.to.function.facts());
            let mut context = context.clone();
            // Not the maker of the object that is called, nor one of several candidates.
            let is_named =
                called.callee().is_none() && (called.is_bare() || called.name() == facts.name);
            let is_the_callee = is_certain && !edge.is_guess && is_named;
            if usage == Usage::Dropped
                && facts.modifiers.is_async
                && is_the_callee
                && facts.declared().is_none()
            {
                context.flaw.get_or_insert(Flaw::because(
                    FlawKind::Unawaited(Deferral::Promise),
                    site.span,
                ));
            }
            let is_inner =
                callee.file == test.file && callee.enclosing().any(|outer| outer == test);
            let is_test = self.judge.nested.contains(&callee);
            if is_test && facts.is_unused {
                continue;
            }
            if is_inner && !is_test && !edge.is_guess && context.depth < DEEPEST_LOCAL_CALL {
                if self.visited.insert((callee, context.flaw.is_some(), context.catches.is_empty()))
                {
                    self.visit(edge.to, &context);
                }
                continue;
            }
            let summary = self.judge.summary(edge.to);
            self.add(site.span, edge.carry(summary.checks), Basis::Helper, &context);
            if !is_the_callee || summary.checks.any() || usage == Usage::Passed {
                continue;
            }
            if facts.skip.is_some()
                && !is_test
                && !site.is_conditional
                && context.depth == 1
                && context.flaw.is_none()
                && usage != Usage::Decorator
            {
                self.skip.get_or_insert(site.span);
            } else if let Some(kind) = summary.flaw {
                self.add_dead(site.span, Flaw::new(kind).minor_if(true), true);
            } else if facts.is_predicate
                && context.depth == 1
                && matches!(usage, Usage::Dropped | Usage::Awaited)
            {
                self.add_dead(site.span, Flaw::new(FlawKind::Discarded).minor_if(true), false);
            }
        }
    }

    /// Whether something in a handler is a check, so that it does not drop the failure after all.
    fn is_rescued(&self, scope: Scope<'p>, catch: &Catch) -> bool {
        let sites = scope.function.facts().sites.iter();
        let is_guarded = |site: &Site| site.catches.iter().any(|it| it.span == catch.span);
        sites.filter(|site| catch.span.contains(site.span) && !is_guarded(site)).any(|site| {
            let targets = self.judge.targets(scope, site);
            matches!(site.action, Action::Check { .. }) && site.flaw.is_none()
                || targets.checks.any()
                || targets
                    .edges
                    .iter()
                    .any(|edge| edge.carry(self.judge.summary(edge.to).checks).any())
        })
    }

    fn add(&mut self, span: Span, checks: Checks, basis: Basis, context: &Context) {
        if !checks.any() {
            return;
        }
        let reachable =
            if context.flaw.is_some() { checks.and(Checks::graded(Grade::Static)) } else { checks };
        let live = context.catches.iter().fold(reachable, Checks::past);
        if live.any() {
            let is_assumed = !live.without(Checks::graded(Grade::Assumed)).any();
            let basis = if is_assumed { Basis::Assumed } else { basis };
            self.live.push(LiveCheck {
                span,
                entry: context.entry.unwrap_or(span),
                checks: live,
                basis,
            });
            return;
        }
        let handler = context.catches.iter().find(|catch| checks.past(catch) != checks);
        // A call that captures a failure is often there to provoke one.
        let swallowed = handler
            .map(|it| Flaw::because(FlawKind::Swallowed, it.span).minor_if(it.span.contains(span)));
        if let Some(flaw) = context.flaw.or(swallowed) {
            // A helper's call may be dead on purpose, where the test is about that helper failing.
            let is_doubtful = !checks.and(Checks::EXPLICIT).any()
                || (basis == Basis::Helper && flaw.kind == FlawKind::Swallowed);
            let is_captured = !is_doubtful && flaw.kind == FlawKind::Swallowed;
            let flaw = flaw.minor_if(is_doubtful);
            self.dead.push(DeadCheck { span, flaw, is_in_helper: false, is_captured });
        }
    }

    fn add_dead(&mut self, span: Span, flaw: Flaw, is_in_helper: bool) {
        self.dead.push(DeadCheck { span, flaw, is_in_helper, is_captured: false });
    }

    /// One dead check for each cause, leaving out those that some other path reaches.
    fn worth_reporting(&self) -> Vec<DeadCheck> {
        let live: FxHashSet<Span> = self.live.iter().map(|it| it.span).collect();
        let mut dead: Vec<DeadCheck> =
            self.dead.iter().filter(|it| !live.contains(&it.span)).copied().collect();
        if !live.is_empty() || dead.iter().any(|it| !it.flaw.is_minor) {
            // A failure is provoked for the test to look at its effect, which a hook does not do.
            let has_own = live.iter().any(|span| *span != self.found.name_span);
            dead.retain(|it| !it.flaw.is_minor || (it.is_captured && !has_own));
        }
        // Where the compiler makes the checks, code is often written to be compiled and not run.
        let has = |checks| {
            self.live.iter().any(|it| it.basis != Basis::Helper && it.checks.and(checks).any())
        };
        if has(Checks::graded(Grade::Static)) {
            dead.retain(|it| it.flaw.kind != FlawKind::Unreachable(Obstacle::NeverCalled));
        }
        // Around a parse error, nothing is certain.
        if has(Checks::of(Grade::Assumed, Delivery::Record)) {
            dead.clear();
        }
        dead.sort_by_key(|it| it.span);
        let mut causes = FxHashSet::default();
        // The matchers of one chain start at the same place.
        let start = |span: Span| Span { end: span.start, ..span };
        dead.retain(|it| causes.insert(it.flaw.cause.unwrap_or(start(it.span))));
        dead
    }

    fn is_closed_by(&self, gate: &Gate) -> bool {
        let reads_environment = |name| match self.linker.resolve(self.scope(), name) {
            Entity::Functions(found) => found.iter().all(|it| {
                let facts = it.function.facts();
                facts.reads_environment && facts.skip.is_none() && !facts.may_skip
            }),
            _ => false,
        };
        let explicit = self.live.iter().filter(|it| {
            it.checks.and(Checks::EXPLICIT).any() || !gate.condition.contains(it.entry)
        });
        let mut entries = explicit.map(|it| it.entry).peekable();
        !crate::guesses::naming::suggests_subprocess(&self.found.name)
            && entries.peek().is_some()
            && entries.all(|entry| gate.covers.contains(entry))
            && gate.through.as_ref().is_none_or(reads_environment)
    }

    /// Whether a decorator that may supply the whole body is applied to the test.
    fn has_wrapper(&self) -> bool {
        let file = self.found.function.file;
        let semantics = &self.linker.context.vocabulary.of(file.language).semantics;
        let is_unknown = |site: &Site| match &site.action {
            Action::Call { callee, usage: Usage::Decorator, .. } => {
                let may_check = |it: &Scope<'p>| {
                    self.judge.summary(*it).checks.and(Checks::graded(Grade::Assumed)).any()
                };
                let is_plain = match self.linker.resolve(self.scope(), callee) {
                    Entity::Functions(functions) => !functions.iter().any(may_check),
                    entity => matches!(entity, Entity::Class(_)),
                };
                !is_plain || self.live.iter().any(|it| it.span == site.span)
            }
            _ => false,
        };
        semantics.decorators_wrap && self.found.function.facts().sites.iter().any(is_unknown)
    }
}
