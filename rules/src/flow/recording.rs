//! Records in the trace, if there is one, what each check claims and what each mark says.

use goesred_grammars::{Argument, Kind, Literal, Node, Span};

use super::calls::Invocation;
use super::parts::{Input, Recorder};
use super::trace::{Claim, Mark, Operand, Style};
use super::value::{Origin, Value};
use crate::model::*;
use crate::vocabulary::{
    Api, COMMON, Marking, Meaning, Modifier, Reading, Relation, Sense, read_name,
};

fn operands<'a>(arguments: impl IntoIterator<Item = &'a Argument>) -> Vec<Operand> {
    let operand =
        |argument: &Argument| Operand { label: argument.label.clone(), span: argument.value.span };
    arguments.into_iter().map(operand).collect()
}

fn unlabelled(span: Span) -> Operand {
    Operand { label: None, span }
}

fn is_text(argument: &Argument) -> bool {
    matches!(argument.value.kind, Kind::Literal(Literal::Text(_)) | Kind::Template { .. })
}

/// The arguments without a message that stands before the `count` operands, as JUnit 4 has it.
fn after_message(arguments: &[Argument], count: usize) -> &[Argument] {
    let is_extra = |argument: &Argument| {
        is_text(argument)
            || argument.label.is_some()
            || matches!(argument.value.kind, Kind::Function(_))
    };
    match arguments.get(count) {
        Some(next) if is_text(&arguments[0]) && !is_extra(next) => &arguments[1..],
        _ => arguments,
    }
}

fn operand_count(relation: Relation) -> usize {
    use Relation::*;
    match relation {
        Bare | Truthy | Falsy | Exists | Absent => 1,
        Raises => usize::MAX,
        _ => 2,
    }
}

impl<'t> Recorder<'_, 't> {
    fn record_claim(&mut self, check: Span, claim: Claim) {
        if let Some(trace) = self.trace.as_mut() {
            trace.claims.entry(check).or_insert(claim);
        }
    }

    /// `assert condition`.
    pub(super) fn record_assert(&mut self, check: Span, condition: Span) {
        if self.trace.is_some() {
            let reading = Reading { relation: Relation::Truthy, is_negated: false };
            let (name, operands) = ("assert".into(), vec![unlabelled(condition)]);
            let (style, grounds) = (Style::Function, Grounds::Proof);
            self.record_claim(check, Claim { reading, name, operands, style, grounds });
        }
    }

    /// A call that a framework file describes as a check.
    pub(super) fn record_check(
        &mut self,
        meaning: Meaning,
        api: &Api,
        invocation: &Invocation<'t>,
    ) {
        if self.trace.is_none() {
            return;
        }
        let name = invocation.callee.reference.name();
        let reading = Reading::of(meaning, name);
        let mut arguments = invocation.call.arguments.get(api.first..).unwrap_or_default();
        if api.message_first || self.input.semantics.overloads {
            arguments = after_message(arguments, operand_count(reading.relation));
        }
        let mut operands = operands(arguments);
        let mut style = Style::Function;
        if let Kind::Member { object, .. } = &invocation.call.callee.kind
            && api.receiver
        {
            operands.insert(0, unlabelled(object.span));
            style = Style::Chain;
        }
        let is_on_calls = matches!(
            reading.relation,
            Relation::Called | Relation::CalledWith | Relation::CalledTimes
        );
        // Testify's `AssertCalled(t, "Send")` names a method where `assert_called()` takes nothing.
        let takes_handle = invocation
            .call
            .arguments
            .first()
            .is_some_and(|first| self.input.is_handle(&self.lookup.name_of(&first.value)));
        if meaning == Meaning::Verify && (!is_on_calls || takes_handle) {
            style = Style::Calls;
        }
        let claim = Claim { reading, name: name.into(), operands, style, grounds: Grounds::Proof };
        self.record_claim(invocation.span, claim);
    }

    /// The first matcher of a chain. `arguments` are those of the step that is `name`, or applies it.
    pub(super) fn record_matcher(
        &mut self,
        check: Span,
        (name, reading): (&str, Reading),
        subject: Option<Span>,
        arguments: &[Argument],
    ) {
        let Some(subject) = subject.filter(|_| self.trace.is_some()) else { return };
        let mut operands = operands(arguments);
        operands.insert(0, unlabelled(subject));
        let (style, grounds) = (Style::Chain, Grounds::Proof);
        self.record_claim(check, Claim { reading, name: name.into(), operands, style, grounds });
    }

    /// The `eq(1)` of `.to eq(1)`, whose chain gives `name` this meaning. One that further steps
    /// refine, as in `raise_error(Full).with_message("…")`, is read step by step.
    pub(super) fn record_applied(
        &mut self,
        matcher: Option<&Node>,
        meaning: Option<Meaning>,
        name: &str,
    ) {
        if let (Some(trace), Some(matcher), Some(meaning)) = (self.trace.as_mut(), matcher, meaning)
            && matcher.last_name() == Some(name)
        {
            trace.matcher(matcher, meaning);
        }
    }

    /// A stub that must be called, such as testify's `mailer.On("Send")`.
    pub(super) fn record_expectation(&mut self, invocation: &Invocation<'t>) {
        let name = invocation.callee.reference.name();
        let is_expectation = self.trace.is_some()
            && COMMON.counts.expecting.has(name)
            && invocation.receiver.is_some()
            && invocation.call.arguments.first().is_some_and(is_text);
        if is_expectation {
            let (reading, name, operands) = (read_name(name), name.into(), Vec::new());
            let (style, grounds) = (Style::Calls, Grounds::Guess(Guess::MatcherByName));
            self.record_claim(invocation.span, Claim { reading, name, operands, style, grounds });
        }
    }

    /// A call that no framework file describes, in case the linker finds it to be a check.
    pub(super) fn record_unknown_call(
        &mut self,
        invocation: &Invocation<'t>,
        values: &[Value<'t>],
    ) {
        if self.trace.is_none() {
            return;
        }
        let Some(guess) = self.input.guesses.make(Guess::MatcherByName, true) else { return };
        let (callee, call) = (&invocation.callee.reference, invocation.call);
        let reading = read_name(callee.name());
        let has_handle = values.len() > 1 && self.input.is_handle(&values[0].reference);
        let arguments = &call.arguments[usize::from(has_handle)..];
        let mut operands = operands(after_message(arguments, operand_count(reading.relation)));
        let mut style = Style::Function;
        // In `assertThat(total).isEqualTo(3)`, the subject is the argument of the step before.
        if let Kind::Member { object, .. } = &call.callee.kind
            && let Kind::Call(opening) = &object.kind
            && let [subject] = &opening.arguments[..]
            && opening
                .callee
                .last_name()
                .is_some_and(|name| read_name(name).relation == Relation::Bare)
        {
            operands.insert(0, unlabelled(subject.value.span));
            style = Style::Chain;
        }
        let (name, grounds) = (callee.name().into(), Grounds::Guess(guess));
        self.record_claim(invocation.span, Claim { reading, name, operands, style, grounds });
    }

    pub(super) fn record_mark(&mut self, span: Span, marking: Marking, operands: Vec<Operand>) {
        if let Some(trace) = self.trace.as_mut() {
            trace.marks.entry(span).or_insert(Mark { marking, operands });
        }
    }

    /// A call or an attribute that a framework file lists under `marks`.
    pub(super) fn record_marking(&mut self, name: &Reference, arguments: &[Argument], span: Span) {
        if self.trace.is_none() {
            return;
        }
        // Rust's `#[cfg_attr(windows, ignore)]` applies another mark under a condition.
        let is_skip = |word: &str| {
            let mark = Reference::new(Root::Global, &format!("#{word}"));
            matches!(
                self.input.dialect.exact(&mark, &[]),
                Some(Sense::Api { meaning: Meaning::MarkSkip, .. })
            )
        };
        let applies_skip = |argument: &Argument| {
            argument.value.as_text().is_some_and(|text| text.split([',', '=', ')']).any(is_skip))
        };
        match self.input.dialect.marking(name, &self.lookup.facts.imported_whole) {
            Some(marking) => self.record_mark(span, marking, operands(arguments)),
            None if name.text == "#cfg_attr" && arguments.iter().any(applies_skip) => {
                self.record_mark(span, Marking::Condition, Vec::new());
            }
            None => {}
        }
    }

    /// A call whose meaning is to skip or to mark. `condition` is the argument that may be one.
    pub(super) fn record_skip(
        &mut self,
        meaning: Meaning,
        api: &Api,
        invocation: &Invocation<'t>,
        condition: Option<&Argument>,
    ) {
        if self.trace.is_none() {
            return;
        }
        let condition = condition.filter(|argument| !is_text(argument));
        let (marking, condition) = match meaning {
            Meaning::Skip if api.takes_condition => (Marking::SkipIf, condition),
            Meaning::Skip => (Marking::SkipIf, None),
            Meaning::MarkMayFail if condition.is_none() => (Marking::MustFail, None),
            Meaning::MarkSkip | Meaning::SkipIf | Meaning::MarkSkipIf | Meaning::MarkMayFail => {
                (Marking::SkipIf, condition)
            }
            Meaning::SkipUnless | Meaning::MarkSkipUnless => (Marking::SkipUnless, condition),
            Meaning::MarkCases => {
                return self.record_mark(
                    invocation.span,
                    Marking::Rows,
                    operands(&invocation.call.arguments),
                );
            }
            _ => return,
        };
        self.record_mark(invocation.span, marking, operands(condition));
    }

    /// `it.skipIf(condition)`, `it.each(rows)` and their like, where `name` is the modifier's.
    pub(super) fn record_modifier(&mut self, modifier: Modifier, invocation: &Invocation<'t>) {
        if self.trace.is_none() {
            return;
        }
        let arguments = &invocation.call.arguments;
        // In `it("…", …)->skip(…)` the mark starts after the test that it follows.
        let name = invocation.callee.reference.name();
        let start = invocation.call.callee.span.end.saturating_sub(name.len() as u32);
        let span = Span { start, ..invocation.span };
        let condition = arguments.first().filter(|argument| !is_text(argument));
        match (self.input.marking_of_option(name), modifier) {
            (Some(marking), _) => self.record_mark(span, marking, operands(arguments)),
            (None, Modifier::Each) => self.record_mark(span, Marking::Rows, operands(arguments)),
            (None, Modifier::Skip | Modifier::SkipIf) => {
                self.record_mark(span, Marking::SkipIf, operands(condition));
            }
            (None, Modifier::RunIf) => {
                self.record_mark(span, Marking::SkipUnless, operands(condition))
            }
            _ => {}
        }
    }

    /// An option of a declaration or a mark, such as `retry: 2`, or a tag such as `[!mayfail]`.
    pub(super) fn record_option(&mut self, argument: &Argument, value: &Value<'t>) {
        if self.trace.is_none() {
            return;
        }
        let Some(label) = argument.label.as_deref().or(argument.value.as_text()) else { return };
        let is_literal = matches!(argument.value.kind, Kind::Literal(_));
        let marking = match (self.input.marking_of_option(label), self.input.dialect.option(label))
        {
            (Some(marking), _) => marking,
            (None, Some(Modifier::Skip)) => Marking::SkipIf,
            (None, Some(Modifier::Enable)) => Marking::SkipUnless,
            (None, Some(Modifier::MayFail)) => Marking::MustFail,
            (None, Some(Modifier::Raises)) if is_literal => Marking::MustFail,
            _ => return,
        };
        // An option that is written out either skips for good, which the verdict says, or is off.
        let applies = match marking {
            Marking::SkipIf | Marking::SkipUnless => !is_literal,
            _ => value.truth(self.input.semantics) != Some(false),
        };
        if applies {
            self.record_mark(argument.value.span, marking, vec![unlabelled(argument.value.span)]);
        }
    }

    /// `condition ? it.skip : it`, one of whose arms has the value `arm`.
    pub(super) fn record_choice(
        &mut self,
        condition: &Node,
        arm: &Value<'t>,
        is_taken_if_true: bool,
    ) {
        if matches!(&arm.origin, Origin::Declarer(declarer) if declarer.skips()) {
            let marking = if is_taken_if_true { Marking::SkipIf } else { Marking::SkipUnless };
            self.record_mark(condition.span, marking, vec![unlabelled(condition.span)]);
        }
    }
}

impl Input<'_> {
    fn marking_of_option(&self, label: &str) -> Option<Marking> {
        self.dialect.marking(&Reference::new(Root::Global, "option").member(label), &[])
    }
}
