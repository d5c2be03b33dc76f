use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use super::Outcome;
use super::common::{Output, Scanning};
use super::fixing::{self, Fixing};
use super::formats::Format;
use super::reading::{Reading, Results};
use super::subject::Subject;
use crate::documents::catalogue;
use crate::documents::evidence::{Evidence, Level};
use crate::documents::folds::Folds;
use crate::phrases::counted;
use crate::report::digest::{self, Digest};
use crate::report::lead::{self, Request};
use crate::report::rows::{self, Row};
use crate::report::statistics::Statistics;
use crate::report::{forges, markdown, page, printable, protection, runs, sarif, summary};
use crate::scanning::batch::record::Record;
use crate::scanning::scan::Fixes;

/// Find every test, and report those that cannot fail.
#[derive(Args)]
pub(super) struct Arguments {
    /// Folders or files [default: the working folder]
    paths: Vec<PathBuf>,
    /// How to print the result.
    #[arg(long, value_parser = Format::all_but(Format::Stryker), default_value = "text")]
    format: Format,
    /// The lowest level of finding that makes the exit status 1.
    #[arg(long, value_enum, value_name = "LEVEL", default_value_t = FailOn::Warning)]
    fail_on: FailOn,
    /// Show notes too, and not only count them.
    #[arg(long)]
    notes: bool,
    /// Show every finding, however many there are.
    #[arg(long)]
    all: bool,
    /// Report and fix only this rule, notes included. It may be repeated.
    #[arg(long = "rule", value_name = "NAME", value_delimiter = ',', value_parser = known_rule)]
    rules: Vec<String>,
    /// Print the counts by rule and by folder in place of the findings, as text or JSON.
    #[arg(long)]
    statistics: bool,
    #[command(flatten)]
    fixing: Fixing,
    /// Judge only what changed since the merge base with this git revision.
    #[arg(long, value_name = "REV", conflicts_with_all = ["Reading", "results"])]
    since: Option<String>,
    /// Judge only what is staged in git's index.
    #[arg(long, conflicts_with_all = ["Reading", "results"])]
    staged: bool,
    /// The findings to excuse [default: goesred-baseline.json at the project's root]
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Write the findings that would fail to the baseline, instead of reporting them.
    #[arg(long, conflicts_with_all = ["since", "staged", "inventory", "format", "rules", "statistics", "Reading"])]
    write_baseline: bool,
    /// Read only the files in this JSON list, and only if they have the listed size and SHA-256.
    #[arg(long, value_name = "FILE", conflicts_with_all = ["since", "staged"])]
    inventory: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    results: Results,
    #[command(flatten)]
    scanning: Scanning,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum FailOn {
    Note,
    Warning,
    Error,
    Never,
}

impl FailOn {
    fn lowest(self) -> Option<Level> {
        match self {
            FailOn::Note => Some(Level::Note),
            FailOn::Warning => Some(Level::Warning),
            FailOn::Error => Some(Level::Error),
            FailOn::Never => None,
        }
    }

    fn is_met_by(self, level: Level) -> bool {
        self.lowest().is_some_and(|lowest| level >= lowest)
    }
}

fn known_rule(name: &str) -> Result<String, String> {
    catalogue::find(name).map(|rule| rule.id.to_owned()).ok_or_else(|| catalogue::unknown(name))
}

impl Arguments {
    pub fn run(self, out: &mut Output) -> Result<Outcome> {
        ensure!(
            !self.statistics || matches!(self.format, Format::Text | Format::Json),
            "`--statistics` is printed as text or as JSON, and in no other format"
        );
        let subject = Subject::read(&self.paths, &self.reading, &self.scanning)?;
        let mut subject = subject.with_results(&self.results)?;
        let (baseline, with_digests) =
            (self.baseline.as_deref(), matches!(self.format, Format::Json | Format::Html));
        if self.write_baseline {
            let (path, count, unread) = subject
                .write_baseline(baseline, self.fail_on.lowest().unwrap_or(Level::Warning))?;
            summary::unread(out, &subject.prefix(), &unread)?;
            let path = printable(&path.display().to_string());
            writeln!(out, "Wrote {} to {path}.", counted(count, "finding"))?;
            return Ok(Outcome::Clean);
        }
        let mut is_complete = true;
        if self.fixing.is_wanted() {
            fixing::refuse_links(&self.paths)?;
            let mending = subject.mend(baseline, self.fixing.choice(&self.rules))?;
            if self.fixing.diff {
                return self.fixing.show(out, &subject, &mending);
            }
            is_complete = fixing::write(&subject, &mending)?;
        }
        subject.fixes = self.fixes(&subject);
        let evidence = match self.since.is_some() || self.staged {
            true => subject.change(self.since.as_deref(), self.staged, baseline, with_digests)?,
            false => subject.scan(self.inventory.as_deref(), baseline, with_digests)?,
        };
        // The program ends next, and need not free each test.
        let mut evidence = ManuallyDrop::new(evidence);
        evidence.keep_only(&self.rules);
        self.report(out, &evidence, &subject)?;
        Ok(if !is_complete {
            Outcome::NoAnswer
        } else if evidence.standing_findings().any(|(_, it)| self.fail_on.is_met_by(it.level)) {
            Outcome::Findings
        } else if evidence.unread.iter().any(|it| it.may_hold_tests) {
            Outcome::NoAnswer
        } else {
            Outcome::Clean
        })
    }

    fn fixes(&self, subject: &Subject) -> Fixes {
        match self.format {
            _ if self.statistics => Fixes::Omitted,
            Format::Json | Format::Sarif => Fixes::Confirmed,
            // The report only counts them. After `--unsafe-fixes`, those that are left were refused.
            Format::Text if !self.fixing.takes_all() && subject.expect_working_tree().is_ok() => {
                Fixes::Proposed
            }
            _ => Fixes::Omitted,
        }
    }

    fn shows_notes(&self) -> bool {
        self.notes || self.fail_on == FailOn::Note || !self.rules.is_empty()
    }

    fn request(&self) -> Request {
        let mut command = "goesred".to_owned();
        for word in
            std::env::args_os().skip(1).filter(|word| word != "--fix" && word != "--unsafe-fixes")
        {
            command = format!(
                "{command} {}",
                shlex::try_quote(&word.to_string_lossy()).unwrap_or_default()
            );
        }
        Request { command, wants_all: self.all || !self.rules.is_empty() }
    }

    fn is_shown(&self, Row { finding, .. }: &Row) -> bool {
        // Whatever reads these two has a filter of its own.
        let takes_notes = matches!(self.format, Format::Sarif | Format::Gitlab);
        let shows_notes = self.shows_notes() || takes_notes;
        finding.suppressed.is_none()
            && (finding.level > Level::Note || shows_notes || digest::is_for_reviewers(finding))
    }

    fn report(&self, out: &mut Output, evidence: &Evidence, subject: &Subject) -> io::Result<()> {
        let prefix =
            &if self.format.is_for_forge() { subject.forge_prefix() } else { subject.prefix() };
        let folds = Folds::of(evidence, prefix);
        let mut rows = rows::all(evidence, prefix);
        rows.retain(|row| self.is_shown(row));
        let shown = rows.len();
        rows.retain_mut(|row| self.statistics || row.fold(&folds));
        if matches!(self.format, Format::Concise | Format::Github | Format::Gitlab | Format::Html) {
            summary::unread(&mut anstream::stderr(), prefix, &evidence.unread)?;
        }
        let digest = || Digest::of(&rows, self.shows_notes());
        match self.format {
            Format::Json if self.statistics => {
                summary::unread(&mut anstream::stderr(), prefix, &evidence.unread)?;
                out.json(&Statistics::of(&rows))
            }
            _ if self.statistics => {
                summary::unread(out, prefix, &evidence.unread)?;
                Statistics::of(&rows).text(out, usize::MAX)?;
                summary::levels(out, evidence, rows.len())
            }
            Format::Markdown if let Some(change) = &evidence.change => {
                markdown::digest(out, evidence, change, &digest())
            }
            Format::Text if let Some(change) = &evidence.change => {
                let digest = digest();
                summary::unread(out, prefix, &evidence.unread)?;
                digest::text(out, &digest::overview(change, &evidence.unread), &digest)?;
                summary::levels(out, evidence, digest.entries.len())
            }
            Format::Json => out.json(evidence),
            Format::Concise => rows::concise(out, &rows),
            Format::Sarif => out.json(&sarif::log(rows, &evidence.unread, prefix)),
            Format::Github => forges::github(out, &rows),
            Format::Gitlab => out.json(&forges::gitlab(&rows)),
            Format::Markdown => markdown::summary(out, evidence, rows),
            Format::Stryker => unreachable!("`--format` does not offer it"),
            Format::Html => {
                let name = subject.root.file_name().unwrap_or_default().to_string_lossy();
                page::begin(out)?;
                page::repository(out, Record::of(name.into_owned(), evidence, subject.base()))?;
                page::end(out, &[], &[])
            }
            Format::Text => {
                lead::findings(out, &rows, &self.request())?;
                summary::unread(out, prefix, &evidence.unread)?;
                summary::verdicts(out, evidence)?;
                protection::text(out, prefix, evidence)?;
                write!(out, "{}", runs::text(prefix, evidence))?;
                summary::levels(out, evidence, shown)?;
                lead::fixes(out, &rows, &self.request())
            }
        }
    }
}
