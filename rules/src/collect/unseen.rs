//! Signs of tests that no collector found, so that none vanishes in silence.

use goesred_grammars::Span;
use regex::bytes::Regex;

use super::{Collector, unmarked, usage};
use crate::guesses::naming;
use crate::model::{Action, File, FunctionFacts, FunctionForm, Role, TOP_LEVEL, paths};
use crate::resolve::Context;

/// The first line after a parse error that looks like a test's declaration and that yielded none.
/// `names` are the places of the names of the tests that were found.
pub(crate) fn hidden_test(
    context: &Context,
    collector: &dyn Collector,
    file: File,
    names: impl Iterator<Item = Span>,
) -> Option<Span> {
    let recovery = file.facts.recovery.as_ref().filter(|_| file.facts.malformed.is_none())?;
    let text = context.project.text(file.path)?;
    let pattern = format!(r"(?m-u)^[ \t]*({})", collector.declaration_line());
    let declaration =
        context.memo(&pattern, || Regex::new(&pattern).expect("the pattern is valid"));

    // A base or a helper may have a test's name, and is accounted for if it was parsed in its place.
    let is_placed = |it: &&FunctionFacts| {
        let is_member = it.class.is_some() && it.form == FunctionForm::Plain;
        (is_member || it.declared().is_some()) && !is_within(&recovery.errors, it.name_span.start)
    };
    let parsed = file.facts.functions.iter().filter(is_placed).map(|it| it.name_span);
    let mut known: Vec<u32> = names.chain(parsed).map(|span| span.start).collect();
    known.sort_unstable();

    let lines = declaration.captures_iter(text.as_bytes()).filter_map(|it| it.get(1));
    let lines = lines.map(|it| Span { start: it.start() as u32, end: it.end() as u32 });
    let lines: Vec<Span> = lines.filter(|it| !is_within(&recovery.prose, it.start)).collect();
    let ends = lines.iter().skip(1).map(|next| next.start).chain([u32::MAX]);
    let is_hidden = |(line, end): &(&Span, u32)| {
        let next = known.get(known.partition_point(|start| *start < line.start));
        line.end > recovery.errors[0].start && next.is_none_or(|start| start >= end)
    };
    lines.iter().zip(ends).find(is_hidden).map(|(line, _)| *line)
}

fn is_within(spans: &[Span], offset: u32) -> bool {
    let started = &spans[..spans.partition_point(|span| span.start <= offset)];
    started.last().is_some_and(|span| offset < span.end)
}

/// Whether a file in which no test was found seems to hold those of an unknown framework.
pub(crate) fn holds_unknown_tests(
    context: &Context,
    collector: &dyn Collector,
    file: File,
) -> bool {
    let facts = file.facts;
    if !facts.has_code || facts.malformed.is_some() || collector.is_helper(file) {
        return false;
    }
    let is_candidate = match collector.is_named_like_test(file.path) {
        true => facts.functions.iter().any(may_be_test),
        // Helpers fill the folders of tests, and they check nothing as they are loaded.
        false => {
            let declares = |it: &FunctionFacts| it.declares(Role::Test) && unmarked::asserts(it);
            unmarked::asserts(&facts.functions[TOP_LEVEL])
                || facts.functions.iter().any(declares)
                || facts.functions.iter().filter(|it| is_shaped_like_a_test(it)).count() > 1
        }
    };
    // A runner of the project's own uses the file, and its tests are unknown all the same.
    let is_own_test = |it: &FunctionFacts| {
        it.class.is_some()
            && it.name.starts_with("test_")
            && it.parameters.is_empty()
            && it.attributes.is_empty()
            && it.form == FunctionForm::Plain
    };
    let has_own_tests =
        collector.is_named_like_test(file.path) && facts.functions.iter().any(is_own_test);
    has_own_tests || (is_candidate && !is_used(context, file))
}

/// A function that stands alone, is named for a test, takes nothing and seems to check.
fn is_shaped_like_a_test(function: &FunctionFacts) -> bool {
    function.parent == Some(TOP_LEVEL)
        && function.name.starts_with("test_")
        && function.parameters.is_empty()
        && may_be_test(function)
}

/// Constants and functions that only build values are no tests in any framework.
fn may_be_test(function: &FunctionFacts) -> bool {
    let checks = |action: &Action| match action {
        Action::Check { .. } => true,
        // What a helper of the project declares is listed with that helper.
        Action::Call { callee, .. } => {
            !callee.text.starts_with('.') && naming::promises_check(&callee.text)
        }
        _ => false,
    };
    function.declares(Role::Test)
        || !function.attributes.is_empty()
        || (function.has_closures && function.form == FunctionForm::Body)
        || function.sites.iter().any(|site| checks(&site.action))
}

fn is_used(context: &Context, file: File) -> bool {
    let classes = file.facts.classes.iter().filter(|it| it.outer.is_none());
    let classes = classes.map(|it| it.name.as_str()).filter(|it| naming::suggests_test_support(it));
    let stem = match paths::stem(file.path) {
        "index" | "mod" | "__init__" | "main" => paths::name(paths::folder(file.path)),
        stem => stem,
    };
    usage::is_named_elsewhere(context, file, &Vec::from_iter(classes.chain([stem])))
}
