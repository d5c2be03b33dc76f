//! A fix as the evidence holds it, and how its edits change a file's bytes.

use encoding_rs::{Encoding, UTF_8, UTF_16BE};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The edits that mend a finding. A scan of the edited file lacks the finding, and has no new
/// error or warning.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Fix {
    /// What it does, in a few words.
    pub title: String,
    /// Whether `--fix` applies it without `--unsafe-fixes`: it cannot turn a passing test red.
    pub is_safe: bool,
    /// The edits to the finding's own file, in order. Two fixes may share an edit.
    pub edits: Vec<Edit>,
}

/// New text for one stretch of a file. An empty stretch makes it an insertion.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Edit {
    /// The stretch's first line, from 1.
    pub line: u32,
    /// Its first column, in characters from 1. A byte-order mark is not counted.
    pub column: u32,
    /// Its last line.
    pub end_line: u32,
    /// The column after its last character.
    pub end_column: u32,
    /// What takes its place, with the file's own line ends.
    pub text: String,
}

impl Edit {
    pub(crate) fn start(&self) -> (u32, u32) {
        (self.line, self.column)
    }

    pub(crate) fn end(&self) -> (u32, u32) {
        (self.end_line, self.end_column)
    }
}

/// Applies edits that are in order and do not overlap. Every other byte stays as it is, even one
/// that is not valid in the file's encoding.
pub(crate) fn apply<'e>(bytes: &[u8], edits: impl IntoIterator<Item = &'e Edit>) -> Vec<u8> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let mut characters = characters(&bytes[mark..], encoding);
    let (mut position, mut offset) = ((1, 1), mark);
    let mut advance_to = |wanted: (u32, u32)| {
        while position < wanted
            && let Some((character, width)) = characters.next()
        {
            let (line, column) = position;
            position = if character == '\n' { (line + 1, 1) } else { (line, column + 1) };
            offset += width;
        }
        offset
    };
    let (mut edited, mut copied) = (Vec::with_capacity(bytes.len()), 0);
    for edit in edits {
        edited.extend_from_slice(&bytes[copied..advance_to(edit.start())]);
        if encoding == UTF_8 {
            edited.extend_from_slice(edit.text.as_bytes());
        } else {
            let in_order = if encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
            edited.extend(edit.text.encode_utf16().flat_map(in_order));
        }
        copied = advance_to(edit.end());
    }
    edited.extend_from_slice(&bytes[copied..]);
    edited
}

/// Each character as a scan decodes it, with the number of bytes that it was made from.
fn characters<'b>(
    bytes: &'b [u8],
    encoding: &'static Encoding,
) -> Box<dyn Iterator<Item = (char, usize)> + 'b> {
    if encoding == UTF_8 {
        return Box::new(bytes.utf8_chunks().flat_map(|chunk| {
            let stray = chunk.invalid().len();
            let valid = chunk.valid().chars().map(|character| (character, character.len_utf8()));
            valid.chain((stray > 0).then_some((char::REPLACEMENT_CHARACTER, stray)))
        }));
    }
    let unit = if encoding == UTF_16BE { u16::from_be_bytes } else { u16::from_le_bytes };
    let units = bytes.as_chunks().0.iter().map(move |pair| unit(*pair));
    Box::new(char::decode_utf16(units).map(|decoded| {
        let character = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
        (character, 2 * character.len_utf16())
    }))
}
