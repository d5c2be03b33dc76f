//! The guesses by name. Their predicates are in [`crate::guesses`].

use serde::{Deserialize, Serialize};

/// Something that is inferred from a name, a title or a comment where no runner does so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[expect(missing_docs, reason = "each has a page below")]
pub enum Guess {
    NamedLikeACheck,
    PassesTheHandle,
    OutOfSight,
    UnknownMacro,
    MethodByName,
    Unparsed,
    AboutEquality,
    ChildProcess,
    ShowsItsValue,
    OnlyMustNotCrash,
    NamedLikeAMock,
    NamedLikeAQuestion,
    NamedLikeAnError,
    StandardMethod,
    ExpectedAsMessage,
    MisspeltAssertion,
    LastCallThrows,
    HelperByFolder,
    MatcherByName,
    NamedForCi,
}

/// The documentation of a guess.
#[derive(Debug)]
pub struct GuessPage {
    /// The guess itself.
    pub guess: Guess,
    /// Its stable name.
    pub id: &'static str,
    /// What is taken for granted, to follow "goesred guesses that".
    pub assumes: &'static str,
    /// What it goes by and what follows from it, in Markdown.
    pub explanation: &'static str,
}

impl GuessPage {
    /// What ends the message of a finding that rests on it.
    pub fn clause(&self) -> String {
        format!(", on the guess that {} ({})", self.assumes, self.id)
    }
}

impl Guess {
    /// Its documentation.
    pub fn page(self) -> &'static GuessPage {
        &GUESSES[self as usize]
    }
}

/// Every guess: first those that speak for a test, then those on which a warning can rest.
pub static GUESSES: &[GuessPage] = &[
    GuessPage {
        guess: Guess::NamedLikeACheck,
        id: "named-like-a-check",
        assumes: "a call with such a name is a check",
        explanation: "A call whose code is not followed counts as a check if its name says so: \
            `assert_valid(x)`, `verifyTotals()`, `Check.That(x).IsTrue()`. A function of the product \
            counts only if its name has `assert`, `expect` or `refute` in it.",
    },
    GuessPage {
        guess: Guess::PassesTheHandle,
        id: "passes-the-handle",
        assumes: "a function that is given the runner's handle may fail the test with it",
        explanation: "`golden.Compare(t, got)` counts as a check, since `t` can fail the test.",
    },
    GuessPage {
        guess: Guess::OutOfSight,
        id: "out-of-sight",
        assumes: "test code that cannot be found holds a check",
        explanation: "A statement counts as a check if it calls a method of a base class that is not \
            in the repository, a plugin's fixture, a library that is named for tests, or a function \
            that the test was given. So does a body that a wrapper or an heir supplies.",
    },
    GuessPage {
        guess: Guess::UnknownMacro,
        id: "unknown-macro",
        assumes: "a macro that cannot be found holds a check",
        explanation: "A macro can expand to anything, so one from a library that goesred does not \
            know counts as a check.",
    },
    GuessPage {
        guess: Guess::MethodByName,
        id: "method-by-name",
        assumes: "the method that is called is the helper of that name",
        explanation: "Where the type of `page` is unknown, `page.shows(x)` counts as a check if the \
            test code in sight has a method `shows` that checks.",
    },
    GuessPage {
        guess: Guess::Unparsed,
        id: "unparsed",
        assumes: "code that the grammar cannot parse holds a check",
        explanation: "A test with syntax that goesred's grammar does not know is `checked`, and has \
            no finding.",
    },
    GuessPage {
        guess: Guess::AboutEquality,
        id: "about-equality",
        assumes: "the test is about equality itself",
        explanation: "`x == x` is a real check if the test's title has a word such as `reflexive`, \
            `hash` or `NaN`, or the variable is named for NaN or comes from a constructor.",
    },
    GuessPage {
        guess: Guess::ChildProcess,
        id: "child-process",
        assumes: "the test is the body of a child process",
        explanation: "A test with `helper`, `child`, `subprocess` or `crash` in its name returns at \
            once in the parent on purpose, and gets no `silent-skip`.",
    },
    GuessPage {
        guess: Guess::ShowsItsValue,
        id: "shows-its-value",
        assumes: "the comparison is an example for a reader",
        explanation: "`a == b; // true` is not reported in a test that has a live check.",
    },
    GuessPage {
        guess: Guess::OnlyMustNotCrash,
        id: "only-must-not-crash",
        assumes: "the test only must not crash",
        explanation: "A test with no check gets only a note, even in the gate, if its title, its \
            display name or a comment says so: \"does not raise\", \"without error\", `smoke`, \
            `fuzz`, `race`, `contextLoads`. So does one in a file named for speed, stress or \
            smoke, and one that runs the product through a helper such as `assertNoErrors`.",
    },
    GuessPage {
        guess: Guess::NamedLikeAMock,
        id: "named-like-a-mock",
        assumes: "a class with `Mock` in its name is a mock",
        explanation: "An object of such a class is taken for a mock once it is stubbed, unless the \
            suite is named after that class.",
    },
    GuessPage {
        guess: Guess::NamedLikeAQuestion,
        id: "named-like-a-question",
        assumes: "a function whose name starts with `is` only answers yes or no",
        explanation: "Dropping the result of `is_isomorphic(a, b)` at the end of a test, or that of a \
            helper which returns such an answer, is a `discarded-check`.",
    },
    GuessPage {
        guess: Guess::NamedLikeAnError,
        id: "named-like-an-error",
        assumes: "a word such as `err` or `FAILED` stands for a failure",
        explanation: "After `_, err := exec.LookPath(\"git\")`, a return under `err != nil` is a \
            `silent-skip`. A test with no check that prints `FAILED` in a branch or a handler was \
            meant to have one.",
    },
    GuessPage {
        guess: Guess::StandardMethod,
        id: "standard-method",
        assumes: "a member of an object of unknown type is the standard one of that name",
        explanation: "`x.length` is never negative, `x.then(…)` gives a promise, and `x.locator(…)` \
            gives an object whatever the page holds. A class of the project's own could mean \
            something else by these names.",
    },
    GuessPage {
        guess: Guess::ExpectedAsMessage,
        id: "expected-as-message",
        assumes: "a number in the place of the message was meant to be compared",
        explanation: "`assertTrue(count, 3)` passes for every count but zero.",
    },
    GuessPage {
        guess: Guess::MisspeltAssertion,
        id: "misspelt-assertion",
        assumes: "a name that is one slip away from a mock's assertion was meant to be it",
        explanation: "A mock accepts a call of any name, so `mailer.asssert_called()` checks nothing.",
    },
    GuessPage {
        guess: Guess::LastCallThrows,
        id: "last-call-throws",
        assumes: "the expected exception comes from the call, and not from a property after it",
        explanation: "Where an exception is expected, assertions of plain values after the last call \
            never run in a green test.",
    },
    GuessPage {
        guess: Guess::HelperByFolder,
        id: "helper-by-folder",
        assumes: "a file in a folder of tests is no part of the product",
        explanation: "`product-not-reached` follows helpers into other files of a folder such as \
            `tests`, unless the test's file is named after the helper's.",
    },
    GuessPage {
        guess: Guess::MatcherByName,
        id: "matcher-by-name",
        assumes: "an unknown check asks what the words of its name say",
        explanation: "Where no framework file describes `check.assertGreater(a, b)`, the gate takes it \
            for a bound, and so for weaker than an equality.",
    },
    GuessPage {
        guess: Guess::NamedForCi,
        id: "named-for-ci",
        assumes: "a flag such as `isCI` is set on a CI service",
        explanation: "A new skip under an imported `isCI` or `IS_CI` is one that keeps a test from \
            running on CI. One that reads the variable `CI` from the environment needs no guess.",
    },
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_guess_finds_its_own_page_under_the_name_that_settings_use() {
        for page in GUESSES {
            assert_eq!(page.guess.page().id, page.id);
            assert_eq!(serde_json::to_value(page.guess).unwrap(), page.id);
        }
    }
}
