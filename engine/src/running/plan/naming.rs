//! The path of a new test file: one in the project's own style, which its runner will collect.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use goesred_rules::suggests_test_support;
use serde_json::{Map, Value, json};

use super::Planner;
use crate::documents::evidence::{File, Verdict};
use crate::input::files::{self, Memory, join, split};
use crate::running::toolchain::Toolchain;

/// Each path that is tried costs a scan of one file.
const MOST_TRIED: usize = 40;
/// Their files are run in a browser, by another runner than the package's.
const BROWSER_RUNNERS: [&str; 2] = ["playwright", "cypress"];

/// A source file, and what is to run its test.
pub(super) struct Subject<'s> {
    pub source: &'s str,
    /// The folder of its package.
    pub top: &'s str,
    pub toolchain: Toolchain,
    pub framework: &'s str,
}

impl Planner<'_> {
    pub(super) fn test_path(&self, subject: &Subject) -> Result<String> {
        let mut first_refusal = None;
        let (folders, forms) = (self.folders(subject), self.forms(subject));
        let places = folders.iter().flat_map(|folder| forms.iter().map(move |form| (folder, form)));
        for (folder, form) in places.take(MOST_TRIED) {
            let path = self.free_path(subject, folder, form);
            match self.refusal(subject, &path) {
                None => return Ok(path),
                Some(reason) => {
                    _ = first_refusal.get_or_insert(format!("`{path}` is not, as {reason}"))
                }
            }
        }
        bail!(
            "found no path for a new test that {} would collect: {}; widen its settings first",
            subject.framework,
            first_refusal.unwrap_or_default()
        )
    }

    /// Why a test at `path` would not be collected, if it would not.
    fn refusal(&self, subject: &Subject, path: &str) -> Option<String> {
        let stub = match (subject.toolchain, subject.framework) {
            (Toolchain::Go | Toolchain::Rust, _) => return None,
            (Toolchain::Python, _) => "def test_new(): pass\n".to_owned(),
            (Toolchain::Node, "jest" | "mocha") => "it('is new', () => {});\n".to_owned(),
            (Toolchain::Node, runner) => {
                format!("import {{ it }} from '{runner}';\nit('is new', () => {{}});\n")
            }
        };
        let added = (path.to_owned(), stub.into_bytes());
        // The project's own commands must take it, and so must the bare one that the audit gives.
        for manifest in [None, self.bare_manifest(subject)] {
            let files = Memory([added.clone()].into_iter().chain(manifest).collect());
            let evidence = (self.try_files)(path, files);
            if let Some((_, test)) =
                evidence.tests().find(|(_, test)| test.verdict == Verdict::Uncollected)
            {
                return Some(
                    test.findings
                        .first()
                        .map(|finding| finding.message.clone())
                        .unwrap_or_default(),
                );
            }
        }
        None
    }

    /// The path and text of the package's `package.json`, as if its one script were the runner.
    /// Mocha needs none, since it runs any file that it is given.
    fn bare_manifest(&self, subject: &Subject) -> Option<(String, Vec<u8>)> {
        let runner = Some(subject.framework).filter(|name| matches!(*name, "vitest" | "jest"))?;
        let path = join(subject.top, "package.json");
        let mut manifest: Map<String, Value> =
            serde_json::from_str(&files::decode(&self.store.read(&path).ok()?)).ok()?;
        manifest.insert("scripts".to_owned(), json!({ "test": runner }));
        Some((path, serde_json::to_vec(&manifest).ok()?))
    }

    /// The package's test files in this language: those of its runner, and those of a browser's.
    fn peers(&self, subject: &Subject) -> (Vec<&File>, Vec<&File>) {
        let is_peer = |file: &&File| {
            file.conventional
                && Toolchain::of_path(&file.path) == Some(subject.toolchain)
                && files::is_within(&file.path, subject.top)
        };
        let is_for_runner = |file: &&File| {
            let is_named_for_browser = file
                .path
                .split(['/', '.'])
                .any(|part| matches!(part, "e2e" | "cy") || BROWSER_RUNNERS.contains(&part));
            subject.toolchain != Toolchain::Node
                || !(is_named_for_browser
                    || file
                        .tests
                        .iter()
                        .any(|test| BROWSER_RUNNERS.contains(&test.framework.as_str())))
        };
        self.evidence.files.iter().filter(is_peer).partition(is_for_runner)
    }

    /// The likeliest first: where the package keeps its tests, and then the usual places.
    fn folders(&self, subject: &Subject) -> Vec<String> {
        let (beside, top) = (split(subject.source).0, subject.top);
        let usual = match subject.toolchain {
            Toolchain::Go => return vec![beside.to_owned()],
            Toolchain::Rust => return vec![join(top, "tests")],
            Toolchain::Node => ["test", "tests"],
            Toolchain::Python => ["tests", "test"],
        };
        let (own, foreign) = self.peers(subject);
        let mut used: Vec<&str> = own.iter().map(|file| split(&file.path).0).collect();
        used.sort_by_key(|folder| (*folder != beside, folder.matches('/').count()));
        // A project that keeps its tests beside their sources does so for this one too.
        let used = used
            .into_iter()
            .map(|folder| if suggests_test_support(folder) { folder } else { beside });
        let mut folders: Vec<String> = used.map(String::from).collect();
        let foreign: BTreeSet<&str> = foreign.iter().map(|file| split(&file.path).0).collect();
        let usual = usual
            .into_iter()
            .chain(["spec", "tests/unit", "test/unit"])
            .map(|name| join(top, name));
        let (free, taken): (Vec<_>, Vec<_>) = usual.partition(|folder| {
            !foreign.iter().any(|other| files::is_within(folder, other) && *other != top)
        });
        if taken.is_empty() {
            folders.extend(free.first().cloned());
        }
        folders.extend([beside.to_owned(), join(beside, "__tests__")]);
        folders.extend(free);
        let mut known = BTreeSet::new();
        folders.retain(|folder| known.insert(folder.clone()));
        folders
    }

    /// What may stand before and after a file's stem, the likeliest first.
    fn forms(&self, subject: &Subject) -> Vec<(&'static str, &'static str)> {
        match subject.toolchain {
            Toolchain::Go => vec![("", "_test")],
            Toolchain::Rust => vec![("", "")],
            Toolchain::Python => vec![("test_", ""), ("", "_test")],
            Toolchain::Node
                if self.peers(subject).0.iter().any(|file| file.path.contains(".spec.")) =>
            {
                vec![("", ".spec"), ("", ".test")]
            }
            Toolchain::Node => vec![("", ".test"), ("", ".spec")],
        }
    }

    /// A path in `folder` whose name no other file has.
    fn free_path(
        &self,
        subject: &Subject,
        folder: &str,
        (prefix, suffix): &(&str, &str),
    ) -> String {
        let (beside, name) = split(subject.source);
        let (stem, extension) = name.rsplit_once('.').unwrap_or_default();
        let stem = match (stem, split(beside).1) {
            ("__init__" | "mod", package) if !package.is_empty() => package,
            _ => stem,
        };
        let stem = match subject.toolchain {
            Toolchain::Python => stem.replace(['-', '.'], "_"),
            _ => stem.to_owned(),
        };
        let named = |attempt: u32| match attempt {
            1 => format!("{prefix}{stem}{suffix}.{extension}"),
            _ => format!("{prefix}{stem}_{attempt}{suffix}.{extension}"),
        };
        let is_free = |name: &String| match subject.toolchain {
            // pytest refuses two modules of one name, even in different folders.
            Toolchain::Python => self.paths().all(|path| split(path).1 != name),
            // Cargo refuses a file and a folder of one name.
            Toolchain::Rust => {
                let taken = self.store.list(folder).unwrap_or_default();
                taken
                    .iter()
                    .all(|entry| entry.name.trim_end_matches(".rs") != name.trim_end_matches(".rs"))
            }
            _ => self.store.open(&join(folder, name)).is_err(),
        };
        join(folder, &(1..).map(named).find(is_free).expect("some number is free"))
    }
}
