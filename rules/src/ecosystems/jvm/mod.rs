//! Java, Kotlin and Scala, which share their runners, their builds and their packages.

mod architecture;
mod build;
pub(super) mod classes;
mod filters;
mod junit;
pub(super) mod packages;
mod sources;
mod specs;

use crate::collect::{Collector, Found, commands, declared};
use crate::guesses::folders;
use crate::model::{File, Reference, Root, paths};
use crate::resolve::{ClassRef, Companions, Context, Entity, Linker, Modules, Scope};
use build::Build;
use filters::Filters;
use goesred_grammars::Language;

pub(super) struct Jvm;

const TEARDOWN: &[&str] = &[
    "After",
    "AfterEach",
    "AfterMethod",
    "AfterTest",
    "AfterAll",
    "AfterClass",
    "tearDown",
    "afterEach",
];

impl Collector for Jvm {
    fn configuration_files(&self) -> &'static [&'static str] {
        &["pom.xml", "build.xml", "*.gradle", "*.gradle.kts", "build.sbt"]
    }

    fn is_named_like_test(&self, path: &str) -> bool {
        let is_named = ["Test", "Tests", "Spec", "Suite", "IT"]
            .iter()
            .any(|it| paths::stem(path).ends_with(it));
        is_named && is_in_test_sources(path) && !is_resource(path)
    }

    fn may_hold_tests(&self, context: &Context, path: &str) -> bool {
        self.is_support(context, path)
    }

    fn is_conventional(&self, context: &Context, path: &str) -> bool {
        is_in_test_sources(path) || is_unnamed_test_source(context, path)
    }

    fn declaration_line(&self) -> &'static str {
        r#"@(?:Parameterized)?Test\b|(?:test|it)\(""#
    }

    fn collect<'p>(&self, linker: &Linker<'_, 'p>, file: File<'p>) -> Vec<Found<'p>> {
        let mut found = specs::collect(linker, file);
        found.extend(architecture::rules(file));
        let build = Build::of(linker.context, file.path);
        let filters = Filters::of(linker.context, file.path);
        let overrides = |it: &commands::Command| {
            it.has_flag(&["mvn", "mvnw"], &["-Dtest", "-Dgroups", "-DexcludedGroups", "failsafe"])
        };
        for class in ClassRef::all_in(file) {
            let outermost = classes::nesting(class).last().unwrap_or(class);
            let name = classes::full_name(outermost, "$");
            for (runner, mut test) in junit::collect(linker, class) {
                let exclusion = build
                    .exclusion(&name, runner)
                    .or_else(|| filters.exclusion(&test))
                    .filter(|_| test.status.runs());
                // A suite or an heir may run a class that the build does not select.
                let is_run_by_others = || {
                    matches!(*build, Build::Maven { .. })
                        && packages::is_used(linker.context, file, &outermost.facts().name)
                };
                if let Some(status) = exclusion.filter(|_| {
                    !is_run_by_others() && !commands::any(linker.context, file.path, overrides)
                }) {
                    test.exclude(status);
                }
                found.push(test);
            }
        }
        found
    }

    fn hooks<'p>(&self, linker: &Linker<'_, 'p>, test: &Found<'p>) -> Vec<Scope<'p>> {
        let mut hooks = declared::hooks(test.function);
        hooks.extend(
            test.class.into_iter().flat_map(|class| classes::teardown(linker, class, TEARDOWN)),
        );
        hooks
    }
}

impl Modules for Jvm {
    fn is_support(&self, context: &Context, path: &str) -> bool {
        let named = if is_in_main_sources(path) { paths::folder(path) } else { path };
        let is_named = folders::suggests_test_support(named) || is_in_test_sources(path);
        !is_resource(path) && (is_named || is_unnamed_test_source(context, path))
    }

    fn is_for_tests(&self, context: &Context, path: &str) -> bool {
        sources::is_built_for_tests(context, path)
    }

    fn module<'p>(
        &self,
        linker: &Linker<'_, 'p>,
        from: File<'p>,
        name: &str,
    ) -> Option<Entity<'p>> {
        packages::module(linker, from, name)
    }

    fn companions<'p>(&self, context: &Context<'p>, file: File<'p>) -> Companions<'p> {
        packages::companions(context, file)
    }

    fn files_of(&self, context: &Context, package: &str) -> Vec<String> {
        packages::files_of(context, Language::Java, package)
    }

    fn unbound<'p>(
        &self,
        linker: &Linker<'_, 'p>,
        scope: Scope<'p>,
        name: &str,
    ) -> Option<Entity<'p>> {
        // The first word of a full name is no member of a base that is out of sight.
        if matches!(name, "java" | "javax" | "kotlin" | "scala" | "org" | "com") {
            return Some(Entity::Outside(Reference::new(Root::Global, name)));
        }
        let production = packages::production(linker.context, scope.function.file.language, name);
        (!production.is_empty()).then_some(Entity::Production)
    }
}

/// The folder after `src`: `main`, `test`, `commonMain`, `androidTest` and so on.
fn source_set(path: &str) -> &str {
    paths::folder_names(path).skip_while(|name| *name != "src").nth(1).unwrap_or_default()
}

fn is_in_main_sources(path: &str) -> bool {
    source_set(path) == "main" || source_set(path).ends_with("Main")
}

fn is_in_test_sources(path: &str) -> bool {
    let is_for_tests = source_set(path) == "it"
        || path.contains("javatests/")
        || folders::suggests_test_support(paths::folder(path));
    is_for_tests && !is_in_main_sources(path)
}

/// Whether the build, or else the code, says that a file is for tests.
fn is_unnamed_test_source(context: &Context, path: &str) -> bool {
    sources::is_built_for_tests(context, path)
        || (!is_in_main_sources(path) && sources::imports_a_runner(context, path))
}

/// Source files among the resources are inputs, and are never compiled.
fn is_resource(path: &str) -> bool {
    let mut before_sources =
        paths::folder_names(path).take_while(|it| !matches!(*it, "java" | "kotlin" | "scala"));
    before_sources.any(|name| matches!(name, "resources" | "testData" | "sbt-test"))
}
