//! Control flow.

use super::expressions::closure;
use super::tokens::is_macro_name;
use super::{File, declarations};
use crate::concrete::Syntax;
use crate::tree::*;

pub(super) fn lower(node: Syntax, file: &File) -> Kind {
    match node.kind() {
        "compound_statement" => Kind::block(sequence(node, file)),
        "expression_statement" if node.first().is_none() => Kind::Nothing,
        "if_statement" => node.branch(),
        "else_clause" | "init_statement" => node.lower_first().kind,
        "condition_clause" => condition(node),
        "while_statement" if is_inserted(node) => macro_with_body(node),
        "while_statement" => {
            Kind::repeat_while(node.lower_field("condition"), node.lower_field("body"))
        }
        // The body runs even when the condition is constantly false.
        "do_statement" => {
            let condition = Kind::Opaque(vec![node.lower_field("condition")]).at(node.span());
            Kind::repeat_while(condition, node.lower_field("body"))
        }
        "for_statement" => {
            let round = Kind::Opaque(vec![node.lower_field("body"), node.lower_field("update")]);
            let repeated = Kind::repeat_while(node.lower_field("condition"), round.at(node.span()));
            Kind::block(vec![node.lower_field("initializer"), repeated.at(node.span())])
        }
        "for_range_loop" => Kind::for_each(
            declarations::targets(node.field("declarator"), node.field("type")),
            node.lower_field("right"),
            node.lower_field("body"),
        ),
        "switch_statement" => {
            let arms = node.field_children("body").map(|arm| (Node::default(), arm.lower()));
            Kind::switch(node.lower_field("condition"), arms)
        }
        "case_statement" => Kind::block(sequence(node, file)),
        "try_statement" => attempt(node),
        "return_statement" | "co_return_statement" => Kind::Return(Box::new(node.lower_first())),
        "throw_statement" => Kind::Throw(Box::new(node.lower_first())),
        "break_statement" | "continue_statement" | "goto_statement" => Kind::Jump,
        "labeled_statement" => Kind::Group(node.lower_children()),
        "statement_identifier" => Kind::Label,
        _ => declarations::lower(node, file),
    }
}

/// The statements of a block. Those in an arm of an `#if` may or may not be compiled.
fn sequence(block: Syntax, file: &File) -> Vec<Node> {
    let arm_of = |statement: &Node| {
        file.conditionals.arm_at(statement.span.start).filter(|arm| *arm > block.span().start)
    };
    let written = block.children().filter(|child| child.role() != "value").map(statement);
    let mut written = written.filter(|statement| !statement.is_nothing()).peekable();
    let mut statements = Vec::new();
    while let Some(first) = written.next() {
        let Some(arm) = arm_of(&first) else {
            statements.push(first);
            continue;
        };
        let mut span = first.span;
        let mut together = vec![first];
        while let Some(next) = written.next_if(|next| arm_of(next) == Some(arm)) {
            span = span.to(next.span);
            together.push(next);
        }
        let (compiled, then) = (Kind::Opaque(Vec::new()), Kind::Group(together));
        statements.push(Kind::branch(compiled.at(span), then.at(span), Node::default()).at(span));
    }
    statements
}

/// A macro with no parameters is called by its bare name.
fn statement(node: Syntax) -> Node {
    let lowered = node.lower();
    if lowered.as_name().is_some_and(is_macro_name) {
        return Kind::call(lowered, Vec::new(), CallStyle::Macro).at(node.span());
    }
    lowered
}

fn condition(clause: Syntax) -> Kind {
    match clause.field("value") {
        Some(only) if clause.children().count() == 1 && only.kind() != "declaration" => {
            only.lower().kind
        }
        _ => clause.opaque(),
    }
}

/// Whether a statement's first token was put there by the rewriting of a macro.
fn is_inserted(statement: Syntax) -> bool {
    statement.tokens().next().is_some_and(|first| first.span().start == first.span().end)
}

fn macro_with_body(node: Syntax) -> Kind {
    let invoked = node.lower_field("condition");
    let (callee, mut arguments) = match invoked.kind {
        Kind::Call(call) => (call.callee, call.arguments),
        _ => (invoked, Vec::new()),
    };
    arguments.extend(node.field("body").map(|body| closure(body).into()));
    Kind::call(callee, arguments, CallStyle::Macro)
}

fn attempt(node: Syntax) -> Kind {
    let handler = |clause: Syntax| {
        let caught = clause.field_children("parameters").next();
        let names = declarations::targets(caught.and_then(|it| it.field("declarator")), None);
        Handler {
            types: caught.into_iter().map(|caught| caught.lower_field("type")).collect(),
            binding: names.into_iter().next().map(|target| target.name),
            body: clause.lower_field("body"),
            span: clause.span(),
        }
    };
    Kind::Try(Box::new(Try {
        body: node.lower_field("body"),
        handlers: node.children_of_kind("catch_clause").map(handler).collect(),
        otherwise: Node::default(),
        finally: Node::default(),
    }))
}
