//! Struct literals of the product's types, which run none of its code.

use goesred_grammars::{Binding, Call, CallStyle, Kind, Node};

use super::Walker;
use super::parts::Lookup;
use crate::model::Touch;
use crate::vocabulary::Meaning;

/// Each candidate costs a pass over the function, so only its first few are looked at.
const MOST_RECORDS: u32 = 8;

impl<'t> Walker<'t> {
    /// After `b := Buoy{Name: "north"}`, `b.Name` holds what the test wrote. If the function only
    /// compares such fields, the type is no road. Its touch is the one at `first_touch`.
    pub(super) fn forget_plain_record(&mut self, binding: &'t Binding, first_touch: usize) {
        let (Kind::Call(literal), [target]) = (&binding.value.kind, &binding.targets[..]) else {
            return;
        };
        let is_candidate = self.input.semantics.struct_literals
            && literal.style == CallStyle::Construct
            && target.declared_type.is_none()
            && !self.unit.is_body
            && self.unit.records < MOST_RECORDS;
        if !is_candidate {
            return;
        }
        self.unit.records += 1;
        let mentions = self.unit.occurrences(&target.name).mentions;
        let mut compared = 0;
        for statement in self.unit.body {
            self.lookup().count_compared_fields(statement, &target.name, literal, &mut compared);
        }
        let is_type = matches!(self.unit.touched.get(first_touch), Some((Touch::Name(_), _)));
        if compared > 0 && compared == mentions && is_type {
            self.unit.touched.remove(first_touch);
        }
    }
}

impl Lookup<'_, '_> {
    fn count_compared_fields(&self, node: &Node, record: &str, literal: &Call, count: &mut u32) {
        let only_compares = match &node.kind {
            Kind::Branch { .. } => true,
            Kind::Operator { operator, .. } => operator.only_compares(),
            Kind::Call(call) => self
                .meaning_of(&call.callee)
                .is_some_and(|meaning| meaning.is_comparison() || meaning == Meaning::Fail),
            _ => false,
        };
        node.each_child(&mut |child| match &child.kind {
            Kind::Member { object, name, .. }
                if only_compares && object.as_name() == Some(record) =>
            {
                let mut fields = literal.arguments.iter();
                *count += u32::from(fields.any(|field| field.label.as_ref() == Some(name)));
            }
            _ => self.count_compared_fields(child, record, literal, count),
        });
    }
}
