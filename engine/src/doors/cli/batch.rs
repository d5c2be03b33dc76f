use std::cell::Cell;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::ThreadPool;
use rayon::prelude::*;

use super::Outcome;
use super::common::{Output, Scanning};
use super::reading::Reading;
use super::reporting::Reporting;
use crate::documents::document;
use crate::input::atomic;
use crate::report::{json_line, printable};
use crate::scanning::batch::archive::Archive;
use crate::scanning::batch::identity::{Identity, Named};
use crate::scanning::batch::list::{self, Shard};
use crate::scanning::batch::queue::Queue;
use crate::scanning::batch::shelves::Shelves;
use crate::scanning::batch::{Batch, discovery, merge};
use crate::scanning::source::remote;

const STANDARD_INPUT: &str = "-";

/// Inventory many repositories: which have no tests, and which only look tested?
#[derive(Args)]
pub(super) struct Arguments {
    /// Folders, bare mirrors or git URLs. `-` reads a list from standard input.
    #[arg(value_name = "REPO")]
    repositories: Vec<String>,
    /// A file with one repository a line.
    #[arg(long, value_name = "FILE")]
    list: Vec<PathBuf>,
    /// Take every repository under this folder.
    #[arg(long, value_name = "DIR")]
    under: Vec<PathBuf>,
    /// Keep each repository's evidence here, and reuse what still holds, so that a run resumes.
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Scan only the Kth of N parts of the list. `goesred merge` puts the parts together.
    #[arg(long, value_name = "K/N", conflicts_with = "previous")]
    shard: Option<Shard>,
    /// The reports of each repository's run of CI, in a folder that is named like it.
    #[arg(long, value_name = "DIR")]
    results: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    scanning: Scanning,
}

impl Arguments {
    pub fn run(self, out: &mut Output) -> Result<Outcome> {
        let entries = self.entries()?;
        let (given, options) = (self.reading.config()?, self.scanning.options()?);
        let results = self.results.as_deref().map(Shelves::open).transpose()?;
        let archive = self.out.as_ref().map(|folder| {
            Archive::open(folder, self.shard)
                .with_context(|| format!("cannot write to `{}`", folder.display()))
        });
        let archive = archive.transpose()?;
        let mut lines = archive.as_ref().map(|it| atomic::begin(&it.scratch)).transpose()?;
        let named = |it: &String| Named { repo: remote::shown(it), identity: Identity::of(it) };
        let present = || entries.par_iter().map(named).collect();
        let name = self.out.as_deref().map_or("this inventory".to_owned(), merge::name);
        let mut report = self.reporting.begin(out, name, self.reporting.previous()?, present)?;
        let batch = Batch {
            entries: &entries,
            shard: self.shard,
            archive: archive.as_ref(),
            revision: &self.reading.revision(),
            given: given.as_ref(),
            results: results.as_ref(),
            options: &options,
            pool: &options.pool()?,
        };
        let mut repos = Vec::new();
        with_queue(batch.pool, |queue| {
            batch.run(queue, |mut record| {
                self.reporting.apply_threshold(&mut record);
                if let Some(lines) = &mut lines {
                    writeln!(lines, "{}", json_line(&record)?)?;
                }
                repos.push(record.repo.clone());
                Ok(queue.progress.suspend(|| report.add(record))?)
            })
        })?;
        if let Some((archive, lines)) = archive.zip(lines) {
            archive.finish(lines, &repos)?;
        }
        Ok(report.finish()?)
    }

    fn entries(&self) -> Result<Vec<String>> {
        let (dashes, mut entries): (Vec<_>, Vec<_>) =
            self.repositories.iter().cloned().partition(|it| it == STANDARD_INPUT);
        let names_nothing = entries.is_empty() && self.list.is_empty() && self.under.is_empty();
        let reads_input = !dashes.is_empty() || names_nothing && !io::stdin().is_terminal();
        for path in self
            .list
            .iter()
            .map(PathBuf::as_path)
            .chain(reads_input.then_some(Path::new(STANDARD_INPUT)))
        {
            let text = match path == STANDARD_INPUT {
                true => document::text(io::stdin()),
                false => File::open(path).map_err(Into::into).and_then(document::text),
            };
            let text =
                text.with_context(|| format!("cannot read the list `{}`", path.display()))?;
            entries.extend(list::entries(&text));
        }
        let out = self.out.as_ref().and_then(|it| it.canonicalize().ok());
        for folder in &self.under {
            let found = discovery::discover(folder)
                .with_context(|| format!("cannot look under `{}`", folder.display()))?;
            entries.extend(
                found
                    .into_iter()
                    .filter(|it| out.is_none() || Path::new(it).canonicalize().ok() != out),
            );
        }
        list::deduplicate(&mut entries);
        ensure!(
            !entries.is_empty(),
            "there is no repository to scan; name some, or use --list or --under"
        );
        Ok(entries)
    }
}

/// Runs `work` with a queue that shows how far it is, and which repositories it is waiting for.
pub(super) fn with_queue<T>(pool: &ThreadPool, work: impl FnOnce(&Queue) -> T) -> T {
    const INTERVAL: Duration = Duration::from_secs(10);
    let template = "{bar:30} {pos}/{len} repositories, {eta} left  {wide_msg}";
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let (progress, logged) =
        (ProgressBar::no_length().with_style(style), Cell::new(Instant::now()));
    // Where no bar is drawn, as in the log of a CI job, a line now and then takes its place.
    let log = || {
        if progress.is_hidden() && logged.get().elapsed() >= INTERVAL {
            let (done, total) = (progress.position(), progress.length().unwrap_or_default());
            let open = Some(progress.message()).filter(|it| !it.is_empty());
            let open = open
                .map(|names| format!("; waiting for {}", printable(&names)))
                .unwrap_or_default();
            writeln!(io::stderr(), "{done}/{total} repositories{open}").ok();
            logged.set(Instant::now());
        }
    };
    let result =
        work(&Queue { threads: pool.current_num_threads(), progress: &progress, on_tick: &log });
    progress.finish_and_clear();
    result
}
