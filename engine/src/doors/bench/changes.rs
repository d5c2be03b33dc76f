//! Scores the gate on changes: a tiny repository, and edits to it with their right answers.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::{Mismatch, Score};
use crate::Options;
use crate::documents::evidence::{Evidence, Finding, Level};
use crate::input::files::{Memory, Selection};
use crate::scanning::gate::Comparison;
use crate::scanning::scan::Scanner;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Change {
    answer: Answer,
    /// A rule that must be among the findings.
    rule: Option<String>,
    /// The guess that a finding of that rule must rest on.
    guess: Option<String>,
    edits: Vec<Edit>,
}

/// With no `old` it writes the whole file, and with no `new` it deletes the file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Edit {
    path: String,
    old: Option<String>,
    new: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Answer {
    /// It has an error or a warning.
    Fails,
    /// It has a finding.
    Shown,
    /// It has at most notes.
    Passes,
    /// It has no finding.
    Silent,
}

/// Judges each change to `files`, and adds the answers of the case `name` to `score`.
pub(super) fn score(
    score: &mut Score,
    name: &str,
    files: &BTreeMap<String, String>,
    changes: &BTreeMap<String, Change>,
    options: &Options,
) -> Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let base = tree(files.clone());
    let scanner = Scanner::for_tree(&base, options, None)?;
    for (title, change) in changes {
        let head = change
            .applied_to(files)
            .with_context(|| format!("in `{name}`, `{title}` cannot be made"))?;
        let comparison = Comparison {
            scanner: &scanner,
            base: &base,
            head: &tree(head),
            changed: &change.edits.iter().map(|edit| edit.path.clone()).collect(),
            selection: &Selection::whole(),
            with_digests: false,
        };
        let evidence = options.on_threads(|| comparison.run())??;
        score.answers += 1;
        if !change.is_answered_by(&evidence) {
            let rule = change.rule.as_ref().map(|rule| format!(": {rule}")).unwrap_or_default();
            let want = format!("{:?}{rule}", change.answer).to_lowercase();
            score.mismatches.push(Mismatch {
                case: name.to_owned(),
                subject: title.clone(),
                want,
                got: describe(&evidence),
            });
        }
    }
    Ok(())
}

fn tree(files: BTreeMap<String, String>) -> Memory {
    Memory(files.into_iter().map(|(path, text)| (path, text.into_bytes())).collect())
}

impl Change {
    fn applied_to(&self, files: &BTreeMap<String, String>) -> Result<BTreeMap<String, String>> {
        let mut files = files.clone();
        for Edit { path, old, new } in &self.edits {
            match (files.remove(path).unwrap_or_default(), old, new) {
                (_, _, None) => {}
                (_, None, Some(new)) => _ = files.insert(path.clone(), new.clone()),
                (text, Some(old), Some(new)) => {
                    ensure!(text.contains(old), "`{path}` does not hold {old:?}");
                    files.insert(path.clone(), text.replace(old, new));
                }
            }
        }
        Ok(files)
    }

    fn is_answered_by(&self, evidence: &Evidence) -> bool {
        let fails = evidence.standing_findings().any(|(_, it)| it.level > Level::Note);
        let is_read = !evidence.unread.iter().any(|it| it.may_hold_tests);
        let is_shown = evidence.findings().next().is_some();
        let is_wanted = |finding: &Finding| {
            self.rule.as_ref() == Some(&finding.rule)
                && self
                    .guess
                    .as_ref()
                    .is_none_or(|guess| finding.message.ends_with(&format!("({guess})")))
        };
        let has_rule = self.rule.is_none() || evidence.findings().any(|(_, it)| is_wanted(it));
        has_rule
            && match self.answer {
                Answer::Fails => fails,
                Answer::Shown => is_shown,
                Answer::Passes => is_read && !fails,
                Answer::Silent => is_read && !is_shown,
            }
    }
}

fn describe(evidence: &Evidence) -> String {
    let found = evidence.findings().map(|(_, it)| format!("{}[{}]", it.level, it.rule));
    let found: BTreeSet<String> =
        found.chain(evidence.unread.iter().map(|it| format!("{} unread", it.path))).collect();
    if found.is_empty() { "nothing".to_owned() } else { Vec::from_iter(found).join(", ") }
}
