use super::Finding;
use super::{Check, Rule};
use crate::model::{Examined, Excuse, FlawKind, Level};

pub(super) static RULE: Rule = Rule {
    id: "discarded-check",
    level: Level::Error,
    summary: "A comparison's result is dropped.",
    mend: "put the comparison inside an assertion",
    explanation: r#"A comparison, or a call that only answers yes or no, stands as a statement. It is not reported
where it is expected to raise. A dropped call is reported only in a test with no live check.

```rust
matches!(grade(80), Grade::Pass);
```"#,
    mended: "```rust
assert!(matches!(grade(80), Grade::Pass));
```",
    wrong_when: "an overloaded operator asserts, or the function is called for its effect. Name such a function in
`assertions`. A call that is known only by its name rests on the guess `named-like-a-question`",
    check: Check::Test(check),
};

fn check(test: &Examined) -> Vec<Finding> {
    let wording = ("drops the result of a check", "true or false, the test goes on", "");
    let mut findings = Vec::new();
    for dead in test.dead.iter().filter(|dead| dead.flaw.kind == FlawKind::Discarded) {
        // A call that answers a question may be just what must not crash.
        let may_be_the_point =
            dead.flaw.grounds.guess().is_some() || dead.flaw.excuse == Some(Excuse::ForEffect);
        let finding = RULE.for_dead_check(test, dead, wording);
        findings.push(finding.lowered_for(test.smoke.filter(|_| may_be_the_point)));
    }
    findings
}
