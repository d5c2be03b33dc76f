//! The languages that can be read.

use serde::{Deserialize, Serialize};

use crate::languages::{self, FrontEnd};

/// A language that has a front end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Language {
    Bats,
    C,
    Cpp,
    CSharp,
    Dart,
    Elixir,
    Go,
    Java,
    JavaScript,
    Kotlin,
    Php,
    Python,
    Ruby,
    Rust,
    Scala,
    Swift,
    TypeScript,
}

impl Language {
    /// Every language, in the order of its discriminant.
    pub const ALL: &[Language] = &[
        Language::Bats,
        Language::C,
        Language::Cpp,
        Language::CSharp,
        Language::Dart,
        Language::Elixir,
        Language::Go,
        Language::Java,
        Language::JavaScript,
        Language::Kotlin,
        Language::Php,
        Language::Python,
        Language::Ruby,
        Language::Rust,
        Language::Scala,
        Language::Swift,
        Language::TypeScript,
    ];

    /// The language of a file, by its extension.
    pub fn of_path(path: &str) -> Option<Language> {
        let (_, extension) = path.rsplit_once(['.'])?;
        let is_it = |known: &&str| known.bytes().eq(extension.bytes());
        let reads = |language: &Language| language.front_end().extensions.iter().any(is_it);
        Language::ALL.iter().copied().find(reads)
    }

    /// Its lower-case name, as the evidence spells it.
    pub fn name(self) -> &'static str {
        self.front_end().name
    }

    pub(crate) fn front_end(self) -> &'static FrontEnd {
        match self {
            Language::Bats => &languages::bats::FRONT_END,
            Language::C => &languages::c::FRONT_END,
            Language::Cpp => &languages::cpp::FRONT_END,
            Language::CSharp => &languages::csharp::FRONT_END,
            Language::Dart => &languages::dart::FRONT_END,
            Language::Elixir => &languages::elixir::FRONT_END,
            Language::Go => &languages::go::FRONT_END,
            Language::Java => &languages::java::FRONT_END,
            Language::JavaScript => &languages::javascript::JAVASCRIPT,
            Language::Kotlin => &languages::kotlin::FRONT_END,
            Language::Php => &languages::php::FRONT_END,
            Language::Python => &languages::python::FRONT_END,
            Language::Ruby => &languages::ruby::FRONT_END,
            Language::Rust => &languages::rust::FRONT_END,
            Language::Scala => &languages::scala::FRONT_END,
            Language::Swift => &languages::swift::FRONT_END,
            Language::TypeScript => &languages::javascript::TYPESCRIPT,
        }
    }
}
