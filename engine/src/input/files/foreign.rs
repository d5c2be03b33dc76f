//! Which folders hold other people's code, or a build's output.

use super::{Entry, EntryKind, Store, join, split};

const DEPENDENCY_FOLDERS: &[&str] =
    &["node_modules", "bower_components", "site-packages", "__pycache__", "Pods", "Carthage"];

/// Folders that hold a build's output when they stand beside one of these manifests. Elsewhere
/// they are ordinary names, as in Go's `go/build`.
const BUILD_FOLDERS: &[(&[&str], &[&str])] = &[
    (&["target"], &["Cargo.toml", "pom.xml", "build.sbt"]),
    (&["dist", "build", "out", "coverage"], &["package.json"]),
    (
        &["dist", "build"],
        &["pyproject.toml", "setup.py", "build.gradle", "build.gradle.kts", "CMakeLists.txt"],
    ),
];

/// A folder that holds one of these is an environment or a cache, whatever it is called.
pub(crate) const GENERATED_MARKERS: &[&str] =
    &["pyvenv.cfg", "CACHEDIR.TAG", "CMakeCache.txt", "conda-meta", "project.assets.json"];

/// Names for copies of libraries, which a project may also give to its code about suppliers.
const VENDOR_FOLDERS: &[&str] = &["vendor", "third_party", "thirdparty"];

/// The folders of files that are served as they are.
const ASSET_FOLDERS: &[&str] =
    &["assets", "static", "public", "resources", "js", "javascript", "javascripts", "_static"];

/// How the names start of the files that mark the top of a package, or a list of copied ones.
const PACKAGE_FILES: &[&str] = &[
    "LICENSE",
    "LICENCE",
    "COPYING",
    "package.json",
    "composer.json",
    "autoload.php",
    "go.mod",
    "modules.txt",
    "vendor.txt",
    "vendor.json",
    "Gemfile",
    "Cargo.toml",
    "pyproject.toml",
    "setup.py",
    "requirements.txt",
    "CMakeLists.txt",
    "meson.build",
    "Makefile",
    "BUILD",
    "pom.xml",
    "build.gradle",
    "Package.swift",
];

/// Whether a folder of this name may hold dependencies.
pub(crate) fn has_dependency_name(name: &str) -> bool {
    DEPENDENCY_FOLDERS.contains(&name) || VENDOR_FOLDERS.contains(&name)
}

/// Whether a folder with these entries is an environment or a cache.
pub(super) fn is_generated(entries: &[Entry]) -> bool {
    holds_any(entries, GENERATED_MARKERS)
}

/// Whether the folder at `path`, which stands among `siblings`, is not the project's own work.
pub(super) fn is_foreign(store: &dyn Store, path: &str, siblings: &[Entry]) -> bool {
    let name = split(path).1;
    let is_built = |(names, manifests): &(&[&str], &[&str])| {
        names.contains(&name) && holds_any(siblings, manifests)
    };
    name.starts_with('.')
        || DEPENDENCY_FOLDERS.contains(&name)
        || BUILD_FOLDERS.iter().any(is_built)
        || (VENDOR_FOLDERS.contains(&name) && holds_copies(store, path, siblings))
}

/// Copies stand at the top of a package or among its assets, or bring their own licences.
fn holds_copies(store: &dyn Store, path: &str, siblings: &[Entry]) -> bool {
    let parent = split(path).0;
    if parent.is_empty() || ASSET_FOLDERS.contains(&split(parent).1) || is_package(siblings) {
        return true;
    }
    let entries = store.list(path).unwrap_or_default();
    let mut folders = entries.iter().filter(|it| it.kind == EntryKind::Folder);
    is_package(&entries)
        || folders.any(|it| store.list(&join(path, &it.name)).is_ok_and(|it| is_package(&it)))
}

fn is_package(entries: &[Entry]) -> bool {
    let is_source = |name: &str| goesred_grammars::Language::of_path(name).is_some();
    let marks = |name: &str| {
        PACKAGE_FILES.iter().any(|it| name == *it || (name.starts_with(it) && !is_source(name)))
    };
    entries.iter().any(|it| marks(&it.name))
}

fn holds_any(entries: &[Entry], names: &[&str]) -> bool {
    entries.iter().any(|it| names.contains(&it.name.as_str()))
}
