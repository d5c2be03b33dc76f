//! What a condition is on a CI service.

use goesred_grammars::Operator;

use super::Reader;
use crate::compare::term::{Head, Term};
use crate::model::{Grounds, Guess};
use crate::vocabulary::{COMMON, Relation, read_name};

impl<'t> Reader<'t> {
    /// The truth of a condition on CI, if being there decides it, and what that rests on.
    pub(super) fn on_ci(&self, term: &Term<'t>) -> Option<(bool, Grounds)> {
        let grounds = self.asks_for_ci(term)?;
        let operands: Vec<&Term> = term.operands().collect();
        let truth = match (&term.bare().head, &operands[..]) {
            (Head::Operation(Operator::Not, _), [inner]) => !self.on_ci(inner)?.0,
            (Head::Closure, [inner]) => self.on_ci(inner)?.0,
            (Head::Operation(operator @ (Operator::And | Operator::Or), _), _) => {
                let deciding = *operator == Operator::Or;
                let truths: Vec<Option<bool>> =
                    operands.iter().map(|it| Some(self.on_ci(it)?.0)).collect();
                match truths.contains(&Some(deciding)) {
                    true => deciding,
                    false => truths.iter().all(Option::is_some).then_some(!deciding)?,
                }
            }
            (
                Head::Operation(operator @ (Operator::Equal | Operator::NotEqual), _),
                [left, right],
            ) => {
                let (asked, other) =
                    if self.asks_for_ci(left).is_some() { (left, right) } else { (right, left) };
                let is_off = other.is_nothing()
                    || matches!(other.text(), Some("false" | "0" | "undefined"))
                    || other.name() == Some("undefined");
                (self.on_ci(asked)?.0 != is_off) == (*operator == Operator::Equal)
            }
            (Head::Operation(Operator::Test, symbol), _) => {
                !symbol.contains("not") && !symbol.starts_with('!')
            }
            _ => {
                let name = term.bare().name().unwrap_or_default();
                let reading = read_name(name);
                (reading.relation == Relation::Absent || name == "is_err") == reading.is_negated
            }
        };
        Some((truth, grounds))
    }

    /// On what grounds a term asks whether it is on CI. A variable counts for what it holds, and not
    /// for its name.
    fn asks_for_ci(&self, term: &Term<'t>) -> Option<Grounds> {
        let surroundings = &COMMON.surroundings;
        let mut names_variable = |inner: &Term| match &inner.head {
            Head::Member(name) => surroundings.ci_variables.has(name),
            _ => inner.text().is_some_and(|text| surroundings.ci_variables.has(text)),
        };
        let mut reads_environment = |inner: &Term| {
            let source = self.sources.get(inner.code.path);
            source.is_some_and(|source| source.trace.probes.contains(&inner.code.span))
        };
        let is_named = term.any(&mut names_variable);
        if is_named && term.any(&mut reads_environment) {
            return Some(Grounds::Proof);
        }
        let has_flag = term.any(&mut |inner| match &inner.head {
            Head::Name(name) | Head::Import { name, .. } => surroundings.ci_flags.has(name),
            Head::Member(name) => surroundings.ci_flags.has(name),
            _ => false,
        });
        self.source.guesses.make(Guess::NamedForCi, has_flag || is_named).map(Grounds::Guess)
    }
}
