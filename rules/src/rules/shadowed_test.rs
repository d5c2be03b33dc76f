use super::Finding;
use super::{Check, Rule};
use crate::model::{Examined, Level, Status};

pub(super) static RULE: Rule = Rule {
    id: "shadowed-test",
    level: Level::Error,
    summary: "A later definition takes the test's name.",
    mend: "give each test a name of its own",
    explanation: r#"Where a second definition replaces the first, the runner sees only the last. The same goes for every
test in a class whose name is taken again.

```python
def test_words(): ...
def test_words(): ...  # only this one runs
```"#,
    mended: "```python
def test_words(): ...
def test_words_with_hyphens(): ...
```",
    wrong_when: "a decorator or a metaclass that goesred cannot see keeps the first one under another name",
    check: Check::Test(check),
};

fn check(test: &Examined) -> Vec<Finding> {
    let Status::Shadowed { by } = test.status else { return Vec::new() };
    let finding = RULE.on(test, "is replaced by a later definition", "never runs");
    vec![finding.caused_by(Some(*by), "this takes the name")]
}
