//! What can be guessed from the names on a path.

use goesred_grammars::Language;

use super::naming;
use crate::model::paths::{folder, folder_names};

/// Whether any part of the path is named for tests.
pub fn suggests_test_support(path: &str) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    folder.split('/').any(naming::suggests_test_support)
        || (naming::suggests_test_support(name)
            && !is_about_a_specification(name)
            && !is_about_a_foreign_runner(name))
}

/// Whether a file's only word for tests is the name of another language's runner: `pytest_cmd.rs`.
fn is_about_a_foreign_runner(name: &str) -> bool {
    let is_foreign = Language::of_path(name).is_some_and(|language| language != Language::Python);
    is_foreign
        && name.contains("pytest")
        && !naming::suggests_test_support(&name.replace("pytest", ""))
}

/// Whether a file's only word for tests is the `spec` of `spec_loader.py` or `api_spec.go`.
fn is_about_a_specification(name: &str) -> bool {
    let source = name.rsplit_once('.').filter(|_| Language::of_path(name).is_some());
    let Some((stem, extension)) = source else { return false };
    let is_of_tests = match extension {
        "py" | "go" | "rs" => false,
        "rb" => true,
        _ => naming::ends_with_word(
            stem,
            &["spec", "specs", "helper", "helpers", "utils", "support", "base"],
        ),
    };
    !is_of_tests && !naming::suggests_test_support(&stem.replace("spec", "").replace("Spec", ""))
}

/// Whether the path leads into a tree of inputs for tests, whose files only look like tests.
pub fn is_fixture(path: &str) -> bool {
    const ALWAYS: &[&str] = &[
        "testdata",
        "test_data",
        "test-data",
        "__fixtures__",
        "test-fixtures",
        "test_fixtures",
        "__testfixtures__",
        "__snapshots__",
        "example_scripts",
    ];
    let is_input = |name: &str| {
        matches!(name, "fixtures" | "fixture" | "_fixtures" | "_files" | "snapshots")
            || (name.starts_with("test") && name.ends_with("_apps"))
    };
    // Below a root of compiled sources the folders are packages, which may have any name.
    let roots = ["est/java/", "est/kotlin/", "est/scala/"];
    let root = roots.iter().find_map(|it| path.find(it).map(|at| at + it.len()));
    let is_compiled = [".java", ".kt", ".scala"].iter().any(|it| path.ends_with(it));
    let path = root.filter(|_| is_compiled).map_or(path, |end| &path[..end]);
    // The tests of a feature called fixtures sit directly in such a folder.
    let mut inside_tests =
        folder_names(folder(path)).skip_while(|it| !naming::suggests_test_support(it));
    folder_names(path).any(|name| ALWAYS.contains(&name))
        || inside_tests.by_ref().skip(1).any(is_input)
}
