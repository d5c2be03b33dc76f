//! Which files are loaded beside a test. Ruby has one namespace, so a test sees them all.

use rustc_hash::FxHashSet;

use super::Ruby;
use crate::model::{File, paths};
use crate::resolve::{Companions, Context, Modules, Package};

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

/// The helpers that a file's suite loads by convention, the file itself, and what it requires.
pub(super) fn loaded_with<'p>(context: &Context<'p>, file: File<'p>) -> Companions<'p> {
    let helpers = test_root(file.path).map(|root| Package::named(context, file.language, root));
    let is_loaded = |path: &str| helpers.as_ref().is_some_and(|it| it.has_file(path));
    let files = if is_loaded(file.path) {
        Vec::new()
    } else {
        with_required(context, vec![file], is_loaded)
    };
    Companions { packages: helpers.into_iter().collect(), files }
}

/// The helpers under a test root, and all that those require.
pub(super) fn helpers(context: &Context, root: &str) -> Vec<String> {
    let is_helper = |path: &&String| is_helper(paths::relative(path, root).unwrap_or(path));
    let paths = context.files_under(root).iter().filter(is_helper);
    let files = paths.filter_map(|path| context.project.file(path)).collect();
    with_required(context, files, |_| false).iter().map(|file| file.path.to_owned()).collect()
}

/// `files`, and the support files that they require at any depth and that are not loaded yet.
fn with_required<'p>(
    context: &Context<'p>,
    mut files: Vec<File<'p>>,
    is_loaded: impl Fn(&str) -> bool,
) -> Vec<File<'p>> {
    let mut seen: FxHashSet<File> = files.iter().copied().collect();
    let mut next = 0;
    while let Some(&loader) = files.get(next) {
        let paths = loader.facts.imports.iter().filter_map(|it| required(context, loader.path, it));
        for path in paths.filter(|path| Ruby.is_support(context, path) && !is_loaded(path)) {
            files.extend(context.project.file(&path).filter(|it| seen.insert(*it)));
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
