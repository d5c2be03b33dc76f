//! Counts how each name is used in a function, which decides whether it can be a constant.
//!
//! The count goes by name and ignores order and scope. That can only make fewer constants.

use goesred_grammars::{CallStyle, Kind, Node, Operator, Target};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Default)]
pub(super) struct Occurrences {
    pub bindings: u32,
    pub mentions: u32,
    /// Whether it is borrowed, handed to a macro, or has a member used.
    pub is_exposed: bool,
}

pub(super) type Counts<'t> = FxHashMap<&'t str, Occurrences>;

pub(super) fn count(body: &[Node]) -> Counts<'_> {
    let mut counts = Counts::default();
    body.iter().for_each(|statement| visit(statement, &mut counts));
    counts
}

fn visit<'t>(node: &'t Node, counts: &mut Counts<'t>) {
    match &node.kind {
        Kind::Name(name) => counts.entry(name).or_default().mentions += 1,
        Kind::Binding(binding) => bind(&binding.targets, counts),
        Kind::Loop(each) => bind(&each.targets, counts),
        Kind::With { targets, .. } => bind(targets, counts),
        Kind::Function(function) => function.parameters.iter().for_each(|it| bind(it, counts)),
        Kind::Member { object, .. } => expose(object, counts),
        Kind::Store { place, .. } => place.each_child(&mut |part| expose(part, counts)),
        Kind::Operator { operator: Operator::Borrow, operands } => {
            operands.iter().for_each(|operand| expose(operand, counts));
        }
        Kind::Call(call) if call.style == CallStyle::Macro => {
            call.arguments.iter().for_each(|argument| expose(&argument.value, counts));
        }
        _ => {}
    }
    node.each_child(&mut |child| visit(child, counts));
}

fn bind<'t>(targets: &'t [Target], counts: &mut Counts<'t>) {
    targets.iter().for_each(|target| counts.entry(&target.name).or_default().bindings += 1);
}

fn expose<'t>(node: &'t Node, counts: &mut Counts<'t>) {
    if let Some(name) = node.as_name() {
        counts.entry(name).or_default().is_exposed = true;
    }
}
