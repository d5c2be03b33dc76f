//! The end of a text report: what was not read, and the tests by language and verdict.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::printable;
use crate::documents::evidence::{Evidence, Level, Unread, VERDICTS};
use crate::phrases::counted;

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();

/// Names each file that could not be read. `prefix` leads from the working folder to the paths.
pub(crate) fn unread(out: &mut dyn Write, prefix: &str, unread: &[Unread]) -> io::Result<()> {
    for Unread { path, reason, may_hold_tests } in unread {
        let style = if *may_hold_tests { BAD } else { DOUBTFUL };
        writeln!(
            out,
            "{style}unread{style:#}: {}: {}",
            printable(&format!("{prefix}{path}")),
            printable(reason)
        )?;
    }
    if unread.is_empty() { Ok(()) } else { writeln!(out) }
}

/// The table of verdicts, after the languages whose tests it leaves out.
pub(crate) fn verdicts(out: &mut dyn Write, evidence: &Evidence) -> io::Result<()> {
    let with_tests = evidence.unread_languages.iter().filter(|language| language.test_files > 0);
    for language in with_tests.filter(|_| evidence.change.is_none()) {
        writeln!(out, "{DOUBTFUL}unread{DOUBTFUL:#}: {}", language.sentence())?;
    }
    let mut rows: BTreeMap<&str, [usize; 5]> = BTreeMap::new();
    let mut total = [0; 5];
    for (file, test) in evidence.tests() {
        rows.entry(&file.language).or_default()[test.verdict as usize] += 1;
        total[test.verdict as usize] += 1;
    }
    if rows.is_empty() {
        let scope = if evidence.change.is_some() { " in what this change affects" } else { "" };
        return writeln!(out, "No tests found{scope}.");
    }
    if evidence.change.is_some() {
        writeln!(out, "In the files that this change affects:")?;
    }
    let headings: String = VERDICTS.iter().map(|verdict| format!("{verdict:>13}")).collect();
    writeln!(out, "{BOLD}{:<12}{:>8}{headings}{BOLD:#}", "language", "tests")?;
    let total = (rows.len() > 1).then_some(("total", total));
    for (language, counts) in rows.into_iter().chain(total) {
        let cells: String = counts.iter().map(|count| format!("{count:>13}")).collect();
        writeln!(out, "{language:<12}{:>8}{cells}", counts.iter().sum::<usize>())?;
    }
    Ok(())
}

/// Counts findings by level, in one line. `shown` is how many of them were printed.
pub(crate) fn levels(out: &mut dyn Write, evidence: &Evidence, shown: usize) -> io::Result<()> {
    let count = |level| evidence.standing_findings().filter(|(_, it)| it.level == level).count();
    let (errors, warnings, notes) =
        (count(Level::Error), count(Level::Warning), count(Level::Note));
    let style = match (errors, warnings) {
        (0, 0) => GOOD,
        (0, _) => DOUBTFUL,
        _ => BAD,
    };
    let standing = errors + warnings + notes;
    let hint = if shown < standing { " (--notes shows them)" } else { "" };
    let suppressed = match evidence.findings().count() - standing {
        0 => String::new(),
        count => format!(", {count} suppressed"),
    };
    let (errors, warnings, notes) =
        (counted(errors, "error"), counted(warnings, "warning"), counted(notes, "note"));
    writeln!(out, "\n{style}{errors}, {warnings}{style:#}, {notes}{hint}{suppressed}")
}
