//! What is known of each mock of a file: who has it, who called it, and what it was told to return.

use std::ops::{Index, IndexMut};

use goesred_grammars::{Span, Text};

use super::claims::Term;
use super::scope::VariableId;
use super::value::{Constant, MockPart, Origin, Value};
use crate::model::{FunctionId, Grounds, Reference};

/// A test cannot sensibly have more; past it, a patch is not tracked.
pub(super) const MOST_PATCHES: usize = 64;

#[derive(Default)]
pub(super) struct Mock {
    /// False for an object that is only named like a mock, until it is stubbed.
    pub is_certain: bool,
    /// Whether code other than the test may have it.
    pub is_handed_over: bool,
    /// Whether calling it runs real code.
    pub runs_code: bool,
    /// The last function that called it directly.
    pub called_by: Option<FunctionId>,
    /// What it stands in for, until it is stubbed.
    pub watches: Option<Reference>,
    pub constants: Vec<Constant>,
    pub variables: Vec<VariableId>,
    /// Whether it was told to return something that real code made.
    pub returns_real_value: bool,
    /// If there are any, only these methods are known to be fake, and the others run real code.
    pub fake_methods: Vec<Text>,
    /// Whether it was made as one that may keep some real methods.
    pub is_partial: bool,
    /// On what it rests that this is a mock.
    pub grounds: Grounds,
    /// Whether it was told to throw.
    pub throws: bool,
    /// Where it was last called directly.
    pub last_call: Span,
    /// The member that was called there.
    pub last_member: Text,
    /// That call, if nothing can keep it from being made.
    pub sure_call: Option<SureCall>,
    /// Whether one of its stubs was marked as a call that must be made.
    pub has_expectation: bool,
    /// The variable of the real object whose method it replaces, and how many calls of real code
    /// had been made when it was stubbed.
    pub host: Option<VariableId>,
    pub stubbed_after: usize,
    /// Whether the test last called it on that object, with no real code run since then.
    pub answered_at_once: bool,
    /// The mocks that were stored in its members.
    pub members: Vec<(Text, usize)>,
}

/// Every mock of a file, by its number.
#[derive(Default)]
pub(super) struct Mocks(Vec<Mock>);

impl Index<usize> for Mocks {
    type Output = Mock;

    fn index(&self, mock: usize) -> &Mock {
        &self.0[mock]
    }
}

impl IndexMut<usize> for Mocks {
    fn index_mut(&mut self, mock: usize) -> &mut Mock {
        &mut self.0[mock]
    }
}

pub(super) struct SureCall {
    pub function: FunctionId,
    pub callee: Text,
    pub arguments: Vec<Option<Term>>,
    /// How many calls of real code had been made by then.
    pub real_calls: usize,
}

impl Mocks {
    pub(super) fn add(&mut self, mock: Mock) -> usize {
        self.0.push(mock);
        self.0.len() - 1
    }

    /// Notes that other code may now have `value`.
    pub(super) fn hand_over(&mut self, value: &Value) {
        if let Some((mock, _)) = value.mock() {
            self[mock].is_handed_over = true;
        }
    }

    /// What is faked when one `method` of an object is: no more than that, unless the object is
    /// certain to be a mock.
    pub(super) fn method_of<'t>(&mut self, object: Value<'t>, method: Option<&str>) -> Value<'t> {
        let Some(method) = method else { return object };
        let Some((mock, _)) = object.mock() else { return object.reference.member(method).into() };
        let mock = &mut self[mock];
        mock.watches = mock.watches.take().map(|object| object.member(method));
        if mock.is_partial && mock.fake_methods.len() < MOST_PATCHES {
            mock.fake_methods.push(method.into());
        }
        object
    }

    /// The origin of something computed from mocks and constants alone.
    pub(super) fn derived_from_mock<'t>(&self, operands: &[&Value<'t>]) -> Option<Origin<'t>> {
        let (mock, part) = operands.iter().find_map(|operand| operand.mock())?;
        let state = &self[mock];
        let is_decided = |operand: &&Value| {
            operand.is_constant() || operand.mock().is_some_and(|it| it.0 == mock)
        };
        let says_nothing_real = match part {
            MockPart::Record => true,
            MockPart::Result => !state.returns_real_value && operands.iter().all(is_decided),
            _ => {
                state.is_certain
                    && !state.is_handed_over
                    && !state.returns_real_value
                    && operands.iter().all(is_decided)
            }
        };
        says_nothing_real.then_some(Origin::Mock { mock, part })
    }

    /// `mock.name = another`.
    pub(super) fn attach_mock(&mut self, mock: usize, name: &str, stored: &Value) {
        if let Some((member, MockPart::Itself)) = stored.mock()
            && self[mock].members.len() < MOST_PATCHES
        {
            self[mock].members.push((name.into(), member));
        }
    }

    pub(super) fn member_of_mock<'t>(&self, mock: usize, part: MockPart, name: &str) -> Origin<'t> {
        let mut members = self[mock].members.iter().rev().filter(|_| part == MockPart::Itself);
        let member = members.find(|(stored, _)| stored == name);
        Origin::Mock { mock: member.map_or(mock, |(_, member)| *member), part }
    }
}
