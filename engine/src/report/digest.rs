//! What a change did to the tests, for its reviewer: the worst first, and short enough to read.

use std::cmp::Reverse;
use std::io::{self, Write};

use anstyle::Style;

use super::printable;
use super::rows::Row;
use super::summary::{BAD, BOLD, DOUBTFUL};
use crate::documents::catalogue::{self, ABOUT_CHANGES};
use crate::documents::evidence::{Compared, Difference, Finding, Level, Unread};
use crate::phrases::counted;

/// Unless all notes are asked for, so many entries of them are shown.
const MOST_NOTES: usize = 8;
/// More findings than this, of one rule in one file, make one entry.
const MOST_ALIKE: usize = 2;
const WIDTH: usize = 100;

/// The notes that most often hide something come first.
const ORDER_OF_NOTES: [&str; 6] = [
    "new-suppression",
    "test-aware-code",
    "new-condition",
    "new-retry",
    "removed-check",
    "deleted-test",
];

/// One finding, which may stand for others like it.
pub(crate) struct Entry<'r> {
    pub row: &'r Row<'r>,
    /// How many more of its rule are in its file.
    pub alike: usize,
}

pub(crate) struct Digest<'r> {
    pub entries: Vec<Entry<'r>>,
    /// How many findings no entry stands for.
    pub left_out: usize,
}

/// Whether a note is one that a reviewer always sees.
pub(crate) fn is_for_reviewers(finding: &Finding) -> bool {
    ABOUT_CHANGES.iter().any(|rule| rule.id == finding.rule)
}

impl<'r> Digest<'r> {
    /// Only notes are folded or left out, and none if `is_whole`.
    pub fn of(rows: &'r [Row], is_whole: bool) -> Digest<'r> {
        let rank = |it: &Finding| {
            ORDER_OF_NOTES.iter().position(|id| *id == it.rule).unwrap_or(usize::MAX)
        };
        let mut rows: Vec<&Row> = rows.iter().collect();
        rows.sort_by_key(|it| (Reverse(it.finding.level), rank(it.finding), &it.path));
        let is_foldable =
            |it: &Finding| !is_whole && it.level == Level::Note && it.rule != ORDER_OF_NOTES[0];
        let (mut entries, mut left_out, mut notes) = (Vec::new(), 0, 0);
        for group in rows.chunk_by(|left, right| {
            left.path == right.path && left.finding.rule == right.finding.rule
        }) {
            let can_fold = group.iter().all(|it| is_foldable(it.finding));
            let shown = if can_fold && group.len() > MOST_ALIKE { 1 } else { group.len() };
            if can_fold && notes >= MOST_NOTES {
                left_out += group.len();
                continue;
            }
            notes += if can_fold { shown } else { 0 };
            entries
                .extend(group[..shown].iter().map(|row| Entry { row, alike: group.len() - shown }));
        }
        Digest { entries, left_out }
    }
}

impl Entry<'_> {
    pub fn message(&self) -> String {
        match self.alike {
            0 => self.row.finding.message.clone(),
            count => format!("{} (and {count} more in this file)", self.row.finding.message),
        }
    }
}

/// What the change does to the tests and to the product, in one sentence.
pub(crate) fn overview(change: &Compared, unread: &[Unread]) -> String {
    let counts = [
        ("adds", change.added_tests),
        ("edits", change.edited_tests),
        ("deletes", change.deleted_tests),
    ];
    let parts = counts.iter().filter(|(_, count)| *count > 0);
    let parts: Vec<String> =
        parts.map(|(verb, count)| format!("{verb} {}", counted(*count, "test"))).collect();
    let tests = if parts.is_empty() { "touches no test".to_owned() } else { parts.join(", ") };
    let product = match change.product_files.len() {
        0 => "leaves the product's code as it was".to_owned(),
        count => format!("changes {} of the product", counted(count, "file")),
    };
    let opening = if unread.is_empty() { "This" } else { "In the files that were read, this" };
    format!("{opening} change {tests}, and {product}.")
}

pub(crate) fn text(out: &mut dyn Write, overview: &str, digest: &Digest) -> io::Result<()> {
    writeln!(out, "{BOLD}{overview}{BOLD:#}")?;
    let mut advised = Vec::new();
    for entry in &digest.entries {
        let Finding { rule, level, place, difference, .. } = entry.row.finding;
        let style = match level {
            Level::Error => BAD,
            Level::Warning => DOUBTFUL,
            Level::Note => Style::new(),
        };
        let gap = if *level > Level::Note || advised.last() != Some(&rule) { "\n" } else { "" };
        let (path, message) = (printable(&entry.row.path), printable(&entry.message()));
        writeln!(out, "{gap}{style}{level}[{rule}]{style:#} {path}:{}: {message}", place.line)?;
        match difference {
            Some(difference) => side_by_side(out, difference)?,
            None if *level > Level::Note => {
                writeln!(out, "    {}", printable(place.snippet.trim()))?
            }
            None => {}
        }
        if *level > Level::Note && !advised.contains(&rule) {
            writeln!(out, "    To mend it, {}.", catalogue::find(rule).map_or("", |it| it.mend))?;
        }
        advised.push(rule);
    }
    if digest.left_out > 0 {
        writeln!(out, "\nAnd {}.", counted(digest.left_out, "further note"))?;
    }
    Ok(())
}

fn side_by_side(out: &mut dyn Write, difference: &Difference) -> io::Result<()> {
    let (before, after) = (printable(&difference.before), printable(&difference.after));
    match (before.as_str(), after.as_str()) {
        (before, "") => writeln!(out, "    was: {before}"),
        ("", after) => writeln!(out, "    now: {after}"),
        _ if before.chars().count() + after.chars().count() + 20 <= WIDTH => {
            writeln!(out, "    was: {before}  │  now: {after}")
        }
        _ => writeln!(out, "    was: {before}\n    now: {after}"),
    }
}
