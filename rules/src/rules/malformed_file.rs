use super::Finding;
use super::{Check, Rule};
use crate::model::{FileFacts, Level};

pub(super) static RULE: Rule = Rule {
    id: "malformed-file",
    level: Level::Error,
    summary: "The test file does not parse.",
    mend: "fix the syntax error: until then, none of the file's tests runs",
    explanation: r#"The file has damage that no runner would accept: an unmatched bracket, a merge conflict, a missing
colon or body, inconsistent indentation. Syntax that goesred's grammar merely does not know is not
reported; a test that holds some is `checked` on the basis `assumed`."#,
    mended: "```python
def test_total():  # this colon was missing
    assert total([1, 2]) == 3
```",
    wrong_when: "the file is a template, or is broken on purpose as an input to other tests. Put it in `exclude`",
    check: Check::File(check),
};

fn check(file: &FileFacts) -> Vec<Finding> {
    let finding = |malformed: &goesred_grammars::Malformed| {
        let message = format!("this file does not parse: it has {}", malformed.reason);
        RULE.finding(malformed.span, message, "parsing fails here or just after")
    };
    file.malformed.iter().map(finding).collect()
}
