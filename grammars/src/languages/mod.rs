//! One front end a language.

use crate::{Refusal, Source, Tree};

pub(crate) mod bats;
pub(crate) mod c;
pub(crate) mod cpp;
pub(crate) mod csharp;
pub(crate) mod dart;
pub(crate) mod elixir;
pub(crate) mod go;
pub(crate) mod java;
pub(crate) mod javascript;
pub(crate) mod kotlin;
pub(crate) mod php;
pub(crate) mod python;
pub(crate) mod ruby;
pub(crate) mod rust;
pub(crate) mod scala;
pub(crate) mod swift;

/// What a language brings to this crate.
pub(crate) struct FrontEnd {
    pub name: &'static str,
    pub extensions: &'static [&'static str],
    pub lower: fn(Source) -> Result<Tree, Refusal>,
}
