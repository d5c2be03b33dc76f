//! Makes a test fail when the exception that it looks at never comes.

use goesred_grammars::{Handler, Kind, Language, Node, Try};

use super::spelling::{self, Phrase};
use super::{Code, Edit, Fault, Mend, Spot};

pub(super) fn add_fail(code: &Code, fault: &Fault) -> Option<Mend> {
    let check = code.at(fault.span)?;
    let (statement, attempt) = check.ancestors().find_map(|spot| match spot.kind() {
        Kind::Try(attempt) if attempt.handlers.iter().any(|one| one.span.contains(fault.span)) => {
            Some((spot, &**attempt))
        }
        _ => None,
    })?;
    let last = attempt.body.statements().last()?;
    if matches!(last.kind, Kind::Return(_) | Kind::Throw(_) | Kind::Jump) {
        return None;
    }
    let spell = |phrase| spelling::of(code, fault, statement, phrase);
    let edits = if matches!(code.language(), Language::Python | Language::Ruby) {
        vec![else_clause(code, statement, attempt, &spell(Phrase::Fail)?)?]
    } else if let Some(plan) = spell(Phrase::SomeCheckRuns) {
        let start = statement.span().start;
        let gap = if code.starts_line(start) { code.line_break_like(start) } else { " ".into() };
        vec![Edit::insert(start, format!("{plan}{}{gap}", terminator(code, last)))]
    } else if attempt.handlers.iter().any(|handler| catches_failures(code, handler)) {
        after_the_handler(code, fault, statement, attempt, &spell(Phrase::Fail)?)?
    } else {
        vec![append(code, &attempt.body, &spell(Phrase::Fail)?)?]
    };
    Mend::waking("Fail when nothing is thrown", edits)
}

/// Whether a `fail` inside the `try` would end up in this handler.
fn catches_failures(code: &Code, handler: &Handler) -> bool {
    let is_wide = |caught: &Node| match caught.last_name().unwrap_or("Throwable") {
        "Throwable" | "Error" | "AssertionError" => true,
        // On the JVM a failure is an `Error`, which these two let through.
        "Exception" | "RuntimeException" => {
            !matches!(code.language(), Language::Java | Language::Kotlin)
        }
        _ => false,
    };
    // XCTest and Swift Testing record a failure, and throw nothing.
    code.language() != Language::Swift
        && (handler.types.is_empty() || handler.types.iter().any(is_wide))
}

fn else_clause(code: &Code, statement: Spot, attempt: &Try, fail: &str) -> Option<Edit> {
    let handler = attempt.handlers.last().filter(|_| attempt.otherwise.is_nothing())?;
    let (first, last) = (attempt.body.statements().first()?, handler.body.statements().last()?);
    let is_laid_out = [first.span, handler.span, statement.span()]
        .iter()
        .all(|span| code.starts_line(span.start));
    let outer = code.line_break_like(handler.span.start);
    let inner = code.line_break_like(first.span.start);
    let keyword = if code.language() == Language::Python { "else:" } else { "else" };
    let end = code.line_end(last.span.end.max(handler.span.end));
    is_laid_out.then(|| Edit::insert(end, format!("{outer}{keyword}{inner}{fail}")))
}

/// The handler returns, and the test fails after it. So nothing else may follow the `try`.
fn after_the_handler(
    code: &Code,
    fault: &Fault,
    statement: Spot,
    attempt: &Try,
    fail: &str,
) -> Option<Vec<Edit>> {
    let test = fault.test_function(statement)?.function()?;
    let [handler] = attempt.handlers.as_slice() else { return None };
    // In these a test is often a lambda, which a plain `return` cannot leave.
    if !statement.ends(test) || matches!(code.language(), Language::Kotlin | Language::Scala) {
        return None;
    }
    let ending = terminator(code, handler.body.statements().last()?);
    Some(vec![
        append(code, &handler.body, "return")?,
        insert_last(code, &test.body, &format!("{fail}{ending}"))?,
    ])
}

/// Adds a statement to a block in braces, and ends it as the one before it is ended.
fn append(code: &Code, block: &Node, statement: &str) -> Option<Edit> {
    let ending = terminator(code, block.statements().last()?);
    insert_last(code, block, &format!("{statement}{ending}"))
}

fn insert_last(code: &Code, block: &Node, statement: &str) -> Option<Edit> {
    let last = block.statements().last()?;
    // Some grammars leave the braces out of a block.
    let has_brace = block.span.end > last.span.end && code.before(block.span.end).ends_with('}');
    let brace = match has_brace {
        true => block.span.end - 1,
        false => code.text.len() as u32 - brace_and_rest(code, block)?.len() as u32,
    };
    let inside = code.before(brace).trim_end();
    let gap = match code.starts_line(brace) {
        true => code.line_break_like(last.span.start),
        false if inside.ends_with(';') => " ".to_owned(),
        false => "; ".to_owned(),
    };
    Some(Edit::insert(inside.len() as u32, format!("{gap}{statement}")))
}

fn brace_and_rest<'c>(code: &Code<'c>, block: &Node) -> Option<&'c str> {
    Some(code.after(block.span.end).trim_start()).filter(|rest| rest.starts_with('}'))
}

fn terminator(code: &Code, neighbour: &Node) -> &'static str {
    let is_needed = matches!(
        code.language(),
        Language::Java | Language::CSharp | Language::Php | Language::Cpp
    );
    let end = neighbour.span.end;
    let is_usual = code.before(end).ends_with(';') || code.after(end).starts_with(';');
    if is_needed || is_usual { ";" } else { "" }
}
