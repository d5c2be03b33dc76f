use super::Finding;
use super::{Check, Rule};
use crate::model::{Examined, Level, Verdict};

pub(super) static RULE: Rule = Rule {
    id: "empty-test",
    level: Level::Error,
    summary: "The test's body is empty.",
    mend: "write the check, or mark the test as pending so that the runner says so",
    explanation: r#"A test whose body holds only comments, `pass` or logging runs, passes and is counted, whatever the
code does. It is a note where the runner itself reports the test as pending, as for `it.todo`.

```python
def test_refund():
    pass
```"#,
    mended: "```python
def test_refund():
    assert refund(order).amount == 12
```",
    wrong_when: "the test exists to make a fixture or a framework start, and does not say so. A title such as
`contextLoads` makes it a note, on the guess `only-must-not-crash`",
    check: Check::Test(check),
};

fn check(test: &Examined) -> Vec<Finding> {
    if test.verdict != Verdict::Placeholder {
        return Vec::new();
    }
    vec![match test.is_pending {
        true => RULE.on(test, "is pending", "not written yet").into_note(),
        false => {
            RULE.on(test, "is empty", "passes without running anything").lowered_for(test.smoke)
        }
    }]
}
