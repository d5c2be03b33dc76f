use super::Finding;
use super::{Check, Rule};
use crate::model::{Examined, Level};

pub(super) static RULE: Rule = Rule {
    id: "focused-test",
    level: Level::Error,
    summary: "A focus mark silences other tests.",
    mend: "remove the focus mark before you merge",
    explanation: r#"`.only`, `fit` and their like make the runner pass over the tests that lack the mark. The finding is
on the focused test; the silenced ones keep their verdicts.

```js
test.only('was left focused', () => { /* … */ });
```"#,
    mended: "```js
test('was left focused', () => { /* … */ });
```",
    wrong_when: "the mark is an input to a test of the runner itself. Put such files in `exclude`",
    check: Check::Test(check),
};

fn check(test: &Examined) -> Vec<Finding> {
    let focused = |span| Finding { span, ..RULE.on(test, "is focused", "only focused tests run") };
    test.focus.into_iter().map(focused).collect()
}
