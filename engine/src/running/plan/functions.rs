//! The functions of a source file that a test can call.

use anyhow::{Context, Result, anyhow};
use goesred_grammars::{Kind, Language, Node, Source, Visibility};

use super::{Function, Planner, on_deep_stack};
use crate::input::files;

impl Planner<'_> {
    pub(super) fn functions(&self, path: &str) -> Result<Vec<Function>> {
        let language = Language::of_path(path).context("it is not source code")?;
        let bytes = self.store.read(path)?;
        let text = files::decode(&bytes);
        let source = Source { path, text: &text, outside_macros: "" };
        // A worker goes first, since a grammar can abort the process that it runs in.
        self.analyser.analyse(language, source, blake3::hash(&bytes)).map_err(|it| anyhow!(it))?;
        let starts = on_deep_stack(|| -> Result<_> {
            let mut starts = Vec::new();
            let tree = goesred_grammars::lower(language, source)?;
            tree.statements.iter().for_each(|statement| gather(statement, "", "", &mut starts));
            Ok(starts)
        })?;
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
