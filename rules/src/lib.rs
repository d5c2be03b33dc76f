//! Finds each test as its own runner would, and decides whether it can fail.
//!
//! This crate is internal to goesred and makes no promise of stability. It does no IO:
//! [`analyse`] turns one file's text into [`FileFacts`], and [`Analysis`] asks a [`Project`] for
//! the facts of whichever files it needs.

mod analysis;
mod conduct;
mod ecosystems;
mod facts;
mod flow;
mod judge;
mod link;
mod naming;
mod paths;
mod project;
mod reference;
mod report;
mod rules;
mod settings;
mod vocabulary;

pub use analysis::Analysis;
pub use conduct::{Conduct, conduct};
pub use ecosystems::{is_configuration, test_script};
pub use facts::{Definition, FileFacts};
pub use flow::{analyse, variant};
pub use paths::{is_fixture, suggests_test_support};
pub use project::{File, Project};
pub use report::{Basis, FileClass, FileReport, Finding, Level, TestReport, Verdict};
pub use rules::{RULES, Rule};
pub use vocabulary::{Framework, Vocabulary};
