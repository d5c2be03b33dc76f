//! Python.

mod layout;

use super::FrontEnd;
use crate::concrete::{Document, Syntax};
use crate::escape::unescape;
use crate::parser::Grammar;
use crate::tree::*;
use crate::{Refusal, Source};

pub(crate) static FRONT_END: FrontEnd =
    FrontEnd { name: "python", extensions: &["py"], lower: lower_file };

pub(crate) static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_python::LANGUAGE.into());

fn lower_file(source: Source) -> Result<Tree, Refusal> {
    let table = GRAMMAR.parse(&layout::without_comment_runs(source.text))?;
    let document = Document::new(&table, source.text, &lower);
    let mut tree = document.to_tree();
    tree.malformed = tree.malformed.or_else(|| layout::fault(&document));
    forget_annotations(&document, &mut tree.dropped_names);
    Ok(tree)
}

/// An annotation runs nothing, but for one of a field, which a dataclass or a model goes by.
fn forget_annotations(document: &Document, names: &mut Vec<Span>) {
    let (mut idle, mut of_fields) = (Vec::new(), Vec::new());
    for node in document.root().descendants() {
        match node.kind() {
            "type" => idle.push(node.span()),
            "class_definition" => {
                let fields = node.field_children("body").filter_map(Syntax::first);
                let fields = fields.filter(|field| field.kind() == "assignment");
                of_fields.extend(fields.filter_map(|field| field.field("type")).map(Syntax::span));
            }
            _ => {}
        }
    }
    of_fields.sort_unstable();
    idle.dedup_by(|inner, outer| outer.contains(*inner));
    idle.retain(|annotation| of_fields.binary_search(annotation).is_err());
    names.retain(|name| {
        let started = &idle[..idle.partition_point(|annotation| annotation.start <= name.start)];
        !started.last().is_some_and(|annotation| annotation.contains(*name))
    });
}

fn lower(node: Syntax) -> Kind {
    match node.kind() {
        "identifier" => node.name(),
        "attribute" => Kind::member(node.lower_field("object"), node.field_text("attribute")),
        "call" => call(node),
        "string" | "concatenated_string" => string(node),
        "integer" | "float" => Kind::number(node.text()),
        "true" => Kind::Literal(Literal::Bool(true)),
        "false" => Kind::Literal(Literal::Bool(false)),
        "none" => Kind::Literal(Literal::Null),
        "ellipsis" => Kind::Literal(Literal::Other),
        "list" | "tuple" | "set" | "dictionary" | "expression_list" | "expression_statement" => {
            Kind::Collection(arguments(node))
        }
        "list_splat" | "dictionary_splat" => {
            Kind::operator(Operator::Spread, node.lower_children())
        }
        "subscript" => Kind::operator(Operator::Index, node.lower_children()),
        "comparison_operator" => comparison(node),
        "binary_operator" | "boolean_operator" => node.binary(),
        "not_operator" => Kind::operator(Operator::Not, node.lower_children()),
        "unary_operator" => Kind::operator(Operator::Other, node.lower_children()),
        "assignment" => assignment(node.field("left"), node.lower_field("right")),
        "named_expression" => assignment(node.field("name"), node.lower_field("value")),
        "augmented_assignment" => Kind::update(node.lower_field("left"), node.lower_field("right")),
        "block" => node.block(),
        "if_statement" => conditional(node),
        "conditional_expression" => {
            let mut parts = node.children().map(Syntax::lower);
            let mut next = || parts.next().unwrap_or_default();
            let (then, condition, otherwise) = (next(), next(), next());
            Kind::branch(condition, then, otherwise)
        }
        "match_statement" => {
            let arm = |arm: Syntax| (arm.lower_field("guard"), arm.lower_field("consequence"));
            Kind::switch(node.lower_field("subject"), node.field_children("body").map(arm))
        }
        "for_statement" | "while_statement" => repetition(node),
        "list_comprehension" | "set_comprehension" | "dictionary_comprehension" => {
            comprehension(node)
        }
        // Unlike the others, it gives an object that is true even if it has no items.
        "generator_expression" => {
            let items = comprehension(node).at(node.span());
            Kind::call(
                Kind::Name("<generator>".into()).at(node.span()),
                vec![items.into()],
                CallStyle::Plain,
            )
        }
        "else_clause" | "finally_clause" | "decorator" | "type" => node.lower_first().kind,
        "try_statement" => attempt(node),
        "with_statement" => with(node),
        "return_statement" => Kind::Return(Box::new(node.lower_first())),
        "break_statement" | "continue_statement" => Kind::Jump,
        "raise_statement" => Kind::Throw(Box::new(node.lower_first())),
        "assert_statement" => Kind::Assert(Box::new(node.lower_first())),
        "yield" => Kind::Yield(Box::new(node.lower_first())),
        "await" => Kind::Await(Box::new(node.lower_first())),
        "function_definition" | "lambda" => function(node),
        "class_definition" => class(node),
        "decorated_definition" => decorated(node),
        "import_statement" | "import_from_statement" => import(node),
        // The names are changed from elsewhere, so none of them is a constant.
        "global_statement" | "nonlocal_statement" => {
            Kind::operator(Operator::Borrow, node.lower_children())
        }
        "pass_statement" | "future_import_statement" | "line_continuation" => Kind::Nothing,
        _ => node.opaque(),
    }
}

fn call(node: Syntax) -> Kind {
    if node.field_text("function") == "super" {
        return Kind::Super;
    }
    let arguments = match node.field("arguments") {
        Some(list) if list.kind() == "argument_list" => arguments(list),
        generator => generator.into_iter().map(|only| only.lower().into()).collect(),
    };
    Kind::call(node.lower_field("function"), arguments, CallStyle::Plain)
}

fn arguments(list: Syntax) -> Vec<Argument> {
    let argument = |node: Syntax| match node.kind() {
        "keyword_argument" => {
            Argument::labelled(node.field_text("name"), node.lower_field("value"))
        }
        "pair" => Kind::Collection(node.items()).at(node.span()).into(),
        _ => node.lower().into(),
    };
    let mut arguments = Vec::with_capacity(list.children().count());
    arguments
        .extend(list.children().filter(|node| node.kind() != "line_continuation").map(argument));
    arguments
}

fn string(node: Syntax) -> Kind {
    let mut text = Text::default();
    let mut parts = Vec::new();
    let mut is_raw = false;
    let mut read = |piece: Syntax| match piece.kind() {
        "string_start" => is_raw = piece.text().contains(['r', 'R']),
        "string_content" if is_raw => text.push_str(piece.text()),
        "string_content" => text.push_str(&unescape(piece.text())),
        "interpolation" => {
            text.push_str(piece.text());
            parts.push(piece.lower_field("expression"));
            // The `width` of `{total:{width}}`.
            parts.extend(piece.field_children("format_specifier").map(Syntax::lower_first));
        }
        _ => {}
    };
    match node.kind() {
        "string" => node.children().for_each(&mut read),
        _ => node.children().flat_map(Syntax::children).for_each(&mut read),
    }
    if parts.is_empty() { Kind::text(text) } else { Kind::Template { text, parts } }
}

fn comparison(node: Syntax) -> Kind {
    let operands = node.lower_children();
    let operator = match node.field("operators") {
        Some(symbol) if operands.len() == 2 && symbol.kind() == "not in" => {
            let contains = Kind::operator(Operator::Test, operands).at(node.span());
            return Kind::operator(Operator::Not, vec![contains]);
        }
        Some(symbol) if operands.len() == 2 => Operator::from_symbol(symbol.kind()),
        _ => Operator::Test,
    };
    Kind::operator(operator, operands)
}

fn assignment(left: Option<Syntax>, value: Node) -> Kind {
    match left {
        Some(left) if left.text() == "_" => Kind::assign(Vec::new(), value),
        Some(left) if matches!(left.kind(), "attribute" | "subscript") => {
            Kind::store(left.lower(), value)
        }
        _ => Kind::assign(targets(left), value),
    }
}

fn targets(pattern: Option<Syntax>) -> Vec<Target> {
    let Some(pattern) = pattern else { return Vec::new() };
    match pattern.kind() {
        "identifier" => vec![Target::whole(pattern.text())],
        "as_pattern_target" => targets(pattern.first()),
        "attribute" | "subscript" => vec![Target::part(pattern.text(), Part::Item(0))],
        _ => {
            let items = pattern.children().enumerate().flat_map(|(position, item)| {
                let at_position = move |target| Target { part: Part::Item(position), ..target };
                targets(Some(item)).into_iter().map(at_position)
            });
            items.collect()
        }
    }
}

/// The grammar lists `elif` clauses side by side. Past a few they become a switch, which does not
/// nest.
fn conditional(node: Syntax) -> Kind {
    const MOST_NESTED: usize = 16;
    let clauses: Vec<Syntax> = [node].into_iter().chain(node.fields("alternative")).collect();
    let parts = clauses.iter().map(|clause| match clause.kind() {
        "else_clause" => (Node::default(), clause.lower_field("body")),
        _ => (clause.lower_field("condition"), clause.lower_field("consequence")),
    });
    if clauses.len() > MOST_NESTED {
        return Kind::switch(Node::default(), parts);
    }
    let nest = |otherwise, (condition, then): (Node, Node)| {
        let span = condition.span.to(then.span);
        if condition.is_nothing() {
            then
        } else {
            Kind::branch(condition, then, otherwise).at(span)
        }
    };
    parts.rev().fold(Node::default(), nest).kind
}

fn repetition(node: Syntax) -> Kind {
    let body = node.lower_field("body");
    let repeated = match node.field("condition") {
        Some(condition) => Kind::repeat_while(condition.lower(), body),
        None => Kind::for_each(targets(node.field("left")), node.lower_field("right"), body),
    };
    let Some(otherwise) = node.field("alternative") else { return repeated };
    Kind::Opaque(vec![repeated.at(node.span()), otherwise.lower()])
}

fn comprehension(node: Syntax) -> Kind {
    let clauses = || node.children_of_kind("for_in_clause");
    let mut parts: Vec<Node> = clauses().skip(1).map(|each| each.lower_field("right")).collect();
    parts.extend(node.children_of_kind("if_clause").map(Syntax::lower_first));
    parts.push(node.lower_field("body"));
    Kind::for_each(
        clauses().flat_map(|clause| targets(clause.field("left"))).collect(),
        clauses().next().map(|clause| clause.lower_field("right")).unwrap_or_default(),
        Kind::Opaque(parts).at(node.span()),
    )
}

/// Splits `value as alias`.
fn aliased(value: Syntax) -> (Option<Syntax>, Option<Syntax>) {
    match value.kind() {
        "as_pattern" => (value.first(), value.field("alias")),
        "parenthesized_expression" => value.first().map_or((None, None), aliased),
        _ => (Some(value), None),
    }
}

fn attempt(node: Syntax) -> Kind {
    let handler = |clause: Syntax| {
        let (caught, alias) = clause.field("value").map_or((None, None), aliased);
        let types = match caught {
            Some(tuple) if tuple.kind() == "tuple" => tuple.lower_children(),
            single => single.into_iter().map(Syntax::lower).collect(),
        };
        Handler {
            types,
            binding: alias.map(|alias| alias.text().into()),
            body: clause.child("block").map(Syntax::lower).unwrap_or_default(),
            span: clause.span(),
        }
    };
    let clause = |kind| node.child(kind).map(Syntax::lower).unwrap_or_default();
    Kind::Try(Box::new(Try {
        body: node.lower_field("body"),
        handlers: node.children_of_kind("except_clause").map(handler).collect(),
        otherwise: clause("else_clause"),
        finally: clause("finally_clause"),
    }))
}

fn with(node: Syntax) -> Kind {
    const MOST_NESTED: usize = 64;
    let items = node.child("with_clause").into_iter().flat_map(Syntax::children);
    let items: Vec<_> = items.filter_map(|item| item.field("value")).map(aliased).collect();
    if items.len() > MOST_NESTED {
        return Kind::Unreadable(node.lower_children());
    }
    let nest = |body, (manager, alias): (Option<Syntax>, _)| {
        let manager = Box::new(manager.map(Syntax::lower).unwrap_or_default());
        Kind::With { manager, targets: targets(alias), body: Box::new(body) }.at(node.span())
    };
    items.into_iter().rev().fold(node.lower_field("body"), nest).kind
}

fn function(node: Syntax) -> Kind {
    let parameter = |parameter: Syntax| {
        let name = parameter.descendants().find(|part| part.kind() == "identifier")?;
        Some(vec![Target::typed(name.text(), parameter.field("type").map(Syntax::lower))])
    };
    let mut function = Function {
        parameters: node.field_children("parameters").filter_map(parameter).collect(),
        modifiers: Modifiers { is_async: node.has("async"), ..Modifiers::default() },
        returns: node.field("return_type").filter(|it| it.text() != "None").map(Syntax::lower),
        ..node.named_function()
    };
    // A default may be a checking closure, or the only mention of a local function.
    let defaults = node.field_children("parameters").filter_map(|each| each.field("value"));
    let defaults = defaults.filter(|value| matches!(value.kind(), "identifier" | "lambda"));
    let defaults: Vec<Node> = defaults.map(Syntax::lower).collect();
    if !defaults.is_empty() {
        function.attributes.push(Kind::Opaque(defaults).at(function.name_span));
    }
    Kind::function(function)
}

fn class(node: Syntax) -> Kind {
    let bases = node.field_children("superclasses");
    let mut body = node.field("body").map(Syntax::lower_children).unwrap_or_default();
    body.iter_mut().for_each(take_receiver);
    Kind::class(Class {
        name: node.field_text("name").into(),
        bases: bases.filter(|base| base.kind() != "keyword_argument").map(Syntax::lower).collect(),
        body,
        ..Class::default()
    })
}

/// Makes a method's first parameter its receiver, also under an `if` in the class's body.
fn take_receiver(member: &mut Node) {
    match &mut member.kind {
        Kind::Function(method) => {
            let is_static = |it: &Node| it.as_name() == Some("staticmethod");
            method.modifiers.is_static = method.attributes.iter().any(is_static);
            if !method.modifiers.is_static && !method.parameters.is_empty() {
                method.receiver = method.parameters.remove(0).pop().map(|target| target.name);
            }
        }
        Kind::Branch { then, otherwise, .. } => {
            take_receiver(then);
            take_receiver(otherwise);
        }
        Kind::Block { statements, .. } => statements.iter_mut().for_each(take_receiver),
        _ => {}
    }
}

fn decorated(node: Syntax) -> Kind {
    let decorators = node.children_of_kind("decorator").map(Syntax::lower);
    let mut definition = node.lower_field("definition").kind;
    match &mut definition {
        Kind::Function(function) => function.attributes.extend(decorators),
        Kind::Class(class) => class.attributes.extend(decorators),
        _ => {}
    }
    definition
}

fn import(node: Syntax) -> Kind {
    let span = node.span();
    let from = node.field("module_name").map(Syntax::text);
    if let Some(module) = from.filter(|_| node.has("wildcard_import")) {
        return Kind::import_all(module, span);
    }
    let bind = |item: Syntax| {
        let name = item.field("name").unwrap_or(item).text();
        let alias = item.field("alias").map(Syntax::text);
        let binding = match (from, alias) {
            (Some(module), _) => Kind::import(alias.unwrap_or(name), module, Some(name), span),
            (None, Some(alias)) => Kind::import(alias, name, None, span),
            (None, None) => {
                let package = name.split('.').next().unwrap_or(name);
                Kind::import(package, package, None, span)
            }
        };
        binding.at(span)
    };
    Kind::Group(node.fields("name").map(bind).collect())
}
