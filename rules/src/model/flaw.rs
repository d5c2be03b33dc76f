//! Why a check cannot go red, and how sure that is.

use goesred_grammars::Span;
use serde::{Deserialize, Serialize};

use super::{Guess, Sequel};

/// What a claim about a test rests on.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub enum Grounds {
    /// The code, and a framework's documented behaviour.
    #[default]
    Proof,
    /// A name, a title or a comment as well.
    Guess(Guess),
}

impl Grounds {
    /// The grounds of a claim that needs both.
    pub(crate) fn and(self, other: Grounds) -> Grounds {
        if self == Grounds::Proof { other } else { self }
    }

    /// The guess, unless it is a proof.
    pub fn guess(self) -> Option<Guess> {
        match self {
            Grounds::Proof => None,
            Grounds::Guess(guess) => Some(guess),
        }
    }
}

impl From<Option<Guess>> for Grounds {
    fn from(guess: Option<Guess>) -> Grounds {
        guess.map_or(Grounds::Proof, Grounds::Guess)
    }
}

/// Why a check cannot go red.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Flaw {
    pub kind: FlawKind,
    pub cause: Option<Span>,
    pub grounds: Grounds,
    /// With one, it deserves a word only in a test that has no live check.
    pub excuse: Option<Excuse>,
    /// Set for a check such as `assertTrue(true)`, which nobody took for a real one.
    pub token: Option<Token>,
}

/// A check of a bare literal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Token {
    Bare,
    /// It follows other code and has no message, and the runner objects to a test with no assertion.
    ForTheRunner,
}

/// Why a dead check may be there on purpose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Excuse {
    /// It marks the expected path, or one that must not be reached.
    Marker,
    /// It states what the test takes for granted.
    Premise,
    /// It may be there to throw, or for an operator's effect.
    ForEffect,
    /// Its result is thrown away in so many words.
    Deliberate,
    /// A variable switches it off, and is there to be switched.
    Switch,
    /// It is a helper that is no longer used, or an assertion that may be finished elsewhere.
    LeftOver,
    /// It is on a thread or timer, whose failure often surfaces through another check.
    Background,
    /// It is not written as an assertion, and the test can do without it.
    Optional,
    /// It is a helper's, which other tests may use to more effect.
    InHelper,
    Guessed(Guess),
}

impl Flaw {
    pub fn new(kind: FlawKind) -> Flaw {
        Flaw { kind, cause: None, grounds: Grounds::Proof, excuse: None, token: None }
    }

    pub fn because(kind: FlawKind, cause: Span) -> Flaw {
        Flaw { cause: Some(cause), ..Flaw::new(kind) }
    }

    pub fn excused(self, excuse: impl Into<Option<Excuse>>) -> Flaw {
        Flaw { excuse: self.excuse.or(excuse.into()), ..self }
    }

    pub fn excused_if(self, applies: bool, excuse: Excuse) -> Flaw {
        self.excused(applies.then_some(excuse))
    }

    pub fn resting_on(self, grounds: impl Into<Grounds>) -> Flaw {
        Flaw { grounds: self.grounds.and(grounds.into()), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum FlawKind {
    Constant,
    SelfComparison,
    MockTautology,
    Unreachable(Obstacle),
    Swallowed,
    Unawaited(Deferral),
    Incomplete,
    Discarded,
}

/// What keeps a check from running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Obstacle {
    Exit,
    FalseCondition,
    NeverCalled,
    EmptyLoop,
    /// The call before it must throw.
    ExpectedThrow,
    /// The helper that is given its closure never calls it.
    IgnoredCallback,
}

/// The way in which a check is put off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Deferral {
    /// A matcher that gives a promise.
    Matcher,
    /// A promise, future or coroutine.
    Promise,
    /// A callback that a timer or scheduler runs, and whose failure counts while the test lasts.
    Timer,
    /// A thread or task, which keeps a thrown failure to itself.
    Thread,
}

impl Deferral {
    /// Whether a check that is put off in this way still counts, given what follows it.
    pub fn is_in_time(self, sequel: Sequel) -> bool {
        match self {
            Deferral::Matcher => sequel == Sequel::Callback,
            Deferral::Promise => sequel >= Sequel::Wait,
            Deferral::Timer => sequel >= Sequel::Call,
            Deferral::Thread => false,
        }
    }
}

impl FlawKind {
    /// Why such a check is dead, as a clause.
    pub fn why(self) -> &'static str {
        match self {
            FlawKind::Constant => "it holds whatever the code does",
            FlawKind::SelfComparison => "it compares a value with itself",
            FlawKind::MockTautology => "it is on a mock that only the test called",
            FlawKind::Unreachable(obstacle) => obstacle.why(),
            FlawKind::Swallowed => "its failure is caught and dropped",
            FlawKind::Unawaited(_) => "nothing waits for it",
            FlawKind::Incomplete => "it is never finished",
            FlawKind::Discarded => "its result is dropped",
        }
    }
}

impl Obstacle {
    fn why(self) -> &'static str {
        match self {
            Obstacle::Exit => "execution always leaves before it",
            Obstacle::FalseCondition => "its condition never leads to it",
            Obstacle::NeverCalled => "nothing calls its function",
            Obstacle::EmptyLoop => "its loop has nothing to go over",
            Obstacle::ExpectedThrow => "the call before it must throw",
            Obstacle::IgnoredCallback => "the helper never calls its closure",
        }
    }
}

impl Excuse {
    pub fn why(self) -> &'static str {
        match self {
            Excuse::Marker => "it marks a path",
            Excuse::Premise => "it states a premise",
            Excuse::ForEffect => "it may be there for its effect",
            Excuse::Deliberate => "its result is thrown away on purpose",
            Excuse::Switch => "a variable switches it off",
            Excuse::LeftOver => "it may be left over, or be finished elsewhere",
            Excuse::Background => "its failure may surface through another check",
            Excuse::Optional => "the test can do without it",
            Excuse::InHelper => "it is a helper's",
            Excuse::Guessed(guess) => guess.page().assumes,
        }
    }
}
