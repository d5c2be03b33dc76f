//! Whether a runner loads a module at all.

use super::Collector;
use crate::collect::usage;
use crate::ecosystems::python::configuration::{self, Pytest, fnmatch};
use crate::model::{File, Status, paths};
use crate::resolve::Linker;

/// Whether a file has a name that some runner's discovery takes, or nearly so.
pub(in crate::ecosystems::python) fn looks_like_test_file(path: &str) -> bool {
    let stem = paths::stem(path);
    stem.starts_with("test") || stem.ends_with("_tests") || stem.ends_with("_test")
}

/// Whether a file of no test's name is there to be imported, so that its importers account for it.
pub(super) fn is_stray(linker: &Linker, pytest: &Pytest, file: File, has_plugins: bool) -> bool {
    let (context, path) = (linker.context, file.path);
    let is_discovered = looks_like_test_file(path)
        || pytest.names_file(path)
        || paths::stem(path) == "__init__"
        || (context.is_test_path)(path);
    !is_discovered
        && !configuration::is_run_by_a_command(context, path, path)
        && (!pytest.is_configured()
            || has_plugins
            || file.facts.mentions("__name__")
            || (pytest.collects_imported_tests()
                && usage::is_named_elsewhere(context, file, &[paths::stem(path)])))
}

pub(super) fn module_exclusion(file: File, conftests: &[File]) -> Option<Status> {
    if file.facts.names.named("__test__").last().is_some_and(|it| it.truth == Some(false)) {
        return Some(Status::opted_out("its module sets `__test__ = False`"));
    }
    let ignores = |conftest: &File| {
        let relative = paths::relative(file.path, paths::folder(conftest.path)).unwrap_or_default();
        let is_unconditional =
            |key: &str| matches!(conftest.facts.names.named(key), [only] if !only.is_conditional);
        let lists = conftest
            .facts
            .settings
            .iter()
            .filter(|it| it.key.starts_with("collect_ignore") && is_unconditional(&it.key));
        let mut entries = lists.flat_map(|it| it.values.iter().flatten());
        entries.any(|entry| {
            fnmatch(entry, relative)
                || paths::relative(relative, entry.trim_end_matches('/')).is_some()
        })
    };
    conftests
        .iter()
        .any(ignores)
        .then(|| Status::opted_out("a `conftest.py` lists its file in `collect_ignore`"))
}

impl Collector<'_, '_> {
    /// unittest's own discovery takes `test*.py`, and any file can be run by name.
    pub(super) fn misnamed_file(&self, is_unittest: bool) -> Option<Status> {
        let is_evident = if is_unittest {
            let is_discoverable =
                looks_like_test_file(self.file.path) || paths::stem(self.file.path) == "__init__";
            (self.pytest.sets_file_names() || !is_discoverable)
                && !self.file.facts.mentions("__name__")
        } else {
            self.pytest.is_configured()
        };
        let is_misnamed = is_evident
            && !self.pytest.names_file(self.file.path)
            && !(self.linker.context.is_test_path)(self.file.path)
            && !self.has_collection_hooks
            && !configuration::is_run_by_a_command(
                self.linker.context,
                self.file.path,
                self.file.path,
            );
        is_misnamed
            .then(|| Status::missed("its file's name does not match pytest's `python_files`"))
    }
}
