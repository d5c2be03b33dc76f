//! What the analysis says of a file.

use goesred_grammars::{Language, Span};

use crate::rules::Rule;

/// Whether a test can go red. The order is from the best case to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// It runs, and has a live check.
    Checked,
    /// It runs and does something, but no check in it can go red.
    Hollow,
    /// It does nothing.
    Placeholder,
    /// It is always skipped.
    Skipped,
    /// Its runner never collects it.
    Uncollected,
}

/// Where a checked test's check was seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    /// In its own body.
    Direct,
    /// In a helper, hook or decorator.
    Helper,
    /// Nowhere: it is inferred from a name, or from code that could not be read.
    Assumed,
}

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Worth knowing.
    Note,
    /// Probably a fault.
    Warning,
    /// Certainly a fault.
    Error,
}

/// What a file amounts to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileClass {
    /// It holds a checked test.
    Collectable,
    /// It holds a hollow test and no checked one.
    Hollow,
    /// It holds neither.
    Placeholder,
    /// It does not parse.
    Malformed,
}

/// One thing that a rule found.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The rule.
    pub rule: &'static Rule,
    /// Its level here, which may be below the rule's own.
    pub level: Level,
    /// Where it is.
    pub span: Span,
    /// What is wrong, as a sentence without its full stop.
    pub message: String,
    /// A few words to stand beside `span`.
    pub label: &'static str,
    /// What causes it, with a few words to stand beside that.
    pub cause: Option<(Span, &'static str)>,
}

/// One test.
#[derive(Clone, Debug)]
pub struct TestReport {
    /// Its leaf name, as written.
    pub name: String,
    /// The classes, modules or suites around it, outermost first.
    pub suites: Vec<String>,
    /// What selects it in its runner.
    pub ids: Vec<String>,
    /// The runner or framework that it is written for.
    pub framework: String,
    /// Its name and body.
    pub span: Span,
    /// Its name alone.
    pub name_span: Span,
    /// Whether its name is computed.
    pub is_dynamic: bool,
    /// Whether it can go red.
    pub verdict: Verdict,
    /// Set when it is checked.
    pub basis: Option<Basis>,
    /// Whether the runner reports it as not yet written, and so does not run it.
    pub is_pending: bool,
    /// What the rules found, in source order.
    pub findings: Vec<Finding>,
}

/// One file that declares tests or is named as if it did.
#[derive(Clone, Debug)]
pub struct FileReport {
    /// Its path in the project.
    pub path: String,
    /// Its language.
    pub language: Language,
    /// What it amounts to.
    pub class: FileClass,
    /// Whether its path is one where its ecosystem keeps tests.
    pub is_conventional: bool,
    /// What the rules found about the file itself.
    pub findings: Vec<Finding>,
    /// Its tests, in source order.
    pub tests: Vec<TestReport>,
}
