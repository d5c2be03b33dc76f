//! The rules that only the reports of a run can apply.

use super::Rule;
use crate::documents::evidence::Level;

pub(crate) const ABOUT_RUNS: [Rule; 2] = [NEVER_RAN, SKIPPED_IN_EVERY_RUN];

pub(crate) const NEVER_RAN: Rule = Rule {
    id: "never-ran",
    level: Some(Level::Warning),
    summary: "No report of the run has a test, though it is not skipped.",
    mend: "have a job run it, and give that job's report to `--results`",
    explanation: "With `--results`: the reports have other tests of its package and language, and \
                  not this one. So no job selects it, and it cannot go red. A file or a folder of \
                  such tests is shown as one finding. A suppression at the top of a file \
                  covers all of it.",
    mended: "```diff
-pytest tests/unit --junitxml=reports/tests.xml
+pytest tests --junitxml=reports/tests.xml
```",
    wrong_when: "it runs in a job whose report was not given, such as a nightly one",
};

pub(crate) const SKIPPED_IN_EVERY_RUN: Rule = Rule {
    id: "skipped-in-every-run",
    level: Some(Level::Warning),
    summary: "Every report that has a test says that it was skipped.",
    mend: "give one job what the test needs, or fail the test where that is missing",
    explanation: "With `--results`: the test skips itself on a condition, such as a missing \
                  credential, and that held in every job. It is green for ever. A suppression at \
                  the top of a file covers all of it.",
    mended: "```diff
 - run: pytest --junitxml=reports/tests.xml
+  env:
+    DATABASE_URL: postgresql://localhost/test
```",
    wrong_when: "it is for a platform or a service that only another workflow has",
};
