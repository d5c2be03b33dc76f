//! The packages that have source and no test, which no list of tests can show.

use std::collections::{BTreeMap, BTreeSet};

use goesred_grammars::Language;
use goesred_rules::{is_configuration, is_fixture, suggests_test_support};

use super::assessment::{is_other_source, is_other_test, is_unrecognised};
use crate::documents::evidence::{File, Unread, UntestedPackage};
use crate::input::files::{self, Packages, Selection};

/// `selected` are the project's own paths. Those of `judged` and `unread` are as they are reported.
pub(super) fn packages(
    selected: &[String],
    judged: &[File],
    unread: &[Unread],
    selection: &Selection,
) -> Vec<UntestedPackage> {
    let paths: Vec<String> = selected.iter().map(|path| selection.report(path)).collect();
    let packages = Packages::among(paths.iter().map(String::as_str));
    if paths.iter().all(|path| packages.of(path).is_empty()) {
        return Vec::new();
    }
    let with_tests = judged.iter().filter(|file| !file.tests.is_empty() || is_unrecognised(file));
    let hidden = unread.iter().filter(|file| file.may_hold_tests).map(|file| &file.path);
    let foreign = paths.iter().filter(|path| is_other_test(path));
    let holders = with_tests.map(|file| &file.path).chain(hidden).chain(foreign);
    let tested: BTreeSet<&str> = holders.map(|path| packages.of(path)).collect();
    let tested_apart: BTreeSet<&str> =
        tested.iter().filter_map(|folder| subject_of(folder)).collect();

    let mut sources: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for path in &paths {
        let package = packages.of(path);
        let is_tested = tested.contains(package) || tested_apart.contains(files::split(package).1);
        if !is_tested && is_own_source(path) {
            sources.entry(package).or_default().push(path);
        }
    }
    let mut untested = Vec::new();
    for (folder, paths) in sources {
        let languages: BTreeSet<&str> =
            paths.iter().filter_map(|path| Language::of_path(path)).map(Language::name).collect();
        untested.push(UntestedPackage {
            path: if folder.is_empty() { "." } else { folder }.to_owned(),
            source_files: paths.len(),
            languages: languages.into_iter().map(String::from).collect(),
        });
    }
    untested
}

/// `Shop`, for a package of tests in a folder such as `tests/Shop.Tests` or `shop-test`.
fn subject_of(folder: &str) -> Option<&str> {
    let (subject, ending) = files::split(folder).1.rsplit_once(['.', '-', '_'])?;
    suggests_test_support(ending).then_some(subject)
}

/// A package's settings, and what only serves tests, are no source that lacks tests.
fn is_own_source(path: &str) -> bool {
    let name = files::split(path).1;
    let is_settings = name.starts_with('.')
        || name.contains(".config.")
        || name == "setup.py"
        || is_configuration(name);
    (Language::of_path(path).is_some() || is_other_source(path))
        && !is_settings
        && !is_fixture(path)
        && !suggests_test_support(path)
}
