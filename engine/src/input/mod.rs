//! Where bytes come from, and how they are written back: folders, git, and plain formats.

pub(crate) mod atomic;
pub(crate) mod files;
pub(crate) mod git;
pub(crate) mod git_command;
pub(crate) mod processes;
pub(crate) mod scratch;

pub(crate) use goesred_rules::runs::yaml;
