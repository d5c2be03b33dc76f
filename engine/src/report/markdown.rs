//! A summary for a pull request.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use super::digest::{self, Digest};
use super::rows::Row;
use super::{markdown_code as code, protection, runs};
use crate::documents::catalogue::DELETED_TEST;
use crate::documents::evidence::{Compared, Evidence, Finding, Level};
use crate::phrases::counted;

/// A comment on GitHub holds 65,536 characters.
const MOST_TABLE_BYTES: usize = 55_000;
const MOST_UNREAD: usize = 10;

pub(crate) fn summary(
    out: &mut dyn Write,
    evidence: &Evidence,
    mut rows: Vec<Row>,
) -> io::Result<()> {
    let overview = protection::sentence(evidence) + &runs::markdown(evidence);
    rows.sort_by_key(|row| Reverse(row.finding.level));
    let lines = rows.iter().map(|row| {
        format!("{} | {} | {} |\n", first_cells(row), code(&row.finding.message), row.mend())
    });
    let opening = opening(evidence, rows.iter().map(|row| (row.finding, 1)), &overview);
    let table = table("| Level | Where | Rule | Finding | To mend it |", lines.collect(), 0);
    write!(out, "{opening}{table}")
}

/// What a change did, with each check as it was beside what it is.
pub(crate) fn digest(
    out: &mut dyn Write,
    evidence: &Evidence,
    change: &Compared,
    digest: &Digest,
) -> io::Result<()> {
    let lines = digest.entries.iter().map(|entry| {
        let Finding { place, difference, .. } = entry.row.finding;
        let cell = |text: &str| if text.is_empty() { String::new() } else { code(text) };
        let (before, after) = match difference {
            Some(difference) => (cell(&difference.before), cell(&difference.after)),
            None if entry.row.finding.rule == DELETED_TEST.id => {
                (cell(place.snippet.trim()), String::new())
            }
            None => (String::new(), cell(place.snippet.trim())),
        };
        format!("{} | {} | {before} | {after} |\n", first_cells(entry.row), code(&entry.message()))
    });
    let findings = digest.entries.iter().map(|entry| (entry.row.finding, entry.alike + 1));
    let opening = opening(evidence, findings, &digest::overview(change, &evidence.unread));
    let table =
        table("| Level | Where | Rule | Finding | Was | Is |", lines.collect(), digest.left_out);
    write!(out, "{opening}{table}")?;
    let failing =
        digest.entries.iter().map(|it| it.row).filter(|it| it.finding.level > Level::Note);
    let advice: BTreeMap<&str, &str> =
        failing.map(|row| (row.finding.rule.as_str(), row.mend())).collect();
    advice.iter().try_for_each(|(rule, mend)| writeln!(out, "\nTo mend `{rule}`, {mend}."))
}

/// `findings` are those that are shown, each with how many it stands for.
fn opening<'f>(
    evidence: &Evidence,
    findings: impl Iterator<Item = (&'f Finding, usize)> + Clone,
    overview: &str,
) -> String {
    let count =
        |level| findings.clone().filter(|(it, _)| it.level == level).map(|(_, count)| count).sum();
    let tally = [(Level::Error, "error"), (Level::Warning, "warning"), (Level::Note, "note")];
    let tally = tally.map(|(level, noun)| counted(count(level), noun)).join(", ");
    let mut text = format!("## goesred: {tally}\n\n{overview}\n\n");
    for unread in evidence.unread.iter().take(MOST_UNREAD) {
        text += &format!("Not read: {}, because {}.\n\n", code(&unread.path), code(&unread.reason));
    }
    text
}

fn first_cells(row: &Row) -> String {
    let Finding { rule, level, place, .. } = row.finding;
    format!("| {level} | {} | `{rule}`", code(&format!("{}:{}", row.path, place.line)))
}

/// As many of `lines` as fit.
fn table(heading: &str, lines: Vec<String>, mut left_out: usize) -> String {
    let Some(columns) = (!lines.is_empty()).then(|| heading.matches('|').count() - 1) else {
        return String::new();
    };
    let mut text = format!("{heading}\n|{}\n", "---|".repeat(columns));
    for (shown, line) in lines.iter().enumerate() {
        if text.len() + line.len() > MOST_TABLE_BYTES {
            left_out += lines.len() - shown;
            break;
        }
        text += line;
    }
    if left_out > 0 {
        text += &format!("\nAnd {}.\n", counted(left_out, "further finding"));
    }
    text
}
