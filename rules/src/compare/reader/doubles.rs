//! The statements that put a mock in the place of something.

use std::collections::BTreeSet;

use goesred_grammars::{Span, Text};

use super::Reader;
use crate::compare::account::Double;
use crate::compare::term::{Head, Term};
use crate::vocabulary::COMMON;

impl<'t> Reader<'t> {
    /// Notes a call that puts a mock in the place of something.
    pub(super) fn note_double(&mut self, term: &Term<'t>) {
        let doubles = &COMMON.doubles;
        let name = term.name().unwrap_or_default();
        let is_answer = doubles.answer.has(name);
        // Mockito's `doReturn(36).when(desk).fare()`.
        if let [.., answer, stubbed, _] = &term.steps()[..]
            && stubbed.name == "when"
            && doubles.answer.has(&answer.name)
            && let [mock] = stubbed.arguments()
        {
            return self.add_double([&mock.term.member(name)], None, term.code.span);
        }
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
        let span = term.code.span;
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
                        step.receiver
                            .iter()
                            .filter(|_| member.is_none())
                            .chain([&first.term])
                            .chain(member),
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
