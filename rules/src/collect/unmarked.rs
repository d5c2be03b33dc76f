//! Functions that were meant as tests, and lack the name or the mark that their runner goes by.

use super::usage;
use crate::guesses::naming;
use crate::model::{Action, FunctionFacts, FunctionForm, Grade, Site, Status};
use crate::resolve::{Context, FunctionRef};

/// How helpers and the hooks of runners are named.
const HELPER_WORDS: &[&str] = &[
    "assert",
    "refute",
    "expect",
    "verify",
    "check",
    "ensure",
    "validate",
    "require",
    "set",
    "setup",
    "tear",
    "teardown",
    "before",
    "after",
    "pre",
    "post",
    "init",
    "initialize",
    "cleanup",
    "clean",
    "run",
    "main",
    "dispose",
    "close",
    "pytest",
    "constructor",
    "deinit",
    "given",
    "when",
    "then",
    "wait",
    "helper",
    "do",
    "on",
    "async",
    "dump",
    "debug",
    "print",
    "generate",
    "benchmark",
    "bench",
];

/// What people put before a test's name to switch it off.
const SWITCHES: &[&str] = &[
    "", "x", "xx", "xxx", "no", "not", "dont", "skip", "skipped", "disabled", "disable", "ignore",
    "todo", "off", "broken",
];

/// Whether a function holds an assertion of its own.
pub(crate) fn asserts(function: &FunctionFacts) -> bool {
    function.sites.iter().any(|site: &Site| match &site.action {
        Action::Check { grade, .. } => matches!(grade, Grade::Strong | Grade::Weak | Grade::Mock),
        Action::Call { callee, .. } => naming::promises_assertion(callee.name()),
        _ => false,
    })
}

/// Whether a name is a test's with something put before it, as in `_test_total` or `xtestTotal`.
pub(crate) fn is_switched_off(name: &str) -> bool {
    let name = name.to_lowercase();
    let before = name.split_once("test").map(|(before, _)| before);
    before.is_some_and(|it| !it.is_empty() && SWITCHES.contains(&it.trim_matches('_')))
}

/// Why `function` does not run, if it asserts and nothing names it. The caller has seen that it
/// stands among tests and has the signature of one. `lack` says what the runner misses in it.
pub(crate) fn status(context: &Context, function: FunctionRef, lack: &str) -> Option<Status> {
    let (file, facts) = (function.file, function.facts());
    let name = facts.name.as_str();
    let is_deliberate = is_switched_off(name);
    let is_helper = name.starts_with('_') || naming::starts_with_word(name, HELPER_WORDS);
    let is_candidate = facts.form == FunctionForm::Plain
        && facts.result_type.as_deref().is_none_or(|it| matches!(it, "?" | "Task" | "Unit"))
        && (is_deliberate || !is_helper)
        && asserts(facts);
    if !is_candidate
        || usage::is_repeated(context, file, name)
        || is_used_elsewhere(context, function)
    {
        return None;
    }
    let text = context.project.text(file.path)?;
    // Such a call can make the name out of parts.
    if ["getattr(self", "send(\"", "send(:\"", "send \"", "getDeclaredMethod", "GetMethod"]
        .iter()
        .any(|it| text.contains(it))
    {
        return None;
    }
    let above = text.get(..facts.span.start as usize).unwrap_or_default().trim_end();
    let above = above.rsplit('\n').next().unwrap_or_default().trim();
    let is_commented_out =
        above.strip_prefix("//").is_some_and(|it| it.trim().starts_with(['@', '#', '[']));
    let reason = format!("{lack} (it is taken for a test since it asserts and nothing names it)");
    Some(if is_deliberate || is_commented_out {
        Status::opted_out(reason)
    } else {
        Status::missed(reason)
    })
}

/// Another file can reach a method only through its class, or through an heir that names that.
fn is_used_elsewhere(context: &Context, function: FunctionRef) -> bool {
    let is_named = |name: &str| usage::is_named_elsewhere(context, function.file, &[name]);
    function.class().is_none_or(|class| is_named(&class.facts().name))
        && is_named(&function.facts().name)
}
