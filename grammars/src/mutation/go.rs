use super::switch::{COPY, FIRST, GUARD, MOST_COPIED_BYTES, Switch};
use super::{Dialect, Edit, Operator, Outline, Probes, Scope, Site, early_returns};
use crate::Span;
use crate::concrete::Syntax;
use crate::languages::go::GRAMMAR;
use crate::parser::Grammar;

/// What a guard needs, to follow the package clause on its line.
const IMPORTS: &str =
    r#"; import (goesredOs "os"; goesredText "strconv"; goesredAtomic "sync/atomic")"#;

pub(super) struct Go;

impl Dialect for Go {
    fn grammar(&self, _path: &str) -> &'static Grammar {
        &GRAMMAR
    }

    fn is_inert(&self, node: Syntax) -> bool {
        matches!(
            node.kind(),
            "import_declaration" | "type_declaration" | "struct_type" | "array_type"
        )
    }

    fn body<'a>(&self, node: Syntax<'a>) -> Option<Syntax<'a>> {
        let is_function =
            matches!(node.kind(), "function_declaration" | "method_declaration" | "func_literal");
        node.field("body").filter(|body| is_function && body.first().is_some())
    }

    fn coarse(&self, function: Syntax, _body: Syntax, scope: &Scope) -> Vec<(Operator, Edit)> {
        let empty = format!("return {}", results(function, zero));
        let fixed = format!("return {}", results(function, other_than_zero));
        early_returns(scope, empty.trim_end(), Some(fixed).filter(|it| *it != empty))
    }

    fn returned<'a>(&self, node: Syntax<'a>, function: Syntax) -> Option<(Syntax<'a>, String)> {
        let values = node.first().filter(|_| node.kind() == "return_statement")?;
        Some((values, results(function, zero)))
    }

    fn harmless(&self, node: Syntax) -> Option<Edit> {
        self.body(node).map(|body| Edit::insert(body.span().start + 1, "_ = 0;"))
    }

    fn can_trace(&self, function: Option<Syntax>) -> bool {
        function.is_some()
    }

    /// Go has no conditional expression, so a switch repeats a condition or whole statements.
    fn switch(&self, site: &Site) -> Option<Switch> {
        let span = site.edit.span;
        if site.operator.is_coarse() {
            return Some(Switch::before(span.start, format!(" if {GUARD} {{{COPY}}};")));
        }
        if matches!(site.operator, Operator::DropCall | Operator::DropAssignment) {
            return Some(site.skipping());
        }
        let is_constant = site.path.iter().any(|it| it.kind() == "const_declaration");
        let is_reversed = matches!(
            site.operator,
            Operator::NegateCondition | Operator::FlipEq | Operator::FlipBool
        );
        if is_reversed && !is_constant {
            return Some(Switch::expression(site.expression(), format!("({GUARD} != ("), "))"));
        }
        if site.path[0].kind() == "source_file" {
            return chosen_literal(site).filter(|_| !is_constant);
        }
        for pair in site.path.windows(2).rev() {
            let (parent, node) = (pair[0], pair[1]);
            let is_comparison = node.kind() == "binary_expression"
                && matches!(node.field_text("operator"), "==" | "!=" | "<" | "<=" | ">" | ">=");
            if (is_comparison || site.operator == Operator::SwapLogic) && !is_constant {
                let open = format!("({GUARD} && ({COPY}) || !{GUARD} && (");
                return Some(Switch::expression(node.span(), open, "))"));
            }
            if parent.kind() == "statement_list" {
                let host = repeatable(site.path[0], parent, node)?;
                return Some(Switch::statement(
                    host,
                    format!("if {GUARD} {{ {COPY} }} else {{ "),
                    " }",
                ));
            }
        }
        None
    }

    fn guard(&self, probe: usize, probes: Probes) -> String {
        format!("goesredOn{}({probe})", probes.first)
    }

    fn support(&self, outline: &Outline, Probes { first, trace }: Probes) -> Vec<Edit> {
        let guard = include_str!("guards/go.txt")
            .replace("$FIRST", &first.to_string())
            .replace("$COUNT", &outline.probes().to_string())
            .replace("$MARK", super::TRACE_MARK)
            .replace("$TRACE", &format!("{trace:?}"));
        vec![
            Edit::insert(outline.header_end, IMPORTS),
            Edit::insert(outline.text.len() as u32, format!("\n{guard}")),
        ]
    }
}

/// Outside functions there is no statement to repeat. A call gives the literal its default type,
/// which the compiler refuses where another is wanted.
fn chosen_literal(site: &Site) -> Option<Switch> {
    let is_operand = matches!(site.parent().kind(), "binary_expression" | "unary_expression");
    let picker = match site.operator {
        Operator::ChangeString => "pickString",
        Operator::BumpInt if !is_operand => "pickInt",
        _ => return None,
    };
    Some(Switch::expression(
        site.edit.span,
        format!("goesredSwitch{FIRST}({GUARD}).{picker}({COPY}, "),
        ")",
    ))
}

/// The fewest statements of `list` around `statement` that mean the same in a block of their own.
fn repeatable(function: Syntax, list: Syntax, statement: Syntax) -> Option<Span> {
    let (start, end) = (list.first()?.span().start, list.children().last()?.span().end);
    let host = match statement.kind() {
        // `:=` assigns to those of its names that its own block has declared already.
        "short_var_declaration" if statement.field_children("left").count() > 1 => {
            let signature = function.children().filter(|it| it.role() != "body");
            let is_declared = |word: Syntax| {
                word.kind() == "identifier"
                    && statement.field_children("left").any(|it| it.text() == word.text())
            };
            if signature.flat_map(Syntax::descendants).any(is_declared) {
                return None;
            }
            Span { start, end }
        }
        "short_var_declaration" | "var_declaration" | "const_declaration" => {
            Span { start: statement.span().start, end }
        }
        _ => statement.span(),
    };
    let mut inside = list.children().filter(|it| (host.start..host.end).contains(&it.span().start));
    let cannot_move = |it: Syntax| {
        it.kind() == "fallthrough_statement"
            || it.descendants().any(|it| it.kind() == "labeled_statement")
    };
    (host.end - host.start <= 2 * MOST_COPIED_BYTES && !inside.any(cannot_move)).then_some(host)
}

/// A value for each result of a function.
fn results(function: Syntax, value: fn(Syntax) -> String) -> String {
    let Some(result) = function.field("result") else { return String::new() };
    if result.kind() != "parameter_list" {
        return value(result);
    }
    let values = result.children().flat_map(|declaration| {
        let count = declaration.fields("name").count().max(1);
        std::iter::repeat_n(declaration.field("type").map(value).unwrap_or_default(), count)
    });
    values.collect::<Vec<_>>().join(", ")
}

fn is_number(name: &str) -> bool {
    let family = name.trim_end_matches(|it: char| it.is_ascii_digit());
    matches!(family, "int" | "uint" | "float" | "byte" | "rune")
}

fn zero(of: Syntax) -> String {
    match (of.kind(), of.text()) {
        (_, "bool") => "false".into(),
        (_, "string") => r#""""#.into(),
        (_, name) if is_number(name) => "0".into(),
        (_, "error" | "any")
        | ("pointer_type" | "slice_type" | "map_type" | "function_type" | "interface_type", _) => {
            "nil".into()
        }
        (_, name) => format!("*new({name})"),
    }
}

fn other_than_zero(of: Syntax) -> String {
    match of.text() {
        "bool" => "true".into(),
        "string" => r#""XX""#.into(),
        // The only error that can be made without an import.
        "error" => "struct{ error }{}".into(),
        name if is_number(name) => "1".into(),
        name if of.kind() == "slice_type" => format!("make({name}, 1)"),
        _ => zero(of),
    }
}
