//! The rules: one file each, with its documentation. None of them names a language.

mod constant_assertion;
mod discarded_check;
mod empty_test;
mod empty_test_file;
mod focused_test;
mod incomplete_assertion;
mod malformed_file;
mod mock_only;
mod mock_tautology;
mod no_assertion;
mod self_comparison;
mod shadowed_test;
mod silent_skip;
mod skipped_test;
mod swallowed_failure;
mod unawaited_assertion;
mod uncollected_test;
mod unreachable_assertion;
mod unrecognised_tests;
mod weak_assertion;

use goesred_grammars::Span;

use crate::model::{Checks, Examined, FileFacts, FlawKind, Grade, Level, Verdict};

/// Every rule, the most serious first.
pub static RULES: &[&Rule] = &[
    &empty_test::RULE,
    &constant_assertion::RULE,
    &self_comparison::RULE,
    &mock_tautology::RULE,
    &unreachable_assertion::RULE,
    &swallowed_failure::RULE,
    &unawaited_assertion::RULE,
    &incomplete_assertion::RULE,
    &discarded_check::RULE,
    &shadowed_test::RULE,
    &focused_test::RULE,
    &malformed_file::RULE,
    &no_assertion::RULE,
    &silent_skip::RULE,
    &uncollected_test::RULE,
    &empty_test_file::RULE,
    &skipped_test::RULE,
    &mock_only::RULE,
    &weak_assertion::RULE,
    &unrecognised_tests::RULE,
];

/// One way in which a test or a test file can be faulty.
#[derive(Debug)]
pub struct Rule {
    /// Its stable name.
    pub id: &'static str,
    /// Its usual level.
    pub level: Level,
    /// What it finds, in one sentence.
    pub summary: &'static str,
    /// What to do about it, as one clause.
    pub mend: &'static str,
    /// Its documentation, in Markdown.
    pub explanation: &'static str,
    check: Check,
}

/// One thing that a rule found.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The rule.
    pub rule: &'static Rule,
    /// Its level here, which may be below the rule's own.
    pub level: Level,
    /// Where it is.
    pub span: Span,
    /// What is wrong, as a sentence without its full stop.
    pub message: String,
    /// A few words to stand beside `span`.
    pub label: &'static str,
    /// What causes it, with a few words to stand beside that.
    pub cause: Option<(Span, &'static str)>,
}

#[derive(Debug)]
enum Check {
    Test(fn(&Examined) -> Vec<Finding>),
    File(fn(&FileFacts) -> Vec<Finding>),
    /// Applies to a file in which collection suspects tests that it cannot find.
    Unrecognised(fn() -> Finding),
}

pub(crate) fn check_test(test: &Examined) -> Vec<Finding> {
    let findings = RULES.iter().flat_map(|rule| match rule.check {
        Check::Test(check) => check(test),
        _ => Vec::new(),
    });
    let mut findings: Vec<Finding> = findings.collect();
    findings.sort_by_key(|finding| finding.span.start);
    findings
}

pub(crate) fn check_file(file: &FileFacts, has_unknown_tests: bool) -> Vec<Finding> {
    let findings = RULES.iter().flat_map(|rule| match rule.check {
        Check::File(check) => check(file),
        Check::Unrecognised(finding) if has_unknown_tests => vec![finding()],
        _ => Vec::new(),
    });
    findings.collect()
}

/// What a test does wrong, the label of the dead check, and the label of its cause.
type Wording = (&'static str, &'static str, &'static str);

impl Rule {
    fn finding(&'static self, span: Span, message: String, label: &'static str) -> Finding {
        Finding { rule: self, level: self.level, span, message, label, cause: None }
    }

    /// A finding at the test's name. `predicate` completes a sentence about the test.
    fn on(&'static self, test: &Examined, predicate: &str, label: &'static str) -> Finding {
        const LONGEST_NAME: usize = 120;
        let name: String = test.name.chars().take(LONGEST_NAME).collect();
        let subject = if name.is_empty() { "this test".to_owned() } else { format!("`{name}`") };
        self.finding(test.name_span, format!("{subject} {predicate}"), label)
    }

    /// A finding at each dead check for which `wording` has words.
    fn for_dead_checks(
        &'static self,
        test: &Examined,
        wording: impl Fn(FlawKind) -> Option<Wording>,
    ) -> Vec<Finding> {
        let findings = test.dead.iter().filter_map(|dead| {
            let (predicate, label, cause) = wording(dead.flaw.kind)?;
            let label = if dead.is_in_helper { "the check is inside this helper" } else { label };
            let finding = Finding { span: dead.span, ..self.on(test, predicate, label) };
            Some(finding.caused_by(dead.flaw.cause, cause))
        });
        findings.collect()
    }
}

impl Finding {
    fn caused_by(self, cause: Option<Span>, label: &'static str) -> Finding {
        Finding { cause: cause.filter(|span| *span != self.span).map(|span| (span, label)), ..self }
    }

    fn into_note(self) -> Finding {
        Finding { level: Level::Note, ..self }
    }
}

impl Examined<'_> {
    /// Whether it is checked, and all its live checks are of this grade.
    fn has_only(&self, grade: Grade) -> bool {
        self.verdict == Verdict::Checked
            && self.live.any()
            && !self.live.without(Checks::graded(grade)).any()
    }
}
