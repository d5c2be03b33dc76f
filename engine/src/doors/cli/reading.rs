//! The flags that say which commit is read, by whose configuration, and beside which reports.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;

use crate::documents::config::Config;
use crate::documents::document;
use crate::input::git::{Day, Revision};
use crate::results::{self, Report};

#[derive(Args, Default)]
pub(super) struct Reading {
    /// Read this commit of a git repository, bare or not, in place of the files on disk.
    #[arg(long, value_name = "REV")]
    rev: Option<String>,
    /// Read the last commit of --rev, or of HEAD, from before this day began in UTC.
    #[arg(long, value_name = "YYYY-MM-DD")]
    before: Option<Day>,
    /// Judge by this configuration in place of the repository's own goesred.toml.
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Reading {
    pub fn revision(&self) -> Revision {
        Revision { name: self.rev.clone(), before: self.before.clone() }
    }

    pub fn config(&self) -> Result<Option<Config>> {
        self.config.as_deref().map(given_config).transpose()
    }
}

#[derive(Args)]
pub(super) struct Results {
    /// A runner's report, or a folder of them. All that are given stand for one run of CI.
    #[arg(long, value_name = "PATH")]
    pub results: Vec<PathBuf>,
}

impl Results {
    pub fn load(&self, scanned: &Path) -> Result<Vec<Report>> {
        results::load(&self.results, scanned)
    }
}

pub(super) fn given_config(path: &Path) -> Result<Config> {
    let name = path.display().to_string();
    let text = File::open(path).map_err(Into::into).and_then(document::text);
    let text = text.with_context(|| format!("cannot read the configuration `{name}`"))?;
    Ok(Config::given(&name, &text)?)
}
