//! The runners of JavaScript and TypeScript.

mod modules;
mod package;
mod runners;

pub use package::test_script;

use crate::collect::{Collector, Found, declared};
use crate::guesses::folders;
use crate::model::{Action, Basis, File, Grade, Reference, Role, Root, Status, paths};
use crate::resolve::{Context, Entity, FunctionRef, Linker, Modules};
use runners::Runner;

pub(super) struct JavaScript;

impl Collector for JavaScript {
    fn configuration_files(&self) -> &'static [&'static str] {
        &[
            "package.json",
            "tsconfig*.json",
            "jsconfig.json",
            "jest*.json",
            "deno.json",
            "deno.jsonc",
        ]
    }

    fn is_named_like_test(&self, path: &str) -> bool {
        let stem = paths::stem(path);
        [".test", ".spec", "_test", ".test-d", ".cy", ".e2e-spec", "_spec"]
            .iter()
            .any(|it| stem.ends_with(it))
    }

    fn may_hold_tests(&self, context: &Context, path: &str) -> bool {
        let stem = paths::stem(path);
        let is_input =
            paths::folder_names(path).any(|it| matches!(it, "fixtures" | "fixture" | "__mocks__"));
        let is_shipped = stem.ends_with(".d") || stem.ends_with(".min");
        if self.is_named_like_test(path) || is_input || is_shipped {
            return self.is_named_like_test(path);
        }
        let declarers = ["it(", "it.", "test(", "test.", "Test(", "specify(", "describe(", "tap"];
        let is_placed =
            folders::suggests_test_support(path) || Runner::governing(context, path).includes(path);
        is_placed && context.text_contains(path, &declarers)
    }

    fn is_conventional(&self, context: &Context, path: &str) -> bool {
        folders::suggests_test_support(path)
            || self.is_named_like_test(path)
            || Runner::governing(context, path).includes(path)
    }

    fn collect<'p>(&self, linker: &Linker<'_, 'p>, file: File<'p>) -> Vec<Found<'p>> {
        let mut found = declared::collect(file, " ");
        found.retain(|test| is_declared_by_a_runner(linker, test.function));
        if found.is_empty() {
            return found;
        }
        let runner = Runner::governing(linker.context, file.path);
        let exclusion = runner.exclusion(linker.context, file);
        // A call with no title, in a file that the runner does not load, is some other harness's.
        found.retain(|test| exclusion.is_none() || !test.name.is_empty());
        for test in &mut found {
            if matches!(test.framework.as_str(), "" | "jest") {
                test.framework = runner.name.into();
            }
            test.awaits_matchers = test.framework == "vitest";
            // A type test is compiled and not run, so any code in it is a check.
            let facts = test.function.facts();
            let only_calls = facts.sites.iter().all(|it| matches!(it.action, Action::Call { .. }));
            if paths::stem(file.path).ends_with(".test-d") && facts.does_work && only_calls {
                test.outer_check.get_or_insert((Grade::Static, Basis::Assumed));
            }
            if let Some(status) = exclusion.clone().or_else(|| nested_status(test)) {
                (test.status, test.ids) = (status, Vec::new());
            }
        }
        found
    }
}

impl Modules for JavaScript {
    fn is_support(&self, context: &Context, path: &str) -> bool {
        struct IsSupport(bool);
        let signs = [
            "'vitest'",
            "\"vitest\"",
            "@jest/globals",
            "'chai'",
            "\"chai\"",
            "@playwright/test",
            "@testing-library/",
            " expect(",
            "\texpect(",
        ];
        let decide = || {
            IsSupport(folders::suggests_test_support(path) || context.text_contains(path, &signs))
        };
        context.memo(path, decide).0
    }

    fn module<'p>(
        &self,
        linker: &Linker<'_, 'p>,
        from: File<'p>,
        name: &str,
    ) -> Option<Entity<'p>> {
        modules::resolve(linker.context, from.path, name)
    }
}

/// Only some runners have subtests.
fn nested_status(test: &Found) -> Option<Status> {
    let by = &test.function.facts().declared()?.by;
    let parent = test.function.enclosing().next()?.facts().declared()?;
    let is_nested = parent.role == Role::Test
        && parent.by == *by
        && matches!(test.framework.as_str(), "jest" | "vitest" | "mocha");
    is_nested.then(|| Status::missed("it is declared inside another test"))
}

/// Confirms a guess: that an imported function of an unusual name is a runner's `test`.
fn is_declared_by_a_runner<'p>(linker: &Linker<'_, 'p>, test: FunctionRef<'p>) -> bool {
    test.facts()
        .declared()
        .is_some_and(|it| !it.framework.is_empty() || declares_tests(linker, test.file, &it.by, 0))
}

fn declares_tests<'p>(
    linker: &Linker<'_, 'p>,
    file: File<'p>,
    import: &Reference,
    depth: usize,
) -> bool {
    const DEEPEST: usize = 4;
    let name = if import.is_bare() { "default" } else { import.name() };
    let Entity::Module(files) = linker.module(file, import.root_name()) else { return false };
    let is_support = |path: &&String| {
        depth < DEEPEST
            && import.root == Root::Module
            && JavaScript.is_support(linker.context, path)
    };
    files.iter().filter(is_support).filter_map(|path| linker.context.project.file(path)).any(
        |exporter| {
            let mut exported = exporter.facts.names.named(name).iter();
            let mut passed_on =
                exporter.facts.imported_whole.iter().map(|module| module.clone().member(name));
            exported.any(|it| {
                it.declares_tests || declares_tests(linker, exporter, &it.value, depth + 1)
            }) || passed_on.any(|it| declares_tests(linker, exporter, &it, depth + 1))
        },
    )
}
