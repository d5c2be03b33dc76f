//! Everything that runs the code of a repository, always confined.

pub(crate) mod audit;
pub(crate) mod plan;
pub(crate) mod probe;
pub(crate) mod sandbox;
