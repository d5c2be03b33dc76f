//! A test that no mutant failed is to blame only if a mutant could have broken what it looks at.
//!
//! Mutants mostly take something away. So `assert "secret" not in page` passes them all and is
//! honest, as is a check of a file that no operator changes.

use std::collections::BTreeSet;

use goesred_rules::{Compared, Comparer, Expectation, Expected, Provenance, Version};

use super::document::Cause;
use super::{ProbedTest, Report, TestResult};
use crate::documents::evidence::{Evidence, Verdict};
use crate::input::files::{self, Selection, Store};
use crate::running::plan::on_deep_stack;
use crate::scanning::scan::{Scanner, Session};
use crate::secrets;

const LONGEST_DETAIL: usize = 200;

/// Makes `undecided` each accused test that has such a check. Must be called inside
/// [`crate::Options::on_threads`].
pub(crate) fn apply(
    report: &mut Report,
    evidence: &Evidence,
    scanner: &Scanner,
    store: &dyn Store,
) {
    let accused = report.tests.iter().filter(|test| is_accused(test));
    let paths: BTreeSet<String> = accused.map(|test| test.path.clone()).collect();
    if paths.is_empty() {
        return;
    }
    let selection = Selection { targets: paths.into_iter().collect(), base: String::new() };
    let judged = scanner
        .scan(store, &selection)
        .in_full(&Session::default(), |analysis| analysis.judge(&selection.targets, false, &|| {}));

    let text = |path: &str| files::decode(&store.read(path).unwrap_or_default()).into_owned();
    let (mut version, mut accused) = (Version { tests: Vec::new(), text: &text }, Vec::new());
    for probed in report.tests.iter_mut().filter(|test| is_accused(test)) {
        let listed = evidence.files.iter().find(|file| file.path == probed.path);
        let position = listed.and_then(|file| {
            file.tests
                .iter()
                .position(|test| (test.line, &test.name) == (probed.line, &probed.name))
        });
        let Some(file) = judged.iter().find(|file| file.path == probed.path) else { continue };
        let Some(test) = position.and_then(|position| file.tests.get(position)) else { continue };
        version.tests.push(Compared {
            path: &file.path,
            span: test.span,
            name_span: test.name_span,
            checks: &test.judgement.checks,
            is_abridged: test.judgement.is_abridged,
            test_code: test.judgement.test_code,
        });
        accused.push(probed);
    }
    let vocabulary = scanner.analyser.vocabulary();
    let expectations = on_deep_stack(|| Comparer::new(vocabulary).expectations(&version));
    for (test, expectations) in accused.into_iter().zip(expectations) {
        for Expectation { kind, from, code } in &expectations {
            let code = secrets::masked(code);
            log::info!("{}: `{code}` expects {kind:?} of a value from {}", test.name, from.name());
        }
        if let Some((cause, check)) = cause(test, &expectations) {
            let check = secrets::masked(&Vec::from_iter(check.split_whitespace()).join(" "));
            test.detail = check.chars().take(LONGEST_DETAIL).collect();
            (test.result, test.cause, test.mutant) = (TestResult::Undecided, Some(cause), None);
        }
    }
}

/// Where the scan found no live check either, the two agree.
fn is_accused(test: &ProbedTest) -> bool {
    matches!(test.result, TestResult::StaysGreen | TestResult::CrashOnly)
        && test.reason.is_none()
        && test.verdict == Some(Verdict::Checked)
}

/// Why the mutants were no fair trial of these checks, with the code of the one that shows it.
fn cause<'e>(test: &ProbedTest, expectations: &'e [Expectation]) -> Option<(Cause, &'e str)> {
    let result = test.result;
    let ran_unbroken_code = test.reached.iter().any(|function| function.lacks_wrong_value);
    let is_open =
        |check: &&Expectation| matches!(check.from, Provenance::Product | Provenance::Unknown);
    let mut checks = expectations.iter().filter(is_open).peekable();
    // Its check is an `unwrap`, or a `fail()` in a handler: it expects no error.
    if checks.peek().is_none() && result == TestResult::StaysGreen {
        return Some((Cause::ExpectsNothing, ""));
    }
    checks.find_map(|check| {
        let cause = match check.kind {
            Expected::Nothing => Cause::ExpectsNothing,
            Expected::Stated if result == TestResult::CrashOnly => Cause::NoWrongValue,
            Expected::Stated if check.from == Provenance::Unknown => Cause::LooksElsewhere,
            Expected::Stated | Expected::Computed | Expected::Something if ran_unbroken_code => {
                Cause::NoWrongValue
            }
            _ => return None,
        };
        Some((cause, check.code.as_str()))
    })
}
