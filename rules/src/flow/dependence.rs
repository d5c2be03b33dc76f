//! Which statements of a function can affect which.
//!
//! The answer errs towards dependence, so that no check is wrongly called the test's own. Order is
//! ignored, variables go by name, and a statement may change every variable that it mentions:
//! after `cull(apples)`, `apples` depends on `cull`. Only a plain check changes nothing.

use std::hash::BuildHasher;

use goesred_grammars::{Kind, Node, Span};
use rustc_hash::FxBuildHasher;

use crate::model::{Action, Link, SourceId, Sources, Touch, Usage};

#[derive(Default)]
pub(super) struct Dependence<'t> {
    statements: Vec<Statement>,
    /// The innermost statement that is being walked.
    current: Option<SourceId>,
    /// The latest `return`, `throw` or jump, which decides whether the rest runs.
    last_exit: Option<SourceId>,
    mentions: Vec<Mention>,
    /// In code that is defined within a statement, the names outside its own statements, such as
    /// those of a local class's methods and decorators.
    loose: Option<Vec<(u64, Bound)>>,
    parameters: Vec<&'t str>,
}

struct Statement {
    span: Span,
    parent: Option<SourceId>,
    /// The statement that decides whether this one runs.
    guard: Option<SourceId>,
    /// The nearest statement around it whose outcome it has a say in.
    whole: Option<SourceId>,
    after_exit: Option<SourceId>,
    shape: Shape,
    has_check: bool,
    has_call: bool,
    has_value: bool,
    /// Whether it keeps a result, as `error = assertThrows(…)` and `with raises(…) as caught` do.
    binds: bool,
}

/// How a statement and those inside it affect each other.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    /// They depend on its condition, and not on each other.
    Branch,
    /// They only run within it, as under `with patch(…):`.
    Frame,
    /// Each may affect any other, as in a loop, a `try` or a call with a closure.
    Whole,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Mention {
    name: u64,
    statement: SourceId,
    binding: Bound,
}

/// Whether a name was a variable where it was mentioned. One that was not may be declared later.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Bound {
    Yes,
    NotYet,
}

impl<'t> Dependence<'t> {
    /// For a function or class that is defined at the present place.
    pub fn inner(&self) -> Dependence<'t> {
        let is_local = self.current.is_some() || self.loose.is_some();
        Dependence { loose: is_local.then(Vec::new), ..Dependence::default() }
    }

    pub fn current(&self) -> Option<SourceId> {
        self.current
    }

    /// Starts a statement, unless it is only a list of others. Says whether it did.
    pub fn enter(&mut self, node: &Node) -> bool {
        let shape = match node.kind {
            Kind::Block { .. } | Kind::Group(_) | Kind::Nothing => return false,
            Kind::Branch { .. } => Shape::Branch,
            _ => Shape::Whole,
        };
        let binds = match &node.kind {
            Kind::With { targets, .. } => !targets.is_empty(),
            kind => matches!(kind, Kind::Binding(_) | Kind::Store { .. }),
        };
        let parent = self.current;
        let (guard, whole) = match parent.map(|id| &self.statements[id as usize]) {
            None => (None, None),
            Some(outer) if outer.shape == Shape::Frame => (outer.guard, outer.whole),
            Some(outer) if outer.shape == Shape::Branch => (parent, outer.whole),
            Some(_) => (parent, parent),
        };
        self.current = Some(self.statements.len() as SourceId);
        self.statements.push(Statement {
            span: node.span,
            parent,
            guard,
            whole,
            after_exit: self.last_exit,
            shape,
            has_check: false,
            has_call: false,
            has_value: false,
            binds,
        });
        true
    }

    pub fn leave(&mut self) {
        self.current = self.statement().and_then(|statement| statement.parent);
    }

    fn statement(&mut self) -> Option<&mut Statement> {
        self.statements.get_mut(self.current? as usize)
    }

    /// Notes that the present statement has no say in the block that it holds, which ends at `end`.
    pub fn only_frames(&mut self, end: u32) {
        if let Some(statement) = self.statement().filter(|outer| outer.span.end == end) {
            statement.shape = Shape::Frame;
        }
    }

    pub fn exit(&mut self) {
        self.last_exit = self.current;
    }

    pub fn note_site(&mut self, action: &Action) {
        let Some(statement) = self.statement() else { return };
        match action {
            Action::Check { .. } => statement.has_check = true,
            Action::Call { usage: Usage::Passed, .. } | Action::Result { .. } => {}
            Action::Call { .. } => statement.has_call = true,
        }
    }

    /// Notes that the present statement reads a variable that is more than an import.
    pub fn note_value(&mut self) {
        if let Some(statement) = self.statement() {
            statement.has_value = true;
        }
    }

    /// Whether the present statement has so far only named things, and called none.
    pub fn has_only_names(&self) -> bool {
        let statement = self.current.map(|id| &self.statements[id as usize]);
        statement.is_some_and(|statement| !statement.has_call && !statement.has_value)
    }

    pub fn mention(&mut self, name: &str, binding: Bound) {
        self.add_mention(FxBuildHasher.hash_one(name), binding);
    }

    fn add_mention(&mut self, name: u64, binding: Bound) {
        if let Some(statement) = self.current {
            self.mentions.push(Mention { name, statement, binding });
        } else if let Some(loose) = &mut self.loose {
            loose.push((name, binding));
        }
    }

    pub fn parameter(&mut self, name: &'t str) {
        self.parameters.push(name);
    }

    /// A function that is defined in the present statement may use all that it mentions.
    pub fn absorb(&mut self, inner: &Dependence) {
        let Some(loose) = &inner.loose else { return };
        let mut names = loose.clone();
        names.extend(inner.mentions.iter().map(|mention| (mention.name, mention.binding)));
        names.sort_unstable();
        names.dedup();
        for (name, binding) in names {
            self.add_mention(name, binding);
        }
    }

    /// `touched` has the index of each touch with its statement, and `index_of` gives further ones.
    pub fn sources(
        &mut self,
        touched: &[(u32, Option<SourceId>)],
        mut index_of: impl FnMut(Touch) -> u32,
    ) -> Sources {
        let mut spans: Vec<Span> = self.statements.iter().map(|statement| statement.span).collect();
        let mut links = Vec::with_capacity(touched.len() + 2 * self.mentions.len());
        for (touch, statement) in touched {
            links.extend(statement.map(|statement| (statement, Link::Touch(*touch))));
        }
        for (id, statement) in (0..).zip(&self.statements) {
            for earlier in [statement.guard, statement.after_exit].into_iter().flatten() {
                links.push((id, Link::Node(earlier)));
            }
            links.extend(statement.whole.map(|whole| (whole, Link::Node(id))));
        }

        let mut parameters: Vec<(u64, &str)> =
            self.parameters.iter().map(|name| (FxBuildHasher.hash_one(name), *name)).collect();
        parameters.sort_unstable();
        self.mentions.sort_unstable();
        for uses in self.mentions.chunk_by(|left, right| left.name == right.name) {
            let parameter = parameters.binary_search_by_key(&uses[0].name, |(hash, _)| *hash).ok();
            let is_variable = uses.iter().any(|mention| mention.binding == Bound::Yes);
            let is_in_one_statement = uses[0].statement == uses[uses.len() - 1].statement;
            if !is_variable || (is_in_one_statement && parameter.is_none()) {
                continue;
            }
            let variable = spans.len() as SourceId;
            spans.push(Span::default());
            if let Some(position) = parameter {
                let touch = index_of(Touch::Parameter(parameters[position].1.into()));
                links.push((variable, Link::Touch(touch)));
            }
            for mention in uses {
                links.push((mention.statement, Link::Node(variable)));
                let statement = &self.statements[mention.statement as usize];
                if statement.has_call || statement.binds || !statement.has_check {
                    links.push((variable, Link::Node(mention.statement)));
                }
            }
        }
        Sources::new(spans, links)
    }
}
