//! Which files of tests a changed helper, fixture, data file or setting may reach.
//!
//! It goes by the names that files mention. Too wide a guess costs time, and accuses nobody.

use std::collections::BTreeSet;

use goesred_grammars::Language;
use goesred_rules::{suggests_test_support, tampering};
use rayon::prelude::*;

use super::versions::{Part, Versions, is_runner_setting, only_adds, tests_in, text};
use crate::documents::evidence::{Evidence, Test};
use crate::documents::identity::{mentions, squeezed};
use crate::input::files::{self, Listings, PROJECT_MARKERS, Store};
use crate::running::probe::is_same_language;
use crate::scanning::gate::Change;

/// The files in which a test may have a new form though its own code is as it was.
pub(super) fn test_files(
    change: &Change,
    versions: &Versions,
    scans: [&Evidence; 2],
) -> BTreeSet<String> {
    let (mut reshaped, mut supports) = (BTreeSet::new(), Vec::new());
    for path in versions.forms() {
        let texts = [change.base(), change.head()].map(|store| text(store, path));
        let tests = scans.map(|evidence| tests_in(evidence, path));
        let [old, new] =
            [0, 1].map(|age| outside_tests(texts[age].as_deref().unwrap_or_default(), tests[age]));
        let has_tests = tests.iter().any(|tests| !tests.is_empty());
        match &versions.parts[path] {
            Part::Mixed(_) if files::split(path).1 == "Cargo.toml" => {}
            Part::Mixed(_) if Language::of_path(path).is_none() => supports.push(path.to_owned()),
            Part::Mixed(spliced) if spliced.forms[0] != spliced.forms[1] => {
                _ = reshaped.insert(path.to_owned())
            }
            Part::Form if has_tests && squeezed(&old) != squeezed(&new) => {
                reshaped.insert(path.to_owned());
                let sets_up_its_package =
                    new.contains("func TestMain(") || new.contains("func init(");
                supports.extend(
                    (!only_adds(&old, &new) || sets_up_its_package).then(|| path.to_owned()),
                );
            }
            // A new helper or data file is used only by tests that changed to use it.
            Part::Form
                if !has_tests
                    && (texts[0].is_some() || is_loaded_unasked(path) || path.ends_with(".go")) =>
            {
                supports.push(path.to_owned());
            }
            _ => {}
        }
    }
    if !supports.is_empty() {
        reshaped.extend(Users::of(change.head(), scans[1]).of_all(supports));
    }
    reshaped
}

fn outside_tests(text: &str, tests: &[Test]) -> String {
    let mut lines: Vec<&str> = text.lines().collect();
    for test in tests {
        lines.get_mut(test.line as usize - 1..test.end_line as usize).unwrap_or_default().fill("");
    }
    lines.join("\n")
}

fn is_loaded_unasked(path: &str) -> bool {
    let name = files::split(path).1;
    is_runner_setting(path)
        || PROJECT_MARKERS.contains(&name)
        || tampering::sets_up_tests(path) && name != "__init__.py"
}

/// The test code of today's tree.
struct Users<'a> {
    store: &'a dyn Store,
    evidence: &'a Evidence,
    /// Each file's path and text.
    sources: Vec<(String, String)>,
}

impl<'a> Users<'a> {
    fn of(store: &'a dyn Store, evidence: &'a Evidence) -> Users<'a> {
        let listings = Listings::new(store, &[]);
        let mut paths = Vec::new();
        for (folder, listing) in listings.walk("") {
            paths.extend(listing.files.iter().map(|name| files::join(&folder, name)));
        }
        paths.retain(|path| {
            Language::of_path(path).is_some() && suggests_test_support(path)
                || !tests_in(evidence, path).is_empty()
        });
        let sources =
            paths.into_par_iter().filter_map(|path| text(store, &path).map(|text| (path, text)));
        Users { store, evidence, sources: sources.collect() }
    }

    /// The files of tests that `pending` reach, through other helpers too.
    fn of_all(&self, mut pending: Vec<String>) -> BTreeSet<String> {
        let mut reached: BTreeSet<String> = pending.iter().cloned().collect();
        while let Some(path) = pending.pop() {
            for user in self.of_one(&path) {
                if reached.insert(user.to_owned()) && !self.has_tests(user) {
                    pending.push(user.to_owned());
                }
            }
        }
        reached.retain(|path| self.has_tests(path));
        reached
    }

    fn of_one(&self, path: &str) -> Vec<&str> {
        let (folder, name) = files::split(path);
        if name == "conftest.py" {
            return self.within(folder, path);
        }
        if is_loaded_unasked(path) {
            let is_package = |folder: &&str| {
                PROJECT_MARKERS
                    .iter()
                    .any(|marker| self.store.open(&files::join(folder, marker)).is_ok())
            };
            return self.within(files::ancestors(path).find(is_package).unwrap_or_default(), path);
        }
        let stem = name.split('.').find(|part| !part.is_empty()).unwrap_or(name);
        let stem = if matches!(stem, "index" | "mod" | "__init__") {
            files::split(folder).1
        } else {
            stem
        };
        let is_code = Language::of_path(path).is_some();
        let is_user = |(other, text): &&(String, String)| {
            let (other_folder, other_name) = files::split(other);
            // Go's files share their package, and a snapshot is named for its test's file.
            let is_implied = match is_code {
                true => path.ends_with(".go") && other_folder == folder,
                false => {
                    other_name.split('.').next() == Some(stem)
                        && files::is_within(path, other_folder)
                }
            };
            other != path
                && fits(path, other)
                && (can_mount(other, path) || text.contains(&format!("{name}\"")))
                && (is_implied || mentions(text, stem).next().is_some())
        };
        let users: Vec<&str> =
            self.sources.par_iter().filter(is_user).map(|(other, _)| other.as_str()).collect();
        if !users.is_empty() || self.has_tests(path) {
            return users;
        }
        // Nothing names it, so a pattern may load it for the nearest tests.
        let mut nearest = files::ancestors(path).map(|folder| self.within(folder, path));
        nearest.find(|tests| !tests.is_empty()).unwrap_or_default()
    }

    /// The files of tests in `folder` that could use the file at `path`.
    fn within(&self, folder: &str, path: &str) -> Vec<&str> {
        let paths = self.sources.iter().map(|(other, _)| other.as_str());
        paths
            .filter(|other| {
                files::is_within(other, folder) && fits(path, other) && self.has_tests(other)
            })
            .collect()
    }

    fn has_tests(&self, path: &str) -> bool {
        !tests_in(self.evidence, path).is_empty()
    }
}

/// A Rust module in a `tests` folder is seen only from there, unless a `#[path]` names it.
fn can_mount(user: &str, path: &str) -> bool {
    let tests = files::ancestors(path).filter(|folder| files::split(folder).1 == "tests").last();
    let is_in_library = path.split('/').any(|name| name == "src");
    !path.ends_with(".rs")
        || is_in_library
        || tests.is_none_or(|tests| files::is_within(user, tests))
}

/// Whether the code at `user` is of a language that could load the file at `path`.
fn fits(path: &str, user: &str) -> bool {
    let example = match files::split(path).1 {
        "package.json" => "a.js",
        "pyproject.toml" | "pytest.ini" | "tox.ini" | "setup.cfg" => "a.py",
        _ if goesred_rules::is_fixture(path) => return true,
        _ => path,
    };
    is_same_language(example, user)
        || [example, user].iter().all(|path| path.ends_with(".java") || path.ends_with(".kt"))
}
