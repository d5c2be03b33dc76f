//! Writes one mutant to its file, runs the tests that reach it, and shows what the runner said.

use std::io::{self, Write};
use std::time::Instant;

use anyhow::{Context as _, Result};

use super::Context;
use super::document::Outcome;
use super::schedule::TestId;
use super::sources::{Sources, Version};
use super::suite::Suite;
use super::text::{place, spelled, write_diff};
use super::{ProbedMutant, Project, Request, Status, TestRun, conclusion, start};
use crate::phrases::counted;
use crate::report::printable;
use crate::report::summary::BOLD;
use crate::running::toolchain::Tree;
use crate::secrets;

pub(crate) struct Replay {
    mutant: ProbedMutant,
    /// How each test that reaches it ended.
    tests: Vec<TestRun>,
    output: String,
}

/// The request's focus is on one mutant.
pub(crate) fn run(project: &Project, request: &Request) -> Result<Replay> {
    let tests = request.tests_in(project.evidence);
    let sources = Sources::find(project, &tests, request)?;
    let site = sources.sites().next().context(
        "no mutant has that id; its code may have changed, and `goesred probe --all` shows the ids as they are",
    )?;
    let tree = Tree::of(project, sources.targets());
    let context = Context::new(project, &sources, tree.as_ref(), Instant::now() + request.budget);
    request.progress.set_message("finding the tests that reach it");
    let suite = Suite::run_switched(&context, &tests)?;
    let (_, standings) = start::survey(&context, &suite, request)?;
    let reaching = standings
        .iter()
        .enumerate()
        .filter(|(_, it)| it.is_trusted() && it.reach.near.contains(site.0));
    let reaching: Vec<TestId> = reaching.map(|it| TestId(it.0)).collect();

    sources.write(Version::Mutated(site))?;
    let run = suite.run(&Context { is_replay: true, ..context }, &reaching)?;
    let ended = run.results.iter().flatten().map(|(test, ending)| TestRun {
        status: ending.status,
        detail: ending.detail.clone(),
        ..suite.subjects[test.0].first_run.clone()
    });
    let tests: Vec<TestRun> = ended.collect();
    let outcome = match tests.iter().map(|it| it.status).max() {
        _ if context.time_left().is_zero() => Outcome::NotTried,
        _ if run.results.is_none() => Outcome::Unviable,
        Some(Status::Failed | Status::Crashed | Status::Unprepared) => Outcome::Killed,
        Some(Status::TimedOut) => Outcome::Timeout,
        Some(Status::Passed) => Outcome::Survived,
        Some(Status::Skipped | Status::Missing) => Outcome::NotTried,
        None => Outcome::NotReached,
    };
    let mutant =
        conclusion::untried(&sources, site, &sources.file(site).outline.text.as_str().into());
    Ok(Replay {
        mutant: ProbedMutant { outcome, ..mutant },
        tests,
        output: secrets::masked(&run.output),
    })
}

impl Replay {
    /// `prefix` leads from the working folder to the paths, once they are `renamed`.
    pub fn write(
        &self,
        out: &mut dyn Write,
        prefix: &str,
        renamed: impl Fn(&str) -> String,
    ) -> io::Result<Outcome> {
        for line in self.output.trim().lines() {
            writeln!(out, "{}", printable(&line.replace('\t', "    ")))?;
        }
        let ProbedMutant { path, line, operator, outcome, .. } = &self.mutant;
        writeln!(
            out,
            "\n{BOLD}{}{BOLD:#}  {}  {operator}",
            spelled(outcome),
            place(prefix, &renamed(path), *line)
        )?;
        write_diff(out, &self.mutant)?;
        let (passed, others): (Vec<_>, Vec<_>) =
            self.tests.iter().partition(|it| it.status == Status::Passed);
        for test in others {
            let (status, name) = (spelled(&test.status), printable(&test.name));
            writeln!(
                out,
                "{status:9}  {}  {name}  {}",
                place(prefix, &renamed(&test.path), test.line),
                printable(&test.detail)
            )?;
        }
        writeln!(out, "{} passed.", counted(passed.len(), "test"))?;
        Ok(*outcome)
    }
}
