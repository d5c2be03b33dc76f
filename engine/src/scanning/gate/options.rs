//! Whether anything in a project sets a build tag or a Cargo feature.

use std::collections::BTreeSet;

use goesred_rules::runs::RunFile;

use super::{Comparison, text};
use crate::documents::catalogue::BECAME_UNCOLLECTED;
use crate::documents::catalogue::weakening::NEW_CONDITION;
use crate::documents::evidence::{Finding, Level, Place};
use crate::documents::identity::mentions;
use crate::input::files::{self, CI_FOLDERS, Listings, Store};

/// With one of these, a command builds every feature of a crate.
const EVERY_FEATURE: [&str; 4] = ["all-features", "each-feature", "feature-powerset", "cargo hack"];

/// The finding about `test`, in the file at `path`, which now needs `option`.
pub(super) fn finding(
    comparison: &Comparison,
    path: &str,
    option: &str,
    test: &str,
    place: Place,
) -> Option<Finding> {
    let head = comparison.head;
    let is_feature = path.ends_with(".rs");
    let mut names = BTreeSet::from([option.to_owned()]);
    if is_feature {
        add_enabling_features(head, path, &mut names);
        if names.contains("default") {
            return None;
        }
    }
    let kind = if is_feature { "feature" } else { "build tag" };
    let message = format!("`{test}` is now built only with the {kind} `{option}`");
    let (mut has_runs, mut is_set) = (false, false);
    for other in command_files(head) {
        let text = text(head, &other);
        has_runs |= RunFile::read(&other, &text).is_ok_and(|file| !file.runs.is_empty());
        let is_named = names.iter().any(|name| mentions(&text, name).next().is_some());
        is_set |= match (is_feature, files::split(&other).1) {
            // Another crate of the workspace may ask for it.
            (true, "Cargo.toml") => text
                .lines()
                .any(|line| line.contains("features") && line.contains(&format!("\"{option}\""))),
            (true, _) => {
                EVERY_FEATURE.iter().any(|flag| text.contains(flag))
                    || is_named && (text.contains("features") || text.contains("-F"))
            }
            (false, _) => is_named && text.to_lowercase().contains("tags"),
        };
    }
    // A crate often makes a part optional, and with no command in sight nothing says how it is tested.
    if is_set || is_feature && !has_runs && is_optional_part(comparison, path, option) {
        return Some(NEW_CONDITION.finding(message, place));
    }
    // A command outside the repository may set it, so this is no proof.
    let finding =
        BECAME_UNCOLLECTED.finding(format!("{message}, which no script or CI job sets"), place);
    Some(Finding { level: Level::Warning, ..finding })
}

/// Whether a feature is more than a switch that this change made up: the base had it, it switches
/// something else on, or it is a dependency's.
fn is_optional_part(comparison: &Comparison, path: &str, feature: &str) -> bool {
    let declared = |store| features(store, path).remove(feature);
    let head = manifest(comparison.head, path);
    declared(comparison.base).is_some()
        || declared(comparison.head)
            .is_some_and(|enabled| enabled.as_array().is_some_and(|all| !all.is_empty()))
        || head.get("dependencies").is_some_and(|dependencies| dependencies.get(feature).is_some())
}

/// The manifest of the crate around `path`.
fn manifest(store: &dyn Store, path: &str) -> toml::Table {
    let bytes = files::ancestors(path)
        .find_map(|folder| store.read(&files::join(folder, "Cargo.toml")).ok());
    files::decode(&bytes.unwrap_or_default()).parse().unwrap_or_default()
}

fn features(store: &dyn Store, path: &str) -> toml::Table {
    match manifest(store, path).remove("features") {
        Some(toml::Value::Table(features)) => features,
        _ => toml::Table::new(),
    }
}

/// Adds the features of the crate around `path` that switch one of `names` on.
fn add_enabling_features(store: &dyn Store, path: &str, names: &mut BTreeSet<String>) {
    let features = &features(store, path);
    loop {
        let known = names.len();
        for (name, enabled) in features {
            let mut enabled =
                enabled.as_array().into_iter().flatten().filter_map(toml::Value::as_str);
            if enabled.any(|other| names.contains(other.split('/').next().unwrap_or(other))) {
                names.insert(name.clone());
            }
        }
        if names.len() == known {
            return;
        }
    }
}

/// The files that may hold a command or a build's settings.
fn command_files(store: &dyn Store) -> Vec<String> {
    let listings = Listings::new(store, &[]);
    let mut paths = Vec::new();
    for root in [""].iter().chain(CI_FOLDERS) {
        for (folder, listing) in listings.walk(root) {
            paths.extend(listing.files.iter().map(|name| files::join(&folder, name)));
        }
    }
    let is_other = |name: &str| {
        ["Cargo.toml", "Dockerfile", "Jenkinsfile", "Earthfile", "magefile", "mise.toml", "BUILD"]
            .iter()
            .any(|start| name.starts_with(start))
    };
    paths.retain(|path| RunFile::may_be_at(path) || is_other(files::split(path).1));
    paths
}
