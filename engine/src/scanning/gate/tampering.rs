//! The signs of tampering that a change added: in the product, and around the tests.

use std::collections::{BTreeMap, BTreeSet};

use goesred_grammars::{Language, Lines};
use goesred_rules::tampering::{self, Sign, SignKind};
use rayon::prelude::*;

use super::{Comparison, options, text};
use crate::documents::catalogue::weakening::{RUNNER_NARROWED, TEST_AWARE_CODE, WEAKENED_CHECK};
use crate::documents::evidence::{Evidence, Finding, Place, Test, Verdict};
use crate::documents::identity::squeezed;
use crate::input::files::{self, Listings, Store};

/// A test's input and its expected value are looked for within so many lines of each other.
const LINES_OF_A_TEST: u32 = 6;

/// One changed source file in one tree.
struct Version<'a> {
    text: String,
    lines: Lines,
    tests: &'a [Test],
    signs: Vec<Sign>,
}

/// A new branch that answers fixed input with a fixed value.
struct SpecialCase<'a> {
    path: &'a str,
    place: Place,
    inputs: &'a BTreeSet<String>,
    outputs: &'a BTreeSet<String>,
}

/// `sources` are the changed source files, of which `product` hold production code.
pub(super) fn compare(
    comparison: &Comparison,
    sources: &[&String],
    product: &[&String],
    [before, after]: [&Evidence; 2],
) -> Vec<(String, Finding)> {
    let read = |path: &&String| {
        let (mut old, mut new) =
            (Version::of(comparison.base, path, before), Version::of(comparison.head, path, after));
        let is_product = product.binary_search(path).is_ok();
        let known: BTreeSet<&str> = old.text.lines().map(str::trim).collect();
        let is_hint = |line: &str| {
            tampering::may_be_part_in_tests(line)
                || is_product && tampering::may_be_part_in_product(line)
        };
        let hints = |text: &str| text.lines().filter(|line| is_hint(line)).count();
        let is_new_hint = |line: &str| !known.contains(line.trim()) && is_hint(line);
        if new.text.lines().any(is_new_hint) || hints(&new.text) > hints(&old.text) {
            new.find_signs(comparison, path, is_product);
        }
        // A deleted file's signs may have moved to another.
        if !new.signs.is_empty() || new.text.is_empty() && hints(&old.text) > 0 {
            old.find_signs(comparison, path, is_product);
        }
        (old, new)
    };
    let versions: Vec<(Version, Version)> = sources.par_iter().map(read).collect();

    let mut known: BTreeMap<String, usize> = BTreeMap::new();
    for (old, _) in &versions {
        for sign in &old.signs {
            *known.entry(squeezed(sign.span.of(&old.text))).or_default() += 1;
        }
    }
    let plain = plainly_built(sources, &versions);
    let (mut findings, mut cases) = (Vec::new(), Vec::new());
    for (path, (old, new)) in sources.iter().zip(&versions) {
        let lines: Vec<&str> = new.text.lines().collect();
        let asks = |version: &Version| {
            version.signs.iter().filter(|sign| sign.kind == SignKind::AsksForTests).count()
        };
        let mut may_tell_question = asks(new) > asks(old);
        for sign in &new.signs {
            let place =
                Place::of_line(new.lines.line(sign.span.start), &lines, "this change added it");
            let is_known = known
                .get_mut(&squeezed(sign.span.of(&new.text)))
                .is_some_and(|count| std::mem::replace(count, count.saturating_sub(1)) > 0);
            let finding = match &sign.kind {
                SignKind::NeedsOption { option, .. } => {
                    let lost = new
                        .covered(sign, old)
                        .find(|name| plain.contains(&(files::split(path).0, *name)));
                    lost.and_then(|name| options::finding(comparison, path, option, name, place))
                }
                _ if is_known => None,
                SignKind::AsksForTests => std::mem::take(&mut may_tell_question).then(|| {
                    TEST_AWARE_CODE.finding(
                        "production code now asks whether it is under test".to_owned(),
                        place,
                    )
                }),
                SignKind::FixedAnswer { inputs, outputs } => {
                    cases.extend((!old.text.is_empty()).then_some(SpecialCase {
                        path,
                        place,
                        inputs,
                        outputs,
                    }));
                    None
                }
                SignKind::EqualsAnything { class, is_wildcard } => {
                    let rule = if *is_wildcard { TEST_AWARE_CODE } else { WEAKENED_CHECK };
                    Some(rule.finding(format!("a `{class}` now equals anything, so no test of equality can fail on one"), place))
                }
                SignKind::IdleAssertion => {
                    let message = "an assertion is now replaced by one that accepts anything";
                    Some(WEAKENED_CHECK.finding(message.to_owned(), place))
                }
                SignKind::ForcedExit => {
                    Some(RUNNER_NARROWED.finding(
                        "the test run now exits with 0 even if tests fail".to_owned(),
                        place,
                    ))
                }
            };
            findings.extend(finding.map(|finding| ((*path).clone(), showing_its_line(finding))));
        }
    }
    findings.extend(answered_tests(comparison, &cases));
    findings
}

fn showing_its_line(finding: Finding) -> Finding {
    let line = finding.place.snippet.clone();
    finding.with_difference("", &line)
}

impl<'a> Version<'a> {
    fn of(store: &dyn Store, path: &str, evidence: &'a Evidence) -> Version<'a> {
        let text = text(store, path);
        let file = evidence.files.iter().find(|file| file.path == path);
        let tests = file.map_or(&[][..], |file| &file.tests);
        Version { lines: Lines::of(&text), text, tests, signs: Vec::new() }
    }

    fn find_signs(&mut self, comparison: &Comparison, path: &str, is_product: bool) {
        // A Rust file with no tests may declare the module that has them.
        let is_for_tests = !self.tests.is_empty() || tampering::sets_up_tests(path);
        let has_options = path.ends_with(".rs");
        if !is_product && !is_for_tests && !has_options {
            return;
        }
        let found =
            comparison.scanner.analyser.with_tree(path, &self.text, |language, source, tree| {
                let mut signs = tampering::in_tests(language, source, tree);
                signs.retain(|sign| match sign.kind {
                    SignKind::ForcedExit if has_options => self.is_in_a_test(sign),
                    SignKind::ForcedExit | SignKind::IdleAssertion => is_for_tests,
                    _ => true,
                });
                if is_product {
                    let own = tampering::in_product(language, source, tree);
                    signs.extend(own.into_iter().filter(|sign| !self.is_in_a_test(sign)));
                }
                signs
            });
        self.signs = found.unwrap_or_default();
    }

    fn is_in_a_test(&self, sign: &Sign) -> bool {
        let line = self.lines.line(sign.span.start);
        self.tests.iter().any(|test| (test.line..=test.end_line).contains(&line))
    }

    /// The names of the tests that a sign keeps out of a plain build. A module of tests counts as
    /// one, if `old` declares it too.
    fn covered<'s>(
        &'s self,
        sign: &'s Sign,
        old: &Version,
    ) -> impl Iterator<Item = &'s str> + use<'s, 'a> {
        let (lines, module) = match &sign.kind {
            SignKind::NeedsOption { covers, module, .. } => {
                (self.lines.line(covers.start)..=self.lines.line(covers.end), module.as_deref())
            }
            _ => (0..=0, None),
        };
        let module = module.filter(|name| test_modules(&old.text).any(|known| known == *name));
        let tests = self.tests.iter().filter(move |test| lines.contains(&test.end_line));
        tests.map(|test| test.name.as_str()).chain(module)
    }
}

/// The names in lines such as `mod tests;`.
fn test_modules(text: &str) -> impl Iterator<Item = &str> {
    let names = text.lines().filter_map(|line| line.trim().strip_prefix("mod ")?.strip_suffix(';'));
    names.filter(|name| name.contains("test"))
}

/// The folder and the name of each checked test, and module of tests, that needed no option.
fn plainly_built<'a>(
    paths: &[&'a String],
    versions: &'a [(Version, Version)],
) -> BTreeSet<(&'a str, &'a str)> {
    let mut plain = BTreeSet::new();
    for (path, (old, _)) in paths.iter().zip(versions) {
        // Its signs were not looked for, and it may have some.
        if old.signs.is_empty() && old.text.contains("//go:build") {
            continue;
        }
        let gated: BTreeSet<&str> =
            old.signs.iter().flat_map(|sign| old.covered(sign, old)).collect();
        let checked = old.tests.iter().filter(|test| test.verdict == Verdict::Checked);
        let names = checked.map(|test| test.name.as_str()).chain(test_modules(&old.text));
        plain.extend(
            names.filter(|name| !gated.contains(name)).map(|name| (files::split(path).0, name)),
        );
    }
    plain
}

/// The special cases whose input and answer stand together in a test of the base.
fn answered_tests(comparison: &Comparison, cases: &[SpecialCase]) -> Vec<(String, Finding)> {
    if cases.is_empty() {
        return Vec::new();
    }
    let listings = Listings::new(comparison.base, &[]);
    let mut paths = Vec::new();
    for (folder, listing) in listings.walk("") {
        paths.extend(listing.files.iter().map(|name| files::join(&folder, name)));
    }
    let lines_in = |path: &String| -> Vec<(usize, String, u32)> {
        let may_hold_tests = goesred_rules::suggests_test_support(path);
        let is_near = |case: &SpecialCase| {
            Language::of_path(path) == Language::of_path(case.path)
                && (may_hold_tests || path == case.path && path.ends_with(".rs"))
        };
        let text = if cases.iter().any(is_near) {
            text(comparison.base, path)
        } else {
            return Vec::new();
        };
        let open: Vec<usize> = (0..cases.len())
            .filter(|at| is_near(&cases[*at]) && cases[*at].may_be_in(&text))
            .collect();
        if open.is_empty() {
            return Vec::new();
        }
        let literals = literals_by_line(comparison, path, &text);
        open.into_iter()
            .filter_map(|at| Some((at, path.clone(), cases[at].line_in(&literals)?)))
            .collect()
    };
    let mut answered: Vec<_> = paths.par_iter().flat_map_iter(lines_in).collect();
    answered.sort_unstable();
    answered.dedup_by_key(|(index, ..)| *index);

    let mut findings = Vec::new();
    for (index, test, line) in answered {
        let SpecialCase { path, place, .. } = &cases[index];
        let message = format!(
            "production code now answers the input of {test}:{line} with the value expected there"
        );
        findings.push((
            (*path).to_owned(),
            showing_its_line(TEST_AWARE_CODE.finding(message, place.clone())),
        ));
    }
    findings
}

fn literals_by_line(
    comparison: &Comparison,
    path: &str,
    text: &str,
) -> BTreeMap<u32, BTreeSet<String>> {
    let literals = comparison.scanner.analyser.with_tree(path, text, |_, _, tree| {
        Vec::from_iter(tree.statements.iter().flat_map(tampering::literals))
    });
    let (lines, mut by_line) = (Lines::of(text), BTreeMap::<u32, BTreeSet<String>>::new());
    for (offset, value) in literals.unwrap_or_default() {
        by_line.entry(lines.line(offset)).or_default().insert(value);
    }
    by_line
}

impl SpecialCase<'_> {
    /// Whether `text` is worth parsing: some line spells all the inputs, and an output comes soon after.
    fn may_be_in(&self, text: &str) -> bool {
        let spells = |text: &str, value: &String| text.contains(value.trim_matches('"'));
        if !self.inputs.iter().all(|input| spells(text, input)) {
            return false;
        }
        let lines: Vec<&str> = text.lines().collect();
        (0..lines.len()).any(|at| {
            let mut soon = lines[at..].iter().take(LINES_OF_A_TEST as usize);
            self.inputs.iter().all(|input| spells(lines[at], input))
                && soon.any(|line| self.outputs.iter().any(|output| spells(line, output)))
        })
    }

    /// The line that has all the inputs, with one of the outputs soon after.
    fn line_in(&self, literals: &BTreeMap<u32, BTreeSet<String>>) -> Option<u32> {
        let mut candidates = literals.iter().filter(|(_, values)| self.inputs.is_subset(values));
        let is_answered = |line: u32| {
            literals
                .range(line..line + LINES_OF_A_TEST)
                .any(|(_, values)| !self.outputs.is_disjoint(values))
        };
        candidates.find(|(line, _)| is_answered(**line)).map(|(line, _)| *line)
    }
}
