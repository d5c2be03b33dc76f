//! What the walk saw at each place. It is too much to keep for every file, so it is recorded only
//! when the gate or the audit asks for it.

use std::collections::BTreeMap;

use goesred_grammars::{Node, Span, Text};
use rustc_hash::{FxHashMap, FxHashSet};

use super::value::{Origin, Value};
use crate::model::{Grounds, Reference};
use crate::vocabulary::{Marking, Meaning, Reading};

#[derive(Default)]
pub(crate) struct Trace {
    /// What each expression is known by, through any imports and aliases.
    pub references: FxHashMap<*const Node, Reference>,
    /// The expressions that declare tests, such as `it` and `it("title", …)`.
    pub declarers: FxHashSet<*const Node>,
    /// The expressions whose value is read from the environment, and whether each is true when the
    /// variable is set.
    pub probes: FxHashMap<Span, bool>,
    /// Every check that is written as an assertion.
    pub assertions: Vec<Span>,
    /// What each check says, by its place. A chain has that of its first matcher.
    pub claims: BTreeMap<Span, Claim>,
    /// What each matcher asks that is a value, as `equalTo(3)` is, if a framework file says.
    pub matchers: FxHashMap<Span, Reading>,
    pub marks: BTreeMap<Span, Mark>,
}

/// What one check asks.
pub(crate) struct Claim {
    pub reading: Reading,
    /// The matcher's own name, whatever it was imported as.
    pub name: Text,
    /// The subject first, where the framework has one. A message is none of them.
    pub operands: Vec<Operand>,
    pub style: Style,
    pub grounds: Grounds,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    /// `assertEqual(a, b)`, whose operands some frameworks take in the other order.
    Function,
    /// `expect(a).toBe(b)`.
    Chain,
    /// `verify(mailer, times(2)).send(…)`, where the whole statement describes calls of a mock.
    Calls,
}

#[derive(Clone)]
pub(crate) struct Operand {
    pub label: Option<Text>,
    pub span: Span,
}

/// What is said about a test, and not about its product.
pub(crate) struct Mark {
    pub marking: Marking,
    /// A skip with none applies whenever it is reached.
    pub operands: Vec<Operand>,
}

impl Trace {
    pub(super) fn value(&mut self, node: &Node, value: &Value) {
        self.references.insert(node, value.reference.clone());
        if value.is_probe() {
            self.probes.insert(node.span, !value.is_negated);
        }
        if let Origin::Matcher { meaning, .. } = value.origin {
            self.matcher(node, meaning);
        }
        if matches!(value.origin, Origin::Declarer(_)) {
            self.declarers.insert(node);
        }
    }

    pub(super) fn matcher(&mut self, node: &Node, meaning: Meaning) {
        let name = node.last_name().unwrap_or_default();
        self.matchers.insert(node.span, Reading::of(meaning, name));
    }
}
