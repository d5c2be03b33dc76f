//! pytest and unittest.

mod collect;
pub(super) mod configuration;
mod deselection;
mod fixtures;

use std::sync::Arc;

use crate::collect::{Collector, Found};
use crate::guesses::folders;
use crate::model::{File, Reference, paths};
use crate::resolve::{Context, Entity, Linker, Modules, Scope};
use configuration::Pytest;

pub(super) struct Python;

const HOOKS: &[&str] = &[
    "setUp",
    "tearDown",
    "asyncSetUp",
    "asyncTearDown",
    "setup_method",
    "teardown_method",
    "setup",
    "teardown",
];

impl Collector for Python {
    fn configuration_files(&self) -> &'static [&'static str] {
        configuration::FILES
    }

    fn is_named_like_test(&self, path: &str) -> bool {
        let stem = paths::stem(path);
        stem.starts_with("test_") || stem.ends_with("_test")
    }

    fn may_hold_tests(&self, context: &Context, path: &str) -> bool {
        // It may be run by a command, by unittest's discovery of a package, or be misnamed.
        let is_among_tests = || {
            folders::suggests_test_support(path)
                && paths::name(path) != "conftest.py"
                && context.text_contains(path, &["def test"])
        };
        collect::looks_like_test_file(path)
            || Pytest::governing(context, path).names_file(path)
            || is_among_tests()
    }

    fn declaration_line(&self) -> &'static str {
        r"(?:async )?def test\w*\("
    }

    fn is_conventional(&self, context: &Context, path: &str) -> bool {
        folders::suggests_test_support(path) || Pytest::governing(context, path).names_file(path)
    }

    fn collect<'p>(&self, linker: &Linker<'_, 'p>, file: File<'p>) -> Vec<Found<'p>> {
        collect::collect(linker, file)
    }

    fn may_lend_tests(&self, context: &Context, path: &str) -> bool {
        self.is_support(context, path) && context.text_contains(path, &["def test"])
    }

    fn heritable_names<'p>(&self, file: File<'p>) -> Vec<&'p str> {
        let has_tests = |class: &&crate::model::ClassFacts| {
            class.members.0.iter().any(|it| it.name.starts_with("test"))
        };
        file.facts.classes.iter().filter(has_tests).map(|class| class.name.as_str()).collect()
    }

    fn is_asked_for(&self, hook: &crate::model::FunctionFacts) -> bool {
        fixtures::marker(hook).is_some_and(|marker| marker.argument("autouse") != Some("true"))
    }

    fn hooks<'p>(&self, linker: &Linker<'_, 'p>, test: &Found<'p>) -> Vec<Scope<'p>> {
        let mut hooks =
            fixtures::used_by(linker, Scope { function: test.function, this: test.class });
        hooks.extend(
            test.class.into_iter().flat_map(|class| linker.lineage(class).methods(HOOKS, class)),
        );
        // A class's decorator may wrap each of its tests.
        hooks.extend(test.class.map(|class| Scope { function: class.body(), this: Some(class) }));
        for name in ["setup_function", "teardown_function"] {
            if let Some(Entity::Functions(found)) = linker.named_in(test.function.file, name) {
                hooks.extend(found);
            }
        }
        hooks
    }
}

impl Modules for Python {
    fn is_support(&self, context: &Context, path: &str) -> bool {
        struct IsSupport(bool);
        let decide = || {
            let imports = [
                "import pytest",
                "from pytest ",
                "import unittest",
                "from unittest ",
                "from django.test ",
            ];
            // In a flat project, helpers stand beside the tests that use them.
            let is_helper =
                matches!(paths::stem(path), "helper" | "helpers" | "support" | "fixtures");
            folders::suggests_test_support(path)
                || Pytest::governing(context, path).names_file(path)
                || (is_helper && self.stands_beside_tests(context, path))
                || context.text_contains(path, &imports)
        };
        context.memo(path, || IsSupport(decide())).0
    }

    fn is_published(&self, context: &Context, path: &str) -> bool {
        let is_package =
            |folder: &&str| context.project.has_file(&paths::join(folder, "__init__.py"));
        let top = paths::ancestors(path).take_while(is_package).last();
        top.is_some_and(|top| !top.is_empty() && !folders::suggests_test_support(top))
            && !paths::folder_names(path).any(|name| name == "tests")
            && !self.stands_beside_tests(context, path)
    }

    fn module<'p>(
        &self,
        linker: &Linker<'_, 'p>,
        from: File<'p>,
        name: &str,
    ) -> Option<Entity<'p>> {
        imported(linker.context, from.path, name)
    }

    fn has_plain_files(&self) -> bool {
        true
    }

    fn plain_file(&self, context: &Context, from: &str, name: &str) -> Option<String> {
        imported(context, from, name)?.only_file().filter(|it| paths::name(it) != "__init__.py")
    }

    fn submodule(&self, context: &Context, path: &str, name: &str) -> Option<String> {
        let is_package = paths::name(path) == "__init__.py";
        is_package.then(|| module_file(context, paths::folder(path), name, true)).flatten()
    }

    fn parameter<'p>(
        &self,
        linker: &Linker<'_, 'p>,
        scope: Scope<'p>,
        reference: &Reference,
    ) -> Entity<'p> {
        fixtures::value(linker, scope, reference)
    }
}

impl Python {
    fn stands_beside_tests(&self, context: &Context, path: &str) -> bool {
        let names = context.project.files_in(paths::folder(path)).unwrap_or_default();
        names.iter().any(|name| name.ends_with(".py") && self.is_named_like_test(name))
    }
}

/// The module of the project that the file at `from` imports by this name.
fn imported<'p>(context: &Context, from: &str, name: &str) -> Option<Entity<'p>> {
    let dotted = name.trim_start_matches('.');
    let levels = name.len() - dotted.len();
    let tail = dotted.replace('.', "/");
    if levels > 0 {
        let package = paths::ancestors(from).nth(levels - 1)?;
        let found = module_file(context, package, &tail, true);
        return Some(found.map_or(Entity::OutOfSight, Entity::module));
    }
    if matches!(dotted.split('.').next(), Some("unittest" | "pytest")) {
        return None;
    }
    struct Candidates(Vec<String>);
    let candidates = context.memo(&format!("{}\0{name}", paths::folder(from)), || {
        let roots = ImportRoots::of(context, from);
        let find = |allow_folder| {
            let tail = &tail;
            roots.0.iter().filter_map(move |it| module_file(context, it, tail, allow_folder))
        };
        let mut found = find(false).chain(find(true)).peekable();
        // A file never imports itself, so the files of its folder may need a second choice.
        let is_beside = |path: &String| paths::folder(path) == paths::folder(from);
        let wanted = if found.peek().is_some_and(is_beside) { usize::MAX } else { 1 };
        Candidates(found.take(wanted).collect())
    });
    candidates.0.iter().find(|it| *it != from).cloned().map(Entity::module)
}

/// The folders in which an absolute import is looked for, in order.
struct ImportRoots(Vec<String>);

impl ImportRoots {
    fn of(context: &Context, path: &str) -> Arc<ImportRoots> {
        context.memo(paths::folder(path), || {
            // A folder inside a package is not on the module path, unless a runner puts it there.
            let is_package =
                |folder: &&str| context.project.has_file(&paths::join(folder, "__init__.py"));
            let (packages, plain): (Vec<&str>, Vec<&str>) =
                paths::ancestors(path).partition(is_package);
            let pytest = Pytest::governing(context, path);
            let layouts =
                plain.iter().flat_map(|it| ["", "src", "lib"].map(|inner| paths::join(it, inner)));
            let roots = layouts
                .chain(pytest.python_path.iter().cloned())
                .chain(packages.into_iter().map(String::from));
            ImportRoots(roots.filter(|it| context.project.has_folder(it)).collect())
        })
    }
}

/// The file of the module at `tail` under `root`. A folder with no `__init__.py` is a package too.
fn module_file(context: &Context, root: &str, tail: &str, allow_folder: bool) -> Option<String> {
    let base = paths::join(root, tail);
    let is_folder = context.project.has_folder(&base);
    let package = || paths::join(&base, "__init__.py");
    if is_folder && context.project.has_file(&package()) {
        return Some(package());
    }
    let module = [&base, ".py"].concat();
    let is_module = !tail.is_empty() && context.project.has_file(&module);
    is_module.then_some(module).or_else(|| (allow_folder && is_folder).then(package))
}
