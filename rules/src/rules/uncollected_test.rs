use super::Finding;
use super::{Check, Rule};
use crate::model::{Examined, Level, Status};

pub(super) static RULE: Rule = Rule {
    id: "uncollected-test",
    level: Level::Warning,
    summary: "The runner never collects the test.",
    mend: "name and place the test as its runner expects, or delete it",
    explanation: r#"The function is written as a test, and there is positive evidence that its runner passes over it: a
wrong name or signature, a class with `__init__`, a nested definition, a file outside the module
tree or the configured patterns, a deselection in the runner's settings. A test that another
configuration or a command in the project's scripts or CI runs is not reported. A function with no
test's name or mark is taken for one if it stands among tests, asserts, and is named nowhere. The
finding is a note for a deliberate opt-out, such as `__test__ = False` or `//go:build ignore`."#,
    mended: "```python
class TestCart:  # it was `CartTests`, which pytest passes over
    def test_total(self): ...
```",
    wrong_when: "a command outside the repository, or a plugin, runs the test. Add its file to `test-paths`",
    check: Check::Test(check),
};

fn check(test: &Examined) -> Vec<Finding> {
    let Status::Uncollected { reason, is_deliberate } = test.status else { return Vec::new() };
    let finding = RULE.on(test, &format!("is never collected: {reason}"), "never runs");
    vec![if *is_deliberate { finding.into_note() } else { finding }]
}
