//! Pairs the keywords that open a body with `end`, as brackets are paired in other languages.

use crate::concrete::{Document, Syntax};
use crate::{Malformed, Span};

/// What parsed is balanced already, so only the loose tokens of error nodes are counted.
pub(super) fn unmatched(document: &Document) -> Option<Malformed> {
    if !document.root().has_error() {
        return None;
    }
    let errors = document.root().descendants().filter(|node| node.kind() == "ERROR");
    let loose = errors.flat_map(Syntax::tokens).filter(|token| opens_body(*token, document.text));
    let mut open: Vec<_> = loose.map(Syntax::span).collect();
    let mut stray = Vec::new();
    for node in document.root().descendants() {
        if node.kind() == "end" && node.text().is_empty() {
            open.push(node.span());
        }
        let is_stray = |token: &Syntax| {
            let is_loose = node.kind() == "ERROR" && token.kind() == "end";
            is_loose || (token.kind() == "identifier" && token.role().is_empty())
        };
        stray.extend(node.tokens().filter(|it| it.text() == "end").filter(is_stray));
    }
    let (span, reason) = match (open.get(stray.len()), stray.get(open.len())) {
        // Which body lacks it is a guess that even a final newline changes.
        (Some(_), _) => (last_token(document)?, "a body with no `end`"),
        (_, Some(end)) => (end.span(), "an `end` that closes nothing"),
        _ => return None,
    };
    Some(Malformed { span, reason: reason.into() })
}

fn last_token(document: &Document) -> Option<Span> {
    let is_token = |node: &Syntax| {
        node.kind() != "comment" && node.tokens().next().is_none() && !node.text().is_empty()
    };
    document.root().descendants().filter(is_token).last().map(Syntax::span)
}

fn opens_body(token: Syntax, text: &str) -> bool {
    let before = &text[..token.span().start as usize];
    match token.kind() {
        "def" | "class" | "module" | "begin" | "case" | "do" => !token.is_named(),
        // Anywhere but at the start of a line these may be modifiers, which take no `end`.
        "if" | "unless" | "while" | "until" => {
            !token.is_named() && before.trim_end_matches([' ', '\t']).ends_with('\n')
        }
        _ => false,
    }
}
