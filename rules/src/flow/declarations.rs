//! Tests, suites and hooks that are declared by a call, such as `it.skip("title", () => …)`.

use goesred_grammars::{Argument, CallStyle, Kind, Node, Span, Text};

use super::Walker;
use super::calls::Invocation;
use super::parts::Input;
use super::value::{Mark, Origin, Value};
use crate::model::*;
use crate::vocabulary::{Framework, Marking, Meaning, Modifier};

/// A declaring function with the modifiers applied to it so far.
#[derive(Clone)]
pub(super) struct Declarer<'t> {
    role: Role,
    framework: Option<&'t Framework>,
    by: Reference,
    modifiers: Vec<Modifier>,
    /// A modifier that takes arguments of its own, and has not had them yet.
    awaiting: Option<Modifier>,
    /// What it has declared already, for modifiers that follow the call.
    declared: Option<FunctionId>,
}

impl Declarer<'_> {
    pub fn skips(&self) -> bool {
        self.modifiers.contains(&Modifier::Skip)
    }

    pub fn declares_tests(&self) -> bool {
        self.role == Role::Test
    }
}

/// The arguments of a declaring call, sorted by what they are for.
#[derive(Default)]
struct Parts<'t> {
    title: Option<&'t Node>,
    body: Option<&'t Node>,
    others: Vec<&'t Argument>,
}

impl<'t> Walker<'t> {
    /// Gives nothing, and evaluates nothing, if the call declares nothing after all.
    pub(super) fn declare_by(
        &mut self,
        mut declarer: Declarer<'t>,
        invocation: &Invocation<'t>,
    ) -> Option<Value<'t>> {
        // In `test.each("title", cases, body)` the modifier's argument stands among the test's.
        if let [title, _, body] = &invocation.call.arguments[..]
            && title.value.as_text().is_some()
            && matches!(body.value.kind, Kind::Function(_))
        {
            declarer.modifiers.extend(declarer.awaiting.take());
        }
        if let Some(modifier) = declarer.awaiting.take() {
            self.recorder().record_modifier(modifier, invocation);
            let first = self.arguments(invocation.call, Usage::Kept).into_iter().next();
            let truth = first.as_ref().map_or(Some(true), |it| it.truth(self.input.semantics));
            let truth =
                truth.or_else(|| self.lookup().settled_truth(&invocation.call.arguments[0].value));
            let applied = match modifier {
                Modifier::Skip | Modifier::SkipIf if truth != Some(true) => Modifier::Plain,
                Modifier::SkipIf => Modifier::Skip,
                Modifier::RunIf if truth == Some(false) => Modifier::Skip,
                other => other,
            };
            match declarer.declared {
                Some(function) => self.apply_modifier(function, applied, invocation.span),
                None => declarer.modifiers.push(applied),
            }
            return Some(Origin::Declarer(Box::new(declarer)).into());
        }
        let parts = self.input.parts(invocation);
        let has_title = parts.title.is_some_and(is_text);
        let has_closure = parts.body.is_some_and(|it| matches!(it.kind, Kind::Function(_)));
        let is_skipping = declarer.skips();
        let is_condition = parts.title.is_none() || (!has_title && !has_closure);
        let is_untitled_test = has_closure && invocation.receiver.is_none();
        if is_skipping && is_condition && !is_untitled_test {
            self.recorder().record_modifier(Modifier::Skip, invocation);
            // `test.skip()` and `test.skip(condition)` skip what they stand in.
            let condition = self.arguments(invocation.call, Usage::Kept).into_iter().next();
            if condition.is_none_or(|it| it.truth(self.input.semantics) == Some(true)) {
                self.skip(invocation.span);
            }
            return Some(Value::default());
        }
        let is_in_test =
            self.function_facts().declares(Role::Test) || self.unit.is_local(&self.facts);
        // A runner's hook gives nothing worth keeping, so this is a library's function of that name.
        if declarer.role == Role::Hook && is_in_test && invocation.usage == Usage::Kept {
            return None;
        }
        let is_complete = has_closure || (has_title && parts.body.is_some());
        let is_plausible =
            parts.title.is_some() && (has_title || parts.body.is_some()) && !is_in_test;
        let is_hook = declarer.role == Role::Hook && !invocation.call.arguments.is_empty();
        // A macro with no body may open or close a suite.
        let is_marker = declarer.role == Role::Suite && invocation.call.style == CallStyle::Macro;
        (declarer.declared.is_none() && (is_complete || is_plausible || is_hook || is_marker))
            .then(|| self.declare_unit(declarer, parts, invocation))
    }

    /// Directly in a suite, `skip "title"` declares a test, if `skip` is also a modifier.
    pub(super) fn declare_skipped(
        &mut self,
        framework: &'t Framework,
        invocation: &Invocation<'t>,
    ) -> Option<Value<'t>> {
        let by = &invocation.callee.reference;
        let declares = self.function_facts().declares(Role::Suite)
            && by.is_bare()
            && !invocation.call.arguments.is_empty()
            && self.input.dialect.modifier(by.name()) == Some(Modifier::Skip);
        match self.input.declarer(Meaning::Test, framework, by) {
            Origin::Declarer(declarer) if declares => self.declare_by(*declarer, invocation),
            _ => None,
        }
    }

    /// Directly in a suite or a class, `should "title" do` and `should have_many(:x)` declare tests.
    pub(super) fn declare_in_suite(
        &mut self,
        meaning: Meaning,
        framework: &'t Framework,
        invocation: &Invocation<'t>,
    ) -> Option<Value<'t>> {
        let mut parts = self.input.parts(invocation);
        let is_titled = parts.title.is_some_and(is_text);
        let checks = meaning == Meaning::Check;
        let is_in_suite = self.unit.is_type_body || self.function_facts().declares(Role::Suite);
        // A closure in a suite may be the body of a helper, where the same call is a check.
        if !is_in_suite
            || !(checks || is_titled || (self.unit.closures == 0 && parts.title.is_some()))
        {
            return None;
        }
        let Origin::Declarer(mut declarer) =
            self.input.declarer(Meaning::Test, framework, &invocation.callee.reference)
        else {
            return None;
        };
        if checks {
            declarer.modifiers.push(Modifier::Raises);
            parts.title.get_or_insert(&invocation.call.callee);
        } else if !is_titled && parts.body.is_none() {
            parts.body = parts.title;
        }
        let id = self.facts.functions.len();
        let declared = self.declare_unit(*declarer, parts, invocation);
        // The framework finds what to check, as `run_test!` finds its request in the blocks around it.
        self.toucher().does_more_than_it_shows(id);
        Some(declared)
    }

    /// `imported("title", () => …)` declares a test if the linker finds that `imported` does.
    pub(super) fn declare_by_guess(&mut self, invocation: &Invocation<'t>) -> Option<Value<'t>> {
        let by = &invocation.callee.reference;
        let [title, .., body] = &invocation.call.arguments[..] else { return None };
        let is_shaped =
            title.value.as_text().is_some() && matches!(body.value.kind, Kind::Function(_));
        let is_outside_tests =
            self.unit.id == TOP_LEVEL || self.function_facts().declares(Role::Suite);
        let is_imported = by.root == Root::Module && invocation.receiver.is_none();
        // In a class, `macro(:test_name) { … }` defines a method of that name.
        let names_method = match &title.value.kind {
            Kind::Literal(goesred_grammars::Literal::Text(text)) | Kind::Template { text, .. } => {
                text.starts_with("test_")
            }
            _ => false,
        };
        let defines_method =
            names_method && self.unit.is_type_body && matches!(body.value.kind, Kind::Function(_));
        let is_dropped = invocation.usage == Usage::Dropped;
        (defines_method || (is_shaped && is_outside_tests && is_imported && is_dropped)).then(
            || {
                let (role, by, modifiers) = (Role::Test, by.clone(), Vec::new());
                let declarer = Declarer {
                    role,
                    framework: None,
                    by,
                    modifiers,
                    awaiting: None,
                    declared: None,
                };
                self.declare_unit(declarer, self.input.parts(invocation), invocation)
            },
        )
    }

    fn declare_unit(
        &mut self,
        declarer: Declarer<'t>,
        mut parts: Parts<'t>,
        invocation: &Invocation<'t>,
    ) -> Value<'t> {
        if declarer.role == Role::Hook && parts.body.is_none() {
            parts.body = parts.title.take();
        }
        let (title, title_span, is_computed) = self.input.title(&parts, invocation);
        let has_cases =
            declarer.modifiers.iter().any(|it| matches!(it, Modifier::Each | Modifier::Property));
        let names = invocation.call.arguments.iter().filter_map(|it| it.value.as_name());
        let declared = Declared {
            role: declarer.role,
            by: declarer.by.clone(),
            framework: declarer.framework.map(|it| it.name.clone()).unwrap_or_default(),
            is_dynamic: is_computed || has_cases,
            is_pending: parts.body.is_none(),
            is_unreachable: self.unit.dead.is_some_and(|flaw| flaw.excuse.is_none()),
            focus: None,
            arguments: names.map(Text::from).collect(),
            has_options: !parts.others.is_empty(),
            tags: tags(&parts.others),
            first_wait: parts.body.filter(|_| declarer.role == Role::Suite).and_then(first_wait),
        };
        let id =
            self.new_function(&title, invocation.span, FunctionForm::Declared(Box::new(declared)));
        self.facts.functions[id].name_span = title_span;
        let handle = declarer.framework.map_or(Some("context"), |it| it.handle.as_deref());
        let handle = handle.filter(|_| !has_cases).map(|name| Value {
            origin: if name == "done" { Origin::Done } else { Origin::Unknown },
            ..Reference::new(Root::Variable, &format!("<{name}>")).into()
        });
        self.in_unit(id, parts.body.map(std::slice::from_ref).unwrap_or_default(), |walker| {
            for argument in &parts.others {
                walker.declaration_option(argument);
            }
            walker.unit.does_work = false;
            parts.body.into_iter().for_each(|body| walker.declared_body(body, handle.clone()));
        });
        for modifier in &declarer.modifiers {
            self.apply_modifier(id, *modifier, invocation.call.callee.span);
            if matches!(modifier, Modifier::Raises | Modifier::MayFail) && parts.body.is_some() {
                self.recorder().record_mark(
                    invocation.call.callee.span,
                    Marking::MustFail,
                    Vec::new(),
                );
            }
        }
        if let Some(modifier) = self.input.dialect.title(&title)
            && self.function_facts().declared().is_none()
        {
            self.apply_modifier(id, modifier, title_span);
        }
        if declarer.role == Role::Hook {
            self.function_facts().hooks.push(id);
        }
        // A test that runs subtests fails when they do.
        if declarer.role != Role::Hook
            && !self.unit.is_body
            && !self.function_facts().declares(Role::Suite)
        {
            self.unit.does_work = true;
            let subtest = Reference::new(Root::Function(id as u32), "");
            self.unit.touch_name(&subtest);
            self.unit.add_call(subtest, Usage::Awaited, invocation.span);
        }
        Origin::Declarer(Box::new(Declarer { declared: Some(id), ..declarer })).into()
    }

    /// An option, a tag such as `:focus`, or a mark such as `disabled()`.
    fn declaration_option(&mut self, argument: &'t Argument) {
        let value = self.eval(&argument.value, Usage::Kept);
        self.recorder().record_option(argument, &value);
        match (
            &argument.label,
            value
                .text()
                .and_then(|tag| self.input.dialect.option(tag))
                .or_else(|| self.input.decorator(&argument.value)),
            &value.origin,
        ) {
            (Some(_), ..) => self.apply_option(argument, &value),
            (None, Some(tag), _) => self.apply_modifier(self.unit.id, tag, argument.value.span),
            (None, None, Origin::Mark(mark @ (Mark::Skip | Mark::MustFail | Mark::MayFail))) => {
                self.apply_mark(*mark, argument.value.span)
            }
            _ => {}
        }
    }

    fn declared_body(&mut self, body: &'t Node, handle: Option<Value<'t>>) {
        if let Kind::Function(function) = &body.kind {
            return self.walk_function(function, handle);
        }
        // The body is a function by name, or whatever a call makes of its arguments.
        self.unit.does_work = true;
        // A wrapper may well wait for all that its callback starts.
        self.unit.waits_for_callback |= matches!(body.kind, Kind::Call(_));
        let value = self.eval(body, Usage::Read);
        let is_local =
            matches!(value.reference.root, Root::Function(_)) && value.reference.is_bare();
        if is_local {
            let action = Action::Call {
                callee: value.reference,
                usage: Usage::Awaited,
                passes_handle: true,
            };
            self.unit.add_site(body.span, action, None);
        } else if !body.any(&mut |it| matches!(it.kind, Kind::Function(_)))
            || self.unit.sites.iter().all(|it| it.flaw.is_none())
        {
            self.assume_check(Guess::OutOfSight, Delivery::Record, body.span);
        }
    }

    pub(super) fn apply_modifier(&mut self, function: FunctionId, modifier: Modifier, span: Span) {
        let facts = &mut self.facts.functions[function];
        match (modifier, &mut facts.form) {
            (Modifier::Skip, _) => facts.skip = Some(span),
            (Modifier::MayFail, _) => facts.tolerates_failure = Some(span),
            (Modifier::Raises, form) => {
                // A test with no callback may be made of its modifiers alone: `it("…")->get("/")`.
                let has_no_body =
                    matches!(form, FunctionForm::Declared(declared) if declared.is_pending);
                if let FunctionForm::Declared(declared) = form {
                    declared.is_pending = false;
                }
                let action = Action::Check { grade: Grade::Strong, delivery: Delivery::Record };
                facts.sites.push(Site::new(span, action));
                facts.does_work = true;
                if has_no_body {
                    self.toucher().does_more_than_it_shows(function);
                }
            }
            (Modifier::Property, _) => {
                for site in
                    facts.sites.iter_mut().filter(|it| matches!(it.action, Action::Result { .. }))
                {
                    site.action =
                        Action::Check { grade: Grade::Incidental, delivery: Delivery::Record };
                }
            }
            (Modifier::Focus, FunctionForm::Declared(declared)) => declared.focus = Some(span),
            (Modifier::Pending, FunctionForm::Declared(declared)) => declared.is_pending = true,
            _ => {}
        }
    }
}

impl<'t> Input<'t> {
    pub(super) fn declarer(
        &self,
        meaning: Meaning,
        framework: &'t Framework,
        by: &Reference,
    ) -> Origin<'t> {
        let role = match meaning {
            Meaning::Suite => Role::Suite,
            Meaning::Hook => Role::Hook,
            _ => Role::Test,
        };
        // A name such as `xit` is its own modifier.
        let own = self.dialect.modifier(by.name());
        let modifiers =
            own.filter(|it| matches!(it, Modifier::Skip | Modifier::Focus | Modifier::Pending));
        let (framework, by, modifiers) =
            (Some(framework), by.clone(), modifiers.into_iter().collect());
        Origin::Declarer(Box::new(Declarer {
            role,
            framework,
            by,
            modifiers,
            awaiting: None,
            declared: None,
        }))
    }

    /// `declarer.name`, if that still declares.
    pub(super) fn modified(&self, mut declarer: Declarer<'t>, name: &str) -> Option<Origin<'t>> {
        match self.dialect.modifier(name)? {
            modifier if declarer.declared.is_some() => declarer.awaiting = Some(modifier),
            Modifier::Test => declarer.role = Role::Test,
            Modifier::Suite => declarer.role = Role::Suite,
            Modifier::Hook => declarer.role = Role::Hook,
            modifier @ (Modifier::Each
            | Modifier::Property
            | Modifier::SkipIf
            | Modifier::RunIf
            | Modifier::Extend) => {
                declarer.awaiting = Some(modifier);
            }
            modifier => declarer.modifiers.push(modifier),
        }
        Some(Origin::Declarer(Box::new(declarer)))
    }

    fn parts(&self, invocation: &Invocation<'t>) -> Parts<'t> {
        let mut parts = Parts::default();
        let arguments = &invocation.call.arguments;
        // Of two closures, one that gives a value only describes the cases.
        let is_body =
            |it: &Argument| matches!(&it.value.kind, Kind::Function(it) if it.returns.is_none());
        let is_closure = |it: &Argument| matches!(it.value.kind, Kind::Function(_));
        let last_closure =
            arguments.iter().rposition(is_body).or_else(|| arguments.iter().rposition(is_closure));
        let flattened =
            arguments.iter().enumerate().flat_map(|(position, argument)| {
                match &argument.value.kind {
                    Kind::Collection(items) if items.iter().all(|it| it.label.is_some()) => {
                        items.iter().map(|item| (position, item)).collect()
                    }
                    _ => vec![(position, argument)],
                }
            });
        for (position, argument) in flattened {
            let node = &argument.value;
            let is_code = !matches!(
                node.kind,
                Kind::Literal(_) | Kind::Template { .. } | Kind::Collection(_)
            );
            match argument.label.as_deref().map(|label| self.dialect.option(label)) {
                Some(Some(Modifier::Title)) => parts.title = Some(node),
                Some(Some(Modifier::Body)) => parts.body = Some(node),
                Some(_) => parts.others.push(argument),
                None if Some(position) == last_closure => parts.body = Some(node),
                None if position == 0 => parts.title = Some(node),
                None if last_closure.is_none()
                    && invocation.call.style != CallStyle::Macro
                    && is_code
                    && self.decorator(node).is_none()
                    && (parts.body.is_none() || position + 1 == arguments.len()) =>
                {
                    parts.body = Some(node);
                }
                None => parts.others.push(argument),
            }
        }
        parts
    }

    /// The title, its place, and whether it is computed.
    fn title(&self, parts: &Parts<'t>, invocation: &Invocation<'t>) -> (Text, Span, bool) {
        let is_macro = invocation.call.style == CallStyle::Macro;
        let Some(mut title) = parts.title else {
            return match parts.body.map(|it| &it.kind) {
                Some(Kind::Function(it)) if !it.name.is_empty() => {
                    (it.name.clone(), it.name_span, false)
                }
                _ => (Text::default(), invocation.call.callee.span, true),
            };
        };
        // In `TEST(Suite, Name)` the last plain name is the test's.
        if is_macro && title.as_name().is_some() {
            let unlabelled = parts.others.iter().filter(|it| it.label.is_none());
            title = unlabelled
                .map(|it| &it.value)
                .take(1)
                .find(|it| it.as_name().is_some() || it.as_text().is_some())
                .unwrap_or(title);
        }
        match &title.kind {
            Kind::Literal(goesred_grammars::Literal::Text(text)) => {
                (text.clone(), title.span, false)
            }
            Kind::Name(name) if is_macro => (name.clone(), title.span, false),
            Kind::Template { text, .. } => (text.clone(), title.span, true),
            _ => (title.span.of(self.text).replace('\r', "").into(), title.span, true),
        }
    }

    /// What a framework's constant does, such as the `Focus` of `It("title", Focus, …)`.
    fn decorator(&self, argument: &Node) -> Option<Modifier> {
        self.dialect.option(argument.last_name().filter(|it| it.starts_with(char::is_uppercase))?)
    }
}

fn is_text(node: &Node) -> bool {
    node.as_text().is_some() || matches!(node.kind, Kind::Template { .. })
}

/// The first statement of a callback that is, or binds, an `await`.
fn first_wait(callback: &Node) -> Option<Span> {
    fn waits(statement: &Node) -> bool {
        match &statement.kind {
            Kind::Await(_) => true,
            Kind::Binding(binding) => waits(&binding.value),
            Kind::Group(parts) => parts.iter().any(waits),
            _ => false,
        }
    }
    let Kind::Function(function) = &callback.kind else { return None };
    function.body.statements().iter().find(|it| waits(it)).map(|it| it.span)
}

/// The strings of an option `tags`, which holds one or a list.
fn tags(options: &[&Argument]) -> Vec<Text> {
    let mut tags = Vec::new();
    for option in options.iter().filter(|option| option.label.as_deref() == Some("tags")) {
        option.value.any(&mut |node| {
            tags.extend(node.as_text().map(Text::from));
            false
        });
    }
    tags
}
