//! Gives each test what a run's reports say of it, and the findings that follow.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use crate::documents::catalogue::runs::{ABOUT_RUNS, NEVER_RAN, SKIPPED_IN_EVERY_RUN};
use crate::documents::evidence::{
    File, Place, Ran, ReportFile, Results, Test, Uncovered, Unmatched, Verdict,
};
use crate::documents::suppression;
use crate::input::files::Packages;
use crate::results::{Matched, Outcome, Report, Sighting, Spelling};

/// The tests that one run of one runner would take: a package, a language, and for a few
/// frameworks the framework.
type Area<'f> = (&'f str, &'f str, &'f str);

/// The paths of `files` and of the result are the project's own.
pub(super) fn apply(
    files: &mut [File],
    packages: &Packages,
    reports: &[Report],
    text: &dyn Fn(&str) -> String,
) -> Results {
    let matched = Matched::of(files, packages, reports);
    let mut results = summary(reports, &matched);
    let answers = answers(files, packages, &matched, &mut results);
    for (file, answers) in files.iter_mut().zip(answers) {
        file.tests.iter_mut().zip(answers).for_each(|(test, ran)| test.ran = ran);
        if file.tests.iter().any(|test| missed_run(test).is_some()) {
            add_findings(file, &text(&file.path));
        }
    }
    results
}

fn summary(reports: &[Report], matched: &Matched) -> Results {
    let file = |report: &Report| ReportFile {
        path: report.path.clone(),
        sha256: report.sha256.clone(),
        cases: report.cases.len(),
    };
    let mut results = Results { files: reports.iter().map(file).collect(), ..Results::default() };
    results.matched_cases = results.cases() - matched.unmatched.len();
    // A matrix of platforms reports each case several times.
    let mut known = FxHashSet::default();
    for (report, case) in &matched.unmatched {
        if known.insert((&case.class, &case.name)) {
            let (name, class) = (case.name.clone(), case.class.to_string());
            results.unmatched.push(Unmatched { name, class, report: report.path.clone() });
        }
    }
    results
}

/// Each test's `ran`. The tests that get none are counted in `results`.
fn answers(
    files: &[File],
    packages: &Packages,
    matched: &Matched,
    results: &mut Results,
) -> Vec<Vec<Option<Ran>>> {
    let mut covered: BTreeSet<Area> = BTreeSet::new();
    for (file, sightings) in files.iter().zip(&matched.files) {
        let seen = areas(file, packages).zip(sightings).filter(|(_, seen)| seen.shows_coverage);
        covered.extend(seen.map(|(area, _)| area));
    }
    let mut uncovered: BTreeMap<(&str, &str), usize> = BTreeMap::new();
    let mut answers = Vec::new();
    for (file, sightings) in files.iter().zip(&matched.files) {
        let mut of_file = Vec::with_capacity(sightings.len());
        for (area, sighting) in areas(file, packages).zip(sightings) {
            let ran = ran(sighting);
            of_file.push(match ran {
                Some(Ran::Absent) if !covered.contains(&area) => {
                    *uncovered.entry((area.0, &file.language)).or_default() += 1;
                    None
                }
                _ => ran,
            });
            results.unsure_tests += usize::from(ran.is_none());
        }
        answers.push(of_file);
    }
    for ((path, language), tests) in uncovered {
        let (path, language) = (path.to_owned(), language.to_owned());
        results.uncovered.push(Uncovered { path, language, tests });
    }
    answers
}

/// The area of each test of a file.
fn areas<'f>(file: &'f File, packages: &Packages) -> impl Iterator<Item = Area<'f>> + use<'f> {
    let (package, family) = (packages.of(&file.path), Spelling::family(&file.language));
    file.tests.chunk_by(|left, right| left.framework == right.framework).flat_map(move |tests| {
        let framework = tests[0].framework.as_str();
        let is_apart = Spelling::of(&file.language, framework).reports_apart;
        std::iter::repeat_n((package, family, if is_apart { framework } else { "" }), tests.len())
    })
}

/// Nothing if a case that may be the test's would change the answer from one that accuses it.
fn ran(sighting: &Sighting) -> Option<Ran> {
    match sighting.outcome() {
        Some(Outcome::Failed | Outcome::Errored) => Some(Ran::Failed),
        Some(Outcome::Passed) => Some(Ran::Passed),
        _ if sighting.is_doubted => None,
        Some(Outcome::Skipped) => Some(Ran::Skipped),
        None => Some(Ran::Absent),
    }
}

/// How a test missed the run, unless its source says that it would.
fn missed_run(test: &Test) -> Option<Ran> {
    let is_expected =
        test.pending || matches!(test.verdict, Verdict::Skipped | Verdict::Uncollected);
    test.ran.filter(|ran| !ran.has_run() && !is_expected)
}

fn add_findings(file: &mut File, text: &str) {
    let lines: Vec<&str> = text.lines().collect();
    for test in &mut file.tests {
        let name =
            if test.name.is_empty() { "this test".to_owned() } else { format!("`{}`", test.name) };
        let (rule, message, label) = match missed_run(test) {
            None => continue,
            Some(Ran::Absent) => {
                (NEVER_RAN, format!("{name} never ran: no report has it"), "in no report")
            }
            Some(_) => (
                SKIPPED_IN_EVERY_RUN,
                format!("{name} was skipped in every report that has it"),
                "always skipped",
            ),
        };
        let place = Place::of_line(test.name_line(&lines), &lines, label);
        let at = test.findings.partition_point(|finding| finding.place.line < place.line);
        test.findings.insert(at, rule.finding(message, place));
    }
    if file.suppressions.iter().any(|comment| ABOUT_RUNS.iter().any(|rule| rule.id == comment.rule))
    {
        suppression::apply_to_runs(file, &lines);
    }
}
