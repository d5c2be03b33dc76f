//! Everything that judges by reading. Nothing here runs the code of a repository.

pub(crate) mod batch;
pub(crate) mod gate;
pub(crate) mod mend;
pub(crate) mod scan;
pub(crate) mod source;
pub(crate) mod verify;
