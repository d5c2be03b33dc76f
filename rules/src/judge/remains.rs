//! The sign of a lost check that only the linker can see.

use super::Judge;
use crate::model::*;
use crate::resolve::Scope;

/// How many helpers may hand the arguments on.
const DEEPEST: usize = 4;

impl<'p> Judge<'_, 'p> {
    /// A last step such as `same(total([1]), 1)`, where `same` is empty or only prints.
    pub(super) fn idle_helper(&self, test: Scope<'p>) -> Option<Remains> {
        let mut calls = calls(test);
        let (last, before) = (calls.next_back()?, calls.next_back()?);
        let is_given_a_result = last.span.contains(before.span);
        let remains = Remains { sign: Sign::IdleHelper, span: last.span, grounds: Grounds::Proof };
        (is_given_a_result && self.calls_idle_helper(test, last, DEEPEST)).then_some(remains)
    }

    fn calls_idle_helper(&self, caller: Scope<'p>, call: &Site, depth: usize) -> bool {
        let targets = self.targets(caller, call);
        let ([edge], None) = (&targets.edges[..], targets.check) else { return false };
        let helper = edge.to.function.facts();
        let is_known = edge.guess.is_none() && !helper.modifiers.is_abstract;
        if !is_known || helper.parameters.len() < 2 || depth == 0 {
            return false;
        }
        match calls(edge.to).collect::<Vec<_>>()[..] {
            [] => !helper.does_work,
            [only] => self.calls_idle_helper(edge.to, only, depth - 1),
            _ => false,
        }
    }
}

/// Those that a function makes itself, from the inside out.
fn calls(scope: Scope<'_>) -> impl DoubleEndedIterator<Item = &Site> {
    let is_made = |site: &&Site| match site.action {
        Action::Call { usage, .. } => !matches!(usage, Usage::Passed | Usage::Decorator),
        _ => false,
    };
    scope.function.facts().sites.iter().filter(is_made)
}
