//! Classes, functions and variables.

use super::File;
use super::expressions::{constructed, last_name};
use crate::concrete::Syntax;
use crate::tree::*;

pub(super) fn lower(node: Syntax, file: &File) -> Kind {
    match node.kind() {
        "declaration" | "field_declaration" => variables(node, file),
        "function_definition" => function(node),
        "lambda_expression" => lambda(node),
        "class_specifier" | "struct_specifier" | "union_specifier" => class(node),
        "template_declaration" | "linkage_specification" => {
            node.children().last().map(Syntax::lower).unwrap_or_default().kind
        }
        "alias_declaration" => alias(node.field_text("name"), node),
        "type_definition" => alias(node.field("declarator").map_or("", declared_name), node),
        "static_assert_declaration" => Kind::StaticCheck,
        "using_declaration"
        | "namespace_alias_definition"
        | "access_specifier"
        | "friend_declaration"
        | "enum_specifier" => Kind::Nothing,
        _ => node.opaque(),
    }
}

/// A declarator and those inside it, from the outermost to the name.
fn layers(declarator: Syntax<'_>) -> impl Iterator<Item = Syntax<'_>> {
    std::iter::successors(Some(declarator), |outer| match outer.kind() {
        "reference_declarator" | "parenthesized_declarator" | "attributed_declarator" => {
            outer.first()
        }
        _ => outer.field("declarator"),
    })
}

fn declared_name(declarator: Syntax<'_>) -> &str {
    layers(declarator).last().map_or("", last_name)
}

pub(super) fn targets(declarator: Option<Syntax>, declared_type: Option<Syntax>) -> Vec<Target> {
    let Some(name) = declarator.and_then(|declarator| layers(declarator).last()) else {
        return Vec::new();
    };
    if name.kind() == "structured_binding_declarator" {
        let names = name.children().enumerate();
        return names.map(|(at, name)| Target::part(name.text(), Part::Item(at))).collect();
    }
    vec![Target::typed(last_name(name), declared_type.and_then(named_type))]
}

/// The expression that names a type, unless the type is built in or inferred.
fn named_type(written: Syntax) -> Option<Node> {
    match written.kind() {
        "type_identifier" | "template_type" | "qualified_identifier" => Some(written.lower()),
        _ => written.field("name").map(Syntax::lower),
    }
}

fn variables(node: Syntax, file: &File) -> Kind {
    let declared_type = node.field("type");
    let defined = declared_type.filter(|it| it.field("body").is_some()).map(Syntax::lower);
    let variable = |declarator: Syntax| {
        let value = initial_value(node, declarator, file)?;
        let binding = Kind::declare(targets(Some(declarator), declared_type), value);
        Some(binding.at(node.span()))
    };
    let mut declared: Vec<Node> = defined.into_iter().collect();
    declared.extend(node.fields("declarator").filter_map(variable));
    if declared.len() == 1 { declared.remove(0).kind } else { Kind::Group(declared) }
}

/// A variable's first value, or `None` for the prototype of a function.
fn initial_value(declaration: Syntax, declarator: Syntax, file: &File) -> Option<Node> {
    let declared_type = declaration.field("type");
    let span = declarator.span();
    let has_layer = |kind| layers(declarator).any(|layer| layer.kind() == kind);
    let written = declarator
        .field("value")
        .or(declaration.field("value"))
        .or(declaration.field("default_value"));
    let is_object = file.dialect.has_classes
        && declared_type.is_some_and(|it| named_type(it).is_some())
        && !["pointer_declarator", "reference_declarator", "array_declarator"]
            .into_iter()
            .any(has_layer);
    if written.is_none()
        && has_layer("function_declarator")
        && !has_layer("parenthesized_declarator")
    {
        // Only what a parameter lacks tells `Type name(value);` from a prototype.
        let list = declarator.field("parameters")?;
        let is_value = |it: Syntax| {
            it.field("type").is_some_and(|it| it.kind() != "primitive_type")
                && it.children().count() == 1
        };
        let is_variable = is_object
            && declaration.kind() == "declaration"
            && list.first().is_some()
            && list.children().all(is_value);
        return is_variable.then(|| constructed(declared_type, Some(list)).at(span));
    }
    let is_list = |value: &Syntax| matches!(value.kind(), "argument_list" | "initializer_list");
    if is_object && written.as_ref().is_none_or(is_list) {
        return Some(constructed(declared_type, written).at(span));
    }
    let value = written.map(Syntax::lower).unwrap_or_default();
    let is_literal = matches!(value.kind, Kind::Literal(_));
    Some(if has_layer("reference_declarator") {
        Kind::operator(Operator::Borrow, vec![value]).at(span)
    } else if is_literal && is_object {
        let made = declared_type.map(Syntax::lower).unwrap_or_default();
        Kind::call(made, vec![value.into()], CallStyle::Construct).at(span)
    } else if (is_literal && has_layer("array_declarator"))
        || (is_object && value.as_name().is_some())
    {
        // An array is written through its bare name, and an object is copied by its own code.
        Kind::Opaque(vec![value]).at(span)
    } else {
        value
    })
}

fn alias(name: &str, node: Syntax) -> Kind {
    let aliased = node.field("type").map(|it| it.field("type").unwrap_or(it));
    let bases = aliased.and_then(named_type).filter(|base| base.last_name() != Some(name));
    Kind::class(Class { name: name.into(), bases: bases.into_iter().collect(), ..Class::default() })
}

fn parameters(declarator: Option<Syntax>) -> Vec<Vec<Target>> {
    let list = declarator.into_iter().flat_map(|it| it.field_children("parameters"));
    let parameter = |node: Syntax| targets(node.field("declarator"), node.field("type"));
    list.filter(|node| node.text() != "void").map(parameter).collect()
}

fn lambda(node: Syntax) -> Kind {
    Kind::function(Function {
        parameters: parameters(node.field("declarator")),
        ..node.named_function()
    })
}

fn function(node: Syntax) -> Kind {
    let Some(declarator) = node.field("declarator") else { return node.opaque() };
    let name = layers(declarator).last().unwrap_or(declarator);
    let is_void = node.field_text("type") == "void" && declarator.kind() == "function_declarator";
    let is_static =
        node.children_of_kind("storage_class_specifier").any(|it| it.text() == "static");
    let function = Kind::function(Function {
        name: last_name(name).into(),
        name_span: name.span(),
        modifiers: Modifiers { is_static, ..Modifiers::default() },
        parameters: parameters(layers(declarator).find(|it| it.kind() == "function_declarator")),
        returns: node.field("type").filter(|_| !is_void).map(Syntax::lower),
        body: node.lower_body(node.field("body")),
        ..Function::default()
    });
    match name.lower().kind {
        Kind::Member { object, .. } => Kind::class(Class {
            name: object.last_name().unwrap_or_default().into(),
            form: ClassForm::Extension,
            body: vec![function.at(node.span())],
            ..Class::default()
        }),
        _ => function,
    }
}

fn class(node: Syntax) -> Kind {
    let Some(body) = node.field("body") else {
        return if node.role() == "type" { node.lower_field("name").kind } else { Kind::Nothing };
    };
    let bases = node.children_of_kind("base_class_clause").flat_map(Syntax::lower_children);
    Kind::class(Class {
        name: node.field("name").map_or("", last_name).into(),
        bases: bases.collect(),
        body: body.lower_children(),
        ..Class::default()
    })
}
