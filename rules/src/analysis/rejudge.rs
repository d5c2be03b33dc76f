//! Judges those of a set of files whose earlier judgement no longer holds.
//!
//! A *visit* shows one file to its runner. A file's report merges the visits that run its tests,
//! which for an inherited test are those of its heirs.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};

use goesred_grammars::Language;
use rayon::prelude::*;

use super::ledger::{Ledger, Sources, Visit};
use super::{Analysis, FileReport, Sighting, TestReport};
use crate::ecosystems;
use crate::guesses::folders;
use crate::model::Verdict;
use crate::resolve::{Context, ReadId, Recall, words};

/// Why a file is unread, if goesred panicked on it.
pub const PANIC: &str = "a fault in goesred stopped its analysis; please report it";

/// What [`Analysis::rejudge`] found.
pub struct Rejudged {
    /// For the next scan.
    pub ledger: Ledger,
    /// The files whose earlier report, if they had one, no longer holds.
    pub renewed: BTreeSet<String>,
    /// The new reports of those that have one, by path.
    pub reports: Vec<FileReport>,
    /// Whether `ledger` says just what the earlier one did.
    pub is_unchanged: bool,
}

struct Visited<'p> {
    visit: Visit,
    /// Nothing if the earlier visit holds, and was not repeated.
    sightings: Option<Vec<Sighting<'p>>>,
}

type Visits<'p> = BTreeMap<String, Visited<'p>>;

struct Pass<'a, 'p> {
    analysis: &'a Analysis<'p>,
    earlier: &'a Ledger,
    recall: Recall<'a>,
    is_whole: bool,
}

impl Analysis<'_> {
    /// Like [`Analysis::judge`], but it passes over each file for which nothing that was read
    /// according to `earlier` has changed.
    pub fn rejudge(
        &self,
        wanted: &[String],
        is_whole: bool,
        earlier: &Ledger,
        on_file: &(dyn Fn() + Sync),
    ) -> Rejudged {
        let (none, reported) = (Ledger::default(), earlier.reports.keys());
        let earlier = if earlier.is_whole == is_whole { earlier } else { &none };
        self.shared.journal.expect_again(&earlier.reads);
        let pass = Pass { analysis: self, earlier, recall: Recall::of(&earlier.reads), is_whole };
        let mut visits = pass.visit_all(wanted.iter().collect(), on_file);
        let search = if is_whole { Vec::new() } else { pass.visit_heirs(&mut visits) };

        let mut runners: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for (path, visited) in &visits {
            for home in visited.visit.homes.iter().filter(|it| wanted.binary_search(it).is_ok()) {
                runners.entry(home.clone()).or_default().push(path.clone());
            }
        }
        let mut renewed: BTreeSet<String> =
            reported.filter(|path| !runners.contains_key(*path)).cloned().collect();
        let (mut sources, mut stale) = (BTreeMap::new(), BTreeMap::new());
        let context = self.shared.context();
        for (home, runners) in runners {
            match pass.standing_report(&context, &home, &runners, &visits) {
                Some(reads) => _ = sources.insert(home, Sources { runners, reads }),
                None => _ = stale.insert(home, runners),
            }
        }
        renewed.extend(stale.keys().cloned());
        let is_unchanged = renewed.is_empty()
            && !pass.recall.has_lapses()
            && visits.keys().eq(earlier.visits.keys());

        let mut reports = Vec::new();
        for (home, report, made_from) in pass.report_all(stale, &mut visits) {
            sources.insert(home, made_from);
            reports.extend(report);
        }
        let ledger = Ledger {
            is_whole,
            reads: self.shared.journal.reads(),
            visits: visits.into_iter().map(|(path, it)| (path, it.visit)).collect(),
            reports: sources,
            search,
        };
        Rejudged { ledger, renewed, reports, is_unchanged }
    }
}

impl<'p> Pass<'_, 'p> {
    fn visit_all(&self, paths: Vec<&String>, on_file: &(dyn Fn() + Sync)) -> Visits<'p> {
        let visit = |path: &String| {
            let visited = self.standing_visit(path).unwrap_or_else(|| self.visit(path));
            on_file();
            (path.clone(), visited)
        };
        let visited: Vec<_> = paths.into_par_iter().with_max_len(4).map(visit).collect();
        visited.into_iter().collect()
    }

    fn standing_visit(&self, path: &str) -> Option<Visited<'p>> {
        let visit = self.earlier.visits.get(path)?;
        let reads = self.recall.confirm(&self.analysis.shared.context(), visit.reads)?;
        Some(Visited { visit: Visit { reads, ..visit.clone() }, sightings: None })
    }

    fn visit(&self, path: &str) -> Visited<'p> {
        let context = &self.analysis.shared.context();
        let work = || {
            let file =
                super::may_hold_tests(context, path).then(|| context.project.file(path)).flatten();
            let sightings = file.map(|file| self.analysis.sightings(context, file));
            let heritable = self.heritable(context, path, sightings.as_deref().unwrap_or_default());
            (sightings, heritable)
        };
        let (outcome, reads) = context.project.recording(|| catch_unwind(AssertUnwindSafe(work)));
        let fault = context.refusal.get().or(outcome.is_err().then_some(PANIC));
        let (sightings, heritable) = outcome.ok().filter(|_| fault.is_none()).unwrap_or_default();
        let homes = sightings.iter().flatten().map(|it| it.file.path);
        let homes: BTreeSet<&str> = homes.chain(sightings.is_some().then_some(path)).collect();
        let homes = homes.into_iter().map(String::from).collect();
        let visit = Visit { reads, homes, heritable, fault: fault.map(String::from) };
        Visited { visit, sightings: Some(sightings.unwrap_or_default()) }
    }

    /// The names that a file must spell to run this one's tests, or to run them with checks.
    fn heritable(&self, context: &Context<'p>, path: &str, seen: &[Sighting<'p>]) -> Vec<String> {
        if self.is_whole {
            return Vec::new();
        }
        let doubtful = seen.iter().filter(|it| it.test.verdict != Verdict::Checked);
        let mut names: BTreeSet<&str> = doubtful.filter_map(|it| it.reached_through).collect();
        // A helper file declares tests only through those that inherit from it.
        if seen.iter().all(|it| it.file.path != path)
            && context.is_support(path)
            && let Some(file) = context.project.file(path)
        {
            names.extend(ecosystems::of(file.language).heritable_names(file));
        }
        names.into_iter().map(String::from).collect()
    }

    /// A part of a project may hold tests that only a class elsewhere runs, or runs with checks.
    /// Adds the visits of such classes' files, and gives what was read to find them.
    fn visit_heirs(&self, visits: &mut Visits<'p>) -> Vec<ReadId> {
        let shared = &self.analysis.shared;
        let mut names: BTreeSet<String> =
            visits.values().flat_map(|it| it.visit.heritable.iter().cloned()).collect();
        let mut search = Vec::new();
        // An heir may itself be only a base, so its own classes are looked for next.
        while !names.is_empty() {
            let candidates = shared.project.files().par_iter().filter(|path| {
                Language::of_path(path).is_some()
                    && (folders::suggests_test_support(path) || (shared.is_test_path)(path))
                    && !visits.contains_key(*path)
            });
            let (heirs, reads): (Vec<_>, Vec<_>) = candidates
                .map(|path| {
                    let context = shared.context();
                    context.project.recording(|| Some((path, heirs_in(&context, path, &names)?)))
                })
                .unzip();
            search.extend(reads);
            let (paths, classes): (Vec<_>, Vec<_>) = heirs.into_iter().flatten().unzip();
            visits.extend(self.visit_all(paths, &|| {}));
            names = classes.into_iter().flatten().collect();
        }
        search
    }

    /// What the earlier report of `home` read, if that report holds.
    fn standing_report(
        &self,
        context: &Context,
        home: &str,
        runners: &[String],
        visits: &Visits,
    ) -> Option<ReadId> {
        let earlier = self.earlier.reports.get(home).filter(|it| it.runners == runners)?;
        let is_standing = |path: &str| visits[path].sightings.is_none();
        (is_standing(home) && runners.iter().all(|it| is_standing(it)))
            .then(|| self.recall.confirm(context, earlier.reads))?
    }

    /// The report of each file of `stale`, which is given with its runners.
    fn report_all(
        &self,
        stale: BTreeMap<String, Vec<String>>,
        visits: &mut Visits<'p>,
    ) -> Vec<(String, Option<FileReport>, Sources)> {
        let runners: BTreeSet<&String> = stale.values().flatten().collect();
        let unseen = runners.iter().filter(|path| visits[**path].sightings.is_none());
        let unseen: Vec<&String> = unseen.copied().collect();
        let repeated: Vec<_> =
            unseen.into_par_iter().map(|it| (it.clone(), self.visit(it))).collect();
        for (path, repeated) in repeated {
            visits.entry(path).and_modify(|it| it.sightings = repeated.sightings);
        }

        let mut tests: BTreeMap<&str, Vec<TestReport>> = BTreeMap::new();
        let mut running = BTreeSet::new();
        for (path, visited) in visits.iter_mut() {
            let sightings = visited.sightings.take().unwrap_or_default();
            running.extend((!sightings.is_empty()).then(|| path.clone()));
            for Sighting { file, test, .. } in sightings {
                tests.entry(file.path).or_default().push(test);
            }
        }
        let is_faulty = |home: &str| visits[home].visit.fault.is_some();
        let stale = stale.into_iter().map(|(home, runners)| {
            (tests.remove(home.as_str()).unwrap_or_default(), home, runners)
        });
        let report = |(tests, home, runners): (_, String, _)| {
            let context = &self.analysis.shared.context();
            let (report, reads) = context.project.recording(|| {
                let file = context.project.file(&home).filter(|_| !is_faulty(&home))?;
                self.analysis.report(context, file, tests, running.contains(&home))
            });
            (home, report, Sources { runners, reads })
        };
        stale.collect::<Vec<_>>().into_par_iter().map(report).collect()
    }
}

/// The classes of a file that extend any of `names`; nothing if the file spells none of those.
fn heirs_in(context: &Context, path: &str, names: &BTreeSet<String>) -> Option<Vec<String>> {
    const FEW: usize = 16;
    let text = context.project.text(path)?;
    // A search for each of a few names rules out most files faster than splitting them does.
    let may_spell_one = names.len() > FEW || names.iter().any(|name| text.contains(name));
    let spells_one = may_spell_one && words(&text).any(|word| names.contains(word));
    let file = spells_one.then(|| context.project.file(path))?;
    let classes = file.iter().flat_map(|file| &file.facts.classes);
    let heirs = classes.filter(|class| class.bases.iter().any(|base| names.contains(base.name())));
    Some(heirs.map(|class| class.name.to_string()).collect())
}
