use super::Finding;
use super::{Check, Rule};
use crate::model::{Examined, FlawKind, Level};

pub(super) static RULE: Rule = Rule {
    id: "self-comparison",
    level: Level::Error,
    summary: "A variable is compared with itself.",
    mend: "compare the result with a value that you worked out independently",
    explanation: r#"`x == x` on a plain variable holds for any result. It is not reported where the test is about
equality itself: `x` comes straight from a constructor or a loop, or the test also applies `!=`, an
ordering or a hash to it. Two calls of one function are not a self-comparison.

```js
const tags = parse('a,b');
expect(tags).toEqual(tags);
```"#,
    mended: "```js
expect(parse('a,b')).toEqual(['a', 'b']);
```",
    wrong_when: "the test is about equality and shows none of those signs. A title that says so excuses it, on the
guess `about-equality`",
    check: Check::Test(check),
};

fn check(test: &Examined) -> Vec<Finding> {
    RULE.for_dead_checks(test, |kind| {
        (kind == FlawKind::SelfComparison).then_some((
            "compares a value with itself",
            "both sides are the same variable",
            "",
        ))
    })
}
