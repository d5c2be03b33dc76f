//! Which tests a change may have altered: by their own code, or through a helper.

use std::collections::{BTreeMap, BTreeSet};

use goesred_grammars::Lines;
use goesred_rules::{Place, TestReport};
use rayon::prelude::*;

use super::batch::{Batch, Pair};
use super::side::{Loaded, Side};
use crate::documents::identity::squeezed;
use crate::scanning::scan::affected::EditedHelpers;

/// What befell a helper's check is told once. So of the tests in files that are as they were, only
/// the first so many that reach it are compared.
const MOST_CALLERS: usize = 32;

pub(super) struct Reach<'a> {
    /// The changed source files that are not only the product's.
    changed: &'a BTreeSet<&'a String>,
    /// Those that differ outside their tests: in imports, helpers, hooks or tables.
    reshaped: BTreeSet<&'a str>,
    /// The files that may use an edited helper.
    users: &'a BTreeSet<String>,
    /// The edited helpers that still want callers, each with the number that it has.
    wanting: Vec<(&'a Place, usize)>,
}

impl<'a> Reach<'a> {
    pub fn of(
        [old, new]: [&Side; 2],
        changed: &'a BTreeSet<&'a String>,
        helpers: &'a EditedHelpers,
    ) -> Reach<'a> {
        let is_reshaped = |path: &&str| surroundings(old, path) != surroundings(new, path);
        let reshaped = changed.par_iter().map(|path| path.as_str()).filter(is_reshaped).collect();
        let wanting = helpers.places.iter().map(|place| (place, 0)).collect();
        Reach { changed, reshaped, users: &helpers.users, wanting }
    }

    /// Whether a test may be worth comparing, by the files that it was and is in.
    pub fn covers(&self, [old, new]: [&Side; 2], pair: &Pair) -> bool {
        let paths = [pair.old.map(|index| old.path(index)), pair.new.map(|index| new.path(index))];
        paths.into_iter().flatten().map(String::from).any(|path| {
            self.changed.contains(&path) || !self.wanting.is_empty() && self.users.contains(&path)
        })
    }

    /// The tests of `batch` that are worth comparing.
    pub fn altered<'s>(&mut self, [old, new]: [&Side<'s>; 2], mut batch: Batch) -> Batch {
        let (mut old_texts, mut new_texts) = (BTreeMap::new(), BTreeMap::new());
        batch.0.retain(|pair| {
            let Pair { old: Some(was), new: Some(is) } = pair else { return true };
            self.take_as_caller(&was.report)
                || code(old, was, &mut old_texts) != code(new, is, &mut new_texts)
                || self.reshaped.contains(old.path(was.index))
                || self.reshaped.contains(new.path(is.index))
        });
        batch
    }

    /// Whether a test of the base reaches a helper that still wants callers.
    fn take_as_caller(&mut self, test: &TestReport) -> bool {
        let mut is_taken = false;
        self.wanting.retain_mut(|(helper, callers)| {
            let checks = test.judgement.checks.iter();
            let mut places = checks.flat_map(|check| check.via.iter().chain([&check.place]));
            if places.any(|place| helper.span.contains(place.span) && helper.path == place.path) {
                *callers += 1;
                is_taken = true;
            }
            *callers < MOST_CALLERS
        });
        is_taken
    }
}

/// A test's code. `texts` keeps the files that have been read.
fn code<'t, 'a>(
    side: &Side<'a>,
    test: &Loaded,
    texts: &'t mut BTreeMap<&'a str, String>,
) -> &'t str {
    let path = side.path(test.index);
    test.report.span.of(texts.entry(path).or_insert_with(|| side.text(path)))
}

/// A file's code outside the lines of its tests.
fn surroundings(side: &Side, path: &str) -> String {
    let text = side.text(path);
    let lines = Lines::of(&text);
    let (mut outside, mut from) = (String::new(), 0);
    for test in side.tests_in(path) {
        outside += text.get(from..lines.start(test.line) as usize).unwrap_or_default();
        from = from.max(lines.start(test.end_line + 1) as usize);
    }
    squeezed(&(outside + text.get(from..).unwrap_or_default()))
}
