//! Scala 2 and 3.

mod calls;
mod control;
mod declarations;
mod names;

use super::FrontEnd;
use super::java::do_while;
use crate::concrete::{Document, Syntax};
use crate::escape::{unescape, unquote};
use crate::parser::Grammar;
use crate::tree::*;
use crate::{Refusal, Source};
use declarations::{class, function, import, instance, lambda, variable};
use names::Names;

pub(crate) static FRONT_END: FrontEnd =
    FrontEnd { name: "scala", extensions: &["scala"], lower: lower_file };

static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_scala::LANGUAGE.into());

fn lower_file(source: Source) -> Result<Tree, Refusal> {
    let table = GRAMMAR.parse(source.text)?;
    let names = Names::declared_in(Document::new(&table, source.text, &|it| it.opaque()).root());
    let lower = |node: Syntax| lower(node, &names);
    let document = Document::new(&table, source.text, &lower);
    let mut package = Text::default();
    let mut statements = Vec::new();
    for clause in document.root().children_of_kind("package_clause") {
        // After `package a` and `package b`, the members of `a` are in scope too.
        if !package.is_empty() {
            statements.push(Kind::import_all(&package, clause.span()).at(clause.span()));
            package.push('.');
        }
        package.push_str(clause.field_text("name"));
    }
    statements.extend(document.root().lower_children());
    Ok(Tree { package, type_names: document.type_names(), ..document.tree_of(statements) })
}

fn lower(node: Syntax, names: &Names) -> Kind {
    match node.kind() {
        "identifier" if node.text() == "this" => Kind::This,
        "identifier" if node.text() == "super" => Kind::Super,
        "identifier" => names.reference(node),
        "type_identifier" | "operator_identifier" => Kind::Name(identifier(node).into()),
        // `future.failed` expects a failure, and only a call can be a check.
        "field_expression" if node.field_text("field") == "failed" && node.role() != "function" => {
            names::called(Kind::member(node.lower_first(), "failed").at(node.span())).kind
        }
        "field_expression" | "stable_identifier" | "stable_type_identifier" => {
            Kind::member(node.lower_first(), node.children().last().map_or("", identifier))
        }
        // Type arguments after a member make it a call, with or without brackets.
        "generic_function" if node.role() != "function" && node.has("field_expression") => {
            names::called(node.lower_first()).kind
        }
        "generic_function"
        | "generic_type"
        | "ascription_expression"
        | "annotated_type"
        | "applied_constructor_type"
        | "compound_type"
        | "lazy_parameter_type"
        | "finally_clause" => node.lower_first().kind,
        "call_expression" => calls::call(node),
        "infix_expression" => calls::infix(node),
        "postfix_expression" => calls::postfix(node),
        "annotation" => calls::annotation(node),
        "instance_expression" => instance(node),
        "string" | "character_literal" => Kind::text(string_value(node.text())),
        "interpolated_string_expression" => interpolated(node),
        "integer_literal" | "floating_point_literal" => {
            Kind::number(node.text().trim_end_matches(char::is_alphabetic))
        }
        "boolean_literal" => Kind::Literal(Literal::Bool(node.text() == "true")),
        "null_literal" | "unit" => Kind::Literal(Literal::Null),
        "tuple_expression" => Kind::Collection(node.items()),
        "vararg" => Kind::operator(Operator::Spread, vec![node.lower_first()]),
        "prefix_expression" => {
            let operator = if node.has("!") { Operator::Not } else { Operator::Other };
            Kind::operator(operator, node.lower_children())
        }
        "val_definition" | "var_definition" | "val_declaration" | "var_declaration" => {
            variable(node)
        }
        "assignment_expression" => Kind::store(node.lower_field("left"), node.lower_field("right")),
        "block" | "indented_block" => Kind::yielding(names.statements(node.children())),
        "case_clause" => control::arm(node, names),
        "case_block" | "indented_cases" => control::partial_function(node),
        "match_expression" => control::cases(node.lower_field("value"), node.field("body")),
        "if_expression" => control::branch(node),
        "for_expression" => control::comprehension(node),
        "while_expression" => {
            Kind::repeat_while(control::condition(node), node.lower_field("body"))
        }
        "do_while_expression" => do_while(node.lower_field("body"), control::condition(node)),
        "try_expression" => control::attempt(node),
        "return_expression" => Kind::Return(Box::new(node.lower_first())),
        "throw_expression" => Kind::Throw(Box::new(node.lower_first())),
        "lambda_expression" => lambda(node, names),
        "function_definition" | "function_declaration" => function(node),
        "class_definition" | "object_definition" | "trait_definition" | "enum_definition" => {
            class(node)
        }
        "package_clause" | "package_object" => Kind::Group(node.lower_field_children("body")),
        "extension_definition" => Kind::Group(
            node.fields("body").map(Syntax::lower).map(declarations::extension).collect(),
        ),
        "import_declaration" => import(node),
        "type_definition" | "export_declaration" | "self_type" | "end_marker" | "modifiers"
        | "type_arguments" => Kind::Nothing,
        _ => node.opaque(),
    }
}

fn identifier<'a>(node: Syntax<'a>) -> &'a str {
    node.text().trim_matches('`')
}

fn string_value(written: &str) -> Text {
    let raw = written.strip_prefix("\"\"\"").and_then(|rest| rest.strip_suffix("\"\"\""));
    raw.map_or_else(|| unescape(unquote(written)), Text::from)
}

fn interpolated(node: Syntax) -> Kind {
    let Some(string) = node.child("interpolated_string") else { return node.opaque() };
    let parts = string.children_of_kind("interpolation").map(Syntax::lower_first);
    let (text, parts) = (string_value(string.text()), parts.collect::<Vec<_>>());
    match node.field_text("interpolator") {
        "s" | "f" | "raw" if parts.is_empty() => Kind::text(text),
        "s" | "f" | "raw" => Kind::Template { text, parts },
        "s2" => calls::examples(string, parts),
        _ => {
            let template = Kind::Template { text, parts }.at(string.span());
            Kind::call(node.lower_field("interpolator"), vec![template.into()], CallStyle::Plain)
        }
    }
}
