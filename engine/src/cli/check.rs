use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use schemars::JsonSchema;
use serde::Serialize;

use super::Outcome;
use super::common::{Format, Output, Scanning};
use super::subject::Subject;
use crate::evidence::{Assessment, Check, Citation, InventoryEntry, Unread};
use crate::report::printable;
use crate::report::summary::{self, BAD, DOUBTFUL, GOOD};

/// Assess PRC-A-CORE-010: does the repository have tests that its runner collects?
#[derive(Args)]
pub(super) struct Arguments {
    /// The repository.
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Also demand one test with a check that can be seen.
    #[arg(long)]
    strict: bool,
    /// Read only the files in this JSON list, and only if they have the listed size and SHA-256.
    #[arg(long, value_name = "FILE")]
    inventory: Option<PathBuf>,
    /// How to print the result.
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    scanning: Scanning,
}

/// The compliance checks of a repository, without its tests.
#[derive(Serialize, JsonSchema)]
pub(super) struct Checks {
    /// The format's name and version: `goesred.check/1`.
    schema: &'static str,
    /// The same digest as in the evidence of a scan.
    inventory_digest: String,
    /// Whether `--strict` was given, so that each `assessment` is the strict one.
    strict: bool,
    /// The checks.
    checks: Vec<Check>,
    /// What could not be read.
    unread: Vec<Unread>,
    /// Every file that the result depends on, for `goesred verify`.
    inventory: Vec<InventoryEntry>,
    /// Whether only the files of a given inventory were read.
    from_inventory: bool,
}

impl Arguments {
    pub fn run(self, out: &mut Output) -> Result<Outcome> {
        ensure!(
            !self.dir.is_file(),
            "`{}` is a file; give the repository's folder",
            self.dir.display()
        );
        let subject = Subject::locate(&[self.dir], &self.scanning)?;
        let prefix = subject.prefix();
        let mut evidence =
            subject.scan(self.inventory.as_deref(), None, self.format == Format::Json)?;
        if self.strict {
            evidence.checks.iter_mut().for_each(|check| check.assessment = check.strict_assessment);
        }
        let worst = evidence.checks.iter().map(|check| check.assessment).min();
        match self.format {
            Format::Json => {
                let (inventory_digest, checks, unread) =
                    (evidence.inventory_digest, evidence.checks, evidence.unread);
                out.json(&Checks {
                    schema: crate::verify::CHECK_SCHEMA,
                    inventory_digest,
                    strict: self.strict,
                    checks,
                    unread,
                    inventory: evidence.inventory,
                    from_inventory: evidence.from_inventory,
                })?;
            }
            Format::Text => {
                summary::unread(out, &prefix, &evidence.unread)?;
                evidence.checks.iter().try_for_each(|check| describe(out, &prefix, check))?;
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
