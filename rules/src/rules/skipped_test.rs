use super::Finding;
use super::{Check, Rule};
use crate::model::{Examined, Level, Verdict};

pub(super) static RULE: Rule = Rule {
    id: "skipped-test",
    level: Level::Note,
    summary: "The test is always skipped.",
    mend: "mend the test and remove the skip, or delete the test",
    explanation: r#"The test is skipped whatever the circumstances, by itself or through its suite or file. So is one
that is allowed to fail without being required to, and an empty override that switches an inherited
test off. A skip under a condition is not reported."#,
    mended: r#"```python
@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_workers(): ...
```"#,
    wrong_when: "a separate job runs the skipped tests, as `cargo test -- --ignored` does",
    check: Check::Test(check),
};

fn check(test: &Examined) -> Vec<Finding> {
    if test.verdict != Verdict::Skipped {
        return Vec::new();
    }
    vec![RULE.on(test, "is always skipped", "never runs").caused_by(test.skip, "skipped here")]
}
