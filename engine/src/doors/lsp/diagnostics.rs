//! Findings as diagnostics.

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

pub(super) fn diagnostic(finding: &Finding, uri: &str, lines: &Lines) -> Value {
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
