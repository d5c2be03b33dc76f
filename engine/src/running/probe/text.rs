//! The probe's report for people.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use super::document::{Cause, Outcome, Score, Tally};
use super::{ProbedMutant, ProbedTest, Reason, Report, TestResult};
use crate::phrases::counted;
use crate::report::printable;
use crate::report::summary::{BAD, BOLD, DOUBTFUL, GOOD};

/// `prefix` leads from the working folder to the report's paths.
pub(crate) fn write(out: &mut dyn Write, prefix: &str, report: &Report) -> io::Result<()> {
    // What needs attention comes last, where it stays on the screen.
    let mut tests: Vec<&ProbedTest> = report.tests.iter().collect();
    tests.sort_by_key(|it| {
        (it.result != TestResult::GoesRed, it.result == TestResult::StaysGreen, it.result)
    });
    for test in tests {
        write_test(out, prefix, test, report)?;
    }
    if let Some(score) = &report.score {
        write_survivors(out, prefix, &report.mutants)?;
        write_score(out, prefix, score, &report.mutants)?;
    }
    if !report.unnoticed_lines.is_empty() {
        writeln!(out, "\n{BOLD}Changed lines that no test would notice{BOLD:#}")?;
    }
    for line in &report.unnoticed_lines {
        writeln!(out, "  {}", place(prefix, &line.path, line.line))?;
    }
    if !report.unmutated_lines.is_empty() {
        writeln!(out, "\n{BOLD}Changed lines that have no mutant, and so were not tried{BOLD:#}")?;
    }
    for line in &report.unmutated_lines {
        writeln!(out, "  {}", place(prefix, &line.path, line.line))?;
    }
    if !report.unnoticed_functions.is_empty() {
        writeln!(
            out,
            "\n{BOLD}Functions that tests run, and that can be emptied with no test noticing{BOLD:#}"
        )?;
    }
    for function in &report.unnoticed_functions {
        writeln!(
            out,
            "  {}  {}",
            place(prefix, &function.path, function.line),
            printable(&function.name)
        )?;
    }
    for file in &report.unmutated {
        let path = place(prefix, &file.path, 0);
        writeln!(out, "{DOUBTFUL}not mutated{DOUBTFUL:#}  {path}: {}", printable(&file.reason))?;
    }
    for refusal in &report.refused {
        writeln!(out, "{DOUBTFUL}confined{DOUBTFUL:#}  a test {}", printable(refusal))?;
    }
    let gap = if report.tests.is_empty() && report.score.is_none() { "" } else { "\n" };
    writeln!(out, "{gap}{BOLD}{}{BOLD:#}", summary(report))
}

/// One sentence that counts the results.
pub(super) fn summary(report: &Report) -> String {
    if report.tests.is_empty() {
        return "No test is new or changed.".to_owned();
    }
    let mut results: BTreeMap<TestResult, usize> = BTreeMap::new();
    report.tests.iter().for_each(|it| *results.entry(it.result).or_default() += 1);
    let results: Vec<_> =
        results.iter().map(|(result, count)| format!("{count} {}", spelled(result))).collect();
    format!("{}: {}.", counted(report.tests.len(), "test"), results.join(", "))
}

fn write_test(
    out: &mut dyn Write,
    prefix: &str,
    test: &ProbedTest,
    report: &Report,
) -> io::Result<()> {
    let style = match test.result {
        TestResult::GoesRed => GOOD,
        TestResult::StaysGreen => BAD,
        TestResult::CrashOnly | TestResult::Undecided => DOUBTFUL,
        TestResult::NotRun => Style::new(),
    };
    let verdict = test.verdict.map_or("-".to_owned(), |it| it.to_string());
    let (result, name) = (spelled(&test.result), printable(&test.name));
    write!(
        out,
        "{style}{result:11}{style:#}  scan: {verdict:11}  {}  {name}",
        place(prefix, &test.path, test.line)
    )?;

    let mutant = test.mutant.map(|it| &report.mutants[it]);
    let explanation = explanation(prefix, test, report);
    if let Some(reason) = &test.suppressed {
        return writeln!(out, "  (allowed: {})", printable(reason));
    }
    if test.result == TestResult::GoesRed || test.reason == Some(Reason::Skipped) {
        return writeln!(out, "  ({explanation})");
    }
    writeln!(out)?;
    for line in [explanation, printable(&test.detail)].iter().filter(|it| !it.is_empty()) {
        writeln!(out, "    {}", printable(line))?;
    }
    if !test.reached.is_empty() {
        const MOST_NAMED: usize = 6;
        let named = test.reached.iter().take(MOST_NAMED);
        let named: Vec<String> = named
            .map(|function| {
                format!(
                    "{} ({})",
                    printable(&function.name),
                    place(prefix, &function.path, function.line)
                )
            })
            .collect();
        let more = if test.reached.len() > MOST_NAMED { " and more" } else { "" };
        writeln!(out, "    it ran {}{more}", named.join(", "))?;
    }
    let Some(mutant) = mutant else { return Ok(()) };
    if test.result == TestResult::StaysGreen {
        writeln!(
            out,
            "    it still passes with this at {}:",
            place(prefix, &mutant.path, mutant.line)
        )?;
    }
    write_diff(out, mutant)
}

/// Why a test has its result, unless its detail says that.
pub(super) fn explanation(prefix: &str, test: &ProbedTest, report: &Report) -> String {
    let mutant = test.mutant.map(|it| &report.mutants[it]);
    let on = mutant
        .map(|it| format!("{} at {}", it.operator, place(prefix, &it.path, it.line)))
        .unwrap_or_default();
    let tried = counted(test.mutants_tried, "mutant");
    if let Some(cause) = test.cause {
        let why = match cause {
            Cause::ExpectsNothing => {
                "it expects something to be empty or absent, and none made it appear"
            }
            Cause::LooksElsewhere => {
                "what it checks may come from a file, a process or a framework, which none changed"
            }
            Cause::NoWrongValue => "none of them gave it a wrong value to compare",
        };
        return format!("no check of it failed on {tried}, but {why}");
    }
    match (test.result, test.reason) {
        (TestResult::GoesRed, _) if mutant.is_none() => "on the base's code".into(),
        (TestResult::GoesRed, _) => on,
        (_, Some(Reason::Skipped)) => "skipped".into(),
        (TestResult::CrashOnly, _) => format!("no check of it failed on {tried}; it only crashed, as on {on}"),
        (_, None) => format!("it passed on {tried} of the code that it reaches; compare a result with a known value"),
        (TestResult::Undecided, Some(Reason::NothingReached)) => "it runs no mutated function, and no mutant of what it names failed it; it may look at a file, a process or built output".into(),
        (_, Some(Reason::NothingReached)) => "it calls none of the code that was mutated; test the product, and check that its imports lead to this project".into(),
        (_, Some(Reason::ReadsSource)) => "it fails on an edit that changes no behaviour, so its failures prove nothing".into(),
        (_, Some(Reason::Flaky)) => "it is flaky, or needs other tests to run first".into(),
        (_, Some(Reason::Failing)) => "it fails on the unchanged code".into(),
        (_, Some(Reason::NoViableMutant)) => "no mutant of the code that it calls could be built".into(),
        (_, Some(Reason::OutOfTime)) => format!("the time ran out after {tried}, with {} left; raise --budget", test.mutants_left),
        (_, Some(Reason::NotCollected | Reason::Unsupported)) => String::new(),
    }
}

pub(super) fn write_diff(out: &mut dyn Write, mutant: &ProbedMutant) -> io::Result<()> {
    for line in mutant.diff.lines().skip(1) {
        let style = match line.as_bytes().first() {
            Some(b'-') => AnsiColor::Red.on_default(),
            Some(b'+') => AnsiColor::Green.on_default(),
            _ => Style::new(),
        };
        let shown: String = line.replace('\t', "    ").chars().take(200).collect();
        writeln!(out, "    {style}{}{style:#}", printable(&shown))?;
    }
    Ok(())
}

/// Names the code that holds a mutant.
pub(super) fn within(mutant: &ProbedMutant) -> String {
    match mutant.function.as_str() {
        "" => "this code".to_owned(),
        name => format!("`{}`", printable(name)),
    }
}

fn write_survivors(out: &mut dyn Write, prefix: &str, mutants: &[ProbedMutant]) -> io::Result<()> {
    for mutant in mutants.iter().filter(|it| it.outcome == Outcome::Survived) {
        writeln!(
            out,
            "\n{BAD}survived{BAD:#}  {}  {}  {}",
            place(prefix, &mutant.path, mutant.line),
            mutant.operator,
            mutant.id
        )?;
        write_diff(out, mutant)?;
        writeln!(out, "    Add a test of {} that {}.", within(mutant), mutant.advice)?;
    }
    let unreached: Vec<_> = mutants.iter().filter(|it| it.outcome == Outcome::NotReached).collect();
    if !unreached.is_empty() {
        writeln!(out)?;
    }
    for alike in unreached
        .chunk_by(|left, right| (&left.path, &left.function) == (&right.path, &right.function))
    {
        let (first, count) = (alike[0], counted(alike.len(), "mutant"));
        writeln!(
            out,
            "{DOUBTFUL}not-reached{DOUBTFUL:#}  {}  {count}: add a test that runs {}.",
            place(prefix, &first.path, first.line),
            within(first)
        )?;
    }
    Ok(())
}

fn write_score(
    out: &mut dyn Write,
    prefix: &str,
    score: &Score,
    mutants: &[ProbedMutant],
) -> io::Result<()> {
    writeln!(out)?;
    for (operator, tally) in &score.operators {
        writeln!(out, "{operator:17} {}", share(tally))?;
    }
    writeln!(out, "{BOLD}{:17} {}{BOLD:#}\n", "kill rate", share(&score.tally))?;
    let Tally { killed, counted: all, .. } = score.tally;
    match all - killed {
        _ if all == 0 => writeln!(out, "No mutant could be tried, so there is no rate.")?,
        0 => writeln!(
            out,
            "The tests noticed every one of these faults. Other kinds may still get past them."
        )?,
        missed => writeln!(
            out,
            "{missed} of these {all} faults would pass the tests. One that changes no behaviour cannot be killed."
        )?,
    }
    let count =
        |is_counted: fn(&ProbedMutant) -> bool| mutants.iter().filter(|it| is_counted(it)).count();
    let remarks = [
        (
            count(|it| it.outcome == Outcome::Killed && !it.failed_check),
            "Killed by a crash, with no failed check",
        ),
        (count(|it| it.outcome == Outcome::Timeout), "Killed by a time-out"),
        (
            count(|it| it.outcome == Outcome::Unviable),
            "Left out, since they do not build or import",
        ),
        (
            count(|it| it.outcome == Outcome::NotTried),
            "Left out, since the time ran out (raise --budget) or their tests did not run",
        ),
    ];
    for (count, remark) in remarks.into_iter().filter(|it| it.0 > 0) {
        writeln!(out, "{remark}: {count}.")?;
    }
    if score.ranking.len() > 1 {
        writeln!(out, "\n{BOLD}Test files, by what their checks catch alone{BOLD:#}")?;
        for (index, file) in score.ranking.iter().enumerate() {
            let path = place(prefix, &file.path, 0);
            writeln!(
                out,
                "{:3}. {}, {} by a check  {path}",
                index + 1,
                share(&file.tally),
                file.failed_checks
            )?;
        }
    }
    Ok(())
}

/// The rate is rounded down, so that 100% means all.
pub(super) fn share(tally: &Tally) -> String {
    let percent = (tally.killed * 100)
        .checked_div(tally.counted)
        .map_or("-".to_owned(), |it| format!("{it}%"));
    format!("{percent:>4}  {} of {}", tally.killed, tally.counted)
}

pub(super) fn place(prefix: &str, path: &str, line: u32) -> String {
    printable(&if line == 0 { format!("{prefix}{path}") } else { format!("{prefix}{path}:{line}") })
}

/// As JSON spells it.
pub(super) fn spelled(value: &impl Serialize) -> String {
    serde_json::to_value(value)
        .ok()
        .and_then(|it| it.as_str().map(String::from))
        .unwrap_or_default()
}
