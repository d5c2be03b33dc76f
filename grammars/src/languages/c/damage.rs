//! Evidence that no compiler would accept a file, whatever its macros mean.

use super::directives::Parts;
use super::tokens::{Lexed, Token, outermost};
use crate::{Malformed, Span};

pub(super) fn evidence(
    text: &str,
    lexed: &Lexed,
    parts: &Parts,
    unpaired: Option<usize>,
) -> Option<Malformed> {
    let malformed = |span, reason: &str| Some(Malformed { span, reason: reason.into() });
    let starts_conflict = |token: &&Token| {
        token.starts_line && text[token.span.start as usize..].starts_with("<<<<<<< ")
    };
    let is_open = |comment: &&Span| {
        comment.of(text).strip_prefix("/*").is_some_and(|body| !body.ends_with("*/"))
    };
    if let Some(marker) = parts.code.iter().find(starts_conflict) {
        return malformed(marker.span, "a merge conflict");
    }
    if let Some(comment) = lexed.comments.last().filter(is_open) {
        return malformed(Span { end: comment.start + 2, ..*comment }, "an unfinished comment");
    }
    let bracket = unpaired.filter(|it| !parts.hides_brackets && !may_pair(&parts.code, *it))?;
    malformed(parts.code[bracket].span, "an unmatched bracket")
}

/// Whether a macro from another file may hold the partner of the brace at `index`.
fn may_pair(code: &[Token], index: usize) -> bool {
    let has_part = |token: &Token, parts: [&str; 2]| {
        token.is_macro() && token.text.split('_').any(|part| parts.contains(&part))
    };
    let rest = &code[index + 1..];
    match code[index].text {
        "{" => {
            outermost(rest).any(|at| rest[at].starts_line && has_part(&rest[at], ["END", "CLOSE"]))
        }
        "}" => code[..index].iter().any(|token| has_part(token, ["BEGIN", "START"])),
        _ => false,
    }
}
