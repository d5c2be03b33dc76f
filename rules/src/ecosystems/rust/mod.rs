//! `cargo test`.

mod modules;

use goesred_grammars::ClassForm;

use crate::collect::{Collector, Found, unmarked};
use crate::guesses::{folders, naming};
use crate::model::{
    Attribute, File, FunctionFacts, FunctionForm, Grade, Root, Status, TOP_LEVEL, paths,
};
use crate::resolve::{ClassRef, Context, Entity, FunctionRef, Linker, Modules, Scope};
use modules::Placement;

pub(super) struct Rust;

impl Collector for Rust {
    fn configuration_files(&self) -> &'static [&'static str] {
        &["Cargo.toml"]
    }

    fn is_named_like_test(&self, path: &str) -> bool {
        let stem = paths::stem(path);
        let is_helper = matches!(
            stem,
            "mod" | "lib" | "common" | "support" | "util" | "utils" | "helpers" | "macros"
        );
        let is_target = paths::name(paths::folder(path)) == "tests"
            && !paths::folder_names(path).any(|it| it == "src");
        (is_target && !is_helper)
            || stem == "tests"
            || stem.ends_with("_test")
            || stem.ends_with("_tests")
    }

    fn may_hold_tests(&self, context: &Context, path: &str) -> bool {
        let markers = ["test]", "test(", "#[test_", "::test_", "test)]", "quickcheck", "test ]"];
        let is_compiler_input = paths::folder_names(path).any(|it| {
            matches!(it, "ui" | "compile-fail" | "compile_fail" | "fail" | "pass" | "expand")
        }) && paths::folder_names(path).any(|it| it == "tests");
        !is_compiler_input
            && (self.is_named_like_test(path)
                || paths::folder_names(path).any(|it| it == "tests")
                || context.text_contains(path, &markers))
    }

    fn is_conventional(&self, _: &Context, _: &str) -> bool {
        true
    }

    fn declaration_line(&self) -> &'static str {
        r"#\[(?:\w+::)*test\b"
    }

    /// Tests of another kind come from a `main` of their own, or from a macro.
    fn is_helper(&self, file: File) -> bool {
        file.facts.names.named("main").is_empty()
            && file.facts.functions[TOP_LEVEL].sites.is_empty()
    }

    fn collect<'p>(&self, linker: &Linker<'_, 'p>, file: File<'p>) -> Vec<Found<'p>> {
        let file = modules::with_outside_macros(linker, file);
        let tests: Vec<_> = FunctionRef::all_in(file)
            .filter_map(|it| Some((it, own_status(linker, it)?)))
            .collect();
        if tests.is_empty() {
            return Vec::new();
        }
        let placement = Placement::of(linker.context, file.path);
        let found = tests.into_iter().map(|(function, status)| {
            let facts = function.facts();
            let status = placement.exclusion.clone().filter(|_| status.runs()).unwrap_or(status);
            let mut path: Vec<&str> = file
                .facts
                .nesting(facts.class)
                .map(|it| file.facts.classes[it].name.as_str())
                .collect();
            path.extend(placement.modules.iter().rev().map(String::as_str));
            path.reverse();
            path.push(&facts.name);
            let mut found = Found::new(function, "cargo")
                .collected_by("its attribute, in a module that a target of its crate holds");
            if status.runs() {
                found.ids = case_ids(facts, path.join("::"));
            }
            let states_result = |it: &Attribute| {
                it.name.text.contains("test_")
                    && it.argument("").is_some_and(|it| it.contains("=>"))
            };
            found.outer_check = facts.attributes.iter().any(states_result).then_some(Grade::Strong);
            found.is_skipped |= facts
                .attribute(|name| name == "#cfg_attr")
                .is_some_and(|it| it.argument("").is_some_and(|it| it.starts_with("test,ignore")));
            let may_panic = |it: &Attribute| {
                it.name.text == "#cfg_attr"
                    && it.argument("").is_some_and(|it| it.contains("should_panic"))
            };
            found.outer_check = found.outer_check.or(facts
                .attributes
                .iter()
                .any(may_panic)
                .then_some(Grade::Strong));
            Found { status, returns_verdict: facts.result_type.is_some(), ..found }
        });
        found.collect()
    }
}

impl Modules for Rust {
    fn is_for_tests(&self, context: &Context, path: &str) -> bool {
        Placement::of(context, path).is_test_only
    }

    fn is_support(&self, context: &Context, path: &str) -> bool {
        struct IsSupport(bool);
        context
            .memo(path, || {
                IsSupport(
                    is_test_only(context, path)
                        || context.text_contains(path, &["test)]", "(test,"]),
                )
            })
            .0
    }

    fn is_support_function<'p>(&self, linker: &Linker<'_, 'p>, function: FunctionRef<'p>) -> bool {
        let is_for_tests = |it: FunctionRef| {
            let facts = it.facts();
            let is_test_module =
                it.facts().form == FunctionForm::Body && naming::suggests_test_support(&facts.name);
            is_test_module
                || test_attribute(facts).is_some()
                || conditions(facts).any(mentions_test)
        };
        [function].into_iter().chain(function.enclosing()).any(is_for_tests)
            || is_test_only(linker.context, function.file.path)
    }

    fn module<'p>(
        &self,
        linker: &Linker<'_, 'p>,
        from: File<'p>,
        name: &str,
    ) -> Option<Entity<'p>> {
        modules::named(linker, from, name)
    }

    fn submodule(&self, context: &Context, path: &str, name: &str) -> Option<String> {
        modules::child_file(context, path, &[], name)
    }

    fn mounted<'p>(&self, linker: &Linker<'_, 'p>, mount: ClassRef<'p>) -> Entity<'p> {
        modules::mounted_file(linker.context, mount).map_or(Entity::OutOfSight, Entity::module)
    }

    fn unbound<'p>(
        &self,
        linker: &Linker<'_, 'p>,
        scope: Scope<'p>,
        name: &str,
    ) -> Option<Entity<'p>> {
        let file = scope.function.file;
        match name.strip_suffix('!') {
            Some(bare) => modules::macro_in_scope(linker, file, name)
                .or_else(|| imported_macro(linker, file, bare)),
            None => modules::named(linker, file, name),
        }
    }
}

/// `use futures::join` binds a macro without its `!`. A function of that name is something else.
fn imported_macro<'p>(linker: &Linker<'_, 'p>, file: File<'p>, name: &str) -> Option<Entity<'p>> {
    let mut namesakes = file.facts.names.named(name).iter();
    match namesakes.find(|member| member.value.root == Root::Module) {
        Some(import) => Some(linker.resolve(Scope::top_of(file), &import.value)),
        None => linker.imported_whole(file, name),
    }
}

/// Whether a whole file is compiled for tests alone.
fn is_test_only(context: &Context, path: &str) -> bool {
    folders::suggests_test_support(path) || Placement::of(context, path).is_test_only
}

fn test_attribute(function: &FunctionFacts) -> Option<&Attribute> {
    let marks_test = |path: &str| {
        let name = path.rsplit(['#', ':', ',']).next().unwrap_or(path);
        name.ends_with("test")
            || matches!(
                name,
                "test_case" | "test_matrix" | "quickcheck" | "parameterized" | "apply"
            )
    };
    function.attributes.iter().find(|attribute| match attribute.name.text.as_str() {
        "#cfg_attr" => attribute.argument("").is_some_and(|it| {
            it.rsplit_once("),")
                .or(it.split_once(','))
                .is_some_and(|(_, then)| marks_test(then.split('(').next().unwrap_or(then)))
        }),
        "#apply" => function.name.starts_with("test"),
        name => {
            marks_test(name)
                && !matches!(name, "#traced_test" | "#serial_test")
                && function.attribute(|it| it == "#template").is_none()
        }
    })
}

/// The conditions of an item's `#[cfg(…)]` attributes.
fn conditions(function: &FunctionFacts) -> impl Iterator<Item = &str> {
    function.attributes.iter().filter(|it| it.name.text == "#cfg").filter_map(|it| it.argument(""))
}

fn mentions_test(condition: &str) -> bool {
    condition.contains("test") && !condition.contains("not(test")
}

fn is_never_met(condition: &str) -> bool {
    matches!(condition, "any()" | "false" | "FALSE" | "not(test)" | "never" | "ignore" | "disabled")
}

/// Whether a function is a test, and if so whether it runs once its file is compiled.
fn own_status<'p>(linker: &Linker<'_, 'p>, function: FunctionRef<'p>) -> Option<Status> {
    let facts = function.facts();
    let is_item = |it: FunctionRef| {
        it.facts().form == FunctionForm::Body
            && it.class().is_none_or(|it| it.facts().form == ClassForm::Namespace)
    };
    if facts.form != FunctionForm::Plain {
        return None;
    }
    if test_attribute(facts).is_none() {
        let is_among_tests = || {
            let is_sibling = |it: &&FunctionFacts| it.parent == facts.parent;
            function
                .file
                .facts
                .functions
                .iter()
                .filter(is_sibling)
                .any(|it| test_attribute(it).is_some())
        };
        let is_shaped = facts.parameters.is_empty()
            && facts.attributes.is_empty()
            && facts.modifiers.visibility == goesred_grammars::Visibility::Private
            && function.enclosing().all(is_item)
            && !function.file.facts.mentions(&facts.name)
            && Rust.is_support_function(linker, function)
            && (facts.name.starts_with("test_")
                || function.class().is_some_and(|it| it.facts().name == "tests")
                || is_among_tests());
        let lack = "it has no `#[test]` attribute";
        return is_shaped.then(|| unmarked::status(linker.context, function, lack)).flatten();
    }
    let around = || [function].into_iter().chain(function.enclosing());
    Some(if around().flat_map(|it| conditions(it.facts())).any(is_never_met) {
        Status::opted_out("a `cfg` that is never met leaves it out")
    } else if function.enclosing().any(|it| it.facts().form == FunctionForm::Plain) {
        Status::missed("it is defined inside another function")
    } else {
        Status::Runs
    })
}

/// rstest makes a module of a test with cases, and numbers them.
fn case_ids(function: &FunctionFacts, path: String) -> Vec<String> {
    let cases: Vec<&str> =
        function.attributes.iter().filter_map(|it| it.name.text.strip_prefix("#case")).collect();
    if cases.is_empty() {
        return vec![path];
    }
    let width = cases.len().to_string().len();
    let id = |(index, description): (usize, &&str)| {
        format!("{path}::case_{:0width$}{}", index + 1, description.replace("::", "_"))
    };
    cases.iter().enumerate().map(id).collect()
}
