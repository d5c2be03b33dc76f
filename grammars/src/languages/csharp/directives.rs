//! Conditional compilation.
//!
//! The grammar reads only the first branch of an `#if`. Which branch a build compiles is not
//! known, so the directives are blanked and every branch is read as code that may run.

use crate::Span;

/// A text whose conditional directives are replaced by spaces.
pub(super) struct AllBranches {
    pub text: String,
    /// Each stretch from an `#if` to its `#endif`.
    pub conditionals: Vec<Span>,
}

/// Nothing for a text that has no `#if`.
pub(super) fn all_branches(source: &str) -> Option<AllBranches> {
    memchr::memmem::find(source.as_bytes(), b"#if")?;
    let mut text = String::with_capacity(source.len());
    let mut conditionals = Vec::new();
    // For each open `#if`: where it starts, and whether its present branch is `#if false`.
    let mut open: Vec<(u32, bool)> = Vec::new();
    for line in source.split_inclusive('\n') {
        let offset = text.len() as u32;
        let directive = line.trim_start_matches([' ', '\t', '\u{feff}']).strip_prefix('#');
        let directive = directive.unwrap_or_default().trim();
        let keyword = directive.split(|letter: char| !letter.is_alphabetic()).next();
        let is_directive = matches!(keyword, Some("if" | "elif" | "else" | "endif"));
        match (keyword, open.last_mut()) {
            (Some("if"), _) => open.push((offset, directive == "if false")),
            (Some("elif" | "else"), Some((_, is_off))) => *is_off = false,
            (Some("endif"), _) => {
                conditionals.extend(open.pop().map(|(start, _)| Span { start, end: offset }));
            }
            _ => {}
        }
        if is_directive || open.iter().any(|(_, is_off)| *is_off) {
            text.extend(line.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        } else {
            text.push_str(line);
        }
    }
    Some(AllBranches { text, conditionals })
}
