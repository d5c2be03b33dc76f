//! C#.

mod declarations;
mod directives;
mod statements;

use super::FrontEnd;
use super::java::{counted_loop, do_while};
use crate::concrete::{Document, Syntax};
use crate::escape::{unescape, unquote};
use crate::parser::{Grammar, Table};
use crate::tree::*;
use crate::{Refusal, Source};
use declarations::{class, function, namespace, property, targets, using, variables};

pub(crate) static FRONT_END: FrontEnd =
    FrontEnd { name: "csharp", extensions: &["cs"], lower: lower_file };

static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_c_sharp::LANGUAGE.into());

fn lower_file(source: Source) -> Result<Tree, Refusal> {
    let text = &without_async_variables(source.text);
    let Some(all) = directives::all_branches(text) else {
        return Ok(lower_table(&GRAMMAR.parse(text)?, text, &[]));
    };
    let table = GRAMMAR.parse(&all.text)?;
    // Branches that each hold half a statement do not parse side by side.
    if table.has_error() {
        return Ok(lower_table(&GRAMMAR.parse(text)?, text, &all.conditionals));
    }
    Ok(lower_table(&table, &all.text, &all.conditionals))
}

/// Respells `async` where it names a variable, which the grammar takes for the keyword.
fn without_async_variables(source: &str) -> String {
    let mut text = source.to_owned();
    for (at, word) in source.match_indices("async") {
        let is_word_start = !source[..at].ends_with(|it: char| it.is_alphanumeric() || it == '_');
        let next = source[at + word.len()..].trim_start();
        if is_word_start && next.starts_with([')', ',', ';', '?', ':', '=', '!', '&', '|', '.']) {
            text.replace_range(at..at + word.len(), "asyn_");
        }
    }
    text
}

fn lower_table(table: &Table, text: &str, conditionals: &[Span]) -> Tree {
    let lower = |node: Syntax| lower(node, conditionals);
    let document = Document::new(table, text, &lower);
    let mut package = Vec::new();
    let mut scope = document.root();
    while let Some(inner) = scope.children().find(|it| it.kind().ends_with("namespace_declaration"))
    {
        package.push(inner.field_text("name"));
        scope = inner.field("body").unwrap_or(inner);
    }
    let package = package.join(".");
    // The members of every enclosing namespace are in scope.
    let outer = package.match_indices('.').map(|(dot, _)| &package[..dot]);
    let outer = outer.map(|name| Kind::import_all(name, Span::default()).at(Span::default()));
    let statements = outer.chain(namespace(document.root())).collect();
    Tree {
        package: package.as_str().into(),
        type_names: document.type_names(),
        ..document.tree_of(statements)
    }
}

fn lower(node: Syntax, conditionals: &[Span]) -> Kind {
    match node.kind() {
        "identifier" | "predefined_type" | "array_type" => node.name(),
        "this" => Kind::This,
        "base" => Kind::Super,
        "member_access_expression" => member(node, node.lower_field("expression")),
        "qualified_name" => member(node, node.lower_field("qualifier")),
        "alias_qualified_name" => node.lower_field("name").kind,
        "conditional_access_expression" => conditional_access(node),
        "typeof_expression" => Kind::member(node.lower_first(), "class"),
        "generic_name"
        | "nullable_type"
        | "as_expression"
        | "checked_expression"
        | "checked_statement"
        | "unsafe_statement"
        | "arrow_expression_clause"
        | "finally_clause"
        | "global_statement"
        | "collection_element"
        | "expression_element"
        | "primary_constructor_base_type" => node.lower_first().kind,
        "cast_expression" => cast(node),
        "invocation_expression" => {
            let arguments = arguments(node.field("arguments"));
            Kind::call(node.lower_field("function"), arguments, CallStyle::Plain)
        }
        "object_creation_expression" | "implicit_object_creation_expression" => construction(node),
        "argument" | "attribute_argument" => argument_value(node),
        "string_literal" | "character_literal" => Kind::text(unescape(unquote(node.text()))),
        "verbatim_string_literal" => Kind::text(unquote(&node.text()[1..]).replace("\"\"", "\"")),
        "raw_string_literal" => Kind::Literal(Literal::Other),
        "interpolated_string_expression" => Kind::Template {
            text: unquote(node.text().trim_start_matches(['$', '@'])).into(),
            parts: node.children_of_kind("interpolation").map(Syntax::lower).collect(),
        },
        "integer_literal" | "real_literal" => {
            Kind::number(node.text().trim_end_matches(char::is_alphabetic))
        }
        "boolean_literal" => Kind::Literal(Literal::Bool(node.text() == "true")),
        "null_literal" => Kind::Literal(Literal::Null),
        "initializer_expression" | "collection_expression" | "tuple_expression" => {
            Kind::Collection(node.children().map(initializer).collect())
        }
        "array_creation_expression" | "implicit_array_creation_expression" => {
            node.child("initializer_expression").map_or_else(|| node.opaque(), |it| it.lower().kind)
        }
        "spread_element" => Kind::operator(Operator::Spread, node.lower_children()),
        "ref_expression" => Kind::operator(Operator::Borrow, node.lower_children()),
        "element_access_expression" => {
            let operands = vec![node.lower_field("expression"), node.lower_field("subscript")];
            Kind::operator(Operator::Index, operands)
        }
        "binary_expression" if node.field_text("operator") == "??" => {
            let present = Kind::operator(Operator::Present, vec![node.lower_field("left")]);
            let value = Kind::Opaque(Vec::new()).at(node.span());
            Kind::branch(present.at(node.span()), value, node.lower_field("right"))
        }
        "binary_expression" => node.binary(),
        "is_expression" | "is_pattern_expression" => {
            Kind::operator(Operator::Test, node.lower_children())
        }
        "prefix_unary_expression" | "postfix_unary_expression" | "unary_expression" => unary(node),
        "await_expression" => Kind::Await(Box::new(node.lower_first())),
        "assignment_expression" => assignment(node),
        "declaration_expression" => Kind::declare(targets(node), Node::default()),
        "local_declaration_statement" | "field_declaration" => {
            node.child("variable_declaration").map_or(Kind::Nothing, variables)
        }
        "variable_declaration" => variables(node),
        "property_declaration" => property(node),
        "block" => statements::block(node, conditionals),
        "if_statement" | "conditional_expression" => node.branch(),
        "switch_statement" | "switch_expression" => statements::switch(node),
        "foreach_statement" => Kind::for_each(
            node.field("left").map(targets).unwrap_or_default(),
            node.lower_field("right"),
            node.lower_field("body"),
        ),
        "for_statement" => counted_loop(node, "initializer"),
        "while_statement" => {
            Kind::repeat_while(node.lower_field("condition"), node.lower_field("body"))
        }
        "do_statement" => do_while(node.lower_field("body"), node.lower_field("condition")),
        "try_statement" => statements::attempt(node),
        "using_statement" => statements::using(node),
        "return_statement" => Kind::Return(Box::new(node.lower_first())),
        "break_statement" | "continue_statement" | "goto_statement" => Kind::Jump,
        "labeled_statement" => {
            let statement = node.children().last().map(Syntax::lower).unwrap_or_default();
            Kind::Group(vec![Kind::Label.at(node.span()), statement])
        }
        "throw_statement" | "throw_expression" => Kind::Throw(Box::new(node.lower_first())),
        "method_declaration"
        | "constructor_declaration"
        | "local_function_statement"
        | "lambda_expression"
        | "anonymous_method_expression" => Kind::function(function(node)),
        "class_declaration"
        | "struct_declaration"
        | "record_declaration"
        | "interface_declaration" => class(node),
        // An alias that differs from build to build says nothing of what its name means.
        "using_directive"
            if node.has("=") && conditionals.iter().any(|it| it.contains(node.span())) =>
        {
            Kind::Nothing
        }
        "using_directive" => using(node),
        // A branch that the grammar passed over may hold anything.
        "preproc_else" => Kind::Unreadable(Vec::new()),
        "enum_declaration"
        | "delegate_declaration"
        | "event_declaration"
        | "event_field_declaration"
        | "operator_declaration"
        | "conversion_operator_declaration"
        | "indexer_declaration"
        | "destructor_declaration"
        | "global_attribute"
        | "extern_alias_directive"
        | "empty_statement" => Kind::Nothing,
        kind if kind.starts_with("preproc_") => Kind::Nothing,
        _ => node.opaque(),
    }
}

fn member(node: Syntax, object: Node) -> Kind {
    let name = node.field("name").map(|name| name.child("identifier").unwrap_or(name));
    let separator = if node.kind() == "member_binding_expression" { "?." } else { "." };
    Kind::member_after(separator, object, name.map_or("", Syntax::text))
}

/// In `a?.b.c()`, the grammar leaves `.b` without its object.
fn conditional_access(node: Syntax) -> Kind {
    fn attach(link: Syntax, object: Node) -> Node {
        let kind = match (link.kind(), link.first()) {
            ("member_binding_expression", _) => member(link, object),
            ("member_access_expression", Some(inner)) => member(link, attach(inner, object)),
            ("postfix_unary_expression", Some(inner)) => attach(inner, object).kind,
            ("invocation_expression", Some(inner)) => {
                let arguments = arguments(link.field("arguments"));
                Kind::call(attach(inner, object), arguments, CallStyle::Plain)
            }
            _ => Kind::Opaque(vec![object, link.lower()]),
        };
        kind.at(link.span())
    }
    let object = node.lower_field("condition");
    node.children().last().map_or(Kind::Nothing, |chain| attach(chain, object).kind)
}

fn arguments(list: Option<Syntax>) -> Vec<Argument> {
    let argument = |node: Syntax| Argument {
        label: node.field("name").map(|name| name.text().into()),
        value: node.lower(),
    };
    let written = list.into_iter().flat_map(Syntax::children);
    written.filter(|it| !it.kind().starts_with("preproc_")).map(argument).collect()
}

fn argument_value(node: Syntax) -> Kind {
    let value = node.tokens().last().map(Syntax::lower).unwrap_or_default();
    let is_borrowed = (node.has("ref") || node.has("out")) && !node.has("declaration_expression");
    if is_borrowed { Kind::operator(Operator::Borrow, vec![value]) } else { value.kind }
}

fn initializer(node: Syntax) -> Argument {
    match node.kind() {
        "assignment_expression" => {
            Argument::labelled(node.field_text("left"), node.lower_field("right"))
        }
        _ => node.lower().into(),
    }
}

fn construction(node: Syntax) -> Kind {
    let mut arguments = arguments(node.child("argument_list"));
    let initializers = node.children_of_kind("initializer_expression").flat_map(Syntax::children);
    arguments.extend(initializers.map(initializer));
    Kind::call(node.lower_field("type"), arguments, CallStyle::Construct)
}

/// Casting a literal to a class runs that class's own conversion.
fn cast(node: Syntax) -> Kind {
    let value = node.lower_field("value");
    let is_built_in = node
        .field("type")
        .is_some_and(|it| it.descendants().any(|it| it.kind() == "predefined_type"));
    match value.kind {
        Kind::Literal(_) if !is_built_in => Kind::Opaque(vec![value]),
        other => other,
    }
}

fn unary(node: Syntax) -> Kind {
    let operand = node.lower_first();
    match node.tokens().find(|token| !token.is_named()).map_or("", Syntax::kind) {
        "++" | "--" => Kind::update(operand, Node::default()),
        "!" if node.kind() == "postfix_unary_expression" => operand.kind,
        "!" => Kind::operator(Operator::Not, vec![operand]),
        "&" => Kind::operator(Operator::Borrow, vec![operand]),
        _ => Kind::operator(Operator::Other, vec![operand]),
    }
}

fn assignment(node: Syntax) -> Kind {
    let value = node.lower_field("right");
    let Some(place) = node.field("left") else { return value.kind };
    match place.kind() {
        // `+=` also subscribes a handler to an event.
        _ if node.field_text("operator") != "=" => Kind::update(place.lower(), value),
        _ if place.text() == "_" => Kind::assign(Vec::new(), value),
        "declaration_expression" => Kind::declare(targets(place), value),
        "tuple_expression" => Kind::assign(targets(place), value),
        _ => Kind::store(place.lower(), value),
    }
}
