//! Stage 3: the finding is closed, and nothing else got worse.

use anyhow::Result;

use super::Audit;
use super::patch::Proposal;
use super::record::{Code, Reason};
use crate::documents::evidence::{Assessment, Check, Evidence};
use crate::input::files::{Selection, Store};
use crate::scanning::gate::Comparison;

/// Each compliance check must pass once the patch is applied.
pub(super) fn open_findings(base: &Evidence, candidate: &Evidence) -> Vec<Reason> {
    let reason = |(before, after): (&Check, &Check)| {
        let (id, assessment) = (&after.id, after.assessment);
        match (before.assessment, assessment) {
            (_, Assessment::Pass) => None,
            (Assessment::Pass, _) => Some(Reason::new(
                Code::Regression,
                format!("{id} passed, and is now `{assessment}`"),
            )),
            _ => Some(Reason::new(Code::FindingStillOpen, format!("{id} is still `{assessment}`"))),
        }
    };
    base.checks.iter().zip(&candidate.checks).filter_map(reason).collect()
}

/// What became worse in the files that the base has. The new ones were judged already.
pub(super) fn regressions(
    audit: &Audit,
    candidate: &dyn Store,
    proposal: &Proposal,
) -> Result<Vec<Reason>> {
    let comparison = Comparison {
        scanner: audit.scanner,
        base: audit.base,
        head: candidate,
        changed: &proposal.files.keys().cloned().collect(),
        selection: &Selection::whole(),
        with_digests: false,
    };
    let evidence = audit.options.on_threads(|| comparison.run())??;
    let findings =
        evidence.findings().filter(|(file, _)| proposal.new_paths().all(|it| *it != file.path));
    let reasons = findings.map(|(file, finding)| {
        let message = format!("{} ({})", finding.message, finding.rule);
        Reason::new(Code::Regression, message).at(&file.path, finding.place.line)
    });
    Ok(reasons.collect())
}
