//! Branches, pattern matches, comprehensions and `try`.

use super::declarations::targets;
use super::names::Names;
use crate::concrete::Syntax;
use crate::languages::java::closure;
use crate::tree::*;

pub(super) fn condition(node: Syntax) -> Node {
    node.fields("condition").next().map(Syntax::lower).unwrap_or_default()
}

pub(super) fn branch(node: Syntax) -> Kind {
    Kind::branch(condition(node), node.lower_field("consequence"), node.lower_field("alternative"))
}

/// The body of a `case`, after the names that its pattern binds.
pub(super) fn arm(node: Syntax, names: &Names) -> Kind {
    let bound = node.field("pattern").map(targets).unwrap_or_default();
    let mut statements = names.statements(node.fields("body"));
    if !bound.is_empty() && !statements.is_empty() {
        let matched = Kind::Opaque(Vec::new()).at(node.span());
        statements.insert(0, Kind::declare(bound, matched).at(node.span()));
    }
    Kind::yielding(statements)
}

pub(super) fn cases(subject: Node, cases: Option<Syntax>) -> Kind {
    let guard = |case: Syntax| case.child("guard").map(Syntax::lower).unwrap_or_default();
    let cases = cases.into_iter().flat_map(Syntax::children);
    Kind::switch(subject, cases.map(|case| (guard(case), case.lower())))
}

pub(super) fn partial_function(node: Syntax) -> Kind {
    let subject = if node.has_error() { Kind::Unreadable } else { Kind::Opaque };
    let body = cases(subject(Vec::new()).at(node.span()), Some(node));
    closure(Vec::new(), body.at(node.span())).kind
}

pub(super) fn comprehension(node: Syntax) -> Kind {
    let mut body = node.lower_field("body");
    if node.has("yield") {
        body = Kind::Opaque(vec![body]).at(node.span());
    }
    let steps: Vec<Syntax> = node.fields("enumerators").flat_map(Syntax::children).collect();
    let nest = |rest: Node, step: Syntax| {
        let mut parts = step.children().filter(|part| part.kind() != "guard");
        let bound = parts.next().map(targets).unwrap_or_default();
        let value = parts.next().map(Syntax::lower).unwrap_or_default();
        let rest = match step.child("guard") {
            Some(guard) => Kind::branch(guard.lower(), rest, Node::default()).at(node.span()),
            None => rest,
        };
        if value.is_nothing() {
            return rest;
        }
        let kind = if step.has("<-") && node.has("yield") {
            // It most often maps a future, which is no loop that an empty answer could skip.
            let items = Kind::Opaque(Vec::new()).at(step.span());
            Kind::Opaque(vec![value, Kind::for_each(bound, items, rest).at(node.span())])
        } else if step.has("<-") {
            Kind::for_each(bound, value, rest)
        } else {
            Kind::yielding(vec![Kind::declare(bound, value).at(step.span()), rest])
        };
        kind.at(node.span())
    };
    steps.into_iter().rfold(body, nest).kind
}

pub(super) fn attempt(node: Syntax) -> Kind {
    let clause = node.child("catch_clause");
    let cases = clause.and_then(|it| it.child("case_block").or(it.child("indented_cases")));
    let handlers = match cases {
        Some(cases) => cases.children().map(handler).collect(),
        None => clause.into_iter().map(handler).collect(),
    };
    Kind::Try(Box::new(Try {
        body: node.lower_field("body"),
        handlers,
        otherwise: Node::default(),
        finally: node.child("finally_clause").map(Syntax::lower).unwrap_or_default(),
    }))
}

fn handler(case: Syntax) -> Handler {
    let (pattern, span) = (case.field("pattern"), case.span());
    let types = pattern.into_iter().flat_map(Syntax::descendants).filter(|it| it.role() == "type");
    let mut body = Kind::yielding(case.fields("body").map(Syntax::lower).collect()).at(span);
    // What a guard refuses, or a handler defined elsewhere, may be thrown on.
    if pattern.is_none() || case.has("guard") {
        let rethrow = Kind::Throw(Box::default()).at(span);
        body = Kind::branch(Kind::Opaque(Vec::new()).at(span), body, rethrow).at(span);
    }
    Handler {
        types: types.map(Syntax::lower).collect(),
        binding: pattern.and_then(|it| targets(it).into_iter().next()).map(|target| target.name),
        body,
        span,
    }
}
