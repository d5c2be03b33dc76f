//! What each language's runners collect, and how its modules are found.
//!
//! This is the only part of the crate that names languages.

mod bats;
mod build_options;
mod c;
mod csharp;
mod dart;
mod display_names;
mod elixir;
mod go;
mod javascript;
mod jvm;
mod msbuild;
mod php;
mod python;
mod ruby;
mod rust;
mod swift;

pub use build_options::needs_build_option;
pub(crate) use display_names::display_names;
use goesred_grammars::Language;
pub use javascript::{package_runner, test_script};

use crate::collect::{Collector, usage};
use crate::resolve::{Languages, Recipe};

/// What the linker is told of the languages.
pub(crate) static LANGUAGES: Languages = Languages {
    modules: |language| of(language),
    is_named_like_test: |path| {
        Language::of_path(path).is_some_and(|language| of(language).is_named_like_test(path))
    },
    indexes: &[
        Recipe::of::<jvm::packages::DeclaredPackage>(),
        Recipe::of::<python::configuration::Governing>(),
        Recipe::of::<usage::IsNamed>(),
        Recipe::of::<usage::HasOtherUsers>(),
    ],
};

pub(crate) fn of(language: Language) -> &'static dyn Collector {
    match language {
        Language::Go => &go::Go,
        Language::JavaScript | Language::TypeScript => &javascript::JavaScript,
        Language::Python => &python::Python,
        Language::Rust => &rust::Rust,
        Language::C | Language::Cpp => &c::C,
        Language::Bats => &bats::Bats,
        Language::CSharp => &csharp::CSharp,
        Language::Dart => &dart::Dart,
        Language::Elixir => &elixir::Elixir,
        Language::Java | Language::Kotlin | Language::Scala => &jvm::Jvm,
        Language::Php => &php::Php,
        Language::Ruby => &ruby::Ruby,
        Language::Swift => &swift::Swift,
    }
}

/// Whether a file of this name is a manifest or a runner's configuration.
pub fn is_configuration(name: &str) -> bool {
    let configures = |language: &Language| {
        crate::vocabulary::matches_any(of(*language).configuration_files(), name)
    };
    Language::ALL.iter().any(configures)
}
