//! Kotlin. Its grammar has few fields, so most children are found by kind or position.

mod calls;
mod declarations;
mod gaps;

use super::FrontEnd;
use super::java::do_while;
use crate::concrete::{Document, Syntax};
use crate::escape::{unescape, unquote};
use crate::parser::Grammar;
use crate::tree::*;
use crate::{Refusal, Source};
use declarations::{class, companion, function, import, lambda, object, property, targets};

pub(crate) static FRONT_END: FrontEnd =
    FrontEnd { name: "kotlin", extensions: &["kt"], lower: lower_file };

static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_kotlin_sg::LANGUAGE.into());

fn lower_file(source: Source) -> Result<Tree, Refusal> {
    // The grammar takes a NUL in a comment or a string for the end of the file.
    let mut text = source.text.replace('\0', " ");
    let mut table = GRAMMAR.parse(&text)?;
    if table.has_error() || gaps::has_misread_class(Document::new(&table, &text, &lower).root()) {
        let respelled = gaps::respell(&text);
        if respelled != text {
            (table, text) = (GRAMMAR.parse(&respelled)?, respelled);
        }
    }
    let document = Document::new(&table, &text, &lower);
    let package = document.root().child("package_header").and_then(Syntax::first);
    let package = package.map_or("", Syntax::text).replace('`', "");
    Ok(Tree { package: package.into(), type_names: document.type_names(), ..document.to_tree() })
}

fn lower(node: Syntax) -> Kind {
    match node.kind() {
        "simple_identifier" | "type_identifier" | "interpolated_identifier" => {
            Kind::Name(identifier(node).into())
        }
        "this_expression" => Kind::This,
        "super_expression" => Kind::Super,
        "navigation_expression" | "directly_assignable_expression" => suffixed(node),
        "user_type" | "callable_reference" => path(node),
        "nullable_type" | "as_expression" | "delegation_specifier" | "explicit_delegation" => {
            node.lower_first().kind
        }
        "annotation" => last(node).kind,
        "call_expression" => calls::call(node),
        "infix_expression" => calls::infix(node),
        "constructor_invocation" => calls::constructor(node),
        "string_literal" => string(node),
        "character_literal" => Kind::text(unescape(unquote(node.text()))),
        "integer_literal" | "long_literal" | "real_literal" | "unsigned_literal" => {
            Kind::number(node.text().trim_end_matches(char::is_alphabetic))
        }
        "hex_literal" | "bin_literal" => Kind::Literal(Literal::Other),
        "boolean_literal" => Kind::Literal(Literal::Bool(node.text() == "true")),
        "null_literal" => Kind::Literal(Literal::Null),
        "collection_literal" => Kind::Collection(node.items()),
        "indexing_expression" => Kind::operator(Operator::Index, node.lower_children()),
        "spread_expression" => Kind::operator(Operator::Spread, node.lower_children()),
        // `"title" - { … }` is a titled block, not arithmetic.
        "additive_expression" if node.has("-") && node.has("lambda_literal") => {
            Kind::call(Kind::Name("-".into()).at(node.span()), node.items(), CallStyle::Plain)
        }
        "additive_expression"
        | "multiplicative_expression"
        | "comparison_expression"
        | "equality_expression"
        | "conjunction_expression"
        | "disjunction_expression" => {
            Kind::operator(Operator::from_symbol(symbol(node)), node.lower_children())
        }
        "check_expression" => Kind::operator(Operator::Test, node.lower_children()),
        "elvis_expression" => elvis(node),
        "prefix_expression" | "postfix_expression" => unary(node),
        "assignment" if node.has("=") => Kind::store(node.lower_first(), last(node)),
        "assignment" => Kind::update(node.lower_first(), last(node)),
        "property_declaration" | "destructuring_declaration" => property(node),
        "function_body" if node.has("=") => node.lower_first().kind,
        "function_body" | "anonymous_initializer" | "finally_block" => {
            Kind::block(statements(node))
        }
        "control_structure_body" if node.has("{") => Kind::yielding(statements(node)),
        "control_structure_body" => last(node).kind,
        "if_expression" => node.branch(),
        "when_expression" => when(node),
        "for_statement" | "while_statement" | "do_while_statement" => repetition(node),
        "try_expression" => attempt(node),
        "jump_expression" => jump(node),
        "lambda_literal" => Kind::function(lambda(node)),
        "function_declaration" | "anonymous_function" | "secondary_constructor" => {
            Kind::function(function(node))
        }
        "class_declaration" | "object_declaration" => Kind::class(class(node)),
        "companion_object" => companion(node),
        "object_literal" => object(node),
        "import_list" => Kind::Group(node.lower_children()),
        "import_header" => import(node),
        "package_header" | "file_annotation" | "shebang_line" | "type_alias" | "label"
        | "getter" | "setter" | "modifiers" | "type_arguments" | "function_type" => Kind::Nothing,
        _ => node.opaque(),
    }
}

fn identifier<'a>(node: Syntax<'a>) -> &'a str {
    node.text().trim_matches('`')
}

fn last(node: Syntax) -> Node {
    node.children().last().map(Syntax::lower).unwrap_or_default()
}

/// The operator between or beside a node's operands.
fn symbol(node: Syntax) -> &'static str {
    node.tokens().find(|token| !token.is_named()).map_or("", Syntax::kind)
}

fn statements(node: Syntax) -> Vec<Node> {
    let written = node.children_of_kind("statements").flat_map(Syntax::children);
    let mut statements = Vec::new();
    for statement in written.filter(|it| !matches!(it.kind(), "annotation" | "label")) {
        statements.push(statement.lower());
        // A local extension is called as a member, which does not mention its bare name.
        if statement.kind() == "function_declaration"
            && statement.field("receiver").is_some()
            && let Some(name) = statement.child("simple_identifier")
        {
            statements.push(Kind::Opaque(vec![name.lower()]).at(name.span()));
        }
    }
    statements
}

/// An expression followed by any number of `.name` and `[index]`.
fn suffixed(node: Syntax) -> Kind {
    let apply = |object: Node, suffix: Syntax| {
        let span = object.span.to(suffix.span());
        match (suffix.kind(), suffix.tokens().last()) {
            ("navigation_suffix", Some(name)) => {
                Kind::member_after(suffix.text(), object, identifier(name)).at(span)
            }
            _ => Kind::operator(Operator::Index, vec![object, suffix.lower()]).at(span),
        }
    };
    node.children().skip(1).fold(node.lower_first(), apply).kind
}

/// `a.b.C` or `A::b`.
fn path(node: Syntax) -> Kind {
    let mut names =
        node.tokens().filter(|it| it.kind().ends_with("identifier") || it.kind() == "class");
    let first = names.next().map(Syntax::lower).unwrap_or_default();
    names.fold(first, |object, name| Kind::member(object, identifier(name)).at(node.span())).kind
}

fn string(node: Syntax) -> Kind {
    let raw = node.text().strip_prefix("\"\"\"").and_then(|rest| rest.strip_suffix("\"\"\""));
    let text = raw.map_or_else(|| unescape(unquote(node.text())), Text::from);
    let parts = node.children().filter(|part| part.kind().starts_with("interpolated_"));
    let parts: Vec<Node> = parts.map(Syntax::lower).collect();
    if parts.is_empty() { Kind::text(text) } else { Kind::Template { text, parts } }
}

/// `value ?: fallback` runs its fallback, often a `return` or `fail()`, only when the value is null.
fn elvis(node: Syntax) -> Kind {
    let present = Kind::operator(Operator::Present, vec![node.lower_first()]).at(node.span());
    Kind::branch(present, Kind::Opaque(Vec::new()).at(node.span()), last(node))
}

fn unary(node: Syntax) -> Kind {
    let operand = last(node);
    match symbol(node) {
        "++" | "--" => Kind::update(operand, Node::default()),
        "!" => Kind::operator(Operator::Not, vec![operand]),
        "-" | "+" => Kind::operator(Operator::Other, vec![operand]),
        _ => operand.kind,
    }
}

fn when(node: Syntax) -> Kind {
    let subject =
        node.child("when_subject").map(|subject| match subject.child("variable_declaration") {
            Some(variable) => Kind::declare(targets(variable), last(subject)).at(subject.span()),
            None => last(subject),
        });
    let arms = node.children_of_kind("when_entry").map(|arm| {
        let conditions = arm.children().filter(|it| it.kind().ends_with("_condition"));
        (Kind::Opaque(conditions.map(Syntax::lower).collect()).at(arm.span()), last(arm))
    });
    Kind::switch(subject.unwrap_or_default(), arms)
}

fn repetition(node: Syntax) -> Kind {
    let mut body = node.child("control_structure_body").map(Syntax::lower).unwrap_or_default();
    if let Kind::Block { yields, .. } = &mut body.kind {
        *yields = false;
    }
    let header = node.children().filter(|it| it.kind() != "control_structure_body").last();
    let header = header.map(Syntax::lower).unwrap_or_default();
    match node.kind() {
        "for_statement" => {
            Kind::for_each(node.children().flat_map(targets).collect(), header, body)
        }
        "while_statement" => Kind::repeat_while(header, body),
        _ => do_while(body, header),
    }
}

fn attempt(node: Syntax) -> Kind {
    let handler = |clause: Syntax| Handler {
        types: clause.children_of_kind("user_type").map(Syntax::lower).collect(),
        binding: clause.child("simple_identifier").map(|name| identifier(name).into()),
        body: Kind::yielding(statements(clause)).at(clause.span()),
        span: clause.span(),
    };
    Kind::Try(Box::new(Try {
        body: Kind::yielding(statements(node)).at(node.span()),
        handlers: node.children_of_kind("catch_block").map(handler).collect(),
        otherwise: Node::default(),
        finally: node.child("finally_block").map(Syntax::lower).unwrap_or_default(),
    }))
}

fn jump(node: Syntax) -> Kind {
    match symbol(node) {
        "throw" => Kind::Throw(Box::new(last(node))),
        "return" | "return@" => Kind::Return(Box::new(last(node))),
        _ => Kind::Jump,
    }
}
