//! A repository's tests by the package that holds them.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::documents::evidence::{Evidence, Verdict};
use crate::input::files::{self, PROJECT_MARKERS};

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
    let is_manifest = |name: &str| {
        PROJECT_MARKERS.contains(&name) || name.ends_with(".csproj") || name.ends_with(".gemspec")
    };
    let inputs = evidence.inventory.iter().map(|entry| files::split(&entry.path));
    let tops: BTreeSet<&str> = inputs.filter(|it| is_manifest(it.1)).map(|it| it.0).collect();
    let mut packages: BTreeMap<&str, Package> = BTreeMap::new();
    for file in evidence.files.iter().filter(|file| !file.tests.is_empty()) {
        let mut top = files::split(&file.path).0;
        while !top.is_empty() && !tops.contains(top) {
            top = files::split(top).0;
        }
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
