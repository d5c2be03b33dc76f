//! Tests that are plain functions, as in Unity and cmocka, and that `main` must hand to the runner.

use crate::collect::{Found, unmarked};
use crate::guesses::folders;
use crate::model::{
    Action, Excuse, File, Flaw, FlawKind, FunctionForm, Registration, Site, Status, TOP_LEVEL,
    Usage,
};
use crate::resolve::{Entity, FunctionRef, Linker, Scope};

/// The name of the test that a call registers. Those of Check and CUnit take the suite first.
pub(super) fn registered_name(registration: &Registration) -> Option<&str> {
    let position = match registration.by.as_str() {
        "CU_add_test" => 2,
        by => usize::from(by.starts_with("tcase_") || by == "CU_ADD_TEST"),
    };
    registration.targets.get(position).map(|target| target.root_name())
}

pub(super) fn registration<'p>(file: File<'p>, name: &str) -> Option<&'p Registration> {
    file.facts.registrations.iter().find(|it| registered_name(it) == Some(name))
}

/// Whether a name that the file never mentions may still be made by a macro that pastes tokens.
pub(super) fn pastes_names(linker: &Linker, file: File) -> bool {
    linker.context.text_contains(file.path, &["##"])
}

pub(super) fn collect<'p>(
    linker: &Linker<'_, 'p>,
    file: File<'p>,
    included: Option<&str>,
) -> Vec<Found<'p>> {
    let registers =
        |prefix: &str| file.facts.registrations.iter().any(|it| it.by.starts_with(prefix));
    let framework = match included {
        _ if registers("cmocka_") || registers("unit_test") => "cmocka",
        Some(name @ ("unity" | "cmocka" | "cunit" | "acutest")) => name,
        None if registers("RUN_TEST") => "unity",
        _ => return Vec::new(),
    };
    let is_plain = |it: &FunctionRef| {
        it.facts().form == FunctionForm::Plain && it.facts().parent == Some(TOP_LEVEL)
    };
    let lost = dropped_summary(file).filter(|_| framework == "unity");
    let tests = FunctionRef::all_in(file).filter(is_plain).filter_map(|function| {
        let status = status(linker, function, framework)?;
        Some(
            Found { lost, ..Found::new(function, framework) }
                .with(status, function.facts().name.to_string())
                .collected_by("the runner's table or its generated `main`"),
        )
    });
    tests.collect()
}

/// `UNITY_END()` gives the number of failures. A `main` that drops it, and has no other result
/// than a constant, exits with 0 whatever fails. A board's own `setup` reports by its output.
fn dropped_summary(file: File) -> Option<Flaw> {
    let main = file.facts.functions.iter().find(|function| function.name == "main")?;
    let is_dropped_end = |site: &&Site| matches!(&site.action, Action::Call { callee, usage: Usage::Dropped, .. } if callee.name() == "UNITY_END");
    let end = main.sites.iter().find(is_dropped_end)?;
    let is_last = main.sites.iter().all(|site| site.span.start <= end.span.start);
    // The output may be what counts, as under PlatformIO, so this is no certain fault.
    is_last.then(|| Flaw::because(FlawKind::Swallowed, end.span).excused(Excuse::Optional))
}

fn status(linker: &Linker, function: FunctionRef, framework: &str) -> Option<Status> {
    let (file, facts) = (function.file, function.facts());
    let name = facts.name.as_str();
    if registration(file, name).is_some() {
        return Some(Status::Runs);
    }
    let takes_state = matches!(&facts.parameters[..], [only] if only.name.contains("state"));
    let is_case = framework == "cmocka" && takes_state && facts.result_type.is_none();
    match is_case.then(|| is_in_a_table(linker, function)).flatten() {
        Some(true) => return Some(Status::Runs),
        Some(false) if !file.facts.mentions(name) && unmarked::asserts(facts) => {
            return Some(Status::missed("no table of tests holds it"));
        }
        _ => {}
    }
    let is_named =
        ["test", "spec", "should"].iter().any(|it| name.starts_with(it)) || name.ends_with("_test");
    let is_fixture = ["setup", "teardown", "tear_down", "set_up"]
        .iter()
        .any(|it| name.to_lowercase().contains(it));
    let is_shaped = facts.result_type.is_none()
        && (facts.parameters.len() == usize::from(framework == "cmocka")
            || (framework == "unity" && has_cases(function)));
    if !is_named || !is_shaped || is_fixture || super::is_header(file.path) {
        return None;
    }
    if file.facts.mentions(name) {
        // A callback of another kind takes one pointer too, and does not call it `state`.
        let takes_state = facts.parameters.iter().all(|it| it.name.contains("state"));
        return (takes_state && is_handed_on(function)).then_some(Status::Runs);
    }
    // With no `main` here, a generated or separate runner may take any function that it can link.
    let has_main = !file.facts.names.named("main").is_empty();
    let is_out_of_reach =
        !file.facts.registrations.is_empty() && (has_main || facts.modifiers.is_static);
    Some(match is_out_of_reach && !pastes_names(linker, file) {
        true => Status::missed("nothing hands it to the runner"),
        false => Status::Runs,
    })
}

/// Whether a file with a table of cmocka's tests names the function, if the tables are in sight.
fn is_in_a_table(linker: &Linker, function: FunctionRef) -> Option<bool> {
    struct Tables(Vec<String>);
    let (context, facts) = (linker.context, function.facts());
    if facts.modifiers.is_static {
        return is_handed_on(function).then_some(true);
    }
    let tables = context.memo("", || {
        let is_candidate =
            |it: &&String| super::is_source(it) && folders::suggests_test_support(it);
        let candidates = context.project.files().iter().filter(is_candidate);
        Tables(candidates.filter(|it| context.text_contains(it, &["unit_test"])).cloned().collect())
    });
    let files = || tables.0.iter().filter_map(|path| context.project.file(path));
    let is_listed = files().any(|it| it.facts.mentions(&facts.name));
    let is_in_sight = || files().next().is_some() && !files().any(|it| pastes_names(linker, it));
    (is_listed || is_in_sight()).then_some(is_listed)
}

/// Whether Unity's `TEST_CASE` or its like gives a function its arguments.
fn has_cases(function: FunctionRef) -> bool {
    ["TEST_CASE", "TEST_RANGE", "TEST_MATRIX"].iter().any(|it| function.file.facts.mentions(it))
        && function.facts().name.starts_with("test")
}

/// Whether a function is put in a table, or given to a macro of the project's own.
fn is_handed_on(function: FunctionRef) -> bool {
    let mut sites = function.file.facts.functions.iter().flat_map(|it| &it.sites);
    sites.any(|site| {
        matches!(&site.action, Action::Call { callee, usage: Usage::Passed, .. } if callee.root_name() == function.facts().name)
    })
}

/// Unity's `setUp` and `tearDown`, and the fixtures that are registered with a test or its case.
pub(super) fn hooks<'p>(linker: &Linker<'_, 'p>, test: FunctionRef<'p>) -> Vec<Scope<'p>> {
    let file = test.file;
    let with_test = registration(file, &test.facts().name).filter(|it| it.by.contains("unit_test"));
    let with_case = file.facts.registrations.iter().filter(|it| it.by.ends_with("_fixture"));
    let fixtures = with_test.into_iter().chain(with_case).flat_map(|it| it.targets.iter().skip(1));
    let names = fixtures.map(|it| it.root_name()).chain(["setUp", "tearDown"]);
    let hooks = names.filter_map(|name| match linker.named_in(file, name)? {
        Entity::Functions(functions) => Some(functions),
        _ => None,
    });
    hooks.flatten().collect()
}
