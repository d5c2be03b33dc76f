//! What the commands share: their flags, their output and their progress bar.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};

use super::subject::Subject;
use crate::scan::default_cache_folder;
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

/// A bar on standard error, which is drawn only on a terminal.
pub(super) fn progress_bar(unit: &str) -> ProgressBar {
    let template = format!("{{bar:30}} {{pos}}/{{len}} {unit}, {{eta}} left");
    ProgressBar::no_length()
        .with_style(ProgressStyle::with_template(&template).expect("the template is valid"))
}

/// Standard output: buffered, in colour only on a terminal, and silent once its reader has gone.
pub(super) struct Output(BufWriter<UntilClosed>);

struct UntilClosed(anstream::AutoStream<io::Stdout>);

impl Output {
    pub fn new() -> Output {
        Output(BufWriter::with_capacity(1 << 16, UntilClosed(anstream::stdout())))
    }

    /// Writes a document as JSON, which needs none of the care that styled text does.
    pub fn json(&mut self, document: &impl serde::Serialize) -> io::Result<()> {
        self.flush()?;
        self.0.get_mut().0 = anstream::AutoStream::always_ansi(io::stdout());
        crate::document::write(self, document)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// A closed pipe, as under `| head`, is no error and does not change the exit status.
fn unless_closed(result: io::Result<()>) -> io::Result<()> {
    result.or_else(
        |error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) },
    )
}

impl Write for UntilClosed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(self.0.write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(self.0.flush())
    }
}
