//! Tells local variables from method calls, which Ruby writes alike.

use std::collections::HashSet;

use crate::concrete::Syntax;

/// What the scopes of one file decide, by the offset at which a node starts.
#[derive(Default)]
pub(super) struct Locals {
    variables: HashSet<u32>,
    loop_jumps: HashSet<u32>,
}

impl Locals {
    pub fn of(root: Syntax) -> Locals {
        let mut locals = Locals::default();
        locals.visit(root, &mut Vec::new(), false);
        locals
    }

    pub fn holds(&self, identifier: Syntax) -> bool {
        self.variables.contains(&identifier.span().start)
    }

    /// Whether a `next` continues a loop, as opposed to leaving a block.
    pub fn is_in_loop(&self, next: Syntax) -> bool {
        self.loop_jumps.contains(&next.span().start)
    }

    fn visit<'a>(&mut self, node: Syntax<'a>, scope: &mut Vec<&'a str>, in_loop: bool) {
        match node.kind() {
            "identifier" if scope.contains(&node.text()) => {
                self.variables.insert(node.span().start);
            }
            "method" | "singleton_method" | "class" | "module" | "singleton_class" => {
                self.visit_children(node, &mut Vec::new(), false);
            }
            "block" | "do_block" | "lambda" => {
                let outer = scope.len();
                scope.extend(["_1", "_2"]);
                self.visit_children(node, scope, false);
                scope.truncate(outer);
            }
            "while" | "until" | "for" => self.visit_children(node, scope, true),
            kind => {
                if kind == "next" && in_loop {
                    self.loop_jumps.insert(node.span().start);
                }
                self.visit_children(node, scope, in_loop);
            }
        }
    }

    fn visit_children<'a>(&mut self, node: Syntax<'a>, scope: &mut Vec<&'a str>, in_loop: bool) {
        for child in node.children() {
            if child.kind() == "identifier" && binds(node, child) && !scope.contains(&child.text())
            {
                scope.push(child.text());
            }
            self.visit(child, scope, in_loop);
        }
    }
}

fn binds(parent: Syntax, identifier: Syntax) -> bool {
    match parent.kind() {
        "assignment" | "operator_assignment" => identifier.role() == "left",
        "for" | "in_clause" | "match_pattern" | "test_pattern" => identifier.role() == "pattern",
        "optional_parameter" | "keyword_parameter" => identifier.role() == "name",
        "left_assignment_list" | "exception_variable" => true,
        kind => ["_parameter", "_parameters", "_pattern", "_assignment"]
            .iter()
            .any(|ending| kind.ends_with(ending)),
    }
}
