//! What each function touches, from which the judge tells whether it can get to the product.

use goesred_grammars::{Kind, Language, Node, Span, Text, Tree};
use rustc_hash::FxHashMap;

use super::loose_names::LooseNames;
use super::parts::{Input, Toucher};
use super::scope::VariableId;
use super::unit::Unit;
use super::value::{Constant, Value};
use crate::model::*;
use crate::vocabulary::{covers, matches_any};

/// A file cannot sensibly give more global names to mocks. Any further one stays unknown.
const MOST_STAND_INS: usize = 64;

/// What is kept for the whole file.
#[derive(Default)]
pub(super) struct Touches {
    /// The place of each in [`FileFacts::touches`].
    indices: FxHashMap<Touch, u32>,
    /// The variables behind [`Touch::Shared`], with the functions that use each.
    shared: Vec<(VariableId, Vec<FunctionId>)>,
    stand_ins: Vec<StandIn>,
    pub type_names: LooseNames,
    pub dropped_names: LooseNames,
}

/// A global name that stands for a mock, after `window.api.load = load`.
struct StandIn {
    name: Text,
    variable: Option<VariableId>,
    /// The test or suite in which it does.
    within: Span,
}

impl Touches {
    pub fn new(tree: &Tree) -> Touches {
        Touches {
            type_names: LooseNames::new(&tree.type_names),
            dropped_names: LooseNames::new(&tree.dropped_names),
            ..Touches::default()
        }
    }

    fn index_of(&mut self, touch: Touch, all: &mut Vec<Touch>) -> u32 {
        *self.indices.entry(touch).or_insert_with_key(|touch| {
            all.push(touch.clone());
            all.len() as u32 - 1
        })
    }

    /// Notes that the name at `span` is in the tree after all.
    pub fn evaluated(&mut self, span: Span) {
        self.type_names.strike(span);
        self.dropped_names.strike(span);
    }
}

/// Whether a reference is a name and members alone, so that it says all there is to its value.
pub(super) fn is_path(reference: &Reference) -> bool {
    !matches!(reference.root, Root::Variable | Root::Unknown) && !reference.text.contains('(')
}

fn is_temporary_path(text: &str) -> bool {
    text.starts_with("/tmp/") || text.starts_with("/var/tmp/")
}

pub(super) fn is_relative_path(text: &str) -> bool {
    !is_temporary_path(text) && !text.contains('\n')
}

impl Unit<'_> {
    pub(super) fn touch(&mut self, touch: Touch) {
        self.touched.push((touch, self.dependence.current()));
    }

    pub(super) fn touch_name(&mut self, reference: &Reference) {
        self.touch(Touch::Name(reference.clone()));
    }

    /// Takes back the latest touch if it was of `name`, and says whether it was.
    pub(super) fn untouch(&mut self, name: &Reference) -> bool {
        let is_name = |(touch, _): &mut (Touch, _)| matches!(touch, Touch::Name(it) if it == name);
        self.touched.pop_if(is_name).is_some()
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
        if is_temporary_path(text) {
            self.touch(Touch::TemporaryPath);
        }
    }
}

impl Toucher<'_, '_> {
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
            self.unit
                .touched
                .push((Touch::Name(reference.clone()), self.unit.dependence.current()));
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
        self.unit.touch(Touch::Shared(index));
    }

    fn touch_stand_in(&mut self, name: &Reference) -> bool {
        let here = self.facts.functions[self.unit.id].span;
        let mut stand_ins = self.touches.stand_ins.iter().rev();
        let Some(&StandIn { variable, .. }) =
            stand_ins.find(|it| it.name == name.text && it.within.contains(here))
        else {
            return false;
        };
        self.unit.touch(Touch::Installed);
        self.unit.dependence.mention(&name.text, super::dependence::Bound::Yes);
        if let Some(variable) = variable {
            self.share(variable);
        }
        true
    }

    /// Notes that a function which has been walked also runs code that is not written in it.
    pub(super) fn does_more_than_it_shows(&mut self, id: FunctionId) {
        let unknown = self.touches.index_of(Touch::Unknown, &mut self.facts.touches);
        let touches = &mut self.facts.functions[id].touches;
        if touches.last() != Some(&unknown) {
            touches.push(unknown);
        }
    }

    /// Notes `owner.member = stored`, where `place` names that member.
    pub(super) fn touch_store(&mut self, owner: &Value, place: &Reference, stored: &Value) {
        // After `Parcel.schema = build(Parcel)`, the class has more than its body shows.
        let extended = match place.root {
            Root::Class(id) => Some(self.facts.classes[id as usize].body),
            Root::Function(id) => Some(id as usize),
            _ => None,
        };
        if let Some(id) = extended.filter(|_| is_path(place) && !stored.is_constant()) {
            self.does_more_than_it_shows(id);
        }
        if !is_path(place) || !matches!(place.root, Root::Global | Root::Module) {
            return;
        }
        self.unit.touch(Touch::Ambient);
        let is_stand_in = place.root == Root::Global
            && stored.mock().is_some()
            && self.touches.stand_ins.len() < MOST_STAND_INS;
        if !is_stand_in {
            return;
        }
        let function = &self.facts.functions[self.unit.id];
        let scope =
            if function.declares(Role::Hook) { function.parent } else { Some(self.unit.id) };
        let within = match scope {
            None | Some(TOP_LEVEL) => Span { start: 0, end: u32::MAX },
            Some(scope) => self.facts.functions[scope].span,
        };
        let (name, variable) = (place.text.clone(), stored.variable);
        self.touches.stand_ins.push(StandIn { name, variable, within });
        self.unit.stubbed_owners.push(owner.reference.clone());
    }

    /// A library's function that is kept or handed on, as in `expect(console.log)`, may be one that
    /// the product has replaced.
    pub(super) fn touch_uncalled(&mut self, value: &Value) {
        let name = &value.reference;
        if !is_path(name) || !matches!(name.root, Root::Global | Root::Module) {
            return;
        }
        // Any other name is a road already, or is about the surroundings.
        let is_self_contained = self.input.dialect.lexicon.may_be_library(name)
            && covers(&self.input.semantics.self_contained, &name.text);
        let is_known = is_self_contained || self.input.dialect.exact(name, &[]).is_some();
        if is_known
            && !value.is_probe()
            && !self.input.is_plain_type(value)
            && !self.input.is_exception(value)
        {
            self.unit.touch(Touch::Ambient);
        }
    }

    /// `open("settings.json")` reads a file of the repository.
    pub(super) fn touch_path(&mut self, callee: &Reference, first_argument: &Value) {
        let is_written_out = match (first_argument.text(), first_argument.variable) {
            (Some(text), _) => is_relative_path(text),
            (None, Some(variable)) => self.scopes.variables[variable].is_relative_path,
            (None, None) => false,
        };
        if is_written_out
            && is_path(callee)
            && self.input.dialect.lexicon.may_be_library(callee)
            && covers(&self.input.semantics.file_readers, &callee.text)
            && !matches_any(&self.input.semantics.temporary_paths, &callee.text)
        {
            self.unit.touch(Touch::ShippedPath);
        }
    }

    /// `object.name` says more than `object` did, and takes its place.
    pub(super) fn touch_member(&mut self, object: &Reference, member: &Reference) {
        if is_path(object) {
            self.unit.untouch(object);
            if !self.touch_stand_in(member) {
                self.unit.touch_name(member);
            }
        }
        // A runner's handle may load modules, or hold what a hook made.
        let is_unknown =
            || member.name() != "assert" && self.input.dialect.lookup(member, &[]).is_none();
        if object.root == Root::Variable
            && self.input.is_handle(object)
            && object.is_bare()
            && is_unknown()
        {
            self.unit.touch(Touch::Unknown);
        }
        if self.input.semantics.extension_properties {
            self.unit.touch_extension(member);
        }
    }

    /// What the value of a variable that others may share has touched, from `first` on.
    pub(super) fn first_value(&mut self, value: &Node, first: usize) -> Option<Vec<u32>> {
        let is_member = self.unit.holds_members();
        if !is_member && !self.facts.functions[self.unit.id].declares(Role::Suite) {
            return None;
        }
        if is_member && is_import(value) {
            self.unit.touched.truncate(first);
        }
        let touched = self.unit.touched.get(first..).unwrap_or_default().iter();
        let mut touched: Vec<Touch> = touched.map(|(touch, _)| touch.clone()).collect();
        // Another file or a framework gives such a member its value.
        let is_given =
            is_member && value.is_nothing() && !self.input.semantics.variables_are_private;
        touched.extend(is_given.then_some(Touch::Unknown));
        let all = &mut self.facts.touches;
        Some(each_once(
            touched.into_iter().map(|touch| self.touches.index_of(touch, all)).collect(),
        ))
    }

    pub(super) fn settle_touches(&mut self) {
        let mut touched = std::mem::take(&mut self.unit.touched);
        // What is there only to be stubbed is no road, even in `if (window.api) window.api.load = …`.
        let owners = &self.unit.stubbed_owners;
        touched.retain(|(touch, _)| !matches!(touch, Touch::Name(name) if owners.contains(name)));
        let (touches, all) = (&mut self.touches, &mut self.facts.touches);
        let mut indexed = Vec::with_capacity(touched.len());
        for (touch, statement) in touched {
            indexed.push((touches.index_of(touch, all), statement));
        }
        let facts = &mut self.facts.functions[self.unit.id];
        if self.unit.sites.iter().any(|site| site.source.is_some()) {
            facts.sources =
                self.unit.dependence.sources(&indexed, |touch| touches.index_of(touch, all));
        }
        let touched = each_once(indexed.iter().map(|(index, _)| *index).collect());
        for index in &touched {
            if let Touch::Name(Reference { root: Root::Function(id), .. }) = all[*index as usize] {
                self.facts.functions[id as usize].callers.push(self.unit.id);
            }
        }
        self.facts.functions[self.unit.id].touches = touched;
    }

    pub(super) fn finish_touches(&mut self) {
        for (id, mut users) in std::mem::take(&mut self.touches.shared) {
            let variable = &mut self.scopes.variables[id];
            if variable.first_value.is_none() || variable.is_used_by_owner {
                users.push(variable.owner);
            }
            // No test changes what a library made once, such as a schema, for the next one.
            let value = &variable.value;
            let is_settled = variable.version == 0
                && value.reference.root == Root::Module
                && !value.is_constructed
                && value.mock().is_none();
            let is_another_test = |user: FunctionId| {
                user != variable.owner && self.facts.functions[user].declares(Role::Test)
            };
            users.retain(|user| !is_settled || !is_another_test(*user));
            let constancy =
                if variable.first_value.is_some() { variable.constancy } else { Constancy::State };
            let touches = variable.first_value.take().unwrap_or_default();
            self.facts.shared.push(SharedVariable {
                name: variable.name.into(),
                value: variable.value.reference.clone(),
                owner: variable.owner,
                touches,
                users,
                constancy,
            });
        }
    }
}

impl Input<'_> {
    /// What can become of a variable whose first value this is, unless it is assigned again.
    pub(super) fn constancy(&self, value: &Value) -> Constancy {
        // Any class may assign to a field, and in some languages so may any call.
        if self.semantics.passes_by_reference || self.semantics.implicit_this {
            return Constancy::State;
        }
        match value.constant() {
            Some(Constant::Bool(_) | Constant::Number(_) | Constant::Text(_)) => Constancy::Fixed,
            Some(Constant::Items { length: 1.., .. } | Constant::Other) => Constancy::Table,
            _ if matches_any(&self.semantics.path_makers, &value.reference.text) => {
                Constancy::Fixed
            }
            _ => Constancy::State,
        }
    }
}

fn is_import(value: &Node) -> bool {
    match &value.kind {
        Kind::Member { object, .. } => is_import(object),
        kind => matches!(kind, Kind::Module(_)),
    }
}

fn each_once(mut indices: Vec<u32>) -> Vec<u32> {
    indices.sort_unstable();
    indices.dedup();
    indices.shrink_to_fit();
    indices
}
