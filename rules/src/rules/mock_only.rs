use super::Finding;
use super::{Check, Rule};
use crate::model::{Examined, Grade, Level};

pub(super) static RULE: Rule = Rule {
    id: "mock-only",
    level: Level::Note,
    summary: "Every check is on a mock.",
    mend: "also check a result or an effect that a user of the code could see",
    explanation: r#"Real code runs, but every check is on how a mock was called, or compares a result with the value
that a mock was told to return. Such a test can go red, though mostly when the code is rearranged."#,
    mended: "```python
receipt = checkout(cart, mailer)
mailer.send.assert_called_once()
assert receipt.total == 12
```",
    wrong_when: "calling its collaborator is all that the code is for, as with an adapter",
    check: Check::Test(check),
};

fn check(test: &Examined) -> Vec<Finding> {
    if !test.has_only(|check| check.grade == Grade::Mock) {
        return Vec::new();
    }
    vec![RULE.on(test, "checks only its mocks", "no result is checked")]
}
