//! Parses the standard macros that take expressions as calls, which spares a second parse of each.

use super::GRAMMAR;
use crate::Refusal;
use crate::parser::Table;

const TAKE_EXPRESSIONS: &[&str] =
    &["assert", "assert_eq", "assert_ne", "format", "panic", "println", "eprintln", "unreachable"];

/// The grammar sees `assert_(…)` where the text has `assert!(…)`, so the name that a node spans in
/// the text ends with `!`. A text that does not parse that way is parsed as it is.
pub(super) fn parse(text: &str) -> Result<Table, Refusal> {
    let mut as_calls = text.to_owned();
    for at in memchr::memmem::find_iter(text.as_bytes(), b"!(") {
        let name = text[..at].rsplit(|it: char| !it.is_alphanumeric() && it != '_').next();
        if name.is_some_and(|name| TAKE_EXPRESSIONS.contains(&name)) {
            as_calls.replace_range(at..=at, "_");
        }
    }
    match GRAMMAR.parse(&as_calls)? {
        table if table.has_error() && as_calls != text => GRAMMAR.parse(text),
        table => Ok(table),
    }
}
