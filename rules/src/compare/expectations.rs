//! What a test's checks expect, as far as it decides which faults they can notice.

use super::claims::{Claim, Demand};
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
    /// A value that is computed.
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
        (Demand::Equal, Some(value)) if !value.is_data() => Expected::Computed,
        _ => Expected::Stated,
    }
}

fn is_error(name: &str) -> bool {
    name == "err" || name.ends_with("Err")
}
