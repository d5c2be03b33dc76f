//! What a scan notices about the project's settings. None of it is evidence.

use std::mem::ManuallyDrop;

use goesred_rules::Project;

use super::session::Judged;
use super::{Scan, Session};
use crate::documents::config;
use crate::documents::evidence::{Evidence, SuppressedBy};
use crate::input::files;

#[derive(Default)]
pub(crate) struct Remarks {
    /// Each `goesred.toml` below the project's root, which does not apply to this scan.
    pub nested_configurations: Vec<String>,
    /// How many of the findings that the baseline lists for the scanned files are gone.
    pub stale_findings: usize,
}

impl Scan<'_> {
    /// As [`Scan::run`], for a command that ends after this one scan. Its memory is left for the
    /// system to take back, which is much faster than freeing it piece by piece.
    pub fn run_with_remarks(&self) -> (Evidence, Remarks) {
        let session = ManuallyDrop::new(Session::open(self));
        let judged = ManuallyDrop::new(session.judge(self));
        let evidence = self.evidence(&judged, None);
        let remarks = Remarks {
            nested_configurations: self.nested_configurations(&judged),
            stale_findings: self.stale_findings(&evidence),
        };
        ManuallyDrop::new(judged.session()).save(self);
        (evidence, remarks)
    }

    fn nested_configurations(&self, judged: &Judged) -> Vec<String> {
        let inside = judged.wanted.iter().filter(|path| files::split(path).1 == config::FILE);
        let mut found: Vec<String> = inside.cloned().collect();
        for target in &self.selection.targets {
            let above = target.match_indices('/').map(|(end, _)| &target[..end]);
            let candidates = above.map(|folder| files::join(folder, config::FILE));
            found.extend(candidates.filter(|path| judged.workspace.has_file(path)));
        }
        found.retain(|path| path != config::FILE && !goesred_rules::is_fixture(path));
        found.sort_unstable();
        found.dedup();
        found
    }

    fn stale_findings(&self, evidence: &Evidence) -> usize {
        let Some(baseline) = self.config.baseline.as_ref() else { return 0 };
        // An unread file may still have its findings.
        if evidence.unread.iter().any(|file| file.may_hold_tests) {
            return 0;
        }
        let targets = &self.selection.targets;
        let listed = baseline
            .count_findings_in(|path| targets.iter().any(|target| files::is_within(path, target)));
        let suppressions = evidence.findings().filter_map(|(_, found)| found.suppressed.as_ref());
        listed.saturating_sub(suppressions.filter(|one| one.by == SuppressedBy::Baseline).count())
    }
}
