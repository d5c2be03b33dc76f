//! Plain data, shared by every stage.

mod facts;
mod judgement;
pub(crate) mod paths;
mod project;
mod reference;
mod steps;
mod verdict;

pub use facts::*;
pub(crate) use judgement::*;
pub use project::*;
pub(crate) use reference::*;
pub use steps::*;
pub use verdict::*;
