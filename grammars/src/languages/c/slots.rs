//! The `slots:` and `signals:` sections that Qt adds to a C++ class.

use super::tokens::{Token, inside, outermost, text_at};
use crate::tree::*;

/// How many tokens the label of a section takes, if the tokens start with one.
pub(super) fn label_length(tokens: &[Token]) -> Option<usize> {
    match [0, 1, 2].map(|at| text_at(tokens, at)) {
        ["public" | "protected" | "private" | "signals" | "Q_SIGNALS", ":", _] => Some(2),
        ["public" | "protected" | "private", "slots" | "Q_SLOTS", ":"] => Some(3),
        _ => None,
    }
}

/// An attribute `private_slot(name)` for each private slot of the class that `tokens` declare
/// which takes and gives nothing. The slot's body may be in another file.
pub(super) fn attributes(tokens: &[Token]) -> Vec<Node> {
    let Some(brace) = outermost(tokens).find(|at| tokens[*at].text == "{") else {
        return Vec::new();
    };
    let members = inside(tokens, brace);
    let (mut attributes, mut is_in_section) = (Vec::new(), false);
    for rest in outermost(members).map(|at| &members[at..]) {
        if let Some(length) = label_length(rest) {
            is_in_section = length == 3 && rest[0].text == "private";
        } else if let [result, name, open, next, ..] = rest
            && is_in_section
            && (result.text, open.text) == ("void", "(")
            && matches!(next.text, ")" | "void")
        {
            let callee = Kind::Name("private_slot".into()).at(name.span);
            let argument = Kind::text(name.text).at(name.span).into();
            attributes.push(Kind::call(callee, vec![argument], CallStyle::Plain).at(name.span));
        }
    }
    attributes
}
