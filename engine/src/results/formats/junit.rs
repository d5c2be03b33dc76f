//! JUnit XML, in the many ways that runners write it.

use std::sync::Arc;

use anyhow::Result;

use super::xml::{Element, Elements, Step};
use super::{shared, suite_name};
use crate::results::{Case, Outcome};

/// A `<testsuite>` or `<testsuites>` that has not ended yet.
#[derive(Clone, Default)]
struct Open {
    suites: Arc<[String]>,
    file: Arc<str>,
}

pub(super) fn cases(text: &str) -> Result<Vec<Case>> {
    let mut elements = Elements::of(text);
    let (mut open, mut cases) = (vec![Open::default()], Vec::new());
    let (mut last_class, mut last_file) = (Arc::default(), Arc::default());
    while let Some(step) = elements.next()? {
        let Step::Start(element) = step else {
            open.pop();
            continue;
        };
        let around = open.last().expect("an end never comes before its start");
        match element.name() {
            "testsuites" => open.push(around.clone()),
            "testsuite" => open.push(suite(&element, around)?),
            "testcase" => {
                let [name, class, file, status] =
                    element.attributes(["name", "classname", "file", "status"])?;
                let mut case = Case {
                    name: name.into_owned(),
                    class: shared(&mut last_class, &class),
                    file: match file.is_empty() {
                        true => around.file.clone(),
                        false => shared(&mut last_file, &file),
                    },
                    suites: around.suites.clone(),
                    // GoogleTest, CTest and Criterion say so in an attribute alone.
                    outcome: match &*status {
                        "notrun" | "disabled" | "skipped" | "SKIPPED" => Outcome::Skipped,
                        _ => Outcome::Passed,
                    },
                    detail: String::new(),
                };
                read_outcome(&mut elements, &mut case)?;
                // pytest leaves a case with no name when it is interrupted.
                if !case.name.is_empty() || !case.class.is_empty() {
                    cases.push(case);
                }
            }
            _ => elements.skip()?,
        }
    }
    Ok(cases)
}

fn suite(element: &Element, around: &Open) -> Result<Open> {
    let [name, file, file_path] = element.attributes(["name", "file", "filepath"])?;
    let file = if file.is_empty() { file_path } else { file };
    Ok(Open {
        suites: around.suites.iter().cloned().chain([suite_name(&name)]).collect(),
        file: if file.is_empty() { around.file.clone() } else { suite_name(&file).into() },
    })
}

/// Reads to the end of a `<testcase>`. A `<flakyFailure>` is a try before one that passed.
fn read_outcome(elements: &mut Elements, case: &mut Case) -> Result<()> {
    while let Some(Step::Start(child)) = elements.next()? {
        let failure = match child.name() {
            "failure" => Outcome::Failed,
            "error" => Outcome::Errored,
            name => {
                if name == "skipped"
                    && case.outcome == Outcome::Passed
                    && !is_expected_failure(&child)?
                {
                    case.outcome = Outcome::Skipped;
                }
                elements.skip()?;
                continue;
            }
        };
        case.outcome = case.outcome.max(failure);
        for text in child.attributes(["type", "message"])? {
            case.explain(&text);
        }
        case.explain(&elements.text()?);
    }
    Ok(())
}

/// pytest writes an `xfail` as skipped, though it ran.
fn is_expected_failure(skipped: &Element) -> Result<bool> {
    let [kind, message] = skipped.attributes(["type", "message"])?;
    Ok(kind == "pytest.xfail" && !message.contains("[NOTRUN]"))
}
