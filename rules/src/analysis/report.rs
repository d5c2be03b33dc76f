//! What the analysis says of a file.

use goesred_grammars::{Language, Span, Text};

use crate::model::{Basis, FileClass, Judgement, Verdict};
use crate::rules::Finding;

/// One test.
#[derive(Clone, Debug)]
pub struct TestReport {
    /// Its leaf name, as written.
    pub name: String,
    /// The classes, modules or suites around it, outermost first.
    pub suites: Vec<String>,
    /// What selects it in its runner.
    pub ids: Vec<String>,
    /// What makes its runner take it, as a phrase that completes "it is collected by …".
    pub collected_by: Text,
    /// The runner or framework that it is written for.
    pub framework: String,
    /// Its name and body.
    pub span: Span,
    /// Its name alone.
    pub name_span: Span,
    /// Whether its name is computed.
    pub is_dynamic: bool,
    /// The positions in `suites` of the titles that are computed.
    pub dynamic_suites: Vec<usize>,
    /// The names that its runner may report in place of its own.
    pub titles: Vec<String>,
    /// Whether it can go red.
    pub verdict: Verdict,
    /// Set when it is checked.
    pub basis: Option<Basis>,
    /// Why it has its verdict.
    pub judgement: Judgement,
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
    /// The first declaration of a test that a parse error hides.
    pub hidden_test: Option<Span>,
    /// Its tests, in source order.
    pub tests: Vec<TestReport>,
}
