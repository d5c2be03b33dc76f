//! The one answer to "is this file production code?".

use goesred_grammars::Language;

use super::Context;
use crate::guesses::{folders, naming};
use crate::model::paths;

/// What a file is to its project. What the file imports or asserts has no say in it: production
/// code may import `unittest`, and in Rust it holds its own tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileRole {
    /// Production code.
    Product,
    /// Named for tests, but outside their folders, as are `src/testing.py` and `pytest_mock/`.
    /// It may be the product, or its tests' helpers.
    Shared,
    /// Tests, or code that only they use.
    Test,
    /// An input of tests, which only looks like code of the project.
    Fixture,
    /// Examples, benchmarks, documentation, build scripts, settings and generated code.
    Tooling,
    /// Not source code in a language that goesred reads.
    Other,
}

impl FileRole {
    /// Whether it is surely production code, and so fit to mutate or to write a test for.
    pub fn is_product(self) -> bool {
        self == FileRole::Product
    }

    /// Whether a test that reaches it may be testing it.
    pub fn may_be_product(self) -> bool {
        matches!(self, FileRole::Product | FileRole::Shared | FileRole::Tooling)
    }
}

impl Context<'_> {
    pub fn role(&self, path: &str) -> FileRole {
        let Some(language) = Language::of_path(path) else { return FileRole::Other };
        let modules = self.modules(language);
        if (self.is_test_path)(path) {
            FileRole::Test
        } else if folders::is_fixture(path) {
            FileRole::Fixture
        } else if (self.languages.is_named_like_test)(path) || modules.is_for_tests(self, path) {
            FileRole::Test
        } else if folders::suggests_test_support(path) {
            let is_shared = !is_among_tests(path) || modules.is_published(self, path);
            if is_shared { FileRole::Shared } else { FileRole::Test }
        } else if self.is_tooling(path) {
            FileRole::Tooling
        } else {
            FileRole::Product
        }
    }

    fn is_tooling(&self, path: &str) -> bool {
        const SIDE_FOLDERS: &[&str] =
            &["example", "examples", "benches", "benchmarks", "doc", "docs"];
        const SCRIPTS: &[&str] = &["setup.py", "noxfile.py", "manage.py", "build.rs"];
        const MANIFESTS: &[&str] =
            &["Cargo.toml", "package.json", "pyproject.toml", "setup.py", "go.mod"];
        // Deeper in a package these are ordinary names, as in `com/example`.
        let is_at_top = |path: &str| {
            let folder = paths::folder(path);
            folder.is_empty()
                || MANIFESTS.iter().any(|it| self.project.has_file(&paths::join(folder, it)))
        };
        let name = paths::name(path);
        name.starts_with('.')
            || [".config.", ".setup.", ".d.", ".min.", ".pb."].iter().any(|it| name.contains(it))
            || (SCRIPTS.contains(&name) && is_at_top(path))
            || paths::folder_names(path).any(|it| it == "migrations")
            || paths::ancestors(path)
                .any(|it| SIDE_FOLDERS.contains(&paths::name(it)) && is_at_top(it))
    }
}

/// Whether a path is in a folder that holds nothing but tests, or is a runner's own file.
fn is_among_tests(path: &str) -> bool {
    let is_for_tests = |name: &str| {
        let name = name.trim_matches('_');
        let last = name.rsplit(['.', '-', '_']).next().unwrap_or(name);
        ["test", "tests", "spec", "specs", "e2e"].iter().any(|it| last.eq_ignore_ascii_case(it))
            || (naming::suggests_test_support(name) && name.ends_with("Tests"))
    };
    paths::folder_names(path).any(is_for_tests) || matches!(paths::stem(path), "conftest" | "tests")
}
