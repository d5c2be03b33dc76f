//! The live checks that a helper can reach, through any number of further helpers.

use rustc_hash::FxHashMap;

use super::Judge;
use crate::model::*;
use crate::resolve::Scope;

/// What calling a function can do to the test that calls it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Summary {
    pub checks: Checks,
    /// Why a check in its own body cannot go red, if one cannot.
    pub flaw: Option<FlawKind>,
}

/// A way from one function to another, which only some checks come back along.
#[derive(Clone, Copy)]
pub(crate) struct Edge<'p> {
    pub to: Scope<'p>,
    pub lets_through: Checks,
    /// Whether it is only a guess that this is the function called.
    pub is_guess: bool,
}

impl Edge<'_> {
    pub fn carry(&self, checks: Checks) -> Checks {
        let carried = checks.and(self.lets_through);
        if self.is_guess && carried.any() {
            Checks::of(Grade::Assumed, Delivery::Assertion)
        } else {
            carried
        }
    }
}

impl<'p> Judge<'_, 'p> {
    /// Finds the functions that `start` reaches, then lets their checks flow back to a fixed
    /// point. Nothing recurses, so neither a long chain nor a cycle matters.
    pub fn summary(&self, start: Scope<'p>) -> Summary {
        if let Some(known) = self.summaries.borrow().get(&start) {
            return *known;
        }
        let mut found: FxHashMap<Scope, Summary> = FxHashMap::default();
        let mut callers: FxHashMap<Scope, Vec<(Scope, Edge)>> = FxHashMap::default();
        let mut unvisited = vec![start];
        let mut changed = Vec::new();
        while let Some(scope) = unvisited.pop() {
            if found.contains_key(&scope) {
                continue;
            }
            let known = self.summaries.borrow().get(&scope).copied();
            let (summary, edges) =
                known.map_or_else(|| self.own_summary(scope), |it| (it, Vec::new()));
            for edge in edges {
                callers.entry(edge.to).or_default().push((scope, edge));
                unvisited.push(edge.to);
            }
            found.insert(scope, summary);
            changed.push(scope);
        }
        while let Some(callee) = changed.pop() {
            let checks = found[&callee].checks;
            for (caller, edge) in callers.get(&callee).into_iter().flatten() {
                let summary = found.entry(*caller).or_default();
                if edge.carry(checks).without(summary.checks).any() {
                    summary.checks = summary.checks.or(edge.carry(checks));
                    changed.push(*caller);
                }
            }
        }
        let summary = found[&start];
        self.summaries.borrow_mut().extend(found);
        summary
    }

    /// A published test client or runner throws when it is misused, which checks no code.
    fn throws_on_misuse(&self, scope: Scope<'p>) -> bool {
        let file = scope.function.file;
        self.linker.context.modules(file.language).is_published(self.linker.context, file.path)
            && !crate::guesses::naming::promises_check(&scope.function.facts().name)
    }

    /// The checks in a function's own body, and the calls that could add to them.
    fn own_summary(&self, scope: Scope<'p>) -> (Summary, Vec<Edge<'p>>) {
        let facts = scope.function.facts();
        let sites = &facts.sites;
        // In a helper, any handler that calls something is given the benefit of the doubt.
        let escaping = |site: &Site| {
            let drops = |catch: &&Catch| !sites.iter().any(|it| catch.span.contains(it.span));
            match site.flaw.map(|flaw| flaw.kind) {
                None | Some(FlawKind::Unawaited(_)) => {
                    site.catches.iter().filter(drops).fold(Checks::ALL, Checks::past)
                }
                Some(_) => Checks::graded(Grade::Static),
            }
        };
        let mut summary = Summary::default();
        let is_abstract =
            facts.modifiers.is_abstract && crate::guesses::naming::promises_check(&facts.name);
        if is_abstract || asserts_no_exception(facts) {
            summary.checks = Checks::of(Grade::Assumed, Delivery::Assertion);
        }
        for site in sites {
            let Action::Check { grade, delivery } = site.action else { continue };
            if grade == Grade::Incidental && self.throws_on_misuse(scope) {
                continue;
            }
            let live = Checks::of(grade, delivery).and(escaping(site));
            summary.checks = summary.checks.or(live);
            if !live.any() && grade != Grade::Incidental {
                summary.flaw.get_or_insert(site.flaw.map_or(FlawKind::Swallowed, |flaw| flaw.kind));
            }
        }
        let mut edges = Vec::new();
        if summary.checks.and(Checks::graded(Grade::Strong)).any() {
            return (summary, edges);
        }
        for site in sites {
            let Action::Call { callee, .. } = &site.action else { continue };
            let (targets, escaping) = (self.targets(scope, site), escaping(site));
            let is_plumbing = targets.checks == Checks::of(Grade::Assumed, Delivery::Assertion)
                && !crate::guesses::naming::promises_check(callee.name())
                && self.throws_on_misuse(scope);
            if !is_plumbing {
                summary.checks = summary.checks.or(targets.checks.and(escaping));
            }
            let narrowed =
                |edge: Edge<'p>| Edge { lets_through: edge.lets_through.and(escaping), ..edge };
            edges.extend(targets.edges.into_iter().map(narrowed));
        }
        (summary, edges)
    }
}

/// Whether a helper that is named an assertion runs code and then only marks that it got there,
/// which is a hand-made `assertDoesNotThrow`.
fn asserts_no_exception(helper: &FunctionFacts) -> bool {
    let is_marker = |flaw: Flaw| flaw.kind == FlawKind::Constant && flaw.is_minor;
    let [before @ .., last] = &helper.sites[..] else { return false };
    last.flaw.is_some_and(is_marker)
        && before.iter().any(|it| matches!(it.action, Action::Call { .. }))
        && crate::guesses::naming::promises_assertion(&helper.name)
}
