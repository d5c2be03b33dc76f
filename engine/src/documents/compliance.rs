//! The documents of `goesred check`: the evidence without its tests, plain or as a statement.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::documents::evidence::{Check, Evidence, InventoryEntry, Results, Tool, Unread};

pub(crate) const SCHEMA: &str = "goesred.check/1";
pub(crate) const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";
const PREDICATE_TYPE: &str = "urn:goesred:check:1";

/// The compliance checks of a repository, without its tests.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Checks {
    /// The format's name and version: `goesred.check/1`.
    schema: String,
    /// What made it. A document of release 0.1.0 does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tool: Option<Tool>,
    /// With `commit`, the URL that the repository was cloned from, without any password.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    repository: Option<String>,
    /// The commit whose files were read. There is none for files that were read from disk.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// The text of the configuration that was given in place of the project's `goesred.toml`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    configuration: Option<String>,
    /// The same digest as in the evidence of a scan.
    inventory_digest: String,
    /// Whether `--strict` was given, so that each `assessment` is the strict one.
    pub strict: bool,
    /// The checks.
    pub checks: Vec<Check>,
    /// What could not be read.
    pub unread: Vec<Unread>,
    /// Every file that the result depends on, for `goesred verify`.
    inventory: Vec<InventoryEntry>,
    /// Whether only the files of a given inventory were read.
    from_inventory: bool,
    /// The files of that inventory whose bytes were not needed. Their names may have been.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    also_listed: Vec<String>,
    /// The reports of a run that were set beside the tests.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    results: Option<Results>,
}

impl Checks {
    pub fn of(mut evidence: Evidence, strict: bool) -> Checks {
        if strict {
            make_strict(&mut evidence.checks);
        }
        Checks {
            schema: SCHEMA.to_owned(),
            tool: evidence.tool,
            repository: evidence.repository,
            commit: evidence.commit,
            configuration: evidence.configuration,
            inventory_digest: evidence.inventory_digest,
            strict,
            checks: evidence.checks,
            unread: evidence.unread,
            inventory: evidence.inventory,
            from_inventory: evidence.from_inventory,
            also_listed: evidence.also_listed,
            results: evidence.results,
        }
    }

    /// The evidence that it was made from, less the tests.
    pub fn into_evidence(self) -> Evidence {
        Evidence {
            tool: self.tool,
            repository: self.repository,
            commit: self.commit,
            configuration: self.configuration,
            inventory_digest: self.inventory_digest,
            checks: self.checks,
            unread: self.unread,
            inventory: self.inventory,
            from_inventory: self.from_inventory,
            also_listed: self.also_listed,
            results: self.results,
            ..Evidence::blank()
        }
    }

    /// What identifies the scanned files, by in-toto's names for digests.
    fn digests(&self) -> BTreeMap<String, String> {
        let sha256 = self.inventory_digest.trim_start_matches("sha256:").to_owned();
        let commit = self.commit.clone().map(|commit| ("gitCommit".to_owned(), commit));
        commit.into_iter().chain([("sha256".to_owned(), sha256)]).collect()
    }
}

pub(crate) fn make_strict(checks: &mut [Check]) {
    checks.iter_mut().for_each(|check| check.assessment = check.strict_assessment);
}

/// An in-toto Statement. It is not signed: goesred holds no keys.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Statement {
    #[serde(rename = "_type")]
    kind: String,
    subject: Vec<Resource>,
    predicate_type: String,
    pub predicate: Checks,
}

#[derive(Serialize, Deserialize)]
struct Resource {
    name: String,
    digest: BTreeMap<String, String>,
}

impl Statement {
    /// `folder` names the subject if the repository has no URL.
    pub fn of(checks: Checks, folder: &str) -> Statement {
        let name = checks.repository.as_deref().unwrap_or(folder).to_owned();
        Statement {
            kind: STATEMENT_TYPE.to_owned(),
            subject: vec![Resource { name, digest: checks.digests() }],
            predicate_type: PREDICATE_TYPE.to_owned(),
            predicate: checks,
        }
    }

    pub fn is_of_this_format(&self) -> bool {
        self.predicate_type == PREDICATE_TYPE && self.predicate.schema == SCHEMA
    }

    /// Whether its subject is the files that were checked, and nothing else.
    pub fn is_about_its_predicate(&self) -> bool {
        matches!(&self.subject[..], [only] if only.digest == self.predicate.digests())
    }
}
