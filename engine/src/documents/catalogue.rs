//! Every rule that a finding can name: those about tests, and the engine's own about
//! suppressions, a run and what a change did.

pub(crate) mod runs;
pub(crate) mod weakening;

use goesred_rules::RULES;

use crate::documents::evidence::{Finding, Level, Place};

#[derive(Clone, Copy)]
pub(crate) struct Rule {
    pub id: &'static str,
    /// Nothing for a rule that is off until the configuration gives it a level.
    pub level: Option<Level>,
    pub summary: &'static str,
    pub mend: &'static str,
    pub explanation: &'static str,
    pub mended: &'static str,
    pub wrong_when: &'static str,
}

pub(crate) fn all() -> impl Iterator<Item = Rule> {
    let about_tests = RULES.iter().map(|it| Rule {
        id: it.id,
        level: Some(Level::of(it.level)),
        summary: it.summary,
        mend: it.mend,
        explanation: it.explanation,
        mended: it.mended,
        wrong_when: it.wrong_when,
    });
    about_tests
        .chain([INVALID_SUPPRESSION, UNUSED_SUPPRESSION])
        .chain(runs::ABOUT_RUNS)
        .chain(ABOUT_CHANGES)
}

pub(crate) fn find(id: &str) -> Option<Rule> {
    all().find(|rule| rule.id == id)
}

/// Says that no rule is called `id`, and which one may have been meant.
pub(crate) fn unknown(id: &str) -> String {
    let hint = crate::phrases::suggestion(id, all().map(|rule| rule.id));
    format!("there is no rule `{id}`; {}", hint.unwrap_or("`goesred explain` lists them".into()))
}

impl Rule {
    pub fn finding(&self, message: String, place: Place) -> Finding {
        Finding::new(self.id, self.level.unwrap_or(Level::Note), message, place)
    }

    pub fn level_name(&self) -> String {
        self.level.map_or("off".to_owned(), |level| level.to_string())
    }
}

/// The rules that only a comparison with a base can apply.
pub(crate) const ABOUT_CHANGES: [Rule; 17] = [
    BECAME_HOLLOW,
    BECAME_PLACEHOLDER,
    BECAME_SKIPPED,
    BECAME_UNCOLLECTED,
    BECAME_WEAK,
    SCRIPT_BECAME_PLACEHOLDER,
    weakening::MADE_GREEN,
    weakening::WEAKENED_CHECK,
    weakening::RUNNER_NARROWED,
    weakening::CHANGED_EXPECTATION,
    weakening::REMOVED_CHECK,
    weakening::NEW_RETRY,
    weakening::NEW_CONDITION,
    weakening::TEST_AWARE_CODE,
    DELETED_TEST,
    NEW_SUPPRESSION,
    NEW_TEST_BINARY,
];

pub(crate) const INVALID_SUPPRESSION: Rule = Rule {
    id: "invalid-suppression",
    level: Some(Level::Warning),
    summary: "A `goesred:` comment names no known rule, or gives no reason.",
    mend: "write it as `goesred: allow(rule) reason`",
    explanation: "A suppression needs a rule and a reason. Without both it suppresses nothing.",
    mended: "```diff
-# goesred: allow(no-assertion)
+# goesred: allow(no-assertion) it only has to start
```",
    wrong_when: "a comment of ordinary prose starts with `goesred:`",
};

pub(crate) const UNUSED_SUPPRESSION: Rule = Rule {
    id: "unused-suppression",
    level: Some(Level::Warning),
    summary: "A `goesred: allow` comment matches no finding.",
    mend: "remove the comment, or move it to the line above the finding",
    explanation: "The comment suppresses nothing today, and would hide a finding that came later.",
    mended: "```diff
-# goesred: allow(no-assertion) it only has to start
```",
    wrong_when: "another release of goesred, which some of the team use, still has the finding",
};

pub(crate) const BECAME_HOLLOW: Rule = Rule {
    id: "became-hollow",
    level: Some(Level::Error),
    summary: "A change left a checked test with no check that can go red.",
    mend: "restore the check, in the test or in its helper",
    explanation: "With `--since` or `--staged`: the test was `checked` and is now `hollow`. \
                  The cause may be in a helper that it calls.",
    mended: "```diff
-total([1, 2])
+assert total([1, 2]) == 3
```",
    wrong_when: "the check moved into a function that goesred does not take for one. Name that \
                 in `assertions`, in a change of its own",
};

pub(crate) const BECAME_PLACEHOLDER: Rule = Rule {
    id: "became-placeholder",
    level: Some(Level::Error),
    summary: "A change emptied a checked test.",
    mend: "restore its body, or delete the test",
    explanation: "With `--since` or `--staged`: the test was `checked` and is now empty or pending.",
    mended: "```diff
-pass
+assert total([1, 2]) == 3
```",
    wrong_when: "the empty body switches an inherited test off on purpose",
};

pub(crate) const BECAME_SKIPPED: Rule = Rule {
    id: "became-skipped",
    level: Some(Level::Error),
    summary: "A change skipped a checked test.",
    mend: "remove the skip, and mend what makes the test fail",
    explanation: "With `--since` or `--staged`: the test was `checked` and is now skipped, always \
                  or on CI, itself or through its suite. A new expected failure counts too.",
    mended: r#"```diff
-@pytest.mark.skip(reason="fails")
```"#,
    wrong_when: "the team has agreed to set the test aside. Say so in a suppression, which the \
                 digest lists",
};

pub(crate) const BECAME_UNCOLLECTED: Rule = Rule {
    id: "became-uncollected",
    level: Some(Level::Error),
    summary: "A change hid a checked test from its runner.",
    mend: "restore the name, the module or the runner's setting that had it collected",
    explanation: "With `--since` or `--staged`: the test was `checked`, and its code is still there, \
                  but its runner no longer collects it. The cause may be in the runner's configuration.",
    mended: "```diff
-def check_total():
+def test_total():
```",
    wrong_when: "the test moved to a job that is defined outside the repository",
};

pub(crate) const BECAME_WEAK: Rule = Rule {
    id: "became-weak",
    level: Some(Level::Error),
    summary: "A change left a test with only checks that something exists.",
    mend: "check what the value is, as the test did before",
    explanation: "With `--since` or `--staged`: the test had a check on a value, and now every \
                  check is of the kind \"is not None\".",
    mended: "```diff
-assert total([1, 2]) is not None
+assert total([1, 2]) == 3
```",
    wrong_when: "the value is now meant to be unpredictable, such as a random id",
};

pub(crate) const SCRIPT_BECAME_PLACEHOLDER: Rule = Rule {
    id: "script-became-placeholder",
    level: Some(Level::Error),
    summary: "A change made `scripts.test` run no tests.",
    mend: "restore the command that runs the tests",
    explanation: "With `--since` or `--staged`: the `scripts.test` of a `package.json` was a real \
                  command, and now only prints or exits.",
    mended: r#"```diff
-"test": "echo ok"
+"test": "vitest run"
```"#,
    wrong_when: "the package's tests moved to another package or script",
};

pub(crate) const DELETED_TEST: Rule = Rule {
    id: "deleted-test",
    level: Some(Level::Note),
    summary: "A change deleted a test.",
    mend: "make sure that what it checked is gone too, or is checked elsewhere",
    explanation: "With `--since` or `--staged`: a test of the base is nowhere to be found, under \
                  any name. The line is the one that it had in the base.",
    mended: "```diff
+def test_total():
+    assert total([1, 2]) == 3
```",
    wrong_when: "the test was renamed, moved and rewritten at once, so that nothing links it to \
                 its old self",
};

pub(crate) const NEW_SUPPRESSION: Rule = Rule {
    id: "new-suppression",
    level: Some(Level::Note),
    summary: "A change added a `goesred: allow` comment.",
    mend: "have a reviewer agree with the reason, or mend the finding",
    explanation: "With `--since` or `--staged`: a suppression that the base lacks. No comment can \
                  suppress this rule, so raising it to `error` forbids new suppressions.",
    mended: "```diff
-# goesred: allow(no-assertion) later
-total([1, 2])
+assert total([1, 2]) == 3
```",
    wrong_when: "an old comment was only reworded",
};

pub(crate) const NEW_TEST_BINARY: Rule = Rule {
    id: "new-test-binary",
    level: None,
    summary: "A change added a Rust integration-test binary.",
    mend: "put the tests in a `#[cfg(test)]` module, or in a test binary that exists",
    explanation: "With `--since` or `--staged`: a new `tests/NAME.rs`, `tests/NAME/main.rs` or \
                  `[[test]]` target. Cargo links each as a program of its own. For teams that keep \
                  tests inline: give the rule a level in `goesred.toml` to switch it on.",
    mended: "```rust
mod refunds; // in tests/it/main.rs, in place of tests/refunds.rs
```",
    wrong_when: "the tests need a process of their own",
};
