//! What `phpunit.xml` and `composer.json` say about which tests run.

use crate::model::{Status, paths};
use crate::resolve::Context;

/// Why a file is never loaded: no configuration above it takes a file of its name.
pub(super) fn exclusion(context: &Context, path: &str) -> Option<Status> {
    if path.ends_with("Test.php") {
        return None;
    }
    let configurations = paths::ancestors(path).flat_map(|folder| {
        let names = context.project.files_in(folder).unwrap_or_default().iter();
        let names = names.filter(|name| name.starts_with("phpunit") && name.contains(".xml"));
        names.filter_map(move |name| context.project.text(&paths::join(folder, name)))
    });
    let mut configurations = configurations.peekable();
    let is_configured = configurations.peek().is_some();
    let is_input = paths::folder_names(path).any(|name| name.to_lowercase().contains("fixture"));
    if !is_configured || configurations.any(|text| may_load(&text, path)) {
        return None;
    }
    let reason =
        "its file's name does not end in `Test.php`, or in another suffix of `phpunit.xml`";
    let is_base =
        ["TestCase", "Base", "Abstract"].iter().any(|part| paths::name(path).contains(part));
    Some(if is_input || is_base { Status::opted_out(reason) } else { Status::missed(reason) })
}

fn may_load(configuration: &str, path: &str) -> bool {
    let Ok(document) = roxmltree::Document::parse(configuration) else { return true };
    let suites = document.descendants().filter(|node| node.has_tag_name("testsuite"));
    let mut entries =
        suites.flat_map(|suite| suite.children()).filter(|it| it.is_element()).peekable();
    entries.peek().is_none()
        || entries.any(|entry| match entry.attribute("suffix") {
            Some(suffix) => path.ends_with(suffix),
            None => entry.text().is_some_and(|file| paths::name(file.trim()) == paths::name(path)),
        })
}

/// Whether every version of PHPUnit that the project allows is 12 or later.
pub(super) fn ignores_docblocks(context: &Context, path: &str) -> bool {
    struct Ignores(bool);
    let Some(folder) = context.nearest_with(path, "composer.json") else { return false };
    let read = || {
        let text = context.project.text(&paths::join(folder, "composer.json"))?;
        let manifest: serde_json::Value = serde_json::from_str(&text).ok()?;
        let allowed = manifest["require-dev"]["phpunit/phpunit"].as_str()?;
        let major = |range: &str| {
            range
                .trim_start_matches(['^', '~', '>', '=', ' '])
                .split('.')
                .next()?
                .trim()
                .parse::<u32>()
                .ok()
        };
        Some(allowed.split('|').filter(|it| !it.is_empty()).all(|it| major(it) >= Some(12)))
    };
    context.memo(folder, || Ignores(read() == Some(true))).0
}
