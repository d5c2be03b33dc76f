//! How each runner spells a test in its reports. The entries are in each language's `tooling.toml`.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Deserializer};

/// A name is cut at no more than this many places, however many brackets it holds.
const MOST_CUTS: usize = 8;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Spelling {
    /// The languages of its tests. They count as one, since one run takes them all.
    languages: Vec<String>,
    /// With none, it is for every framework that no earlier entry lists.
    frameworks: Vec<String>,
    pub(super) form: Form,
    pub(super) unit: Unit,
    /// What may follow a test's name in that of its case.
    arguments: Vec<String>,
    /// The same, for its class.
    class_arguments: Vec<String>,
    /// Parts of an id or of a case's name that say nothing.
    ignored_parts: Vec<String>,
    /// Classes that say nothing.
    pub(super) blank_classes: Vec<String>,
    /// What the runner puts before a title.
    #[serde(deserialize_with = "pattern")]
    prefix: Option<Regex>,
    underscores_are_spaces: bool,
    /// A file whose name holds one of these runs its own tests. Any other may lend them,
    /// unless this is empty.
    own_files: Vec<String>,
    /// Whether more parts may follow a test's name, as in `TestHeats/gas`.
    pub(super) has_subtests: bool,
    /// Whether a case may bear a name that the source does not show.
    pub(super) renames: bool,
    /// Whether tests of one title are reported in the order in which they are written.
    pub(super) keeps_order: bool,
    /// Whether its tests may run unnamed under the language's other runners.
    pub reports_apart: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Form {
    /// A test is a function, and its case spells the identifiers that lead to it.
    Names,
    /// A test is a call, and its case joins the titles that lead to it.
    #[default]
    Titles,
}

/// What a case's class says of the test's file.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Unit {
    /// Nothing: the names of the classes are enough.
    #[default]
    None,
    /// It starts with the file's path.
    Module,
    /// It ends with the file's folder.
    Folder,
    /// It is a crate, and perhaps one of its test programs.
    Target,
}

fn pattern<'de, D: Deserializer<'de>>(source: D) -> Result<Option<Regex>, D::Error> {
    Regex::new(&String::deserialize(source)?).map(Some).map_err(serde::de::Error::custom)
}

static SPELLINGS: LazyLock<Vec<Spelling>> = LazyLock::new(goesred_rules::Vocabulary::spellings);

impl Spelling {
    /// A language with no entry is matched by its titles.
    pub fn of(language: &str, framework: &str) -> &'static Spelling {
        static PLAIN: LazyLock<Spelling> = LazyLock::new(Spelling::default);
        let is_it = |spelling: &&Spelling| {
            spelling.is_for(language)
                && (spelling.frameworks.is_empty()
                    || spelling.frameworks.iter().any(|name| name == framework))
        };
        SPELLINGS.iter().find(is_it).unwrap_or(&PLAIN)
    }

    /// The language that stands for all those which run together with this one.
    pub fn family(language: &str) -> &str {
        Spelling::of(language, "").languages.first().map_or(language, String::as_str)
    }

    pub(super) fn is_for(&self, language: &str) -> bool {
        self.languages.is_empty() || self.languages.iter().any(|name| name == language)
    }

    pub(super) fn lends_tests(&self, file_name: &str) -> bool {
        !self.own_files.is_empty() && !self.own_files.iter().any(|mark| file_name.contains(mark))
    }

    /// The identifiers in `text`, such as `a`, `B` and `c` in `a.B#c`.
    pub(super) fn parts<'t>(&self, text: &'t str) -> impl DoubleEndedIterator<Item = &'t str> {
        // A crate `pottery-kiln` may be in a folder `kiln`.
        let splits_hyphens = self.unit == Unit::Target;
        let is_separator = move |character: char| match character {
            '.' | ':' | '/' | '\\' | '#' | '$' | '+' | '*' => true,
            '-' => splits_hyphens,
            _ => false,
        };
        text.split(is_separator)
            .filter(|part| !part.is_empty() && self.ignored_parts.iter().all(|word| word != part))
    }

    /// What is left of a case's name without its arguments, shortest first. The last is all of it.
    pub(super) fn cuts<'t>(&self, name: &'t str) -> impl Iterator<Item = &'t str> {
        cuts(name, &self.arguments)
    }

    pub(super) fn class_cuts<'t>(&self, class: &'t str) -> impl Iterator<Item = &'t str> {
        cuts(class, &self.class_arguments)
    }

    /// A title without what the runner put before it.
    pub(super) fn unprefixed<'t>(&self, title: &'t str) -> &'t str {
        let found = self.prefix.as_ref().and_then(|prefix| prefix.find(title));
        &title[found.map_or(0, |prefix| prefix.end())..]
    }

    /// A title with single spaces between its words, since reports do not keep other white space.
    pub(super) fn plain<'t>(&self, title: &'t str) -> Cow<'t, str> {
        let is_space = |byte: u8| byte <= b' ' || (byte == b'_' && self.underscores_are_spaces);
        let mut follows_space = false;
        let is_plain = title.bytes().all(|byte| {
            let is_odd = is_space(byte) && (follows_space || byte != b' ');
            follows_space = byte == b' ';
            !is_odd
        });
        if is_plain {
            return Cow::Borrowed(title.trim_matches(' '));
        }
        let words = title.split(|character: char| u8::try_from(character).is_ok_and(is_space));
        Cow::Owned(words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "))
    }
}

fn cuts<'t>(text: &'t str, openers: &[String]) -> impl Iterator<Item = &'t str> {
    let bytes = text.as_bytes();
    let opens = move |at: &usize| {
        let starts_here = |opener: &String| {
            opener.as_bytes()[0] == bytes[*at] && bytes[*at..].starts_with(opener.as_bytes())
        };
        openers.iter().any(starts_here)
    };
    let searched = if openers.is_empty() { 0..0 } else { 1..bytes.len() };
    searched.filter(opens).take(MOST_CUTS).map(|at| &text[..at]).chain([text])
}
