//! Calls, with their several argument lists, blocks and infix forms.

use super::declarations::parameters;
use super::identifier;
use super::names::called;
use crate::concrete::Syntax;
use crate::languages::java::{closure, inline_closure};
use crate::tree::*;

/// All the argument lists of `f(a)(b) { … }` become one.
pub(super) fn call(node: Syntax) -> Kind {
    let mut callee = node.lower_field("function");
    let mut arguments = node.field("arguments").map(arguments).unwrap_or_default();
    let is_curried = node.field("function").is_some_and(|it| it.kind() == "call_expression");
    if is_curried && let Kind::Call(call) = &mut callee.kind {
        // What follows a title is evaluated by name, even in round brackets.
        let is_test = call.callee.last_name() == Some("test");
        if call.arguments.first().is_some_and(|first| is_test || is_title(&first.value)) {
            arguments = arguments.into_iter().flat_map(|it| titled_block(it.value)).collect();
            let tags = take_tags(&mut call.arguments[0].value);
            call.arguments.extend(tags);
        }
        call.arguments.append(&mut arguments);
        return callee.kind;
    }
    if matches!(callee.as_name(), Some("Try" | "Future")) {
        arguments = arguments.into_iter().map(|it| by_name(it.value).into()).collect();
    }
    if callee.as_name() == Some("assert")
        && let Some(claim) = arguments.first_mut()
    {
        plain_claim(&mut claim.value);
    }
    Kind::call(callee, arguments, CallStyle::Plain)
}

/// What `assert` is given is a condition, even in braces or with `===`.
fn plain_claim(claim: &mut Node) {
    inline_closure(claim);
    if let Kind::Call(call) = &mut claim.kind
        && let Kind::Member { object, name, .. } = &mut call.callee.kind
        && name == "==="
        && let Some(right) = call.arguments.pop()
    {
        claim.kind = Kind::operator(Operator::Equal, vec![std::mem::take(object), right.value]);
    }
}

pub(super) fn annotation(node: Syntax) -> Kind {
    let arguments = node.fields("arguments").flat_map(arguments).collect();
    Kind::call(node.lower_field("name"), arguments, CallStyle::Plain)
}

pub(super) fn arguments(list: Syntax) -> Vec<Argument> {
    let argument = |node: Syntax| match (node.kind(), node.field("left")) {
        ("assignment_expression", Some(label)) if label.kind() == "identifier" => {
            Argument::labelled(identifier(label), node.lower_field("right"))
        }
        _ => value(node).into(),
    };
    match list.kind() {
        "arguments" => list.children().map(argument).collect(),
        _ => vec![value(list).into()],
    }
}

/// A block given to a call becomes a closure, since the callee may take it by name.
fn value(node: Syntax) -> Node {
    let mut value = match (node.kind(), node.first()) {
        ("block" | "indented_block", Some(only))
            if only.kind() == "lambda_expression" && node.children().count() == 1 =>
        {
            only.lower()
        }
        ("block" | "indented_block", _) => closure(Vec::new(), node.lower_body(Some(node))),
        // Only an argument that is taken by name can usefully throw.
        ("throw_expression", _) => closure(Vec::new(), node.lower()),
        ("colon_argument", _) => match (node.fields("lambda_start").next(), node.children().last())
        {
            (Some(start), body) => closure(parameters(start), node.lower_body(body)),
            (None, body) => body.map(value).unwrap_or_default(),
        },
        _ => return node.lower(),
    };
    value.span = node.span();
    value
}

fn by_name(value: Node) -> Node {
    match value.kind {
        Kind::Function(_) => value,
        Kind::Name(_) | Kind::Member { .. } => closure(Vec::new(), called(value)),
        _ => closure(Vec::new(), value),
    }
}

/// The block that follows a title, unless it only says that it is still to be written.
fn titled_block(value: Node) -> Option<Argument> {
    let block = by_name(value);
    let is_pending = matches!(&block.kind, Kind::Function(it) if matches!(it.body.statements(), [only] if matches!(only.last_name(), Some("pending" | "todo"))));
    (!is_pending).then(|| block.into())
}

/// Turns the tags of `"title".only.tag(Slow)` into labelled arguments, and leaves the title.
fn take_tags(title: &mut Node) -> Vec<Argument> {
    let span = title.span;
    let tagged = match &mut title.kind {
        Kind::Call(call) => &mut call.callee.kind,
        other => other,
    };
    let Kind::Member { object, name, .. } = tagged else { return Vec::new() };
    if !matches!(name.as_str(), "only" | "ignore" | "fail" | "flaky" | "pending" | "tag") {
        return Vec::new();
    }
    let tag = Argument::labelled(name.clone(), Kind::Literal(Literal::Bool(true)).at(span));
    *title = std::mem::take(object);
    let mut tags = take_tags(title);
    tags.push(tag);
    tags
}

fn is_title(node: &Node) -> bool {
    match &node.kind {
        Kind::Literal(Literal::Text(_)) | Kind::Template { .. } => true,
        Kind::Member { object, .. } => is_title(object),
        Kind::Call(call) => is_title(&call.callee),
        Kind::Operator { operator: Operator::Add, operands } => operands.iter().any(is_title),
        _ => false,
    }
}

pub(super) fn postfix(node: Syntax) -> Kind {
    let name = node.children().last().map_or("", identifier);
    called(Kind::member(node.lower_first(), name).at(node.span())).kind
}

pub(super) fn infix(node: Syntax) -> Kind {
    let (Some(left), Some(word), Some(right)) =
        (node.field("left"), node.field("operator"), node.field("right"))
    else {
        return node.opaque();
    };
    if let Some(titled) = titled(left, word, right) {
        return titled;
    }
    match identifier(word) {
        "==" | "!=" | "<" | "<=" | ">" | ">=" | "&&" | "||" | "+" | "-" | "*" => node.binary(),
        "+=" | "-=" | "*=" | "/=" | "++=" | "--=" | ":+=" | "+:=" | "::=" | "|=" | "&=" | "^=" => {
            Kind::update(left.lower(), right.lower())
        }
        name => {
            let callee = Kind::member(left.lower(), name).at(left.span().to(word.span()));
            Kind::call(callee, vec![value(right).into()], CallStyle::Plain)
        }
    }
}

/// Reads a sentence that ends in a block, such as `"A list" should "grow" in { … }`, as a call of
/// its last word on its title and its block: `in("grow") { … }`.
fn titled(sentence: Syntax, word: Syntax, block: Syntax) -> Option<Kind> {
    let is_block = matches!(block.kind(), "block" | "indented_block" | "case_block");
    let mut name = identifier(word);
    let introduces_block = match name {
        "in" | "ignore" | "is" | ">>" | "!" => true,
        "should" | "must" | "can" | "when" | "which" | "that" | "-" => is_block,
        _ => false,
    };
    if !introduces_block {
        return None;
    }
    let mut title = sentence;
    loop {
        match (title.kind(), title.field_text("operator")) {
            ("infix_expression", "taggedAs") => title = title.field("left")?,
            ("infix_expression", "should" | "must" | "can") => {
                if title.field_text("left") == "ignore" {
                    name = "ignore";
                }
                title = title.field("right")?;
            }
            _ => break,
        }
    }
    let is_quoted = title.descendants().take(3).any(|it| it.kind().contains("string"));
    let is_named = is_block && name == "in";
    (is_quoted || is_named).then(|| {
        let block = titled_block(value(block));
// `>>` introduces a group as well as an example.
let mut is_titled = |it: &Node| matches!(&it.kind, Kind::Call(call) if matches!(call.callee.as_name(), Some(">>" | "in" | "should" | "!")));
if name == ">>" && block.as_ref().is_some_and(|it| it.value.any(&mut is_titled)) {
 name = "should";
}
let arguments = [title.lower().into()].into_iter().chain(block).collect();
        Kind::call(Kind::Name(name.into()).at(word.span()), arguments, CallStyle::Plain)
    })
}

/// In an `s2` string, each interpolation is a block whose title is the text before it on its line.
pub(super) fn examples(string: Syntax, parts: Vec<Node>) -> Kind {
    const LAYOUT: &[&str] = &["p", "br", "t", "bt", "end", "step", "action", "tag", "section"];
    let example = |(interpolation, mut part): (Syntax, Node)| {
        let end = interpolation.span().start;
        let before = &string.text()[..(end - string.span().start) as usize];
        let line = before.rsplit('\n').next().unwrap_or_default();
        let title = line.trim_start_matches('"').trim();
        if let Kind::Block { statements, .. } = &mut part.kind
            && statements.len() == 1
        {
            part = statements.remove(0);
        }
        if title.is_empty() || part.last_name().is_some_and(|name| LAYOUT.contains(&name)) {
            return part;
        }
        let span = Span { start: end - line.trim_start().len() as u32, end };
        let arguments = [Kind::text(title).at(span).into()].into_iter().chain(titled_block(part));
        let callee = Kind::Name("in".into()).at(span);
        Kind::call(callee, arguments.collect(), CallStyle::Plain).at(span.to(interpolation.span()))
    };
    Kind::block(string.children_of_kind("interpolation").zip(parts).map(example).collect())
}
