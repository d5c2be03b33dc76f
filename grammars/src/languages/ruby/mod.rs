//! Ruby.

mod calls;
mod declarations;
mod keywords;
mod locals;

use self::locals::Locals;
use super::FrontEnd;
use crate::concrete::{Document, Syntax};
use crate::escape::{unescape, unquote};
use crate::parser::Grammar;
use crate::tree::*;
use crate::{Refusal, Source};

pub(crate) static FRONT_END: FrontEnd =
    FrontEnd { name: "ruby", extensions: &["rb"], lower: lower_file };

static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_ruby::LANGUAGE.into());

fn lower_file(source: Source) -> Result<Tree, Refusal> {
    let table = GRAMMAR.parse(source.text)?;
    let locals = Locals::of(Document::new(&table, source.text, &|node| node.opaque()).root());
    let lower = |node: Syntax| lower(node, &locals);
    let document = Document::new(&table, source.text, &lower);
    let mut tree = document.to_tree();
    tree.malformed = tree.malformed.or_else(|| keywords::unmatched(&document));
    Ok(tree)
}

fn lower(node: Syntax, locals: &Locals) -> Kind {
    match node.kind() {
        "identifier" if locals.holds(node) => node.name(),
        "identifier" => calls::bare(node),
        "constant" | "global_variable" => node.name(),
        "instance_variable" | "class_variable" => {
            Kind::member(Kind::This.at(node.span()), node.text())
        }
        "self" => Kind::This,
        "scope_resolution" => match node.field("scope") {
            Some(scope) => Kind::member(scope.lower(), node.field_text("name")),
            None => Kind::Name(node.field_text("name").into()),
        },
        "call" => calls::call(node),
        "super" => calls::inherited(node),
        "yield" => calls::yielded(node),
        "string" | "bare_string" | "bare_symbol" | "delimited_symbol" | "chained_string" => {
            string(node)
        }
        "simple_symbol" => Kind::text(node.text().trim_start_matches(':')),
        "hash_key_symbol" => Kind::text(node.text()),
        "integer" | "float" => Kind::number(node.text()),
        "true" => Kind::Literal(Literal::Bool(true)),
        "false" => Kind::Literal(Literal::Bool(false)),
        "nil" => Kind::Literal(Literal::Null),
        "regex" if !node.has("interpolation") => Kind::Literal(Literal::Other),
        "array" | "hash" | "string_array" | "symbol_array" | "right_assignment_list" => {
            Kind::Collection(calls::arguments(node))
        }
        "argument_list" if node.children().count() == 1 => node.lower_first().kind,
        "splat_argument" | "hash_splat_argument" | "forward_argument" => {
            Kind::operator(Operator::Spread, node.lower_children())
        }
        "element_reference" => Kind::operator(Operator::Index, node.lower_children()),
        "binary" => binary(node),
        "unary" => unary(node),
        "assignment" => assignment(node),
        "operator_assignment" => Kind::update(place(node.field("left")), node.lower_field("right")),
        // A pattern that does not match raises.
        "match_pattern" => {
            let matches = Kind::operator(Operator::Test, node.lower_children());
            Kind::Assert(Box::new(matches.at(node.span())))
        }
        "test_pattern" => Kind::operator(Operator::Test, node.lower_children()),
        "parenthesized_statements" if node.children().count() == 1 => node.lower_first().kind,
        "parenthesized_statements" | "then" | "else" | "block_body" => {
            Kind::yielding(node.lower_children())
        }
        "do" | "ensure" => node.block(),
        "body_statement" | "begin" => guarded(node),
        "rescue_modifier" => rescue_modifier(node),
        "if" | "elsif" | "conditional" => node.branch(),
        "unless" => Kind::branch(
            negated(node.lower_field("condition")),
            node.lower_field("consequence"),
            node.lower_field("alternative"),
        ),
        "if_modifier" | "unless_modifier" => {
            Kind::branch(condition(node), node.lower_field("body"), Node::default())
        }
        "while" | "until" | "while_modifier" | "until_modifier" => repetition(node),
        "for" => Kind::for_each(
            declarations::targets(node.field("pattern")),
            node.field("value").map(Syntax::lower_first).unwrap_or_default(),
            node.lower_field("body"),
        ),
        "case" | "case_match" => switch(node),
        "next" if locals.is_in_loop(node) => Kind::Jump,
        "return" | "next" => Kind::Return(Box::new(node.lower_first())),
        "break" | "redo" | "retry" => Kind::Jump,
        "block" | "do_block" | "lambda" => declarations::closure(node),
        "method" => declarations::method(node),
        "singleton_method" => declarations::singleton_method(node),
        "class" | "module" => declarations::class(node),
        "singleton_class" => declarations::singleton_class(node),
        "alias" => declarations::alias(node),
        // A heredoc's text stands apart from the expression that uses it.
        "heredoc_body" | "empty_statement" | "uninterpreted" | "string_content" => Kind::Nothing,
        _ => node.opaque(),
    }
}

fn string(node: Syntax) -> Kind {
    if node.text().starts_with('\'') && node.kind() == "string" {
        return Kind::text(unquote(node.text()).replace("\\'", "'").replace("\\\\", "\\"));
    }
    let mut text = Text::default();
    let mut parts = Vec::new();
    let mut read = |piece: Syntax| match piece.kind() {
        "escape_sequence" => text.push_str(&unescape(piece.text())),
        "interpolation" => {
            text.push_str(piece.text());
            parts.extend(piece.lower_children());
        }
        _ => text.push_str(piece.text()),
    };
    match node.kind() {
        "chained_string" => node.children().flat_map(Syntax::children).for_each(&mut read),
        _ => node.children().for_each(&mut read),
    }
    if parts.is_empty() { Kind::text(text) } else { Kind::Template { text, parts } }
}

fn binary(node: Syntax) -> Kind {
    let (left, right) = (node.lower_field("left"), node.lower_field("right"));
    let symbol = node.field_text("operator");
    // `<<` changes its receiver, and after `should` or `be` an operator is an infix matcher.
    let is_matcher = matches!(left.last_name(), Some("should" | "should_not" | "be"));
    if symbol == "<<" || (is_matcher && !matches!(symbol, "&&" | "||" | "and" | "or")) {
        let method = Kind::member(left, symbol).at(node.span());
        return Kind::call(method, vec![right.into()], CallStyle::Plain);
    }
    let operator = match symbol {
        "===" | "!~" => Operator::Test,
        _ => Operator::from_symbol(symbol),
    };
    Kind::operator(operator, vec![left, right])
}

fn unary(node: Syntax) -> Kind {
    let operand = node.lower_field("operand");
    match node.field_text("operator") {
        "!" | "not" => negated(operand).kind,
        "defined?" => Kind::Opaque(vec![operand]),
        _ => Kind::operator(Operator::Other, vec![operand]),
    }
}

fn negated(condition: Node) -> Node {
    let span = condition.span;
    Kind::operator(Operator::Not, vec![condition]).at(span)
}

fn condition(node: Syntax) -> Node {
    let written = node.lower_field("condition");
    if node.has("unless") || node.has("until") { negated(written) } else { written }
}

fn repetition(node: Syntax) -> Kind {
    let body = node.lower_field("body");
    // `begin … end while false` runs once.
    if node.field("body").is_some_and(|body| body.kind() == "begin") {
        let condition = Kind::Opaque(vec![condition(node)]).at(node.span());
        return Kind::repeat_while(condition, body);
    }
    Kind::repeat_while(condition(node), body)
}

fn place(left: Option<Syntax>) -> Node {
    let Some(left) = left else { return Node::default() };
    match left.kind() {
        "call" => {
            Kind::member(left.lower_field("receiver"), left.field_text("method")).at(left.span())
        }
        _ => left.lower(),
    }
}

fn assignment(node: Syntax) -> Kind {
    let (left, value) = (node.field("left"), node.lower_field("right"));
    match left {
        Some(left) if left.text() == "_" => Kind::assign(Vec::new(), value),
        Some(list) if list.kind() == "left_assignment_list" => {
            Kind::assign(declarations::targets(left), value)
        }
        _ => Kind::store(place(left), value),
    }
}

/// Statements that may be followed by `rescue`, `else` and `ensure`.
fn guarded(node: Syntax) -> Kind {
    let is_clause = |child: &Syntax| matches!(child.kind(), "rescue" | "else" | "ensure");
    let statements = node.children().filter(|child| !is_clause(child)).map(Syntax::lower);
    let body = Kind::yielding(statements.filter(|it| !it.is_nothing()).collect());
    if !node.children().any(|child| is_clause(&child)) {
        return body;
    }
    let handler = |clause: Syntax| {
        let types = clause.lower_field_children("exceptions");
        Handler {
            types: if types.is_empty() { standard_error(clause) } else { types },
            binding: clause.field_children("variable").next().map(|name| name.text().into()),
            body: clause.lower_field("body"),
            span: clause.span(),
        }
    };
    let clause = |kind| node.children_of_kind(kind).next().map(Syntax::lower).unwrap_or_default();
    Kind::Try(Box::new(Try {
        body: body.at(node.span()),
        handlers: node.children_of_kind("rescue").map(handler).collect(),
        otherwise: clause("else"),
        finally: clause("ensure"),
    }))
}

fn rescue_modifier(node: Syntax) -> Kind {
    let body = node.lower_field("handler");
    let handler = Handler { types: standard_error(node), binding: None, span: body.span, body };
    Kind::Try(Box::new(Try {
        body: node.lower_field("body"),
        handlers: vec![handler],
        otherwise: Node::default(),
        finally: Node::default(),
    }))
}

/// What a `rescue` catches when it names no class.
fn standard_error(clause: Syntax) -> Vec<Node> {
    vec![Kind::Name("StandardError".into()).at(clause.span())]
}

fn switch(node: Syntax) -> Kind {
    let arms = node.children().filter_map(|arm| match arm.kind() {
        "else" => Some((Node::default(), arm.lower())),
        "when" | "in_clause" => {
            let tests = arm.children().filter(|part| part.role() != "body").map(Syntax::lower);
            Some((Kind::Opaque(tests.collect()).at(arm.span()), arm.lower_field("body")))
        }
        _ => None,
    });
    Kind::switch(node.lower_field("value"), arms)
}
