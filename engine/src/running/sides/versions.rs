//! Which of a change's files are the product's, and which are part of a test's form: its code, its
//! helpers, its data and its runner's settings.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};
use goesred_grammars::Language;
use goesred_rules::{FileRole, is_fixture, suggests_test_support, tampering};

use super::splice;
use crate::documents::evidence::{Evidence, Test};
use crate::input::files::{self, Selection, Store};
use crate::input::git::Repository;
use crate::running::probe::is_same_language;
use crate::scanning::gate::{self, Change};
use crate::scanning::scan::Scanner;

/// How the names start of the files that only a runner reads.
const RUNNER_SETTINGS: &[&str] = &[
    "pytest.",
    ".pytest.",
    "tox.ini",
    "setup.cfg",
    "jest.",
    "vitest.",
    ".mocharc",
    ".rspec",
    "phpunit.",
    "junit-platform.properties",
    "testng.xml",
];
/// Lists of dependencies, which tests and the product share.
const DEPENDENCY_LISTS: &[&str] = &[
    "Cargo.lock",
    "go.mod",
    "go.sum",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "libs.versions.toml",
];
/// What these name is installed once, and so is today's on both sides.
const INSTALLED_LISTS: &[&str] = &[
    "package-lock.json",
    "pnpm-lock.yaml",
    "yarn.lock",
    "bun.lock",
    "uv.lock",
    "poetry.lock",
    "Pipfile.lock",
    "requirements",
    "Gemfile.lock",
    "composer.lock",
];
const BUILD_FOLDERS: [&str; 4] = ["dist", "build", "lib", "out"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Age {
    Old,
    New,
}

/// One way to put the two versions together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Side {
    pub forms: Age,
    pub product: Age,
}

impl Side {
    pub const TODAY: Side = Side { forms: Age::New, product: Age::New };
    pub const ON_BASE: Side = Side { forms: Age::New, product: Age::Old };
    pub const OLD_FORM: Side = Side { forms: Age::Old, product: Age::New };
    pub const BASE: Side = Side { forms: Age::Old, product: Age::Old };
}

pub(super) enum Part {
    Product,
    Form,
    /// It holds both, as a Rust file with its tests does.
    Mixed(splice::Spliced),
}

pub(super) struct Versions<'a> {
    root: std::path::PathBuf,
    change: &'a Change,
    /// By path. Any other file is today's on every side.
    pub parts: BTreeMap<String, Part>,
}

/// The paths whose bytes differ. One that a git filter stores, as Git LFS does, is left out, since
/// its earlier bytes are not at hand.
pub(super) fn changed_paths(root: &Path, change: &Change) -> Result<Vec<String>> {
    let mut paths: Vec<&String> = Vec::new();
    for path in &change.touched {
        let (old, new) = (bytes(change.base(), path)?, bytes(change.head(), path)?);
        let is_same = match (&old, &new) {
            // Git may have converted the line endings.
            (Some(old), Some(new)) => old
                .iter()
                .filter(|byte| **byte != b'\r')
                .eq(new.iter().filter(|byte| **byte != b'\r')),
            _ => old == new,
        };
        paths.extend((!is_same).then_some(path));
    }
    let filtered: BTreeSet<String> = Repository::at(root).filtered(&paths)?.into_iter().collect();
    Ok(paths
        .into_iter()
        .filter(|path| gate::bears_on_tests(path) || !filtered.contains(*path))
        .cloned()
        .collect())
}

/// A regular file's bytes, however many.
fn bytes(store: &dyn Store, path: &str) -> Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    match store.open(path).and_then(|mut file| file.read_to_end(&mut bytes)) {
        Ok(_) => Ok(Some(bytes)),
        // Only git's own failures are of this kind. Anything else is not a file on that side.
        Err(cause) if cause.kind() == io::ErrorKind::Other && store.stamp(path).is_some() => {
            Err(cause).with_context(|| format!("cannot read `{path}`"))
        }
        Err(_) => Ok(None),
    }
}

pub(super) fn text(store: &dyn Store, path: &str) -> Option<String> {
    store.read(path).ok().map(|bytes| files::decode(&bytes).into_owned())
}

pub(super) fn tests_in<'e>(evidence: &'e Evidence, path: &str) -> &'e [Test] {
    let found = evidence.files.binary_search_by(|file| file.path.as_str().cmp(path));
    found.map_or(&[], |index| &evidence.files[index].tests)
}

pub(super) fn is_runner_setting(path: &str) -> bool {
    RUNNER_SETTINGS.iter().any(|start| files::split(path).1.starts_with(start))
}

/// Whether every line of `old` is still in `new`.
pub(super) fn only_adds(old: &str, new: &str) -> bool {
    let mut later = new.lines().map(str::trim);
    old.lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .all(|line| later.any(|other| other == line))
}

impl<'a> Versions<'a> {
    /// `scans` have the tests of the `changed` files, in the base and now.
    pub fn of(
        root: &Path,
        change: &'a Change,
        scanner: &Scanner,
        changed: Vec<String>,
        scans: [&Evidence; 2],
    ) -> Result<Versions<'a>> {
        let (stores, whole) = ([change.base(), change.head()], Selection::whole());
        let [old_roles, new_roles] =
            stores.map(|store| scanner.scan(store, &whole).roles(&changed));
        let mut parts = BTreeMap::new();
        for (index, path) in changed.iter().enumerate() {
            let texts = stores.map(|store| text(store, path));
            let role = if texts[1].is_some() { new_roles[index] } else { old_roles[index] };
            let tests = scans.map(|evidence| tests_in(evidence, path));
            let has_tests = tests.iter().any(|tests| !tests.is_empty());
            let name = files::split(path).1;
            let part = match role {
                FileRole::Test | FileRole::Fixture => Part::Form,
                _ if is_runner_setting(path)
                    || tampering::sets_up_tests(path) && role != FileRole::Product =>
                {
                    Part::Form
                }
                FileRole::Other => match (splice::manifest(name, &texts), &texts) {
                    (Some(spliced), _) => Part::Mixed(spliced),
                    // A new test may need a new dependency, which does the old product no harm.
                    (None, [Some(old), Some(new)])
                        if DEPENDENCY_LISTS.contains(&name) && only_adds(old, new) =>
                    {
                        continue;
                    }
                    _ if is_fixture(path) || is_test_data(path) => Part::Form,
                    _ => Part::Product,
                },
                _ if has_tests || path.ends_with(".rs") => {
                    match splice::source(&scanner.analyser, path, &texts, tests) {
                        Some(spliced) => Part::Mixed(spliced),
                        None => Part::Product,
                    }
                }
                // Doubt goes to the test: a helper that is taken for the product accuses nobody.
                _ => Part::Product,
            };
            parts.insert(path.clone(), part);
        }
        Ok(Versions { root: root.to_owned(), change, parts })
    }

    /// The files in which a test's form changed.
    pub fn forms(&self) -> impl Iterator<Item = &str> {
        let is_form = |part: &Part| matches!(part, Part::Form | Part::Mixed(_));
        self.parts.iter().filter(move |(_, part)| is_form(part)).map(|(path, _)| path.as_str())
    }

    /// The files in which the product changed.
    pub fn product(&self) -> impl Iterator<Item = &str> {
        let is_product = |part: &Part| match part {
            Part::Product => true,
            Part::Form => false,
            Part::Mixed(spliced) => spliced.changes_product,
        };
        self.parts.iter().filter(move |(_, part)| is_product(part)).map(|(path, _)| path.as_str())
    }

    pub fn changes_product(&self) -> bool {
        self.product().next().is_some()
    }

    /// What the file at `path` holds on one side, if it is there.
    pub fn contents(&self, path: &str, side: Side) -> Result<Option<Vec<u8>>> {
        let age = match &self.parts[path] {
            Part::Mixed(spliced) if side == Side::OLD_FORM => {
                return Ok(spliced.old_form.clone().map(Vec::from));
            }
            Part::Mixed(spliced) if side == Side::ON_BASE => {
                return Ok(spliced.on_base.clone().map(Vec::from));
            }
            Part::Form => side.forms,
            Part::Product | Part::Mixed(_) => side.product,
        };
        bytes(if age == Age::Old { self.change.base() } else { self.change.head() }, path)
    }

    /// Whether the tests at `path` may load today's product even on the base's side: as installed
    /// packages, as a build's output, or as a library that another language's compiler made.
    pub fn may_run_stale_code(&self, test: &str) -> bool {
        self.product().any(|path| {
            let name = files::split(path).1;
            let is_built = |folder: &str| {
                BUILD_FOLDERS.iter().map(|name| files::join(folder, name)).any(|built| {
                    self.root.join(&built).is_dir()
                        && self
                            .change
                            .committed()
                            .list(&built)
                            .is_ok_and(|tracked| tracked.is_empty())
                })
            };
            INSTALLED_LISTS.iter().any(|start| name.starts_with(start))
                || Language::of_path(path).is_some()
                    && (!is_same_language(path, test) || files::ancestors(path).any(is_built))
        })
    }
}

/// Whether a file that is not code lies among tests, or is a snapshot.
fn is_test_data(path: &str) -> bool {
    let (folder, name) = files::split(path);
    let is_prose = name.ends_with(".md") && name.chars().next().is_some_and(char::is_uppercase);
    gate::is_snapshot(path)
        || !is_prose
            && !folder.starts_with('.')
            && suggests_test_support(&files::join(folder, "data"))
}
