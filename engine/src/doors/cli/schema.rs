use anyhow::Result;
use clap::{Args, ValueEnum};
use schemars::schema_for;

use super::Outcome;
use super::common::Output;

/// Print the JSON Schema of one of goesred's documents.
#[derive(Args)]
pub(super) struct Arguments {
    /// The document.
    #[arg(value_enum, default_value_t = Name::Evidence)]
    name: Name,
    /// A schema is always JSON.
    #[arg(long, value_parser = ["json"], hide = true)]
    format: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Name {
    Evidence,
    Check,
    List,
    Config,
    Baseline,
    Verify,
    Repository,
    Batch,
    Bench,
    Task,
    Audit,
    Probe,
    Why,
    Statistics,
}

impl Arguments {
    pub fn run(self, out: &mut Output) -> Result<Outcome> {
        out.json(&match self.name {
            Name::Evidence => schema_for!(crate::Evidence),
            Name::Check => schema_for!(crate::documents::compliance::Checks),
            Name::List => schema_for!(super::list::List),
            Name::Verify => schema_for!(super::verify::Verification),
            Name::Repository => schema_for!(crate::scanning::batch::record::Record),
            Name::Batch => schema_for!(crate::scanning::batch::merge::Inventory),
            Name::Config => schema_for!(crate::documents::config::Settings),
            Name::Baseline => schema_for!(crate::documents::baseline::Baseline),
            Name::Probe => schema_for!(crate::running::probe::Report),
            Name::Why => schema_for!(crate::scanning::scan::why::Why),
            Name::Statistics => schema_for!(crate::report::statistics::Statistics),
            Name::Task => schema_for!(crate::running::plan::Task),
            Name::Audit => schema_for!(crate::running::audit::record::Record),
            Name::Bench => schema_for!(crate::doors::bench::Score),
        })?;
        Ok(Outcome::Clean)
    }
}
