use super::{Check, Finding, Rule};
use crate::model::{Examined, Level, Reach};

pub(super) static RULE: Rule = Rule {
    id: "reads-source",
    level: Level::Note,
    summary: "The test only reads the product's source text.",
    mend: "run the code, and check what it does",
    explanation: r#"The only road to the product is the text of its source files. Such a test goes red when the code is
reworded, and stays green when it is broken.

```python
assert "retry_count += 1" in Path("worker.py").read_text()
```"#,
    mended: "```python
worker.run(failing_job)
assert worker.retry_count == 1
```",
    wrong_when: "the text is what matters, as for a licence header or a rule about imports",
    check: Check::Test(check),
};

fn check(test: &Examined) -> Vec<Finding> {
    if test.judgement.reach != Reach::SourceText {
        return Vec::new();
    }
    vec![RULE.on(test, "only reads source files", "runs none of the product")]
}
