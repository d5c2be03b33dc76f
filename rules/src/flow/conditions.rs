//! The conditions of skips that look open and are not.

use std::cmp::Ordering;

use goesred_grammars::{Kind, Literal, Node, Operator};

use super::parts::Lookup;

impl Lookup<'_, '_> {
    /// The truth of a condition that is the same wherever the tests run.
    pub(super) fn settled_truth(&self, condition: &Node) -> Option<bool> {
        match &condition.kind {
            Kind::Name(name) => self.switch_truth(name),
            Kind::Operator { operator: Operator::Not, operands } => {
                self.settled_truth(operands.first()?).map(|truth| !truth)
            }
            Kind::Operator { operator, operands } => match &operands[..] {
                [version, bound] => self.version_truth(*operator, version, bound),
                _ => None,
            },
            _ => None,
        }
    }

    /// A constant of the file that is set once, such as `BROKEN = True`.
    fn switch_truth(&self, name: &str) -> Option<bool> {
        let variable = &self.scopes.variables[self.scopes.find(name)?];
        let member = self.facts.names.0.iter().rfind(|it| it.name == name)?;
        let is_set_once = || {
            let rests = self
                .input
                .text
                .match_indices(name)
                .map(|(at, _)| &self.input.text[at + name.len()..]);
            let rests = rests.map(|rest| rest.trim_start_matches([' ', '|', '&', '+']));
            rests.filter(|rest| rest.starts_with('=') && !rest.starts_with("==")).count() == 1
        };
        let is_constant = !name.contains(char::is_lowercase);
        member.truth.filter(|_| {
            is_constant && variable.is_shared && !member.is_conditional && is_set_once()
        })
    }

    /// A comparison that the oldest and the newest version of the language answer alike.
    fn version_truth(&self, operator: Operator, version: &Node, bound: &Node) -> Option<bool> {
        let (version, is_major) = match &version.kind {
            Kind::Member { object, name, .. } if name == "major" => (&**object, true),
            Kind::Operator { operator: Operator::Index, operands } => match &operands[..] {
                [version, index] if number(index) == Some(0) => (version, true),
                _ => return None,
            },
            _ => (version, false),
        };
        let range = self.input.dialect.versions(&self.name_of(version).text)?;
        let bound: Vec<u32> = match &bound.kind {
            Kind::Collection(parts) if !is_major => {
                parts.iter().map(|it| number(&it.value)).collect::<Option<_>>()?
            }
            _ if is_major => vec![number(bound)?],
            _ => return None,
        };
        let [oldest, newest] = range.each_ref().map(|version| match is_major {
            true => version.first().cmp(&bound.first()),
            false => version.cmp(&bound),
        });
        let holds = |ordering: Ordering| match operator {
            Operator::Equal => Some(ordering.is_eq()),
            Operator::NotEqual => Some(ordering.is_ne()),
            Operator::Less => Some(ordering.is_lt()),
            Operator::LessOrEqual => Some(ordering.is_le()),
            Operator::Greater => Some(ordering.is_gt()),
            Operator::GreaterOrEqual => Some(ordering.is_ge()),
            _ => None,
        };
        holds(oldest).filter(|_| oldest == newest)
    }
}

fn number(node: &Node) -> Option<u32> {
    match node.kind {
        Kind::Literal(Literal::Number(number)) => Some(number as u32),
        _ => None,
    }
}
