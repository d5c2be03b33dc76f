//! Classes, modules, methods and blocks.

use crate::concrete::Syntax;
use crate::tree::*;

/// The parameter that `yield` calls.
pub(super) const BLOCK_PARAMETER: &str = "&block";

pub(super) fn targets(pattern: Option<Syntax>) -> Vec<Target> {
    let Some(pattern) = pattern else { return Vec::new() };
    if pattern.kind() == "identifier" {
        return vec![Target::whole(pattern.text())];
    }
    let items = pattern.children().enumerate().flat_map(|(position, item)| {
        let names = item.descendants().filter(|part| part.kind() == "identifier");
        names.map(move |name| Target::part(name.text(), Part::Item(position)))
    });
    items.collect()
}

fn parameters(owner: Syntax) -> Vec<Vec<Target>> {
    let parameter = |node: Syntax| targets(node.field("name").or(Some(node)));
    owner.field_children("parameters").map(parameter).collect()
}

/// The grammar gives an empty body no node.
fn body(owner: Syntax) -> Node {
    match owner.field("body") {
        None if owner.has_error() => Kind::block(vec![owner.opaque().at(owner.span())]),
        None => Kind::yielding(Vec::new()),
        written => return owner.lower_body(written),
    }
    .at(owner.span())
}

pub(super) fn closure(node: Syntax) -> Kind {
    let block = node.field("body").filter(|_| node.kind() == "lambda").unwrap_or(node);
    let mut body = body(block);
    if let Kind::Block { statements, .. } = &mut body.kind {
        let methods = block.field_children("body").filter(|it| it.kind().ends_with("method"));
        statements.splice(0..0, methods.map(exposure));
    }
    Kind::function(Function {
        name_span: node.span(),
        parameters: parameters(node),
        body,
        ..Function::default()
    })
}

/// A mention of a method that is defined on some object, and that whoever has it may call.
fn exposure(method: Syntax) -> Node {
    let name = Kind::Name(method.field_text("name").into()).at(method.span());
    Kind::Opaque(vec![name]).at(method.span())
}

/// `def object.name`, which changes one object.
pub(super) fn singleton_method(node: Syntax) -> Kind {
    match node.field_text("object") {
        "self" => method(node),
        _ => Kind::Group(vec![method(node).at(node.span()), exposure(node)]),
    }
}

pub(super) fn method(node: Syntax) -> Kind {
    let name = node.field("name").unwrap_or(node);
    let mut parameters = parameters(node);
    if node
        .descendants()
        .any(|it| matches!(it.kind(), "yield" | "block_parameter" | "forward_parameter"))
    {
        parameters.push(vec![Target::whole(BLOCK_PARAMETER)]);
    }
    let is_static = node.kind() == "singleton_method";
    Kind::function(Function {
        name: name.text().into(),
        name_span: name.span(),
        modifiers: Modifiers { is_static, ..Modifiers::default() },
        parameters,
        body: body(node),
        ..Function::default()
    })
}

/// `alias new old`, as a method that calls the old one.
pub(super) fn alias(node: Syntax) -> Kind {
    let span = node.span();
    let name = |field| node.field_text(field).trim_start_matches(':');
    let call = Kind::call(Kind::Name(name("alias").into()).at(span), Vec::new(), CallStyle::Plain);
    Kind::function(Function {
        name: name("name").into(),
        name_span: span,
        body: Kind::yielding(vec![call.at(span)]).at(span),
        ..Function::default()
    })
}

pub(super) fn class(node: Syntax) -> Kind {
    let name = node.field("name").map(|name| name.field("name").unwrap_or(name));
    let mut class = Class {
        name: name.map_or("", Syntax::text).into(),
        form: if node.kind() == "module" { ClassForm::Namespace } else { ClassForm::Type },
        bases: node.lower_field_children("superclass"),
        ..Class::default()
    };
    let mut section = Visibility::Public;
    for statement in node.lower_field_children("body") {
        add_member(&mut class, statement, &mut section);
    }
    Kind::class(class)
}

/// `class << self`, whose methods belong to the enclosing class itself.
pub(super) fn singleton_class(node: Syntax) -> Kind {
    let mut members = node.lower_field_children("body");
    for member in &mut members {
        if let Kind::Function(method) = &mut member.kind {
            method.modifiers.is_static = true;
        }
    }
    if node.field_text("value") != "self" {
        members
            .extend(node.field_children("body").filter(|it| it.kind() == "method").map(exposure));
    }
    Kind::Group(members)
}

fn add_member(class: &mut Class, mut statement: Node, section: &mut Visibility) {
    match &mut statement.kind {
        Kind::Function(method) if !method.modifiers.is_static => {
            method.modifiers.visibility = *section;
        }
        Kind::Call(call) => {
            let visibility = match call.callee.as_name() {
                Some("include" | "prepend") => {
                    // The module that is included last is searched first.
                    class.bases.splice(0..0, call.arguments.drain(..).map(|module| module.value));
                    return;
                }
                Some("public") => Visibility::Public,
                Some("protected") => Visibility::Protected,
                Some("private") => Visibility::Private,
                _ => return class.body.push(statement),
            };
            if call.arguments.is_empty() {
                *section = visibility;
            }
            for argument in call.arguments.drain(..) {
                set_visibility(class, argument.value, visibility);
            }
            return;
        }
        _ => {}
    }
    class.body.push(statement);
}

/// Applies `private :name` or `private def name`.
fn set_visibility(class: &mut Class, argument: Node, mut visibility: Visibility) {
    let Some(name) = argument.as_text() else {
        return add_member(class, argument, &mut visibility);
    };
    for member in &mut class.body {
        if let Kind::Function(method) = &mut member.kind
            && method.name == name
        {
            method.modifiers.visibility = visibility;
        }
    }
}
