//! Code actions: a finding's own fix, all safe fixes at once, and a comment that allows a finding.

use std::collections::BTreeSet;

use goesred_grammars::Language;
use goesred_rules::Vocabulary;
use serde_json::{Value, json};

use super::diagnostics::diagnostic;
use super::documents::{Document, Lines, Range};
use crate::documents::evidence::{File, Finding, Test};
use crate::documents::fix::Edit;

pub(super) const QUICK_FIX: &str = "quickfix";
pub(super) const FIX_ALL: &str = "source.fixAll.goesred";

/// What an editor asks for.
pub(super) struct Wanted {
    pub range: Range,
    /// The kinds of action. A kind covers those under it, as `source` does `source.fixAll`.
    pub only: Option<Vec<String>>,
}

impl Wanted {
    pub fn covers(&self, kind: &str) -> bool {
        // An editor that wants to fix a whole file, as on saving, says so.
        let Some(only) = &self.only else { return kind == QUICK_FIX };
        let mut rests = only.iter().filter_map(|wanted| kind.strip_prefix(wanted.as_str()));
        rests.any(|rest| rest.is_empty() || rest.starts_with('.'))
    }
}

/// One open file, with its findings.
pub(super) struct Actions<'a> {
    file: &'a File,
    uri: &'a str,
    lines: Lines<'a>,
}

impl<'a> Actions<'a> {
    pub fn of(file: &'a File, uri: &'a str, document: &'a Document) -> Actions<'a> {
        Actions { file, uri, lines: Lines::of(&document.text) }
    }

    pub fn list(&self, wanted: &Wanted) -> Vec<Value> {
        let (mut fixes, mut suppressions) = (Vec::new(), Vec::new());
        for test in self.file.tests.iter().filter(|_| wanted.covers(QUICK_FIX)) {
            let is_chosen = |finding: &&Finding| {
                let own = self.lines.range(&finding.place);
                finding.suppressed.is_none()
                    && own.start.line <= wanted.range.end.line
                    && wanted.range.start.line <= own.end.line
            };
            let mut chosen: Vec<&Finding> = test.findings.iter().filter(is_chosen).collect();
            fixes.extend(chosen.iter().filter_map(|finding| self.fix(finding)));
            chosen.sort_by_key(|finding| &finding.rule);
            let by_rule = chosen.chunk_by(|left, right| left.rule == right.rule);
            suppressions.extend(by_rule.map(|findings| self.suppression(test, findings)));
        }
        // All the tests of a focused suite have the same fix.
        fixes.dedup_by(|later, earlier| later["edit"] == earlier["edit"]);
        fixes.append(&mut suppressions);
        fixes.extend(self.all_safe_fixes().filter(|_| wanted.covers(FIX_ALL)));
        fixes
    }

    fn fix(&self, finding: &Finding) -> Option<Value> {
        let fix = finding.fix.as_ref()?;
        Some(json!({
            "title": fix.title,
            "kind": QUICK_FIX,
            "isPreferred": true,
            "diagnostics": [diagnostic(finding, self.uri, &self.lines)],
            "edit": self.changes(&fix.edits),
        }))
    }

    fn all_safe_fixes(&self) -> Option<Value> {
        let findings = self.file.tests.iter().flat_map(|test| &test.findings);
        let safe = findings.flat_map(|finding| &finding.fix).filter(|fix| fix.is_safe);
        let edits: BTreeSet<&Edit> = safe.flat_map(|fix| &fix.edits).collect();
        let title = "Apply goesred's safe fixes";
        (!edits.is_empty())
            .then(|| json!({ "title": title, "kind": FIX_ALL, "edit": self.changes(edits) }))
    }

    /// The comment goes above the test, since a line inside one may lie in a string, or continue
    /// the line before.
    fn suppression(&self, test: &Test, findings: &[&Finding]) -> Value {
        let rule = &findings[0].rule;
        let (column, indent) = room_for_comment(self.lines.get(test.line));
        let ending = if self.lines.get(1).ends_with("\r\n") { "\r\n" } else { "\n" };
        let language = Language::of_path(&self.file.path);
        let marker = language.map_or("//", |language| &Vocabulary::tooling(language).comment);
        let text = format!("{indent}{marker} goesred: allow({rule}) TODO: say why{ending}");
        let edit = Edit { line: test.line, column, end_line: test.line, end_column: column, text };
        let diagnostics = findings.iter().map(|one| diagnostic(one, self.uri, &self.lines));
        json!({
            "title": format!("Allow {rule} in this test"),
            "kind": QUICK_FIX,
            "diagnostics": Vec::from_iter(diagnostics),
            "edit": self.changes([&edit]),
        })
    }

    fn changes<'e>(&self, edits: impl IntoIterator<Item = &'e Edit>) -> Value {
        let mut changes = Vec::new();
        for edit in edits {
            let (start, end) = (self.lines.position(edit.start()), self.lines.position(edit.end()));
            changes.push(json!({ "range": Range { start, end }, "newText": edit.text }));
        }
        json!({ "changes": { self.uri: changes } })
    }
}

/// The column of a test's first line at which a comment can go, and the blanks to put before it.
fn room_for_comment(line: &str) -> (u32, &str) {
    const PHP_TAG: &str = "<?php";
    // A byte-order mark takes up no column, and what stands before PHP's tag is printed.
    let line = line.trim_start_matches('\u{feff}');
    let indent = &line[..line.len() - line.trim_start().len()];
    match line.trim_start().starts_with(PHP_TAG) {
        true => ((indent.chars().count() + PHP_TAG.len()) as u32 + 1, " "),
        false => (1, indent),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_goes_after_a_byte_order_mark_and_after_the_tag_of_php() {
        let place = |line| {
            let (column, indent) = room_for_comment(line);
            (Lines::of(line).position((1, column)).character, indent)
        };
        assert_eq!(place("\u{feff}def test_a():"), (1, ""));
        assert_eq!(place("<?php test('a', fn () => 1);"), (5, " "));
        assert_eq!(place("    def test_a(self):"), (0, "    "));
    }
}
