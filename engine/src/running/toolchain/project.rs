//! The copy of a project that tests run in, and the paths within it.

use std::path::Path;

use goesred_grammars::Language;

use crate::Evidence;
pub(crate) use crate::input::files::ancestors;
use crate::running::executor::Executor;

/// The folder of the copy that holds goesred's reporters and guards.
pub(crate) const HELPERS: &str = ".goesred";

/// A project whose tests may be run.
pub(crate) struct Project<'a> {
    /// A disposable copy. Mutants and reporters are written to it between commands.
    pub copy: &'a Path,
    /// A scan of all of it, with paths from its root.
    pub evidence: &'a Evidence,
    /// The files that the scan takes for production code, sorted.
    pub product: &'a [String],
    pub executor: &'a dyn Executor,
    /// What starts the runner, in place of goesred's own command. It is not empty.
    pub command: Option<&'a [String]>,
}

/// The language of a file, with TypeScript counted as the JavaScript that it runs with.
pub(crate) fn family(path: &str) -> Option<Language> {
    if goesred_grammars::mutation::is_component(path) {
        return Some(Language::JavaScript);
    }
    Language::of_path(path)
        .map(|it| if it == Language::TypeScript { Language::JavaScript } else { it })
}
