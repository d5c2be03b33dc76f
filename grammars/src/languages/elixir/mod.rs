//! Elixir, in which nearly all syntax is a call.

mod forms;
mod modules;
mod patterns;

use super::FrontEnd;
use crate::concrete::{Document, Syntax};
use crate::escape::unescape;
use crate::parser::Grammar;
use crate::tree::*;
use crate::{Refusal, Source};
use modules::Aliases;

pub(crate) static FRONT_END: FrontEnd =
    FrontEnd { name: "elixir", extensions: &["ex", "exs"], lower: lower_file };

static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_elixir::LANGUAGE.into());

fn lower_file(source: Source) -> Result<Tree, Refusal> {
    let table = GRAMMAR.parse(source.text)?;
    let aliases = Aliases::of(Document::new(&table, source.text, &lower).root());
    let lower_with_aliases = |node: Syntax| match node.kind() {
        "alias" => Kind::Module(aliases.full_name(node.text())),
        _ => lower(node),
    };
    Ok(Document::new(&table, source.text, &lower_with_aliases).to_tree())
}

fn lower(node: Syntax) -> Kind {
    match node.kind() {
        "identifier" => node.name(),
        "nil" => Kind::Literal(Literal::Null),
        "boolean" => Kind::Literal(Literal::Bool(node.text() == "true")),
        "integer" | "float" => Kind::number(node.text()),
        "atom" => Kind::text(node.text().trim_start_matches(':')),
        "char" => Kind::Literal(Literal::Other),
        "string" | "charlist" | "quoted_atom" => string(node),
        // A sigil of the project's own, such as `~p`, runs its code.
        "sigil" if matches!(node.child("sigil_name").map_or("", Syntax::text), "s" | "S") => {
            string(node)
        }
        "sigil" => Kind::Opaque(vec![
            string(node).at(node.span()),
            Kind::Name("sigil".into()).at(node.span()),
        ]),
        "list" | "tuple" | "keywords" => Kind::Collection(items(node)),
        "map" => map(node),
        "block" | "body" => Kind::yielding(node.lower_children()),
        "access_call" => Kind::operator(Operator::Index, node.lower_children()),
        "dot" => member(node),
        "call" => forms::lower(node).unwrap_or_else(|| call(node)),
        "anonymous_function" => forms::anonymous_function(node),
        "unary_operator" => unary(node),
        "binary_operator" => binary(node),
        _ => node.opaque(),
    }
}

fn string(node: Syntax) -> Kind {
    let start = node.field("quoted_start").map_or(node.span().start, |quote| quote.span().end);
    let end = node.field("quoted_end").map_or(node.span().end, |quote| quote.span().start);
    let range =
        (start - node.span().start) as usize..end.saturating_sub(node.span().start) as usize;
    let text = unescape(node.text().get(range).unwrap_or_default());
    let parts = Vec::from_iter(node.children_of_kind("interpolation").map(Syntax::lower_first));
    if parts.is_empty() { Kind::text(text) } else { Kind::Template { text, parts } }
}

/// The name in `name: value`.
fn key(pair: Syntax<'_>) -> &str {
    pair.field_text("key").trim_end().trim_end_matches(':')
}

/// The items of a list or the arguments of a call, with its closing keywords as labelled ones.
fn items(node: Syntax) -> Vec<Argument> {
    let mut items = Vec::new();
    for child in node.children() {
        match child.kind() {
            "keywords" => items.extend(self::items(child)),
            "pair" => items.push(Argument::labelled(key(child), child.lower_field("value"))),
            // `[head | tail]` has any length.
            "binary_operator" if child.field_text("operator") == "|" => {
                items.push(
                    Kind::operator(Operator::Spread, vec![child.lower()]).at(child.span()).into(),
                );
            }
            _ => items.push(child.lower().into()),
        }
    }
    items
}

fn map(node: Syntax) -> Kind {
    let fields = node.child("map_content").map(items).unwrap_or_default();
    match node.child("struct") {
        Some(name) => Kind::call(name.lower_first(), fields, CallStyle::Construct),
        None => Kind::Collection(fields),
    }
}

fn member(dot: Syntax) -> Kind {
    let owner = match dot.field("left") {
        Some(erlang_module) if erlang_module.kind() == "atom" => {
            Kind::Module(erlang_module.text().into()).at(erlang_module.span())
        }
        _ => dot.lower_field("left"),
    };
    match dot.field("right") {
        Some(name) => Kind::member(owner, name.text()),
        // `callback.(1)`
        None => owner.kind,
    }
}

/// The arguments of a call as they are written, without its keywords.
fn positional(call: Syntax<'_>) -> impl Iterator<Item = Syntax<'_>> {
    let written = call.child("arguments").into_iter().flat_map(Syntax::children);
    written.filter(|argument| argument.kind() != "keywords")
}

/// The value of `name:` among a call's keywords.
fn keyword<'a>(call: Syntax<'a>, name: &str) -> Option<Syntax<'a>> {
    let mut pairs = call.child("arguments")?.child("keywords")?.children();
    pairs.find(|pair| key(*pair) == name)?.field("value")
}

fn call(node: Syntax) -> Kind {
    let callee = node.lower_field("target");
    let is_on_module = matches!(&callee.kind, Kind::Member { object, .. } if matches!(object.kind, Kind::Module(_)));
    // `user.name` reads a field.
    if !node.has("arguments") && !node.has("do_block") && !is_on_module {
        return callee.kind;
    }
    if node.has("do_block") || keyword(node, "do").is_some() {
        return Kind::call(callee, forms::arguments_with_block(node), CallStyle::Plain);
    }
    let arguments = match positional(node).next() {
        // `assert {:ok, user} = sign_up()` asks whether the pattern fits.
        Some(claim) if callee.as_name() == Some("assert") && patterns::can_fail(claim) => {
            let messages = positional(node).skip(1).map(|message| message.lower().into());
            [patterns::question(claim).at(claim.span()).into()]
                .into_iter()
                .chain(messages)
                .collect()
        }
        // The module is both the title and what is tested.
        Some(module) if callee.as_name() == Some("doctest") => {
            vec![module.lower().into(), Argument::labelled("of", module.lower())]
        }
        _ => node.child("arguments").map(items).unwrap_or_default(),
    };
    Kind::call(callee, arguments, CallStyle::Plain)
}

fn unary(node: Syntax) -> Kind {
    let Some(operand) = node.field("operand") else { return node.opaque() };
    match node.field_text("operator") {
        "@" => modules::attribute(operand),
        "!" | "not" => Kind::operator(Operator::Not, vec![operand.lower()]),
        "^" => operand.lower().kind,
        // `&check/1` names a function, and `&1` is a closure's argument.
        "&" if operand.field_text("operator") == "/" => match operand.field("left") {
            Some(name) if name.kind() == "call" => name.lower_field("target").kind,
            _ => operand.lower_field("left").kind,
        },
        "&" if operand.kind() == "integer" => Kind::Name("&".into()),
        "&" => {
            crate::languages::java::closure(vec![vec![Target::whole("&")]], operand.lower()).kind
        }
        _ => Kind::operator(Operator::Other, vec![operand.lower()]),
    }
}

fn binary(node: Syntax) -> Kind {
    let operands = || vec![node.lower_field("left"), node.lower_field("right")];
    match node.field_text("operator") {
        "=" => patterns::binding(node),
        "|>" => pipe(node),
        "=~" => Kind::operator(Operator::Test, operands()),
        "<>" => Kind::operator(Operator::Other, operands()),
        "=>" => Kind::Collection(operands().into_iter().map(Argument::from).collect()),
        symbol => Kind::operator(Operator::from_symbol(symbol), operands()),
    }
}

/// `value |> step(more)` is `step(value, more)`.
fn pipe(node: Syntax) -> Kind {
    let (value, step) = (node.lower_field("left"), node.lower_field("right"));
    match step.kind {
        Kind::Call(mut call) => {
            call.arguments.insert(0, value.into());
            Kind::Call(call)
        }
        Kind::Name(_) | Kind::Member { .. } => {
            Kind::call(step, vec![value.into()], CallStyle::Plain)
        }
        // `value |> case do … end`
        _ => Kind::Opaque(vec![value, step]),
    }
}
