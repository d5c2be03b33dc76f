//! The claims of a check that expects code to throw.

use goesred_grammars::{Literal, Operator};

use super::matchers::type_arguments;
use super::{Claims, Demand, is_wildcard};
use crate::compare::term::{Head, Part, Step, Term};
use crate::flow::Style;
use crate::vocabulary::COMMON;

impl<'t> Claims<'t> {
    /// Some code throws. One of `arguments` may be that code. The others describe its failure, and so
    /// do those of the later `steps`, as in `.hasMessage("full")`.
    pub(super) fn raising(
        &mut self,
        steps: &[Step<'t>],
        arguments: &[Part<'t>],
        style: Style,
        holds: bool,
    ) {
        let step = &steps[0];
        let (code, described) = code_and_details(arguments, style);
        if !holds {
            return self.add(&code, Demand::Anything, None);
        }
        let mut details: Vec<Term> = described.into_iter().cloned().collect();
        details.extend(steps[1..].iter().flat_map(Step::arguments).map(|part| part.term.clone()));
        details.extend(Some(type_arguments(step)).filter(|types| !types.code.text.is_empty()));
        details.retain(|detail| !fits_any_failure(detail));
        // It is the failure that is checked, and not the call's value.
        let failure = Term::of(Head::Operation(Operator::Other, "throw"), [code], "");
        let details = Term::of(Head::Collection, details, step.whole.code);
        self.add(&failure, Demand::Raises, Some(&details));
    }
}

/// The code that must throw, which is null if it is a block, and the arguments that describe its failure.
fn code_and_details<'a, 't>(
    arguments: &'a [Part<'t>],
    style: Style,
) -> (Term<'t>, Vec<&'a Term<'t>>) {
    let is_closure = |part: &Part| part.term.bare().head == Head::Closure;
    let is_code = |part: &Part| {
        part.label.is_none() && (part.term.bare().head == Head::Call || is_function(&part.term))
    };
    let mut details: Vec<&Term> = arguments.iter().map(|part| &part.term).collect();
    let at = arguments.iter().position(is_closure).or_else(|| arguments.iter().position(is_code));
    let Some(at) = at else { return (Term::constant(Literal::Null), details) };
    let code = details.remove(at).bare();
    // In `assertRaises(Full, book, "Wren")` the rest is what the function is called with.
    if at > 0 && is_function(code) {
        details.truncate(at);
    }
    // The message of the check itself follows the code, or in JUnit 4 comes before the class.
    if style == Style::Function {
        let leads = at == 2 && details[1].literal().is_none() && code.head == Head::Closure;
        let mut position = 0..;
        details.retain(|detail| {
            let is_message =
                position.next().is_some_and(|index| index >= at || index == 0 && leads);
            !(is_message
                && detail.text().is_some()
                && arguments.iter().all(|part| part.label.is_none()))
        });
    }
    let code = if code.head == Head::Closure { &code.parts[0].term } else { code };
    (code.clone(), details)
}

/// Whether a term only names something, and not in the way that a type or a message is named.
fn is_function(term: &Term) -> bool {
    let term = term.bare();
    matches!(term.head, Head::Name(_) | Head::Import { .. } | Head::Member(_))
        && term.name().is_some_and(|name| {
            name.starts_with(|first: char| first.is_lowercase() || first == '_')
                && !COMMON.operands.failure_names.has(&name.to_lowercase())
        })
}

/// A type that catches everything says nothing, and nor does a pattern that matches everything.
fn fits_any_failure(detail: &Term) -> bool {
    let written = detail.bare().code.text;
    if let Some(pattern) = detail.text().or(written.strip_prefix('/')) {
        return pattern.trim_matches(['.', '*', '+', '^', '$', '/']).is_empty();
    }
    if is_wildcard(detail) && detail.bare().head != Head::Call {
        return true;
    }
    let mut words = detail.code.text.split(|letter: char| !letter.is_alphanumeric());
    detail.bare().head != Head::Construct
        && words.any(|word| COMMON.operands.broad_errors.has(word))
}
