//! Prints a probe's report in the format that was asked for.

use std::io::Write;

use crate::doors::cli::common::Output;
use crate::doors::cli::formats::Format;
use crate::running::probe::{self, Report, findings, stryker};
use crate::running::sides::BothSides;

/// All that a probe has to say.
pub(super) struct Printed<'a> {
    pub report: &'a Report,
    pub sides: Option<&'a BothSides>,
    /// Whether it went on to mutants.
    pub has_mutants: bool,
}

impl Printed<'_> {
    pub fn write(&self, out: &mut Output, prefix: &str, format: Format) -> std::io::Result<()> {
        let report = self.report;
        let findings = || findings::Findings::of(report, prefix);
        match format {
            Format::Text => {
                if let Some(sides) = self.sides {
                    sides.text(out, prefix)?;
                    out.write_all(if self.has_mutants { b"\n" } else { b"" })?;
                }
                if self.has_mutants { probe::text::write(out, prefix, report) } else { Ok(()) }
            }
            Format::Json => out.json(report),
            Format::Concise => findings().concise(out),
            Format::Sarif => out.json(&findings().sarif()),
            Format::Github => findings().github(out),
            Format::Gitlab => out.json(&findings().gitlab()),
            Format::Markdown => self.markdown(out, prefix),
            Format::Html => unreachable!("`--format` does not offer it"),
            Format::Stryker => out.json(&stryker::document(report, prefix)),
        }
    }

    pub fn markdown(&self, out: &mut dyn Write, prefix: &str) -> std::io::Result<()> {
        if let Some(sides) = self.sides {
            sides.markdown(out, prefix)?;
            writeln!(out)?;
        }
        if self.has_mutants {
            findings::Findings::of(self.report, prefix).markdown(out, self.report)
        } else {
            Ok(())
        }
    }
}
