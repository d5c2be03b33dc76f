//! Test programs that use no framework, and have a `main` of their own.

use crate::collect::{Found, unmarked};
use crate::guesses::naming;
use crate::model::{File, FunctionForm, Guess, Status, TOP_LEVEL, paths};
use crate::resolve::{FunctionRef, Linker};

const FRAMEWORK: &str = "main";

/// The functions that are named like tests, or else `main` itself.
pub(super) fn collect<'p>(linker: &Linker<'_, 'p>, file: File<'p>) -> Vec<Found<'p>> {
    let functions = || {
        FunctionRef::all_in(file).filter(|it| {
            it.facts().form == FunctionForm::Plain && it.facts().parent == Some(TOP_LEVEL)
        })
    };
    let Some(main) = functions().find(|it| it.facts().name == "main") else { return Vec::new() };
    let text = linker.context.project.text(file.path).unwrap_or_default();
    let is_test = |it: &FunctionRef| {
        let (facts, name) = (it.facts(), it.facts().name.as_str());
        // An empty namesake stands in for a test on the platforms that lack what it needs.
        let is_stand_in = !facts.does_work && file.facts.names.named(name).len() > 1;
        facts.parameters.is_empty()
            && !is_stand_in
            && name.contains(char::is_lowercase)
            && (naming::starts_with_word(name, &["test"])
                || naming::ends_with_word(name, &["test"]))
            && !naming::has_word(name, &["setup", "teardown", "init", "cleanup", "run", "main"])
            && (file.facts.mentions(name) || unmarked::asserts(facts))
    };
    let mut tests: Vec<FunctionRef> = functions().filter(is_test).collect();
    if tests.is_empty()
        && functions().any(|it| unmarked::asserts(it.facts()))
        && naming::suggests_test_support(paths::stem(file.path))
    {
        tests.push(main);
    }
    let found = tests.into_iter().map(|function| {
        let facts = function.facts();
        let is_run = function == main || file.facts.mentions(&facts.name) || text.contains("##");
        let status =
            if is_run { Status::Runs } else { Status::missed("nothing in its program calls it") };
        // A program may count its failures or exit in any way, unless it relies on `assert`.
        let has_own_ways = facts.does_work
            && !(facts.result_type.is_none() && facts.span.of(&text).contains("assert("));
        Found {
            outer_check: linker
                .context
                .assume(file, Guess::OutOfSight)
                .filter(|_| has_own_ways && (function == main || !unmarked::asserts(facts))),
            returns_verdict: facts.result_type.is_some(),
            ..Found::new(function, FRAMEWORK)
                .with(status, facts.name.to_string())
                .collected_by("the `main` of its own program")
        }
    });
    found.collect()
}
