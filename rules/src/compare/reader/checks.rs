//! Turns the checks that the judge found in one statement into claims about terms.

use std::collections::BTreeSet;

use goesred_grammars::{Kind, Node, Span, Text};

use super::Reader;
use super::statements::Route;
use crate::compare::account::Check;
use crate::compare::claims::{Claims, Count, Demand};
use crate::compare::term::{Alias, Code, Head, Step, Term};
use crate::flow::{Claim, Style};
use crate::model::{Fate, Grade, Grounds, Provenance};
use crate::vocabulary::{COMMON, Relation, words};

impl<'t> Reader<'t> {
    /// Adds the checks of a statement that has just been read as `term`. Says whether it has any.
    pub(super) fn add_checks(
        &mut self,
        node: &'t Node,
        term: &Term<'t>,
        routes: &[Route<'t>],
    ) -> bool {
        // A check inside the statement, such as an `unwrap`, is not what the statement says.
        let is_throw = matches!(node.kind, Kind::Throw(_));
        let mut checks = routes.iter().map(|route| route.check);
        let Some(check) = checks.clone().rfind(|it| it.grade != Grade::Incidental || is_throw)
        else {
            return self.add_expectation(node, term);
        };
        let is_live = checks.any(|it| it.fate == Fate::Live);
        let trace = &self.source.trace;
        let claimed =
            routes.iter().filter_map(|route| trace.claims.get_key_value(&route.check.place.span));
        // What follows a known check in its chain refines it, though it may be taken for one more.
        let claim = claimed
            .filter(|(span, _)| span.start == check.place.span.start)
            .min_by_key(|(span, claim)| (claim.grounds, span.end));

        let mut claims = Claims::default();
        let (mut span, mut guards) = (node.span, self.guards.clone());
        match claim {
            Some((_, claim)) if claim.reading.relation == Relation::Fails => {}
            Some((_, claim)) if is_on_calls(claim, check.grade) => {
                // Moq, MockK and mocktail, which describe the call in a closure, ask only that it was made.
                let is_closure = |part: &Term| part.head == Head::Closure;
                let is_open = term.spine().any(|step| step.operands().any(is_closure))
                    && claim.style == Style::Calls;
                claims.calls(term, if is_open { Count::at_least_once() } else { Count::once() })
            }
            Some((at, claim)) => claims.check(claim.style, self.steps(claim, *at, term)),
            None => {}
        }
        let only_fails = claim.map_or(is_throw, |(_, it)| it.reading.relation == Relation::Fails);
        let mut whole = term;
        match &self.branch {
            // `if got != want { fail }` claims the opposite of its condition.
            Some(branch) if only_fails => {
                claims.condition(&branch.holds, false);
                (span, whole) = (branch.span, &branch.holds);
                guards.truncate(branch.outer_guards);
            }
            _ if claims.0.is_empty() && !only_fails => claims.unknown(term),
            _ => {}
        }
        let grounds = claim.map_or(Grounds::Proof, |(_, claim)| claim.grounds);
        for mut claim in claims.0 {
            if !is_live {
                (claim.demand, claim.expected, claim.slack) = (Demand::Anything, None, None);
            }
            let (site, call, guards) = (self.site(span), self.call, guards.clone());
            self.account.checks.push(Check {
                leniences: leniences(whole, &claim.subject),
                is_prearranged: self
                    .last_store
                    .as_ref()
                    .is_some_and(|store| store.answers(&claim, self.scope.effects)),
                claim,
                site,
                call,
                guards,
                from: check.from,
                grounds,
            });
        }
        true
    }

    /// A stub such as testify's `mailer.On("Send")` is a claim that a later check enforces.
    fn add_expectation(&mut self, node: &'t Node, term: &Term<'t>) -> bool {
        let start = node.span.start;
        let mut claimed = self.source.trace.claims.range(Span { start, end: start }..=node.span);
        let Some((_, &Claim { grounds, .. })) = claimed.find(|(_, it)| it.style == Style::Calls)
        else {
            return false;
        };
        let mut claims = Claims::default();
        claims.calls(term, Count::at_least_once());
        for claim in claims.0 {
            let (site, call, guards) = (self.site(node.span), self.call, self.guards.clone());
            let (from, leniences) = (Provenance::Unknown, BTreeSet::new());
            self.account.checks.push(Check {
                claim,
                site,
                call,
                guards,
                from,
                leniences,
                is_prearranged: false,
                grounds,
            });
        }
        true
    }

    /// The matcher of the check at `span`, with its operands, and the steps that follow it.
    fn steps(&self, claim: &Claim, span: Span, statement: &Term<'t>) -> Vec<Step<'t>> {
        let whole = self.terms.get(&(self.source.path.as_str(), span)).unwrap_or(statement);
        let operands = self.parts(&claim.operands);
        let applied = operands.get(1).and_then(|matcher| {
            let Code { path, span, .. } = matcher.term.bare().code;
            self.sources.get(path)?.trace.matchers.get(&span).copied()
        });
        let mut steps = vec![Step {
            name: claim.name.clone(),
            reading: claim.reading,
            applied,
            arguments: Some(operands),
            receiver: whole.steps().pop().and_then(|step| step.receiver),
            whole: whole.clone(),
        }];
        let follows = |step: &Step| {
            let at = step.whole.code.span;
            at.start == span.start && at.end > span.end
        };
        steps.extend(statement.steps().into_iter().filter(follows));
        steps
    }
}

/// The names in a check, outside its `subject`, that make it overlook a difference.
fn leniences(check: &Term, subject: &Term) -> BTreeSet<Text> {
    let mut found = BTreeSet::new();
    let mut pending = vec![check];
    while let Some(term) = pending.pop() {
        if term.value == subject.value || matches!(term.head, Head::Alias(_, Alias::Function)) {
            continue;
        }
        let options = term.parts.iter().filter(|part| !part.term.is_nothing());
        for name in options.filter_map(|part| part.label.as_deref()).chain(term.name()) {
            if COMMON.omissions.has(name) || COMMON.leniences.has(&words(name).concat()) {
                found.insert(name.into());
            }
        }
        pending.extend(term.parts.iter().map(|part| &part.term));
    }
    found
}

/// RSpec's `expect(mailer).to receive(:send).twice` is such a check too.
fn is_on_calls(claim: &Claim, grade: Grade) -> bool {
    let is_applied =
        claim.reading.relation == Relation::Satisfies && claim.name.contains("receive");
    claim.style == Style::Calls || (grade == Grade::Mock && is_applied && !claim.reading.is_negated)
}
