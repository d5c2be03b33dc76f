//! What a change did outside its tests: to the commands that run them, to their snapshots, and to
//! the product.

use goesred_grammars::Language;
use goesred_rules::{is_configuration, is_fixture};

use super::{Comparison, entry, runs, snapshots, tampering, text};
use crate::documents::catalogue::NEW_SUPPRESSION;
use crate::documents::evidence::{Evidence, File, Finding, Place};
use crate::documents::suppression;
use crate::input::files::{self, Store};

/// Whether a change to a file at this path can have a finding.
pub(crate) fn bears_on_tests(path: &str) -> bool {
    Language::of_path(path).is_some()
        || is_configuration(files::split(path).1)
        || snapshots::are_in(path)
        || runs::are_in(path)
}

/// Adds the findings to `after`, and gives the production files that the change edits. `inputs` are
/// the changed files that a scan reads. Of those in `product`, some may differ only in their tests.
pub(super) fn compare(
    comparison: &Comparison,
    inputs: &[String],
    product: &[&String],
    before: &Evidence,
    after: &mut Evidence,
) -> Vec<String> {
    let Comparison { base, head, scanner, changed, .. } = comparison;
    let is_own = |path: &&String| !scanner.config.excludes(path) && !is_foreign(path);
    let differs = |path: &&String| comparison.differs(path).unwrap_or(false);

    let holders = changed.iter().filter(is_own).filter(|it| !is_fixture(it) && runs::are_in(it));
    let mut findings =
        runs::compare(comparison, &holders.filter(differs).collect::<Vec<_>>(), after);

    for path in changed.iter().filter(is_own).filter(|it| snapshots::are_in(it)) {
        let finding = snapshots::compare(&text(*base, path), &text(*head, path));
        findings.extend(finding.map(|finding| (path.clone(), finding)));
    }

    let is_source = |path: &&String| Language::of_path(path).is_some() && !is_fixture(path);
    let sources: Vec<&String> = inputs.iter().filter(is_own).filter(is_source).collect();
    findings.extend(tampering::compare(comparison, &sources, product, [before, after]));

    let product = product.iter().copied().filter(is_own).map(|path| {
        (path.as_str(), without_tests(*base, path, before), without_tests(*head, path, after))
    });
    let code = |text: &str| crate::documents::identity::squeezed(text);
    let product: Vec<_> = product.filter(|(_, old, new)| code(old) != code(new)).collect();

    for (path, finding) in findings {
        add(comparison, entry(&mut after.files, &path), finding);
    }
    product.into_iter().map(|(path, ..)| path.to_owned()).collect()
}

/// A scan passes over hidden folders, but CI is defined in them.
fn is_foreign(path: &str) -> bool {
    path.split('/').any(files::has_dependency_name)
}

/// A file's text, with the lines of its tests blank.
fn without_tests(store: &dyn Store, path: &str, evidence: &Evidence) -> String {
    let text = text(store, path);
    let Some(file) = evidence.files.iter().find(|it| it.path == path) else { return text };
    let mut lines: Vec<&str> = text.lines().collect();
    for test in &file.tests {
        lines.get_mut(test.line as usize - 1..test.end_line as usize).unwrap_or_default().fill("");
    }
    lines.join("\n")
}

/// Adds a finding to a file that no scan reads comments in. One on its line, or on the line above,
/// suppresses it.
pub(super) fn add(comparison: &Comparison, file: &mut File, mut finding: Finding) {
    let (before, after) = (text(comparison.base, &file.path), text(comparison.head, &file.path));
    let is_listed = |file: &File, line| file.suppressions.iter().any(|it| it.place.line == line);
    let lines: Vec<&str> = after.lines().collect();
    let own = finding.place.line;
    for number in [own, own.saturating_sub(1).max(1)] {
        let line = lines.get(number as usize - 1).copied().unwrap_or_default();
        let Some(reason) = suppression::reason_for(line, &finding.rule) else { continue };
        if !before.contains(line) && !is_listed(file, number) {
            let message = format!("this change suppresses `{}`: {reason}", finding.rule);
            let listed =
                NEW_SUPPRESSION.finding(message, Place::of_line(number, &lines, "this comment"));
            file.findings.push(Finding { difference: finding.difference.clone(), ..listed });
        }
        finding.suppress(reason);
        break;
    }
    file.findings.push(finding);
}
