use super::{Check, Finding, Rule};
use crate::model::{Examined, Grade, Guard, Level, LiveCheck};

pub(super) static RULE: Rule = Rule {
    id: "missing-fail",
    level: Level::Warning,
    summary: "Every check is in a handler, and nothing fails when no exception comes.",
    mend: "use the framework's own way to expect an exception, or fail after the call",
    explanation: r#"The test looks at an exception if there is one, and passes if there is none.

```js
try {
  await unlock(1);
} catch (error) {
  expect(error.message).toBe('bad pin');
}
```"#,
    mended: "```js
await expect(unlock(1)).rejects.toThrow('bad pin');
```",
    wrong_when: "the call may rightly succeed, and the test only says how it may fail",
    check: Check::Test(check),
};

fn check(test: &Examined) -> Vec<Finding> {
    // A handler that can fail outright is there to say that no exception may come.
    let is_in_handler = |it: &LiveCheck| {
        it.guard == Guard::Handler
            && !it.is_failure
            && matches!(it.grade, Grade::Strong | Grade::Weak | Grade::Mock)
    };
    let Some(first) =
        test.live.first().filter(|_| !test.must_assert && test.has_only(is_in_handler))
    else {
        return Vec::new();
    };
    let finding =
        RULE.on(test, "passes when nothing is thrown", "this runs only after an exception");
    vec![Finding { span: first.span, ..finding }.lowered_for(test.smoke)]
}
