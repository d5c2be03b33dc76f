//! A summary for a pull request.

use std::cmp::Reverse;
use std::io::{self, Write};

use super::rows::Row;
use super::{counted, printable};
use crate::evidence::{Evidence, Finding, Level, Verdict};

/// A comment on GitHub holds 65,536 characters.
const MOST_BYTES: usize = 60_000;
const MOST_UNREAD: usize = 10;

pub(crate) fn summary(
    out: &mut dyn Write,
    evidence: &Evidence,
    mut rows: Vec<Row>,
) -> io::Result<()> {
    let count = |level| rows.iter().filter(|row| row.finding.level == level).count();
    let tally = [(Level::Error, "error"), (Level::Warning, "warning"), (Level::Note, "note")];
    let tally = tally.map(|(level, noun)| counted(count(level), noun)).join(", ");
    let checked = evidence.tests().filter(|(_, test)| test.verdict == Verdict::Checked).count();
    let tests = counted(evidence.tests().count(), "test");
    let scope =
        if evidence.change.is_some() { " in the files that this change affects" } else { "" };
    let mut page = format!("## goesred: {tally}\n\n{checked} of {tests}{scope} can go red.\n\n");
    for unread in evidence.unread.iter().take(MOST_UNREAD) {
        page += &format!("Not read: {}, because {}.\n\n", code(&unread.path), code(&unread.reason));
    }
    if !rows.is_empty() {
        page += "| Level | Where | Rule | Finding | To mend it |\n|---|---|---|---|---|\n";
    }
    rows.sort_by_key(|row| Reverse(row.finding.level));
    for (shown, row) in rows.iter().enumerate() {
        let Finding { rule, level, message, place, .. } = row.finding;
        let place = code(&format!("{}:{}", row.path, place.line));
        let line =
            format!("| {level} | {place} | `{rule}` | {} | {} |\n", code(message), row.mend());
        if page.len() + line.len() > MOST_BYTES {
            page += &format!("\nAnd {}.\n", counted(rows.len() - shown, "further finding"));
            break;
        }
        page += &line;
    }
    out.write_all(page.as_bytes())
}

/// Text from the repository as code, where it can be no markup, link or mention.
fn code(text: &str) -> String {
    let escaped = printable(text).chars().fold(String::new(), |mut escaped, character| {
        match character {
            '&' | '<' | '>' | '|' | '`' | '*' | '_' | '[' | ']' | '\\' | '~' | '$' | '@' => {
                escaped += &format!("&#{};", character as u32);
            }
            plain => escaped.push(plain),
        }
        escaped
    });
    format!("<code>{escaped}</code>")
}
