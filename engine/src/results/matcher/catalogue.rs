//! The declared tests under one numbering, so that each file's tests are a range of numbers.

use std::ops::Range;

use crate::documents::evidence::{File, Test};
use crate::input::files::Packages;
use crate::results::Spelling;

pub(super) type TestId = usize;
pub(super) type FileId = usize;

pub(super) struct Catalogue<'e> {
    pub files: &'e [File],
    pub packages: &'e Packages,
    pub tests: Vec<Declared<'e>>,
    /// Each file's package and tests.
    homes: Vec<(&'e str, Range<TestId>)>,
}

pub(super) struct Declared<'e> {
    pub file: FileId,
    pub test: &'e Test,
    pub spelling: &'static Spelling,
}

impl<'e> Catalogue<'e> {
    pub fn of(files: &'e [File], packages: &'e Packages) -> Catalogue<'e> {
        let (mut tests, mut homes) = (Vec::<Declared>::new(), Vec::new());
        for (index, file) in files.iter().enumerate() {
            let first = tests.len();
            for test in &file.tests {
                let spelling = match tests[first..].last() {
                    Some(last) if last.test.framework == test.framework => last.spelling,
                    _ => Spelling::of(&file.language, &test.framework),
                };
                tests.push(Declared { file: index, test, spelling });
            }
            homes.push((packages.of(&file.path), first..tests.len()));
        }
        Catalogue { files, packages, tests, homes }
    }

    pub fn file_of(&self, test: TestId) -> FileId {
        self.tests[test].file
    }

    pub fn tests_in(&self, file: FileId) -> Range<TestId> {
        self.homes[file].1.clone()
    }

    pub fn package_of(&self, test: TestId) -> &'e str {
        self.homes[self.file_of(test)].0
    }
}
