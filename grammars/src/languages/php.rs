//! Php.

use super::FrontEnd;
use crate::concrete::Document;
use crate::parser::Grammar;
use crate::{Refusal, Source, Tree};

pub(crate) static FRONT_END: FrontEnd =
    FrontEnd { name: "php", extensions: &["php"], lower: lower_file };

static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_php::LANGUAGE_PHP.into());

fn lower_file(source: Source) -> Result<Tree, Refusal> {
    let table = GRAMMAR.parse(source.text)?;
    Ok(Document::new(&table, source.text, &|node| node.opaque()).to_tree())
}
