use super::{Check, Finding, Rule};
use crate::model::{Examined, Level, Reach};

pub(super) static RULE: Rule = Rule {
    id: "product-not-checked",
    level: Level::Warning,
    summary: "The test runs the product, and checks only values that the product cannot change.",
    mend: "check what the product returns, or what it does to the things that it is given",
    explanation: r#"Every check looks at a value that the test made itself, or at a mock that only the test has used. So
the test goes red only if the product crashes. A value counts as the product's if it comes from it, was
handed to it, or depends on a branch that it decides. So does any value that cannot be followed.
`goesred why` shows where each check's value comes from.

```python
def test_crates():
    crates(25)
    assert len(range(0, 25, 12)) == 3
```"#,
    mended: "```python
def test_crates():
    assert crates(25) == 3
```",
    wrong_when: "the product changes how the standard library behaves, or the test is meant only not to crash",
    check: Check::Test(check),
};

fn check(test: &Examined) -> Vec<Finding> {
    let Reach::NotChecked(grounds) = test.judgement.reach else { return Vec::new() };
    let label = "its checks look only at its own values";
    let finding = RULE.on(test, "checks nothing that the product decides", label);
    vec![finding.naming_original(test).resting_on(grounds)]
}
