//! One check of each kind that a helper can reach, through any number of further helpers.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Judge;
use super::kept::Kept;
use super::provenance::Caller;
use super::steps::{Reached, Spot, Step};
use super::targets::{Edge, Passage};
use crate::model::*;
use crate::resolve::{FunctionRef, Linker, Scope};

/// A helper that reaches more functions than this is not worked out again for each file.
const MOST_FOR_ONE_FILE: usize = 100;

/// How much a caller must know of a helper.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Need {
    amount: Amount,
    edges: Edges,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Amount {
    /// One decisive check is enough. Following every call would be most of the linker's work.
    Any,
    /// A handler is waiting, which only some kinds of check get past.
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Edges {
    /// A guessed edge gives only assumed checks, which would not get back to the caller.
    Known,
    Guessed,
}

impl Need {
    pub const ANY: Need = Need { amount: Amount::Any, edges: Edges::Guessed };
    pub const ALL: Need = Need { amount: Amount::All, edges: Edges::Guessed };

    /// What is needed of the function that `step` calls along `edge`.
    pub fn behind(self, step: &Step, edge: &Edge) -> Need {
        Need {
            amount: if step.catches.is_empty() { self.amount } else { Amount::All },
            edges: if edge.passage == Passage::Explicit { Edges::Known } else { self.edges },
        }
    }
}

type Node<'p> = (Scope<'p>, Need);

/// What a function holds itself, and the calls that could add to that.
pub(super) struct Body<'p> {
    pub checks: Vec<Reached<'p>>,
    pub calls: Vec<(Rc<Step<'p>>, Edge<'p>)>,
}

/// Adds `check` if it is the first of its kind, or nearer than the one that stands for that kind.
/// The choice does not depend on the order in which they come.
fn offer<'p>(summary: &mut Vec<Reached<'p>>, check: Reached<'p>) -> bool {
    let kind = |it: &Reached| {
        let flaw = it.flaw.map(|(flaw, _)| (flaw.kind, flaw.grounds));
        let provenance = (it.lead, it.has_caller, it.is_about_import);
        (
            flaw,
            it.grade,
            it.delivery,
            it.guard,
            it.is_failure,
            it.is_returned,
            it.runs_later,
            provenance,
        )
    };
    let is_nearer = |known: &Reached<'p>| {
        let way = check.via.len().cmp(&known.via.len());
        way.then_with(|| check.via.iter().rev().cmp(known.via.iter().rev()))
            .then(check.at.cmp(&known.at))
            .is_lt()
    };
    match summary.binary_search_by_key(&kind(&check), kind) {
        Ok(at) if is_nearer(&summary[at]) => summary[at] = check,
        Ok(_) => return false,
        Err(at) => summary.insert(at, check),
    }
    true
}

impl<'p> Judge<'_, 'p> {
    pub(super) fn summary(&self, start: Scope<'p>, need: Need) -> Rc<[Reached<'p>]> {
        let is_shareable = start == Scope::from(start.function);
        let most = if is_shareable { MOST_FOR_ONE_FILE } else { usize::MAX };
        self.summarise(start, need, most).unwrap_or_else(|| self.shared_summary(start, need))
    }

    /// Whether a function holds a check, or calls one that does.
    pub fn reaches_a_check(&self, function: FunctionRef<'p>) -> bool {
        !self.summary(function.into(), Need::ANY).is_empty()
    }

    /// Summarises every function of `start`'s file, once for all the files that use it.
    fn shared_summary(&self, start: Scope<'p>, need: Need) -> Rc<[Reached<'p>]> {
        let (context, file) = (self.linker.context, start.function.file);
        let key = format!("{need:?} {:p} {}", file.facts, file.path);
        let table = context.memo(&key, || {
            // What this file's judge remembers would hide reads from the record.
            let linker = Linker::new(context);
            let judge = Judge::new(&linker, self.collector, &[], Depth::Verdict);
            let keep = |function: FunctionRef<'p>| {
                let summary =
                    judge.summarise(function.into(), need, usize::MAX).unwrap_or_default();
                Vec::from_iter(summary.iter().map(Kept::of))
            };
            Vec::from_iter(FunctionRef::all_in(file).map(keep))
        });
        let summary: Rc<[_]> =
            table[start.function.id].iter().map(|it| it.restored(context)).collect();
        self.summaries.borrow_mut().insert((start, need), summary.clone());
        summary
    }

    /// Finds the functions that `start` reaches, unless they are more than `most`, then lets their
    /// checks flow back to a fixed point. Nothing recurses, so neither a long chain nor a cycle matters.
    fn summarise(&self, start: Scope<'p>, need: Need, most: usize) -> Option<Rc<[Reached<'p>]>> {
        if let Some(known) = self.summaries.borrow().get(&(start, need)) {
            return Some(known.clone());
        }
        let mut found: FxHashMap<Node, Vec<Reached>> = FxHashMap::default();
        let mut callers: FxHashMap<Node, Vec<(Node, Rc<Step>, Edge)>> = FxHashMap::default();
        let (mut unvisited, mut changed) = (vec![(start, need)], Vec::new());
        while let Some(node) = unvisited.pop() {
            if found.contains_key(&node) {
                continue;
            }
            if found.len() == most {
                return None;
            }
            let mut summary = Vec::new();
            let known = self.summaries.borrow().get(&node).cloned();
            if let Some(known) = known {
                summary.extend_from_slice(&known);
            } else {
                let body = self.body(node.0, node.1);
                body.checks.into_iter().for_each(|check| _ = offer(&mut summary, check));
                for (step, edge) in body.calls {
                    let callee = (edge.to, node.1.behind(&step, &edge));
                    callers.entry(callee).or_default().push((node, step, edge));
                    unvisited.push(callee);
                }
            }
            changed.extend((!summary.is_empty()).then_some(node));
            found.insert(node, summary);
        }
        while let Some(callee) = changed.pop() {
            let checks = found[&callee].clone();
            for (caller, step, edge) in callers.get(&callee).into_iter().flatten() {
                let summary = found.entry(*caller).or_default();
                let mut is_new = false;
                for check in checks.iter().filter_map(|check| step.carry(self, edge, check)) {
                    is_new |= offer(summary, check);
                }
                if is_new {
                    changed.push(*caller);
                }
            }
        }
        let mut summaries = self.summaries.borrow_mut();
        summaries.extend(found.into_iter().map(|(node, summary)| (node, summary.into())));
        Some(summaries[&(start, need)].clone())
    }

    pub(super) fn body(&self, scope: Scope<'p>, need: Need) -> Body<'p> {
        let steps = self.steps(scope, Caller::TestCode);
        let is_decided =
            need.amount == Amount::Any && steps.iter().any(|step| step.is_decisive(self));
        let mut body =
            Body { checks: self.promised(scope).into_iter().collect(), calls: Vec::new() };
        for step in steps {
            match &step.site.action {
                Action::Check { grade: Grade::Incidental, .. } if self.throws_on_misuse(scope) => {}
                Action::Check { grade, delivery } => {
                    body.checks.push(step.check(self, *grade, *delivery))
                }
                Action::Call { callee, .. } if !is_decided => {
                    let targets = self.targets(scope, step.site);
                    let is_plumbing = |(grade, _): &(Grade, Delivery)| {
                        grade.guess().is_some()
                            && self
                                .guesses(scope.function.file)
                                .named_like_a_check(callee.name())
                                .is_none()
                            && self.throws_on_misuse(scope)
                    };
                    let check = targets.check.filter(|it| !is_plumbing(it));
                    body.checks
                        .extend(check.map(|(grade, delivery)| step.check(self, grade, delivery)));
                    let step = Rc::new(step);
                    let is_of_use = |it: &Edge| it.guess.is_none() || need.edges == Edges::Guessed;
                    let edges = targets.edges.into_iter().filter(is_of_use);
                    body.calls.extend(edges.map(|edge| (step.clone(), edge)));
                }
                _ => {}
            }
        }
        body
    }

    /// A published test client or runner throws when it is misused, which checks no code.
    fn throws_on_misuse(&self, scope: Scope<'p>) -> bool {
        let (file, context) = (scope.function.file, self.linker.context);
        context.modules(file.language).is_published(context, file.path)
            && self.guesses(file).named_like_a_check(&scope.function.facts().name).is_none()
    }

    /// The check that a helper's name promises, where its body cannot say otherwise.
    fn promised(&self, scope: Scope<'p>) -> Option<Reached<'p>> {
        let (file, facts) = (scope.function.file, scope.function.facts());
        if !facts.modifiers.is_abstract && !only_marks_its_end(facts) {
            return None;
        }
        let guess = match facts.modifiers.is_abstract {
            true => self.guesses(file).named_like_a_check(&facts.name),
            false => self
                .guesses(file)
                .named_like_an_assertion(&Reference::new(Root::Global, &facts.name)),
        };
        let at = Spot { path: file.path, span: facts.name_span };
        Some(Reached::new(at, Grade::Assumed(guess?), Delivery::Assertion))
    }
}

/// Whether a helper runs code and then only marks that it got there, as a hand-made
/// `assertDoesNotThrow` does.
fn only_marks_its_end(helper: &FunctionFacts) -> bool {
    let is_marker = |flaw: Flaw| flaw.kind == FlawKind::Constant && flaw.excuse.is_some();
    let [before @ .., last] = &helper.sites[..] else { return false };
    last.flaw.is_some_and(is_marker)
        && before.iter().any(|it| matches!(it.action, Action::Call { .. }))
}
