//! The calls that are the language's own syntax, and the blocks that calls are given.

use super::{items, keyword, modules, patterns, positional};
use crate::concrete::Syntax;
use crate::tree::*;

/// Nothing for an ordinary call.
pub(super) fn lower(call: Syntax) -> Option<Kind> {
    let first = || positional(call).next().map(Syntax::lower).unwrap_or_default();
    let has_block = call.has("do_block") || keyword(call, "do").is_some();
    Some(match call.field_text("target") {
        "defmodule" => modules::module(call),
        "def" | "defp" | "defmacro" | "defmacrop" => Kind::function(function(call)?),
        "import"
            if call
                .child("arguments")
                .and_then(Syntax::first)
                .is_some_and(|module| module.text() == "Kernel") =>
        {
            names_left_out(call)
        }
        "import" | "use" => Kind::ImportAll(Box::new(first())),
        "alias" | "require" | "defstruct" => Kind::Nothing,
        "if" if has_block => Kind::branch(first(), block(call), section(call, "else")),
        "unless" if has_block => Kind::branch(first(), section(call, "else"), block(call)),
        "case" if has_block => case(first(), call),
        "cond" => {
            let arms = clauses(call.child("do_block"))
                .map(|clause| (clause.lower_field("left"), clause.lower_field("right")));
            Kind::switch(Node::default(), arms)
        }
        "receive" => receive(call),
        "for" if has_block => comprehension(call),
        "with" if has_block => with(call),
        "try" => attempt(call, block(call)),
        "quote" => Kind::Opaque(vec![block(call)]),
        "raise" | "reraise" => Kind::Throw(Box::new(first())),
        _ => return None,
    })
}

/// After `import Kernel, except: [match?: 2]`, that name is another module's.
fn names_left_out(import: Syntax) -> Kind {
    let lists = import.descendants().filter(|part| part.kind() == "list");
    let keywords = lists.flat_map(Syntax::descendants).filter(|part| part.kind() == "keyword");
    let targets = keywords.map(|name| Target::whole(name.text().trim_end().trim_end_matches(':')));
    Kind::declare(targets.collect(), Kind::Opaque(Vec::new()).at(import.span()))
}

pub(super) fn is_title(node: &Node) -> bool {
    node.as_text().is_some() || matches!(node.kind, Kind::Template { .. })
}

/// Those of a call's `do` block, in either of its spellings.
pub(super) fn statements(call: Syntax) -> Vec<Node> {
    let written = call.child("do_block").into_iter().flat_map(Syntax::children);
    let written =
        written.filter(|child| !child.kind().ends_with("_block")).chain(keyword(call, "do"));
    let mut statements =
        Vec::from_iter(written.map(Syntax::lower).filter(|statement| !statement.is_nothing()));
    modules::apply_tags(&mut statements);
    statements
}

fn block(call: Syntax) -> Node {
    Kind::yielding(statements(call)).at(call.child("do_block").unwrap_or(call).span())
}

/// The `else` or `after` part of a call's block.
fn section(call: Syntax, name: &str) -> Node {
    match call.child("do_block").and_then(|block| block.child(&format!("{name}_block"))) {
        Some(part) => Kind::yielding(part.lower_children()).at(part.span()),
        None => keyword(call, name).map(Syntax::lower).unwrap_or_default(),
    }
}

/// The block of a function, with its handlers. A parse error in it costs that function alone.
fn body(call: Syntax, yields: bool) -> Node {
    let span = call.child("do_block").unwrap_or(call).span();
    let has_handlers = call
        .child("do_block")
        .is_some_and(|block| block.children().any(|part| part.kind().ends_with("_block")));
    let mut statements =
        if has_handlers { vec![attempt(call, block(call)).at(span)] } else { statements(call) };
    if call.has_error() {
        statements.insert(0, Kind::Unreadable(Vec::new()).at(span));
    }
    Kind::Block { statements, yields }.at(span)
}

fn function(definition: Syntax) -> Option<Function> {
    let mut head = positional(definition).next()?;
    if head.field_text("operator") == "when" {
        head = head.field("left")?;
    }
    let name = head.field("target").unwrap_or(head);
    Some(Function {
        name: name.text().into(),
        name_span: name.span(),
        parameters: positional(head).map(patterns::targets).collect(),
        body: body(definition, true),
        ..Function::default()
    })
}

/// A call's arguments, and then its block as a closure.
///
/// In `test "title", %{conn: conn} do` and `setup context do`, the pattern is the block's parameter.
/// Nobody reads the value of a block that has a title.
pub(super) fn arguments_with_block(call: Syntax) -> Vec<Argument> {
    let is_named = |first: Syntax| {
        matches!(first.kind(), "string" | "sigil") || call.field_text("target") == "test"
    };
    let has_title = positional(call).next().is_some_and(is_named);
    let takes_pattern = has_title || call.field_text("target").starts_with("setup");
    let (mut arguments, mut parameters) = (Vec::<Argument>::new(), Vec::new());
    for (position, written) in positional(call).enumerate() {
        let is_pattern =
            matches!(written.kind(), "identifier" | "map") || written.field_text("operator") == "=";
        if takes_pattern && is_pattern && position >= usize::from(has_title) {
            parameters.push(patterns::targets(written));
        } else {
            arguments.push(written.lower().into());
        }
    }
    if let Some(keywords) = call
        .child("arguments")
        .and_then(|all| all.child("keywords"))
        .filter(|_| call.has("do_block"))
    {
        arguments.extend(items(keywords));
    }
    let body = body(call, !has_title);
    let span = body.span;
    arguments.push(
        Kind::function(Function { name_span: span, parameters, body, ..Function::default() })
            .at(span)
            .into(),
    );
    arguments
}

fn clauses(block: Option<Syntax<'_>>) -> impl Iterator<Item = Syntax<'_>> {
    block.into_iter().flat_map(|block| block.children_of_kind("stab_clause"))
}

/// `pattern -> body`, as the binding of its names and that body.
fn arm(clause: Syntax) -> (Node, Node) {
    let targets = clause.field("left").map(patterns::targets).unwrap_or_default();
    let value = Kind::Opaque(Vec::new()).at(clause.span());
    (Kind::declare(targets, value).at(clause.span()), clause.lower_field("right"))
}

/// A `case` raises unless some clause fits.
fn case(subject: Node, call: Syntax) -> Kind {
    let clauses = || clauses(call.child("do_block"));
    let is_total = clauses().any(|clause| clause.field("left").is_some_and(patterns::fits_all));
    let span = subject.span;
    let subject = if is_total || subject.is_nothing() {
        subject
    } else {
        Kind::Propagate(Box::new(subject)).at(span)
    };
    Kind::switch(subject, clauses().map(arm))
}

/// With no `after`, a `receive` waits until the runner's deadline for a message that never comes.
fn receive(call: Syntax) -> Kind {
    let block = call.child("do_block");
    let after = block.and_then(|block| block.child("after_block"));
    let mut message = Kind::Opaque(Vec::new()).at(call.span());
    if after.is_none() {
        message = Kind::Propagate(Box::new(message)).at(call.span());
    }
    Kind::switch(message, clauses(block).chain(clauses(after)).map(arm))
}

pub(super) fn anonymous_function(node: Syntax) -> Kind {
    let (parameters, body) = match &Vec::from_iter(clauses(Some(node)))[..] {
        [only] => {
            let head = only.field("left").map(|head| head.field("left").unwrap_or(head));
            (
                head.into_iter().flat_map(Syntax::children).map(patterns::targets).collect(),
                only.lower_field("right"),
            )
        }
        several => {
            let arms = Kind::switch(Node::default(), several.iter().copied().map(arm));
            (Vec::new(), Kind::yielding(vec![arms.at(node.span())]).at(node.span()))
        }
    };
    Kind::function(Function { name_span: node.span(), parameters, body, ..Function::default() })
}

/// `for item <- items, condition do`, as a loop or a branch for each part.
fn comprehension(call: Syntax) -> Kind {
    let mut inner = block(call);
    for part in Vec::from_iter(positional(call)).into_iter().rev() {
        inner = match part.field("left").filter(|_| part.field_text("operator") == "<-") {
            Some(pattern) => {
                Kind::for_each(patterns::targets(pattern), part.lower_field("right"), inner)
            }
            None => Kind::branch(part.lower(), inner, Node::default()),
        }
        .at(call.span());
    }
    inner.kind
}

/// Each step of a `with` may end it, and leave its value to `else`.
fn with(call: Syntax) -> Kind {
    let step =
        |part: Syntax| match part.field("left").filter(|_| part.field_text("operator") == "<-") {
            Some(pattern) => {
                let value = Kind::Opaque(vec![part.lower_field("right")]).at(part.span());
                Kind::declare(patterns::targets(pattern), value).at(part.span())
            }
            None => part.lower(),
        };
    let steps = Kind::Opaque(positional(call).map(step).collect()).at(call.span());
    let otherwise =
        clauses(call.child("do_block").and_then(|block| block.child("else_block"))).map(arm);
    Kind::switch(steps, [(Node::default(), block(call))].into_iter().chain(otherwise))
}

fn attempt(call: Syntax, body: Node) -> Kind {
    let part = |kind: &str| call.child("do_block").and_then(|block| block.child(kind));
    let mut handlers = Vec::new();
    for clause in clauses(part("rescue_block")) {
        // `error`, `error in KeyError` or `KeyError`.
        let caught = clause.field("left").into_iter().flat_map(Syntax::descendants);
        let types = caught.filter(|name| name.kind() == "alias");
        let types = types.map(|name| {
            Kind::Name(name.text().rsplit('.').next().unwrap_or_default().into()).at(name.span())
        });
        handlers.push(handler(clause, types.collect()));
    }
    for clause in clauses(part("catch_block")) {
        // Only `kind, reason` takes errors as well as thrown values and exits.
        let takes_all = clause
            .field("left")
            .is_some_and(|head| head.children().count() == 2 && patterns::fits_all(head));
        let types = (!takes_all).then(|| Kind::Name("throw".into()).at(clause.span()));
        handlers.push(handler(clause, Vec::from_iter(types)));
    }
    let otherwise = part("else_block")
        .map(|part| Kind::switch(Node::default(), clauses(Some(part)).map(arm)).at(part.span()));
    Kind::Try(Box::new(Try {
        body,
        handlers,
        otherwise: otherwise.unwrap_or_default(),
        finally: section(call, "after"),
    }))
}

/// A handler's value is that of its `try`, and may be checked. One that gives `:ok` or `nil` says nothing.
fn handler(clause: Syntax, types: Vec<Node>) -> Handler {
    let binding = clause.field("left").map(patterns::targets).and_then(|mut names| names.pop());
    let mut body = clause.lower_field("right");
    if let Kind::Block { statements, .. } = &mut body.kind
        && let Some(last) = statements.last_mut()
        && matches!(last.kind, Kind::Name(_) | Kind::Literal(Literal::Bool(_)))
    {
        *last = Kind::Opaque(vec![std::mem::take(last)]).at(clause.span());
    }
    Handler { types, binding: binding.map(|target| target.name), body, span: clause.span() }
}
