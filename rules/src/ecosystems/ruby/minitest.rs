//! What Minitest runs: the public `test_*` methods of its classes, and its specs.

use goesred_grammars::{ClassForm, Visibility};

use crate::collect::{Found, methods, unmarked, usage};
use crate::model::{Action, File, FunctionForm, Grade, Role, Status, paths};
use crate::resolve::{ClassRef, FunctionRef, Lineage, Linker, Scope, Words};

const FRAMEWORK: &str = "minitest";
const HOOKS: &[&str] =
    &["setup", "teardown", "before_setup", "after_setup", "before_teardown", "after_teardown"];

/// Whether a file's `describe` is Minitest's.
pub(super) fn runs<'p>(linker: &Linker<'_, 'p>, file: File<'p>) -> bool {
    let requires = |file: &File| file.facts.imports.iter().any(|it| it.starts_with("minitest/"));
    let is_in_test_folder = paths::folder_names(file.path).any(|name| name == "test");
    !file.facts.mentions("RSpec")
        && (is_in_test_folder || linker.companions(file).iter().any(requires))
}

/// Gives a test that a block declares its class, and the name that Rails makes of its title.
pub(super) fn adopt<'p>(linker: &Linker<'_, 'p>, test: &mut Found<'p>) {
    test.framework = FRAMEWORK.into();
    let Some(class) = test.function.class() else { return };
    test.is_skipped |= methods::skips_in(&linker.lineage(class), &["setup"]);
    if test.function.facts().declared().is_some_and(|it| it.by.name() == "test") {
        let words: Vec<&str> = test.name.split_whitespace().collect();
        test.ids = vec![id(class, &format!("test_{}", words.join("_")))];
    } else if test.name.starts_with("test_") {
        test.ids = vec![id(class, &test.name)];
    }
}

fn id(class: ClassRef, method: &str) -> String {
    let facts = class.file.facts;
    let mut names: Vec<&str> =
        facts.nesting(Some(class.id)).map(|it| &*facts.classes[it].name).collect();
    names.reverse();
    format!("{}#{method}", names.join("::"))
}

/// Each `describe` is a class, so the `test_*` methods in it run too.
pub(super) fn group_methods(file: File<'_>) -> impl Iterator<Item = Found<'_>> {
    let is_test = |it: &FunctionRef| {
        let facts = it.facts();
        facts.form == FunctionForm::Plain
            && facts.name.starts_with("test_")
            && !facts.modifiers.is_static
            // A block that is given a name is no method, and has no name inside itself.
            && facts.name_span != facts.span
            && it.enclosing().next().is_some_and(|group| group.facts().declares(Role::Suite))
    };
    let found = |it: FunctionRef<'_>| it.facts().name.to_string();
    FunctionRef::all_in(file)
        .filter(is_test)
        .map(move |it| Found::new(it, FRAMEWORK).with(Status::Runs, found(it)))
}

pub(super) fn holders_of_tests(file: File<'_>) -> Vec<&str> {
    let holds = |class: &ClassRef| class.methods().any(|it| it.facts().name.starts_with("test_"));
    ClassRef::all_in(file).filter(holds).map(|class| class.facts().name.as_str()).collect()
}

fn is_test_class(class: ClassRef, lineage: &Lineage) -> bool {
    let mut bases = lineage.classes.iter().flat_map(|it| &it.facts().bases);
    // A helper that reopens the framework's class seems to declare it, with no base.
    let is_reopened = lineage.classes[1..].iter().any(|it| {
        it.facts().bases.iter().all(|base| !base.text.contains("Test"))
            && matches!(
                it.facts().name.as_str(),
                "TestCase" | "IntegrationTest" | "SystemTestCase" | "Test" | "Spec"
            )
    });
    class.facts().form == ClassForm::Type
        && (lineage.has_unseen_base || !lineage.outside.is_empty() || is_reopened)
        && bases.any(|base| base.text.contains("Test") || base.text.ends_with("Spec"))
}

pub(super) fn class_methods<'p>(linker: &Linker<'_, 'p>, file: File<'p>) -> Vec<Found<'p>> {
    let mut found = Vec::new();
    for class in ClassRef::all_in(file) {
        let lineage = linker.lineage(class);
        if !is_test_class(class, &lineage) {
            found.extend(orphans(linker, class));
            continue;
        }
        for method in methods::visible(&lineage) {
            if let Some(status) = status(linker, method) {
                let test = methods::test_of(class, &lineage, method, FRAMEWORK, &["setup"]);
                found.push(test.with(status, id(class, &method.facts().name)));
            }
        }
        found.extend(shadowed(class));
        found.extend(unmarked_methods(linker, class, &lineage));
    }
    found
}

/// The public methods of a class with tests that lack only the prefix.
fn unmarked_methods<'p>(
    linker: &Linker<'_, 'p>,
    class: ClassRef<'p>,
    lineage: &Lineage<'p>,
) -> Vec<Found<'p>> {
    let is_test = |it: &FunctionRef| it.facts().name.starts_with("test");
    let is_shaped = |it: &FunctionRef| {
        let facts = it.facts();
        facts.parameters.is_empty()
            && facts.modifiers.visibility == Visibility::Public
            && !facts.modifiers.is_static
            && !facts.name.ends_with(['?', '!', '='])
            && lineage.classes[1..]
                .iter()
                .all(|base| base.facts().members.named(&facts.name).is_empty())
    };
    if !class.facts().name.ends_with("Test") && !class.methods().any(|it| is_test(&it)) {
        return Vec::new();
    }
    let tests = class.methods().filter(|it| !is_test(it) && is_shaped(it)).filter_map(|method| {
        let status =
            unmarked::status(linker.context, method, "its name does not start with `test_`")?;
        Some(Found { status, ..Found::new(method, FRAMEWORK) })
    });
    tests.collect()
}

fn asserts(method: FunctionRef) -> bool {
    method
        .facts()
        .sites
        .iter()
        .any(|it| matches!(it.action, Action::Check { grade: Grade::Strong, .. }))
}

fn status(linker: &Linker, method: FunctionRef) -> Option<Status> {
    let facts = method.facts();
    let is_public = facts.modifiers.visibility == Visibility::Public;
    let reason = match facts.name.strip_prefix("test") {
        _ if facts.modifiers.is_static => return None,
        Some(rest) if rest.starts_with('_') && is_public => return Some(Status::Runs),
        Some(rest) if rest.starts_with('_') => "it is not public",
        // test-unit asks only for `test`.
        Some(_) if is_public && facts.parameters.is_empty() && asserts(method) => {
            return Some(Status::Runs);
        }
        _ => return None,
    };
    let is_helper = !facts.parameters.is_empty()
        || !asserts(method)
        || usage::is_repeated(linker.context, method.file, &facts.name);
    (!is_helper).then(|| Status::missed(reason))
}

/// The tests of a class that is named like a test's and has no base at all.
fn orphans<'p>(linker: &Linker<'_, 'p>, class: ClassRef<'p>) -> Vec<Found<'p>> {
    let facts = class.facts();
    let is_test = |it: &FunctionRef| it.facts().name.starts_with("test_") && asserts(*it);
    let is_orphan = facts.form == ClassForm::Type
        && facts.bases.is_empty()
        && class.methods().any(|it| is_test(&it))
        && !is_named_elsewhere(linker, class);
    let status = || Status::missed("its class does not inherit from `Minitest::Test`");
    let tests = class.methods().filter(|it| is_orphan && is_test(it));
    tests.map(|it| Found { status: status(), ..Found::new(it, FRAMEWORK) }).collect()
}

/// A class with no base may be a reopened one, or be run in some way of the project's own.
fn is_named_elsewhere(linker: &Linker, class: ClassRef) -> bool {
    let (context, name) = (linker.context, class.facts().name.as_str());
    let sources = || context.project.files().iter().filter(|it| it.ends_with(".rb"));
    let words = || context.memo("ruby", || Words::of(context, sources()));
    usage::is_repeated(context, class.file, name)
        || words().is_spelled_outside(class.file.path, name)
}

fn shadowed(class: ClassRef<'_>) -> impl Iterator<Item = Found<'_>> {
    let members = &class.facts().members;
    let tests = members.0.iter().filter(|it| it.name.starts_with("test_") && !it.is_conditional);
    tests.filter_map(move |member| {
        let last = members.named(&member.name).last().filter(|it| !it.is_conditional)?;
        let (earlier, later) = (class.method(member)?, class.method(last)?);
        let is_replaced = earlier != later
            && earlier.facts().modifiers.is_static == later.facts().modifiers.is_static;
        let status = Status::Shadowed { by: later.facts().name_span };
        is_replaced.then(|| Found { status, ..Found::new(earlier, FRAMEWORK) })
    })
}

/// The methods and blocks that a test's class, and those that it inherits from, run around it.
pub(super) fn hooks<'p>(linker: &Linker<'_, 'p>, test: &Found<'p>) -> Vec<Scope<'p>> {
    let Some(class) = test.class.or(test.function.class()) else { return Vec::new() };
    let lineage = linker.lineage(class);
    let blocks = lineage.classes.iter().flat_map(|owner| {
        let hook = |id: &usize| FunctionRef { file: owner.file, id: *id };
        owner.body().facts().hooks.iter().map(hook)
    });
    let blocks = blocks.map(|function| Scope { function, this: Some(class) });
    blocks.chain(lineage.methods(HOOKS, class)).collect()
}
