use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::Outcome;
use super::common::{self, Format, Output, Scanning};
use crate::input::files::{self, Disk, Selection};
use crate::report;
use crate::scanning::scan::Scanner;

/// Say why the test at a line has its verdict, or why no test is seen there.
#[derive(Args)]
pub(super) struct Arguments {
    /// A file and a line in it, from 1.
    #[arg(value_name = "FILE:LINE", value_parser = place)]
    place: (PathBuf, u32),
    /// How to print the result.
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    scanning: Scanning,
}

/// A column may follow, as it does in a finding.
fn place(text: &str) -> Result<(PathBuf, u32), &'static str> {
    let split = |text| {
        str::rsplit_once(text, ':').and_then(|(path, line)| Some((path, line.parse().ok()?)))
    };
    let (path, number) =
        split(text).ok_or("write it as FILE:LINE, such as tests/test_cart.py:12")?;
    match split(path).unwrap_or((path, number)) {
        (_, 0) => Err("lines are counted from 1"),
        (path, line) => Ok((path.into(), line)),
    }
}

impl Arguments {
    pub fn run(self, out: &mut Output) -> Result<Outcome> {
        let (file, line) = &self.place;
        let name = file.display();
        let whole = file.canonicalize().with_context(|| format!("cannot open `{name}`"))?;
        ensure!(whole.is_file(), "`{name}` is not a file");
        let (root, _) = Selection::locate(&[Path::new(".")])?;
        let path = whole.strip_prefix(&root).ok().and_then(Path::to_str).with_context(|| {
            format!(
                "`{name}` is outside the project at `{}`; run goesred in the project that holds it",
                root.display()
            )
        })?;
        let path = path.replace(std::path::MAIN_SEPARATOR, "/");
        let bytes = std::fs::read(&whole).with_context(|| format!("cannot read `{name}`"))?;
        let lines = files::decode(&bytes).lines().count();
        ensure!(
            *line as usize <= lines.max(1),
            "`{name}` has {}, and so no line {line}",
            crate::phrases::counted(lines, "line")
        );

        let (options, store) = (self.scanning.options()?, Disk { root });
        let scanner = Scanner::for_tree(&store, &options, Some(&store.root))?;
        let why =
            options.on_threads(|| scanner.scan(&store, &Selection::whole()).why(&path, *line))?;
        match self.format {
            Format::Json => out.json(&why)?,
            Format::Text => report::why::why(out, &common::prefix(&store.root), &why)?,
        }
        Ok(Outcome::Clean)
    }
}
