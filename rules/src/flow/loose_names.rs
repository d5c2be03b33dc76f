//! The names of a file that its neutral tree leaves out.
//!
//! A test reaches no product only if every name in it is accounted for. So whatever the walk has
//! not evaluated by the end of a statement is touched then: the type of a cast, a default value.

use goesred_grammars::Span;

use super::dependence::Bound;
use super::parts::Toucher;
use super::touches::is_path;
use crate::model::{Reference, Root};

/// In order, each with whether it has been accounted for.
#[derive(Default)]
pub(super) struct LooseNames(Vec<(Span, bool)>);

impl LooseNames {
    pub fn new(names: &[Span]) -> LooseNames {
        LooseNames(names.iter().map(|span| (*span, false)).collect())
    }

    pub fn strike(&mut self, name: Span) {
        if let Ok(at) = self.0.binary_search_by_key(&name.start, |(known, _)| known.start) {
            self.0[at].1 = true;
        }
    }

    /// Those in `span` that have not been struck out.
    pub fn within(&self, span: Span) -> impl Iterator<Item = Span> {
        let first = self.0.partition_point(|(name, _)| name.start < span.start);
        let inside = self.0[first..].iter().take_while(move |(name, _)| name.end <= span.end);
        inside.filter(|(_, is_struck)| !is_struck).map(|(name, _)| *name)
    }

    /// Strikes out those in `span`, and gives the ones that had not been.
    pub fn take(&mut self, span: Span) -> Vec<Span> {
        let first = self.0.partition_point(|(name, _)| name.start < span.start);
        let mut taken = Vec::new();
        for (name, is_struck) in &mut self.0[first..] {
            if name.end > span.end {
                break;
            }
            if !std::mem::replace(is_struck, true) {
                taken.push(*name);
            }
        }
        taken
    }
}

impl Toucher<'_, '_> {
    pub(super) fn touch_loose_names(&mut self, span: Span) {
        for name in self.touches.type_names.take(span) {
            self.touch_type(name.of(self.input.text));
        }
        for name in self.touches.dropped_names.take(span) {
            self.touch_dropped(name.of(self.input.text));
        }
    }

    /// `path` is a name, or several with `::` between them.
    fn touch_type(&mut self, path: &str) {
        let mut names = path.split("::").map(str::trim);
        let first = names.next().unwrap_or_default();
        let root = match self.scopes.find(first) {
            Some(id) => self.scopes.variables[id].value.reference.clone(),
            None => Reference::new(Root::Global, first),
        };
        let reference = names.fold(root, Reference::member);
        if is_path(&reference) && path != self.facts.functions[self.unit.id].name {
            self.unit.touch_name(&reference);
        }
    }

    fn touch_dropped(&mut self, name: &str) {
        let Some(id) = self.scopes.find(name) else {
            // Most of these declare a variable that is out of scope by now. A constant does not.
            if self.input.semantics.implicit_this && name.starts_with(char::is_uppercase) {
                self.touch_type(name);
            }
            return;
        };
        let variable = &self.scopes.variables[id];
        if variable.owner == self.unit.id {
            self.unit.dependence.mention(name, Bound::Yes);
        } else if is_path(&variable.value.reference) {
            self.touch_type(name);
        }
    }

    /// For the head of a function, or what is left of a class. In `fun weigh(grams: Int = usual())`,
    /// a name needs no import to be the product's.
    pub(super) fn touch_head(&mut self, head: Span) {
        for name in self.touches.dropped_names.take(head) {
            let (before, after) =
                (&self.input.text[..name.start as usize], &self.input.text[name.end as usize..]);
            let is_used = before.trim_end().ends_with('=') || after.starts_with(['(', '.']);
            match is_used {
                true => self.touch_type(name.of(self.input.text)),
                false => self.touch_dropped(name.of(self.input.text)),
            }
        }
    }
}
