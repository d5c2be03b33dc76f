//! Control flow.

use super::declarations::pattern_targets;
use crate::concrete::Syntax;
use crate::languages::java::{counted_loop, do_while};
use crate::tree::*;

pub(super) fn lower(node: Syntax) -> Option<Kind> {
    Some(match node.kind() {
        "block" => node.block(),
        // `if (value case Pattern)` asks another question than whether `value` is true.
        "if_statement" if node.has("case") => {
            let value = Kind::Opaque(vec![node.lower_field("condition")]).at(node.span());
            let pattern = node.children().nth(1).map(pattern_targets).unwrap_or_default();
            let test = Kind::declare(pattern, value).at(node.span());
            Kind::branch(test, node.lower_field("consequence"), node.lower_field("alternative"))
        }
        "if_statement" => node.branch(),
        "for_statement" if node.has("in") => {
            let targets = match node.field("name") {
                Some(name) => vec![Target::whole(name.text())],
                None => node.first().map(pattern_targets).unwrap_or_default(),
            };
            Kind::for_each(targets, node.lower_field("value"), node.lower_field("body"))
        }
        "for_statement" => counted_loop(node, "init"),
        "while_statement" => {
            Kind::repeat_while(node.lower_field("condition"), node.lower_field("body"))
        }
        "do_statement" => do_while(node.lower_field("body"), node.lower_field("condition")),
        "switch_statement" => {
            let arms = node
                .field_children("body")
                .map(|arm| (Node::default(), arm.block().at(arm.span())));
            Kind::switch(node.lower_field("condition"), arms)
        }
        "switch_expression" => {
            let arms = node
                .fields("body")
                .map(|arm| (Node::default(), Kind::yielding(arm.lower_children()).at(arm.span())));
            Kind::switch(node.lower_field("condition"), arms)
        }
        "try_statement" => attempt(node),
        "return_statement" => Kind::Return(Box::new(
            node.tokens()
                .nth(1)
                .filter(|value| value.kind() != ";")
                .map(Syntax::lower)
                .unwrap_or_default(),
        )),
        "rethrow_statement" => Kind::Throw(Box::default()),
        "break_statement" | "continue_statement" => Kind::Jump,
        "labeled_statement" => {
            let statement = node.children().last().map(Syntax::lower).unwrap_or_default();
            Kind::Group(vec![Kind::Label.at(node.span()), statement, Kind::Label.at(node.span())])
        }
        "assert_statement" => Kind::Assert(Box::new(node.first()?.lower_first())),
        _ => return None,
    })
}

/// The parts of each handler stand side by side: `on Type`, `catch (error)`, and a block.
fn attempt(node: Syntax) -> Kind {
    let mut handlers = Vec::new();
    let (mut types, mut binding, mut start) = (Vec::new(), None, None);
    for part in node.tokens().skip(2) {
        let start_span = *start.get_or_insert(part.span());
        match part.kind() {
            "type" => types.push(part.lower()),
            "catch_clause" => binding = Some(part.field_text("exception").into()),
            "block" => {
                let (types, span) = (std::mem::take(&mut types), start_span.to(part.span()));
                handlers.push(Handler { types, binding: binding.take(), body: part.lower(), span });
                start = None;
            }
            _ => {}
        }
    }
    Kind::Try(Box::new(Try {
        body: node.lower_field("body"),
        handlers,
        otherwise: Node::default(),
        finally: node.child("finally_clause").map(Syntax::lower_first).unwrap_or_default(),
    }))
}
