//! What the judge knows of one test.

use goesred_grammars::Span;

use super::{
    Basis, Flaw, Gate, Grade, Grounds, Guard, Guess, Original, Provenance, Remains, Smoke, Verdict,
    Way,
};

/// How much is said of each test. The verdicts and findings are the same at either depth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Depth {
    /// The verdict, and the one check that it rests on.
    #[default]
    Verdict,
    /// Every check as well, through all helpers.
    Full,
}

/// A stretch of some file of the project.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// The file.
    pub path: String,
    /// The stretch.
    pub span: Span,
}

/// One check that a test reaches.
#[derive(Clone, Debug)]
pub struct CheckReport {
    /// Where it is.
    pub place: Place,
    /// The calls from the test to it, the test's own first.
    pub via: Vec<Place>,
    /// How much it says.
    pub grade: Grade,
    /// Whether it can fail the test.
    pub fate: Fate,
    /// Whether the product can pass it over, by its answer or by not throwing.
    pub is_guarded: bool,
    /// Where the value that it looks at comes from.
    pub from: Provenance,
    /// At [`Depth::Full`], how that value gets there.
    pub way: Way,
}

/// Whether a check can fail the test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It can.
    Live,
    /// It cannot.
    Dead {
        /// Why not, as a clause.
        why: &'static str,
        /// What causes that.
        cause: Option<Place>,
        /// What this rests on.
        grounds: Grounds,
        /// Why it may be so on purpose, as a clause.
        excuse: Option<&'static str>,
    },
}

/// Whether anything that a test touches leads to the project's own code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reach {
    /// Some road cannot be ruled out.
    #[default]
    Possible,
    /// Only the text of its source files.
    SourceText,
    /// Something may, but the product decides none of its checks.
    NotChecked(Grounds),
    /// Nothing.
    Never(Grounds),
}

/// Why a test has its verdict.
#[derive(Clone, Debug, Default)]
pub struct Judgement {
    /// For a checked test, the check that makes it so.
    pub witness: Option<CheckReport>,
    /// At [`Depth::Full`], every check that it reaches, in the order of the code.
    pub checks: Vec<CheckReport>,
    /// Whether there were too many to list, so that some stand for others of their kind.
    pub is_abridged: bool,
    /// Whether it gets to the product.
    pub reach: Reach,
    /// At [`Depth::Full`], the name through which it may, if there is one.
    pub road: Option<String>,
    /// At [`Depth::Full`], the test code around it, if the rest of its file is the product's.
    pub test_code: Option<Span>,
}

/// All that the rules may ask about one test.
pub(crate) struct Examined<'a> {
    pub name: &'a str,
    pub name_span: Span,
    pub verdict: Verdict,
    pub basis: Option<Basis>,
    pub status: &'a Status,
    pub is_pending: bool,
    /// What skips it, if that is in its own file.
    pub skip: Option<Span>,
    pub focus: Option<Span>,
    pub smoke: Option<Smoke>,
    pub remains: Option<Remains>,
    /// Whether its runner fails it if no assertion runs.
    pub must_assert: bool,
    pub live: Vec<LiveCheck>,
    /// The dead checks that deserve a word, in source order.
    pub dead: Vec<DeadCheck>,
    /// A condition on the environment that passes over all of its live checks.
    pub gate: Option<&'a Gate>,
    /// The function of the product that it checks a copy of.
    pub original: Option<Original>,
    pub judgement: Judgement,
}

#[derive(Clone, Copy)]
pub(crate) struct LiveCheck {
    /// The check, or the call in the test that leads to it.
    pub span: Span,
    pub grade: Grade,
    pub guard: Guard,
    pub is_failure: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct DeadCheck {
    pub span: Span,
    pub flaw: Flaw,
    /// Whether the check itself is inside the helper that is called at `span`.
    pub is_in_helper: bool,
}

impl Smoke {
    pub fn grounds(self) -> Grounds {
        (self != Smoke::Marked).then_some(Guess::OnlyMustNotCrash).into()
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Status {
    Runs,
    /// `reason` completes "it is never collected: …".
    Uncollected {
        reason: String,
        is_deliberate: bool,
    },
    Shadowed {
        by: Span,
    },
}

impl Status {
    pub fn missed(reason: impl Into<String>) -> Status {
        Status::Uncollected { reason: reason.into(), is_deliberate: false }
    }

    pub fn opted_out(reason: impl Into<String>) -> Status {
        Status::Uncollected { reason: reason.into(), is_deliberate: true }
    }

    pub fn runs(&self) -> bool {
        matches!(self, Status::Runs)
    }
}
