//! All that the comparison knows of one test in one tree.

use std::collections::BTreeSet;

use goesred_grammars::Text;
use rustc_hash::FxHashSet;

use super::claims::Claim;
use super::term::{Code, Term};
use crate::model::{Grounds, Provenance};

#[derive(Clone, Default)]
pub(super) struct Account<'t> {
    pub checks: Vec<Check<'t>>,
    pub guards: Vec<Guard<'t>>,
    /// The rows of the tables that its checks run over.
    pub rows: Vec<Row<'t>>,
    pub doubles: Vec<Double<'t>>,
    /// What says that it must fail.
    pub must_fail: Option<Code<'t>>,
    pub retry: Option<Code<'t>>,
    /// The names of all that it calls outside its own file.
    pub calls: BTreeSet<Text>,
    /// The digests of all the constants in it.
    pub constants: FxHashSet<u64>,
    /// What the branches would claim that do nothing but print.
    pub idle: Vec<Check<'t>>,
}

#[derive(Clone)]
pub(super) struct Check<'t> {
    pub claim: Claim<'t>,
    pub site: Code<'t>,
    /// The call in the test that leads to it, if it is in a helper.
    pub call: Option<Code<'t>>,
    /// The guards that it stands behind, by their index.
    pub guards: Vec<usize>,
    pub from: Provenance,
    /// The words and options by which its matcher overlooks a difference, such as `ignoreCase`.
    pub leniences: BTreeSet<Text>,
    /// Whether the statement before it stored the expected value in the field that it looks at.
    pub is_prearranged: bool,
    /// What the reading of its matcher rests on.
    pub grounds: Grounds,
}

/// A condition without which some checks do not run.
#[derive(Clone)]
pub(super) struct Guard<'t> {
    /// They run if this is true. None stands for "if they pass".
    pub condition: Option<Term<'t>>,
    pub site: Code<'t>,
    /// Whether the test is reported as skipped otherwise.
    pub skips: bool,
    /// On what grounds its condition is false on a CI service, if it is.
    pub off_on_ci: Option<Grounds>,
}

#[derive(Clone)]
pub(super) struct Row<'t> {
    pub term: Term<'t>,
    pub site: Code<'t>,
}

/// A statement that puts a mock in the place of something.
#[derive(Clone)]
pub(super) struct Double<'t> {
    /// The names in what it replaces.
    pub names: BTreeSet<Text>,
    /// The module that it replaces whole.
    pub module: Option<Text>,
    pub site: Code<'t>,
}
