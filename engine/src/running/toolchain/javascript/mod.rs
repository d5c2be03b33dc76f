//! node:test, Vitest, Jest and Mocha.

mod built;
mod package;
mod report;
mod script;

use std::collections::BTreeMap;
use std::sync::Mutex;

use anyhow::Result;
use built::Built;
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

/// Each helper's name and text.
macro_rules! helpers {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("helpers/", $name)))),*] };
}

const HELPER_FILES: &[(&str, &str)] = helpers![
    "goesred_fresh.cjs",
    "goesred_hooks.cjs",
    "goesred_jest.cjs",
    "goesred_mocha.cjs",
    "goesred_mocha_reporter.cjs",
    "goesred_node.cjs",
    "goesred_node_reporter.cjs",
    "goesred_trace.cjs",
    "goesred_vitest.mjs",
    "goesred_vitest_files.mjs",
    "goesred_vitest_pool.mjs",
    "goesred_vitest_reporter.mjs",
    "goesred_vitest_setup.mjs",
    "goesred_vitest_worker.cjs",
    "goesred_warm.cjs",
];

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
    /// Whether a helper can keep it warm.
    can_stay: bool,
    built: Built,
    titles: Mutex<Titles>,
}

impl JavaScript {
    pub fn new(
        context: &Context,
        tool: Tool,
        folder: String,
        paths: Vec<String>,
    ) -> Result<JavaScript> {
        for (name, text) in HELPER_FILES {
            context.write_helper(name, text)?;
        }
        let guard = helper(context, "goesred_trace.cjs");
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
        let can_stay = project.command.is_none()
            && project.executor.original().is_some()
            && (tool == Tool::Node || package::warm_module(tool, &command.program).is_some());
        let built = Built::for_tests(context, &folder, &paths);
        Ok(JavaScript { tool, paths, command, can_stay, built, titles: Mutex::default() })
    }

    /// The command without its files and its choice of tests.
    fn invocation(&self, context: &Context) -> Result<Invocation> {
        let (mut invocation, report) = (self.command.clone(), context.report_path());
        match self.tool {
            Tool::Node => {}
            Tool::Mocha => {
                invocation.add(["--reporter", &helper(context, "goesred_mocha_reporter.cjs")]);
                invocation.add(["--exit", "--no-bail", "--no-parallel"]);
            }
            Tool::Jest => {
                invocation.add(["--json", "--outputFile", &report, "--runInBand", "--bail=0"]);
                invocation.add(["--cacheDirectory", &context.in_scratch("jest-cache")]);
                invocation.add(["--coverage=false", "--watchman=false", "--runTestsByPath"]);
            }
            Tool::Vitest => {
                let reporter = helper(context, "goesred_vitest_reporter.mjs");
                invocation.add([&format!("--reporter={reporter}"), "--watch=false", "--bail=0"]);
                invocation.add(["--coverage.enabled=false", "--no-cache"]);
            }
        }
        invocation.set("GOESRED_REPORT", report);
        context.equip_guard(&mut invocation)?;
        Ok(invocation)
    }

    /// Puts the helper that stays in place of the runner's own program. It reads the request.
    fn warm_up(&self, context: &Context, invocation: &mut Invocation) {
        let program = std::mem::replace(&mut invocation.program, "node".to_owned());
        let name = match self.tool {
            Tool::Node => "goesred_node.cjs",
            Tool::Mocha => "goesred_mocha.cjs",
            Tool::Jest => "goesred_jest.cjs",
            Tool::Vitest => "goesred_vitest.mjs",
        };
        if let Some(module) = package::warm_module(self.tool, &program) {
            invocation.arguments.splice(..0, [helper(context, name), module]);
        } else {
            // The flags of `node --test` are Node's own, and so come before the script.
            invocation.arguments.retain(|flag| flag != "--test");
            invocation.add([helper(context, name)]);
        }
        match self.tool {
            // It looks for edited files itself.
            Tool::Vitest => invocation.can_stay = true,
            _ => context.keep_warm(invocation),
        }
    }

    /// Completes the runner's own command.
    fn choose(
        &self,
        context: &Context,
        invocation: &mut Invocation,
        paths: Vec<String>,
        pattern: Option<&str>,
    ) {
        match self.tool {
            Tool::Node => {
                invocation.add([
                    format!("--test-reporter={}", helper(context, "goesred_node_reporter.cjs")),
                    format!("--test-reporter-destination={}", context.report_path()),
                ]);
                invocation.add(pattern.map(|pattern| format!("--test-name-pattern={pattern}")));
            }
            Tool::Jest | Tool::Vitest => {
                invocation.add(pattern.map(|pattern| format!("--testNamePattern={pattern}")));
                invocation.add((self.tool == Tool::Jest).then_some("--forceExit"));
            }
            // Its reporter reads the request.
            Tool::Mocha => {}
        }
        invocation.add(paths);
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
        if let Some(unbuilt) = self.built.refresh(context)? {
            return Ok((unbuilt, Titles::new()));
        }
        let mut invocation = self.invocation(context)?;
        let is_wanted =
            |path: &&String| cases.is_none_or(|cases| cases.iter().any(|it| it.unit == **path));
        let paths: Vec<String> =
            self.paths.iter().filter(is_wanted).map(|it| context.in_workspace(it)).collect();
        let generation = context.sources.generation().to_string();
        let request = json!({ "paths": paths, "pattern": pattern, "generation": generation });
        context.write_request(&mut invocation, &request)?;
        if self.can_stay && context.start < Start::Cold {
            self.warm_up(context, &mut invocation);
        } else {
            self.choose(context, &mut invocation, paths, pattern);
        }
        let (mut batch, text) = context.run_tests(invocation, limits)?;
        let titles = report::read(context, self.tool, &self.built, &text, &mut batch);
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

    fn undoes_runs(&self) -> bool {
        self.can_stay && matches!(self.tool, Tool::Vitest | Tool::Mocha)
    }

    fn manner(&self) -> Manner {
        if self.can_stay { Manner::Reloads } else { Manner::Restarts }
    }
}

/// A helper's path, as commands see it.
fn helper(context: &Context, name: &str) -> String {
    context.in_workspace(&format!("{HELPERS}/{name}"))
}
