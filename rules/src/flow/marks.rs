//! Skips, attributes and registrations.

use goesred_grammars::{Argument, Kind, Node, Span, Text};

use super::Walker;
use super::calls::Invocation;
use super::parts::{Input, Lookup, Toucher};
use super::value::{Mark, Origin, Value};
use crate::model::*;
use crate::vocabulary::{Api, Marking, Meaning, Modifier, Sense, Thrown, matches_any};

impl<'t> Walker<'t> {
    pub(super) fn skip(&mut self, span: Span) {
        self.function_facts().may_skip = true;
        if self.unit.is_unconditional() && self.unit.attempts == 0 {
            self.function_facts().skip.get_or_insert(span);
        }
    }

    /// Walks the block of a context manager. A skip in a subtest leaves the rest of the test to run.
    pub(super) fn managed(&mut self, manager: &Node, body: &'t Node, usage: Usage) -> Value<'t> {
        let skip = self.function_facts().skip;
        let value = self.eval(body, usage);
        if let Kind::Call(call) = &manager.kind
            && self.lookup().meaning_of(&call.callee) == Some(Meaning::Subtest)
        {
            self.function_facts().skip = skip;
        }
        value
    }

    pub(super) fn mark_call(
        &mut self,
        meaning: Meaning,
        api: &'t Api,
        invocation: &Invocation<'t>,
    ) -> Value<'t> {
        let arguments = self.arguments(invocation.call, Usage::Kept);
        let labelled = || invocation.call.arguments.iter().zip(&arguments);
        let is_condition = |label: Option<&str>| matches!(label, None | Some("condition" | "if"));
        let condition =
            labelled().skip(api.first).find(|(it, _)| is_condition(it.label.as_deref()));
        self.recorder().record_skip(
            meaning,
            api,
            invocation,
            condition.map(|(written, _)| written),
        );
        // A condition in a string is code for the runner to evaluate.
        let truth = condition.filter(|(_, it)| it.text().is_none()).and_then(|(written, it)| {
            it.truth(self.input.semantics).or_else(|| self.lookup().settled_truth(&written.value))
        });
        // `disabled(if: condition)` and `disabled { condition }` may well leave the test on.
        let is_conditional = labelled().any(|(it, value)| {
            let is_open = value.truth(self.input.semantics) != Some(true);
            (it.label.as_deref() == Some("if") && is_open)
                || matches!(value.origin, Origin::Closure { .. })
        });
        let skips = match meaning {
            Meaning::Skip if api.takes_condition => {
                let is_reason =
                    |it: &Node| it.as_text().is_some() || matches!(it.kind, Kind::Template { .. });
                truth == Some(true) || condition.is_none_or(|(it, _)| is_reason(&it.value))
            }
            Meaning::Skip => true,
            Meaning::MarkSkip => !is_conditional,
            Meaning::MarkSkipIf if arguments.is_empty() => true,
            Meaning::SkipIf | Meaning::MarkSkipIf => truth == Some(true),
            Meaning::SkipUnless | Meaning::MarkSkipUnless => truth == Some(false),
            Meaning::MarkCases => labelled()
                .rfind(|(it, _)| it.label.is_none())
                .is_some_and(|(_, it)| it.is_empty_collection()),
            _ => false,
        };
        let origin = match meaning {
            Meaning::Skip | Meaning::SkipIf | Meaning::SkipUnless => {
                if skips {
                    self.skip(invocation.span);
                }
                Origin::Skip
            }
            Meaning::Register => return self.register(invocation, &arguments),
            Meaning::MarkMayFail if labelled().any(|(it, _)| self.input.spares_assertions(it)) => {
                Origin::Mark(Mark::Harmless)
            }
            Meaning::MarkMayFail if condition.is_none() || truth == Some(true) => {
                let is_strict = |(it, value): (&Argument, &Value)| {
                    it.label.as_deref() == Some("strict")
                        && value.truth(self.input.semantics) != Some(false)
                };
                Origin::Mark(if labelled().any(is_strict) { Mark::MustFail } else { Mark::MayFail })
            }
            _ if skips => Origin::Mark(Mark::Skip),
            Meaning::Mark
                if arguments.iter().any(|it| matches!(it.origin, Origin::Mark(Mark::Skip))) =>
            {
                Origin::Mark(Mark::Skip)
            }
            _ => {
                if invocation.usage == Usage::Decorator {
                    labelled().for_each(|(it, value)| self.apply_option(it, value));
                }
                Origin::Mark(Mark::Harmless)
            }
        };
        Value { origin, ..invocation.result() }
    }

    fn register(&mut self, invocation: &Invocation<'t>, arguments: &[Value<'t>]) -> Value<'t> {
        if self.unit.dead.is_none() {
            self.unit.add_check(Grade::Strong, Delivery::Record, invocation.span);
            self.facts.registrations.push(Registration {
                by: invocation.callee.reference.name().into(),
                targets: arguments.iter().map(|argument| argument.reference.clone()).collect(),
                within: self.unit.id,
            });
        }
        invocation.result()
    }

    /// Applies a labelled argument such as `enabled = false` to the present function.
    pub(super) fn apply_option(&mut self, argument: &Argument, value: &Value<'t>) {
        self.recorder().record_option(argument, value);
        let option = argument.label.as_deref().and_then(|label| self.input.dialect.option(label));
        let (truth, span) = (value.truth(self.input.semantics), argument.value.span);
        match (option, truth) {
            (Some(Modifier::Skip), Some(true)) | (Some(Modifier::Enable), Some(false)) => {
                self.skip(span)
            }
            (Some(Modifier::Each), _) if value.is_empty_collection() => self.skip(span),
            (Some(Modifier::Raises), _) => {
                self.apply_mark(Mark::MustFail, span);
                if !value.is_constant() {
                    self.expect_throw_from_here(span);
                }
            }
            (Some(modifier @ (Modifier::Focus | Modifier::Pending)), Some(true)) => {
                self.apply_modifier(self.unit.id, modifier, span);
            }
            _ => {}
        }
    }

    pub(super) fn apply_attributes(&mut self, attributes: &'t [Node]) {
        for node in attributes {
            let (name, arguments) = match &node.kind {
                Kind::Call(call) => (&call.callee, &call.arguments[..]),
                _ => (node, &[][..]),
            };
            let arguments = arguments.iter().flat_map(|it| self.lookup().spelled(it)).collect();
            let attribute = Attribute { name: self.lookup().name_of(name), arguments };
            self.function_facts().attributes.push(attribute);

            let value = self.eval(node, Usage::Decorator);
            if !matches!(node.kind, Kind::Call(_)) {
                self.recorder().record_marking(&value.reference, &[], node.span);
            }
            self.unit.note_patch_decorator(node, &value);
            if self.lookup().meaning_of(name) == Some(Meaning::Smoke) {
                self.function_facts().smoke = Some(Smoke::Marked);
            }
            match self.lookup().mark_of(&value) {
                Some(mark) => self.apply_mark(mark, node.span),
                None if matches!(node.kind, Kind::Name(_) | Kind::Member { .. }) => {
                    self.unit.add_call(value.reference, Usage::Decorator, node.span);
                }
                None => {}
            }
        }
        self.unit.does_work = false;
    }

    pub(super) fn apply_mark(&mut self, mark: Mark, span: Span) {
        match mark {
            Mark::Skip => self.skip(span),
            Mark::MayFail => {
                self.recorder().record_mark(span, Marking::MustFail, Vec::new());
                self.function_facts().tolerates_failure = Some(span);
            }
            Mark::MustFail => {
                self.unit.add_check(Grade::Strong, Delivery::Record, span);
                self.unit.expects_exception = true;
            }
            Mark::Harmless => {}
        }
    }

    /// `pytestmark = …` and its like, with one mark or a list of them.
    pub(super) fn apply_mark_variable(&mut self, name: &str, value: &'t Node) {
        if !matches_any(&self.input.semantics.mark_variables, name) || self.unit.conditions > 0 {
            return;
        }
        let marks = match &value.kind {
            Kind::Collection(items) => items.iter().map(|item| &item.value).collect(),
            _ => vec![value],
        };
        for mark in marks {
            self.apply_attributes(std::slice::from_ref(mark));
        }
    }
}

impl Input<'_> {
    /// Whether an argument narrows a tolerated failure to errors that no assertion throws.
    fn spares_assertions(&self, argument: &Argument) -> bool {
        let caught = self.semantics.catches.get(&Thrown::Assertion).map_or(&[][..], Vec::as_slice);
        let mut is_caught =
            |node: &Node| node.last_name().is_some_and(|it| matches_any(caught, it));
        argument.label.as_deref() == Some("raises") && !argument.value.any(&mut is_caught)
    }
}

impl Toucher<'_, '_> {
    /// An unknown macro may make anything of the function or type that it marks.
    pub(super) fn touch_attribute_macros(&mut self) {
        let plain = &self.input.semantics.plain_attributes;
        if plain.is_empty() {
            return;
        }
        for attribute in &self.facts.functions[self.unit.id].attributes {
            if !matches_any(plain, &attribute.name.text) {
                return self.unit.touch(Touch::Unknown);
            }
            if let Some(name) = self.macro_behind(&attribute.name.text) {
                self.unit.touch(Touch::Attribute(name));
            }
        }
    }

    /// Where an attribute's macro comes from, unless it is the language's own: `#[kiln::test]`,
    /// or `#[derive(Debug)]` after `use kiln::Debug`.
    fn macro_behind(&self, attribute: &str) -> Option<Reference> {
        let mut steps =
            attribute.rsplit(['#', ' ']).next()?.split("::").filter(|it| !it.is_empty());
        let first = steps.next()?;
        let root = match self.scopes.find(first).map(|id| &self.scopes.variables[id].value) {
            Some(import) if import.reference.root == Root::Module => import.reference.clone(),
            _ if attribute.contains("::") => Reference::new(Root::Module, first),
            _ => return None,
        };
        Some(steps.fold(root, |path, step| path.member(step)))
    }
}

impl<'t> Lookup<'_, 't> {
    /// An attribute's argument as its label and its value, once for each item of a list.
    fn spelled(&self, argument: &Argument) -> Vec<(Text, Text)> {
        const MOST_ITEMS: usize = 16;
        let spell = |node: &Node| {
            let spelling = match &node.kind {
                Kind::Literal(literal) => super::value::Constant::from(literal).spelling(),
                _ => self.name_of(node).text,
            };
            (argument.label.clone().unwrap_or_default(), spelling)
        };
        match &argument.value.kind {
            Kind::Collection(items) => {
                items.iter().take(MOST_ITEMS).map(|it| spell(&it.value)).collect()
            }
            _ => vec![spell(&argument.value)],
        }
    }

    /// The mark that a value is, whether or not it was called.
    fn mark_of(&self, value: &Value<'t>) -> Option<Mark> {
        if let Origin::Mark(mark) = value.origin {
            return Some(mark);
        }
        match self.input.dialect.lookup(&value.reference, &self.facts.imported_whole)? {
            Sense::Api { meaning: Meaning::MarkSkip, .. } => Some(Mark::Skip),
            Sense::Api { meaning: Meaning::MarkMayFail, .. } => Some(Mark::MayFail),
            Sense::Api { meaning: Meaning::Raises | Meaning::Throws, .. } => Some(Mark::MustFail),
            _ => Some(Mark::Harmless),
        }
    }
}
