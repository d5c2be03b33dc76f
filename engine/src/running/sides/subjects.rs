//! The tests that a change added, removed or affected, each in its two forms.

use std::collections::BTreeSet;

use super::versions::text;
use crate::documents::evidence::{Evidence, File, Test};
use crate::documents::identity::{self, Identity};
use crate::input::files::Store;
use crate::running::probe::changed::Form;
use crate::scanning::gate::Change;

/// The index of a file in a scan, and of a test in that file.
pub(super) type Position = (usize, usize);

/// It has at least one form.
pub(super) struct Subject {
    pub old: Option<Position>,
    pub new: Option<Position>,
    pub form: Form,
}

/// The scan of the base, and of today's tree.
pub(super) type Scans<'e> = [&'e Evidence; 2];

impl Subject {
    pub fn was<'e>(&self, scans: Scans<'e>) -> Option<(&'e File, &'e Test)> {
        self.old.map(|position| at(scans[0], position))
    }

    pub fn now<'e>(&self, scans: Scans<'e>) -> Option<(&'e File, &'e Test)> {
        self.new.map(|position| at(scans[1], position))
    }

    /// Its new form, or else its old one.
    pub fn latest<'e>(&self, scans: Scans<'e>) -> (&'e File, &'e Test) {
        self.now(scans).or(self.was(scans)).expect("it has a form")
    }

    pub fn path<'e>(&self, scans: Scans<'e>) -> &'e str {
        &self.latest(scans).0.path
    }

    pub fn is_written_anew(&self) -> bool {
        matches!(self.form, Form::Added | Form::Edited)
    }
}

pub(super) fn at(evidence: &Evidence, (file, test): Position) -> (&File, &Test) {
    (&evidence.files[file], &evidence.files[file].tests[test])
}

/// One tree's tests in some files.
#[derive(Default)]
struct Listed {
    positions: Vec<Position>,
    identities: Vec<Identity>,
    /// Each one's code, with its marks and without its name.
    codes: Vec<String>,
}

impl Listed {
    fn of(store: &dyn Store, evidence: &Evidence, paths: &[String]) -> Listed {
        let mut listed = Listed::default();
        for (index, file) in evidence.files.iter().enumerate() {
            if paths.binary_search(&file.path).is_err() {
                continue;
            }
            let text = text(store, &file.path).unwrap_or_default();
            let lines: Vec<&str> = text.lines().collect();
            listed.identities.extend(Identity::of_tests(file, &text));
            for (position, test) in file.tests.iter().enumerate() {
                listed.positions.push((index, position));
                listed.codes.push(identity::squeezed(
                    &lines_of(&lines, test).concat().replacen(&test.name, "", 1),
                ));
            }
        }
        listed
    }
}

pub(super) fn lines_of<'l, 't>(lines: &'l [&'t str], test: &Test) -> &'l [&'t str] {
    lines.get(test.line as usize - 1..test.end_line as usize).unwrap_or_default()
}

/// The subjects in `paths`, which are sorted. Every test in a file of `reshaped` is one.
pub(super) fn find(
    change: &Change,
    scans: Scans,
    paths: &[String],
    reshaped: &BTreeSet<String>,
) -> Vec<Subject> {
    let (old, new) =
        (Listed::of(change.base(), scans[0], paths), Listed::of(change.head(), scans[1], paths));
    let earlier = identity::pair(&old.identities, &new.identities);
    let mut subjects = Vec::new();
    for (index, was) in earlier.iter().enumerate() {
        let (file, test) = at(scans[1], new.positions[index]);
        let form = match was.map(|was| (at(scans[0], old.positions[was]), &old.codes[was])) {
            None => Form::Added,
            Some((_, code)) if *code != new.codes[index] => Form::Edited,
            // A new name, or a focus on its neighbour, may keep it from running.
            Some(((old_file, old_test), _)) => {
                let is_as_it_was = old_file.path == file.path
                    && old_test.verdict == test.verdict
                    && old_test.name == test.name;
                if is_as_it_was && !reshaped.contains(&file.path) {
                    continue;
                }
                Form::Affected
            }
        };
        subjects.push(Subject {
            old: was.map(|was| old.positions[was]),
            new: Some(new.positions[index]),
            form,
        });
    }
    let kept: BTreeSet<usize> = earlier.into_iter().flatten().collect();
    for (_, position) in old.positions.iter().enumerate().filter(|(index, _)| !kept.contains(index))
    {
        subjects.push(Subject { old: Some(*position), new: None, form: Form::Gone });
    }
    subjects
}
