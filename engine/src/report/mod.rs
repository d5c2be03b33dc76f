//! Renders evidence for people and for other programs. A report reads nothing but the evidence.

pub(crate) mod advice;
pub(crate) mod digest;
pub(crate) mod fleet;
pub(crate) mod forges;
pub(crate) mod markdown;
pub(crate) mod page;
pub(crate) mod protection;
pub(crate) mod rows;
pub(crate) mod sarif;
pub(crate) mod summary;
pub(crate) mod text;
pub(crate) mod why;

use std::io;

use serde::Serialize;

/// Text from a repository, with everything that could drive or reorder a terminal made visible.
/// It has as many characters as the original.
pub(crate) fn printable(text: &str) -> String {
    let visible = |character: char| match character {
        '\0'..='\u{1f}' => {
            char::from_u32(0x2400 + character as u32).unwrap_or(char::REPLACEMENT_CHARACTER)
        }
        '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            char::REPLACEMENT_CHARACTER
        }
        other => other,
    };
    // GitHub obeys `##[command]` anywhere in a line of a log.
    text.chars().map(visible).collect::<String>().replace("##[", "##［")
}

/// JSON on one line. The one control character that JSON allows bare is escaped too, since
/// standard output would drop it.
pub(crate) fn json_line(document: &impl Serialize) -> io::Result<String> {
    Ok(serde_json::to_string(document)?.replace('\u{7f}', "\\u007f"))
}
