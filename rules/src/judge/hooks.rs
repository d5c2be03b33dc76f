//! Which checks of a hook count as those of the tests that it runs around.

use super::Judge;
use super::steps::{Reached, Spot};
use super::summary::Need;
use crate::model::*;
use crate::resolve::Scope;
use crate::vocabulary::matches_any;

impl<'p> Judge<'_, 'p> {
    pub(super) fn checks_of_hook(&self, hook: Scope<'p>) -> Vec<Reached<'p>> {
        let summary = self.summary(hook, Need::ALL);
        // The test runs after a hook, and so gives it time.
        let is_put_off = |flaw: &(Flaw, Spot)| matches!(flaw.0.kind, FlawKind::Unawaited(_));
        let heard = summary.iter().filter(|check| check.flaw.as_ref().is_none_or(is_put_off));
        let trusts_names =
            !heard.clone().any(|check| check.grade.is_explicit()) && self.calls_a_verifier(hook);
        let is_asked_for = self.collector.is_asked_for(hook.function.facts());
        let mut checks = Vec::new();
        for check in heard {
            // A hook's waits and look-ups are set-up.
            let is_meant = (check.grade.is_explicit() && check.grade != Grade::Implicit)
                || (trusts_names && check.grade.guess().is_some());
            if is_meant && (is_asked_for || self.watches_the_test(hook, check)) {
                let lead = check.lead.max(Lead::Shared);
                checks.push(Reached { flaw: None, lead, ..check.clone() });
            }
        }
        checks
    }

    fn calls_a_verifier(&self, hook: Scope<'p>) -> bool {
        let guesses = self.guesses(hook.function.file);
        hook.function.facts().sites.iter().any(|site| {
            matches!(&site.action, Action::Call { callee, .. } if guesses.verifies(callee.name()).is_some())
        })
    }

    /// Whether a check that every test gets looks at something which a test's own run can change,
    /// such as a mock or a log of errors. One on the set-up or on the checkout does not.
    fn watches_the_test(&self, hook: Scope<'p>, check: &Reached<'p>) -> bool {
        if check.grade == Grade::Mock {
            return true;
        }
        let is_over_before_the_test = self.is_set_up(hook) && !check.runs_later;
        // What a fixture is given, it may share with the test.
        let is_on_state =
            check.lead == Lead::Mock || check.lead >= Lead::Shared || check.has_caller;
        is_on_state && !is_over_before_the_test
    }

    fn is_set_up(&self, hook: Scope<'p>) -> bool {
        let facts = hook.function.facts();
        let patterns = &self.lexicon(hook.function.file).semantics.set_up_hooks;
        let name = facts.declared().map_or(facts.name.as_str(), |declared| declared.by.name());
        let marks = facts.attributes.iter().map(|attribute| attribute.name.name());
        marks.chain([name]).any(|name| matches_any(patterns, name))
    }
}
