use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, value_parser};

use super::Outcome;
use super::common::{Format, Output, Scanning};
use crate::input::files;
use crate::phrases::counted;
use crate::report::printable;
use crate::report::summary::{BAD, DOUBTFUL, GOOD};
use crate::running::audit::Audit;
use crate::running::audit::record::{Decision, Reason, Record, spelled};
use crate::running::plan::{self, Task};
use crate::running::sandbox::{Image, Limits, Runtime, Settings};
use crate::scanning::scan::Scanner;
use crate::scanning::source::Source;

const MOST_INPUT_BYTES: u64 = 8 << 20;

/// Accept a patch that adds tests only on proof that they can go red.
///
/// Exit status: 0 accepted or unverified, 1 rejected, 2 inconclusive.
#[derive(Args)]
pub(super) struct Arguments {
    /// The patch, as `git diff` or `diff -u` writes it; `-` for standard input.
    patch: PathBuf,
    /// The repository without the patch. It is never changed.
    #[arg(long, value_name = "DIR")]
    repo: PathBuf,
    /// The task from `goesred plan` that the patch must carry out.
    #[arg(long, value_name = "FILE")]
    task: Option<PathBuf>,
    /// Run nothing. A patch that is not rejected is then unverified.
    #[arg(long, conflicts_with = "image")]
    static_only: bool,
    #[command(flatten)]
    sandboxing: Sandboxing,
    /// Seconds for each run of the tests, and for the search for a proof.
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = value_parser!(u64).range(1..=86_400))]
    timeout: u64,
    /// How to print the result.
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    scanning: Scanning,
}

/// The flags of every command that can run tests in a container.
#[derive(Args)]
pub(super) struct Sandboxing {
    /// Run in this container image, named by its digest. It is never pulled.
    #[arg(long, value_name = "REF")]
    image: Option<Image>,
    /// What runs the container [default: podman if it is installed, or else docker]
    #[arg(long, value_enum, requires = "image")]
    runtime: Option<Runtime>,
    /// The container's memory.
    #[arg(long, value_name = "MIB", default_value_t = 2048, requires = "image", value_parser = value_parser!(u64).range(64..=1 << 20))]
    memory: u64,
}

impl Sandboxing {
    /// The sandbox that was asked for, in which no command may take more than `seconds`.
    pub fn settings(&self, seconds: u64) -> Option<Settings> {
        let limits = Limits::new(seconds, self.memory);
        Some(Settings { image: self.image.clone()?, runtime: self.runtime, limits })
    }
}

impl Arguments {
    pub fn run(self, out: &mut Output) -> Result<Outcome> {
        let patch = read(&self.patch)?;
        let task = self.task.as_deref().map(read_task).transpose()?;
        let source = Source::whole(super::plan::repository(&self.repo)?)?;
        ensure!(
            source.commit.is_none() || self.static_only,
            "`{}` is a bare repository, and tests need a working tree; clone it, or give --static-only",
            self.repo.display()
        );
        let (base, root) = (source.store.as_ref(), &source.root);
        let options = self.scanning.options()?;
        let record = Audit {
            patch: &patch,
            base,
            root,
            task: task.as_ref(),
            is_static_only: self.static_only,
            sandbox: self.sandboxing.settings(self.timeout).as_ref(),
            options: &options,
            scanner: &Scanner::for_tree(base, &options, Some(root))?,
        }
        .run()?;
        match self.format {
            Format::Json => out.json(&record)?,
            Format::Text => describe(out, &record)?,
        }
        Ok(match record.decision {
            Decision::Accepted | Decision::Unverified => Outcome::Clean,
            Decision::Rejected => Outcome::Findings,
            Decision::Inconclusive => Outcome::NoAnswer,
        })
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let unreadable = || format!("cannot read `{}`", path.display());
    let input: Box<dyn Read> = match path == Path::new("-") {
        true => Box::new(io::stdin()),
        false => Box::new(File::open(path).with_context(unreadable)?),
    };
    let mut bytes = Vec::new();
    input.take(MOST_INPUT_BYTES + 1).read_to_end(&mut bytes).with_context(unreadable)?;
    ensure!(
        bytes.len() as u64 <= MOST_INPUT_BYTES,
        "`{}` is larger than the limit of {} MiB",
        path.display(),
        MOST_INPUT_BYTES >> 20
    );
    Ok(bytes)
}

fn read_task(path: &Path) -> Result<Task> {
    let advice = || {
        format!(
            "`{}` is not a {} task; write one with `goesred plan`",
            path.display(),
            plan::SCHEMA
        )
    };
    let task: Task = serde_json::from_str(&files::decode(&read(path)?)).with_context(advice)?;
    ensure!(task.schema == plan::SCHEMA, advice());
    Ok(task)
}

fn describe(out: &mut Output, record: &Record) -> io::Result<()> {
    let reasons = record.reasons.iter().map(|it| (if it.is_doubt { DOUBTFUL } else { BAD }, it));
    let notes = record.notes.iter().map(|it| (anstyle::Style::new(), it));
    for (style, Reason { code, message, path, line, .. }) in reasons.chain(notes) {
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        let place = path.as_ref().map(|path| format!("{path}{line}: ")).unwrap_or_default();
        let message: Vec<String> = message.lines().map(printable).collect();
        writeln!(out, "{}{style}{code}{style:#}: {}", printable(&place), message.join("\n    "))?;
    }
    for test in &record.tests {
        let Some(proof) = &test.proof else { continue };
        let line = format!(
            "{}:{}: `{}` goes red when {}:{} is broken",
            test.path, test.line, test.name, proof.path, proof.line
        );
        writeln!(out, "{}", printable(&line))?;
    }
    if let Some(command) = record.apply_with.filter(|it| it.ends_with("-p0")) {
        writeln!(out, "The patch's paths have no prefix, so apply it with `{command}`.")?;
    }
    let (tests, reasons) =
        (counted(record.tests.len(), "new test"), counted(record.reasons.len(), "reason"));
    let (style, summary) = match record.decision {
        Decision::Accepted => (GOOD, format!("{tests}, each shown to go red")),
        Decision::Unverified => (DOUBTFUL, format!("{tests}, not run; give --image for a proof")),
        Decision::Rejected => (BAD, reasons),
        Decision::Inconclusive => (DOUBTFUL, "the audit could not be finished".to_owned()),
    };
    writeln!(out, "{style}{}{style:#}: {summary}", spelled(record.decision))
}
