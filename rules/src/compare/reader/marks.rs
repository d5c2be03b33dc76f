//! What is said about a test, and not about its product: skips, retries, tables and mocks.

use std::collections::BTreeSet;

use goesred_grammars::{Kind, Literal, Node, Span, Text};

use super::Reader;
use crate::compare::account::Double;
use crate::compare::names::NAMES;
use crate::compare::term::{Head, Part, Step, Term};

impl<'t> Reader<'t> {
    /// An attribute, a decorator, or a list of them.
    pub(super) fn marks(&mut self, node: &'t Node) {
        let term = self.term(node);
        let each: Vec<&Term> =
            if term.is_collection() { term.operands().collect() } else { vec![&term] };
        for step in each.into_iter().filter_map(|it| it.bare().steps().pop()) {
            self.mark(&step, node.span);
        }
    }

    /// A call that declares tests, such as `it.skipIf(x)("…", { retry: 2 }, …)`.
    pub(super) fn declaring_call(&mut self, node: &'t Node) {
        let Kind::Call(call) = &node.kind else { return };
        if let Kind::Branch { condition, then, .. } = &call.callee.kind {
            let term = self.term(condition);
            let skips_then = then.last_name().is_some_and(|it| NAMES.marks.skip.has(it));
            return self.guard(
                Some(if skips_then { term.negated() } else { term }),
                call.callee.span,
                true,
            );
        }
        let is_callback = |node: &Node| matches!(node.kind, Kind::Function(_));
        let mut arguments = Vec::new();
        for argument in
            call.arguments.iter().filter(|it| !is_callback(&it.value) || it.label.is_some())
        {
            arguments
                .push(Part { label: argument.label.clone(), term: self.term(&argument.value) });
        }
        let heading = call
            .arguments
            .iter()
            .take_while(|it| !is_callback(&it.value))
            .fold(call.callee.span, |span, it| span.to(it.value.span));
        // Where marks follow the test, as in `it(…)->skip(…)`, the test itself is among the steps.
        if call.callee.any(&mut |it| is_callback(it)) {
            let (name, whole) =
                (call.callee.last_name().unwrap_or_default().into(), Term::constant(Literal::Null));
            let start = call
                .callee
                .span
                .end
                .saturating_sub(call.callee.last_name().map_or(0, str::len) as u32);
            return self.mark(
                &Step { name, arguments: Some(arguments), receiver: None, whole },
                Span { start, end: node.span.end },
            );
        }
        let callee = self.term(&call.callee);
        for step in callee.steps() {
            match (&step.receiver, step.arguments.is_none() && NAMES.tables.loops.has(&step.name)) {
                (Some(table), true) => self.add_rows(table),
                _ => self.mark(&step, heading),
            }
        }
        self.options(&arguments, heading);
    }

    fn mark(&mut self, step: &Step<'t>, span: Span) {
        let (marks, tables, name) = (&NAMES.marks, &NAMES.tables, step.name.as_str());
        let is_condition = |it: &&Part| {
            it.term.text().is_none()
                && it.label.as_deref().is_none_or(|it| ["if", "condition"].contains(&it))
        };
        let condition = step.arguments().first().filter(is_condition).map(|it| it.term.clone());
        // A mark with a pattern for a name, such as `DisabledOnOs`, is its own condition.
        let is_own_condition = name.len() > "Disabled".len()
            && !marks.must_fail.has(name)
            && !name.ends_with("Message");
        let condition = condition.or_else(|| is_own_condition.then(|| step.whole.clone()));
        match condition {
            Some(condition) if marks.skip_if.has(name) => {
                self.guard(Some(condition.negated()), span, true)
            }
            Some(condition) if marks.skip_unless.has(name) => {
                self.guard(Some(condition), span, true)
            }
            // Rust's `cfg_attr(windows, ignore)`.
            _ if name == "#cfg_attr" && step.whole.code.contains("ignore") => {
                self.guard(Some(step.whole.negated()), span, true)
            }
            _ if marks.must_fail.has(name) => self.account.must_fail = Some(self.site(span)),
            _ if marks.retry.has(name) => self.account.retry = Some(self.site(span)),
            _ if tables.row.has(name) => self.add_row(&Term::new(
                Head::Collection,
                step.arguments().to_vec(),
                step.whole.code,
            )),
            _ if tables.whole.has(name) => {
                step.arguments()
                    .iter()
                    .rfind(|it| it.term.is_collection() && it.label.as_deref() != Some("ids"))
                    .into_iter()
                    .for_each(|it| self.add_rows(&it.term));
            }
            _ if tables.provider.has(name) => {
                let named = step
                    .arguments()
                    .first()
                    .and_then(|it| it.term.text().or_else(|| it.term.operands().last()?.name()));
                let rows = named
                    .and_then(|it| self.scope.function(it))
                    .and_then(|it| self.result_of(it, &[]));
                rows.iter().for_each(|rows| self.add_rows(rows));
            }
            _ => self.options(step.arguments(), span),
        }
    }

    /// The arguments of a declaration or a mark.
    fn options(&mut self, arguments: &[Part<'t>], span: Span) {
        let marks = &NAMES.marks;
        for Part { label, term } in arguments {
            let is_set = !term.is_nothing();
            match label.as_deref() {
                Some("arguments") => self.add_rows(term),
                Some(label) if marks.retry.has(label) && is_set => {
                    self.account.retry = Some(self.site(span))
                }
                Some(label) if marks.must_fail.has(label) && is_set => {
                    self.account.must_fail = Some(self.site(span))
                }
                Some(label) if marks.skip_if.has(label) && term.literal().is_none() => {
                    self.guard(Some(term.negated()), span, true)
                }
                Some(label) if marks.skip_unless.has(label) && term.literal().is_none() => {
                    self.guard(Some(term.clone()), span, true)
                }
                Some(_) => {}
                None if term
                    .text()
                    .is_some_and(|it| it.starts_with('[') && marks.must_fail.has(it)) =>
                {
                    self.account.must_fail = Some(self.site(span))
                }
                None if term.is_collection()
                    && term.bare().parts.iter().all(|it| it.label.is_some()) =>
                {
                    self.options(&term.bare().parts, span)
                }
                None if term.head == Head::Call => {
                    term.steps().pop().into_iter().for_each(|step| self.mark(&step, span))
                }
                None => {}
            }
        }
    }

    /// A statement that skips the test, or says something else about it.
    pub(super) fn marks_of_statement(&mut self, term: &Term<'t>, span: Span) {
        let marks = &NAMES.marks;
        let Some(step) =
            matches!(term.head, Head::Call | Head::Construct).then(|| term.steps().pop()).flatten()
        else {
            return;
        };
        let is_runner_s = step.receiver.as_ref().is_none_or(|it| {
            it.head == Head::This || it.name().is_some_and(|it| NAMES.handles.has(it))
        });
        let name = step.name.as_str();
        let takes_condition = step
            .arguments()
            .first()
            .is_some_and(|it| it.term.text().is_none() && it.term.head != Head::Other);
        match &self.branch {
            _ if !is_runner_s => {}
            Some(branch) if marks.skip.has(name) => {
                self.guard(Some(branch.holds.negated()), branch.span, true)
            }
            _ if marks.must_fail.has(name) && !marks.skip.has(name) => {
                self.account.must_fail = Some(self.site(span))
            }
            // A product may have a `retry` of its own.
            _ if marks.retry.has(name)
                && step.receiver.is_some()
                && step.arguments().iter().all(|it| it.term.is_data()) =>
            {
                self.account.retry = Some(self.site(span));
            }
            _ if (marks.skip_if.has(name) || marks.skip_unless.has(name))
                && (takes_condition || name == "importorskip") =>
            {
                self.mark(&step, span)
            }
            _ => {}
        }
    }

    /// Notes a call that puts a mock in the place of something.
    pub(super) fn note_double(&mut self, term: &Term<'t>) {
        let doubles = &NAMES.doubles;
        let name = term.name().unwrap_or_default();
        let is_answer = doubles.answer.has(name);
        if !is_answer && !doubles.replace.has(name) && name != "to" {
            return;
        }
        let is_real = |it: &Term| {
            it.parts
                .iter()
                .filter_map(|it| it.label.as_deref())
                .chain(it.name())
                .any(|it| doubles.real.has(it))
        };
        let Some(step) = term.steps().pop() else { return };
        let span = self.site_of(term.code).span;
        match (&step.receiver, step.arguments()) {
            (Some(stubbed), _) if is_answer => self.add_double([stubbed], None, span),
            // RSpec's `allow(x).to receive(:y).and_return(z)`.
            (Some(allowed), [message])
                if name == "to" && message.term.name().is_some_and(|it| doubles.answer.has(it)) =>
            {
                self.add_double([allowed, &message.term.parts[0].term], None, span);
            }
            (_, [first, rest @ ..])
                if doubles.replace.has(name) && !term.any(&mut |it| is_real(it)) =>
            {
                let member = rest
                    .first()
                    .filter(|it| it.label.is_none() && it.term.text().is_some())
                    .map(|it| &it.term);
                // What a mock is only made of, as in `mock(Bill.class)`, is not replaced.
                if first.term.text().is_some() || member.is_some() {
                    let module = first
                        .term
                        .text()
                        .filter(|_| name.to_lowercase().contains("mock"))
                        .map(Text::from);
                    self.add_double(
                        step.receiver.iter().chain([&first.term]).chain(member),
                        module,
                        span,
                    );
                }
            }
            _ => {}
        }
    }

    pub(super) fn add_double<'a>(
        &mut self,
        replaced: impl IntoIterator<Item = &'a Term<'t>>,
        module: Option<Text>,
        span: Span,
    ) where
        't: 'a,
    {
        fn gather(term: &Term, names: &mut BTreeSet<Text>) {
            names.extend(term.name().map(Text::from));
            names.extend(
                term.text().into_iter().flat_map(|it| it.split(['.', ':', '/'])).map(Text::from),
            );
            // What a variable holds is not named here.
            if !matches!(term.head, Head::Alias(..)) {
                term.parts.iter().for_each(|part| gather(&part.term, names));
            }
        }
        let mut names = BTreeSet::new();
        replaced.into_iter().for_each(|term| gather(term, &mut names));
        self.account.doubles.push(Double { names, module, site: self.site(span) });
    }
}
