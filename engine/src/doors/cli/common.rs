//! What the commands share: their flags, their output and their progress bar.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};

pub(super) use super::output::Output;
use super::subject::Subject;
use crate::scanning::scan::default_cache_folder;
use crate::{Evidence, Options};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    /// For people.
    Text,
    /// For programs.
    Json,
}

/// The flags of every command that scans.
#[derive(Args)]
pub(super) struct Scanning {
    /// Neither read nor write the cache.
    #[arg(long)]
    no_cache: bool,
    /// Where the cache is kept [default: goesred in the user's cache folder]
    #[arg(long, value_name = "DIR", env = "GOESRED_CACHE_DIR")]
    cache_dir: Option<PathBuf>,
    /// How many files to work on at once [default: one for each core]
    #[arg(long, short = 'j', value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Scanning {
    pub fn options(&self) -> Result<Options> {
        Ok(Options {
            threads: self.threads.map_or(0, usize::from),
            cache: self.cache_dir.clone().or_else(default_cache_folder).filter(|_| !self.no_cache),
            worker: Some(std::env::current_exe().context("cannot find goesred's own program")?),
        })
    }

    /// Scans `paths` on disk. Also gives the prefix that leads from the working folder to reported paths.
    pub fn scan(&self, paths: &[PathBuf], with_digests: bool) -> Result<(Evidence, String)> {
        let subject = Subject::locate(paths, self)?;
        subject.expect_working_tree()?;
        Ok((subject.scan(None, None, with_digests)?, subject.prefix()))
    }
}

/// `folder` as seen from the working folder, ending in `/` unless it is that folder.
pub(super) fn prefix(folder: &Path) -> String {
    let working = Path::new(".").canonicalize().unwrap_or_default();
    let shown = folder.strip_prefix(working).unwrap_or(folder).display().to_string();
    let shown = shown.trim_end_matches('/');
    if shown.is_empty() { String::new() } else { format!("{shown}/") }
}

/// `folder` as a forge knows it: from the top of its repository, wherever goesred was started.
pub(super) fn forge_prefix(folder: &Path) -> String {
    let top = folder.ancestors().find(|above| above.join(".git").exists());
    let Some(inside) = top.and_then(|top| folder.strip_prefix(top).ok()) else {
        return prefix(folder);
    };
    inside.iter().map(|name| format!("{}/", name.display())).collect()
}

/// A bar on standard error, which is drawn only on a terminal.
pub(super) fn progress_bar(unit: &str) -> ProgressBar {
    let template = format!("{{bar:30}} {{pos}}/{{len}} {unit}, {{eta}} left");
    ProgressBar::no_length()
        .with_style(ProgressStyle::with_template(&template).expect("the template is valid"))
}
