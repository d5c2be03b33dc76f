use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::Outcome;
use super::common::{Format, Output, Scanning};
use crate::input::files::Selection;
use crate::report::printable;
use crate::running::plan::{Planner, Task};
use crate::scanning::scan::Scanner;
use crate::scanning::source::{Source, is_bare};

/// Describe the task of adding a missing test, for an agent to carry out and `audit` to judge.
#[derive(Args)]
pub(super) struct Arguments {
    /// The repository, or a source file in one.
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The file to test, from the repository's top [default: the one with most functions]
    #[arg(long, value_name = "FILE")]
    source: Option<PathBuf>,
    /// How to print the task.
    #[arg(long, value_enum, default_value_t = Format::Json)]
    format: Format,
    #[command(flatten)]
    scanning: Scanning,
}

impl Arguments {
    pub fn run(self, out: &mut Output) -> Result<Outcome> {
        let (root, source) = self.place()?;
        let options = self.scanning.options()?;
        let repository = Source::whole(root)?;
        let store = repository.store.as_ref();
        let scanner = Scanner::for_tree(store, &options, Some(&repository.root))?;
        let (pool, selection) = (options.pool()?, Selection::whole());
        let scan = scanner.scan(store, &selection);
        let planner = Planner {
            store,
            evidence: &pool.install(|| scan.run()),
            analyser: &scanner.analyser,
            roles: &|paths| pool.install(|| scan.roles(paths)),
            try_files: &|path, files| pool.install(|| scan.with_files(path, files)),
        };
        let task = planner.plan(source.as_deref())?;
        match self.format {
            Format::Json => out.json(&task)?,
            Format::Text => describe(out, &task)?,
        }
        Ok(Outcome::Clean)
    }

    /// The repository's top, and the path from there of the file to test.
    fn place(&self) -> Result<(PathBuf, Option<String>)> {
        if self.dir.is_file() {
            ensure!(self.source.is_none(), "with --source, give the repository's folder");
            let (root, mut selection) = Selection::locate(&[&self.dir])?;
            return Ok((root, selection.targets.pop()));
        }
        let root = repository(&self.dir)?;
        let Some(source) = &self.source else { return Ok((root, None)) };
        if is_bare(&root) {
            let path = source.to_string_lossy().trim_start_matches("./").to_owned();
            return Ok((root, Some(path)));
        }
        let missing = || {
            format!(
                "`{}` is no file of the repository; give its path from the top",
                source.display()
            )
        };
        let file = root.join(source).canonicalize().with_context(missing)?;
        let names = file.strip_prefix(&root).ok().with_context(missing)?.iter();
        let path = names.map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/");
        Ok((root, Some(path)))
    }
}

/// The canonical path of a folder that is taken as a whole repository.
pub(super) fn repository(dir: &Path) -> Result<PathBuf> {
    let root = std::fs::read_dir(dir).and_then(|_| dir.canonicalize());
    root.with_context(|| format!("cannot open `{}`; give the repository's folder", dir.display()))
}

fn describe(out: &mut Output, task: &Task) -> io::Result<()> {
    let Task { test_path, source, framework, folder, .. } = task;
    let mut lines = vec![format!("Add {test_path}, for {framework}, to test {source}:")];
    lines.extend(task.functions.iter().map(|it| format!("  {} (line {})", it.name, it.line)));
    lines.push(format!("It is run in `{folder}` by: {}", task.command.join(" ")));
    lines.push("The audit demands:".to_owned());
    lines.extend(task.demands.iter().map(|demand| format!("  - {demand}")));
    lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line)))
}
