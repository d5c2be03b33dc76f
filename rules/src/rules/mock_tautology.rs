use super::Finding;
use super::{Check, Rule};
use crate::model::{Examined, FlawKind, Level};

pub(super) static RULE: Rule = Rule {
    id: "mock-tautology",
    level: Level::Error,
    summary: "The check is on a mock that only the test called.",
    mend: "hand the mock to the code under test, and check what that code does",
    explanation: r#"The test sets up a mock, calls it, and checks the answer or the call. No real code stands between
the two, so only the mocking library is tested.

```python
mailer.send.return_value = "queued"
assert mailer.send("hello") == "queued"
```"#,
    mended: r#"```python
mailer.send.return_value = "queued"
assert Signup(mailer).welcome("ada").status == "queued"
```"#,
    wrong_when: "the mocking library is the product: switch the rule off there. A class that is taken for a mock by
its name rests on the guess `named-like-a-mock`",
    check: Check::Test(check),
};

fn check(test: &Examined) -> Vec<Finding> {
    RULE.for_dead_checks(test, |kind| {
        (kind == FlawKind::MockTautology).then_some((
            "checks a mock that only the test itself called",
            "no real code stands between the mock and this check",
            "",
        ))
    })
}
