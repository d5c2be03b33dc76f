//! What a report says, whatever its format.

use std::sync::Arc;

/// A failure's own words are kept up to this many characters.
const LONGEST_DETAIL: usize = 2000;

/// One file that a runner wrote.
#[derive(Clone, Default)]
pub(crate) struct Report {
    /// Its label, which [`load`](super::load) gives it.
    pub path: String,
    /// The SHA-256 of its bytes, in hexadecimal.
    pub sha256: String,
    pub cases: Vec<Case>,
}

/// One result in a report: a test, or one row, subtest or try of it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Case {
    pub name: String,
    /// What holds it, in the runner's words: a class, a module, a package, a file or a suite.
    pub class: Arc<str>,
    /// Its file on the machine that ran it. It is empty if the report does not say.
    pub file: Arc<str>,
    /// The report's groups around it, outermost first. The cases of one group share one `Arc`.
    pub suites: Arc<[String]>,
    pub outcome: Outcome,
    /// For a case that failed: the error's type, its message and the start of its trace.
    pub detail: String,
}

/// How a case ended. Of two outcomes of one test, the greater stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Outcome {
    Skipped,
    #[default]
    Passed,
    /// It threw, crashed or timed out. Not every runner tells this from a failure.
    Errored,
    Failed,
}

impl Case {
    /// The case that these titles lead to in a file.
    pub fn titled(file: &str, titles: &[String]) -> Case {
        let (name, suites) =
            titles.split_last().map_or(("", titles), |(name, suites)| (name, suites));
        Case { name: name.to_owned(), file: file.into(), suites: suites.into(), ..Case::default() }
    }

    /// Adds a line to `detail`.
    pub(super) fn explain(&mut self, text: &str) {
        let text = text.trim();
        if text.is_empty() || self.detail.len() >= LONGEST_DETAIL {
            return;
        }
        if !self.detail.is_empty() {
            self.detail.push('\n');
        }
        self.detail.extend(text.chars().take(LONGEST_DETAIL));
    }

    pub(super) fn is_placed_like(&self, other: &Case) -> bool {
        Arc::ptr_eq(&self.suites, &other.suites)
            && self.class == other.class
            && self.file == other.file
    }
}
