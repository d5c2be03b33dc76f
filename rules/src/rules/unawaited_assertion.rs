use super::Finding;
use super::{Check, Rule};
use crate::model::{Deferral, Examined, FlawKind, Grounds, Guess, Level};

pub(super) static RULE: Rule = Rule {
    id: "unawaited-assertion",
    level: Level::Error,
    summary: "Nothing waits for the check.",
    mend: "await or return the promise, or join the thread, before the test ends",
    explanation: r#"The check is in a promise, future or coroutine that is dropped, so the test can end green before it
runs. A check on a spawned thread, task or timer is reported only when the test has no live check,
since its failure often surfaces through one. Vitest waits for `resolves` and `rejects` by itself.

```js
it('converts', () => {
  expect(rate('eur')).resolves.toBe(2);
});
```"#,
    mended: "```js
it('converts', async () => {
  await expect(rate('eur')).resolves.toBe(2);
});
```",
    wrong_when: "the promise settles before the run ends, and the runner fails on its unhandled rejection. That is a
race, and names no test. A `then` of unknown type rests on the guess `standard-method`, and gives a note",
    check: Check::Test(check),
};

fn check(test: &Examined) -> Vec<Finding> {
    let findings = RULE.for_dead_checks(test, |kind| {
        let FlawKind::Unawaited(deferral) = kind else { return None };
        let cause = match deferral {
            Deferral::Matcher | Deferral::Promise => "nothing waits for this",
            Deferral::Timer => "the test ends without waiting for this",
            Deferral::Thread => "nothing asks how this ended",
        };
        Some(("has a check that nothing waits for", "the test can pass before this fails", cause))
    });
    // Many a `then` is a queue's, and no promise's.
    let is_unsure = |finding: &Finding| finding.grounds == Grounds::Guess(Guess::StandardMethod);
    findings
        .into_iter()
        .map(|finding| if is_unsure(&finding) { finding.into_note() } else { finding })
        .collect()
}
