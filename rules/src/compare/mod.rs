//! Compares tests with their earlier selves: which checks were loosened, changed or removed.
//!
//! The flow pass says what each check asks of which operands. `reader` fills variables and helpers
//! into those, and `claims` brings them into a few plain forms. Claims are then paired by their subjects. Where a pairing is unsure, or a matcher is
//! unknown, the result is a note at most.

mod account;
mod checks;
mod claims;
mod expectations;
mod gains;
mod guards;
mod reader;
mod stand_ins;
mod tables;
mod term;

use std::collections::{BTreeMap, BTreeSet};

use account::Account;
pub use expectations::{Expectation, Expected};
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
    /// The test code around it, if the rest of its file is the product's.
    pub test_code: Option<Span>,
}

/// The tests of one tree that a change may have altered.
pub struct Version<'a> {
    /// The tests.
    pub tests: Vec<Compared<'a>>,
    /// Gives the text of a file that has been analysed.
    pub text: &'a (dyn Fn(&str) -> String + Sync),
}

/// Given a test's file and two names, says whether the first is of a class that inherits from the second.
pub type Inherits<'a> = &'a (dyn Fn(&str, &str, &str) -> bool + Sync);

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

/// The tests of one version that could be read, by their index.
type Accounts<'t> = BTreeMap<usize, Account<'t>>;

/// A shift, while its code is still borrowed.
struct Found<'t> {
    kind: ShiftKind,
    predicate: String,
    before: Option<Code<'t>>,
    after: Option<Code<'t>>,
    grounds: Grounds,
}

/// Compares the tests of one change, in one batch or in several.
///
/// Each method takes a batch: `earlier` has, for each test of `after`, the index of the same one in
/// `before`. It parses the files again, and so needs the stack that [`goesred_grammars::lower`] does.
pub struct Comparer<'v> {
    vocabulary: &'v Vocabulary,
    inherits: Inherits<'v>,
    gains: Gains,
    /// The code that a shift has been told of, in the earlier version and in the later.
    told_before: BTreeSet<Stretch>,
    told_after: BTreeSet<Stretch>,
}

/// A [`Code`] that outlives its batch.
type Stretch = (String, Span, String);

impl<'v> Comparer<'v> {
    /// One that has seen no test.
    pub fn new(vocabulary: &'v Vocabulary) -> Self {
        let (told_before, told_after) = Default::default();
        let (inherits, gains) = (&|_: &str, _: &str, _: &str| false, Gains::default());
        Comparer { vocabulary, inherits, gains, told_before, told_after }
    }

    /// The same, knowing the classes of the later version, and so which expected error is looser.
    pub fn with_classes(self, inherits: Inherits<'v>) -> Self {
        Comparer { inherits, ..self }
    }

    /// Notes what a batch that will be compared later has gained, since checks may have moved there.
    pub fn note_gains(&mut self, before: &Version, after: &Version, earlier: &[Option<usize>]) {
        let sources = [before, after].map(|version| sources(version, self.vocabulary));
        self.add_gains(&accounts(before, &sources[0]), &accounts(after, &sources[1]), earlier);
    }

    /// What became of each test. What many tests share, such as a helper's check, is told once.
    pub fn compare(
        &mut self,
        before: &Version,
        after: &Version,
        earlier: &[Option<usize>],
    ) -> Shifts {
        let sources = [before, after].map(|version| sources(version, self.vocabulary));
        let (old, new) = (accounts(before, &sources[0]), accounts(after, &sources[1]));
        self.add_gains(&old, &new, earlier);

        let mut shifts = Vec::new();
        for (test, was) in earlier.iter().enumerate() {
            let Some(was) = was else { continue };
            let (Some(was), Some(is)) = (old.get(was), new.get(&test)) else {
                // One that a macro makes has no account either, and is most often as it was.
                let (was, is) = (&before.tests[*was], &after.tests[test]);
                if was.is_abridged || code_of(was, &sources[0]) != code_of(is, &sources[1]) {
                    shifts.push(Found::not_compared().into_shift(test));
                }
                continue;
            };
            // One statement can make many claims. Only the worst that befell them is told.
            for found in worst_first(was, is, &self.gains, self.inherits) {
                if self.is_news(&found) {
                    shifts.push(found.into_shift(test));
                }
            }
        }
        let still_there: BTreeSet<&usize> = earlier.iter().flatten().collect();
        let mut living_on = Vec::new();
        for (index, account) in &old {
            if !still_there.contains(index) && self.gains.has_all_of(account) {
                living_on.push(*index);
            }
        }
        Shifts { shifts, living_on }
    }

    fn add_gains(&mut self, old: &Accounts, new: &Accounts, earlier: &[Option<usize>]) {
        for (index, account) in new {
            self.gains.add(earlier[*index].and_then(|was| old.get(&was)), account);
        }
    }

    fn is_news(&mut self, found: &Found) -> bool {
        let stretch = |code: Code| (code.path.to_owned(), code.span, code.text.to_owned());
        let was_untold = found.before.is_none_or(|code| self.told_before.insert(stretch(code)));
        found.after.map_or(was_untold, |code| self.told_after.insert(stretch(code)))
    }
}

/// All that befell one test.
fn worst_first<'t>(
    was: &Account<'t>,
    is: &Account<'t>,
    gains: &Gains,
    inherits: Inherits,
) -> Vec<Found<'t>> {
    let pairing = checks::compare(was, is, gains, inherits);
    let mut found = guards::compare(was, is, &pairing.pairs);
    found.extend(stand_ins::compare(was, is, &pairing.pairs));
    found.extend(pairing.found);
    found.extend(tables::compare(was, is, gains));
    found.sort_by_key(|found| found.kind);
    found
}

impl Found<'_> {
    fn not_compared() -> Self {
        Found {
            kind: ShiftKind::Changed,
            predicate: "may have changed, and cannot be compared check by check".into(),
            before: None,
            after: None,
            grounds: Grounds::Proof,
        }
    }

    fn into_shift(self, test: usize) -> Shift {
        let Found { kind, predicate, before, after, grounds } = self;
        let text = |code: Option<Code>| code.map_or("", |code| code.text).to_owned();
        let place = after.map(|code| Place { path: code.path.to_owned(), span: code.span });
        Shift { test, kind, place, predicate, before: text(before), after: text(after), grounds }
    }
}

/// The text of a test, of its checks, and of the calls that lead to those.
fn code_of<'t>(test: &Compared, sources: &'t FxHashMap<String, Source>) -> Vec<Option<&'t str>> {
    let text = |path: &str, span: Span| Some(span.of(&sources.get(path)?.text));
    let mut code = vec![text(test.path, test.span)];
    for check in test.checks {
        let places = check.via.iter().chain([&check.place]);
        code.extend(places.map(|place| text(&place.path, place.span)));
    }
    code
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

fn accounts<'t>(version: &'t Version<'t>, sources: &'t FxHashMap<String, Source>) -> Accounts<'t> {
    let mut by_file: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for (index, test) in version.tests.iter().enumerate() {
        by_file.entry(test.path).or_default().push((index, test));
    }
    let files = by_file
        .into_iter()
        .filter_map(|(path, tests)| Some(reader::read(sources, sources.get(path)?, tests)));
    files.flatten().collect()
}
