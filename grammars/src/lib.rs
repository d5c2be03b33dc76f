//! Turns source text into one small syntax tree that is the same for every language.
//!
//! This crate is internal to goesred and makes no promise of stability. It knows nothing of test
//! frameworks, and no tree-sitter type leaves it.

mod arena;
mod build;
mod concrete;
mod dense;
mod escape;
mod language;
mod languages;
mod lines;
mod malformed;
pub mod mutation;
mod parser;
mod print;
mod tree;
mod walk;
mod whole;

pub use arena::parse_in_arena;
pub use language::Language;
pub use lines::Lines;
pub use parser::{MAX_NESTING, Refusal};
pub use tree::*;

/// One file to lower.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// The file's path. Only its extension matters: it picks a dialect such as TSX.
    pub path: &'a str,
    /// The file's text.
    pub text: &'a str,
    /// The text of macro definitions from other files that this one may invoke.
    pub outside_macros: &'a str,
}

/// Lowers a file into the neutral tree.
///
/// A grammar's scanner can abort the process on hostile input, so a caller that must survive
/// anything runs this in a process of its own.
pub fn lower(language: Language, source: Source) -> Result<Tree, Refusal> {
    (language.front_end().lower)(source)
}
