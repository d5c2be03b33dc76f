//! Lists folders on demand, leaving out what is ignored, depended on or built.
//!
//! Only ignore files inside the tree count, so the same tree is listed alike on every machine.

use std::iter::successors;
use std::sync::{Arc, OnceLock};

use elsa::sync::FrozenMap;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Entry, EntryKind, Store, Tracked, decode, foreign, join, split};

pub(crate) const IGNORE_FILES: [&str; 2] = [".gitignore", ".ignore"];

/// Hidden folders that say how CI runs the tests. They are read on demand, and never walked.
pub(crate) const CI_FOLDERS: &[&str] = &[".github", ".circleci", ".gitlab", ".buildkite", ".ci"];

/// What counts in one folder.
#[derive(Default)]
pub(crate) struct Listing {
    /// Sorted.
    pub files: Vec<String>,
    /// Sorted.
    pub folders: Vec<String>,
    /// The path of each thing that is there but cannot be read, and why not.
    pub refused: Vec<(String, String)>,
    /// Sorted. They can be listed, but a walk passes over them.
    unwalked: Vec<String>,
    /// The folders that git ignores but for the files that it tracks in them. Sorted.
    tracked_only: Vec<String>,
    ignores: Vec<Arc<IgnoreFile>>,
}

struct IgnoreFile {
    patterns: Gitignore,
    /// Git's own patterns leave tracked files alone, while those of a `.ignore` are meant for them.
    spares_tracked: bool,
}

pub(crate) struct Listings<'s> {
    store: &'s dyn Store,
    /// Paths that were asked for by name, and so count even if they are ignored, and their folders.
    targets: FxHashSet<&'s str>,
    known: FrozenMap<String, Box<Listing>>,
    /// Asked for only when something is ignored.
    tracked: OnceLock<Tracked>,
}

impl<'s> Listings<'s> {
    pub fn new(store: &'s dyn Store, targets: &'s [String]) -> Self {
        let outer = |path: &&'s str| (!path.is_empty()).then(|| split(path).0);
        let targets = targets.iter().flat_map(|it| successors(Some(it.as_str()), outer)).collect();
        Listings { store, targets, known: FrozenMap::new(), tracked: OnceLock::new() }
    }

    /// The listing of a folder, if the folder exists and counts.
    pub fn get(&self, folder: &str) -> Option<&Listing> {
        if let Some(known) = self.known.get(folder) {
            return Some(known);
        }
        let (mut ignores, mut is_tracked_only) = (Vec::new(), false);
        if !folder.is_empty() {
            let (parent, name) = split(folder);
            let parent = self.get(parent)?;
            let is_among =
                |names: &[String]| names.binary_search_by(|it| it.as_str().cmp(name)).is_ok();
            if !is_among(&parent.folders) && !is_among(&parent.unwalked) {
                return None;
            }
            is_tracked_only = is_among(&parent.tracked_only);
            ignores.clone_from(&parent.ignores);
        }
        let listing = match self.store.list(folder) {
            Ok(entries) => self.filter(folder, entries, ignores, is_tracked_only),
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
        mut ignores: Vec<Arc<IgnoreFile>>,
        is_tracked_only: bool,
    ) -> Listing {
        entries.sort_unstable_by(|left, right| left.name.cmp(&right.name));
        let leads_to_target = |path: &str| self.targets.contains(path);
        if foreign::is_generated(&entries) && !leads_to_target(folder) {
            log::info!("{folder}: left out, since a tool made this folder");
            return Listing::default();
        }
        let is_ignore_file =
            |it: &Entry| it.kind == EntryKind::File && IGNORE_FILES.contains(&&*it.name);
        let own = entries.iter().filter(|it| is_ignore_file(it));
        ignores.extend(own.filter_map(|it| self.ignore_file(folder, &it.name)));

        let mut listing = Listing::default();
        for entry @ Entry { name, kind } in &entries {
            let (path, is_folder) = (join(folder, name), *kind == EntryKind::Folder);
            if !leads_to_target(&path) && !is_ignore_file(entry) {
                if is_folder && foreign::is_foreign(self.store, &path, &entries) {
                    log::info!("{path}: left out, as hidden, a dependency or built");
                    listing
                        .unwalked
                        .extend(CI_FOLDERS.contains(&name.as_str()).then(|| name.clone()));
                    continue;
                }
                let ignorer = ignorer(&ignores, &path, is_folder);
                if ignorer.is_some() || is_tracked_only {
                    let tracked = || self.tracked.get_or_init(|| self.store.tracked());
                    if ignorer.is_some_and(|it| !it.spares_tracked)
                        || !tracked().holds(&path, is_folder)
                    {
                        log::info!("{path}: left out by an ignore file");
                        continue;
                    }
                    listing.tracked_only.extend(is_folder.then(|| name.clone()));
                }
            }
            match kind {
                EntryKind::File => listing.files.push(name.clone()),
                EntryKind::Folder => listing.folders.push(name.clone()),
                EntryKind::Alias => {}
                EntryKind::Refused(reason) => listing.refused.push((path, (*reason).to_owned())),
            }
        }
        Listing { ignores, ..listing }
    }

    fn ignore_file(&self, folder: &str, name: &str) -> Option<Arc<IgnoreFile>> {
        let bytes = self.store.read(&join(folder, name)).ok()?;
        let mut builder = GitignoreBuilder::new(if folder.is_empty() { "." } else { folder });
        for line in decode(&bytes).lines() {
            // As in git, a pattern that is not valid matches nothing.
            builder.add_line(None, line).ok();
        }
        let patterns = builder.build().ok()?;
        Some(Arc::new(IgnoreFile { patterns, spares_tracked: name == ".gitignore" }))
    }
}

/// The file whose pattern ignores `path`. The nearest file with a word on it decides.
fn ignorer<'i>(
    ignores: &'i [Arc<IgnoreFile>],
    path: &str,
    is_folder: bool,
) -> Option<&'i IgnoreFile> {
    let mut rulings = ignores.iter().rev().map(|it| (it, it.patterns.matched(path, is_folder)));
    let (file, ruling) = rulings.find(|(_, ruling)| !ruling.is_none())?;
    ruling.is_ignore().then_some(file)
}
