use super::{Dialect, Edit, Operator, Outline, Scope, Tracing, early_returns};
use crate::concrete::Syntax;
use crate::languages::go::GRAMMAR;
use crate::parser::Grammar;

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

    fn trace_statement(&self, scope: usize, tracing: &Tracing) -> String {
        format!("goesredReach{}({scope})", tracing.first)
    }

    fn trace_support(&self, outline: &Outline, tracing: &Tracing) -> Vec<Edit> {
        let Tracing { first, count, trace } = tracing;
        let imports =
            r#"; import (goesredOs "os"; goesredText "strconv"; goesredAtomic "sync/atomic")"#;
        let recorder = format!(
            r#"
var goesredReached{first} [{count}]uint32

func goesredReach{first}(scope int) {{
	if goesredAtomic.CompareAndSwapUint32(&goesredReached{first}[scope], 0, 1) {{
		file, _ := goesredOs.OpenFile({trace:?}, goesredOs.O_APPEND|goesredOs.O_CREATE|goesredOs.O_WRONLY, 0600)
		file.WriteString(goesredText.Itoa({first}+scope) + "\n")
		file.Close()
	}}
}}
"#
        );
        vec![
            Edit::insert(outline.header_end, imports),
            Edit::insert(outline.text.len() as u32, recorder),
        ]
    }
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
