//! Dart's `test` package, and `flutter_test`.

use crate::collect::{Collector, Found, commands, declared, usage};
use crate::guesses::folders;
use crate::model::{File, FunctionForm, Status, TOP_LEVEL, paths};
use crate::resolve::{Context, Entity, FunctionRef, Linker, Modules};

pub(super) struct Dart;

const MANIFEST: &str = "pubspec.yaml";

impl Collector for Dart {
    fn configuration_files(&self) -> &'static [&'static str] {
        &[MANIFEST, "dart_test.yaml"]
    }

    fn is_named_like_test(&self, path: &str) -> bool {
        let is_product = paths::folder_names(path).any(|name| name == "lib")
            && !folders::suggests_test_support(paths::folder(path));
        path.ends_with("_test.dart") && !is_product
    }

    fn may_hold_tests(&self, context: &Context, path: &str) -> bool {
        let declarers = ["test(", "testWidgets(", "Test(", "Test<", "testGoldens("];
        self.is_named_like_test(path)
            || (self.is_support(context, path) && context.text_contains(path, &declarers))
    }

    fn declaration_line(&self) -> &'static str {
        r#"(?:test|testWidgets)\(\s*r?["']"#
    }

    /// The entry of `flutter drive` has a test's name, and only starts the driver.
    fn is_helper(&self, file: File) -> bool {
        file.path.contains("test_driver/")
    }

    fn collect<'p>(&self, linker: &Linker<'_, 'p>, file: File<'p>) -> Vec<Found<'p>> {
        let mut found = declared::collect(file, " ");
        found.retain(|test| !test.framework.is_empty());
        let exclusion = found.first().and_then(|_| exclusion(linker.context, file));
        for test in &mut found {
            if is_declared_for_the_runner(linker.context, test.function) && !test.status.runs() {
                (test.status, test.ids) = (Status::Runs, vec![full_title(test.function)]);
            }
            // Its `skip` is the number of states to pass over.
            if test
                .function
                .facts()
                .declared()
                .is_some_and(|declared| declared.by.name() == "blocTest")
            {
                test.skip = None;
            }
            // An error in any callback of a test's zone fails it, even after its end.
            test.queues_callbacks = true;
            if let Some(status) = &exclusion {
                test.exclude(status.clone());
            }
        }
        found
    }
}

impl Modules for Dart {
    fn is_support(&self, context: &Context, path: &str) -> bool {
        let runners = ["package:test/test.dart", "package:flutter_test/"];
        folders::suggests_test_support(path) || context.text_contains(path, &runners)
    }

    /// A relative path, or one in the `lib` of the importer's own package.
    fn module<'p>(
        &self,
        linker: &Linker<'_, 'p>,
        from: File<'p>,
        name: &str,
    ) -> Option<Entity<'p>> {
        let Some((scheme, rest)) = name.split_once(':') else {
            return Some(Entity::module(paths::join(paths::folder(from.path), name)));
        };
        let (package, inside) = rest.split_once('/').filter(|_| scheme == "package")?;
        let folder = linker.context.nearest_with(from.path, MANIFEST)?;
        (package_name(linker.context, folder) == package)
            .then(|| Entity::module(paths::join(folder, &format!("lib/{inside}"))))
    }
}

fn package_name(context: &Context, folder: &str) -> String {
    struct Name(String);
    let name = context.memo(folder, || {
        let manifest = context.project.text(&paths::join(folder, MANIFEST)).unwrap_or_default();
        let written =
            manifest.lines().find_map(|line| line.strip_prefix("name:")?.split_whitespace().next());
        Name(written.unwrap_or_default().trim_matches(['"', '\'']).to_owned())
    });
    name.0.clone()
}

/// Whether a test is reached from `main`, which the runner calls, or from a function that another file may call.
fn is_declared_for_the_runner(context: &Context, test: FunctionRef) -> bool {
    [test].into_iter().chain(test.enclosing()).all(|function| {
        let facts = function.facts();
        let is_entry = || {
            facts.name == "main"
                || test.file.facts.mentions(&facts.name)
                || usage::is_named_elsewhere(context, test.file, &[&facts.name])
        };
        match facts.declared() {
            Some(declared) => !declared.is_unreachable,
            None if facts.form == FunctionForm::Plain && facts.parent == Some(TOP_LEVEL) => {
                is_entry()
            }
            None => !facts.is_unused,
        }
    })
}

fn full_title(test: FunctionRef) -> String {
    let titled = [test]
        .into_iter()
        .chain(test.enclosing())
        .filter(|function| function.facts().declared().is_some());
    let mut titles = Vec::from_iter(titled.map(|function| function.facts().name.as_str()));
    titles.reverse();
    titles.join(" ")
}

/// The runner loads only `*_test.dart`, unless it is told otherwise or another file imports this one.
fn exclusion(context: &Context, file: File) -> Option<Status> {
    let path = file.path;
    let package = context.nearest_with(path, MANIFEST)?;
    let is_in_tests = paths::relative(path, &paths::join(package, "test")).is_some();
    if !is_in_tests
        || path.ends_with("_test.dart")
        || file.facts.names.named("main").is_empty()
        || (context.is_test_path)(path)
    {
        return None;
    }
    let settings = paths::join(package, "dart_test.yaml");
    let runs_it = |command: &commands::Command| command.runs(&["dart", "flutter"], path, path);
    let is_run = (context.project.has_file(&settings)
        && context.text_contains(&settings, &["filename:"]))
        || usage::is_named_elsewhere(context, file, &[paths::name(path)])
        || commands::any(context, path, runs_it);
    (!is_run).then(|| Status::missed("its file's name does not end in `_test.dart`"))
}
