//! Which mutants bear on each test, from the probes that were asked while it ran.

use std::collections::{BTreeMap, BTreeSet};

use fixedbitset::FixedBitSet;
use goesred_grammars::Language;
use goesred_grammars::mutation::Placement;

use super::schedule::Reach;
use super::suite::Subject;
use super::{Context, needs};
use crate::input::files;
use crate::running::toolchain::{Code, Start, family};

/// A process that was not told which mutant to run says so with this probe.
const LOST: usize = 0;
/// The units of the probes that were asked before any test could start, with the start that
/// asks them again.
const EARLY_UNITS: [(&str, Start); 2] = [("(startup)", Start::Cold), ("(import)", Start::Reimport)];

/// The probes that were asked, by the unit and then the label of the test that was running.
pub(super) struct Hits<'a>(BTreeMap<&'a str, BTreeMap<&'a str, FixedBitSet>>);

impl<'a> Hits<'a> {
    pub fn read(trace: &'a str, context: &Context) -> Hits<'a> {
        let probes = context.sources.probes();
        let mut hits: BTreeMap<_, BTreeMap<_, FixedBitSet>> = BTreeMap::new();
        for line in trace.lines() {
            let mut fields = line.splitn(3, '\t');
            let Some(probe) =
                fields.next().and_then(|it| it.parse().ok()).filter(|it| *it < probes)
            else {
                continue;
            };
            let (unit, label) =
                (fields.next().unwrap_or_default(), fields.next().unwrap_or_default());
            hits.entry(unit).or_default().entry(label).or_default().grow_and_insert(probe);
        }
        Hits(hits)
    }

    fn early(&self) -> impl Iterator<Item = (&FixedBitSet, Start)> {
        EARLY_UNITS.iter().filter_map(|(unit, start)| Some((self.0.get(unit)?.get(unit)?, *start)))
    }

    pub fn has(&self, probe: usize) -> bool {
        self.0.values().flat_map(BTreeMap::values).any(|probes| probes.contains(probe))
    }

    /// The probes that were asked between tests, as by a fixture that they share.
    fn between_tests(&self) -> FixedBitSet {
        self.0.get("").and_then(|labels| labels.get("")).cloned().unwrap_or_default()
    }

    /// The probes of the test itself, and those together with the ones that it shares.
    fn of(&self, subject: &Subject, is_labelled: bool) -> (FixedBitSet, FixedBitSet) {
        let (mut own, mut all) = (FixedBitSet::new(), FixedBitSet::new());
        self.early().for_each(|(probes, _)| all.union_with(probes));
        let units: BTreeSet<&str> =
            subject.cases.iter().map(|it| it.unit.as_str()).chain([""]).collect();
        let ids: Vec<String> = subject.cases.iter().map(|it| format!(" {} ", it.id)).collect();
        for (label, probes) in units.into_iter().filter_map(|it| self.0.get(it)).flatten() {
            // A label is an id or one of the titles in it, so a subtest has its parent's reach.
            let word = format!(" {label} ");
            if !is_labelled || (!label.is_empty() && ids.iter().any(|it| it.contains(&word))) {
                own.union_with(probes);
            } else if label.is_empty() {
                all.union_with(probes);
            }
        }
        all.union_with(&own);
        (own, all)
    }
}

/// Turns probes into sites.
pub(super) struct Map<'a> {
    context: &'a Context<'a>,
    marks: Vec<Mark>,
}

/// What shows that one site bears on a test.
struct Mark {
    file: usize,
    scope: usize,
    /// The probe of its switch, or else of its scope.
    probe: usize,
    /// Whether it may matter with no probe being asked: a compiler or an earlier import evaluated it.
    is_ambient: bool,
}

impl<'a> Map<'a> {
    pub fn new(context: &'a Context<'a>) -> Map<'a> {
        let sources = context.sources;
        let mark = |(site, placement)| {
            let scope = sources.scope_of(site);
            Mark {
                file: sources.entries[site.0].file,
                scope,
                probe: if placement == Placement::Switch { sources.probe(site) } else { scope },
                is_ambient: sources.mutant(site).scope == 0 || !sources.is_traced(site),
            }
        };
        Map { context, marks: sources.sites().zip(sources.placements()).map(mark).collect() }
    }

    /// Makes the start of each site early enough for all the times that it ran.
    pub fn bring_forward(&self, hits: &Hits, starts: &mut [Start]) {
        for (probes, early) in hits.early() {
            for (_, start) in
                self.marks.iter().zip(&mut *starts).filter(|it| probes.contains(it.0.probe))
            {
                *start = early.max(*start);
            }
        }
    }

    pub fn reach(&self, hits: &Hits, subject: &Subject, is_labelled: bool) -> Reach {
        let (own, all) = hits.of(subject, is_labelled);
        let sources = self.context.sources;
        let mut sight = Sight::new(self.context, subject);
        let mut reach = Reach { needs_rewrite: all.contains(LOST), ..self.nothing() };
        for file in &sources.files {
            let has_any = |probes: &FixedBitSet, from: usize| {
                (from..file.outline.scopes.len()).any(|it| probes.contains(file.first_probe + it))
            };
            reach.calls_functions |= has_any(&own, 1);
            if has_any(&all, 0) {
                sight.add(&file.path, &file.outline.text);
            }
        }
        let is_in_sight: Vec<bool> = sources.files.iter().map(|it| sight.holds(&it.path)).collect();
        for (site, mark) in self.marks.iter().enumerate() {
            let is_ambient = mark.is_ambient && is_in_sight[mark.file];
            let is_near = is_ambient || all.contains(mark.scope) || all.contains(mark.probe);
            reach.own.set(site, !mark.is_ambient && own.contains(mark.probe));
            reach.all.set(
                site,
                is_ambient || all.contains(mark.probe) || (reach.needs_rewrite && is_near),
            );
            reach.near.set(site, is_near);
        }
        reach.needed =
            needs::needed(self.context, subject, &reach, &own, &all, &hits.between_tests());
        reach.unmutated = sources.unmutated.iter().position(|it| sight.may_import(&it.path));
        reach
    }

    /// For a test that fails among probes, and so may reach anything.
    pub fn everything(&self, subject: &Subject) -> Reach {
        let sources = self.context.sources;
        let is_alike = |path: &str| family(path) == family(&subject.first_run.path);
        let mut reach = Reach { is_guess: true, needs_rewrite: true, ..self.nothing() };
        reach
            .all
            .extend(sources.sites().filter(|it| is_alike(&sources.file(*it).path)).map(|it| it.0));
        (reach.near, reach.needed) = (reach.all.clone(), reach.all.clone());
        reach.unmutated = sources.unmutated.iter().position(|it| is_alike(&it.path));
        reach
    }

    fn nothing(&self) -> Reach {
        let none = FixedBitSet::with_capacity(self.marks.len());
        Reach { own: none.clone(), all: none.clone(), near: none, ..Reach::default() }
    }
}

/// The files whose constants a test may see.
struct Sight<'a> {
    language: Option<Language>,
    test_text: String,
    /// The text of each file that it ran code in.
    reached: BTreeMap<&'a str, &'a str>,
    packages: BTreeSet<&'a str>,
}

impl<'a> Sight<'a> {
    fn new(context: &Context, subject: &'a Subject) -> Sight<'a> {
        let path = &subject.first_run.path;
        Sight {
            language: family(path),
            test_text: std::fs::read_to_string(context.project.copy.join(path)).unwrap_or_default(),
            reached: BTreeMap::new(),
            packages: [files::split(path).0, ""].into(),
        }
    }

    fn add(&mut self, path: &'a str, text: &'a str) {
        self.reached.insert(path, text);
        self.packages.insert(files::split(path).0);
    }

    fn holds(&self, path: &str) -> bool {
        let package = files::split(path).0;
        match self.language {
            language if language != family(path) => false,
            Some(Language::Rust) => true,
            Some(Language::Go) => {
                self.packages.contains(package)
                    || self.test_text.contains(&format!("/{}\"", files::split(package).1))
            }
            _ => self.reached.contains_key(path),
        }
    }

    /// A file with no outline leaves no trace, so any mention of its name may be an import.
    fn may_import(&self, path: &str) -> bool {
        let (folder, name) = files::split(path);
        let name = match name.split('.').next().unwrap_or(name) {
            "__init__" | "index" => files::split(folder).1,
            stem => stem,
        };
        let is_mentioned =
            self.test_text.contains(name) || self.reached.values().any(|it| it.contains(name));
        self.holds(path) || (self.language == family(path) && is_mentioned)
    }
}
