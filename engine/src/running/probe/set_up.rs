//! Go and Rust have no hooks, so a test sets up by calling a helper. A check that fails in there is
//! no more the test's own than one in `setUp` is.

use std::sync::LazyLock;

use regex::Regex;

use super::Context;
use super::suite::Subject;
use crate::input::files;

/// A statement that keeps a value, such as `db, err := open(t)` or `let db = open();`.
static BINDING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\s*(let\s|var\s|\w[\w., ]*:?=\s)").expect("the pattern is valid")
});
static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:\bfn |^func (?:\([^)]*\) )?)(\w+)").expect("the pattern is valid")
});

/// Whether the check at this place belongs to a helper that the test calls only for its value.
pub(super) fn holds(context: &Context, subject: &Subject, (path, line): &(String, u32)) -> bool {
    let (project, run) = (context.project, &subject.first_run);
    let own_file = project.evidence.files.iter().find(|file| file.path == run.path);
    let Some(test) = own_file.and_then(|file| file.tests.iter().find(|test| test.line == run.line))
    else {
        return false;
    };
    let read = |path: &str| {
        files::decode(&std::fs::read(project.copy.join(path)).unwrap_or_default()).into_owned()
    };
    let own_text = read(&run.path);
    let body: Vec<&str> =
        own_text.lines().take(test.end_line as usize).skip(test.line as usize - 1).collect();

    if *path == run.path && (test.line..=test.end_line).contains(line) {
        // After `t.Helper()`, Go names the line that called the helper. In Rust,
        // `let db = open().unwrap()` is a check of the test's own.
        let statement = body.get((line - test.line) as usize);
        return path.ends_with(".go") && statement.is_some_and(|text| BINDING.is_match(text));
    }
    let text = read(path);
    let headings = text.lines().take(*line as usize).filter_map(|text| HEADING.captures(text));
    let Some(helper) = headings.last() else { return false };
    let call = format!("{}(", &helper[1]);
    let mut calls = body.iter().filter(|statement| statement.contains(&call)).peekable();
    calls.peek().is_some() && calls.all(|statement| BINDING.is_match(statement))
}
