//! Types, functions and variables.

use super::identifier;
use super::statements::statements;
use crate::concrete::Syntax;
use crate::tree::*;

pub(super) fn targets(pattern: Syntax) -> Vec<Target> {
    let names = pattern.descendants().filter(|part| part.kind() == "simple_identifier");
    let names: Vec<&str> = names.map(identifier).collect();
    let is_whole = names.len() == 1 && !pattern.text().contains('(');
    let part = |position| if is_whole { Part::Whole } else { Part::Item(position) };
    names.iter().enumerate().map(|(position, name)| Target::part(name, part(position))).collect()
}

pub(super) fn property(node: Syntax) -> Kind {
    let mut bindings: Vec<Binding> = Vec::new();
    for part in node.children() {
        match (part.kind(), bindings.last_mut()) {
            ("pattern", _) => bindings.push(Binding {
                attributes: Vec::new(),
                targets: targets(part),
                value: Node::default(),
                declares: true,
            }),
            ("type_annotation", Some(binding)) => {
                binding.targets.iter_mut().for_each(|it| it.declared_type = Some(part.lower()));
            }
            (_, Some(binding)) if part.role() == "value" => {
                binding.value = converted(part.lower(), node.child("type_annotation"));
            }
            (_, Some(binding)) => {
                binding.value = Kind::Opaque(vec![part.lower()]).at(part.span());
            }
            _ => {}
        }
    }
    let mut bindings: Vec<_> = bindings.into_iter().map(|it| Kind::Binding(Box::new(it))).collect();
    match bindings.len() {
        1 => bindings.remove(0),
        _ => Kind::Group(bindings.into_iter().map(|it| it.at(node.span())).collect()),
    }
}

/// A literal that is given a type of the project's own runs that type's initializer.
fn converted(value: Node, annotation: Option<Syntax>) -> Node {
    let Some(declared) = annotation.and_then(Syntax::first) else { return value };
    let is_builtin = declared.kind() == "array_type"
        || matches!(declared.text(), "Int" | "Double" | "Bool" | "String");
    if is_builtin || !matches!(value.kind, Kind::Literal(_) | Kind::Collection(_)) {
        return value;
    }
    let span = value.span;
    Kind::call(declared.lower(), vec![value.into()], CallStyle::Construct).at(span)
}

pub(super) fn alias(node: Syntax) -> Kind {
    let aliased = node.children().last().map(Syntax::lower).unwrap_or_default();
    Kind::declare(vec![Target::whole(node.field_text("name"))], aliased)
}

fn parameter(node: Syntax) -> Vec<Target> {
    let declared_type = node.children().last().filter(|it| it.kind() != "simple_identifier");
    vec![Target::typed(node.field("name").map_or("", identifier), declared_type.map(Syntax::lower))]
}

pub(super) fn closure(node: Syntax) -> Kind {
    let parameters = node.field_children("type").flat_map(Syntax::children);
    let parameters = parameters.filter(|part| part.kind() == "lambda_parameter");
    let mut statements = statements(node);
    if node.has_error() {
        statements.insert(0, Kind::Unreadable(Vec::new()).at(node.span()));
    }
    Kind::function(Function {
        name_span: node.span(),
        parameters: parameters.map(parameter).collect(),
        // In a result builder every statement is a value, and any closure may be one.
        body: Kind::yielding(statements).at(node.span()),
        ..Function::default()
    })
}

pub(super) fn function(node: Syntax) -> Kind {
    let result = node.tokens().skip_while(|part| part.kind() != "->").find(|part| part.is_named());
    let result = result.filter(|result| !matches!(result.text(), "Void" | "()"));
    let mut function = Function {
        attributes: attributes(node),
        modifiers: modifiers(node),
        parameters: node.children_of_kind("parameter").map(parameter).collect(),
        returns: result.map(Syntax::lower),
        ..node.named_function()
    };
    function.name = node.field("name").map_or("deinit", identifier).into();
    if let Kind::Block { yields, .. } = &mut function.body.kind {
        *yields = result.is_some();
    }
    Kind::function(function)
}

pub(super) fn class(node: Syntax) -> Kind {
    let is_extension = node.field_text("declaration_kind") == "extension";
    let name = node.lower_field("name");
    let name = name.last_name().unwrap_or_default();
    let mut body = node.lower_field_children("body");
    let modifiers = modifiers(node);
    for member in body.iter_mut().filter(|_| is_extension) {
        if let Kind::Function(method) = &mut member.kind
            && modifiers.visibility == Visibility::Private
        {
            method.modifiers.visibility = Visibility::Private;
        }
    }
    Kind::class(Class {
        name: name.into(),
        form: if is_extension { ClassForm::Extension } else { ClassForm::Type },
        attributes: attributes(node),
        modifiers,
        bases: node.children_of_kind("inheritance_specifier").map(Syntax::lower_first).collect(),
        body,
    })
}

fn keywords(node: Syntax<'_>) -> impl Iterator<Item = Syntax<'_>> {
    node.children_of_kind("modifiers").flat_map(Syntax::children)
}

fn modifiers(node: Syntax) -> Modifiers {
    let has = |keyword: &str| keywords(node).any(|written| written.text() == keyword);
    let is_private = has("private") || has("fileprivate");
    Modifiers {
        is_static: has("static") || has("class") || (node.has("class") && node.has("func")),
        is_abstract: node.kind() == "protocol_declaration",
        visibility: if is_private { Visibility::Private } else { Visibility::Public },
        // The compiler refuses an asynchronous call that is not awaited.
        is_async: false,
    }
}

fn attributes(node: Syntax) -> Vec<Node> {
    let written = keywords(node).chain(node.children()).filter(|it| it.kind() == "attribute");
    written.map(attribute).collect()
}

fn attribute(node: Syntax) -> Node {
    let tokens: Vec<Syntax> = node.tokens().skip_while(|token| token.kind() != "(").collect();
    let argument = |written: &[Syntax]| {
        let value = written.iter().rfind(|part| part.is_named())?.lower();
        let colon = written.iter().position(|part| part.kind() == ":");
        let label = colon.and_then(|colon| written[..colon].last());
        Some(Argument { label: label.map(|label| label.text().into()), value })
    };
    let arguments = tokens.split(|token| token.kind() == ",").filter_map(argument).collect();
    Kind::call(node.lower_first(), arguments, CallStyle::Plain).at(node.span())
}
