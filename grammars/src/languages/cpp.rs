//! C++, which shares its lowering with C.

use super::FrontEnd;
use super::c::{Dialect, lower_file};
use crate::parser::Grammar;

pub(crate) static FRONT_END: FrontEnd = FrontEnd {
    name: "cpp",
    extensions: &["cc", "cpp", "cxx", "h", "hh", "hpp", "hxx"],
    lower: |source| lower_file(source, Dialect { grammar: &GRAMMAR, has_classes: true }),
};

static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_cpp::LANGUAGE.into());
