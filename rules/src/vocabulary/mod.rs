//! What names mean, according to the framework files.

mod built_in;
mod format;
mod meaning;
mod relations;
mod semantics;
pub(crate) mod tooling;

use std::sync::OnceLock;

pub use format::Framework;
pub(crate) use format::{Api, Chain};
use goesred_grammars::{Language, Text};
pub(crate) use meaning::{Marking, Meaning, Modifier, Nature};
pub(crate) use relations::{COMMON, Reading, Relation, read_name, words};
use rustc_hash::{FxHashMap, FxHashSet};
use semantics::LanguageTable;
pub(crate) use semantics::{Semantics, Thrown};

use crate::guesses::Guesses;
use crate::model::{Grounds, Guess, Reference, Root};

/// The built-in frameworks and any that a user added. Each language's are parsed on first use.
#[derive(Debug)]
pub struct Vocabulary {
    added: Vec<Framework>,
    languages: Vec<OnceLock<Lexicon>>,
}

impl Default for Vocabulary {
    fn default() -> Self {
        Vocabulary::with(Vec::new())
    }
}

impl Vocabulary {
    /// The built-in vocabulary, with `added` taking precedence over it.
    pub fn with(added: Vec<Framework>) -> Vocabulary {
        Vocabulary { added, languages: Language::ALL.iter().map(|_| OnceLock::new()).collect() }
    }

    pub(crate) fn of(&self, language: Language) -> &Lexicon {
        self.languages[language as usize].get_or_init(|| {
            let applies = |it: &&Framework| it.languages.iter().any(|name| name == language.name());
            let built_in = built_in::folder(language).frameworks.iter().map(|text| {
                toml::from_str(text).unwrap_or_else(|error| panic!("a built-in framework: {error}"))
            });
            Lexicon::new(self.added.iter().filter(applies).cloned().chain(built_in).collect())
        })
    }
}

/// One language's frameworks, indexed by name. The first match in file order wins, and an exact
/// name beats a pattern.
#[derive(Debug)]
pub(crate) struct Lexicon {
    pub semantics: Semantics,
    pub guesses: Guesses,
    /// The first word of each name that is self-contained or reads files.
    library_roots: FxHashSet<Text>,
    frameworks: Vec<Framework>,
    exact: FxHashMap<Text, Vec<Entry>>,
    patterns: Vec<(Text, Entry)>,
    /// The chains that need a step after their start.
    continued: Vec<Chain>,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    framework: usize,
    group: usize,
    sense: EntrySense,
}

#[derive(Clone, Copy, Debug)]
enum EntrySense {
    Api(Meaning),
    Chain { on_subject: bool },
}

/// What a reference turned out to be.
#[derive(Clone, Copy)]
pub(crate) enum Sense<'v> {
    Api { meaning: Meaning, api: &'v Api, framework: &'v Framework },
    Chain { chain: &'v Chain, on_subject: bool },
}

impl Lexicon {
    fn new(frameworks: Vec<Framework>) -> Lexicon {
        let mut exact: FxHashMap<Text, Vec<Entry>> = FxHashMap::default();
        let mut patterns = Vec::new();
        let mut continued = Vec::new();
        for (framework, definition) in frameworks.iter().enumerate() {
            let mut add = |names: &[Text], group, sense| {
                let entry = Entry { framework, group, sense };
                for name in names {
                    match name.contains('*') {
                        true => patterns.push((name.clone(), entry)),
                        false => exact.entry(name.clone()).or_default().push(entry),
                    }
                }
            };
            for (group, chain) in definition.chain.iter().enumerate() {
                if chain.needs_step {
                    continued.push(chain.clone());
                    continue;
                }
                add(&chain.start, group, EntrySense::Chain { on_subject: false });
                add(&chain.start_on_subject, group, EntrySense::Chain { on_subject: true });
            }
            for (group, api) in definition.api.iter().enumerate() {
                for (meaning, names) in &api.names {
                    add(names, group, EntrySense::Api(*meaning));
                }
            }
        }
        let semantics = Semantics::merged(frameworks.iter().flat_map(|it| &it.language));
        let guesses = Guesses::without(frameworks.iter().flat_map(|it| &it.distrust).copied());
        let libraries = semantics
            .self_contained
            .iter()
            .chain(&semantics.file_readers)
            .chain(&semantics.shipped_paths);
        let library_roots =
            libraries.map(|it| first_word(it).into()).filter(|it: &Text| !it.is_empty()).collect();
        Lexicon { semantics, guesses, library_roots, frameworks, exact, patterns, continued }
    }

    /// Whether a name starts as some known library's does. It is a quick test, and a rough one.
    pub fn may_be_library(&self, name: &Reference) -> bool {
        self.library_roots.contains(first_word(&name.text))
    }

    /// The frameworks that apply to a file with these imports.
    pub fn for_imports(&self, imports: &[Text]) -> Dialect<'_> {
        let is_active = |framework: &Framework| {
            let is_imported = |module: &Text| matches_any(&framework.imports, module);
            framework.imports.is_empty() || imports.iter().any(is_imported)
        };
        Dialect { lexicon: self, active: self.frameworks.iter().map(is_active).collect() }
    }
}

/// The package or type that a name or a pattern starts with.
pub(crate) fn first_word(name: &str) -> &str {
    name.split(['.', '/', '(', '*']).next().unwrap_or_default()
}

/// The part of a lexicon that applies to one file.
pub(crate) struct Dialect<'v> {
    pub lexicon: &'v Lexicon,
    active: Vec<bool>,
}

impl<'v> Dialect<'v> {
    /// The same for a file that also imports `module`.
    pub fn with_import(&self, module: &str) -> Dialect<'v> {
        let mut active = self.active.clone();
        for (framework, is_active) in self.lexicon.frameworks.iter().zip(&mut active) {
            *is_active |= matches_any(&framework.imports, module);
        }
        Dialect { lexicon: self.lexicon, active }
    }

    /// Looks a name up without trying patterns. `open` are the modules whose names are in scope.
    pub fn exact(&self, reference: &Reference, open: &[Reference]) -> Option<Sense<'v>> {
        let entries = self.lexicon.exact.get(reference.split().1)?;
        entries.iter().find_map(|entry| self.sense(*entry, reference, open, &|_| false))
    }

    pub fn lookup(&self, reference: &Reference, open: &[Reference]) -> Option<Sense<'v>> {
        self.lookup_call(reference, open, &|_| false)
    }

    /// `is_given` says whether the call has an argument that matches one of some patterns.
    pub fn lookup_call(
        &self,
        reference: &Reference,
        open: &[Reference],
        is_given: &dyn Fn(&[Text]) -> bool,
    ) -> Option<Sense<'v>> {
        let name = reference.split().1;
        let exact = self.lexicon.exact.get(name).into_iter().flatten();
        let patterns = self.lexicon.patterns.iter().filter(|(it, _)| matches(it, name));
        let mut entries = exact.chain(patterns.map(|(_, entry)| entry));
        entries.find_map(|entry| self.sense(*entry, reference, open, is_given))
    }

    fn sense(
        &self,
        entry: Entry,
        reference: &Reference,
        open: &[Reference],
        is_given: &dyn Fn(&[Text]) -> bool,
    ) -> Option<Sense<'v>> {
        let framework = &self.lexicon.frameworks[entry.framework];
        let (on, given, sense) = match entry.sense {
            EntrySense::Api(meaning) => {
                let api = &framework.api[entry.group];
                (&api.on, &api.given[..], Sense::Api { meaning, api, framework })
            }
            EntrySense::Chain { on_subject } => {
                let chain = &framework.chain[entry.group];
                (&chain.on, &[][..], Sense::Chain { chain, on_subject })
            }
        };
        let applies = self.active[entry.framework]
            && on.iter().any(|pattern| qualifies(pattern, reference, open))
            && (given.is_empty() || is_given(given));
        applies.then_some(sense)
    }

    /// The chain that a call of `callee` opens if a member of its result is used.
    pub fn continued_chain(&self, callee: &Reference) -> Option<&'v Chain> {
        self.lexicon.continued.iter().find(|chain| {
            matches_any(&chain.start, callee.split().1)
                && chain.on.iter().any(|pattern| qualifies(pattern, callee, &[]))
        })
    }

    /// What is known of the value that `reference` names.
    pub fn nature(&self, reference: &Reference, open: &[Reference]) -> Option<(Nature, Grounds)> {
        self.frameworks().flat_map(|it| &it.gives).find_map(|group| {
            let nature = key_of(&group.names, reference.split().1)?;
            let on = group.on.iter().find(|pattern| qualifies(pattern, reference, open))?;
            if !matches!(on.as_str(), "?" | "$*") && !on.starts_with('*') {
                return Some((nature, Grounds::Proof));
            }
            Some((nature, Grounds::Guess(self.lexicon.guesses.make(Guess::StandardMethod, true)?)))
        })
    }

    /// What a mark or a call says about a test, beyond its meaning.
    pub fn marking(&self, reference: &Reference, open: &[Reference]) -> Option<Marking> {
        self.frameworks().flat_map(|framework| &framework.marks).find_map(|group| {
            let marking = key_of(&group.names, reference.split().1)?;
            group.on.iter().any(|pattern| qualifies(pattern, reference, open)).then_some(marking)
        })
    }

    /// The assertions of those mocks that accept any name.
    pub fn mock_assertions(&self) -> impl Iterator<Item = &'v str> {
        let groups = self.frameworks().flat_map(|it| &it.api).filter(|it| it.accepts_any_name);
        groups.filter_map(|it| it.names.get(&Meaning::Verify)).flatten().map(Text::as_str)
    }

    fn frameworks(&self) -> impl Iterator<Item = &'v Framework> {
        let frameworks = self.lexicon.frameworks.iter().zip(&self.active);
        frameworks.filter(|(_, is_active)| **is_active).map(|(framework, _)| framework)
    }

    /// What `test.NAME` does.
    pub fn modifier(&self, name: &str) -> Option<Modifier> {
        self.frameworks().find_map(|framework| key_of(&framework.modifiers, name))
    }

    /// What a test's title does to it.
    pub fn title(&self, title: &str) -> Option<Modifier> {
        self.frameworks().find_map(|framework| key_of(&framework.titles, title))
    }

    /// The oldest and the newest version that this name can stand for.
    pub fn versions(&self, name: &str) -> Option<&'v [Vec<u32>; 2]> {
        self.frameworks().find_map(|framework| framework.versions.get(name))
    }

    /// What an argument with this label does.
    pub fn option(&self, label: &str) -> Option<Modifier> {
        self.frameworks().find_map(|framework| key_of(&framework.options, label))
    }
}

/// Whether `pattern`, from an `on` list, fits what stands before the last name of `reference`.
fn qualifies(pattern: &str, reference: &Reference, open: &[Reference]) -> bool {
    let qualifier = reference.split().0;
    match (pattern, reference.root) {
        ("import", Root::Module) => qualifier == reference.root_name(),
        // What the file itself defines is no library's, though `@name` may fit a pattern.
        ("", Root::Function(_) | Root::Class(_)) => false,
        ("", _) => qualifier.is_empty(),
        (_, Root::Global) if open.iter().any(|it| in_module(pattern, it, qualifier)) => true,
        _ => !qualifier.is_empty() && matches(pattern, qualifier),
    }
}

/// Whether `pattern` matches `qualifier` as a name inside an open `module`.
fn in_module(pattern: &str, module: &Reference, qualifier: &str) -> bool {
    match qualifier {
        _ if pattern == "*" => false,
        "" => matches(pattern, &module.text),
        _ => pattern.strip_prefix(&*module.text).is_some_and(|rest| {
            rest.strip_prefix('.').is_some_and(|rest| matches(rest, qualifier))
        }),
    }
}

/// The key whose list holds `name`, preferring an exact entry, and then the longest pattern.
pub(crate) fn key_of<K: Copy>(
    table: &std::collections::BTreeMap<K, Vec<Text>>,
    name: &str,
) -> Option<K> {
    let entries = table.iter().flat_map(|(key, names)| names.iter().map(move |it| (*key, it)));
    let matching = entries.filter(|(_, pattern)| matches(pattern, name));
    matching.max_by_key(|(_, pattern)| (*pattern == name, pattern.len())).map(|(key, _)| key)
}

/// Whether `name`, or a name that it is a member of, matches a pattern and none that starts with `!`.
pub(crate) fn covers(patterns: &[Text], name: &str) -> bool {
    let ends = memchr::memchr2_iter(b'.', b'(', name.as_bytes()).chain([name.len()]);
    let fits = |pattern: &str| {
        let may_fit = pattern.starts_with('*') || pattern.bytes().next() == name.bytes().next();
        may_fit && ends.clone().any(|end| matches(pattern, &name[..end]))
    };
    patterns.iter().any(|it| fits(it))
        && !patterns.iter().filter_map(|it| it.strip_prefix('!')).any(fits)
}

pub(crate) fn matches_any(patterns: &[impl AsRef<str>], text: &str) -> bool {
    patterns.iter().any(|pattern| matches(pattern.as_ref(), text))
}

/// Matches a pattern in which `*` stands for any run of characters.
#[inline]
pub(crate) fn matches(pattern: &str, text: &str) -> bool {
    // Nearly every pattern that is tried differs before its first star.
    for (at, byte) in pattern.bytes().enumerate() {
        if byte == b'*' {
            return ends_like(&pattern[at + 1..], &text[at..]);
        }
        if text.as_bytes().get(at) != Some(&byte) {
            return false;
        }
    }
    pattern.len() == text.len()
}

/// Whether `text` matches `pattern` with a star before it.
fn ends_like(pattern: &str, text: &str) -> bool {
    let Some(last_star) = pattern.bytes().rposition(|byte| byte == b'*') else {
        return text.ends_with(pattern);
    };
    let Some(mut rest) = text.strip_suffix(&pattern[last_star + 1..]) else { return false };
    for part in pattern[..last_star].split('*') {
        let Some((_, after)) = rest.split_once(part) else { return false };
        rest = after;
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_language_has_a_vocabulary_that_parses() {
        let vocabulary = Vocabulary::default();
        for language in Language::ALL {
            let files = built_in::folder(*language).frameworks.len();
            assert_eq!(vocabulary.of(*language).frameworks.len(), files, "{language:?}");
        }
    }

    #[test]
    fn a_star_stands_for_any_run() {
        assert!(matches("get*By*", "getAllByText"));
        assert!(matches("*", ""));
        assert!(!matches("a*a", "a"));
        assert!(!matches("get*By*", "queryByText"));
    }
}
