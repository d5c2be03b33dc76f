use super::{Check, Finding, Rule};
use crate::model::{Examined, Guard, Level, LiveCheck};

pub(super) static RULE: Rule = Rule {
    id: "conditional-check",
    level: Level::Note,
    summary: "The product's own answer can skip every check.",
    mend: "assert the condition itself, or that the collection is not empty",
    explanation: r#"Every check is behind a condition on what the product gave, or in a loop over that. If the product
gives nothing, the test passes.

```python
strategy = best_strategy("chess")
if strategy:
    assert strategy.score == 5
```"#,
    mended: r#"```python
strategy = best_strategy("chess")
assert strategy.score == 5
```"#,
    wrong_when: "an empty answer is as right as any other, and another test covers the case in which there is one",
    check: Check::Test(check),
};

fn check(test: &Examined) -> Vec<Finding> {
    let is_optional =
        |it: &LiveCheck| it.guard == Guard::Answer && !it.is_failure && it.grade.is_explicit();
    let Some(first) = test.live.first().filter(|_| !test.must_assert && test.has_only(is_optional))
    else {
        return Vec::new();
    };
    let finding =
        RULE.on(test, "checks only if the product's answer lets it", "this may never run");
    vec![Finding { span: first.span, ..finding }]
}
