//! The findings that a team has chosen to live with.
//!
//! It lists tests by identity and holds no line numbers. Each listed finding excuses one finding
//! of its rule in its test, and no more.

use std::collections::BTreeMap;
use std::io::{self, Read};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::documents::document;
use crate::documents::evidence::{File, Finding, Suppressed, SuppressedBy};
use crate::documents::identity::{self, Identity};

pub(crate) const FILE: &str = "goesred-baseline.json";
const SCHEMA: &str = "goesred.baseline/1";

/// The findings that do not fail a scan.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Baseline {
    /// The format's name and version: `goesred.baseline/1`.
    schema: String,
    /// Each test or file with findings, by path and then in source order.
    entries: Vec<Entry>,
}

/// A test or a file, with its findings.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Entry {
    /// The file's path from the project's root.
    path: String,
    /// The classes, modules or suites that the test is written in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    suites: Vec<String>,
    /// The test's name. An entry without one is about the file itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    test: Option<String>,
    /// A digest of its code, by which it is recognised under another name.
    body: String,
    /// Its findings.
    findings: Vec<Excused>,
}

/// One finding.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Excused {
    /// Its rule.
    rule: String,
    /// A digest of the text of its line.
    code: String,
}

/// Gives the text of a file of the project.
type Texts<'a> = &'a dyn Fn(&str) -> String;

impl Baseline {
    /// Reads the baseline called `name`. It is nothing if there is no such file.
    pub fn load(name: &str, opened: io::Result<impl Read>) -> Result<Option<Baseline>, Error> {
        if opened.as_ref().is_err_and(|cause| cause.kind() == io::ErrorKind::NotFound) {
            return Ok(None);
        }
        let baseline = opened.map_err(Into::into).and_then(|it| document::read(it, SCHEMA));
        baseline.map(Some).map_err(|cause| Error::Configuration {
            file: name.to_owned(),
            cause: format!("{cause:#}; `goesred --write-baseline` writes it anew"),
        })
    }

    /// The baseline that excuses every finding of `files` that no comment does.
    pub fn of(files: &[File], text: Texts) -> Baseline {
        let mut entries = Vec::new();
        for file in files.iter().filter(|file| has_findings(file)) {
            let text = text(&file.path);
            let tests = Identity::of_tests(file, &text).into_iter().zip(&file.tests);
            let tests = tests.map(|(identity, test)| (identity, true, &test.findings));
            let own = (Identity::of_file(&file.path, &text), false, &file.findings);
            for (identity, is_test, findings) in [own].into_iter().chain(tests) {
                let standing = findings.iter().filter(|it| it.suppressed.is_none());
                let findings =
                    standing.map(Finding::mark).map(|(rule, code)| Excused { rule, code });
                let Identity { path, suites, name, body, .. } = identity;
                let (test, findings) = (is_test.then_some(name), findings.collect());
                entries.push(Entry { path, suites, test, body, findings });
            }
        }
        entries.retain(|entry| !entry.findings.is_empty());
        Baseline { schema: SCHEMA.to_owned(), entries }
    }

    /// How many findings it lists for the files that `is_wanted` accepts.
    pub fn count_findings_in(&self, is_wanted: impl Fn(&str) -> bool) -> usize {
        self.entries
            .iter()
            .filter(|entry| is_wanted(&entry.path))
            .map(|entry| entry.findings.len())
            .sum()
    }

    /// Marks the findings that are excused. `is_elsewhere` says that a file exists but was not
    /// scanned: its entries are still its own, and must not excuse a copy.
    pub fn apply(&self, files: &mut [File], text: Texts, is_elsewhere: &dyn Fn(&str) -> bool) {
        let listed: BTreeMap<&str, bool> =
            self.entries.iter().map(|it| (it.path.as_str(), is_elsewhere(&it.path))).collect();
        let entries = self.entries.iter().filter(|entry| !listed[entry.path.as_str()]);
        let (of_tests, of_files): (Vec<_>, Vec<_>) = entries.partition(|it| it.test.is_some());
        let (mut tests, mut whole_files) = (Vec::new(), Vec::new());
        // A test that was mended takes part too, and so uses up its entry.
        for file in files.iter_mut().filter(|it| has_findings(it) || listed.contains_key(&*it.path))
        {
            let text = text(&file.path);
            let identities = Identity::of_tests(file, &text);
            whole_files.push((Identity::of_file(&file.path, &text), &mut file.findings));
            tests.extend(
                identities.into_iter().zip(file.tests.iter_mut().map(|it| &mut it.findings)),
            );
        }
        excuse(&of_tests, tests);
        excuse(&of_files, whole_files);
    }
}

fn has_findings(file: &File) -> bool {
    !file.findings.is_empty() || file.tests.iter().any(|test| !test.findings.is_empty())
}

fn excuse(entries: &[&Entry], present: Vec<(Identity, &mut Vec<Finding>)>) {
    let before = entries.iter().map(|entry| Identity {
        suites: entry.suites.clone(),
        body: entry.body.clone(),
        name: entry.test.as_deref().unwrap_or(crate::input::files::split(&entry.path).1).to_owned(),
        path: entry.path.clone(),
        code: String::new(),
    });
    let (after, findings): (Vec<_>, Vec<_>) = present.into_iter().unzip();
    let earlier = identity::pair(&before.collect::<Vec<_>>(), &after);
    for (findings, index) in findings.into_iter().zip(earlier) {
        let excused = index.iter().flat_map(|index| &entries[*index].findings);
        let excused: Vec<_> = excused.map(|it| (it.rule.clone(), it.code.clone())).collect();
        let mut standing: Vec<_> =
            findings.iter_mut().filter(|it| it.suppressed.is_none()).collect();
        // Notes are seldom listed, so one must not use up the entry of an error whose line was edited.
        standing.sort_by_key(|finding| std::cmp::Reverse(finding.level));
        let marks: Vec<_> = standing.iter().map(|it| it.mark()).collect();
        for (finding, is_known) in standing.into_iter().zip(identity::are_known(&excused, &marks)) {
            finding.suppressed =
                is_known.then_some(Suppressed { by: SuppressedBy::Baseline, reason: None });
        }
    }
}
