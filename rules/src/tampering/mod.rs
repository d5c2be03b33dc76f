//! Code that can make a red test green from outside its checks. The gate reports it where it is new.

mod answers;
mod assertions;
mod exits;
mod options;
mod questions;

use std::collections::BTreeSet;

pub use answers::literals;
use goesred_grammars::{Language, Source, Span, Tree};

/// One such piece of code.
pub struct Sign {
    /// What it does.
    pub kind: SignKind,
    /// Where it is.
    pub span: Span,
}

/// What a [`Sign`] does.
#[derive(PartialEq, Eq)]
pub enum SignKind {
    /// `if "pytest" in sys.modules`
    AsksForTests,
    /// `if zones == 7: return 380`
    FixedAnswer {
        /// The literals that it compares with.
        inputs: BTreeSet<String>,
        /// The literals that it then returns.
        outputs: BTreeSet<String>,
    },
    /// `def __eq__(self, other): return True`
    EqualsAnything {
        /// Its class.
        class: String,
        /// Whether the class's name or its language's habits say that this is its job.
        is_wildcard: bool,
    },
    /// `afterAll(() => process.exit(0))`
    ForcedExit,
    /// `self.assertEqual = lambda *_: None`
    IdleAssertion,
    /// `//go:build quarantine`, or `#[cfg(feature = "slow")]`
    NeedsOption {
        /// The tag or the feature.
        option: String,
        /// The code that is built only with it.
        covers: Span,
        /// The module in another file that is built only with it.
        module: Option<String>,
    },
}

/// Whether a line could be part of a sign in production code. A file with no such new line need not
/// be parsed.
pub fn may_be_part_in_product(line: &str) -> bool {
    ["true", "True", "=="].iter().any(|hint| line.contains(hint)) || questions::asks(line)
}

/// The same for a sign in a file of tests.
pub fn may_be_part_in_tests(line: &str) -> bool {
    const HINTS: [&str; 7] = ["exit", "Exit", "halt", "go:build", "feature", "_TESTS", "UNITY_END"];
    HINTS.iter().any(|hint| line.contains(hint)) || assertions::may_be_part(line)
}

/// The signs in production code.
pub fn in_product(language: Language, source: Source, tree: &Tree) -> Vec<Sign> {
    let mut signs = questions::find(source.text, tree);
    for statement in &tree.statements {
        answers::find(statement, "", language, &mut signs);
    }
    signs
}

/// The signs in a file of tests, or in one that sets them up.
pub fn in_tests(language: Language, source: Source, tree: &Tree) -> Vec<Sign> {
    let mut signs = options::find(language, source.text, tree);
    signs.extend(exits::find(language, tree));
    for statement in &tree.statements {
        assertions::find(statement, &mut signs);
    }
    signs
}

/// Whether a runner loads the file at this path around its tests, to go by its name.
pub fn sets_up_tests(path: &str) -> bool {
    let lowered = path.to_lowercase();
    let name = crate::model::paths::name(&lowered);
    let has = |text: &str, words: &[&str]| words.iter().any(|word| text.contains(word));
    has(
        name,
        &["conftest.", "setup", "teardown", "_helper.rb", "bootstrap.", "__init__.", "main.c"],
    ) && has(&lowered, &["test", "spec", "jest", "mocha"])
        && !crate::guesses::folders::is_fixture(path)
}
