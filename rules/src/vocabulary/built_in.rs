//! The one table of the data that goesred ships for each language.

use goesred_grammars::Language;

macro_rules! files {
    ($folder:literal: $($name:literal),*) => {
        Folder {
            tooling: include_str!(concat!("../../frameworks/", $folder, "/tooling.toml")),
            frameworks: &[$(include_str!(concat!("../../frameworks/", $folder, "/", $name, ".toml"))),*],
        }
    };
}

/// A language's own files, followed by those that all of the JVM's use.
macro_rules! jvm {
    ($($own:literal),*) => {
        files!("jvm": $($own,)* "junit", "testng", "assertj", "truth", "hamcrest", "mockito", "junit3", "libraries", "java")
    };
}

/// The texts in a language's folder.
pub(crate) struct Folder {
    pub tooling: &'static str,
    /// Those that take precedence stand first.
    pub frameworks: &'static [&'static str],
}

pub(crate) fn folder(language: Language) -> Folder {
    match language {
        Language::Bats => {
            files!("bats": "bats")
        }
        Language::C | Language::Cpp => {
            files!("c": "googletest", "catch2", "boost", "unity", "cmocka", "criterion", "check", "cunit", "acutest", "qt", "c")
        }
        Language::CSharp => {
            files!("csharp": "xunit", "tunit", "mstest", "nunit", "fluent", "moq", "nsubstitute", "libraries", "csharp")
        }
        Language::Dart => {
            files!("dart": "test", "flutter", "mocks", "dart")
        }
        Language::Elixir => {
            files!("elixir": "exunit", "libraries", "elixir")
        }
        Language::Go => {
            files!("go": "testify", "gomega", "gomock", "go")
        }
        Language::Java => {
            jvm!()
        }
        Language::JavaScript | Language::TypeScript => {
            files!("javascript": "testing-library", "node-test", "playwright", "ava", "tape", "deno", "vitest", "jest",
                "expect", "assert", "sinon", "supertest", "libraries", "javascript")
        }
        Language::Kotlin => {
            jvm!("kotlin", "mockk", "kotest")
        }
        Language::Php => {
            files!("php": "phpunit", "mockery", "pest", "libraries", "php")
        }
        Language::Python => {
            files!("python": "pytest", "unittest", "mock", "libraries", "python")
        }
        Language::Ruby => {
            files!("ruby": "shoulda", "rswag", "rspec", "minitest", "libraries", "ruby")
        }
        Language::Rust => {
            files!("rust": "libraries", "mockall", "rust")
        }
        Language::Scala => {
            jvm!("specs2", "scalatest", "scala")
        }
        Language::Swift => {
            files!("swift": "xctest", "swift-testing", "quick", "libraries", "swift")
        }
    }
}
