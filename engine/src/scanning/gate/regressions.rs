//! Compares tests with their earlier selves: drops the old findings, and adds the regressions.

use std::collections::{BTreeMap, BTreeSet};

use goesred_grammars::{Language, Source};
use rustc_hash::FxHashMap;

use super::{Comparison, checks, entry, text};
use crate::documents::catalogue::{self, DELETED_TEST, NEW_SUPPRESSION};
use crate::documents::evidence::{
    Compared, Evidence, File, FileClass, Finding, Level, Place, Test, Unread, Verdict,
};
use crate::documents::identity::{self, Identity};
use crate::documents::suppression;
use crate::input::files::Store;
use crate::scanning::scan::Session;
use crate::scanning::scan::affected::EditedHelpers;

/// What one tree's judged files and their tests are recognised by, in the order of the evidence.
struct Side {
    texts: BTreeMap<String, String>,
    files: Vec<Identity>,
    tests: Vec<Identity>,
}

impl Side {
    fn of(store: &dyn Store, files: &[File]) -> Side {
        let texts: BTreeMap<_, _> =
            files.iter().map(|file| (file.path.clone(), text(store, &file.path))).collect();
        Side {
            files: files.iter().map(|it| Identity::of_file(&it.path, &texts[&it.path])).collect(),
            tests: files.iter().flat_map(|it| Identity::of_tests(it, &texts[&it.path])).collect(),
            texts,
        }
    }

    fn lines(&self, path: &str) -> Vec<&str> {
        self.texts[path].lines().collect()
    }
}

/// Takes out of both trees' evidence the files that `is_untouched` accepts and that are judged alike
/// in both, as most below a changed `conftest.py` are. Gives them without their old findings.
pub(super) fn take_unaffected(
    before: &mut Evidence,
    after: &mut Evidence,
    is_untouched: impl Fn(&String) -> bool,
) -> Vec<File> {
    let earlier: FxHashMap<&String, &File> =
        before.files.iter().map(|file| (&file.path, file)).collect();
    let is_alike = |file: &mut File| {
        let was = earlier.get(&file.path).filter(|_| is_untouched(&file.path));
        was.is_some_and(|was| was.tests == file.tests && was.findings == file.findings)
    };
    let mut unaffected: Vec<File> = after.files.extract_if(.., is_alike).collect();
    let paths: BTreeSet<&String> = unaffected.iter().map(|file| &file.path).collect();
    before.files.retain(|file| !paths.contains(&file.path));
    for file in &mut unaffected {
        file.findings.clear();
        file.tests.iter_mut().for_each(|test| test.findings.clear());
    }
    unaffected
}

/// Gives the counts of the tests that were added, edited and deleted.
pub(super) fn compare(
    comparison: &Comparison,
    known: (&Session, &EditedHelpers),
    before: &Evidence,
    after: &mut Evidence,
    changed: &[String],
    product: &[&String],
) -> Compared {
    let (old, new) =
        (Side::of(comparison.base, &before.files), Side::of(comparison.head, &after.files));
    let old_tests: Vec<(&File, &Test)> = before.tests().collect();
    let earlier_tests = identity::pair(&old.tests, &new.tests);
    let earlier_files = identity::pair(&old.files, &new.files);

    let mut earlier = earlier_tests.iter().zip(&new.tests);
    for (file, earlier_file) in after.files.iter_mut().zip(earlier_files) {
        let lines = new.lines(&file.path);
        keep_new(
            &mut file.findings,
            earlier_file.map_or(&[], |index| &before.files[index].findings),
        );
        for (test, (was, identity)) in file.tests.iter_mut().zip(&mut earlier) {
            test.findings.iter_mut().for_each(Finding::take_as_new);
            let Some(was) = *was else { continue };
            let (was, old_identity) = (old_tests[was].1, &old.tests[was]);
            let regression = regression(was, test, &lines);
            let lack = lack_of_a_check(test).filter(|_| is_altered(old_identity, identity));
            keep_new(&mut test.findings, &was.findings);
            test.findings.extend(lack.filter(|_| lack_of_a_check(test).is_none()));
            test.findings.splice(..0, regression);
        }
    }

    // A file of the product may have tests of its own.
    let has_tests = |path: &String| old.texts.contains_key(path) || new.texts.contains_key(path);
    let is_test_code = |path: &&String| {
        Language::of_path(path).is_some()
            && (has_tests(path) || product.binary_search(path).is_err())
    };
    let living_on = checks::compare(
        comparison,
        known,
        &changed.iter().filter(is_test_code).collect(),
        &earlier_tests,
        before,
        after,
    );

    let pairs = || new.tests.iter().zip(&earlier_tests);
    let added_tests = pairs().filter(|(_, was)| was.is_none()).count();
    let is_edited = |(test, was): &(&Identity, &Option<usize>)| {
        was.is_some_and(|it| old.tests[it].body != test.body)
    };
    let edited_tests = pairs().filter(is_edited).count();
    let kept: BTreeSet<usize> = earlier_tests.into_iter().flatten().chain(living_on).collect();
    let lost = old_tests.into_iter().enumerate().filter(|(index, _)| !kept.contains(index));
    let lost = lost.map(|(index, (file, test))| (file, test, &old.tests[index]));
    report_lost(comparison, lost.collect(), &old, after, changed);

    for file in after.files.iter_mut().filter(|file| !file.suppressions.is_empty()) {
        suppression::apply(file, &new.lines(&file.path));
    }
    list_new_suppressions(&before.files, &mut after.files);
    let deleted_tests = after.findings().filter(|(_, it)| it.rule == DELETED_TEST.id).count();
    Compared { added_tests, edited_tests, deleted_tests, ..Compared::default() }
}

/// The files that still name a checked test that was lost, and that have gained a syntax error.
fn broken_files(
    comparison: &Comparison,
    lost: &[(&File, &Test, &Identity)],
    after: &Evidence,
) -> Vec<Unread> {
    let has_error = |path: &str, text: &str| {
        let source = Source { path, text, outside_macros: "" };
        let tree = Language::of_path(path).and_then(|it| goesred_grammars::lower(it, source).ok());
        tree.is_some_and(|it| it.recovery.is_some())
    };
    // A worker has parsed each of these, so they are safe to parse here.
    let sound = after.files.iter().filter(|it| it.class != FileClass::Malformed).map(|it| &it.path);
    let mut sound: BTreeSet<&String> = sound.collect();
    after.unread.iter().for_each(|it| _ = sound.remove(&it.path));
    let mut broken = Vec::new();
    for tests in lost.chunk_by(|left, right| left.0.path == right.0.path) {
        let path = &tests[0].0.path;
        let now = text(comparison.head, path);
        if !sound.contains(path)
            || !has_error(path, &now)
            || has_error(path, &text(comparison.base, path))
        {
            continue;
        }
        let known: BTreeSet<&str> = words(&now).collect();
        let is_named = |test: &&Test| {
            test.verdict == Verdict::Checked && words(&test.name).all(|it| known.contains(it))
        };
        if let Some(test) = tests.iter().map(|it| it.1).find(is_named) {
            let reason = format!("a new syntax error hides the test `{}`", test.name);
            broken.push(Unread { path: path.clone(), reason, may_hold_tests: true });
        }
    }
    broken
}

fn keep_new(findings: &mut Vec<Finding>, earlier: &[Finding]) {
    // A finding that was only a note, such as a deliberate opt-out, does not excuse a worse one.
    let marks = |findings: &[Finding]| -> Vec<_> {
        let mark = |it: &Finding| {
            (format!("{} {}", it.rule, it.level_when_new.unwrap_or(it.level)), it.mark().1)
        };
        findings.iter().map(mark).collect()
    };
    let mut known = identity::are_known(&marks(earlier), &marks(findings)).into_iter();
    findings.retain(|_| known.next() == Some(false));
}

/// The warning that a test checks nothing, which falls to whoever works on that test.
fn lack_of_a_check(test: &Test) -> Option<Finding> {
    let is_lack =
        |finding: &&Finding| finding.rule == "no-assertion" && finding.level > Level::Note;
    test.findings.iter().find(is_lack).cloned()
}

/// Whether a test makes more calls than it did, or has a new number or text. A rename that passes
/// through it does neither.
fn is_altered(old: &Identity, new: &Identity) -> bool {
    let [old, new] = [old, new].map(|identity| without_prose(&identity.code));
    new.matches('(').count() > old.matches('(').count() || !inputs(&new).is_subset(&inputs(&old))
}

/// Code without its docstring and its lines of comment, and with one style of quotes.
fn without_prose(code: &str) -> String {
    let is_comment =
        |line: &&str| ["# ", "//"].iter().any(|mark| line.trim_start().starts_with(mark));
    let lines: Vec<&str> = code.lines().filter(|line| !is_comment(line)).collect();
    lines.join("\n").split("\"\"\"").step_by(2).collect::<String>().replace('\'', "\"")
}

fn inputs(code: &str) -> BTreeSet<&str> {
    let numbers = words(code).filter(|word| word.starts_with(|first: char| first.is_ascii_digit()));
    numbers.chain(code.split('"').skip(1).step_by(2)).collect()
}

fn regression(was: &Test, test: &Test, lines: &[&str]) -> Option<Finding> {
    let is_weak = |test: &Test| test.findings.iter().any(|it| it.rule == "weak-assertion");
    let (rule, predicate) = match test.verdict {
        _ if was.verdict != Verdict::Checked => return None,
        Verdict::Hollow => (catalogue::BECAME_HOLLOW, "has no check left that can go red"),
        Verdict::Placeholder => (catalogue::BECAME_PLACEHOLDER, "does nothing"),
        Verdict::Skipped => (catalogue::BECAME_SKIPPED, "is always skipped"),
        Verdict::Uncollected => (catalogue::BECAME_UNCOLLECTED, "is never collected"),
        Verdict::Checked if is_weak(test) && !is_weak(was) => {
            (catalogue::BECAME_WEAK, "checks only that something exists")
        }
        Verdict::Checked => return None,
    };
    let message = format!("`{}` was checked before this change, and now {predicate}", test.name);
    Some(
        rule.finding(
            message,
            Place::of_line(test.name_line(lines), lines, "this change weakened it"),
        ),
    )
}

/// Reports the tests that have no successor: as uncollected if their code is still there, in a
/// file where no tests are looked for, and otherwise as deleted.
fn report_lost(
    comparison: &Comparison,
    mut lost: Vec<(&File, &Test, &Identity)>,
    old: &Side,
    after: &mut Evidence,
    changed: &[String],
) {
    let broken = broken_files(comparison, &lost, after);
    after.unread.extend(broken);
    // Such a file is reported itself, and nothing is known of its tests.
    let malformed =
        after.files.iter().filter(|it| it.class == FileClass::Malformed).map(|it| &it.path);
    let unknown: BTreeSet<_> = malformed.chain(after.unread.iter().map(|it| &it.path)).collect();
    lost.retain(|(file, ..)| !unknown.contains(&file.path));
    if lost.is_empty() {
        return;
    }
    let judged: BTreeSet<&String> = after.files.iter().map(|file| &file.path).collect();
    let unjudged = changed
        .iter()
        .chain(old.texts.keys())
        .filter(|path| Language::of_path(path).is_some() && !judged.contains(path));
    let unjudged: BTreeMap<&String, String> =
        unjudged.map(|path| (path, text(comparison.head, path))).collect();
    let squeezed: BTreeMap<&String, String> =
        unjudged.iter().map(|(path, text)| (*path, identity::squeezed(text))).collect();
    let lines: BTreeMap<&String, Vec<&str>> =
        unjudged.iter().map(|(path, text)| (*path, text.lines().collect())).collect();
    let mut by_word: FxHashMap<&str, BTreeSet<&String>> = FxHashMap::default();
    for (path, text) in &unjudged {
        words(text).for_each(|word| _ = by_word.entry(word).or_default().insert(path));
    }
    let hiding_place = |test: &Test, identity: &Identity| {
        let holders: Option<Vec<_>> = words(&test.name).map(|word| by_word.get(word)).collect();
        let holders = holders?.into_iter().min_by_key(|it| it.len())?;
        let code = identity::squeezed(&format!("{}{}", test.name, identity.code));
        holders.iter().copied().find(|path| squeezed[path].contains(&code))
    };

    let mut findings: BTreeMap<&String, Vec<Finding>> = BTreeMap::new();
    for tests in lost.chunk_by(|left, right| left.0.path == right.0.path) {
        let path = &tests[0].0.path;
        let old_lines = old.lines(path);
        for (_, test, identity) in tests {
            let Some(path) =
                hiding_place(test, identity).filter(|_| test.verdict == Verdict::Checked)
            else {
                let message = format!("the {} test `{}` was deleted", test.verdict, test.name);
                let place =
                    Place::of_line(test.name_line(&old_lines), &old_lines, "as it was in the base");
                findings.entry(path).or_default().push(DELETED_TEST.finding(message, place));
                continue;
            };
            let line =
                lines[path].iter().position(|it| it.contains(&test.name)).unwrap_or_default();
            let message = format!(
                "`{}` was checked before this change, and is now in a file where no tests are looked for",
                test.name
            );
            let place = Place::of_line(line as u32 + 1, &lines[path], "this change hid it");
            findings
                .entry(path)
                .or_default()
                .push(catalogue::BECAME_UNCOLLECTED.finding(message, place));
        }
    }
    for (path, findings) in findings {
        entry(&mut after.files, path).findings.extend(findings);
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|it| !it.is_empty())
}

/// A suppression is old if the base has one of the same rule and reason that is not yet accounted
/// for, preferably in the same file.
fn list_new_suppressions(before: &[File], after: &mut [File]) {
    let mut old: Vec<_> = before
        .iter()
        .flat_map(|file| file.suppressions.iter().map(|it| (&file.path, it)))
        .collect();
    let mut new: Vec<_> = (after.iter().enumerate())
        .flat_map(|(index, file)| file.suppressions.iter().map(move |it| (index, it.clone())))
        .collect();
    for needs_same_file in [true, false] {
        new.retain(|(index, added)| {
            let same = old.iter().position(|(path, it)| {
                (&it.rule, &it.reason) == (&added.rule, &added.reason)
                    && (!needs_same_file || **path == after[*index].path)
            });
            same.map(|at| old.remove(at)).is_none()
        });
    }
    for (index, added) in new {
        let message = format!("this change suppresses `{}`: {}", added.rule, added.reason);
        let file = &mut after[index];
        let allows = |it: &&Finding| {
            it.rule == added.rule
                && it
                    .suppressed
                    .as_ref()
                    .is_some_and(|by| by.reason.as_ref() == Some(&added.reason))
        };
        let allowed = file.tests.iter().flat_map(|test| &test.findings).filter(allows);
        let nearest = allowed.min_by_key(|it| it.place.line.abs_diff(added.place.line));
        let difference = nearest.and_then(|it| it.difference.clone());
        file.findings.push(Finding { difference, ..NEW_SUPPRESSION.finding(message, added.place) });
    }
}
