//! Dart.

mod declarations;
mod statements;

use super::FrontEnd;
use crate::concrete::{Document, Syntax};
use crate::escape::unescape;
use crate::parser::Grammar;
use crate::tree::*;
use crate::{Refusal, Source};

pub(crate) static FRONT_END: FrontEnd =
    FrontEnd { name: "dart", extensions: &["dart"], lower: lower_file };

static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_dart::LANGUAGE.into());

fn lower_file(source: Source) -> Result<Tree, Refusal> {
    let table = GRAMMAR.parse(source.text)?;
    let document = Document::new(&table, source.text, &lower);
    Ok(Tree { type_names: document.type_names(), ..document.to_tree() })
}

fn lower(node: Syntax) -> Kind {
    match node.kind() {
        "identifier" | "identifier_dollar_escaped" | "type_identifier" => node.name(),
        "type" => type_name(node),
        "this" => Kind::This,
        "super" => Kind::Super,
        "true" => Kind::Literal(Literal::Bool(true)),
        "false" => Kind::Literal(Literal::Bool(false)),
        "null_literal" => Kind::Literal(Literal::Null),
        "decimal_integer_literal" | "decimal_floating_point_literal" => Kind::number(node.text()),
        "hex_integer_literal" | "symbol_literal" => Kind::Literal(Literal::Other),
        "string_literal" => string(node),
        "list_literal" | "set_or_map_literal" | "record_literal" => collection(node),
        "member_expression" | "null_aware_member_expression" => member(node),
        "assignable_expression" if node.field("property").is_some() => member(node),
        "assignable_expression" if node.children().count() == 1 => node.lower_first().kind,
        "assignable_expression" | "index_expression" | "null_aware_index_expression" => {
            Kind::operator(Operator::Index, node.lower_children())
        }
        "call_expression" => call(node),
        "new_expression" | "const_object_expression" | "constructor_invocation" => {
            Kind::call(node.lower_first(), arguments(node), CallStyle::Construct)
        }
        "annotation" => Kind::call(node.lower_field("name"), Vec::new(), CallStyle::Plain),
        "instantiation_expression"
        | "null_assertion_expression"
        | "type_cast_expression"
        | "record_field" => {
            node.children()
                .find(|child| child.kind() != "label")
                .map(Syntax::lower)
                .unwrap_or_default()
                .kind
        }
        "cascade" => cascade(node),
        "unary_expression" => unary(node),
        "await_expression" => Kind::Await(Box::new(node.lower_first())),
        "equality_expression"
        | "relational_expression"
        | "logical_and_expression"
        | "logical_or_expression"
        | "additive_expression"
        | "multiplicative_expression" => binary(node),
        "type_test_expression" => {
            let tested = node.child("type_test").and_then(|test| test.child("type"));
            Kind::operator(
                Operator::Test,
                vec![node.lower_first(), tested.map(Syntax::lower).unwrap_or_default()],
            )
        }
        "assignment_expression" if node.field_text("operator") == "=" => {
            Kind::store(node.lower_field("left"), node.lower_field("right"))
        }
        "assignment_expression" => {
            Kind::update(node.lower_field("left"), node.lower_field("right"))
        }
        "postfix_expression" => Kind::update(node.lower_first(), Node::default()),
        "conditional_expression" => Kind::branch(
            node.lower_first(),
            node.lower_field("consequence"),
            node.lower_field("alternative"),
        ),
        "throw_expression" => Kind::Throw(Box::new(node.lower_first())),
        "type_arguments" | "void_type" | "part_of_directive" | "type_alias" => Kind::Nothing,
        _ => statements::lower(node)
            .or_else(|| declarations::lower(node))
            .unwrap_or_else(|| node.opaque()),
    }
}

/// `Kite`, or `Kite.named` before a constructor's arguments.
fn type_name(node: Syntax) -> Kind {
    let mut names = node.children_of_kind("type_identifier");
    let Some(first) = names.next() else { return Kind::Nothing };
    names.fold(first.lower(), |owner, name| Kind::member(owner, name.text()).at(node.span())).kind
}

fn member(node: Syntax) -> Kind {
    Kind::member(node.lower_field("object"), node.field_text("property"))
}

/// Strings that stand side by side are one.
fn string(node: Syntax) -> Kind {
    let (mut text, mut parts) = (Text::default(), Vec::new());
    for piece in node.children() {
        let is_raw = piece.text().starts_with('r');
        let quoted = piece.text().trim_start_matches('r');
        let quotes =
            if quoted.len() >= 6 && (quoted.starts_with("'''") || quoted.starts_with("\"\"\"")) {
                3
            } else {
                1
            };
        let inside = quoted.get(quotes..quoted.len().saturating_sub(quotes)).unwrap_or_default();
        text.push_str(&if is_raw { inside.into() } else { unescape(inside) });
        parts.extend(piece.children_of_kind("template_substitution").map(Syntax::lower_first));
    }
    if parts.is_empty() { Kind::text(text) } else { Kind::Template { text, parts } }
}

fn collection(node: Syntax) -> Kind {
    let item = |item: Syntax| match item.kind() {
        // Each of these gives any number of items.
        "spread_element" | "if_element" | "for_element" => {
            Kind::operator(Operator::Spread, vec![item.opaque().at(item.span())]).at(item.span())
        }
        "map_element" => Kind::Collection(item.items()).at(item.span()),
        _ => item.lower(),
    };
    let items = node.children().filter(|child| child.kind() != "type_arguments");
    Kind::Collection(items.map(|child| item(child).into()).collect())
}

fn arguments(call: Syntax) -> Vec<Argument> {
    let argument = |argument: Syntax| match argument.child("label") {
        Some(label) if argument.kind() == "named_argument" => {
            let label = label.first().map_or("", Syntax::text);
            let mut value = argument.tokens().last().map(Syntax::lower).unwrap_or_default();
            // This holds from a test's start, though it is written after the body.
            if label == "skip" && matches!(value.kind, Kind::Literal(_) | Kind::Template { .. }) {
                value.span = call.field("function").unwrap_or(call).span();
            }
            Argument::labelled(label, value)
        }
        _ => argument.lower().into(),
    };
    let written = call.child("arguments").into_iter().flat_map(Syntax::tokens);
    written.filter(|token| token.is_named() || token.kind() == "this").map(argument).collect()
}

fn call(node: Syntax) -> Kind {
    let (callee, mut arguments) = (node.lower_field("function"), arguments(node));
    // `expect(total, 3)` means `expect(total, equals(3))`. A matcher is made by a call, or is named as `isNull` is.
    if callee.as_name() == Some("expect")
        && let Some(Argument { label: None, value }) = arguments.get_mut(1)
        && !matches!(value.kind, Kind::Call(_))
        && !value.as_name().is_some_and(|name| {
            ["is", "finds", "throws", "any"].iter().any(|start| name.starts_with(start))
        })
    {
        let span = value.span;
        let equals = Kind::Name("equals".into()).at(Span { end: span.start, ..span });
        *value = Kind::call(equals, vec![std::mem::take(value).into()], CallStyle::Plain).at(span);
    }
    // mocktail's `when(() => reel.turns())` is mockito's `when(reel.turns())`.
    if callee.as_name() == Some("when")
        && let [only] = &mut arguments[..]
        && let Kind::Function(closure) = &mut only.value.kind
        && let Kind::Block { yields: true, .. } = closure.body.kind
    {
        only.value = std::mem::take(&mut closure.body);
    }
    Kind::call(callee, arguments, CallStyle::Plain)
}

/// `kite..fly()..height = 2`. Each section may do anything with the object, which is not followed.
fn cascade(node: Syntax) -> Kind {
    let mut parts = vec![node.lower_first()];
    for section in node.children_of_kind("cascade_section") {
        for step in section.children().filter(|step| step.kind() != "cascade_selector") {
            let object = Kind::Opaque(Vec::new()).at(section.span());
            parts.push(match step.kind() {
                "cascade_call_expression" if step.field("property").is_some() => {
                    let method = Kind::member(object, step.field_text("property")).at(step.span());
                    Kind::call(method, arguments(step), CallStyle::Plain).at(step.span())
                }
                _ => step.lower(),
            });
        }
    }
    Kind::Opaque(parts)
}

fn unary(node: Syntax) -> Kind {
    let operand = node.tokens().last().map(Syntax::lower).unwrap_or_default();
    match node.field_text("operator") {
        "" => operand.kind,
        "!" => Kind::operator(Operator::Not, vec![operand]),
        "++" | "--" => Kind::update(operand, Node::default()),
        _ => Kind::operator(Operator::Other, vec![operand]),
    }
}

/// Operands and operators take turns, and bind to the left.
fn binary(node: Syntax) -> Kind {
    let mut tokens = node.tokens();
    let mut left = tokens.next().map(Syntax::lower).unwrap_or_default();
    while let Some((operator, right)) = tokens.next().zip(tokens.next()) {
        let span = left.span.to(right.span());
        left = Kind::operator(Operator::from_symbol(operator.text()), vec![left, right.lower()])
            .at(span);
    }
    left.kind
}
