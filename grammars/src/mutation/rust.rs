use super::{Dialect, Edit, Operator, Scope, Tracing, early_returns};
use crate::concrete::Syntax;
use crate::languages::rust::GRAMMAR;
use crate::parser::Grammar;

pub(super) struct Rust;

impl Dialect for Rust {
    fn grammar(&self, _path: &str) -> &'static Grammar {
        &GRAMMAR
    }

    fn is_inert(&self, node: Syntax) -> bool {
        match node.kind() {
            "attribute_item"
            | "inner_attribute_item"
            | "use_declaration"
            | "macro_definition"
            | "extern_modifier"
            | "array_type"
            | "type_arguments" => true,
            // Any other macro may declare tests, or give its tokens a meaning of its own.
            "macro_invocation" => node.field_text("macro") != "vec",
            // The 0 of `pair.0`.
            "integer_literal" => node.role() == "field",
            _ => false,
        }
    }

    fn marks_test(&self, node: Syntax) -> bool {
        if !node.kind().ends_with("attribute_item") {
            return false;
        }
        let is_word = |it: char| it.is_alphanumeric() || matches!(it, '_' | '"' | '-');
        let text = node.text();
        let path = text.split(['(', '=']).next().unwrap_or_default();
        let name = path.rsplit(|it| !is_word(it)).find(|it| !it.is_empty()).unwrap_or_default();
        match name {
            "cfg" => {
                text.split(|it| !is_word(it)).any(|it| it == "test")
                    && !["not(test", "any("].iter().any(|it| text.contains(it))
            }
            _ => name.ends_with("test") || matches!(name, "test_case" | "fixture" | "bench"),
        }
    }

    fn body<'a>(&self, node: Syntax<'a>) -> Option<Syntax<'a>> {
        node.field("body").filter(|body| node.kind() == "function_item" && body.first().is_some())
    }

    fn coarse(&self, function: Syntax, _body: Syntax, scope: &Scope) -> Vec<(Operator, Edit)> {
        // Without the `if`, a crate that denies unreachable code would not build.
        let returning = |value: &str| format!("if true {{ return {value} }}");
        match function.field_text("return_type") {
            "!" => Vec::new(),
            "" => early_returns(scope, "if true { return }", None),
            name => {
                let (blank, other) = values(name);
                early_returns(scope, &returning(blank), other.map(returning))
            }
        }
    }

    fn returned<'a>(&self, node: Syntax<'a>, function: Syntax<'a>) -> Option<(Syntax<'a>, String)> {
        let value = match node.kind() {
            "return_expression" => node.first()?,
            "block" if function.field("body")?.span() == node.span() => {
                node.children().last().filter(|it| !it.text().ends_with([';', '}']))?
            }
            _ => return None,
        };
        // Panics are told from failed checks by their line, so no line may move.
        let line_breaks = "\n".repeat(value.text().matches('\n').count());
        Some((value, format!("{}{line_breaks}", values(function.field("return_type")?.text()).0)))
    }

    fn harmless(&self, node: Syntax) -> Option<Edit> {
        let first = self.body(node)?.first().filter(|it| it.kind() != "inner_attribute_item")?;
        Some(Edit::insert(first.span().start, "let _ = 0; "))
    }

    fn can_trace(&self, function: Option<Syntax>) -> bool {
        function.is_some_and(|function| {
            let is_constant =
                function.child("function_modifiers").is_some_and(|it| it.has("const"));
            !is_constant && !function.field("body").is_some_and(|it| it.has("inner_attribute_item"))
        })
    }

    fn trace_statement(&self, scope: usize, tracing: &Tracing) -> String {
        // This asks nothing of the crate around it, which may be `no_std` and of any edition.
        format!(
            "#[allow(warnings, unused_extern_crates, unused_qualifications)] {{ extern crate std; \
             static REACHED: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false); \
             if !REACHED.swap(true, std::sync::atomic::Ordering::Relaxed) {{ \
             let _ = std::fs::OpenOptions::new().append(true).create(true).open({:?})\
             .and_then(|mut file| std::io::Write::write_all(&mut file, b\"{}\\n\")); }} }}",
            tracing.trace,
            tracing.first + scope
        )
    }
}

/// A blank value of the type with this name and, if one is known, another.
fn values(name: &str) -> (&'static str, Option<&'static str>) {
    let outer = name.split('<').next().unwrap_or_default();
    let is_integer =
        name.strip_prefix(['i', 'u']).is_some_and(|it| it == "size" || it.parse::<u8>().is_ok());
    match outer {
        "bool" => ("false", Some("true")),
        "f32" | "f64" => ("0.0", Some("1.0")),
        _ if is_integer => ("0", Some("1")),
        "String" | "&str" | "&'static str" => (r#""".into()"#, Some(r#""XX".into()"#)),
        "Option" => ("None", Some("Some(Default::default())")),
        "Vec" => ("Vec::new()", Some("Vec::from([Default::default()])")),
        _ if outer.ends_with("Result") => ("Ok(Default::default())", None),
        _ => ("Default::default()", None),
    }
}
