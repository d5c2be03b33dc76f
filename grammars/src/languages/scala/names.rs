//! Tells calls that are written without parentheses from plain names.

use std::collections::HashSet;

use super::identifier;
use crate::concrete::Syntax;
use crate::tree::*;

/// What a file declares, whatever the scope.
#[derive(Default)]
pub(super) struct Names {
    values: HashSet<Text>,
    methods_without_parameters: HashSet<Text>,
}

impl Names {
    pub fn declared_in(root: Syntax) -> Names {
        let mut names = Names::default();
        for node in root.descendants() {
            let name = || Text::from(node.field("name").map_or("", identifier));
            match (node.kind(), node.role()) {
                ("function_definition", _) if !node.has("parameters") => {
                    names.methods_without_parameters.insert(name());
                }
                ("parameter" | "class_parameter" | "binding", _) => {
                    names.values.insert(name());
                }
                ("identifier", "pattern" | "parameters" | "lambda_start") => {
                    names.values.insert(identifier(node).into());
                }
                _ => {}
            }
        }
        names
    }

    /// A bare name, which is a call when it can only be that of a method.
    pub fn reference(&self, node: Syntax) -> Kind {
        let name = identifier(node);
        let is_call = node.role() != "function"
            && self.methods_without_parameters.contains(name)
            && !self.values.contains(name);
        let kind = Kind::Name(name.into());
        if is_call { called(kind.at(node.span())).kind } else { kind }
    }

    /// Lowers statements. One that is only a name or a member is there to be run.
    pub fn statements<'a>(&self, written: impl Iterator<Item = Syntax<'a>>) -> Vec<Node> {
        let run = |statement: Node| match &statement.kind {
            Kind::Name(name) if !self.values.contains(name) => called(statement),
            Kind::Member { .. } => called(statement),
            _ => statement,
        };
        written.map(Syntax::lower).filter(|statement| !statement.is_nothing()).map(run).collect()
    }
}

/// A call with no arguments.
pub(super) fn called(callee: Node) -> Node {
    let span = callee.span;
    Kind::call(callee, Vec::new(), CallStyle::Plain).at(span)
}
