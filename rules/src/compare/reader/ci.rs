//! What a condition is on a CI service.

use goesred_grammars::{Literal, Operator};

use super::Reader;
use crate::compare::term::{Head, Term};
use crate::model::{Grounds, Guess};
use crate::vocabulary::{COMMON, Relation, read_name};

/// Whether a condition holds, and what that rests on.
type Truth = (bool, Grounds);

impl<'t> Reader<'t> {
    /// The truth of a condition on CI, if being there decides it.
    pub(super) fn on_ci(&self, term: &Term<'t>) -> Option<Truth> {
        let grounds = self.asks_for_ci(term)?;
        let operands: Vec<&Term> = term.operands().collect();
        match (&term.bare().head, &operands[..]) {
            (Head::Operation(Operator::Not, _), [inner]) => {
                self.on_ci(inner).map(|(holds, grounds)| (!holds, grounds))
            }
            (Head::Closure, [inner]) => self.on_ci(inner),
            (Head::Operation(operator @ (Operator::And | Operator::Or), _), _) => {
                self.junction_on_ci(&operands, *operator == Operator::Or)
            }
            (
                Head::Operation(operator @ (Operator::Equal | Operator::NotEqual), _),
                [left, right],
            ) => {
                let (asked, other) =
                    if self.asks_for_ci(left).is_some() { (left, right) } else { (right, left) };
                let (holds, grounds) = self.on_ci(asked)?;
                let is_equal = holds == stands_for_set(other)?;
                Some((is_equal == (*operator == Operator::Equal), grounds))
            }
            // `"CI" in os.environ`.
            (Head::Operation(Operator::Test, symbol), [name, _]) if name.text().is_some() => {
                Some((!symbol.contains("not") && !symbol.starts_with('!'), grounds))
            }
            _ => self.question_on_ci(term.bare(), grounds),
        }
    }

    /// An `or` is decided by one operand that is true, and an `and` by one that is false.
    fn junction_on_ci(&self, operands: &[&Term<'t>], deciding: bool) -> Option<Truth> {
        let truths: Vec<Option<Truth>> = operands.iter().map(|term| self.on_ci(term)).collect();
        let deciders = truths.iter().flatten().filter(|(holds, _)| *holds == deciding);
        if let Some(surest) = deciders.min_by_key(|(_, grounds)| *grounds) {
            return Some(*surest);
        }
        let mut all = Grounds::Proof;
        for truth in truths {
            all = all.and(truth?.1);
        }
        Some((!deciding, all))
    }

    /// A value such as `process.env.CI` or `ENV["CI"].nil?`. What a name such as `is_blank(…)` says
    /// of the variable is a guess, unless the flow pass knows the same.
    fn question_on_ci(&self, term: &Term<'t>, grounds: Grounds) -> Option<Truth> {
        let name = term.name().unwrap_or_default();
        let reading = read_name(name);
        let holds =
            (reading.relation == Relation::Absent || name == "is_err") == reading.is_negated;
        if self.when_set(term) == Some(holds) {
            return Some((holds, grounds));
        }
        Some((holds, Grounds::Guess(self.source.guesses.make(Guess::NamedForCi, true)?)))
    }

    /// If a term reads the environment, its truth when the variable is set.
    fn when_set(&self, term: &Term<'t>) -> Option<bool> {
        self.sources.get(term.code.path)?.trace.probes.get(&term.code.span).copied()
    }

    /// On what grounds a term asks whether it is on CI. A variable counts for what it holds, and not
    /// for its name.
    fn asks_for_ci(&self, term: &Term<'t>) -> Option<Grounds> {
        let surroundings = &COMMON.surroundings;
        let is_named = term.any(&mut |inner| match &inner.head {
            Head::Member(name) => surroundings.ci_variables.has(name),
            _ => inner.text().is_some_and(|text| surroundings.ci_variables.has(text)),
        });
        if is_named && term.any(&mut |inner| self.when_set(inner).is_some()) {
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

/// Whether a value is one that a variable has when it is set, or when it is not. `"azure"` is neither.
fn stands_for_set(value: &Term) -> Option<bool> {
    match value.text().map(str::to_lowercase).as_deref() {
        Some("false" | "0" | "undefined") => Some(false),
        Some("true" | "1") => Some(true),
        _ if value.is_nothing() || value.name() == Some("undefined") => Some(false),
        _ => (value.literal() == Some(&Literal::Bool(true))).then_some(true),
    }
}
