//! The last guard against a false alarm: a case that matched nothing may still be some test's, in
//! a spelling that is not known. So no test whose words it holds is called absent.

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashMap;

use super::catalogue::{Catalogue, TestId};
use super::homes::Home;
use super::template::Template;
use crate::results::{Case, Sighting};

pub(super) fn cast(catalogue: &Catalogue, unmatched: &[(&Case, Home)], seen: &mut [Sighting]) {
    if unmatched.is_empty() {
        return;
    }
    let mut by_words: FxHashMap<String, Vec<TestId>> = FxHashMap::default();
    for (id, declared) in catalogue.tests.iter().enumerate() {
        if seen[id].is_doubted || seen[id].worst().is_some() {
            continue;
        }
        let name = &declared.test.name;
        let own = match declared.test.dynamic {
            true => Template::computed(name, declared.spelling)
                .pieces()
                .map(words)
                .max_by_key(String::len),
            false => Some(words(name)),
        };
        // PHPUnit's TestDox and its like drop the prefix.
        let own = own.unwrap_or_default();
        let own = own
            .strip_prefix(" test")
            .filter(|rest| rest.len() > 1 && rest.starts_with(' '))
            .unwrap_or(&own);
        if own.len() > 1 {
            by_words.entry(own.to_owned()).or_default().push(id);
        }
    }
    let (patterns, mut tests): (Vec<String>, Vec<Vec<TestId>>) = by_words.into_iter().unzip();
    let automaton = AhoCorasick::new(&patterns).expect("names are within the automaton's limits");
    for (case, home) in unmatched {
        for found in automaton.find_overlapping_iter(&words(&case.name)) {
            let namesakes = &mut tests[found.pattern().as_usize()];
            if matches!(home, Home::Unsaid) {
                namesakes.drain(..).for_each(|test| seen[test].is_doubted = true);
            }
            for own in home.files().iter().map(|file| catalogue.tests_in(*file)) {
                let rest = &namesakes[namesakes.partition_point(|test| *test < own.start)..];
                rest.iter()
                    .take_while(|test| **test < own.end)
                    .for_each(|test| seen[*test].is_doubted = true);
            }
        }
    }
}

/// ` heats the kiln `, for `heatsTheKiln`, `heats_the_kiln` and `Heats the kiln.`
fn words(text: &str) -> String {
    let (mut words, mut last) = (String::from(" "), ' ');
    for character in text.chars() {
        let starts_word =
            !character.is_alphanumeric() || (character.is_uppercase() && last.is_lowercase());
        if starts_word && !words.ends_with(' ') {
            words.push(' ');
        }
        if character.is_alphanumeric() {
            words.extend(character.to_lowercase());
        }
        last = character;
    }
    if !words.ends_with(' ') {
        words.push(' ');
    }
    words
}
