//! Blocks, `switch`, `try` and `using`.

use crate::concrete::Syntax;
use crate::tree::*;

pub(super) fn block(node: Syntax, conditionals: &[Span]) -> Kind {
    let own: Vec<&Span> = conditionals.iter().filter(|it| node.span().contains(**it)).collect();
    let guarded = |statement: Node| {
        let span = statement.span;
        if !own.iter().any(|conditional| conditional.contains(span)) {
            return statement;
        }
        Kind::branch(Kind::Opaque(Vec::new()).at(span), statement, Node::default()).at(span)
    };
    // A local function can be called from above its declaration.
    let (mut statements, others): (Vec<Node>, Vec<Node>) =
        node.lower_children().into_iter().partition(|it| matches!(it.kind, Kind::Function(_)));
    statements.extend(others.into_iter().map(guarded));
    Kind::block(statements)
}

pub(super) fn switch(node: Syntax) -> Kind {
    let arms = node.field_children("body").chain(node.children_of_kind("switch_expression_arm"));
    let arms = arms.map(|arm| {
        let (patterns, statements): (Vec<Syntax>, Vec<Syntax>) = arm
            .children()
            .partition(|it| it.kind().ends_with("pattern") || it.kind() == "when_clause");
        let pattern = Kind::Opaque(patterns.into_iter().map(Syntax::lower).collect());
        let statements = statements.into_iter().map(Syntax::lower).collect();
        let body = Kind::Block { statements, yields: arm.kind() == "switch_expression_arm" };
        (pattern.at(arm.span()), body.at(arm.span()))
    });
    Kind::switch(node.lower_first(), arms)
}

pub(super) fn attempt(node: Syntax) -> Kind {
    Kind::Try(Box::new(Try {
        body: node.lower_field("body"),
        handlers: node.children_of_kind("catch_clause").map(handler).collect(),
        otherwise: Node::default(),
        finally: node.child("finally_clause").map(Syntax::lower).unwrap_or_default(),
    }))
}

fn handler(clause: Syntax) -> Handler {
    let (caught, span) = (clause.child("catch_declaration"), clause.span());
    let mut body = clause.lower_field("body");
    if let Some(filter) = clause.child("catch_filter_clause") {
        let rethrow = Kind::Throw(Box::default()).at(filter.span());
        body = Kind::branch(filter.lower_first(), body, rethrow).at(span);
    }
    Handler {
        types: caught.into_iter().map(|caught| caught.lower_field("type")).collect(),
        binding: caught.and_then(|caught| caught.field("name")).map(|name| name.text().into()),
        body,
        span,
    }
}

pub(super) fn using(node: Syntax) -> Kind {
    let (resource, body) = (node.lower_first(), Box::new(node.lower_field("body")));
    match resource.kind {
        Kind::Binding(binding) => {
            Kind::With { manager: Box::new(binding.value), targets: binding.targets, body }
        }
        _ => Kind::With { manager: Box::new(resource), targets: Vec::new(), body },
    }
}
