//! How `batch` and `merge` print an inventory.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::Outcome;
use super::common::Output;
use crate::documents::evidence::Assessment;
use crate::report::{fleet, json_line, page};
use crate::scanning::batch::identity::Named;
use crate::scanning::batch::merge;
use crate::scanning::batch::record::{Record, USUAL_MIN_CHECKED_PERCENT};
use crate::scanning::batch::series::{self, Dated, Point, Summary};
use crate::scanning::batch::trend::Previous;

#[derive(Args)]
pub(super) struct Reporting {
    /// How to print the result.
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Below this share of checked tests, a repository or a package only looks tested [default: 50]
    #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u8).range(0..=100))]
    min_checked: Option<u8>,
    /// An earlier inventory, in JSON or as its folder of `--out`, to show what got better and worse.
    #[arg(long, value_name = "FILE")]
    previous: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// A table, worst first.
    Text,
    /// One JSON line a repository.
    Jsonl,
    /// One JSON document.
    Json,
    /// For a spreadsheet.
    Csv,
    /// One page that works offline.
    Html,
}

/// Prints each record as it comes, apart from the table, which must be sorted first.
pub(super) struct Report<'o> {
    out: &'o mut Output,
    format: Format,
    previous: Option<Previous>,
    histories: BTreeMap<String, Vec<Point>>,
    earlier: Vec<Summary>,
    own: Summary,
    lines: Vec<fleet::Line>,
    worst: Option<Assessment>,
}

impl Reporting {
    /// A stored record keeps its threshold unless another is given.
    pub fn apply_threshold(&self, record: &mut Record) {
        let percent = self.min_checked.or(record.min_checked_percent);
        record.apply_threshold(percent.unwrap_or(USUAL_MIN_CHECKED_PERCENT));
    }

    /// The inventory of `--previous`, if there is one.
    pub fn previous(&self) -> Result<Vec<Dated>> {
        let read = |path: &PathBuf| Ok(Dated::of(merge::name(path), merge::read(path)?));
        self.previous.iter().map(read).collect()
    }

    /// `earlier` ends with the inventory to compare with. `present` gives the repositories that
    /// will be added.
    pub fn begin<'o>(
        &self,
        out: &'o mut Output,
        name: String,
        mut earlier: Vec<Dated>,
        present: impl FnOnce() -> Vec<Named>,
    ) -> Result<Report<'o>> {
        let present = if earlier.is_empty() { Vec::new() } else { present() };
        let histories = series::histories(&earlier, &present);
        let summaries = earlier.iter().map(|inventory| inventory.summary.clone()).collect();
        let previous = earlier.pop().map(|last| Previous::new(last.records, &present));
        match self.format {
            Format::Text | Format::Jsonl => {}
            Format::Json => write!(out, r#"{{"schema":"{}","repositories":["#, merge::SCHEMA)?,
            Format::Csv => fleet::csv_heading(out)?,
            Format::Html => page::begin(out)?,
        }
        Ok(Report {
            out,
            format: self.format,
            previous,
            histories,
            earlier: summaries,
            own: Summary::named(name),
            lines: Vec::new(),
            worst: None,
        })
    }
}

impl Report<'_> {
    pub fn add(&mut self, mut record: Record) -> io::Result<()> {
        record.since_previous = self.previous.as_mut().map(|previous| previous.compare(&record));
        record.history = self.histories.remove(&record.repo).unwrap_or_default();
        self.own.add(&record);
        let separator = if self.worst.is_some() { "," } else { "" };
        self.worst = self.worst.into_iter().chain([record.assessment]).min();
        match self.format {
            Format::Text => self.lines.push(fleet::Line::of(&record)),
            Format::Jsonl => writeln!(self.out, "{}", json_line(&record)?)?,
            Format::Json => write!(self.out, "{separator}\n{}", json_line(&record)?)?,
            Format::Csv => fleet::csv_row(self.out, &record)?,
            Format::Html => page::repository(self.out, record)?,
        }
        self.out.flush()
    }

    pub fn finish(self) -> io::Result<Outcome> {
        let gone = self.previous.map(|previous| previous.gone).unwrap_or_default();
        let series = [self.earlier, vec![self.own]].concat();
        match self.format {
            Format::Text => fleet::table(self.out, self.lines, &gone, &series)?,
            Format::Jsonl | Format::Csv => {}
            Format::Json => writeln!(self.out, "\n]}}")?,
            Format::Html => page::end(self.out, &gone, &series)?,
        }
        Ok(match self.worst {
            Some(Assessment::Fail) => Outcome::Findings,
            Some(Assessment::Unknown) => Outcome::NoAnswer,
            _ => Outcome::Clean,
        })
    }
}
