//! Renders evidence for people and for other programs. A report reads nothing but the evidence.

pub(crate) mod advice;
mod causes;
pub(crate) mod digest;
mod escape;
pub(crate) mod fleet;
pub(crate) mod forges;
pub(crate) mod lead;
pub(crate) mod markdown;
pub(crate) mod page;
pub(crate) mod protection;
pub(crate) mod rows;
pub(crate) mod runs;
pub(crate) mod sarif;
pub(crate) mod statistics;
pub(crate) mod summary;
pub(crate) mod text;
pub(crate) mod why;

pub(crate) use escape::{markdown_code, printable, printable_within_line};

pub(crate) use crate::documents::document::json_line;
