use super::Finding;
use super::{Check, Rule};
use crate::model::{FileFacts, Level};

pub(super) static RULE: Rule = Rule {
    id: "empty-test-file",
    level: Level::Warning,
    summary: "The file is named like a test and holds nothing.",
    mend: "add a test, or delete the file",
    explanation: r#"The file holds nothing but comments and imports, yet it passes for a test suite with any tool that
goes by names."#,
    mended: "```python
from cart import total

def test_total():
    assert total([1, 2]) == 3
```",
    wrong_when: "importing the file is the test, or a build step fills it in",
    check: Check::File(check),
};

fn check(file: &FileFacts) -> Vec<Finding> {
    // A file under a build constraint may stand in for tests that another platform has.
    if file.has_code || file.build_constraint.is_some() || file.malformed.is_some() {
        return Vec::new();
    }
    let message = "this file is named like a test, but holds only comments and imports";
    vec![RULE.finding(goesred_grammars::Span::default(), message.to_owned(), "no test here")]
}
