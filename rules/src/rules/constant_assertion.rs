use super::Finding;
use super::{Check, Rule};
use crate::model::{Examined, FlawKind, Level, Smoke};

pub(super) static RULE: Rule = Rule {
    id: "constant-assertion",
    level: Level::Error,
    summary: "The assertion holds whatever the code does.",
    mend: "assert on a value that the code under test produced",
    explanation: r#"The assertion is about literals, or about constants that the test made itself: `assert True`,
`1 == 1`, a non-empty tuple, `x or True`. A constant that is always false marks a wrong path and is
never reported. Nor is a variable that is reassigned, borrowed or handed to other code.

```python
assert (total(cart) == 3, "wrong total")  # a tuple is always true
```"#,
    mended: r#"```python
assert total(cart) == 3, "wrong total"
```"#,
    wrong_when: "the constant only tells the runner that reaching this line is the test, as `addToAssertionCount(1)` does.
The check is still dead, and the test goes red only by a crash",
    check: Check::Test(check),
};

fn check(test: &Examined) -> Vec<Finding> {
    let findings = RULE.for_dead_checks(test, |kind| {
        (kind == FlawKind::Constant).then_some((
            "has an assertion that always holds",
            "the code under test has no say in this",
            "",
        ))
    });
    // In a test that only must not crash, `assert True` is there to quieten a linter.
    let smoke = test.smoke.filter(|it| *it != Smoke::Implied);
    findings.into_iter().map(|it| it.lowered_for(smoke)).collect()
}
