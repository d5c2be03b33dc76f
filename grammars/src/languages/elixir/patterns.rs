//! Patterns, which bind names and can fail.

use crate::concrete::Syntax;
use crate::tree::*;

/// The names that a pattern binds.
pub(super) fn targets(pattern: Syntax) -> Vec<Target> {
    if pattern.kind() == "identifier" {
        return Vec::from_iter((pattern.text() != "_").then(|| Target::whole(pattern.text())));
    }
    let mut names = Vec::new();
    gather(pattern, &mut names);
    names
        .into_iter()
        .enumerate()
        .map(|(position, name)| Target::part(name, Part::Item(position)))
        .collect()
}

fn gather<'a>(pattern: Syntax<'a>, names: &mut Vec<&'a str>) {
    match (pattern.kind(), pattern.field_text("operator")) {
        ("identifier", _) if pattern.text() != "_" => names.push(pattern.text()),
        // A pinned variable and an attribute are read.
        ("unary_operator", "^" | "@") => {}
        // What follows is a guard, a default or a size.
        ("binary_operator", "when" | "\\\\" | "::" | "in") => {
            pattern.field("left").into_iter().for_each(|left| gather(left, names))
        }
        _ => pattern.children().for_each(|part| gather(part, names)),
    }
}

/// Whether a pattern fits any value.
pub(super) fn fits_all(pattern: Syntax) -> bool {
    match pattern.kind() {
        "arguments" => pattern.children().all(fits_all),
        kind => kind == "identifier",
    }
}

/// Whether `node` is `pattern = value`, with a pattern that some value does not fit.
pub(super) fn can_fail(node: Syntax) -> bool {
    node.kind() == "binary_operator"
        && node.field_text("operator") == "="
        && node.field("left").is_some_and(|pattern| !fits_all(pattern))
}

/// `pattern = value` as a statement, which raises where the pattern does not fit.
pub(super) fn binding(node: Syntax) -> Kind {
    let targets = node.field("left").map(targets).unwrap_or_default();
    let value = node.lower_field("right");
    if !can_fail(node) {
        return Kind::declare(targets, value);
    }
    let matched = Kind::Propagate(Box::new(value));
    if targets.is_empty() { matched } else { Kind::declare(targets, matched.at(node.span())) }
}

/// `pattern = value` as a yes-or-no question.
pub(super) fn question(node: Syntax) -> Kind {
    let Some(pattern) = node.field("left") else { return node.opaque() };
    let (targets, mut value) = (targets(pattern), node.lower_field("right"));
    if !targets.is_empty() {
        value = Kind::declare(targets, value).at(node.span());
    }
    Kind::operator(Operator::Test, vec![value, pattern.lower()])
}
