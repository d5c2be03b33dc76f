//! Which files of the copy are production code.

use goesred_grammars::Language;
use goesred_grammars::mutation::{self, Outline};

use crate::input::files::{self, Listings, Selection, Store};
use crate::running::toolchain::{Project, ancestors, family};
use crate::scanning::scan::Scanner;

/// The files with mutants that the scan takes for production code, sorted. Must be called inside
/// [`crate::Options::on_threads`].
pub(crate) fn product(scanner: &Scanner, store: &dyn Store) -> Vec<String> {
    let mut paths = Vec::new();
    for (folder, listing) in Listings::new(store, &[]).walk("") {
        paths.extend(listing.files.iter().map(|name| files::join(&folder, name)));
    }
    paths.retain(|path| mutation::has_mutants(path));
    paths.sort();
    // The scan reads no component, so it is asked about a script of the same name.
    let as_script =
        |path: &String| format!("{path}{}", if mutation::is_component(path) { ".js" } else { "" });
    let asked: Vec<String> = paths.iter().map(as_script).collect();
    let roles = scanner.scan(store, &Selection::whole()).roles(&asked);
    paths
        .into_iter()
        .zip(roles)
        .filter(|(_, role)| role.is_product())
        .map(|(path, _)| path)
        .collect()
}

/// The paths of the production code in the languages of `tests`, sorted. Any file in `named` counts.
pub(super) fn find(project: &Project, tests: &[&str], named: &[String]) -> Vec<String> {
    let mut languages: Vec<_> = tests.iter().filter_map(|path| family(path)).collect();
    languages.dedup();
    // Rust's tests share files with the product, and the outline keeps them apart.
    let holds_tests = |path: &&String| {
        let known = project.evidence.files.binary_search_by(|file| file.path.cmp(path));
        family(path) != Some(Language::Rust)
            && known.is_ok_and(|at| !project.evidence.files[at].tests.is_empty())
    };
    let product = project.product.iter().filter(|path| !holds_tests(path));
    let mut paths: Vec<String> = product.chain(named).cloned().collect();
    paths.retain(|path| {
        mutation::has_mutants(path)
            && family(path).is_some_and(|language| languages.contains(&language))
            && project.copy.join(path).symlink_metadata().is_ok_and(|entry| entry.is_file())
    });
    paths.sort();
    paths.dedup();
    paths
}

/// Whether it belongs to a procedural macro, which has done its work before any switch is set.
pub(super) fn runs_in_compiler(project: &Project, path: &str) -> bool {
    let read = |folder| std::fs::read_to_string(project.copy.join(folder).join("Cargo.toml")).ok();
    let is_macro = |manifest: toml::Table| {
        manifest
            .get("lib")
            .is_some_and(|it| it.get("proc-macro").or(it.get("proc_macro")).is_some())
    };
    family(path) == Some(Language::Rust)
        && ancestors(path).find_map(read).and_then(|it| it.parse().ok()).is_some_and(is_macro)
}

/// The paths, without an extension, of the Rust modules that a file declares for tests only.
pub(super) fn test_modules<'a>(
    path: &'a str,
    outline: &'a Outline,
) -> impl Iterator<Item = String> + 'a {
    let folder = match files::split(path) {
        (folder, "lib.rs" | "main.rs" | "mod.rs") => folder,
        _ => path.trim_end_matches(".rs"),
    };
    outline.test_modules.iter().map(move |name| files::join(folder, name))
}
