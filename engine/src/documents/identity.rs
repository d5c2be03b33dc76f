//! Tells which test of one tree is which test of another, across renames, moves and edits.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::documents::evidence::{File, Finding, Test};
use crate::input::files;

/// What a test, or a file, is recognised by.
#[derive(Clone, Debug, Default)]
pub(crate) struct Identity {
    pub path: String,
    pub suites: Vec<String>,
    pub name: String,
    /// The digest of its code after its name.
    pub body: String,
    /// That code, where it is at hand.
    pub code: String,
}

impl Identity {
    /// One for each test of `file`, whose text is `text`.
    pub fn of_tests(file: &File, text: &str) -> Vec<Identity> {
        let codes = code_of_each(&file.tests, text);
        let identities = file.tests.iter().zip(codes).map(|(test, code)| Identity {
            path: file.path.clone(),
            suites: test.suites.clone(),
            name: test.name.clone(),
            body: digest(code),
            code: code.to_owned(),
        });
        identities.collect()
    }

    pub fn of_file(path: &str, text: &str) -> Identity {
        Identity {
            path: path.to_owned(),
            suites: Vec::new(),
            name: files::split(path).1.to_owned(),
            body: digest(text),
            code: text.to_owned(),
        }
    }
}

impl Test {
    /// The line of its name, which attributes may stand above. `lines` are those of its file.
    pub(crate) fn name_line(&self, lines: &[&str]) -> u32 {
        let has_name = |line: &u32| {
            let text = lines.get(*line as usize - 1).copied().unwrap_or_default();
            mentions(text, &self.name).next().is_some()
        };
        let is_one_line = self.line == self.end_line;
        (self.line..=self.end_line).find(|line| is_one_line || has_name(line)).unwrap_or(self.line)
    }
}

impl Finding {
    /// What it is recognised by within its test: its rule, and the digest of its line.
    pub(crate) fn mark(&self) -> (String, String) {
        (self.rule.clone(), digest(&self.place.snippet))
    }
}

/// The rest of each test's lines after its name. Where tests share lines, each ends at the name of
/// the next, so that no code is taken many times.
fn code_of_each<'t>(tests: &[Test], text: &'t str) -> Vec<&'t str> {
    /// How far after one name the next on its line is looked for.
    const REACH: usize = 4096;
    let lines = goesred_grammars::Lines::of(text);
    let start_of = |line: u32| lines.start(line) as usize;
    let mut codes: Vec<Range<usize>> = Vec::new();
    for (index, test) in tests.iter().enumerate() {
        let (mut start, end) = (start_of(test.line), start_of(test.end_line + 1));
        let shares_line = |before: &Test| [before.line, before.end_line].contains(&test.line);
        let neighbour = codes.last_mut().filter(|_| shares_line(&tests[index - 1]));
        let mut limit = end;
        if let Some(neighbour) = &neighbour {
            start = start.max(neighbour.start).min(end);
            limit = text.floor_char_boundary(end.min(start + REACH));
        }
        let name = mentions(&text[start..limit], &test.name).next().map(|at| start + at);
        if let Some(neighbour) = neighbour {
            neighbour.end = name.unwrap_or(start).clamp(neighbour.start, neighbour.end);
        }
        codes.push(name.map_or(start, |at| at + test.name.len())..end);
    }
    codes.into_iter().map(|code| &text[code]).collect()
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The offsets at which `name` stands in `text` as a whole word.
pub(crate) fn mentions<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = usize> + 'a {
    let starts = memchr::memmem::find_iter(text.as_bytes(), name.as_bytes());
    starts.take_while(|_| !name.is_empty()).filter(|start| {
        !text[..*start].ends_with(is_in_word) && !text[start + name.len()..].starts_with(is_in_word)
    })
}

/// Code without what a formatter changes: its spacing, and its style of quotes.
pub(crate) fn squeezed(code: &str) -> String {
    code.split_ascii_whitespace().collect::<String>().replace('\'', "\"")
}

/// A short digest of code, which reformatting does not change.
pub(crate) fn digest(code: &str) -> String {
    blake3::hash(squeezed(code).as_bytes()).to_hex()[..16].to_owned()
}

const PATH: u8 = 1;
const SUITES: u8 = 2;
const NAME: u8 = 4;
const BODY: u8 = 8;

/// What must be equal for two tests to be the same, from the surest sign to the least sure.
const LIKENESSES: [u8; 10] = [
    PATH | SUITES | NAME | BODY,
    PATH | SUITES | NAME,
    PATH | NAME | BODY,
    SUITES | NAME | BODY,
    NAME | BODY,
    PATH | SUITES | BODY,
    PATH | BODY,
    PATH | NAME,
    BODY,
    SUITES | NAME,
];

/// For each of `after`, the index of the same test in `before`. No index is given twice, so a
/// copy of a test is a new test.
pub(crate) fn pair(before: &[Identity], after: &[Identity]) -> Vec<Option<usize>> {
    let mut earlier = vec![None; after.len()];
    let mut is_free = vec![true; before.len()];
    let paths_before: BTreeSet<&str> = before.iter().map(|it| it.path.as_str()).collect();
    let paths_after: BTreeSet<&str> = after.iter().map(|it| it.path.as_str()).collect();
    // A common name, or similar code, means little between two files that are both in both trees.
    let may_have_moved = |old: &Identity, new: &Identity| {
        old.path == new.path
            || !paths_after.contains(old.path.as_str())
            || !paths_before.contains(new.path.as_str())
    };
    for likeness in LIKENESSES {
        let mut free: FxHashMap<_, VecDeque<usize>> = FxHashMap::default();
        for (index, old) in before.iter().enumerate().filter(|(index, _)| is_free[*index]) {
            free.entry(key(old, likeness)).or_default().push_back(index);
        }
        for (new, slot) in after.iter().zip(&mut earlier).filter(|(_, slot)| slot.is_none()) {
            let fits = |old: &mut usize| likeness & BODY != 0 || may_have_moved(&before[*old], new);
            *slot = free.get_mut(&key(new, likeness)).and_then(|it| it.pop_front_if(fits));
            slot.iter().for_each(|old| is_free[*old] = false);
        }
    }
    for (old, new) in similar(before, after, &is_free, &earlier) {
        if is_free[old] && earlier[new].is_none() && may_have_moved(&before[old], &after[new]) {
            (is_free[old], earlier[new]) = (false, Some(old));
        }
    }
    earlier
}

fn key(identity: &Identity, likeness: u8) -> ([Option<&str>; 3], Option<&[String]>) {
    let Identity { path, suites, name, body, .. } = identity;
    let texts = [(PATH, path), (NAME, name), (BODY, body)];
    let texts = texts.map(|(part, text)| (likeness & part != 0).then_some(text.as_str()));
    (texts, (likeness & SUITES != 0).then_some(suites))
}

/// The unpaired tests that share most of their words, the most similar first: those that were
/// renamed and edited at once.
fn similar(
    before: &[Identity],
    after: &[Identity],
    is_free: &[bool],
    earlier: &[Option<usize>],
) -> Vec<(usize, usize)> {
    const MOST_COMPARISONS: usize = 250_000;
    const FEWEST_SHARED_WORDS: usize = 5;
    const LEAST_SHARED_PERCENT: usize = 70;
    fn words(identity: &Identity) -> BTreeSet<&str> {
        identity.code.split(|it| !is_in_word(it)).filter(|it| !it.is_empty()).collect()
    }
    let olds: Vec<usize> = (0..before.len()).filter(|old| is_free[*old]).collect();
    let news: Vec<usize> = (0..after.len()).filter(|new| earlier[*new].is_none()).collect();
    if !(1..=MOST_COMPARISONS).contains(&(olds.len() * news.len())) {
        return Vec::new();
    }
    let olds: Vec<_> = olds.into_iter().map(|old| (old, words(&before[old]))).collect();
    let mut pairs = Vec::new();
    for new in news {
        let new_words = words(&after[new]);
        for (old, old_words) in &olds {
            let shared = old_words.intersection(&new_words).count();
            let percent = shared * 100 / old_words.len().max(new_words.len()).max(1);
            if shared >= FEWEST_SHARED_WORDS && percent >= LEAST_SHARED_PERCENT {
                pairs.push((std::cmp::Reverse(percent), *old, new));
            }
        }
    }
    pairs.sort_unstable();
    pairs.into_iter().map(|(_, old, new)| (old, new)).collect()
}

/// For each finding of `after`, whether one of `before` accounts for it. A finding is given as
/// its rule and the digest of its line, and accounts for one other of its rule and no more.
pub(crate) fn are_known(before: &[(String, String)], after: &[(String, String)]) -> Vec<bool> {
    let mut by_line: FxHashMap<&(String, String), usize> = FxHashMap::default();
    let mut by_rule: FxHashMap<&str, usize> = FxHashMap::default();
    for old in before {
        *by_line.entry(old).or_default() += 1;
        *by_rule.entry(&old.0).or_default() += 1;
    }
    let take = |left: Option<&mut usize>| left.filter(|it| **it > 0).map(|it| *it -= 1).is_some();
    let on_same_line = |new: &(String, String)| {
        take(by_line.get_mut(new)) && take(by_rule.get_mut(new.0.as_str()))
    };
    let mut known: Vec<bool> = after.iter().map(on_same_line).collect();
    for (new, is_known) in after.iter().zip(&mut known).filter(|(_, is_known)| !**is_known) {
        *is_known = take(by_rule.get_mut(new.0.as_str()));
    }
    known
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_test_is_paired_twice_and_an_untouched_one_is_paired_with_its_like() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..300 {
            let mut tests = || -> Vec<Identity> {
                let count = random.usize(0..8);
                let mut word = || random.char('a'..='c').to_string();
                let test = |_| Identity {
                    path: word(),
                    name: word(),
                    body: word(),
                    ..Identity::default()
                };
                (0..count).map(test).collect()
            };
            let (before, added) = (tests(), tests());
            let after = [before.clone(), added].concat();

            let earlier = pair(&before, &after);

            let expected = (0..after.len()).map(|index| (index < before.len()).then_some(index));
            assert_eq!(earlier, expected.collect::<Vec<_>>());
        }
    }
}
