//! One tree's tests, whose checks are loaded on demand.

use std::collections::{BTreeMap, BTreeSet};

use goesred_rules::{Analysis, FileReport, TestReport};

use crate::documents::evidence::{Evidence, File, Test, Verdict};
use crate::input::files::Store;
use crate::scanning::gate::text;

pub(super) struct Side<'a> {
    store: &'a dyn Store,
    analysis: &'a Analysis<'a>,
    /// A test's index is its place among all of the evidence.
    tests: Vec<(&'a File, &'a Test)>,
    /// Each file that has tests, with the index of its first.
    files: BTreeMap<&'a str, (&'a File, usize)>,
}

/// A test with all its checks.
pub(super) struct Loaded {
    pub index: usize,
    pub report: TestReport,
}

impl<'a> Side<'a> {
    pub fn new(store: &'a dyn Store, evidence: &'a Evidence, analysis: &'a Analysis<'a>) -> Self {
        let tests: Vec<(&File, &Test)> = evidence.tests().collect();
        let mut files = BTreeMap::new();
        for (index, (file, _)) in tests.iter().enumerate() {
            files.entry(file.path.as_str()).or_insert((*file, index));
        }
        Side { store, analysis, tests, files }
    }

    pub fn count(&self) -> usize {
        self.tests.len()
    }

    pub fn path(&self, index: usize) -> &'a str {
        &self.tests[index].0.path
    }

    /// The test's place among those of its file.
    pub fn position(&self, index: usize) -> usize {
        index - self.files[self.path(index)].1
    }

    pub fn is_checked(&self, index: usize) -> bool {
        self.tests[index].1.verdict == Verdict::Checked
    }

    pub fn tests_in(&self, path: &str) -> &'a [Test] {
        self.files.get(path).map_or(&[], |(file, _)| &file.tests)
    }

    pub fn text(&self, path: &str) -> String {
        text(self.store, path)
    }

    /// Judges in full the files of the tests at `indices`, and gives those tests.
    pub fn load(&self, indices: BTreeSet<usize>) -> BTreeMap<usize, Loaded> {
        let paths: BTreeSet<&str> = indices.iter().map(|index| self.path(*index)).collect();
        let mut paths: Vec<String> = paths.into_iter().map(String::from).collect();
        let mut loaded = BTreeMap::new();
        // The search for classes that inherit a test reads every file of tests, and few need it.
        for is_whole in [true, false] {
            if paths.is_empty() {
                break;
            }
            for report in self.analysis.judge(&paths, is_whole, &|| {}) {
                let Some(first) = self.first_index(&report) else { continue };
                paths.retain(|path| *path != report.path);
                for (index, report) in (first..).zip(report.tests) {
                    if indices.contains(&index) {
                        loaded.insert(index, Loaded { index, report });
                    }
                }
            }
        }
        loaded
    }

    /// The index of a report's first test, if it has the checked tests that the evidence has.
    fn first_index(&self, report: &FileReport) -> Option<usize> {
        let (file, first) = self.files.get(report.path.as_str())?;
        let known = file.tests.iter().map(|test| test.verdict == Verdict::Checked);
        let found = report.tests.iter().map(|test| test.verdict == goesred_rules::Verdict::Checked);
        known.eq(found).then_some(*first)
    }
}
