//! Functions, closures and classes.
//!
//! A closure that is passed or stored may run, so its body is walked in place. Anything with a
//! name becomes a function of its own, which each mention then refers to.

use goesred_grammars::{Argument, Binding, Class, ClassForm, Function, Kind, Node, Part, Span};

use super::Walker;
use super::calls::Invocation;
use super::dependence::Bound;
use super::fingerprint;
use super::parts::Lookup;
use super::value::{Origin, Value};
use crate::model::*;

impl<'t> Walker<'t> {
    /// Declares a block's functions and classes before its statements, which may use them first.
    pub(super) fn hoist(&mut self, statements: &'t [Node]) {
        for node in statements {
            match &node.kind {
                Kind::Group(inner) => self.hoist(inner),
                Kind::Function(function) if !function.name.is_empty() => {
                    self.introduce_function(&function.name, node);
                }
                Kind::Binding(binding) => {
                    if let Some(name) =
                        closure_name(binding, self.input.semantics.assignment_declares)
                    {
                        self.introduce_function(name, node);
                    }
                }
                Kind::Class(class) => drop(self.introduce_class(class, node)),
                _ => {}
            }
        }
    }

    fn introduce_function(&mut self, name: &'t str, node: &'t Node) -> FunctionId {
        let id = self.new_function(name, node.span, FunctionForm::Plain);
        self.hoisted.insert(node, id);
        if self.unit.is_type_body && self.input.semantics.implicit_this {
            self.own_methods.insert(name);
        }
        if !self.unit.is_type_body || self.unit.closures > 0 {
            let earlier = self.scopes.find(name).map(|it| &self.scopes.variables[it]);
            let earlier = earlier.filter(|it| it.owner == self.unit.id);
            if let Some(Root::Function(earlier)) = earlier.map(|it| it.value.reference.root) {
                self.facts.functions[id].namesake = Some(earlier as usize);
            }
            self.declare(name, Reference::new(Root::Function(id as u32), name).into());
        }
        id
    }

    fn introduce_class(&mut self, class: &'t Class, node: &'t Node) -> usize {
        // Methods that are each written apart from their type share one extension of it.
        let is_lone_method = class.form == ClassForm::Extension
            && class.attributes.is_empty()
            && class.bases.is_empty()
            && matches!(&class.body[..], [Node { kind: Kind::Function(_), .. }]);
        let key = (self.unit.id, class.name.as_str());
        if let Some(id) = self.extensions.get(&key).copied().filter(|_| is_lone_method) {
            self.hoisted.insert(node, id);
            return id;
        }
        let id = self.facts.classes.len();
        if is_lone_method {
            self.extensions.insert(key, id);
        }
        let body = self.new_function(&class.name, node.span, FunctionForm::Body);
        let outer = self.function_facts().class.filter(|_| self.unit.holds_members());
        self.facts.functions[body].class = Some(id);
        self.facts.classes.push(ClassFacts {
            name: class.name.clone(),
            span: node.span,
            form: class.form,
            modifiers: class.modifiers,
            outer,
            body,
            ..ClassFacts::default()
        });
        self.hoisted.insert(node, id);
        // An extension must not hide the import that names its type.
        if class.form != ClassForm::Extension || self.scopes.find(&class.name).is_none() {
            self.declare(&class.name, Reference::new(Root::Class(id as u32), &class.name).into());
        }
        id
    }

    /// Where a definition assigns its name, `def total` takes it from an `import total` above.
    fn hide_import(&mut self, name: &'t str, definition: Root) {
        let imported = self.scopes.find(name).map(|id| &self.scopes.variables[id]);
        let is_import = imported.is_some_and(|variable| {
            variable.owner == self.unit.id && variable.value.reference.root == Root::Module
        });
        if is_import && self.input.semantics.assignment_declares && !self.unit.is_type_body {
            self.declare(name, Reference::new(definition, name).into());
        }
    }

    pub(super) fn function(
        &mut self,
        function: &'t Function,
        node: &'t Node,
        usage: Usage,
    ) -> Value<'t> {
        match self.hoisted.remove(&std::ptr::from_ref(node)) {
            Some(id) => {
                self.hide_import(&function.name, Root::Function(id as u32));
                let value = self.define(id, &function.name, function, node);
                if self.unit.holds_members() {
                    self.add_member(&function.name, &value, node.span);
                }
                if usage != Usage::Dropped {
                    self.pass_on(&value, node.span);
                }
                value
            }
            None => {
                let closure = self.closure(function, &[]);
                if let Origin::Closure { sites, .. } = &closure.origin
                    && usage == Usage::Dropped
                    && !self.input.semantics.trailing_closures
                {
                    let head = Span { end: function.body.span.start, ..node.span };
                    let flaw = Flaw::because(FlawKind::Unreachable(Obstacle::NeverCalled), head);
                    self.unit.never_run(sites.clone(), flaw);
                }
                closure
            }
        }
    }

    /// The value of a binding that names a closure, or that shares a table with closures in it.
    pub(super) fn named_code(&mut self, binding: &'t Binding, node: &'t Node) -> Option<Value<'t>> {
        let name = &binding.targets.first()?.name;
        if let Kind::Function(function) = &binding.value.kind {
            let id = self.hoisted.remove(&std::ptr::from_ref(node))?;
            return Some(self.define(id, name, function, node));
        }
        let is_shared = self.unit.holds_members() || self.function_facts().declares(Role::Suite);
        if !is_shared || !binding.value.any(&mut |it| matches!(it.kind, Kind::Function(_))) {
            return None;
        }
        let id = self.new_function(name, node.span, FunctionForm::Holder);
        let body = std::slice::from_ref(&binding.value);
        let value = self.in_unit(id, body, |walker| walker.eval(&binding.value, Usage::Kept));
        Some(match value.origin {
            Origin::Declarer(_) | Origin::Mark(_) | Origin::Mock { .. } => value,
            _ => {
                self.facts.functions[id].result = Some(value.reference);
                Reference::new(Root::Function(id as u32), name).into()
            }
        })
    }

    /// `add("name", () => …)` makes a helper that other files call by that name.
    pub(super) fn define_command(&mut self, invocation: &Invocation<'t>) -> Option<Value<'t>> {
        match &invocation.call.arguments[..] {
            [name, .., body] => self.add_command(name.value.as_text()?, &body.value),
            // `addAll({ name() { … } })`
            [.., Argument { value: Node { kind: Kind::Collection(commands), .. }, .. }] => {
                for command in commands {
                    self.add_command(command.label.as_deref().unwrap_or_default(), &command.value);
                }
            }
            _ => return None,
        }
        Some(Value::default())
    }

    fn add_command(&mut self, name: &str, node: &'t Node) {
        let value = match &node.kind {
            Kind::Function(function) => {
                let id = self.new_function(name, node.span, FunctionForm::Plain);
                self.define(id, name, function, node)
            }
            _ => self.eval(node, Usage::Read),
        };
        self.add_member(name, &value, node.span);
    }

    fn define(
        &mut self,
        id: FunctionId,
        name: &str,
        function: &'t Function,
        node: &'t Node,
    ) -> Value<'t> {
        let reference = Reference::new(Root::Function(id as u32), name);
        if !function.name.is_empty() {
            self.facts.functions[id].name_span = function.name_span;
            self.touches.evaluated(function.name_span);
        }
        self.in_unit(id, std::slice::from_ref(&function.body), |walker| {
            walker.apply_attributes(&function.attributes);
            if !walker.input.semantics.decorators_wrap {
                walker.unit.touched.clear();
            }
            walker.toucher().touch_attribute_macros();
            walker.walk_function(function, None);
        });
        let facts = &mut self.facts.functions[id];
        let only_throws = |site: &Site| !site.is_check() || site.is_failure;
        if !function.body.is_nothing() && facts.sites.iter().all(only_throws) {
            facts.fingerprint = Some(fingerprint::of(function));
        }
        if !self.unit.holds_members() {
            self.unit.does_work = true;
            self.function_facts().has_closures = true;
            // A default value, as in `def visit(x, seen=seen)`, is not in the tree.
            let head = Span { end: function.body.span.start, ..node.span }.of(self.input.text);
            for word in head.split(|letter: char| !letter.is_alphanumeric() && letter != '_') {
                self.unit.dependence.mention(word, Bound::NotYet);
            }
            self.unit.dependence.mention(name, Bound::Yes);
            self.note_local_function(id, &reference, function, node);
        }
        reference.into()
    }

    /// A local function may run if it is decorated, and cannot if nothing mentions it.
    fn note_local_function(
        &mut self,
        id: FunctionId,
        reference: &Reference,
        function: &Function,
        node: &Node,
    ) {
        let is_mentioned = |name| self.unit.occurrences(name).mentions > 0;
        // A decorator may do anything with the source of the function that it is applied to.
        let is_inspected = self.unit.is_local(&self.facts)
            && !self.facts.functions[self.unit.id].attributes.is_empty();
        let is_unused = !is_mentioned(reference.root_name())
            && !is_mentioned("locals")
            && !is_inspected
            && !self.is_spelled_elsewhere(reference.root_name().trim_end_matches('!'), node.span);
        let is_decorated = !function.attributes.is_empty() && self.input.semantics.decorators_wrap;
        // In a language where a suite's functions are methods, tests elsewhere may call them.
        let is_method =
            self.input.semantics.implicit_this && self.function_facts().declares(Role::Suite);
        self.facts.functions[id].is_unused = is_unused && !is_decorated && !is_method;
        if is_decorated {
            self.unit.touch_name(reference);
            self.unit.add_call(reference.clone(), Usage::Passed, node.span);
        } else if self.facts.functions[id].is_unused
            && self.lookup().is_for_the_compiler(id, function)
        {
            self.unit.add_check(Grade::Static, Delivery::Record, node.span);
        } else if self.facts.functions[id].is_unused {
            let site = self.unit.add_call(reference.clone(), Usage::Passed, node.span);
            let cause = self.facts.functions[id].name_span;
            let flaw = Flaw::because(FlawKind::Unreachable(Obstacle::NeverCalled), cause);
            // One with parameters is a helper that was left over, and no forgotten step.
            self.unit.sites[site].flaw =
                Some(flaw.excused_if(!function.parameters.is_empty(), Excuse::LeftOver));
        }
    }

    /// Whether a name stands outside its definition where the tree keeps no names: in a type, in a
    /// macro's tokens, in a string. Only the text near the definition is searched.
    fn is_spelled_elsewhere(&self, name: &str, definition: Span) -> bool {
        const REACH: u32 = 1 << 15;
        let body = self.unit.span();
        let start = self
            .input
            .text
            .ceil_char_boundary(body.start.max(definition.start.saturating_sub(REACH)) as usize);
        let end = self
            .input
            .text
            .floor_char_boundary(body.end.min(definition.end.saturating_add(REACH)) as usize);
        let is_word = |it: char| it.is_alphanumeric() || it == '_';
        self.input.text.get(start..end).unwrap_or_default().match_indices(name).any(
            |(offset, _)| {
                let (before, after) = (start + offset, start + offset + name.len());
                let found = Span { start: before as u32, end: after as u32 };
                let comment = self
                    .input
                    .comments
                    .get(self.input.comments.partition_point(|it| it.end <= found.start));
                !self.input.text[..before].ends_with(is_word)
                    && !self.input.text[after..].starts_with(is_word)
                    && !definition.contains(found)
                    && !comment.is_some_and(|it| it.contains(found))
            },
        )
    }

    /// Walks a function as the present unit. `handle` is the value of its first parameter.
    pub(super) fn walk_function(&mut self, function: &'t Function, handle: Option<Value<'t>>) {
        if let Some(receiver) = &function.receiver {
            self.function_facts().is_extension = true;
            self.declare(receiver, Reference::new(Root::This, "").into());
        }
        // After a handle, a runner that passes anything more passes a `done` callback.
        let given = handle
            .map_or_else(|| self.unit.passed_mocks(), |handle| vec![handle, Origin::Done.into()]);
        self.declare_parameters(function, &given, false);
        let parameters = function.parameters.iter().map(|targets| Parameter {
            name: targets.first().map(|target| target.name.clone()).unwrap_or_default(),
            declared_type: targets
                .first()
                .and_then(|it| it.declared_type.as_ref())
                .map(|it| self.lookup().name_of(it).text),
            is_used: false,
        });
        let parameters = parameters.collect();
        let result_type = function.returns.as_ref().map(|written| self.lookup().name_of(written));
        let facts = self.function_facts();
        (facts.parameters, facts.modifiers) = (parameters, function.modifiers);
        facts.modifiers.is_abstract |= function.body.is_nothing();
        facts.result_type = result_type.as_ref().map(|it| it.text.clone());
        self.body(function);
        // A lambda that is returned takes the methods of the result's type, which may stand first.
        let FunctionFacts { name_span, has_closures, .. } = *self.function_facts();
        let start = if name_span.end <= function.body.span.start {
            name_span.end
        } else {
            function.body.span.start
        };
        self.toucher().touch_head(Span { start, end: function.body.span.start });
        self.toucher().touch_loose_names(Span { start, ..function.body.span });
        if let Some(written) = function.returns.as_ref().filter(|_| has_closures) {
            self.toucher().touch_loose_names(written.span);
        }
        let facts = &mut self.facts.functions[self.unit.id];
        for parameter in &mut facts.parameters {
            let variable = self.scopes.find(&parameter.name);
            parameter.is_used = variable.is_none_or(|it| self.scopes.variables[it].is_read);
        }
        if let Some(result_type) = result_type {
            let is_flag = matches!(&*result_type.name().to_lowercase(), "bool" | "boolean");
            facts.is_predicate = is_flag.then_some(Grounds::Proof);
            // A wrapper such as `Result<Page>` says less than the returned expression does.
            if facts.result.is_none() || matches!(result_type.root, Root::Class(_) | Root::This) {
                facts.result = Some(result_type.called());
            }
        }
    }

    fn declare_parameters(&mut self, function: &'t Function, given: &[Value<'t>], vary: bool) {
        for (position, targets) in function.parameters.iter().enumerate() {
            for target in targets {
                let mut argument = given.get(position).cloned().unwrap_or_default();
                if matches!(target.part, Part::Field(_)) && argument.reference.root == Root::Unknown
                {
                    argument.reference = Reference::new(Root::Variable, "");
                }
                let value = self.part_for(target, argument);
                let variable = self.declare(&target.name, value);
                self.scopes.variables[variable].is_varied = vary;
                if !vary {
                    self.unit.dependence.parameter(&target.name);
                }
            }
        }
    }

    fn body(&mut self, function: &'t Function) {
        let value = self.eval(&function.body, Usage::Returned);
        if let Kind::Block { statements, yields: true } = &function.body.kind
            && let Some(last) = statements.last()
            && !matches!(last.kind, Kind::Return(_) | Kind::Branch { .. } | Kind::Switch { .. })
        {
            self.returned(&value, last.span);
        }
    }

    /// Walks a closure in place, with `given` as the values of its first parameters.
    pub(super) fn closure(&mut self, function: &'t Function, given: &[Value<'t>]) -> Value<'t> {
        self.function_facts().has_closures = true;
        let first_site = self.unit.sites.len();
        let scope = self.scopes.open();
        let attempts = std::mem::take(&mut self.unit.attempts);
        self.unit.closures += 1;
        self.unit.guards.assumptions.clear();
        self.conditionally(|walker| {
            walker.declare_parameters(function, given, true);
            walker.body(function);
        });
        self.unit.closures -= 1;
        self.unit.attempts = attempts;
        self.unit.last_failure = None;
        self.scopes.close(scope);
        let sites = first_site..self.unit.sites.len();
        Origin::Closure { sites, is_async: function.modifiers.is_async }.into()
    }

    pub(super) fn class(&mut self, class: &'t Class, node: &'t Node) -> Value<'t> {
        let hoisted = self.hoisted.remove(&std::ptr::from_ref(node));
        let id = hoisted.unwrap_or_else(|| {
            let id = self.introduce_class(class, node);
            self.hoisted.remove(&std::ptr::from_ref(node));
            id
        });
        let value = Value::from(Reference::new(Root::Class(id as u32), &class.name));
        self.facts.classes[id].bases = class.bases.iter().map(|it| self.base(it, id)).collect();
        if class.bases.is_empty() {
            self.hide_import(&class.name, Root::Class(id as u32));
        }
        self.in_unit(self.facts.classes[id].body, &class.body, |walker| {
            walker.apply_attributes(&class.attributes);
            walker.toucher().touch_attribute_macros();
            walker.unit.is_body = true;
            walker.unit.is_type_body = class.form != ClassForm::Namespace;
            walker.statements(&class.body, Usage::Dropped);
            if class.form == ClassForm::Type {
                for attribute in &class.attributes {
                    walker.touches.dropped_names.take(attribute.span);
                }
                walker.toucher().touch_head(node.span);
            }
            for field in
                class.body.iter().filter(|it| matches!(it.kind, Kind::Binding(_) | Kind::Group(_)))
            {
                walker.toucher().touch_loose_names(field.span);
            }
        });
        if self.unit.holds_members() {
            if self.facts.classes[id].span == node.span {
                self.add_member(&class.name, &value, node.span);
            }
        } else {
            // Defining a class can be enough to have its methods called.
            self.unit.does_work = true;
            self.unit.touch_name(&value.reference);
            self.unit.dependence.mention(&class.name, Bound::Yes);
            // Whoever is given the class is given what its fields hold.
            for field in &class.body {
                if let Kind::Binding(field) = &field.kind
                    && let Some(name) = field.value.as_name()
                {
                    self.unit.dependence.mention(name, Bound::Yes);
                }
            }
            self.unit.add_call(value.reference.clone(), Usage::Passed, node.span);
        }
        // From here on the name means this definition, even if a later one takes it again.
        if self.input.semantics.assignment_declares {
            self.declare(&class.name, value.clone());
        }
        value
    }

    /// Names a base class. In `class Case(Case)` it is whatever had that name before.
    fn base(&mut self, base: &'t Node, class: usize) -> Reference {
        self.mentions.extend(base.as_name());
        let reference = self.lookup().name_of(base);
        if reference.root != Root::Class(class as u32) {
            return reference;
        }
        let is_earlier = |it: &&super::scope::Variable| {
            it.name == reference.root_name() && it.value.reference.root != reference.root
        };
        let earlier = self.scopes.variables.iter().rfind(is_earlier);
        earlier.map(|it| it.value.reference.clone()).unwrap_or_default()
    }
}

impl Lookup<'_, '_> {
    /// A function that only matches its argument stops compiling when that gains a case. One that
    /// is named as unused, such as `_bounds`, is there for its signature.
    fn is_for_the_compiler(&self, id: FunctionId, function: &Function) -> bool {
        if !self.input.semantics.types_run_code || function.parameters.is_empty() {
            return false;
        }
        let only_matches = matches!(
            function.body.statements(),
            [Node { kind: Kind::Switch { .. } | Kind::Branch { .. }, .. }]
        );
        function.name.starts_with('_')
            || only_matches && !self.facts.functions[id].sites.iter().any(Site::is_check)
    }
}

/// The name of `name = closure`, if that makes a new variable.
fn closure_name(binding: &Binding, assignment_declares: bool) -> Option<&str> {
    let is_closure = matches!(binding.value.kind, Kind::Function(_));
    match &binding.targets[..] {
        [only] if is_closure && (binding.declares || assignment_declares) => Some(&only.name),
        _ => None,
    }
}
