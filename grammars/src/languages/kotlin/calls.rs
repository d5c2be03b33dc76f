//! Calls, with their trailing lambdas and infix forms.

use super::{identifier, last};
use crate::concrete::Syntax;
use crate::languages::java::inline_closure;
use crate::tree::*;

pub(super) fn call(node: Syntax) -> Kind {
    let (Some(callee), Some(suffix)) = (node.first(), node.child("call_suffix")) else {
        return node.opaque();
    };
    let mut arguments = arguments(suffix);
    arguments.extend(trailing_lambda(suffix).map(Argument::from));
    // The grammar may read `f(a) { … }` as a call of the result of `f(a)`.
    let continues_callee = callee.kind() == "call_expression" && !suffix.has("value_arguments");
    let mut callee = callee.lower();
    if continues_callee && let Kind::Call(call) = &mut callee.kind {
        call.arguments.append(&mut arguments);
        return titled(claim_first(callee.kind));
    }
    titled(claim_first(Kind::call(callee, arguments, CallStyle::Plain)))
}

/// `assertTrue(message) { claim }` says the same as `assertTrue(claim, message)`.
fn claim_first(mut kind: Kind) -> Kind {
    if let Kind::Call(call) = &mut kind
        && matches!(call.callee.last_name(), Some("assertTrue" | "assertFalse"))
        && let Some(last) = call.arguments.last()
        && matches!(last.value.kind, Kind::Function(_))
        && (call.arguments.len() == 1 || is_title(&call.arguments[0].value))
    {
        call.arguments.reverse();
        inline_closure(&mut call.arguments[0].value);
    }
    kind
}

fn is_title(node: &Node) -> bool {
    node.as_text().is_some() || matches!(node.kind, Kind::Template { .. })
}

/// A titled group, `"title" should { … }`, is written like `"title" - { … }`.
pub(super) fn infix(node: Syntax) -> Kind {
    let Some(name) = node.children().nth(1) else { return node.opaque() };
    let left = node.lower_first();
    let container = match identifier(name) {
        "should" | "when" | "When" => Some("-"),
        "xshould" | "xwhen" | "xWhen" => Some("x-"),
        "fshould" | "fwhen" | "fWhen" => Some("f-"),
        _ => None,
    };
    if let Some(container) =
        container.filter(|_| left.as_text().is_some() && node.has("lambda_literal"))
    {
        let callee = Kind::Name(container.into()).at(name.span());
        return Kind::call(callee, vec![left.into(), last(node).into()], CallStyle::Plain);
    }
    let span = left.span.to(name.span());
    let callee = Kind::member(left, identifier(name)).at(span);
    Kind::call(callee, vec![last(node).into()], CallStyle::Plain)
}

/// `Base(…)` in a class's header, or an annotation with arguments.
pub(super) fn constructor(node: Syntax) -> Kind {
    Kind::call(node.lower_first(), arguments(node), CallStyle::Plain)
}

fn arguments(node: Syntax) -> Vec<Argument> {
    let argument = |argument: Syntax| {
        let label = argument.child("simple_identifier").filter(|_| argument.has("="));
        let mut value = last(argument);
        if argument.has("*") {
            value = Kind::operator(Operator::Spread, vec![value]).at(argument.span());
        }
        Argument { label: label.map(|label| identifier(label).into()), value }
    };
    node.children_of_kind("value_arguments").flat_map(Syntax::children).map(argument).collect()
}

fn trailing_lambda(suffix: Syntax) -> Option<Node> {
    let mut lambda = last(suffix.child("annotated_lambda")?);
    // `run<Unit> { … }` throws the value of its last statement away.
    if suffix.child("type_arguments").is_some_and(|types| types.text() == "<Unit>")
        && let Kind::Function(function) = &mut lambda.kind
        && let Kind::Block { yields, .. } = &mut function.body.kind
    {
        *yields = false;
    }
    Some(lambda)
}

/// Puts the title of a block first among its call's arguments: `"title" { … }` becomes
/// `invoke("title") { … }`, and `.config(…)` after a title adds its arguments to that call.
fn titled(kind: Kind) -> Kind {
    let Kind::Call(mut call) = kind else { return kind };
    let takes_block =
        call.arguments.last().is_some_and(|it| matches!(it.value.kind, Kind::Function(_)));
    if takes_block
        && let Kind::Member { object, name, .. } = &mut call.callee.kind
        && name == "config"
    {
        if is_title(object) {
            call.callee = std::mem::take(object);
        } else if let Kind::Call(configured) = &mut object.kind {
            configured.arguments.append(&mut call.arguments);
            return std::mem::take(&mut object.kind);
        }
    }
    if is_title(&call.callee) {
        let invoke = Kind::Name("invoke".into()).at(call.callee.span);
        let title = std::mem::replace(&mut call.callee, invoke);
        call.arguments.insert(0, title.into());
    }
    Kind::Call(call)
}
