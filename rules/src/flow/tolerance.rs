//! Blocks that change what the runner hears of a failure, and mocks that check by themselves.

use std::ops::Range;

use goesred_grammars::{Kind, Node};

use super::Walker;
use super::calls::Invocation;
use super::parts::Mocker;
use super::value::Value;
use crate::model::{Delivery, Excuse, Flaw, FlawKind, Grade, Site, Usage};
use crate::vocabulary::{Meaning, Sense};

impl<'t> Walker<'t> {
    /// Notes what a context manager does with the failures of `sites`, which are those of its block.
    pub(super) fn note_recording(&mut self, manager: &Node, sites: Range<usize>) {
        let Kind::Call(call) = &manager.kind else { return };
        let name = self.lookup().name_of(&call.callee);
        match self.input.dialect.lookup(&name, &self.facts.imported_whole) {
            Some(Sense::Api { meaning: Meaning::Subtest, .. }) => self.unit.recorded.push(sites),
            // In `using (Assert.Scope())` nothing is thrown until the block ends.
            Some(Sense::Api { meaning: Meaning::Run, api, .. }) if api.soft => {
                self.unit.sites[sites].iter_mut().for_each(|site| site.catches.clear());
            }
            _ => {}
        }
    }

    /// `withKnownIssue(isIntermittent: true) { … }` is green whether or not its checks hold.
    pub(super) fn tolerate(&mut self, invocation: &Invocation<'t>) -> Value<'t> {
        let first_site = self.unit.sites.len();
        self.arguments(invocation.call, Usage::Kept);
        let flaw = Flaw::because(FlawKind::Swallowed, invocation.call.callee.span);
        self.unit.never_run(first_site..self.unit.sites.len(), flaw.excused(Excuse::Deliberate));
        self.unit.tolerated.get_or_insert(invocation.call.callee.span);
        Value::default()
    }

    /// A test whose every check is tolerated is allowed to fail, which counts as a skip.
    pub(super) fn settle_tolerance(&mut self) {
        let Some(tolerated) = self.unit.tolerated else { return };
        if self.unit.sites.iter().all(|site| site.flaw.is_some()) {
            self.function_facts().skip.get_or_insert(tolerated);
        }
    }
}

impl Mocker<'_, '_> {
    /// A strict mock that other code is given checks that this code makes no unexpected call.
    pub(super) fn settle_strict_mocks(&mut self) {
        let mut mocks = std::mem::take(&mut self.unit.strict_mocks).into_iter();
        if let Some((_, made_at)) = mocks.find(|(mock, _)| self.mocks[*mock].is_handed_over)
            && !self.unit.sites.iter().any(Site::is_check)
            && !self.unit.is_body
            // A helper that only gives the mock back leaves it to the test whether it is used.
            && self.facts.functions[self.unit.id].result.is_none()
        {
            self.unit.add_check(Grade::Mock, Delivery::Record, made_at);
        }
    }
}
