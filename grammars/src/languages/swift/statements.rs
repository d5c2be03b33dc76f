//! Control flow.

use super::declarations::targets;
use crate::concrete::Syntax;
use crate::tree::*;

pub(super) fn lower(node: Syntax) -> Kind {
    match node.kind() {
        "function_body" | "computed_property" => Kind::block(statements(node)),
        "statements" => Kind::block(sequence(node)),
        "if_statement" => conditional(node),
        "guard_statement" => {
            let (mut bindings, condition) = conditions(node);
            let fails = Kind::operator(Operator::Not, vec![condition]).at(node.span());
            bindings.push(Kind::branch(fails, body(node), Node::default()).at(node.span()));
            Kind::Group(bindings)
        }
        "ternary_expression" => Kind::branch(
            node.lower_field("condition"),
            node.lower_field("if_true"),
            node.lower_field("if_false"),
        ),
        "for_statement" => {
            let filter = node.child("where_clause").map(Syntax::lower);
            let round = Kind::block(filter.into_iter().chain(statements(node)).collect());
            Kind::for_each(
                node.field("item").map(targets).unwrap_or_default(),
                node.fields("collection").last().map(Syntax::lower).unwrap_or_default(),
                round.at(node.span()),
            )
        }
        "while_statement" => {
            let (mut bindings, condition) = conditions(node);
            bindings.push(Kind::repeat_while(condition, body(node)).at(node.span()));
            Kind::block(bindings)
        }
        // The body runs even when the condition is constantly false.
        "repeat_while_statement" => {
            let condition = Kind::Opaque(vec![node.lower_field("condition")]).at(node.span());
            Kind::repeat_while(condition, body(node))
        }
        "switch_statement" => {
            let arm = |arm: Syntax| {
                let mut bound = vec![pattern_bindings(arm.children_of_kind("switch_pattern"), arm)];
                bound.extend(statements(arm));
                (Node::default(), Kind::yielding(bound).at(arm.span()))
            };
            Kind::switch(node.lower_field("expr"), node.children_of_kind("switch_entry").map(arm))
        }
        "do_statement" => attempt(node),
        "control_transfer_statement" => transfer(node),
        _ => node.opaque(),
    }
}

/// The statements between a node's braces.
pub(super) fn statements(node: Syntax) -> Vec<Node> {
    node.child("statements").map(sequence).unwrap_or_default()
}

fn body(node: Syntax) -> Node {
    Kind::block(statements(node)).at(node.span())
}

/// The grammar lists `#if` and its arms among the statements. Each arm may or may not be compiled.
fn sequence<'a>(list: Syntax<'a>) -> Vec<Node> {
    let (mut always, mut arm) = (Vec::new(), Vec::new());
    let mut depth = 0_usize;
    // A directive on the line after `return` is parsed as its value.
    let hidden_directive = |child: Syntax<'a>| {
        child.child("directive").filter(|_| child.kind() == "control_transfer_statement")
    };
    for child in list.children().flat_map(|child| [Some(child), hidden_directive(child)]).flatten()
    {
        if child.kind() != "directive" {
            if depth == 0 { &mut always } else { &mut arm }.push(child.lower());
            continue;
        }
        if let Some(span) = arm.iter().map(|statement: &Node| statement.span).reduce(Span::to) {
            let compiled = Kind::Opaque(Vec::new()).at(span);
            let then = Kind::Group(std::mem::take(&mut arm)).at(span);
            always.push(Kind::branch(compiled, then, Node::default()).at(span));
        }
        if child.text().starts_with("#if") {
            depth += 1;
        } else if child.text().starts_with("#endif") {
            depth = depth.saturating_sub(1);
        }
    }
    always.append(&mut arm);
    always
}

fn conditional(node: Syntax) -> Kind {
    let (mut bindings, condition) = conditions(node);
    let arm = |part: Option<Syntax>| match part {
        Some(list) if list.kind() == "statements" && node.role() == "value" => {
            Kind::yielding(sequence(list)).at(list.span())
        }
        part => part.map(Syntax::lower).unwrap_or_default(),
    };
    let before_else = || node.children().take_while(|part| part.kind() != "else");
    let then = arm(before_else().find(|part| part.kind() == "statements"));
    let otherwise = arm(node.children().nth(before_else().count() + 1));
    let branch = Kind::branch(condition, then, otherwise);
    if bindings.is_empty() {
        return branch;
    }
    bindings.push(branch.at(node.span()));
    Kind::yielding(bindings)
}

/// The variables that the clauses of an `if`, `guard` or `while` bind, and their joint condition.
fn conditions(node: Syntax) -> (Vec<Node>, Node) {
    let header = node.tokens().skip(1).take_while(|part| !matches!(part.kind(), "{" | "else"));
    let header: Vec<Syntax> = header.collect();
    let (mut bindings, mut tests) = (Vec::new(), Vec::new());
    for clause in header.split(|part| part.kind() == "," && part.role().is_empty()) {
        let (Some(first), Some(last)) = (clause.first(), clause.last()) else { continue };
        let span = first.span().to(last.span());
        let bound = clause.iter().find(|part| part.role() == "bound_identifier");
        tests.push(match (first.kind(), bound) {
            ("value_binding_pattern", Some(name)) => {
                let target = vec![Target::whole(name.text())];
                if name.span() != last.span() {
                    bindings.push(Kind::declare(target, last.lower()).at(span));
                }
                Kind::operator(Operator::Present, vec![name.lower()]).at(span)
            }
            _ if clause.len() > 1 => {
                bindings.push(pattern_bindings(clause.iter().copied(), node));
                Kind::operator(Operator::Test, vec![last.lower()]).at(span)
            }
            _ => last.lower(),
        });
    }
    let condition = match tests.len() {
        0 | 1 => tests.pop().unwrap_or_default(),
        _ => Kind::Opaque(tests).at(node.span()),
    };
    (bindings, condition)
}

/// Declares the variables in patterns, so that they hide outer ones of the same name.
fn pattern_bindings<'a>(patterns: impl Iterator<Item = Syntax<'a>>, owner: Syntax) -> Node {
    let patterns = patterns.filter(|part| part.kind().ends_with("pattern"));
    let names: Vec<Target> = patterns.flat_map(targets).collect();
    if names.is_empty() {
        return Node::default();
    }
    Kind::declare(names, Kind::Opaque(Vec::new()).at(owner.span())).at(owner.span())
}

fn attempt(node: Syntax) -> Kind {
    let handler = |clause: Syntax| {
        let pattern = clause.field("error");
        // `catch let error` is the only pattern that takes everything.
        let name = pattern.and_then(|pattern| pattern.field("bound_identifier"));
        let is_narrow = (pattern.is_some() && name.is_none()) || clause.has("where_clause");
        let caught = Kind::Name(clause.field_text("error").into()).at(clause.span());
        Handler {
            types: if is_narrow { vec![caught] } else { Vec::new() },
            binding: Some(name.map_or("error", Syntax::text).into()),
            body: body(clause),
            span: clause.span(),
        }
    };
    let handlers: Vec<Handler> = node.children_of_kind("catch_block").map(handler).collect();
    if handlers.is_empty() {
        return body(node).kind;
    }
    let (otherwise, finally) = Default::default();
    Kind::Try(Box::new(Try { body: body(node), handlers, otherwise, finally }))
}

fn transfer(node: Syntax) -> Kind {
    let value = node.children().filter(|part| part.kind() != "throw_keyword").last();
    let value = Box::new(value.map(Syntax::lower).unwrap_or_default());
    if node.has("throw_keyword") {
        Kind::Throw(value)
    } else if node.has("return") {
        Kind::Return(value)
    } else {
        Kind::Jump
    }
}
