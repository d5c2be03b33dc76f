//! The production files of the copy, their mutants, and which version of them is on disk.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};

use anyhow::{Context, Result};
use goesred_grammars::Language;
use goesred_grammars::mutation::{Blame, Mutant, Outline, Placement, Probes, Switched};

use super::document::Unmutated;
use super::production;
use super::schedule::{Nearness, Site};
use super::{Focus, Project, Request, excuses, locked, outlines};
use crate::documents::evidence::{File, Test};
use crate::input::files;
use crate::running::toolchain::{Code, Complaint, Generation, family};

/// How many hexadecimal digits a mutant's id has.
const ID_LENGTH: usize = 12;

pub(super) struct Source {
    pub path: String,
    pub outline: Outline,
    /// The number of its first probe, counting through all files.
    pub first_probe: usize,
    /// The site of each of its mutants that was asked for.
    pub sites: Vec<Option<Site>>,
    /// Whether it gets probes.
    pub is_target: bool,
}

/// One mutant that was asked for.
pub(super) struct Entry {
    pub file: usize,
    index: usize,
    /// It stays the same when other code changes, or lines move.
    pub id: String,
    pub nearness: Nearness,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Version {
    Original,
    Harmless,
    Switched,
    Mutated(Site),
}

/// Tells one state of the copy from others of the same process, which a program that stays may
/// have seen.
#[derive(Clone, Copy)]
pub(crate) struct Serial(u64);

impl Serial {
    pub fn next() -> Serial {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        Serial(SERIALS.fetch_add(1, Ordering::Relaxed))
    }
}

/// Dropping this puts the original text back.
pub(super) struct Sources<'a> {
    root: &'a Path,
    trace: String,
    serial: Serial,
    /// The path of every production file, sorted.
    production: Vec<String>,
    /// Those that were parsed, by path.
    pub files: Vec<Source>,
    pub unmutated: Vec<Unmutated>,
    /// By site.
    pub entries: Vec<Entry>,
    state: Mutex<State>,
}

struct State {
    /// By site.
    placements: Vec<Placement>,
    /// The files that do not build even with their probes alone.
    unprobed: BTreeSet<usize>,
    /// Nothing if the text of the version that was written has changed since.
    on_disk: Option<Version>,
    changed: Vec<usize>,
    generation: Generation,
}

impl<'a> Sources<'a> {
    /// The production code in the languages of `tests`.
    pub fn find(
        project: &Project<'a>,
        tests: &[(&File, &Test)],
        request: &Request,
    ) -> Result<Sources<'a>> {
        let tests: Vec<&str> = tests.iter().map(|(file, _)| file.path.as_str()).collect();
        let mut production = production::find(project, &tests, &request.sources);
        let needs_change = matches!(request.focus, Focus::ChangedFiles | Focus::ChangedLines)
            || matches!(request.focus, Focus::Mutants(_)) && !request.changed_lines.is_empty();
        let is_target = |path: &str| {
            (request.sources.is_empty()
                || request.sources.iter().any(|it| files::is_within(path, it)))
                && (!needs_change || request.changed_lines.contains_key(path))
        };
        // Only an outline tells Rust's tests from the code around them.
        let needs_outline = |it: &&String| is_target(it) || family(it) == Some(Language::Rust);
        let paths: Vec<String> = production.iter().filter(needs_outline).cloned().collect();
        let (mut parsed, mut unmutated) = (Vec::new(), Vec::new());
        for (answer, path) in outlines::of(project.copy, &paths)?.into_iter().zip(paths) {
            match answer {
                Ok(outline) => parsed.push((path, outline)),
                Err(reason) if is_target(&path) => unmutated.push(Unmutated { path, reason }),
                Err(_) => {}
            }
        }
        let test_modules: Vec<String> =
            parsed.iter().flat_map(|(path, it)| production::test_modules(path, it)).collect();
        let is_product = |path: &str| {
            !test_modules.iter().any(|it| files::is_within(path.trim_end_matches(".rs"), it))
        };
        production.retain(|it| is_product(it));

        let (mut files, mut entries, mut placements) = (Vec::new(), Vec::new(), Vec::new());
        let (mut first_probe, mut unprobed) = (1, BTreeSet::new());
        for (path, outline) in parsed.into_iter().filter(|it| is_product(&it.0)) {
            let (file, ids) = (files.len(), ids(&path, &outline));
            let is_named = |id: &String| !matches!(&request.focus, Focus::Mutants(named) if !named.contains(id));
            let is_target = is_target(&path) && (ids.is_empty() || ids.iter().any(is_named));
            let runs_in_compiler = is_target && production::runs_in_compiler(project, &path);
            unprobed.extend(runs_in_compiler.then_some(file));
            let mut sites = vec![None; outline.mutants.len()];
            let lines: Vec<&str> = outline.text.lines().collect();
            for (index, id) in ids.into_iter().enumerate().filter(|it| is_target && is_named(&it.1))
            {
                let mutant = &outline.mutants[index];
                let nearness = request
                    .changed_lines
                    .get(&path)
                    .map_or(Nearness::Elsewhere, |it| it.nearness(&outline, mutant));
                let is_elsewhere =
                    request.focus == Focus::ChangedLines && nearness != Nearness::ChangedLine;
                if is_elsewhere || excuses::covers_line(&lines, mutant.line) {
                    continue;
                }
                sites[index] = Some(Site(entries.len()));
                entries.push(Entry { file, index, id, nearness });
                placements.push(match mutant.placement() {
                    Placement::Switch if request.rewrites || runs_in_compiler => Placement::Rewrite,
                    placement => placement,
                });
            }
            let probes = outline.probes();
            files.push(Source { path, outline, first_probe, sites, is_target });
            first_probe += probes;
        }
        let (on_disk, serial) = (Some(Version::Original), Serial::next());
        let state = Mutex::new(State {
            placements,
            unprobed,
            on_disk,
            changed: Vec::new(),
            generation: generation(serial, &BTreeMap::new()),
        });
        let trace = format!("{}/goesred-trace", project.executor.scratch());
        Ok(Sources {
            root: project.copy,
            trace,
            serial,
            production,
            files,
            unmutated,
            entries,
            state,
        })
    }

    /// Says that the copy is as it was for other sources, so that their runners serve these too.
    pub fn share(&mut self, serial: Serial) {
        self.serial = serial;
        self.state().generation = generation(serial, &BTreeMap::new());
    }

    fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    fn index_of(&self, path: &str) -> Option<usize> {
        self.files.binary_search_by(|it| it.path.as_str().cmp(path)).ok()
    }

    /// In source order.
    pub fn sites(&self) -> impl Iterator<Item = Site> + use<> {
        (0..self.entries.len()).map(Site)
    }

    pub fn file(&self, site: Site) -> &Source {
        &self.files[self.entries[site.0].file]
    }

    pub fn mutant(&self, site: Site) -> &Mutant {
        &self.file(site).outline.mutants[self.entries[site.0].index]
    }

    pub fn probe(&self, site: Site) -> usize {
        let file = self.file(site);
        file.first_probe + file.outline.scopes.len() + self.entries[site.0].index
    }

    /// The probe of its scope.
    pub fn scope_of(&self, site: Site) -> usize {
        self.file(site).first_probe + self.mutant(site).scope
    }

    pub fn placements(&self) -> Vec<Placement> {
        self.state().placements.clone()
    }

    /// Whether a mutant's scope says when it runs.
    pub fn is_traced(&self, site: Site) -> bool {
        self.file(site).outline.scopes[self.mutant(site).scope].is_traced
            && !self.state().unprobed.contains(&self.entries[site.0].file)
    }

    /// The paths of the files that may be rewritten.
    pub fn targets(&self) -> impl Iterator<Item = &str> {
        self.files.iter().filter(|it| it.is_target).map(|it| it.path.as_str())
    }

    fn switched(&self, file: &Source, placements: &[Placement]) -> Switched {
        let is_wanted = |index: usize| {
            file.sites[index].is_some_and(|it| placements[it.0] == Placement::Switch)
        };
        file.outline.switched(Probes { first: file.first_probe, trace: &self.trace }, is_wanted)
    }

    /// Takes out of the switched version what a compiler objects to. Says whether there was any.
    pub fn heed(&self, complaints: &[Complaint]) -> bool {
        let mut by_file: BTreeMap<usize, Vec<&Complaint>> = BTreeMap::new();
        for (file, complaint) in
            complaints.iter().filter_map(|it| Some((self.index_of(&it.path)?, it)))
        {
            by_file.entry(file).or_default().push(complaint);
        }
        let state = &mut *self.state();
        by_file.retain(|at, _| self.files[*at].is_target && !state.unprobed.contains(at));
        for (at, complaints) in &by_file {
            let file = &self.files[*at];
            let switched = self.switched(file, &state.placements);
            let mut blamed = BTreeMap::new();
            for complaint in complaints {
                match switched.blame(complaint.line, complaint.column) {
                    Blame::Mutant(index) => _ = blamed.entry(index).or_insert(Placement::Nowhere),
                    Blame::Switches(indices) => {
                        blamed.extend(indices.into_iter().map(|it| (it, Placement::Rewrite)))
                    }
                }
            }
            if blamed.is_empty() {
                let is_switch = |it: &usize| {
                    file.sites[*it].is_some_and(|it| state.placements[it.0] == Placement::Switch)
                };
                blamed.extend(
                    (0..file.sites.len()).filter(is_switch).map(|it| (it, Placement::Rewrite)),
                );
            }
            state.unprobed.extend(blamed.is_empty().then_some(*at));
            for (site, placement) in
                blamed.into_iter().filter_map(|it| Some((file.sites[it.0]?, it.1)))
            {
                state.placements[site.0] = placement;
            }
            state.on_disk = None;
        }
        !by_file.is_empty()
    }

    /// Leaves the files in the language of `test` with their probes alone. Says whether they had more.
    pub fn drop_switches(&self, test: &str) -> bool {
        let state = &mut *self.state();
        let is_switch = |it: &Site| state.placements[it.0] == Placement::Switch;
        let sites: Vec<Site> = self
            .sites()
            .filter(is_switch)
            .filter(|it| family(&self.file(*it).path) == family(test))
            .collect();
        for site in &sites {
            (state.placements[site.0], state.on_disk) = (Placement::Rewrite, None);
        }
        !sites.is_empty()
    }

    pub fn write(&self, version: Version) -> Result<()> {
        let state = &mut *self.state();
        if state.on_disk.replace(version) == Some(version) {
            return Ok(());
        }
        let mut texts = BTreeMap::new();
        for (index, file) in self.files.iter().enumerate().filter(|it| it.1.is_target) {
            let text = match version {
                Version::Switched if !state.unprobed.contains(&index) => {
                    self.switched(file, &state.placements).text
                }
                Version::Switched | Version::Harmless => file.outline.harmless(),
                Version::Mutated(site) if self.entries[site.0].file == index => {
                    file.outline.mutated(self.mutant(site))
                }
                _ => continue,
            };
            texts.insert(index, text);
        }
        state.generation = generation(self.serial, &texts);
        for index in std::mem::replace(&mut state.changed, texts.keys().copied().collect()) {
            texts.entry(index).or_insert_with(|| self.files[index].outline.text.clone());
        }

        for (index, text) in texts {
            let path = self.root.join(&self.files[index].path);
            // A new file takes its place, since the old one may be read-only.
            let replace = || {
                if fs::read(&path)? == text.as_bytes() {
                    return Ok(());
                }
                let permissions = fs::metadata(&path)?.permissions();
                fs::remove_file(&path)?;
                fs::write(&path, text)?;
                fs::set_permissions(&path, permissions)
            };
            replace().with_context(|| format!("cannot write `{}`", path.display()))?;
        }
        Ok(())
    }
}

impl Code for Sources<'_> {
    fn production(&self) -> &[String] {
        &self.production
    }

    fn trace_path(&self) -> &str {
        &self.trace
    }

    fn is_production(&self, path: &str, line: u32) -> bool {
        let is_test =
            |at: usize| self.files[at].outline.test_lines.iter().any(|it| it.contains(&line));
        self.production.binary_search_by(|it| it.as_str().cmp(path)).is_ok()
            && !self.index_of(path).is_some_and(is_test)
    }

    fn generation(&self) -> Generation {
        self.state().generation
    }

    fn probes(&self) -> usize {
        self.files.last().map_or(1, |it| it.first_probe + it.outline.probes())
    }
}

impl Drop for Sources<'_> {
    fn drop(&mut self) {
        self.write(Version::Original).ok();
    }
}

/// `texts` are the files that differ from the original, by their index.
fn generation(serial: Serial, texts: &BTreeMap<usize, String>) -> Generation {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&serial.0.to_le_bytes());
    for (index, text) in texts {
        hasher.update(&index.to_le_bytes()).update(text.as_bytes());
    }
    hasher.finalize()
}

/// Each mutant's id, from its file, function and change, and its turn among those alike.
fn ids(path: &str, outline: &Outline) -> Vec<String> {
    let mut turns: BTreeMap<String, usize> = BTreeMap::new();
    let id = |mutant: &Mutant| {
        let (function, old) = (&outline.scopes[mutant.scope].name, mutant.span().of(&outline.text));
        let change: String =
            format!("{old}\0{}", mutant.replacement()).split_whitespace().collect();
        let key = format!("{path}\0{function}\0{}\0{change}", mutant.operator.name());
        let turn = turns.entry(key.clone()).and_modify(|it| *it += 1).or_default();
        blake3::hash(format!("{key}\0{turn}").as_bytes()).to_hex()[..ID_LENGTH].to_owned()
    };
    outline.mutants.iter().map(id).collect()
}
