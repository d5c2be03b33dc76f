//! PRC-A-CORE-010: whether a repository has tests that its runner would collect.

mod other_languages;

pub(super) use other_languages::{among as unread_languages, is_other_source, is_other_test};

use goesred_rules::Project;

use super::citation;
use super::session::Judged;
use super::workspace::Workspace;
use crate::documents::evidence::{
    Assessment, Basis, Check, Citation, File, FileClass, Ran, Test, Unread, Verdict,
};
use crate::input::files;
use crate::input::git::SUBMODULE;

/// Raise it when the same tests and scripts would give another result.
const VERSION: u32 = 2;

const MOST_CITED: usize = 5;

/// The `scripts.test` of one `package.json`.
pub(super) struct Script {
    citation: Citation,
    is_real: bool,
}

/// The test scripts of the project's own packages. Those of fixtures and examples are not its own.
pub(super) fn scripts(paths: &[String], workspace: &Workspace) -> Vec<Script> {
    let is_own = |path: &&String| {
        let (folder, name) = files::split(path);
        let is_sample = |it| matches!(it, "example" | "examples" | "fixtures" | "templates");
        name == "package.json"
            && !goesred_rules::is_fixture(path)
            && !folder.split('/').any(is_sample)
    };
    let scripts = paths.iter().filter(is_own).filter_map(|path| {
        let text = workspace.text(path)?;
        let (script, is_real) = goesred_rules::test_script(&text)?;
        let line = script_line(&text);
        let detail =
            format!("`scripts.test` is {}`{script}`", if is_real { "" } else { "a placeholder: " });
        Some(Script {
            citation: Citation { path: workspace.scan.selection.report(path), line, detail },
            is_real,
        })
    });
    scripts.collect()
}

/// The line of `scripts.test` in the text of a `package.json`.
pub(crate) fn script_line(text: &str) -> u32 {
    let section = text.find("\"scripts\"").unwrap_or_default();
    let key = section + text[section..].find("\"test\"").unwrap_or_default();
    text[..key].matches('\n').count() as u32 + 1
}

fn is_declaration(test: &Test) -> bool {
    test.verdict <= Verdict::Placeholder && !test.pending
}

pub(super) fn is_unrecognised(file: &File) -> bool {
    file.findings.iter().any(|it| it.rule == "unrecognised-tests")
}

fn is_seen_checking(test: &Test) -> bool {
    test.verdict == Verdict::Checked && test.basis != Some(Basis::Assumed)
}

fn has_run(test: &Test) -> bool {
    test.ran.is_some_and(Ran::has_run)
}

fn citation(file: &File, test: &Test, has_reports: bool) -> Citation {
    let ran = match test.ran {
        Some(Ran::Absent) => ", and which never ran".to_owned(),
        Some(Ran::Skipped) => ", and which the run skipped".to_owned(),
        Some(ran) => format!(", and which ran and {ran}"),
        None if has_reports => ", and which no report covers".to_owned(),
        None => String::new(),
    };
    let detail = format!("declares `{}`, whose verdict is `{}`{ran}", test.name, test.verdict);
    Citation { path: file.path.clone(), line: test.line, detail }
}

pub(super) fn assess(
    files: &[File],
    scripts: &[Script],
    unread: &[Unread],
    paths: &[String],
    has_code: bool,
    judged: &Judged,
) -> Check {
    let best_of_each = files.iter().filter(|file| file.conventional).filter_map(|file| {
        let rank = citation::rank(file, judged);
        let best = file.tests.iter().filter(|it| is_declaration(it)).min_by_key(|it| rank(it))?;
        Some((rank(best), file, best))
    });
    let mut declarations: Vec<_> = best_of_each.collect();
    declarations.sort_by(|left, right| left.0.cmp(&right.0));
    if declarations.first().is_some_and(|(_, _, best)| has_run(best)) {
        declarations.retain(|(_, _, test)| has_run(test));
    }
    let has_reports = !judged.workspace.scan.reports.is_empty();
    let cited = declarations.iter().map(|(_, file, test)| citation(file, test, has_reports));
    let real_scripts = scripts.iter().filter(|it| it.is_real).map(|it| it.citation.clone());
    let evidence: Vec<Citation> =
        cited.take(MOST_CITED).chain(real_scripts.take(MOST_CITED)).collect();

    let passes = !evidence.is_empty();
    let is_enough = |test: &Test| is_seen_checking(test) && (!has_reports || has_run(test));
    let passes_strictly = passes && files.iter().flat_map(|file| &file.tests).any(is_enough);
    let mut unread_tests =
        if passes_strictly { Vec::new() } else { other_languages::citations(paths) };
    for citation in &mut unread_tests {
        citation.path = judged.workspace.scan.selection.report(&citation.path);
    }
    let may_have_unseen_tests = || {
        unread.iter().any(|it| it.may_hold_tests || it.reason == SUBMODULE)
            || files.iter().any(is_unrecognised)
            || !unread_tests.is_empty()
    };
    let assessment = |passes| match passes {
        true => Assessment::Pass,
        false if may_have_unseen_tests() => Assessment::Unknown,
        false if has_code => Assessment::Fail,
        false => Assessment::NotApplicable,
    };
    let placeholders = scripts.iter().filter(|it| !it.is_real).map(|it| it.citation.clone());
    let rejected = files.iter().map(rejection).chain(placeholders).filter(|_| !passes_strictly);
    Check {
        id: "PRC-A-CORE-010".to_owned(),
        version: VERSION,
        assessment: assessment(passes),
        strict_assessment: assessment(passes_strictly),
        evidence,
        rejected: rejected.chain(unread_tests.iter().cloned()).collect(),
    }
}

/// Why a file does not satisfy the check, or does so only when the check is not strict.
fn rejection(file: &File) -> Citation {
    let best = file.tests.iter().min_by_key(|test| test.verdict);
    let first_finding = best.map_or(&file.findings, |test| &test.findings).first();
    let detail = match (best.map(|test| test.verdict), first_finding) {
        (_, Some(finding)) if file.class == FileClass::Malformed => finding.message.clone(),
        (None, Some(finding)) if is_unrecognised(file) => finding.message.clone(),
        (None, _) => "it declares no test".to_owned(),
        (Some(Verdict::Uncollected), Some(finding)) => finding.message.clone(),
        _ if !file.tests.iter().any(is_declaration) => {
            "every test in it is skipped or pending".to_owned()
        }
        _ if !file.conventional => "it is not on a conventional test path".to_owned(),
        _ if file.tests.iter().any(is_seen_checking) => {
            "no report shows that a checked test of it ran".to_owned()
        }
        (Some(Verdict::Checked), _) => "its checks are only assumed".to_owned(),
        _ => "none of its tests can fail".to_owned(),
    };
    let line = best.map(|test| test.line).or(first_finding.map(|it| it.place.line)).unwrap_or(1);
    Citation { path: file.path.clone(), line, detail }
}
