//! What a matcher asks of its subject: by its meaning in a framework file, or else by the words of
//! its name, which `frameworks/common.toml` has for all frameworks at once.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use goesred_grammars::Text;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::{Meaning, matches_any};

pub(crate) static COMMON: LazyLock<Common> = LazyLock::new(|| {
    let text = include_str!("../../frameworks/common.toml");
    let mut common: Common = toml::from_str(text).expect("the common words are valid");
    for (relation, names) in &common.relations {
        common.by_word.extend(names.0.iter().map(|name| (name.clone(), *relation)));
    }
    common
});

/// The words that frameworks and standard libraries share.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Common {
    fillers: List,
    qualifiers: List,
    negations: List,
    links: List,
    pub refinements: List,
    pub leniences: List,
    pub omissions: List,
    relations: BTreeMap<Relation, List>,
    pub operands: Operands,
    pub tolerances: Tolerances,
    pub counts: Counts,
    pub records: Records,
    pub surroundings: Surroundings,
    pub doubles: Doubles,
    #[serde(skip)]
    by_word: FxHashMap<Text, Relation>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Operands {
    pub wildcards: List,
    pub collections: List,
    pub patterns: List,
    pub subsets: List,
    pub wrappers: List,
    pub unwrappers: List,
    pub if_present: List,
    pub lookups: List,
    pub lengths: List,
    pub differences: List,
    pub type_queries: List,
    pub broad_errors: List,
    pub failure_names: List,
    pub lossy: List,
    pub sorts: List,
    pub copies: List,
    pub texts: List,
    pub fallbacks: List,
    pub every: List,
    pub some: List,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Records {
    pub calls: List,
    pub count: List,
    pub once: List,
    pub twice: List,
    pub one_call: List,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Tolerances {
    pub absolute: List,
    pub relative: List,
    pub digits: List,
    pub count_digits: List,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Counts {
    pub exactly: List,
    pub once: List,
    pub twice: List,
    pub never: List,
    pub at_least: List,
    pub at_most: List,
    pub any: List,
    pub expecting: List,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Surroundings {
    pub hooks: List,
    pub lazy_values: List,
    pub loops: List,
    pub ci_variables: List,
    pub ci_flags: List,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Doubles {
    pub replace: List,
    pub answer: List,
    pub real: List,
}

/// Names, in which `*` stands for any run of characters.
#[derive(Deserialize)]
pub(crate) struct List(Vec<Text>);

impl List {
    pub fn has(&self, name: &str) -> bool {
        matches_any(&self.0, name)
    }
}

/// What a matcher asks of its subject. The keys of `[relations]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Relation {
    Equal,
    Differs,
    /// It holds exactly the arguments.
    Items,
    Near,
    /// Near, by a share of the expected value.
    NearShare,
    /// Takes a tolerance before the value, or else two limits.
    Within,
    Above,
    Below,
    AboveLimit,
    BelowLimit,
    /// Takes the comparison as a text.
    Operator,
    Positive,
    Between,
    OneOf,
    /// Its first operand is in its second.
    Inside,
    Contains,
    /// It has these fields, and perhaps others.
    Fields,
    Property,
    Length,
    /// It has one item.
    Single,
    Type,
    Truthy,
    Falsy,
    Exists,
    Absent,
    Snapshot,
    Raises,
    Called,
    CalledWith,
    CalledTimes,
    Fails,
    /// Its operand is a matcher of its own, as in `.to eq(1)`.
    #[serde(skip)]
    Satisfies,
    /// Only fillers, as in `assert`, `to` and `should`.
    #[serde(skip)]
    Bare,
    #[serde(skip)]
    Link,
    #[serde(skip)]
    Unknown,
}

/// What a name says.
#[derive(Clone, Copy)]
pub(crate) struct Reading {
    pub relation: Relation,
    pub is_negated: bool,
}

impl Reading {
    /// What a check asks that a framework file gives this meaning and this name.
    pub fn of(meaning: Meaning, name: &str) -> Reading {
        let by_words = read_name(name);
        let relation = match meaning {
            // A scan need not tell `assertAlmostEqual` from `assertEqual`, and the gate must.
            Meaning::Equal if matches!(by_words.relation, Relation::Near | Relation::Items) => {
                by_words.relation
            }
            // Hamcrest's `contains(1, 2)` wants just those items.
            Meaning::Equal if name == "contains" => Relation::Items,
            Meaning::Equal => Relation::Equal,
            Meaning::NotEqual => Relation::Differs,
            Meaning::Truthy => Relation::Truthy,
            Meaning::Falsy => Relation::Falsy,
            Meaning::Exists | Meaning::Defined => Relation::Exists,
            Meaning::Absent => Relation::Absent,
            Meaning::Greater | Meaning::AtLeast => Relation::AboveLimit,
            Meaning::Less | Meaning::AtMost => Relation::BelowLimit,
            Meaning::HasType => Relation::Type,
            Meaning::Includes => Relation::Fields,
            Meaning::Throws => Relation::Raises,
            Meaning::Fail | Meaning::Exit => Relation::Fails,
            Meaning::Matches => Relation::Satisfies,
            Meaning::Inspect
                if by_words.relation == Relation::Bare && name.to_lowercase().contains("that") =>
            {
                Relation::Satisfies
            }
            _ => return by_words,
        };
        Reading { relation, is_negated: false }
    }
}

/// What the words of a name say, once those that only dress it are taken out.
pub(crate) fn read_name(name: &str) -> Reading {
    let mut words = words(name);
    if let Some(relation) = COMMON
        .by_word
        .get(words.concat().as_str())
        .filter(|_| words.last().is_some_and(|last| last == "is"))
    {
        // In `ErrorIs` that word is no filler.
        return Reading { relation: *relation, is_negated: false };
    }
    let is_negated = words.iter().filter(|it| COMMON.negations.has(it)).count() % 2 == 1;
    let is_being = words.iter().any(|it| matches!(it.as_str(), "be" | "is" | "are"));
    words.retain(|it| !COMMON.fillers.has(it) && !COMMON.negations.has(it));
    let known = |words: &[String]| {
        let joined = words.concat();
        // Go's checks each have a twin that ends in `f`.
        let found = COMMON
            .by_word
            .get(joined.as_str())
            .or_else(|| COMMON.by_word.get(joined.strip_suffix('f')?));
        match joined.as_str() {
            "" if is_being => Some(Relation::Equal),
            "" => Some(Relation::Bare),
            _ => found.copied().or(COMMON.links.has(&joined).then_some(Relation::Link)),
        }
    };
    let matcher = known(&words).or_else(|| {
        words.retain(|it| !COMMON.qualifiers.has(it));
        known(&words)
    });
    // One word, in which the negation hides.
    let is_negated = is_negated != (words.concat() == "nothrow");
    Reading { relation: matcher.unwrap_or(Relation::Unknown), is_negated }
}

/// The words of a name, in lower case. An operator is one word.
pub(crate) fn words(name: &str) -> Vec<String> {
    if !name.contains(char::is_alphanumeric) {
        return vec![name.to_owned()];
    }
    let characters: Vec<char> = name.chars().collect();
    let mut words = vec![String::new()];
    for (index, character) in characters.iter().enumerate() {
        let follows_lower = index > 0 && !characters[index - 1].is_uppercase();
        let leads_lower = characters.get(index + 1).is_some_and(|it| it.is_lowercase());
        if !character.is_alphanumeric()
            || character.is_uppercase() && (follows_lower || leads_lower)
        {
            words.push(String::new());
        }
        words.last_mut().into_iter().for_each(|word| {
            word.extend(character.to_lowercase().filter(|it| it.is_alphanumeric()))
        });
    }
    words.retain(|word| !word.is_empty());
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_matcher_is_known_in_every_dress() {
        for (names, matcher, is_negated) in [
            (
                "assertEquals toBe shouldBe isEqualTo EXPECT_EQ AreEqual Equalf ck_assert_int_eq assert_eq!",
                Relation::Equal,
                false,
            ),
            (
                "assertIsNotNone XCTAssertNotNil refute_nil TEST_ASSERT_NOT_NULL wont_be_nil",
                Relation::Absent,
                true,
            ),
            (
                "assertDoesNotThrow EXPECT_NO_THROW REQUIRE_NOTHROW NotPanics",
                Relation::Raises,
                true,
            ),
            ("toHaveStyle assertRedirects", Relation::Unknown, false),
        ] {
            for name in names.split(' ') {
                assert_eq!(
                    (read_name(name).relation, read_name(name).is_negated),
                    (matcher, is_negated),
                    "{name}"
                );
            }
        }
    }
}
