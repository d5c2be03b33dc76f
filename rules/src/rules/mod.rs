//! The rules: one file each, with its documentation. None of them names a language.

mod conditional_check;
mod constant_assertion;
mod discarded_check;
mod empty_test;
mod empty_test_file;
mod focused_test;
mod incomplete_assertion;
mod malformed_file;
mod missing_fail;
mod mock_only;
mod mock_tautology;
mod no_assertion;
mod product_not_checked;
mod product_not_reached;
mod reads_source;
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

use crate::model::{
    DeadCheck, Examined, Excuse, FileFacts, FlawKind, Grounds, Level, LiveCheck, Smoke, Verdict,
};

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
    &product_not_reached::RULE,
    &product_not_checked::RULE,
    &missing_fail::RULE,
    &silent_skip::RULE,
    &uncollected_test::RULE,
    &empty_test_file::RULE,
    &skipped_test::RULE,
    &mock_only::RULE,
    &weak_assertion::RULE,
    &unrecognised_tests::RULE,
    &conditional_check::RULE,
    &reads_source::RULE,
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
    /// Its example once mended, as a block of Markdown.
    pub mended: &'static str,
    /// When a finding can be wrong or unwanted, to follow "It can be wrong where".
    pub wrong_when: &'static str,
    check: Check,
}

/// One thing that a rule found.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The rule.
    pub rule: &'static Rule,
    /// Private, so that only [`Finding::level`] can tell it.
    level: Level,
    /// Whether it is only a note, unless a change brings it in.
    waits_for_change: bool,
    /// What it rests on.
    pub grounds: Grounds,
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
        Finding {
            rule: self,
            level: self.level,
            waits_for_change: false,
            grounds: Grounds::Proof,
            span,
            message,
            label,
            cause: None,
        }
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
        test.dead
            .iter()
            .filter_map(|dead| Some(self.for_dead_check(test, dead, wording(dead.flaw.kind)?)))
            .collect()
    }

    fn for_dead_check(
        &'static self,
        test: &Examined,
        dead: &DeadCheck,
        wording: Wording,
    ) -> Finding {
        let (predicate, label, cause) = wording;
        let label = if dead.is_in_helper { "the check is inside this helper" } else { label };
        // What is not written as an assertion may never have been meant as one.
        let is_optional = dead.flaw.excuse == Some(Excuse::Optional);
        let level = if is_optional { Level::Warning } else { self.level };
        let finding = Finding { span: dead.span, level, ..self.on(test, predicate, label) };
        finding.caused_by(dead.flaw.cause, cause).resting_on(dead.flaw.grounds)
    }
}

impl Finding {
    /// Its level here, which may be below the rule's own. On a guess it is never an error.
    pub fn level(&self) -> Level {
        if self.waits_for_change { Level::Note } else { self.full_level() }
    }

    /// Its level in the gate and the hook, if that is higher than in a whole scan.
    pub fn level_when_new(&self) -> Option<Level> {
        Some(self.full_level()).filter(|level| *level > self.level())
    }

    fn full_level(&self) -> Level {
        match self.grounds {
            Grounds::Proof => self.level,
            Grounds::Guess(_) => self.level.min(Level::Warning),
        }
    }

    /// A warning where a change brings it in, and otherwise a note: an old test may be so on purpose.
    fn warning_when_new(self) -> Finding {
        Finding { waits_for_change: true, ..self.at_most(Level::Warning) }
    }

    fn at_most(self, level: Level) -> Finding {
        Finding { level: self.level.min(level), ..self }
    }

    /// Says in the message what was guessed, if anything was.
    fn resting_on(mut self, grounds: Grounds) -> Finding {
        if let (Grounds::Proof, Grounds::Guess(guess)) = (self.grounds, grounds) {
            self.message += &guess.page().clause();
        }
        Finding { grounds: self.grounds.and(grounds), ..self }
    }

    /// A note, if the test says that it only must not crash.
    fn lowered_for(self, smoke: Option<Smoke>) -> Finding {
        let Some(smoke) = smoke else { return self };
        let guessed = smoke.grounds().guess().map(|it| format!(" ({})", it.page().id));
        let message = format!(
            "{}, and seems meant only not to crash{}",
            self.message,
            guessed.unwrap_or_default()
        );
        Finding { message, ..self.into_note() }
    }

    /// Says which function of the product the test has a copy of, if it has one.
    fn naming_original(mut self, test: &Examined) -> Finding {
        let Some(original) = &test.original else { return self };
        let state = if original.agrees { "still agree" } else { "have drifted apart" };
        self.message += &format!(
            ": `{}` is a copy of `{}` at {}:{}, and the two {state}",
            original.copy, original.name, original.path, original.line
        );
        self.caused_by(original.copy_span, "the copy")
    }

    fn caused_by(self, cause: Option<Span>, label: &'static str) -> Finding {
        Finding { cause: cause.filter(|span| *span != self.span).map(|span| (span, label)), ..self }
    }

    fn into_note(self) -> Finding {
        Finding { level: Level::Note, ..self }
    }
}

impl Examined<'_> {
    /// Whether it is checked, and all its live checks are so.
    fn has_only(&self, is_so: impl Fn(&LiveCheck) -> bool) -> bool {
        self.verdict == Verdict::Checked && self.live.iter().all(is_so)
    }
}
