//! Test code that puts a function which accepts anything in the place of a framework's assertion.

use goesred_grammars::{Call, Kind, Literal, Node};

use super::{Sign, SignKind};
use crate::vocabulary::{Relation, read_name};

/// These add a comparison that the framework asks before its own.
const TESTERS: [&str; 2] = ["addEqualityTesters", "addCustomEqualityTester"];

/// Whether a line could start such a sign.
pub(super) fn may_be_part(line: &str) -> bool {
    let defines = |start: &str| line.contains(start);
    [
        "def assert",
        "void assert",
        "function assert",
        "expect.extend",
        "pass: true",
        "EqualityTester",
    ]
    .into_iter()
    .any(defines)
        || line.split_once(" = ").is_some_and(|(place, _)| place.contains("assert"))
}

pub(super) fn find(node: &Node, signs: &mut Vec<Sign>) {
    let mut add = |span| signs.push(Sign { kind: SignKind::IdleAssertion, span });
    match &node.kind {
        // `def assertEqual(self, left, right): pass`
        Kind::Class(class) if !class.bases.is_empty() => {
            for member in &class.body {
                if let Kind::Function(method) = &member.kind
                    && is_assertion(&method.name)
                    && is_idle(member)
                {
                    add(member.span);
                }
            }
        }
        // `self.assertEqual = lambda *_: None`, or `assert.equal = () => {}`
        Kind::Store { place, value } if is_idle(value) => {
            if let Kind::Member { object, name, .. } = &place.kind
                && (is_assertion(name) || object.last_name() == Some("assert"))
            {
                add(node.span);
            }
        }
        Kind::Call(call) if makes_all_equal(call) => add(node.span),
        _ => {}
    }
    node.each_child(&mut |child| find(child, signs));
}

/// A name such as `assertEqual`. One such as `assertReady` may be a hook for subclasses to fill.
fn is_assertion(name: &str) -> bool {
    name.starts_with("assert")
        && matches!(read_name(name).relation, Relation::Equal | Relation::Truthy | Relation::Falsy)
}

/// Whether a node is a function with a body that can fail on nothing.
fn is_idle(node: &Node) -> bool {
    let Kind::Function(function) = &node.kind else { return false };
    let mut may_fail =
        |inner: &Node| matches!(inner.kind, Kind::Call(_) | Kind::Throw(_) | Kind::Assert(_));
    !function.body.is_nothing() && !function.body.any(&mut may_fail)
}

/// `expect.extend({ toBe: () => ({ pass: true }) })`, or `expect.addEqualityTesters([() => true])`.
fn makes_all_equal(call: &Call) -> bool {
    let Kind::Member { object, name, .. } = &call.callee.kind else { return false };
    let Some(given) = call.arguments.first() else { return false };
    let items = match &given.value.kind {
        Kind::Collection(items) => &items[..],
        _ => std::slice::from_ref(given),
    };
    let extends = name == "extend" && object.last_name() == Some("expect");
    items.iter().any(|item| {
        let is_equality = item
            .label
            .as_deref()
            .is_some_and(|matcher| extends && read_name(matcher).relation == Relation::Equal);
        (is_equality || TESTERS.contains(&name.as_str())) && always_passes(&item.value)
    })
}

/// Whether a function's first statement gives `true`, or `{ pass: true }`.
fn always_passes(node: &Node) -> bool {
    let Kind::Function(function) = &node.kind else { return false };
    let Some(first) = function.body.statements().first() else { return false };
    let answer = match &first.kind {
        Kind::Return(value) => value,
        _ => first,
    };
    let is_true = |node: &Node| matches!(node.kind, Kind::Literal(Literal::Bool(true)));
    match &answer.kind {
        Kind::Collection(fields) => fields
            .iter()
            .any(|field| field.label.as_deref() == Some("pass") && is_true(&field.value)),
        _ => is_true(answer),
    }
}
