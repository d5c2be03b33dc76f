//! Proposes the edits that mend a finding, where that takes no judgement.
//!
//! A proposal goes by the shape of the code alone. The engine keeps it only if a scan of the edited
//! file has lost the finding, and has gained none.

mod assertions;
mod code;
mod failures;
mod focus;
mod names;
mod spelling;
mod waiting;

use std::cell::OnceCell;

use code::{Code, Spot};
use goesred_grammars::{Source, Span, Tree};

use crate::model::{File, Grounds};
use crate::vocabulary::Vocabulary;

/// New text for one stretch of a file.
#[derive(Clone, Debug)]
pub struct Edit {
    /// What is replaced. It is empty for an insertion.
    pub span: Span,
    /// What takes its place.
    pub text: String,
}

/// The edits that mend one finding.
#[derive(Clone, Debug)]
pub struct Mend {
    /// What it does, as an order.
    pub title: &'static str,
    /// Whether every test that passes today still passes, and no new check comes to life.
    pub is_safe: bool,
    /// They do not overlap.
    pub edits: Vec<Edit>,
}

/// A finding, with what is known of its test.
#[derive(Clone, Copy)]
pub struct Fault<'a> {
    /// The rule's name.
    pub rule: &'a str,
    /// Where the finding is.
    pub span: Span,
    /// What causes it.
    pub cause: Option<Span>,
    /// What it rests on.
    pub grounds: Grounds,
    /// The test's name and body.
    pub test: Span,
    /// The runner or framework that the test is written for.
    pub framework: &'a str,
}

/// Proposes mends in one file, which is parsed only if some finding may have one.
pub struct Mender<'a> {
    file: File<'a>,
    text: &'a str,
    vocabulary: &'a Vocabulary,
}

type Proposer = fn(&Code, &Fault) -> Option<Mend>;

impl<'a> Mender<'a> {
    /// `text` is what the facts of `file` were made from.
    pub fn new(file: File<'a>, text: &'a str, vocabulary: &'a Vocabulary) -> Mender<'a> {
        Mender { file, text, vocabulary }
    }

    /// The mend of each fault, in order.
    pub fn propose(&self, faults: &[Fault]) -> Vec<Option<Mend>> {
        let (tree, code) = (OnceCell::new(), OnceCell::new());
        let mut mends = Vec::new();
        for fault in faults {
            mends.push(self.proposer(fault).and_then(|propose| {
                let tree = tree.get_or_init(|| self.lower()).as_ref()?;
                let index = || Code::new(self.file, self.text, tree, self.vocabulary);
                propose(code.get_or_init(index), fault)
            }));
        }
        mends
    }

    fn proposer(&self, fault: &Fault) -> Option<Proposer> {
        let mut errors = self.file.facts.recovery.iter().flat_map(|recovery| &recovery.errors);
        // Beside one syntax error, a second would go unnoticed.
        if errors.any(|error| error.start < fault.test.end && fault.test.start < error.end) {
            return None;
        }
        Some(match fault.rule {
            "focused-test" => focus::remove,
            "unawaited-assertion" => waiting::add_await,
            "discarded-check" => assertions::assert_discarded,
            "incomplete-assertion" => assertions::finish,
            // Most are a plain `assert True`, which is not worth a parse.
            "constant-assertion" if assertions::may_be_bracketed(fault.span.of(self.text)) => {
                assertions::unwrap_constant
            }
            "missing-fail" => failures::add_fail,
            "shadowed-test" => names::make_unique,
            "uncollected-test" => names::mark_as_test,
            _ => return None,
        })
    }

    fn lower(&self) -> Option<Tree> {
        let source = Source { path: self.file.path, text: self.text, outside_macros: "" };
        goesred_grammars::lower(self.file.language, source).ok()
    }
}

impl Mend {
    /// A mend that brings a check or a test to life, which may then fail.
    fn waking(title: &'static str, edits: Vec<Edit>) -> Option<Mend> {
        Some(Mend { title, is_safe: false, edits })
    }
}

impl Edit {
    fn replace(start: u32, end: u32, text: impl Into<String>) -> Edit {
        Edit { span: Span { start, end }, text: text.into() }
    }

    fn insert(at: u32, text: impl Into<String>) -> Edit {
        Edit::replace(at, at, text)
    }

    fn delete(start: u32, end: u32) -> Edit {
        Edit::replace(start, end, "")
    }
}

/// How many stretches of a file could not be parsed. A mend must not add one.
pub fn syntax_errors(file: File) -> usize {
    let stretches = file.facts.recovery.as_ref().map_or(0, |recovery| recovery.errors.len());
    stretches + usize::from(file.facts.malformed.is_some())
}

impl Fault<'_> {
    /// The function that is the test's body, seen from a spot inside it.
    fn test_function<'c>(&self, inside: Spot<'c>) -> Option<Spot<'c>> {
        let within = inside.ancestors().filter(|spot| self.test.contains(spot.span()));
        within.filter(|spot| spot.function().is_some()).last()
    }
}
