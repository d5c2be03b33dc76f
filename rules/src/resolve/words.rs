//! Which words some files spell, for asking many times whether a name is used elsewhere.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use goesred_grammars::Text;
use rustc_hash::FxHashMap;

use super::Context;

/// To list every word costs about as much as to search for this many.
const MOST_SEARCHES: usize = 48;

pub(crate) struct Words {
    /// The path and the text of each file.
    files: Vec<(String, String)>,
    searches: AtomicUsize,
    /// The position of the one file that spells each word; nothing if several do.
    spellers: OnceLock<FxHashMap<Text, Option<usize>>>,
}

impl Words {
    pub fn of<'a>(context: &Context, paths: impl Iterator<Item = &'a String>) -> Words {
        let read = |path: &String| (path.clone(), context.project.text(path).unwrap_or_default());
        Words { files: paths.map(read).collect(), searches: 0.into(), spellers: OnceLock::new() }
    }

    /// Whether any file but the one at `path` spells `word`.
    pub fn is_spelled_outside(&self, path: &str, word: &str) -> bool {
        if self.searches.fetch_add(1, Ordering::Relaxed) < MOST_SEARCHES {
            return self.files.iter().any(|(other, text)| other != path && spells(text, word));
        }
        let speller = self.spellers.get_or_init(|| self.list()).get(word);
        speller.is_some_and(|only| only.is_none_or(|position| self.files[position].0 != path))
    }

    /// The paths of the files that spell `word`.
    pub fn spellers(&self, word: &str) -> impl Iterator<Item = &str> {
        self.files.iter().filter(move |(_, text)| spells(text, word)).map(|(path, _)| path.as_str())
    }

    fn list(&self) -> FxHashMap<Text, Option<usize>> {
        let mut spellers: FxHashMap<Text, Option<usize>> = FxHashMap::default();
        for (position, (_, text)) in self.files.iter().enumerate() {
            for word in words(text) {
                match spellers.get_mut(word) {
                    Some(speller) => *speller = speller.filter(|first| *first == position),
                    None => _ = spellers.insert(word.into(), Some(position)),
                }
            }
        }
        spellers
    }
}

/// Whether `name` stands in `text`, and not as a part of a longer word.
pub(crate) fn spells(text: &str, name: &str) -> bool {
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    memchr::memmem::find_iter(text.as_bytes(), name).any(|at| {
        !text[..at].ends_with(is_letter) && !text[at + name.len()..].starts_with(is_letter)
    })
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
