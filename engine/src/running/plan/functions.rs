//! The functions of a source file that a test can call.

use anyhow::{Result, anyhow};
use goesred_grammars::{Kind, Node, Visibility};

use super::{Function, Planner};
use crate::input::files;

impl Planner<'_> {
    pub(super) fn functions(&self, path: &str) -> Result<Vec<Function>> {
        let bytes = self.store.read(path)?;
        let text = files::decode(&bytes);
        let mut starts = Vec::new();
        let gathered = self.analyser.with_tree(path, &text, |_, _, tree| {
            tree.statements.iter().for_each(|statement| gather(statement, "", "", &mut starts));
        });
        gathered.map_err(|reason| anyhow!(reason))?;
        let lines = goesred_grammars::Lines::of(&text);
        let mut functions: Vec<Function> = starts
            .into_iter()
            .map(|(name, start)| Function { name, line: lines.line(start) })
            .collect();
        functions.sort_by_key(|function| function.line);
        functions.dedup_by(|later, earlier| later.name == earlier.name);
        Ok(functions)
    }
}

/// Adds each function's name and offset. `given` is the name that `node` is assigned to.
fn gather(node: &Node, owner: &str, given: &str, found: &mut Vec<(String, u32)>) {
    match &node.kind {
        Kind::Function(function) => {
            let name = if function.name.is_empty() { given } else { &function.name };
            let is_hidden = name.starts_with(['_', '#'])
                || matches!(name, "" | "main" | "init" | "constructor")
                || function.modifiers.visibility == Visibility::Private;
            if !is_hidden && function.body.statements().iter().any(|it| !it.is_nothing()) {
                let name =
                    if owner.is_empty() { name.to_owned() } else { format!("{owner}.{name}") };
                found.push((name, node.span.start));
            }
        }
        Kind::Class(class) if !class.name.starts_with('_') => {
            class.body.iter().for_each(|member| gather(member, &class.name, "", found));
        }
        Kind::Binding(binding) => {
            let name = binding.targets.first().map_or("", |target| &target.name);
            gather(&binding.value, owner, name, found);
        }
        Kind::Store { place, value } => {
            gather(value, owner, place.last_name().unwrap_or_default(), found)
        }
        Kind::Collection(items) => {
            for item in items {
                gather(&item.value, owner, item.label.as_deref().unwrap_or_default(), found);
            }
        }
        Kind::Group(statements) => statements.iter().for_each(|it| gather(it, owner, "", found)),
        _ => {}
    }
}
