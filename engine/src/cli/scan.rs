use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::Outcome;
use super::common::{Format, Output, Scanning};
use crate::evidence::Level;
use crate::report::{summary, text};

/// Find every test, and report those that cannot fail.
#[derive(Args)]
pub(super) struct Arguments {
    /// Folders or files [default: the working folder]
    paths: Vec<PathBuf>,
    /// How to print the result.
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// The lowest level of finding that makes the exit status 1.
    #[arg(long, value_enum, value_name = "LEVEL", default_value_t = FailOn::Warning)]
    fail_on: FailOn,
    /// Show notes too, and not only count them.
    #[arg(long)]
    notes: bool,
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
    fn is_met_by(self, level: Level) -> bool {
        match self {
            FailOn::Note => true,
            FailOn::Warning => level >= Level::Warning,
            FailOn::Error => level >= Level::Error,
            FailOn::Never => false,
        }
    }
}

impl Arguments {
    pub fn run(self, out: &mut Output) -> Result<Outcome> {
        let (evidence, prefix) = self.scanning.scan(&self.paths, self.format == Format::Json)?;
        let levels: Vec<Level> = evidence.findings().map(|(_, finding)| finding.level).collect();
        match self.format {
            Format::Json => out.json(&evidence)?,
            Format::Text => {
                let shows_notes = self.notes || self.fail_on == FailOn::Note;
                for (file, finding) in
                    evidence.findings().filter(|(_, it)| shows_notes || it.level > Level::Note)
                {
                    text::finding(out, &format!("{prefix}{}", file.path), finding)?;
                }
                summary::unread(out, &prefix, &evidence.unread)?;
                summary::verdicts(out, &evidence)?;
                summary::levels(out, &levels, shows_notes)?;
            }
        }
        Ok(if levels.iter().any(|level| self.fail_on.is_met_by(*level)) {
            Outcome::Findings
        } else if evidence.unread.iter().any(|it| it.may_hold_tests) {
            Outcome::NoAnswer
        } else {
            Outcome::Clean
        })
    }
}
