//! Expressions.

use super::tokens::is_macro_name;
use super::{File, statements};
use crate::concrete::Syntax;
use crate::escape::{unescape, unquote};
use crate::tree::*;

pub(super) fn lower(node: Syntax, file: &File) -> Kind {
    match node.kind() {
        "identifier"
        | "type_identifier"
        | "namespace_identifier"
        | "field_identifier"
        | "primitive_type" => node.name(),
        "this" => Kind::This,
        "qualified_identifier" => qualified(node, None),
        "template_type" | "template_method" => node.lower_field("name").kind,
        "template_function" if node.role() == "function" => node.lower_field("name").kind,
        "type_descriptor" => node.lower_field("type").kind,
        // `lambda.template operator()<T>()` calls the lambda.
        "field_expression" if node.field_text("field").contains("operator()") => {
            node.lower_field("argument").kind
        }
        "field_expression" => {
            Kind::member(node.lower_field("argument"), node.field("field").map_or("", last_name))
        }
        "call_expression" => call(node),
        "new_expression" => Kind::call(
            node.lower_field("type"),
            arguments(node.field("arguments")),
            CallStyle::Construct,
        ),
        "compound_literal_expression" => constructed(node.field("type"), node.field("value")),
        "string_literal" => Kind::text(string(node)),
        "concatenated_string" if !node.has("identifier") => {
            Kind::text(node.children().map(string).collect::<Text>())
        }
        "raw_string_literal" => Kind::text(string(node)),
        "char_literal" => Kind::Literal(Literal::Other),
        "number_literal" => Kind::number(node.text().trim_end_matches(['u', 'U', 'l', 'L'])),
        "true" => Kind::Literal(Literal::Bool(true)),
        "false" => Kind::Literal(Literal::Bool(false)),
        "null" => Kind::Literal(Literal::Null),
        "initializer_list" => Kind::Collection(arguments(Some(node))),
        "binary_expression" => binary(node),
        "unary_expression" | "pointer_expression" => {
            let operator = match node.field_text("operator") {
                "!" | "not" => Operator::Not,
                "&" => Operator::Borrow,
                _ => Operator::Other,
            };
            Kind::operator(operator, vec![node.lower_field("argument")])
        }
        "subscript_expression" => Kind::operator(Operator::Index, node.lower_children()),
        "cast_expression" if node.field_text("type") == "void" => {
            Kind::assign(Vec::new(), node.lower_field("value"))
        }
        "cast_expression" => converted(node.lower_field("value")),
        "conditional_expression" => node.branch(),
        "assignment_expression" if node.field_text("operator") == "=" => {
            Kind::store(node.lower_field("left"), node.lower_field("right"))
        }
        "assignment_expression" => {
            Kind::update(node.lower_field("left"), node.lower_field("right"))
        }
        "update_expression" => Kind::update(node.lower_field("argument"), Node::default()),
        "co_await_expression" => Kind::Await(Box::new(node.lower_field("argument"))),
        _ => statements::lower(node, file),
    }
}

/// The last name of `a::b<c>`, `~a` or `operator==`.
pub(super) fn last_name(node: Syntax<'_>) -> &str {
    match node.kind() {
        "dependent_name" => node.first().map_or("", last_name),
        _ => node.fields("name").last().map_or(node.text(), last_name),
    }
}

/// The grammar nests `a::b::c` to the right.
fn qualified(node: Syntax, owner: Option<Node>) -> Kind {
    let within = |owner: Option<Node>, part: Syntax| match owner {
        Some(owner) => Kind::member(owner, last_name(part)),
        None => Kind::Name(last_name(part).into()),
    };
    let owner = node.field("scope").map(|scope| within(owner, scope).at(scope.span()));
    match node.fields("name").last() {
        Some(rest) if rest.kind() == "qualified_identifier" => qualified(rest, owner),
        name => within(owner, name.unwrap_or(node)),
    }
}

fn string(node: Syntax) -> Text {
    match node.kind() {
        "raw_string_literal" => node.child("raw_string_content").map_or("", Syntax::text).into(),
        _ => unescape(unquote(node.text().trim_start_matches(['L', 'u', 'U', '8']))),
    }
}

/// A cast can change a number, so a comparison of one with its source is a real question.
fn converted(value: Node) -> Kind {
    match value.kind {
        Kind::Name(_) => Kind::operator(Operator::Other, vec![value]),
        other => other,
    }
}

fn call(node: Syntax) -> Kind {
    let callee = node.lower_field("function");
    let mut arguments = arguments(node.field("arguments"));
    let name = callee.as_name().unwrap_or_default();
    if arguments.len() == 1 && matches!(name, "static_cast" | "reinterpret_cast" | "const_cast") {
        let value = arguments.remove(0).value;
        let is_void = node.field_text("function").ends_with("<void>");
        return if is_void { Kind::assign(Vec::new(), value) } else { converted(value) };
    }
    if matches!(name, "static_assert" | "_Static_assert") {
        return Kind::StaticCheck;
    }
    let style = if is_macro_name(name) { CallStyle::Macro } else { CallStyle::Plain };
    Kind::call(callee, arguments, style)
}

/// A value of a type, made from the arguments in `list`.
pub(super) fn constructed(made: Option<Syntax>, list: Option<Syntax>) -> Kind {
    let is_container =
        |name| matches!(name, "vector" | "list" | "set" | "map" | "initializer_list");
    let is_standard =
        made.is_some_and(|it| it.text().starts_with("std::") && is_container(last_name(it)));
    if is_standard && list.is_none_or(|list| list.kind() == "initializer_list") {
        return Kind::Collection(arguments(list));
    }
    Kind::call(made.map(Syntax::lower).unwrap_or_default(), arguments(list), CallStyle::Construct)
}

fn arguments(list: Option<Syntax>) -> Vec<Argument> {
    let argument = |node: Syntax| match node.kind() {
        "initializer_pair" => {
            let label = node.field_text("designator").trim_start_matches('.');
            Argument::labelled(label, node.lower_field("value"))
        }
        "compound_statement" => closure(node).into(),
        // `Type name(a, b);` reads as a function whose parameters have the types `a` and `b`.
        "parameter_declaration" => node.lower_field("type").into(),
        _ => node.lower().into(),
    };
    list.into_iter().flat_map(Syntax::children).map(argument).collect()
}

/// Statements that are handed to a macro.
pub(super) fn closure(block: Syntax) -> Node {
    let span = block.span();
    Kind::function(Function {
        name_span: span,
        body: block.lower_body(Some(block)),
        ..Function::default()
    })
    .at(span)
}

fn has_angle_brackets(text: &str) -> bool {
    let closes = |(at, _): (usize, &str)| !text[..at].ends_with('-');
    text.contains('<') && text.match_indices('>').any(closes)
}

fn binary(node: Syntax) -> Kind {
    let (mut left, right) = (node.lower_field("left"), node.lower_field("right"));
    if matches!(left.last_name(), Some("cout" | "cerr" | "clog"))
        && node.has("<<")
        && !matches!(left.kind, Kind::Call(_))
    {
        return Kind::call(left, vec![right.into()], CallStyle::Macro);
    }
    match (node.field_text("operator"), &mut left.kind) {
        // What is streamed into a macro is its message, and a standard stream is read as one.
        ("<<", Kind::Call(call)) if call.style == CallStyle::Macro => {
            call.arguments.push(Argument::labelled("<<", right));
            left.kind
        }
        (">>", _) => Kind::operator(Operator::Borrow, vec![left, right]),
        // The grammar can read template arguments, as in `connect<&receive>(sink)`, as comparisons.
        ("<" | ">", _) if has_angle_brackets(node.text()) => Kind::Opaque(vec![left, right]),
        (symbol, _) => Kind::operator(Operator::from_symbol(symbol), vec![left, right]),
    }
}
