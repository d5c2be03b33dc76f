//! Which package of a repository a file belongs to.

use rustc_hash::FxHashSet;

use super::PROJECT_MARKERS;

/// The folders that hold a manifest. The root is always a package.
#[derive(Default)]
pub(crate) struct Packages {
    folders: FxHashSet<String>,
}

impl Packages {
    /// The packages whose manifests are among `paths`.
    pub fn among<'p>(paths: impl IntoIterator<Item = &'p str>) -> Packages {
        let mut folders = FxHashSet::default();
        for path in paths {
            let (folder, name) = super::split(path);
            if PROJECT_MARKERS.contains(&name)
                || name.ends_with(".csproj")
                || name.ends_with(".gemspec")
            {
                folders.insert(folder.to_owned());
            }
        }
        Packages { folders }
    }

    /// The folder of the nearest package above a file. The root is `""`.
    pub fn of<'p>(&self, path: &'p str) -> &'p str {
        let mut folder = super::split(path).0;
        while !folder.is_empty() && !self.folders.contains(folder) {
            folder = super::split(folder).0;
        }
        folder
    }
}
