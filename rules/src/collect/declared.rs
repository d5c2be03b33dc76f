//! Collection for the runners whose tests are calls, such as `it("title", …)`.

use compact_str::format_compact;

use super::Found;
use crate::model::{File, FunctionForm, Role, Status, TOP_LEVEL};
use crate::resolve::{FunctionRef, Scope};
use rustc_hash::FxHashSet;

/// Every declared test in `file`. Its id is the titles that lead to it, joined by `separator`.
pub(crate) fn collect<'p>(file: File<'p>, separator: &str) -> Vec<Found<'p>> {
    let functions = || FunctionRef::all_in(file);
    let skipping_hooks =
        functions().filter(|it| it.facts().declares(Role::Hook) && it.facts().skip.is_some());
    let skipped_suites: FxHashSet<usize> =
        skipping_hooks.filter_map(|hook| hook.facts().parent).collect();
    let counting_hooks =
        functions().filter(|it| it.facts().declares(Role::Hook) && it.facts().counts_assertions);
    let counting_suites: FxHashSet<usize> =
        counting_hooks.filter_map(|hook| hook.facts().parent).collect();
    let tests = functions().filter_map(|function| {
        let declared = function.facts().declared().filter(|it| it.role == Role::Test)?;
        let titled = [function]
            .into_iter()
            .chain(function.enclosing())
            .filter(|it| it.facts().declared().is_some());
        let mut titles: Vec<&str> = titled.map(|it| it.facts().name.as_str()).collect();
        titles.reverse();
        let mut found = Found::new(function, &declared.framework)
            .with(status(function), titles.join(separator))
            .collected_by(format_compact!("a call of `{}`", declared.by.name()));
        found.is_skipped |= function.facts().tolerates_failure.is_some();
        let is_pending_suite =
            |it: FunctionRef| it.facts().declared().is_some_and(|it| it.is_pending);
        found.is_skipped |=
            function.enclosing().any(|it| skipped_suites.contains(&it.id) || is_pending_suite(it));
        found.must_assert = function.enclosing().any(|suite| counting_suites.contains(&suite.id));
        Some(found)
    });
    tests.collect()
}

/// A declaration counts only if it is executed.
fn status(test: FunctionRef) -> Status {
    for function in [test].into_iter().chain(test.enclosing()) {
        let facts = function.facts();
        let is_top_level = facts.parent == Some(TOP_LEVEL);
        let is_unused =
            if is_top_level { !test.file.facts.mentions(&facts.name) } else { facts.is_unused };
        if facts.form == FunctionForm::Plain && is_unused && facts.class.is_none() {
            return Status::missed(format!("nothing calls `{}`, which declares it", facts.name));
        }
        if facts.declared().is_some_and(|it| it.is_unreachable) {
            return Status::missed("its declaration is never reached");
        }
    }
    Status::Runs
}

/// The hooks that are declared in the suites around a test.
pub(crate) fn hooks(test: FunctionRef<'_>) -> Vec<Scope<'_>> {
    let hooks = test.enclosing().flat_map(|suite| &suite.facts().hooks);
    hooks.map(|id| FunctionRef { id: *id, ..test }.into()).collect()
}
