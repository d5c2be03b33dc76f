//! The evaluator: what each site of a function does to the checks that are reached through it.

use std::cell::OnceCell;

use goesred_grammars::Span;
use rustc_hash::FxHashMap;

use super::Judge;
use super::provenance::{Caller, Traced};
use super::targets::{Edge, Passage};
use crate::model::*;
use crate::resolve::{Entity, Scope};

/// Past this many calls, the middle of the way to a check is not kept.
const LONGEST_WAY: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Spot<'p> {
    pub path: &'p str,
    pub span: Span,
}

impl Spot<'_> {
    fn place(self) -> Place {
        Place { path: self.path.to_owned(), span: self.span }
    }
}

/// A check, as some function that reaches it sees it.
#[derive(Clone, Debug)]
pub(super) struct Reached<'p> {
    pub at: Spot<'p>,
    /// The calls that lead to it, the innermost first.
    pub via: Vec<Spot<'p>>,
    pub grade: Grade,
    pub delivery: Delivery,
    /// Why it is dead, with the place where it became so.
    pub flaw: Option<(Flaw, Spot<'p>)>,
    pub guard: Guard,
    pub is_failure: bool,
    /// Whether it is in a closure that the function returns.
    pub is_returned: bool,
    /// Whether it may run after the function has gone on.
    pub runs_later: bool,
    /// Who can change the value that it looks at, as far as this function shows.
    pub lead: Lead,
    /// Whether the function's caller has a say in that value.
    pub has_caller: bool,
    pub is_about_import: bool,
}

impl<'p> Reached<'p> {
    pub fn new(at: Spot<'p>, grade: Grade, delivery: Delivery) -> Reached<'p> {
        let (via, guard) = (Vec::new(), Guard::None);
        Reached {
            at,
            via,
            grade,
            delivery,
            flaw: None,
            guard,
            is_failure: false,
            is_returned: false,
            runs_later: false,
            lead: Lead::Unknown,
            has_caller: false,
            is_about_import: false,
        }
    }

    pub fn is_live(&self) -> bool {
        self.flaw.is_none()
    }

    /// Makes it dead, unless the compiler makes it. The flaw that is nearest to the test stands.
    pub fn spoil(&mut self, flaw: Flaw, at: Spot<'p>) {
        if self.grade != Grade::Static {
            let excuse = self.flaw.and_then(|(earlier, _)| earlier.excuse);
            self.flaw = Some((flaw.resting_on(self.grade.guess()).excused(excuse), at));
        }
    }

    pub fn report(&self, from: Provenance) -> CheckReport {
        let dead = |(flaw, at): (Flaw, Spot)| Fate::Dead {
            why: flaw.kind.why(),
            cause: flaw.cause.map(|span| Spot { span, ..at }.place()),
            grounds: flaw.grounds,
            excuse: flaw.excuse.map(Excuse::why),
        };
        CheckReport {
            place: self.at.place(),
            via: self.via.iter().rev().map(|call| call.place()).collect(),
            grade: self.grade,
            fate: self.flaw.map_or(Fate::Live, dead),
            is_guarded: self.guard != Guard::None && !self.is_failure,
            from,
            way: Way::default(),
        }
    }
}

/// A site, with what the linker can add to the flow pass's view of it.
pub(super) struct Step<'p> {
    pub site: &'p Site,
    pub at: Spot<'p>,
    pub flaw: Option<Flaw>,
    /// The handlers around it that do drop what they catch.
    pub catches: Vec<Catch>,
    scope: Scope<'p>,
    caller: Caller,
    traced: OnceCell<Traced<'p>>,
}

impl<'p> Step<'p> {
    /// Whether nothing about it can make a check dead.
    pub fn is_plain(&self) -> bool {
        self.flaw.is_none() && self.catches.is_empty()
    }

    /// Whether it is a check that settles the verdict, and every note about what the checks say.
    pub fn is_decisive(&self, judge: &Judge<'_, 'p>) -> bool {
        matches!(self.site.action, Action::Check { grade: Grade::Strong, .. })
            && self.is_plain()
            && self.site.guard == Guard::None
            && !self.site.is_returned
            && !self.site.is_about_import
            && (self.traced(judge).lead.may_be_product() || self.traced(judge).has_caller)
    }

    /// Who can change what it looks at, or hands on. That is worked out once, and only on demand.
    pub fn traced(&self, judge: &Judge<'_, 'p>) -> Traced<'p> {
        *self.traced.get_or_init(|| judge.trace(self.scope, self.site, self.caller))
    }

    /// The check that this site is.
    pub fn check(&self, judge: &Judge<'_, 'p>, grade: Grade, delivery: Delivery) -> Reached<'p> {
        let Traced { lead, has_caller, .. } = self.traced(judge);
        let least = match grade {
            Grade::Static if self.site.names_its_types => Lead::Own,
            Grade::Static | Grade::Assumed(_) if self.site.is_check() => Lead::Unknown,
            // `verifyAll()` names no mock, so it is about those that were made elsewhere.
            Grade::Mock if lead == Lead::Own && !has_caller => Lead::Shared,
            _ => Lead::Own,
        };
        self.hinder(Reached {
            lead: if self.site.is_satisfied_by_test { Lead::Mock } else { lead.max(least) },
            has_caller: has_caller && !self.site.is_satisfied_by_test,
            is_about_import: self.site.is_about_import,
            is_failure: self.site.is_failure,
            ..Reached::new(self.at, grade, delivery)
        })
    }

    /// A check of the function that this site calls along `edge`, if it comes back that way.
    pub fn carry(
        &self,
        judge: &Judge<'_, 'p>,
        edge: &Edge<'p>,
        check: &Reached<'p>,
    ) -> Option<Reached<'p>> {
        let Action::Call { usage, .. } = self.site.action else { return None };
        let may_pass = match edge.passage {
            Passage::All => true,
            Passage::Explicit => check.grade.is_explicit(),
            Passage::Deliberate => check.grade.is_explicit() || check.grade.guess().is_some(),
        };
        let mut check = may_pass.then(|| check.clone())?;
        // Whoever is given a function or its result may well wait for it.
        let is_statement = matches!(usage, Usage::Dropped | Usage::Awaited | Usage::Returned);
        let sequel = if is_statement { self.site.sequel } else { Sequel::Callback };
        if let Some((Flaw { kind: FlawKind::Unawaited(deferral), .. }, _)) = check.flaw
            && (deferral.is_in_time(sequel) || !edge.is_certain)
        {
            check.flaw = None;
        }
        if let Some(guess) = edge.guess {
            if !check.is_live() {
                return None;
            }
            (check.grade, check.delivery) = (Grade::Assumed(guess), Delivery::Assertion);
        }
        if usage == Usage::Dropped && edge.is_certain && check.is_live() {
            let facts = edge.to.function.facts();
            let is_left_running = facts.modifiers.is_async
                && facts.declared().is_none()
                && !Deferral::Promise.is_in_time(sequel);
            if is_left_running {
                check.spoil(
                    Flaw::because(FlawKind::Unawaited(Deferral::Promise), self.at.span),
                    self.at,
                );
            } else if check.is_returned {
                check.spoil(Flaw::new(FlawKind::Unreachable(Obstacle::NeverCalled)), self.at);
            }
        }
        let is_plain_call = is_statement && edge.is_certain && !self.site.is_conditional;
        if check.lead < Lead::Product && (check.has_caller || !is_plain_call) {
            let call = self.traced(judge);
            let least = if edge.guess.is_some() { Lead::Unknown } else { Lead::Own };
            (check.lead, check.has_caller) =
                (check.lead.max(call.lead).max(least), call.has_caller);
        }
        check.runs_later |= usage == Usage::Passed;
        // What a helper goes by is as often what its caller expects as what the product gave.
        if check.guard == Guard::Answer {
            check.guard = Guard::None;
        }
        if check.via.len() == LONGEST_WAY {
            check.via.pop();
        }
        check.via.push(self.at);
        Some(self.hinder(check))
    }

    fn hinder(&self, mut check: Reached<'p>) -> Reached<'p> {
        check.guard = check.guard.max(self.site.guard);
        check.is_returned = self.site.is_returned;
        check.runs_later |= self.site.runs_later;
        let is_own = check.via.is_empty();
        let swallowed =
            self.catches.iter().find(|catch| catch.stops(check.delivery)).map(|catch| {
                // A call that captures a failure is often there to provoke one.
                Flaw::because(FlawKind::Swallowed, catch.span)
                    .resting_on(catch.grounds)
                    .excused_if(catch.skips, Excuse::Optional)
                    .excused_if(catch.span.contains(self.at.span), Excuse::ForEffect)
            });
        match (self.flaw, swallowed) {
            (Some(flaw), _) if is_own || check.is_live() => check.spoil(flaw, self.at),
            (None, Some(flaw)) if check.is_live() => check.spoil(flaw, self.at),
            _ => {}
        }
        check
    }
}

impl<'p> Judge<'_, 'p> {
    pub(super) fn steps(&self, scope: Scope<'p>, caller: Caller) -> Vec<Step<'p>> {
        let (sites, path) = (&scope.function.facts().sites, scope.function.file.path);
        let rescued = self.rescued(scope);
        let step = |site: &'p Site| Step {
            site,
            at: Spot { path, span: site.span },
            flaw: site
                .flaw
                .filter(|_| !self.is_queued(scope, site))
                .or_else(|| self.settle_doubt(scope, site.doubt.as_ref()?)),
            catches: site.catches.iter().filter(|it| !rescued[&it.span]).copied().collect(),
            scope,
            caller,
            traced: OnceCell::new(),
        };
        sites.iter().map(step).collect()
    }

    /// For each handler, whether something in it may check, so that it drops no failure after all.
    fn rescued(&self, scope: Scope<'p>) -> FxHashMap<Span, bool> {
        let sites = &scope.function.facts().sites;
        let mut rescued = FxHashMap::default();
        let mut in_order: Vec<&Site> = Vec::new();
        for catch in sites.iter().flat_map(|site| &site.catches) {
            if in_order.is_empty() {
                in_order.extend(sites);
                in_order.sort_by_key(|site| site.span.start);
            }
            rescued.entry(catch.span).or_insert_with(|| {
                let first = in_order.partition_point(|site| site.span.start < catch.span.start);
                let inside =
                    in_order[first..].iter().take_while(|it| it.span.start < catch.span.end);
                let is_guarded = |site: &Site| site.catches.iter().any(|it| it.span == catch.span);
                let mut inside =
                    inside.filter(|it| catch.span.contains(it.span) && !is_guarded(it));
                inside.any(|site| self.may_check(scope, site))
            });
        }
        rescued
    }

    fn may_check(&self, scope: Scope<'p>, site: &Site) -> bool {
        let targets = self.targets(scope, site);
        (site.is_check() && site.flaw.is_none())
            || targets.check.is_some()
            || targets.edges.iter().any(|edge| !edge.to.function.facts().sites.is_empty())
    }

    /// Whether a site is in a `then` of an unknown library, which may queue its callback for the runner.
    fn is_queued(&self, scope: Scope<'p>, site: &Site) -> bool {
        let Some(Doubt::Promise(object)) = site.doubt.as_deref() else { return false };
        site.flaw.is_some_and(|flaw| matches!(flaw.kind, FlawKind::Unawaited(_)))
            && matches!(self.linker.resolve(scope, object), Entity::Outside(name) if name.root == Root::Module)
    }

    fn settle_doubt(&self, scope: Scope<'p>, doubt: &Doubt) -> Option<Flaw> {
        let (Doubt::Truth(callee) | Doubt::Callback { callee, .. }) = doubt else {
            return None;
        };
        let Entity::Functions(functions) = self.linker.resolve(scope, callee) else { return None };
        let mut functions = functions.iter().map(|it| it.function.facts());
        // A decorator or an heir may do anything.
        let is_final = |it: &FunctionFacts| {
            it.name == callee.name() && it.attributes.is_empty() && !it.modifiers.is_abstract
        };
        match doubt {
            Doubt::Promise(_) => None,
            Doubt::Truth(_) => functions
                .all(|it| is_final(it) && it.modifiers.is_async)
                .then_some(Flaw::new(FlawKind::Constant)),
            Doubt::Callback { arguments, call, .. } => {
                let implicit_blocks = self.lexicon(scope.function.file).semantics.implicit_blocks;
                let ignores = |it: &FunctionFacts| {
                    is_final(it) && ignores_last(it, *arguments, implicit_blocks)
                };
                let flaw = Flaw::because(FlawKind::Unreachable(Obstacle::IgnoredCallback), *call);
                functions.all(ignores).then_some(flaw.excused(Excuse::ForEffect))
            }
        }
    }
}

/// Whether a function makes no use of the last of so many arguments.
fn ignores_last(function: &FunctionFacts, arguments: usize, implicit_blocks: bool) -> bool {
    let parameters = &function.parameters;
    if !implicit_blocks {
        return parameters.len() == arguments && parameters.last().is_some_and(|it| !it.is_used);
    }
    let passes_it_up = |site: &Site| matches!(&site.action, Action::Call { callee, .. } if callee.root == Root::Super);
    parameters.len() < arguments
        && !parameters.iter().any(|it| it.name.starts_with('&'))
        && !function.sites.iter().any(passes_it_up)
}
