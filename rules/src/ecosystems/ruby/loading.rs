//! Which files are loaded beside a test. Ruby has one namespace, so a test sees them all.

use super::Ruby;
use crate::model::{File, paths};
use crate::resolve::{Context, Modules};

/// The outermost `test` or `spec` folder above a file.
pub(super) fn test_root(path: &str) -> Option<&str> {
    let is_root =
        |folder: &&str| matches!(paths::name(folder), "test" | "tests" | "spec" | "specs");
    paths::ancestors(path).filter(is_root).last()
}

/// The file of the project that `from` requires by this name.
pub(super) fn required(context: &Context, from: &str, name: &str) -> Option<String> {
    let name = format!("{}.rb", name.strip_suffix(".rb").unwrap_or(name));
    let depth = if name.starts_with("./") { 1 } else { usize::MAX };
    let folders = paths::ancestors(from).take(depth);
    let candidates =
        folders.flat_map(|it| [paths::join(it, &name), paths::join(it, &format!("lib/{name}"))]);
    candidates.into_iter().find(|path| path != from && context.project.has_file(path))
}

/// The file itself, the helpers that its suite loads by convention, and all that those require.
pub(super) fn loaded_with<'p>(context: &Context<'p>, file: File<'p>) -> Vec<File<'p>> {
    struct Helpers(Vec<String>);
    let mut files = vec![file];
    if let Some(root) = test_root(file.path) {
        let helpers = context.memo(root, || {
            let is_helper = |path: &&String| is_helper(paths::relative(path, root).unwrap_or(path));
            Helpers(context.files_under(root).iter().filter(is_helper).cloned().collect())
        });
        let others = helpers.0.iter().filter(|path| *path != file.path);
        files.extend(others.filter_map(|path| context.project.file(path)));
    }
    let mut next = 0;
    while let Some(&loader) = files.get(next) {
        let paths = loader.facts.imports.iter().filter_map(|it| required(context, loader.path, it));
        for path in paths.filter(|path| Ruby.is_support(context, path)) {
            let loaded = context.project.file(&path).filter(|it| !files.contains(it));
            files.extend(loaded);
        }
        next += 1;
    }
    files
}

/// Whether a path inside a test root is one that suites load for all their tests.
pub(super) fn is_helper(path: &str) -> bool {
    let is_for_helpers = |name: &str| {
        name.contains("support") || name.contains("helper") || name.starts_with("shared")
    };
    let stem = paths::stem(path);
    let is_named =
        stem.ends_with("helper") || stem.ends_with("helpers") || stem.ends_with("test_case");
    path.ends_with(".rb")
        && !stem.ends_with("_spec")
        && !stem.ends_with("_test")
        && (is_named || paths::folder_names(path).any(is_for_helpers))
}
