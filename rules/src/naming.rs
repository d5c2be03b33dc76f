//! What can be guessed from a name. A guess here only ever speaks in a test's favour.

/// The lower-case words of `snake_case`, `camelCase` or any mix of them.
pub(crate) fn words(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut after_lower_case = false;
    for character in name.chars() {
        if !character.is_alphabetic() || (character.is_uppercase() && after_lower_case) {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| character.is_alphabetic()) {
            word.extend(character.to_lowercase());
        }
        after_lower_case = character.is_lowercase();
    }
    words.retain(|word| !word.is_empty());
    words
}

/// Whether a name says outright that it asserts.
pub(crate) fn promises_assertion(name: &str) -> bool {
    words(name).iter().any(|word| {
        (word.starts_with("assert") && !word.starts_with("assertion")) || word == "expect"
    })
}

/// Whether a name suggests a check of any kind.
pub(crate) fn promises_check(name: &str) -> bool {
    const ANYWHERE: &[&str] = &[
        "check",
        "checks",
        "verify",
        "should",
        "must",
        "expects",
        "test",
        "tests",
        "snapshot",
        "raises",
        "throws",
        "warns",
        "fail",
        "approve",
        "golden",
        "comparison",
    ];
    const FIRST: &[&str] = &["ensure", "require", "validate", "confirm", "compare", "eq", "ne"];
    let words = words(name);
    promises_assertion(name)
        || words.iter().any(|word| ANYWHERE.contains(&word.as_str()))
        || words.first().is_some_and(|word| FIRST.contains(&word.as_str()))
}

/// Whether a folder, file or package is named like one that exists to help tests.
pub(crate) fn suggests_test_support(name: &str) -> bool {
    const WORDS: &[&str] = &[
        "test",
        "tests",
        "testing",
        "testutil",
        "testutils",
        "testhelper",
        "testhelpers",
        "testkit",
        "testlib",
        "testsuite",
        "testsupport",
        "testenv",
        "testcase",
        "testcases",
        "conftest",
        "pytest",
        "unittest",
        "unittests",
        "spec",
        "specs",
        "assert",
        "asserts",
        "assertion",
        "assertions",
        "cypress",
        "playwright",
        "testdata",
    ];
    name.contains("e2e") || words(name).iter().any(|word| WORDS.contains(&word.as_str()))
}

/// `types_are_called` is false in a language whose functions may start with a capital.
pub(crate) fn is_constructor(name: &str, types_are_called: bool) -> bool {
    let is_type = types_are_called && name.starts_with(char::is_uppercase);
    is_type || name.starts_with("New") || matches!(name, "new" | "default" | "from" | "of" | "init")
}

pub(crate) fn suggests_mock(name: &str) -> bool {
    name.contains("Mock") || name.contains("mock")
}

/// Whether a test is named like the body of a child process, which returns at once in the parent.
pub(crate) fn suggests_subprocess(name: &str) -> bool {
    words(name)
        .iter()
        .any(|word| matches!(word.as_str(), "helper" | "child" | "subprocess" | "crash" | "exec"))
}
