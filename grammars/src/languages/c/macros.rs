//! Definitions of macros, and their invocations outside any function.

use super::tokens::{
    Token, after, inside, pair_brackets, span_of, split_arguments, split_at, text_at,
};
use super::{File, fragment, outline};
use crate::Refusal;
use crate::tree::*;

/// Lowers an `#include` or a `#define`.
pub(super) fn directive(file: &File, line: &[Token], text: &str) -> Result<Option<Node>, Refusal> {
    let [keyword, name, rest @ ..] = line else { return Ok(None) };
    let span = span_of(line);
    if keyword.text == "undef" {
        return Ok(None);
    }
    if keyword.text != "define" {
        let path = span_of(&line[1..]).of(text).trim_matches(['"', '<', '>']);
        return Ok(Some(Kind::import_all(path, span).at(span)));
    }
    let mut rest = rest.to_vec();
    pair_brackets(&mut rest)?;
    let has_parameters =
        rest.first().is_some_and(|it| it.text == "(" && it.span.start == name.span.end);
    let body = &rest[if has_parameters { after(&rest, 0) } else { 0 }..];
    let definition = match body {
        [other] if !has_parameters && other.is_word() && other.text != name.text => {
            Kind::declare(vec![Target::whole(name.text)], word(other))
        }
        // Constants and flags vary with the build, so their values are not known.
        _ if !has_parameters && !body.windows(2).any(|it| it[0].is_word() && it[1].text == "(") => {
            return Ok(None);
        }
        _ => Kind::function(Function {
            name: name.text.into(),
            name_span: name.span,
            parameters: if has_parameters { parameters(inside(&rest, 0)) } else { Vec::new() },
            body: replacement(file, body, span)?,
            ..Function::default()
        }),
    };
    Ok(Some(definition.at(span)))
}

/// The `assert` that does nothing, where `assert.h` is certain to find `NDEBUG` defined.
pub(super) fn disabled_assert(file: &File, lines: &[&[Token]]) -> Option<Node> {
    let is_header = |line: &&[Token]| matches!(text_at(line, 2), "assert" | "cassert");
    let header = lines.iter().rposition(|it| text_at(it, 0) == "include" && is_header(it))?;
    let switch = lines[..header].iter().rfind(|line| text_at(line, 1) == "NDEBUG")?;
    let span = span_of(switch);
    let body = Kind::block(Vec::new()).at(span);
    let function = Function { name: "assert".into(), name_span: span, body, ..Function::default() };
    let is_certain = switch[0].text == "define" && file.conditionals.arm_at(span.start).is_none();
    is_certain.then(|| Kind::function(function).at(span))
}

/// A macro's replacement text as a function's body.
fn replacement(file: &File, tokens: &[Token], span: Span) -> Result<Node, Refusal> {
    let mut body = match invocation_length(tokens).filter(|_| !tokens.is_empty()) {
        Some(length) if length == tokens.len() && tokens.iter().any(|it| it.text == "#") => {
            Kind::block(vec![invocation(file, tokens)?]).at(span)
        }
        _ => fragment::body(file, tokens, span)?,
    };
    if let Kind::Block { yields, .. } = &mut body.kind {
        *yields = true;
    }
    Ok(body)
}

/// Each parameter's name is its last word.
pub(super) fn parameters(list: &[Token]) -> Vec<Vec<Target>> {
    let name = |parameter: &[Token]| {
        let name = parameter.iter().rfind(|token| token.is_word());
        vec![Target::whole(name.map_or("__VA_ARGS__", |name| name.text))]
    };
    let parameters = split_arguments(list).into_iter();
    parameters.filter(|it| !matches!(it, [only] if only.text == "void")).map(name).collect()
}

/// How many tokens a macro takes, if the tokens start with one that stands for a declaration.
pub(super) fn invocation_length(tokens: &[Token]) -> Option<usize> {
    let name = tokens.first().filter(|name| name.is_word())?;
    let has_arguments = text_at(tokens, 1) == "(";
    let end = if has_arguments { after(tokens, 1) } else { 1 };
    match tokens.get(end) {
        None => Some(end),
        Some(next) if has_arguments && next.text == "{" => Some(after(tokens, end)),
        Some(next) if next.text == ";" => Some(end + 1),
        Some(next) if next.starts_line && next.is_word() && !name.text.starts_with("__") => {
            // A result type may stand on a line of its own, before the function's name.
            let names_function = !next.is_macro() && matches!(text_at(tokens, end + 1), "(" | "::");
            (name.is_macro() && !names_function).then_some(end)
        }
        Some(_) => None,
    }
}

/// Lowers `NAME`, `NAME(…)` or `NAME(…) { … }`.
pub(super) fn invocation(file: &File, tokens: &[Token]) -> Result<Node, Refusal> {
    let mut arguments = Vec::new();
    if text_at(tokens, 1) == "(" {
        for written in split_arguments(inside(tokens, 1)).into_iter().flat_map(split_decorators) {
            arguments.push(argument(file, written)?);
        }
        let brace = after(tokens, 1);
        if text_at(tokens, brace) == "{" {
            let span = span_of(&tokens[brace..]);
            // A suite holds declarations, each of which must be parsed alone.
            let body = match tokens[0].text.ends_with("SUITE") {
                true => Kind::block(outline::declarations(file, inside(tokens, brace))?).at(span),
                false => fragment::body(file, inside(tokens, brace), span)?,
            };
            let closure = Function { name_span: span, body, ..Function::default() };
            arguments.push(Kind::function(closure).at(span).into());
        }
    }
    Ok(Kind::call(word(&tokens[0]), arguments, CallStyle::Macro).at(span_of(tokens)))
}

/// `"title" * a() * b()` and `*a()` attach decorators, each of which is an argument of its own.
fn split_decorators<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    if !text_at(tokens, 0).starts_with(['"', '*']) {
        return vec![tokens];
    }
    split_at(tokens, "*").into_iter().filter(|part| !part.is_empty()).collect()
}

fn argument(file: &File, tokens: &[Token]) -> Result<Argument, Refusal> {
    Ok(match tokens {
        // A name that is pasted into another may be a keyword, or start with a digit.
        [only] if !only.text.ends_with(['"', '\'']) => word(only).into(),
        [dot, label, equals, value @ ..] if dot.text == "." && equals.text == "=" => {
            Argument::labelled(label.text, fragment::expression(file, value)?)
        }
        _ => fragment::expression(file, tokens)?.into(),
    })
}

fn word(token: &Token) -> Node {
    Kind::Name(token.text.into()).at(token.span)
}
