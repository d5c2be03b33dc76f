//! Reads stored evidence, in any of its three forms.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::documents::compliance::{self, Checks, Statement};
use crate::documents::document;
use crate::documents::evidence::{self, Evidence, Tool};
use crate::input::git;

/// The one release whose evidence names no tool.
const FIRST_RELEASE: &str = "0.1.0";

pub(crate) struct Stored {
    pub evidence: Evidence,
    /// The documents of `check` list no tests.
    pub(super) has_tests: bool,
    /// Whether each `assessment` is the strict one.
    pub(super) is_strict: bool,
    /// Whether it is a statement whose subject is not what was checked.
    pub(super) has_false_subject: bool,
    /// Whether it holds a field that the first release never wrote.
    has_later_fields: bool,
}

impl Stored {
    pub fn read(path: &Path) -> Result<Stored> {
        let read = || Stored::parse(&document::text(File::open(path)?)?);
        read().with_context(|| format!("cannot verify `{}`", path.display()))
    }

    fn parse(text: &str) -> Result<Stored> {
        #[derive(Deserialize)]
        struct Header {
            #[serde(default, rename = "_type")]
            kind: String,
            #[serde(default)]
            schema: String,
        }
        let header: Header = serde_json::from_str(text).context("it is not a JSON object")?;
        let stored = if header.kind == compliance::STATEMENT_TYPE {
            let foreign = "it is not a statement that this release of `goesred check` reads";
            let statement: Statement = serde_json::from_str(text).context(foreign)?;
            ensure!(statement.is_of_this_format(), foreign);
            let has_false_subject = !statement.is_about_its_predicate();
            let stored = Stored::of_checks(statement.predicate);
            Stored { has_false_subject, has_later_fields: true, ..stored }
        } else if header.schema.starts_with("goesred.check/") {
            Stored::of_checks(document::parse(text, compliance::SCHEMA)?)
        } else {
            Stored::of(document::parse(text, evidence::SCHEMA)?)
        };

        let Evidence { change, commit, .. } = &stored.evidence;
        ensure!(change.is_none(), "it is about a change; verify that of a whole scan");
        if let Some(commit) = commit {
            ensure!(git::is_full_name(commit), "its `commit` is `{commit}`, which is no commit");
        }
        let release = stored.release();
        let number = numbers(release).with_context(|| format!("`{release}` is no release"))?;
        ensure!(
            Some(number) <= numbers(&Tool::current().version),
            "it was made by the newer release {release}; upgrade goesred"
        );
        Ok(stored)
    }

    pub fn of(evidence: Evidence) -> Stored {
        let has_later_fields = evidence.tool.is_some()
            || evidence.commit.is_some()
            || evidence.results.is_some()
            || evidence.configuration.is_some()
            || evidence.checks.iter().any(|check| check.version > 1);
        Stored {
            evidence,
            has_tests: true,
            is_strict: false,
            has_false_subject: false,
            has_later_fields,
        }
    }

    fn of_checks(checks: Checks) -> Stored {
        let is_strict = checks.strict;
        Stored { has_tests: false, is_strict, ..Stored::of(checks.into_evidence()) }
    }

    /// The release that it says it was made by.
    pub(super) fn release(&self) -> &str {
        self.evidence.tool.as_ref().map_or(FIRST_RELEASE, |tool| &tool.version)
    }

    pub(super) fn is_of_first_release(&self) -> bool {
        !self.has_later_fields
    }

    /// Whether a release that judged tests differently made it. To claim the first release is not
    /// enough, or removing `tool` would excuse any edit.
    pub fn is_of_earlier_release(&self) -> bool {
        let own = numbers(self.release());
        self.is_of_first_release()
            || numbers(FIRST_RELEASE) < own && own < numbers(&Tool::current().version)
    }
}

fn numbers(release: &str) -> Option<Vec<u64>> {
    release.split('.').map(|number| number.parse().ok()).collect()
}
