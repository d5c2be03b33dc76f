//! The checks and calls of a function, and what keeps each from failing a test.

use goesred_grammars::Span;
use serde::{Deserialize, Serialize};

use super::{Flaw, Grounds, Guess, Reference, SourceId};

/// A check, or a call that may lead to one.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Site {
    pub span: Span,
    pub action: Action,
    pub flaw: Option<Flaw>,
    /// The handlers around it that drop what they catch.
    pub catches: Vec<Catch>,
    pub is_conditional: bool,
    pub guard: Guard,
    /// Whether the code that it stands in is expected to throw.
    pub expects_exception: bool,
    /// Whether it fails whenever it is reached, so that the way to it is the check.
    pub is_failure: bool,
    /// Whether it is in a closure that the function returns, and so runs only if that is called.
    pub is_returned: bool,
    /// What the function goes on to do afterwards.
    pub sequel: Sequel,
    /// What would make it dead, which only the linker can tell.
    pub doubt: Option<Box<Doubt>>,
    /// The statement that decides it. Without one, all that the function does may.
    pub source: Option<SourceId>,
    /// Whether it asks for a call of a mock that the function has just made itself.
    pub is_satisfied_by_test: bool,
    /// Whether it only asks if an imported name exists.
    pub is_about_import: bool,
    /// Whether the compiler makes it, of types and values that its function names.
    pub names_its_types: bool,
    /// Whether it may run after the function has gone on: it is in a closure, or after a `yield`.
    pub runs_later: bool,
}

impl Site {
    pub fn new(span: Span, action: Action) -> Site {
        Site {
            span,
            action,
            flaw: None,
            catches: Vec::new(),
            is_conditional: false,
            guard: Guard::None,
            expects_exception: false,
            is_failure: false,
            is_returned: false,
            sequel: Sequel::Nothing,
            doubt: None,
            source: None,
            is_satisfied_by_test: false,
            is_about_import: false,
            names_its_types: false,
            runs_later: false,
        }
    }

    pub fn is_check(&self) -> bool {
        matches!(self.action, Action::Check { .. })
    }
}

/// What the product can do to pass a check over.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) enum Guard {
    #[default]
    None,
    /// Give an answer for which a branch is not taken, or a loop is empty.
    Answer,
    /// Throw nothing.
    Handler,
}

/// What follows a site in its function, from the least patient to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Sequel {
    Nothing,
    /// A call of unknown code, which may wait.
    Call,
    Wait,
    /// The runner waits for a callback.
    Callback,
}

/// A question about a function that is defined elsewhere.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Doubt {
    /// The check is only that this function's result is there, as a promise always is.
    Truth(Reference),
    /// The site is in a callback of this object's `then`, and is lost only if that is a promise.
    Promise(Reference),
    /// The site is in the closure that is the last of a call's arguments.
    Callback { callee: Reference, arguments: usize, call: Span },
}

#[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Action {
    Check {
        grade: Grade,
        delivery: Delivery,
    },
    Call {
        callee: Reference,
        usage: Usage,
        passes_handle: bool,
    },
    /// A value that the function returns, which some runners take for the verdict.
    Result {
        is_comparison: bool,
    },
}

/// How much a check says. The order is from the most to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Grade {
    /// An assertion about a value or an expected exception.
    Strong,
    /// A wait or a look-up that fails when what it wants never comes.
    Implicit,
    /// Only how a mock was called, or what it was told to return.
    Mock,
    /// Only that something exists, or is of some plain type.
    Weak,
    /// A failure that is not written as an assertion: a throw, an `unwrap`, a `done`.
    Incidental,
    /// Made by the compiler or the runner, wherever it stands.
    Static,
    /// Code that could not be read or found.
    Assumed(Guess),
}

impl Grade {
    /// Whether it is written in order to check.
    pub fn is_explicit(self) -> bool {
        self <= Grade::Weak
    }

    /// The guess that it is a check at all.
    pub fn guess(self) -> Option<Guess> {
        match self {
            Grade::Assumed(guess) => Some(guess),
            _ => None,
        }
    }
}

/// How a failure reaches the runner, which decides what can catch it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Delivery {
    /// Throws the language's usual assertion failure.
    #[default]
    Assertion,
    /// Throws something that only the widest handlers catch.
    Abort,
    /// Throws an ordinary error.
    Error,
    /// Is recorded with the runner, so no handler can catch it.
    Record,
}

/// What becomes of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Usage {
    /// It is thrown away.
    Dropped,
    /// It is waited for, and then thrown away.
    Awaited,
    /// It is only looked at.
    Read,
    /// It is kept or handed on.
    Kept,
    Returned,
    /// It is entered as a context manager.
    Managed,
    /// It is applied as a decorator or attribute.
    Decorator,
    /// It is a function or object that was handed on without being called, and so may be.
    Passed,
}

/// A handler that drops what it catches, unless a call inside it turns out to be a check.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Catch {
    pub span: Span,
    /// One bit for each [`Delivery`] that it catches.
    pub deliveries: u8,
    /// Whether it skips the test, which is often how a missing service is told from a fault.
    pub skips: bool,
    /// On what grounds it is a handler at all.
    pub grounds: Grounds,
}

impl Catch {
    /// A handler for everything that is thrown.
    pub fn all(span: Span) -> Catch {
        Catch { span, deliveries: Delivery::THROWN, skips: false, grounds: Grounds::Proof }
    }

    pub fn stops(&self, delivery: Delivery) -> bool {
        self.deliveries & delivery.bit() != 0
    }
}

impl Delivery {
    pub const THROWN: u8 = Self::Assertion.bit() | Self::Abort.bit() | Self::Error.bit();

    pub const fn bit(self) -> u8 {
        1 << self as u8
    }
}
