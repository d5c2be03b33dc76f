//! Variables, functions and classes.

use crate::concrete::Syntax;
use crate::tree::*;

/// The names that a pattern or a parameter binds.
pub(super) fn targets(pattern: Syntax) -> Vec<Target> {
    let inner = |child: Option<Syntax>| child.map(targets).unwrap_or_default();
    let taking = |child, part: Part| {
        inner(child).into_iter().map(move |target| Target { part: part.clone(), ..target })
    };
    match pattern.kind() {
        "identifier" | "shorthand_property_identifier_pattern" => {
            vec![Target::whole(pattern.text())]
        }
        "required_parameter" | "optional_parameter" => typed(pattern, "pattern"),
        "assignment_pattern" | "object_assignment_pattern" => inner(pattern.field("left")),
        "rest_pattern" => taking(pattern.first(), Part::Item(0)).collect(),
        "array_pattern" => {
            let items = pattern.children().enumerate();
            items.flat_map(|(position, item)| taking(Some(item), Part::Item(position))).collect()
        }
        "object_pattern" => {
            let fields = pattern.children().flat_map(|field| {
                let key = field.field("key").or(field.field("left")).unwrap_or(field);
                taking(field.field("value").or(Some(field)), Part::Field(key.text().into()))
            });
            fields.collect()
        }
        _ => Vec::new(),
    }
}

/// The targets in `field`, with the type that `node` declares for them.
fn typed(node: Syntax, field: &str) -> Vec<Target> {
    let mut targets = node.field(field).map(targets).unwrap_or_default();
    if let [only] = &mut targets[..]
        && only.part == Part::Whole
    {
        only.declared_type = node.field("type").map(declared_type);
    }
    targets
}

fn declared_type(annotation: Syntax) -> Node {
    match annotation.first() {
        Some(written) if written.kind() == "predefined_type" => written.name().at(written.span()),
        _ => annotation.lower(),
    }
}

pub(super) fn variable(node: Syntax) -> Kind {
    let binding = Kind::declare(typed(node, "name"), node.lower_field("value"));
    // A typed variable that is named as unused is there for the compiler to check.
    if node.field("type").is_some() && node.field_text("name").starts_with('_') {
        return Kind::Group(vec![binding.at(node.span()), Kind::StaticCheck.at(node.span())]);
    }
    binding
}

pub(super) fn function(node: Syntax) -> Kind {
    let parameters = node.field("parameter").into_iter().chain(node.field_children("parameters"));
    let parameters = parameters.filter(|parameter| parameter.field_text("pattern") != "this");
    let mut function = Function {
        parameters: parameters.map(targets).collect(),
        returns: node.field("return_type").map(declared_type),
        modifiers: Modifiers { is_async: node.has("async"), ..Modifiers::default() },
        ..node.named_function()
    };
    let expects_error = |(comment, _): &(&str, Span)| comment.contains("@ts-expect-error");
    if let Some((_, span)) = node.comments().find(expects_error)
        && let Kind::Block { statements, .. } = &mut function.body.kind
    {
        statements.insert(0, Kind::StaticCheck.at(span));
    }
    Kind::function(function)
}

pub(super) fn class(node: Syntax) -> Kind {
    let base = node.child("class_heritage").and_then(Syntax::first);
    let base = base.and_then(|base| match base.kind() {
        "extends_clause" => base.field("value"),
        "implements_clause" => None,
        _ => Some(base),
    });
    // A field's decorator runs when its class is defined.
    let fields =
        node.field_children("body").filter(|part| part.kind().ends_with("field_definition"));
    let decorators =
        [node].into_iter().chain(fields).flat_map(|part| part.children_of_kind("decorator"));
    Kind::class(Class {
        name: node.field_text("name").into(),
        attributes: decorators.map(Syntax::lower_first).collect(),
        bases: base.into_iter().map(Syntax::lower).collect(),
        body: node.field_children("body").map(member).collect(),
        ..Class::default()
    })
}

fn member(node: Syntax) -> Node {
    match node.field("name").or(node.field("property")) {
        Some(name) if node.kind().ends_with("field_definition") => {
            let target = Target::typed(name.text(), node.field("type").map(declared_type));
            Kind::declare(vec![target], node.lower_field("value")).at(node.span())
        }
        _ => node.lower(),
    }
}
