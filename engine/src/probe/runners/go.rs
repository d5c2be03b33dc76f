//! One Go package. Its test program is built once for each version of the code, then run directly.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::{Batch, Case, CaseResult, Context, Limits, Runner, any_of, by_id, escaped, seconds};
use crate::evidence::{File, Test};
use crate::probe::{Exit, Invocation, Status};

pub(super) struct Go {
    folder: String,
    cases: Vec<Case>,
    /// The generation of the sources that the program was built from.
    built: Option<u64>,
}

impl Go {
    pub fn new(folder: String, tests: &[(&File, &Test)]) -> Go {
        let cases =
            tests.iter().flat_map(|(_, test)| &test.ids).map(|id| Case::new(&folder, id)).collect();
        Go { folder, cases, built: None }
    }

    fn read(&self, batch: &mut Batch, wanted: &[Case]) {
        let output = std::mem::take(&mut batch.output);
        let mut running = BTreeSet::new();
        let mut results: Vec<(&str, CaseResult)> = Vec::new();
        // The last words of the test that is running, and where its results start.
        let (mut said, mut first_result, mut has_recovered) = ("", 0, false);
        let mut has_started = false;
        for line in output.lines() {
            // A test's own output may not have ended its line.
            let after = |marker: &str| line.split_once(marker).map(|(_, rest)| rest.trim());
            let ending = [
                ("--- PASS: ", Status::Passed),
                ("--- SKIP: ", Status::Skipped),
                ("--- FAIL: ", Status::Failed),
            ];
            if let Some(name) = after("=== RUN ").or(after("=== CONT ")) {
                has_recovered &= name.contains('/');
                (said, first_result, has_started) = ("", results.len(), true);
                running.insert(name);
            } else if let Some(name) = after("=== PAUSE ") {
                running.remove(name);
            } else if let Some((rest, status)) =
                ending.iter().find_map(|it| Some((after(it.0)?, it.1)))
            {
                let (name, time) = rest.split_once(" (").unwrap_or((rest, ""));
                let status = if status == Status::Failed && has_recovered {
                    Status::Crashed
                } else {
                    status
                };
                let said = if status == Status::Passed { "" } else { said };
                let duration = seconds(time.trim_end_matches("s)").parse().unwrap_or_default());
                if !line.starts_with(' ') {
                    first_result = results.len();
                }
                running.remove(name);
                results.push((name, CaseResult { duration, ..CaseResult::new(status, said) }));
            } else if line.starts_with("panic: ") && batch.exit == Exit::Code(2) {
                // The test that panics is reported as failed just before.
                let status = if is_own_panic(&output) { Status::Failed } else { Status::Crashed };
                for (_, result) in
                    results[first_result..].iter_mut().filter(|it| it.1.status == Status::Failed)
                {
                    *result = CaseResult::new(status, line);
                }
                break;
            } else {
                // testify's suites report a panic as a failure.
                has_recovered |= line.contains(": test panicked: ");
                batch.is_complete = matches!(line, "PASS" | "FAIL") || batch.is_complete;
                said = if line.contains("_test.go:") { line } else { said };
            }
        }
        // Among tests that ran in parallel, the one to blame is not known.
        let tops: BTreeSet<_> = running.iter().map(|it| top(it)).collect();
        if tops.len() == 1 {
            results.extend(running.iter().map(|name| (*name, CaseResult::cut_short(batch.exit))));
        }
        let wanted: BTreeSet<&str> = wanted.iter().map(|it| it.id.as_str()).collect();
        for (name, result) in results.into_iter().filter(|it| wanted.contains(it.0)) {
            batch.record(Case::new(&self.folder, name), result);
        }
        if !has_started && batch.exit != Exit::Code(0) {
            batch.broken = Some(output.clone());
        }
        if !batch.is_complete {
            for id in wanted {
                batch
                    .results
                    .entry(Case::new(&self.folder, id))
                    .or_insert(CaseResult::new(Status::Missing, ""));
            }
        }
        batch.output = output;
    }
}

impl Runner for Go {
    fn run(&mut self, context: &Context, cases: Option<&[Case]>, limits: Limits) -> Result<Batch> {
        let program =
            context.in_scratch(&format!("{}.test", blake3::hash(self.folder.as_bytes()).to_hex()));
        if self.built != Some(context.sources.generation()) {
            let mut build = context.command(&["go", "test", "-ldflags=-s -w"], &self.folder);
            build.add(["-c", "-vet=off", "-o", &program, "."]);
            build.is_build = true;
            let build = context.project.executor.execute(&build)?;
            if build.exit != Exit::Code(0) || build.output.contains("[no test files]") {
                return Ok(Batch::unbuilt(build));
            }
            self.built = Some(context.sources.generation());
        }
        let cases = cases.unwrap_or(&self.cases);
        let mut invocation =
            Invocation { program, folder: self.folder.clone(), ..Invocation::default() };
        invocation.add([
            "-test.v",
            "-test.paniconexit0",
            "-test.run",
            &any_of(cases.iter().map(|it| escaped(top(&it.id)))),
        ]);
        let (mut batch, _) = context.run_tests(invocation, limits)?;
        self.read(&mut batch, cases);
        Ok(batch)
    }

    fn identify(&self, file: &File, ran: &BTreeMap<Case, CaseResult>) -> Vec<Vec<Case>> {
        by_id(file, &self.folder, ran)
    }

    fn labels_trace(&self) -> bool {
        false
    }
}

/// The test function that a test or subtest belongs to.
fn top(name: &str) -> &str {
    name.split('/').next().unwrap_or(name)
}

/// Whether test code called `panic` itself, which is a check.
fn is_own_panic(output: &str) -> bool {
    // Each frame takes two lines: the function, and its file.
    let caller = output.rsplit_once("\npanic(").and_then(|(_, stack)| stack.lines().nth(3));
    !output.contains("panic: runtime error")
        && !output.contains("panic: interface conversion")
        && caller.is_some_and(|it| it.contains("_test.go:"))
}
