//! `go test`, with testify's suites and Ginkgo's specs.

use goesred_grammars::ClassForm;

use crate::collect::{Collector, Found, commands, declared, unmarked};
use crate::guesses::folders;
use crate::model::{
    Declared, File, Flaw, FlawKind, FunctionFacts, FunctionForm, Status, TOP_LEVEL, paths,
};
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

fn takes_only(function: &FunctionFacts, handle: &str) -> bool {
    let is_handle = |written: &str| written.strip_prefix("testing.").unwrap_or(written) == handle;
    matches!(&function.parameters[..], [only] if only.declared_type.as_deref().is_some_and(is_handle))
}

/// Whether `name` is `prefix` followed by anything but a lower-case letter.
fn is_named(name: &str, prefix: &str) -> bool {
    name.strip_prefix(prefix).is_some_and(|rest| !rest.starts_with(char::is_lowercase))
}

fn function_test<'p>(linker: &Linker<'_, 'p>, function: FunctionRef<'p>) -> Option<Found<'p>> {
    let facts = function.facts();
    let name = facts.name.as_str();
    if facts.parent != Some(TOP_LEVEL) || facts.form != FunctionForm::Plain {
        return None;
    }
    let is_test = takes_only(facts, "T") && facts.result_type.is_none();
    let has_output = || {
        facts.sites.iter().any(|it| {
            matches!(
                it.action,
                crate::model::Action::Check { grade: crate::model::Grade::Static, .. }
            )
        })
    };
    let takes_handle_first =
        facts.parameters.first().is_some_and(|it| it.declared_type.as_deref() == Some("testing.T"));
    let status = if (is_named(name, "Test") && is_test)
        || (is_named(name, "Fuzz") && takes_only(facts, "F"))
        || (is_named(name, "Example") && facts.parameters.is_empty() && has_output())
    {
        Status::Runs
    } else if is_named(name, "Test") && takes_handle_first {
        Status::missed("a test takes one `*testing.T` and returns nothing")
    } else if is_test && name.to_lowercase().starts_with("test") {
        Status::missed("its name must be `Test` followed by anything but a lower-case letter")
    } else if is_test
        && ["xTest", "XTest", "_Test", "DisabledTest", "SkipTest"]
            .iter()
            .any(|it| name.starts_with(it))
    {
        Status::opted_out("its name has been changed to switch it off")
    } else if is_test
        && function.file.path.ends_with("_test.go")
        && !is_mentioned(linker, function.file, name)
    {
        let text = linker.context.project.text(function.file.path)?;
        let is_helper = facts.span.of(&text).contains(".Helper()");
        (!is_helper).then(|| {
            unmarked::status(linker.context, function, "its name does not start with `Test`")
        })??
    } else {
        return None;
    };
    // What other code calls is a helper, whatever its name.
    let is_in_test_file = function.file.path.ends_with("_test.go");
    let is_helper =
        (!status.runs() || !is_in_test_file) && is_mentioned(linker, function.file, name);
    (!is_helper).then(|| {
        Found::new(function, "go")
            .with(status, name.to_owned())
            .collected_by("its name and signature, in a `_test.go` file")
    })
}

/// A method that a helper finds by reflection and runs as a subtest, as in gRPC and gocheck.
fn method_test<'p>(linker: &Linker<'_, 'p>, method: FunctionRef<'p>) -> Option<Found<'p>> {
    let (facts, file) = (method.facts(), method.file);
    let [handle] = &facts.parameters[..] else { return None };
    let is_gocheck =
        handle.declared_type.as_deref().is_some_and(|it| it == "C" || it.ends_with(".C"));
    let is_test = method.class().is_some()
        && file.path.ends_with("_test.go")
        && is_named(&facts.name, "Test")
        && facts.result_type.is_none()
        && (is_gocheck || takes_only(facts, "T"));
    let is_called = || linker.context.text_contains(file.path, &[&format!(".{}(", facts.name)]);
    let found = Found {
        class: method.class(),
        ..Found::new(method, if is_gocheck { "gocheck" } else { "go" })
    };
    (is_test && !is_called())
        .then(|| found.collected_by("its name, as a method that its suite finds by reflection"))
}

/// Ginkgo's specs, and its tables.
fn specs<'p>(linker: &Linker<'_, 'p>, file: File<'p>) -> Vec<Found<'p>> {
    let mut specs = declared::collect(file, " ");
    specs.retain(|it| !it.framework.is_empty());
    // Any file of the package, or an importer, may call a function that declares specs.
    let is_in_function =
        |it: &Found| it.function.enclosing().any(|it| it.facts().form == FunctionForm::Plain);
    specs.iter_mut().filter(|it| is_in_function(it)).for_each(|it| it.status = Status::Runs);
    let is_never_started = !specs.is_empty() && is_never_started(linker.context, file.path);
    for spec in &mut specs {
        let is_empty =
            |it: &Declared| it.by.name().ends_with("Table") && !it.has_options && !it.is_pending;
        if is_never_started {
            spec.exclude(Status::missed("nothing in its package calls `RunSpecs`"));
        } else if spec.function.facts().declared().is_some_and(is_empty) {
            spec.exclude(Status::missed("its table has no entries"));
        }
    }
    specs
}

/// Whether neither the package nor a helper that it could import starts Ginkgo.
fn is_never_started(context: &Context, path: &str) -> bool {
    struct Starts(bool);
    let starts = |path: &String| context.text_contains(path, &["RunSpecs"]);
    let folder = paths::folder(path);
    let is_started = || {
        let is_helper = |it: &&String| {
            it.ends_with(".go") && !it.ends_with("_test.go") && folders::suggests_test_support(it)
        };
        let has_tests =
            sources(context, folder).any(|it| context.text_contains(&it, &["testing.T)"]));
        sources(context, folder).any(|it| starts(&it))
            || (has_tests && context.project.files().iter().filter(is_helper).any(starts))
    };
    // Without a module file, this may be only a part of the package.
    path.ends_with("_test.go")
        && context.nearest_with(path, "go.mod").is_some()
        && !context.memo(folder, || Starts(is_started())).0
}

fn is_mentioned<'p>(linker: &Linker<'_, 'p>, file: File<'p>, name: &str) -> bool {
    let context = linker.context;
    let elsewhere = |path: &String| {
        *path != file.path
            && path.ends_with(".go")
            && context.text_contains(path, &[&format!(".{name}")])
    };
    let is_exported = name.starts_with(char::is_uppercase) && !file.path.ends_with("_test.go");
    file.facts.mentions(name)
        || linker.companions(file).iter().any(|other| other.facts.mentions(name))
        || (is_exported
            && context
                .project
                .files()
                .iter()
                .filter(|it| folders::suggests_test_support(it))
                .any(elsewhere))
}

/// The test methods in one part of a suite.
fn suite_tests<'p>(linker: &Linker<'_, 'p>, part: ClassRef<'p>) -> Vec<Found<'p>> {
    let is_test =
        |it: &FunctionRef| it.facts().name.starts_with("Test") && it.facts().parameters.is_empty();
    let methods: Vec<FunctionRef> = part.methods().filter(is_test).collect();
    if methods.is_empty() || part.facts().form != ClassForm::Extension {
        return Vec::new();
    }
    let lineage = linker.lineage(part);
    let is_suite = lineage.outside.iter().any(|base| base.text.ends_with("suite.Suite"));
    let may_be_suite = lineage.has_unseen_base && part.facts().name.ends_with("Suite");
    if !is_suite && !may_be_suite {
        return Vec::new();
    }
    let name = part.facts().name.as_str();
    let companions = linker.companions(part.file);
    let registrations = companions
        .iter()
        .flat_map(|file| file.facts.registrations.iter().map(move |it| (file, it)));
    let runners =
        registrations.filter(|(_, it)| it.targets.iter().any(|target| target.root_name() == name));
    let runners: Vec<&str> =
        runners.map(|(file, it)| file.facts.functions[it.within].name.as_str()).collect();
    let is_used = !runners.is_empty()
        || is_mentioned(linker, part.file, name)
        || is_embedded(&companions, name);
    let found = methods.into_iter().map(|method| Found {
        status: if is_used {
            Status::Runs
        } else {
            Status::missed(format!("no test passes `{name}` to `suite.Run`"))
        },
        ids: runners.iter().map(|runner| format!("{runner}/{}", method.facts().name)).collect(),
        class: Some(part),
        is_skipped: lineage
            .methods(&["SetupTest", "SetupSuite"], part)
            .iter()
            .any(|it| it.function.facts().skip.is_some()),
        ..Found::new(method, "testify")
            .collected_by("its name, as a method of a suite that `suite.Run` is given")
    });
    found.collect()
}

fn is_embedded(files: &[File], name: &str) -> bool {
    files
        .iter()
        .flat_map(|file| &file.facts.classes)
        .flat_map(|class| &class.bases)
        .any(|base| base.name() == name)
}

/// Why none of a file's tests runs.
fn file_status<'p>(linker: &Linker<'_, 'p>, file: File<'p>) -> Option<Status> {
    let context = linker.context;
    if !file.path.ends_with("_test.go") {
        return Some(Status::missed("its file's name does not end in `_test.go`"));
    }
    if is_hidden(file.path) {
        return Some(Status::opted_out("its file's name starts with `_`"));
    }
    if is_ignored_by_module(context, file.path) {
        return Some(Status::opted_out(
            "an `ignore` line in `go.mod` keeps its folder out of `./...`",
        ));
    }
    if file.facts.build_constraint.as_deref().is_some_and(needs_ignore) {
        return Some(Status::opted_out("its file's build constraint is `ignore`"));
    }
    struct SkipsRun(bool);
    let folder = paths::folder(file.path);
    let skips_run = context.memo(folder, || {
        let tests = sources(context, folder).filter(|path| path.ends_with("_test.go"));
        let mut mains = tests.filter_map(|path| main_runs_tests(context, &path)).peekable();
        SkipsRun(mains.peek().is_some() && !mains.any(|runs| runs))
    });
    skips_run.0.then(|| Status::missed("its package's `TestMain` never calls `m.Run`"))
}

/// `ignore ./docs` names one folder of the module, and `ignore docs` each folder of that name.
fn is_ignored_by_module(context: &Context, path: &str) -> bool {
    struct Ignored(Vec<String>);
    let Some(module) = context.nearest_with(path, "go.mod") else { return false };
    let ignored = context.memo(module, || {
        let text = context.project.text(&paths::join(module, "go.mod")).unwrap_or_default();
        let (mut folders, mut is_in_block) = (Vec::new(), false);
        for line in text.lines() {
            let code = line.split("//").next().unwrap_or_default();
            match Vec::from_iter(code.split_whitespace())[..] {
                ["ignore", "("] => is_in_block = true,
                [")"] => is_in_block = false,
                ["ignore", folder] => folders.push(folder.trim_matches('"').to_owned()),
                [folder] if is_in_block => folders.push(folder.trim_matches('"').to_owned()),
                _ => {}
            }
        }
        Ignored(folders)
    });
    let inside = format!("/{}", paths::relative(path, module).unwrap_or(path));
    let covers = |folder: &String| match folder.trim_end_matches('/').strip_prefix("./") {
        Some(from_top) => inside.starts_with(&format!("/{from_top}/")),
        None => inside.contains(&format!("/{}/", folder.trim_end_matches('/'))),
    };
    let names_it = |command: &commands::Command| command.runs(&["go"], path, paths::folder(path));
    ignored.0.iter().any(covers) && !commands::any(context, path, names_it)
}

/// Whether every alternative of a build constraint demands the tag `ignore`.
fn needs_ignore(constraint: &str) -> bool {
    let demands = |alternative: &str| alternative.split("&&").any(|tag| tag.trim() == "ignore");
    constraint.split("||").all(demands)
        || (constraint.starts_with("ignore &&") && constraint.ends_with(')'))
}

/// Whether the file's `TestMain` uses its parameter, if it has one.
fn main_runs_tests(context: &Context, path: &str) -> Option<bool> {
    if !context.text_contains(path, &["TestMain("]) {
        return None;
    }
    let file = context.project.file(path)?;
    let main =
        file.facts.functions.iter().find(|it| it.name == "TestMain" && takes_only(it, "M"))?;
    Some(main.parameters[0].is_used || file.facts.build_constraint.is_some())
}

/// Whether the package's `TestMain` runs the tests, and then always exits with zero.
fn exits_with_zero(context: &Context, folder: &str) -> bool {
    struct ExitsWithZero(bool);
    let does_so = |path: &String| {
        let file = context.project.file(path).filter(|it| it.facts.build_constraint.is_none())?;
        let main = file.facts.functions.iter().find(|it| it.name == "TestMain")?;
        let text = context.project.text(path)?;
        let (_, rest) =
            main.span.of(&text).split_once(&format!("{}.Run()", main.parameters.first()?.name))?;
        let (between, _) = rest.split_once("\n\tos.Exit(0)")?;
        let mut code = between.lines().filter(|line| !line.trim_start().starts_with("//"));
        let may_leave = |line: &str| {
            ["Exit(", "Fatal", "panic(", "return", "if "].iter().any(|it| line.contains(it))
        };
        Some(!code.any(may_leave))
    };
    let find = || {
        let tests = sources(context, folder).filter(|it| it.ends_with("_test.go"));
        let mut mains = tests.filter(|it| context.text_contains(it, &["TestMain("]));
        ExitsWithZero(mains.any(|it| does_so(&it) == Some(true)))
    };
    context.memo(folder, find).0
}
