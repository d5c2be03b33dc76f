//! The flags of every command that runs a project's code on this machine.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use crate::documents::config::Config;
use crate::input::files::Disk;
use crate::running::confinement::{Allowances, Confinement};

#[derive(Args, Default)]
pub(super) struct Confining {
    /// Let the tests, and so their mutants, write to this file or folder too.
    #[arg(long, value_name = "PATH", conflicts_with_all = ["image", "unconfined"])]
    allow_write: Vec<PathBuf>,
    /// Let the tests, and so their mutants, connect to any server.
    #[arg(long, conflicts_with_all = ["image", "unconfined"])]
    allow_network: bool,
    /// Run the tests, and so their mutants, with all your permissions.
    #[arg(long, conflicts_with = "image")]
    unconfined: bool,
}

impl Confining {
    /// By these flags and the settings of the project at `root`. Nothing with `--unconfined`.
    pub fn confinement(&self, root: &Path) -> Result<Option<Confinement>> {
        self.confinement_by(root, &Config::without_baseline(&Disk { root: root.to_owned() })?)
    }

    /// The same, by other settings than those on disk.
    pub fn confinement_by(&self, root: &Path, config: &Config) -> Result<Option<Confinement>> {
        if self.unconfined {
            return Ok(None);
        }
        let settings = &config.probe;
        let mut write = self.allow_write.clone();
        for path in &settings.allow_write {
            write.push(match path.strip_prefix("~/").zip(std::env::home_dir()) {
                Some((inside, home)) => home.join(inside),
                None => root.join(path),
            });
        }
        let network = self.allow_network || settings.allow_network;
        Confinement::new(&Allowances { write, network }).map(Some)
    }
}
