//! Cuts a file's tokens into its declarations, so that a parse error costs only one of them.

use super::tokens::{Token, after, inside, outermost, span_of, text_at};
use super::{File, fragment, macros, slots};
use crate::Refusal;
use crate::tree::*;

pub(super) fn declarations(file: &File, mut rest: &[Token]) -> Result<Vec<Node>, Refusal> {
    let mut nodes = Vec::new();
    while !rest.is_empty() {
        let length = if let Some(length) = macros::invocation_length(rest) {
            nodes.push(macros::invocation(file, &rest[..length])?);
            length
        } else if let Some(brace) = scope_brace(rest) {
            // A namespace leaves no trace, because any file may add to it or open it.
            nodes.extend(declarations(file, inside(rest, brace))?);
            after(rest, brace)
        } else {
            let length = declaration_length(rest);
            nodes.extend(declaration(file, &rest[..length])?);
            length
        };
        rest = &rest[length..];
    }
    Ok(nodes)
}

/// The brace of `namespace … {` or `extern "C" {`.
fn scope_brace(tokens: &[Token]) -> Option<usize> {
    let brace = match (tokens[0].text, text_at(tokens, 1)) {
        ("namespace", _) | ("inline", "namespace") => {
            outermost(tokens).find(|index| matches!(tokens[*index].text, "{" | ";"))?
        }
        ("extern", _) => 2,
        _ => return None,
    };
    (text_at(tokens, brace) == "{").then_some(brace)
}

/// A declaration ends at a semicolon, or with braces that nothing of its own follows.
fn declaration_length(tokens: &[Token]) -> usize {
    let mut has_parameters = false;
    for index in outermost(tokens) {
        let next = after(tokens, index);
        match tokens[index].text {
            ";" => return next,
            "(" => has_parameters = true,
            "{" if has_parameters
                && !matches!(text_at(tokens, next), ";" | "," | "{" | "(" | "catch") =>
            {
                return next;
            }
            _ => {}
        }
    }
    tokens.len()
}

fn declaration(file: &File, tokens: &[Token]) -> Result<Vec<Node>, Refusal> {
    if tokens.len() == 1 {
        return Ok(Vec::new());
    }
    let (mut nodes, has_error) = fragment::declaration(file, tokens)?;
    if let Some(Node { kind: Kind::Class(class), .. }) = nodes.first_mut() {
        class.attributes = slots::attributes(tokens);
    }
    let defines = |node: &Node| matches!(node.kind, Kind::Function(_) | Kind::Class(_));
    let is_class = |index| matches!(text_at(tokens, index), "class" | ":");
    if !has_error || (nodes.iter().any(defines) && outermost(tokens).any(is_class)) {
        return Ok(nodes);
    }
    Ok(function_by_shape(file, tokens)?.map_or(nodes, |function| vec![function]))
}

/// Reads `… name(…) … { … }` whose header the grammar may not understand.
fn function_by_shape(file: &File, tokens: &[Token]) -> Result<Option<Node>, Refusal> {
    let brace = outermost(tokens).filter(|index| tokens[*index].text == "{").last();
    let is_name = |index: &usize| {
        let is_qualifier = matches!(tokens[*index].text, "noexcept" | "throw" | "__attribute__");
        tokens[*index].is_word() && text_at(tokens, index + 1) == "(" && !is_qualifier
    };
    let names = || outermost(tokens).filter(is_name);
    let name = names().find(|index| !tokens[*index].is_macro()).or(names().last());
    let Some((name, brace)) = name.zip(brace) else { return Ok(None) };
    let function = Function {
        name: tokens[name].text.into(),
        name_span: tokens[name].span,
        parameters: macros::parameters(inside(tokens, name + 1)),
        body: fragment::body(file, inside(tokens, brace), span_of(&tokens[brace..]))?,
        ..Function::default()
    };
    let function = Kind::function(function).at(span_of(tokens));
    Ok(Some(match &tokens[..name] {
        [.., owner, separator] if separator.text == "::" && owner.is_word() => {
            let (name, form) = (owner.text.into(), ClassForm::Extension);
            Kind::class(Class { name, form, body: vec![function], ..Class::default() })
                .at(span_of(tokens))
        }
        _ => function,
    }))
}
