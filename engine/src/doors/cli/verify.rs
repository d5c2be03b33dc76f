use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use schemars::JsonSchema;
use serde::Serialize;

use super::Outcome;
use super::batch::with_queue;
use super::common::{Format, Output, Scanning};
use super::reading::{Results, given_config};
use crate::input::git::Revision;
use crate::phrases::counted;
use crate::report::printable;
use crate::report::summary::{BAD, DOUBTFUL, GOOD};
use crate::scanning::batch::shelves::Shelves;
use crate::scanning::batch::verify::{Fleet, Member};
use crate::scanning::scan::Scanner;
use crate::scanning::source::Source;
use crate::scanning::verify::{Comparison, Differences, Stored, Verifier};

/// Say whether stored evidence still holds, for one repository or for a fleet.
///
/// Exit status: 0 it holds, 1 it does not, 2 no answer.
#[derive(Args)]
pub(super) struct Arguments {
    /// What `scan` or `check` printed as JSON, or the folder of a `batch --out`, or a file in it.
    evidence: PathBuf,
    /// The repository; for a fleet, the folder that its repositories have moved to.
    dir: Option<PathBuf>,
    /// For evidence that names no commit, read this one in place of the files on disk.
    #[arg(long, value_name = "REV")]
    rev: Option<String>,
    /// Demand that the evidence was made by this configuration.
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// How to print the result.
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    results: Results,
    #[command(flatten)]
    scanning: Scanning,
}

/// Whether stored evidence still holds.
#[derive(Serialize, JsonSchema)]
pub(super) struct Verification {
    /// The format's name and version: `goesred.verify/1`.
    schema: &'static str,
    #[serde(flatten)]
    comparison: Comparison,
    /// For a fleet, each of its repositories.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    repositories: Vec<Member>,
}

impl Arguments {
    pub fn run(self, out: &mut Output) -> Result<Outcome> {
        let options = self.scanning.options()?;
        let demanded = self.config.as_deref().map(given_config).transpose()?;
        let dir = self.dir.as_deref().unwrap_or(Path::new("."));
        let config = demanded.clone().unwrap_or_default();
        let scanner = &Scanner::new(config, &options, dir.canonicalize().ok().as_deref())?;
        let pool = &options.pool()?;
        let verifier = &Verifier { options: &options, pool, scanner, demanded: demanded.as_ref() };

        let (comparison, repositories) = if self.evidence.is_dir() {
            ensure!(self.rev.is_none(), "a fleet's inventory names its commits; leave out --rev");
            let results = match &self.results.results[..] {
                [] => None,
                [folder] => Some(Shelves::open(folder)?),
                _ => bail!("for a fleet, --results takes the one folder that `batch` was given"),
            };
            let (under, results) = (self.dir.as_deref(), results.as_ref());
            let fleet = Fleet { folder: &self.evidence, under, results, verifier };
            with_queue(pool, |queue| fleet.verify(queue))?
        } else {
            let stored = Stored::read(&self.evidence)?;
            let source = self.source(&stored, dir)?;
            let reports = self.results.load(&source.root.join(&source.selection.base))?;
            (verifier.verify(&stored, &source, reports)?, Vec::new())
        };
        let verification = Verification { schema: "goesred.verify/1", comparison, repositories };
        match self.format {
            Format::Json => out.json(&verification)?,
            Format::Text => verification.describe(out)?,
        }
        Ok(verification.outcome())
    }

    fn source(&self, stored: &Stored, dir: &Path) -> Result<Source> {
        let Some(commit) = &stored.evidence.commit else {
            return Source::folder(dir, &Revision { name: self.rev.clone(), before: None });
        };
        ensure!(self.rev.is_none(), "the evidence names its commit, {commit}; leave out --rev");
        Source::folder(dir, &Revision::named(commit))
            .with_context(|| format!("cannot go back to the commit {commit} of the evidence"))
    }
}

impl Verification {
    fn outcome(&self) -> Outcome {
        let is_refuted = |it: &Comparison| !it.faults.is_empty() || !it.differences.is_empty();
        let mut all = self.repositories.iter().map(|it| &it.comparison).chain([&self.comparison]);
        match self.comparison.holds {
            true => Outcome::Clean,
            false if all.any(is_refuted) => Outcome::Findings,
            false => Outcome::NoAnswer,
        }
    }

    fn describe(&self, out: &mut Output) -> io::Result<()> {
        for Member { repo, reason, comparison } in &self.repositories {
            let (style, answer) = match reason {
                Some(reason) => (DOUBTFUL, format!("no answer: {}", printable(reason))),
                None if !comparison.holds => (BAD, "does not hold".to_owned()),
                None if comparison.compared.is_empty() => (DOUBTFUL, "has no evidence".to_owned()),
                None => (GOOD, "holds".to_owned()),
            };
            writeln!(out, "{}: {style}{answer}{style:#}", printable(repo))?;
            details(out, comparison, "  ")?;
        }
        details(out, &self.comparison, "")?;
        let all = self.repositories.iter().map(|it| &it.comparison).chain([&self.comparison]);
        let judged: usize = all.map(|it| it.judged_differently.len()).sum();
        match self.outcome() {
            Outcome::Clean if judged > 0 => writeln!(
                out,
                "{GOOD}The evidence holds{GOOD:#} as far as it could be compared. \
                 {DOUBTFUL}This release cannot confirm {} of it.{DOUBTFUL:#}",
                counted(judged, "result")
            ),
            Outcome::Clean => writeln!(out, "{GOOD}The evidence holds.{GOOD:#}"),
            Outcome::Findings => {
                writeln!(out, "{BAD}The evidence does not hold.{BAD:#} Scan again to renew it.")
            }
            Outcome::NoAnswer => {
                writeln!(out, "{DOUBTFUL}Some of the evidence could not be verified.{DOUBTFUL:#}")
            }
        }
    }
}

fn details(out: &mut Output, comparison: &Comparison, indent: &str) -> io::Result<()> {
    const MOST_SHOWN: usize = 50;
    let Differences { changed, added, removed } = &comparison.differences;
    let compared = Some(comparison.compared.join("; ")).filter(|it| !it.is_empty());
    for (label, items) in [
        ("at commit", comparison.commit.as_slice()),
        ("compared", compared.as_slice()),
        ("not compared", &comparison.not_compared),
        ("judged differently", &comparison.judged_differently),
        ("changed", changed),
        ("added", added),
        ("removed", removed),
        ("fault", &comparison.faults),
    ] {
        for item in items.iter().take(MOST_SHOWN) {
            writeln!(out, "{indent}{label}: {}", printable(item))?;
        }
        if let more @ 1.. = items.len().saturating_sub(MOST_SHOWN) {
            writeln!(out, "{indent}{label}: {more} more, which --format json lists")?;
        }
    }
    Ok(())
}
