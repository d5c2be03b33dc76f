//! Which tests a runner's filter names.
//!
//! Every runner has a language of its own for this. What they share is names, joined by "or" and
//! dressed in wildcards, so only the names are read.

use crate::documents::evidence::{File, Test};
use crate::input::files;

/// A name shorter than this is in too many others.
const SHORTEST_NAME: usize = 3;

/// The alternatives of a filter, each as the names that must all be found.
pub(super) struct Names(Vec<Vec<String>>);

impl Names {
    pub fn of(filter: &str) -> Names {
        let mut filter = filter.replace("::", "/").replace("<rootDir>", "");
        for joint in [" and not ", " or ", "&FullyQualifiedName!~", "FullyQualifiedName"] {
            filter = filter.replace(joint, "|");
        }
        let alternative = |text: &str| -> Vec<String> {
            let names = text.split(|it: char| !it.is_alphanumeric() && !" _-".contains(it));
            // Gradle names a test's class by its compiled file.
            let names =
                names.map(str::trim).filter(|it| it.len() >= SHORTEST_NAME && *it != "class");
            names.map(String::from).collect()
        };
        Names(filter.split(['|', ',', ':']).map(alternative).filter(|it| !it.is_empty()).collect())
    }

    pub fn include(&self, file: &File, test: &Test) -> bool {
        let whole =
            format!("{} {} {} {}", file.path, test.suites.join(" "), test.name, test.ids.join(" "));
        self.0.iter().any(|names| names.iter().all(|name| whole.contains(name)))
    }

    /// The tests that are left out if only these run, from the folders where some do run. A test
    /// elsewhere may never have been this command's.
    pub fn others<'e>(&self, tests: &[(&'e File, &'e Test)]) -> Vec<(&'e File, &'e Test)> {
        let (named, others): (Vec<_>, Vec<_>) =
            tests.iter().partition(|(file, test)| self.include(file, test));
        let folders: std::collections::BTreeSet<&str> =
            named.iter().map(|(file, _)| files::split(&file.path).0).collect();
        others
            .into_iter()
            .filter(|(file, _)| folders.contains(files::split(&file.path).0))
            .collect()
    }
}
