//! Turns the analysis's reports into the evidence's wire types.

use goesred_grammars::{Lines, Span};
use goesred_rules::{self as rules, FileReport, Project, TestReport};

use super::columns::Columns;
use super::workspace::Workspace;
use crate::documents::evidence::{
    Basis, File, FileClass, Finding, Level, Line, Place, Test, Verdict, Witness,
};

const LONGEST_SNIPPET: usize = 200;
const MOST_FURTHER_LINES: usize = 7;

/// The path is still the project's own. Gives nothing if the file changed before its snippets could be read.
pub(super) fn file(report: FileReport, workspace: &Workspace) -> Option<File> {
    let has_findings =
        !report.findings.is_empty() || report.tests.iter().any(|it| !it.findings.is_empty());
    let directives = &workspace.file(&report.path)?.facts.directives;
    let needs_text = has_findings || !directives.is_empty();
    let text = if needs_text { workspace.text(&report.path)? } else { String::new() };
    let locator =
        Locator { text: &text, columns: Columns::of(&text), lines: workspace.lines(&report.path) };
    let mut file = File {
        path: report.path.clone(),
        language: report.language.name().to_owned(),
        sha256: String::new(),
        class: match report.class {
            rules::FileClass::Collectable => FileClass::Collectable,
            rules::FileClass::Hollow => FileClass::Hollow,
            rules::FileClass::Placeholder => FileClass::Placeholder,
            rules::FileClass::Malformed => FileClass::Malformed,
        },
        conventional: report.is_conventional,
        findings: report.findings.into_iter().map(|it| locator.finding(it)).collect(),
        tests: report.tests.into_iter().map(|it| locator.test(it, workspace)).collect(),
        suppressions: Vec::new(),
    };
    let comments = directives.iter().map(|it| (it.of(&text), locator.place(*it, "this comment")));
    crate::documents::suppression::read(&mut file, comments.collect(), &text);
    Some(file)
}

pub(super) fn line(place: &rules::Place, workspace: &Workspace) -> Line {
    let line = workspace.lines(&place.path).line(place.span.start);
    Line { path: place.path.clone(), line }
}

struct Locator<'a> {
    text: &'a str,
    columns: Columns<'a>,
    lines: &'a Lines,
}

impl Locator<'_> {
    fn line(&self, offset: u32) -> u32 {
        self.lines.line(offset)
    }

    fn last_line(&self, span: Span) -> u32 {
        self.line(span.end.saturating_sub(1).max(span.start))
    }

    fn place(&self, span: Span, label: &str) -> Place {
        let (line, end_line) = (self.line(span.start), self.last_line(span));
        let column = |line, at| self.columns.column(self.lines.start(line), at);
        let shown = |line: u32| -> String {
            let rest = self.text.get(self.lines.start(line) as usize..).unwrap_or_default();
            rest.chars()
                .take_while(|next| !matches!(next, '\r' | '\n'))
                .take(LONGEST_SNIPPET)
                .collect()
        };
        Place {
            line,
            column: column(line, span.start),
            end_line,
            end_column: column(end_line, span.end),
            label: label.to_owned(),
            snippet: shown(line),
            further_lines: (line + 1..=end_line).take(MOST_FURTHER_LINES).map(shown).collect(),
        }
    }

    fn finding(&self, finding: rules::Finding) -> Finding {
        Finding {
            rule: finding.rule.id.to_owned(),
            level: Level::of(finding.level()),
            level_when_new: finding.level_when_new().map(Level::of),
            message: finding.message,
            place: self.place(finding.span, finding.label),
            cause: finding.cause.map(|(span, label)| self.place(span, label)),
            difference: None,
            fix: None,
            suppressed: None,
        }
    }

    fn test(&self, test: TestReport, workspace: &Workspace) -> Test {
        Test {
            name: test.name,
            suites: test.suites,
            ids: test.ids,
            framework: test.framework,
            line: self.line(test.span.start),
            end_line: self.last_line(test.span),
            verdict: match test.verdict {
                rules::Verdict::Checked => Verdict::Checked,
                rules::Verdict::Hollow => Verdict::Hollow,
                rules::Verdict::Placeholder => Verdict::Placeholder,
                rules::Verdict::Skipped => Verdict::Skipped,
                rules::Verdict::Uncollected => Verdict::Uncollected,
            },
            basis: test.basis.map(|basis| match basis {
                rules::Basis::Direct => Basis::Direct,
                rules::Basis::Helper => Basis::Helper,
                rules::Basis::Assumed => Basis::Assumed,
            }),
            witness: test.judgement.witness.map(|check| Witness {
                at: line(&check.place, workspace),
                via: check.via.iter().map(|call| line(call, workspace)).collect(),
                guess: check.grade.guess().map(|guess| guess.page().id.to_owned()),
                from: Some(check.from.name().to_owned()),
            }),
            dynamic: test.is_dynamic,
            dynamic_suites: test.dynamic_suites,
            titles: test.titles,
            ran: None,
            pending: test.is_pending,
            findings: test.findings.into_iter().map(|it| self.finding(it)).collect(),
        }
    }
}

impl Level {
    pub(crate) fn of(level: rules::Level) -> Level {
        match level {
            rules::Level::Note => Level::Note,
            rules::Level::Warning => Level::Warning,
            rules::Level::Error => Level::Error,
        }
    }
}

impl Place {
    /// The code of one whole line.
    pub(crate) fn of_line(line: u32, lines: &[&str], label: &str) -> Place {
        let text = lines.get(line as usize - 1).copied().unwrap_or_default().trim_end();
        let snippet: String = text.chars().take(LONGEST_SNIPPET).collect();
        let column = snippet.chars().take_while(|it| it.is_whitespace()).count() as u32 + 1;
        let end_column = snippet.chars().count() as u32 + 1;
        Place {
            line,
            column,
            end_line: line,
            end_column,
            label: label.to_owned(),
            snippet,
            further_lines: Vec::new(),
        }
    }
}
