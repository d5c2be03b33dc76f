//! PHP. A variable's name keeps its `$`, so that it never hides a function.

mod declarations;
mod statements;

use super::FrontEnd;
use crate::concrete::{Document, Syntax};
use crate::escape::{unescape, unquote};
use crate::parser::Grammar;
use crate::tree::*;
use crate::{Refusal, Source};

pub(crate) static FRONT_END: FrontEnd =
    FrontEnd { name: "php", extensions: &["php"], lower: lower_file };

static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_php::LANGUAGE_PHP.into());

fn lower_file(source: Source) -> Result<Tree, Refusal> {
    let table = GRAMMAR.parse(source.text)?;
    let document = Document::new(&table, source.text, &lower);
    let namespace = main_namespace(document.root());
    let package = dotted(namespace.map_or("", |it| it.field_text("name"))).into();
    Ok(Tree { package, type_names: document.type_names(), ..document.to_tree() })
}

/// That of the last class. A test's file may first open another one, for its stand-ins.
fn main_namespace(root: Syntax) -> Option<Syntax> {
    let mut open = None;
    let mut main = root.child("namespace_definition");
    for statement in root.children() {
        if statement.kind() == "namespace_definition" {
            open = Some(statement);
        }
        let holds_class = statement.field("body").is_some_and(|body| body.has("class_declaration"));
        if statement.kind() == "class_declaration" || holds_class {
            main = open;
        }
    }
    main
}

/// A namespace's name with the separator that the neutral tree uses.
fn dotted(namespace: &str) -> String {
    namespace.trim_matches('\\').replace('\\', ".")
}

fn lower(node: Syntax) -> Kind {
    match node.kind() {
        "variable_name" | "relative_scope" | "name" => match node.text() {
            "$this" | "self" | "static" => Kind::This,
            "parent" => Kind::Super,
            _ => node.name(),
        },
        "qualified_name" | "relative_name" => qualified(node),
        "named_type" | "optional_type" | "union_type" | "intersection_type" => {
            node.lower_first().kind
        }
        "primitive_type" => node.name(),
        "member_access_expression" | "nullsafe_member_access_expression" => member(node, "object"),
        "scoped_property_access_expression" => {
            let name = node.field_text("name").trim_start_matches('$');
            Kind::member(node.lower_field("scope"), name)
        }
        "class_constant_access_expression" => {
            Kind::member(node.lower_first(), node.children().last().map_or("", Syntax::text))
        }
        "function_call_expression" => call(node, node.lower_field("function").kind),
        "member_call_expression" | "nullsafe_member_call_expression" => {
            call(node, member(node, "object"))
        }
        "scoped_call_expression" => call(node, member(node, "scope")),
        "object_creation_expression" => construction(node),
        "string" => Kind::text(unquote(node.text()).replace("\\'", "'").replace("\\\\", "\\")),
        "encapsed_string" => interpolated(node),
        "heredoc" => node.field("value").map_or(Kind::text(""), interpolated),
        "nowdoc" => Kind::Literal(Literal::Other),
        "integer" | "float" => Kind::number(node.text()),
        "boolean" => Kind::Literal(Literal::Bool(node.text().eq_ignore_ascii_case("true"))),
        "null" => Kind::Literal(Literal::Null),
        "array_creation_expression" => Kind::Collection(node.children().map(element).collect()),
        "variadic_unpacking" => Kind::operator(Operator::Spread, node.lower_children()),
        "subscript_expression" => Kind::operator(Operator::Index, node.lower_children()),
        "by_ref" | "global_declaration" | "unset_statement" => {
            Kind::operator(Operator::Borrow, node.lower_children())
        }
        "binary_expression" => node.binary(),
        "unary_op_expression" => {
            Kind::operator(unary_operator(node), vec![node.lower_field("argument")])
        }
        "error_suppression_expression" => node.lower_first().kind,
        "conditional_expression" => Kind::branch(
            node.lower_field("condition"),
            node.field("body").map_or(Kind::Opaque(Vec::new()).at(node.span()), Syntax::lower),
            node.lower_field("alternative"),
        ),
        "assignment_expression" => assignment(node),
        "reference_assignment_expression" => {
            let shared = Kind::operator(Operator::Borrow, vec![node.lower_field("right")]);
            Kind::update(node.lower_field("left"), shared.at(node.span()))
        }
        "augmented_assignment_expression" => {
            Kind::update(node.lower_field("left"), node.lower_field("right"))
        }
        "update_expression" => Kind::update(node.lower_field("argument"), Node::default()),
        "throw_expression" => Kind::Throw(Box::new(node.lower_first())),
        "require_expression"
        | "require_once_expression"
        | "include_expression"
        | "include_once_expression" => inclusion(node),
        "echo_statement" | "print_intrinsic" => {
            let echo = Kind::Name("echo".into()).at(node.span());
            Kind::call(echo, node.items(), CallStyle::Plain)
        }
        "function_definition" | "method_declaration" | "anonymous_function" | "arrow_function" => {
            declarations::function(node)
        }
        "class_declaration"
        | "trait_declaration"
        | "interface_declaration"
        | "enum_declaration"
        | "anonymous_class" => declarations::class(node),
        "property_declaration" => declarations::properties(node),
        "namespace_use_declaration" => declarations::imports(node),
        "namespace_definition" if node.field("body").is_some() => {
            Kind::Group(node.lower_field_children("body"))
        }
        "namespace_definition"
        | "php_tag"
        | "text"
        | "text_interpolation"
        | "empty_statement"
        | "declare_statement"
        | "use_declaration" => Kind::Nothing,
        _ => statements::lower(node),
    }
}

/// A class or function by its full name is a module of its own, as it is to an autoloader.
fn qualified(node: Syntax) -> Kind {
    let name = dotted(node.text());
    let mut parts = name.split('.').filter(|part| *part != "namespace");
    if node.text().starts_with('\\') && name.contains('.') {
        return Kind::Module(name.into());
    }
    // The first part of a relative name may be an imported one.
    let first = Kind::Name(parts.next().unwrap_or_default().into());
    parts.fold(first, |owner, part| Kind::member(owner.at(node.span()), part))
}

fn member(node: Syntax, owner_field: &str) -> Kind {
    let owner = node.lower_field(owner_field);
    match node.field("name") {
        Some(name) if name.kind() == "name" => Kind::member(owner, name.text()),
        _ => Kind::operator(Operator::Index, vec![owner, node.lower_field("name")]),
    }
}

fn call(node: Syntax, callee: Kind) -> Kind {
    let list = node.field("arguments");
    // `f(...)` makes a closure and calls nothing.
    if list.is_some_and(|list| list.has("variadic_placeholder")) {
        return callee;
    }
    let span = Span { end: list.unwrap_or(node).span().start, ..node.span() };
    Kind::call(callee.at(span), arguments(list), CallStyle::Plain)
}

fn arguments(list: Option<Syntax>) -> Vec<Argument> {
    let argument = |node: Syntax| Argument {
        label: node.field("name").map(|name| name.text().into()),
        value: node.children().last().map(Syntax::lower).unwrap_or_default(),
    };
    list.into_iter().flat_map(Syntax::children).map(argument).collect()
}

fn construction(node: Syntax) -> Kind {
    let list = node.child("anonymous_class").unwrap_or(node).child("arguments");
    Kind::call(node.lower_first(), arguments(list), CallStyle::Construct)
}

fn interpolated(node: Syntax) -> Kind {
    let mut text = Text::default();
    let mut parts = Vec::new();
    for piece in node.children() {
        match piece.kind() {
            "string_content" => text.push_str(piece.text()),
            "escape_sequence" => text.push_str(&unescape(piece.text())),
            _ => parts.push(piece.lower()),
        }
    }
    if parts.is_empty() {
        Kind::text(text)
    } else {
        Kind::Template { text: unquote(node.text()).into(), parts }
    }
}

fn element(node: Syntax) -> Argument {
    if !node.has("=>") {
        return node.lower_first().into();
    }
    let mut parts = node.items();
    match parts.first().and_then(|key| key.value.as_text()).map(Text::from) {
        Some(label) if parts.len() == 2 => Argument::labelled(label, parts.remove(1).value),
        _ => Kind::Collection(parts).at(node.span()).into(),
    }
}

fn unary_operator(node: Syntax) -> Operator {
    if node.field_text("operator") == "!" { Operator::Not } else { Operator::Other }
}

fn assignment(node: Syntax) -> Kind {
    let value = node.lower_field("right");
    match node.field("left") {
        Some(list) if list.kind() == "list_literal" => Kind::assign(targets(list), value),
        _ => Kind::store(node.lower_field("left"), value),
    }
}

fn targets(pattern: Syntax) -> Vec<Target> {
    if pattern.kind() == "variable_name" {
        return vec![Target::whole(pattern.text())];
    }
    let variables = pattern.descendants().filter(|part| part.kind() == "variable_name");
    variables.enumerate().map(|(at, name)| Target::part(name.text(), Part::Item(at))).collect()
}

/// `require 'path'` or `require __DIR__ . '/path'`. Any other path is computed.
fn inclusion(node: Syntax) -> Kind {
    let path = node.lower_first();
    let written = match &path.kind {
        Kind::Operator { operands, .. } => match &operands[..] {
            [folder, rest] if folder.as_name() == Some("__DIR__") => {
                rest.as_text().map(|rest| format!(".{rest}"))
            }
            _ => None,
        },
        _ => path.as_text().map(String::from),
    };
    match written {
        Some(written) => Kind::import_all(&written, node.span()),
        None => Kind::Opaque(vec![path]),
    }
}
