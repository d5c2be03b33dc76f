//! Tests that a macro declares: GoogleTest, Catch2, doctest, Boost.Test, Criterion and Check.

use super::{functions, is_source};
use crate::collect::{Found, declared, methods};
use crate::guesses::folders;
use crate::model::{Declared, File, Grade, Guess, Reference, Role, Root, Status};
use crate::resolve::{ClassRef, Entity, FunctionRef, Linker, Scope};

pub(super) fn collect<'p>(
    linker: &Linker<'_, 'p>,
    file: File<'p>,
    included: Option<&str>,
) -> Vec<Found<'p>> {
    let mut found = declared::collect(file, " ");
    // In a macro's definition, a test's name is only a parameter.
    found.retain(|it| {
        it.function
            .enclosing()
            .all(|outer| outer.facts().parent.is_none() || outer.facts().declares(Role::Suite))
    });
    found.retain(|it| it.function.facts().declared().is_some_and(|it| !it.is_pending));
    let markers: Vec<FunctionRef> = FunctionRef::all_in(file).filter(is_suite_marker).collect();
    for test in &mut found {
        let Some(declared) = test.function.facts().declared() else { continue };
        let suites = open_suites(&markers, test.function);
        test.is_skipped |= suites.iter().any(|suite| suite.facts().skip.is_some());
        test.ids = vec![test.name.to_string()];
        match declared.framework.as_str() {
            "googletest" if included == Some("unity") => test.framework = "unity".into(),
            "googletest" => googletest(linker, test, declared),
            "catch2" if included == Some("doctest") => test.framework = "doctest".into(),
            "boost" => boost(test, declared, &suites),
            "criterion" => criterion(test, declared, &markers),
            "check" => check(linker, test),
            _ => {}
        }
        if let Some(fixture) = fixture_name(declared, &suites) {
            give_fixture(linker, test, fixture);
        }
    }
    found
}

/// A suite's macro that has no body.
fn is_suite_marker(function: &FunctionRef) -> bool {
    function.facts().declared().is_some_and(|it| it.role == Role::Suite && it.is_pending)
}

/// The suites that have been opened before a test and not yet ended, outermost first.
fn open_suites<'p>(markers: &[FunctionRef<'p>], test: FunctionRef<'p>) -> Vec<FunctionRef<'p>> {
    let mut open = Vec::new();
    for marker in markers.iter().take_while(|marker| marker.id < test.id) {
        match marker.facts().declared().map_or("", |it| it.by.name()) {
            "TestSuite" => {}
            name if name.ends_with("_END") => drop(open.pop()),
            _ => open.push(*marker),
        }
    }
    open
}

fn fixture_name<'p>(declared: &'p Declared, suites: &[FunctionRef<'p>]) -> Option<&'p str> {
    let name = declared.by.name();
    let comes_first = ["_F", "_P", "TYPED_TEST", "_FIXTURE"].iter().any(|it| name.ends_with(it))
        || name.contains("_METHOD");
    let fixture = match name {
        "BOOST_FIXTURE_TEST_CASE" => declared.arguments.get(1),
        "BOOST_FIXTURE_TEST_CASE_TEMPLATE" => declared.arguments.last(),
        _ if comes_first => declared.arguments.first(),
        _ => suites.iter().rev().find_map(|suite| suite.facts().declared()?.arguments.get(1)),
    };
    fixture.map(|it| it.as_str())
}

/// The test is a method of its fixture. One that is out of sight may check when it is torn down.
fn give_fixture<'p>(linker: &Linker<'_, 'p>, test: &mut Found<'p>, name: &str) {
    match linker.resolve(Scope::top_of(test.function.file), &Reference::new(Root::Global, name)) {
        Entity::Class(class) => {
            test.class = Some(class);
            test.is_skipped |= methods::skips_in(&linker.lineage(class), &["SetUp"]);
        }
        _ => test.outer_check = linker.context.assume(test.function.file, Guess::UnknownMacro),
    }
}

fn googletest<'p>(linker: &Linker<'_, 'p>, test: &mut Found<'p>, declared: &Declared) {
    let [suite, _, ..] = &declared.arguments[..] else { return };
    let (name, by) = (&test.name, declared.by.name());
    test.is_skipped |= suite.starts_with("DISABLED_") || name.starts_with("DISABLED_");
    test.ids = vec![match by {
        "TEST_P" => format!("*{suite}.{name}/*"),
        "TYPED_TEST" | "TYPED_TEST_P" => format!("*{suite}/*.{name}"),
        _ => format!("{suite}.{name}"),
    }];
    if by == "TEST_P" && !super::is_header(test.function.file.path) {
        test.status = instantiation(linker, test.function.file, suite);
        test.ids.retain(|_| test.status.runs());
    }
}

/// Whether any file instantiates a suite, with GoogleTest's macro or with one of its own.
fn instantiation<'p>(linker: &Linker<'_, 'p>, file: File<'p>, suite: &str) -> Status {
    struct Instantiators(Vec<String>);
    let context = linker.context;
    let is_excuse = |it: &&crate::model::Registration| {
        it.by.starts_with("GTEST_ALLOW") && functions::registered_name(it) == Some(suite)
    };
    let is_excused = file.facts.registrations.iter().any(|it| is_excuse(&it));
    if file.facts.mentions(suite) && !is_excused || functions::pastes_names(linker, file) {
        return Status::Runs;
    }
    let instantiators = context.memo("", || {
        let candidates = context
            .project
            .files()
            .iter()
            .filter(|it| is_source(it) && folders::suggests_test_support(it));
        Instantiators(
            candidates.filter(|it| context.text_contains(it, &["INSTANTIATE"])).cloned().collect(),
        )
    });
    let naming_it = instantiators.0.iter().filter(|path| context.text_contains(path, &[suite]));
    let instantiates = |other: File| {
        let mut registrations =
            other.facts.registrations.iter().filter(|it| it.by.starts_with("INSTANTIATE"));
        (other != file && other.facts.mentions(suite))
            || registrations.any(|it| it.targets.iter().any(|target| target.name() == suite))
    };
    let reason = format!("nothing instantiates `{suite}`");
    match naming_it.filter_map(|path| context.project.file(path)).any(instantiates) {
        true => Status::Runs,
        false if is_excused => Status::opted_out(reason),
        false => Status::missed(reason),
    }
}

/// Boost's macros take the test's name first, but for the one that takes a fixture before it.
fn boost(test: &mut Found, declared: &Declared, suites: &[FunctionRef]) {
    let position = usize::from(declared.by.name().ends_with("_F"));
    if let Some(name) = declared.arguments.get(position) {
        test.name = name.clone();
    }
    let suites = suites.iter().filter_map(|suite| suite.facts().declared()?.arguments.first());
    let names: Vec<&str> = suites.chain([&test.name]).map(|name| name.as_str()).collect();
    test.ids = vec![names.join("/")];
}

fn criterion(test: &mut Found, declared: &Declared, markers: &[FunctionRef]) {
    let [.., suite, name] = &declared.arguments[..declared.arguments.len().min(2)] else { return };
    test.name = name.clone();
    test.ids = vec![format!("{suite}/{name}")];
    test.is_skipped |=
        markers.iter().any(|it| it.facts().name == *suite && it.facts().skip.is_some());
}

/// Check's tests are static, so only their own file, or one that includes it, can add them.
fn check(linker: &Linker, test: &mut Found) {
    let file = test.function.file;
    let adds_tests = file.facts.registrations.iter().any(|it| it.by.starts_with("tcase_add"));
    let expects_end = |by: &str| by.contains("exit") || by.contains("signal");
    match functions::registration(file, &test.name) {
        Some(added) if expects_end(&added.by) => test.outer_check = Some(Grade::Strong),
        None if adds_tests
            && !file.facts.mentions(&test.name)
            && !functions::pastes_names(linker, file) =>
        {
            (test.status, test.ids) =
                (Status::missed("it is never added to a test case"), Vec::new());
        }
        _ => {}
    }
}

/// A fixture's members, and all that runs when one is made and destroyed.
pub(super) fn hooks<'p>(linker: &Linker<'_, 'p>, test: &Found<'p>) -> Vec<Scope<'p>> {
    let Some(fixture) = test.class else { return declared::hooks(test.function) };
    let is_hook = |owner: ClassRef, method: &FunctionRef| {
        let name = method.facts().name.trim_start_matches('~');
        name == owner.facts().name
            || matches!(name, "SetUp" | "TearDown" | "setup" | "teardown" | "cleanup")
    };
    let lineage = linker.lineage(fixture);
    let hooks = lineage.classes.iter().flat_map(|owner| {
        owner.methods().filter(|method| is_hook(*owner, method)).chain([owner.body()])
    });
    hooks.map(|function| Scope { function, this: Some(fixture) }).collect()
}
