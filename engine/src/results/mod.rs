//! Runners' reports, and which declared test each of their cases belongs to. Nothing here runs code.
//!
//! [`load`] and [`Report::read`] read reports. [`Matched::of`] sets them beside a scan's files,
//! and gives a [`Sighting`] of each test. How each runner spells a test is in its language's `tooling.toml`.

mod case;
mod formats;
mod key;
mod loading;
mod matcher;
mod sighting;
mod spelling;

pub(crate) use case::{Case, Outcome, Report};
pub(crate) use loading::load;
pub(crate) use sighting::{Matched, Sighting, positions_by_test};
pub(crate) use spelling::Spelling;
