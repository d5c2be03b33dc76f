//! What the names in `frameworks/relations.toml` stand for.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

pub(super) static NAMES: LazyLock<Names> = LazyLock::new(|| {
    let text = include_str!("../../frameworks/relations.toml");
    let mut names: Names = toml::from_str(text).expect("the built-in relations are valid");
    let listed = names
        .relations
        .iter()
        .flat_map(|(matcher, list)| list.0.iter().map(|it| (it.clone(), *matcher)));
    names.matchers = listed.collect();
    names
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Names {
    fillers: List,
    qualifiers: List,
    negations: List,
    pub starts: List,
    links: List,
    pub handles: List,
    relations: BTreeMap<Matcher, List>,
    pub operands: Operands,
    pub tolerances: Tolerances,
    pub marks: Marks,
    pub tables: Tables,
    pub doubles: Doubles,
    #[serde(skip)]
    matchers: FxHashMap<String, Matcher>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Operands {
    pub wildcards: List,
    pub collections: List,
    pub wrappers: List,
    pub unwrappers: List,
    pub lookups: List,
    pub lengths: List,
    pub differences: List,
    pub type_queries: List,
    pub broad_errors: List,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Tolerances {
    pub absolute: List,
    pub relative: List,
    pub digits: List,
    pub count_digits: List,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Marks {
    pub skip: List,
    pub skip_if: List,
    pub skip_unless: List,
    pub must_fail: List,
    pub retry: List,
    pub hooks: List,
    pub lazy_values: List,
    pub on_ci: List,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Tables {
    pub whole: List,
    pub row: List,
    pub provider: List,
    pub loops: List,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Doubles {
    pub replace: List,
    pub answer: List,
    pub real: List,
}

/// Names, of which one may end in `*`, or start and end in it.
#[derive(Deserialize)]
pub(super) struct List(Vec<String>);

impl List {
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|pattern| match pattern.strip_suffix('*') {
            Some(start) => {
                start.strip_prefix('*').map_or(name.starts_with(start), |it| name.contains(it))
            }
            None => pattern == name,
        })
    }
}

/// What a matcher asks of its subject. The keys of `[relations]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Matcher {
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
pub(super) struct Sense {
    pub matcher: Matcher,
    pub is_negated: bool,
}

pub(super) fn sense(name: &str) -> Sense {
    let mut words = words(name);
    let is_negated = words.iter().filter(|it| NAMES.negations.has(it)).count() % 2 == 1;
    let is_being = words.iter().any(|it| matches!(it.as_str(), "be" | "is" | "are"));
    words.retain(|it| !NAMES.fillers.has(it) && !NAMES.negations.has(it));
    let known = |words: &[String]| {
        let joined = words.concat();
        // Go's checks each have a twin that ends in `f`.
        let found =
            NAMES.matchers.get(&joined).or_else(|| NAMES.matchers.get(joined.strip_suffix('f')?));
        match joined.as_str() {
            "" if is_being => Some(Matcher::Equal),
            "" => Some(Matcher::Bare),
            _ => found.copied().or(NAMES.links.has(&joined).then_some(Matcher::Link)),
        }
    };
    let matcher = known(&words).or_else(|| {
        words.retain(|it| !NAMES.qualifiers.has(it));
        known(&words)
    });
    // One word, in which the negation hides.
    let is_negated = is_negated != (words.concat() == "nothrow");
    Sense { matcher: matcher.unwrap_or(Matcher::Unknown), is_negated }
}

/// The words of a name, in lower case. An operator is one word.
pub(super) fn words(name: &str) -> Vec<String> {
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
                Matcher::Equal,
                false,
            ),
            (
                "assertIsNotNone XCTAssertNotNil refute_nil TEST_ASSERT_NOT_NULL wont_be_nil",
                Matcher::Absent,
                true,
            ),
            ("assertDoesNotThrow EXPECT_NO_THROW REQUIRE_NOTHROW NotPanics", Matcher::Raises, true),
            ("toHaveStyle assertRedirects", Matcher::Unknown, false),
        ] {
            for name in names.split(' ') {
                assert_eq!(
                    (sense(name).matcher, sense(name).is_negated),
                    (matcher, is_negated),
                    "{name}"
                );
            }
        }
    }
}
