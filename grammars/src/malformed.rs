//! Evidence that a file is broken, as opposed to beyond its grammar.
//!
//! Grammars lag behind their languages, so an error node alone proves nothing.

use crate::concrete::Document;
use crate::{Malformed, Recovery, Span};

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
        .or_else(|| open_comment(document).map(|span| malformed(span, "an unfinished comment")))
        .or_else(|| bracket().map(|span| malformed(span, "an unmatched bracket")))
        .or_else(|| cut_short(document).map(|span| malformed(span, "an unfinished statement")))
}

/// Where the parser lost its way, if it did.
pub(crate) fn recovery(document: &Document) -> Option<Recovery> {
    if !document.root().has_error() {
        return None;
    }
    let (mut errors, mut prose) = (Vec::<Span>::new(), document.table.comments.clone());
    for entry in &document.table.entries {
        let is_text = ["string", "heredoc", "nowdoc"].iter().any(|it| entry.kind.contains(it));
        if entry.kind == "ERROR" || entry.is_missing {
            let is_outermost = errors.last().is_none_or(|last| !last.contains(entry.span));
            errors.extend(is_outermost.then_some(entry.span));
        } else if is_text && !entry.has_error && entry.span.of(document.text).contains('\n') {
            prose.push(entry.span);
        }
    }
    prose.sort_unstable_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
    prose.dedup_by(|inner, outer| outer.contains(*inner));
    (!errors.is_empty()).then_some(Recovery { errors, prose })
}

/// A `/*` that starts a line, is code to the grammar, and has no `*/` after it.
fn open_comment(document: &Document) -> Option<Span> {
    let last_close = document.text.rfind("*/").unwrap_or_default();
    let is_slash = |kind: &str| matches!(kind, "/" | "/*" | "ERROR");
    let mut tokens = document.table.entries.iter().filter(|entry| is_slash(entry.kind));
    tokens.find_map(|entry| {
        let (before, rest) = document.text.split_at_checked(entry.span.start as usize)?;
        let is_open = before.len() >= last_close
            && rest.starts_with("/*")
            && before.trim_end_matches([' ', '\t']).ends_with('\n');
        is_open.then_some(Span { start: entry.span.start, end: entry.span.start + 2 })
    })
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
        // A grammar may even lose track of a string, as Swift's does at `"/*"`.
        let lines = document.text.lines().map(|line| line.replace("\\\\", "").replace("\\\"", ""));
        let quoted =
            lines.map(|line| line.split('"').skip(1).step_by(2).map(surplus).sum::<isize>()).sum();
        let explained = [0, in_comments, in_comments + within(&strings), quoted];
        // It may not know a regular expression such as `/[^}]*/` either.
        let in_patterns: isize =
            document.text.lines().filter_map(between_slashes).map(surplus).sum();
        let total = surplus(document.text);
        explained.contains(&total) || explained.contains(&(total - in_patterns))
    })
}

fn between_slashes(line: &str) -> Option<&str> {
    Some(line.split_once('/')?.1.rsplit_once('/')?.0)
}

/// A file whose last token is one that something must follow.
fn cut_short(document: &Document) -> Option<Span> {
    let last = document.table.entries.iter().rfind(|entry| entry.span.start < entry.span.end)?;
    let needs_more = matches!(last.kind, "=" | "==" | "+" | "." | "=>" | ":=" | "&&" | "||");
    needs_more.then_some(last.span)
}
