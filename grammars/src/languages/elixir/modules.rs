//! Modules, their aliases and their attributes.

use std::collections::BTreeMap;

use super::{forms, items, keyword, positional};
use crate::concrete::Syntax;
use crate::tree::*;

/// The short names of modules. Each holds for its whole file, whichever module declares it.
pub(super) struct Aliases(BTreeMap<Text, Text>);

impl Aliases {
    pub fn of(root: Syntax) -> Aliases {
        let mut aliases = Aliases(BTreeMap::new());
        for call in root
            .descendants()
            .filter(|node| node.kind() == "call" && node.field_text("target") == "alias")
        {
            let Some(written) = positional(call).next() else { continue };
            // `alias Ferry.{Deck, Ramp}`
            let modules = match written.field("right").filter(|right| right.kind() == "tuple") {
                Some(several) => Vec::from_iter(
                    several
                        .children()
                        .map(|it| format!("{}.{}", written.field_text("left"), it.text())),
                ),
                None => vec![written.text().to_owned()],
            };
            for module in modules {
                let short = keyword(call, "as")
                    .map_or(module.rsplit('.').next().unwrap_or_default(), |name| name.text());
                let full = aliases.full_name(&module);
                aliases.0.insert(short.into(), full);
            }
        }
        aliases
    }

    pub fn full_name(&self, written: &str) -> Text {
        // An alias may be built on others, and must not grow without end.
        const LONGEST: usize = 256;
        let (first, rest) = written.split_at(written.find('.').unwrap_or(written.len()));
        match self.0.get(first).filter(|full| full.len() < LONGEST) {
            Some(full) => full.clone() + rest,
            None => written.into(),
        }
    }
}

pub(super) fn module(node: Syntax) -> Kind {
    let mut body = forms::statements(node);
    let mut lifted = Vec::new();
    body.iter_mut().for_each(|statement| lift_functions(statement, &mut lifted));
    body.append(&mut lifted);
    Kind::class(Class {
        name: positional(node).next().map_or("", Syntax::text).into(),
        body,
        ..Class::default()
    })
}

/// A function that is defined inside a block, such as that of `describe`, is its module's.
fn lift_functions(statement: &mut Node, lifted: &mut Vec<Node>) {
    let Kind::Call(call) = &mut statement.kind else { return };
    let Some(Kind::Function(block)) = call.arguments.last_mut().map(|last| &mut last.value.kind)
    else {
        return;
    };
    if let Kind::Block { statements, .. } = &mut block.body.kind {
        lifted.extend(statements.extract_if(
            ..,
            |inner| matches!(&inner.kind, Kind::Function(it) if !it.name.is_empty()),
        ));
    }
}

/// `@name`, or `@name value`. A tag is written as a call of its attribute, with a label for each key.
pub(super) fn attribute(operand: Syntax) -> Kind {
    let Some(target) = operand.field("target").filter(|_| operand.kind() == "call") else {
        return Kind::Name(format!("@{}", operand.text()).into());
    };
    let name = format!("@{}", target.text());
    let mut values = operand.child("arguments").map(items).unwrap_or_default();
    match target.text() {
        "doc" | "moduledoc" | "typedoc" | "spec" | "type" | "typep" | "opaque" | "callback"
        | "impl" => Kind::Nothing,
        "tag" | "describetag" | "moduletag" => {
            // `:skip` is short for `skip: true`.
            for tag in values.iter_mut().filter(|tag| tag.label.is_none()) {
                tag.label = tag.value.as_text().map(Text::from);
                tag.value.kind = Kind::Literal(Literal::Bool(true));
            }
            Kind::call(Kind::Name(name.into()).at(target.span()), values, CallStyle::Plain)
        }
        _ => {
            let is_one = matches!(&values[..], [only] if only.label.is_none());
            let value = if is_one {
                values.remove(0).value
            } else {
                Kind::Collection(values).at(operand.span())
            };
            Kind::declare(vec![Target::whole(&name)], value)
        }
    }
}

/// Hands the keys of each `@tag` to the next call that has a title, as its options.
pub(super) fn apply_tags(statements: &mut Vec<Node>) {
    let mut tags = Vec::new();
    statements.retain_mut(|statement| {
        let Kind::Call(call) = &mut statement.kind else { return true };
        if call.callee.as_name() == Some("@tag") {
            tags.append(&mut call.arguments);
            return false;
        }
        if call.arguments.first().is_some_and(|first| forms::is_title(&first.value)) {
            call.arguments.splice(1..1, tags.drain(..).filter(|tag| tag.label.is_some()));
        }
        true
    });
}
