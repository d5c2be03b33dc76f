use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::Outcome;
use super::common::{Format, Output, Scanning};
use crate::doors::bench::{self, Mismatch, Score, Tally};
use crate::report::printable;
use crate::report::summary::BOLD;

/// Score goesred on a corpus of cases with known answers. Any wrong answer makes the status 1.
#[derive(Args)]
pub(super) struct Arguments {
    /// A case file, or a folder of them.
    #[arg(default_value = "benchmark/cases")]
    dir: PathBuf,
    /// How to print the result.
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    scanning: Scanning,
}

impl Arguments {
    pub fn run(self, out: &mut Output) -> Result<Outcome> {
        let score = bench::score(&self.dir, &self.scanning.options()?)?;
        match self.format {
            Format::Json => out.json(&score)?,
            Format::Text => describe(out, &score)?,
        }
        Ok(if score.mismatches.is_empty() { Outcome::Clean } else { Outcome::Findings })
    }
}

fn describe(out: &mut Output, score: &Score) -> io::Result<()> {
    table(out, "rule", &score.by_rule)?;
    table(out, "language", &score.by_language)?;
    for Mismatch { case, subject, want, got } in &score.mismatches {
        writeln!(out, "{}", printable(&format!("{case}: {subject}: want {want}, got {got}")))?;
    }
    writeln!(out, "{} of {} answers right", score.answers - score.mismatches.len(), score.answers)
}

fn table(out: &mut Output, heading: &str, rows: &BTreeMap<String, Tally>) -> io::Result<()> {
    let percent =
        |share: Option<f64>| share.map_or("-".to_owned(), |share| format!("{:.1}%", share * 100.0));
    writeln!(
        out,
        "{BOLD}{heading:<24}{:>8}{:>8}{:>8}{:>11}{:>8}{BOLD:#}",
        "found", "false", "missed", "precision", "recall"
    )?;
    for (name, tally) in rows {
        let Tally { found, false_alarms, missed, .. } = tally;
        let (precision, recall) = (percent(tally.precision), percent(tally.recall));
        writeln!(
            out,
            "{:<24}{found:>8}{false_alarms:>8}{missed:>8}{precision:>11}{recall:>8}",
            printable(name)
        )?;
    }
    writeln!(out)
}
