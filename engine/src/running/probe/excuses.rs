//! The `goesred: allow` comments that speak of the probe's findings.

use std::path::Path;

use super::{Report, TestResult, findings};
use crate::Evidence;
use crate::documents::evidence::Place;
use crate::documents::suppression;
use crate::input::files;

/// On a line of production code or above it, this rule takes away the line's mutants.
const SURVIVED: &str = "survived";

/// Whether a comment says that this line, which is counted from 1, needs no test.
pub(super) fn covers_line(lines: &[&str], line: u32) -> bool {
    let at = |line: u32| line.checked_sub(1).and_then(|index| lines.get(index as usize));
    let above = at(line - 1).filter(|text| text.trim_start().starts_with(['#', '/']));
    at(line)
        .into_iter()
        .chain(above)
        .any(|text| text.contains("goesred:") && suppression::reason_for(text, SURVIVED).is_some())
}

/// Gives each test of the project at `root` the reason for which a comment allows its result.
pub(crate) fn apply(report: &mut Report, evidence: &Evidence, root: &Path) {
    for probed in report.tests.iter_mut().filter(|test| test.result != TestResult::GoesRed) {
        let is_own = |file: &&crate::evidence::File| {
            file.path == probed.path && !file.suppressions.is_empty()
        };
        let Some(mut file) = evidence.files.iter().find(is_own).cloned() else { continue };
        let Some(index) = file.tests.iter().position(|test| test.line == probed.line) else {
            continue;
        };
        let place = Place { line: probed.line, end_line: probed.line, ..Place::default() };
        file.tests[index].findings = vec![findings::of_result(probed.result, place)];
        let bytes = std::fs::read(root.join(&file.path)).unwrap_or_default();
        suppression::apply(&mut file, &files::decode(&bytes).lines().collect::<Vec<_>>());
        probed.suppressed =
            file.tests[index].findings[0].suppressed.take().and_then(|comment| comment.reason);
    }
}
