//! Matches the titles that a runner printed with the tests that the scan found.

use crate::documents::evidence::{File, Test};
use crate::running::toolchain::Case;

/// The cases of each of the file's tests. A case goes to one test at most.
pub(super) fn identify<'a>(
    file: &File,
    ran: impl Iterator<Item = (&'a Case, &'a Vec<String>)>,
) -> Vec<Vec<Case>> {
    let mut cases = vec![Vec::new(); file.tests.len()];
    for (case, titles) in ran {
        let fits: Vec<_> = file.tests.iter().map(|test| fit(test, titles)).collect();
        let best = fits.iter().flatten().max();
        let equals: Vec<usize> =
            (0..fits.len()).filter(|it| best.is_some() && fits[*it].as_ref() == best).collect();
        // Tests of one title run in the order in which they are written.
        if let Some(index) = equals.get(case.repeat).or(equals.last()) {
            cases[*index].push(case.clone());
        }
    }
    cases
}

/// How well a test fits these titles, if it does. More is better.
fn fit(test: &Test, titles: &[String]) -> Option<(usize, bool, usize)> {
    let (title, suites) = titles.split_last()?;
    let own = if test.dynamic {
        literal_fit(&test.name, title)?
    } else {
        (test.name == *title).then_some(title.len() + 1)?
    };
    let shared = test
        .suites
        .iter()
        .filter(|it| suites.iter().any(|suite| literal_fit(it, suite).is_some()))
        .count();
    Some((shared, test.suites == suites, own))
}

/// How much of a template is literal text, if all of that text stands in `title`, in order.
fn literal_fit(template: &str, title: &str) -> Option<usize> {
    let (mut rest, mut length) = (title, 0);
    for (index, piece) in template.trim_matches('`').split(['%', '$']).enumerate() {
        let literal = match piece.strip_prefix('{') {
            _ if index == 0 => piece,
            Some(placeholder) => placeholder.split_once('}').unwrap_or_default().1,
            None => piece.trim_start_matches(|it: char| {
                it.is_alphanumeric() || matches!(it, '_' | '.' | '#')
            }),
        };
        rest = rest.split_once(literal)?.1;
        length += literal.len();
    }
    Some(length)
}
