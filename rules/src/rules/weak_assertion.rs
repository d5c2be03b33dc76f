use super::Finding;
use super::{Check, Rule};
use crate::model::{Examined, Grade, Level};

pub(super) static RULE: Rule = Rule {
    id: "weak-assertion",
    level: Level::Note,
    summary: "Every check only asks whether something exists, or is of some plain type.",
    mend: "check what the value is, and not only that there is one",
    explanation: r#"Every check is of the kind "is not None", "is a list" or "has this attribute", so any wrong value passes.

```python
assert find_scale("half") is not None
```"#,
    mended: r#"```python
assert find_scale("half") == 0.5
```"#,
    wrong_when: "that the thing exists, or is of that type, is all that the code promises",
    check: Check::Test(check),
};

fn check(test: &Examined) -> Vec<Finding> {
    if !test.has_only(|check| check.grade == Grade::Weak) {
        return Vec::new();
    }
    vec![RULE.on(
        test,
        "checks only that something exists, or is of some type",
        "any wrong value would pass",
    )]
}
