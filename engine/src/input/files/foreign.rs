//! Which folders hold other people's code, or a build's output.

use goesred_rules::Vocabulary;

use super::{Entry, EntryKind, PROJECT_MARKERS, Store, join, split};

/// A folder that holds one of these is an environment or a cache, whatever it is called.
pub(crate) const GENERATED_MARKERS: &[&str] =
    &["pyvenv.cfg", "CACHEDIR.TAG", "CMakeCache.txt", "conda-meta", "project.assets.json"];

/// Names for copies of libraries, which a project may also give to its code about suppliers.
const VENDOR_FOLDERS: &[&str] = &["vendor", "third_party", "thirdparty"];

/// The folders of files that are served as they are.
const ASSET_FOLDERS: &[&str] =
    &["assets", "static", "public", "resources", "js", "javascript", "javascripts", "_static"];

/// Besides manifests, how the names start of the files that mark the top of a package, or a list of copied ones.
const PACKAGE_FILES: &[&str] = &[
    "LICENSE",
    "LICENCE",
    "COPYING",
    "autoload.php",
    "modules.txt",
    "vendor.txt",
    "vendor.json",
    "requirements.txt",
    "CMakeLists.txt",
    "meson.build",
    "Makefile",
    "BUILD",
];

/// Whether a folder of this name may hold dependencies.
pub(crate) fn has_dependency_name(name: &str) -> bool {
    is_dependency_folder(name) || VENDOR_FOLDERS.contains(&name)
}

fn is_dependency_folder(name: &str) -> bool {
    Vocabulary::toolings()
        .flat_map(|tooling| &tooling.dependency_folders)
        .any(|folder| folder == name)
}

/// Whether a folder with these entries is an environment or a cache.
pub(super) fn is_generated(entries: &[Entry]) -> bool {
    holds_any(entries, GENERATED_MARKERS)
}

/// Whether the folder at `path`, which stands among `siblings`, is not the project's own work.
pub(super) fn is_foreign(store: &dyn Store, path: &str, siblings: &[Entry]) -> bool {
    let name = split(path).1;
    let outputs = Vocabulary::toolings().flat_map(|tooling| &tooling.output);
    let mut named = outputs.filter(|output| output.folders.iter().any(|folder| folder == name));
    name.starts_with('.')
        || is_dependency_folder(name)
        || named.any(|output| siblings.iter().any(|sibling| output.beside.contains(&sibling.name)))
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
        PACKAGE_FILES
            .iter()
            .chain(PROJECT_MARKERS.iter().filter(|marker| !marker.starts_with('.')))
            .any(|it| name == *it || (name.starts_with(it) && !is_source(name)))
    };
    entries.iter().any(|it| marks(&it.name))
}

fn holds_any(entries: &[Entry], names: &[&str]) -> bool {
    entries.iter().any(|it| names.contains(&it.name.as_str()))
}
