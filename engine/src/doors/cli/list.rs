use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use schemars::JsonSchema;
use serde::Serialize;

use super::Outcome;
use super::common::{Format, Output, Scanning};
use super::reading::{Reading, Results};
use super::subject::Subject;
use crate::documents::evidence::{self, Test, Tool, Unread};
use crate::report::{printable, runs, summary};

/// List every test, with its verdict and its runner's id.
#[derive(Args)]
pub(super) struct Arguments {
    /// Folders or files [default: the working folder]
    paths: Vec<PathBuf>,
    /// How to print the result.
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    results: Results,
    #[command(flatten)]
    scanning: Scanning,
}

/// Every test that a scan found.
#[derive(Serialize, JsonSchema)]
pub(super) struct List<'a> {
    /// The format's name and version: `goesred.list/1`.
    schema: &'static str,
    /// What made it.
    #[serde(skip_serializing_if = "Option::is_none")]
    tool: Option<&'a Tool>,
    /// The commit whose files were read, unless those on disk were.
    #[serde(skip_serializing_if = "Option::is_none")]
    commit: Option<&'a str>,
    /// The tests, by path and then in source order.
    tests: Vec<Listed<'a>>,
    /// What could not be read.
    unread: &'a [Unread],
    /// The reports of a run that were set beside the tests.
    #[serde(skip_serializing_if = "Option::is_none")]
    results: Option<&'a evidence::Results>,
}

/// A test with its file.
#[derive(Serialize, JsonSchema)]
struct Listed<'a> {
    /// Its file's path from the scanned folder.
    path: &'a str,
    /// Its file's language.
    language: &'a str,
    #[serde(flatten)]
    test: &'a Test,
}

impl Arguments {
    pub fn run(self, out: &mut Output) -> Result<Outcome> {
        let subject = Subject::read(&self.paths, &self.reading, &self.scanning)?;
        let subject = subject.with_results(&self.results)?;
        let (evidence, prefix) = (subject.scan(None, None, false)?, subject.prefix());
        match self.format {
            Format::Json => {
                let tests = evidence.tests().map(|(file, test)| Listed {
                    path: &file.path,
                    language: &file.language,
                    test,
                });
                out.json(&List {
                    schema: "goesred.list/1",
                    tool: evidence.tool.as_ref(),
                    commit: evidence.commit.as_deref(),
                    tests: tests.collect(),
                    unread: &evidence.unread,
                    results: evidence.results.as_ref(),
                })?;
            }
            Format::Text => {
                for (file, test) in evidence.tests() {
                    let place = printable(&format!("{prefix}{}:{}", file.path, test.line));
                    let ran = match test.ran {
                        Some(ran) => format!("\t{ran}"),
                        None if evidence.results.is_some() => "\tunknown".to_owned(),
                        None => String::new(),
                    };
                    for id in if test.ids.is_empty() {
                        std::slice::from_ref(&test.name)
                    } else {
                        &test.ids
                    } {
                        writeln!(out, "{}\t{place}\t{}{ran}", test.verdict, printable(id))?;
                    }
                }
                summary::unread(&mut anstream::stderr(), &prefix, &evidence.unread)?;
                write!(anstream::stderr(), "{}", runs::text(&prefix, &evidence))?;
                if evidence.tests().next().is_none() {
                    writeln!(anstream::stderr(), "No tests found.")?;
                }
            }
        }
        let is_incomplete = evidence.unread.iter().any(|it| it.may_hold_tests);
        Ok(if is_incomplete { Outcome::NoAnswer } else { Outcome::Clean })
    }
}
