//! Variables: declaring, assigning and reading them.

use goesred_grammars::{Binding, Kind, Node, Part, Span, Target, Text};
use rustc_hash::FxHashMap;

use super::Walker;
use super::claims::Term;
use super::dependence::Bound;
use super::parts::Lookup;
use super::touches::{is_path, is_relative_path};
use super::value::{Constant, Hint, Origin, Value};
use crate::model::{
    Constancy, FunctionId, Grounds, MarkedField, Member, Reference, Root, Touch, Usage,
};
use crate::vocabulary::{Nature, matches_any};

pub(super) type VariableId = usize;

#[derive(Default)]
pub(super) struct Variable<'t> {
    pub name: &'t str,
    pub value: Value<'t>,
    /// The function that declares it.
    pub owner: FunctionId,
    /// Whether it is a member of a class or file, which any code may change.
    pub is_shared: bool,
    /// Whether it is also hashed, ordered or told apart from something.
    pub is_compared: bool,
    /// Whether it takes many values, as a loop's variable does.
    pub is_varied: bool,
    pub is_read: bool,
    /// Whether it holds what a handler caught.
    pub is_caught: bool,
    /// Whether the product may have given its value.
    pub is_answer: bool,
    /// How often other code was given it.
    pub passes: u32,
    /// How often it has been assigned anew.
    pub version: u32,
    /// What its first value touched, if it is declared where other functions can share it.
    pub first_value: Option<Vec<u32>>,
    pub is_used_by_owner: bool,
    pub constancy: Constancy,
    /// Whether its first value is a string that could be a path into the repository.
    pub is_relative_path: bool,
    /// Its number among the variables that several functions use.
    pub shared_as: Option<u32>,
}

#[derive(Default)]
pub(super) struct Scopes<'t> {
    pub variables: Vec<Variable<'t>>,
    visible: FxHashMap<&'t str, VariableId>,
    /// Each visible declaration, with the variable that it hides.
    declared: Vec<(&'t str, Option<VariableId>)>,
}

impl Scopes<'_> {
    pub fn open(&self) -> usize {
        self.declared.len()
    }

    /// Forgets what was declared since `opened`.
    pub fn close(&mut self, opened: usize) {
        for (name, hidden) in self.declared.drain(opened..).rev() {
            match hidden {
                Some(hidden) => self.visible.insert(name, hidden),
                None => self.visible.remove(name),
            };
        }
    }

    pub fn find(&self, name: &str) -> Option<VariableId> {
        self.visible.get(name).copied()
    }
}

impl<'t> Walker<'t> {
    pub(super) fn declare(&mut self, name: &'t str, mut value: Value<'t>) -> VariableId {
        if value.reference.root == Root::Unknown {
            value.reference = Reference::new(Root::Variable, name);
        }
        self.unit.dependence.mention(name, Bound::Yes);
        if let Some(import) = self.import_stood_in_for(name, &value) {
            return import;
        }
        let (id, scopes) = (self.scopes.variables.len(), &mut self.scopes);
        let (owner, is_shared) = (self.unit.id, self.unit.holds_members());
        scopes.variables.push(Variable { name, value, owner, is_shared, ..Variable::default() });
        scopes.declared.push((name, scopes.visible.insert(name, id)));
        id
    }

    /// What `except ImportError:` defines under an imported name is there only if the import fails.
    fn import_stood_in_for(&self, name: &str, value: &Value) -> Option<VariableId> {
        let is_definition = matches!(value.reference.root, Root::Function(_) | Root::Class(_));
        if !is_definition || self.unit.conditions == 0 || !self.input.semantics.assignment_declares
        {
            return None;
        }
        let id = self.scopes.find(name)?;
        let Variable { owner, value, .. } = &self.scopes.variables[id];
        (*owner == self.unit.id && value.reference.root == Root::Module).then_some(id)
    }

    /// Declares the variables of a loop, a handler or a parameter list, whose values vary.
    pub(super) fn declare_varying(&mut self, targets: &'t [Target], source: &Value<'t>) {
        for target in targets {
            let value = self.part_for(target, source.clone());
            let id = self.declare(&target.name, value);
            self.scopes.variables[id].is_varied = true;
        }
    }

    pub(super) fn read(&mut self, name: &'t str) -> Value<'t> {
        let Some(id) = self.scopes.find(name).or_else(|| self.lookup().macro_named(name)) else {
            self.mentions.insert(name);
            self.unit.dependence.mention(name, Bound::NotYet);
            let global = Reference::new(Root::Global, name);
            self.unit.touch_name(&global);
            return self.with_meaning(Value { hint: Hint::ByName, ..global.into() });
        };
        self.toucher().touch_variable(id);
        if self.lookup().can_carry_a_value(id) {
            self.unit.dependence.mention(name, Bound::Yes);
            if !is_path(&self.scopes.variables[id].value.reference) {
                self.unit.dependence.note_value();
            }
        }
        self.scopes.variables[id].is_read = true;
        let variable = &self.scopes.variables[id];
        let mut value =
            Value { variable: Some(id), is_comparison: false, ..variable.value.clone() };
        let is_captured = variable.owner != self.unit.id || self.unit.closures > 0;
        self.answers += usize::from(variable.is_answer);
        value.term = Some(Term::of((id, variable.version)));
        // Code that is written later may assign to it.
        if variable.owner != self.unit.id && value.reference.text.ends_with(')')
            || matches!(value.hint, Hint::Answer(_))
        {
            value.hint = Hint::None;
        }
        if variable.is_shared {
            self.mentions.insert(name);
        }
        if is_captured && !self.unit.is_stubbing {
            self.mocks.hand_over(&value);
        }
        if value.pending.is_some() && self.unit.occurrences(name).mentions > 1 {
            value.pending = None;
        }
        value
    }

    pub(super) fn binding(
        &mut self,
        binding: &'t Binding,
        node: &'t Node,
        usage: Usage,
    ) -> Value<'t> {
        if binding.targets.is_empty() {
            let is_variable = binding
                .value
                .as_name()
                .and_then(|it| self.scopes.find(it))
                .is_some_and(|it| !self.scopes.variables[it].is_shared);
            self.unit.does_work |= !is_variable && !binding.value.is_nothing();
            let first_site = self.unit.sites.len();
            self.eval(&binding.value, Usage::Dropped);
            self.unit.excuse_deliberate_discards(first_site);
            return Value::default();
        }
        if self.unit.holds_members() {
            self.apply_mark_variable(&binding.targets[0].name, &binding.value);
            self.note_marked_field(binding, node.span);
        }
        self.unit.does_work = true;
        let (answers, touched) = (self.answers, self.unit.touched.len());
        let mut value = match self.named_code(binding, node) {
            Some(value) => value,
            None if self.unit.holds_members() => self.eval(&binding.value, Usage::Read),
            None => self.eval(&binding.value, Usage::Kept),
        };
        // In `fill(seen := [])` or `first = second = []`, the list has another holder.
        if usage == Usage::Kept && value.is_written_out() {
            value.origin = Origin::Unknown;
        }
        // What is made of `[]Status{{Name: "up"}}` depends on that type's methods and tags.
        let is_own_type = |name: Span| !is_primitive(name.of(self.input.text));
        if value.is_constant()
            && !value.is_empty_collection()
            && self.touches.type_names.within(binding.value.span).any(is_own_type)
        {
            value.origin = Origin::Unknown;
        }
        let is_unread = |it: &Target| self.unit.occurrences(&it.name).mentions == 0;
        let is_lost = matches!(value.origin, Origin::Chain(_)) || value.pending.is_some();
        let is_local = binding.declares || self.input.semantics.assignment_declares;
        if is_lost
            && is_local
            && !self.unit.holds_members()
            && binding.targets.iter().all(is_unread)
        {
            // A pattern looks at the value, even if it binds nothing that is read.
            if binding.targets.iter().all(|target| target.part == Part::Whole) {
                self.discard(&value, node.span);
            }
        }
        self.forget_plain_record(binding, touched);
        let first_value = self.toucher().first_value(&binding.value, touched);
        let constancy = self.input.constancy(&value);
        for target in &binding.targets {
            let part = self.part_for(target, value.clone());
            let declared = self.scopes.variables.len();
            self.bind(&target.name, part, binding.declares, node.span);
            if let Some(id) = self.scopes.find(&target.name) {
                let variable = &mut self.scopes.variables[id];
                variable.is_answer |= self.answers > answers && !value.is_written_out();
                if id >= declared {
                    variable.first_value.clone_from(&first_value);
                    variable.constancy = constancy;
                    variable.is_relative_path = value.text().is_some_and(|it| is_relative_path(it));
                }
            }
        }
        // An assertion that is stored is finished through its variable.
        if matches!(value.origin, Origin::Chain(_)) {
            return Value::default();
        }
        Value { is_comparison: false, pending: None, ..value.derived() }
    }

    fn note_marked_field(&mut self, field: &Binding, span: Span) {
        let Some(class) = self.function_facts().class else { return };
        if field.attributes.is_empty() || field.value.is_nothing() {
            return;
        }
        let marks = field.attributes.iter().filter_map(Node::last_name).map(Text::from).collect();
        let name = field.targets[0].name.clone();
        let before_value = Span { end: field.value.span.start, ..span }.of(self.input.text);
        let start = span.start + before_value.rfind(name.as_str()).unwrap_or_default() as u32;
        let name_span = Span { start, end: start + name.len() as u32 };
        self.facts.marked_fields.push(MarkedField { class, name, name_span, span, marks });
    }

    /// The part of `value` that a target takes, as an instance of its type if it declares one.
    pub(super) fn part_for(&mut self, target: &'t Target, value: Value<'t>) -> Value<'t> {
        let mut part = match &target.part {
            Part::Whole => value,
            Part::Field(field) => self.member_of(value, field),
            // What comes with a probe's result is true when that is present, unless it is an error.
            Part::Item(_) => {
                let item = self.item_of(value);
                let error = self.input.guesses.named_like_an_error(&target.name);
                let grounds = error.filter(|_| item.is_probe()).into();
                Value { is_negated: error.is_some(), grounds, ..item }
            }
        };
        let Some(declared_type) = &target.declared_type else { return part };
        let type_name = declared_type.last_name().unwrap_or_default();
        if matches_any(&self.input.semantics.value_types, declared_type.span.of(self.input.text)) {
            part.hint = Hint::Is(Nature::Primitive, Grounds::Proof);
        }
        if !is_primitive(type_name) {
            let named = self.lookup().name_of(declared_type);
            let is_imported = named.root == Root::Module && !self.input.semantics.types_are_erased;
            if is_imported || self.input.semantics.types_run_code {
                self.unit.touch_name(&named);
            }
            // A literal may be converted by the type's own code.
            if part.is_constant() && !part.is_empty_collection() {
                part.origin = Origin::Unknown;
            }
            if part.reference.root == Root::Unknown && !matches!(part.origin, Origin::Done) {
                let instance = named.called();
                part.hint = Hint::None;
                let stands_for_handle =
                    self.input.is_handle(&Reference::new(Root::Variable, &target.name))
                        && self.input.guesses.typed_like_the_handle(type_name).is_some();
                if !stands_for_handle || self.input.is_handle(&instance) {
                    part.reference = instance;
                }
            }
        }
        part
    }

    fn bind(&mut self, name: &'t str, mut value: Value<'t>, declares: bool, span: Span) {
        if self.unit.holds_members() {
            self.add_member(name, &value, span);
        }
        self.unit.dependence.mention(name, Bound::Yes);
        if self.import_stood_in_for(name, &value).is_some() {
            return;
        }
        // It may be another function's variable after all, as under Python's `global`.
        let namesake = self.scopes.find(name).filter(|_| !declares);
        if let Some(namesake) = namesake {
            self.scopes.variables[namesake].constancy = Constancy::State;
        }
        // Whatever is put in a variable of the file or the package, the product may get at.
        let is_from_outside = match namesake {
            Some(namesake) => self.scopes.variables[namesake].owner != self.unit.id,
            None => !declares && !self.input.semantics.assignment_declares,
        };
        if is_from_outside {
            self.unit.touch(Touch::Ambient);
        }
        let existing = self.scopes.find(name).filter(|id| {
            let is_own = self.scopes.variables[*id].owner == self.unit.id;
            !declares && (is_own || !self.input.semantics.assignment_declares)
        });
        let is_new = existing.is_none() && (declares || self.input.semantics.assignment_declares);
        if matches!(
            value.origin,
            Origin::Constant(_) | Origin::Decided(_) | Origin::Reflexive { .. }
        ) && !(is_new && self.stays_constant(name, &value))
        {
            value.origin = Origin::Unknown;
        }
        if let Some(id) = existing {
            // Another branch may have given it another value.
            value.hint = Hint::None;
            self.scopes.variables[id].version += 1;
            self.toucher().touch_variable(id);
        } else if value.reference.root == Root::Unknown {
            // It is about to be known by the variable's name.
            value.hint = self
                .lookup()
                .nature(&value)
                .map_or(Hint::None, |(nature, grounds)| Hint::Is(nature, grounds));
        }
        match existing {
            // An import that a handler replaces with a stand-in is still that import.
            Some(id) if value.reference.root == Root::Unknown && value.mock().is_none() => {
                let known = &mut self.scopes.variables[id].value;
                let keeps_origin =
                    matches!(known.origin, Origin::Probe { .. } | Origin::Declarer(_));
                *known = Value {
                    origin: if keeps_origin { known.origin.clone() } else { value.origin },
                    reference: known.reference.clone(),
                    ..value
                };
            }
            Some(id) => self.scopes.variables[id].value = value,
            None if is_new && self.unit.is_type_body && !self.input.semantics.implicit_this => {}
            None if is_new || !self.input.semantics.implicit_this => {
                self.declare(name, value);
            }
            None => {
                self.mocks.hand_over(&value);
                self.declare(name, value);
            }
        }
    }

    fn stays_constant(&mut self, name: &str, value: &Value) -> bool {
        if self.unit.holds_members() {
            return false;
        }
        let occurrences = self.unit.occurrences(name);
        let is_scalar = match value.origin {
            Origin::Constant(Constant::Items { .. } | Constant::Other) | Origin::Decided(_) => {
                false
            }
            _ => !self.input.semantics.passes_by_reference,
        };
        let is_untouched = occurrences.mentions <= 1 || (is_scalar && !occurrences.is_exposed);
        occurrences.bindings == 1 && is_untouched && !self.is_changed_out_of_sight(name)
    }

    /// In `seen[key], count = 1, 2` the tree keeps no mention of `seen`.
    fn is_changed_out_of_sight(&self, name: &str) -> bool {
        const MOST_LOOKED_AT: usize = 512;
        let Some((first, last)) = self.unit.body.first().zip(self.unit.body.last()) else {
            return false;
        };
        let start =
            self.input.dropped_names.partition_point(|dropped| dropped.start < first.span.start);
        let inside = self.input.dropped_names[start..].iter().take(MOST_LOOKED_AT);
        inside.take_while(|dropped| dropped.end <= last.span.end).any(|dropped| {
            dropped.of(self.input.text) == name
                && self.input.text[dropped.end as usize..].starts_with(['[', '.'])
        })
    }

    /// Records a member of the class or file whose body is being walked.
    pub(super) fn add_member(&mut self, name: &str, value: &Value, span: Span) {
        let member = Member {
            name: name.into(),
            value: value.reference.clone(),
            span,
            truth: value.truth(self.input.semantics),
            is_conditional: self.unit.conditions > 0,
            declares_tests: matches!(&value.origin, Origin::Declarer(it) if it.declares_tests()),
        };
        match self.facts.functions[self.unit.id].class {
            Some(class) => self.facts.classes[class].members.0.push(member),
            None => self.facts.names.0.push(member),
        }
    }
}

impl Lookup<'_, '_> {
    /// A local macro is handed to another without its `!`, as in `for_each_case!(check)`.
    fn macro_named(&self, name: &str) -> Option<VariableId> {
        if !self.input.semantics.bang_macros {
            return None;
        }
        let found = self.scopes.find(&Text::from_iter([name, "!"]))?;
        (!self.scopes.variables[found].is_shared).then_some(found)
    }

    /// Whether one statement can affect another through a variable. It cannot through the runner's
    /// handle, a constant, or an import, which is traced by its name.
    fn can_carry_a_value(&self, id: VariableId) -> bool {
        let Variable { value, is_shared, version, .. } = &self.scopes.variables[id];
        let is_import = *is_shared && *version == 0 && is_path(&value.reference);
        !(is_import && value.reference.root == Root::Module
            || value.is_constant()
            || self.input.is_handle(&value.reference))
    }

    /// The reference that a type, base class or attribute is named by. Nothing is evaluated.
    pub(super) fn name_of(&self, node: &Node) -> Reference {
        match &node.kind {
            Kind::Name(name) => match self.scopes.find(name) {
                Some(id) => self.scopes.variables[id].value.reference.clone(),
                None => Reference::new(Root::Global, name),
            },
            Kind::This => Reference::new(Root::This, ""),
            Kind::Module(module) => Reference::new(Root::Module, module),
            Kind::Member { object, name, .. } => self.name_of(object).member(name),
            Kind::Call(call) => self.name_of(&call.callee).called(),
            Kind::Operator { operands, .. } => {
                operands.first().map(|generic| self.name_of(generic)).unwrap_or_default()
            }
            _ => Reference::default(),
        }
    }
}

/// Whether a type is built in, going by the conventions that all the languages share.
fn is_primitive(name: &str) -> bool {
    const NAMES: &[&str] = &[
        "auto", "bool", "boolean", "byte", "char", "double", "float", "int", "integer", "long",
        "number", "short", "size", "str", "string", "uint", "unsigned", "var", "i", "u", "f",
        "isize", "usize", "size_t", "decimal",
    ];
    let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
    NAMES.iter().any(|primitive| primitive.eq_ignore_ascii_case(stem)) && name.len() > 1
}
