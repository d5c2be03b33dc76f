//! What a test's checks expect, as far as it decides which faults they can notice.

use goesred_grammars::Text;

use super::claims::{Claim, Demand};
use super::term::{Head, Term};
use super::{Comparer, Version, accounts, sources};
use crate::model::Provenance;

/// One thing that a live check asks for.
pub struct Expectation {
    /// What kind of thing it is.
    pub kind: Expected,
    /// Where the value that it looks at comes from.
    pub from: Provenance,
    /// The check's code.
    pub code: String,
}

/// What a check wants of its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expected {
    /// That it is empty, lacks something or stays under a limit, as it does if the code does nothing.
    Nothing,
    /// That a call gave no error, as in Go's `if err != nil`.
    NoError,
    /// That it is there, or has some type.
    Something,
    /// A value, a part or an error that the test states.
    Stated,
    /// A value that comes from a call which its own does too, so that one fault may change both.
    Computed,
    /// What it has already: the check compares a value with itself, or any value passes it.
    Anything,
    /// Its matcher is not known.
    Unknown,
}

impl Comparer<'_> {
    /// For each test of `version`, in order. One that is too long to read has none.
    pub fn expectations(&self, version: &Version) -> Vec<Vec<Expectation>> {
        let sources = sources(version, self.vocabulary);
        let mut all: Vec<Vec<Expectation>> = version.tests.iter().map(|_| Vec::new()).collect();
        for (index, account) in accounts(version, &sources) {
            for check in &account.checks {
                let (kind, code) = (expected(&check.claim), check.site.text.to_owned());
                all[index].push(Expectation { kind, from: check.from, code });
            }
        }
        all
    }
}

fn expected(claim: &Claim) -> Expected {
    match (claim.demand, &claim.expected) {
        (Demand::Anything, _) => Expected::Anything,
        (Demand::Unknown, _) => Expected::Unknown,
        (Demand::Equal, None) if is_error(claim.subject.code.text) => Expected::NoError,
        (Demand::Equal, None) | (Demand::Excludes | Demand::Below, _) => Expected::Nothing,
        (Demand::Truthy | Demand::IsType | Demand::Either, _) => Expected::Something,
        (Demand::Equal, Some(value)) if value.value == claim.subject.value => Expected::Anything,
        (Demand::Equal, Some(value)) if is_computed_alike(value, &claim.subject) => {
            Expected::Computed
        }
        _ => Expected::Stated,
    }
}

/// An input that is expected back, or a name such as `Kind::Single`, is as good as stated.
fn is_computed_alike<'t>(expected: &Term<'t>, subject: &Term<'t>) -> bool {
    let callee = |term: &Term| (term.head == Head::Call).then(|| term.name().map(Text::from))?;
    !subject.mentions(expected)
        && expected.any(&mut |call| {
            callee(call)
                .is_some_and(|name| subject.any(&mut |other| callee(other).as_ref() == Some(&name)))
        })
}

fn is_error(name: &str) -> bool {
    name == "err" || name.ends_with("Err")
}
