//! The TRX of `dotnet test`. A result names its test by an id, which is defined further on.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::xml::{Elements, Step};
use super::{shared, suite_name};
use crate::results::{Case, Outcome};

pub(super) fn cases(text: &str) -> Result<Vec<Case>> {
    let mut elements = Elements::of(text);
    let mut results: Vec<(String, Case)> = Vec::new();
    let mut methods = FxHashMap::default();
    let (mut defined_id, mut last_class) = (String::new(), Arc::default());
    let suites: Arc<[String]> = Arc::default();
    while let Some(step) = elements.next()? {
        let Step::Start(element) = step else { continue };
        match element.name() {
            "UnitTestResult" => {
                let [id, name, outcome] = element.attributes(["testId", "testName", "outcome"])?;
                let (name, outcome) = (name.into_owned(), outcome_of(&outcome));
                let case = Case { name, outcome, suites: suites.clone(), ..Case::default() };
                results.push((id.into_owned(), case));
            }
            "ErrorInfo" => {
                let text = elements.text()?;
                if let Some((_, case)) = results.last_mut() {
                    case.explain(&text);
                }
            }
            "UnitTest" => {
                let [id] = element.attributes(["id"])?;
                defined_id = id.into_owned();
            }
            "TestMethod" => {
                let [class, name] = element.attributes(["className", "name"])?;
                let class = shared(&mut last_class, &suite_name(&class));
                methods.insert(std::mem::take(&mut defined_id), (class, suite_name(&name)));
            }
            _ => {}
        }
    }
    for (id, case) in &mut results {
        // The result's own name may be a display name, which says nothing of the method.
        if let Some((class, name)) = methods.get(id) {
            (case.class, case.name) = (class.clone(), name.clone());
        }
    }
    Ok(results.into_iter().map(|(_, case)| case).collect())
}

fn outcome_of(word: &str) -> Outcome {
    match word {
        "Passed" | "PassedButRunAborted" | "Completed" | "Warning" => Outcome::Passed,
        "Failed" => Outcome::Failed,
        // `Error` is the attribute's default, so it may be left out.
        "" | "Error" | "Timeout" | "Aborted" => Outcome::Errored,
        _ => Outcome::Skipped,
    }
}
