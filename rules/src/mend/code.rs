//! A file's neutral tree, indexed so that a mend can go from a finding to the code around it.

use goesred_grammars::{Function, Kind, Language, Lines, Node, Span, Tree};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{File, FlawKind};
use crate::vocabulary::Vocabulary;

pub(super) struct Code<'c> {
    pub file: File<'c>,
    pub text: &'c str,
    pub vocabulary: &'c Vocabulary,
    lines: Lines,
    /// Each node with the index of its parent, in source order.
    nodes: Vec<(&'c Node, Option<usize>)>,
    /// The innermost node with each span, and each function under the span of its name.
    by_span: FxHashMap<Span, usize>,
    /// The bare names that code uses.
    used: FxHashSet<&'c str>,
    /// The names that an import or an assignment binds.
    bound: FxHashSet<&'c str>,
    members: FxHashSet<&'c str>,
    /// The functions and classes of each name, in source order.
    defined: FxHashMap<&'c str, Vec<Span>>,
    /// What the flow pass found wrong with each check.
    pub flaws: FxHashMap<Span, FlawKind>,
    /// Each focus mark, with the test or suite that it is on.
    pub focus_marks: FxHashMap<Span, Span>,
}

/// A node, with the way back to the nodes around it.
#[derive(Clone, Copy)]
pub(super) struct Spot<'c> {
    code: &'c Code<'c>,
    index: usize,
}

impl<'c> Code<'c> {
    pub fn new(file: File<'c>, text: &'c str, tree: &'c Tree, vocabulary: &'c Vocabulary) -> Self {
        let mut code = Code {
            file,
            text,
            vocabulary,
            lines: Lines::of(text),
            nodes: Vec::new(),
            by_span: FxHashMap::default(),
            used: FxHashSet::default(),
            bound: FxHashSet::default(),
            members: FxHashSet::default(),
            defined: FxHashMap::default(),
            flaws: FxHashMap::default(),
            focus_marks: FxHashMap::default(),
        };
        for statement in &tree.statements {
            code.add(statement, None);
        }
        for function in &file.facts.functions {
            for site in &function.sites {
                code.flaws.extend(site.flaw.map(|flaw| (site.span, flaw.kind)));
            }
            let focus = function.declared().and_then(|declared| declared.focus);
            code.focus_marks.extend(focus.map(|mark| (function.span, mark)));
        }
        code
    }

    fn add(&mut self, node: &'c Node, parent: Option<usize>) {
        let index = self.nodes.len();
        self.nodes.push((node, parent));
        // A front end gives the parts of one piece of syntax the span of the whole.
        let is_part = parent.is_some_and(|parent| {
            let parent = self.nodes[parent].0;
            parent.span == node.span && !matches!(parent.kind, Kind::Block { .. })
        });
        if !is_part {
            self.by_span.insert(node.span, index);
        }
        match &node.kind {
            Kind::Name(name) => _ = self.used.insert(name),
            Kind::Member { name, .. } => _ = self.members.insert(name),
            Kind::Binding(binding) => {
                self.bound.extend(binding.targets.iter().map(|target| target.name.as_str()));
            }
            Kind::Function(function) if !function.name.is_empty() => {
                self.by_span.insert(function.name_span, index);
                self.defined.entry(&function.name).or_default().push(node.span);
            }
            Kind::Class(class) => self.defined.entry(&class.name).or_default().push(node.span),
            _ => {}
        }
        node.each_child(&mut |child| self.add(child, Some(index)));
    }

    pub fn language(&self) -> Language {
        self.file.language
    }

    pub fn at(&'c self, span: Span) -> Option<Spot<'c>> {
        Some(Spot { code: self, index: *self.by_span.get(&span)? })
    }

    /// Whether the file imports or uses this bare name, so that new code can use it too.
    pub fn knows(&self, name: &str) -> bool {
        self.used.contains(name) || self.bound.contains(name)
    }

    /// Whether the file's start, where its imports are, holds this text.
    pub fn has_text(&self, wanted: &str) -> bool {
        const IMPORTS_BYTES: usize = 16 << 10;
        self.text[..self.text.floor_char_boundary(IMPORTS_BYTES)].contains(wanted)
    }

    pub fn binds(&self, name: &str) -> bool {
        self.bound.contains(name)
    }

    pub fn has_member(&self, name: &str) -> bool {
        self.members.contains(name)
    }

    /// Whether any code refers to this name, as a variable or as a member.
    pub fn refers_to(&self, name: &str) -> bool {
        self.knows(name) || self.has_member(name)
    }

    pub fn definitions_of(&self, name: &str) -> &[Span] {
        self.defined.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn between(&self, start: u32, end: u32) -> &'c str {
        Span { start, end }.of(self.text)
    }

    pub fn before(&self, offset: u32) -> &'c str {
        self.between(0, offset)
    }

    pub fn after(&self, offset: u32) -> &'c str {
        self.between(offset, self.text.len() as u32)
    }

    /// What stands before `offset` on its line.
    pub fn line_before(&self, offset: u32) -> &'c str {
        self.between(self.lines.start(self.lines.line(offset)), offset)
    }

    pub fn starts_line(&self, offset: u32) -> bool {
        self.line_before(offset).trim_start().is_empty()
    }

    /// The end of the line before that of `offset`, and the indentation of its own.
    pub fn line_break_like(&self, offset: u32) -> String {
        let before = self.line_before(offset);
        let indentation = &before[..before.len() - before.trim_start().len()];
        let is_crlf = self.before(offset - before.len() as u32).ends_with("\r\n");
        format!("{}{indentation}", if is_crlf { "\r\n" } else { "\n" })
    }

    /// Where the line of `offset` ends, before its line break.
    pub fn line_end(&self, offset: u32) -> u32 {
        let rest = self.between(offset, self.lines.start(self.lines.line(offset) + 1));
        offset + rest.trim_end_matches(['\r', '\n']).len() as u32
    }

    /// A statement's span with the parentheses around it, which the neutral tree drops.
    pub fn with_parentheses(&self, mut span: Span) -> Span {
        loop {
            let (before, after) = (self.before(span.start), self.after(span.end));
            let (opening, closing) = (before.trim_end(), after.trim_start());
            if !opening.ends_with('(') || !closing.starts_with(')') {
                return span;
            }
            span.start = opening.len() as u32 - 1;
            span.end += (after.len() - closing.len()) as u32 + 1;
        }
    }
}

impl<'c> Spot<'c> {
    pub fn node(self) -> &'c Node {
        self.code.nodes[self.index].0
    }

    pub fn kind(self) -> &'c Kind {
        &self.node().kind
    }

    pub fn span(self) -> Span {
        self.node().span
    }

    pub fn parent(self) -> Option<Spot<'c>> {
        Some(Spot { index: self.code.nodes[self.index].1?, ..self })
    }

    /// The nodes around it, the innermost first.
    pub fn ancestors(self) -> impl Iterator<Item = Spot<'c>> {
        std::iter::successors(self.parent(), |spot| spot.parent())
    }

    pub fn function(self) -> Option<&'c Function> {
        match self.kind() {
            Kind::Function(function) => Some(function),
            _ => None,
        }
    }

    pub fn enclosing_function(self) -> Option<Spot<'c>> {
        self.ancestors().find(|spot| spot.function().is_some())
    }

    pub fn is_statement(self) -> bool {
        self.parent().is_some_and(|parent| matches!(parent.kind(), Kind::Block { .. }))
    }

    /// Whether it is the last statement of a function's body.
    pub fn ends(self, function: &Function) -> bool {
        function.body.statements().last().is_some_and(|last| std::ptr::eq(last, self.node()))
    }
}
