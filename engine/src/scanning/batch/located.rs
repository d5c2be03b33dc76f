//! A finding as a repository's line holds it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::documents::evidence::{File, Finding, Level, Test};

/// A finding, in brief.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Located {
    /// Its file.
    pub path: String,
    /// Its line, from 1.
    pub line: u32,
    /// The suites and the name of its test, unless it is about its file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub test: Vec<String>,
    /// Its rule.
    pub rule: String,
    /// How much it matters.
    pub level: Level,
    /// What is wrong.
    pub message: String,
    /// The text of its line.
    pub snippet: String,
    /// The next few lines of its statement, indented from the first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub further_lines: Vec<String>,
    /// What causes it, such as the `return` before a check.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// Why it is suppressed, if it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// The line that causes a finding.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Cause {
    /// Its number, from 1.
    pub line: u32,
    /// A few words about it.
    pub label: String,
    /// Its text.
    pub snippet: String,
}

impl Located {
    pub(super) fn of(file: &File, test: Option<&Test>, finding: &Finding) -> Located {
        let first = &finding.place.snippet;
        let indentation = &first[..first.len() - first.trim_start().len()];
        let further_lines = finding.place.further_lines.iter();
        let further_lines =
            further_lines.map(|line| line.strip_prefix(indentation).unwrap_or(line).to_owned());
        let cause = finding.cause.as_ref().map(|place| Cause {
            line: place.line,
            label: place.label.clone(),
            snippet: place.snippet.trim().to_owned(),
        });
        let reason = finding.suppressed.as_ref().map(|suppressed| {
            suppressed.reason.clone().unwrap_or_else(|| "it is in the baseline".to_owned())
        });
        Located {
            path: file.path.clone(),
            line: finding.place.line,
            test: test
                .iter()
                .flat_map(|test| test.suites.iter().chain([&test.name]))
                .cloned()
                .collect(),
            further_lines: further_lines.collect(),
            rule: finding.rule.clone(),
            level: finding.level,
            message: finding.message.clone(),
            snippet: finding.place.snippet.trim().to_owned(),
            cause,
            reason,
        }
    }
}
