//! The ways in: the command line, an editor, a coding agent, and what `init` writes for them.

pub(crate) mod agents;
pub(crate) mod bench;
pub(crate) mod cli;
pub(crate) mod lsp;
pub(crate) mod setup;
