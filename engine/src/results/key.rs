//! The one way in which a declared test is named, for every runner.

use super::spelling::{Form, Spelling, Unit};
use crate::documents::evidence::{File, Test};

/// A test as one class runs it. An inherited test has a key for each class.
pub(super) struct TestKey<'e> {
    /// The file that runs it, which need not be the one that declares it.
    pub unit: &'e str,
    /// The modules, classes or titles around it, outermost first.
    pub suites: Vec<&'e str>,
    pub name: &'e str,
    /// Whether it runs here only because a class inherits it.
    pub is_inherited: bool,
}

impl<'e> TestKey<'e> {
    /// A test that no id selects still has a key: a report may show that it runs after all.
    pub fn all(file: &'e File, test: &'e Test, spelling: &Spelling) -> Vec<TestKey<'e>> {
        let mut keys = Vec::with_capacity(1);
        for id in &test.ids {
            keys.extend(match spelling.form {
                Form::Names => Some(TestKey::of_names(file, test, id, spelling)),
                Form::Titles => TestKey::of_method(file, test, id),
            });
        }
        if keys.is_empty() {
            let suites = test.suites.iter().map(String::as_str).collect();
            keys.push(TestKey { unit: &file.path, suites, name: &test.name, is_inherited: false });
        }
        keys
    }

    /// For an id such as `tests/test_kiln.py::TestKiln::test_heats` or `pottery.KilnTest#heats`.
    fn of_names(file: &'e File, test: &'e Test, id: &'e str, spelling: &Spelling) -> TestKey<'e> {
        let (unit, rest) = match spelling.unit {
            Unit::Module => id.split_once("::").unwrap_or((&file.path, id)),
            _ => (file.path.as_str(), id),
        };
        // What follows the name, such as rstest's `::case_1`, is a row of it.
        let is_start =
            |at: &usize| !rest[..*at].ends_with(|last: char| last.is_alphanumeric() || last == '_');
        let start = match rest.strip_suffix(&test.name) {
            Some(before) if is_start(&before.len()) => Some(before.len()),
            _ => rest.rmatch_indices(&test.name).map(|(at, _)| at).find(is_start),
        };
        let suites: Vec<&str> = spelling.parts(&rest[..start.unwrap_or(0)]).collect();
        let is_inherited = unit != file.path || is_another_class(test, &suites);
        TestKey { unit, suites, name: &test.name, is_inherited }
    }

    /// Minitest's tests are methods, with an id such as `Pottery::KilnTest#test_heats`.
    fn of_method(file: &'e File, test: &'e Test, id: &'e str) -> Option<TestKey<'e>> {
        let (class, _) = id.split_once("#test_").filter(|(class, _)| !class.contains(' '))?;
        let suites: Vec<&str> = class.split("::").collect();
        let is_inherited = is_another_class(test, &suites);
        Some(TestKey { unit: &file.path, suites, name: &test.name, is_inherited })
    }
}

fn is_another_class(test: &Test, suites: &[&str]) -> bool {
    test.suites.last().zip(suites.last()).is_some_and(|(written, run)| !written.ends_with(run))
}
