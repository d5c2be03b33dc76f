//! Lists folders on demand, leaving out what is ignored, depended on or built.
//!
//! Only ignore files inside the tree count, so the same tree is listed alike on every machine.

use std::sync::Arc;

use elsa::sync::FrozenMap;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::prelude::*;

use super::{Entry, EntryKind, Store, decode, is_within, join, split};

pub(crate) const IGNORE_FILES: [&str; 2] = [".gitignore", ".ignore"];

pub(crate) const DEPENDENCY_FOLDERS: &[&str] = &[
    "node_modules",
    "bower_components",
    "vendor",
    "third_party",
    "thirdparty",
    "site-packages",
    "__pycache__",
    "Pods",
    "Carthage",
];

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

/// What counts in one folder.
#[derive(Default)]
pub(crate) struct Listing {
    /// Sorted.
    pub files: Vec<String>,
    /// Sorted.
    pub folders: Vec<String>,
    /// The path of each thing that is there but cannot be read, and why not.
    pub refused: Vec<(String, String)>,
    ignores: Vec<Arc<Gitignore>>,
}

pub(crate) struct Listings<'s> {
    store: &'s dyn Store,
    /// Paths that were asked for by name, and so count even if they are ignored.
    targets: &'s [String],
    known: FrozenMap<String, Box<Listing>>,
}

impl<'s> Listings<'s> {
    pub fn new(store: &'s dyn Store, targets: &'s [String]) -> Self {
        Listings { store, targets, known: FrozenMap::new() }
    }

    /// The listing of a folder, if the folder exists and counts.
    pub fn get(&self, folder: &str) -> Option<&Listing> {
        if let Some(known) = self.known.get(folder) {
            return Some(known);
        }
        let mut ignores = Vec::new();
        if !folder.is_empty() {
            let (parent, name) = split(folder);
            let parent = self.get(parent)?;
            parent.folders.binary_search_by(|it| it.as_str().cmp(name)).ok()?;
            ignores.clone_from(&parent.ignores);
        }
        let listing = match self.store.list(folder) {
            Ok(entries) => self.filter(folder, entries, ignores),
            Err(cause) => Listing {
                refused: vec![(folder.to_owned(), cause.to_string())],
                ..Listing::default()
            },
        };
        Some(self.known.insert(folder.to_owned(), Box::new(listing)))
    }

    /// `folder` and each folder below it, with its listing.
    pub fn walk(&self, folder: &str) -> Vec<(String, &Listing)> {
        let mut walked = Vec::new();
        let mut level = vec![folder.to_owned()];
        while !level.is_empty() {
            let listed: Vec<_> = level
                .into_par_iter()
                .filter_map(|it| self.get(&it).map(|listing| (it, listing)))
                .collect();
            level = listed
                .iter()
                .flat_map(|(folder, it)| it.folders.iter().map(|name| join(folder, name)))
                .collect();
            walked.extend(listed);
        }
        walked
    }

    fn filter(
        &self,
        folder: &str,
        mut entries: Vec<Entry>,
        mut ignores: Vec<Arc<Gitignore>>,
    ) -> Listing {
        entries.sort_unstable_by(|left, right| left.name.cmp(&right.name));
        let find = |name: &str| {
            entries
                .binary_search_by(|it| it.name.as_str().cmp(name))
                .ok()
                .map(|at| entries[at].kind)
        };
        let leads_to_target =
            |path: &str| self.targets.iter().any(|target| is_within(target, path));
        if GENERATED_MARKERS.iter().any(|it| find(it).is_some()) && !leads_to_target(folder) {
            return Listing::default();
        }
        let own = IGNORE_FILES.into_iter().filter(|name| find(name) == Some(EntryKind::File));
        ignores.extend(own.filter_map(|name| self.ignore_file(folder, name)));

        let mut listing = Listing::default();
        for Entry { name, kind } in &entries {
            let (path, is_folder) = (join(folder, name), *kind == EntryKind::Folder);
            let is_built = |(names, manifests): &(&[&str], &[&str])| {
                names.contains(&name.as_str()) && manifests.iter().any(|it| find(it).is_some())
            };
            let is_foreign = is_folder
                && (name.starts_with('.')
                    || DEPENDENCY_FOLDERS.contains(&name.as_str())
                    || BUILD_FOLDERS.iter().any(is_built));
            let ruling = ignores
                .iter()
                .rev()
                .map(|it| it.matched(&path, is_folder))
                .find(|it| !it.is_none());
            let is_ignored =
                ruling.is_some_and(|it| it.is_ignore()) && !IGNORE_FILES.contains(&name.as_str());
            match kind {
                _ if (is_foreign || is_ignored) && !leads_to_target(&path) => {}
                EntryKind::File => listing.files.push(name.clone()),
                EntryKind::Folder => listing.folders.push(name.clone()),
                EntryKind::Alias => {}
                EntryKind::Refused(reason) => listing.refused.push((path, (*reason).to_owned())),
            }
        }
        Listing { ignores, ..listing }
    }

    fn ignore_file(&self, folder: &str, name: &str) -> Option<Arc<Gitignore>> {
        let bytes = self.store.read(&join(folder, name)).ok()?;
        let mut builder = GitignoreBuilder::new(if folder.is_empty() { "." } else { folder });
        for line in decode(&bytes).lines() {
            // As in git, a pattern that is not valid matches nothing.
            builder.add_line(None, line).ok();
        }
        builder.build().ok().map(Arc::new)
    }
}
