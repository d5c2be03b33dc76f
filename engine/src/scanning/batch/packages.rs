//! A repository's tests by the package that holds them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::documents::evidence::{Evidence, Verdict};
use crate::input::files::Packages;

/// A folder with a manifest, and the tests that are in no package below it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Package {
    /// Its folder; `.` for the top.
    pub path: String,
    /// The number of its tests.
    pub tests: usize,
    /// The number of its checked tests.
    pub checked: usize,
    /// Whether fewer of them are checked than the threshold demands.
    pub only_looks_tested: bool,
}

/// The packages that have tests, by path. There are none if all tests are in the top one.
pub(super) fn of(evidence: &Evidence) -> Vec<Package> {
    let tops = Packages::among(evidence.inventory.iter().map(|entry| entry.path.as_str()));
    let mut packages: BTreeMap<&str, Package> = BTreeMap::new();
    for file in evidence.files.iter().filter(|file| !file.tests.is_empty()) {
        let top = tops.of(&file.path);
        let package = packages.entry(top).or_default();
        package.path = if top.is_empty() { "." } else { top }.to_owned();
        package.tests += file.tests.len();
        package.checked += file.tests.iter().filter(|it| it.verdict == Verdict::Checked).count();
    }
    if packages.keys().all(|top| top.is_empty()) {
        Vec::new()
    } else {
        packages.into_values().collect()
    }
}
