//! Imports, variables, methods and classes.

use crate::concrete::Syntax;
use crate::tree::*;

pub(super) fn import(node: Syntax) -> Kind {
    let path = node.first().map_or("", Syntax::text);
    match path.rsplit_once('.') {
        _ if node.has("asterisk") => Kind::import_all(path, node.span()),
        Some((module, name)) => Kind::import(name, module, Some(name), node.span()),
        None => Kind::Nothing,
    }
}

pub(super) fn annotation(node: Syntax) -> Kind {
    let argument = |element: Syntax| match element.kind() {
        "element_value_pair" => {
            Argument::labelled(element.field_text("key"), element.lower_field("value"))
        }
        _ => element.lower().into(),
    };
    let arguments = node.field_children("arguments").map(argument).collect();
    Kind::call(node.lower_field("name"), arguments, CallStyle::Plain)
}

/// The name in `named`, with the type that `typed` declares.
pub(super) fn typed_target(named: Syntax, typed: Syntax) -> Target {
    let declared_type = typed.field("type").filter(|written| written.text() != "var");
    Target::typed(named.field_text("name"), declared_type.map(Syntax::lower))
}

pub(super) fn variables(node: Syntax) -> Kind {
    let variable = |declarator: Syntax| {
        let targets = vec![typed_target(declarator, node)];
        Kind::field(attributes(node), targets, declarator.lower_field("value"))
            .at(declarator.span())
    };
    let mut variables: Vec<Node> = node.fields("declarator").map(variable).collect();
    if variables.len() == 1 { variables.remove(0).kind } else { Kind::Group(variables) }
}

fn parameter(node: Syntax) -> Vec<Target> {
    match node.kind() {
        "identifier" => vec![Target::whole(node.text())],
        _ => vec![typed_target(node.child("variable_declarator").unwrap_or(node), node)],
    }
}

pub(super) fn lambda(node: Syntax) -> Kind {
    let parameters = match node.field("parameters") {
        Some(only) if only.kind() == "identifier" => vec![parameter(only)],
        _ => node.field_children("parameters").map(parameter).collect(),
    };
    Kind::function(Function { parameters, ..node.named_function() })
}

pub(super) fn function(node: Syntax) -> Function {
    let is_abstract = node.field("body").is_none();
    let function = node.named_function();
    Function {
        // Under its own name a constructor would hide its class.
        name: if node.kind() == "method_declaration" {
            function.name
        } else {
            "constructor".into()
        },
        attributes: attributes(node),
        modifiers: Modifiers { is_abstract, ..modifiers(node) },
        parameters: node.field_children("parameters").map(parameter).collect(),
        returns: node.field("type").filter(|it| it.kind() != "void_type").map(Syntax::lower),
        ..function
    }
}

fn attributes(node: Syntax) -> Vec<Node> {
    node.child("modifiers").map(Syntax::lower_children).unwrap_or_default()
}

fn modifiers(node: Syntax) -> Modifiers {
    let mut modifiers = Modifiers { visibility: Visibility::Package, ..Modifiers::default() };
    for keyword in node.child("modifiers").into_iter().flat_map(Syntax::tokens) {
        match keyword.kind() {
            "public" | "default" => modifiers.visibility = Visibility::Public,
            "protected" => modifiers.visibility = Visibility::Protected,
            "private" => modifiers.visibility = Visibility::Private,
            "static" => modifiers.is_static = true,
            "abstract" => modifiers.is_abstract = true,
            _ => {}
        }
    }
    modifiers
}

pub(super) fn class(node: Syntax) -> Kind {
    let interfaces = node.field("interfaces").or(node.child("extends_interfaces"));
    let interfaces = interfaces.and_then(Syntax::first).into_iter().flat_map(Syntax::children);
    let members = node.field_children("body").flat_map(|member| match member.kind() {
        "enum_body_declarations" => member.lower_children(),
        "enum_constant" => Vec::new(),
        _ => vec![member.lower()],
    });
    let mut modifiers = modifiers(node);
    modifiers.is_abstract |= node.kind() == "interface_declaration";
    modifiers.is_static |= node.kind() != "class_declaration";
    Kind::class(Class {
        name: node.field_text("name").into(),
        form: ClassForm::Type,
        attributes: attributes(node),
        modifiers,
        bases: node.fields("superclass").chain(interfaces).map(Syntax::lower).collect(),
        body: members.collect(),
    })
}
