//! The claims of a call such as `assertEquals(1, x)`, or a chain such as `expect(x).toBe(1)`.

use crate::flow::Style;
use crate::vocabulary::{COMMON, Relation, words};
use goesred_grammars::Literal;

use super::{Claims, Demand, LENGTH, Slack, fields_of, is_choice, is_wildcard};
use crate::compare::term::{Head, Part, Step, Term};

/// The member that stands for a mock's record of its calls.
pub(in crate::compare) const CALLS: &str = "calls";

impl<'t> Claims<'t> {
    /// Adds the claims of a check. `steps` are its matcher, whose arguments are the check's
    /// operands, and whatever follows that in its chain.
    pub(in crate::compare) fn check(&mut self, style: Style, mut steps: Vec<Step<'t>>) {
        use Relation::*;
        let (relation, holds) = (steps[0].reading.relation, !steps[0].reading.is_negated);
        let mut operands = steps[0].arguments.take().unwrap_or_default();
        if relation == Raises && style == Style::Function {
            return self.raising(&steps, &operands, style, holds);
        }
        let is_first_expected = match (relation, &operands[..]) {
            _ if style != Style::Function => false,
            // These take what is expected first, in some frameworks or in all.
            (AboveLimit | BelowLimit | Length | Property, [first, _, ..]) => first.term.is_data(),
            // PHPUnit's `assertContains($status, [200, 204])`.
            (Contains, [first, second, ..]) => {
                is_choice(&second.term)
                    && !is_choice(&first.term)
                    && !first.term.is_data()
                    && !COMMON.operands.subsets.has(&steps[0].name)
            }
            (Type, [first, second, ..]) => is_type(&first.term) && !is_type(&second.term),
            (Within, [distance, left, right, ..]) => {
                let slack = distance.term.number().map(Slack::Absolute);
                return self.near(&left.term, &right.term, slack);
            }
            (Equal, [subject]) => {
                return self.add(&subject.term, Demand::IsType, Some(&type_arguments(&steps[0])));
            }
            _ => false,
        };
        if is_first_expected {
            operands.swap(0, 1);
        }
        if operands.is_empty() || (style == Style::Function && matches!(relation, Unknown | Link)) {
            return;
        }
        let subject = operands.remove(0).term;
        if style == Style::Function {
            // A further operand is a message, unless it is a matcher.
            operands.retain(|operand| relation != Satisfies || operand.term.text().is_none());
            operands.truncate(if relation == Bare { 0 } else { usize::MAX });
            steps.truncate(1);
        }
        steps[0].arguments = Some(operands);
        self.chain(&subject, &steps, true);
    }

    /// The steps that follow a subject.
    fn chain(&mut self, subject: &Term<'t>, steps: &[Step<'t>], mut holds: bool) {
        let first_claim = self.0.len();
        let mut rest = steps;
        while let [step, later @ ..] = rest {
            rest = later;
            let sense = step.reading;
            let is_slack = self.0.len() > first_claim && Slack::of_step(step).is_some();
            match (sense.relation, step.arguments(), later) {
                _ if is_slack => {
                    self.0.last_mut().into_iter().for_each(|it| it.slack = Slack::of_step(step))
                }
                (_, [other], _) if step.name == "or" => {
                    let mut alternatives = Claims(self.0.split_off(first_claim));
                    alternatives.apply(subject, &other.term, holds);
                    self.any_of(alternatives, &step.whole);
                }
                (Relation::Link, ..) => {}
                (
                    Relation::Bare
                    | Relation::Equal
                    | Relation::Type
                    | Relation::Contains
                    | Relation::Length,
                    [],
                    [_, ..],
                ) if step.arguments.is_none() => {
                    holds ^= sense.is_negated;
                }
                (Relation::Bare | Relation::Equal, [], [_, ..]) => holds ^= sense.is_negated,
                // Scala's `should not be null`.
                (Relation::Bare | Relation::Satisfies, [word], _)
                    if word.term.name() == Some("not") && word.term.parts.is_empty() =>
                {
                    holds = !holds
                }
                (Relation::Satisfies, [], _) => self.condition(subject, holds != sense.is_negated),
                (Relation::Bare | Relation::Satisfies, [applied, ..], _)
                    if let Some(reading) = step.applied
                        && let Some(last) = applied.term.bare().steps().pop() =>
                {
                    self.chain(subject, &[Step { reading, ..last }], holds != sense.is_negated)
                }
                (Relation::Bare | Relation::Satisfies, [applied, ..], _) => {
                    self.apply(subject, &applied.term, holds != sense.is_negated)
                }
                (Relation::Within, [distance], [of, others @ ..])
                    if of.name == "of" && !of.arguments().is_empty() =>
                {
                    self.near(
                        subject,
                        &of.arguments()[0].term,
                        distance.term.number().map(Slack::Absolute),
                    );
                    rest = others;
                }
                (Relation::Raises, arguments, _) => {
                    let operands = [&[subject.clone().into()], arguments].concat();
                    let own = &steps[steps.len() - later.len() - 1..];
                    return self.raising(own, &operands, Style::Chain, holds != sense.is_negated);
                }
                // What follows may be about a part of the subject.
                (Relation::Unknown | Relation::Fails, ..) | (Relation::Property, _, [_, ..]) => {
                    return self.add(
                        subject,
                        Demand::Unknown,
                        Some(&without_subject(
                            &steps[steps.len() - later.len() - 1..],
                            holds != sense.is_negated,
                        )),
                    );
                }
                (matcher, arguments, _) => {
                    self.matcher(matcher, step, subject, arguments, holds != sense.is_negated)
                }
            }
        }
    }

    /// `subject` satisfies a matcher that is a value, and that only the words of its name describe.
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
        let is_namespace =
            |step: &&Step| step.arguments.is_none() && step.reading.relation == Relation::Unknown;
        let skipped = steps[..steps.len() - 1].iter().take_while(is_namespace).count();
        match is_wildcard(applied) || applied.is_data() {
            true => self.equal(subject, applied, holds),
            false => self.chain(subject, &steps[skipped..], holds),
        }
    }

    /// Adds the claim of an expected value that is a matcher, such as `approx(1)`, if it is one.
    pub(super) fn asymmetric(&mut self, subject: &Term<'t>, expected: &Term<'t>) -> bool {
        use Relation::*;
        let steps = expected.bare().steps();
        let last = &steps[steps.len() - 1];
        let sense = |step: &Step| step.reading.relation;
        if is_wildcard(expected) {
            let demand =
                if last.arguments().is_empty() { Demand::Anything } else { Demand::IsType };
            self.add(subject, demand, last.arguments().first().map(|it| &it.term));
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
        matcher: Relation,
        step: &Step<'t>,
        subject: &Term<'t>,
        arguments: &[Part<'t>],
        holds: bool,
    ) {
        use Relation::*;
        let all = || Term::new(Head::Collection, arguments.to_vec(), step.whole.code);
        let terms: Vec<&Term> = arguments.iter().map(|it| &it.term).collect();
        let slack = || Slack::of_arguments(&step.name, arguments.get(1..)?, matcher == NearShare);
        let is_strict = !step.name.to_lowercase().contains("equal")
            && !["ge", "gte", "le", "lte", "least", "most"]
                .iter()
                .any(|it| words(&step.name).iter().any(|word| word == it))
            && !step.name.ends_with('=');
        match (matcher, &terms[..]) {
            (Equal | Contains | Fields, _)
                if arguments.first().is_some_and(|it| it.label.is_some())
                    && step.receiver.is_none()
                    && arguments.len() == step.arguments().len() =>
            {
                let demand = if matcher == Equal { Demand::AllFields } else { Demand::SomeFields };
                if !holds || !self.fields(subject, arguments, demand) {
                    self.add(subject, Demand::Excludes, Some(&all()));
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
                    crate::vocabulary::read_name(symbol).relation,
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
                if holds { Demand::OneOf } else { Demand::Excludes },
                Some(&all()),
            ),
            // RSpec's `match([200, a_hash_including(…)])`.
            (Contains, [list]) if is_list(list) && COMMON.operands.patterns.has(&step.name) => {
                self.equal(subject, list, holds)
            }
            (Contains, [item, ..]) => self.containment(subject, item, holds),
            (Fields, [expected, ..])
                if holds
                    && expected.is_collection()
                    && self.fields(subject, fields_of(expected), Demand::SomeFields) => {}
            (Property, [key, value, ..]) if holds && let Some(key) = key.text() => {
                self.equal(
                    &key.split('.').fold(subject.clone(), |it, name| it.member(name)),
                    value,
                    true,
                );
            }
            (Property, [key, ..]) => self.containment(subject, key, holds),
            (Length, [length, ..]) => self.equal(&subject.member(LENGTH), length, holds),
            (Single, _) => {
                self.equal(&subject.member(LENGTH), &Term::constant(Literal::Number(1.0)), holds)
            }
            (Type, _) if holds => self.add(
                subject,
                Demand::IsType,
                Some(&terms.first().copied().cloned().unwrap_or_else(|| type_arguments(step))),
            ),
            (Bare | Truthy, _) => self.condition(subject, holds),
            (Falsy, _) => self.condition(subject, !holds),
            (Equal | Exists, _) => self.presence(subject, holds),
            (Absent, _) => self.presence(subject, !holds),
            (Snapshot, _) => self.add(
                subject,
                Demand::Snapshot,
                terms.last().copied().filter(|it| it.text().is_some()),
            ),
            (Called, _) => self.presence(&subject.member(CALLS), holds),
            (CalledWith, _) if holds => {
                let calls = subject.member(CALLS);
                self.add(&calls, Demand::Equal, Some(&all()));
                match words(&step.name).iter().any(|word| word == "once") {
                    true => self.equal(
                        &calls.member(LENGTH),
                        &Term::constant(Literal::Number(1.0)),
                        true,
                    ),
                    false => self.add(
                        &calls.member(LENGTH),
                        Demand::Above,
                        Some(&Term::constant(Literal::Number(0.0))),
                    ),
                }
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
                Demand::Unknown,
                Some(&without_subject(std::slice::from_ref(step), holds)),
            ),
        }
    }
}

fn is_list(term: &Term) -> bool {
    term.is_collection() && term.bare().parts.iter().all(|part| part.label.is_none())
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
pub(super) fn type_arguments<'t>(step: &Step<'t>) -> Term<'t> {
    let after = step.whole.code.text.split_once(step.name.as_str()).map_or("", |(_, after)| after);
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
