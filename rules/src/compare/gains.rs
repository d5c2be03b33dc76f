//! What a change added to any test, so that a check or a row which only moved is not missed.

use goesred_grammars::Text;
use rustc_hash::FxHashSet;

use super::account::{Account, Check};
use super::claims::{Claim, Demand, Key};
use super::term::Term;

#[derive(Default)]
pub(super) struct Gains {
    claims: FxHashSet<Key>,
    /// The same claims, with only the last name of each subject.
    by_name: FxHashSet<(Option<Text>, Demand, Option<u64>)>,
    /// The outlines of the subjects that are checked over a table.
    tabled: FxHashSet<u64>,
    /// The rows of all tables, and their constants.
    rows: FxHashSet<u64>,
    constants: FxHashSet<u64>,
}

impl Gains {
    /// Adds what a test has that its earlier self, if there is one, lacks.
    pub fn add(&mut self, was: Option<&Account>, is: &Account) {
        let old_checks = was.iter().flat_map(|account| &account.checks);
        let known: FxHashSet<Key> = old_checks.map(|check| check.claim.key()).collect();
        for Check { claim, .. } in &is.checks {
            if known.contains(&claim.key()) {
                continue;
            }
            self.claims.insert(claim.key());
            self.by_name.insert(key_by_name(claim));
            if claim.expects_a_cell() {
                self.tabled.insert(claim.subject.outline);
            }
        }
        let old_rows = was.iter().flat_map(|account| &account.rows);
        let known: FxHashSet<u64> = old_rows.map(|row| row.term.value).collect();
        for row in is.rows.iter().filter(|row| !known.contains(&row.term.value)) {
            self.rows.insert(row.term.value);
            self.constants.extend(row.term.constants());
        }
    }

    /// Whether some test now makes this claim, by itself or as a row of a table.
    pub fn has(&self, claim: &Claim) -> bool {
        if self.claims.contains(&claim.key()) {
            return true;
        }
        let mut constants = claim.expected.iter().flat_map(Term::constants);
        !claim.expects_a_cell()
            && self.tabled.contains(&claim.subject.outline)
            && constants.all(|constant| self.constants.contains(&constant))
    }

    pub fn has_row(&self, row: &Term) -> bool {
        self.rows.contains(&row.value)
    }

    /// Whether a test that is gone lives on in others: as rows, in parts, or in another framework.
    pub fn has_all_of(&self, gone: &Account) -> bool {
        let is_kept = |check: &Check| {
            self.has(&check.claim) || self.by_name.contains(&key_by_name(&check.claim))
        };
        !gone.checks.is_empty() && gone.checks.iter().all(is_kept)
    }
}

fn key_by_name(claim: &Claim) -> (Option<Text>, Demand, Option<u64>) {
    (claim.subject_name(), claim.demand, claim.expected.as_ref().map(|expected| expected.value))
}
