//! XCTest and Swift Testing.

use std::sync::LazyLock;

use goesred_grammars::{ClassForm, Text, Visibility};
use regex::Regex;

use crate::collect::{Collector, Found, declared, methods, unmarked, usage};
use crate::guesses::{folders, naming};
use crate::model::{Action, File, Grade, Status, paths};
use crate::resolve::{
    ClassRef, Companions, Context, Entity, FunctionRef, Linker, Modules, Package, Scope,
};

pub(super) struct Swift;

const SET_UP: &[&str] = &["setUp", "setUpWithError"];
const HOOKS: &[&str] =
    &["setUp", "setUpWithError", "tearDown", "tearDownWithError", "invokeTest", "init", "deinit"];

impl Collector for Swift {
    fn configuration_files(&self) -> &'static [&'static str] {
        &["Package.swift"]
    }

    fn is_named_like_test(&self, path: &str) -> bool {
        let stem = paths::stem(path);
        ["Tests", "Test", "Spec"].iter().any(|it| stem.ends_with(it))
            && folders::suggests_test_support(paths::folder(path))
    }

    fn may_hold_tests(&self, context: &Context, path: &str) -> bool {
        let declarers = ["func test", "@Test", "XCTestCase", "import Quick"];
        self.is_named_like_test(path)
            || (self.is_support(context, path) && context.text_contains(path, &declarers))
    }

    /// A target of tests may have any name, and only such a target can import a runner.
    fn is_conventional(&self, context: &Context, path: &str) -> bool {
        self.is_support(context, path)
    }

    fn declaration_line(&self) -> &'static str {
        r#"func test\w*\(\)|@Test\b|it\(""#
    }

    fn collect<'p>(&self, linker: &Linker<'_, 'p>, file: File<'p>) -> Vec<Found<'p>> {
        let attributed = FunctionRef::all_in(file).filter(|it| is_attributed(*it));
        let mut found: Vec<Found> = attributed.map(|it| attributed_test(linker, it)).collect();
        found.extend(ClassRef::all_in(file).flat_map(|part| case_tests(linker, part)));
        found.extend(unmarked_tests(linker, file, &found));
        found
            .extend(declared::collect(file, ", ").into_iter().filter(|it| it.framework == "quick"));
        found
    }

    fn hooks<'p>(&self, linker: &Linker<'_, 'p>, test: &Found<'p>) -> Vec<Scope<'p>> {
        let class = test.class.or(test.function.class());
        let methods =
            class.into_iter().flat_map(|class| linker.lineage(class).methods(HOOKS, class));
        methods.chain(declared::hooks(test.function)).collect()
    }
}

impl Modules for Swift {
    fn is_support(&self, context: &Context, path: &str) -> bool {
        const IMPORTS: &[&str] = &[
            "import XCTest",
            "import Testing\n",
            "import Testing\r",
            "import Quick\n",
            "@testable import",
        ];
        folders::suggests_test_support(path)
            || self.is_for_tests(context, path)
            || context.text_contains(path, IMPORTS)
    }

    fn is_for_tests(&self, context: &Context, path: &str) -> bool {
        test_target(context, path).is_some()
    }

    /// What a target of helpers brings is found among the companions.
    fn module<'p>(&self, _: &Linker<'_, 'p>, _: File<'p>, _: &str) -> Option<Entity<'p>> {
        None
    }

    fn companions<'p>(&self, context: &Context<'p>, file: File<'p>) -> Companions<'p> {
        let is_helpers = |module: &&Text| {
            naming::suggests_test_support(module)
                && !matches!(module.as_str(), "XCTest" | "Testing")
        };
        let imported = file.facts.imports.iter().filter(is_helpers);
        let imported: Vec<_> = imported.filter_map(|module| folder_of(context, module)).collect();
        let declared = test_target(context, file.path);
        let own = declared.as_deref().unwrap_or(target(file.path));
        let folders =
            [own].into_iter().chain(imported.iter().map(String::as_str).filter(|it| *it != own));
        let packages = folders.map(|folder| Package::named(context, file.language, folder));
        Companions { packages: packages.collect(), files: Vec::new() }
    }

    fn files_of(&self, context: &Context, target: &str) -> Vec<String> {
        let is_support =
            |path: &&String| path.ends_with(".swift") && self.is_support(context, path);
        context.files_under(target).iter().filter(is_support).cloned().collect()
    }
}

/// The folder above `path` that `Package.swift` gives a test target as its `path`.
fn test_target(context: &Context, path: &str) -> Option<String> {
    struct Folders(Vec<String>);
    static PATH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"\bpath:\s*"([^"]+)""#).expect("the pattern is valid"));
    let package = context.nearest_with(path, "Package.swift")?;
    let folders = context.memo(package, || {
        let text = context.project.text(&paths::join(package, "Package.swift")).unwrap_or_default();
        let mut folders = Vec::new();
        for rest in text.split(".testTarget(").skip(1) {
            // Its arguments end at the bracket that closes the call.
            let mut depth = 1;
            let closes = |letter| {
                depth += i32::from(letter == '(') - i32::from(letter == ')');
                depth == 0
            };
            let arguments = &rest[..rest.find(closes).unwrap_or(0)];
            folders.extend(PATH.captures(arguments).map(|found| paths::join(package, &found[1])));
        }
        // A target at the top picks its files in some other way.
        folders.retain(|folder| folder != package);
        Folders(folders)
    });
    folders.0.iter().find(|folder| paths::relative(path, folder).is_some()).cloned()
}

/// The folder of a module, which by convention has its name.
fn folder_of(context: &Context, module: &str) -> Option<String> {
    struct Folder(Option<String>);
    let find = || {
        let mut folders = context.project.files().iter().flat_map(|path| paths::ancestors(path));
        Folder(folders.find(|folder| paths::name(folder) == module).map(String::from))
    };
    context.memo(module, find).0.clone()
}

/// The folder of the target that a file is compiled in: `Tests/NAME`, or Xcode's `NAMETests`.
fn target(path: &str) -> &str {
    let is_target =
        |folder: &&str| paths::name(folder).ends_with("Tests") && paths::name(folder) != "Tests";
    let in_tests =
        |folder: &&str| paths::name(paths::folder(folder)) == "Tests" && is_target(folder);
    let named = || paths::ancestors(path).filter(is_target).last();
    let tests = || paths::ancestors(path).find(|folder| paths::name(folder) == "Tests");
    paths::ancestors(path)
        .find(in_tests)
        .or_else(named)
        .or_else(tests)
        .unwrap_or(paths::folder(path))
}

fn id(test: FunctionRef, class: Option<ClassRef>) -> String {
    let module = paths::name(target(test.file.path));
    let owners = class.into_iter().flat_map(|class| {
        class
            .file
            .facts
            .nesting(Some(class.id))
            .map(move |id| class.file.facts.classes[id].name.as_str())
    });
    let mut names: Vec<&str> = [test.facts().name.as_str()].into_iter().chain(owners).collect();
    names.reverse();
    format!("{module}.{}", names.join("/"))
}

fn is_attributed(function: FunctionRef) -> bool {
    function.facts().attribute(|name| matches!(name, "Test" | "Testing.Test")).is_some()
}

fn attributed_test<'p>(linker: &Linker<'_, 'p>, function: FunctionRef<'p>) -> Found<'p> {
    let mut found = Found::new(function, "swift-testing")
        .with(Status::Runs, id(function, function.class()))
        .collected_by("its `@Test` attribute");
    // An extension's tests belong to the suite that it extends.
    if let Some(suite) = function.class().filter(|it| it.facts().form == ClassForm::Extension) {
        found.is_skipped |=
            linker.lineage(suite).classes.iter().any(|it| it.body().facts().skip.is_some());
    }
    found
}

/// The methods that stand beside tests and lack only the prefix or the attribute.
fn unmarked_tests<'p>(
    linker: &Linker<'_, 'p>,
    file: File<'p>,
    found: &[Found<'p>],
) -> Vec<Found<'p>> {
    let text = || linker.context.project.text(file.path).unwrap_or_default();
    let mut siblings: Vec<&Found> = found.iter().filter(|it| it.function.file == file).collect();
    siblings.sort_by_key(|it| it.function.facts().class);
    siblings.dedup_by_key(|it| it.function.facts().class);
    let methods = siblings.into_iter().flat_map(|test| {
        test.function.class().into_iter().flat_map(ClassRef::methods).map(move |it| (it, test))
    });
    let tests = methods.filter_map(|(method, sibling)| {
        let (facts, is_xctest) = (method.facts(), sibling.framework == "xctest");
        let is_shaped = facts.parameters.is_empty()
            && facts.attributes.is_empty()
            && !facts.modifiers.is_static
            && facts.modifiers.visibility != Visibility::Private
            && !(is_xctest && facts.name.starts_with("test"));
        let lack = if is_xctest {
            "its name does not start with `test`"
        } else {
            "it has no `@Test` attribute"
        };
        let status = is_shaped.then(|| unmarked::status(linker.context, method, lack))??;
        let overrides = facts.span.of(&text()).starts_with("override");
        (!overrides).then(|| Found { status, ..Found::new(method, &sibling.framework) })
    });
    tests.collect()
}

/// The tests that a class declares and inherits, or that one of its extensions declares.
fn case_tests<'p>(linker: &Linker<'_, 'p>, part: ClassRef<'p>) -> Vec<Found<'p>> {
    let lineage = linker.lineage(part);
    // An extension of `XCTestCase` stands in for it, so it need not be among the outside bases.
    let mut bases = lineage.classes.iter().flat_map(|class| &class.facts().bases);
    let is_case = bases.any(|base| base.name().ends_with("TestCase"))
        || lineage.outside.iter().any(|base| base.name().ends_with("Tests"));
    let is_alone = part.facts().form == ClassForm::Type
        && lineage.classes.iter().all(|it| it.facts().bases.is_empty());
    let is_orphan = is_alone
        && part.facts().name.ends_with("Tests")
        && part.file.facts.imports.iter().any(|it| it == "XCTest");
    if !is_case && !is_orphan {
        return Vec::new();
    }
    // Overloads share a name, so the part's own methods are taken apart from those it inherits.
    let inherited = methods::visible(&lineage).into_iter().filter(|it| {
        part.facts().form == ClassForm::Type
            && it.class().is_some_and(|owner| owner.facts().name != part.facts().name)
    });
    let named = part
        .methods()
        .chain(inherited)
        .filter(|it| it.facts().name.starts_with("test") && !is_attributed(*it));
    let tests = named.filter_map(|method| {
        let status = status(linker, method, is_case)?;
        Some(
            methods::test_of(part, &lineage, method, "xctest", SET_UP)
                .with(status, id(method, Some(part))),
        )
    });
    tests.collect()
}

fn status<'p>(linker: &Linker<'_, 'p>, method: FunctionRef<'p>, is_case: bool) -> Option<Status> {
    let facts = method.facts();
    let reason = if facts.result_type.is_some() || facts.form != crate::model::FunctionForm::Plain {
        return None;
    } else if !is_case {
        "its class does not inherit from `XCTestCase`"
    } else if facts.modifiers.visibility == Visibility::Private {
        "it is private"
    } else if facts.modifiers.is_static {
        "it is not an instance method"
    } else if !facts.parameters.is_empty() {
        // With no assertion, it is there to be compiled.
        facts
            .sites
            .iter()
            .find(|it| matches!(it.action, Action::Check { grade: Grade::Strong, .. }))?;
        "it takes arguments"
    } else {
        return Some(Status::Runs);
    };
    let is_called = |other: &File| {
        *other != method.file
            && linker.context.text_contains(other.path, &[&format!("{}(", facts.name)])
    };
    let is_helper = usage::is_repeated(linker.context, method.file, &facts.name)
        || linker.companions(method.file).iter().any(is_called);
    (!is_helper).then(|| Status::missed(reason))
}
