//! xUnit, NUnit, MSTest and TUnit.

use goesred_grammars::{Language, Span, Text, Visibility};

use super::jvm::classes;
use super::jvm::packages;
use super::msbuild::Project;
use crate::collect::{Collector, Found, unmarked};
use crate::guesses::folders;
use crate::model::{
    Attribute, Deferral, Excuse, File, Flaw, FlawKind, FunctionFacts, Status, paths,
};
use crate::resolve::{
    ClassRef, Companions, Context, Entity, FunctionRef, Linker, Modules, Scope, words,
};

pub(super) struct CSharp;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Runner {
    XUnit,
    NUnit,
    MsTest,
    TUnit,
}

/// The package of xUnit 2, which waits only for a `Task`. That of xUnit 3 is `xunit.v3`.
const XUNIT_2: &str = "xunit";

const TEARDOWN: &[&str] =
    &["TearDown", "OneTimeTearDown", "TestCleanup", "After", "Dispose", "DisposeAsync"];

impl Collector for CSharp {
    fn configuration_files(&self) -> &'static [&'static str] {
        &["*.csproj", "*.sln", "Directory.Build.props", "Directory.Build.targets"]
    }

    fn is_named_like_test(&self, path: &str) -> bool {
        let class = paths::name(path).split('.').next().unwrap_or_default();
        class.ends_with("Tests")
            || (folders::suggests_test_support(paths::folder(path))
                && ["Test", "Specs", "Facts"].iter().any(|it| class.ends_with(it)))
    }

    fn may_hold_tests(&self, context: &Context, path: &str) -> bool {
        self.is_support(context, path)
    }

    fn is_conventional(&self, context: &Context, path: &str) -> bool {
        self.is_named_like_test(path)
            || folders::suggests_test_support(paths::folder(path))
            || self.is_for_tests(context, path)
    }

    fn declaration_line(&self) -> &'static str {
        r"\[(?:Fact|Theory|Test|TestMethod)\b"
    }

    fn collect<'p>(&self, linker: &Linker<'_, 'p>, file: File<'p>) -> Vec<Found<'p>> {
        ClassRef::all_in(file).flat_map(|class| class_tests(linker, class)).collect()
    }

    fn hooks<'p>(&self, linker: &Linker<'_, 'p>, test: &Found<'p>) -> Vec<Scope<'p>> {
        test.class.map(|class| classes::teardown(linker, class, TEARDOWN)).unwrap_or_default()
    }
}

impl Modules for CSharp {
    fn is_support(&self, context: &Context, path: &str) -> bool {
        folders::suggests_test_support(path) || self.is_for_tests(context, path)
    }

    fn is_for_tests(&self, context: &Context, path: &str) -> bool {
        Project::of(context, path).is_for_tests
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
        packages::files_of(context, Language::CSharp, package)
    }

    fn unbound<'p>(
        &self,
        linker: &Linker<'_, 'p>,
        scope: Scope<'p>,
        name: &str,
    ) -> Option<Entity<'p>> {
        if !packages::production(linker.context, Language::CSharp, name).is_empty() {
            return Some(Entity::Production);
        }
        // A global `using` can bring in a helper from any namespace.
        let helper = packages::support_named(linker.context, Language::CSharp, name)
            .and_then(|path| linker.context.project.file(&path));
        helper.and_then(|file| linker.named_in(file, name)).or_else(|| {
            scope
                .this
                .filter(|this| linker.lineage(*this).has_unseen_base)
                .map(|_| Entity::OutOfSight)
        })
    }
}

/// TUnit spells its attribute as NUnit does. Its assertions alone may serve any runner.
fn is_run_by_tunit(context: &Context, file: File) -> bool {
    let project = Project::of(context, file.path);
    ["tunit", "tunit.engine", "tunit.core"].iter().any(|package| project.depends_on(package))
        || file.facts.imports.iter().any(|namespace| namespace == "TUnit.Core")
}

/// Whether a test has rows, and each of them is switched off.
fn skips_every_row(test: &FunctionFacts) -> bool {
    const ROWS: &[&str] =
        &["InlineData", "MemberData", "ClassData", "DataRow", "DynamicData", "Arguments"];
    let is_skipped = |row: &Attribute| {
        let is_conditional = row.argument("SkipUnless").or(row.argument("SkipWhen")).is_some();
        row.argument("Skip").or(row.argument("IgnoreMessage")).is_some() && !is_conditional
    };
    let is_source =
        |name: &str| ROWS.contains(&name) || name.ends_with("Data") || name.ends_with("DataSource");
    let mut rows = test.attributes.iter().filter(|it| is_source(it.name.name())).peekable();
    rows.peek().is_some() && rows.all(is_skipped)
}

/// Whether xUnit 3 is told to take a failed assertion for a reason to skip.
fn skips_on_failure(context: &Context, test: FunctionRef, mark: &Attribute) -> bool {
    const FAILURES: &[&str] = &["XunitException", "EqualException", "TrueException", "Exception"];
    if mark.argument("SkipExceptions").is_none() {
        return false;
    }
    let text = context.project.text(test.file.path).unwrap_or_default();
    let header = Span { end: test.facts().name_span.start, ..test.facts().span };
    words(header.of(&text)).any(|word| FAILURES.contains(&word))
}

impl Runner {
    fn name(self) -> &'static str {
        match self {
            Runner::XUnit => "xunit",
            Runner::NUnit => "nunit",
            Runner::MsTest => "mstest",
            Runner::TUnit => "tunit",
        }
    }

    /// Libraries name their variants of an attribute after it, as in `SkippableFact`.
    fn of_attribute(name: &str, file: File) -> Option<Runner> {
        match name {
            "Test" | "TestCase" | "TestCaseSource" => Some(Runner::NUnit),
            "Theory" if file.facts.imports.iter().any(|it| it.starts_with("NUnit")) => {
                Some(Runner::NUnit)
            }
            _ if name.ends_with("Fact") || name.ends_with("Theory") => Some(Runner::XUnit),
            _ if name.ends_with("TestMethod") => Some(Runner::MsTest),
            _ => None,
        }
    }
}

/// The attribute that makes a method a test, which may be a subclass of a runner's own.
fn marked<'p>(linker: &Linker<'_, 'p>, method: FunctionRef<'p>) -> Option<(Runner, &'p Attribute)> {
    let attributes = &method.facts().attributes;
    let direct = |it: &'p Attribute| Some((Runner::of_attribute(it.name.name(), method.file)?, it));
    let derived = |it: &'p Attribute| {
        let lineage = linker.lineage(classes::declaration(linker, method, it)?);
        Some((
            lineage
                .outside
                .iter()
                .find_map(|base| Runner::of_attribute(base.name(), method.file))?,
            it,
        ))
    };
    attributes.iter().find_map(direct).or_else(|| attributes.iter().find_map(derived))
}

fn class_tests<'p>(linker: &Linker<'_, 'p>, class: ClassRef<'p>) -> Vec<Found<'p>> {
    let lineage = linker.lineage(class);
    let parts: Vec<ClassRef> = lineage
        .classes
        .iter()
        .copied()
        .filter(|it| it.facts().name == class.facts().name)
        .collect();
    let is_abstract = parts.iter().any(|it| it.facts().modifiers.is_abstract);
    let mut found = Vec::new();
    let mut unmarked = Vec::new();
    for method in classes::methods(&lineage) {
        let facts = method.function.facts();
        let mut declarations = [&method.function].into_iter().chain(&method.overridden);
        let Some((runner, attribute)) = declarations.find_map(|it| marked(linker, *it)) else {
            unmarked.extend((method.overridden.is_empty()).then_some(method.function));
            continue;
        };
        let runner = if runner == Runner::NUnit && is_run_by_tunit(linker.context, class.file) {
            Runner::TUnit
        } else {
            runner
        };
        let status = class_exclusion(linker, &parts, runner)
            .or_else(|| method_exclusion(facts, runner))
            .unwrap_or(Status::Runs);
        let owner = method.function.class();
        let is_inherited = !owner.is_some_and(|owner| parts.contains(&owner));
        // Each part of a class answers for its own methods, and a base for those that no heir runs.
        if facts.modifiers.is_abstract
            || (owner != Some(class) && (!is_inherited || is_abstract || !status.runs()))
        {
            continue;
        }
        let id = format!("{}.{}", classes::full_name(class, "+"), facts.name);
        let mut test = classes::test(linker, class, &method, runner.name()).with(status, id);
        test.ids.retain(|_| !is_abstract);
        let is_conditional =
            attribute.argument("SkipUnless").or(attribute.argument("SkipWhen")).is_some();
        let is_switched_off = |it: &Attribute| {
            it.argument("Ignore").is_some() || it.argument("Explicit") == Some("true")
        };
        let mut fixtures = parts
            .iter()
            .flat_map(|it| &it.body().facts().attributes)
            .filter(|it| it.name.name() == "TestFixture")
            .peekable();
        let mut marks = facts
            .attributes
            .iter()
            .filter(|it| Runner::of_attribute(it.name.name(), class.file).is_some())
            .peekable();
        test.is_skipped |= (attribute.argument("Skip").is_some() && !is_conditional)
            || (marks.peek().is_some() && marks.all(is_switched_off))
            || (fixtures.peek().is_some() && fixtures.all(is_switched_off))
            || parts.iter().any(|it| it.body().facts().skip.is_some())
            || (runner == Runner::TUnit && facts.attribute(|name| name == "Skip").is_some())
            || skips_every_row(facts);
        if skips_on_failure(linker.context, method.function, attribute) {
            test.lost = Some(Flaw::new(FlawKind::Swallowed).excused(Excuse::Optional));
        }
        // Without its import, NUnit's `Assert.ThrowsAsync` is taken for the one that gives a task.
        test.awaits_matchers = runner == Runner::NUnit
            && !method.function.file.facts.imports.iter().any(|it| it == "NUnit.Framework");
        test.records_failures = runner == Runner::NUnit;
        let gives_value_task =
            facts.result_type.as_deref().is_some_and(|it| it.ends_with("ValueTask"));
        if runner == Runner::XUnit
            && gives_value_task
            && Project::of(linker.context, class.file.path).depends_on(XUNIT_2)
        {
            test.lost = Some(Flaw::new(FlawKind::Unawaited(Deferral::Promise)));
        }
        // NUnit compares what a test returns with the result that its case states.
        let states_result = |it: &Attribute| {
            it.name.name() == "TestCaseSource"
                || it.argument("ExpectedResult").or(it.argument("Result")).is_some()
        };
        test.returns_verdict =
            facts.result_type.is_some() && facts.attributes.iter().any(states_result);
        found.push(test);
    }
    let is_shaped = |it: &FunctionRef| {
        let facts = it.facts();
        it.class() == Some(class)
            && facts.parameters.is_empty()
            && facts.attributes.is_empty()
            && facts.modifiers.visibility == Visibility::Public
            && !facts.modifiers.is_static
    };
    if let Some(framework) = found
        .first()
        .map(|it| it.framework.clone())
        .or_else(|| imported_runner(class).map(Into::into))
        .filter(|_| !lineage.has_unseen_base)
    {
        found.extend(unmarked.into_iter().filter(is_shaped).filter_map(|method| {
            let status =
                unmarked::status(linker.context, method, "it has no attribute that marks a test")?;
            Some(Found { status, ..Found::new(method, &framework) })
        }));
    }
    if let Some(status) = found.first().and_then(|_| classes::unextended(linker, class)) {
        found.iter_mut().for_each(|test| test.status = status.clone());
    }
    found
}

/// The runner that the file of a class which is named for tests imports.
fn imported_runner(class: ClassRef) -> Option<&'static str> {
    let imports = class.file.facts.imports.iter().filter(|_| class.facts().name.ends_with("Tests"));
    let runner = |namespace: &Text| match namespace.as_str() {
        "Xunit" => Some(Runner::XUnit),
        "NUnit.Framework" => Some(Runner::NUnit),
        "Microsoft.VisualStudio.TestTools.UnitTesting" => Some(Runner::MsTest),
        _ => None,
    };
    imports.filter_map(runner).map(Runner::name).next()
}

fn class_exclusion(linker: &Linker, parts: &[ClassRef], runner: Runner) -> Option<Status> {
    let class =
        *parts.first().filter(|_| !parts.iter().any(|it| it.facts().modifiers.is_abstract))?;
    let is_hidden =
        classes::nesting(class).any(|it| it.facts().modifiers.visibility != Visibility::Public);
    let mut attributes = parts.iter().flat_map(|it| &it.body().facts().attributes);
    match runner {
        Runner::XUnit if is_hidden => {
            Some(Status::missed("xUnit passes over classes that are not public"))
        }
        Runner::MsTest
            if !attributes.any(|it| it.name.name().contains("Test"))
                && !packages::is_used(linker.context, class.file, &class.facts().name) =>
        {
            Some(Status::missed("its class has no `[TestClass]`"))
        }
        Runner::MsTest
            if is_hidden
                && !packages::is_used(linker.context, class.file, "DiscoverInternals")
                && !linker.context.text_contains(class.file.path, &["DiscoverInternals"]) =>
        {
            Some(Status::missed("MSTest passes over classes that are not public"))
        }
        _ => None,
    }
}

fn method_exclusion(method: &FunctionFacts, runner: Runner) -> Option<Status> {
    let reason = match runner {
        Runner::XUnit => return None,
        _ if matches!(method.modifiers.visibility, Visibility::Private | Visibility::Protected) => {
            "it is not public"
        }
        Runner::NUnit | Runner::TUnit => return None,
        Runner::MsTest if method.modifiers.is_static => "MSTest passes over static methods",
        Runner::MsTest => match method.result_type.as_deref() {
            None if method.modifiers.is_async => "MSTest passes over `async void` methods",
            Some(result) if !result.ends_with("Task") => {
                "MSTest passes over methods that return a value"
            }
            _ => return None,
        },
    };
    Some(Status::missed(reason))
}
