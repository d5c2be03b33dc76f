//! An inventory as a terminal table and as CSV.

use std::io::{self, Write};

use anstyle::Style;

use super::printable;
use super::summary::{BAD, BOLD, DOUBTFUL, GOOD};
use crate::batch::record::{Record, Standing, Trend};
use crate::evidence::{Assessment, VERDICTS};

/// A finished line of the table. It is all that is kept of a repository until the lines are sorted.
pub(crate) struct Line {
    standing: Standing,
    trend: Option<Trend>,
    text: String,
}

fn style(assessment: Assessment) -> Style {
    match assessment {
        Assessment::Pass => GOOD,
        Assessment::Fail => BAD,
        Assessment::Unknown | Assessment::NotApplicable => DOUBTFUL,
    }
}

impl Line {
    pub fn of(record: &Record) -> Line {
        let results = [record.assessment, record.strict_assessment].map(|it| {
            let (style, name) = (style(it), it.to_string().replace("not_applicable", "n/a"));
            format!("{style}{name:<8}{style:#}")
        });
        let counts =
            VERDICTS.map(|it| format!("{:>1$}", record.count(it), it.to_string().len() + 1));
        let trend = record.since_previous.as_ref().map(|it| it.trend);
        let moved = trend.filter(|it| *it != Trend::Same).map(|it| format!(" ({})", it.name()));
        let reason = record.reason.as_ref().map(|it| format!(": {it}"));
        let name =
            [Some(record.repo.clone()), moved, reason].into_iter().flatten().collect::<String>();
        let text = format!("{}{}  {}", results.concat(), counts.concat(), printable(&name));
        Line { standing: record.standing(), trend, text }
    }
}

/// Worst first. `gone` are the repositories that only the earlier inventory has.
pub(crate) fn table(out: &mut dyn Write, mut lines: Vec<Line>, gone: &[String]) -> io::Result<()> {
    lines.sort_by_key(|line| line.standing.rank());
    let headings = VERDICTS.map(|verdict| format!(" {verdict}")).concat();
    writeln!(out, "{BOLD}result  strict  {headings}  repository{BOLD:#}")?;
    lines.iter().try_for_each(|line| writeln!(out, "{}", line.text))?;

    let count = |wanted| lines.iter().filter(|it| it.standing.assessment == wanted).count();
    let only_look_tested = lines.iter().filter(|Line { standing, .. }| {
        (standing.assessment, standing.strict_assessment) == (Assessment::Pass, Assessment::Fail)
    });
    writeln!(
        out,
        "\nPRC-A-CORE-010: {} pass ({} of them with no checked test), {} fail, {} unknown, {} not applicable",
        count(Assessment::Pass),
        only_look_tested.count(),
        count(Assessment::Fail),
        count(Assessment::Unknown),
        count(Assessment::NotApplicable)
    )?;
    if lines.iter().any(|line| line.trend.is_some()) {
        let trends = [Trend::Better, Trend::Worse, Trend::New].map(|trend| {
            format!(
                "{} {}",
                lines.iter().filter(|it| it.trend == Some(trend)).count(),
                trend.name()
            )
        });
        writeln!(out, "Since the previous inventory: {}, {} gone", trends.join(", "), gone.len())?;
    }
    gone.iter().try_for_each(|repo| writeln!(out, "gone: {}", printable(repo)))
}

pub(crate) fn csv_heading(out: &mut dyn Write) -> io::Result<()> {
    let verdicts = VERDICTS.map(|verdict| verdict.to_string()).join(",");
    write!(out, "repo,commit,assessment,strict_assessment,tests,{verdicts},")?;
    writeln!(out, "findings,languages,trend,reason,inventory_digest")
}

pub(crate) fn csv_row(out: &mut dyn Write, record: &Record) -> io::Result<()> {
    let optional = |text: &Option<String>| cell(text.as_deref().unwrap_or_default());
    let languages: Vec<&str> = record.languages.keys().map(String::as_str).collect();
    let cells = [
        cell(&record.repo),
        optional(&record.commit),
        record.assessment.to_string(),
        record.strict_assessment.to_string(),
        record.tests.to_string(),
        VERDICTS.map(|verdict| record.count(verdict).to_string()).join(","),
        record.rules.values().sum::<usize>().to_string(),
        cell(&languages.join(" ")),
        record.since_previous.as_ref().map_or("", |it| it.trend.name()).to_owned(),
        optional(&record.reason),
        optional(&record.inventory_digest),
    ];
    writeln!(out, "{}", cells.join(","))
}

/// Quoted text that a spreadsheet cannot take for a formula, even if it splits at `;` or `,`
/// without regard for the quotes.
fn cell(text: &str) -> String {
    let text = printable(text);
    let parts = text.split_inclusive([';', ',']).map(|part| {
        let start = part.trim_start_matches(|it: char| it.is_whitespace() || it == '"');
        let is_formula = start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        format!("{}{}", if is_formula { "'" } else { "" }, part.replace('"', "\"\""))
    });
    format!("\"{}\"", parts.collect::<String>())
}
