//! Evaluates nodes. Calls, control flow and definitions have files of their own.

use goesred_grammars::{Argument, Kind, Literal, Node, Operator, Span};

use super::Walker;
use super::claims::Term;
use super::parts::Input;
use super::value::{Constant, Hint, MockPart, Origin, Value};
use crate::model::*;
use crate::vocabulary::{Meaning, Sense};

impl<'t> Walker<'t> {
    pub(super) fn eval(&mut self, node: &'t Node, usage: Usage) -> Value<'t> {
        let value = self.value_of(node, usage);
        self.trace.iter_mut().for_each(|trace| trace.value(node, &value));
        match usage {
            Usage::Dropped => {
                self.discard(&value, node.span);
                Value::default()
            }
            _ => value,
        }
    }

    fn value_of(&mut self, node: &'t Node, usage: Usage) -> Value<'t> {
        let span = node.span;
        match &node.kind {
            Kind::Literal(literal) => {
                if let Literal::Text(text) = literal {
                    self.unit.touch_text(text);
                }
                // By its spelling, which tells `null` from `undefined`.
                let term = Some(Term::of(span.of(self.input.text)));
                return Value { term, ..Constant::from(literal).into() };
            }
            Kind::Template { parts, .. } => return self.template(parts),
            Kind::Name(name) => {
                self.touches.evaluated(span);
                let value = self.read(name);
                if value.is_constant() {
                    self.unit.last_constant = span.end;
                }
                return self.named(value, usage, span);
            }
            Kind::Member { object, name, .. } => {
                let owner = self.eval(object, Usage::Read);
                let mut value = self.member_of(owner, name);
                value.note_subject(node);
                self.unit.does_work |= usage == Usage::Dropped;
                self.note_getter(&value, usage, span);
                return self.named(value, usage, span);
            }
            Kind::This => {
                let this = Reference::new(Root::This, "");
                self.unit.touch_name(&this);
                return this.into();
            }
            Kind::Super => {
                self.unit.touch(Touch::Unknown);
                return Reference::new(Root::Super, "").into();
            }
            Kind::Module(module) => {
                self.touches.evaluated(span);
                self.unit.does_work = true;
                if usage == Usage::Dropped && self.unit.holds_members() {
                    self.facts.imported_for_effect.push(module.clone());
                }
                let module = Reference::new(Root::Module, module);
                self.unit.touch_name(&module);
                return self.with_meaning(module.into());
            }
            Kind::Call(call) => return self.call(call, span, usage),
            Kind::Collection(items) => return self.collection(items, usage),
            Kind::Operator { operator, operands } => {
                if !matches!(operator, Operator::Equal | Operator::NotEqual | Operator::Not) {
                    self.unit.operate(span);
                }
                return self.operator(*operator, operands, usage);
            }
            Kind::Binding(binding) => return self.binding(binding, node, usage),
            Kind::Block { statements, yields } => return self.block(statements, *yields, usage),
            Kind::Group(statements) => return self.in_order(statements, usage),
            Kind::With { manager, targets, body } => {
                return self.with(manager, targets, body, usage);
            }
            Kind::Propagate(inner) => return self.propagate(inner, span, usage),
            Kind::Await(inner) => return self.wait_for(inner, span, usage),
            Kind::Function(function) => return self.function(function, node, usage),
            Kind::Class(class) => return self.class(class, node),
            Kind::Nothing => {}
            Kind::ImportAll(module) => {
                let module = self.lookup().name_of(module);
                if !self.unit.holds_members() {
                    self.unit.touch_name(&module);
                }
                self.facts.imported_whole.push(module);
            }
            Kind::Store { place, value } => {
                self.store(place, value);
                self.unit.operate(span);
                self.unit.guards.assumptions.clear();
            }
            Kind::Branch { condition, then, otherwise } => {
                return self.branch(condition, [then, otherwise], span, usage);
            }
            Kind::Switch { subject, arms } => self.switch(subject, arms, usage),
            Kind::Loop(each) => self.repetition(each, usage),
            Kind::Try(attempt) => self.attempt(attempt, usage),
            Kind::Yield(given) => {
                self.opaque(std::slice::from_ref(given));
                self.unit.operate(span);
                if !given.is_nothing() {
                    self.unit.touch(Touch::Returned);
                }
                self.unit.has_yielded = true;
            }
            Kind::Defer(inner) => self.defer(inner),
            Kind::Spawn(inner) => self.spawn(inner),
            Kind::Return(value) => self.leave(value, span),
            Kind::Jump => self.unit.stop_here(span),
            Kind::Label => {
                self.unit.dead = None;
                self.unit.guards.assumptions.clear();
            }
            Kind::Throw(thrown) => self.throw(thrown, span),
            Kind::Assert(condition) => {
                let claim = self.eval(condition, Usage::Read);
                self.recorder().record_assert(span, condition.span);
                self.expect_true(&claim, Delivery::Assertion, span);
            }
            Kind::StaticCheck => drop(self.unit.add_check(Grade::Static, Delivery::Record, span)),
            Kind::StatedType => {
                let site = self.unit.add_check(Grade::Static, Delivery::Record, span);
                self.unit.sites[site].names_its_types = true;
            }
            Kind::Opaque(children) => {
                // Syntax that is not modelled may do anything, such as start a shell.
                if children.is_empty() {
                    self.unit.touch(Touch::Unknown);
                }
                self.unit.operate(span);
                self.opaque(children);
            }
            Kind::Unreadable(children) => {
                self.assume_check(Guess::Unparsed, Delivery::Record, span);
                self.unit.touch(Touch::Unknown);
                self.opaque(children);
            }
        }
        Value::default()
    }

    /// In `reply().wasRefused.asText`, a getter on the way may check too.
    fn note_getter(&mut self, value: &Value<'t>, usage: Usage, span: Span) {
        let is_on_the_way = matches!(usage, Usage::Read | Usage::Kept | Usage::Returned);
        if self.input.semantics.extension_properties
            && is_on_the_way
            && matches!(value.origin, Origin::Unknown)
            && value.reference.text.contains("().")
        {
            self.unit.add_call(value.reference.clone(), Usage::Passed, span);
        }
    }

    /// Each child may run or not, so none of them ends the others.
    fn opaque(&mut self, children: &'t [Node]) {
        self.unit.does_work |= !children.is_empty();
        for child in children {
            let dead = self.unit.dead;
            let value = self.eval(child, Usage::Kept);
            self.mocks.hand_over(&value);
            self.unit.dead = dead;
        }
    }

    /// Notes what follows from using a name without calling it.
    fn named(&mut self, value: Value<'t>, usage: Usage, span: Span) -> Value<'t> {
        if let Origin::Chain(chain) = &value.origin
            && usage != Usage::Read
            && let Some(finished) = self.finish_as_property(chain, span)
        {
            return finished;
        }
        match usage {
            Usage::Kept | Usage::Returned => {
                self.toucher().touch_uncalled(&value);
                self.pass_on(&value, span);
            }
            Usage::Dropped if !matches!(value.origin, Origin::Chain(_)) => {
                self.uncalled(&value, span);
            }
            _ => {}
        }
        value
    }

    /// A function or object that is handed on may be called by whoever gets it.
    pub(super) fn pass_on(&mut self, value: &Value<'t>, span: Span) {
        if let Some(variable) = value.variable {
            self.scopes.variables[variable].passes += 1;
        }
        match value.origin {
            Origin::Done => self.unit.reach_done(true, span),
            Origin::Unknown if self.input.means_failure(&value.reference) => {
                self.unit.fail(Grade::Implicit, Delivery::Assertion, span);
            }
            // `mocks.forEach(Mockito::verifyNoMoreInteractions)`
            Origin::Unknown if self.input.means_verification(&value.reference) => {
                self.unit.add_check(Grade::Mock, Delivery::Assertion, span);
            }
            Origin::Unknown if value.reference.root != Root::Unknown => {
                self.unit.add_call(value.reference.clone(), Usage::Passed, span);
            }
            _ => {}
        }
    }

    /// Gives a name the origin that the vocabulary has for it, if that does not need a call.
    pub(super) fn with_meaning(&mut self, mut value: Value<'t>) -> Value<'t> {
        let sense = self.input.dialect.exact(&value.reference, &self.facts.imported_whole);
        if let Some(Sense::Api { meaning, framework, api }) = sense {
            match meaning {
                _ if api.matcher => {
                    value.origin = Origin::Matcher { meaning, expected: Vec::new() }
                }
                Meaning::Probe => value.origin = self.probe(),
                Meaning::Test | Meaning::Suite | Meaning::Hook => {
                    value.origin = self.input.declarer(meaning, framework, &value.reference);
                }
                Meaning::Queue => self.uses_queue = true,
                Meaning::Calls => value.origin = self.mocker().record_of(&value),
                _ => {}
            }
        }
        value
    }

    pub(super) fn probe(&mut self) -> Origin<'t> {
        self.function_facts().reads_environment = true;
        Origin::Probe { fallback: None }
    }

    pub(super) fn member_of(&mut self, object: Value<'t>, name: &'t str) -> Value<'t> {
        let reference = object.reference.clone().member(name);
        if let Some(Sense::Chain { chain, on_subject: true }) =
            self.input.dialect.exact(&reference, &[])
            && !matches!(object.origin, Origin::Chain(_))
        {
            return self.unit.start_chain(chain, object);
        }
        if !matches!(object.origin, Origin::Chain(_) | Origin::Mock { .. }) {
            self.toucher().touch_member(&object.reference, &reference);
        }
        let term = object.term.map(|it| Term::of((it, name)));
        let origin = match object.origin {
            Origin::Chain(chain) => return self.chain_step(*chain, name),
            Origin::Declarer(declarer) => self.input.modified(*declarer, name).unwrap_or_default(),
            Origin::Mock { mock, part } => self.mocks.member_of_mock(mock, part, name),
            origin @ Origin::Probe { .. } => origin,
            Origin::Constant(Constant::Text(_) | Constant::Items { .. }) if name == "length" => {
                Origin::Constant(Constant::Other)
            }
            _ => Origin::Unknown,
        };
        let is_declarer = matches!(origin, Origin::Declarer(_));
        // `spawnSync("git", ["--version"]).error` is set when the program is missing.
        let is_probe = matches!(origin, Origin::Probe { .. });
        let error = self.input.guesses.named_like_an_error(name).filter(|_| is_probe);
        let (is_negated, grounds) = (error.is_some(), error.into());
        let value = Value {
            origin,
            reference,
            term,
            is_negated,
            grounds,
            hint: Hint::ByName,
            ..Value::default()
        };
        if is_declarer { value } else { self.with_meaning(value) }
    }

    /// An element of a collection. One of a table that holds closures still leads to that table.
    pub(super) fn item_of(&mut self, collection: Value<'t>) -> Value<'t> {
        let keeps_name = match collection.reference.root {
            Root::Function(id) => self.facts.functions[id as usize].form == FunctionForm::Holder,
            _ => false,
        };
        let origin = match collection.origin {
            origin @ (Origin::Mock { .. } | Origin::Probe { .. }) => origin,
            _ => Origin::Unknown,
        };
        let reference = match keeps_name || collection.reference.callee().is_some() {
            true => collection.reference,
            false => Reference::default(),
        };
        Value { origin, reference, ..Value::default() }
    }

    fn template(&mut self, parts: &'t [Node]) -> Value<'t> {
        let mut is_constant = true;
        for part in parts {
            is_constant &= self.eval(part, Usage::Read).is_constant();
        }
        if is_constant { Constant::Other.into() } else { Value::default() }
    }

    fn collection(&mut self, items: &'t [Argument], usage: Usage) -> Value<'t> {
        let (mut are_constant, mut is_spread, mut starts_with_comparison) = (true, false, false);
        let first_site = self.unit.sites.len();
        let mut deferral = None;
        for (position, item) in items.iter().enumerate() {
            let value = self.eval(&item.value, Usage::Kept);
            self.mocks.hand_over(&value);
            are_constant &= value.is_constant();
            is_spread |=
                matches!(item.value.kind, Kind::Operator { operator: Operator::Spread, .. });
            starts_with_comparison |= position == 0 && value.is_comparison;
            deferral = deferral.or(value.pending.and_then(|pending| pending.deferral));
        }
        let mut value = match is_spread {
            true => Value::default(),
            false => Constant::Items { length: items.len(), are_constant }.into(),
        };
        // `a == b, "message"` is an assertion that lost its keyword.
        value.is_comparison = starts_with_comparison && usage == Usage::Dropped;
        value.pending =
            deferral.map(|deferral| self.unit.pending_since(first_site, Some(deferral)));
        value
    }

    fn operator(&mut self, operator: Operator, operands: &'t [Node], usage: Usage) -> Value<'t> {
        self.unit.does_work = true;
        match (operator, operands) {
            (Operator::And | Operator::Or, [left, right]) => {
                self.logical(operator, left, right, usage)
            }
            (Operator::Not, [operand]) => {
                self.eval(operand, Usage::Read).negated(self.input.semantics)
            }
            (Operator::Present, [operand]) => {
                let value = self.eval(operand, Usage::Read);
                let origin = if value.is_probe() { value.origin } else { Origin::Unknown };
                Value { origin, reference: value.reference, ..Value::default() }
            }
            (Operator::Borrow, [operand]) => {
                let value = self.eval(operand, Usage::Kept);
                let is_changeable = matches!(value.origin, Origin::Constant(_));
                let origin = if is_changeable { Origin::Unknown } else { value.origin.clone() };
                self.unit.guards.assumptions.clear();
                Value { origin, ..value.derived() }
            }
            (Operator::Index, [collection, indices @ ..]) => {
                let collection = self.eval(collection, Usage::Read);
                // `expect(total)[matcher](3)`
                if let (Origin::Chain(chain), [index]) = (&collection.origin, indices) {
                    self.eval(index, Usage::Read);
                    return self.chain_step((**chain).clone(), index.as_text().unwrap_or("?"));
                }
                let is_constant = collection.is_constant();
                let key = match indices {
                    [Node { kind: Kind::Literal(_), span }] => Some(span.of(self.input.text)),
                    _ => None,
                };
                let term = collection.term.zip(key).map(Term::of);
                match self.template(indices).is_constant() && is_constant {
                    true => Constant::Other.into(),
                    false => Value { term, ..self.item_of(collection) },
                }
            }
            (_, [left, right]) => {
                let left = self.eval(left, Usage::Read);
                let right = self.eval(right, Usage::Read);
                self.combine(operator, left, right)
            }
            _ => Value { is_comparison: operator == Operator::Test, ..self.template(operands) },
        }
    }

    fn logical(
        &mut self,
        operator: Operator,
        left: &'t Node,
        right: &'t Node,
        usage: Usage,
    ) -> Value<'t> {
        let left = self.eval(left, Usage::Kept);
        let right_usage = if usage == Usage::Dropped { usage } else { Usage::Kept };
        let right = self.conditionally(|walker| walker.eval(right, right_usage));
        let deciding = operator == Operator::Or;
        let truths = [left.truth(self.input.semantics), right.truth(self.input.semantics)];
        let is_comparison = left.is_comparison && right.is_comparison;
        if left.is_probe() && right.is_constant() {
            let fallback = right.constant().cloned();
            return Value { origin: Origin::Probe { fallback }, variable: None, ..left };
        }
        let are_opposite = left.term.zip(right.term).and_then(|(a, b)| a.implies(b)) == Some(false);
        let origin = match (&left.origin, &right.origin) {
            (Origin::Probe { .. }, _) => return Value { variable: None, ..left },
            (_, Origin::Probe { .. }) => return Value { variable: None, ..right },
            // Only the truth of the result is known: `x or 5` is not the constant 5.
            _ if truths.contains(&Some(deciding))
                && !(left.is_constant() && right.is_constant()) =>
            {
                Origin::Decided(deciding)
            }
            _ if truths.contains(&Some(deciding)) => Origin::Constant(Constant::Bool(deciding)),
            _ if left.is_constant() && right.is_constant() => Origin::Constant(Constant::Other),
            _ if are_opposite && deciding => Origin::Decided(true),
            (Origin::Existence { exists: first }, Origin::Existence { exists: second })
                if (*first && *second) || (deciding && (*first || *second)) =>
            {
                Origin::Existence { exists: true }
            }
            _ => Origin::Unknown,
        };
        let reference = if deciding { left.reference } else { Reference::default() };
        let grounds = left.grounds.and(right.grounds);
        Value {
            origin,
            is_comparison,
            reference,
            grounds,
            is_negated: left.is_negated,
            ..Value::default()
        }
    }

    fn store(&mut self, place: &'t Node, value: &'t Node) {
        self.unit.does_work = true;
        let stored = self.eval(value, Usage::Kept);
        let Kind::Member { object, name, .. } = &place.kind else {
            let place = self.eval(place, Usage::Read);
            self.mocks.hand_over(&place);
            return self.mocks.hand_over(&stored);
        };
        let owner = self.eval(object, Usage::Read);
        if let Origin::Chain(_) = owner.origin {
            return self.discard(&owner, place.span.to(value.span));
        }
        let reference = owner.reference.clone().member(name);
        self.toucher().touch_store(&owner, &reference, &stored);
        match self.input.dialect.exact(&reference, &[]) {
            Some(Sense::Api {
                meaning: meaning @ (Meaning::Stub | Meaning::Implement), ..
            }) => {
                drop(self.mocker().stub(meaning, &owner, &[stored]));
            }
            _ => {
                // What an object inherits may be the code under test, whatever its class is called.
                let inherits = matches!(owner.reference.root, Root::Class(id) if !self.facts.classes[id as usize].bases.is_empty());
                match owner.mock() {
                    Some((mock, MockPart::Itself)) if self.mocks[mock].is_certain || !inherits => {
                        self.mocker().stub(Meaning::Stub, &owner, std::slice::from_ref(&stored));
                        self.mocks.attach_mock(mock, name, &stored);
                    }
                    _ => {
                        self.mocks.hand_over(&stored);
                        self.mocker().replace_by_store(&owner, &reference, &stored);
                    }
                }
                self.remember_field(&owner.reference, name, &stored, place.span);
            }
        }
    }

    /// `self.page = Page()` tells the linker what `self.page` is.
    fn remember_field(&mut self, owner: &Reference, name: &str, value: &Value, span: Span) {
        let is_named = !matches!(value.reference.root, Root::Unknown | Root::Variable);
        if self.unit.holds_members() && owner.is_bare() && owner.root != Root::This {
            self.add_member(&format!("{}.{name}", owner.root_name()), value, span);
        } else if owner.root == Root::This
            && owner.is_bare()
            && is_named
            && let Some(class) = self.function_facts().class
        {
            let (name, value) = (name.into(), value.reference.clone());
            let field = Member {
                name,
                value,
                span,
                truth: None,
                is_conditional: true,
                declares_tests: false,
            };
            self.facts.classes[class].members.0.push(field);
        }
    }
}

impl Input<'_> {
    /// Whether a name, as in `.catch(assert.fail)`, fails the test whenever it is called.
    fn means_failure(&self, name: &Reference) -> bool {
        !name.is_bare()
            && matches!(
                self.dialect.exact(name, &[]),
                Some(Sense::Api { meaning: Meaning::Fail, .. })
            )
    }

    fn means_verification(&self, name: &Reference) -> bool {
        name.root == Root::Module
            && matches!(self.dialect.exact(name, &[]), Some(Sense::Api { meaning: Meaning::Verify, api, .. }) if !api.receiver)
    }
}
