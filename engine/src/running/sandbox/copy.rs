//! A disposable copy of a tree, which the container's user can read.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::input::files::{Disk, Listings};
use crate::running::host::KeptFolder;
use crate::secrets;

/// History is no business of a test, and stale bytecode could stand in for a mutant.
const LEFT_OUT: &[&str] = &[".git", ".hg", ".svn", ".goesred", "__pycache__", VITE_TEMP];

/// Vite writes its compiled configuration to this folder of `node_modules`.
const VITE_TEMP: &str = ".vite-temp";

/// A folder that holds one of these is made for the host, and is of no use in an image.
const HOST_MARKERS: &[&str] = &["pyvenv.cfg", "CACHEDIR.TAG", "conda-meta"];

/// The copy lies in a folder that other users of the host cannot enter.
pub(crate) struct Workspace {
    private: KeptFolder,
}

impl Workspace {
    /// Links are copied as links, so they lead nowhere but into the container.
    pub fn copy_of(tree: &Path) -> Result<Workspace> {
        let workspace = Workspace { private: KeptFolder::new()? };
        let own = workspace.private.path.canonicalize()?;
        let store = Disk { root: tree.canonicalize()? };
        let original = Original { root: &store.root, listings: Listings::new(&store, &[]), own };
        copy_folder(original.root, &workspace.root(), &original)
            .with_context(|| format!("cannot copy `{}`", tree.display()))?;
        Ok(workspace)
    }

    pub fn root(&self) -> PathBuf {
        self.private.path.join("workspace")
    }

    /// Adds a file, through nothing but real folders.
    pub fn add(&self, path: &str, bytes: &[u8]) -> io::Result<()> {
        let (folders, name) = crate::input::files::split(path);
        let mut place = self.root();
        for folder in folders.split_terminator('/') {
            place.push(folder);
            if !place.symlink_metadata().is_ok_and(|it| it.is_dir()) {
                fs::create_dir(&place)?;
                set_mode(&place, 0o755)?;
            }
        }
        place.push(name);
        io::Write::write_all(&mut fs::File::create_new(&place)?, bytes)?;
        set_mode(&place, 0o644)
    }
}

/// The tree that is being copied.
struct Original<'a> {
    root: &'a Path,
    listings: Listings<'a>,
    /// The folder of the copy, which may lie inside.
    own: PathBuf,
}

impl Original<'_> {
    /// A stranger's test could spell out an ignored `.env` in a way that no mask would catch.
    fn is_private(&self, path: &Path) -> bool {
        if !secrets::is_environment_file(path) || path.is_dir() {
            return false;
        }
        let inside = path.strip_prefix(self.root).unwrap_or(path).to_string_lossy();
        let inside = inside.replace(std::path::MAIN_SEPARATOR, "/");
        let (folder, name) = crate::input::files::split(&inside);
        let listing = self.listings.get(folder);
        !listing.is_some_and(|listing| listing.files.iter().any(|file| file == name))
    }
}

fn copy_folder(from: &Path, to: &Path, original: &Original) -> io::Result<()> {
    fs::create_dir(to)?;
    set_mode(to, 0o755)?;
    #[cfg(unix)]
    if to.ends_with("node_modules") {
        std::os::unix::fs::symlink(super::SCRATCH, to.join(VITE_TEMP))?;
    }
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (source, target, kind) = (entry.path(), to.join(entry.file_name()), entry.file_type()?);
        let is_for_host = || HOST_MARKERS.iter().any(|marker| source.join(marker).exists());
        if LEFT_OUT.iter().any(|name| entry.file_name() == *name)
            || source == original.own
            || original.is_private(&source)
        {
            continue;
        }
        secrets::learn_from(&source);
        if kind.is_dir() && !is_for_host() {
            copy_folder(&source, &target, original)?;
        } else if kind.is_file() {
            fs::copy(&source, &target)?;
            set_mode(&target, if is_program(&entry.metadata()?) { 0o755 } else { 0o644 })?;
        } else if kind.is_symlink() {
            #[cfg(unix)]
            std::os::unix::fs::symlink(fs::read_link(&source)?, &target)?;
        }
    }
    Ok(())
}

#[cfg(unix)]
fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))
}

#[cfg(unix)]
fn is_program(metadata: &fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0
}

#[cfg(not(unix))]
fn set_mode(_: &Path, _: u32) -> io::Result<()> {
    Ok(())
}

#[cfg(not(unix))]
fn is_program(_: &fs::Metadata) -> bool {
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ignored_environment_file_is_not_copied() {
        let tree = tempfile::tempdir().unwrap();
        let files =
            [(".gitignore", ".env\n*.log\n"), (".env", ""), (".env.test", ""), ("a.log", "")];
        for (name, text) in files {
            fs::write(tree.path().join(name), text).unwrap();
        }

        let copy = tempfile::tempdir().unwrap();
        let store = Disk { root: tree.path().canonicalize().unwrap() };
        let listings = Listings::new(&store, &[]);
        let original = Original { root: &store.root, listings, own: PathBuf::new() };
        copy_folder(&store.root, &copy.path().join("tree"), &original).unwrap();

        let copied = files.map(|(name, _)| copy.path().join("tree").join(name).exists());
        assert_eq!(copied, [true, false, true, true]);
    }
}
