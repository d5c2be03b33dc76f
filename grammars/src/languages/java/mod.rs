//! Java.

mod declarations;

use super::FrontEnd;
use crate::concrete::{Document, Syntax};
use crate::escape::{unescape, unquote};
use crate::parser::Grammar;
use crate::tree::*;
use crate::{Refusal, Source};
use declarations::{annotation, class, function, import, lambda, typed_target, variables};

pub(crate) static FRONT_END: FrontEnd =
    FrontEnd { name: "java", extensions: &["java"], lower: lower_file };

static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_java::LANGUAGE.into());

fn lower_file(source: Source) -> Result<Tree, Refusal> {
    // The grammar takes a NUL in a comment or a string for the end of the file.
    let text = without_varargs_annotations(source.text.replace('\0', " "));
    let text = with_module_imports_respelled(text);
    let table = GRAMMAR.parse(&text)?;
    let document = Document::new(&table, &text, &lower);
    let package = document.root().child("package_declaration").and_then(|it| it.children().last());
    Ok(Tree {
        package: package.map_or("", Syntax::text).into(),
        type_names: document.type_names(),
        ..document.to_tree()
    })
}

/// The grammar does not know Java 25's `import module a.b;`. Most modules are named after their
/// main package, so it is written as `import a.b.*;`, in as many bytes.
fn with_module_imports_respelled(mut text: String) -> String {
    const KEYWORDS: &str = "import module ";
    let starts = Vec::from_iter(text.match_indices(KEYWORDS).map(|(at, _)| at));
    for start in starts {
        let line = text[start..].lines().next().unwrap_or_default();
        let is_own_line = text[..start].is_empty() || text[..start].ends_with('\n');
        if let Some((module, _)) =
            line.get(KEYWORDS.len()..).and_then(|rest| rest.split_once(';')).filter(|_| is_own_line)
        {
            let respelled = format!("import      {module}.*");
            text.replace_range(start..start + respelled.len(), &respelled);
        }
    }
    text
}

/// Blanks the annotation in `Object @Nullable... values`, at which the grammar loses its way.
fn without_varargs_annotations(mut text: String) -> String {
    let annotation_before = |dots: usize| {
        let before = text[..dots].trim_end_matches(' ');
        let sign = before.trim_end_matches(char::is_alphanumeric).strip_suffix('@')?;
        Some(sign.len()..dots)
    };
    let annotations: Vec<_> =
        text.match_indices("...").filter_map(|(dots, _)| annotation_before(dots)).collect();
    for range in annotations {
        text.replace_range(range.clone(), &" ".repeat(range.len()));
    }
    text
}

fn lower(node: Syntax) -> Kind {
    match node.kind() {
        "identifier" | "type_identifier" => node.name(),
        "integral_type" | "floating_point_type" | "boolean_type" | "array_type" => node.name(),
        "this" => Kind::This,
        "super" => Kind::Super,
        "field_access" if node.field_text("field") == "this" => Kind::This,
        "field_access" => Kind::member(node.lower_field("object"), node.field_text("field")),
        "scoped_identifier" | "scoped_type_identifier" | "method_reference" => {
            Kind::member(node.lower_first(), node.tokens().last().map_or("", Syntax::text))
        }
        "class_literal" => Kind::member(node.lower_first(), "class"),
        "generic_type" | "superclass" | "finally_clause" | "static_initializer" => {
            node.lower_first().kind
        }
        "annotated_type" => node.children().last().map(Syntax::lower).unwrap_or_default().kind,
        "cast_expression" => node.lower_field("value").kind,
        "method_invocation" => call(node),
        "object_creation_expression" => construction(node),
        "annotation" | "marker_annotation" => annotation(node),
        "string_literal" | "character_literal" => Kind::text(unescape(unquote(node.text()))),
        "decimal_integer_literal" | "decimal_floating_point_literal" => {
            Kind::number(node.text().trim_end_matches(char::is_alphabetic))
        }
        "hex_integer_literal"
        | "octal_integer_literal"
        | "binary_integer_literal"
        | "hex_floating_point_literal" => Kind::Literal(Literal::Other),
        "true" => Kind::Literal(Literal::Bool(true)),
        "false" => Kind::Literal(Literal::Bool(false)),
        "null_literal" => Kind::Literal(Literal::Null),
        "array_initializer" | "element_value_array_initializer" => Kind::Collection(node.items()),
        "array_creation_expression" if node.field("value").is_some() => {
            node.lower_field("value").kind
        }
        "array_access" => Kind::operator(Operator::Index, node.lower_children()),
        "binary_expression" => node.binary(),
        "unary_expression" => {
            let is_not = node.field_text("operator") == "!";
            let operator = if is_not { Operator::Not } else { Operator::Other };
            Kind::operator(operator, node.lower_children())
        }
        "instanceof_expression" => {
            let operands = vec![node.lower_field("left"), Kind::Opaque(Vec::new()).at(node.span())];
            Kind::operator(Operator::Test, operands)
        }
        "local_variable_declaration" | "field_declaration" | "constant_declaration" => {
            variables(node)
        }
        "assignment_expression" if node.field_text("operator") == "=" => {
            Kind::store(node.lower_field("left"), node.lower_field("right"))
        }
        "assignment_expression" => {
            Kind::update(node.lower_field("left"), node.lower_field("right"))
        }
        "update_expression" => Kind::update(node.lower_first(), Node::default()),
        "block" | "constructor_body" => node.block(),
        "if_statement" | "ternary_expression" => node.branch(),
        "switch_expression" => switch(node),
        "enhanced_for_statement" => Kind::for_each(
            vec![typed_target(node, node)],
            node.lower_field("value"),
            node.lower_field("body"),
        ),
        "for_statement" => counted_loop(node, "init"),
        "while_statement" => {
            Kind::repeat_while(node.lower_field("condition"), node.lower_field("body"))
        }
        "do_statement" => do_while(node.lower_field("body"), node.lower_field("condition")),
        "try_statement" | "try_with_resources_statement" => attempt(node),
        "return_statement" => Kind::Return(Box::new(node.lower_first())),
        "break_statement" | "continue_statement" => Kind::Jump,
        // `break label` lands after the labelled statement.
        "labeled_statement" => {
            let statement = node.children().last().map(Syntax::lower).unwrap_or_default();
            Kind::Group(vec![statement, Kind::Label.at(node.span())])
        }
        "throw_statement" => Kind::Throw(Box::new(node.lower_first())),
        "assert_statement" => Kind::Assert(Box::new(node.lower_first())),
        "lambda_expression" => lambda(node),
        "method_declaration" | "constructor_declaration" | "compact_constructor_declaration" => {
            Kind::function(function(node))
        }
        "class_declaration"
        | "interface_declaration"
        | "enum_declaration"
        | "record_declaration"
        | "annotation_type_declaration" => class(node),
        "import_declaration" => import(node),
        "package_declaration"
        | "module_declaration"
        | "annotation_type_element_declaration"
        | "modifiers"
        | "type_arguments"
        | "dimensions" => Kind::Nothing,
        _ => node.opaque(),
    }
}

fn arguments(node: Syntax) -> Vec<Argument> {
    node.field("arguments").map(Syntax::items).unwrap_or_default()
}

fn call(node: Syntax) -> Kind {
    let name = node.lower_field("name");
    let callee = match node.field("object") {
        Some(object) => {
            Kind::member(object.lower(), node.field_text("name")).at(object.span().to(name.span))
        }
        None => name,
    };
    Kind::call(callee, arguments(node), CallStyle::Plain)
}

fn construction(node: Syntax) -> Kind {
    let mut arguments = arguments(node);
    let members = node.child("class_body").map(Syntax::lower_children).unwrap_or_default();
    arguments.extend(anonymous_members(members));
    Kind::call(node.lower_field("type"), arguments, CallStyle::Construct)
}

/// The members of an anonymous class as arguments of its constructor: whoever is given the object
/// may run any of them.
pub(super) fn anonymous_members(members: Vec<Node>) -> impl Iterator<Item = Argument> {
    members.into_iter().map(|mut member| match &mut member.kind {
        Kind::Function(method) => {
            method.attributes.clear();
            Argument::labelled(std::mem::take(&mut method.name), member)
        }
        _ => closure(Vec::new(), member).into(),
    })
}

/// A closure whose value is that of `body`.
pub(super) fn closure(parameters: Vec<Vec<Target>>, body: Node) -> Node {
    let span = body.span;
    let body = match body.kind {
        Kind::Block { .. } => body,
        _ => Kind::yielding(vec![body]).at(span),
    };
    Kind::function(Function { name_span: span, parameters, body, ..Function::default() }).at(span)
}

/// Replaces a closure of one expression, which is known to be run at once, with that expression.
pub(super) fn inline_closure(node: &mut Node) {
    if let Kind::Function(closure) = &mut node.kind
        && let Kind::Block { statements, .. } = &mut closure.body.kind
        && statements.len() == 1
    {
        *node = statements.remove(0);
    }
}

/// A loop whose body runs once even when its condition is false.
pub(super) fn do_while(body: Node, condition: Node) -> Kind {
    let span = condition.span;
    let round = Kind::Opaque(vec![body, condition]).at(span);
    Kind::repeat_while(Kind::Opaque(Vec::new()).at(span), round)
}

/// `for (start; condition; update)`, whose first part is in the field `start`.
pub(super) fn counted_loop(node: Syntax, start: &'static str) -> Kind {
    let round = node.fields("body").chain(node.fields("update")).map(Syntax::lower);
    let round = Kind::Opaque(round.collect()).at(node.span());
    let mut statements: Vec<Node> = node.fields(start).map(Syntax::lower).collect();
    statements.push(Kind::repeat_while(node.lower_field("condition"), round).at(node.span()));
    Kind::block(statements)
}

fn switch(node: Syntax) -> Kind {
    let arms = node.field_children("body").map(|arm| {
        let statements = arm.children().filter(|child| child.kind() != "switch_label");
        let statements = statements.map(Syntax::lower).collect();
        let body = Kind::Block { statements, yields: arm.kind() == "switch_rule" };
        (Node::default(), body.at(arm.span()))
    });
    Kind::switch(node.lower_field("condition"), arms)
}

fn attempt(node: Syntax) -> Kind {
    let resources: Vec<Syntax> = node.field_children("resources").collect();
    let body = resources.into_iter().rfold(node.lower_field("body"), |body, resource| {
        let (manager, targets) = match resource.field("value") {
            Some(value) => (value.lower(), vec![typed_target(resource, resource)]),
            None => (resource.lower_first(), Vec::new()),
        };
        Kind::With { manager: Box::new(manager), targets, body: Box::new(body) }.at(node.span())
    });
    let handler = |clause: Syntax| {
        let caught = clause.child("catch_formal_parameter");
        let types = caught.and_then(|caught| caught.child("catch_type"));
        Handler {
            types: types.map(Syntax::lower_children).unwrap_or_default(),
            binding: caught.map(|caught| caught.field_text("name").into()),
            body: clause.lower_field("body"),
            span: clause.span(),
        }
    };
    Kind::Try(Box::new(Try {
        body,
        handlers: node.children_of_kind("catch_clause").map(handler).collect(),
        otherwise: Node::default(),
        finally: node.child("finally_clause").map(Syntax::lower).unwrap_or_default(),
    }))
}
