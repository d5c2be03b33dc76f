//! Whether a test that catches the change stands in for one that no longer does.

use std::collections::{BTreeMap, BTreeSet};

use goesred_grammars::{Language, Source};

use super::Plan;
use super::subjects::{Subject, lines_of};
use super::versions::text;
use crate::documents::evidence::{File, Test};
use crate::documents::identity::squeezed;
use crate::input::files::{self, Store};
use crate::running::probe::is_same_language;

/// How alike two lines must be, from 0 to 1, for one to be the other with a new expected value.
const LEAST_LIKENESS: f64 = 0.75;

/// The names that the code of each function mentions, by the function's name.
type Calls = BTreeMap<String, BTreeSet<String>>;

pub(super) struct Kinship<'p> {
    plan: &'p Plan<'p>,
    /// The functions of the changed product files, in either version.
    calls: Calls,
    /// Those of them that changed.
    changed: BTreeSet<String>,
}

impl<'p> Kinship<'p> {
    pub fn of(plan: &'p Plan) -> Kinship<'p> {
        let mut kinship = Kinship { plan, calls: Calls::new(), changed: BTreeSet::new() };
        for path in plan.versions.product() {
            let [old, new] = [plan.change.base(), plan.change.head()]
                .map(|store| kinship.functions(store, path));
            kinship.changed.extend(old.symmetric_difference(&new).map(|(name, _)| name.clone()));
            for (name, code) in old.into_iter().chain(new) {
                kinship.calls.entry(name).or_default().extend(words(&code));
            }
        }
        kinship
    }

    /// Whether the old form of `lost` and the new form of `catcher` lead to one changed function.
    /// Where the way from a test to the change cannot be followed, doubt goes to the test.
    pub fn reach_the_same_code(&self, lost: &Subject, catcher: &Subject) -> bool {
        let (scans, change) = ([&self.plan.before, self.plan.after], self.plan.change);
        let Some((was, now)) = lost.was(scans).zip(catcher.now(scans)) else { return false };
        let (lost_reach, catcher_reach) =
            (self.reach(change.base(), was), self.reach(change.head(), now));
        if lost_reach.is_empty() {
            return is_same_language(&was.0.path, &now.0.path);
        }
        if catcher_reach.is_empty() {
            return files::split(&was.0.path).0 == files::split(&now.0.path).0;
        }
        !lost_reach.is_disjoint(&catcher_reach)
    }

    /// Whether a line that `split` lost is now in `catcher`, perhaps with a new expected value.
    pub fn took_the_check(&self, split: &Subject, catcher: &Subject) -> bool {
        let (scans, change) = ([&self.plan.before, self.plan.after], self.plan.change);
        let lines = |store, test: Option<(&File, &Test)>| -> BTreeSet<String> {
            test.map(|test| code(store, test))
                .unwrap_or_default()
                .lines()
                .skip(1)
                .map(squeezed)
                .collect()
        };
        let (was, kept) =
            (lines(change.base(), split.was(scans)), lines(change.head(), split.now(scans)));
        let gained =
            &lines(change.head(), catcher.now(scans)) - &lines(change.base(), catcher.was(scans));
        let replacements = &kept - &was;
        was.difference(&kept).any(|lost| {
            let likeness = |lines: &BTreeSet<String>| {
                lines
                    .iter()
                    .map(|line| strsim::normalized_levenshtein(lost, line))
                    .fold(0.0, f64::max)
            };
            likeness(&gained) >= LEAST_LIKENESS && likeness(&gained) > likeness(&replacements)
        })
    }

    /// The changed functions that a test leads to, through its file's helpers and the changed files.
    fn reach(&self, store: &dyn Store, test: (&File, &Test)) -> BTreeSet<String> {
        let helpers = self.functions(store, &test.0.path);
        let mut pending: Vec<String> = words(&code(store, test)).collect();
        let mut seen = BTreeSet::from([test.1.name.clone()]);
        while let Some(name) = pending.pop() {
            if seen.insert(name.clone()) {
                pending.extend(self.calls.get(&name).into_iter().flatten().cloned());
                let own = helpers.iter().filter(|(helper, _)| *helper == name);
                pending.extend(own.flat_map(|(_, code)| words(code)));
            }
        }
        seen.remove(&test.1.name);
        &seen & &self.changed
    }

    /// The name and the code of each definition in a file that holds no other.
    fn functions(&self, store: &dyn Store, path: &str) -> BTreeSet<(String, String)> {
        let Some((language, text)) = Language::of_path(path).zip(text(store, path)) else {
            return BTreeSet::new();
        };
        let source = Source { path, text: &text, outside_macros: "" };
        let Ok(facts) =
            self.plan.scanner.analyser.analyse(language, source, blake3::hash(text.as_bytes()))
        else {
            return BTreeSet::new();
        };
        let mut all: Vec<_> = facts.definitions().collect();
        all.sort_by_key(|definition| definition.span.start);
        let holds_next =
            |at: usize| all.get(at + 1).is_some_and(|next| all[at].span.contains(next.span));
        let leaves = (0..all.len()).filter(|at| !holds_next(*at));
        leaves.map(|at| (all[at].name.to_owned(), all[at].span.of(&text).to_owned())).collect()
    }
}

fn code(store: &dyn Store, (file, test): (&File, &Test)) -> String {
    let text = text(store, &file.path).unwrap_or_default();
    lines_of(&text.lines().collect::<Vec<_>>(), test).join("\n")
}

fn words(code: &str) -> impl Iterator<Item = String> {
    code.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
        .map(String::from)
}
