//! The events of `go test -json`, one a line. Other lines are what the command wrote to stderr.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::CUT_SHORT;
use crate::results::{Case, Outcome};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event<'t> {
    action: &'t str,
    #[serde(default, borrow)]
    package: Cow<'t, str>,
    #[serde(default, borrow)]
    test: Cow<'t, str>,
    #[serde(default, borrow)]
    output: Cow<'t, str>,
}

/// A package that has started and not ended.
#[derive(Default)]
struct Package<'t> {
    /// What all of its cases share.
    blank: Case,
    /// The position of each test that is running.
    running: FxHashMap<Cow<'t, str>, usize>,
    has_failure: bool,
}

pub(super) fn is_event(line: &str) -> bool {
    line.starts_with('{') && serde_json::from_str::<Event>(line).is_ok()
}

pub(super) fn cases(text: &str) -> Result<Vec<Case>> {
    let mut cases: Vec<Case> = Vec::new();
    let mut packages: FxHashMap<Cow<str>, Package> = FxHashMap::default();
    for line in text.lines().filter(|line| line.starts_with('{')) {
        let event: Event = match serde_json::from_str(line) {
            Ok(event) => event,
            Err(error) if error.is_eof() => bail!(CUT_SHORT),
            Err(_) => continue,
        };
        // These are about an import path, and no event ends them.
        if event.action.starts_with("build-") {
            continue;
        }
        let package = packages.entry(event.package.clone()).or_insert_with(|| {
            let (class, suites) = (event.package.as_ref().into(), Arc::from(Vec::new()));
            Package { blank: Case { class, suites, ..Case::default() }, ..Package::default() }
        });
        let outcome = match event.action {
            "pass" => Some(Outcome::Passed),
            "fail" => Some(Outcome::Failed),
            "skip" => Some(Outcome::Skipped),
            _ => None,
        };
        match outcome {
            Some(outcome) if event.test.is_empty() => {
                // It did not build, or its `TestMain` failed: a case with no name stands for it.
                if outcome == Outcome::Failed && !package.has_failure {
                    cases.push(Case { outcome: Outcome::Errored, ..package.blank.clone() });
                }
                packages.remove(&event.package);
            }
            // A benchmark is no test, and starts without ever ending.
            _ if event.test.starts_with("Benchmark") => {}
            Some(outcome) => {
                // A filter such as `jq` may have kept only the results.
                let index = package.running.remove(&event.test).unwrap_or(cases.len());
                if index == cases.len() {
                    cases.push(Case { name: event.test.into_owned(), ..package.blank.clone() });
                }
                cases[index].outcome = outcome;
                match outcome {
                    Outcome::Failed => package.has_failure = true,
                    _ => cases[index].detail = String::new(),
                }
            }
            // A test that never ends has crashed or timed out.
            None if event.action == "run" => {
                let name = event.test.to_string();
                package.running.insert(event.test, cases.len());
                cases.push(Case { name, outcome: Outcome::Errored, ..package.blank.clone() });
            }
            None if event.output.starts_with("=== ") || event.output.starts_with("--- PASS") => {}
            None => {
                if let Some(index) = package.running.get(&event.test) {
                    cases[*index].explain(&event.output);
                }
            }
        }
    }
    ensure!(packages.is_empty(), CUT_SHORT);
    Ok(cases)
}
