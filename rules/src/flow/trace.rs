//! What the walk saw at each place. It is kept only when [`crate::conduct`] asks for it.

use goesred_grammars::{Node, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::value::{Origin, Value};
use crate::model::{Action, Reference};

#[derive(Default)]
pub(crate) struct Trace {
    /// What each expression is known by, through any imports and aliases.
    pub references: FxHashMap<*const Node, Reference>,
    /// The expressions that declare tests, such as `it` and `it("title", …)`.
    pub declarers: FxHashSet<*const Node>,
    /// Every check that is written as an assertion.
    pub assertions: Vec<Span>,
}

impl Trace {
    pub(super) fn value(&mut self, node: &Node, value: &Value) {
        self.references.insert(node, value.reference.clone());
        if matches!(value.origin, Origin::Declarer(_)) {
            self.declarers.insert(node);
        }
    }

    pub(super) fn site(&mut self, span: Span, action: &Action) {
        if matches!(action, Action::Check { grade, .. } if grade.is_explicit()) {
            self.assertions.push(span);
        }
    }
}
