use super::Finding;
use super::{Check, Rule};
use crate::model::{Examined, FlawKind, Level, Obstacle};

pub(super) static RULE: Rule = Rule {
    id: "unreachable-assertion",
    level: Level::Error,
    summary: "The check never runs.",
    mend: "remove what keeps the check from running, or delete the check",
    explanation: r#"The check stands after a `return` or a throw, under a condition that is always false, in a local
function that nothing calls, or in a loop over an empty literal.

```go
for _, c := range []testCase{} {
    require.Equal(t, c.want, Delay(c.attempt))
}
```"#,
    mended: "```go
for _, c := range []testCase{{attempt: 2, want: 4}} {
    require.Equal(t, c.want, Delay(c.attempt))
}
```",
    wrong_when: "the condition is a switch that people set by hand, or reflection calls the function. A check after the
call that must throw rests on the guess `last-call-throws`",
    check: Check::Test(check),
};

fn check(test: &Examined) -> Vec<Finding> {
    RULE.for_dead_checks(test, |kind| {
        let FlawKind::Unreachable(obstacle) = kind else { return None };
        let cause = match obstacle {
            Obstacle::Exit => "execution always leaves here",
            Obstacle::FalseCondition => "this condition never leads to it",
            Obstacle::NeverCalled => "nothing calls this function",
            Obstacle::ExpectedThrow => "this must throw",
            Obstacle::IgnoredCallback => "this helper never calls its closure",
            Obstacle::EmptyLoop => "there is nothing here to loop over",
        };
        Some(("has a check that never runs", "never reached", cause))
    })
}
