//! Answers one question about every test in a repository: if the code broke, would it go red?
//!
//! [`scan`] reads the repository's bytes, never runs them, and returns the same [`Evidence`] that
//! `goesred scan --format json` prints.
//!
//! ```
//! use goesred::evidence::Verdict;
//!
//! let repository = tempfile::tempdir()?;
//! std::fs::write(repository.path().join("test_cart.py"), "def test_total():\n    assert True\n")?;
//!
//! let evidence = goesred::scan(&[repository.path()], &goesred::Options::default())?;
//!
//! let test = &evidence.files[0].tests[0];
//! assert_eq!(test.verdict, Verdict::Hollow);
//! assert_eq!(test.findings[0].rule, "constant-assertion");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod agents;
mod atomic;
mod audit;
mod baseline;
mod batch;
mod bench;
mod catalogue;
mod cli;
mod compliance;
mod config;
mod document;
mod error;
pub mod evidence;
mod files;
mod gate;
mod git;
mod git_command;
mod identity;
mod inventory;
mod lsp;
mod plan;
mod probe;
mod report;
mod sandbox;
mod scan;
mod setup;
mod source;
mod suggestion;
mod suppression;
mod verify;
mod yaml;

#[doc(hidden)]
pub use cli::main as command_line;
pub use error::Error;
pub use evidence::Evidence;
pub use scan::{Options, scan};
