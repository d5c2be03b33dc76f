use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::Outcome;
use super::common::Output;
use super::reporting::Reporting;
use crate::scanning::batch::merge;
use crate::scanning::batch::record::Record;

/// Put the shards of a batch together, print a stored inventory in another format, or draw a series.
#[derive(Args)]
pub(super) struct Arguments {
    /// What `batch --format jsonl` printed, or folders of `--out`, in any order.
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Take each FILE for a whole inventory of another day, and show the latest with its history.
    #[arg(long, conflicts_with = "previous")]
    series: bool,
    #[command(flatten)]
    reporting: Reporting,
}

impl Arguments {
    pub fn run(self, out: &mut Output) -> Result<Outcome> {
        let (name, records, earlier) = if self.series {
            let mut series = self
                .files
                .iter()
                .map(|path| merge::read_whole(path))
                .collect::<Result<Vec<_>>>()?;
            if series.iter().all(|inventory| inventory.summary.date.is_some()) {
                series.sort_by_key(|inventory| inventory.summary.date.clone());
            }
            let latest = series.pop().expect("a file is required");
            (latest.summary.name, latest.records, series)
        } else {
            let parts =
                self.files.iter().map(|path| merge::read(path)).collect::<Result<Vec<_>>>()?;
            let records = merge::merge(parts.into_iter().flatten().collect())?;
            let name = match &self.files[..] {
                [only] => merge::name(only),
                _ => "this inventory".to_owned(),
            };
            (name, records, self.reporting.previous()?)
        };
        let present = || records.iter().map(Record::named).collect();
        let mut report = self.reporting.begin(out, name, earlier, present)?;
        for mut record in records {
            self.reporting.apply_threshold(&mut record);
            report.add(record)?;
        }
        Ok(report.finish()?)
    }
}
