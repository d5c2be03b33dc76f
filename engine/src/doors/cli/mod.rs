//! The command line. Each command has a file of its own.

mod audit;
mod batch;
mod bench;
mod check;
mod common;
mod completions;
mod confining;
mod explain;
mod fixing;
mod formats;
mod hook;
mod init;
mod list;
mod lsp;
mod merge;
mod output;
mod plan;
mod probe;
mod reading;
mod reporting;
mod scan;
mod schema;
mod sides;
mod subject;
mod verbose;
mod verify;
mod why;

use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::report::printable;
use crate::report::summary::BAD;
use crate::running::host::supervisor;
use crate::running::probe::outlines;
use crate::scanning::scan::worker;

/// Finds the tests that cannot fail: if the code broke, would they go red?
///
/// Without a command, goesred scans. Exit status: 0 clean, 1 findings, 2 no answer.
#[derive(Parser)]
#[command(name = "goesred", version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    scan: scan::Arguments,
    /// Log each decision of a scan, and each command that is run, on standard error.
    #[arg(long, short, global = true)]
    verbose: bool,
}

#[derive(Subcommand)]
enum Command {
    Scan(scan::Arguments),
    List(list::Arguments),
    Why(why::Arguments),
    Check(check::Arguments),
    Probe(probe::Arguments),
    Verify(verify::Arguments),
    Batch(batch::Arguments),
    Merge(merge::Arguments),
    Plan(plan::Arguments),
    Audit(audit::Arguments),
    Bench(bench::Arguments),
    Explain(explain::Arguments),
    Schema(schema::Arguments),
    Hook(hook::Arguments),
    Init(init::Arguments),
    Lsp(lsp::Arguments),
    Completions(completions::Arguments),
}

/// How a command ended, which is its exit status.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    /// Clean, passed or accepted.
    Clean = 0,
    /// Findings, failed or rejected.
    Findings = 1,
    /// Bad usage, unreadable input, or an inconclusive result.
    NoAnswer = 2,
}

/// Runs the command line. This is the binary's entry point, and no part of the library's API.
pub fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == worker::ARGUMENT) {
        return worker::serve().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    if std::env::args_os().nth(1).is_some_and(|argument| argument == supervisor::ARGUMENT) {
        return supervisor::serve();
    }
    if std::env::args_os().nth(1).is_some_and(|argument| argument == outlines::ARGUMENT) {
        return outlines::serve().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let out = &mut common::Output::new();
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error)
            if error.use_stderr() && std::env::args_os().nth(1).is_some_and(|it| it == "hook") =>
        {
            hook::refuse(&error, out);
            return ExitCode::SUCCESS;
        }
        Err(error) => error.exit(),
    };
    if cli.verbose {
        verbose::start();
    }
    let outcome = match cli.command.unwrap_or(Command::Scan(cli.scan)) {
        Command::Scan(arguments) => arguments.run(out),
        Command::List(arguments) => arguments.run(out),
        Command::Why(arguments) => arguments.run(out),
        Command::Check(arguments) => arguments.run(out),
        Command::Probe(arguments) => arguments.run(out),
        Command::Verify(arguments) => arguments.run(out),
        Command::Batch(arguments) => arguments.run(out),
        Command::Merge(arguments) => arguments.run(out),
        Command::Plan(arguments) => arguments.run(out),
        Command::Audit(arguments) => arguments.run(out),
        Command::Bench(arguments) => arguments.run(out),
        Command::Explain(arguments) => arguments.run(out),
        Command::Schema(arguments) => arguments.run(out),
        Command::Hook(arguments) => Ok(arguments.run(out)),
        Command::Init(arguments) => arguments.run(out),
        Command::Lsp(arguments) => arguments.run(),
        Command::Completions(arguments) => arguments.run(out),
    };
    let flushed = |outcome| -> anyhow::Result<Outcome> { Ok(out.flush().map(|()| outcome)?) };
    let outcome = outcome.and_then(flushed).unwrap_or_else(|error| {
        let message = crate::secrets::without_credentials(&format!("{error:#}"));
        let lines: Vec<String> = message.lines().map(printable).collect();
        writeln!(anstream::stderr(), "{BAD}error{BAD:#}: {}", lines.join("\n")).ok();
        Outcome::NoAnswer
    });
    ExitCode::from(outcome as u8)
}
