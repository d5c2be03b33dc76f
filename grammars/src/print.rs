//! Prints a neutral tree as an outline, for people who write a front end.

use std::fmt::{self, Display, Formatter};

use crate::tree::*;

impl Display for Tree {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if let Some(malformed) = &self.malformed {
            writeln!(out, "malformed at byte {}: {}", malformed.span.start, malformed.reason)?;
        }
        self.statements.iter().try_for_each(|statement| outline(statement, 0, out))
    }
}

fn outline(node: &Node, depth: usize, out: &mut Formatter) -> fmt::Result {
    if node.is_nothing() {
        return Ok(());
    }
    writeln!(out, "{:indent$}{}", "", heading(&node.kind), indent = depth * 2)?;
    let mut result = Ok(());
    node.each_child(&mut |child| result = result.and_then(|()| outline(child, depth + 1, out)));
    result
}

fn heading(kind: &Kind) -> String {
    match kind {
        Kind::Template { text, .. } => format!("Template {text:?}"),
        Kind::Member { name, .. } => format!("Member {name}"),
        Kind::Call(call) => format!("Call {:?}{}", call.style, labels(&call.arguments)),
        Kind::Collection(items) => format!("Collection{}", labels(items)),
        Kind::Operator { operator, .. } => format!("Operator {operator:?}"),
        Kind::Binding(binding) if binding.declares => format!("Declare{}", names(&binding.targets)),
        Kind::Binding(binding) => format!("Assign{}", names(&binding.targets)),
        Kind::Block { yields: true, .. } => "Block yields".into(),
        Kind::Loop(each) => format!("Loop{}", names(&each.targets)),
        Kind::With { targets, .. } => format!("With{}", names(targets)),
        Kind::Function(function) => {
            let parameters: String = function.parameters.iter().map(|each| names(each)).collect();
            format!("Function {}({})", function.name, parameters.trim())
        }
        Kind::Class(class) => format!("Class {} {:?}", class.name, class.form),
        Kind::Literal(_) | Kind::Name(_) | Kind::Module(_) => format!("{kind:?}"),
        _ => format!("{kind:?}").chars().take_while(char::is_ascii_alphabetic).collect(),
    }
}

fn labels(arguments: &[Argument]) -> String {
    arguments.iter().flat_map(|each| &each.label).map(|label| format!(" {label}=")).collect()
}

fn names(targets: &[Target]) -> String {
    let name = |target: &Target| match target.declared_type.as_ref().and_then(Node::last_name) {
        Some(declared_type) => format!(" {}:{declared_type}", target.name),
        None => format!(" {}", target.name),
    };
    targets.iter().map(name).collect()
}
