//! The claims of a call such as `assertEquals(1, x)`, or a chain such as `expect(x).toBe(1)`.

use goesred_grammars::{Literal, Operator};

use super::{Claims, LENGTH, Relation, Slack, fields_of, is_wildcard};
use crate::compare::names::{self, Matcher, NAMES, Sense};
use crate::compare::term::{Head, Part, Step, Term};

/// The member that stands for a mock's record of its calls.
const CALLS: &str = "calls";

impl<'t> Claims<'t> {
    /// Adds the claims of a statement that is known to be a check. Gives false for one that only
    /// fails, whose claim is the condition that it stands under.
    pub(in crate::compare) fn check(&mut self, term: &Term<'t>) -> bool {
        if matches!(term.head, Head::Operation(..)) {
            self.condition(term, true);
            return true;
        }
        let steps = term.steps();
        let is_start = |step: &Step| NAMES.starts.has(&step.name) && !step.arguments().is_empty();
        let is_modal = |step: &Step| {
            let is_on_subject = step.receiver.as_ref().is_some_and(|it| it.head != Head::This);
            is_on_subject
                && names::words(&step.name)
                    .first()
                    .is_some_and(|it| ["should", "must", "wont"].contains(&it.as_str()))
        };
        if let Some(at) = steps[..steps.len() - 1].iter().position(is_start) {
            self.chain(&steps[at].arguments()[0].term, &steps[at + 1..], true);
        } else if let Some((at, subject)) =
            steps.iter().position(is_modal).and_then(|at| Some((at, steps[at].receiver.as_ref()?)))
        {
            self.chain(subject, &steps[at..], true);
        } else {
            let called =
                steps.iter().rposition(|it| it.arguments.is_some()).unwrap_or(steps.len() - 1);
            if !self.function(&steps[called]) {
                return false;
            }
        }
        if self.0.is_empty() {
            self.add(term, Relation::Unknown, Some(term));
        }
        true
    }

    /// A check that takes its subject as an argument.
    fn function(&mut self, step: &Step<'t>) -> bool {
        use Matcher::*;
        let Sense { matcher, is_negated } = names::sense(&step.name);
        let is_handle = |term: &Term| term.name().is_some_and(|it| NAMES.handles.has(it));
        let is_text = |part: &Part| {
            part.term.text().is_some() || part.term.code.starts_with(['"', '`', '\''])
        };
        let mut arguments = step.arguments();
        if arguments.len() > 1 && is_handle(&arguments[0].term) {
            arguments = &arguments[1..];
        }
        // A message may stand first, or last.
        let operands =
            if matches!(matcher, Bare | Truthy | Falsy | Exists | Absent) { 1 } else { 2 };
        let is_extra =
            |it: &Part| is_text(it) || it.label.is_some() || it.term.head == Head::Closure;
        if arguments.len() > operands
            && is_text(&arguments[0])
            && !is_extra(&arguments[operands])
            && matcher != Raises
        {
            arguments = &arguments[1..];
        }
        // `t.Errorf("…")` fails, where `assert.Error(t, err)` checks.
        let only_reports = matcher == Exists && step.receiver.as_ref().is_some_and(is_handle);
        let is_mock_s =
            matches!(matcher, Called | CalledWith | CalledTimes) && step.name.contains('_');
        let holds = !is_negated;
        match (matcher, arguments, &step.receiver) {
            _ if matcher == Fails || only_reports || step.name.starts_with("panic") => {
                return false;
            }
            (_, _, Some(mock)) if is_mock_s => self.matcher(matcher, step, mock, arguments, holds),
            (Raises, ..) => self.raising(step, arguments, holds),
            (Bare, [subject, applied, ..], _)
                if !is_extra(applied) && step.name.to_lowercase().contains("that") =>
            {
                self.apply(&subject.term, &applied.term, holds);
            }
            (Bare, [left, right, ..], _) if step.name == "not" => {
                self.equality(&left.term, &right.term, false)
            }
            (Equal, [subject], _) => {
                self.add(&subject.term, Relation::IsType, Some(&type_arguments(step)))
            }
            (Within, [distance, left, right, ..], _) => {
                self.near(&left.term, &right.term, distance.term.number().map(Slack::Absolute))
            }
            // These take what is expected first, in some frameworks or in all.
            (AboveLimit | BelowLimit | Length | Property, [first, second, ..], _)
                if first.term.is_data() =>
            {
                self.matcher(matcher, step, &second.term, std::slice::from_ref(first), holds);
            }
            (Type, [first, second, ..], _) if is_type(&first.term) && !is_type(&second.term) => {
                self.matcher(matcher, step, &second.term, std::slice::from_ref(first), holds);
            }
            (Unknown | Link, ..) | (_, [], _) => {
                self.add(&step.whole, Relation::Unknown, Some(&step.whole))
            }
            (_, [subject, rest @ ..], _) => self.matcher(matcher, step, &subject.term, rest, holds),
        }
        true
    }

    /// The steps that follow a subject.
    fn chain(&mut self, subject: &Term<'t>, steps: &[Step<'t>], mut holds: bool) {
        let first_claim = self.0.len();
        let mut rest = steps;
        while let [step, later @ ..] = rest {
            rest = later;
            let sense = names::sense(&step.name);
            let is_slack = self.0.len() > first_claim && Slack::of_step(step).is_some();
            match (sense.matcher, step.arguments(), later) {
                _ if is_slack => {
                    self.0.last_mut().into_iter().for_each(|it| it.slack = Slack::of_step(step))
                }
                (_, [other], _) if step.name == "or" => {
                    let mut alternatives = Claims(self.0.split_off(first_claim));
                    alternatives.apply(subject, &other.term, holds);
                    self.any_of(alternatives, &step.whole);
                }
                (Matcher::Link, ..) => {}
                (
                    Matcher::Bare
                    | Matcher::Equal
                    | Matcher::Type
                    | Matcher::Contains
                    | Matcher::Length,
                    [],
                    [_, ..],
                ) if step.arguments.is_none() => {
                    holds ^= sense.is_negated;
                }
                (Matcher::Bare | Matcher::Equal, [], [_, ..]) => holds ^= sense.is_negated,
                // Scala's `should not be null`.
                (Matcher::Bare, [word], _)
                    if word.term.name() == Some("not") && word.term.parts.is_empty() =>
                {
                    holds = !holds
                }
                (Matcher::Bare, [applied, ..], _) => {
                    self.apply(subject, &applied.term, holds != sense.is_negated)
                }
                (Matcher::Within, [distance], [of, others @ ..])
                    if of.name == "of" && !of.arguments().is_empty() =>
                {
                    self.near(
                        subject,
                        &of.arguments()[0].term,
                        distance.term.number().map(Slack::Absolute),
                    );
                    rest = others;
                }
                // What follows may be about a part of the subject, or about its failure.
                (Matcher::Unknown | Matcher::Fails, ..)
                | (Matcher::Raises | Matcher::Property, _, [_, ..]) => {
                    return self.add(
                        subject,
                        Relation::Unknown,
                        Some(&without_subject(&steps[steps.len() - later.len() - 1..], holds)),
                    );
                }
                (matcher, arguments, _) => {
                    self.matcher(matcher, step, subject, arguments, holds != sense.is_negated)
                }
            }
        }
    }

    /// `subject` satisfies a matcher that is a value of its own, as in `.to eq(1)`.
    fn apply(&mut self, subject: &Term<'t>, applied: &Term<'t>, holds: bool) {
        let applied = applied.bare();
        if let (Head::Operation(operator, symbol), [_, right]) = (&applied.head, &applied.parts[..])
        {
            let comparison = Term::of(
                Head::Operation(*operator, symbol),
                [subject.clone(), right.term.clone()],
                applied.code,
            );
            return self.condition(&comparison, holds);
        }
        let steps = applied.steps();
        // A namespace may come first, as in `testing::Eq`.
        let is_namespace = |step: &&Step| {
            step.arguments.is_none() && names::sense(&step.name).matcher == Matcher::Unknown
        };
        let skipped = steps[..steps.len() - 1].iter().take_while(is_namespace).count();
        match is_wildcard(applied) || applied.is_data() {
            true => self.equal(subject, applied, holds),
            false => self.chain(subject, &steps[skipped..], holds),
        }
    }

    /// Adds the claim of an expected value that is a matcher, such as `approx(1)`, if it is one.
    pub(super) fn asymmetric(&mut self, subject: &Term<'t>, expected: &Term<'t>) -> bool {
        use Matcher::*;
        let steps = expected.bare().steps();
        let last = &steps[steps.len() - 1];
        let sense = |step: &Step| names::sense(&step.name).matcher;
        if is_wildcard(expected) {
            let relation =
                if last.arguments().is_empty() { Relation::Anything } else { Relation::IsType };
            self.add(subject, relation, last.arguments().first().map(|it| &it.term));
        } else if let Some(at) =
            steps.iter().position(|it| sense(it) == Near && !it.arguments().is_empty())
        {
            self.chain(subject, &steps[at..], true);
        } else if let (Some(slack), Some(value)) = (Slack::of_step(last), &last.receiver) {
            self.near(subject, value, Some(slack));
        } else {
            let is_library_s = last.receiver.as_ref().is_none_or(|it| {
                it.name().is_some_and(|it| ["expect", "jasmine", "Matchers"].contains(&it))
            });
            let is_matcher = match sense(last) {
                AboveLimit | BelowLimit | OneOf | Fields | Contains => !last.arguments().is_empty(),
                Absent => last.name.ends_with("Value"),
                Equal => last.name.starts_with("equal") && last.arguments().len() == 1,
                Type => {
                    ["a", "an"].contains(&last.name.as_str())
                        && matches!(expected.head, Head::Name(_))
                        || last.name.contains("nstance")
                }
                _ => false,
            };
            if !(is_library_s && is_matcher) {
                return false;
            }
            self.chain(subject, std::slice::from_ref(last), true);
        }
        true
    }

    /// What `matcher`, written as `step`, says of `subject` with these further `arguments`.
    pub(super) fn matcher(
        &mut self,
        matcher: Matcher,
        step: &Step<'t>,
        subject: &Term<'t>,
        arguments: &[Part<'t>],
        holds: bool,
    ) {
        use Matcher::*;
        let all = || Term::new(Head::Collection, arguments.to_vec(), step.whole.code);
        let terms: Vec<&Term> = arguments.iter().map(|it| &it.term).collect();
        let slack = || Slack::of_arguments(&step.name, arguments.get(1..)?, matcher == NearShare);
        let is_strict = !step.name.to_lowercase().contains("equal")
            && !["ge", "gte", "le", "lte", "least", "most"]
                .iter()
                .any(|it| names::words(&step.name).iter().any(|word| word == it))
            && !step.name.ends_with('=');
        match (matcher, &terms[..]) {
            (Equal | Contains | Fields, _)
                if arguments.first().is_some_and(|it| it.label.is_some())
                    && step.receiver.is_none()
                    && arguments.len() == step.arguments().len() =>
            {
                let relation =
                    if matcher == Equal { Relation::AllFields } else { Relation::SomeFields };
                if !holds || !self.fields(subject, arguments, relation) {
                    self.add(subject, Relation::Excludes, Some(&all()));
                }
            }
            (Equal, [expected, ..]) if holds && slack().is_some() => {
                self.near(subject, expected, slack())
            }
            (Equal, [expected, ..]) => self.equality(subject, expected, holds),
            (Differs, [expected, ..]) => self.equality(subject, expected, !holds),
            (Items, _) => self.equal(subject, &all(), holds),
            (Near | NearShare, [expected, ..]) if holds => self.near(subject, expected, slack()),
            (Above | AboveLimit, [limit, ..]) => {
                self.order(subject, limit, holds, is_strict == holds)
            }
            (Below | BelowLimit, [limit, ..]) => {
                self.order(subject, limit, !holds, is_strict == holds)
            }
            (Positive, _) => {
                self.order(subject, &Term::constant(Literal::Number(0.0)), holds, holds)
            }
            (Operator, [symbol, ..]) => match symbol.text().unwrap_or_default() {
                "~" => self.matcher(Near, step, subject, &arguments[1..], holds),
                symbol => self.matcher(
                    names::sense(symbol).matcher,
                    step,
                    subject,
                    &arguments[1..],
                    holds,
                ),
            },
            (Between | Within, [low, high, ..]) if holds => {
                self.order(subject, low, true, false);
                self.order(subject, high, false, false);
            }
            (Inside, [whole, rest @ ..])
                if rest.iter().all(|it| it.text().is_some()) && whole.text().is_none() =>
            {
                self.containment(whole, subject, holds);
            }
            (OneOf | Inside, [_, ..]) => self.add(
                subject,
                if holds { Relation::OneOf } else { Relation::Excludes },
                Some(&all()),
            ),
            (Contains, [item, ..]) => self.containment(subject, item, holds),
            (Fields, [expected, ..])
                if holds
                    && expected.is_collection()
                    && self.fields(subject, fields_of(expected), Relation::SomeFields) => {}
            (Property, [key, value, ..]) if holds && let Some(key) = key.text() => {
                self.equal(
                    &key.split('.').fold(subject.clone(), |it, name| it.member(name)),
                    value,
                    true,
                );
            }
            (Property, [key, ..]) => self.containment(subject, key, holds),
            (Length, [length, ..]) => self.equal(&subject.member(LENGTH), length, holds),
            (Type, _) if holds => self.add(
                subject,
                Relation::IsType,
                Some(&terms.first().copied().cloned().unwrap_or_else(|| type_arguments(step))),
            ),
            (Bare | Truthy, _) => self.condition(subject, holds),
            (Falsy, _) => self.condition(subject, !holds),
            (Equal | Exists, _) => self.presence(subject, holds),
            (Absent, _) => self.presence(subject, !holds),
            (Snapshot, _) => self.add(
                subject,
                Relation::Snapshot,
                terms.last().copied().filter(|it| it.text().is_some()),
            ),
            (Raises, _) => {
                self.raising(step, &[&[subject.clone().into()], arguments].concat(), holds)
            }
            (Called, _) => self.presence(&subject.member(CALLS), holds),
            (CalledWith, _) if holds => {
                self.add(&subject.member(CALLS), Relation::Equal, Some(&all()))
            }
            (CalledTimes, _) => {
                let once = Term::constant(Literal::Number(1.0));
                self.equal(
                    &subject.member(CALLS).member(LENGTH),
                    terms.first().copied().unwrap_or(&once),
                    holds,
                );
            }
            _ => self.add(
                subject,
                Relation::Unknown,
                Some(&without_subject(std::slice::from_ref(step), holds)),
            ),
        }
    }

    /// Some code throws. One of `arguments` may be that code, and the others describe its failure.
    fn raising(&mut self, step: &Step<'t>, arguments: &[Part<'t>], holds: bool) {
        let is_code = |it: &Part| it.term.bare().head == Head::Closure;
        let at = arguments
            .iter()
            .position(is_code)
            .or_else(|| arguments.iter().position(|it| it.term.bare().head == Head::Call));
        let subject = match at.map(|at| arguments[at].term.bare()) {
            Some(code) if code.head == Head::Closure => code.parts[0].term.clone(),
            Some(call) => call.clone(),
            None => Term::constant(Literal::Null),
        };
        if !holds {
            return self.add(&subject, Relation::Anything, None);
        }
        let details = arguments
            .iter()
            .enumerate()
            .filter(|(index, _)| Some(*index) != at)
            .map(|(_, it)| it.term.clone());
        let details = details.chain(Some(type_arguments(step)).filter(|it| !it.code.is_empty()));
        // A type that catches everything says nothing.
        let is_broad = |it: &Term| {
            it.code
                .split(|it: char| !it.is_alphanumeric())
                .any(|word| NAMES.operands.broad_errors.has(word))
                && it.text().is_none()
                && it.bare().head != Head::Construct
        };
        let details =
            Term::of(Head::Collection, details.filter(|it| !is_broad(it)), step.whole.code);
        // It is the failure that is checked, and not the call's value.
        self.add(
            &Term::of(Head::Operation(Operator::Other, "throw"), [subject], ""),
            Relation::Raises,
            Some(&details),
        );
    }
}

fn is_type(term: &Term) -> bool {
    let is_named =
        |it: &Term| it.name().is_some_and(|it| it.starts_with(char::is_uppercase) || it == "class");
    match term.head {
        Head::Alias(..) => false,
        Head::Member(_) => term.name() == Some("class"),
        Head::Call | Head::Construct => term.operands().skip(1).all(Term::is_nothing),
        _ => is_named(term) || term.is_data(),
    }
}

/// What stands in angle or square brackets after a step's name, which the neutral tree drops.
fn type_arguments<'t>(step: &Step<'t>) -> Term<'t> {
    let after = step.whole.code.split_once(step.name.as_str()).map_or("", |(_, after)| after);
    let inside = after.strip_prefix(['<', '[']).and_then(|it| it.split(['>', ']']).next());
    Term::of(Head::Other, [], inside.unwrap_or_default())
}

/// Steps whose meaning is not known, as one term that is the same for any subject.
fn without_subject<'t>(steps: &[Step<'t>], holds: bool) -> Term<'t> {
    let start = Term::constant(Literal::Bool(holds));
    steps.iter().fold(start, |chain, step| {
        let parts =
            [chain.member(&step.name).into()].into_iter().chain(step.arguments().iter().cloned());
        Term::new(Head::Call, parts.collect(), step.whole.code)
    })
}
