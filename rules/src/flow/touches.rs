//! What each function touches, from which the judge tells whether it can get to the product.

use goesred_grammars::{Kind, Language, Node};
use rustc_hash::FxHashMap;

use super::Walker;
use super::scope::VariableId;
use crate::guesses::naming;
use crate::model::*;

#[derive(Default)]
pub(super) struct Touches {
    /// The place of each in [`FileFacts::touches`].
    indices: FxHashMap<Touch, u32>,
    /// The variables behind [`Touch::Shared`], with the functions that use each.
    shared: Vec<(VariableId, Vec<FunctionId>)>,
}

/// Whether a reference is a name and members alone, so that it says all there is to its value.
fn is_path(reference: &Reference) -> bool {
    !matches!(reference.root, Root::Variable | Root::Unknown) && !reference.text.contains('(')
}

impl<'t> Walker<'t> {
    pub(super) fn touch(&mut self, touch: Touch) {
        self.unit.touched.push(touch);
    }

    pub(super) fn touch_name(&mut self, reference: &Reference) {
        self.touch(Touch::Name(reference.clone()));
    }

    /// A local variable holds only what its function has touched already.
    pub(super) fn touch_variable(&mut self, id: VariableId) {
        let variable = &mut self.scopes.variables[id];
        let is_own = variable.owner == self.unit.id;
        variable.is_used_by_owner |= is_own;
        let reference = &variable.value.reference;
        let is_table = |id: u32| self.facts.functions[id as usize].form == FunctionForm::Holder;
        let is_alias =
            is_path(reference) && !matches!(reference.root, Root::Function(id) if is_table(id));
        if is_path(reference) {
            self.unit.touched.push(Touch::Name(reference.clone()));
        }
        // The first value of a variable that others share holds no more than its own touches.
        if !is_alias && (!is_own || variable.first_value.is_some()) {
            self.share(id);
        }
    }

    /// Notes that the present function uses a variable of another.
    pub(super) fn share(&mut self, id: VariableId) {
        let shared = &mut self.touches.shared;
        let index = *self.scopes.variables[id].shared_as.get_or_insert_with(|| {
            shared.push((id, Vec::new()));
            shared.len() as u32 - 1
        });
        let users = &mut shared[index as usize].1;
        if users.last() != Some(&self.unit.id) {
            users.push(self.unit.id);
        }
        self.touch(Touch::Shared(index));
    }

    /// `object.name` says more than `object` did, and takes its place.
    pub(super) fn touch_member(&mut self, object: &Reference, member: &Reference) {
        if is_path(object) {
            self.unit.touched.pop_if(|last| matches!(last, Touch::Name(it) if it == object));
            self.touch_name(member);
        }
        // A runner's handle may load modules, or hold what a hook made.
        let is_unknown = || member.name() != "assert" && self.dialect.lookup(member, &[]).is_none();
        if object.root == Root::Variable
            && self.is_handle(object)
            && object.is_bare()
            && is_unknown()
        {
            self.touch(Touch::Unknown);
        }
        if self.semantics.extension_properties {
            self.touch_extension(member);
        }
    }

    /// A member of a value may be the product's, whatever the type of that value.
    pub(super) fn touch_extension(&mut self, member: &Reference) {
        let is_static = is_path(member) && matches!(member.root, Root::Global | Root::Module);
        let is_own = member.root == Root::This && member.split().0 == "self";
        if !is_static && !is_own {
            self.touch(Touch::Member(member.name().into()));
        }
    }

    pub(super) fn touch_text(&mut self, text: &str) {
        const LONGEST_EXTENSION: usize = 6;
        let has_extension = text.bytes().rev().take(LONGEST_EXTENSION).any(|it| it == b'.');
        if has_extension && Language::of_path(text).is_some() {
            self.touch(Touch::SourceText);
        }
    }

    /// What the value of a variable that others may share has touched, from `first` on.
    pub(super) fn first_value(&mut self, value: &Node, first: usize) -> Option<Vec<u32>> {
        let is_member = self.unit.holds_members();
        if !is_member && !self.function_facts().declares(Role::Suite) {
            return None;
        }
        if is_member && is_import(value) {
            self.unit.touched.truncate(first);
        }
        let mut touched = self.unit.touched.get(first..).unwrap_or_default().to_vec();
        // Another file or a framework gives such a member its value.
        touched.extend((is_member && value.is_nothing()).then_some(Touch::Unknown));
        Some(self.indices_of(touched))
    }

    pub(super) fn settle_touches(&mut self) {
        let touched = std::mem::take(&mut self.unit.touched);
        self.function_facts().touches = self.indices_of(touched);
    }

    /// One certain road says as much as all the rest, and most tests have one.
    fn indices_of(&mut self, mut touched: Vec<Touch>) -> Vec<u32> {
        if touched.iter().any(|touch| self.is_road(touch)) {
            touched = vec![Touch::Unknown];
        }
        let all = &mut self.facts.touches;
        let index_of = |touch| {
            *self.touches.indices.entry(touch).or_insert_with_key(|touch| {
                all.push(touch.clone());
                all.len() as u32 - 1
            })
        };
        let mut indices: Vec<u32> = touched.into_iter().map(index_of).collect();
        indices.sort_unstable();
        indices.dedup();
        indices.shrink_to_fit();
        indices
    }

    fn is_road(&self, touch: &Touch) -> bool {
        match touch {
            Touch::Name(name) if name.root == Root::Module => {
                !name.text.starts_with('.')
                    && !self.dialect.lexicon.may_be_library(name)
                    && !naming::suggests_test_support(name.root_name())
            }
            other => *other == Touch::Unknown,
        }
    }

    pub(super) fn finish_touches(&mut self) {
        for (id, mut users) in std::mem::take(&mut self.touches.shared) {
            let variable = &mut self.scopes.variables[id];
            if variable.first_value.is_none() || variable.is_used_by_owner {
                users.push(variable.owner);
            }
            // No test changes what a library made once, such as a schema, for the next one.
            let value = &variable.value;
            let is_fixed = variable.version == 0
                && value.reference.root == Root::Module
                && !value.is_constructed
                && value.mock().is_none();
            let is_another_test = |user: FunctionId| {
                user != variable.owner && self.facts.functions[user].declares(Role::Test)
            };
            users.retain(|user| !is_fixed || !is_another_test(*user));
            let touches = variable.first_value.take().unwrap_or_default();
            self.facts.shared.push(SharedVariable { owner: variable.owner, touches, users });
        }
    }
}

fn is_import(value: &Node) -> bool {
    match &value.kind {
        Kind::Member { object, .. } => is_import(object),
        kind => matches!(kind, Kind::Module(_)),
    }
}
