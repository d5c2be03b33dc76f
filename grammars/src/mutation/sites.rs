//! One walk that finds a file's functions and sites. The four grammars name most things alike.

use super::{
    Binding, BindingKind, Edit, Mutant, Operator, Outline, STATEMENT, Scope, Site, statements,
};
use crate::concrete::Syntax;
use crate::{Language, Span};

const OPERATIONS: &[&str] = &[
    "binary_expression",
    "binary_operator",
    "comparison_operator",
    "augmented_assignment",
    "augmented_assignment_expression",
    "assignment_statement",
    "compound_assignment_expr",
];
const STRINGS: &[&str] = &["string", "interpreted_string_literal", "string_literal"];
const VALUE_DEFINITIONS: &[&str] = &[
    "assignment",
    "assignment_expression",
    "variable_declarator",
    "field_definition",
    "public_field_definition",
    "const_spec",
    "var_spec",
    "const_item",
    "static_item",
];
const TYPE_DEFINITIONS: &[&str] =
    &["class_definition", "class_declaration", "enum_declaration", "enum_item"];
/// Nodes in which a space is content.
const VERBATIM: &[&str] = &["raw_string_literal", "template_string", "regex", "char_literal"];

pub(super) fn find(language: Language, root: Syntax, text: &str) -> Outline {
    let dialect = super::dialect(language).expect("the language has mutants");
    let end = text.len() as u32;
    // Code at the end of a module runs when it is imported, and disturbs no header.
    let entry = vec![Edit::insert(end, format!("\n{STATEMENT}\n"))];
    let outline = Outline {
        text: text.to_owned(),
        scopes: vec![Scope {
            name: String::new(),
            span: root.span(),
            is_traced: dialect.can_trace(None),
            entry,
        }],
        mutants: Vec::new(),
        bindings: Vec::new(),
        code_lines: Vec::new(),
        code_end: end,
        is_component: false,
        test_lines: Vec::new(),
        test_modules: Vec::new(),
        harmless: Vec::new(),
        module_ends: Vec::new(),
        header_end: root.child("package_clause").map_or(0, |it| it.span().end),
        language,
    };
    let mut walk = Walk { outline, lines: crate::Lines::of(text), text, path: Vec::new() };
    walk.visit(
        root,
        Place { scope: 0, binding: None, function: None, depth: 0, is_verbatim: false, label: "" },
    );
    let comment = format!("\n{} A harmless edit.\n", dialect.line_comment());
    walk.outline.harmless.push(Edit::insert(end, comment));
    walk.outline.harmless.sort_by_key(|it| it.span.start);
    walk.outline.code_lines.sort_unstable();
    walk.outline.code_lines.dedup();
    walk.outline
}

struct Walk<'a> {
    outline: Outline,
    lines: crate::Lines,
    text: &'a str,
    /// From the root to the node that is being visited.
    path: Vec<Syntax<'a>>,
}

#[derive(Clone, Copy)]
struct Place<'a> {
    scope: usize,
    binding: Option<usize>,
    function: Option<Syntax<'a>>,
    /// Where `function` is in the walk's path.
    depth: usize,
    is_verbatim: bool,
    /// The name that the parent gives to an anonymous function.
    label: &'a str,
}

impl<'a> Walk<'a> {
    fn line(&self, offset: u32) -> u32 {
        self.lines.line(offset)
    }

    fn visit(&mut self, node: Syntax<'a>, mut place: Place<'a>) {
        let dialect = self.outline.dialect();
        if node.kind() == "ERROR" || dialect.is_inert(node) || statements::is_logging(node) {
            return;
        }
        self.path.push(node);
        if node.kind() == "mod_item" {
            self.outline.module_ends.extend(node.field("body").map(|it| it.span().end - 1));
        }
        if place.function.is_none() {
            place.binding = self.add_binding(node, place).or(place.binding);
        }
        if node.is_named()
            && node.first().is_none()
            && !node.kind().starts_with("package")
            && node.kind() != "jsx_text"
        {
            self.outline.code_lines.push(self.line(node.span().start));
        }
        if node.is_named() && !node.has_error() {
            for (operator, edit) in self.changes(node, place) {
                self.add(operator, edit.span.start, edit, place);
            }
            self.outline.harmless.extend(dialect.harmless(node));
        }
        place.is_verbatim |= is_string(node) || VERBATIM.contains(&node.kind());
        // Vite takes the length of `export default` for granted.
        let keeps_gaps = node.kind().starts_with("jsx") || node.kind() == "export_statement";
        if !place.is_verbatim && !keeps_gaps {
            self.widen_gaps(node);
        }
        let inside = dialect
            .body(node)
            .filter(|_| !node.has_error())
            .map(|body| self.add_function(node, body, place));
        let label = ["name", "left", "key"].into_iter().find_map(|it| node.field(it));
        place.label = label.map_or("", Syntax::text);

        let mut is_test = false;
        for child in node.children() {
            is_test |= dialect.marks_test(child);
            match inside {
                _ if is_test => is_test = self.skip_test_code(child, node),
                Some(inside) if child.role() == "body" => self.visit(child, inside),
                _ => self.visit(child, place),
            }
        }
        self.path.pop();
    }

    /// Gives its index, if the node defines a name.
    fn add_binding(&mut self, node: Syntax, place: Place) -> Option<usize> {
        let defined = node.field("definition").unwrap_or(node);
        let outer = place.binding.map(|index| self.outline.bindings[index].kind);
        let kind = match defined.kind() {
            kind if TYPE_DEFINITIONS.contains(&kind)
                || self.outline.dialect().body(defined).is_some() =>
            {
                BindingKind::Definition
            }
            kind if !VALUE_DEFINITIONS.contains(&kind) => return None,
            _ if outer == Some(BindingKind::Definition) => BindingKind::Field,
            _ => BindingKind::Value,
        };
        let target =
            ["name", "left", "property"].into_iter().find_map(|role| defined.field(role))?;
        let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
        let name = target.text().rsplit(|character| !is_in_word(character)).next()?;
        // `const { a, b } = ..` and `module.exports = ..` have no one name.
        if name.is_empty() || name == "exports" {
            return None;
        }
        self.outline.bindings.push(Binding { name: name.to_owned(), span: node.span(), kind });
        Some(self.outline.bindings.len() - 1)
    }

    /// Records test code, and says whether the next sibling is test code too.
    fn skip_test_code(&mut self, node: Syntax, parent: Syntax) -> bool {
        let Span { start, end } = node.span();
        self.outline.test_lines.push(self.line(start)..=self.line(end));
        if node.kind() == "mod_item" && node.field("body").is_none() {
            self.outline.test_modules.push(node.field_text("name").to_owned());
        }
        let marks_parent = |it| self.outline.dialect().marks_test(it);
        node.kind() == "attribute_item"
            || parent.children_of_kind("inner_attribute_item").any(marks_parent)
    }

    /// Gives the place inside it.
    fn add_function(&mut self, function: Syntax<'a>, body: Syntax, place: Place<'a>) -> Place<'a> {
        let dialect = self.outline.dialect();
        let scope = Scope {
            name: function.field("name").map_or(place.label, Syntax::text).to_owned(),
            span: function.span(),
            is_traced: dialect.can_trace(Some(function)),
            entry: dialect.entry(body, self.text),
        };
        let inside = Place {
            scope: self.outline.scopes.len(),
            function: Some(function),
            depth: self.path.len() - 1,
            ..place
        };
        let coarse = dialect.coarse(function, body, &scope);
        self.outline.scopes.push(scope);
        for (operator, edit) in coarse {
            self.add(operator, function.span().start, edit, inside);
        }
        inside
    }

    fn add(&mut self, operator: Operator, at: u32, edit: Edit, place: Place) {
        if edit.span.of(self.text).trim() == edit.text.trim() {
            return;
        }
        let (dialect, scope) = (self.outline.dialect(), place.scope);
        let site = Site { operator, edit: &edit, path: &self.path[place.depth..], text: self.text };
        let runs_late = place.function.is_none() || self.outline.scopes[scope].is_traced;
        let switch = runs_late.then(|| dialect.switch(&site));
        let switch = switch.flatten().filter(|it| it.is_small(&edit));
        let is_unviable = place.function.is_some_and(|it| dialect.is_unviable(it, &edit));
        let line = self.line(at);
        let binding = place.binding.filter(|_| place.function.is_none());
        self.outline.mutants.push(Mutant {
            operator,
            line,
            scope,
            binding,
            edit,
            switch,
            is_unviable,
        });
    }

    /// The fine mutants whose site is this node.
    fn changes(&self, node: Syntax, place: Place) -> Vec<(Operator, Edit)> {
        let dialect = self.outline.dialect();
        let mut changes = Vec::new();
        if let Some((value, blank)) = place.function.and_then(|it| dialect.returned(node, it)) {
            changes.push((Operator::DropReturn, Edit::replace(value, blank)));
        }
        if let Some(condition) = condition(node) {
            let negated = Edit::replace(condition, dialect.negated(condition.text()));
            changes.push((Operator::NegateCondition, negated));
        }
        if OPERATIONS.contains(&node.kind()) {
            let joins_text = node.children().any(is_string);
            // Only Python's `in` has an opposite.
            let is_swappable =
                |it: &Syntax| it.kind() != "in" || node.kind() == "comparison_operator";
            let swaps = node.tokens().filter(is_swappable).filter_map(|token| {
                swapped(token.kind()).map(|(operator, new)| (operator, Edit::replace(token, new)))
            });
            changes.extend(swaps.filter(|it| !(joins_text && it.0 == Operator::SwapArithmetic)));
        }
        let parent = self.path[self.path.len().saturating_sub(2)];
        // Go also has statements in the heading of an `if` or a `for`.
        let is_in_heading =
            matches!(node.role(), "initializer" | "update" | "condition" | "communication");
        if place.function.is_some() && !is_in_heading && parent.kind() != "labeled_statement" {
            changes.extend(statements::dropped(node, dialect));
        }
        // A bracket at the start of a JavaScript statement would continue the line before it.
        let starts_statement = |outer: &Syntax| {
            outer.kind() == "expression_statement" && outer.span().start == node.span().start
        };
        changes.extend(
            statements::swapped_logic(node).filter(|_| !self.path.iter().any(starts_statement)),
        );
        if place.function.is_none()
            && place.binding.is_some_and(|at| self.outline.bindings[at].kind == BindingKind::Field)
        {
            changes.extend(statements::changed_default(node));
        }
        changes.extend(changed_literal(node, place.function.is_none()));
        changes
    }

    fn widen_gaps(&mut self, node: Syntax) {
        for (left, right) in node.tokens().zip(node.tokens().skip(1)) {
            let gap = Span { start: left.span().end, end: right.span().start };
            let is_bracketed = left.kind() == "(" && gap.start == gap.end;
            if is_bracketed || gap.of(&self.outline.text) == " " {
                self.outline.harmless.push(Edit::insert(gap.start, " "));
            }
        }
    }
}

fn is_string(node: Syntax) -> bool {
    STRINGS.contains(&node.kind())
}

/// The condition of a branch or loop, if it is an expression that can be negated.
fn condition(node: Syntax) -> Option<Syntax> {
    let condition = match node.kind() {
        "conditional_expression" => node.children().nth(1),
        "if_clause" => node.first(),
        _ => node.field("condition"),
    }?;
    let condition = match condition.kind() {
        "parenthesized_expression" | "expression_statement" => condition.first()?,
        _ => condition,
    };
    let binds = matches!(condition.kind(), "let_condition" | "let_chain" | "empty_statement");
    (condition.is_named() && !binds).then_some(condition)
}

fn swapped(symbol: &str) -> Option<(Operator, &'static str)> {
    const PAIRS: &[(Operator, &str, &str)] = &[
        (Operator::FlipEq, "==", "!="),
        (Operator::FlipEq, "===", "!=="),
        (Operator::FlipEq, "is", "is not"),
        (Operator::FlipEq, "in", "not in"),
        (Operator::ShiftBoundary, "<", "<="),
        (Operator::ShiftBoundary, ">", ">="),
        (Operator::SwapArithmetic, "+", "-"),
        (Operator::SwapArithmetic, "+=", "-="),
        (Operator::SwapArithmetic, "*", "/"),
        (Operator::SwapArithmetic, "*=", "/="),
        (Operator::SwapArithmetic, "*", "//"),
        (Operator::SwapArithmetic, "*", "%"),
    ];
    PAIRS.iter().find_map(|&(operator, one, other)| match symbol {
        _ if symbol == one => Some((operator, other)),
        _ if symbol == other => Some((operator, one)),
        _ => None,
    })
}

fn changed_literal(node: Syntax, is_outside_functions: bool) -> Option<(Operator, Edit)> {
    let text = node.text();
    let (operator, new) = match node.kind() {
        "integer" | "int_literal" | "integer_literal" | "number" => {
            (Operator::BumpInt, bumped(text)?)
        }
        "true" | "false" | "boolean_literal" => {
            let pairs =
                [("true", "false"), ("false", "true"), ("True", "False"), ("False", "True")];
            (Operator::FlipBool, pairs.iter().find(|it| it.0 == text)?.1.to_owned())
        }
        // Inside a function, the coarse mutants already take its strings away.
        _ if is_outside_functions => (Operator::ChangeString, changed_string(node)?),
        _ => return None,
    };
    Some((operator, Edit::replace(node, new)))
}

/// All of the text goes, since a test may look for any part of it.
fn changed_string(node: Syntax) -> Option<String> {
    // In ``css`..` `` the template is the call's arguments, which no switch can stand for.
    let is_template = node.kind() == "template_string" && node.role() != "arguments";
    if !is_string(node) && !is_template && node.kind() != "raw_string_literal" {
        return None;
    }
    let text = node.text();
    let start = text.find(['"', '\'', '`'])?;
    let is_triple = [r#"""""#, "'''"].iter().any(|quotes| text[start..].starts_with(quotes));
    let length = if is_triple && node.kind() == "string" { 3 } else { 1 };
    let (opening, quotes) = (&text[..start + length], &text[start..start + length]);
    let hashes = "#".repeat(opening.matches('#').count());
    // Rust's panics are told from failed checks by their line, so no line may move.
    let line_breaks = match node.kind() {
        "string_literal" | "raw_string_literal" => "\n".repeat(text.matches('\n').count()),
        _ => String::new(),
    };
    Some(format!("{opening}XX{line_breaks}{quotes}{hashes}"))
}

/// A decimal or hexadecimal integer plus one, with its type's suffix kept.
fn bumped(literal: &str) -> Option<String> {
    let hexadecimal = literal.strip_prefix("0x");
    let (rest, radix) = hexadecimal.map_or((literal, 10), |it| (it, 16));
    let end = rest.find(|it: char| !it.is_digit(radix) && it != '_').unwrap_or(rest.len());
    let (digits, suffix) = rest.split_at(end);
    let is_octal = radix == 10 && digits.len() > 1 && digits.starts_with('0');
    if is_octal || !(suffix.is_empty() || suffix.starts_with(['u', 'i', 'n'])) {
        return None;
    }
    let next = u128::from_str_radix(&digits.replace('_', ""), radix).ok()?.checked_add(1)?;
    Some(if radix == 16 { format!("{next:#x}{suffix}") } else { format!("{next}{suffix}") })
}
