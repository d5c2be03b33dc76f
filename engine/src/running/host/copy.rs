//! A disposable copy of a whole project, ignored files included, since tests may need them.

use std::fs;
use std::io;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use anyhow::{Context, Result};

use super::KeptFolder;
use crate::secrets;

const LEFT_OUT: &[&str] = &[".git", ".hg", ".tox", ".nox", "__pycache__"];
/// A folder that holds one of these is an environment or a cache.
const LEFT_OUT_MARKERS: &[&str] = &["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"];
/// The hidden entries of `node_modules` that are not a tool's cache.
const HIDDEN_PACKAGES: &[&str] = &[".bin", ".pnpm", ".store", ".prisma"];

/// It is removed when this is dropped, or when goesred is killed.
pub(crate) struct ProjectCopy {
    /// A canonical path.
    pub original: PathBuf,
    pub root: String,
    pub scratch: String,
    pub kept: KeptFolder,
}

impl ProjectCopy {
    pub fn of(original: &Path) -> Result<ProjectCopy> {
        let kept = KeptFolder::new()?;
        let folder = kept.path.clone();
        // Some tools take a package's name from its folder.
        let name = original.file_name().unwrap_or("project".as_ref());
        // Commands are given these with `/`, which every system takes.
        let spelled = |path: PathBuf| path.to_string_lossy().replace(MAIN_SEPARATOR, "/");
        let copy = ProjectCopy {
            original: original.to_owned(),
            root: spelled(folder.join("copy").join(name)),
            scratch: spelled(folder.join("tmp")),
            kept,
        };
        fs::create_dir(&copy.scratch)?;
        copy.folder(original, Path::new(&copy.root))?;
        // Node also looks for packages above a project.
        if let Some(above) =
            original.ancestors().skip(1).map(|it| it.join("node_modules")).find(|it| it.is_dir())
        {
            copy.packages(&above, &folder.join("node_modules"))?;
        }
        Ok(copy)
    }

    fn folder(&self, from: &Path, to: &Path) -> Result<()> {
        let failure =
            |path: &Path| format!("cannot copy `{}` to a temporary folder", path.display());
        fs::create_dir_all(to).with_context(|| failure(from))?;
        for entry in
            unless_denied(fs::read_dir(from)).with_context(|| failure(from))?.into_iter().flatten()
        {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            let (source, target) = (entry.path(), to.join(&name));
            secrets::learn_from(&source);
            let is_generated = || LEFT_OUT_MARKERS.iter().any(|it| source.join(it).exists());
            if LEFT_OUT.iter().any(|it| name == *it) || Path::new(&self.root).starts_with(&source) {
                continue;
            } else if name == "node_modules" && source.is_dir() {
                self.packages(&source, &target).with_context(|| failure(&source))?;
            } else if kind.is_symlink() {
                self.link(&source, &target).with_context(|| failure(&source))?;
            } else if kind.is_file() {
                unless_denied(fs::copy(&source, &target)).with_context(|| failure(&source))?;
            } else if kind.is_dir() && !is_generated() {
                self.folder(&source, &target)?;
            }
        }
        Ok(())
    }

    /// Links each installed package, so that the caches which tools add beside them stay here.
    fn packages(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::create_dir(to)?;
        for entry in fs::read_dir(from)? {
            let entry = entry?;
            let (name, target) = (entry.file_name(), to.join(entry.file_name()));
            match name.as_encoded_bytes().first() {
                Some(b'@') if entry.path().is_dir() => self.packages(&entry.path(), &target)?,
                Some(b'.') if !HIDDEN_PACKAGES.iter().any(|it| name == *it) => {}
                _ => self.link(&entry.path(), &target)?,
            }
        }
        Ok(())
    }

    /// Links to what `source` leads to: in the copy, if that is the project's own.
    fn link(&self, source: &Path, link: &Path) -> io::Result<()> {
        let Ok(real) = source.canonicalize() else { return Ok(()) };
        let own = real
            .strip_prefix(&self.original)
            .ok()
            .filter(|it| !it.iter().any(|name| name == "node_modules"));
        let target = own.map_or_else(|| real.clone(), |it| Path::new(&self.root).join(it));
        #[cfg(unix)]
        return std::os::unix::fs::symlink(target, link);
        #[cfg(windows)]
        match real.is_dir() {
            true => std::os::windows::fs::symlink_dir(target, link),
            false => std::os::windows::fs::symlink_file(target, link),
        }
    }
}

/// The workspace that a package is a member of and cannot be built without, or else the package.
pub(crate) fn workspace_around(package: &Path) -> &Path {
    const DECLARATIONS: &[(&str, &str, &str)] = &[
        ("Cargo.toml", "Cargo.toml", "[workspace"),
        ("go.mod", "go.work", ""),
        ("package.json", "package.json", "\"workspaces\""),
        ("package.json", "pnpm-workspace.yaml", ""),
    ];
    let is_workspace = |folder: &&Path| {
        DECLARATIONS.iter().any(|(manifest, file, sign)| {
            package.join(manifest).exists()
                && fs::read_to_string(folder.join(file)).is_ok_and(|it| it.contains(sign))
        })
    };
    let top = package.ancestors().position(|it| it.join(".git").exists());
    package
        .ancestors()
        .take(top.map_or(usize::MAX, |it| it + 1))
        .find(is_workspace)
        .unwrap_or(package)
}

/// What the user may not read, their tests cannot need.
fn unless_denied<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => Ok(None),
        result => result.map(Some),
    }
}
