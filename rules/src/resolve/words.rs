//! Which words some files spell, for asking many times whether a name is used elsewhere.

use goesred_grammars::Text;
use rustc_hash::FxHashMap;

use super::Context;

pub(crate) struct Words {
    paths: Vec<String>,
    /// The position of the one file that spells each word; nothing if several do.
    spellers: FxHashMap<Text, Option<usize>>,
}

impl Words {
    pub fn of<'a>(context: &Context, paths: impl Iterator<Item = &'a String>) -> Words {
        let paths: Vec<String> = paths.cloned().collect();
        let mut spellers: FxHashMap<Text, Option<usize>> = FxHashMap::default();
        for (position, path) in paths.iter().enumerate() {
            for word in words(&context.project.text(path).unwrap_or_default()) {
                match spellers.get_mut(word) {
                    Some(speller) => *speller = speller.filter(|it| *it == position),
                    None => _ = spellers.insert(word.into(), Some(position)),
                }
            }
        }
        Words { paths, spellers }
    }

    /// Whether any file but the one at `path` spells `word`.
    pub fn is_spelled_outside(&self, path: &str, word: &str) -> bool {
        self.spellers.get(word).is_some_and(|only| only.is_none_or(|it| self.paths[it] != path))
    }
}

/// The runs of letters, digits and underscores in a text.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = end_of_run(text, at, false);
        at = end_of_run(text, start, true);
        (start < at).then(|| &text[start..at])
    })
}

/// Where the run of letters, or of what are no letters, from `at` on ends. All of a project's test
/// code passes through here, so ASCII is not decoded.
#[inline(always)]
fn end_of_run(text: &str, mut at: usize, of_letters: bool) -> usize {
    const IS_LETTER: [bool; 128] = {
        let (mut table, mut byte) = ([false; 128], 0_u8);
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    while let Some(byte) = text.as_bytes().get(at) {
        match IS_LETTER.get(usize::from(*byte)) {
            Some(is_letter) if *is_letter == of_letters => at += 1,
            Some(_) => break,
            None => match text[at..].chars().next() {
                Some(wide) if wide.is_alphanumeric() == of_letters => at += wide.len_utf8(),
                _ => break,
            },
        }
    }
    at
}
