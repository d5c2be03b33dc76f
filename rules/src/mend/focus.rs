//! Takes the focus marks off a test, and off the suites around it.

use goesred_grammars::{Argument, Kind, Node};

use super::{Code, Edit, Fault, Mend, Spot};

pub(super) fn remove(code: &Code, fault: &Fault) -> Option<Mend> {
    let own = code.at(fault.span)?;
    // Without its own mark, a test in a focused suite is still focused.
    let mut marks = vec![fault.span];
    marks.extend(own.ancestors().filter_map(|outer| code.focus_marks.get(&outer.span())));
    marks.sort_unstable();
    marks.dedup();
    let mut edits = Vec::new();
    for mark in marks {
        edits.push(removal(code, code.at(mark)?)?);
    }
    Some(Mend { title: "Remove the focus mark", is_safe: true, edits })
}

fn removal(code: &Code, mark: Spot) -> Option<Edit> {
    // Kotest's `test("f:sums")`.
    if mark.node().as_text().is_some_and(|title| title.starts_with("f:")) {
        let start = mark.span().start + mark.span().of(code.text).find("f:")? as u32;
        return Some(Edit::delete(start, start + 2));
    }
    // MUnit's `test("sums".only)`, which its front end lowers to an option.
    if let Some(title) = mark.span().of(code.text).strip_suffix("\".only") {
        return Some(Edit::delete(mark.span().start + title.len() as u32 + 1, mark.span().end));
    }
    without_only(code, mark.node())
        .or_else(|| without_argument(code, mark))
        .or_else(|| without_prefix(code, mark.node()))
}

/// `test.only`, `it.only.each`, and Pest's `it(…)->only()`.
fn without_only(code: &Code, node: &Node) -> Option<Edit> {
    let member = match &node.kind {
        Kind::Call(call) if call.arguments.is_empty() => &call.callee,
        Kind::Call(call) => return without_only(code, &call.callee),
        _ => node,
    };
    let Kind::Member { object, name, .. } = &member.kind else { return None };
    if name != "only" {
        return without_only(code, object);
    }
    let written = code.before(member.span.end);
    let kept = written.strip_suffix(".only").or_else(|| written.strip_suffix("->only"))?;
    Some(Edit::delete(kept.trim_end().len() as u32, node.span.end))
}

/// `:focus`, `focus: true`, `{ only: true }` and Ginkgo's `Focus`.
fn without_argument(code: &Code, mark: Spot) -> Option<Edit> {
    let parent = mark.parent()?;
    let arguments: &[Argument] = match parent.kind() {
        Kind::Collection(items) if items.len() == 1 => return without_argument(code, parent),
        Kind::Collection(items) => items,
        Kind::Call(call) => &call.arguments,
        _ => return None,
    };
    let argument = arguments.iter().find(|argument| argument.value.span == mark.span())?;
    let mut before = code.before(mark.span().start);
    if let Some(label) = &argument.label {
        before = before[..before.rfind(label.as_str())?].trim_end_matches([':', '"', '\'']);
    }
    if let Some(earlier) = before.trim_end().strip_suffix(',') {
        return Some(Edit::delete(earlier.len() as u32, mark.span().end));
    }
    let later = code.after(mark.span().end).trim_start().strip_prefix(',')?.trim_start();
    Some(Edit::delete(before.len() as u32, (code.text.len() - later.len()) as u32))
}

/// `fit`, `RSpec.fdescribe` and `FIt`.
fn without_prefix(code: &Code, node: &Node) -> Option<Edit> {
    let name = match &node.kind {
        Kind::Call(call) => return without_prefix(code, &call.callee),
        Kind::Member { object, name, .. } if name == "each" => return without_prefix(code, object),
        Kind::Name(name) | Kind::Member { name, .. } => name.as_str(),
        _ => return None,
    };
    let plain = if name == "focus" { "it" } else { name.strip_prefix(['f', 'F'])? };
    let is_out_of_scope = code.binds(name) && !code.binds(plain);
    (node.span.of(code.text).ends_with(name) && !is_out_of_scope)
        .then(|| Edit::replace(node.span.end - name.len() as u32, node.span.end, plain))
}
