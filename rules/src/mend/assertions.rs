//! Turns what only looks like an assertion into one.

use goesred_grammars::{Call, Kind, Language, Node, Operator, Span};

use super::spelling::{self, Phrase};
use super::{Code, Edit, Fault, Mend, Spot};
use crate::model::Grounds;

/// `total(cart) == 3` as a statement, or returned from a test whose runner ignores that.
pub(super) fn assert_discarded(code: &Code, fault: &Fault) -> Option<Mend> {
    const TITLE: &str = "Assert it";
    let mut found = code.at(fault.span)?;
    if let Some(parent) = found.parent().filter(|parent| matches!(parent.kind(), Kind::Await(_))) {
        found = parent;
    }
    let mut returned = [Some(found), found.parent()].into_iter().flatten();
    if let Some(statement) = returned.find(|spot| matches!(spot.kind(), Kind::Return(_))) {
        let is_last = statement.ends(fault.test_function(statement)?.function()?);
        let start = statement.span().start;
        let edit = Edit::replace(start, start + "return".len() as u32, "assert");
        return Mend::waking(TITLE, vec![edit])
            .filter(|_| is_last && code.language() == Language::Python);
    }
    let node = found.node();
    // Only its name says that such a call answers yes or no. And `console.assert` gives nothing.
    let is_doubtful = fault.grounds != Grounds::Proof || node.last_name() == Some("assert");
    if !found.is_statement() || (is_doubtful && !is_comparison(node)) {
        return None;
    }
    let whole = code.with_parentheses(node.span);
    if let Some(edits) = as_equality(code, fault, node, whole) {
        return Mend::waking(TITLE, edits);
    }
    let phrase = if is_comparison(node) { Phrase::True } else { Phrase::Truthy };
    let template = spelling::of(code, fault, found, phrase)?;
    let (before, after) = template.split_once("{}")?;
    // `(a == b)` needs no second pair of parentheses, and a comment inside them stays.
    let is_bracketed = whole != node.span && before.ends_with('(') && after.starts_with(')');
    let (before, after) =
        if is_bracketed { (&before[..before.len() - 1], &after[1..]) } else { (before, after) };
    let mut edits = vec![Edit::insert(whole.start, before)];
    edits.extend((!after.is_empty()).then(|| Edit::insert(whole.end, after)));
    Mend::waking(TITLE, edits)
}

fn is_comparison(node: &Node) -> bool {
    use Operator::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, Not, NotEqual, Test};
    matches!(
        node.kind,
        Kind::Operator {
            operator: Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | Test | Not,
            ..
        }
    )
}

/// An assertion of equality shows both values when it fails.
fn as_equality(code: &Code, fault: &Fault, node: &Node, whole: Span) -> Option<Vec<Edit>> {
    let Kind::Operator { operands, .. } = &node.kind else { return None };
    let [left, right] = operands.as_slice() else { return None };
    let (left, right) = (left.span, right.span);
    // A cast or a parenthesis lies outside its operand's span, and would be lost.
    if left.to(right) != whole {
        return None;
    }
    let operator = code.between(left.end, right.start).trim();
    let template = spelling::of(code, fault, code.at(node.span)?, Phrase::Equal(operator))?;
    let [before, middle, after] = template.split("{}").collect::<Vec<_>>()[..] else { return None };
    Some(vec![
        Edit::insert(left.start, before),
        Edit::replace(left.end, right.start, middle),
        Edit::insert(right.end, after),
    ])
}

/// The matchers that take no argument, so that `()` is all that they lack.
const WITHOUT_ARGUMENTS: &str = "assert_called assert_called_once assert_not_called assert_awaited \
    assert_awaited_once assert_not_awaited toBeTruthy toBeFalsy toBeTrue toBeFalse toBeNull \
    toBeUndefined toBeDefined toBeNaN toHaveBeenCalled toHaveBeenCalledOnce toBeCalled \
    toHaveReturned toThrow toThrowError toBeInTheDocument toBeVisible toBeHidden toBeDisabled \
    toBeEnabled toBeChecked toHaveFocus toBeEmptyDOMElement";

fn takes_no_argument(matcher: &str) -> bool {
    WITHOUT_ARGUMENTS.split(' ').any(|known| known == matcher)
}

pub(super) fn finish(code: &Code, fault: &Fault) -> Option<Mend> {
    let found = code.at(fault.span)?;
    if let Some(mend) = spell_mock_assertion(code, found) {
        return Some(mend);
    }
    let end = found.span().end;
    match found.kind() {
        _ if !found.is_statement() => None,
        // `expect(tags).toBeDefined`
        Kind::Member { name, .. } if takes_no_argument(name) => {
            Mend::waking("Call the assertion", vec![Edit::insert(end, "()")])
        }
        // `expect(tags.length === 2)`
        Kind::Call(call)
            if call.arguments.len() == 1 && is_comparison(&call.arguments[0].value) =>
        {
            let start = call.callee.last_name()?;
            let matcher = spelling::of(code, fault, found, Phrase::Finish(start))?;
            Mend::waking("Add the matcher", vec![Edit::insert(end, matcher)])
        }
        _ => None,
    }
}

/// `send.called_once_with(1)` and `send.asssert_called()`, alone or inside a real assertion.
fn spell_mock_assertion(code: &Code, found: Spot) -> Option<Mend> {
    let statement =
        [found].into_iter().chain(found.ancestors()).find(|spot| spot.is_statement())?;
    let asked = asserted_by(statement.node()).unwrap_or(statement.node());
    let (member, is_called) = match &asked.kind {
        Kind::Call(call) => (&call.callee, true),
        _ => (asked, false),
    };
    let Kind::Member { name, .. } = &member.kind else { return None };
    let meant = meant_mock_assertion(code, name)?;
    if meant == name || !(is_called || takes_no_argument(meant)) {
        return None;
    }
    let (end, whole) = (member.span.end, statement.span());
    let call = if is_called { "" } else { "()" };
    let mut edits = vec![Edit::replace(end - name.len() as u32, end, format!("{meant}{call}"))];
    // The real assertion gives `None`, so the one around it must go. So does its message.
    let wrappers = [(whole.start, asked.span.start), (asked.span.end, whole.end)];
    for (start, end) in wrappers.into_iter().filter(|(start, end)| start < end) {
        if code.between(start, end).contains('#') {
            return None;
        }
        edits.push(Edit::delete(start, end));
    }
    Mend::waking("Spell the mock's assertion", edits)
}

fn meant_mock_assertion<'c>(code: &Code<'c>, name: &str) -> Option<&'c str> {
    const MOST_SLIPS: usize = 2;
    let dialect = code.vocabulary.of(code.language()).for_imports(&code.file.facts.imports);
    let slips = |known: &str| match known.strip_prefix("assert_") == Some(name) {
        true => 0,
        false => strsim::osa_distance(name, known),
    };
    let nearest = dialect.mock_assertions().min_by_key(|known| slips(known))?;
    (slips(nearest) <= MOST_SLIPS).then_some(nearest)
}

/// What `assert x` or `self.assertTrue(x)` asserts.
fn asserted_by(statement: &Node) -> Option<&Node> {
    match &statement.kind {
        Kind::Assert(condition) => Some(condition),
        Kind::Call(call) if is_assert_true(call) => Some(&call.arguments.first()?.value),
        _ => None,
    }
}

fn is_assert_true(call: &Call) -> bool {
    call.callee.last_name() == Some("assertTrue")
}

/// Whether an assertion's text may hold a tuple, a generator or a question to a mock.
pub(super) fn may_be_bracketed(assertion: &str) -> bool {
    let condition = assertion.strip_prefix("assert").map(str::trim_start);
    condition.is_some_and(|condition| condition.starts_with('('))
        || assertion.contains("assertTrue((")
        || assertion.contains("call")
}

/// Python's `assert (total == 3, "wrong")`, and `assert (n > 0 for n in sizes)`.
pub(super) fn unwrap_constant(code: &Code, fault: &Fault) -> Option<Mend> {
    let found = code.at(fault.span).filter(|_| code.language() == Language::Python)?;
    if let Some(mend) = spell_mock_assertion(code, found) {
        return Some(mend);
    }
    let condition = asserted_by(found.node())?;
    let Span { start, end } = condition.span;
    let is_only_argument = code.between(end, found.span().end).trim().len() <= ")".len();
    let space = if code.before(start).ends_with("assert") { " " } else { "" };
    match &condition.kind {
        _ if !code.after(start).starts_with('(') => None,
        Kind::Call(call) if call.callee.as_name() == Some("<generator>") => {
            Mend::waking("Assert each item", vec![Edit::insert(start, format!("{space}all"))])
        }
        Kind::Collection(items) if is_only_argument => {
            let [claim, message] = [&items.first()?.value, &items.last()?.value];
            if items.len() > 2 || (items.len() == 2 && !is_message(message, claim)) {
                return None;
            }
            let (claim, message) = (claim.span, message.span);
            Mend::waking("Take the tuple apart", untupled(code, condition.span, claim, message)?)
        }
        _ => None,
    }
}

/// `assert (name(), "Ada")` was meant as a comparison, which no edit can know for sure.
fn is_message(second: &Node, claim: &Node) -> bool {
    let is_sentence = |node: &Node| match &node.kind {
        Kind::Template { .. } => true,
        _ => node.as_text().is_some_and(|text| text.contains(' ')),
    };
    is_comparison(claim) || second.any(&mut { is_sentence })
}

/// `message` is `claim` again in a tuple of one.
fn untupled(code: &Code, tuple: Span, claim: Span, message: Span) -> Option<Vec<Edit>> {
    let comma_after = |item: Span, limit: u32| {
        let gap = code.between(item.end, limit);
        let rest = gap.trim_start_matches(|next: char| next == ')' || next.is_whitespace());
        rest.starts_with(',').then(|| item.end + (gap.len() - rest.len()) as u32)
    };
    let trailing = comma_after(message, tuple.end - 1);
    let mut edits = Vec::from_iter(trailing.map(|comma| Edit::delete(comma, comma + 1)));
    if claim == message {
        return Some(edits);
    }
    let is_in_call = code.before(tuple.start).ends_with('(');
    if is_in_call || !tuple.of(code.text).contains('\n') {
        let space = if code.before(tuple.start).ends_with("assert") { " " } else { "" };
        edits.push(Edit::replace(tuple.start, tuple.start + 1, space));
        edits.push(Edit::delete(tuple.end - 1, tuple.end));
        return Some(edits);
    }
    // Over several lines each part needs parentheses of its own.
    let comma = comma_after(claim, message.start)?;
    let is_hanging = code.starts_line(claim.start);
    let line_break = if is_hanging { code.line_break_like(tuple.start) } else { String::new() };
    edits.push(Edit::replace(comma, comma + 1, format!("{line_break}), (")));
    Some(edits)
}
