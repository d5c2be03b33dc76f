use super::{Check, Finding, Rule};
use crate::model::{Examined, Level, Reach};

pub(super) static RULE: Rule = Rule {
    id: "product-not-reached",
    level: Level::Warning,
    summary: "Nothing that the test touches leads to the project's own code.",
    mend: "import the real code and check what it does, or delete the test",
    explanation: r#"The test uses only literals, the standard library, mocks and what test files define, so it stays
green whatever the product does. A name that cannot be resolved, a fixture out of sight, a child
process, a request and a file are each taken for a road to the product.

```python
def postage(grams):  # a copy of the real one
    return 4 + grams // 100

def test_postage():
    assert postage(250) == 6
```"#,
    mended: "```python
from shop.shipping import postage

def test_postage():
    assert postage(250) == 6
```",
    wrong_when: "the test is meant to hold an assumption about the language to account. A test of a helper that
checked tests of its file use gets a note, and so does one that is named after a helper which other files use. Product
code in a folder of tests is mistaken for a helper on the guess `helper-by-folder`",
    check: Check::Test(check),
};

impl Finding {
    /// Makes a note of this rule's finding, on the test of a helper that other tests rely on.
    pub(crate) fn excuse_test_of_helper(&mut self) {
        if self.rule.id == RULE.id {
            self.level = Level::Note;
            self.message += ", and seems meant to test a helper of other tests";
        }
    }
}

fn check(test: &Examined) -> Vec<Finding> {
    let Reach::Never(grounds) = test.judgement.reach else { return Vec::new() };
    let label = "checks only what the tests made themselves";
    vec![
        RULE.on(test, "never reaches the product", label).naming_original(test).resting_on(grounds),
    ]
}
