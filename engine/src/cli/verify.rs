use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use schemars::JsonSchema;
use serde::Serialize;

use super::Outcome;
use super::common::{Format, Output, Scanning};
use crate::document;
use crate::evidence::Check;
use crate::report::printable;
use crate::report::summary::{BAD, GOOD};
use crate::scan::{Scan, Scanner};
use crate::source::Source;
use crate::verify::{Differences, Stored};

/// Say whether stored evidence still holds for a tree's bytes.
#[derive(Args)]
pub(super) struct Arguments {
    /// The JSON of `scan` or `check`, or a file that `batch --out` kept.
    evidence: PathBuf,
    /// The folder that was scanned, or a bare mirror.
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// How to print the result.
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    scanning: Scanning,
}

/// Whether stored evidence still holds.
#[derive(Serialize, JsonSchema)]
pub(super) struct Verification {
    /// The format's name and version: `goesred.verify/1`.
    schema: &'static str,
    /// Whether the files are the same, and the evidence is true to them.
    holds: bool,
    #[serde(flatten)]
    differences: Differences,
    /// What is wrong with the evidence itself.
    faults: Vec<String>,
}

impl Arguments {
    pub fn run(self, out: &mut Output) -> Result<Outcome> {
        let read = || Stored::parse(&document::text(File::open(&self.evidence)?)?);
        let stored =
            read().with_context(|| format!("cannot verify `{}`", self.evidence.display()))?;
        let (source, options) = (Source::folder(&self.dir)?, self.scanning.options()?);
        let (store, base) = (source.store.as_ref(), &source.selection.base);
        let differences = options.on_threads(|| stored.differences(store, base))?;
        let is_same = differences == Differences::default();

        let mut faults = Vec::new();
        if !stored.is_intact() {
            faults.push("its list of files was edited, and no longer has its digest".to_owned());
        } else if is_same && !stored.from_inventory {
            // Digests cannot show that the result itself was edited.
            let scanner =
                Scanner::for_tree(store, &options, self.dir.canonicalize().ok().as_deref())?;
            let selection = stored.selection(base);
            let scan = Scan { with_digests: false, ..scanner.scan(store, &selection) };
            let checks = options.on_threads(|| scan.run())?.checks;
            faults.extend(checks.iter().filter_map(|check| contradiction(&stored, check)));
        }
        let holds = is_same && faults.is_empty();
        let verification = Verification { schema: "goesred.verify/1", holds, differences, faults };
        match self.format {
            Format::Json => out.json(&verification)?,
            Format::Text => describe(out, &verification)?,
        }
        Ok(if holds { Outcome::Clean } else { Outcome::Findings })
    }
}

fn contradiction(stored: &Stored, now: &Check) -> Option<String> {
    let strict = now.strict_assessment;
    let assessment = if stored.strict { strict } else { now.assessment };
    let agrees = |it: &Check| {
        it.id == now.id && (it.assessment, it.strict_assessment) == (assessment, strict)
    };
    (!stored.checks.iter().any(agrees)).then(|| {
        format!(
            "these files give another result for {}: `{assessment}`, and `{strict}` when strict",
            now.id
        )
    })
}

fn describe(out: &mut Output, verification: &Verification) -> io::Result<()> {
    let Verification {
        holds, differences: Differences { changed, added, removed }, faults, ..
    } = verification;
    for (label, items) in
        [("changed", changed), ("added", added), ("removed", removed), ("fault", faults)]
    {
        items.iter().try_for_each(|item| writeln!(out, "{label}: {}", printable(item)))?;
    }
    match holds {
        true => writeln!(out, "{GOOD}The evidence holds.{GOOD:#}"),
        false => writeln!(out, "{BAD}The evidence does not hold.{BAD:#} Scan again to renew it."),
    }
}
