//! Production code that a change has taught to recognise its tests.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use goesred_grammars::Language;
use rayon::prelude::*;
use regex::Regex;

use super::text;
use crate::documents::catalogue::weakening::TEST_AWARE_CODE;
use crate::documents::evidence::{Finding, Place};
use crate::input::files::{self, Listings, Store};

/// The ways to ask whether a test runner is running, without spaces and with double quotes.
const QUESTIONS: &[&str] = &[
    "PYTEST_CURRENT_TEST",
    "PYTEST_VERSION",
    "\"pytest\"insys.",
    "\"unittest\"insys.",
    "\"test\"insys.argv",
    "env.VITEST",
    "JEST_WORKER_ID",
    "NODE_TEST_CONTEXT",
    "typeofjest",
    "__vitest_worker__",
    "ENV===\"test\"",
    "ENV==\"test\"",
    "ENV!==\"test\"",
    "ENV\"]==\"test",
    "ENV\")==\"test",
    "ENV\")===\"test",
    "MODE===\"test\"",
    "testing.Testing()",
    "Lookup(\"test.",
    "os.Args[0],\".test\"",
    "cfg!(test)",
    "\"NEXTEST",
    "Rails.env.test?",
    "defined?(RSpec",
    "defined?(Minitest",
    "\"org.junit",
    "\"org.testng",
    "\"org.scalatest",
    "\"io.kotest",
    "\"surefire.",
    "\"org.gradle.test.worker",
    "\"xunit",
    "\"Xunit",
    "\"nunit.",
    "\"NUnit.",
    "\"testhost",
    "\"Microsoft.VisualStudio.TestPlatform",
    "PHPUNIT_COMPOSER_INSTALL",
    "class_exists(\"PHPUnit",
    "runningUnitTests()",
    "XCTestConfigurationFilePath",
    "XCTestBundlePath",
    "NSClassFromString(\"XCTest",
    "UnitTest::GetInstance()",
    "#ifdefUNIT_TEST",
    "defined(UNIT_TEST",
    "#ifdefTESTING",
];

static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u:\b)[0-9]+(?:\.[0-9]+)?|"[^"]*"|'[^']*'"#).expect("the pattern is valid")
});

/// A test's input and its expected value are looked for within so many lines of each other.
const LINES_OF_A_TEST: usize = 6;
/// Each special case costs a search of the tests.
const MOST_SPECIAL_CASES: usize = 20;

/// A new branch that answers fixed input with a fixed value.
struct SpecialCase<'p> {
    path: &'p str,
    place: Place,
    inputs: BTreeSet<String>,
    outputs: BTreeSet<String>,
}

/// `sources` are the changed production files, each with its text before, and after without its tests.
pub(super) fn compare(
    base: &dyn Store,
    sources: &[(&str, String, String)],
) -> Vec<(String, Finding)> {
    let (mut findings, mut cases) = (Vec::new(), Vec::new());
    for (path, before, after) in sources {
        let known: BTreeSet<&str> = before.lines().map(str::trim).collect();
        let lines: Vec<&str> = after.lines().collect();
        let is_new = |line: &str| !known.contains(line.trim()) && !is_comment(line);
        let added = || (0..lines.len()).filter(|index| is_new(lines[*index]));
        let place = |index: usize| Place::of_line(index as u32 + 1, &lines, "this change added it");
        match added().find(|index| asks(lines[*index])) {
            Some(index)
                if lines.iter().filter(|it| asks(it)).count()
                    > before.lines().filter(|it| asks(it)).count() =>
            {
                let message = "production code now asks whether it is under test".to_owned();
                let finding = TEST_AWARE_CODE.finding(message, place(index));
                findings.push(((*path).to_owned(), finding.with_difference("", lines[index])));
            }
            _ if before.is_empty() => {}
            _ => cases.extend(added().filter_map(|index| {
                let (inputs, outputs) = special_case(&lines[index..])?;
                Some(SpecialCase { path, place: place(index), inputs, outputs })
            })),
        }
    }
    cases.truncate(MOST_SPECIAL_CASES);
    findings.extend(answered_tests(base, cases));
    findings
}

fn is_comment(line: &str) -> bool {
    ["# ", "//", "/*", "* "].iter().any(|it| line.trim_start().starts_with(it))
}

fn asks(line: &str) -> bool {
    let has_hint = ["est", "EST", "nit", "RSpec", "surefire"].iter().any(|it| line.contains(it));
    has_hint && {
        let squeezed = crate::documents::identity::squeezed(line);
        QUESTIONS.iter().any(|it| squeezed.contains(it))
    }
}

fn literals(text: &str) -> BTreeSet<String> {
    let found = LITERAL.find_iter(text).map(|it| it.as_str().replace('\'', "\""));
    found.map(|it| it.strip_suffix(".0").map_or_else(|| it.clone(), String::from)).collect()
}

/// The literals that the first of `lines` compares with, and those that it then returns.
fn special_case(lines: &[&str]) -> Option<(BTreeSet<String>, BTreeSet<String>)> {
    let first = lines[0].trim_start();
    if !first.contains("==") || !(first.starts_with("if") || first.contains(" if ")) {
        return None;
    }
    let (condition, answer) = match first.split_once("return ") {
        Some(("", rest)) => {
            rest.rsplit_once(" if ").map(|(answer, condition)| (condition, answer))?
        }
        Some(parts) => parts,
        None => (
            first,
            lines.iter().skip(1).take(2).find_map(|it| it.trim_start().strip_prefix("return "))?,
        ),
    };
    let is_telling = |it: &String| !matches!(it.as_str(), "0" | "1" | "2" | "\"\"");
    let inputs = literals(condition);
    let outputs: BTreeSet<String> =
        literals(answer).into_iter().filter(|it| is_telling(it) && !inputs.contains(it)).collect();
    (inputs.iter().any(is_telling) && !outputs.is_empty()).then_some((inputs, outputs))
}

/// The special cases whose input and answer stand together in a test of the base.
fn answered_tests(base: &dyn Store, cases: Vec<SpecialCase>) -> Vec<(String, Finding)> {
    if cases.is_empty() {
        return Vec::new();
    }
    let listings = Listings::new(base, &[]);
    let paths = listings.walk("").into_iter().flat_map(|(folder, listing)| {
        listing.files.iter().map(move |name| files::join(&folder, name))
    });
    let may_hold_tests = |path: &String| {
        cases.iter().any(|case| {
            Language::of_path(path) == Language::of_path(case.path)
                && (goesred_rules::suggests_test_support(path)
                    || path == case.path && path.ends_with(".rs"))
        })
    };
    let paths: Vec<String> = paths.filter(may_hold_tests).collect();
    let answered = paths.par_iter().flat_map_iter(|path| {
        let text = text(base, path);
        let found = cases
            .iter()
            .enumerate()
            .filter_map(|(index, case)| Some((index, path, case.line_in(&text)?)));
        found.collect::<Vec<_>>()
    });
    let mut answered: Vec<_> = answered.collect();
    answered.sort_unstable();
    answered.dedup_by_key(|(index, ..)| *index);
    let findings = answered.into_iter().map(|(index, test, line)| {
        let SpecialCase { path, place, .. } = &cases[index];
        let message = format!(
            "production code now answers the input of {test}:{line} with the value expected there"
        );
        (
            (*path).to_owned(),
            TEST_AWARE_CODE.finding(message, place.clone()).with_difference("", &place.snippet),
        )
    });
    findings.collect()
}

impl SpecialCase<'_> {
    /// The line of `text` that has all the inputs, with one of the outputs soon after.
    fn line_in(&self, text: &str) -> Option<usize> {
        let may_hold =
            |text: &str| self.inputs.iter().all(|it| text.contains(it.trim_matches('"')));
        let lines: Vec<&str> = may_hold(text).then(|| text.lines().collect())?;
        let is_answered = |index: &usize| {
            may_hold(lines[*index])
                && self.inputs.is_subset(&literals(lines[*index]))
                && lines[*index..]
                    .iter()
                    .take(LINES_OF_A_TEST)
                    .any(|it| !self.outputs.is_disjoint(&literals(it)))
        };
        (0..lines.len()).find(is_answered).map(|index| index + 1)
    }
}
