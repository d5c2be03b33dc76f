use super::Finding;
use super::{Check, Rule};
use crate::model::{Examined, FlawKind, Level, Token};

pub(super) static RULE: Rule = Rule {
    id: "constant-assertion",
    level: Level::Error,
    summary: "The assertion holds whatever the code does.",
    mend: "assert on a value that the code under test produced",
    explanation: r#"The assertion is about literals, or about constants that the test made itself: `assert True`,
`1 == 1`, a non-empty tuple, `x or True`. A constant that is always false marks a wrong path and is
never reported. Nor is a variable that is reassigned, borrowed or handed to other code.

A bare `assertTrue(true)` is a note beside a live check. Where it ends a test for a runner that wants
an assertion, as PHPUnit does, or is a call such as `t.pass()`, it has the level that `no-assertion` would have.

```python
assert (total(cart) == 3, "wrong total")  # a tuple is always true
```"#,
    mended: r#"```python
assert total(cart) == 3, "wrong total"
```"#,
    wrong_when: "the constant only tells the runner that reaching this line is the test, as `addToAssertionCount(1)` does.
The check is still dead, and the test goes red only by a crash",
    check: Check::Test(check),
};

fn check(test: &Examined) -> Vec<Finding> {
    let wording =
        ("has an assertion that always holds", "the code under test has no say in this", "");
    // A hook's check is reported at the test's name, and is not what such a test means to say.
    let has_own_check = test.live.iter().any(|check| check.span != test.name_span);
    let mut findings = Vec::new();
    for dead in test.dead.iter().filter(|dead| dead.flaw.kind == FlawKind::Constant) {
        let finding = RULE.for_dead_check(test, dead, wording);
        let finding = match dead.flaw.token {
            Some(_) if has_own_check => finding.into_note(),
            Some(Token::ForTheRunner) if test.remains.is_none() => finding.warning_when_new(),
            Some(Token::ForTheRunner) => finding.at_most(Level::Warning),
            Some(Token::Bare) | None => finding,
        };
        // In a test that only must not crash, `assert True` is there to quieten a linter.
        findings.push(finding.lowered_for(test.smoke));
    }
    findings
}
