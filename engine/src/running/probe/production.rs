//! Which files of the copy are production code.

use goesred_grammars::Language;
use goesred_grammars::mutation::{self, Outline};

use crate::input::files::{self, Disk, Listings};
use crate::running::toolchain::{Project, ancestors, family};

/// Folders of code that is no part of the product, where they stand beside a manifest.
const SIDE_FOLDERS: &[&str] = &["examples", "benches", "benchmarks", "docs"];
const MANIFESTS: &[&str] = &["Cargo.toml", "package.json", "pyproject.toml", "setup.py", "go.mod"];
const BUILD_SCRIPTS: &[&str] = &["setup.py", "noxfile.py", "build.rs"];

/// The paths of the production code in the languages of `tests`, sorted. Any file in `named` counts.
pub(super) fn find(project: &Project, tests: &[&str], named: &[String]) -> Vec<String> {
    let store = Disk { root: project.copy.to_owned() };
    let listings = Listings::new(&store, named);
    let mut languages: Vec<_> = tests.iter().filter_map(|it| family(it)).collect();
    languages.dedup();
    let mut paths = Vec::new();
    for (folder, listing) in listings.walk("") {
        for path in listing.files.iter().map(|name| files::join(&folder, name)) {
            if family(&path).is_some_and(|it| languages.contains(&it))
                && mutation::has_mutants(&path)
                && (named.contains(&path) || is_product(project, &path))
            {
                paths.push(path);
            }
        }
    }
    paths.sort();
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

fn is_product(project: &Project, path: &str) -> bool {
    let name = files::split(path).1;
    let is_beside_manifest =
        |folder: &str| MANIFESTS.iter().any(|it| project.copy.join(folder).join(it).exists());
    let is_aside = ancestors(path).map(files::split).any(|(parent, name)| {
        name == "__mocks__" || (SIDE_FOLDERS.contains(&name) && is_beside_manifest(parent))
    });
    let is_tooling = name.starts_with('.')
        || [".config.", ".setup.", ".d.ts", ".min."].iter().any(|it| name.contains(it))
        || (BUILD_SCRIPTS.contains(&name) && is_beside_manifest(files::split(path).0));
    // Rust's tests share files with the product, and the outline keeps them apart.
    let is_test = family(path) != Some(Language::Rust)
        && project.evidence.files.binary_search_by(|it| it.path.as_str().cmp(path)).is_ok();
    !(is_aside || is_tooling || is_test || goesred_rules::suggests_test_support(path))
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
