use super::switch::{COPY, GUARD, Switch};
use super::{Dialect, Edit, Operator, Outline, Probes, Scope, Site, early_returns};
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

    fn coarse(&self, function: Syntax, body: Syntax, scope: &Scope) -> Vec<(Operator, Edit)> {
        // Without the `if`, a crate that denies unreachable code would not build.
        let returning = |value: &str| format!("if true {{ return {value} }}");
        match function.field_text("return_type") {
            "!" => Vec::new(),
            "" => early_returns(scope, "if true { return }", None),
            name => {
                let (blank, other) = match variants(name, body) {
                    Some([first, last]) => (first, Some(last)),
                    None => (values(name).0.to_owned(), values(name).1),
                };
                early_returns(scope, &returning(&blank), other.as_deref().map(returning))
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
            !is_constant(function)
                && !function.field("body").is_some_and(|it| it.has("inner_attribute_item"))
        })
    }

    fn switch(&self, site: &Site) -> Option<Switch> {
        let host = site.expression();
        let is_evaluated_early = |it: &Syntax| {
            matches!(
                it.kind(),
                "source_file" | "const_item" | "static_item" | "const_block" | "enum_item"
            ) || it.role() == "length"
                || (it.kind().ends_with("_pattern") && it.kind() != "match_pattern")
        };
        let is_pattern = site.path.windows(2).any(|pair| match pair[0].kind() {
            "match_pattern" => pair[1].role() != "condition",
            _ => pair[1].role() == "pattern" && pair[1].kind() != "match_pattern",
        });
        // In a macro, the 0 of `pair.0` is a token like any other.
        let before = &site.text[..host.start as usize];
        let is_field = before.ends_with('.') && !before.ends_with("..");
        if is_pattern || is_field || site.path.iter().any(is_evaluated_early) {
            return None;
        }
        let leaving = format!("if {GUARD} {{ return {COPY} }};");
        match site.operator {
            Operator::EmptyBody | Operator::FixedReturn => {
                Some(Switch::before(host.start, format!(" if {GUARD} {{{COPY}}};")))
            }
            // The value stays where it is, with its coercions and the lives of its temporaries.
            Operator::DropReturn if site.node().kind() == "block" => {
                Some(Switch::before(host.start, leaving + " "))
            }
            Operator::DropReturn => Some(Switch::expression(host, format!("{{ {leaving} "), " }")),
            Operator::DropCall | Operator::DropAssignment => Some(site.skipping()),
            Operator::NegateCondition => {
                Some(Switch::expression(host, format!("({GUARD} != ("), "))"))
            }
            _ => {
                // The copy goes on one line.
                let code = host.of(site.text);
                let needs_lines =
                    code.contains('\n') && (code.contains("//") || code.contains('"'));
                let open = format!("(if {GUARD} {{ {COPY} }} else {{ ");
                (!needs_lines).then(|| Switch::expression(host, open, " })"))
            }
        }
    }

    fn is_unviable(&self, function: Syntax, edit: &Edit) -> bool {
        let calls_trait =
            ["Default::default()", "\".into()"].iter().any(|it| edit.text.contains(it));
        is_constant(function) && calls_trait
    }

    fn guard(&self, probe: usize, probes: Probes) -> String {
        format!("goesred_on_{}({probe})", probes.first)
    }

    /// Each module gets the guard, which asks nothing of the crate around it: that may be
    /// `no_std`, and of any edition.
    fn support(&self, outline: &Outline, Probes { first, trace }: Probes) -> Vec<Edit> {
        const ALLOW: &str = "#[allow(warnings, unused, unused_results, unused_qualifications, unused_extern_crates)] ";
        let guard = include_str!("guards/rust.txt")
            .replace(['\r', '\n'], " ")
            .replace("$FIRST", &first.to_string())
            .replace("$COUNT", &outline.probes().to_string())
            .replace("$MARK", super::TRACE_MARK)
            .replace("$TRACE", &format!("{trace:?}"));
        let functions = outline.scopes.iter().filter(|it| it.is_traced);
        let mut edits: Vec<Edit> = functions.map(|it| Edit::insert(it.span.start, ALLOW)).collect();
        if !edits.is_empty() {
            edits.extend(
                outline.module_ends.iter().map(|at| Edit::insert(*at, format!("{ALLOW}{guard}"))),
            );
            edits.push(Edit::insert(outline.text.len() as u32, format!("\n{ALLOW}{guard}\n")));
        }
        edits
    }
}

fn is_constant(function: Syntax) -> bool {
    function.child("function_modifiers").is_some_and(|it| it.has("const"))
}

/// Two values of the type with this name, if it is an enum of which `body` names two variants with no
/// fields. Most enums have no default to return.
fn variants(name: &str, body: Syntax) -> Option<[String; 2]> {
    if let Some((outer, arguments)) = name.split_once('<') {
        let inner = arguments.split([',', '>']).next().filter(|_| outer.ends_with("Result"))?;
        return Some(variants(inner.trim(), body)?.map(|variant| format!("Ok({variant})")));
    }
    let is_variant = |node: &Syntax| {
        let variant = node.field_text("name");
        node.kind() == "scoped_identifier"
            && node.field_text("path") == name
            && !matches!(node.role(), "function" | "type")
            && variant.starts_with(char::is_uppercase)
            && variant.contains(char::is_lowercase)
    };
    let mut named = body.descendants().filter(is_variant).map(Syntax::text);
    let first = named.next()?;
    Some([first, named.filter(|other| *other != first).last()?].map(String::from))
}

/// A blank value of the type with this name and, if one is known, another.
fn values(name: &str) -> (&'static str, Option<String>) {
    let (outer, arguments) = name.split_once('<').unwrap_or((name, ""));
    let is_integer = name
        .strip_prefix(['i', 'u'])
        .is_some_and(|rest| rest == "size" || rest.parse::<u8>().is_ok());
    let (blank, other) = match outer {
        "bool" => ("false", "true"),
        "f32" | "f64" => ("0.0", "1.0"),
        _ if is_integer => ("0", "1"),
        "String" | "&str" | "&'static str" => (r#""".into()"#, r#""XX".into()"#),
        "Option" => ("None", "Some(Default::default())"),
        "Vec" => ("Vec::new()", "Vec::from([Default::default()])"),
        _ if outer.ends_with("Result") => {
            // The value of `Result<Vec<Row>, Error>` is told by its start.
            let value = arguments.split([',', '>']).next().unwrap_or_default().trim();
            let other = values(value).1.map(|other| format!("Ok({other})"));
            return ("Ok(Default::default())", other);
        }
        _ => return ("Default::default()", None),
    };
    (blank, Some(other.to_owned()))
}
