//! `go test`, with testify's suites and Ginkgo's specs.

mod declarations;
mod exclusion;

use declarations::{function_test, is_named, method_test, specs, suite_tests};
use exclusion::{exits_with_zero, file_status};

use crate::collect::{Collector, Found, declared};
use crate::guesses::folders;
use crate::model::{File, Flaw, FlawKind, FunctionFacts, FunctionForm, TOP_LEVEL, paths};
use crate::resolve::{
    ClassRef, Companions, Context, Entity, FunctionRef, Linker, Modules, Package, Scope,
};

pub(super) struct Go;

const SUITE_HOOKS: &[&str] = &["SetupTest", "TearDownTest", "BeforeTest", "AfterTest"];

impl Collector for Go {
    fn configuration_files(&self) -> &'static [&'static str] {
        &["go.mod"]
    }

    fn is_named_like_test(&self, path: &str) -> bool {
        path.ends_with("_test.go") && !is_hidden(path)
    }

    fn may_hold_tests(&self, context: &Context, path: &str) -> bool {
        let name = paths::name(path);
        let is_misnamed =
            ["_tests.go", ".test.go", "-test.go", "Test.go"].iter().any(|it| name.ends_with(it));
        // A suite can import its specs from ordinary files.
        let has_specs =
            || folders::suggests_test_support(path) && context.text_contains(path, &["/ginkgo"]);
        !is_hidden(paths::folder(path))
            && !name.starts_with('.')
            && (name.ends_with("_test.go")
                || name.starts_with("test_")
                || is_misnamed
                || has_specs())
    }

    fn declaration_line(&self) -> &'static str {
        // The keyword may be what is misspelt, as in `fun TestTotal(t *testing.T)`.
        r"\w* ?(?:\(\w* ?\*?\w+\) )?Test\w*\(\w+ \*testing\.T|It\("
    }

    /// `go test` has no other way to declare a test than a method, or a call as the package loads.
    fn is_helper(&self, file: File) -> bool {
        let is_test_method = |it: &FunctionFacts| it.class.is_some() && is_named(&it.name, "Test");
        let is_ginkgo = file.facts.imports.iter().any(|it| it.contains("/ginkgo"));
        (is_ginkgo || !file.facts.functions[TOP_LEVEL].has_closures)
            && !file
                .facts
                .functions
                .iter()
                .any(|it| is_test_method(it) && it.form == FunctionForm::Plain)
    }

    fn collect<'p>(&self, linker: &Linker<'_, 'p>, file: File<'p>) -> Vec<Found<'p>> {
        let mut found: Vec<Found> =
            FunctionRef::all_in(file).filter_map(|it| function_test(linker, it)).collect();
        found.extend(ClassRef::all_in(file).flat_map(|part| suite_tests(linker, part)));
        found.extend(FunctionRef::all_in(file).filter_map(|it| method_test(linker, it)));
        let functions = found.len();
        found.extend(specs(linker, file));
        if !found.is_empty() && exits_with_zero(linker.context, paths::folder(file.path)) {
            found.iter_mut().for_each(|test| test.lost = Some(Flaw::new(FlawKind::Swallowed)));
        }
        if let Some(status) = found.first().and_then(|_| file_status(linker, file)) {
            let excluded = if file.path.ends_with("_test.go") { found.len() } else { functions };
            found[..excluded].iter_mut().for_each(|test| test.exclude(status.clone()));
        }
        found
    }

    fn hooks<'p>(&self, linker: &Linker<'_, 'p>, test: &Found<'p>) -> Vec<Scope<'p>> {
        match test.class {
            Some(suite) => linker.lineage(suite).methods(SUITE_HOOKS, suite),
            None => declared::hooks(test.function),
        }
    }
}

impl Modules for Go {
    fn is_support(&self, context: &Context, path: &str) -> bool {
        struct IsSupport(bool);
        let imports_a_framework =
            || {
                IsSupport(context.text_contains(
                    path,
                    &["\"testing\"\n", "\"testing\"\r", "/testify/", "/gomega\""],
                ))
            };
        path.ends_with("_test.go")
            || folders::suggests_test_support(path)
            || context.memo(path, imports_a_framework).0
    }

    fn module<'p>(
        &self,
        linker: &Linker<'_, 'p>,
        from: File<'p>,
        name: &str,
    ) -> Option<Entity<'p>> {
        let context = linker.context;
        // The runner's own package is known by its vocabulary, even in a tree that holds it.
        let folder = package_folder(context, from.path, name).filter(|_| name != "testing")?;
        // An external test sees what the package's own test files export.
        let sees_tests = folder == paths::folder(from.path);
        struct Exporters(Vec<String>);
        let exporters = context.memo(&format!("{folder}\0{sees_tests}"), || {
            let is_internal = |path: &str| {
                context.project.file(path).is_none_or(|it| !it.facts.package.ends_with("_test"))
            };
            let (mut files, production): (Vec<String>, Vec<String>) = sources(context, &folder)
                .filter(|path| !path.ends_with("_test.go") || sees_tests && is_internal(path))
                .partition(|path| self.is_support(context, path));
            // One production file stands for them all: none is ever looked into.
            files.extend(production.into_iter().take(1));
            Exporters(files)
        });
        let files: Vec<String> =
            exporters.0.iter().filter(|it| *it != from.path).cloned().collect();
        (!files.is_empty()).then(|| Entity::Module(files.into()))
    }

    fn is_toolchain(&self, context: &Context, path: &str) -> bool {
        let manifest = context.nearest_with(path, "go.mod").map(|it| paths::join(it, "go.mod"));
        manifest.is_some_and(|it| context.text_contains(&it, &["module std\n", "module cmd\n"]))
    }

    fn passes_on_imports(&self) -> bool {
        false
    }

    fn companions<'p>(&self, context: &Context<'p>, file: File<'p>) -> Companions<'p> {
        let name = paths::join(paths::folder(file.path), &format!("@{}", file.facts.package));
        Companions {
            packages: vec![Package::named(context, file.language, &name)],
            files: Vec::new(),
        }
    }

    /// A folder may hold several packages, so each is named as `FOLDER/@NAME`.
    fn files_of(&self, context: &Context, package: &str) -> Vec<String> {
        let name = paths::name(package).trim_start_matches('@');
        let is_in_package = |path: &String| {
            self.is_support(context, path)
                && context.project.file(path).is_some_and(|it| it.facts.package == name)
        };
        sources(context, paths::folder(package)).filter(is_in_package).collect()
    }

    fn unbound<'p>(&self, _: &Linker<'_, 'p>, scope: Scope<'p>, name: &str) -> Option<Entity<'p>> {
        const PREDECLARED: &[&str] = &[
            "append", "cap", "delete", "len", "make", "new", "panic", "recover", "print",
            "println", "any", "bool", "byte", "error", "float32", "float64", "int", "int8",
            "int16", "int32", "int64", "rune", "string", "uint", "uint8", "uint16", "uint32",
            "uint64", "uintptr",
        ];
        if PREDECLARED.contains(&name) {
            return None;
        }
        let file = scope.function.file;
        (file.facts.imported_whole.is_empty() && !file.facts.package.ends_with("_test"))
            .then_some(Entity::Production)
    }
}

/// The go tool passes over files and folders whose names start with `_` or `.`.
fn is_hidden(path: &str) -> bool {
    path.split('/').any(|name| name.starts_with(['_', '.']))
}

fn sources<'a>(context: &Context<'a>, folder: &'a str) -> impl Iterator<Item = String> {
    let names = context.project.files_in(folder).unwrap_or_default().iter();
    names.filter(|name| name.ends_with(".go")).map(|name| paths::join(folder, name))
}

/// The folder of the package that `from` imports as `import`, if it is in the project.
fn package_folder(context: &Context, from: &str, import: &str) -> Option<String> {
    struct ModulePath(Option<String>);
    let in_module = paths::ancestors(from).find_map(|folder| {
        let module = context.memo(folder, || {
            let text = context.project.text(&paths::join(folder, "go.mod")).unwrap_or_default();
            let named = text
                .lines()
                .find_map(|line| line.trim().strip_prefix("module")?.split_whitespace().next());
            ModulePath(named.map(|name| name.trim_matches('"').to_owned()))
        });
        let rest = match module.0.as_deref()? {
            "std" => import,
            module => import
                .strip_prefix(module)
                .filter(|rest| rest.is_empty() || rest.starts_with('/'))?,
        };
        Some(paths::join(folder, rest)).filter(|it| context.project.has_folder(it))
    });
    // Without a module file, the import's tail is the best guess at where the package is.
    in_module.or_else(|| {
        let tails = import.match_indices('/').skip(2).map(|(at, _)| &import[at + 1..]);
        let has_module = context.nearest_with(from, "go.mod").is_some();
        tails
            .filter(|_| !has_module)
            .find(|tail| context.project.has_folder(tail))
            .map(String::from)
    })
}
