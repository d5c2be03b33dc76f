//! Compares tests with their earlier selves: which checks were loosened, changed or removed.
//!
//! The flow pass says what each check asks of which operands. `reader` fills variables and helpers
//! into those, and `claims` brings them into a few plain forms. Claims are then paired by their subjects. Where a pairing is unsure, or a matcher is
//! unknown, the result is a note at most.

mod account;
mod checks;
mod claims;
mod gains;
mod guards;
mod reader;
mod stand_ins;
mod tables;
mod term;

use std::collections::{BTreeMap, BTreeSet};

use account::Account;
use gains::Gains;
use goesred_grammars::{Language, Span};
use reader::Source;
use rustc_hash::FxHashMap;
use term::Code;

use crate::flow::{self, Trace};
use crate::model::{CheckReport, Grounds, Place};
use crate::vocabulary::Vocabulary;

/// One test of one tree.
pub struct Compared<'a> {
    /// Its file.
    pub path: &'a str,
    /// Its name and body.
    pub span: Span,
    /// Its name alone.
    pub name_span: Span,
    /// All its checks.
    pub checks: &'a [CheckReport],
    /// Whether it has more checks than could be listed.
    pub is_abridged: bool,
}

/// The tests of one tree that a change may have altered.
pub struct Version<'a> {
    /// The tests.
    pub tests: Vec<Compared<'a>>,
    /// Gives the text of a file that has been analysed.
    pub text: &'a (dyn Fn(&str) -> String + Sync),
}

/// What a change did to a test. The order is from the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ShiftKind {
    /// It no longer runs on CI, or must fail.
    Skipped,
    /// A check passes for more values.
    Weakened,
    /// It, or a check, runs only under a new condition.
    Conditional,
    /// It is run again when it fails.
    Retried,
    /// A check or a row is gone.
    Removed,
    /// It expects something else.
    Changed,
}

/// One thing that a change did to a test.
#[derive(Debug)]
pub struct Shift {
    /// The test's index in the later version.
    pub test: usize,
    /// What it is.
    pub kind: ShiftKind,
    /// Where it is in the later version. What is gone has no place.
    pub place: Option<Place>,
    /// What happened, as a sentence that lacks only the test's name at its start.
    pub predicate: String,
    /// The code as it was.
    pub before: String,
    /// The code as it is.
    pub after: String,
    /// What this rests on.
    pub grounds: Grounds,
}

/// What a change did to some tests.
#[derive(Debug, Default)]
pub struct Shifts {
    /// All that befell the tests which are still there.
    pub shifts: Vec<Shift>,
    /// The tests of the earlier version that are gone, and all of whose checks others now make.
    pub living_on: Vec<usize>,
}

/// A shift, while its code is still borrowed.
struct Found<'t> {
    kind: ShiftKind,
    predicate: String,
    before: Option<Code<'t>>,
    after: Option<Code<'t>>,
    grounds: Grounds,
}

/// What became of each test. `earlier` has, for each test of `after`, the index of the same one in
/// `before`. What many tests share, such as a helper's check, is told once.
///
/// This parses the files again, and so needs the stack that [`goesred_grammars::lower`] does.
pub fn compare(
    before: &Version,
    after: &Version,
    earlier: &[Option<usize>],
    vocabulary: &Vocabulary,
) -> Shifts {
    let (old_sources, new_sources) = (sources(before, vocabulary), sources(after, vocabulary));
    let (old, new) = (accounts(before, &old_sources), accounts(after, &new_sources));
    let was = |index: usize| old.get(&earlier[index]?);
    let mut gains = Gains::default();
    for (index, account) in &new {
        gains.add(was(*index), account);
    }

    let (mut shifts, mut told_before, mut told_after) =
        (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for (index, account) in &new {
        let Some(was) = was(*index) else { continue };
        let pairing = checks::compare(was, account, &gains);
        let mut found = guards::compare(was, account, &pairing.pairs);
        found.extend(stand_ins::compare(was, account, &pairing.pairs));
        found.extend(pairing.found);
        found.extend(tables::compare(was, account, &gains));
        found.sort_by_key(|it| it.kind);
        // One statement can make many claims. Only the worst that befell them is told.
        for Found { kind, predicate, before, after, grounds } in found {
            let is_old_news = before.is_some_and(|site| !told_before.insert(site));
            if after.map_or(!is_old_news, |site| told_after.insert(site)) {
                let code = |site: Option<Code>| site.map_or("", |it| it.text).to_owned();
                let place = after.map(|it| Place { path: it.path.to_owned(), span: it.span });
                shifts.push(Shift {
                    test: *index,
                    kind,
                    place,
                    predicate,
                    before: code(before),
                    after: code(after),
                    grounds,
                });
            }
        }
    }
    for (test, was) in earlier.iter().enumerate() {
        if was.is_some_and(|was| !old.contains_key(&was) || !new.contains_key(&test)) {
            shifts.push(Shift {
                test,
                kind: ShiftKind::Changed,
                place: None,
                predicate: "may have changed, and is too long to be compared check by check".into(),
                before: String::new(),
                after: String::new(),
                grounds: Grounds::Proof,
            });
        }
    }
    let still_there: BTreeSet<&usize> = earlier.iter().flatten().collect();
    let gone = old.iter().filter(|(index, _)| !still_there.contains(index));
    let living_on = gone.filter(|(_, account)| gains.has_all_of(account)).map(|(index, _)| *index);
    Shifts { shifts, living_on: living_on.collect() }
}

/// The files that hold the tests and their helpers.
fn sources(version: &Version, vocabulary: &Vocabulary) -> FxHashMap<String, Source> {
    let checks = version.tests.iter().flat_map(|test| test.checks);
    let places = checks.flat_map(|check| check.via.iter().chain([&check.place]));
    let paths: BTreeSet<&str> =
        places.map(|it| it.path.as_str()).chain(version.tests.iter().map(|it| it.path)).collect();
    let source = |path: &str| {
        let text = (version.text)(path);
        let source = goesred_grammars::Source { path, text: &text, outside_macros: "" };
        let language = Language::of_path(path)?;
        let tree = goesred_grammars::lower(language, source).ok()?;
        let trace = flow::walk(&tree, language, source, vocabulary, Some(Trace::default())).1?;
        let guesses = vocabulary.of(language).guesses;
        Some((path.to_owned(), Source { path: path.to_owned(), text, tree, trace, guesses }))
    };
    paths.into_iter().filter_map(source).collect()
}

fn accounts<'t>(
    version: &'t Version<'t>,
    sources: &'t FxHashMap<String, Source>,
) -> BTreeMap<usize, Account<'t>> {
    let mut by_file: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for (index, test) in version.tests.iter().enumerate() {
        by_file.entry(test.path).or_default().push((index, test));
    }
    let files = by_file
        .into_iter()
        .filter_map(|(path, tests)| Some(reader::read(sources, sources.get(path)?, tests)));
    files.flatten().collect()
}
