use super::switch::{COPY, GUARD, Switch};
use super::{Dialect, Edit, Operator, Probes, STATEMENT, Scope, Site, early_returns, stand_in};
use crate::concrete::Syntax;
use crate::languages::python::GRAMMAR;
use crate::parser::Grammar;

/// Each switch adds brackets, and Python's parser takes only 200 levels of them.
const DEEPEST_SWITCH: usize = 50;

pub(super) struct Python;

impl Dialect for Python {
    fn grammar(&self, _path: &str) -> &'static Grammar {
        &GRAMMAR
    }

    fn is_inert(&self, node: Syntax) -> bool {
        match node.kind() {
            "import_statement" | "import_from_statement" | "type" => true,
            "expression_statement" => is_documentation(node),
            "assignment" => matches!(node.field_text("left"), "__all__" | "__slots__"),
            // Negating the first would start the program when it is imported.
            "if_statement" => {
                let condition = node.field_text("condition");
                condition.contains("__name__") && condition.contains("__main__")
                    || condition.ends_with("TYPE_CHECKING")
            }
            _ => false,
        }
    }

    fn body<'a>(&self, node: Syntax<'a>) -> Option<Syntax<'a>> {
        let body = node.field("body").filter(|_| node.kind() == "function_definition")?;
        let does_nothing = |it: Syntax| is_documentation(it) || matches!(it.text(), "pass" | "...");
        (!body.children().all(does_nothing)).then_some(body)
    }

    fn entry(&self, body: Syntax, text: &str) -> Vec<Edit> {
        let start = body.children().find(|it| !is_documentation(*it)).unwrap_or(body).span().start;
        let before = text[..start as usize].rsplit('\n').next().unwrap_or_default();
        let separator = if before.trim().is_empty() { format!("\n{before}") } else { "; ".into() };
        vec![Edit::insert(start, format!("{STATEMENT}{separator}"))]
    }

    fn coarse(&self, function: Syntax, body: Syntax, scope: &Scope) -> Vec<(Operator, Edit)> {
        let gives_value = body.descendants().any(|it| returned_value(it).is_some());
        let fixed = gives_value.then(|| format!("return {}", stand_in::of(function, body, self)));
        early_returns(scope, "return", fixed)
    }

    fn returned<'a>(&self, node: Syntax<'a>, function: Syntax) -> Option<(Syntax<'a>, String)> {
        let value = returned_value(node).filter(|value| value.kind() != "none")?;
        Some((value, stand_in::zero(function, value).unwrap_or("None").into()))
    }

    fn without_effect(&self, statement: Syntax, part: Syntax) -> Option<Edit> {
        // Without its `yield`, a generator would be a plain function.
        let is_needed = statement.children().count() > 1 || part.kind() == "yield";
        (!is_needed).then(|| Edit::replace(part, "None"))
    }

    fn negated(&self, condition: &str) -> String {
        format!("not ({condition})")
    }

    fn harmless(&self, node: Syntax) -> Option<Edit> {
        let is_simple = matches!(node.kind(), "return_statement" | "expression_statement");
        is_simple.then(|| Edit::insert(node.span().start, "pass; "))
    }

    fn line_comment(&self) -> &'static str {
        "#"
    }

    fn can_trace(&self, _function: Option<Syntax>) -> bool {
        true
    }

    fn switch(&self, site: &Site) -> Option<Switch> {
        // A pattern takes literals, and no expression.
        if site.path.len() > DEEPEST_SWITCH
            || site.path.iter().any(|it| it.kind() == "case_pattern")
        {
            return None;
        }
        let choice = |host| Switch::expression(host, format!("(({COPY}) if {GUARD} else ("), "))");
        match site.operator {
            // Only a simple statement can follow a colon or a semicolon.
            Operator::EmptyBody | Operator::FixedReturn => (site.edit.text.contains('\n'))
                .then(|| Switch::before(site.edit.span.start, format!("if {GUARD}: {COPY}"))),
            Operator::NegateCondition => {
                Some(Switch::expression(site.edit.span, format!("({GUARD} == (not ("), ")))"))
            }
            Operator::SwapArithmetic if site.node().kind() == "augmented_assignment" => {
                let host = site.node().span();
                let indent = site.text[..host.start as usize].rsplit('\n').next()?;
                let rest = site.text[host.end as usize..].trim_start_matches([' ', '\t']);
                (indent.trim().is_empty() && !rest.starts_with(';')).then(|| {
                    Switch::statement(host, format!("if {GUARD}: {COPY}\n{indent}else: "), "")
                })
            }
            Operator::ChangeString if site.parent().kind() == "concatenated_string" => {
                Some(choice(site.parent().span()))
            }
            _ => Some(choice(site.expression())),
        }
    }

    fn guard(&self, probe: usize, _probes: Probes) -> String {
        format!("_goesred_on({probe})")
    }
}

fn is_documentation(statement: Syntax) -> bool {
    statement.kind() == "expression_statement"
        && statement.children().all(|it| matches!(it.kind(), "string" | "concatenated_string"))
}

fn returned_value(node: Syntax) -> Option<Syntax> {
    node.first().filter(|_| node.kind() == "return_statement")
}
