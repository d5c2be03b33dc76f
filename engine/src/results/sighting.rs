//! What a run's reports show of each declared test.

use super::matcher::Matcher;
use super::{Case, Outcome, Report};
use crate::documents::evidence::File;
use crate::input::files::Packages;

/// Reports, set beside the tests of a scan.
pub(crate) struct Matched<'r> {
    /// For each file, a sighting of each of its tests.
    pub files: Vec<Vec<Sighting<'r>>>,
    /// The cases that belong to no test that was found.
    pub unmatched: Vec<(&'r Report, &'r Case)>,
}

#[derive(Clone, Default)]
pub(crate) struct Sighting<'r> {
    /// The cases that are its own: its rows, subtests and tries, in every report.
    pub cases: Vec<&'r Case>,
    /// The worst case that speaks for it among others: its class was skipped as a whole, its
    /// subtest ran, or it cannot be told from a namesake that ended alike.
    pub shared: Option<&'r Case>,
    /// A case that says that its file or class failed before any test of it could run.
    pub broken: Option<&'r Case>,
    /// Whether some case may be its own, though that is not sure.
    pub is_doubted: bool,
    /// Whether it is sure that a runner was started on its package.
    pub shows_coverage: bool,
}

impl<'r> Matched<'r> {
    /// The paths of `files` start from the project's root.
    pub fn of(files: &[File], packages: &Packages, reports: &'r [Report]) -> Matched<'r> {
        Matcher::new(files, packages).run(reports)
    }
}

/// For each test of one file, the positions of the cases that are surely its own.
pub(crate) fn positions_by_test(file: &File, cases: Vec<Case>) -> Vec<Vec<usize>> {
    let reports = [Report { cases, ..Report::default() }];
    let matched = Matched::of(std::slice::from_ref(file), &Packages::default(), &reports);
    let position = |case: &&Case| reports[0].cases.element_offset(case);
    matched.files[0].iter().map(|seen| seen.cases.iter().filter_map(position).collect()).collect()
}

impl<'r> Sighting<'r> {
    /// The case that decides its outcome. There is none if no report surely has the test.
    pub fn worst(&self) -> Option<&'r Case> {
        self.cases.iter().copied().chain(self.shared).max_by_key(|case| case.outcome)
    }

    pub fn outcome(&self) -> Option<Outcome> {
        self.worst().map(|case| case.outcome)
    }

    pub(super) fn share(&mut self, case: &'r Case) {
        if self.shared.is_none_or(|earlier| earlier.outcome < case.outcome) {
            self.shared = Some(case);
        }
    }
}
