//! What the paths on the command line stand for: the project, its tests and the sources to mutate.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use goesred_grammars::mutation;

use crate::Evidence;
use crate::input::files::{self, Selection};
use crate::running::host::workspace_around;
use crate::running::probe;

/// Whether the tests in the file at `path` are asked for.
pub(super) fn is_chosen(path: &str, sources: &[String], places: &[String]) -> bool {
    match places.is_empty() {
        true => sources.iter().any(|source| probe::is_same_language(source, path)),
        false => places.iter().any(|place| files::is_within(path, place)),
    }
}

/// The folder to copy, and the place of `paths` in it.
pub(super) fn locate(paths: &[PathBuf]) -> Result<(PathBuf, Selection)> {
    let (project, selection) = Selection::locate(paths)?;
    let root = workspace_around(&project);
    let inside: Vec<_> =
        project.strip_prefix(root)?.iter().map(|it| it.to_string_lossy()).collect();
    let moved =
        |path: &String| files::join(&inside.join("/"), path).trim_end_matches('/').to_owned();
    let selection = Selection {
        targets: selection.targets.iter().map(moved).collect(),
        base: moved(&selection.base),
    };
    Ok((root.to_owned(), selection))
}

/// Divides the paths into the source files to mutate and the places of the tests to run.
pub(super) fn divide(
    root: &Path,
    paths: &[String],
    evidence: &Evidence,
) -> Result<(Vec<String>, Vec<String>)> {
    let (mut sources, mut places) = (Vec::new(), Vec::new());
    let names_tests = paths.iter().any(|it| goesred_rules::suggests_test_support(it));
    for path in paths {
        let holds_tests = evidence.files.iter().any(|it| files::is_within(&it.path, path));
        // A Rust file may hold both. Beside a file of tests, or named twice, it is the source.
        let is_both = path.ends_with(".rs") && !goesred_rules::suggests_test_support(path);
        let is_repeated =
            paths.iter().filter(|it| *it == path).count() > 1 && !sources.contains(path);
        let is_folder = root.join(path).is_dir();
        if holds_tests && !(is_both && (names_tests || is_repeated))
            || (is_folder && paths.len() == 1)
        {
            places.push(path.clone());
        } else if is_folder || mutation::has_mutants(path) {
            sources.push(path.clone());
        } else {
            bail!(
                "`{path}` holds no test, and is not Python, Go, Rust, JavaScript or TypeScript code to mutate"
            );
        }
    }
    Ok((sources, places))
}
