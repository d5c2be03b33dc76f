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
            dropped_names: self.dropped_names(),
            ..Tree::default()
        }
    }

    fn dropped_names(&self) -> Vec<Span> {
        let mut names = Vec::new();
        for node in self.root().descendants() {
            if !node.is_named()
                || node.was_lowered()
                || !matches!(node.kind(), "identifier" | "simple_identifier" | "constant" | "alias")
                || matches!(node.role(), "name" | "attribute" | "method")
            {
                continue;
            }
            let before = self.text.get(..node.span().start as usize).unwrap_or_default();
            let is_member =
                before.ends_with('.') && !before.ends_with("..") || before.ends_with("::");
            if !is_member {
                names.push(node.span());
            }
        }
        names
    }

    /// [`Tree::type_names`], for a language in which a type that is only named can run code.
    pub fn type_names(&self) -> Vec<Span> {
        type_names(self.root().descendants().filter_map(|node| node.as_token()))
    }
}

/// Picks out [`Tree::type_names`].
pub(crate) fn type_names<'a>(tokens: impl Iterator<Item = Token<'a>>) -> Vec<Span> {
    let (mut names, mut previous) = (Vec::new(), "");
    let (mut follows_name, mut is_a_case) = (false, false);
    for token in tokens {
        if follows_name && token.text == ":" && !is_a_case {
            names.pop();
        }
        follows_name = token.is_name
            && (token.is_type || token.text.starts_with(char::is_uppercase))
            && !matches!(previous, "." | "?." | "::" | "->" | "@");
        if follows_name {
            names.push(token.span);
        }
        is_a_case = previous == "case";
        previous = token.text;
    }
    names
}
