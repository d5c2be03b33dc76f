//! Swift.

mod declarations;
mod gaps;
mod operators;
mod statements;

use super::FrontEnd;
use crate::concrete::{Document, Syntax};
use crate::escape::unescape;
use crate::parser::Grammar;
use crate::tree::*;
use crate::{Refusal, Source};

pub(crate) static FRONT_END: FrontEnd =
    FrontEnd { name: "swift", extensions: &["swift"], lower: lower_file };

static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_swift::LANGUAGE.into());

fn lower_file(source: Source) -> Result<Tree, Refusal> {
    let table = GRAMMAR.parse_or_respell(source.text, gaps::respelled)?;
    let document = Document::new(&table, source.text, &lower);
    let mut tree = Tree { type_names: document.type_names(), ..document.to_tree() };
    // A property's attribute is a type that wraps it.
    let properties =
        document.root().descendants().filter(|node| node.kind() == "property_declaration");
    let modifiers = properties.filter_map(|property| property.child("modifiers"));
    let wrappers =
        modifiers.flat_map(Syntax::descendants).filter(|node| node.kind() == "type_identifier");
    tree.type_names.extend(wrappers.map(Syntax::span));
    tree.type_names.sort_by_key(|span| span.start);
    Ok(tree)
}

fn lower(node: Syntax) -> Kind {
    match node.kind() {
        "simple_identifier" | "type_identifier" => Kind::Name(identifier(node).into()),
        "self_expression" => Kind::This,
        "super_expression" => Kind::Super,
        "user_type" => type_name(node),
        "optional_type" | "type_annotation" | "directly_assignable_expression" => {
            node.lower_first().kind
        }
        "macro_invocation" => {
            let name = format!("#{}", node.first().map_or("", Syntax::text));
            let callee = Kind::Name(name.into()).at(node.span());
            Kind::call(callee, arguments(node.child("call_suffix")), CallStyle::Macro)
        }
        "constructor_expression" => Kind::call(
            node.lower_first(),
            arguments(node.child("constructor_suffix")),
            CallStyle::Construct,
        ),
        "line_string_literal" | "multi_line_string_literal" => string(node),
        "integer_literal" | "real_literal" => Kind::number(node.text()),
        "hex_literal" | "oct_literal" | "bin_literal" | "regex_literal" => {
            Kind::Literal(Literal::Other)
        }
        "boolean_literal" => Kind::Literal(Literal::Bool(node.text() == "true")),
        "nil_literal" => Kind::Literal(Literal::Null),
        "tuple_expression" if node.children().count() == 1 => node.lower_first().kind,
        "tuple_expression" => {
            Kind::Collection(node.fields("value").map(|item| item.lower().into()).collect())
        }
        "array_literal" | "dictionary_literal" => Kind::Collection(node.items()),
        "assignment" => assignment(node),
        "lambda_literal" => declarations::closure(node),
        "function_declaration" | "init_declaration" | "deinit_declaration" => {
            declarations::function(node)
        }
        "class_declaration" | "protocol_declaration" => declarations::class(node),
        "property_declaration" => declarations::property(node),
        "typealias_declaration" => declarations::alias(node),
        "import_declaration" => {
            let module = node.child("identifier").and_then(Syntax::first);
            Kind::import_all(module.map_or("", Syntax::text), node.span())
        }
        "directive" | "shebang_line" => Kind::Nothing,
        _ if operators::is_operation(node) => operators::lower(node),
        _ => statements::lower(node),
    }
}

fn identifier(node: Syntax<'_>) -> &str {
    node.text().trim_matches('`')
}

fn type_name(node: Syntax) -> Kind {
    let mut parts = node.children_of_kind("type_identifier");
    let first = parts.next().map_or(Kind::Nothing, Syntax::name);
    parts.fold(first, |owner, part| Kind::member(owner.at(node.span()), part.text()))
}

/// The arguments in a call's parentheses, then its trailing closures.
fn arguments(suffix: Option<Syntax>) -> Vec<Argument> {
    let argument = |node: Syntax| Argument {
        label: node.field("name").map(|label| label.text().into()),
        value: node.fields("value").next().map(Syntax::lower).unwrap_or_default(),
    };
    let mut arguments = Vec::new();
    for part in suffix.into_iter().flat_map(Syntax::children) {
        match part.kind() {
            "value_arguments" => arguments.extend(part.children().map(argument)),
            "lambda_literal" => arguments.push(part.lower().into()),
            _ => {}
        }
    }
    arguments
}

fn string(node: Syntax) -> Kind {
    let mut text = Text::default();
    let mut parts = Vec::new();
    for piece in node.children() {
        match piece.kind() {
            "interpolated_expression" => {
                text.push_str(&format!("\\({})", piece.text()));
                // A label calls an `appendInterpolation` that may be the project's own.
                parts.extend(
                    piece.field("name").map(|label| Kind::Opaque(Vec::new()).at(label.span())),
                );
                parts.push(piece.lower_field("value"));
            }
            _ => text.push_str(&unescape(piece.text())),
        }
    }
    if parts.is_empty() { Kind::text(text) } else { Kind::Template { text, parts } }
}

fn assignment(node: Syntax) -> Kind {
    let (place, value) = (node.lower_field("target"), node.lower_field("result"));
    match (place.as_name(), node.field_text("operator")) {
        (Some("_"), _) => Kind::assign(Vec::new(), value),
        _ if matches!(place.kind, Kind::Collection(_)) => {
            let targets = node.field("target").map(declarations::targets);
            Kind::assign(targets.unwrap_or_default(), value)
        }
        (_, "=") => Kind::store(place, value),
        _ => Kind::update(place, value),
    }
}
