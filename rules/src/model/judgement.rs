//! What the judge knows of one test.

use goesred_grammars::Span;

use super::{Basis, Catch, Delivery, Flaw, Gate, Grade, Verdict};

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
    /// The kinds of its live checks.
    pub live: Checks,
    /// The dead checks that deserve a word, in source order.
    pub dead: Vec<DeadCheck>,
    /// A condition on the environment that passes over all of its live checks.
    pub gate: Option<&'a Gate>,
}

#[derive(Clone, Copy)]
pub(crate) struct DeadCheck {
    pub span: Span,
    pub flaw: Flaw,
    /// Whether the check itself is inside the helper that is called at `span`.
    pub is_in_helper: bool,
    /// Whether it is an assertion of the test's own whose failure a call captures.
    pub is_captured: bool,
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

/// A set of kinds of check: one bit for each grade with each delivery.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Checks(u32);

impl Checks {
    pub const NONE: Checks = Checks(0);
    pub const ALL: Checks = Checks(u32::MAX);
    /// Those that are written as assertions.
    pub const EXPLICIT: Checks = Checks(
        Self::graded(Grade::Strong).0 | Self::graded(Grade::Weak).0 | Self::graded(Grade::Mock).0,
    );

    pub const fn of(grade: Grade, delivery: Delivery) -> Checks {
        Checks(1 << (delivery as u32 * 8 + grade as u32))
    }

    pub const fn graded(grade: Grade) -> Checks {
        Checks(0x0101_0101 << grade as u32)
    }

    pub fn any(self) -> bool {
        self != Checks::NONE
    }

    pub fn or(self, other: Checks) -> Checks {
        Checks(self.0 | other.0)
    }

    pub fn and(self, other: Checks) -> Checks {
        Checks(self.0 & other.0)
    }

    pub fn without(self, other: Checks) -> Checks {
        Checks(self.0 & !other.0)
    }

    /// Those that get past a handler.
    pub fn past(self, catch: &Catch) -> Checks {
        let caught = (0..4).filter(|delivery| catch.deliveries >> delivery & 1 == 1);
        self.without(Checks(caught.map(|delivery| 0xff << (delivery * 8)).sum()))
    }
}
