//! The one matcher of reported cases to declared tests.
//!
//! Reports do not say which runner wrote them, so each case is tried in every spelling that the
//! scan's tests have. A case that fits one test best is that test's. What is left is settled by
//! its neighbours in the report, and whatever stays unsure only casts doubt.

mod catalogue;
mod doubts;
mod groups;
mod holed;
mod homes;
mod names;
mod suffixes;
mod template;
mod ties;
mod title;
mod titles;

use std::rc::Rc;

use catalogue::{Catalogue, TestId};
use goesred_grammars::Language;
use homes::{Home, Homes, path_in};
use names::Names;
use rustc_hash::{FxHashMap, FxHashSet};
use ties::{Neighbours, Ties};
use titles::Titles;

use super::spelling::Form;
use super::{Case, Matched, Report, Sighting, Spelling};
use crate::documents::evidence::File;
use crate::input::files::Packages;

/// The tests that a case fits best.
#[derive(Clone)]
struct Fit {
    /// Sorted, and never empty.
    tests: Rc<[TestId]>,
    /// Tests that fit less well, and that it may belong to all the same.
    rivals: Vec<TestId>,
    /// How many classes, suites and folders agree, which decides between two spellings.
    agreement: usize,
    shows_coverage: bool,
}

pub(super) struct Matcher<'e> {
    catalogue: Catalogue<'e>,
    homes: Homes<'e>,
    names: Vec<Names<'e>>,
    titles: Vec<Titles<'e>>,
    suites: groups::Suites<'e>,
}

/// What is worked out once for the cases that share a class, a file and their suites.
struct Place<'r> {
    home: Home,
    language: Option<&'static str>,
    /// For each of `Matcher::names`.
    classes: Vec<Vec<Vec<&'r str>>>,
    /// For each of `Matcher::titles`.
    contexts: Vec<String>,
}

/// What the reports have shown so far.
struct Progress<'r> {
    seen: Vec<Sighting<'r>>,
    unmatched: Vec<(&'r Case, Home)>,
    /// Each set of tied tests, once.
    sets: FxHashSet<Rc<[TestId]>>,
    /// The ties of cases with no file, by class and name. They repeat, and may be large.
    repeated: FxHashMap<(&'r str, &'r str, &'r [String]), Fit>,
}

impl<'e> Matcher<'e> {
    pub fn new(files: &'e [File], packages: &'e Packages) -> Matcher<'e> {
        let catalogue = Catalogue::of(files, packages);
        let mut by_spelling: Vec<(&'static Spelling, Vec<TestId>)> = Vec::new();
        for (id, declared) in catalogue.tests.iter().enumerate() {
            match by_spelling.iter_mut().find(|(known, _)| std::ptr::eq(*known, declared.spelling))
            {
                Some((_, ids)) => ids.push(id),
                None => by_spelling.push((declared.spelling, vec![id])),
            }
        }
        let (mut names, mut titles) = (Vec::new(), Vec::new());
        for (spelling, ids) in by_spelling {
            titles.extend(Titles::of(&catalogue, spelling, &ids));
            if spelling.form == Form::Names {
                names.push(Names::of(&catalogue, spelling, ids));
            }
        }
        Matcher {
            homes: Homes::of(&catalogue),
            catalogue,
            names,
            titles,
            suites: Default::default(),
        }
    }

    pub fn run<'r>(&self, reports: &'r [Report]) -> Matched<'r> {
        let mut progress = Progress {
            seen: vec![Sighting::default(); self.catalogue.tests.len()],
            unmatched: Vec::new(),
            sets: FxHashSet::default(),
            repeated: FxHashMap::default(),
        };
        let mut unmatched = Vec::new();
        for report in reports {
            let first = progress.unmatched.len();
            self.match_report(report, &mut progress);
            unmatched.extend(progress.unmatched[first..].iter().map(|(case, _)| (report, *case)));
        }
        groups::join_subtests(&self.catalogue, &mut progress.seen);
        self.doubt_unnamed_tests(&progress.unmatched, &mut progress.seen);
        doubts::cast(&self.catalogue, &progress.unmatched, &mut progress.seen);
        let mut seen = progress.seen.into_iter();
        let files =
            self.catalogue.files.iter().map(|file| seen.by_ref().take(file.tests.len()).collect());
        Matched { files: files.collect(), unmatched }
    }

    fn match_report<'r>(&self, report: &'r Report, progress: &mut Progress<'r>) {
        let (mut neighbours, mut ties, mut left) =
            (Neighbours::default(), Ties::default(), Vec::new());
        for cases in report.cases.chunk_by(Case::is_placed_like) {
            let place = self.place(&cases[0], self.homes.of_case(&cases[0]));
            for case in cases {
                match self.remembered_fit(case, &place, progress) {
                    Some(fit) => self.take(case, &fit, &mut neighbours, &mut ties, progress),
                    None => left.push((case, place.home.clone())),
                }
            }
        }
        for (case, mut home) in left {
            // jest-junit gives no file, but a group for each file.
            if let (Home::Unsaid, Some(file)) = (&home, neighbours.only_file(case)) {
                let is_titled =
                    |test: TestId| self.catalogue.tests[test].spelling.form == Form::Titles;
                if !case.suites.is_empty() && self.catalogue.tests_in(file).any(is_titled) {
                    home = Home::Among(vec![file]);
                }
            }
            let groups = self.groups_named_by(case, &home);
            if !groups.is_empty() {
                groups::apply(case, &groups, &mut progress.seen);
                continue;
            }
            let fit = self.fit(&case.name, &self.place(case, home.clone()));
            match fit.or_else(|| self.fit_of_suite(case, &home)) {
                Some(fit) => {
                    self.take(case, &progress.interned(fit), &mut neighbours, &mut ties, progress)
                }
                None => progress.unmatched.push((case, home)),
            }
        }
        ties.settle(&self.catalogue, report, &neighbours, &mut progress.seen);
    }

    fn place<'r>(&self, case: &'r Case, home: Home) -> Place<'r> {
        Place {
            language: path_in(&case.file).and_then(Language::of_path).map(Language::name),
            classes: self.names.iter().map(|names| names.classes(case)).collect(),
            contexts: self.titles.iter().map(|titles| titles.context(case, &home)).collect(),
            home,
        }
    }

    fn remembered_fit<'r>(
        &self,
        case: &'r Case,
        place: &Place,
        progress: &mut Progress<'r>,
    ) -> Option<Fit> {
        let suites = if *case.class == case.name { &[] } else { &case.suites[..] };
        let key = matches!(place.home, Home::Unsaid).then_some((
            &*case.class,
            case.name.as_str(),
            suites,
        ));
        if let Some(fit) = key
            .filter(|_| !progress.repeated.is_empty())
            .and_then(|key| progress.repeated.get(&key))
        {
            return Some(fit.clone());
        }
        let fit = progress.interned(self.fit(&case.name, place)?);
        if let Some(key) = key.filter(|_| fit.tests.len() > 1) {
            progress.repeated.insert(key, fit.clone());
        }
        Some(fit)
    }

    fn fit(&self, name: &str, place: &Place) -> Option<Fit> {
        let applies =
            |spelling: &Spelling| place.language.is_none_or(|language| spelling.is_for(language));
        let mut best: Option<Fit> = None;
        for (names, classes) in self.names.iter().zip(&place.classes) {
            if applies(names.spelling) {
                best = better(best, names.fit(name, classes));
            }
        }
        let has_function = best.is_some();
        for (titles, context) in self.titles.iter().zip(&place.contexts) {
            let is_for_display_names = titles.spelling.form == Form::Names;
            if applies(titles.spelling) && !(is_for_display_names && has_function) {
                best = better(best, titles.fit(name, context, &place.home));
            }
        }
        let mut best = best?;
        let is_at_home = |test: &TestId| place.home.holds(self.catalogue.file_of(*test));
        if best.tests.len() > 1 && best.tests.iter().any(is_at_home) {
            best.tests = best.tests.iter().copied().filter(is_at_home).collect();
        }
        Some(best)
    }

    /// node:test reports a test that has subtests as a suite of them, and tape one of its checks.
    fn fit_of_suite(&self, case: &Case, home: &Home) -> Option<Fit> {
        let (name, suites) = case.suites.split_last()?;
        let suite = Case { suites: suites.into(), file: case.file.clone(), ..Case::default() };
        let place = self.place(&suite, home.clone());
        let is_titled = |(titles, _): &(&Titles, _)| titles.spelling.form == Form::Titles;
        let fits = self.titles.iter().zip(&place.contexts).filter(is_titled);
        let fit =
            fits.map(|(titles, context)| titles.fit(name, context, home)).fold(None, better)?;
        let is_called_so = |test: &TestId| self.catalogue.tests[*test].test.name == *name;
        fit.tests.iter().all(is_called_so).then_some(fit)
    }

    fn take<'r>(
        &self,
        case: &'r Case,
        fit: &Fit,
        neighbours: &mut Neighbours<'e>,
        ties: &mut Ties<'r>,
        progress: &mut Progress<'r>,
    ) {
        for rival in &fit.rivals {
            progress.seen[*rival].is_doubted = true;
        }
        let [test] = fit.tests[..] else { return ties.add(case, &fit.tests, fit.shows_coverage) };
        let sighting = &mut progress.seen[test];
        sighting.cases.push(case);
        if fit.shows_coverage {
            sighting.shows_coverage = true;
            neighbours.note(&self.catalogue, case, test);
        }
    }

    /// An unmatched case may belong to a test whose name in a report the source does not show.
    fn doubt_unnamed_tests(&self, unmatched: &[(&Case, Home)], seen: &mut [Sighting]) {
        let (mut files, mut classes) = (FxHashSet::<usize>::default(), FxHashSet::default());
        for (case, home) in unmatched {
            files.extend(home.files());
            classes.insert(&*case.class);
        }
        let mut doubted: Vec<TestId> = Vec::new();
        for file in files {
            doubted.extend(
                self.catalogue
                    .tests_in(file)
                    .filter(|test| self.catalogue.tests[*test].test.dynamic),
            );
        }
        for names in self.names.iter().filter(|names| names.spelling.renames) {
            for class in &classes {
                doubted.extend(names.group(&self.catalogue, class).concat());
            }
        }
        if unmatched.iter().any(|(_, home)| matches!(home, Home::Unsaid)) {
            doubted.extend(self.titles.iter().flat_map(Titles::blank_tests));
        }
        doubted.into_iter().for_each(|test| seen[test].is_doubted = true);
    }
}

impl Progress<'_> {
    fn interned(&mut self, mut fit: Fit) -> Fit {
        if fit.tests.len() > 1 {
            match self.sets.get(&fit.tests) {
                Some(known) => fit.tests = known.clone(),
                None => _ = self.sets.insert(fit.tests.clone()),
            }
        }
        fit
    }
}

/// The fit of two spellings that agrees more, or both if neither does.
fn better(left: Option<Fit>, right: Option<Fit>) -> Option<Fit> {
    let (Some(one), Some(other)) = (&left, &right) else { return left.or(right) };
    if one.agreement != other.agreement {
        return if one.agreement > other.agreement { left } else { right };
    }
    let mut tests = [&one.tests[..], &other.tests[..]].concat();
    tests.sort_unstable();
    let rivals = [&one.rivals[..], &other.rivals[..]].concat();
    Some(Fit { tests: tests.into(), rivals, agreement: one.agreement, shows_coverage: false })
}
