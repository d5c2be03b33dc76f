//! Which test is the best one to cite for a pass.

use std::cmp::Reverse;

use super::session::Judged;
use crate::documents::evidence::{Basis, File, Ran, Test, Verdict};
use crate::documents::inventory::resolve;

/// The lower, the better: a test that ran, with a check that can be seen, in a file that a plain build and
/// a plain run include, with nothing against it, in the file that has most such tests.
pub(super) fn rank(file: &File, judged: &Judged) -> impl Fn(&Test) -> Rank + use<> {
    let path = resolve(&judged.workspace.scan.selection.base, &file.path).unwrap_or_default();
    let needs_option = judged.needs_build_option(&path);
    let is_aside = path.rsplit('/').skip(1).any(is_aside);
    let checked = file.tests.iter().filter(|it| it.verdict == Verdict::Checked).count();
    move |test| Rank {
        has_not_run: !test.ran.is_some_and(Ran::has_run),
        is_unseen: test.verdict != Verdict::Checked || test.basis == Some(Basis::Assumed),
        verdict: test.verdict,
        needs_option,
        is_aside,
        has_findings: !test.findings.is_empty(),
        is_indirect: test.basis != Some(Basis::Direct),
        checked: Reverse(checked),
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    has_not_run: bool,
    is_unseen: bool,
    verdict: Verdict,
    needs_option: bool,
    is_aside: bool,
    has_findings: bool,
    is_indirect: bool,
    checked: Reverse<usize>,
}

/// Whether a folder is named like one that a project's own test command tends to leave out.
fn is_aside(name: &str) -> bool {
    const NAMES: &str = "example sample demo doc template bench benchmark fuzz contrib script tool \
                         e2e integration legacy archive external dep";
    let name = name.trim_start_matches('_').to_lowercase();
    NAMES.split(' ').any(|it| it == name.trim_end_matches('s'))
}
