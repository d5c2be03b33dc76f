//! Namespaces, variables, methods and classes.

use super::arguments;
use crate::concrete::Syntax;
use crate::tree::*;

/// The declarations in a file or a namespace, with those of the namespaces inside it.
pub(super) fn namespace(node: Syntax) -> Vec<Node> {
    let members = node.field("body").unwrap_or(node).children().filter(|it| it.role() != "name");
    let flattened = members.flat_map(|member| match member.kind() {
        "namespace_declaration" | "file_scoped_namespace_declaration" => namespace(member),
        _ => vec![member.lower()],
    });
    flattened.filter(|member| !member.is_nothing()).collect()
}

pub(super) fn using(node: Syntax) -> Kind {
    let written = node.children().last().map_or("", Syntax::text);
    let path = written.trim_start_matches("global::").split('<').next().unwrap_or_default();
    match (node.field("name"), path.rsplit_once('.')) {
        (Some(alias), Some((module, member))) => {
            Kind::import(alias.text(), module, Some(member), node.span())
        }
        (Some(alias), None) => Kind::import(alias.text(), path, None, node.span()),
        (None, _) => Kind::import_all(path, node.span()),
    }
}

fn declared_type(node: Syntax) -> Option<Node> {
    node.field("type").filter(|written| written.kind() != "implicit_type").map(Syntax::lower)
}

/// The names that a parameter, a loop variable or a deconstruction binds.
pub(super) fn targets(node: Syntax) -> Vec<Target> {
    match (node.kind(), node.field("name")) {
        ("identifier" | "implicit_parameter", _) => vec![Target::whole(node.text())],
        ("parameter" | "declaration_expression", Some(name)) => {
            vec![Target::typed(name.text(), declared_type(node))]
        }
        _ => {
            let items = node.children().filter(|it| it.role() != "type").flat_map(targets);
            let item = |(position, target)| Target { part: Part::Item(position), ..target };
            items.enumerate().map(item).collect()
        }
    }
}

/// Declares `name` with the type that `typed` gives, which is also the type of a bare `new()`.
fn variable(name: &str, typed: Syntax, mut value: Node) -> Kind {
    if let Kind::Call(call) = &mut value.kind
        && call.callee.is_nothing()
    {
        call.callee = declared_type(typed).unwrap_or_default();
    }
    Kind::declare(vec![Target::typed(name, declared_type(typed))], value)
}

pub(super) fn variables(node: Syntax) -> Kind {
    let declare = |declarator: Syntax| {
        let value = declarator.tokens().last().filter(|_| declarator.has("="));
        let value = value.map(Syntax::lower).unwrap_or_default();
        variable(declarator.field_text("name"), node, value).at(declarator.span())
    };
    let mut variables: Vec<Node> =
        node.children_of_kind("variable_declarator").map(declare).collect();
    if variables.len() == 1 { variables.remove(0).kind } else { Kind::Group(variables) }
}

pub(super) fn property(node: Syntax) -> Kind {
    variable(node.field_text("name"), node, node.lower_field("value"))
}

pub(super) fn function(node: Syntax) -> Function {
    let parameters = match node.field("parameters") {
        Some(only) if only.kind() == "implicit_parameter" => vec![only],
        _ => node.field_children("parameters").filter(|it| it.role() != "type").collect(),
    };
    // The first parameter of an extension method is the object that it is called on.
    let receiver = parameters
        .first()
        .filter(|first| first.field("name").is_some() && has_modifier(**first, "this"));
    let returns = node.field("returns").or(node.field("type"));
    let returns_void = returns.is_some_and(|written| written.text() == "void");
    let mut body = node.lower_body(node.field("body").or(node.child("block")));
    if returns_void && let Kind::Block { yields, .. } = &mut body.kind {
        *yields = false;
    }
    let name = node.field("name");
    // Under its own name a constructor would hide its class.
    let is_constructor = node.kind() == "constructor_declaration";
    Function {
        name: if is_constructor { "constructor" } else { name.map_or("", Syntax::text) }.into(),
        name_span: name.unwrap_or(node).span(),
        attributes: attributes(node),
        modifiers: modifiers(node, Visibility::Private),
        receiver: receiver.map(|receiver| receiver.field_text("name").into()),
        parameters: parameters.iter().skip(receiver.iter().len()).copied().map(targets).collect(),
        returns: returns.filter(|_| !returns_void).map(Syntax::lower),
        body,
    }
}

fn attributes(node: Syntax) -> Vec<Node> {
    let lists = node.children_of_kind("attribute_list");
    let attribute = |written: Syntax| {
        let arguments = arguments(written.child("attribute_argument_list"));
        let name = without_attribute_suffix(written.lower_field("name"));
        Kind::call(name, arguments, CallStyle::Plain).at(written.span())
    };
    lists.flat_map(|list| list.children_of_kind("attribute")).map(attribute).collect()
}

/// `[Fact]` and `[FactAttribute]` name the same class, which is always given its short name.
fn short_name(name: &str) -> &str {
    name.strip_suffix("Attribute").filter(|short| !short.is_empty()).unwrap_or(name)
}

fn without_attribute_suffix(mut node: Node) -> Node {
    if let Kind::Name(name) | Kind::Member { name, .. } = &mut node.kind {
        name.truncate(short_name(name).len());
    }
    node
}

fn has_modifier(node: Syntax, keyword: &str) -> bool {
    node.children_of_kind("modifier").any(|modifier| modifier.text() == keyword)
}

fn modifiers(node: Syntax, visibility: Visibility) -> Modifiers {
    let mut modifiers = Modifiers { visibility, ..Modifiers::default() };
    for keyword in node.children_of_kind("modifier") {
        match keyword.text() {
            "public" => modifiers.visibility = Visibility::Public,
            "internal" => modifiers.visibility = Visibility::Package,
            "protected" => modifiers.visibility = Visibility::Protected,
            "private" => modifiers.visibility = Visibility::Private,
            "static" => modifiers.is_static = true,
            "abstract" => modifiers.is_abstract = true,
            "async" => modifiers.is_async = true,
            _ => {}
        }
    }
    modifiers
}

pub(super) fn class(node: Syntax) -> Kind {
    let is_partial = has_modifier(node, "partial");
    // Another part may be the one that says `public`.
    let unstated = if is_partial { Visibility::Public } else { Visibility::Package };
    let mut modifiers = modifiers(node, unstated);
    modifiers.is_abstract |= node.kind() == "interface_declaration";
    let bases = node.children_of_kind("base_list").flat_map(Syntax::children);
    let bases = bases.filter(|base| base.kind() != "argument_list").map(Syntax::lower);
    let parameters = node.children_of_kind("parameter_list").flat_map(Syntax::children);
    let fields = parameters.map(|it| Kind::declare(targets(it), Node::default()).at(it.span()));
    Kind::class(Class {
        name: short_name(node.field_text("name")).into(),
        form: if is_partial { ClassForm::Extension } else { ClassForm::Type },
        attributes: attributes(node),
        modifiers,
        bases: bases.map(without_attribute_suffix).collect(),
        body: fields.chain(node.lower_field_children("body")).collect(),
    })
}
