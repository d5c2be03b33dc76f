//! Statements, whose failure ends the test.

use super::conditions::{call, is_negated, is_question, status};
use crate::concrete::Syntax;
use crate::tree::*;

/// Commands that set a test up, and whose failure says nothing of the code under test.
const PLUMBING: &[&str] = &[
    ":",
    "bats_require_minimum_version",
    "cd",
    "chmod",
    "cp",
    "echo",
    "false",
    "ln",
    "mkdir",
    "mv",
    "popd",
    "printf",
    "pushd",
    "rm",
    "set",
    "shift",
    "skip",
    "sleep",
    "touch",
    "trap",
    "true",
];

/// The status of a function is that of its last statement, whatever form that has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Position {
    Inner,
    Last,
}

/// `position` is that of the last one.
pub(super) fn statements<'a>(
    written: impl Iterator<Item = Syntax<'a>>,
    position: Position,
) -> Vec<Node> {
    let mut written = written.peekable();
    let mut lowered = Vec::new();
    while let Some(node) = written.next() {
        lowered.push(statement(
            node,
            if written.peek().is_none() { position } else { Position::Inner },
        ));
    }
    lowered
}

fn block<'a>(written: impl Iterator<Item = Syntax<'a>>, position: Position, span: Span) -> Node {
    Kind::block(statements(written, position)).at(span)
}

fn statement(node: Syntax, position: Position) -> Node {
    let span = node.span();
    let kind = match node.kind() {
        "command" => command(node),
        "test_command" => Kind::Assert(Box::new(status(node))),
        "compound_statement" if node.has("((") => Kind::Assert(Box::new(status(node))),
        "compound_statement" | "do_group" => return block(node.children(), position, span),
        // An `exit` or a `return` inside ends only the subshell.
        "subshell" => Kind::Opaque(statements(node.children(), Position::Last)),
        _ if is_negated(node) && position == Position::Last => Kind::Assert(Box::new(status(node))),
        // Anywhere else, `!` keeps a failure from ending the test. `! rm file` means just that.
        _ if is_negated(node) && is_question(node) => {
            Kind::operator(Operator::Test, vec![status(node)])
        }
        _ if is_negated(node) => Kind::Opaque(vec![status(node)]),
        "pipeline" => {
            let mut stages = Vec::from_iter(node.children());
            let last = stages.pop().map(|last| statement(last, position));
            let input = Kind::Opaque(stages.into_iter().map(status).collect()).at(span);
            Kind::Group([input].into_iter().chain(last).collect())
        }
        "redirected_statement" => redirected(node, position),
        "list" => list(node, position),
        "if_statement" => {
            return branch(
                node,
                node.children().filter(|part| part.kind().ends_with("_clause")),
                position,
            );
        }
        "case_statement" => {
            let body = |item: Syntax| {
                block(item.children().filter(|part| part.role() != "value"), position, item.span())
            };
            Kind::switch(
                node.lower_field("value"),
                node.children_of_kind("case_item").map(|item| (Node::default(), body(item))),
            )
        }
        "for_statement" | "c_style_for_statement" | "while_statement" => repetition(node, position),
        "variable_assignment" => assignment(node, true),
        "variable_assignments" | "declaration_command" => {
            let assignments = node.children_of_kind("variable_assignment");
            Kind::Group(
                assignments.map(|inner| assignment(inner, false).at(inner.span())).collect(),
            )
        }
        _ => return node.lower(),
    };
    kind.at(span)
}

fn command(node: Syntax) -> Kind {
    let (name, span) = (node.field_text("name"), node.span());
    let first = node.field_text("argument");
    let must_succeed = || Kind::Propagate(Box::new(call(node).at(span)));
    match name {
        "test" => Kind::Assert(Box::new(status(node))),
        "load" | "bats_load_library" => Kind::import_all(first.trim_matches(['"', '\'']), span),
        "return" | "exit" if first == "0" || (first.is_empty() && name == "return") => {
            Kind::Return(Box::default())
        }
        "return" | "exit" => {
            let failure =
                Kind::call(Kind::Name("false".into()).at(span), Vec::new(), CallStyle::Plain);
            Kind::Group(vec![failure.at(span), Kind::Return(Box::default()).at(span)])
        }
        "break" | "continue" => Kind::Jump,
        // `run` always succeeds, unless it is told a status, as in `run -1` and `run !`.
        "run" => {
            let flags = node
                .fields("argument")
                .map(Syntax::text)
                .take_while(|flag| flag.starts_with(['-', '!']));
            let is_told = flags.into_iter().any(|flag| flag == "!" || flag.parse::<i32>().is_ok());
            let results = ["$status", "$output", "$lines", "$stderr"].into_iter().enumerate();
            let targets = results.map(|(position, name)| Target::part(name, Part::Item(position)));
            Kind::assign(
                targets.collect(),
                if is_told { must_succeed() } else { call(node) }.at(span),
            )
        }
        _ if PLUMBING.contains(&name)
            || name.starts_with("assert")
            || name.starts_with("refute") =>
        {
            call(node)
        }
        _ => must_succeed(),
    }
}

/// Any function can set any variable, so none keeps a known value. `local x=$(…)` hides a failure.
fn assignment(node: Syntax, passes_on_failure: bool) -> Kind {
    let span = node.span();
    let anyone = Kind::call(Kind::Name("export".into()).at(span), Vec::new(), CallStyle::Plain);
    let mut value = Kind::Opaque(vec![node.lower_field("value"), anyone.at(span)]);
    if passes_on_failure
        && node
            .field("value")
            .is_some_and(|it| it.descendants().any(|inner| inner.kind() == "command_substitution"))
    {
        value = Kind::Propagate(Box::new(value.at(span)));
    }
    Kind::store(node.lower_field("name"), value.at(span))
}

/// The grammar keeps what follows a here-document's mark, as in `cat <<END | grep a`, inside the redirection.
fn redirected(node: Syntax, position: Position) -> Kind {
    let mut parts = Vec::new();
    for redirect in node.fields("redirect") {
        for part in redirect.children() {
            let is_command = part.kind() == "pipeline" || part.role() == "right";
            parts.push(if is_command { statement(part, position) } else { part.lower() });
        }
    }
    // `echo a > file` does something, though `echo` only prints.
    let writes = node.fields("redirect").any(|redirect| !redirect.has(">&"));
    let mut steps = Vec::from_iter(writes.then(|| Kind::Opaque(parts).at(node.span())));
    steps.extend(node.field("body").map(|body| statement(body, position)));
    Kind::Group(steps)
}

/// A failure on the left of `&&` or `||` does not end the test, unless it is the function's own status.
fn list(node: Syntax, position: Position) -> Kind {
    let Some((left, right)) = node.first().zip(node.children().last()) else {
        return node.opaque();
    };
    let then = statement(right, position);
    match (node.has("&&"), position) {
        (true, Position::Last) => Kind::Group(vec![statement(left, position), then]),
        (true, Position::Inner) => Kind::branch(status(left), then, Node::default()),
        (false, _) if left.kind() == "test_command" && matches!(right.text(), "true" | ":") => {
            Kind::operator(Operator::Test, vec![status(left)])
        }
        (false, _) => Kind::branch(status(left), Node::default(), then),
    }
}

/// An `if`, or one of its `elif` clauses. `rest` are the clauses after it.
fn branch<'a>(
    node: Syntax<'a>,
    rest: impl Iterator<Item = Syntax<'a>>,
    position: Position,
) -> Node {
    let mut otherwise = Node::default();
    let clauses = Vec::from_iter([node].into_iter().chain(rest));
    // Each clause nests one level deeper than the one before it.
    if clauses.len() > crate::MAX_NESTING {
        return Kind::Unreadable(Vec::new()).at(node.span());
    }
    for clause in clauses.into_iter().rev() {
        if clause.kind() == "else_clause" {
            otherwise = block(clause.children(), position, clause.span());
            continue;
        }
        let named = |token: &Syntax| token.is_named() && !token.kind().ends_with("_clause");
        let condition =
            clause.tokens().take_while(|token| token.kind() != "then").filter(named).last();
        let body = clause.tokens().skip_while(|token| token.kind() != "then").filter(named);
        let then = block(body, position, clause.span());
        otherwise = Kind::branch(condition.map(status).unwrap_or_default(), then, otherwise)
            .at(clause.span());
    }
    otherwise
}

fn repetition(node: Syntax, position: Position) -> Kind {
    let body = node.field("body").map(|body| statement(body, position)).unwrap_or_default();
    let head = node.children().filter(|part| matches!(part.role(), "value" | "condition"));
    let head = Kind::Opaque(head.map(status).collect()).at(node.span());
    match node.field("variable") {
        Some(variable) => {
            Kind::for_each(vec![Target::whole(&format!("${}", variable.text()))], head, body)
        }
        None => Kind::repeat_while(head, body),
    }
}
