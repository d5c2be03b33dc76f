//! Applies the marks that the flow pass found: skips, retries, expected failures and tables.

use goesred_grammars::{Kind, Node, Span};

use super::Reader;
use crate::compare::term::{Head, Part, Term};
use crate::flow::{Mark, Operand};
use crate::model::{Grounds, Guess};
use crate::vocabulary::{COMMON, Marking};

impl<'t> Reader<'t> {
    /// An attribute or a decorator.
    pub(super) fn marks(&mut self, node: &'t Node) {
        let term = self.term(node);
        self.marks_within(node.span, &term);
    }

    /// A call that declares tests, such as `it.skipIf(x)("…", { retry: 2 }, …)`.
    pub(super) fn declaring_call(&mut self, node: &'t Node) {
        let Kind::Call(call) = &node.kind else { return };
        let mut is_callback = |node: &Node| matches!(node.kind, Kind::Function(_));
        for argument in &call.arguments {
            if argument.label.is_some() || !is_callback(&argument.value) {
                self.marks(&argument.value);
            }
        }
        // Where marks follow the test, as in `it(…)->skip(…)`, the test itself is the callee's part.
        if !call.callee.any(&mut is_callback) {
            self.marks(&call.callee);
        }
        let trace = &self.source.trace;
        let start = call.callee.span.start;
        let own = trace
            .marks
            .range(Span { start, end: start }..Span { start: call.callee.span.end, end: 0 });
        for (span, mark) in own.filter(|(span, _)| span.end == node.span.end) {
            self.mark(mark, *span, &Term::of(Head::Other, [], self.site(*span)));
        }
        // `cases.forEach(each => it(…))` declares a test for each row.
        if let Kind::Member { object, name, .. } = &call.callee.kind
            && COMMON.surroundings.loops.has(name)
            && let Some(table) = self.terms.get(&(self.source.path.as_str(), object.span)).cloned()
        {
            self.add_rows(&table);
        }
    }

    /// Applies the marks in an expression, which has just been read as `term`. Those of a closure
    /// in it have been applied as its statements.
    pub(super) fn marks_within(&mut self, span: Span, term: &Term<'t>) {
        let from = Span { start: span.start, end: 0 };
        let marks = self.source.trace.marks.range(from..Span { start: span.end, end: 0 });
        for (at, mark) in marks.filter(|(at, _)| span.contains(**at)) {
            let is_in_closure = |inner: &Term| {
                inner.head == Head::Closure
                    && inner.code.span.contains(*at)
                    && inner.code.span != *at
            };
            if !term.any(&mut |inner| is_in_closure(inner)) {
                let whole =
                    self.terms.get(&(self.source.path.as_str(), *at)).unwrap_or(term).clone();
                self.mark(mark, *at, &whole);
            }
        }
    }

    /// The terms of those operands that have been read.
    pub(super) fn parts(&self, operands: &[Operand]) -> Vec<Part<'t>> {
        let mut parts = Vec::new();
        for Operand { label, span } in operands {
            let term = self.terms.get(&(self.source.path.as_str(), *span));
            parts.extend(term.map(|term| Part { label: label.clone(), term: term.clone() }));
        }
        parts
    }

    fn mark(&mut self, mark: &Mark, span: Span, whole: &Term<'t>) {
        let operands = self.parts(&mark.operands);
        let first = operands.first().map(|operand| &operand.term);
        match (mark.marking, first) {
            (Marking::SkipIf, Some(condition)) => self.guard(Some(condition.negated()), span, true),
            (Marking::SkipUnless, Some(condition)) => {
                self.guard(Some(condition.clone()), span, true)
            }
            // One that is reached whatever happens shows in the test's verdict.
            (Marking::SkipIf | Marking::SkipUnless, None) => {
                if let Some(branch) = &self.branch {
                    self.guard(Some(branch.holds.negated()), branch.span, true);
                }
            }
            (Marking::Condition, _) => self.condition_mark(whole, span),
            (Marking::MustFail, _) => self.account.must_fail = Some(self.site(span)),
            (Marking::Retry, _) => self.account.retry = Some(self.site(span)),
            (Marking::Row, _) => self.add_row(&Term::new(Head::Collection, operands, whole.code)),
            (Marking::Rows, _) => {
                let is_table =
                    |it: &&Part| it.term.is_collection() && it.label.as_deref() != Some("ids");
                if let Some(table) = operands.iter().rfind(is_table) {
                    self.add_rows(&table.term);
                }
            }
            (Marking::RowsFrom, _) => {
                let name = first.and_then(|it| it.text().or_else(|| it.operands().last()?.name()));
                let function = name.and_then(|name| self.scope.function(name));
                if let Some(rows) = function.and_then(|function| self.result_of(function, &[])) {
                    self.add_rows(&rows);
                }
            }
        }
    }

    /// A mark that is its own condition, as `@DisabledIfEnvironmentVariable(named = "CI", …)` is.
    fn condition_mark(&mut self, whole: &Term<'t>, span: Span) {
        self.guard(Some(whole.clone()), span, true);
        let name = whole.name().unwrap_or_default().to_lowercase();
        let surroundings = &COMMON.surroundings;
        let is_about_ci = surroundings.ci_flags.has(whole.name().unwrap_or_default())
            || whole
                .any(&mut |it| it.text().is_some_and(|text| surroundings.ci_variables.has(text)));
        let switches_off = name.starts_with("disabled") || name.starts_with("skip");
        if let Some(guard) = self.account.guards.last_mut().filter(|_| is_about_ci && switches_off)
        {
            guard.off_on_ci = self.source.guesses.make(Guess::NamedForCi, true).map(Grounds::Guess);
        }
    }
}
