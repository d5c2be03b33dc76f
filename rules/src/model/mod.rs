//! Plain data, shared by every stage.

mod facts;
mod flaw;
mod guess;
mod judgement;
pub(crate) mod paths;
mod project;
mod reference;
mod sites;
mod sources;
mod steps;
mod verdict;

pub use facts::*;
pub use flaw::*;
pub use guess::*;
pub use judgement::*;
pub use project::*;
pub(crate) use reference::*;
pub use sites::*;
pub use sources::*;
pub use steps::*;
pub use verdict::*;
