//! What PHPUnit runs of one class.

use goesred_grammars::Visibility;

use super::configuration;
use crate::collect::{Found, methods, unmarked, usage};
use crate::model::{FunctionFacts, Status};
use crate::resolve::{ClassRef, FunctionRef, Linker, Scope};

const HOOKS: &[&str] = &["setUp", "tearDown", "assertPreConditions", "assertPostConditions"];

const HOOK_MARKS: &[&str] =
    &["@before", "@after", "@postCondition", "Before", "After", "PreCondition", "PostCondition"];

fn has_attribute(method: &FunctionFacts, name: &str) -> bool {
    method.attribute(|written| written.rsplit('.').next() == Some(name)).is_some()
}

/// Whether a method is written as a test, rightly or not.
pub(super) fn is_marked(method: &FunctionFacts) -> bool {
    method.name.starts_with("test")
        || ["Test", "@test", "//@test"].iter().any(|it| has_attribute(method, it))
}

pub(super) fn collect<'p>(linker: &Linker<'_, 'p>, class: ClassRef<'p>) -> Vec<Found<'p>> {
    let facts = class.facts();
    if facts.modifiers.is_abstract || facts.name.is_empty() {
        return Vec::new();
    }
    let lineage = linker.lineage(class);
    let is_case = |name: &str| name.ends_with("TestCase") || name.ends_with("Test.Unit");
    let is_test_class = lineage.outside.iter().any(|base| is_case(&base.text))
        || (lineage.has_unseen_base && facts.name.ends_with("Test"));
    if !is_test_class {
        return Vec::new();
    }
    let package = class.file.facts.package.replace('.', "\\");
    let full_name = format!("{package}\\{}", facts.name);
    let is_among_tests =
        facts.name.ends_with("Test") || class.methods().any(|it| is_marked(it.facts()));
    let tests = methods::visible(&lineage).into_iter().filter_map(|method| {
        let id = format!("{}::{}", full_name.trim_start_matches('\\'), method.facts().name);
        let facts = method.facts();
        let is_shaped = method.class() == Some(class)
            && facts.parameters.is_empty()
            && facts.modifiers.visibility == Visibility::Public
            && !facts.modifiers.is_static
            && !facts.attributes.iter().any(|it| {
                HOOK_MARKS.contains(&it.name.name()) || HOOK_MARKS.contains(&&*it.name.text)
            });
        let status = match is_marked(facts) {
            true => status(linker, method)?,
            false if is_shaped && is_among_tests => unmarked::status(
                linker.context,
                method,
                "its name does not start with `test`, and it has no `#[Test]`",
            )?,
            false => return None,
        };
        let test =
            methods::test_of(class, &lineage, method, "phpunit", &["setUp", "setUpBeforeClass"]);
        Some(test.with(status, id))
    });
    tests.collect()
}

fn status(linker: &Linker, method: FunctionRef) -> Option<Status> {
    let (context, facts) = (linker.context, method.facts());
    let oldest = || configuration::oldest_version(context, method.file.path);
    let reason = if facts.modifiers.visibility != Visibility::Public {
        "it is not public"
    } else if facts.name.starts_with("test") || has_attribute(facts, "Test") {
        return Some(Status::Runs);
    } else if !has_attribute(facts, "@test") {
        "its `@test` is in a comment that does not start with `/**`"
    } else if oldest() >= Some(12) {
        "PHPUnit 12 no longer reads `@test`"
    } else if facts.attribute(|it| it.starts_with("PHPUnit.Framework.Attributes")).is_some()
        && oldest() >= Some(10)
    {
        "PHPUnit reads no `@test` of a method that has one of its attributes"
    } else {
        return Some(Status::Runs);
    };
    // A protected method of a base is there for its heirs to call.
    let is_for_heirs = method.class().is_some_and(|it| it.facts().modifiers.is_abstract);
    let is_helper = is_for_heirs
        || facts.result_type.is_some()
        || usage::is_repeated(context, method.file, &facts.name);
    (!is_helper).then(|| Status::missed(reason))
}

pub(super) fn hooks<'p>(linker: &Linker<'_, 'p>, class: ClassRef<'p>) -> Vec<Scope<'p>> {
    linker.hooks_of(class, || {
        let lineage = linker.lineage(class);
        let is_hook =
            |it: &FunctionRef| HOOK_MARKS.iter().any(|mark| has_attribute(it.facts(), mark));
        let marked = methods::visible(&lineage).into_iter().filter(is_hook);
        let marked = marked.map(|function| Scope { function, this: Some(class) });
        marked.chain(lineage.methods(HOOKS, class)).collect()
    })
}
