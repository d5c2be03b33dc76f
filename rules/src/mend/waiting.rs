//! Waits for a check that was dropped, and makes the test asynchronous if it must be.

use goesred_grammars::{Function, Kind, Language};

use super::{Code, Edit, Fault, Mend, Spot};
use crate::model::{Deferral, FlawKind};

pub(super) fn add_await(code: &Code, fault: &Fault) -> Option<Mend> {
    // What `setTimeout` or `new Thread` gives is nothing to wait for.
    if let Some(FlawKind::Unawaited(Deferral::Timer | Deferral::Thread)) =
        code.flaws.get(&fault.span)
    {
        return None;
    }
    let dropped = code.at(fault.cause.unwrap_or(fault.span))?;
    let owner = dropped.enclosing_function()?;
    // An `await` in the callback of a `forEach` would hold up only that callback.
    if fault.test_function(dropped)?.span() != owner.span() {
        return None;
    }
    let function = owner.function()?;
    if code.language() == Language::CSharp && function.modifiers.is_async {
        // Nothing can wait for an `async void` method.
        if let Some(edit) = returning_task(code, function, "") {
            return Mend::waking("Return a task", vec![edit]);
        }
    }
    if !dropped.is_statement() || !matches!(dropped.kind(), Kind::Call(_) | Kind::Member { .. }) {
        return None;
    }
    let span = dropped.span();
    let mut edits = match code.language() {
        Language::Rust => vec![Edit::insert(span.end, ".await")],
        // Cypress queues its own commands, and an `async` test breaks that queue.
        _ if fault.framework == "cypress" => return None,
        // `Assert.All(items, async …)` gives nothing that could be awaited.
        Language::CSharp if !dropped.node().last_name()?.ends_with("Async") => return None,
        Language::CSharp | Language::JavaScript | Language::TypeScript | Language::Python => {
            vec![Edit::insert(span.start, "await ")]
        }
        _ => return None,
    };
    if !function.modifiers.is_async {
        edits.push(making_async(code, owner)?);
    }
    Mend::waking("Wait for the check", edits)
}

/// In Python and Rust an asynchronous test needs a plugin, which the project may not have.
fn making_async(code: &Code, owner: Spot) -> Option<Edit> {
    let function = owner.function()?;
    match code.language() {
        Language::CSharp => returning_task(code, function, "async "),
        Language::JavaScript | Language::TypeScript => {
            // Runners refuse a test that both takes `done` and gives a promise.
            let takes_done = function.parameters.iter().flatten().any(|one| one.name == "done");
            let heading = code.between(owner.span().start, function.body.span.start);
            (!takes_done && !heading.contains('*'))
                .then(|| Edit::insert(owner.span().start, "async "))
        }
        _ => None,
    }
}

fn returning_task(code: &Code, function: &Function, keyword: &str) -> Option<Edit> {
    let start = code.before(function.name_span.start).trim_end().strip_suffix("void")?.len() as u32;
    let is_imported = code.knows("Task") || code.has_text("using System.Threading.Tasks;");
    let task = if is_imported { "Task" } else { "System.Threading.Tasks.Task" };
    Some(Edit::replace(start, start + "void".len() as u32, format!("{keyword}{task}")))
}
