//! Qt Test, which runs the private slots of an object.

use crate::collect::{Found, methods};
use crate::guesses::naming;
use crate::model::{File, Status};
use crate::resolve::{ClassRef, FunctionRef, Linker};

const HOOKS: &[&str] = &["initTestCase", "cleanupTestCase", "init", "cleanup"];

/// The slots whose bodies are in `file`. Their class may be declared in a header.
pub(super) fn collect<'p>(linker: &Linker<'_, 'p>, file: File<'p>) -> Vec<Found<'p>> {
    let is_started = |name: &str| {
        let mut mains = file.facts.registrations.iter().filter(|it| it.by.starts_with("QTEST_"));
        mains.any(|it| it.targets.iter().any(|target| target.name() == name))
    };
    // The receivers of signals that a test defines have private slots too.
    let is_suite = |class: &ClassRef| {
        let name = &class.facts().name;
        is_started(name) || naming::has_word(name, &["test", "tests", "tst"])
    };
    let mut found = Vec::new();
    for class in ClassRef::all_in(file).filter(is_suite) {
        let lineage = linker.lineage(class);
        let attributes = || lineage.classes.iter().flat_map(|it| &it.body().facts().attributes);
        let is_test = |method: &FunctionRef| {
            let name = method.facts().name.as_str();
            attributes().any(|it| it.argument("") == Some(name))
                && !HOOKS.contains(&name)
                && !name.ends_with("_data")
        };
        found.extend(class.methods().filter(is_test).map(|method| {
            methods::test_of(class, &lineage, method, "qt", &["init", "initTestCase"])
                .with(Status::Runs, method.facts().name.to_string())
                .collected_by("its place among the private slots of a class of tests")
        }));
    }
    found
}
