//! Keeps a repository's text from being obeyed by a terminal, a CI system or a Markdown reader.
//!
//! Each format escapes the text that it takes in. JSON does so in `documents::document`.

/// Text for a terminal or a log, which may stand at the start of a line.
/// It has as many characters as the original.
pub(crate) fn printable(text: &str) -> String {
    let shown = printable_within_line(text);
    // GitHub obeys a line such as `::notice::x`, after any blanks.
    if shown.trim_start().starts_with("::") { shown.replacen(':', "：", 1) } else { shown }
}

/// As [`printable`], for text that follows something of goesred's own on its line.
pub(crate) fn printable_within_line(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut is_in_command = false;
    let mut follows_hash = false;
    for character in text.chars().map(visible) {
        // Anywhere in a line, GitHub obeys `##[`, Azure `##vso[` and TeamCity `##teamcity[`.
        shown.push(if is_in_command && character == '[' { '［' } else { character });
        // The renderer of snippets drops this joiner, so it separates nothing.
        if character != '\u{200d}' {
            is_in_command = (follows_hash && character == '#')
                || (is_in_command && character.is_ascii_alphabetic());
            follows_hash = character == '#';
        }
    }
    shown
}

/// A stand-in for whatever could drive or reorder a terminal.
fn visible(character: char) -> char {
    match character {
        '\0'..='\u{1f}' => {
            char::from_u32(0x2400 + character as u32).unwrap_or(char::REPLACEMENT_CHARACTER)
        }
        '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            char::REPLACEMENT_CHARACTER
        }
        other => other,
    }
}

/// A Markdown code span, in which nothing is markup, a link or a mention. It fits in a table's cell.
pub(crate) fn markdown_code(text: &str) -> String {
    // Readers disagree on whether `\\|` ends a cell, so a bar after a backslash gets a stand-in.
    let text = printable_within_line(text).replace("\\|", "\\｜").replace('|', "\\|");
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    // A reader drops one blank at each end, which keeps the text's own backticks off the fence.
    let blank = if longest_run > 0 || text.is_empty() { " " } else { "" };
    format!("{fence}{blank}{text}{blank}{fence}")
}
