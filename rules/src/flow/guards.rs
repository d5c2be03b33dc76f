//! What stands between a function's start and its checks: the product's answers, handlers, and an
//! exception that must be thrown.

use std::ops::Range;

use goesred_grammars::Span;

use super::Walker;
use super::claims::Term;
use super::parts::Input;
use super::unit::Unit;
use super::value::Value;
use crate::model::*;
use crate::vocabulary::matches_any;

#[derive(Default)]
pub(super) struct Guards {
    /// The guard of all that follows an early return.
    pub after_exit: Guard,
    /// What the branches around the present statement have found to hold, each with the number of
    /// real calls at that time, since any later one may change it.
    pub assumptions: Vec<(Term, usize)>,
    /// Where the last thing ends that could throw, and is not a call of unknown code.
    pub last_operation: u32,
    /// The first site from which the rest of the function must throw.
    pub must_throw: Option<usize>,
    /// The site of the latest expected exception that is waiting for its block.
    pub expecting: Option<usize>,
}

impl Unit<'_> {
    pub(super) fn guard(&mut self, sites: Range<usize>, guard: Guard) {
        for site in &mut self.sites[sites] {
            site.guard = site.guard.max(guard);
        }
    }

    /// Notes something that could throw, or change what a branch has found.
    pub(super) fn operate(&mut self, span: Span) {
        let guards = &mut self.guards;
        guards.last_operation = guards.last_operation.max(span.end);
    }

    /// Where the code picks one of two arms and the other fails, a constant only marks the right one.
    pub(super) fn settle_markers(&mut self) {
        let sites = &mut self.sites;
        if !sites.iter().any(|site| site.is_failure && site.flaw.is_none()) {
            return;
        }
        // One that ends a test which waits for a callback marks that the callback came.
        let last = sites.len().checked_sub(1).filter(|_| self.waits_for_callback);
        let is_marker = |(at, site): &(usize, &mut Site)| site.is_conditional || Some(*at) == last;
        for (_, site) in sites.iter_mut().enumerate().filter(is_marker) {
            let marks =
                |flaw: Flaw| flaw.kind == FlawKind::Constant && flaw.grounds == Grounds::Proof;
            site.flaw = site.flaw.map(|flaw| flaw.excused_if(marks(flaw), Excuse::Marker));
        }
    }
}

impl<'t> Walker<'t> {
    /// Guards the arms of a branch on the product's answer, unless each of them checks.
    pub(super) fn guard_arms(&mut self, arms: [Range<usize>; 2], exits: [bool; 2]) {
        let may_check = |site: &Site| match site.action {
            Action::Check { .. } => site.guard == Guard::None || site.is_failure,
            Action::Call { usage, ref callee, .. } => {
                matches!(usage, Usage::Dropped | Usage::Awaited | Usage::Returned)
                    && (matches!(callee.root, Root::Function(_))
                        || self.input.guesses.named_like_a_check(callee.name()).is_some())
            }
            Action::Result { .. } => false,
        };
        let checks = arms.clone().map(|arm| self.unit.sites[arm].iter().any(may_check));
        for (arm, other) in [(0, 1), (1, 0)] {
            if checks[other] {
                continue;
            }
            self.unit.guard(arms[arm].clone(), Guard::Answer);
            if exits[other] && self.unit.conditions == 0 {
                self.unit.guards.after_exit = Guard::Answer;
            }
        }
    }

    pub(super) fn assume(&mut self, test: &Value<'t>, holds: bool) {
        let term = test.term.map(|term| if holds { term } else { term.negated() });
        self.unit.guards.assumptions.extend(term.map(|term| (term, self.real_calls)));
    }

    /// Whether the way to the present statement has shown that `claim` holds, or that it does not.
    pub(super) fn assumed(&self, claim: &Value<'t>) -> Option<bool> {
        const MOST_RECENT: usize = 8;
        let claim = claim.term?;
        let recent = self.unit.guards.assumptions.iter().rev().take(MOST_RECENT);
        let mut standing = recent.filter(|(_, calls)| *calls == self.real_calls);
        standing.find_map(|(term, _)| term.implies(claim))
    }

    pub(super) fn expect_throw_from_here(&mut self, expectation: Span) {
        if !self.input.may_expect_a_failure(expectation) && self.unit.conditions == 0 {
            self.unit.guards.must_throw.get_or_insert(self.unit.sites.len());
        }
    }

    pub(super) fn settle_expected_throw(&mut self) {
        if let Some(first) = self.unit.guards.must_throw {
            self.cut_after_throw(first..self.unit.sites.len());
        }
    }

    /// In code that must throw, the checks after the last thing that can never run in a green test.
    pub(super) fn cut_after_throw(&mut self, sites: Range<usize>) {
        let Some(guess) = self.input.guesses.make(Guess::LastCallThrows, true) else { return };
        let sites = &mut self.unit.sites[sites];
        // Sites are added from the inside out, so a check comes after the calls in it.
        let mut verifying = None::<Span>;
        let mut is_call = |site: &Site| match site.action {
            Action::Check { grade: Grade::Mock, .. } => {
                verifying = verifying.filter(|it| it.contains(site.span)).or(Some(site.span));
                false
            }
            Action::Check { grade, .. } => !grade.is_explicit() || grade == Grade::Implicit,
            Action::Call { usage, .. } => {
                usage != Usage::Passed && !verifying.is_some_and(|it| it.contains(site.span))
            }
            Action::Result { .. } => false,
        };
        let Some(last) = sites.iter().rposition(&mut is_call) else { return };
        let call = &sites[last];
        let is_statement =
            matches!(call.action, Action::Call { usage: Usage::Dropped | Usage::Awaited, .. });
        if !is_statement || call.span.end < self.unit.guards.last_operation {
            return;
        }
        let flaw = Flaw::because(FlawKind::Unreachable(Obstacle::ExpectedThrow), call.span);
        let after = call.span.end;
        for site in &mut sites[last + 1..] {
            if site.is_check() && !site.is_failure && site.span.start >= after {
                site.flaw.get_or_insert(flaw.resting_on(Some(guess)));
            }
        }
    }

    /// Reads what a function with no check says of itself, in its title and its comments.
    pub(super) fn settle_smoke(&mut self) {
        const MOST_REMARKS: usize = 64;
        let facts = &self.facts.functions[self.unit.id];
        let is_live = |site: &Site| {
            matches!(site.action, Action::Check { grade, .. } if grade.is_explicit())
                && site.flaw.is_none()
                && site.catches.is_empty()
                && site.guard != Guard::Handler
        };
        if facts.smoke.is_some() || self.unit.is_body || self.unit.sites.iter().any(is_live) {
            return;
        }
        // The comments that stand directly above it are its own, and so is one on its last line.
        let inside = self.input.comments.partition_point(|it| it.start < facts.span.start);
        let (mut first, mut start) = (inside, facts.span.start);
        while let Some(comment) = first.checked_sub(1).map(|it| self.input.comments[it])
            && inside - first < MOST_REMARKS
            && (Span { start: comment.end, end: start }).of(self.input.text).trim().is_empty()
            && self.input.text[..comment.start as usize]
                .trim_end_matches([' ', '\t'])
                .ends_with('\n')
        {
            (first, start) = (first - 1, comment.start);
        }
        let is_own = |comment: &&Span| {
            let between = Span { start: facts.span.end, end: comment.start };
            comment.start <= facts.span.end
                || between.of(self.input.text).bytes().all(|it| it == b' ')
        };
        let comments = self.input.comments[first..].iter().take(MOST_REMARKS).take_while(is_own);
        // A display name is an attribute's argument.
        let arguments = facts.attributes.iter().flat_map(|attribute| &attribute.arguments);
        let sentences =
            arguments.map(|(_, value)| value.as_str()).filter(|value| value.contains(' '));
        let remarks = comments
            .map(|it| it.of(self.input.text))
            .chain(self.unit.documentation())
            .chain(sentences);
        let smoke = self.input.guesses.only_must_not_crash(&facts.name, remarks);
        self.function_facts().smoke = smoke;
        self.function_facts().remains = self.remains_of_a_check(self.unit.body);
    }
}

impl Input<'_> {
    /// Whether the text that expects an exception could mean the failure of an assertion.
    pub(super) fn may_expect_a_failure(&self, expectation: Span) -> bool {
        let catchers = self.semantics.catches.get(&crate::vocabulary::Thrown::Assertion);
        let mut words = expectation.of(self.text).split(|it: char| !it.is_alphanumeric());
        words.any(|word| {
            !word.is_empty()
                && (catchers.is_some_and(|it| matches_any(it, word))
                    || self.guesses.named_like_a_failure(word).is_some())
        })
    }
}
