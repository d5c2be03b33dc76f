//! The neutral tree of a whole file, with what is known of its damage.

use crate::concrete::Document;
use crate::malformed;
use crate::tree::{Node, Tree};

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
}
