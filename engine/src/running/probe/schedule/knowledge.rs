//! What a schedule knows of each mutant and each test.

use std::collections::{BTreeMap, BTreeSet};

use fixedbitset::FixedBitSet;
use goesred_grammars::mutation::{Operator, Placement};
use serde::{Deserialize, Serialize};

use super::{Site, TestId};
use crate::running::probe::document::Reason;
use crate::running::toolchain::{Start, Status};

#[derive(Debug)]
pub(in crate::running::probe) struct Fault {
    /// Mutants with one scope are neighbours.
    pub scope: usize,
    pub operator: Operator,
    pub placement: Placement,
    pub nearness: Nearness,
    /// The warmest start that is early enough for its switch.
    pub start: Start,
}

/// How near a mutant is to the change that is being probed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::running::probe) enum Nearness {
    ChangedLine,
    ChangedFunction,
    Elsewhere,
}

/// The sites that bear on a test.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(in crate::running::probe) struct Reach {
    /// Those that ran during the test.
    pub own: FixedBitSet,
    /// Those, and whatever else may change its result: constants, imports and shared fixtures.
    pub all: FixedBitSet,
    /// Those of `all` that it must meet before it is said to stay green.
    pub needed: FixedBitSet,
    /// `all`, and the rest of their functions.
    pub near: FixedBitSet,
    pub calls_functions: bool,
    /// Whether the trace could not follow the test.
    pub is_guess: bool,
    /// Whether some of its code runs where no switch can be set.
    pub needs_rewrite: bool,
    /// The index of a file with no outline that it may depend on.
    pub unmutated: Option<usize>,
    /// What the confinement kept it from doing when it ran alone.
    pub refusal: Option<String>,
}

#[derive(Default)]
pub(in crate::running::probe) struct Standing {
    /// The same for the tests of one file.
    pub file: usize,
    /// How many cases its runner makes of it. With none, it does not pass on the unchanged code.
    pub cases: usize,
    /// Whether a run costs so little to start that several small ones beat a large one.
    pub is_quick_to_start: bool,
    /// Whether it only helps to kill mutants, and so needs no proof.
    pub is_bystander: bool,
    /// Whether it takes so much longer than most that it waits until the others are done.
    pub is_slow: bool,
    /// Whether the scan found no live check in it.
    pub is_suspect: bool,
    /// Whether it is so likely to pass that it may meet many coarse mutants in one run.
    pub takes_many_at_once: bool,
    pub reach: Reach,
    pub is_traced_alone: bool,
    pub runs_alone: bool,
    /// Whether it has been given seconds on a mutant that seemed to hang it.
    pub had_patience: bool,
    /// The mutant on which one of its checks failed twice, and the run that must pass without it.
    pub proof: Option<(Site, Control)>,
    /// Why its results earn nothing, with what the runner said.
    pub discredit: Option<(Reason, String)>,
}

/// A run with no mutant.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::running::probe) struct Control {
    pub tests: Vec<TestId>,
    pub start: Start,
}

/// How one test ended in one run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::running::probe) struct Ending {
    pub status: Status,
    pub detail: String,
}

pub(in crate::running::probe) type Results = BTreeMap<TestId, Ending>;

/// What running tests on one mutant gave.
#[derive(Default)]
pub(in crate::running::probe) struct Trial {
    pub is_unviable: bool,
    pub results: Results,
    /// Whether a hang ended a run before all its tests had results.
    pub has_hung: bool,
    /// The files in which some test hung, where the runner did not say which.
    pub hung_files: BTreeSet<usize>,
    /// The tests whose start has been tried.
    pub glanced: BTreeSet<TestId>,
}

impl Standing {
    pub fn is_trusted(&self) -> bool {
        self.cases > 0 && self.discredit.is_none()
    }

    pub fn is_open(&self) -> bool {
        self.is_trusted() && !self.is_bystander && self.proof.is_none()
    }

    /// Adds what the test reached when it ran alone.
    pub fn widen(&mut self, mut reach: Reach) {
        reach.own.union_with(&self.reach.own);
        reach.all.union_with(&self.reach.all);
        reach.needed.union_with(&self.reach.needed);
        reach.near.union_with(&self.reach.near);
        reach.calls_functions |= self.reach.calls_functions;
        reach.unmutated = reach.unmutated.or(self.reach.unmutated);
        (self.reach, self.is_traced_alone) = (reach, true);
    }

    /// Discredits it, unless this is a pass. It passed on the same code before.
    pub fn doubt(&mut self, ending: Option<&Ending>) {
        let discredit = match ending {
            Some(Ending { status: Status::Passed, .. }) => return,
            Some(ending) if ending.is_red() => (Reason::Flaky, ending.detail.clone()),
            _ => (Reason::NotCollected, "it did not run when it was asked for by name".to_owned()),
        };
        self.discredit.get_or_insert(discredit);
    }
}

impl Ending {
    pub fn missing() -> Ending {
        Ending { status: Status::Missing, detail: String::new() }
    }

    pub fn is_red(&self) -> bool {
        self.status > Status::Missing
    }
}

impl Trial {
    pub(super) fn of(fault: &Fault) -> Trial {
        Trial { is_unviable: fault.placement == Placement::Nowhere, ..Trial::default() }
    }
}
