//! JavaScript and TypeScript, whose grammars share their node kinds.

mod declarations;
mod gaps;
mod modules;

use super::FrontEnd;
use crate::concrete::{Document, Syntax};
use crate::escape::{unescape, unquote};
use crate::parser::Grammar;
use crate::tree::*;
use crate::{Refusal, Source};
use declarations::{class, function, targets, variable};

pub(crate) static JAVASCRIPT: FrontEnd =
    FrontEnd { name: "javascript", extensions: &["js", "jsx", "mjs", "cjs"], lower: lower_file };

pub(crate) static TYPESCRIPT: FrontEnd =
    FrontEnd { name: "typescript", extensions: &["ts", "tsx", "mts", "cts"], lower: lower_file };

static JS: Grammar = Grammar::new(|| tree_sitter_javascript::LANGUAGE.into());
static TS: Grammar = Grammar::new(|| tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into());
static TSX: Grammar = Grammar::new(|| tree_sitter_typescript::LANGUAGE_TSX.into());

pub(crate) fn grammar_for(path: &str) -> &'static Grammar {
    match path.rsplit('.').next() {
        Some("ts" | "mts" | "cts") => &TS,
        Some("tsx") => &TSX,
        _ => &JS,
    }
}

fn lower_file(source: Source) -> Result<Tree, Refusal> {
    let grammar = grammar_for(source.path);
    let mut table = grammar.parse_or_respell(source.text, gaps::respell)?;
    // Flow annotations in a `.js` file are close enough to TypeScript's.
    if table.has_error() && std::ptr::eq(grammar, &JS) {
        table = TSX.parse(source.text).ok().filter(|typed| !typed.has_error()).unwrap_or(table);
    }
    Ok(Document::new(&table, source.text, &lower).to_tree())
}

fn lower(node: Syntax) -> Kind {
    match node.kind() {
        "identifier" | "type_identifier" | "shorthand_property_identifier" => node.name(),
        "this" => Kind::This,
        "super" => Kind::Super,
        // A source file gets the runner's module in this way, for the tests beside its code.
        "member_expression" if node.text() == "import.meta.vitest" => Kind::Module("vitest".into()),
        "member_expression" => {
            let separator = node.field_text("optional_chain");
            Kind::member_after(separator, node.lower_field("object"), node.field_text("property"))
        }
        "nested_type_identifier" => {
            Kind::member(node.lower_field("module"), node.field_text("name"))
        }
        "subscript_expression" => subscript(node),
        "call_expression" => modules::required(node).unwrap_or_else(|| call(node)),
        "new_expression" => {
            let arguments = node.field("arguments").map(Syntax::items).unwrap_or_default();
            Kind::call(node.lower_field("constructor"), arguments, CallStyle::Construct)
        }
        "string" => Kind::text(unescape(unquote(node.text()))),
        "template_string" => template(node),
        "number" => Kind::number(node.text()),
        "true" => Kind::Literal(Literal::Bool(true)),
        "false" => Kind::Literal(Literal::Bool(false)),
        "null" | "undefined" => Kind::Literal(Literal::Null),
        "regex" => Kind::Literal(Literal::Other),
        "array" => Kind::Collection(node.items()),
        "object" => Kind::Collection(node.children().map(property).collect()),
        "spread_element" => Kind::operator(Operator::Spread, node.lower_children()),
        // The grammar can read `await f<T>(x)` as two comparisons.
        "binary_expression"
            if node.field("left").is_some_and(|it| it.has("<")) && node.has(">") =>
        {
            node.opaque()
        }
        "binary_expression" => node.binary(),
        "unary_expression" => unary(node),
        "as_expression"
        | "non_null_expression"
        | "type_annotation"
        | "generic_type"
        | "instantiation_expression"
        | "else_clause"
        | "finally_clause"
        | "decorator" => node.lower_first().kind,
        "type_assertion" => node.children().last().map(Syntax::lower).unwrap_or_default().kind,
        "satisfies_expression" => {
            Kind::yielding(vec![Kind::StaticCheck.at(node.span()), node.lower_first()])
        }
        "lexical_declaration" | "variable_declaration" | "using_declaration" => {
            Kind::Group(node.lower_children())
        }
        "variable_declarator" => variable(node),
        "assignment_expression" => modules::exported(node).unwrap_or_else(|| assignment(node)),
        "augmented_assignment_expression" => {
            Kind::update(node.lower_field("left"), node.lower_field("right"))
        }
        "update_expression" => Kind::update(node.lower_field("argument"), Node::default()),
        "statement_block" => node.block(),
        "if_statement" | "ternary_expression" => node.branch(),
        "switch_statement" => switch(node),
        "for_in_statement" => Kind::for_each(
            node.field("left").map(targets).unwrap_or_default(),
            node.lower_field("right"),
            node.lower_field("body"),
        ),
        "for_statement" => {
            let round = vec![node.lower_field("body"), node.lower_field("increment")];
            let round = Kind::Opaque(round).at(node.span());
            let repeated = Kind::repeat_while(node.lower_field("condition"), round);
            Kind::block(vec![node.lower_field("initializer"), repeated.at(node.span())])
        }
        "while_statement" => {
            Kind::repeat_while(node.lower_field("condition"), node.lower_field("body"))
        }
        "try_statement" => attempt(node),
        "return_statement" => Kind::Return(Box::new(node.lower_first())),
        "break_statement" | "continue_statement" => Kind::Jump,
        "throw_statement" => Kind::Throw(Box::new(node.lower_first())),
        "await_expression" | "yield_expression" => Kind::Await(Box::new(node.lower_first())),
        "function_declaration"
        | "generator_function_declaration"
        | "method_definition"
        | "function_expression"
        | "generator_function"
        | "arrow_function" => function(node),
        "class_declaration" | "abstract_class_declaration" | "class" => class(node),
        "import_statement" => modules::import(node),
        "export_statement" => modules::export(node),
        // Inside a test, a type that nothing uses is there for the compiler to check.
        "type_alias_declaration" if node.descendants().any(|it| it.kind() == "generic_type") => {
            Kind::StaticCheck
        }
        "type_alias_declaration"
        | "interface_declaration"
        | "enum_declaration"
        | "ambient_declaration"
        | "function_signature"
        | "empty_statement"
        | "type_arguments"
        | "hash_bang_line"
        | "jsx_text"
        | "jsx_closing_element"
        | "debugger_statement" => Kind::Nothing,
        _ => node.opaque(),
    }
}

fn call(node: Syntax) -> Kind {
    let arguments = match node.field("arguments") {
        Some(list) if list.kind() == "arguments" => list.items(),
        template => template.into_iter().map(|only| only.lower().into()).collect(),
    };
    let mut callee = node.lower_field("function");
    // With type arguments the grammar reads `await f<T>()` as a call of `await f`.
    if let Kind::Await(awaited) = &mut callee.kind
        && node.field("type_arguments").is_some()
    {
        let call = Kind::call(std::mem::take(awaited), arguments, CallStyle::Plain);
        return Kind::Await(Box::new(call.at(node.span())));
    }
    let has_type_arguments = node.field("type_arguments").is_some();
    Kind::Call(Box::new(Call { callee, arguments, style: CallStyle::Plain, has_type_arguments }))
}

fn subscript(node: Syntax) -> Kind {
    let (object, index) = (node.lower_field("object"), node.lower_field("index"));
    match index.as_text() {
        Some(name) => Kind::member(object, name),
        None => Kind::operator(Operator::Index, vec![object, index]),
    }
}

fn template(node: Syntax) -> Kind {
    let parts = node.children_of_kind("template_substitution").map(Syntax::lower_first);
    let (text, parts) = (unescape(unquote(node.text())), parts.collect::<Vec<_>>());
    if parts.is_empty() { Kind::text(text) } else { Kind::Template { text, parts } }
}

fn property(node: Syntax) -> Argument {
    match (node.kind(), node.field("key")) {
        ("pair", Some(key)) if key.kind() == "string" => {
            Argument::labelled(unquote(key.text()), node.lower_field("value"))
        }
        ("pair", Some(key)) if key.kind() != "computed_property_name" => {
            Argument::labelled(key.text(), node.lower_field("value"))
        }
        ("shorthand_property_identifier", _) => Argument::labelled(node.text(), node.lower()),
        ("method_definition", _) => Argument::labelled(node.field_text("name"), node.lower()),
        _ => node.lower().into(),
    }
}

fn unary(node: Syntax) -> Kind {
    let operand = node.lower_field("argument");
    match node.field_text("operator") {
        "void" => Kind::assign(Vec::new(), operand),
        "typeof" => Kind::call(
            Kind::Name("typeof".into()).at(node.span()),
            vec![operand.into()],
            CallStyle::Plain,
        ),
        "!" => Kind::operator(Operator::Not, vec![operand]),
        _ => Kind::operator(Operator::Other, vec![operand]),
    }
}

fn assignment(node: Syntax) -> Kind {
    let value = node.lower_field("right");
    match node.field("left") {
        Some(pattern) if pattern.kind().ends_with("_pattern") => {
            Kind::assign(targets(pattern), value)
        }
        _ => Kind::store(node.lower_field("left"), value),
    }
}

fn switch(node: Syntax) -> Kind {
    let arms = node.field_children("body").map(|arm| {
        let body = Kind::block(arm.fields("body").map(Syntax::lower).collect());
        (arm.lower_field("value"), body.at(arm.span()))
    });
    Kind::switch(node.lower_field("value"), arms)
}

fn attempt(node: Syntax) -> Kind {
    let handler = |clause: Syntax| Handler {
        types: Vec::new(),
        binding: clause.field("parameter").map(|name| name.text().into()),
        body: clause.lower_field("body"),
        span: clause.span(),
    };
    Kind::Try(Box::new(Try {
        body: node.lower_field("body"),
        handlers: node.field("handler").into_iter().map(handler).collect(),
        otherwise: Node::default(),
        finally: node.lower_field("finalizer"),
    }))
}
