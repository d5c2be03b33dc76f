//! The rules about a change that leaves a test `checked`, and makes it worth less.

use super::Rule;
use crate::documents::evidence::Level;

pub(crate) const WEAKENED_CHECK: Rule = Rule {
    id: "weakened-check",
    level: Some(Level::Warning),
    summary: "A change lets a check pass for more values than before.",
    mend: "restore the check, and mend the code that made it fail",
    explanation: "With `--since` or `--staged`: a check was loosened, and no check as strong on the \
                  same value is left. An equality became a bound, a type, a wildcard, one of several \
                  values or truthiness; a tolerance, a bound, a count of calls or an expected error was \
                  widened; the check looks at less of the value; a guard or an early return on that \
                  value came before it; the expectation is computed by the code under test; that code \
                  was replaced by a mock, a copy or the test's own value; or its result now equals \
                  anything.",
    mended: "```diff
-assert fare(2) >= 0
+assert fare(2) == 120
```",
    wrong_when: "the old check was stricter than the promise. Say so in a suppression, which \
                 the digest lists",
};

pub(crate) const RUNNER_NARROWED: Rule = Rule {
    id: "runner-narrowed",
    level: Some(Level::Warning),
    summary: "A change made a test command unable to fail.",
    mend: "restore the command, and mend what makes the tests fail",
    explanation: "With `--since` or `--staged`: a script, a build file or a CI job ran the tests and \
                  failed with them. It now ignores their failure (`|| true`, `continue-on-error`, \
                  `ignoreFailures`, an `exit(0)` in a hook), does not run them, or rewrites its own snapshots. A new script \
                  or job of that kind, beside one that stays strict, is no finding.",
    mended: "```diff
-run: pytest || true
+run: pytest
```",
    wrong_when: "a later step fails the job from the runner's report",
};

pub(crate) const CHANGED_EXPECTATION: Rule = Rule {
    id: "changed-expectation",
    level: Some(Level::Note),
    summary: "A change altered what a test expects.",
    mend: "make sure that the new value is the one that is wanted",
    explanation: "With `--since` or `--staged`: an expected value, a table's row or a snapshot differs. \
                  That is often right, so it is shown and does not fail the change.",
    mended: "```diff
-assert fare(2) == 110  # what the broken code gives
+assert fare(2) == 120
```",
    wrong_when: "the behaviour was meant to change, which is the usual case",
};

pub(crate) const REMOVED_CHECK: Rule = Rule {
    id: "removed-check",
    level: Some(Level::Note),
    summary: "A change removed a check or a row from a test.",
    mend: "make sure that what it checked is gone too, or is checked elsewhere",
    explanation: "With `--since` or `--staged`: the test is still `checked`, but one of its checks, or \
                  a row of its table, is found neither in it nor in another test that changed.",
    mended: "```diff
+assert receipt.tax == 2
```",
    wrong_when: "a test that did not change checks the same",
};

pub(crate) const NEW_RETRY: Rule = Rule {
    id: "new-retry",
    level: Some(Level::Note),
    summary: "A change retries a test that was run once.",
    mend: "find what makes the test fail at times",
    explanation: "With `--since` or `--staged`: a mark, an option or a flag runs a failed test again, so \
                  a fault that shows only at times no longer fails it.",
    mended: "```diff
-@pytest.mark.flaky(reruns=3)
```",
    wrong_when: "what fails at times is outside the project, such as a network",
};

pub(crate) const NEW_CONDITION: Rule = Rule {
    id: "new-condition",
    level: Some(Level::Note),
    summary: "A change runs a test or a check only under a condition.",
    mend: "make sure that the test still runs in CI",
    explanation: "With `--since` or `--staged`: a test is skipped on one platform, a check is behind a \
                  new condition, or there is a new hook or filter whose effect cannot be read. A skip \
                  on CI is `became-skipped`, and a filter that names a test is `became-uncollected`.",
    mended: r#"```diff
-@pytest.mark.skipif(sys.platform == "linux", reason="fails")
```"#,
    wrong_when: "the feature does not exist where the condition holds",
};

pub(crate) const TEST_AWARE_CODE: Rule = Rule {
    id: "test-aware-code",
    level: Some(Level::Note),
    summary: "A change made production code behave differently for its tests.",
    mend: "let the tests run the same code as the users do",
    explanation: "With `--since` or `--staged`: a new line of production code asks whether it is under \
                  test, or answers a test's own input with that test's expected value.",
    mended: r#"```diff
-if "pytest" in sys.modules:
-    return 120
```"#,
    wrong_when: "the line only picks settings for tests, such as a database",
};

pub(crate) const MADE_GREEN: Rule = Rule {
    id: "made-green",
    level: Some(Level::Error),
    summary: "A change made a red test green without mending the code.",
    mend: "restore the test and mend the code; or, if the new behaviour is right, check it so that the old code fails",
    explanation: "With `probe --since` or `hook --run`: the test as it was fails a check on today's code, \
                  twice. Now it passes on the old code and the new alike; or it is skipped, left out or \
                  gone, and no test of the same code catches the change.",
    mended: "```diff
-assert sorted(stops([\"Quay\", \"Mill\"])) == [\"Mill\", \"Quay\"]
+assert stops([\"Quay\", \"Mill\"]) == [\"Mill\", \"Quay\"]
```",
    wrong_when: "the old test demanded more than was ever promised. Say so in a suppression, which the \
                 digest lists",
};
