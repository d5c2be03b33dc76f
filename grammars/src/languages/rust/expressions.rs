//! Expressions, statements and patterns.

use super::items::typed_targets;
use super::macros::with_captures;
use crate::concrete::Syntax;
use crate::escape::{unescape, unquote};
use crate::tree::*;

pub(super) fn lower(node: Syntax) -> Kind {
    match node.kind() {
        "self" => Kind::This,
        "identifier" | "type_identifier" if node.text() == "Self" => Kind::This,
        "identifier" if node.text() == "None" => Kind::Literal(Literal::Null),
        "identifier" | "type_identifier" | "primitive_type" => node.name(),
        "crate" => Kind::Module("crate".into()),
        "scoped_identifier" | "scoped_type_identifier" => match node.field("path") {
            Some(path) => Kind::member(path.lower(), node.field_text("name")),
            None => Kind::Module(node.field_text("name").into()),
        },
        "field_expression" => Kind::member(node.lower_field("value"), node.field_text("field")),
        "generic_function" => node.lower_field("function").kind,
        "generic_type" | "generic_type_with_turbofish" | "reference_type" => {
            node.lower_field("type").kind
        }
        "call_expression" => {
            let arguments = node.field("arguments").map(Syntax::items).unwrap_or_default();
            let callee = node.lower_field("function");
            if node.field_text("function").ends_with('!') {
                let arguments = arguments.into_iter().map(with_captures).collect();
                return Kind::call(callee, arguments, CallStyle::Macro);
            }
            Kind::call(callee, arguments, CallStyle::Plain)
        }
        "struct_expression" => {
            let field = |field: Syntax| {
                let value = field.field("value").or(field.first())?.lower();
                let name = field.field("field").or(field.child("identifier"));
                let is_rest = field.kind() == "base_field_initializer";
                let label = name.filter(|_| !is_rest).map(|name| name.text().into());
                Some(Argument { label, value })
            };
            let fields = node.field_children("body").filter_map(field);
            Kind::call(node.lower_field("name"), fields.collect(), CallStyle::Construct)
        }
        "string_literal" => {
            Kind::text(unescape(unquote(node.text().trim_start_matches(['b', 'c']))))
        }
        "raw_string_literal" => Kind::text(node.first().map_or("", Syntax::text)),
        "integer_literal" | "float_literal" => Kind::number(node.text()),
        "char_literal" => Kind::Literal(Literal::Other),
        "boolean_literal" => Kind::Literal(Literal::Bool(node.text() == "true")),
        "unit_expression" => Kind::Literal(Literal::Null),
        "array_expression" | "tuple_expression" => Kind::Collection(node.items()),
        "range_expression" if matches!(node.text(), "0..0") => Kind::Collection(Vec::new()),
        "binary_expression" => node.binary(),
        "unary_expression" if node.has("!") => Kind::operator(Operator::Not, node.lower_children()),
        "unary_expression" => Kind::operator(Operator::Other, node.lower_children()),
        "index_expression" => Kind::operator(Operator::Index, node.lower_children()),
        "reference_expression" if node.has("mutable_specifier") => {
            Kind::operator(Operator::Borrow, node.lower_children())
        }
        // A value behind a trait object runs that trait's code, whatever the value is.
        "type_cast_expression" if node.field_text("type").contains("dyn ") => {
            Kind::Opaque(vec![node.lower_field("value")])
        }
        "reference_expression" | "type_cast_expression" => node.lower_field("value").kind,
        "let_declaration" => variable(node),
        "let_condition" => pattern_test(node),
        "let_chain" => Kind::operator(Operator::And, node.lower_children()),
        "assignment_expression" if node.field_text("left") == "_" => {
            Kind::assign(Vec::new(), node.lower_field("right"))
        }
        "assignment_expression" => Kind::store(node.lower_field("left"), node.lower_field("right")),
        "compound_assignment_expr" => {
            Kind::update(node.lower_field("left"), node.lower_field("right"))
        }
        "unsafe_block" | "const_block" | "else_clause" => node.lower_first().kind,
        "if_expression" => node.branch(),
        "match_expression" => matching(node),
        "for_expression" => Kind::for_each(
            node.field("pattern").map(targets).unwrap_or_default(),
            node.lower_field("value"),
            node.lower_field("body"),
        ),
        "while_expression" | "loop_expression" => {
            Kind::repeat_while(node.lower_field("condition"), node.lower_field("body"))
        }
        "return_expression" => Kind::Return(Box::new(node.lower_first())),
        "break_expression" | "continue_expression" => {
            Kind::Group(vec![node.opaque().at(node.span()), Kind::Jump.at(node.span())])
        }
        "try_expression" => Kind::Propagate(Box::new(node.lower_first())),
        "await_expression" => Kind::Await(Box::new(node.lower_first())),
        "closure_expression" => Kind::function(Function {
            parameters: node.field_children("parameters").map(typed_targets).collect(),
            modifiers: Modifiers { is_async: node.has("async"), ..Modifiers::default() },
            ..node.named_function()
        }),
        // An async block is an async closure, called on the spot.
        "async_block" => {
            let closure = Kind::function(Function {
                modifiers: Modifiers { is_async: true, ..Modifiers::default() },
                body: node.lower_body(node.child("block")),
                ..Function::default()
            });
            Kind::call(closure.at(node.span()), Vec::new(), CallStyle::Plain)
        }
        _ => node.opaque(),
    }
}

/// The names that a pattern binds.
pub(super) fn targets(pattern: Syntax) -> Vec<Target> {
    let is_binding = |part: &Syntax| {
        matches!(part.kind(), "identifier" | "shorthand_field_identifier")
            && !matches!(part.role(), "type" | "path")
            && !part.text().starts_with(char::is_uppercase)
    };
    let is_whole = matches!(pattern.kind(), "identifier" | "mut_pattern" | "ref_pattern");
    let part = if is_whole { Part::Whole } else { Part::Item(0) };
    let names = pattern.descendants().filter(is_binding);
    names.map(|name| Target::part(name.text(), part.clone())).collect()
}

fn variable(node: Syntax) -> Kind {
    if let Some(otherwise) = node.field("alternative") {
        let condition = Kind::operator(Operator::Not, vec![pattern_test(node).at(node.span())]);
        return Kind::branch(condition.at(node.span()), otherwise.lower(), Node::default());
    }
    let binding = Kind::declare(typed_targets(node), node.lower_field("value"));
    // A typed variable that nothing reads is there for the compiler to check.
    if node.field("type").is_some() && node.field_text("pattern").starts_with('_') {
        return Kind::Group(vec![binding.at(node.span()), Kind::StatedType.at(node.span())]);
    }
    binding
}

/// `let PATTERN = value` as a condition: true when the value is present, for `Some` and `Ok`.
fn pattern_test(node: Syntax) -> Kind {
    let pattern = node.field("pattern");
    test_of(pattern, node.lower_field("value"), node.span())
}

fn test_of(pattern: Option<Syntax>, value: Node, span: Span) -> Kind {
    let mut names = pattern.map(targets).unwrap_or_default();
    names.push(Target::part("_", Part::Item(0)));
    let matched = Kind::operator(Operator::Present, vec![Kind::declare(names, value).at(span)]);
    match pattern.map_or("", Syntax::text).split('(').next() {
        Some("Some" | "Ok") => matched,
        Some("None" | "Err") => Kind::operator(Operator::Not, vec![matched.at(span)]),
        _ => Kind::Opaque(vec![matched.at(span)]),
    }
}

fn matching(node: Syntax) -> Kind {
    let arms: Vec<Syntax> = node.field_children("body").collect();
    let is_guarded = |arm: &Syntax| arm.field("pattern").is_some_and(|it| it.has("if"));
    // Two plain arms are an `if let`, which keeps what is known of the subject.
    if let [first, second] = &arms[..]
        && !arms.iter().any(is_guarded)
    {
        let test = test_of(first.field("pattern"), node.lower_field("value"), node.span());
        let otherwise = Kind::yielding(vec![arm_bindings(*second), second.lower_field("value")]);
        let then = first.lower_field("value");
        return Kind::branch(test.at(node.span()), then, otherwise.at(second.span()));
    }
    let lowered = arms.iter().map(|arm| (arm_bindings(*arm), arm.lower_field("value")));
    Kind::switch(node.lower_field("value"), lowered)
}

/// Declares the names in an arm's pattern, and evaluates its guard.
fn arm_bindings(arm: Syntax) -> Node {
    let Some(pattern) = arm.field("pattern") else { return Node::default() };
    let names = pattern.first().filter(|first| first.role() != "condition").map(targets);
    let guard = pattern.field("condition").into_iter().map(Syntax::lower).collect();
    let value = Kind::Opaque(guard).at(pattern.span());
    Kind::declare(names.unwrap_or_default(), value).at(pattern.span())
}
