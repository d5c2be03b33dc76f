//! Control flow.

use super::targets;
use crate::concrete::Syntax;
use crate::tree::*;

pub(super) fn lower(node: Syntax) -> Kind {
    match node.kind() {
        "compound_statement" | "colon_block" => node.block(),
        "if_statement" => conditional(node),
        "while_statement" => {
            Kind::repeat_while(node.lower_field("condition"), node.lower_field("body"))
        }
        // The body runs even when the condition is constantly false.
        "do_statement" => {
            let condition = Kind::Opaque(vec![node.lower_field("condition")]).at(node.span());
            Kind::repeat_while(condition, node.lower_field("body"))
        }
        "for_statement" => counted_loop(node),
        "foreach_statement" => Kind::for_each(
            node.children().nth(1).map(targets).unwrap_or_default(),
            node.lower_first(),
            node.lower_field("body"),
        ),
        "switch_statement" => {
            let arm = |arm: Syntax| {
                let body = arm.children().filter(|part| part.role() != "value").map(Syntax::lower);
                (arm.lower_field("value"), Kind::block(body.collect()).at(arm.span()))
            };
            Kind::switch(node.lower_field("condition"), node.field_children("body").map(arm))
        }
        "match_expression" => {
            let arm = |arm: Syntax| {
                (arm.lower_field("conditional_expressions"), arm.lower_field("return_expression"))
            };
            Kind::switch(node.lower_field("condition"), node.field_children("body").map(arm))
        }
        "try_statement" => attempt(node),
        "return_statement" => Kind::Return(Box::new(node.lower_first())),
        "break_statement" | "continue_statement" | "goto_statement" => Kind::Jump,
        "named_label_statement" => Kind::Label,
        _ => node.opaque(),
    }
}

/// The grammar lists `elseif` clauses side by side. Past a few they become a switch, which does
/// not nest.
fn conditional(node: Syntax) -> Kind {
    const MOST_NESTED: usize = 16;
    let clauses: Vec<Syntax> = [node].into_iter().chain(node.fields("alternative")).collect();
    let parts = clauses.iter().map(|it| (it.lower_field("condition"), it.lower_field("body")));
    if clauses.len() > MOST_NESTED {
        return Kind::switch(Node::default(), parts);
    }
    let nest = |otherwise, (condition, then): (Node, Node)| {
        if condition.is_nothing() {
            return then;
        }
        let span = condition.span.to(then.span);
        Kind::branch(condition, then, otherwise).at(span)
    };
    parts.rev().fold(Node::default(), nest).kind
}

fn counted_loop(node: Syntax) -> Kind {
    let body = Kind::block(node.fields("body").map(Syntax::lower).collect()).at(node.span());
    let round = Kind::Opaque(vec![body, node.lower_field("update")]).at(node.span());
    let repeated = Kind::repeat_while(node.lower_field("condition"), round).at(node.span());
    Kind::block(vec![node.lower_field("initialize"), repeated])
}

/// A global class keeps its backslash, which tells it from a project's class of the same name.
fn caught(class: Syntax) -> Node {
    let name = class.text();
    let start = name.rfind('\\').filter(|at| *at > 0).map_or(0, |at| at + 1);
    Kind::Name(name[start..].into()).at(class.span())
}

fn attempt(node: Syntax) -> Kind {
    let handler = |clause: Syntax| Handler {
        types: clause.field_children("type").map(caught).collect(),
        binding: clause.field("name").map(|name| name.text().into()),
        body: clause.lower_field("body"),
        span: clause.span(),
    };
    Kind::Try(Box::new(Try {
        body: node.lower_field("body"),
        handlers: node.children_of_kind("catch_clause").map(handler).collect(),
        otherwise: Node::default(),
        finally: node.child("finally_clause").map(Syntax::lower_first).unwrap_or_default(),
    }))
}
