//! Traces the value that one check looks at back to whoever can change it.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Judge;
use super::search::{Aim, Search};
use crate::model::*;
use crate::resolve::{ClassRef, Entity, FunctionRef, Scope};

/// A value that takes more steps than this to trace is unknown.
const MOST_STEPS: usize = 1_000;

/// A touch, with all that its meaning depends on.
type Key<'p> = (File<'p>, Option<ClassId>, Option<ClassRef<'p>>, u32);

/// What each touch has been found to lead to.
#[derive(Default)]
pub(super) struct Leads<'p>(RefCell<FxHashMap<Key<'p>, Traced<'p>>>);

#[derive(Clone, Copy, Default)]
pub(super) struct Traced<'p> {
    pub lead: Lead,
    /// Whether the function's caller has a say too, through an argument or the result.
    pub has_caller: bool,
    /// The name that gave the lead.
    name: Option<&'p str>,
}

/// Who gives a function its arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Caller {
    Runner,
    TestCode,
}

impl<'p> Judge<'_, 'p> {
    /// Who can change what `site` looks at, or hands on.
    pub(super) fn trace(&self, scope: Scope<'p>, site: &Site, caller: Caller) -> Traced<'p> {
        self.trace_nodes(scope, site, caller).0
    }

    /// The statements between a site and the name that gave its lead.
    pub(super) fn way(&self, scope: Scope<'p>, site: &Site) -> Way {
        let (traced, nodes) = self.trace_nodes(scope, site, Caller::Runner);
        let (sources, path) = (&scope.function.facts().sources, scope.function.file.path);
        let spans = nodes.into_iter().filter_map(|node| sources.span(node));
        Way {
            name: traced.name.map(|name| name.trim_start_matches(['@', '$']).to_owned()),
            statements: spans.map(|span| Place { path: path.to_owned(), span }).collect(),
        }
    }

    /// Also gives the nodes from the one with the lead to the site's, when all checks are wanted.
    fn trace_nodes(
        &self,
        scope: Scope<'p>,
        site: &Site,
        caller: Caller,
    ) -> (Traced<'p>, Vec<SourceId>) {
        let facts = scope.function.facts();
        let Some(first) = site.source else {
            let mut traced = Traced { lead: Lead::Shared, has_caller: true, name: None };
            for touch in facts.touches.iter().take(MOST_STEPS) {
                traced.join(self.trace_touch(scope, *touch, caller));
                if traced.lead == Lead::Product {
                    break;
                }
            }
            return (traced, Vec::new());
        };
        let (mut traced, mut found_at) = (Traced::default(), 0);
        // Each node, with the position of the one that led to it.
        let mut nodes = vec![(first, 0)];
        let mut seen = FxHashSet::default();
        let (mut next, mut steps) = (0, 0);
        'search: while let Some(&(node, _)) = nodes.get(next) {
            for link in facts.sources.links(node) {
                steps += 1;
                count_step();
                match *link {
                    _ if steps > MOST_STEPS => traced.lead = Lead::Unknown,
                    Link::Node(node) if node != first && seen.insert(node) => {
                        nodes.push((node, next))
                    }
                    Link::Node(_) => {}
                    Link::Touch(touch) if traced.join(self.trace_touch(scope, touch, caller)) => {
                        found_at = next;
                    }
                    Link::Touch(_) => {}
                }
                if steps > MOST_STEPS || traced.lead == Lead::Product {
                    break 'search;
                }
            }
            next += 1;
        }
        let mut way = Vec::new();
        while self.depth == Depth::Full && found_at > 0 {
            way.push(nodes[found_at].0);
            found_at = nodes[found_at].1;
        }
        (traced, way)
    }

    fn trace_touch(&self, scope: Scope<'p>, index: u32, caller: Caller) -> Traced<'p> {
        let file = scope.function.file;
        let touch = &file.facts.touches[index as usize];
        let is_local = match touch {
            Touch::Returned => {
                return Traced { has_caller: caller == Caller::TestCode, ..Traced::default() };
            }
            Touch::Parameter(_) if caller == Caller::TestCode => {
                return Traced { has_caller: true, ..Traced::default() };
            }
            Touch::Parameter(name) => return self.trace_fixture(scope, name),
            Touch::Name(name) => is_local(scope.function, name),
            _ => false,
        };
        let key = match touch {
            // An import means the same in every class.
            Touch::Name(name) if name.root == Root::Module => (file, None, None, index),
            _ => (file, scope.function.facts().class, scope.this, index),
        };
        if !is_local && let Some(known) = self.leads.0.borrow().get(&key) {
            return *known;
        }
        let mut search = Search::new(self, Aim::Value, scope);
        // The function's own sources say who changes the variables that its inner functions share.
        if is_local {
            search.seen.insert(scope.function);
        }
        let _ = search.touches(scope, &[index]).and_then(|()| search.finish());
        let traced = Traced { lead: search.lead, has_caller: false, name: search.name };
        if !is_local {
            self.leads.0.borrow_mut().insert(key, traced);
        }
        traced
    }

    /// What a runner hands to a test may have been handed to the product too.
    fn trace_fixture(&self, test: Scope<'p>, name: &'p str) -> Traced<'p> {
        let value = self.linker.resolve(test, &Reference::new(Root::Variable, name));
        let lead = if matches!(value, Entity::Production) { Lead::Product } else { Lead::Shared };
        Traced { lead, has_caller: false, name: Some(name) }
    }
}

impl<'p> Traced<'p> {
    /// Says whether `other` raised the lead.
    fn join(&mut self, other: Traced<'p>) -> bool {
        self.has_caller |= other.has_caller;
        let is_greater = other.lead > self.lead;
        if is_greater {
            (self.lead, self.name) = (other.lead, other.name);
        }
        is_greater
    }
}

/// Whether what a name leads to depends on the function that uses it: it is defined inside that
/// function, or is a module that the function may only be importing.
fn is_local(user: FunctionRef, name: &Reference) -> bool {
    let id = match name.root {
        Root::Function(id) => id as usize,
        Root::Class(id) => user.file.facts.classes[id as usize].body,
        Root::Module => return name.is_bare(),
        _ => return false,
    };
    FunctionRef { id, ..user }.enclosing().any(|outer| outer == user)
}
