//! Imports, variables, functions and classes.

use crate::concrete::Syntax;
use crate::tree::*;

pub(super) fn lower(node: Syntax) -> Option<Kind> {
    Some(match node.kind() {
        "import_or_export" | "part_directive" => import(node),
        // What marks a library, as `@Skip()` does, marks its file.
        "library_name" => Kind::Group(annotations(node)),
        "local_variable_declaration" | "member_declaration" => node.lower_first().kind,
        "initialized_variable_declaration" | "top_level_variable_declaration" => variables(node),
        "declaration" if node.has("function_signature") => Kind::function(function(node)),
        "declaration" => variables(node),
        "pattern_variable_declaration" | "pattern_assignment" => {
            let value = node.children().last().map(Syntax::lower).unwrap_or_default();
            Kind::declare(pattern_targets(node.first()?), value)
        }
        "function_declaration"
        | "local_function_declaration"
        | "method_declaration"
        | "getter_declaration"
        | "function_expression" => Kind::function(function(node)),
        "class_declaration"
        | "mixin_declaration"
        | "enum_declaration"
        | "extension_declaration" => class(node),
        "enum_entry" => Kind::Nothing,
        _ => return None,
    })
}

fn annotations(node: Syntax) -> Vec<Node> {
    node.children_of_kind("annotation").map(Syntax::lower).collect()
}

fn import(node: Syntax) -> Kind {
    let Some(written) = node.descendants().find(|inner| inner.kind() == "uri") else {
        return Kind::Nothing;
    };
    let uri = written.lower_first();
    let module = uri.as_text().unwrap_or_default();
    let mut parts = Vec::from_iter(
        node.descendants().filter(|inner| inner.kind() == "annotation").map(Syntax::lower),
    );
    let import = match node.descendants().find(|inner| inner.role() == "alias") {
        Some(alias) => Kind::import(alias.text(), module, None, node.span()),
        None => Kind::import_all(module, node.span()),
    };
    parts.push(import.at(node.span()));
    Kind::Group(parts)
}

/// The names that a pattern binds, each of which takes some part of the value.
pub(super) fn pattern_targets(pattern: Syntax) -> Vec<Target> {
    let names = pattern.descendants().filter(|inner| inner.kind() == "identifier");
    names
        .enumerate()
        .map(|(position, name)| Target::part(name.text(), Part::Item(position)))
        .collect()
}

fn variables(node: Syntax) -> Kind {
    let lists = node.children().filter(|child| child.kind().ends_with("_list"));
    let declarators = [node]
        .into_iter()
        .chain(node.children_of_kind("initialized_identifier"))
        .chain(lists.flat_map(Syntax::children));
    let mut bindings = Vec::new();
    for declarator in declarators.filter(|declarator| declarator.field("name").is_some()) {
        let target =
            Target::typed(declarator.field_text("name"), node.child("type").map(Syntax::lower));
        bindings.push(
            Kind::declare(vec![target], declarator.lower_field("value")).at(declarator.span()),
        );
    }
    if bindings.len() == 1 { bindings.remove(0).kind } else { Kind::Group(bindings) }
}

fn function(node: Syntax) -> Function {
    let is_signature = |child: &Syntax| child.kind().ends_with("_signature");
    let mut signature = node;
    while let Some(inner) = signature.children().find(is_signature) {
        signature = inner;
    }
    let written = node.child("function_body").or(node.child("function_expression_body"));
    let body = node.lower_body(
        written.and_then(|body| body.tokens().filter(|token| token.kind() != ";").last()),
    );
    let name = signature.field("name");
    // None counts as `async`: the runner hears the failure of a future that nobody awaits.
    Function {
        // Under its own name a constructor would hide its class.
        name: if signature.kind().contains("constructor") {
            "constructor"
        } else {
            name.map_or("", Syntax::text)
        }
        .into(),
        name_span: name.unwrap_or(node).span(),
        attributes: annotations(node),
        modifiers: Modifiers { is_abstract: written.is_none(), ..Modifiers::default() },
        parameters: parameters(signature),
        returns: signature
            .field("return_type")
            .map(Syntax::lower)
            .filter(|written| !written.is_nothing()),
        body,
        ..Function::default()
    }
}

fn parameters(signature: Syntax) -> Vec<Vec<Target>> {
    let listed = signature.child("formal_parameter_list").into_iter().flat_map(Syntax::children);
    let all = listed.flat_map(|child| [child].into_iter().chain(child.children()));
    let target = |parameter: Syntax| {
        let name = parameter.descendants().find(|inner| inner.kind() == "identifier");
        vec![Target::typed(
            name.map_or("", Syntax::text),
            parameter.child("type").map(Syntax::lower),
        )]
    };
    all.filter(|child| child.kind() == "formal_parameter").map(target).collect()
}

fn class(node: Syntax) -> Kind {
    let is_extension = node.kind() == "extension_declaration";
    let mut body = node.lower_field_children("body");
    for member in body.iter_mut().filter(|_| is_extension) {
        if let Kind::Function(method) = &mut member.kind {
            method.receiver = Some("this".into());
        }
    }
    let superclass = node.field("superclass");
    let clauses = superclass
        .into_iter()
        .chain(superclass.and_then(|it| it.child("mixins")))
        .chain(node.field("interfaces"));
    Kind::class(Class {
        name: node.field_text("name").into(),
        form: if is_extension { ClassForm::Extension } else { ClassForm::Type },
        attributes: annotations(node),
        modifiers: Modifiers { is_abstract: node.has("abstract"), ..Modifiers::default() },
        bases: clauses
            .flat_map(|clause| clause.children_of_kind("type"))
            .map(Syntax::lower)
            .collect(),
        body,
    })
}
