//! The mutants of statements that are there for their effect, and of the operators of logic.

use super::{Dialect, Edit, Operator};
use crate::concrete::Syntax;

const CALLS: &[&str] = &["call", "call_expression"];
/// These stand around a call, as in `await save()` and `save()?`.
const WRAPPERS: &[&str] = &["await", "await_expression", "try_expression"];
const ASSIGNMENTS: &[&str] = &["assignment", "assignment_expression", "assignment_statement"];
/// The targets of an assignment that outlast their function, as in `self.total` and `totals[name]`.
const MEMBERS: &[&str] = &[
    "attribute",
    "subscript",
    "member_expression",
    "subscript_expression",
    "selector_expression",
    "index_expression",
    "field_expression",
];
/// Without one of these a program hangs or does not compile, which says nothing of its tests.
const INDISPENSABLE_CALLS: &[&str] = &[
    "super", "panic", "exit", "Exit", "abort", "Lock", "Unlock", "RLock", "RUnlock", "Done", "drop",
];
const LOGGERS: &[&str] = &["log", "logger", "logging", "slog", "klog", "console"];
const LOG_LEVELS: &[&str] =
    &["trace", "debug", "log", "print", "info", "warn", "error", "exception", "critical"];
/// A mutant of `and` repeats both sides, so this keeps a long chain from growing with its square.
const LONGEST_LOGIC_BYTES: usize = 500;

/// Whether it only writes to a log, as `self.logger.info(..)` and `log.Printf(..)` do.
pub(super) fn is_logging(node: Syntax) -> bool {
    let Some(callee) = callee(node) else { return false };
    let mut names =
        callee.rsplit('.').map(|name| name.trim_matches(['_', '#', '?']).to_lowercase());
    let (method, receiver) = (names.next().unwrap_or_default(), names.next().unwrap_or_default());
    LOGGERS.contains(&receiver.as_str()) && LOG_LEVELS.iter().any(|level| method.starts_with(level))
}

/// What a statement that is only a call calls.
fn callee<'a>(statement: Syntax<'a>) -> Option<&'a str> {
    let mut call = statement.first().filter(|_| statement.kind() == "expression_statement")?;
    while WRAPPERS.contains(&call.kind()) {
        call = call.first()?;
    }
    CALLS.contains(&call.kind()).then(|| call.field_text("function"))
}

/// The mutant that takes away the effect of a statement in a function.
pub(super) fn dropped(statement: Syntax, dialect: &dyn Dialect) -> Option<(Operator, Edit)> {
    if let Some(callee) = callee(statement) {
        let name = callee.rsplit(['.', ':']).next().unwrap_or(callee);
        let call = statement.first().filter(|_| !INDISPENSABLE_CALLS.contains(&name))?;
        return Some((Operator::DropCall, dialect.without_effect(statement, call)?));
    }
    let assignment = match statement.kind() {
        "expression_statement" => statement.first()?,
        // Go's assignment is a statement itself.
        "assignment_statement" => statement,
        _ => return None,
    };
    let target = assignment.field("left").filter(|_| ASSIGNMENTS.contains(&assignment.kind()))?;
    let target = if target.kind() == "expression_list" { target.first()? } else { target };
    let value = assignment.field("right").filter(|_| MEMBERS.contains(&target.kind()))?;
    // Another operator changes a literal, and a function has mutants of its own.
    let is_changed_otherwise =
        matches!(value.kind(), "true" | "false" | "none" | "null" | "undefined")
            || ASSIGNMENTS.contains(&value.kind())
            || dialect.body(value).is_some();
    if is_changed_otherwise {
        return None;
    }
    Some((Operator::DropAssignment, dialect.without_effect(statement, value)?))
}

/// `and` for `or`, or the reverse. The brackets keep the precedence of what is around it.
pub(super) fn swapped_logic(node: Syntax) -> Option<(Operator, Edit)> {
    let is_operation = matches!(node.kind(), "boolean_operator" | "binary_expression");
    let operator = node.field("operator").filter(|_| is_operation)?;
    let other = match operator.text() {
        "and" => "or",
        "or" => "and",
        "&&" => "||",
        "||" => "&&",
        _ => return None,
    };
    let text = Some(node.text()).filter(|text| text.len() <= LONGEST_LOGIC_BYTES)?;
    let at = (operator.span().start - node.span().start) as usize;
    let (left, right) = (&text[..at], &text[at + operator.text().len()..]);
    Some((Operator::SwapLogic, Edit::replace(node, format!("({left}{other}{right})"))))
}

/// Gives a value to a field that starts with none, as in `note: str | None = None`.
pub(super) fn changed_default(field: Syntax) -> Option<(Operator, Edit)> {
    let value = match field.kind() {
        "assignment" => field.field("right"),
        "field_definition" | "public_field_definition" => field.field("value"),
        _ => None,
    };
    let value = value.filter(|value| matches!(value.kind(), "none" | "null"))?;
    Some((Operator::ChangeDefault, Edit::replace(value, "\"XX\"")))
}
