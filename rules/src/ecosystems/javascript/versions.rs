//! Which major version of a dependency a package gets.

use regex::Regex;
use serde_json::Value;

use crate::model::paths;
use crate::resolve::Context;

/// A catalogue stands last, since a lock file knows better.
const LOCKS: &[&str] =
    &["pnpm-lock.yaml", "package-lock.json", "yarn.lock", "bun.lock", "pnpm-workspace.yaml"];

/// By the manifest of the package in `folder`, or by a lock file where that says `catalog:` or `latest`.
pub(super) fn major(
    context: &Context,
    folder: &str,
    manifest: &Value,
    dependency: &str,
) -> Option<u32> {
    let range = ["devDependencies", "dependencies"]
        .iter()
        .find_map(|section| manifest[section][dependency].as_str())?;
    let spelled = range.trim_start_matches(['^', '~', '>', '=']).split('.').next()?;
    if let Ok(major) = spelled.parse() {
        return Some(major);
    }
    let name = regex::escape(dependency);
    let entries = [
        format!(r#"[\s"'/]{name}@(?:npm:)?(\d+)\."#),
        format!(r#""node_modules/{name}": \{{\s*"version": "(\d+)\."#),
        format!(r#"(?m)^"?{name}@.*:\s+version:? "?(\d+)\."#),
        format!(r#"(?m)^\s+{name}: ["'^~]*(\d+)\."#),
    ];
    let manifest_path = paths::join(folder, "package.json");
    let locks = paths::ancestors(&manifest_path)
        .flat_map(|folder| LOCKS.iter().map(move |name| paths::join(folder, name)));
    let text = locks
        .filter(|path| context.project.has_file(path))
        .find_map(|path| context.project.text(&path))?;
    entries.iter().find_map(|entry| Regex::new(entry).ok()?.captures(&text)?[1].parse().ok())
}
