//! Works out which project the paths of a scan belong to.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use goesred_rules::Vocabulary;

use crate::Error;

/// A folder that holds one of these is the top of a project.
pub(crate) static PROJECT_MARKERS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let manifests = Vocabulary::toolings().flat_map(|tooling| &tooling.manifests);
    [".git", "goesred.toml"].into_iter().chain(manifests.map(String::as_str)).collect()
});

/// What to scan inside a project.
#[derive(Clone, Debug)]
pub(crate) struct Selection {
    /// The files and folders whose tests are reported.
    pub targets: Vec<String>,
    /// The folder that reported paths start from.
    pub base: String,
}

impl Selection {
    pub fn whole() -> Selection {
        Selection { targets: vec![String::new()], base: String::new() }
    }

    pub fn is_whole(&self) -> bool {
        self.targets.iter().any(String::is_empty)
    }

    /// The root of the project around `paths`, and their place in it.
    ///
    /// Reported paths start from the folder if there is just one; otherwise from the working
    /// folder if that is in the project and holds them all; otherwise from the project's root.
    pub fn locate(paths: &[impl AsRef<Path>]) -> Result<(PathBuf, Selection), Error> {
        let canonical = |path: &Path| {
            path.canonicalize().map_err(|cause| Error::Path { path: path.to_owned(), cause })
        };
        let mut paths =
            paths.iter().map(|it| canonical(it.as_ref())).collect::<Result<Vec<_>, _>>()?;
        if paths.is_empty() {
            paths.push(canonical(Path::new("."))?);
        }
        let holds_all =
            |folder: &&Path| folder.is_dir() && paths.iter().all(|path| path.starts_with(folder));
        let common = paths[0].ancestors().find(holds_all).unwrap_or(&paths[0]);
        let is_one_folder = paths.iter().all(|path| path == common);
        let root = project_root(common, is_one_folder);
        std::fs::read_dir(root).map_err(|cause| Error::Path { path: root.to_owned(), cause })?;

        let working = canonical(Path::new("."))
            .ok()
            .filter(|it| it.starts_with(root) && common.starts_with(it));
        let base = if is_one_folder { common } else { working.as_deref().unwrap_or(root) };
        let inside = |path: &Path| {
            let names =
                path.strip_prefix(root).unwrap_or(path).iter().map(|name| name.to_string_lossy());
            names.collect::<Vec<_>>().join("/")
        };
        Ok((
            root.to_owned(),
            Selection { targets: paths.iter().map(|it| inside(it)).collect(), base: inside(base) },
        ))
    }

    /// A project path as it is reported.
    pub fn report(&self, path: &str) -> String {
        let mut base = self.base.as_str();
        let mut climb = String::new();
        while !super::is_within(path, base) {
            base = super::split(base).0;
            climb.push_str("../");
        }
        climb + path[base.len()..].trim_start_matches('/')
    }
}

/// A folder that is a project itself is scanned as one, whatever lies around it. Anything else
/// belongs to its git repository, or failing that to the nearest project above.
fn project_root(folder: &Path, is_scanned_whole: bool) -> &Path {
    let is_project =
        |folder: &&Path| PROJECT_MARKERS.iter().any(|marker| folder.join(marker).exists());
    if is_scanned_whole && is_project(&folder) {
        return folder;
    }
    let is_test_folder = |it: &&Path| {
        it.file_name()
            .and_then(|name| name.to_str())
            .is_some_and(|name| matches!(name, "test" | "tests" | "spec" | "__tests__"))
    };
    let above_tests = folder
        .ancestors()
        .take(if is_scanned_whole { 1 } else { 4 })
        .find(is_test_folder)
        .and_then(Path::parent);
    let repository = folder.ancestors().find(|it| it.join(".git").exists());
    repository.or_else(|| folder.ancestors().find(is_project)).or(above_tests).unwrap_or(folder)
}
