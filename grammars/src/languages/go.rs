//! Go.

use super::FrontEnd;
use crate::concrete::{Document, Syntax};
use crate::escape::{unescape, unquote};
use crate::parser::Grammar;
use crate::tree::*;
use crate::{Refusal, Source};

pub(crate) static FRONT_END: FrontEnd =
    FrontEnd { name: "go", extensions: &["go"], lower: lower_file };

pub(crate) static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_go::LANGUAGE.into());

fn lower_file(source: Source) -> Result<Tree, Refusal> {
    let table = GRAMMAR.parse_or_respell(source.text, with_new_as_a_function)?;
    let document = Document::new(&table, source.text, &lower);
    let package = document.root().child("package_clause").and_then(Syntax::first);
    let header_end = package.map_or(0, |name| name.span().start);
    let mut header = table.comments.iter().take_while(|comment| comment.end <= header_end);
    let constraint = header.find_map(|comment| {
        let comment = comment.of(source.text);
        comment.strip_prefix("//go:build ").or(comment.strip_prefix("// +build "))
    });
    let mut tree = Tree { type_names: document.type_names(), ..document.to_tree() };
    // A type of another package is known by that package's name.
    let qualified = document.root().descendants().filter(|node| node.kind() == "qualified_type");
    let packages = qualified.filter_map(Syntax::first).filter(|name| name.text() != "testing");
    tree.type_names.extend(packages.map(Syntax::span));
    tree.type_names.sort_by_key(|span| span.start);
    Ok(Tree {
        package: package.map_or("", Syntax::text).into(),
        build_constraint: constraint.map(|constraint| constraint.trim().into()),
        ..tree
    })
}

/// `new` also takes an expression, where the grammar wants a type.
fn with_new_as_a_function(source: &str) -> String {
    const TYPES: &[&str] = &["[", "*", "map[", "chan ", "<-", "struct", "func", "interface"];
    let mut text = source.to_owned();
    for (at, call) in source.match_indices("new(") {
        let argument = &source[at + call.len()..];
        let ends_type = argument.bytes().take(200).find(|it| matches!(it, b')' | b'{'));
        let is_literal = argument.starts_with(['[', 'm']) && ends_type == Some(b'{');
        if is_literal || !TYPES.iter().any(|it| argument.starts_with(it)) {
            text.replace_range(at..at + call.len(), "nEw(");
        }
    }
    text
}

fn lower(node: Syntax) -> Kind {
    match node.kind() {
        "identifier" | "type_identifier" | "package_identifier" => node.name(),
        "selector_expression" => {
            Kind::member(node.lower_field("operand"), node.field_text("field"))
        }
        "qualified_type" => Kind::member(node.lower_field("package"), node.field_text("name")),
        "pointer_type" | "generic_type" | "literal_element" | "type_elem" => {
            node.lower_first().kind
        }
        "call_expression" => call(node),
        "composite_literal" => composite(node),
        "literal_value" => Kind::Collection(elements(node)),
        "interpreted_string_literal" => Kind::text(unescape(unquote(node.text()))),
        "raw_string_literal" => Kind::text(unquote(node.text())),
        "int_literal" | "float_literal" => Kind::number(node.text()),
        "rune_literal" | "imaginary_literal" => Kind::Literal(Literal::Other),
        "true" => Kind::Literal(Literal::Bool(true)),
        "false" => Kind::Literal(Literal::Bool(false)),
        "nil" => Kind::Literal(Literal::Null),
        "binary_expression" => node.binary(),
        "unary_expression" => unary(node),
        "index_expression" => Kind::operator(Operator::Index, node.lower_children()),
        "slice_expression" => Kind::operator(Operator::Borrow, node.lower_children()),
        "variadic_argument" => Kind::operator(Operator::Spread, node.lower_children()),
        "expression_list" if node.children().count() == 1 => node.lower_first().kind,
        "expression_list" => Kind::Collection(node.items()),
        "short_var_declaration" | "assignment_statement" | "receive_statement" => assignment(node),
        "var_spec" | "const_spec" => variable(node),
        "inc_statement" | "dec_statement" => Kind::update(node.lower_first(), Node::default()),
        "var_declaration" | "var_spec_list" | "const_declaration" | "type_declaration"
        | "import_declaration" | "import_spec_list" => Kind::Group(node.lower_children()),
        "block" => Kind::block(statements(node)),
        "if_statement" => with_initializer(node, node.branch()),
        "for_statement" => repetition(node),
        "expression_switch_statement" | "type_switch_statement" | "select_statement" => {
            switch(node)
        }
        "return_statement" => Kind::Return(Box::new(node.lower_first())),
        "break_statement" | "continue_statement" | "goto_statement" => Kind::Jump,
        "labeled_statement" => Kind::Group(node.lower_children()),
        "label_name" => Kind::Label,
        "defer_statement" => Kind::Defer(Box::new(node.lower_first())),
        "go_statement" => Kind::Spawn(Box::new(node.lower_first())),
        "func_literal" | "function_declaration" => Kind::function(function(node)),
        "method_declaration" => method(node),
        "type_spec" | "type_alias" => type_definition(node),
        "import_spec" => import(node),
        "package_clause" | "empty_statement" => Kind::Nothing,
        _ => node.opaque(),
    }
}

fn statements(node: Syntax) -> Vec<Node> {
    node.child("statement_list").map(Syntax::lower_children).unwrap_or_default()
}

fn call(node: Syntax) -> Kind {
    let mut arguments = node.field("arguments").map(Syntax::items).unwrap_or_default();
    match node.field_text("function") {
        "new" if arguments.len() == 1 => {
            let made = arguments.remove(0).value;
            match made.kind {
                Kind::Literal(_) | Kind::Call(_) | Kind::Operator { .. } | Kind::Collection(_) => {
                    Kind::operator(Operator::Borrow, vec![made])
                }
                _ => Kind::call(made, Vec::new(), CallStyle::Construct),
            }
        }
        _ => Kind::call(node.lower_field("function"), arguments, CallStyle::Plain),
    }
}

fn composite(node: Syntax) -> Kind {
    let mut elements = node.field("body").map(elements).unwrap_or_default();
    // Keys are only labels here, yet a loop over the map is given them, with the methods of their type.
    let key = node.child("map_type").and_then(|map| map.field("key"));
    if let Some(key) = key.filter(|key| key.text().contains(char::is_uppercase)) {
        let made = Kind::call(key.lower(), Vec::new(), CallStyle::Construct).at(key.span());
        elements.push(Kind::operator(Operator::Spread, vec![made]).at(key.span()).into());
    }
    // The `limit` of `map[int]string{limit: "full"}` is a value, and no field.
    for item in node.field_children("body").filter(|_| key.is_some()) {
        let named = item
            .field("key")
            .map(Syntax::lower)
            .filter(|key| !matches!(key.kind, Kind::Literal(_)));
        elements.extend(
            named.map(|key| Kind::operator(Operator::Spread, vec![key]).at(item.span()).into()),
        );
    }
    match node.field("type").map_or("", Syntax::kind) {
        "slice_type" | "map_type" | "implicit_length_array_type" => Kind::Collection(elements),
        _ => Kind::call(node.lower_field("type"), elements, CallStyle::Construct),
    }
}

fn elements(list: Syntax) -> Vec<Argument> {
    let element = |node: Syntax| match node.kind() {
        "keyed_element" => Argument::labelled(node.field_text("key"), node.lower_field("value")),
        _ => node.lower().into(),
    };
    list.children().map(element).collect()
}

fn unary(node: Syntax) -> Kind {
    let operand = node.lower_field("operand");
    match node.field_text("operator") {
        "<-" => Kind::Await(Box::new(operand)),
        "!" => Kind::operator(Operator::Not, vec![operand]),
        "&" => Kind::operator(Operator::Borrow, vec![operand]),
        _ => Kind::operator(Operator::Other, vec![operand]),
    }
}

fn targets<'a>(names: impl Iterator<Item = Syntax<'a>>) -> Vec<Target> {
    let names: Vec<&str> = names.map(Syntax::text).collect();
    let part = |position| if names.len() == 1 { Part::Whole } else { Part::Item(position) };
    let named = names.iter().enumerate().filter(|(_, name)| **name != "_");
    named.map(|(position, name)| Target::part(name, part(position))).collect()
}

fn assignment(node: Syntax) -> Kind {
    let value = node.lower_field("right");
    let is_all_names = node.field_children("left").all(|place| place.kind() == "identifier");
    if node.has(":=") {
        Kind::declare(targets(node.field_children("left")), value)
    } else if node.field("operator").is_some_and(|operator| operator.kind() != "=") {
        Kind::update(node.lower_field("left"), value)
    } else if is_all_names {
        Kind::assign(targets(node.field_children("left")), value)
    } else {
        let places = Kind::operator(Operator::Borrow, node.lower_field_children("left"));
        let is_single = node.field_children("left").count() == 1;
        Kind::store(
            if is_single { node.lower_field("left") } else { places.at(node.span()) },
            value,
        )
    }
}

fn variable(node: Syntax) -> Kind {
    let mut targets = targets(node.fields("name"));
    // `var _ Interface = value` is there for the compiler to check.
    if targets.is_empty() && node.field("type").is_some() {
        return Kind::Group(vec![node.lower_field("value"), Kind::StaticCheck.at(node.span())]);
    }
    for target in &mut targets {
        target.declared_type = node.field("type").map(Syntax::lower);
    }
    Kind::declare(targets, node.lower_field("value"))
}

fn with_initializer(header: Syntax, statement: Kind) -> Kind {
    match header.field("initializer") {
        Some(initializer) => Kind::block(vec![initializer.lower(), statement.at(header.span())]),
        None => statement,
    }
}

fn repetition(node: Syntax) -> Kind {
    let body = node.lower_field("body");
    match node.first().filter(|header| header.role() != "body") {
        Some(range) if range.kind() == "range_clause" => {
            Kind::for_each(targets(range.field_children("left")), range.lower_field("right"), body)
        }
        Some(clause) if clause.kind() == "for_clause" => {
            let round = Kind::Opaque(vec![body, clause.lower_field("update")]).at(node.span());
            with_initializer(clause, Kind::repeat_while(clause.lower_field("condition"), round))
        }
        condition => Kind::repeat_while(condition.map(Syntax::lower).unwrap_or_default(), body),
    }
}

fn switch(node: Syntax) -> Kind {
    let arms = node.children().filter(|child| child.kind().ends_with("_case")).map(|arm| {
        let pattern = arm.field("value").or(arm.field("communication"));
        (
            pattern.map(Syntax::lower).unwrap_or_default(),
            Kind::block(statements(arm)).at(arm.span()),
        )
    });
    let mut subject = node.lower_field("value");
    if let Some(alias) = node.field("alias") {
        let narrowed = Kind::Opaque(vec![subject]).at(alias.span());
        subject = Kind::declare(targets(alias.children()), narrowed).at(alias.span());
    }
    with_initializer(node, Kind::switch(subject, arms))
}

fn function(node: Syntax) -> Function {
    let declared = |declaration: Syntax<'_>| {
        let typed = |name| vec![Target::typed(name, declaration.field("type").map(Syntax::lower))];
        let named: Vec<_> = declaration.fields("name").map(|name| typed(name.text())).collect();
        if named.is_empty() { vec![typed("_")] } else { named }
    };
    let returns = node.field("result").and_then(|result| match result.kind() {
        "parameter_list" => result.first()?.field("type"),
        _ => Some(result),
    });
    let mut function = Function {
        parameters: node.field_children("parameters").flat_map(declared).collect(),
        returns: returns.map(Syntax::lower),
        ..node.named_function()
    };
    if function.name.starts_with("Example")
        && let Some(output) = expected_output(node)
        && let Kind::Block { statements, .. } = &mut function.body.kind
    {
        statements.insert(0, Kind::StaticCheck.at(output));
    }
    function
}

/// The comment with which an example states its output.
fn expected_output(example: Syntax) -> Option<Span> {
    let states_output = |comment: &str| {
        let words = comment.trim_start_matches(['/', '*']).trim_start().to_lowercase();
        words.starts_with("output:") || words.starts_with("unordered output:")
    };
    example.comments().find(|(comment, _)| states_output(comment)).map(|(_, span)| span)
}

fn method(node: Syntax) -> Kind {
    let receiver = node.field_children("receiver").next();
    let owner = receiver.map(|receiver| receiver.lower_field("type")).unwrap_or_default();
    let receiver = receiver.and_then(|it| it.field("name")).map(|name| name.text().into());
    Kind::class(Class {
        name: owner.last_name().unwrap_or_default().into(),
        form: ClassForm::Extension,
        body: vec![Kind::function(Function { receiver, ..function(node) }).at(node.span())],
        ..Class::default()
    })
}

fn type_definition(node: Syntax) -> Kind {
    let mut class = Class { name: node.field_text("name").into(), ..Class::default() };
    let Some(definition) = node.field("type") else { return Kind::class(class) };
    match definition.kind() {
        "struct_type" => {
            for field in definition.children().flat_map(Syntax::children) {
                match field.field("name") {
                    Some(_) => class.body.push(variable(field).at(field.span())),
                    None => class.bases.push(field.lower_field("type")),
                }
            }
        }
        "interface_type" => {
            class.bases.extend(definition.children_of_kind("type_elem").map(Syntax::lower));
            class.modifiers.is_abstract = true;
        }
        "type_identifier" | "qualified_type" | "pointer_type" => {
            class.bases.push(definition.lower())
        }
        _ => {}
    }
    Kind::class(class)
}

fn import(node: Syntax) -> Kind {
    let path = unquote(node.field_text("path"));
    match node.field_text("name") {
        "." => Kind::import_all(path, node.span()),
        "" => Kind::import(usual_package_name(path), path, None, node.span()),
        alias => Kind::import(alias, path, None, node.span()),
    }
}

/// The name that a package at this path has by convention: `yaml` for `gopkg.in/yaml.v3`.
fn usual_package_name(path: &str) -> &str {
    let is_version = |part: &str| part.strip_prefix('v').is_some_and(|n| n.parse::<u32>().is_ok());
    let last = path.rsplit('/').find(|part| !is_version(part)).unwrap_or(path);
    let last = last.strip_prefix("go-").unwrap_or(last);
    last.split(['.', '-']).next().unwrap_or(last)
}
