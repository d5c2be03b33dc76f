//! Classes, functions and imports.

use super::{arguments, dotted};
use crate::concrete::Syntax;
use crate::tree::*;

pub(super) fn function(node: Syntax) -> Kind {
    let parameter = |parameter: Syntax| {
        let declared_type = parameter.field("type").map(Syntax::lower);
        vec![Target::typed(parameter.field_text("name"), declared_type)]
    };
    Kind::function(Function {
        attributes: attributes(node),
        modifiers: modifiers(node),
        parameters: node.field_children("parameters").map(parameter).collect(),
        returns: node.field("return_type").filter(|it| it.text() != "void").map(Syntax::lower),
        ..node.named_function()
    })
}

fn modifiers(node: Syntax) -> Modifiers {
    Modifiers {
        is_static: node.has("static_modifier"),
        is_abstract: node.has("abstract_modifier")
            || matches!(node.kind(), "trait_declaration" | "interface_declaration"),
        visibility: match node.child("visibility_modifier").map(Syntax::text) {
            Some("private") => Visibility::Private,
            Some("protected") => Visibility::Protected,
            _ => Visibility::Public,
        },
        ..Modifiers::default()
    }
}

fn attributes(node: Syntax) -> Vec<Node> {
    let attribute = |attribute: Syntax| {
        let arguments = arguments(attribute.field("parameters"));
        Kind::call(attribute.lower_first(), arguments, CallStyle::Plain).at(attribute.span())
    };
    node.field_children("attributes").flat_map(Syntax::children).map(attribute).collect()
}

pub(super) fn class(node: Syntax) -> Kind {
    let traits = node.field_children("body").filter(|member| member.kind() == "use_declaration");
    let clauses =
        traits.chain(node.child("base_clause")).chain(node.child("class_interface_clause"));
    let bases = clauses.flat_map(Syntax::children).filter(|base| base.kind() != "use_list");
    Kind::class(Class {
        name: node.field_text("name").into(),
        attributes: attributes(node),
        modifiers: modifiers(node),
        bases: bases.map(Syntax::lower).collect(),
        body: node.field("body").map(members).unwrap_or_default(),
        ..Class::default()
    })
}

fn members(body: Syntax) -> Vec<Node> {
    let mut comments = body.comments().peekable();
    let mut members = Vec::new();
    for written in body.children() {
        let mut member = written.lower();
        let header_end = written.field("name").unwrap_or(written).span().start;
        while let Some((comment, span)) = comments.next_if(|(_, it)| it.end <= member.span.end) {
            if let Kind::Function(method) = &mut member.kind
                && span.end <= header_end
            {
                method.attributes.extend(tags(comment, span));
            }
        }
        if !member.is_nothing() {
            members.push(member);
        }
    }
    members
}

/// The tags of a docblock, as names such as `@test`. Reflection does not see those of an ordinary
/// comment, which are kept apart as `//@test`.
fn tags(comment: &str, span: Span) -> impl Iterator<Item = Node> {
    let marker = if comment.starts_with("/**") { "" } else { "//" };
    let words = comment.split(|letter: char| letter.is_whitespace() || "*/(".contains(letter));
    let tags = words.filter(|word| word.starts_with('@') && !word.contains('.'));
    tags.map(move |tag| Kind::Name(format!("{marker}{tag}").into()).at(span))
}

pub(super) fn properties(node: Syntax) -> Kind {
    let property = |element: Syntax| {
        let name = element.field_text("name").trim_start_matches('$');
        let target = Target::typed(name, node.field("type").map(Syntax::lower));
        Kind::declare(vec![target], element.lower_field("default_value")).at(element.span())
    };
    Kind::Group(node.children_of_kind("property_element").map(property).collect())
}

pub(super) fn imports(node: Syntax) -> Kind {
    let prefix = node.child("namespace_name").map_or("", Syntax::text);
    let import = |clause: Syntax| {
        let path = dotted(&format!("{prefix}\\{}", clause.first().map_or("", Syntax::text)));
        let (module, name) = path.rsplit_once('.').unwrap_or(("", &path));
        let local = clause.field("alias").map_or(name, Syntax::text);
        match module {
            "" if local == name => Kind::Nothing,
            "" => Kind::declare(vec![Target::whole(local)], clause.lower_first()),
            _ if node.has("function") || clause.has("function") => {
                Kind::import(local, module, Some(name), clause.span())
            }
            _ => Kind::import(local, &path, None, clause.span()),
        }
        .at(clause.span())
    };
    let list = node.field("body").unwrap_or(node);
    Kind::Group(list.children_of_kind("namespace_use_clause").map(import).collect())
}
