//! Finds the repositories under a folder. What may be one is listed, so that none is lost in silence.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::scanning::source::is_repository;

/// The git repositories at any depth under `folder`, by path. A folder that holds none is taken
/// for an unpacked repository, if it is directly under `folder` or beside one that does.
pub(crate) fn discover(folder: &Path) -> io::Result<Vec<String>> {
    if is_repository(folder) {
        return Ok(vec![folder.display().to_string()]);
    }
    let mut search =
        Search { entered: BTreeSet::from([folder.canonicalize()?]), found: Vec::new() };
    let plain = search.enter(folder, Links::All)?;
    let mut found = [search.found, plain].concat();
    // A repository that a link also leads to keeps its own name.
    found.sort_by_cached_key(|path| (path.ancestors().any(Path::is_symlink), path.clone()));
    let mut known = BTreeSet::new();
    found.retain(|path| known.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    let mut names: Vec<String> = found.iter().map(|path| path.display().to_string()).collect();
    names.sort_unstable();
    Ok(names)
}

/// Which links are followed. One deep in an unpacked project may lead anywhere.
#[derive(Clone, Copy, PartialEq)]
enum Links {
    All,
    ToRepositories,
}

struct Search {
    /// The canonical folders that links led to, so that no circle of links is followed for ever.
    entered: BTreeSet<PathBuf>,
    found: Vec<PathBuf>,
}

impl Search {
    /// Adds the repositories under `folder`, and gives its subfolders that hold none.
    fn enter(&mut self, folder: &Path, links: Links) -> io::Result<Vec<PathBuf>> {
        let mut paths =
            fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.sort_by_cached_key(|path| (path.is_symlink(), path.clone()));
        let mut plain = Vec::new();
        for path in paths {
            let is_hidden =
                path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            // An organisation's `.github` is a repository, and a `.cache` is not.
            if is_repository(&path) {
                self.found.push(path);
            } else if is_hidden || path.is_file() {
                continue;
            } else if !path.exists() {
                plain.push(path);
            } else if path.is_dir() && self.may_enter(&path, links) {
                let before = self.found.len();
                match self.enter(&path, Links::ToRepositories) {
                    Ok(beside) if self.found.len() > before => self.found.extend(beside),
                    _ => plain.push(path),
                }
            }
        }
        Ok(plain)
    }

    fn may_enter(&mut self, folder: &Path, links: Links) -> bool {
        !folder.is_symlink()
            || (links == Links::All
                && folder.canonicalize().is_ok_and(|target| self.entered.insert(target)))
    }
}
