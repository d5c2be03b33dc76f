use super::Finding;
use super::{Check, Rule};
use crate::model::{Examined, FlawKind, Level};

pub(super) static RULE: Rule = Rule {
    id: "incomplete-assertion",
    level: Level::Error,
    summary: "The assertion is never finished.",
    mend: "finish the assertion with a matcher, and call it",
    explanation: r#"A fluent assertion has no matcher, a matcher or assertion method is named but not called, or a mock
is asked for something that only looks like an assertion, such as `called_once_with`.

```js
expect(tags.length === 2);
```"#,
    mended: "```js
expect(tags.length).toBe(2);
```",
    wrong_when: "a library that goesred cannot see gives a known framework's name another meaning. Define it under
`frameworks`. A near miss of a mock's assertion rests on the guess `misspelt-assertion`",
    check: Check::Test(check),
};

fn check(test: &Examined) -> Vec<Finding> {
    RULE.for_dead_checks(test, |kind| {
        (kind == FlawKind::Incomplete).then_some((
            "has an assertion that is never finished",
            "this asserts nothing",
            "",
        ))
    })
}
