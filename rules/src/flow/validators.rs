//! Functions of the product that only throw or return, going by how a file's tests use them.

use rustc_hash::FxHashSet;

use crate::guesses::Guesses;
use crate::model::{Action, FunctionFacts, Site, Usage};

fn call(site: &Site) -> Option<(&str, Usage)> {
    match &site.action {
        Action::Call { callee, usage, .. } if *usage != Usage::Passed => {
            Some((callee.name(), *usage))
        }
        _ => None,
    }
}

/// The names that some test expects to throw, and whose result or effect no test looks at.
fn validators(functions: &[FunctionFacts]) -> FxHashSet<&str> {
    let (mut throwing, mut looked_at) = (FxHashSet::default(), FxHashSet::default());
    for sites in functions.iter().map(|function| &function.sites) {
        let expects_exception = sites.iter().any(|site| site.expects_exception);
        let checks_an_effect = !expects_exception && sites.iter().any(Site::is_check);
        for site in sites {
            let Some((name, usage)) = call(site) else { continue };
            if site.expects_exception {
                throwing.insert(name);
            } else if checks_an_effect || matches!(usage, Usage::Read | Usage::Kept) {
                looked_at.insert(name);
            }
        }
    }
    &throwing - &looked_at
}

/// Marks the functions that have no check, and end by giving a validator something to accept.
pub(super) fn settle(functions: &mut [FunctionFacts], guesses: Guesses) {
    if !functions.iter().flat_map(|it| &it.sites).any(|site| site.expects_exception) {
        return;
    }
    let validators = validators(functions);
    let mark = |function: &FunctionFacts| {
        let (last, _) = function.sites.iter().rev().find_map(call)?;
        if !validators.contains(last) || function.sites.iter().any(Site::is_check) {
            return None;
        }
        guesses.leaves_it_to_a_validator(&function.name, last)
    };
    let marks: Vec<_> = functions.iter().map(mark).collect();
    for (function, mark) in functions.iter_mut().zip(marks) {
        function.smoke = function.smoke.or(mark);
    }
}
