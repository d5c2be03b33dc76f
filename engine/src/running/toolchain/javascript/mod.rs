//! node:test, Vitest, Jest and Mocha.

mod package;
mod report;
mod script;

use std::collections::BTreeMap;
use std::sync::Mutex;

use anyhow::Result;
use package::Tool;
use serde_json::json;

use super::runner::{any_of, escaped};
use super::{
    Batch, Case, CaseResult, Context, HELPERS, Launch, Limits, Manner, Project, Runner, Start,
    Status, Tools,
};
use crate::documents::evidence::{File, Test};
use crate::results;
use crate::running::executor::Invocation;
use crate::running::locked;

/// Past this, whole files are run: a command line has a limit.
const MAX_PATTERN_BYTES: usize = 60_000;

const VITEST_REPORTER: &str = "goesred_vitest_reporter.mjs";

/// The titles that lead to each case.
type Titles = BTreeMap<Case, Vec<String>>;

pub(super) struct NodeTools;

impl Tools for NodeTools {
    fn manifests(&self) -> &'static [&'static str] {
        &["package.json"]
    }

    fn has_file_modules(&self) -> bool {
        true
    }

    fn version_command(&self) -> (&'static str, &'static [&'static str]) {
        ("node", &["--version"])
    }

    fn runner_name(&self, project: &Project, file: &File) -> Option<&'static str> {
        Tool::of(project, file).map(Tool::name)
    }

    fn runner(
        &self,
        context: &Context,
        launch: &Launch,
        tests: &[(&File, &Test)],
    ) -> Result<Box<dyn Runner>> {
        let tool = Tool::named(launch.name).expect("the launch has the name of a tool");
        let mut paths: Vec<String> = tests.iter().map(|(file, _)| file.path.clone()).collect();
        paths.dedup();
        Ok(Box::new(JavaScript::new(context, tool, launch.folder.clone(), paths)?))
    }
}

struct JavaScript {
    tool: Tool,
    paths: Vec<String>,
    /// The runner's command, without goesred's flags.
    command: Invocation,
    /// The helper that reports for it, or that keeps it warm.
    helper: String,
    /// What the helper needs to keep it warm, if it can.
    warm_module: Option<String>,
    titles: Mutex<Titles>,
}

impl JavaScript {
    pub fn new(
        context: &Context,
        tool: Tool,
        folder: String,
        paths: Vec<String>,
    ) -> Result<JavaScript> {
        let guard =
            context.write_helper("goesred_trace.cjs", include_str!("helpers/goesred_trace.cjs"))?;
        let helper = match tool {
            Tool::Node => context
                .write_helper("goesred_node.cjs", include_str!("helpers/goesred_node.cjs"))?,
            Tool::Mocha => context
                .write_helper("goesred_mocha.cjs", include_str!("helpers/goesred_mocha.cjs"))?,
            Tool::Vitest => context
                .write_helper("goesred_vitest.mjs", include_str!("helpers/goesred_vitest.mjs"))?,
            Tool::Jest => context
                .write_helper("goesred_jest.cjs", include_str!("helpers/goesred_jest.cjs"))?,
        };
        context
            .write_helper(VITEST_REPORTER, include_str!("helpers/goesred_vitest_reporter.mjs"))?;
        let (words, script) = package::command(context, tool, &folder, &paths);
        let mut command = context.command(&words, &folder);
        let own_options = script.variables.iter().rfind(|(name, _)| name == "NODE_OPTIONS");
        let inherited =
            own_options.map(|(_, options)| options.clone()).or(context.inherited("NODE_OPTIONS"));
        let (inherited, node_flags) = (inherited.unwrap_or_default(), script.node_flags.join(" "));
        command.environment.extend(script.variables);
        command.set("NODE_OPTIONS", format!("{inherited} {node_flags} --require {guard:?}"));
        command.set("NODE_COMPILE_CACHE", context.in_scratch("node-cache"));
        command.set("NO_COLOR", 1);
        command.set("FORCE_COLOR", 0);
        let project = context.project;
        let can_stay = project.command.is_none() && project.executor.original().is_some();
        let warm_module = package::warm_module(tool, &command.program).filter(|_| can_stay);
        Ok(JavaScript { tool, paths, command, helper, warm_module, titles: Mutex::default() })
    }

    /// The command without its files and its choice of tests.
    fn invocation(&self, context: &Context) -> Result<Invocation> {
        let (mut invocation, report) = (self.command.clone(), context.report_path());
        match self.tool {
            Tool::Node => invocation.add([
                format!("--test-reporter={}", self.helper),
                format!("--test-reporter-destination={report}"),
            ]),
            Tool::Mocha => {
                invocation.add(["--reporter", &self.helper, "--exit", "--no-bail", "--no-parallel"])
            }
            Tool::Jest => {
                invocation.add(["--json", "--outputFile", &report, "--runInBand", "--bail=0"]);
                invocation.add(["--cacheDirectory", &context.in_scratch("jest-cache")]);
                invocation.add(["--coverage=false", "--watchman=false", "--runTestsByPath"]);
            }
            Tool::Vitest => {
                invocation.add([
                    &format!(
                        "--reporter={}",
                        context.in_workspace(&format!("{HELPERS}/{VITEST_REPORTER}"))
                    ),
                    "--watch=false",
                    "--bail=0",
                ]);
                invocation.add(["--coverage.enabled=false", "--no-cache"]);
            }
        }
        invocation.set("GOESRED_REPORT", report);
        context.equip_guard(&mut invocation)?;
        Ok(invocation)
    }

    /// The pattern that chooses these cases, and perhaps others of the same names.
    fn pattern(&self, cases: &[Case]) -> String {
        let titles = locked(&self.titles);
        if self.tool == Tool::Node {
            // A subtest runs only if its parent does, and a parent needs its subtests.
            let is_needed = |(known, _): &(&Case, _)| {
                cases.iter().any(|it| {
                    it.unit == known.unit
                        && (it.id.starts_with(&known.id) || known.id.starts_with(&it.id))
                })
            };
            return any_of(
                titles.iter().filter(is_needed).filter_map(|it| it.1.last()).map(|it| escaped(it)),
            );
        }
        // Vitest joins a suite's title and a test's with ` > ` from version 5 on.
        let whole_title = |case: &Case| {
            titles
                .get(case)
                .into_iter()
                .flatten()
                .map(|it| escaped(it))
                .collect::<Vec<_>>()
                .join("( >)? ")
        };
        any_of(cases.iter().map(whole_title)).replacen('^', "^ ?", 1)
    }

    /// Runs the files that hold `cases`, or else all of them.
    fn run_files(
        &self,
        context: &Context,
        cases: Option<&[Case]>,
        pattern: Option<&str>,
        limits: Limits,
    ) -> Result<(Batch, Titles)> {
        let mut invocation = self.invocation(context)?;
        let is_wanted =
            |path: &&String| cases.is_none_or(|cases| cases.iter().any(|it| it.unit == **path));
        let paths: Vec<String> =
            self.paths.iter().filter(is_wanted).map(|it| context.in_workspace(it)).collect();
        context.write_request(&mut invocation, &json!({ "paths": paths, "pattern": pattern }))?;
        if let Some(module) = self.warm_module.as_ref().filter(|_| context.start < Start::Cold) {
            invocation.program = "node".to_owned();
            invocation.arguments.splice(..0, [self.helper.clone(), module.clone()]);
            context.keep_warm(&mut invocation);
        } else {
            let flag = match self.tool {
                Tool::Node => Some("--test-name-pattern"),
                Tool::Jest | Tool::Vitest => Some("--testNamePattern"),
                // Its reporter reads the request.
                Tool::Mocha => None,
            };
            invocation.add(flag.zip(pattern).map(|(flag, pattern)| format!("{flag}={pattern}")));
            invocation.add((self.tool == Tool::Jest).then_some("--forceExit"));
            invocation.add(paths);
        }
        let (mut batch, text) = context.run_tests(invocation, limits)?;
        let titles = report::read(context, self.tool, &text, &mut batch);
        batch.results.retain(|case, _| self.paths.contains(&case.unit));
        batch.complaints.extend(
            batch.broken.as_ref().and_then(|it| context.syntax_error(&self.command.folder, it)),
        );
        Ok((batch, titles))
    }
}

impl Runner for JavaScript {
    fn run(&self, context: &Context, cases: Option<&[Case]>, limits: Limits) -> Result<Batch> {
        let Some(chosen) = cases else {
            let (batch, titles) = self.run_files(context, None, None, limits)?;
            locked(&self.titles).extend(titles);
            return Ok(batch);
        };
        let pattern = Some(self.pattern(chosen)).filter(|it| it.len() < MAX_PATTERN_BYTES);
        let (batch, _) = self.run_files(context, cases, pattern.as_deref(), limits)?;
        // A runner calls a test that the pattern missed skipped, which must not count as a pass.
        let is_skipped =
            |case| batch.results.get(case).is_some_and(|it| it.status == Status::Skipped);
        if pattern.is_some() && chosen.iter().any(is_skipped) {
            let limits = Limits { allowance: None, ..limits };
            return Ok(self.run_files(context, cases, None, limits)?.0);
        }
        Ok(batch)
    }

    fn identify(&self, file: &File, ran: &BTreeMap<Case, CaseResult>) -> Vec<Vec<Case>> {
        let titles = locked(&self.titles);
        let is_own = |(case, _): &(&Case, _)| case.unit == file.path && ran.contains_key(case);
        let (cases, titles): (Vec<&Case>, Vec<_>) = titles.iter().filter(is_own).unzip();
        let reported = titles.into_iter().map(|titles| results::Case::titled(&file.path, titles));
        let owned = results::positions_by_test(file, reported.collect());
        owned.iter().map(|own| own.iter().map(|index| cases[*index].clone()).collect()).collect()
    }

    fn manner(&self) -> Manner {
        if self.warm_module.is_some() { Manner::Reloads } else { Manner::Restarts }
    }
}
