use super::Finding;
use super::{Check, Rule};
use crate::model::{Closes, Examined, Gate, Level};

pub(super) static RULE: Rule = Rule {
    id: "silent-skip",
    level: Level::Warning,
    summary: "The test passes without checking when something is missing.",
    mend: "skip through the runner's own API, or fail, when the requirement is missing",
    explanation: r#"When an environment variable, credential, module or program is missing, the test returns before any
check. The runner counts a pass, so nobody learns that the test did not run.

```rust
let Ok(key) = env::var("LEDGER_KEY") else { return };
```"#,
    mended: r#"```rust
let key = env::var("LEDGER_KEY").expect("LEDGER_KEY is set");
```"#,
    wrong_when: "CI always has what is missing. The test would still not say so if that changed. A test of `err`
rests on the guess `named-like-an-error`",
    check: Check::Test(check),
};

fn check(test: &Examined) -> Vec<Finding> {
    let finding = |gate: &Gate| {
        let (message, label) = match gate.closes {
            Closes::IfMissing => (
                "passes without checking anything when something is missing",
                "when this is missing, every check is passed over",
            ),
            Closes::OnCi => (
                "passes without checking anything on CI",
                "when this is set, every check is passed over",
            ),
        };
        let finding = Finding { span: gate.condition, ..RULE.on(test, message, label) };
        finding.caused_by(gate.exit, "the runner counts a pass").resting_on(gate.guess.into())
    };
    test.gate.into_iter().map(finding).collect()
}
