//! What goesred stores and users write: evidence, configuration, baselines and suppressions.

pub(crate) mod baseline;
pub(crate) mod catalogue;
pub(crate) mod compliance;
pub(crate) mod config;
pub(crate) mod document;
pub mod evidence;
pub(crate) mod fix;
pub(crate) mod folds;
pub(crate) mod identity;
pub(crate) mod inventory;
pub(crate) mod suppression;
