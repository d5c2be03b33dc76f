//! One Rust package. Stable libtest reports only in text, which this reads.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Deserialize;

use super::{Batch, Case, CaseResult, Context, Limits, Runner};
use crate::evidence::{File, Test};
use crate::files;
use crate::probe::sources::ancestors;
use crate::probe::{Execution, Exit, Invocation, Status};

/// The panics that the language raises by itself. Any other in test code is a check.
const ACCIDENTS: &[&str] = &[
    "index out of bounds",
    "attempt to ",
    "range end index",
    "range start index",
    "byte index",
    "slice index",
];

pub(super) struct Cargo {
    folder: String,
    /// The file and the id of each test to run.
    tests: Vec<(String, String)>,
    /// The flags that select each test target, by the path of its root file.
    targets: BTreeMap<String, Vec<String>>,
    /// The generation of the sources that each target was built from.
    built: BTreeMap<String, u64>,
}

#[derive(Deserialize)]
struct Artifact {
    target: Target,
    profile: Profile,
}

#[derive(Deserialize)]
struct Target {
    kind: Vec<String>,
    name: String,
    src_path: String,
}

#[derive(Deserialize)]
struct Profile {
    test: bool,
}

impl Cargo {
    pub fn new(folder: String, tests: &[(&File, &Test)]) -> Cargo {
        let tests = tests
            .iter()
            .flat_map(|(file, test)| test.ids.iter().map(|id| (file.path.clone(), id.clone())));
        Cargo { folder, tests: tests.collect(), targets: BTreeMap::new(), built: BTreeMap::new() }
    }

    fn command(&self, context: &Context, flags: &[impl ToString]) -> Invocation {
        let mut invocation = context.command(&["cargo", "test"], &self.folder);
        invocation.add(flags.iter().map(ToString::to_string));
        invocation.set("CARGO_TARGET_DIR", context.in_scratch("target"));
        invocation.set("CARGO_PROFILE_DEV_DEBUG", 0);
        invocation.set("CARGO_TERM_COLOR", "never");
        invocation.set("CARGO_TERM_QUIET", false);
        invocation.set("RUST_BACKTRACE", 0);
        invocation.set("RUST_TEST_NOCAPTURE", 0);
        invocation
    }

    fn build(&self, context: &Context, flags: &[impl ToString]) -> Result<Execution> {
        let mut build = Invocation { is_build: true, ..self.command(context, flags) };
        build.add(["--no-run", "--message-format=json-render-diagnostics"]);
        context.project.executor.execute(&build)
    }

    /// Notes the test targets that a build made, and asks each for the tests that it holds.
    fn discover(&mut self, context: &Context, build: &Execution) -> Result<Vec<Case>> {
        let mut cases = Vec::new();
        for Artifact { target, profile } in
            build.output.lines().filter_map(|it| serde_json::from_str(it).ok())
        {
            let Some(unit) = &context.in_project(&target.src_path).filter(|_| profile.test) else {
                continue;
            };
            if !self.tests.iter().any(|(path, _)| files::is_within(path, files::split(unit).0)) {
                continue;
            }
            let flags = match target.kind.first().map_or("lib", String::as_str) {
                kind @ ("bin" | "test" | "example" | "bench") => {
                    vec![format!("--{kind}"), target.name]
                }
                _ => vec!["--lib".to_owned()],
            };
            let mut list = self.command(context, &flags);
            list.add(["--", "--list"]);
            let listed = context.project.executor.execute(&list)?.output;
            cases.extend(
                listed
                    .lines()
                    .filter_map(|it| it.strip_suffix(": test"))
                    .map(|id| Case::new(unit, id)),
            );
            self.targets.insert(unit.to_owned(), flags);
            self.built.insert(unit.to_owned(), context.sources.generation());
        }
        let wanted: BTreeSet<Case> =
            self.tests.iter().flat_map(|(path, id)| cases_of(path, id, cases.iter())).collect();
        Ok(wanted.into_iter().collect())
    }

    fn read(&self, context: &Context, batch: &mut Batch, unit: &str) {
        let output = std::mem::take(&mut batch.output);
        batch.is_complete = output.contains("\ntest result: ");
        let (progress, failures) = output.split_once("\nfailures:\n").unwrap_or((&output, ""));
        let mut entries =
            progress.split("\ntest ").filter_map(|it| it.split_once(" ... ")).peekable();
        while let Some((name, ending)) = entries.next() {
            let name = name.split(" - ").next().unwrap_or(name);
            let ends_with = |word: &str| ending.trim_end().ends_with(word);
            let result = if ending.starts_with("ignored") {
                CaseResult::new(Status::Skipped, "")
            } else if ends_with("ok") {
                CaseResult::new(Status::Passed, "")
            } else if ends_with("FAILED") && batch.is_complete {
                let section = failures
                    .split_once(&format!("---- {name} stdout ----\n"))
                    .unwrap_or_default()
                    .1;
                self.failure(context, section.split("\n---- ").next().unwrap_or_default())
            } else if !batch.is_complete && entries.peek().is_none() {
                CaseResult::cut_short(batch.exit)
            } else {
                // Why it failed is printed only at the end, which this run did not reach.
                CaseResult::new(Status::Missing, "")
            };
            batch.record(Case::new(unit, name), result);
        }
        batch.output = output;
    }

    /// A failure is a check's unless it is a panic in production code, or an accident.
    fn failure(&self, context: &Context, said: &str) -> CaseResult {
        let panic = said.rsplit_once(" panicked at ").and_then(|(_, rest)| rest.split_once('\n'));
        let Some((place, message)) =
            panic.filter(|_| !said.contains("note: panic did not contain"))
        else {
            return CaseResult::new(Status::Failed, said);
        };
        let mut parts = place.split(':');
        let (path, line) =
            (parts.next().unwrap_or_default(), parts.next().and_then(|it| it.parse().ok()));
        // The path starts from the root of the Cargo workspace, or is a dependency's.
        let manifest = files::join(&self.folder, "Cargo.toml");
        let mut candidates = ancestors(&manifest).map(|folder| files::join(folder, path));
        let own =
            candidates.find(|it| !path.starts_with('/') && context.project.copy.join(it).exists());
        let is_check = match own {
            Some(path) => {
                !context.sources.is_production(&path, line.unwrap_or_default())
                    && !ACCIDENTS.iter().any(|it| message.starts_with(it))
            }
            None => {
                !path.starts_with("/rustc/")
                    && !path.contains("/rustlib/")
                    && message.to_lowercase().contains("assert")
            }
        };
        CaseResult::new(if is_check { Status::Failed } else { Status::Crashed }, message)
    }
}

impl Runner for Cargo {
    fn run(&mut self, context: &Context, cases: Option<&[Case]>, limits: Limits) -> Result<Batch> {
        let cases = match cases {
            Some(cases) => cases.to_vec(),
            None => match self.build(context, &["--tests"])? {
                build if build.exit == Exit::Code(0) => self.discover(context, &build)?,
                build => return Ok(unbuilt(build)),
            },
        };
        let mut whole = Batch::empty();
        for cases in cases.chunk_by(|left, right| left.unit == right.unit) {
            let (unit, generation) = (&cases[0].unit, context.sources.generation());
            if self.built.get(unit) != Some(&generation) {
                let build = self.build(context, &self.targets[unit])?;
                if build.exit != Exit::Code(0) {
                    return Ok(unbuilt(build));
                }
                self.built.insert(unit.clone(), generation);
            }
            let mut invocation = self.command(context, &self.targets[unit]);
            invocation.add(["--", "--test-threads=1", "--color=never", "--exact"]);
            invocation.add(cases.iter().map(|it| &it.id));
            let (mut batch, _) = context.run_tests(invocation, limits)?;
            cases
                .iter()
                .for_each(|it| batch.record(it.clone(), CaseResult::new(Status::Missing, "")));
            self.read(context, &mut batch, unit);
            whole.results.append(&mut batch.results);
            whole.trace += &batch.trace;
            whole.output += &batch.output;
            whole.duration += batch.duration;
            if !batch.is_complete {
                (whole.is_complete, whole.exit) = (false, batch.exit);
            }
        }
        Ok(whole)
    }

    fn identify(&self, file: &File, ran: &BTreeMap<Case, CaseResult>) -> Vec<Vec<Case>> {
        let cases = |test: &Test| {
            test.ids.iter().flat_map(|id| cases_of(&file.path, id, ran.keys())).collect()
        };
        file.tests.iter().map(cases).collect()
    }

    fn labels_trace(&self) -> bool {
        false
    }
}

/// The cases that a test with this id makes, in the target whose root is nearest to its file.
fn cases_of<'a>(path: &str, id: &str, cases: impl Iterator<Item = &'a Case>) -> Vec<Case> {
    let is_made = |case: &&Case| {
        case.id.strip_prefix(id).is_some_and(|it| it.is_empty() || it.starts_with("::"))
    };
    let made: Vec<&Case> = cases
        .filter(is_made)
        .filter(|it| files::is_within(path, files::split(&it.unit).0))
        .collect();
    let nearest =
        made.iter().map(|it| &it.unit).max_by_key(|it| (*it == path, files::split(it).0.len()));
    made.iter().filter(|it| Some(&it.unit) == nearest).map(|it| (*it).clone()).collect()
}

fn unbuilt(mut build: Execution) -> Batch {
    build.output = build.output.split_inclusive('\n').filter(|it| !it.starts_with('{')).collect();
    Batch::unbuilt(build)
}
