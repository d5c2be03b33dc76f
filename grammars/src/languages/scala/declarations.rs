//! Imports, values, functions and classes.

use super::calls::arguments;
use super::identifier;
use super::names::Names;
use crate::concrete::Syntax;
use crate::languages::java::{anonymous_members, closure};
use crate::tree::*;

pub(super) fn import(node: Syntax) -> Kind {
    let tokens: Vec<Syntax> = node.tokens().skip(1).collect();
    let mut imports = Vec::new();
    for clause in tokens.split(|token| token.kind() == ",") {
        let Some((last, path)) = clause.split_last() else { continue };
        let path = path.iter().filter(|part| part.is_named() && part.text() != "_root_");
        let module = path.copied().map(identifier).collect::<Vec<_>>().join(".");
        let select = |selector| selected(&module, selector).at(node.span());
        match last.kind() {
            "namespace_selectors" => imports.extend(last.children().map(select)),
            _ => imports.push(select(*last)),
        }
    }
    Kind::Group(imports)
}

fn selected(module: &str, selector: Syntax) -> Kind {
    let name = identifier(selector.field("name").unwrap_or(selector));
    let local = selector.field("alias").map_or(name, identifier);
    match selector.kind() {
        "namespace_wildcard" => Kind::import_all(module, selector.span()),
        _ if module.is_empty() => Kind::import(local, name, None, selector.span()),
        _ => Kind::import(local, module, Some(name), selector.span()),
    }
}

/// The names that a pattern binds.
pub(super) fn targets(pattern: Syntax) -> Vec<Target> {
    if pattern.kind() == "identifier" {
        return vec![Target::whole(identifier(pattern))];
    }
    // A capital marks a constant to compare with.
    let is_variable =
        |it: &Syntax| it.kind() == "identifier" && !it.text().starts_with(char::is_uppercase);
    let variables = pattern.descendants().filter(is_variable).enumerate();
    variables.map(|(position, it)| Target::part(identifier(it), Part::Item(position))).collect()
}

pub(super) fn variable(node: Syntax) -> Kind {
    let mut targets = node.field("pattern").or(node.field("name")).map(targets).unwrap_or_default();
    if let [only] = &mut targets[..] {
        only.declared_type = node.field("type").map(Syntax::lower);
    }
    let value = node.lower_field("value");
    // `val Left(error) = result` throws unless it matches.
    if node.field("pattern").is_some_and(|it| it.kind() == "case_class_pattern") {
        return Kind::declare(targets, Kind::Propagate(Box::new(value)).at(node.span()));
    }
    Kind::declare(targets, value)
}

/// The parameters in a list, or a lambda's only one.
pub(super) fn parameters(list: Syntax) -> Vec<Vec<Target>> {
    let parameter = |node: Syntax| {
        let name = node.field("name").map_or("_", identifier);
        vec![Target::typed(name, node.field("type").map(Syntax::lower))]
    };
    match list.kind() {
        "identifier" | "wildcard" => vec![vec![Target::whole(identifier(list))]],
        "type_parameters" => Vec::new(),
        _ => list.children().map(parameter).collect(),
    }
}

pub(super) fn lambda(node: Syntax, names: &Names) -> Kind {
    let mut statements = names.statements(node.children().filter(|it| it.role().is_empty()));
    if node.has_error() {
        statements.insert(0, Kind::Unreadable(Vec::new()).at(node.span()));
    }
    let body = match &statements[..] {
        [Node { kind: Kind::Block { .. }, .. }] => statements.remove(0),
        _ => Kind::yielding(statements).at(node.span()),
    };
    closure(node.fields("parameters").take(1).flat_map(parameters).collect(), body).kind
}

pub(super) fn function(node: Syntax) -> Kind {
    let mut function = node.named_function();
    let returns_unit = node.field_text("return_type") == "Unit" || !node.has("=");
    if returns_unit && let Kind::Block { yields, .. } = &mut function.body.kind {
        *yields = false;
    }
    Kind::function(Function {
        name: function.name.trim_matches('`').into(),
        attributes: node.children_of_kind("annotation").map(Syntax::lower).collect(),
        modifiers: Modifiers { is_abstract: function.body.is_nothing(), ..modifiers(node) },
        parameters: node.fields("parameters").flat_map(parameters).collect(),
        returns: node.field("return_type").filter(|_| !returns_unit).map(Syntax::lower),
        ..function
    })
}

fn modifiers(node: Syntax) -> Modifiers {
    let mut modifiers = Modifiers::default();
    for keyword in node.children_of_kind("modifiers").flat_map(Syntax::tokens) {
        match keyword.text() {
            "private" => modifiers.visibility = Visibility::Private,
            "abstract" => modifiers.is_abstract = true,
            _ => {}
        }
    }
    modifiers
}

/// Marks a method as one that is called on a value of some other type.
pub(super) fn extension(mut member: Node) -> Node {
    if let Kind::Function(method) = &mut member.kind {
        method.receiver = Some("this".into());
    }
    member
}

/// The types that `A with B` names.
fn mixed(written: Syntax) -> Vec<Node> {
    match written.kind() {
        "compound_type" | "infix_type" => {
            written.children().filter(|it| it.role() != "operator").flat_map(mixed).collect()
        }
        _ => vec![written.lower()],
    }
}

pub(super) fn class(node: Syntax) -> Kind {
    let members = || node.fields("body").flat_map(Syntax::children);
    let extended = node.field("extend").into_iter().flat_map(|clause| clause.fields("type"));
    // A self type brings its members into scope just as a base does.
    let required = members().filter(|it| it.kind() == "self_type");
    let required = required.flat_map(|self_type| self_type.children().skip(1));
    let fields = node.fields("class_parameters").flat_map(parameters);
    let fields = fields.map(|names| Kind::declare(names, Node::default()).at(node.span()));
    let is_implicit = node.child("modifiers").is_some_and(|it| it.has("implicit"));
    let member = |it: Syntax| if is_implicit { extension(it.lower()) } else { it.lower() };
    let mut modifiers = modifiers(node);
    modifiers.is_abstract |= node.kind() == "trait_definition";
    Kind::class(Class {
        name: node.field("name").map_or("", identifier).into(),
        form: ClassForm::Type,
        attributes: node.children_of_kind("annotation").map(Syntax::lower).collect(),
        modifiers,
        bases: extended.chain(required).flat_map(mixed).collect(),
        body: fields.chain(members().map(member)).collect(),
    })
}

/// `new T(…)`, with the statements of an anonymous subclass as one closure.
pub(super) fn instance(node: Syntax) -> Kind {
    let base = node.first().filter(|first| first.kind() != "template_body");
    let constructor = base.map(|base| base.field("base").unwrap_or(base));
    let lists =
        constructor.into_iter().chain([node]).flat_map(|it| it.children_of_kind("arguments"));
    let mut arguments: Vec<Argument> = lists.flat_map(arguments).collect();
    if let Some(body) = node.child("template_body") {
        let (methods, statements): (Vec<Node>, Vec<Node>) =
            body.lower_children().into_iter().partition(|it| matches!(it.kind, Kind::Function(_)));
        arguments.extend(anonymous_members(methods));
        arguments.push(closure(Vec::new(), Kind::yielding(statements).at(body.span())).into());
    }
    Kind::call(base.map(Syntax::lower).unwrap_or_default(), arguments, CallStyle::Construct)
}
