//! An inventory as a terminal table and as CSV.

use std::io::{self, Write};

use anstyle::Style;

use super::printable;
use super::summary::{BAD, BOLD, DOUBTFUL, GOOD};
use crate::documents::evidence::{Assessment, RunCounts, VERDICTS, Verdict};
use crate::phrases::counted;
use crate::scanning::batch::record::{Fake, Record, Standing};
use crate::scanning::batch::series::Summary;
use crate::scanning::batch::trend::Trend;

/// A finished line of the table. It is all that is kept of a repository until the lines are sorted.
pub(crate) struct Line {
    standing: Standing,
    trend: Option<Trend>,
    only_looks_tested: bool,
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
        let mut text = format!("{}{}  {}", results.concat(), counts.concat(), printable(&name));
        text.extend(remarks(record).iter().map(|it| format!("\n    {}", printable(it))));
        let only_looks_tested = record.only_looks_tested;
        Line { standing: record.standing(), trend, only_looks_tested, text }
    }
}

/// What a reader must know besides the counts, one line each.
fn remarks(record: &Record) -> Vec<String> {
    let mut remarks = Vec::new();
    let share = |checked, tests| format!("{checked} of {} checked", counted(tests, "test"));
    if record.only_looks_tested {
        let share = share(record.count(Verdict::Checked), record.tests);
        remarks.push(format!("only looks tested: {share}"));
    }
    if let Some(RunCounts { declared, ran, skipped, never_ran, unknown, .. }) = record.results {
        let unknown = if unknown == 0 { String::new() } else { format!(", {unknown} not known") };
        remarks.push(format!(
            "{declared} declared, {ran} ran, {skipped} skipped, {never_ran} never ran{unknown}"
        ));
    }
    let packages = record.packages.iter().filter(|it| it.only_looks_tested);
    let packages = packages.map(|it| format!("{} ({})", it.path, share(it.checked, it.tests)));
    remarks.extend(few("packages that only look tested", packages.collect()));
    let untested = record.untested_packages.iter();
    let untested = untested.map(|package| {
        format!("{} ({})", package.path, counted(package.source_files, "source file"))
    });
    remarks.extend(few("packages with no tests", untested.collect()));
    let languages = record.unread_languages.iter();
    let languages =
        languages.map(|unread| format!("{} ({})", unread.language, counted(unread.files, "file")));
    remarks.extend(listed("languages that are not read", languages.collect(), usize::MAX));
    remarks.extend(record.part.iter().map(|part| format!("covers only {part}")));
    remarks.extend(few("not read", record.unread.clone()));
    remarks.extend(few("result changed by its own", record.changed_by_own.clone()));

    let Some(progress) = &record.since_previous else { return remarks };
    let shares = progress.was.and_then(|it| it.fake_share()).zip(record.standing().fake_share());
    if let Some((before, after)) = shares.filter(|(before, after)| before != after) {
        remarks.push(format!("cannot fail: {:.2}%, from {:.2}%", after * 100.0, before * 100.0));
    }
    if let Some(was) = progress.was.filter(|_| progress.gained_checked + progress.lost_checked > 0)
    {
        let (now, gained, lost) =
            (record.count(Verdict::Checked), progress.gained_checked, progress.lost_checked);
        remarks
            .push(format!("checked: {now}, from {} ({gained} gained, {lost} lost)", was.checked));
    }
    let lost = progress
        .lost
        .iter()
        .flat_map(|suite| suite.names.iter().map(|name| format!("{name} ({})", suite.path)));
    remarks.extend(few("lost", lost.collect()));
    remarks.extend(progress.caveats.iter().cloned());
    let named = |it: &Fake| format!("{} ({}:{})", it.name, it.path, it.line);
    for (label, tests) in [
        ("became fake", &progress.became_fake),
        ("new and fake", &progress.added_fake),
        ("mended", &progress.mended),
    ] {
        remarks.extend(few(label, tests.iter().map(named).collect()));
    }
    remarks
}

/// The first few items under a label, if there are any.
fn few(label: &str, items: Vec<String>) -> Option<String> {
    listed(label, items, 3)
}

fn listed(label: &str, items: Vec<String>, most: usize) -> Option<String> {
    let (named, rest) = items.split_at(items.len().min(most));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    (!named.is_empty()).then(|| format!("{label}: {}{more}", named.join(", ")))
}

/// Worst first. `gone` are the repositories that only the earlier inventory has. `series`
/// ends with this one.
pub(crate) fn table(
    out: &mut dyn Write,
    mut lines: Vec<Line>,
    gone: &[String],
    series: &[Summary],
) -> io::Result<()> {
    lines.sort_by_key(|line| line.standing.rank());
    let headings = VERDICTS.map(|verdict| format!(" {verdict}")).concat();
    writeln!(out, "{BOLD}result  strict  {headings}  repository{BOLD:#}")?;
    lines.iter().try_for_each(|line| writeln!(out, "{}", line.text))?;

    let count = |wanted| lines.iter().filter(|it| it.standing.assessment == wanted).count();
    let only_look_tested = lines.iter().filter(|line| line.only_looks_tested);
    writeln!(
        out,
        "\nPRC-A-CORE-010: {} pass ({} of them only look tested), {} fail, {} unknown, {} not applicable",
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
        let unclear = match lines.iter().filter(|it| it.trend == Some(Trend::Unclear)).count() {
            0 => String::new(),
            count => format!(", {count} unclear"),
        };
        let (trends, gone) = (trends.join(", "), gone.len());
        writeln!(out, "Since the previous inventory: {trends}, {gone} gone{unclear}")?;
    }
    gone.iter().try_for_each(|repo| writeln!(out, "gone: {}", printable(repo)))?;
    if series.len() > 1 {
        writeln!(out, "\n{BOLD}  pass    of  checked  cannot fail  inventory{BOLD:#}")?;
        for summary @ Summary { repositories, passing, checked, unchecked, .. } in series {
            let label = printable(&summary.label());
            writeln!(out, "{passing:>6}{repositories:>6}{checked:>9}{unchecked:>13}  {label}")?;
        }
    }
    Ok(())
}

pub(crate) fn csv_heading(out: &mut dyn Write) -> io::Result<()> {
    let verdicts = VERDICTS.map(|verdict| verdict.to_string()).join(",");
    write!(out, "repo,commit,assessment,strict_assessment,tests,{verdicts},")?;
    write!(out, "findings,languages,trend,reason,inventory_digest,")?;
    writeln!(
        out,
        "only_looks_tested,incomplete,changed_by_own,ran,never_ran,committed_at,before,untested_packages,unread_languages"
    )
}

pub(crate) fn csv_row(out: &mut dyn Write, record: &Record) -> io::Result<()> {
    let optional = |text: &Option<String>| cell(text.as_deref().unwrap_or_default());
    let languages: Vec<&str> = record.languages.keys().map(String::as_str).collect();
    let unread_languages: Vec<&str> =
        record.unread_languages.iter().map(|unread| unread.language.as_str()).collect();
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
        record.only_looks_tested.to_string(),
        record.is_incomplete().to_string(),
        cell(&record.changed_by_own.join(" ")),
        record.results.map(|counts| counts.ran.to_string()).unwrap_or_default(),
        record.results.map(|counts| counts.never_ran.to_string()).unwrap_or_default(),
        optional(&record.committed_at),
        optional(&record.before),
        record.untested_packages.len().to_string(),
        cell(&unread_languages.join(" ")),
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
