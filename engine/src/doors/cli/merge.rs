use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::Outcome;
use super::common::Output;
use super::reporting::Reporting;
use crate::scanning::batch::merge;
use crate::scanning::batch::record::Record;

/// Put the shards of a batch together, or print a stored inventory in another format.
#[derive(Args)]
pub(super) struct Arguments {
    /// What `batch --format jsonl` printed, in any order.
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    reporting: Reporting,
}

impl Arguments {
    pub fn run(self, out: &mut Output) -> Result<Outcome> {
        let parts = self.files.iter().map(|path| merge::read(path)).collect::<Result<Vec<_>>>()?;
        let records = merge::merge(parts.into_iter().flatten().collect())?;
        let mut report =
            self.reporting.begin(out, || records.iter().map(Record::named).collect())?;
        for mut record in records {
            self.reporting.apply_threshold(&mut record);
            report.add(record)?;
        }
        Ok(report.finish()?)
    }
}
