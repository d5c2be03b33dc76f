//! The runners of JavaScript and TypeScript.

mod browsers;
mod glob;
mod loading;
mod modules;
mod package;
mod runners;
mod selection;
mod settings;
mod versions;

pub use package::test_script;
pub use runners::package_runner;

use goesred_grammars::Language;

use crate::collect::{Collector, Found, declared};
use crate::guesses::folders;
use crate::model::{Action, File, Grade, Reference, Role, Root, Status, paths};
use crate::resolve::{Context, Entity, FunctionRef, Linker, Modules};
use loading::Runs;

pub(super) struct JavaScript;

impl Collector for JavaScript {
    fn is_helper(&self, file: File) -> bool {
        paths::name(file.path).contains(".config.")
    }

    fn configuration_files(&self) -> &'static [&'static str] {
        &[
            "package.json",
            "tsconfig*.json",
            "jsconfig.json",
            "jest*.json",
            ".mocharc*",
            "deno.json",
            "deno.jsonc",
        ]
    }

    fn is_named_like_test(&self, path: &str) -> bool {
        let stem = paths::stem(path);
        [".test", ".spec", "_test", ".test-d", ".cy", ".e2e-spec", ".e2e", "_spec"]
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
        let declarers = [
            "it(",
            "it.",
            "test(",
            "test as ",
            "it as ",
            "test.",
            "Test(",
            "specify(",
            "describe(",
            "tap",
            "Scenario(",
            "QUnit.",
        ];
        let runs = Runs::of(context, path);
        let is_placed = folders::suggests_test_support(path) || runs.naming(path).is_some();
        (is_placed && context.text_contains(path, &declarers))
            || (runs.takes_source(path) && context.text_contains(path, &["import.meta.vitest"]))
    }

    fn is_conventional(&self, context: &Context, path: &str) -> bool {
        let is_configured = |runs: &Runs| runs.naming(path).is_some() || runs.takes_source(path);
        folders::suggests_test_support(path)
            || self.is_named_like_test(path)
            || is_configured(&Runs::of(context, path))
    }

    fn declaration_line(&self) -> &'static str {
        r#"(?:it|test|specify)(?:\.(?:only|skip|concurrent))?\(\s*["'`]"#
    }

    fn collect<'p>(&self, linker: &Linker<'_, 'p>, file: File<'p>) -> Vec<Found<'p>> {
        let runs = Runs::of(linker.context, file.path);
        let mut found = declared::collect(file, runs.package.vitest_joint(linker.context));
        found.retain(|test| is_declared_by_a_runner(linker, test.function));
        if found.is_empty() {
            return found;
        }
        let exclusion = browsers::exclusion(linker.context, file.path, &found[0].framework)
            .or_else(|| runs.exclusion(linker.context, file));
        let naming = runs.naming(file.path);
        let is_cypress = file.facts.mentions("cy");
        let is_bun = file.facts.imports.iter().any(|it| it == "bun:test");
        // A call with no title, in a file that the runner does not load, is some other harness's.
        found.retain(|test| exclusion.is_none() || !test.name.is_empty());
        for test in &mut found {
            if is_cypress && test.framework == "jest" {
                test.framework = "cypress".into();
            } else if matches!(test.framework.as_str(), "" | "jest") {
                test.framework =
                    runs.package.runner.filter(|it| *it != "node:test").unwrap_or("unknown").into();
            }
            if let Some(settings) = naming {
                test.collected_by = format!("{}, and {settings}", test.collected_by).into();
            }
            test.awaits_matchers = test.framework == "vitest" || is_bun;
            test.queues_callbacks = is_cypress || file.path.contains(".cy.");
            test.must_assert |= test.framework == "ava" || runs.demand_assertions();
            test.is_skipped |= has_skipping_tag(&runs, test.function);
            test.records_failures = matches!(test.framework.as_str(), "jasmine" | "karma");
            // A type test is compiled and not run, so any code in it is a check.
            let facts = test.function.facts();
            let only_calls = facts.sites.iter().all(|it| matches!(it.action, Action::Call { .. }));
            if paths::stem(file.path).ends_with(".test-d") && facts.does_work && only_calls {
                test.outer_check.get_or_insert(Grade::Static);
            }
            let deselection = || test.ids.first().and_then(|title| runs.deselection(title));
            let status =
                exclusion.clone().or_else(|| nested_status(test)).or_else(|| late_status(test));
            if let Some(status) = status.or_else(deselection) {
                test.exclude(status);
            }
        }
        found
    }
}

impl Modules for JavaScript {
    /// Cypress's `cy` has the commands that the support files of its project add.
    fn unbound<'p>(
        &self,
        linker: &Linker<'_, 'p>,
        scope: crate::resolve::Scope<'p>,
        name: &str,
    ) -> Option<Entity<'p>> {
        if name != "cy" {
            return None;
        }
        let (context, file) = (linker.context, scope.function.file);
        let folders = paths::ancestors(file.path)
            .flat_map(|it| ["support", "cypress/support"].map(|name| paths::join(it, name)));
        let support = { folders }.find(|it| context.project.has_folder(it));
        let files = support.map(|it| context.files_under(&it)).unwrap_or_default();
        let adds = |path: &&String| {
            Language::of_path(path).is_some() && context.text_contains(path, &["Commands.add"])
        };
        Some(Entity::Module(files.iter().filter(adds).cloned().collect()))
    }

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

    fn has_plain_files(&self) -> bool {
        true
    }

    fn plain_file(&self, context: &Context, from: &str, name: &str) -> Option<String> {
        modules::resolve(context, from, name)?.only_file()
    }
}

fn has_skipping_tag(runs: &Runs, test: FunctionRef) -> bool {
    let declarations =
        [test].into_iter().chain(test.enclosing()).filter_map(|it| it.facts().declared());
    declarations.flat_map(|declared| &declared.tags).any(|tag| runs.skip_tag(tag))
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

/// Mocha starts to run what is declared without waiting for a suite's callback.
fn late_status(test: &Found) -> Option<Status> {
    let waits = test.function.enclosing().filter_map(|it| it.facts().declared()?.first_wait);
    let is_late =
        test.framework == "mocha" && waits.into_iter().any(|it| it.end <= test.span.start);
    is_late
        .then(|| Status::missed("it is declared after an `await`, which Mocha does not wait for"))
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
