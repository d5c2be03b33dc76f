//! What is known of each language's tools, from the `tooling.toml` in its folder.

use std::sync::LazyLock;

use goesred_grammars::Language;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Value;

use super::{Vocabulary, built_in};

/// One `tooling.toml`. Languages that share a folder share it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tooling {
    /// What starts a comment of one line.
    pub comment: String,
    /// A folder that holds one of these is the top of a project.
    pub manifests: Vec<String>,
    /// The folders that hold other people's code, wherever they stand.
    pub dependency_folders: Vec<String>,
    /// The folders that a build fills.
    pub output: Vec<Output>,
    /// The ways to ask whether a runner is running, without spaces and with double quotes.
    pub(crate) asks_for_tests: Vec<String>,
    // Each of these is read by the module that uses it.
    pub(crate) conduct: Option<Value>,
    pub(crate) runner: Vec<Value>,
    pub(crate) setting: Vec<Value>,
    spelling: Vec<Value>,
}

/// Folders that hold a build's output. Elsewhere they are ordinary names, as in Go's `go/build`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Output {
    /// Their names.
    pub folders: Vec<String>,
    /// The manifests, one of which must stand beside them.
    pub beside: Vec<String>,
}

/// Each with its text. That of no language stands last.
static TOOLINGS: LazyLock<Vec<(&str, Tooling)>> = LazyLock::new(|| {
    let texts = Language::ALL.iter().map(|language| built_in::folder(*language).tooling);
    let mut toolings: Vec<(&str, Tooling)> = Vec::new();
    for text in texts.chain([include_str!("../../frameworks/tooling.toml")]) {
        if toolings.iter().all(|(known, _)| *known != text) {
            toolings.push((
                text,
                toml::from_str(text).unwrap_or_else(|error| panic!("a built-in tooling: {error}")),
            ));
        }
    }
    toolings
});

impl Vocabulary {
    /// What is known of one language's tools.
    pub fn tooling(language: Language) -> &'static Tooling {
        let text = built_in::folder(language).tooling;
        &TOOLINGS.iter().find(|(known, _)| *known == text).expect("each was read").1
    }

    /// What is known of every language's tools.
    pub fn toolings() -> impl Iterator<Item = &'static Tooling> {
        TOOLINGS.iter().map(|(_, tooling)| tooling)
    }

    /// How every runner spells a test in its reports.
    pub fn spellings<T: DeserializeOwned>() -> Vec<T> {
        entries(|tooling| &tooling.spelling)
    }
}

/// One part of every tooling, in the form that its reader wants.
pub(crate) fn entries<T: DeserializeOwned>(part: fn(&Tooling) -> &[Value]) -> Vec<T> {
    Vocabulary::toolings().flat_map(part).map(read).collect()
}

pub(crate) fn read<T: DeserializeOwned>(entry: &Value) -> T {
    entry.clone().try_into().unwrap_or_else(|error| panic!("a built-in tooling: {error}"))
}
