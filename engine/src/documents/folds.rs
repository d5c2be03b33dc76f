//! Shows a whole file or folder that missed a run as one finding. The evidence keeps one a test.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::documents::catalogue::runs::{NEVER_RAN, SKIPPED_IN_EVERY_RUN};
use crate::documents::evidence::{Evidence, File, Finding, Ran};
use crate::input::files;
use crate::phrases::counted;

/// What is shown in place of each finding that is folded: the first of a fold speaks for it all.
#[derive(Default)]
pub(crate) struct Folds(FxHashMap<*const Finding, Option<Finding>>);

impl Folds {
    /// `prefix` leads from the working folder to the paths.
    pub fn of(evidence: &Evidence, prefix: &str) -> Folds {
        let mut folds = Folds::default();
        if evidence.results.is_some() {
            folds.add(evidence, prefix, Ran::Absent);
            folds.add(evidence, prefix, Ran::Skipped);
        }
        folds
    }

    /// Nothing for a finding that another one stands for.
    pub fn shown<'f>(&'f self, finding: &'f Finding) -> Option<&'f Finding> {
        self.0.get(&std::ptr::from_ref(finding)).map_or(Some(finding), Option::as_ref)
    }

    fn add(&mut self, evidence: &Evidence, prefix: &str, missed: Ran) {
        let (rule, what) = match missed {
            Ran::Absent => (NEVER_RAN.id, "never ran: no report has them"),
            _ => (SKIPPED_IN_EVERY_RUN.id, "were skipped in every report that has them"),
        };
        // A skipped test shows that a runner was started on its file, and an absent one does not.
        let breaks_fold = |ran: Ran| ran.has_run() || (missed, ran) == (Ran::Absent, Ran::Skipped);
        let mut reached: FxHashSet<&str> = FxHashSet::default();
        for file in &evidence.files {
            if file.tests.iter().any(|test| test.ran.is_some_and(breaks_fold)) {
                reached.extend(path_and_folders(&file.path));
            }
        }
        let mut by_top: BTreeMap<&str, Vec<(&File, Vec<&Finding>)>> = BTreeMap::new();
        for file in &evidence.files {
            let findings = file.tests.iter().flat_map(|test| &test.findings);
            let findings: Vec<_> = findings
                .filter(|finding| finding.rule == rule && finding.suppressed.is_none())
                .collect();
            let top =
                path_and_folders(&file.path).take_while(|path| !reached.contains(path)).last();
            if let Some(top) = top.filter(|_| !findings.is_empty()) {
                by_top.entry(top).or_default().push((file, findings));
            }
        }
        for members in by_top.into_values() {
            let findings: Vec<&Finding> =
                members.iter().flat_map(|(_, findings)| findings).copied().collect();
            let [first, _, ..] = findings[..] else { continue };
            let holds_all = |folder: &&str| {
                members.iter().all(|(file, _)| files::is_within(&file.path, folder))
            };
            let folder = path_and_folders(&members[0].0.path).find(holds_all).unwrap_or_default();
            let scope = match (members.len(), format!("{prefix}{folder}")) {
                (1, _) => "of this file".to_owned(),
                (count, folder) if folder.is_empty() => format!("in {count} files"),
                (count, folder) => {
                    format!("in {count} files under `{}/`", folder.trim_end_matches('/'))
                }
            };
            let message = format!("{} {scope} {what}", counted(findings.len(), "test"));
            self.0.extend(findings.iter().map(|finding| (std::ptr::from_ref(*finding), None)));
            let mut fold = Finding { message, ..first.clone() };
            fold.place.label = "the first of them".to_owned();
            self.0.insert(first, Some(fold));
        }
    }
}

/// The path, and then each folder above it.
fn path_and_folders(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| files::split(path).0))
}
