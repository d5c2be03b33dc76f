//! The flags that say which commit is read, and by whose configuration.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;

use crate::documents::config::Config;
use crate::documents::document;
use crate::input::git::{Day, Revision};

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

pub(super) fn given_config(path: &Path) -> Result<Config> {
    let name = path.display().to_string();
    let text = File::open(path).map_err(Into::into).and_then(document::text);
    let text = text.with_context(|| format!("cannot read the configuration `{name}`"))?;
    Ok(Config::given(&name, &text)?)
}
