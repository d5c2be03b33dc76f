//! The neutral tree of a whole file, with what is known of its damage.

use crate::concrete::{Document, Token};
use crate::malformed;
use crate::tree::{Node, Span, Tree};

impl Document<'_> {
    /// Lowers the whole file.
    pub fn to_tree(&self) -> Tree {
        self.tree_of(self.root().lower_children())
    }

    /// The whole file, given its lowered statements.
    pub fn tree_of(&self, statements: Vec<Node>) -> Tree {
        Tree {
            statements,
            comments: self.table.comments.clone(),
            malformed: malformed::evidence(self),
            recovery: malformed::recovery(self),
            ..Tree::default()
        }
    }

    /// [`Tree::type_names`], for a language in which a type that is only named can run code.
    pub fn type_names(&self) -> Vec<Span> {
        type_names(self.root().descendants().filter_map(|node| node.as_token()))
    }
}

/// Picks out [`Tree::type_names`].
pub(crate) fn type_names<'a>(tokens: impl Iterator<Item = Token<'a>>) -> Vec<Span> {
    let (mut names, mut previous) = (Vec::new(), "");
    let mut follows_name = false;
    for token in tokens {
        if follows_name && token.text == ":" {
            names.pop();
        }
        follows_name = token.is_name
            && (token.is_type || token.text.starts_with(char::is_uppercase))
            && !matches!(previous, "." | "?." | "::" | "->" | "@");
        if follows_name {
            names.push(token.span);
        }
        previous = token.text;
    }
    names
}
