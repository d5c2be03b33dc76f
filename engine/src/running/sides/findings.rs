//! Adds a test that was made green to what the gate has read, as a finding like any other.

use super::Plan;
use super::subjects::Subject;
use super::versions::text;
use crate::documents::catalogue::weakening::MADE_GREEN;
use crate::documents::evidence::{Evidence, File, Finding, Place};
use crate::documents::identity::mentions;
use crate::documents::suppression;
use crate::running::probe::changed::ChangedTest;
use crate::scanning::gate;

pub(super) fn add(plan: &Plan, subject: &Subject, answer: &mut ChangedTest, read: &mut Evidence) {
    let (file, test) = subject.latest([&plan.before, plan.after]);
    let store = if subject.new.is_some() { plan.change.head() } else { plan.change.base() };
    let text = text(store, &file.path).unwrap_or_default();
    let lines: Vec<&str> = text.lines().collect();
    let place = Place::of_line(test.name_line(&lines), &lines, "this test");
    let mut finding =
        MADE_GREEN.finding(format!("`{}` was made green: {}", test.name, answer.detail), place);

    answer.suppressed = match subject.new {
        Some((_, index)) => reason_on_test(file, index, &finding, &lines),
        None => None,
    }
    .or_else(|| reason_in_change(plan, subject, &file.path, &test.name));
    if let Some(reason) = &answer.suppressed {
        finding.suppress(reason);
    }
    // The levels of what was read have been applied already.
    let mut alone = File { findings: vec![finding], tests: Vec::new(), ..file.clone() };
    plan.scanner.config.apply_levels(&mut alone);
    answer.level =
        alone.findings.first().filter(|_| answer.suppressed.is_none()).map(|finding| finding.level);
    gate::entry(&mut read.files, &file.path).findings.append(&mut alone.findings);
}

/// The reason of a comment above the test, or inside it.
fn reason_on_test(file: &File, index: usize, finding: &Finding, lines: &[&str]) -> Option<String> {
    if file.suppressions.is_empty() {
        return None;
    }
    let mut file = file.clone();
    file.tests[index].findings = vec![finding.clone()];
    suppression::apply(&mut file, lines);
    file.tests[index].findings.pop()?.suppressed?.reason
}

/// The reason of a comment that the change adds: one that names the test, or that stands in the
/// file which the test is gone from.
fn reason_in_change(plan: &Plan, subject: &Subject, path: &str, name: &str) -> Option<String> {
    for changed in plan.versions.parts.keys() {
        let [old, new] = [plan.change.base(), plan.change.head()]
            .map(|store| text(store, changed).unwrap_or_default());
        for line in new.lines().filter(|line| line.contains("goesred:") && !old.contains(line)) {
            let Some(reason) = suppression::reason_for(line, MADE_GREEN.id) else { continue };
            if subject.new.is_none() && changed == path || mentions(reason, name).next().is_some() {
                return Some(reason.to_owned());
            }
        }
    }
    None
}
