//! The format of a framework file. `docs/frameworks.md` describes it for its writers.

use std::collections::BTreeMap;

use goesred_grammars::Text;
use serde::Deserialize;

use super::{LanguageTable, Marking, Meaning, Modifier, Nature};
use crate::model::{Delivery, Guess};

/// The definition of one test framework or library.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Framework {
    pub(crate) name: Text,
    /// The languages that it applies to. The built-in files are listed by their ecosystem instead.
    #[serde(default)]
    pub(crate) languages: Vec<Text>,
    /// If there are any, it applies only to files that import a module matching one of them.
    #[serde(default)]
    pub(crate) imports: Vec<Text>,
    /// The name under which a test's first parameter is matched.
    pub(crate) handle: Option<Text>,
    pub(crate) language: Option<LanguageTable>,
    /// The guesses that are not to be made.
    #[serde(default)]
    pub(crate) distrust: Vec<Guess>,
    #[serde(default)]
    pub(crate) gives: Vec<Gives>,
    #[serde(default)]
    pub(crate) marks: Vec<Marks>,
    #[serde(default)]
    pub(crate) api: Vec<Api>,
    #[serde(default)]
    pub(crate) chain: Vec<Chain>,
    /// What `test.NAME` does to a declaration.
    #[serde(default)]
    pub(crate) modifiers: BTreeMap<Modifier, Vec<Text>>,
    /// What a labelled argument does to a declaration or an attribute.
    #[serde(default)]
    pub(crate) options: BTreeMap<Modifier, Vec<Text>>,
    /// What a title does to a declaration that stands in no suite.
    #[serde(default)]
    pub(crate) titles: BTreeMap<Modifier, Vec<Text>>,
    /// The names of the language's own version, each with the oldest and the newest that can be in use.
    #[serde(default)]
    pub(crate) versions: BTreeMap<Text, [Vec<u32>; 2]>,
}

/// Names that share a qualifier and a way of being called.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Api {
    /// Patterns for what stands before the name. `""` is a bare name, and `import` any name that
    /// is imported directly.
    pub on: Vec<Text>,
    /// The position of the first operand among the arguments.
    #[serde(default)]
    pub first: usize,
    /// Whether the object that the name is called on is the first operand.
    #[serde(default)]
    pub receiver: bool,
    /// Whether a message may stand before the operands, so that they are the last arguments.
    #[serde(default)]
    pub message_first: bool,
    /// A call with more arguments means something else.
    pub most_arguments: Option<usize>,
    /// If there are any, the group applies only to a call with an argument whose text matches one.
    #[serde(default)]
    pub given: Vec<Text>,
    #[serde(default)]
    pub delivery: Delivery,
    /// Whether the call gives a promise that runs by itself, so that any later wait lets it finish.
    #[serde(default)]
    pub gives_promise: bool,
    /// Whether it does nothing unless it is entered or given something to run.
    #[serde(default)]
    pub manager: bool,
    /// Whether it throws away what its callbacks return.
    #[serde(default)]
    pub drops_results: bool,
    /// Whether it runs an asynchronous callback without waiting for it.
    #[serde(default)]
    pub drops_promises: bool,
    /// Whether, with no arguments, it verifies only what a call that means `expectation` marked.
    #[serde(default)]
    pub needs_expectation: bool,
    /// Whether it verifies only the call that follows it, as in `mock.Received().Ring()`.
    #[serde(default)]
    pub needs_call: bool,
    /// Whether the mock that it makes fails the test on any call that was not expected.
    #[serde(default)]
    pub strict: bool,
    /// Whether the object accepts any name, so that a misspelt one does nothing.
    #[serde(default)]
    pub accepts_any_name: bool,
    /// Whether the group applies only to the call that a test ends with. Elsewhere it is set-up.
    #[serde(default)]
    pub ends_test: bool,
    /// Whether a check gives a promise that must be awaited.
    #[serde(default)]
    pub deferred: bool,
    /// Whether failures are only collected, to be reported by a call that means `flush`.
    #[serde(default)]
    pub soft: bool,
    /// Whether the names make no check, but a matcher for a call that means `matches`.
    #[serde(default)]
    pub matcher: bool,
    /// Whether a skip may be given a condition in place of its reason.
    #[serde(default)]
    pub takes_condition: bool,
    /// Whether a call that stands directly in a suite or class declares a test. If its meaning is
    /// `check`, that test makes a check of its own.
    #[serde(default)]
    pub declares_in_suites: bool,
    #[serde(flatten)]
    pub names: BTreeMap<Meaning, Vec<Text>>,
}

/// Names whose value is always of some nature. The result of a call is written `name()`.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Gives {
    /// As for [`Api::on`]. One that fits an object of any type makes the nature a guess.
    pub on: Vec<Text>,
    #[serde(flatten)]
    pub names: BTreeMap<Nature, Vec<Text>>,
}

/// Names that say something about a test which only the gate looks at.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Marks {
    /// As for [`Api::on`]. `option` stands for a labelled argument of a declaration or a mark.
    pub on: Vec<Text>,
    #[serde(flatten)]
    pub names: BTreeMap<Marking, Vec<Text>>,
}

/// A fluent assertion such as `expect(x).not.toBe(y)`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Chain {
    pub on: Vec<Text>,
    /// Calls whose argument is the subject.
    pub start: Vec<Text>,
    /// Members whose object is the subject.
    pub start_on_subject: Vec<Text>,
    /// The position of the subject among the arguments.
    pub first: usize,
    pub delivery: Delivery,
    /// A call with more arguments is some other library's of the same name.
    pub most_arguments: Option<usize>,
    /// Steps that assert nothing.
    pub links: Vec<Text>,
    pub negations: Vec<Text>,
    /// Steps after which the assertion is a promise.
    pub deferring: Vec<Text>,
    /// Matchers that give a promise.
    pub deferred: Vec<Text>,
    /// Calls that take the matcher as an argument, as in `.to eq(1)`.
    pub applies: Vec<Text>,
    /// Matchers that assert without being called.
    pub properties: Vec<Text>,
    /// Whether failures are only collected, to be reported by a call that means `flush`.
    pub soft: bool,
    /// Whether every matcher gives a promise.
    pub promise: bool,
    /// Whether the start may be no assertion at all, so that it needs no matcher.
    pub uncertain: bool,
    /// Whether the start opens a chain only if a member follows it, and otherwise has another meaning.
    pub needs_step: bool,
    /// Whether it compares through the callback of a call that means `comparer`.
    pub delegated: bool,
    /// Any other matcher is a check that the code under test decides.
    pub matchers: BTreeMap<Meaning, Vec<Text>>,
}
