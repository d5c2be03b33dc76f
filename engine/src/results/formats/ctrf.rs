//! The Common Test Report Format.

use std::sync::Arc;

use anyhow::{Result, bail};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{CUT_SHORT, shared, suite_name};
use crate::results::{Case, Outcome};

#[derive(Deserialize)]
struct Document {
    results: Results,
}

#[derive(Deserialize)]
struct Results {
    tests: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    status: String,
    suite: Option<Suite>,
    #[serde(rename = "filePath", alias = "file_path")]
    file: Option<String>,
    message: Option<String>,
    trace: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Suite {
    /// As reporters wrote it before the format had a version.
    Joined(String),
    Nested(Vec<String>),
}

/// Nothing for other JSON that has a field called `results`.
pub(super) fn cases(text: &str) -> Result<Option<Vec<Case>>> {
    let document: Document = match serde_json::from_str(text) {
        Ok(document) => document,
        Err(error) if error.is_eof() => bail!(CUT_SHORT),
        Err(error) if claims_format(text) => bail!("it is not valid CTRF: {error}"),
        Err(_) => return Ok(None),
    };
    let mut cases = Vec::with_capacity(document.results.tests.len());
    let (mut last_file, mut suites) = (Arc::default(), Arc::<[String]>::default());
    for entry in document.results.tests {
        let names = match entry.suite {
            None => Vec::new(),
            Some(Suite::Joined(name)) => vec![suite_name(&name)],
            Some(Suite::Nested(names)) => names.iter().map(|name| suite_name(name)).collect(),
        };
        if *suites != *names {
            suites = names.into();
        }
        let mut case = Case {
            name: entry.name,
            file: shared(&mut last_file, &entry.file.unwrap_or_default()),
            suites: suites.clone(),
            outcome: match entry.status.as_str() {
                "passed" => Outcome::Passed,
                "failed" => Outcome::Failed,
                _ => Outcome::Skipped,
            },
            ..Case::default()
        };
        for text in entry.message.iter().chain(&entry.trace) {
            case.explain(text);
        }
        cases.push(case);
    }
    Ok(Some(cases))
}

/// Whether a document that could not be read as CTRF was meant to be that.
fn claims_format(text: &str) -> bool {
    #[derive(Deserialize)]
    struct Claim {
        results: ClaimedResults,
    }
    #[derive(Deserialize)]
    struct ClaimedResults {
        tool: Option<IgnoredAny>,
        tests: Option<IgnoredAny>,
    }
    let has_shape = |claim: Claim| claim.results.tool.is_some() && claim.results.tests.is_some();
    text.contains(r#""CTRF""#) || serde_json::from_str(text).is_ok_and(has_shape)
}
