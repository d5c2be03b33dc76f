//! Has the checks of the tests that a change altered compared, and makes findings of the result.

use std::collections::{BTreeMap, BTreeSet};

use goesred_grammars::Language;
use goesred_rules::{Compared, FileReport, Grounds, Shift, ShiftKind, Shifts, TestReport, Version};

use super::{Comparison, entry, surroundings, text};
use crate::documents::catalogue::weakening::{
    CHANGED_EXPECTATION, NEW_CONDITION, NEW_RETRY, REMOVED_CHECK, WEAKENED_CHECK,
};
use crate::documents::catalogue::{BECAME_SKIPPED, BECAME_WEAK};
use crate::documents::evidence::{Evidence, Finding, Level, Place};
use crate::documents::identity::squeezed;
use crate::input::files::{self, Selection, Store};
use crate::scanning::scan::{STACK_BYTES, Scan};

/// One tree's tests, with all their checks.
struct Side<'a> {
    store: &'a dyn Store,
    /// The index of each file's first test among all of the evidence, and how many it has.
    ranges: BTreeMap<String, (usize, usize)>,
    texts: BTreeMap<String, String>,
    /// Each test with its file, by its index.
    tests: BTreeMap<usize, (String, TestReport)>,
}

impl<'a> Side<'a> {
    fn new(store: &'a dyn Store, evidence: &Evidence) -> Side<'a> {
        let (mut ranges, mut first) = (BTreeMap::new(), 0);
        for file in evidence.files.iter().filter(|it| !it.tests.is_empty()) {
            ranges.insert(file.path.clone(), (first, file.tests.len()));
            first += file.tests.len();
        }
        Side { store, ranges, texts: BTreeMap::new(), tests: BTreeMap::new() }
    }

    /// Judges in full the files with tests that `is_wanted` accepts.
    fn load(&mut self, comparison: &Comparison, is_wanted: impl Fn(&String) -> bool) {
        let targets: Vec<String> = self.ranges.keys().filter(|it| is_wanted(it)).cloned().collect();
        if targets.is_empty() {
            return;
        }
        let selection = Selection { targets, base: String::new() };
        let scan = Scan { with_digests: false, ..comparison.scanner.scan(self.store, &selection) };
        for FileReport { path, tests, .. } in scan.in_full() {
            let Some((first, _)) =
                self.ranges.get(&path).filter(|(_, count)| *count == tests.len())
            else {
                continue;
            };
            self.tests.extend((*first..).zip(tests.into_iter().map(|test| (path.clone(), test))));
            self.texts.insert(path.clone(), text(self.store, &path));
        }
    }

    fn code(&self, index: usize) -> Option<&str> {
        self.tests.get(&index).map(|(path, test)| test.span.of(&self.texts[path]))
    }

    /// A file's code outside its tests: its imports, helpers, hooks and tables.
    fn surroundings(&self, path: &str) -> String {
        let (Some(text), Some((first, count))) = (self.texts.get(path), self.ranges.get(path))
        else {
            return squeezed(&text(self.store, path));
        };
        let (mut outside, mut from) = (String::new(), 0);
        for (_, test) in self.tests.range(*first..first + count).map(|(_, it)| it) {
            outside += text.get(from..test.span.start as usize).unwrap_or_default();
            from = from.max(test.span.end as usize);
        }
        squeezed(&(outside + text.get(from..).unwrap_or_default()))
    }

    fn compared(&self, indices: &[usize]) -> Vec<Compared<'_>> {
        let tests = indices.iter().map(|index| &self.tests[index]);
        tests
            .map(|(path, it)| Compared {
                path,
                span: it.span,
                name_span: it.name_span,
                checks: &it.judgement.checks,
                is_abridged: it.judgement.is_abridged,
            })
            .collect()
    }
}

/// `test_code` are the changed source files that are not only the product's. `earlier` has, for each
/// test of `after`, the index of the same one in `before`. Gives the tests of `before` that are gone,
/// and whose checks others now make.
pub(super) fn compare(
    comparison: &Comparison,
    test_code: &BTreeSet<&String>,
    earlier: &[Option<usize>],
    before: &Evidence,
    after: &mut Evidence,
) -> BTreeSet<usize> {
    if earlier.is_empty() || before.tests().next().is_none() {
        return BTreeSet::new();
    }
    let (mut old, mut new) =
        (Side::new(comparison.base, before), Side::new(comparison.head, after));
    let load = |is_wanted: &(dyn Fn(&String) -> bool + Sync), old: &mut Side, new: &mut Side| {
        rayon::join(|| old.load(comparison, is_wanted), || new.load(comparison, is_wanted));
    };
    load(&|path| test_code.contains(path), &mut old, &mut new);
    let reshaped: BTreeSet<&String> = test_code
        .iter()
        .copied()
        .filter(|it| old.surroundings(it) != new.surroundings(it))
        .collect();
    if !reshaped.is_empty() {
        // A file may be among the dependents only because it read a script or a listing that changed.
        let has_helpers = reshaped
            .iter()
            .any(|path| !old.ranges.contains_key(*path) && !text(old.store, path).is_empty());
        let may_use_one = |path: &String| {
            let own = text(comparison.head, path);
            has_helpers || reshaped.iter().any(|other| may_use(path, &own, other))
        };
        load(&|path| !test_code.contains(path) && may_use_one(path), &mut old, &mut new);
    }

    let is_checked = |side: &Side, index| {
        side.tests.get(&index).is_some_and(|(_, it)| it.verdict == goesred_rules::Verdict::Checked)
    };
    let is_reached = |side: &Side, index| {
        let (path, test): &(String, TestReport) = &side.tests[&index];
        let mut places =
            test.judgement.checks.iter().flat_map(|it| it.via.iter().chain([&it.place]));
        reshaped.contains(path) || places.any(|it| reshaped.contains(&it.path))
    };
    let (mut old_indices, mut new_indices, mut pairs) = (Vec::new(), Vec::new(), Vec::new());
    for index in new.tests.keys().copied().filter(|it| is_checked(&new, *it)) {
        let was = earlier[index].filter(|it| is_checked(&old, *it));
        if was.is_none_or(|was| {
            old.code(was) != new.code(index) || is_reached(&old, was) || is_reached(&new, index)
        }) {
            pairs.push(was.map(|_| old_indices.len()));
            old_indices.extend(was);
            new_indices.push(index);
        }
    }
    let still_there: BTreeSet<&usize> = earlier.iter().flatten().collect();
    let gone = old.tests.keys().filter(|index| !still_there.contains(index));
    old_indices.extend(gone.filter(|index| is_checked(&old, **index)));
    if old_indices.is_empty() || new_indices.is_empty() {
        return BTreeSet::new();
    }
    let (old_text, new_text) =
        (|path: &str| text(old.store, path), |path: &str| text(new.store, path));
    let (before, later) = (
        Version { tests: old.compared(&old_indices), text: &old_text },
        Version { tests: new.compared(&new_indices), text: &new_text },
    );
    // Each of these files has been parsed by a worker, and so is safe to parse here.
    let vocabulary = comparison.scanner.analyser.vocabulary();
    let Shifts { shifts, living_on } = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let compared = thread
            .spawn_scoped(scope, || goesred_rules::compare(&before, &later, &pairs, vocabulary));
        compared
            .expect("a thread can be started")
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    report(
        comparison,
        shifts.into_iter().map(|shift| (new_indices[shift.test], shift)),
        &new,
        after,
    );
    living_on.into_iter().map(|position| old_indices[position]).collect()
}

/// Whether the file at `path`, which holds `text`, may use a helper in the file of tests at `other`.
fn may_use(path: &str, text: &str, other: &str) -> bool {
    let (folder, name) = files::split(other);
    // Elsewhere a neighbour's helper needs no import.
    let needs_import = matches!(
        Language::of_path(other),
        Some(Language::Python | Language::JavaScript | Language::TypeScript)
    );
    let stem = name.split('.').next().unwrap_or(name);
    matches!(stem, "__init__" | "index" | "mod" | "lib")
        || text.contains(stem)
        || !needs_import && files::is_within(path, folder)
}

/// Adds each shift to the test at its index, or to the helper's file that it is in.
fn report(
    comparison: &Comparison,
    shifts: impl Iterator<Item = (usize, Shift)>,
    side: &Side,
    after: &mut Evidence,
) {
    let mut by_file: BTreeMap<String, Vec<(usize, Shift)>> = BTreeMap::new();
    for (index, mut shift) in shifts {
        let own = &side.tests[&index].0;
        shift.place =
            shift.place.filter(|it| it.path == *own || comparison.changed.contains(&it.path));
        by_file
            .entry(shift.place.as_ref().map_or(own, |it| &it.path).clone())
            .or_default()
            .push((index, shift));
    }
    for (path, shifts) in by_file {
        let text = text(side.store, &path);
        let lines: Vec<&str> = text.lines().collect();
        let numbers = goesred_grammars::Lines::of(&text);
        let file = entry(&mut after.files, &path);
        for (index, Shift { kind, place, predicate, before, after, grounds, .. }) in shifts {
            let (own, test) = &side.tests[&index];
            let line = numbers.line(place.map_or(test.name_span, |it| it.span).start);
            let rule = match kind {
                ShiftKind::Skipped => BECAME_SKIPPED,
                ShiftKind::Weakened => WEAKENED_CHECK,
                ShiftKind::Conditional => NEW_CONDITION,
                ShiftKind::Retried => NEW_RETRY,
                ShiftKind::Removed => REMOVED_CHECK,
                ShiftKind::Changed => CHANGED_EXPECTATION,
            };
            let finding = rule.finding(
                format!("`{}` {predicate}", test.name),
                Place::of_line(line, &lines, "this change did it"),
            );
            let mut finding = resting_on(finding, grounds);
            if !before.is_empty() || !after.is_empty() {
                finding = finding.with_difference(&before, &after);
            }
            if *own != path {
                surroundings::add(comparison, file, finding);
                continue;
            }
            let findings = &mut file.tests[index - side.ranges[own].0].findings;
            // `became-weak` says the same of the whole test, and only lacks the code.
            match findings
                .iter_mut()
                .find(|it| it.rule == BECAME_WEAK.id)
                .filter(|_| kind == ShiftKind::Weakened)
            {
                Some(told) => told.difference = told.difference.take().or(finding.difference),
                None => findings.push(finding),
            }
        }
    }
}

/// Says in the message what was guessed, if anything was. On a guess, a finding is never an error.
fn resting_on(mut finding: Finding, grounds: Grounds) -> Finding {
    if let Some(guess) = grounds.guess() {
        finding.message += &guess.page().clause();
        finding.level = finding.level.min(Level::Warning);
    }
    finding
}
