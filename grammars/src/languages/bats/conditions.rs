//! Commands whose status is looked at, and ends nothing.

use super::commands::{Position, statements};
use crate::concrete::Syntax;
use crate::tree::*;

/// A command as a value, which is true if it succeeds.
pub(super) fn status(node: Syntax) -> Node {
    let kind = match node.kind() {
        "command" => call(node),
        "test_command" => {
            return node.first().map(|inner| condition(inner, node.has("[["))).unwrap_or_default();
        }
        "negated_command" => {
            Kind::operator(Operator::Not, Vec::from_iter(node.first().map(status)))
        }
        "list" => Kind::operator(
            if node.has("&&") { Operator::And } else { Operator::Or },
            node.children().map(status).collect(),
        ),
        "pipeline" => Kind::Opaque(node.children().map(status).collect()),
        "redirected_statement" => return node.field("body").map(status).unwrap_or_default(),
        "compound_statement" if node.has("((") => {
            Kind::operator(Operator::Test, vec![node.opaque().at(node.span())])
        }
        "compound_statement" | "subshell" => {
            Kind::Opaque(statements(node.children(), Position::Inner))
        }
        _ => return node.lower(),
    };
    kind.at(node.span())
}

pub(super) fn call(command: Syntax) -> Kind {
    let callee = match command.field("name") {
        Some(name) if name.has("word") => name.name().at(name.span()),
        name => Kind::Opaque(Vec::from_iter(name.map(Syntax::lower))).at(command.span()),
    };
    let arguments = command.fields("argument").map(|argument| argument.lower().into());
    Kind::call(callee, arguments.collect(), CallStyle::Plain)
}

/// The grammar gives the `!` of a whole pipeline to its first stage.
pub(super) fn is_negated(node: Syntax) -> bool {
    node.kind() == "negated_command"
        || (node.kind() == "pipeline" && node.first().is_some_and(is_negated))
}

/// Whether a command does nothing but answer.
pub(super) fn is_question(node: Syntax) -> bool {
    match node.kind() {
        "test_command" => true,
        "command" => {
            matches!(node.field_text("name"), "test" | "grep" | "egrep" | "fgrep" | "cmp" | "diff")
        }
        "pipeline" | "negated_command" => node.children().last().is_some_and(is_question),
        "redirected_statement" => node.field("body").is_some_and(is_question),
        _ => false,
    }
}

/// What stands between the brackets of `[ … ]` or `[[ … ]]`.
fn condition(node: Syntax, has_patterns: bool) -> Node {
    let span = node.span();
    let operands = || node.children().filter(|part| part.role() != "operator");
    let kind = match (node.kind(), node.field_text("operator")) {
        ("parenthesized_expression", _) => {
            return node.first().map(|inner| condition(inner, has_patterns)).unwrap_or_default();
        }
        ("unary_expression", "!") => Kind::operator(
            Operator::Not,
            operands().map(|part| condition(part, has_patterns)).collect(),
        ),
        ("binary_expression", symbol @ ("&&" | "||")) => Kind::operator(
            Operator::from_symbol(symbol),
            operands().map(|part| condition(part, has_patterns)).collect(),
        ),
        ("binary_expression", symbol) => {
            let is_pattern = has_patterns && node.field_text("right").contains(['*', '?', '[']);
            let operator = match symbol {
                "=" | "==" | "-eq" if !is_pattern => Operator::Equal,
                "!=" | "-ne" if !is_pattern => Operator::NotEqual,
                "-lt" => Operator::Less,
                "-le" => Operator::LessOrEqual,
                "-gt" => Operator::Greater,
                "-ge" => Operator::GreaterOrEqual,
                _ => Operator::Test,
            };
            Kind::operator(operator, operands().map(operand).collect())
        }
        // `-f file` asks the disk, whatever its operand is.
        ("unary_expression", _) => {
            let world = Kind::Opaque(Vec::new()).at(span);
            Kind::operator(Operator::Test, operands().map(Syntax::lower).chain([world]).collect())
        }
        // A lone word is true unless it is empty, and `"$a"="$b"` is one word.
        ("concatenation", _) if node.children().any(|part| part.kind() == "word") => {
            Kind::text(node.text())
        }
        _ => return node.lower(),
    };
    kind.at(span)
}

/// The grammar nests `a -eq 1 -a b -eq 2` in any order, so such an operand is not followed.
fn operand(node: Syntax) -> Node {
    match node.kind() {
        "number" => Kind::number(node.text()).at(node.span()),
        kind if kind.ends_with("_expression") => Kind::Opaque(Vec::new()).at(node.span()),
        _ => node.lower(),
    }
}
