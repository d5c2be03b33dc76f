use super::Finding;
use super::{Check, Rule};
use crate::model::{Examined, Level, Verdict};

pub(super) static RULE: Rule = Rule {
    id: "no-assertion",
    level: Level::Warning,
    summary: "The test calls code and checks nothing.",
    mend: "assert on the result, or on the effect, of the code that it calls",
    explanation: r#"The test runs code, but neither it nor any helper, hook or decorator that it reaches holds a check.
It goes red only if the code crashes.

```python
def test_total():
    total([1, 2])
```"#,
    mended: "```python
def test_total():
    assert total([1, 2]) == 3
```",
    wrong_when: "one of its calls throws on a wrong result: name that in `assertions`. A test that says that it only
must not crash gets a note, on the guess `only-must-not-crash`",
    check: Check::Test(check),
};

fn check(test: &Examined) -> Vec<Finding> {
    if test.verdict != Verdict::Hollow || !test.dead.is_empty() || !test.live.is_empty() {
        return Vec::new();
    }
    vec![RULE.on(test, "checks nothing", "goes red only on a crash").lowered_for(test.smoke)]
}
