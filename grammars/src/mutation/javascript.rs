use super::switch::{COPY, GUARD, Switch};
use super::{
    Dialect, Edit, Operator, Outline, Probes, STATEMENT, Scope, Site, early_returns, stand_in,
};
use crate::concrete::Syntax;
use crate::languages::javascript::grammar_for;
use crate::parser::Grammar;

const FUNCTIONS: &[&str] = &[
    "function_declaration",
    "function_expression",
    "generator_function",
    "generator_function_declaration",
    "arrow_function",
    "method_definition",
];

pub(super) struct JavaScript {
    pub is_typed: bool,
}

impl JavaScript {
    /// `value`, in a form that a runner which checks types lets through.
    fn loose(&self, value: &str) -> String {
        if self.is_typed { format!("({value} as any)") } else { value.to_owned() }
    }
}

impl Dialect for JavaScript {
    fn grammar(&self, path: &str) -> &'static Grammar {
        grammar_for(path)
    }

    fn is_inert(&self, node: Syntax) -> bool {
        match node.kind() {
            "import_statement"
            | "type_annotation"
            | "type_arguments"
            | "type_parameters"
            | "literal_type"
            | "predefined_type"
            | "type_alias_declaration"
            | "interface_declaration"
            | "ambient_declaration" => true,
            "string" => matches!(node.role(), "source" | "key"),
            "expression_statement" => is_directive(node),
            // A compiler or a bundler reads the arguments of these, and needs them as they are.
            "call_expression" => matches!(
                node.field_text("function"),
                "require"
                    | "import"
                    | "import.meta.glob"
                    | "defineProps"
                    | "defineEmits"
                    | "defineOptions"
                    | "defineModel"
            ),
            // Negating these would start the program when it is imported.
            "if_statement" => {
                let condition = node.field_text("condition");
                ["require.main", "module.parent", "import.meta"]
                    .iter()
                    .any(|it| condition.contains(it))
            }
            _ => false,
        }
    }

    fn body<'a>(&self, node: Syntax<'a>) -> Option<Syntax<'a>> {
        let body = node.field("body").filter(|_| FUNCTIONS.contains(&node.kind()))?;
        (!is_block(body) || !body.children().all(is_directive)).then_some(body)
    }

    fn entry(&self, body: Syntax, _text: &str) -> Vec<Edit> {
        let span = body.span();
        match body.children().find(|it| !is_directive(*it)).filter(|_| is_block(body)) {
            Some(first) => vec![Edit::insert(first.span().start, format!("{STATEMENT}; "))],
            None => vec![
                Edit::insert(span.start, format!("({STATEMENT}, ")),
                Edit::insert(span.end, ")"),
            ],
        }
    }

    fn coarse(&self, function: Syntax, body: Syntax, scope: &Scope) -> Vec<(Operator, Edit)> {
        let (blank, fixed) =
            (self.loose("undefined"), self.loose(&stand_in::of(function, body, self)));
        if !is_block(body) {
            // After an arrow, a brace would open a block.
            let fixed = if fixed.starts_with('{') { format!("({fixed})") } else { fixed };
            return vec![
                (Operator::EmptyBody, Edit::replace(body, blank)),
                (Operator::FixedReturn, Edit::replace(body, fixed)),
            ];
        }
        // TypeScript stops narrowing types in code that it knows to be unreachable.
        let guard = if self.is_typed { "if (1) " } else { "" };
        let gives_value = body.descendants().any(|it| self.returned(it, function).is_some());
        let empty =
            if gives_value { format!("{guard}return {blank}") } else { format!("{guard}return") };
        early_returns(scope, &empty, gives_value.then(|| format!("{guard}return {fixed}")))
    }

    fn returned<'a>(&self, node: Syntax<'a>, function: Syntax) -> Option<(Syntax<'a>, String)> {
        let value = node
            .first()
            .filter(|it| node.kind() == "return_statement" && it.text() != "undefined")?;
        Some((value, self.loose(stand_in::zero(function, value).unwrap_or("undefined"))))
    }

    fn without_effect(&self, statement: Syntax, part: Syntax) -> Option<Edit> {
        let is_call = part.span().start == statement.span().start;
        Some(Edit::replace(
            part,
            if is_call { "void 0".to_owned() } else { self.loose("undefined") },
        ))
    }

    fn harmless(&self, node: Syntax) -> Option<Edit> {
        let first =
            self.body(node).filter(|it| is_block(*it))?.children().find(|it| !is_directive(*it))?;
        Some(Edit::insert(first.span().start, "void 0; "))
    }

    fn can_trace(&self, _function: Option<Syntax>) -> bool {
        true
    }

    fn switch(&self, site: &Site) -> Option<Switch> {
        let is_name = matches!(site.node().role(), "key" | "name" | "property" | "alias");
        let is_literal_only = site.parent().kind() == "jsx_attribute"
            || site.path.iter().any(|it| it.kind() == "enum_declaration");
        if (is_name || is_literal_only) && !site.operator.is_coarse() {
            return None;
        }
        // Svelte wants `$state(..)` and `$effect(..)` to stand just where they do.
        if site.edit.span.of(site.text).starts_with('$')
            && !site.operator.is_coarse()
            && site.operator <= Operator::DropAssignment
        {
            return None;
        }
        let host = site.expression();
        if host.start == host.end {
            return Some(Switch::before(host.start, format!("if ({GUARD}) {COPY}")));
        }
        // A bracket would continue a line before it that has no semicolon.
        let starts_statement =
            |it: &Syntax| it.kind() == "expression_statement" && it.span().start == host.start;
        let lead = if site.path.iter().any(starts_statement) { "void 0, " } else { "" };
        // `never` leaves the type that other files see as it was.
        let cast = if self.is_typed { " as never" } else { "" };
        Some(match site.operator {
            Operator::NegateCondition => {
                Switch::expression(host, format!("{lead}({GUARD} === !("), "))")
            }
            _ => Switch::expression(host, format!("{lead}({GUARD} ? ({COPY}){cast} : ("), "))"),
        })
    }

    fn guard(&self, probe: usize, _probes: Probes) -> String {
        format!("globalThis.process.goesredOn({probe}, globalThis)")
    }

    fn discarding(&self, guard: &str) -> String {
        format!("void {guard}")
    }

    /// A runner that checks types would object that a switch narrows none.
    fn support(&self, outline: &Outline, _probes: Probes) -> Vec<Edit> {
        let code = outline.text.trim_start_matches('\u{feff}');
        let code =
            if code.starts_with("#!") { code.split_once('\n').unwrap_or_default().1 } else { code };
        let start = (outline.text.len() - code.len()) as u32;
        Vec::from_iter(
            (self.is_typed && !outline.is_component)
                .then(|| Edit::insert(start, "// @ts-nocheck\n")),
        )
    }
}

fn is_block(body: Syntax) -> bool {
    body.kind() == "statement_block"
}

/// Such as `"use strict"`, which must stay first.
fn is_directive(statement: Syntax) -> bool {
    statement.kind() == "expression_statement"
        && statement.children().all(|it| it.kind() == "string")
}
