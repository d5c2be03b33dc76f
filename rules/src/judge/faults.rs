//! Which of a test's dead checks deserve a word, given all the rest of that test.

use goesred_grammars::Span;
use rustc_hash::FxHashSet;

use super::steps::Reached;
use super::test::Walk;
use crate::model::*;

impl<'p> Walk<'_, 'p> {
    /// One dead check for each cause, leaving out those that some other path reaches.
    pub fn faults(&self) -> Vec<DeadCheck> {
        let has = |grade| self.live().any(|it| it.grade == grade && self.is_own(it.at));
        // Around a parse error, nothing is certain.
        if self.checks.iter().all(Reached::is_live) || has(Grade::Assumed(Guess::Unparsed)) {
            return Vec::new();
        }
        let live: FxHashSet<Span> = self.live().map(|it| self.nearest(it)).collect();
        let dead = self.checks.iter().filter_map(|check| self.fault(check));
        let mut dead: Vec<DeadCheck> = dead.filter(|it| !live.contains(&it.span)).collect();
        let is_enough = |it: &DeadCheck| it.flaw.excuse.is_none();
        if !live.is_empty() || dead.iter().any(is_enough) {
            // A failure is provoked for the test to look at its effect, which a hook does not do.
            let has_own = live.iter().any(|span| *span != self.found.name_span);
            let is_captured = |flaw: Flaw| {
                flaw.kind == FlawKind::Swallowed && flaw.excuse == Some(Excuse::ForEffect)
            };
            dead.retain(|it| is_enough(it) || (is_captured(it.flaw) && !has_own));
        } else if let Some(guessed) = self.guessed_dead() {
            // A guess that makes one check dead must not turn the excused ones into errors.
            dead.iter_mut().for_each(|it| it.flaw = it.flaw.resting_on(guessed));
        }
        // Where the compiler makes the checks, code is often written to be compiled and not run.
        if has(Grade::Static) {
            let is_compiled = |kind| {
                matches!(kind, FlawKind::Unreachable(Obstacle::NeverCalled) | FlawKind::Incomplete)
            };
            dead.retain(|it| !is_compiled(it.flaw.kind));
        }
        let is_unfinished =
            |it: &DeadCheck| it.flaw.kind == FlawKind::Incomplete && it.flaw.cause == Some(it.span);
        dead.sort_by_key(|it| (!is_unfinished(it), it.span, it.flaw.grounds));
        let mut causes = FxHashSet::default();
        // The matchers of one chain start at the same place.
        let start = |span: Span| Span { end: span.start, ..span };
        dead.retain(|it| causes.insert(it.flaw.cause.unwrap_or(start(it.span))));
        dead.sort_by_key(|it| it.span);
        dead
    }

    /// The guess without which some assertion of the test would be live.
    fn guessed_dead(&self) -> Option<Grounds> {
        let assertions = self.checks.iter().filter(|it| it.grade.is_explicit());
        assertions.filter_map(|it| it.flaw?.0.grounds.guess()).next().map(Grounds::Guess)
    }

    fn fault(&self, check: &Reached<'p>) -> Option<DeadCheck> {
        let (mut flaw, at) = check.flaw?;
        let is_assertion = check.grade.is_explicit() && check.grade != Grade::Implicit;
        let is_in_helper = !self.is_own(at);
        if is_in_helper {
            if !is_assertion {
                return None;
            }
            flaw = Flaw { cause: None, excuse: Some(Excuse::InHelper), ..flaw };
        }
        // A helper's call may be dead on purpose, where the test is about that helper failing.
        let is_of_helper =
            !self.is_own(check.at) && flaw.kind == FlawKind::Swallowed && self.found.lost.is_none();
        if !is_assertion || (is_of_helper && !is_in_helper) {
            flaw.excuse = Some(Excuse::Optional);
        }
        Some(DeadCheck { span: self.nearest(check), flaw, is_in_helper })
    }
}
