//! What each name stands for.

use goesred_grammars::{Function, Kind, Node};
use rustc_hash::FxHashMap;

use crate::compare::term::{Alias, Code, Head, Term};

#[derive(Default)]
pub(super) struct Scope<'t> {
    /// Each name's meanings, the present one last.
    meanings: FxHashMap<&'t str, Vec<Meaning<'t>>>,
    /// The names in the order that they were given a meaning.
    log: Vec<&'t str>,
    /// How many statements with an effect have run.
    pub effects: usize,
}

enum Meaning<'t> {
    Value { term: Term<'t>, effects: usize },
    Function(&'t Function),
}

impl<'t> Scope<'t> {
    pub fn mark(&self) -> usize {
        self.log.len()
    }

    /// Forgets the meanings that were given since `mark`.
    pub fn roll_back(&mut self, mark: usize) {
        for name in self.log.drain(mark..) {
            self.meanings.get_mut(name).and_then(Vec::pop);
        }
    }

    fn give(&mut self, name: &'t str, meaning: Meaning<'t>) {
        self.meanings.entry(name).or_default().push(meaning);
        self.log.push(name);
    }

    pub fn bind(&mut self, name: &'t str, term: Term<'t>) {
        self.give(name, Meaning::Value { term, effects: self.effects });
    }

    /// The functions among `statements`, which can be called before they are reached.
    pub fn define_functions(&mut self, statements: &'t [Node]) {
        for statement in statements {
            match &statement.kind {
                Kind::Function(function) => self.define(&function.name, function),
                Kind::Group(statements) => self.define_functions(statements),
                _ => {}
            }
        }
    }

    pub fn define(&mut self, name: &'t str, function: &'t Function) {
        self.give(name, Meaning::Function(function));
    }

    pub fn function(&self, name: &str) -> Option<&'t Function> {
        match self.meanings.get(name)?.last()? {
            Meaning::Function(function) => Some(function),
            Meaning::Value { .. } => None,
        }
    }

    /// The variable or import `name`, written as `code`.
    pub fn value(&self, name: &'t str, code: Code<'t>) -> Option<Term<'t>> {
        let Meaning::Value { term, effects } = self.meanings.get(name)?.last()? else {
            return None;
        };
        if matches!(term.head, Head::Import { .. }) {
            return Some(Term::of(term.head.clone(), [], code));
        }
        let alias = Alias::Variable { effects: self.effects.saturating_sub(*effects) };
        Some(Term::of(Head::Alias(name, alias), [term.clone()], code))
    }
}
