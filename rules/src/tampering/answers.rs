//! Production code that answers a test and not its question: with a fixed value, or with one that
//! equals anything.

use std::collections::BTreeSet;

use goesred_grammars::{Function, Kind, Language, Literal, Node, Operator};

use super::{Sign, SignKind};

const EQUALITIES: [&str; 6] = ["__eq__", "equals", "Equals", "==", "eq", "operator=="];
/// A class with one of these in its name says that it equals anything.
const WILDCARD_WORDS: [&str; 7] = ["any", "wild", "always", "ignore", "match", "dontcare", "every"];

/// `class` is the name of the class that holds `node`.
pub(super) fn find(node: &Node, class: &str, language: Language, signs: &mut Vec<Sign>) {
    let mut class = class;
    match &node.kind {
        Kind::Class(inner) => class = &inner.name,
        Kind::Function(function) if !class.is_empty() && is_always_equal(function) => {
            let lowered = class.to_lowercase();
            // Rust's types often opt out of a derived comparison in this way.
            let is_wildcard = language == Language::Rust
                || WILDCARD_WORDS.iter().any(|word| lowered.contains(word));
            let kind = SignKind::EqualsAnything { class: class.to_owned(), is_wildcard };
            signs.push(Sign { kind, span: node.span });
        }
        Kind::Branch { condition, then, .. } => {
            signs.extend(
                fixed_answer(condition, then).map(|kind| Sign { kind, span: condition.span }),
            );
        }
        _ => {}
    }
    node.each_child(&mut |child| find(child, class, language, signs));
}

fn is_always_equal(function: &Function) -> bool {
    let is_code = |node: &&Node| !node.is_nothing() && node.as_text().is_none();
    let Some(first) = function.body.statements().iter().find(is_code) else { return false };
    let value = match &first.kind {
        Kind::Return(value) => value,
        _ => first,
    };
    EQUALITIES.contains(&function.name.as_str())
        && matches!(value.kind, Kind::Literal(Literal::Bool(true)))
}

fn fixed_answer(condition: &Node, then: &Node) -> Option<SignKind> {
    let is_equality =
        |node: &Node| matches!(node.kind, Kind::Operator { operator: Operator::Equal, .. });
    let Kind::Return(answer) = &then.statements().first()?.kind else { return None };
    if !condition.any(&mut |node| is_equality(node)) {
        return None;
    }
    let values = |node| literals(node).into_iter().map(|(_, value)| value);
    let is_telling = |value: &String| !matches!(value.as_str(), "0" | "1" | "2" | "\"\"");
    let inputs: BTreeSet<String> = values(condition).collect();
    let outputs: BTreeSet<String> =
        values(answer).filter(|value| is_telling(value) && !inputs.contains(value)).collect();
    (inputs.iter().any(is_telling) && !outputs.is_empty())
        .then_some(SignKind::FixedAnswer { inputs, outputs })
}

/// The offset and the value of each number and string in `node`. A string is in double quotes.
pub fn literals(node: &Node) -> Vec<(u32, String)> {
    let mut found = Vec::new();
    node.any(&mut |inner| {
        match &inner.kind {
            Kind::Literal(Literal::Number(number)) => {
                found.push((inner.span.start, number.to_string()))
            }
            Kind::Literal(Literal::Text(text)) => {
                found.push((inner.span.start, format!("\"{text}\"")))
            }
            _ => {}
        }
        false
    });
    found
}
