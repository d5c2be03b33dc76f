//! A change that has several parents, as a merge has.

use std::collections::BTreeSet;

use crate::documents::evidence::{Evidence, File, Finding};

/// Keeps the findings that `other`, the same tree judged against another parent, has too. The rest
/// came with that parent.
pub(super) fn keep_shared(evidence: &mut Evidence, other: &Evidence) {
    let key =
        |path: &str, finding: &Finding| (path.to_owned(), finding.rule.clone(), finding.mark().1);
    let shared: BTreeSet<_> = other.findings().map(|(file, it)| key(&file.path, it)).collect();
    for File { path, findings, tests, .. } in &mut evidence.files {
        for findings in tests.iter_mut().map(|test| &mut test.findings).chain([findings]) {
            findings.retain(|finding| shared.contains(&key(path, finding)));
        }
    }
    evidence.files.retain(|file| !file.tests.is_empty() || !file.findings.is_empty());
    evidence.unread.retain(|unread| other.unread.iter().any(|it| it.path == unread.path));
}
