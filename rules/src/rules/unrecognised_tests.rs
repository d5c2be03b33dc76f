use goesred_grammars::Span;

use super::{Check, Finding, Rule};
use crate::model::Level;

pub(super) static RULE: Rule = Rule {
    id: "unrecognised-tests",
    level: Level::Note,
    summary: "The file seems to hold tests of a framework that goesred does not know.",
    mend: "define the framework in `goesred.toml`, or exclude the file there",
    explanation: r#"The file is at a test path and holds code that could be a test: a check, an annotation, or a callback
at its top level. goesred knows no test in it, and no other test file names it, unless to run its
`test_` methods in a way of the project's own. Its tests, if it has any, are not judged,
so PRC-A-CORE-010 is `unknown` where it would otherwise fail."#,
    mended: r#"```toml
[[frameworks]]
name = "acme"
languages = ["javascript"]
api = [{ on = [""], test = ["story"] }]
```"#,
    wrong_when: "the file is a script or a setting that only stands among tests",
    check: Check::Unrecognised(finding),
};

fn finding() -> Finding {
    let message = "this file seems to hold tests, but none of a framework that goesred knows";
    RULE.finding(Span::default(), message.to_owned(), "not judged")
}
