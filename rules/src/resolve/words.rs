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
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|it| !it.is_empty())
}
