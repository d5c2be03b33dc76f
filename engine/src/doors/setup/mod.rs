//! The text of each settings file once goesred is set up in it.
//!
//! Each function takes the file's present text, which is empty if there is none, and gives nothing
//! if goesred is there already. It changes nothing that goesred did not write.

mod hooks;
mod husky;
mod pipelines;

pub(crate) use hooks::agent;
pub(crate) use husky::husky;
pub(crate) use pipelines::{PLACEHOLDER, github, gitlab, pre_commit};
