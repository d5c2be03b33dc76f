//! What the words of a name suggest.

/// The words of `snake_case`, `camelCase` or any mix of them.
pub(super) fn words(name: &str) -> impl Iterator<Item = &[u8]> {
    let is_letter = |byte: &u8| byte.is_ascii_alphabetic() || !byte.is_ascii();
    let is_one_word = move |left: &u8, right: &u8| {
        is_letter(left)
            && is_letter(right)
            && !(left.is_ascii_lowercase() && right.is_ascii_uppercase())
    };
    let runs = name.as_bytes().chunk_by(is_one_word).filter(move |run| is_letter(&run[0]));
    runs.flat_map(without_acronym).filter(|word| !word.is_empty())
}

/// Parts `UITests` into `UI` and `Tests`. The `s` of `URLs` makes no word.
fn without_acronym(run: &[u8]) -> [&[u8]; 2] {
    let capitals = run.iter().take_while(|letter| letter.is_ascii_uppercase()).count();
    let has_both = capitals >= 2 && run.len() >= capitals + 2;
    run.split_at(if has_both { capitals - 1 } else { 0 }).into()
}

pub(super) fn is_among(word: &[u8], wanted: &[&str]) -> bool {
    wanted.iter().any(|it| word.eq_ignore_ascii_case(it.as_bytes()))
}

/// Whether any word of a name is one of `wanted`, in any case.
pub(crate) fn has_word(name: &str, wanted: &[&str]) -> bool {
    words(name).any(|word| is_among(word, wanted))
}

pub(crate) fn starts_with_word(name: &str, wanted: &[&str]) -> bool {
    words(name).next().is_some_and(|word| is_among(word, wanted))
}

pub(crate) fn ends_with_word(name: &str, wanted: &[&str]) -> bool {
    words(name).last().is_some_and(|word| is_among(word, wanted))
}

/// Whether a name says outright that it asserts.
pub(crate) fn promises_assertion(name: &str) -> bool {
    words(name).any(|word| {
        let starts = |start: &str| word.get(..start.len()).is_some_and(|it| is_among(it, &[start]));
        (starts("assert") && !starts("assertion")) || is_among(word, &["expect", "refute"])
    })
}

/// Whether a qualifier holds the call that opens a fluent assertion. Projects write their own, whose
/// matchers they inherit from a library that is out of sight.
pub(crate) fn follows_assert_that(qualifier: &str) -> bool {
    let is_opening = |step: &str| {
        step.ends_with("()") && starts_with_word(step, &["assert"]) && has_word(step, &["that"])
    };
    qualifier.ends_with(')') && qualifier.split('.').any(is_opening)
}

/// Whether a qualifier holds a step that opens an assertion, as in `verify(mock).once()`,
/// `should.exist(x)` or `Check.That(x).IsTrue()`.
pub(crate) fn opens_assertion(qualifier: &str) -> bool {
    const CALLS: &[&str] = &["verify", "should", "expect", "expects", "assume", "received"];
    const MEMBERS: &[&str] = &["assert", "refute", "should", "be", "is", "Check", "Snapshot"];
    qualifier.split('.').any(|step| match step.strip_suffix("()") {
        Some(name) => starts_with_word(name, CALLS) || name == "didNotReceive",
        None => MEMBERS.contains(&step),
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
    promises_assertion(name) || has_word(name, ANYWHERE) || starts_with_word(name, FIRST)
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
    name.contains("e2e") || has_word(name, WORDS)
}

/// `types_are_called` is false in a language whose functions may start with a capital.
pub(crate) fn is_constructor(name: &str, types_are_called: bool) -> bool {
    let is_type = types_are_called && name.starts_with(char::is_uppercase);
    is_type || name.starts_with("New") || matches!(name, "new" | "default" | "from" | "of" | "init")
}

pub(crate) fn suggests_mock(name: &str) -> bool {
    name.contains("Mock") || name.contains("mock")
}

pub(crate) fn suggests_fake(name: &str) -> bool {
    suggests_mock(name) || name.contains("Fake") || name.contains("fake")
}
