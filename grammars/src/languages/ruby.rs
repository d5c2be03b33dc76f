//! Ruby.

use super::FrontEnd;
use crate::concrete::Document;
use crate::parser::Grammar;
use crate::{Refusal, Source, Tree};

pub(crate) static FRONT_END: FrontEnd =
    FrontEnd { name: "ruby", extensions: &["rb"], lower: lower_file };

static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_ruby::LANGUAGE.into());

fn lower_file(source: Source) -> Result<Tree, Refusal> {
    let table = GRAMMAR.parse(source.text)?;
    Ok(Document::new(&table, source.text, &|node| node.opaque()).to_tree())
}
