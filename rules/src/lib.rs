//! Finds each test as its own runner would, and decides whether it can fail.
//!
//! This crate is internal to goesred and makes no promise of stability. It does no IO:
//! [`analyse`] turns one file's text into [`FileFacts`], and [`Analysis`] asks a [`Project`] for
//! the facts of whichever files it needs.

mod analysis;
mod collect;
mod compare;
mod conduct;
mod ecosystems;
mod flow;
mod guesses;
mod judge;
pub mod mend;
mod model;
mod resolve;
mod rules;
pub mod runs;
pub mod tampering;
mod vocabulary;

pub use analysis::{Analysis, FileReport, Inputs, Ledger, PANIC, Rejudged, TestReport};
pub use compare::{
    Compared, Comparer, Expectation, Expected, Inherits, Shift, ShiftKind, Shifts, Version,
};
pub use conduct::{Conduct, conduct};
pub use ecosystems::{is_configuration, needs_build_option, package_runner, test_script};
pub use flow::{analyse, variant};
pub use guesses::folders::{is_fixture, suggests_test_support};
pub use model::{
    Basis, CheckReport, Definition, Depth, Fate, File, FileClass, FileFacts, GUESSES, Grade,
    Grounds, Guess, GuessPage, Judgement, Level, Place, Project, Provenance, Reach, Verdict, Way,
};
pub use model::{Digest, digest_of, steps_taken};
pub use resolve::FileRole;
pub use rules::{Finding, RULES, Rule};
pub use vocabulary::{Framework, Vocabulary};
