//! Finds out which reads of an earlier scan would get the same answers now.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use super::Context;
use super::journal::{Question, Read, ReadId};

/// An earlier scan's reads. Each that holds is copied into the journal of this scan.
pub(crate) struct Recall<'e> {
    earlier: &'e [Read],
    outcomes: Vec<OnceLock<Option<ReadId>>>,
    has_lapses: AtomicBool,
}

impl<'e> Recall<'e> {
    pub fn of(earlier: &'e [Read]) -> Self {
        let outcomes = earlier.iter().map(|_| OnceLock::new()).collect();
        Recall { earlier, outcomes, has_lapses: AtomicBool::new(false) }
    }

    /// The same read in this scan's journal, if it holds.
    pub fn confirm(&self, context: &Context, id: ReadId) -> Option<ReadId> {
        let slot = &self.outcomes[id.index()];
        if let Some(known) = slot.get() {
            return *known;
        }
        // Not inside `get_or_init`: a thread that walks the tree takes on other work meanwhile.
        let outcome = self.ask_again(context, &self.earlier[id.index()]);
        self.has_lapses.fetch_or(outcome.is_none(), Ordering::Relaxed);
        *slot.get_or_init(|| outcome)
    }

    /// Whether any read was found not to hold.
    pub fn has_lapses(&self) -> bool {
        self.has_lapses.load(Ordering::Relaxed)
    }

    fn ask_again(&self, context: &Context, read: &Read) -> Option<ReadId> {
        let journal = &context.project.journal;
        let (question, about, answer, inputs) = match read {
            Read::One { question, about, answer, inputs } => (*question, about, *answer, *inputs),
            Read::Group(members) => {
                let members = members.iter().map(|id| self.confirm(context, *id));
                return Some(journal.group(members.collect::<Option<_>>()?));
            }
        };
        let Some(inputs) = inputs else {
            let holds = context.project.answer(question, about) == answer;
            return holds.then(|| journal.add(question, about.clone(), answer, None));
        };
        if let Some(inputs) = self.confirm(context, inputs) {
            return Some(journal.add(question, about.clone(), answer, Some(inputs)));
        }
        let (name, key) = about.split_once('\0')?;
        let build = context.recipe(name)?.build;
        // The file that needs the index will meet the same fault, and be reported for it.
        catch_unwind(AssertUnwindSafe(|| build(context, key))).ok()?;
        journal.find(Question::Index, about).filter(|id| journal.answer(*id) == Some(answer))
    }
}
