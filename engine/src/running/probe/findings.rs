//! What a probe found, as findings in the formats that a scan has for forges.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::changed::{Answer, ChangedTest};
use super::document::{Outcome, UnnoticedLine};
use super::text::{explanation, share, summary, within};
use super::{ProbedMutant, ProbedTest, Report, TestResult};
use crate::documents::catalogue::weakening;
use crate::documents::evidence::{Finding, Level, Place};
use crate::input::files;
use crate::phrases::counted;
use crate::report::rows::{self, Row};
use crate::report::{forges, markdown_code as code, sarif};

/// A comment on GitHub holds 65,536 characters.
const MOST_TABLE_BYTES: usize = 55_000;

struct Rule {
    id: &'static str,
    level: Level,
    summary: &'static str,
}

const STAYS_GREEN: Rule =
    Rule { id: "stays-green", level: Level::Error, summary: "No mutant makes the test fail." };
const CRASH_ONLY: Rule = Rule {
    id: "crash-only",
    level: Level::Warning,
    summary: "A mutant can crash the test, but fails none of its checks.",
};
const UNDECIDED: Rule = Rule {
    id: "undecided",
    level: Level::Note,
    summary: "Not all that the test reaches could be tried.",
};
const SURVIVED: Rule = Rule {
    id: "survived",
    level: Level::Warning,
    summary: "Every test passes with this fault in the code.",
};
const NOT_REACHED: Rule =
    Rule { id: "not-reached", level: Level::Warning, summary: "No test runs this code." };
const MADE_GREEN: Rule = Rule {
    id: weakening::MADE_GREEN.id,
    level: Level::Error,
    summary: weakening::MADE_GREEN.summary,
};
const NOT_RUN: Rule =
    Rule { id: "not-run", level: Level::Warning, summary: "A new or changed test did not run." };
const NO_MUTANT: Rule =
    Rule { id: "no-mutant", level: Level::Note, summary: "No operator changes this changed line." };
const RULES: [Rule; 8] =
    [STAYS_GREEN, CRASH_ONLY, UNDECIDED, NOT_RUN, SURVIVED, NOT_REACHED, NO_MUTANT, MADE_GREEN];

/// The most serious come first.
pub(crate) struct Findings(Vec<Entry>);

struct Entry {
    path: String,
    finding: Finding,
    /// Tells it from the others of its rule and file, and stays the same when lines move.
    key: String,
}

impl Findings {
    /// `prefix` leads from the working folder to the report's paths.
    pub fn of(report: &Report, prefix: &str) -> Findings {
        let mut entries: Vec<Entry> =
            report.tests.iter().filter_map(|it| of_test(it, report, prefix)).collect();
        entries.extend(report.changes.iter().flatten().filter_map(of_changed_test));
        // Without a score, a mutant has met only the tests that still needed a proof.
        let mutants = if report.score.is_some() { report.mutants.as_slice() } else { &[] };
        entries
            .extend(mutants.iter().filter(|it| it.outcome == Outcome::Survived).map(of_survivor));
        let mut unreached: Vec<_> =
            mutants.iter().filter(|it| it.outcome == Outcome::NotReached).collect();
        unreached.dedup_by_key(|it| (&it.path, &it.function));
        entries.extend(unreached.into_iter().map(|it| {
            let message = format!("no test runs {}; add one that does", within(it));
            Entry::new(&NOT_REACHED, &it.path, it.edit.place(), message, it.id.clone())
        }));
        for UnnoticedLine { path, line } in &report.unmutated_lines {
            let message = "this changed line has no mutant, so nothing shows that a test would notice a fault in it";
            entries.push(Entry::new(
                &NO_MUTANT,
                path,
                start_of(*line),
                message.to_owned(),
                line.to_string(),
            ));
        }
        entries.iter_mut().for_each(|it| it.path = from_working_folder(prefix, &it.path));
        entries.sort_by_key(|it| std::cmp::Reverse(it.finding.level));
        Findings(entries)
    }

    fn rows(&self) -> Vec<Row<'_>> {
        self.0.iter().map(Entry::row).collect()
    }

    pub fn concise(&self, out: &mut dyn Write) -> io::Result<()> {
        rows::concise(out, &self.rows())
    }

    pub fn gitlab(&self) -> Value {
        forges::gitlab(&self.rows())
    }

    pub fn github(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut commands = Vec::new();
        forges::github(&mut commands, &self.rows())?;
        // The scan's catalogue has no advice for these rules, whose messages hold their own.
        out.write_all(
            String::from_utf8_lossy(&commands).replace(" To mend it, .\n", "\n").as_bytes(),
        )
    }

    /// The scan's log, with these rules in place of its own.
    pub fn sarif(&self) -> Value {
        let mut log = sarif::log(self.rows(), &[], "");
        let run = &mut log["runs"][0];
        let rule = |Rule { id, level, summary }: &Rule| json!({ "id": id, "shortDescription": { "text": summary }, "defaultConfiguration": { "level": level } });
        run["tool"]["driver"]["rules"] = RULES.iter().map(rule).collect();
        // A forge would otherwise let this upload replace the scan's.
        run["automationDetails"] = json!({ "id": "goesred-probe/" });
        for result in run["results"].as_array_mut().into_iter().flatten() {
            result["ruleIndex"] = json!(RULES.iter().position(|it| result["ruleId"] == it.id));
        }
        log
    }

    pub fn markdown(&self, out: &mut dyn Write, report: &Report) -> io::Result<()> {
        writeln!(
            out,
            "## goesred probe: {}\n\n{}",
            counted(self.0.len(), "finding"),
            summary(report)
        )?;
        if let Some(score) = &report.score {
            writeln!(out, "\nMutants killed: {}.", share(&score.tally).trim().replace("  ", ", "))?;
        }
        if !self.0.is_empty() {
            writeln!(out, "\n| Level | Where | Rule | Finding |\n|---|---|---|---|")?;
        }
        let mut length = 0;
        for (shown, Entry { path, finding, .. }) in self.0.iter().enumerate() {
            let Finding { rule, level, message, place, .. } = finding;
            let line = format!(
                "| {level} | {} | `{rule}` | {} |",
                code(&format!("{path}:{}", place.line)),
                code(message)
            );
            length += line.len();
            if length > MOST_TABLE_BYTES {
                return writeln!(
                    out,
                    "\nAnd {}.",
                    counted(self.0.len() - shown, "further finding")
                );
            }
            writeln!(out, "{line}")?;
        }
        Ok(())
    }
}

impl Entry {
    fn new(rule: &Rule, path: &str, place: Place, message: String, key: String) -> Entry {
        let finding = Finding::new(rule.id, rule.level, message, place);
        Entry { path: path.to_owned(), finding, key }
    }

    fn row(&self) -> Row<'_> {
        let Entry { path, finding, key } = self;
        let digest = blake3::hash(format!("{path}\0{}\0{key}", finding.rule).as_bytes());
        Row {
            path: path.clone(),
            finding,
            fingerprint: digest.to_hex()[..32].to_owned(),
            in_every_test: None,
        }
    }
}

fn rule_for(result: TestResult) -> Rule {
    match result {
        TestResult::StaysGreen => STAYS_GREEN,
        TestResult::CrashOnly => CRASH_ONLY,
        TestResult::NotRun => NOT_RUN,
        TestResult::Undecided | TestResult::GoesRed => UNDECIDED,
    }
}

/// The finding that a comment must allow to excuse this result.
pub(super) fn of_result(result: TestResult, place: Place) -> Finding {
    let rule = rule_for(result);
    Finding::new(rule.id, rule.level, String::new(), place)
}

fn start_of(line: u32) -> Place {
    Place { line, column: 1, end_line: line, end_column: 2, ..Place::default() }
}

fn of_test(test: &ProbedTest, report: &Report, prefix: &str) -> Option<Entry> {
    // An old test that is skipped is no news.
    let is_quiet = test.result == TestResult::NotRun && !report.is_of_change;
    if test.result == TestResult::GoesRed || is_quiet || test.suppressed.is_some() {
        return None;
    }
    let (rule, place) = (rule_for(test.result), start_of(test.line.max(1)));
    let mut causes = vec![explanation(prefix, test, report)];
    causes.extend((test.result == TestResult::NotRun).then(|| test.detail.clone()));
    causes.retain(|cause| !cause.is_empty());
    let message = format!("`{}`: {}", test.name, causes.join(": "));
    let earlier = report.tests.iter().take_while(|it| !std::ptr::eq(*it, test));
    let namesakes = earlier.filter(|it| (&it.path, &it.name) == (&test.path, &test.name)).count();
    Some(Entry::new(&rule, &test.path, place, message, format!("{}\0{namesakes}", test.name)))
}

fn of_changed_test(test: &ChangedTest) -> Option<Entry> {
    let (rule, predicate) = match test.answer {
        Answer::MadeGreen => (Rule { level: test.level?, ..MADE_GREEN }, "was made green"),
        Answer::Unknown => (UNDECIDED, "could not be judged on both sides"),
        _ => return None,
    };
    let message = format!("`{}` {predicate}: {}", test.name, test.detail);
    Some(Entry::new(
        &rule,
        &test.path,
        start_of(test.line),
        message,
        format!("{}\0sides", test.name),
    ))
}

fn of_survivor(mutant: &ProbedMutant) -> Entry {
    let added = mutant.diff.lines().find_map(|it| it.strip_prefix('+')).unwrap_or_default();
    let added: String = added.trim().chars().take(120).collect();
    let ProbedMutant { id, operator, advice, .. } = mutant;
    let message = format!(
        "every test passes with `{added}` here ({operator}, mutant {id}); add a test of {} that {advice}",
        within(mutant)
    );
    Entry::new(&SURVIVED, &mutant.path, mutant.edit.place(), message, id.clone())
}

/// A forge matches paths as text, so `a/../b` must be written `b`.
pub(super) fn from_working_folder(prefix: &str, path: &str) -> String {
    let prefix = prefix.replace(std::path::MAIN_SEPARATOR, "/");
    match (prefix.strip_suffix('/'), path.strip_prefix("../")) {
        (Some(folder), Some(rest)) => {
            from_working_folder(&files::join(files::split(folder).0, ""), rest)
        }
        _ => format!("{prefix}{path}"),
    }
}
