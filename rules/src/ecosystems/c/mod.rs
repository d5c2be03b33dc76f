//! The test frameworks of C and C++.

mod functions;
mod includes;
mod macros;
mod programs;
mod qt;

use std::sync::LazyLock;

use goesred_grammars::Language;
use regex::Regex;

use crate::collect::{Collector, Found};
use crate::guesses::{folders, naming};
use crate::model::{File, Guess, paths};
use crate::resolve::{Companions, Context, Entity, Linker, Modules, Scope};

pub(super) struct C;

impl Collector for C {
    fn configuration_files(&self) -> &'static [&'static str] {
        &["CMakeLists.txt", "meson.build"]
    }

    fn is_named_like_test(&self, path: &str) -> bool {
        const TESTS: &[&str] = &["test", "tests", "unittest", "unittests", "tst"];
        const HELPERS: &[&str] = &[
            "util",
            "utils",
            "utilities",
            "utility",
            "helper",
            "helpers",
            "main",
            "runner",
            "runners",
            "support",
            "common",
            "harness",
        ];
        let stem = paths::stem(path);
        let is_checked =
            naming::starts_with_word(stem, &["check"]) && folders::suggests_test_support(path);
        let starts_as_test =
            naming::starts_with_word(stem, TESTS) && !naming::ends_with_word(stem, HELPERS);
        !is_header(path)
            && !includes::is_framework(path)
            && (naming::ends_with_word(stem, TESTS) || starts_as_test || is_checked)
    }

    fn may_hold_tests(&self, context: &Context, path: &str) -> bool {
        static DECLARES: LazyLock<Regex> = LazyLock::new(|| {
            let macros = r"\w*TEST\w*|\w*SCENARIO\w*|Test|ParameterizedTest|Theory";
            let pattern = format!(
                r"(?m-u)^[ \t]*({macros})[ \t]*\(|^void test\w*\(|unit_test\w*\(|unity\.h|CU_add_test|Q_OBJECT|\*\* ?state\)|\bmain ?\("
            );
            Regex::new(&pattern).expect("the pattern is valid")
        });
        let declares = || context.project.text(path).is_some_and(|text| DECLARES.is_match(&text));
        // A file of any name holds tests if it includes a framework and uses its macros.
        let has_own_tests = || {
            static INCLUDES: LazyLock<Regex> = LazyLock::new(|| {
                Regex::new(
                    r#"(?m-u)^[ \t]*#[ \t]*include[ \t]*[<"](?:gtest/|gmock/|catch2/|boost/test/)"#,
                )
                .expect("the pattern is valid")
            });
            let declares_own = |text: String| {
                INCLUDES.is_match(&text) && text.contains("TEST") && DECLARES.is_match(&text)
                    || text.contains("doctest") && text.contains("TEST_CASE(")
            };
            Language::of_path(path) == Some(Language::Cpp)
                && !includes::is_framework(path)
                && context.project.text(path).is_some_and(declares_own)
        };
        self.is_named_like_test(path)
            || if self.is_support(context, path) { declares() } else { has_own_tests() }
    }

    /// No runner loads a file by its name, so a test must at least declare or assert something.
    fn is_broken_input(&self, context: &Context, path: &str) -> bool {
        !context.text_contains(path, &["TEST", "Test(", "assert", "void test"])
    }

    fn declaration_line(&self) -> &'static str {
        r"TEST(?:_F|_P|_CASE)?\("
    }

    fn collect<'p>(&self, linker: &Linker<'_, 'p>, file: File<'p>) -> Vec<Found<'p>> {
        let framework = includes::framework(linker.context, file.path);
        let mut found = macros::collect(linker, file, framework);
        found.extend(functions::collect(linker, file, framework));
        // Many frameworks have a `TEST` macro, and their checks can have any name.
        for test in
            found.iter_mut().filter(|it| framework.is_none() && it.function.facts().does_work)
        {
            test.outer_check =
                test.outer_check.or(linker.context.assume(file, Guess::UnknownMacro));
        }
        match framework {
            Some("qt") => found.extend(qt::collect(linker, file)),
            None if found.is_empty() => found = programs::collect(linker, file),
            _ => {}
        }
        found
    }

    fn hooks<'p>(&self, linker: &Linker<'_, 'p>, test: &Found<'p>) -> Vec<Scope<'p>> {
        let mut hooks = functions::hooks(linker, test.function);
        hooks.extend(macros::hooks(linker, test));
        hooks
    }
}

impl Modules for C {
    fn is_support(&self, _: &Context, path: &str) -> bool {
        folders::suggests_test_support(path) && !includes::is_framework(path)
    }

    fn module<'p>(
        &self,
        linker: &Linker<'_, 'p>,
        from: File<'p>,
        name: &str,
    ) -> Option<Entity<'p>> {
        // What a header brings is found among the companions, however deep it lies.
        includes::find(linker.context, from.path, name).map(|_| Entity::Production)
    }

    fn companions<'p>(&self, context: &Context<'p>, file: File<'p>) -> Companions<'p> {
        Companions { files: includes::compiled_with(context, file), ..Companions::default() }
    }

    /// A macro that is not in sight may well be a check.
    fn unbound<'p>(&self, _: &Linker<'_, 'p>, _: Scope<'p>, name: &str) -> Option<Entity<'p>> {
        (name.len() > 1 && !name.contains(char::is_lowercase)).then_some(Entity::OutOfSight)
    }
}

fn is_header(path: &str) -> bool {
    path.rsplit('.').next().is_some_and(|extension| extension.starts_with('h'))
}

fn is_source(path: &str) -> bool {
    matches!(Language::of_path(path), Some(Language::C | Language::Cpp))
}
