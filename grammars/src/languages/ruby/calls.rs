//! Method calls, and the methods of `Kernel` that other languages have syntax for.

use super::declarations::BLOCK_PARAMETER;
use crate::concrete::Syntax;
use crate::tree::*;

/// A name that is no local variable, and so calls a method.
pub(super) fn bare(name: Syntax) -> Kind {
    if name.text() == "_" {
        return name.name();
    }
    match name.text() {
        "raise" | "fail" => Kind::Throw(Box::default()),
        _ => Kind::call(name.name().at(name.span()), Vec::new(), CallStyle::Plain),
    }
}

pub(super) fn call(node: Syntax) -> Kind {
    let mut arguments = node.field("arguments").map(arguments).unwrap_or_default();
    arguments.extend(node.field("block").map(|block| block.lower().into()));
    let method = node.field("method").unwrap_or(node);
    let name = node.field("method").map_or("call", Syntax::text);
    let Some(receiver) = node.field("receiver") else {
        return without_receiver(method, arguments, node.span());
    };
    let span = receiver.span().to(method.span());
    match name {
        "new" => Kind::call(receiver.lower(), arguments, CallStyle::Construct),
        "call" if receiver.kind() == "identifier" => {
            Kind::call(receiver.lower(), arguments, CallStyle::Plain)
        }
        _ => Kind::call(Kind::member(receiver.lower(), name).at(span), arguments, CallStyle::Plain),
    }
}

fn without_receiver(method: Syntax, mut arguments: Vec<Argument>, span: Span) -> Kind {
    let first_text = arguments.first().and_then(|first| first.value.as_text());
    let is_one_closure =
        matches!(&arguments[..], [only] if matches!(only.value.kind, Kind::Function(_)));
    match (method.text(), first_text) {
        ("require", Some(path)) => Kind::import_all(path, span),
        ("require_relative", Some(path)) => Kind::import_all(&format!("./{path}"), span),
        ("raise" | "fail", _) => Kind::Throw(Box::new(raised(arguments, span))),
        ("lambda" | "proc", _) if is_one_closure => arguments.remove(0).value.kind,
        ("super", _) => Kind::call(Kind::Super.at(method.span()), arguments, CallStyle::Plain),
        _ => Kind::call(method.name().at(method.span()), arguments, CallStyle::Plain),
    }
}

/// The exception that `raise` makes of its arguments.
fn raised(mut arguments: Vec<Argument>, span: Span) -> Node {
    let Some(first) = arguments.first() else { return Node::default() };
    let is_constant = first.value.last_name().is_some_and(|it| it.starts_with(char::is_uppercase));
    let class = match first.value.kind {
        Kind::Literal(_) | Kind::Template { .. } => Kind::Name("RuntimeError".into()).at(span),
        Kind::Name(_) | Kind::Member { .. } if is_constant => arguments.remove(0).value,
        _ => return arguments.remove(0).value,
    };
    Kind::call(class, arguments, CallStyle::Construct).at(span)
}

/// `super` with no arguments of its own.
pub(super) fn inherited(node: Syntax) -> Kind {
    Kind::call(Kind::Super.at(node.span()), Vec::new(), CallStyle::Plain)
}

pub(super) fn yielded(node: Syntax) -> Kind {
    let block = Kind::Name(BLOCK_PARAMETER.into()).at(node.span());
    Kind::call(block, node.first().map(arguments).unwrap_or_default(), CallStyle::Plain)
}

pub(super) fn arguments(list: Syntax) -> Vec<Argument> {
    let argument = |node: Syntax| match node.kind() {
        "pair" => pair(node),
        "block_argument" if node.first().is_some_and(|it| it.kind() != "simple_symbol") => {
            node.lower_first().into()
        }
        _ => node.lower().into(),
    };
    list.children().filter(|node| node.kind() != "heredoc_body").map(argument).collect()
}

fn pair(node: Syntax) -> Argument {
    let key = node.lower_field("key");
    match (key.as_text(), node.field("value")) {
        (Some(label), Some(value)) => Argument::labelled(label, value.lower()),
        (Some(label), None) => Argument::labelled(label, Kind::Name(label.into()).at(key.span)),
        (None, _) => Kind::Collection(node.items()).at(node.span()).into(),
    }
}
