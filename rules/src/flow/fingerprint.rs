//! Sums up a function's code, so that a test's copy of it can be known.

use std::hash::{BuildHasher, Hash, Hasher};

use goesred_grammars::{Function, Kind, Literal, Node, Target};
use rustc_hash::{FxBuildHasher, FxHasher};

use crate::model::Fingerprint;

/// A function with more nodes is summed up by its first so many.
const MOST_NODES: usize = 1_000;

#[derive(Default)]
struct Summary<'t> {
    digest: FxHasher,
    words: u64,
    /// The names that the function gives to its own values, which a copy may change.
    own_names: Vec<&'t str>,
    nodes: usize,
}

pub(super) fn of(function: &Function) -> Fingerprint {
    let mut summary = Summary::default();
    function.parameters.iter().for_each(|targets| summary.declare(targets));
    summary.add(&function.body);
    Fingerprint { digest: summary.digest.finish() as u32, words: summary.words }
}

impl<'t> Summary<'t> {
    fn declare(&mut self, targets: &'t [Target]) {
        self.own_names.extend(targets.iter().map(|target| target.name.as_str()));
    }

    fn word(&mut self, word: impl Hash) {
        let hash = FxBuildHasher.hash_one(word);
        self.digest.write_u64(hash);
        self.words |= 1 << (hash % 64);
    }

    fn add(&mut self, node: &'t Node) {
        self.nodes += 1;
        match &node.kind {
            _ if self.nodes > MOST_NODES => return,
            Kind::Block { statements, .. } | Kind::Group(statements) => {
                for (position, statement) in statements.iter().enumerate() {
                    let is_documentation =
                        statement.as_text().is_some() && position + 1 < statements.len();
                    if !is_documentation {
                        self.add(statement);
                    }
                }
                return;
            }
            // `x => x + 1` is the same as `function (x) { return x + 1 }`.
            Kind::Return(_) | Kind::Nothing => {}
            Kind::Name(name) => match self.own_names.iter().position(|own| own == name) {
                Some(position) => self.digest.write_usize(position),
                None => self.word(name),
            },
            Kind::Member { name, .. } => self.word(name),
            Kind::Literal(Literal::Text(text)) => self.word(text),
            Kind::Literal(Literal::Number(number)) => self.word(number.to_bits()),
            Kind::Literal(Literal::Bool(truth)) => self.word(truth),
            Kind::Operator { operator, .. } => self.word(*operator as u8),
            Kind::Collection(items) => {
                for label in items.iter().filter_map(|item| item.label.as_ref()) {
                    self.word(label);
                }
            }
            Kind::Binding(binding) => self.declare(&binding.targets),
            Kind::Loop(each) => self.declare(&each.targets),
            Kind::Function(inner) => inner.parameters.iter().for_each(|it| self.declare(it)),
            other => std::mem::discriminant(other).hash(&mut self.digest),
        }
        node.each_child(&mut |child| self.add(child));
    }
}
