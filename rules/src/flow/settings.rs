//! Reads the literal settings out of a configuration file that is written as code.

use goesred_grammars::{Kind, Literal, Node, Operator, Text, Tree};

use crate::model::{MERGED, Setting};

pub(crate) fn read(tree: &Tree) -> Vec<Setting> {
    let mut settings = Vec::new();
    tree.statements.iter().for_each(|statement| visit(statement, "", &mut settings));
    settings
}

fn visit(node: &Node, key: &str, settings: &mut Vec<Setting>) {
    const LONGEST_KEY: usize = 80;
    let mut add = |key: &str, value: &Node| {
        let values = strings(value);
        let among_others = if values.is_some() { Vec::new() } else { listed_strings(value) };
        settings.push(Setting { key: key.into(), values, among_others });
        visit(value, key, settings);
    };
    match &node.kind {
        _ if key.len() > LONGEST_KEY => {}
        Kind::Collection(items) => {
            for item in items {
                match &item.label {
                    Some(label) => {
                        add(format!("{key}.{label}").trim_start_matches('.'), &item.value)
                    }
                    None if item.value.as_text().is_some() => {}
                    None if matches!(
                        item.value.kind,
                        Kind::Operator { operator: Operator::Spread, .. }
                    ) =>
                    {
                        add(&format!("{key}{MERGED}"), &item.value);
                    }
                    None => add(&format!("{key}[]"), &item.value),
                }
            }
        }
        Kind::Binding(binding) if key.is_empty() && holds_strings(&binding.value) => {
            binding.targets.iter().for_each(|target| add(&target.name, &binding.value));
        }
        Kind::Store { place, .. } => add(MERGED, place),
        _ => node.each_child(&mut |child| visit(child, key, settings)),
    }
}

fn strings(node: &Node) -> Option<Vec<Text>> {
    match &node.kind {
        Kind::Literal(Literal::Text(text)) => Some(vec![text.clone()]),
        Kind::Literal(Literal::Bool(truth)) => Some(vec![truth.to_string().into()]),
        Kind::Collection(items) if items.iter().all(|item| item.label.is_none()) => {
            items.iter().map(|item| item.value.as_text().map(Text::from)).collect()
        }
        _ => None,
    }
}

fn holds_strings(node: &Node) -> bool {
    strings(node).is_some() || !listed_strings(node).is_empty()
}

fn listed_strings(node: &Node) -> Vec<Text> {
    let Kind::Collection(items) = &node.kind else { return Vec::new() };
    let unlabelled = items.iter().filter(|item| item.label.is_none());
    unlabelled.filter_map(|item| item.value.as_text().map(Text::from)).collect()
}
