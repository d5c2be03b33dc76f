//! What a change did to `package.json` scripts and to Cargo's test targets.

use goesred_rules::{is_fixture, test_script};

use super::{Comparison, entry, text};
use crate::documents::catalogue::{NEW_TEST_BINARY, SCRIPT_BECAME_PLACEHOLDER};
use crate::documents::evidence::{File, Finding, Place};
use crate::input::files::{self, Store};

pub(super) fn compare(comparison: &Comparison, changed: &[String], judged: &mut Vec<File>) {
    let Comparison { base, head, scanner, .. } = comparison;
    let own = changed.iter().filter(|path| !is_fixture(path) && !scanner.config.excludes(path));
    let own: Vec<&String> = own.collect();
    // A binary that is only renamed adds nothing to the build.
    let mut removed: Vec<&str> =
        own.iter().filter_map(|path| only_in(*base, *head, path)).collect();
    for path in own {
        let mut findings = match files::split(path).1 {
            "package.json" => Vec::from_iter(script(&text(*base, path), &text(*head, path))),
            "Cargo.toml" => declared_targets(&text(*base, path), &text(*head, path)),
            _ => Vec::new(),
        };
        if let Some(package) = only_in(*head, *base, path) {
            match removed.iter().position(|it| *it == package) {
                Some(renamed) => _ = removed.remove(renamed),
                None => findings.push(new_binary(path, 1, &text(*head, path))),
            }
        }
        if !findings.is_empty() {
            entry(judged, path).findings.extend(findings);
        }
    }
}

fn script(before: &str, after: &str) -> Option<Finding> {
    let (old, _) = test_script(before).filter(|(_, is_real)| *is_real)?;
    let (new, _) = test_script(after).filter(|(_, is_real)| !is_real)?;
    let lines: Vec<&str> = after.lines().collect();
    let place =
        Place::of_line(crate::scanning::scan::script_line(after), &lines, "this runs no tests");
    let message = format!("`scripts.test` was `{old}`, and is now the placeholder `{new}`");
    Some(SCRIPT_BECAME_PLACEHOLDER.finding(message, place))
}

/// The folder of the package for which Cargo builds `path` as a test binary, in `tree` alone.
fn only_in<'p>(tree: &dyn Store, other: &dyn Store, path: &'p str) -> Option<&'p str> {
    let (folder, name) = files::split(path);
    let holder =
        [folder, files::split(folder).0].into_iter().take(if name == "main.rs" { 2 } else { 1 });
    let package = holder.map(files::split).find(|(_, name)| *name == "tests")?.0;
    if !name.ends_with(".rs") || other.open(path).is_ok() || tree.open(path).is_err() {
        return None;
    }
    let manifest: toml::Table = text(tree, &files::join(package, "Cargo.toml")).parse().ok()?;
    let discovers = manifest.get("package")?.get("autotests").and_then(toml::Value::as_bool);
    (discovers != Some(false)).then_some(package)
}

/// The `[[test]]` targets that were added, apart from those that Cargo would find unasked.
fn declared_targets(before: &str, after: &str) -> Vec<Finding> {
    let names = |manifest: &str| -> Option<Vec<String>> {
        let manifest: toml::Table = manifest.parse().ok()?;
        let discovers = manifest.get("package")?.get("autotests").and_then(toml::Value::as_bool);
        let is_unasked = |target: &&toml::Value| {
            let path = target.get("path").and_then(toml::Value::as_str);
            discovers != Some(false) && path.is_none_or(|it| files::split(it).0 == "tests")
        };
        let targets = manifest.get("test")?.as_array()?.iter().filter(|it| !is_unasked(it));
        Some(targets.filter_map(|it| Some(it.get("name")?.as_str()?.to_owned())).collect())
    };
    let (old, new) = (names(before).unwrap_or_default(), names(after).unwrap_or_default());
    let added =
        new.iter().filter(|name| !old.contains(name)).take(new.len().saturating_sub(old.len()));
    let findings = added.map(|name| {
        let line = after.lines().position(|line| line.contains(&format!("\"{name}\"")));
        new_binary(name, line.unwrap_or_default() as u32 + 1, after)
    });
    findings.collect()
}

fn new_binary(name: &str, line: u32, text: &str) -> Finding {
    let place =
        Place::of_line(line, &text.lines().collect::<Vec<_>>(), "linked as a program of its own");
    NEW_TEST_BINARY.finding(format!("`{name}` is a new integration-test binary"), place)
}
