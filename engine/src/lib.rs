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

mod documents;
mod doors;
mod error;
mod input;
mod phrases;
mod report;
mod results;
mod running;
mod scanning;
mod secrets;

pub use documents::evidence::{self, Evidence};
#[doc(hidden)]
pub use doors::cli::main as command_line;
pub use error::Error;
pub use scanning::scan::{Options, scan};
