//! node:test, Vitest, Jest and Mocha.

mod package;
mod report;
mod titles;

use std::collections::BTreeMap;

use anyhow::Result;
pub(in crate::probe) use package::Tool;

use super::{Batch, Case, CaseResult, Context, Limits, Runner, any_of, escaped};
use crate::evidence::File;
use crate::probe::{Invocation, Status};

/// Past this, whole files are run: a command line has a limit.
const MAX_PATTERN_BYTES: usize = 60_000;

pub(super) struct JavaScript {
    tool: Tool,
    paths: Vec<String>,
    /// The command without its files and its choice of tests.
    invocation: Invocation,
    /// The titles that lead to each case seen so far.
    titles: BTreeMap<Case, Vec<String>>,
}

impl JavaScript {
    pub fn new(
        context: &Context,
        tool: Tool,
        folder: String,
        paths: Vec<String>,
    ) -> Result<JavaScript> {
        let tracer = context
            .write_helper("goesred_trace.cjs", include_str!("../helpers/goesred_trace.cjs"))?;
        let (command, node_flags) = package::command(context, tool, &folder, &paths);
        let mut invocation = context.command(&command, &folder);
        let report = context.report_path();
        match tool {
            Tool::Node => {
                let reporter = context.write_helper(
                    "goesred_node.cjs",
                    include_str!("../helpers/goesred_node.cjs"),
                )?;
                invocation.add([
                    format!("--test-reporter={reporter}"),
                    format!("--test-reporter-destination={report}"),
                ]);
            }
            Tool::Mocha => {
                let reporter = context.write_helper(
                    "goesred_mocha.cjs",
                    include_str!("../helpers/goesred_mocha.cjs"),
                )?;
                invocation.add(["--reporter", &reporter, "--exit", "--no-bail", "--no-parallel"]);
            }
            Tool::Jest => {
                invocation.add([
                    "--json",
                    "--outputFile",
                    &report,
                    "--runInBand",
                    "--forceExit",
                    "--bail=0",
                ]);
                invocation.add(["--coverage=false", "--watchman=false", "--runTestsByPath"]);
            }
            Tool::Vitest => {
                invocation.add([
                    "--reporter=json",
                    "--outputFile",
                    &report,
                    "--watch=false",
                    "--bail=0",
                ]);
                invocation.add(["--coverage.enabled=false", "--no-cache"]);
            }
        }
        let inherited = context.inherited("NODE_OPTIONS").unwrap_or_default();
        invocation.set("NODE_OPTIONS", format!("{inherited} {node_flags} --require {tracer:?}"));
        invocation.set("NO_COLOR", 1);
        invocation.set("FORCE_COLOR", 0);
        invocation.set("GOESRED_WORKSPACE", context.in_workspace(""));
        invocation.set("GOESRED_REPORT", report);
        invocation.set("GOESRED_TRACE", context.trace_path());
        Ok(JavaScript { tool, paths, invocation, titles: BTreeMap::new() })
    }

    /// The flag that runs these cases, and perhaps others of the same names.
    fn choice(&self, cases: &[Case]) -> String {
        // Vitest joins a suite's title and a test's with ` > ` from version 5 on.
        let whole_title = |case: &Case| {
            let titles = self.titles.get(case).into_iter().flatten().map(|it| escaped(it));
            titles.collect::<Vec<_>>().join("( >)? ")
        };
        let whole_titles = || any_of(cases.iter().map(whole_title)).replacen('^', "^ ?", 1);
        match self.tool {
            // A subtest runs only if its parent does, and a parent needs its subtests.
            Tool::Node => {
                let is_needed = |(known, _): &(&Case, _)| {
                    cases.iter().any(|it| {
                        it.unit == known.unit
                            && (it.id.starts_with(&known.id) || known.id.starts_with(&it.id))
                    })
                };
                let titles =
                    self.titles.iter().filter(is_needed).filter_map(|(_, titles)| titles.last());
                format!("--test-name-pattern={}", any_of(titles.map(|it| escaped(it))))
            }
            Tool::Mocha => format!("--grep={}", whole_titles()),
            Tool::Jest | Tool::Vitest => format!("--testNamePattern={}", whole_titles()),
        }
    }

    /// Runs the files that hold `cases`, or else all of them.
    fn run_files(
        &self,
        context: &Context,
        cases: Option<&[Case]>,
        choice: Option<String>,
        limits: Limits,
    ) -> Result<(Batch, BTreeMap<Case, Vec<String>>)> {
        let mut invocation = self.invocation.clone();
        invocation.add(choice);
        let is_wanted =
            |path: &&String| cases.is_none_or(|cases| cases.iter().any(|it| it.unit == **path));
        invocation.add(self.paths.iter().filter(is_wanted).map(|it| context.in_workspace(it)));
        if context.sources.is_traced() {
            invocation.set("GOESRED_IS_TRACING", 1);
        }
        let (mut batch, text) = context.run_tests(invocation, limits)?;
        let titles = report::read(context, self.tool, &text, &mut batch);
        batch.results.retain(|case, _| self.paths.contains(&case.unit));
        Ok((batch, titles))
    }
}

impl Runner for JavaScript {
    fn run(&mut self, context: &Context, cases: Option<&[Case]>, limits: Limits) -> Result<Batch> {
        let Some(chosen) = cases else {
            let (batch, titles) = self.run_files(context, None, None, limits)?;
            self.titles = titles;
            return Ok(batch);
        };
        let choice = Some(self.choice(chosen)).filter(|it| it.len() < MAX_PATTERN_BYTES);
        let (batch, _) = self.run_files(context, cases, choice.clone(), limits)?;
        // A runner calls a test that the pattern missed skipped, which must not count as a pass.
        let is_skipped =
            |case| batch.results.get(case).is_some_and(|it| it.status == Status::Skipped);
        let has_failure = batch.results.values().any(|it| it.status > Status::Missing);
        if choice.is_some() && !has_failure && chosen.iter().any(is_skipped) {
            return Ok(self.run_files(context, cases, None, limits)?.0);
        }
        Ok(batch)
    }

    fn identify(&self, file: &File, ran: &BTreeMap<Case, CaseResult>) -> Vec<Vec<Case>> {
        titles::identify(
            file,
            self.titles.iter().filter(|(case, _)| case.unit == file.path && ran.contains_key(case)),
        )
    }

    fn labels_trace(&self) -> bool {
        true
    }
}
