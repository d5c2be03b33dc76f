//! Imports, properties, functions and classes.

use super::{identifier, statements};
use crate::concrete::Syntax;
use crate::languages::java::anonymous_members;
use crate::tree::*;

pub(super) fn import(node: Syntax) -> Kind {
    let path = node.first().map_or("", Syntax::text).replace('`', "");
    let alias = node.child("import_alias").and_then(Syntax::first).map(identifier);
    match path.rsplit_once('.') {
        _ if node.has("wildcard_import") => Kind::import_all(&path, node.span()),
        Some((module, name)) => {
            Kind::import(alias.unwrap_or(name), module, Some(name), node.span())
        }
        None => Kind::Nothing,
    }
}

fn declared_type(node: Syntax) -> Option<Syntax> {
    node.children().find(|child| child.kind().ends_with("_type") && child.role() != "receiver")
}

/// The names that a variable, a parameter or a destructuring binds.
pub(super) fn targets(node: Syntax) -> Vec<Target> {
    match node.kind() {
        "variable_declaration" | "parameter" | "class_parameter" => {
            let name = node.child("simple_identifier").map_or("", identifier);
            vec![Target::typed(name, declared_type(node).map(Syntax::lower))]
        }
        "multi_variable_declaration" => {
            let items = node.children().flat_map(targets).enumerate();
            items
                .map(|(position, target)| Target { part: Part::Item(position), ..target })
                .collect()
        }
        _ => Vec::new(),
    }
}

pub(super) fn property(node: Syntax) -> Kind {
    if let Some(getter) = getter(node) {
        return Kind::function(getter);
    }
    let initializer = node.tokens().skip_while(|token| token.kind() != "=").nth(1);
    let value = initializer.or(node.child("property_delegate"));
    Kind::field(
        attributes(node),
        node.children().flat_map(targets).collect(),
        value.map(Syntax::lower).unwrap_or_default(),
    )
}

/// A property with a getter is a function that runs when it is named.
fn getter(property: Syntax) -> Option<Function> {
    // On a line of its own, the grammar takes the getter for the next declaration.
    let getter =
        property.child("getter").or(property.following().filter(|it| it.kind() == "getter"))?;
    let written = getter.child("function_body")?;
    let name = property.child("variable_declaration")?.child("simple_identifier")?;
    Some(Function {
        name: identifier(name).into(),
        name_span: name.span(),
        modifiers: modifiers(property),
        receiver: property.field("receiver").map(|_| "this".into()),
        returns: property.child("variable_declaration").and_then(declared_type).map(Syntax::lower),
        body: getter.lower_body(written.first().filter(|_| written.has("=")).or(Some(written))),
        ..Function::default()
    })
}

pub(super) fn lambda(node: Syntax) -> Function {
    let parameters = node.children_of_kind("lambda_parameters").flat_map(Syntax::children);
    let mut statements = statements(node);
    if node.has_error() {
        statements.insert(0, Kind::Unreadable(Vec::new()).at(node.span()));
    }
    Function {
        name_span: node.span(),
        parameters: parameters.map(targets).filter(|names| !names.is_empty()).collect(),
        body: Kind::yielding(statements).at(node.span()),
        ..Function::default()
    }
}

pub(super) fn function(node: Syntax) -> Function {
    let name = node.child("simple_identifier").or(node.child("constructor"));
    let parameters = node.children_of_kind("function_value_parameters");
    let parameters = parameters.flat_map(|list| list.children_of_kind("parameter"));
    let mut body = match node.kind() {
        "secondary_constructor" => Kind::block(statements(node)).at(node.span()),
        _ => {
            let written = node.child("function_body");
            node.lower_body(written.filter(|it| it.has("=")).and_then(Syntax::first).or(written))
        }
    };
    let returns_unit = declared_type(node).is_some_and(|written| written.text() == "Unit");
    if returns_unit && let Kind::Block { yields, .. } = &mut body.kind {
        *yields = false;
    }
    Function {
        name: name.map_or("", identifier).into(),
        name_span: name.unwrap_or(node).span(),
        attributes: attributes(node),
        modifiers: Modifiers { is_abstract: body.is_nothing(), ..modifiers(node) },
        receiver: node.field("receiver").map(|_| "this".into()),
        parameters: parameters.map(targets).collect(),
        returns: declared_type(node).filter(|_| !returns_unit).map(Syntax::lower),
        body,
    }
}

fn modifier_list(node: Syntax) -> impl Iterator<Item = Syntax> {
    node.children_of_kind("modifiers").flat_map(Syntax::children)
}

fn attributes(node: Syntax) -> Vec<Node> {
    modifier_list(node).filter(|it| it.kind() == "annotation").map(Syntax::lower).collect()
}

/// `internal` is left public, as it is in the compiled class that a runner sees.
fn modifiers(node: Syntax) -> Modifiers {
    let mut modifiers = Modifiers::default();
    for keyword in modifier_list(node) {
        match keyword.text() {
            "private" => modifiers.visibility = Visibility::Private,
            "protected" => modifiers.visibility = Visibility::Protected,
            "abstract" | "sealed" => modifiers.is_abstract = true,
            _ => {}
        }
    }
    modifiers
}

fn members(node: Syntax) -> Vec<Node> {
    let body = node.child("class_body").or(node.child("enum_class_body"));
    let members = body.map(Syntax::lower_children).unwrap_or_default().into_iter();
    let flattened = members.flat_map(|member| match member.kind {
        Kind::Block { statements, .. } | Kind::Group(statements) => statements,
        _ => vec![member],
    });
    flattened.collect()
}

pub(super) fn class(node: Syntax) -> Class {
    let parameters = node.children_of_kind("primary_constructor");
    let parameters = parameters.flat_map(|list| list.children_of_kind("class_parameter"));
    let field = |it: Syntax| Kind::declare(targets(it), Node::default()).at(it.span());
    let mut body: Vec<Node> = parameters.map(field).collect();
    let mut bases = Vec::new();
    let written = node
        .children_of_kind("delegation_specifier")
        .filter(|it| it.text() != super::gaps::NO_BASE);
    for base in written.map(Syntax::lower) {
        let Kind::Call(call) = base.kind else {
            bases.push(base);
            continue;
        };
        bases.push(call.callee);
        // A lambda given to the base's constructor is written in place of an `init` block.
        for argument in call.arguments {
            if let Kind::Function(block) = argument.value.kind
                && let Kind::Block { statements, .. } = block.body.kind
            {
                body.extend(statements);
            }
        }
    }
    body.extend(members(node));
    let mut modifiers = modifiers(node);
    modifiers.is_abstract |= node.has("interface");
    modifiers.is_static = !modifier_list(node).any(|keyword| keyword.text() == "inner");
    Class {
        name: node.child("type_identifier").map_or("", identifier).into(),
        form: ClassForm::Type,
        attributes: attributes(node),
        modifiers,
        bases,
        body,
    }
}

/// A companion's members are the static members of the class around it.
pub(super) fn companion(node: Syntax) -> Kind {
    let mut members = members(node);
    for member in &mut members {
        if let Kind::Function(function) = &mut member.kind {
            function.modifiers.is_static = true;
        }
    }
    Kind::Group(members)
}

/// `object : Base(…) { … }`.
pub(super) fn object(node: Syntax) -> Kind {
    let base = node.child("delegation_specifier").map(Syntax::lower).unwrap_or_default();
    let (base, mut arguments) = match base.kind {
        Kind::Call(call) => (call.callee, call.arguments),
        _ => (base, Vec::new()),
    };
    arguments.extend(anonymous_members(members(node)));
    Kind::call(base, arguments, CallStyle::Construct)
}
