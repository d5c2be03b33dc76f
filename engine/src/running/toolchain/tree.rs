//! The files of the copy as they were before any test ran, so that no run leaves state for the next.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use anyhow::{Context, Result};

use super::project::{HELPERS, Project};
use crate::running::locked;

/// The caches that tools keep here are meant to last.
const UNWATCHED: &[&str] = &[HELPERS, "node_modules"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stamp {
    Folder,
    Link,
    File { length: u64, modified: Option<SystemTime> },
}

/// By path from the root.
type Stamps = BTreeMap<OsString, Stamp>;

pub(crate) struct Tree {
    root: PathBuf,
    original: PathBuf,
    /// Holds the files that were kept and that the original lacks.
    spares: PathBuf,
    /// The production files, which goesred writes itself. Sorted.
    rewritten: Vec<OsString>,
    stamps: Mutex<Stamps>,
}

impl Tree {
    /// Nothing in a sandbox, whose copy is read-only.
    pub fn of<'a>(project: &Project, rewritten: impl Iterator<Item = &'a str>) -> Option<Tree> {
        let native = |path: &str| PathBuf::from_iter(path.split('/')).into_os_string();
        let mut tree = Tree {
            root: project.copy.to_owned(),
            original: project.executor.original()?.to_owned(),
            spares: Path::new(project.executor.scratch()).join("spares"),
            rewritten: rewritten.map(native).collect(),
            stamps: Mutex::default(),
        };
        tree.rewritten.sort();
        tree.stamps = Mutex::new(tree.look());
        Some(tree)
    }

    fn look(&self) -> Stamps {
        let (mut stamps, mut folders) = (Vec::new(), vec![PathBuf::new()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(self.root.join(&folder)).into_iter().flatten().flatten() {
                let name = entry.file_name();
                let path = folder.join(&name).into_os_string();
                if UNWATCHED.iter().any(|it| name == *it)
                    || self.rewritten.binary_search(&path).is_ok()
                {
                    continue;
                }
                let stamp = match entry.metadata() {
                    Ok(it) if it.is_dir() => Stamp::Folder,
                    Ok(it) if it.is_symlink() => Stamp::Link,
                    Ok(it) => Stamp::File { length: it.len(), modified: it.modified().ok() },
                    Err(_) => continue,
                };
                folders.extend((stamp == Stamp::Folder).then(|| PathBuf::from(&path)));
                stamps.push((path, stamp));
            }
        }
        stamps.into_iter().collect()
    }

    pub fn has_changed(&self) -> bool {
        self.look() != *locked(&self.stamps)
    }

    /// When each folder last gained or lost an entry, which shows a file that came and went.
    pub fn folder_times(&self) -> Vec<Option<SystemTime>> {
        let stamps = locked(&self.stamps);
        let folders =
            stamps.iter().filter(|it| *it.1 == Stamp::Folder).map(|it| self.root.join(it.0));
        folders.chain([self.root.clone()]).map(|it| it.metadata().ok()?.modified().ok()).collect()
    }

    /// Makes the new and changed entries whose paths are `wanted` part of what is restored.
    pub fn keep(&self, is_wanted: impl Fn(&str) -> bool) -> Result<()> {
        let stamps = &mut *locked(&self.stamps);
        for (path, stamp) in self.look() {
            if stamps.get(&path) == Some(&stamp) || !is_wanted(&path.to_string_lossy()) {
                continue;
            }
            if matches!(stamp, Stamp::File { .. }) {
                copy(&self.root.join(&path), &self.spares.join(&path))?;
            }
            stamps.insert(path, stamp);
        }
        Ok(())
    }

    /// Undoes what tests have done to it.
    pub fn restore(&self) -> Result<()> {
        let (found, stamps) = (self.look(), &mut *locked(&self.stamps));
        if found == *stamps {
            return Ok(());
        }
        for (path, stamp) in found.iter().rev().filter(|it| stamps.get(it.0) != Some(it.1)) {
            let remove = if *stamp == Stamp::Folder { fs::remove_dir_all } else { fs::remove_file };
            remove(self.root.join(path)).ok();
        }
        for (path, stamp) in stamps.iter().filter(|it| found.get(it.0) != Some(it.1)) {
            let (target, spare) = (self.root.join(path), self.spares.join(path));
            let source = if spare.is_file() { spare } else { self.original.join(path) };
            let restored = match stamp {
                Stamp::Folder => fs::create_dir_all(&target),
                _ if source.is_file() => copy(&source, &target),
                _ => Ok(()),
            };
            restored.with_context(|| {
                format!("a test changed `{}`, and it cannot be put back", path.display())
            })?;
        }
        *stamps = self.look();
        Ok(())
    }
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::copy(from, to).map(drop)
}
