use super::Finding;
use super::{Check, Rule};
use crate::model::{Examined, Level, Sign, Verdict};

pub(super) static RULE: Rule = Rule {
    id: "no-assertion",
    level: Level::Warning,
    summary: "The test calls code and checks nothing.",
    mend: "assert on the result, or on the effect, of the code that it calls",
    explanation: r#"The test runs code, but neither it nor any helper, hook or decorator that it reaches holds a check.
It goes red only if the code crashes.

Many an old test is meant just so, and its title does not tell. So the level depends on the case:

| The test | Level |
|---|---|
| is one that a change adds or alters, in the gate and the hook | warning |
| has a sign that a check was meant: a last result that is kept and never read or is given to an idle helper, a check left as a comment, a printed failure, a handler for everything | warning |
| says that it only must not crash, or is any other | note |

`no-assertion = "warning"` under `[rules]` warns of all but those that say so.

```python
def test_total():
    total([1, 2])
```"#,
    mended: "```python
def test_total():
    assert total([1, 2]) == 3
```",
    wrong_when: "one of its calls throws on a wrong result: name that in `assertions`. A test that says that it only
must not crash gets a note, on the guess `only-must-not-crash`",
    check: Check::Test(check),
};

fn check(test: &Examined) -> Vec<Finding> {
    if test.verdict != Verdict::Hollow || !test.dead.is_empty() || !test.live.is_empty() {
        return Vec::new();
    }
    let finding = |predicate| RULE.on(test, predicate, "goes red only on a crash");
    let Some(remains) = test.remains else {
        return vec![finding("checks nothing").warning_when_new().lowered_for(test.smoke)];
    };
    let (predicate, cause) = match remains.sign {
        Sign::HandlerForEverything => {
            let finding = RULE.on(
                test,
                "checks nothing, and has a handler for everything",
                "not even a crash shows",
            );
            return vec![
                finding
                    .caused_by(Some(remains.span), "every error ends here")
                    .resting_on(remains.grounds),
            ];
        }
        Sign::CheckInComment => {
            ("checks nothing, and has a check left as a comment", "this does not run")
        }
        Sign::PrintedFailure => {
            ("checks nothing, and only prints a failure", "the runner does not read this")
        }
        Sign::IdleHelper => (
            "checks nothing, and gives its result to an idle helper",
            "this is empty or only prints",
        ),
        Sign::UnreadResult => {
            ("checks nothing, and keeps a result that it never reads", "nothing looks at this")
        }
    };
    let finding = finding(predicate).caused_by(Some(remains.span), cause);
    vec![finding.resting_on(remains.grounds).lowered_for(test.smoke)]
}
