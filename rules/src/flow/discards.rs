//! What is lost when a value is thrown away.

use goesred_grammars::Span;

use super::Walker;
use super::parts::Input;
use super::unit::Unit;
use super::value::{Hint, Origin, Value};
use crate::model::*;
use crate::vocabulary::{Meaning, Sense};

impl Unit<'_> {
    /// `_ = a == b` says that the result is not wanted.
    pub(super) fn excuse_deliberate_discards(&mut self, first_site: usize) {
        use FlawKind::*;
        for flaw in self.sites[first_site..].iter_mut().flat_map(|site| &mut site.flaw) {
            let is_lost =
                matches!(flaw.kind, Discarded | Unawaited(_) | Unreachable(Obstacle::NeverCalled));
            *flaw = flaw.excused_if(is_lost, Excuse::Deliberate);
        }
    }

    /// Notes that what the closure with the sites from `first` on returns is thrown away.
    pub(super) fn drop_results(&mut self, first: usize) {
        if let [.., Site { action: Action::Call { usage: usage @ Usage::Returned, .. }, .. }] =
            &mut self.sites[first..]
        {
            *usage = Usage::Dropped;
        }
    }

    /// Gives a flaw to the sites of code that nothing will run.
    pub(super) fn never_run(&mut self, sites: std::ops::Range<usize>, flaw: Flaw) {
        for site in self.sites.get_mut(sites).unwrap_or_default() {
            site.flaw.get_or_insert(flaw);
        }
    }
}

impl<'t> Walker<'t> {
    pub(super) fn discard(&mut self, value: &Value<'t>, span: Span) {
        if let Some(pending) = &value.pending {
            self.unit.abandon(pending, span);
        }
        if let Origin::Chain(chain) = &value.origin {
            return self.discard_chain(chain, None, span);
        }
        if !value.is_comparison || self.unit.expects_exception {
            return;
        }
        // In a callback or a `try`, a comparison may be there to raise.
        let may_raise =
            self.unit.closures > 0 || self.unit.attempts > 0 || self.unit.is_local(&self.facts);
        let flaw = Flaw::new(FlawKind::Discarded).excused_if(may_raise, Excuse::ForEffect);
        if let Hint::Answer(grounds) = value.hint {
            self.unit.add_dead_check(flaw.resting_on(grounds), span);
            return;
        }
        // Before the first check, one of plain names may be there for an operator's effect.
        let is_set_up =
            self.unit.last_call <= span.start && !self.unit.sites.iter().rev().any(Site::is_check);
        let is_call = value.reference.callee().is_some();
        let shown = self.input.shows_its_value(span).map(Excuse::Guessed);
        self.unit.add_dead_check(
            flaw.excused_if(is_call || is_set_up, Excuse::ForEffect).excused(shown),
            span,
        );
    }

    /// An assertion method that is named as a statement and never called.
    pub(super) fn uncalled(&mut self, value: &Value<'t>, span: Span) {
        let asserts = |meaning: Meaning| {
            meaning.is_comparison()
                || matches!(meaning, Meaning::Verify | Meaning::Incomplete | Meaning::Fail)
        };
        match self.input.dialect.exact(&value.reference, &self.facts.imported_whole) {
            _ if value.reference.is_bare() || self.unit.expects_exception => {}
            Some(Sense::Api { meaning, .. }) if asserts(meaning) => {
                self.unit.add_dead_check(Flaw::new(FlawKind::Incomplete), span);
            }
            // Kotlin writes a matcher as a property: `assertThat(crate).isFull`.
            _ if self.input.guesses.follows_assert_that(&value.reference).is_some() => {
                self.assume_check(Guess::NamedLikeACheck, Delivery::Assertion, span);
            }
            // A property may run code, and that code may check.
            _ => drop(self.unit.add_call(value.reference.clone(), Usage::Passed, span)),
        }
    }
}

impl Input<'_> {
    /// Whether a statement is an example for a reader, as in `a == b; // true`.
    fn shows_its_value(&self, statement: Span) -> Option<Guess> {
        let next = self.comments.partition_point(|comment| comment.start < statement.end);
        let comment = self.comments.get(next)?;
        let between = Span { start: statement.end, end: comment.start }.of(self.text);
        let is_beside = between.trim_start_matches([';', ' ', '\t']).is_empty();
        self.guesses.shows_its_value(comment.of(self.text)).filter(|_| is_beside)
    }
}
