use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use super::Outcome;
use super::common::{Output, Scanning};
use super::reading::{Reading, Results};
use super::subject::Subject;
use crate::documents::compliance::{Checks, Statement};
use crate::documents::evidence::{Assessment, Check, Citation};
use crate::report::summary::{self, BAD, DOUBTFUL, GOOD};
use crate::report::{printable, runs};

/// Assess PRC-A-CORE-010: does the repository have tests that its runner collects?
#[derive(Args)]
pub(super) struct Arguments {
    /// The repository.
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Also demand one test with a check that can be seen. With --results, it must have run.
    #[arg(long)]
    strict: bool,
    /// Read only the files in this JSON list, and only if they have the listed size and SHA-256.
    #[arg(long, value_name = "FILE")]
    inventory: Option<PathBuf>,
    /// How to print the result.
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    results: Results,
    #[command(flatten)]
    scanning: Scanning,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// For people.
    Text,
    /// For programs.
    Json,
    /// The same JSON as an in-toto Statement, for another tool to sign.
    InToto,
}

impl Arguments {
    pub fn run(self, out: &mut Output) -> Result<Outcome> {
        ensure!(
            !self.dir.is_file(),
            "`{}` is a file; give the repository's folder",
            self.dir.display()
        );
        let subject = Subject::read(&[self.dir], &self.reading, &self.scanning)?;
        let subject = subject.with_results(&self.results)?;
        let prefix = subject.prefix();
        let evidence =
            subject.scan(self.inventory.as_deref(), None, self.format != Format::Text)?;
        let of_run = runs::text(&prefix, &evidence);
        let document = Checks::of(evidence, self.strict);
        let worst = document.checks.iter().map(|check| check.assessment).min();
        match self.format {
            Format::Json => out.json(&document)?,
            Format::InToto => {
                let folder = subject.root.file_name().unwrap_or_default().to_string_lossy();
                out.json(&Statement::of(document, &folder))?;
            }
            Format::Text => {
                summary::unread(out, &prefix, &document.unread)?;
                document.checks.iter().try_for_each(|check| describe(out, &prefix, check))?;
                write!(out, "{of_run}")?;
                if let Some(commit) = &document.commit {
                    writeln!(out, "At commit {commit}.")?;
                }
            }
        }
        Ok(match worst {
            Some(Assessment::Fail) => Outcome::Findings,
            Some(Assessment::Unknown) => Outcome::NoAnswer,
            _ => Outcome::Clean,
        })
    }
}

fn describe(out: &mut Output, prefix: &str, check: &Check) -> io::Result<()> {
    let (style, citations, otherwise) = match check.assessment {
        Assessment::Pass => (GOOD, &check.evidence, ""),
        Assessment::Fail => (BAD, &check.rejected, "no file is named like a test or declares one"),
        Assessment::Unknown => {
            (DOUBTFUL, &check.rejected, "a file that may hold tests could not be read")
        }
        Assessment::NotApplicable => {
            (DOUBTFUL, &check.rejected, "there is no source file and no manifest")
        }
    };
    writeln!(out, "{}: {style}{}{style:#}", check.id, check.assessment)?;
    for Citation { path, line, detail } in citations {
        writeln!(out, "  {}", printable(&format!("{prefix}{path}:{line}: {detail}")))?;
    }
    if citations.is_empty() { writeln!(out, "  {otherwise}") } else { Ok(()) }
}
