//! Judges a change: scans what it can have affected in both trees, and keeps what is new.

mod change;
mod checks;
mod manifests;
mod opaque;
mod options;
mod parents;
mod regressions;
mod runs;
mod snapshots;
mod surroundings;
mod tampering;

use std::collections::BTreeSet;
use std::io::{self, Read};

use anyhow::{Result, bail};
pub(crate) use change::{Change, End};
use goesred_grammars::Language;
use goesred_rules::is_configuration;
use rayon::prelude::*;
pub(crate) use snapshots::are_in as is_snapshot;
pub(crate) use surroundings::bears_on_tests;

use crate::documents::evidence::{Compared, Difference, Evidence, File, FileClass, Finding};
use crate::input::files::{
    self, Entry, EntryKind, IGNORE_FILES, Listings, PROJECT_MARKERS, Patched, Selection, Stamp,
    Store, Tracked,
};
use crate::scanning::scan::affected::{self, Affected};
use crate::scanning::scan::{Scan, Scanner, inventory_digest};

pub(crate) struct Comparison<'a> {
    /// It should be configured by the base, so that a change cannot relax its own gate.
    pub scanner: &'a Scanner,
    pub base: &'a dyn Store,
    pub head: &'a dyn Store,
    /// Every path that differs, and perhaps others.
    pub changed: &'a BTreeSet<String>,
    /// Only the changes in here are reported, with what they did to tests elsewhere.
    pub selection: &'a Selection,
    pub with_digests: bool,
}

impl Comparison<'_> {
    /// The evidence of the affected files, with only the findings that the change is to blame for.
    /// Must be called inside [`Options::on_threads`](crate::Options::on_threads).
    pub fn run(&self) -> Result<Evidence> {
        let head = &WithIgnoreFilesOf { base: self.base, head: self.head };
        let changed = self.changed_inputs(head)?;
        // Levels are applied last, since a rule that is off may still show a regression.
        let config = &self.scanner.config.without_levels();
        let is_selected =
            |path: &str| self.selection.targets.iter().any(|it| files::is_within(path, it));
        let selected: Vec<String> = changed.iter().filter(|it| is_selected(it)).cloned().collect();
        // A changed file counts wherever it lies. With none, there is nothing to scan.
        let root = changed.first().map(|_| String::new());
        let targets = root.into_iter().chain(changed.iter().cloned()).collect();
        let whole = Selection { targets, base: String::new() };
        let scan =
            Scan { config, with_digests: self.with_digests, ..self.scanner.scan(head, &whole) };
        let Affected { mut before, mut after, dependents, helpers, session } =
            affected::find(&scan, self.base, &changed, &selected);

        let roles = changed.iter().zip(scan.roles(&changed));
        let product: Vec<&String> =
            roles.filter(|(_, it)| it.is_product()).map(|(it, _)| it).collect();
        let unaffected = regressions::take_unaffected(&mut before, &mut after, |path| {
            changed.binary_search(path).is_err() && !helpers.users.contains(path)
        });
        let known = (&session, &helpers);
        let mut change = regressions::compare(self, known, &before, &mut after, &changed, &product);
        after.files.extend(unaffected);
        change.product_files = surroundings::compare(self, &changed, &product, &before, &mut after);
        manifests::compare(self, &changed, &mut after.files);
        let is_reported = |path: &str| is_selected(path) || dependents.contains(path);
        after.files.retain(|file| is_reported(&file.path));
        after.unread.retain(|unread| is_reported(&unread.path));
        Ok(self.finish(after, change))
    }

    /// The files that differ, could bear on a test, and would count in a scan of either tree.
    fn changed_inputs(&self, head: &dyn Store) -> Result<Vec<String>> {
        // A new manifest in an old folder would make a `build` beside it look like its output.
        let is_new_manifest = |path: &&String| {
            let (folder, name) = files::split(path);
            (PROJECT_MARKERS.contains(&name) || name == "CMakeLists.txt")
                && self.base.open(path).is_err()
                && self.base.list(folder).is_ok_and(|entries| !entries.is_empty())
        };
        let paths = self.changed.iter().filter(is_new_manifest).cloned().collect();
        let unmarked = Patched { under: head, over: self.base, paths };
        let listings = [self.base, head, &unmarked].map(|store| Listings::new(store, &[]));
        let counts = |path: &str| {
            let (folder, name) = files::split(path);
            let is_input = Language::of_path(path).is_some() || is_configuration(name);
            let mut listings = listings.iter().filter_map(|it| it.get(folder));
            is_input
                && listings.any(|it| {
                    it.files.binary_search_by(|it| it.as_str().cmp(name)).is_ok()
                        || it.refused.iter().any(|(refused, _)| refused == path)
                })
        };
        let differing = self.changed.par_iter().filter(|path| counts(path)).filter_map(|path| {
            self.differs(path).map(|differs| differs.then(|| path.clone())).transpose()
        });
        differing.collect()
    }

    fn differs(&self, path: &str) -> Result<bool> {
        match (self.base.read(path), self.head.read(path)) {
            // Git may have converted the line endings.
            (Ok(old), Ok(new)) => {
                Ok(old != new && files::decode(&old).lines().ne(files::decode(&new).lines()))
            }
            (Err(cause), _) if cause.kind() == io::ErrorKind::Other => {
                bail!("cannot read `{path}` as it is in the base: {cause}")
            }
            _ => Ok(true),
        }
    }

    /// Applies the levels, and makes the paths relative to the selection.
    fn finish(&self, mut evidence: Evidence, mut change: Compared) -> Evidence {
        for file in &mut evidence.files {
            self.scanner.config.apply_levels(file);
            file.findings.sort_by_key(|finding| finding.place.line);
        }
        evidence.files.retain(|file| !file.tests.is_empty() || !file.findings.is_empty());
        let paths = (evidence.files.iter_mut().map(|it| &mut it.path))
            .chain(evidence.unread.iter_mut().map(|it| &mut it.path))
            .chain(&mut change.product_files)
            .chain(evidence.inventory.iter_mut().map(|it| &mut it.path));
        paths.for_each(|path| *path = self.selection.report(path));
        evidence.files.sort_by(|left, right| left.path.cmp(&right.path));
        evidence.inventory.sort_by(|left, right| left.path.cmp(&right.path));
        Evidence {
            inventory_digest: inventory_digest(&evidence.inventory),
            // A part of a tree says nothing about the compliance of the whole.
            checks: Vec::new(),
            change: Some(change),
            ..evidence
        }
    }
}

impl Finding {
    /// Long code is cut to the words around the place where it differs.
    fn with_difference(self, before: &str, after: &str) -> Finding {
        const LONGEST: usize = 200;
        const WHOLE_UP_TO: usize = 100;
        const WORDS_AROUND: usize = 3;
        let [old, new] = [before, after].map(|code| Vec::from_iter(code.split_whitespace()));
        let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
        let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
        let end = ends.take_while(|(a, b)| a == b).count();
        let is_long = old.join(" ").len().max(new.join(" ").len()) > WHOLE_UP_TO && old != new;
        let [start, end] =
            [start, end].map(|same| if is_long { same.saturating_sub(WORDS_AROUND) } else { 0 });
        let shown = |words: &[&str]| -> String {
            let gap = |left_out: usize| (left_out > 0).then_some("…");
            let kept = words[start..words.len() - end].iter().copied();
            let all = Vec::from_iter(gap(start).into_iter().chain(kept).chain(gap(end)));
            all.join(" ").chars().take(LONGEST).collect()
        };
        Finding { difference: Some(Difference { before: shown(&old), after: shown(&new) }), ..self }
    }
}

/// A file's text, which is empty if there is none to read.
fn text(store: &dyn Store, path: &str) -> String {
    store.read(path).map(|bytes| files::decode(&bytes).into_owned()).unwrap_or_default()
}

/// The entry of `path`. A manifest, or a file whose tests are all gone, is given an empty one.
pub(crate) fn entry<'f>(files: &'f mut Vec<File>, path: &str) -> &'f mut File {
    let index = files.iter().position(|file| file.path == path).unwrap_or_else(|| {
        let extension = path.rsplit('.').next().unwrap_or_default();
        files.push(File {
            path: path.to_owned(),
            language: Language::of_path(path).map_or(extension, |it| it.name()).to_owned(),
            sha256: String::new(),
            class: FileClass::Placeholder,
            conventional: false,
            findings: Vec::new(),
            tests: Vec::new(),
            suppressions: Vec::new(),
        });
        files.len() - 1
    });
    &mut files[index]
}

/// The changed tree with the ignore files of the base, so that a change cannot hide its own files.
struct WithIgnoreFilesOf<'a> {
    base: &'a dyn Store,
    head: &'a dyn Store,
}

impl Store for WithIgnoreFilesOf<'_> {
    fn tracked(&self) -> Tracked {
        self.head.tracked()
    }

    fn stamp(&self, path: &str) -> Option<Stamp> {
        self.head.stamp(path).filter(|_| !IGNORE_FILES.contains(&files::split(path).1))
    }

    fn name(&self) -> Option<String> {
        self.head.name()
    }

    fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
        let is_ignore_file =
            |it: &Entry| it.kind == EntryKind::File && IGNORE_FILES.contains(&&*it.name);
        let mut entries = self.head.list(folder)?;
        entries.retain(|entry| !is_ignore_file(entry));
        entries.extend(self.base.list(folder).into_iter().flatten().filter(is_ignore_file));
        Ok(entries)
    }

    fn open(&self, path: &str) -> io::Result<Box<dyn Read + '_>> {
        if IGNORE_FILES.contains(&files::split(path).1) { self.base } else { self.head }.open(path)
    }
}
