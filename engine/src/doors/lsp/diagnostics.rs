//! Findings as diagnostics, and the fix that suppresses one.

use goesred_grammars::Language;
use goesred_rules::Vocabulary;
use serde_json::{Value, json};

use super::documents::{Document, Lines, Position, Range};
use crate::documents::catalogue;
use crate::documents::evidence::{File, Finding, Level};

/// The findings of a file that nothing suppresses.
pub(super) fn of_file(file: &File, uri: &str, document: &Document) -> Vec<Value> {
    let lines = Lines::of(&document.text);
    let findings = file.findings.iter().chain(file.tests.iter().flat_map(|test| &test.findings));
    findings.filter(|it| it.suppressed.is_none()).map(|it| diagnostic(it, uri, &lines)).collect()
}

/// Says what is wrong with a file as a whole, on its line of this number.
pub(super) fn of_trouble(message: &str, line: u32) -> Value {
    let at = |line| Position { line, character: 0 };
    let range = Range { start: at(line.saturating_sub(1)), end: at(line) };
    json!({ "range": range, "severity": 2, "source": "goesred", "message": message })
}

fn diagnostic(finding: &Finding, uri: &str, lines: &Lines) -> Value {
    let mend = catalogue::find(&finding.rule).map(|rule| format!("\nTo mend it, {}.", rule.mend));
    let causes = finding.cause.iter().map(|cause| {
        json!({ "location": { "uri": uri, "range": lines.range(cause) }, "message": cause.label })
    });
    json!({
        "range": lines.range(&finding.place),
        "severity": match finding.level {
            Level::Error => 1,
            Level::Warning => 2,
            Level::Note => 3,
        },
        "source": "goesred",
        "code": finding.rule,
        "message": finding.message.clone() + &mend.unwrap_or_default(),
        "relatedInformation": Vec::from_iter(causes),
    })
}

/// A quick fix for each rule that has a finding on the lines of `range`. Its comment goes above
/// the test, since a line inside one may lie in a string, or continue the line before.
pub(super) fn suppressions(
    file: &File,
    uri: &str,
    document: &Document,
    range: Range,
) -> Vec<Value> {
    let lines = Lines::of(&document.text);
    let is_chosen = |finding: &&Finding| {
        let own = lines.range(&finding.place);
        finding.suppressed.is_none()
            && own.start.line <= range.end.line
            && range.start.line <= own.end.line
    };
    let language = Language::ALL.iter().find(|language| language.name() == file.language);
    let marker = language.map_or("//", |language| &Vocabulary::tooling(*language).comment);
    let ending = if document.text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut actions = Vec::new();
    for test in &file.tests {
        let mut chosen: Vec<&Finding> = test.findings.iter().filter(is_chosen).collect();
        chosen.sort_by_key(|it| &it.rule);
        let first = lines.get(test.line);
        let (character, indent) = room_for_comment(first);
        let start = Position { character, ..lines.position((test.line, 1)) };
        for findings in chosen.chunk_by(|left, right| left.rule == right.rule) {
            let rule = &findings[0].rule;
            let comment = format!("{indent}{marker} goesred: allow({rule}) TODO: say why{ending}");
            actions.push(json!({
                "title": format!("Allow {rule} in this test"),
                "kind": "quickfix",
                "diagnostics": Vec::from_iter(findings.iter().map(|it| diagnostic(it, uri, &lines))),
                "edit": { "changes": { uri: [{ "range": Range { start, end: start }, "newText": comment }] } },
            }));
        }
    }
    actions
}

/// Where on a test's first line a comment can go, and the blanks to put before it.
fn room_for_comment(line: &str) -> (u32, &str) {
    const PHP_TAG: &str = "<?php";
    // A byte-order mark must stay first, and what stands before PHP's tag is printed.
    let code = line.trim_start_matches('\u{feff}');
    let (before, indent) = match code.find(PHP_TAG).filter(|at| code[..*at].trim().is_empty()) {
        Some(at) => (line.len() - code.len() + at + PHP_TAG.len(), " "),
        None => (line.len() - code.len(), &code[..code.len() - code.trim_start().len()]),
    };
    (line[..before].encode_utf16().count() as u32, indent)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_comment_goes_after_a_byte_order_mark_and_after_the_tag_of_php() {
        assert_eq!(super::room_for_comment("\u{feff}def test_a():"), (1, ""));
        assert_eq!(super::room_for_comment("<?php test('a', fn () => 1);"), (5, " "));
        assert_eq!(super::room_for_comment("    def test_a(self):"), (0, "    "));
    }
}
