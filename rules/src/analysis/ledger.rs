//! What a scan read for each file, so that the next one judges only what has changed.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::resolve::{Question, Read, ReadId};

/// It holds no verdict: the caller keeps the reports. It is good for any tree, but only for the
/// build, the vocabulary and the test paths that it was made with.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Ledger {
    pub(super) is_whole: bool,
    pub(super) reads: Vec<Read>,
    /// By the file that the runner is shown.
    pub(super) visits: BTreeMap<String, Visit>,
    /// By the file that declares the tests.
    pub(super) reports: BTreeMap<String, Sources>,
    /// What was read to find the heirs that lie outside a part of a project.
    pub(super) search: Vec<ReadId>,
}

/// One file, shown to its runner.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Visit {
    pub reads: ReadId,
    /// The files that declare the tests that it runs, and itself if it was analysed.
    pub homes: Vec<String>,
    /// The names through which a file outside a part of a project could run its tests.
    pub heritable: Vec<String>,
    /// Why it could not be judged.
    pub fault: Option<String>,
}

/// What one file's report was made from.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Sources {
    /// The visits, by path.
    pub runners: Vec<String>,
    /// What was read besides.
    pub reads: ReadId,
}

/// The files that some judgements rest on.
#[derive(Default)]
pub struct Inputs<'l> {
    /// Those that were read.
    pub read: BTreeSet<&'l str>,
    /// Those that were wanted, but were missing or could not be read.
    pub failed: BTreeSet<&'l str>,
}

impl Ledger {
    /// What the judgements of the files that `is_wanted` accepts rest on.
    pub fn inputs(&self, is_wanted: impl Fn(&str) -> bool) -> Inputs<'_> {
        let own = self.visits.iter().filter(|(path, _)| is_wanted(path));
        let mut pending: Vec<ReadId> = own.map(|(_, visit)| visit.reads).collect();
        for (_, sources) in self.reports.iter().filter(|(path, _)| is_wanted(path)) {
            pending.push(sources.reads);
            pending.extend(sources.runners.iter().map(|runner| self.visits[runner].reads));
        }
        pending.extend(&self.search);

        let (mut inputs, mut is_seen) = (Inputs::default(), vec![false; self.reads.len()]);
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut is_seen[id.index()], true) {
                continue;
            }
            match &self.reads[id.index()] {
                Read::Group(members) => pending.extend(members.iter()),
                Read::One { question: Question::Bytes, about, .. } => _ = inputs.read.insert(about),
                Read::One { question: Question::NoText | Question::NoFacts, about, .. } => {
                    inputs.failed.extend(about.split('\0').next());
                }
                Read::One { inputs, .. } => pending.extend(inputs),
            }
        }
        inputs
    }

    /// Each file that was read but could not be judged, with the reason.
    pub fn faults(&self) -> impl Iterator<Item = (&str, &str)> {
        self.visits.iter().filter_map(|(path, it)| Some((path.as_str(), it.fault.as_deref()?)))
    }
}
