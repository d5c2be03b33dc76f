//! The findings of a text report. A large one leads with its counts and with what to do first.

use std::cmp::Reverse;
use std::io::{self, Write};

use super::causes::{self, Cause};
use super::rows::Row;
use super::statistics::Statistics;
use super::summary::BOLD;
use super::{printable_within_line, text};
use crate::phrases::counted;

/// Each takes about eight lines, so more would push the first of them out of sight.
const MOST_IN_FULL: usize = 20;
const SHOWN_OF_MANY: usize = 5;
const MOST_FOLDERS: usize = 8;

/// How the scan was asked for.
pub(crate) struct Request {
    /// The command as it was given, to which a next step adds a flag.
    pub command: String,
    /// Whether every finding is to be shown, however many there are.
    pub wants_all: bool,
}

pub(crate) fn findings(out: &mut dyn Write, rows: &[Row], request: &Request) -> io::Result<()> {
    let mut causes = causes::of(rows);
    if request.wants_all || causes.len() <= MOST_IN_FULL {
        return text::causes(out, &causes);
    }
    let statistics = Statistics::of(rows);
    statistics.text(out, MOST_FOLDERS)?;

    let command = printable_within_line(&request.command);
    let first_rule = &statistics.rules[0].rule;
    let mut steps = Vec::from_iter(fixing_step(rows, &command));
    steps.push((format!("{command} --rule {first_rule}"), "shows one rule's findings".into()));
    steps.push((
        format!("{command} --all"),
        format!("shows all {}", counted(rows.len(), "finding")),
    ));
    steps.push((
        "goesred --write-baseline".into(),
        "excuses them, so that only new ones fail".into(),
    ));
    writeln!(out, "\n{BOLD}What to do next{BOLD:#}")?;
    let width = steps.iter().map(|(command, _)| command.chars().count()).max().unwrap_or(0);
    for (command, effect) in steps {
        writeln!(out, "  {command:<width$}  {effect}")?;
    }

    causes.sort_by_key(|cause| Reverse((cause.first.finding.level, cause.count)));
    let worst: &[Cause] = &causes[..SHOWN_OF_MANY];
    writeln!(out, "\n{BOLD}The {SHOWN_OF_MANY} most serious of {} causes{BOLD:#}\n", causes.len())?;
    text::causes(out, worst)
}

/// The last line of a report in which some findings have fixes.
pub(crate) fn fixes(out: &mut dyn Write, rows: &[Row], request: &Request) -> io::Result<()> {
    match fixing_step(rows, &printable_within_line(&request.command)) {
        Some((command, effect)) => writeln!(out, "`{command}` {effect}."),
        None => Ok(()),
    }
}

/// The fixes are only proposed here, so a rescan may still refuse some.
fn fixing_step(rows: &[Row], command: &str) -> Option<(String, String)> {
    let fixes: Vec<_> = rows.iter().flat_map(|row| &row.finding.fix).collect();
    let flags = if fixes.iter().all(|fix| fix.is_safe) { "" } else { " --unsafe-fixes" };
    let effect = format!("mends up to {}; --diff shows how", counted(fixes.len(), "finding"));
    (!fixes.is_empty()).then(|| (format!("{command} --fix{flags}"), effect))
}
