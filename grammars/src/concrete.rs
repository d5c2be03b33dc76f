//! What a front end sees of a concrete tree, with the lowerings that most grammars share.

use std::cell::Cell;

use crate::parser::{Entry, Table};
use crate::tree::*;

/// A parsed text together with the function that lowers its nodes.
pub(crate) struct Document<'a> {
    pub table: &'a Table,
    pub text: &'a str,
    pub lower: &'a dyn Fn(Syntax) -> Kind,
    /// Maps a span of `text` to the file, for a fragment that was parsed on its own.
    relocate: Option<&'a dyn Fn(Span) -> Span>,
    /// Which entries of the table have been lowered.
    lowered: Vec<Cell<bool>>,
}

impl<'a> Document<'a> {
    pub fn new(table: &'a Table, text: &'a str, lower: &'a dyn Fn(Syntax) -> Kind) -> Self {
        let lowered = vec![Cell::new(false); table.entries.len()];
        Document { table, text, lower, relocate: None, lowered }
    }

    /// The same for a fragment that was parsed on its own.
    pub fn relocated(self, relocate: &'a dyn Fn(Span) -> Span) -> Self {
        Document { relocate: Some(relocate), ..self }
    }

    pub fn root(&self) -> Syntax<'_> {
        Syntax { document: self, index: 0 }
    }
}

/// One leaf of a concrete tree.
pub(crate) struct Token<'a> {
    pub text: &'a str,
    pub span: Span,
    pub is_name: bool,
    /// Whether the grammar has read it as the name of a type.
    pub is_type: bool,
}

/// A node of a concrete tree.
#[derive(Clone, Copy)]
pub(crate) struct Syntax<'a> {
    document: &'a Document<'a>,
    index: u32,
}

impl<'a> Syntax<'a> {
    fn entry(self) -> &'a Entry {
        &self.document.table.entries[self.index as usize]
    }

    pub fn kind(self) -> &'static str {
        self.entry().kind
    }

    /// The field that this node fills in its parent.
    pub fn role(self) -> &'static str {
        self.entry().field
    }

    pub fn is_named(self) -> bool {
        self.entry().is_named
    }

    pub fn has_error(self) -> bool {
        self.entry().has_error
    }

    pub fn text(self) -> &'a str {
        self.entry().span.of(self.document.text)
    }

    /// Where the node is in the file.
    pub fn span(self) -> Span {
        self.relocate(self.local_span())
    }

    /// Where the node is in the text that was parsed.
    pub fn local_span(self) -> Span {
        self.entry().span
    }

    pub fn relocate(self, span: Span) -> Span {
        self.document.relocate.map_or(span, |relocate| relocate(span))
    }

    /// The children, punctuation and keywords included.
    pub fn tokens(self) -> impl Iterator<Item = Syntax<'a>> + Clone {
        let end = self.entry().after;
        let at = move |index| (index < end).then_some(Syntax { index, ..self });
        std::iter::successors(at(self.index + 1), move |child| at(child.entry().after))
    }

    /// The named children.
    pub fn children(self) -> impl Iterator<Item = Syntax<'a>> + Clone {
        self.tokens().filter(|child| child.is_named())
    }

    /// The node that starts next after this one ends, at whatever depth.
    pub fn following(self) -> Option<Syntax<'a>> {
        let index = self.entry().after;
        ((index as usize) < self.document.table.entries.len()).then_some(Syntax { index, ..self })
    }

    /// This node and everything below it, in source order.
    pub fn descendants(self) -> impl Iterator<Item = Syntax<'a>> {
        (self.index..self.entry().after).map(move |index| Syntax { index, ..self })
    }

    /// This node as a token, if it has no children.
    pub fn as_token(self) -> Option<Token<'a>> {
        let is_name = || self.kind().ends_with("identifier") || self.kind() == "name";
        let is_leaf = self.entry().after == self.index + 1;
        is_leaf.then(|| Token {
            text: self.text(),
            span: self.span(),
            is_name: is_name(),
            is_type: self.kind() == "type_identifier",
        })
    }

    pub fn first(self) -> Option<Syntax<'a>> {
        self.children().next()
    }

    pub fn field(self, field: &str) -> Option<Syntax<'a>> {
        self.tokens().find(|child| child.role() == field)
    }

    pub fn fields(self, field: &'static str) -> impl Iterator<Item = Syntax<'a>> {
        self.children().filter(move |child| child.role() == field)
    }

    pub fn field_text(self, field: &str) -> &'a str {
        self.field(field).map_or("", Syntax::text)
    }

    /// The named children of the child in `field`.
    pub fn field_children(self, field: &str) -> impl Iterator<Item = Syntax<'a>> + use<'a> {
        self.field(field).into_iter().flat_map(Syntax::children)
    }

    /// The first child of this kind, named or not.
    pub fn child(self, kind: &str) -> Option<Syntax<'a>> {
        self.tokens().find(|child| child.kind() == kind)
    }

    pub fn children_of_kind(self, kind: &'static str) -> impl Iterator<Item = Syntax<'a>> {
        self.children().filter(move |child| child.kind() == kind)
    }

    pub fn has(self, kind: &str) -> bool {
        self.child(kind).is_some()
    }

    /// The comments inside this node, each with its place in the file.
    pub fn comments(self) -> impl Iterator<Item = (&'a str, Span)> {
        let (comments, span) = (&self.document.table.comments, self.local_span());
        let first = comments.partition_point(|comment| comment.start < span.start);
        let inside = comments[first..].iter().take_while(move |comment| comment.end <= span.end);
        inside.map(move |comment| (comment.of(self.document.text), self.relocate(*comment)))
    }

    pub fn was_lowered(self) -> bool {
        self.document.lowered[self.index as usize].get()
    }

    pub fn lower(self) -> Node {
        self.document.lowered[self.index as usize].set(true);
        // These add nothing to their only child, whose own span is the more exact.
        if matches!(self.kind(), "expression_statement" | "parenthesized_expression")
            && let Some(only) = self.first().filter(|_| self.children().count() == 1)
        {
            return only.lower();
        }
        let kind = match self.kind() {
            "ERROR" => Kind::Unreadable(self.lower_children()),
            _ => (self.document.lower)(self),
        };
        kind.at(self.span())
    }

    pub fn lower_field(self, field: &str) -> Node {
        self.field(field).map(Syntax::lower).unwrap_or_default()
    }

    pub fn lower_field_children(self, field: &str) -> Vec<Node> {
        self.field(field).map(Syntax::lower_children).unwrap_or_default()
    }

    pub fn lower_first(self) -> Node {
        self.first().map(Syntax::lower).unwrap_or_default()
    }

    pub fn lower_children(self) -> Vec<Node> {
        let mut nodes = Vec::with_capacity(self.children().count());
        nodes.extend(self.children().map(Syntax::lower).filter(|node| !node.is_nothing()));
        nodes
    }

    /// Lowers the body of a function. A parse error anywhere in `self` makes it unreadable, so
    /// that a gap in the grammar costs that function alone.
    pub fn lower_body(self, body: Option<Syntax>) -> Node {
        let Some(body) = body else { return Node::default() };
        let Node { kind, span } = body.lower();
        let (mut statements, yields) = match kind {
            Kind::Block { statements, yields } => (statements, yields),
            expression => (vec![expression.at(span)], true),
        };
        if self.has_error() {
            statements.insert(0, Kind::Unreadable(Vec::new()).at(span));
        }
        Kind::Block { statements, yields }.at(span)
    }

    pub fn name(self) -> Kind {
        Kind::Name(self.text().into())
    }

    pub fn block(self) -> Kind {
        Kind::block(self.lower_children())
    }

    pub fn opaque(self) -> Kind {
        Kind::Opaque(self.lower_children())
    }

    /// The children as the items of a list, with no labels.
    pub fn items(self) -> Vec<Argument> {
        self.children().map(|child| child.lower().into()).collect()
    }

    /// A node with the fields `left`, `operator` and `right`.
    pub fn binary(self) -> Kind {
        let operands = vec![self.lower_field("left"), self.lower_field("right")];
        Kind::operator(Operator::from_symbol(self.field_text("operator")), operands)
    }

    /// A node with the fields `condition`, `consequence` and `alternative`.
    pub fn branch(self) -> Kind {
        Kind::branch(
            self.lower_field("condition"),
            self.lower_field("consequence"),
            self.lower_field("alternative"),
        )
    }

    /// A function with the name in this node's `name` field, for a front end to fill in.
    pub fn named_function(self) -> Function {
        let name = self.field("name");
        Function {
            name: name.map_or("", Syntax::text).into(),
            name_span: name.unwrap_or(self).span(),
            body: self.lower_body(self.field("body")),
            ..Function::default()
        }
    }
}
