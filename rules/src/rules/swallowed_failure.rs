use super::Finding;
use super::{Check, Rule};
use crate::model::{Examined, FlawKind, Level};

pub(super) static RULE: Rule = Rule {
    id: "swallowed-failure",
    level: Level::Error,
    summary: "The check's failure is caught and dropped.",
    mend: "move the check out of the handler's reach, or catch only the error that you expect",
    explanation: r#"A handler catches the failure and neither rethrows it, fails, nor leaves a trace that is checked
later. Only handlers that catch the framework's own failure count: Java's `catch (Exception)` does
not, and nothing catches a failure that is recorded, such as Go's `t.Error`.

```python
try:
    assert convert(10) == 283
except Exception as error:
    print(error)
```"#,
    mended: "```python
assert convert(10) == 283
```",
    wrong_when: "something that goesred cannot see turns what the handler prints or logs into a failure",
    check: Check::Test(check),
};

fn check(test: &Examined) -> Vec<Finding> {
    RULE.for_dead_checks(test, |kind| {
        (kind == FlawKind::Swallowed).then_some((
            "drops the failure of a check",
            "this can fail without the runner hearing of it",
            "the failure ends here",
        ))
    })
}
