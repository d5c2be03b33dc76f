//! Evidence that a file is broken, as opposed to beyond its grammar.
//!
//! Grammars lag behind their languages, so an error node alone proves nothing.

use crate::concrete::Document;
use crate::{Malformed, Span};

/// Looks for the kinds of damage that no gap in a grammar explains.
pub(crate) fn evidence(document: &Document) -> Option<Malformed> {
    if !document.root().has_error() {
        return None;
    }
    let malformed = |span, reason: &str| Malformed { span, reason: reason.into() };
    let conflict = conflict_marker(document).map(|span| malformed(span, "a merge conflict"));
    // While it recovers from an error, a grammar may take a string for code or skip a bracket.
    let bracket = || unmatched_bracket(document).filter(|_| !has_even_brackets(document));
    conflict
        .or_else(|| bracket().map(|span| malformed(span, "an unmatched bracket")))
        .or_else(|| cut_short(document).map(|span| malformed(span, "an unfinished statement")))
}

fn conflict_marker(document: &Document) -> Option<Span> {
    let is_shift = |kind: &str| kind.starts_with("<<") || kind == "<" || kind == "ERROR";
    let mut tokens = document.table.entries.iter().filter(|entry| is_shift(entry.kind));
    tokens.find_map(|entry| {
        let (before, rest) = document.text.split_at_checked(entry.span.start as usize)?;
        let starts_line = before.is_empty() || before.ends_with('\n');
        (starts_line && rest.starts_with("<<<<<<< "))
            .then_some(Span { start: entry.span.start, end: entry.span.start + 7 })
    })
}

/// Pairs brackets as the grammar's own lexer saw them, so those in strings do not count.
fn unmatched_bracket(document: &Document) -> Option<Span> {
    let mut open: [Vec<Span>; 3] = Default::default();
    for token in document.table.entries.iter().filter(|entry| !entry.is_named) {
        if token.is_missing {
            continue;
        }
        for symbol in token.kind.bytes() {
            if let Some(pair) = memchr::memchr(symbol, b"([{") {
                open[pair].push(token.span);
            } else if let Some(pair) = memchr::memchr(symbol, b")]}")
                && open[pair].pop().is_none()
            {
                return Some(token.span);
            }
        }
    }
    open.iter().flatten().copied().max()
}

/// Whether each kind of bracket is closed as often as it is opened, in the whole text or in what
/// is left without its comments, or without its strings too.
fn has_even_brackets(document: &Document) -> bool {
    let is_text = |kind: &str| kind.contains("string") || kind.starts_with("char");
    let leaves = document.root().descendants().filter(|it| it.tokens().next().is_none());
    let strings: Vec<Span> =
        leaves.filter(|it| it.is_named() && is_text(it.kind())).map(|it| it.span()).collect();
    [b"()", b"[]", b"{}"].iter().all(|[open, close]| {
        let surplus = |text: &str| {
            let count = |bracket| memchr::memchr_iter(bracket, text.as_bytes()).count() as isize;
            count(*open) - count(*close)
        };
        let within = |spans: &[Span]| spans.iter().map(|it| surplus(it.of(document.text))).sum();
        let in_comments: isize = within(&document.table.comments);
        [0, in_comments, in_comments + within(&strings)].contains(&surplus(document.text))
    })
}

/// A file whose last token is one that something must follow.
fn cut_short(document: &Document) -> Option<Span> {
    let last = document.table.entries.iter().rfind(|entry| entry.span.start < entry.span.end)?;
    let needs_more = matches!(last.kind, "=" | "==" | "+" | "." | "=>" | ":=" | "&&" | "||");
    needs_more.then_some(last.span)
}
