//! A home folder that reads like the user's, and takes writes itself.
//!
//! It starts as links to the entries of the real one. Before a command changes something, each link
//! on the way there gives place to a folder of links, or to a copy of the file.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

/// `HOME` comes first, since the others mostly lie within it.
const VARIABLES: &[&str] = &[
    "HOME",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "XDG_RUNTIME_DIR",
];
/// Where nothing watches the writes, these are made ready for them beforehand.
const USUAL_PLACES: &[&str] =
    &[".cache", ".config", ".local/share", ".local/state", "Library/Caches"];
/// A larger file stays a link, and so cannot be written.
const MOST_COPIED_BYTES: u64 = 256 << 20;

pub(in crate::running) struct Home {
    pub(super) shadows: Vec<Shadow>,
    /// What leads a command to it.
    pub(super) variables: Vec<(&'static str, PathBuf)>,
}

/// A folder of the command's own that stands for a real one.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Shadow {
    pub real: PathBuf,
    pub own: PathBuf,
}

impl Home {
    /// Makes it in `folder`, which is canonical and empty.
    pub fn new(folder: &Path) -> io::Result<Home> {
        let mut home = Home { shadows: Vec::new(), variables: Vec::new() };
        for name in VARIABLES {
            let Some(real) = std::env::var_os(name).map(PathBuf::from) else { continue };
            if !real.is_absolute() {
                continue;
            }
            let within =
                |shadow: &Shadow| Some(shadow.own.join(real.strip_prefix(&shadow.real).ok()?));
            if let Some(own) = home.shadows.iter().find_map(within) {
                home.variables.push((name, own));
                continue;
            }
            let shadow = Shadow { real, own: folder.join(name.to_lowercase()) };
            mirror(&shadow.real, &shadow.own)?;
            if !cfg!(target_os = "linux") {
                for place in USUAL_PLACES {
                    shadow.make_own(&shadow.own.join(place))?;
                }
            }
            home.variables.push((name, shadow.own.clone()));
            home.shadows.push(shadow);
        }
        Ok(home)
    }

    /// The path in the user's own home that `path` stands for.
    pub fn real_path(&self, path: &Path) -> Option<PathBuf> {
        self.shadows.iter().find_map(|shadow| shadow.real_path(path))
    }

    /// Makes these entries what they are in the user's home again.
    pub fn restore(&self, touched: &BTreeSet<PathBuf>) {
        for path in touched {
            let Some(real) = self.real_path(path) else { continue };
            // Behind a link lies the real home, from which nothing may ever be removed.
            let is_own = path.parent().is_some_and(|folder| {
                folder.canonicalize().is_ok_and(|canonical| canonical == folder)
                    && self.real_path(folder).is_some()
            });
            if !is_own || path.components().any(|name| name == Component::ParentDir) {
                continue;
            }
            fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)).ok();
            if real.symlink_metadata().is_ok() {
                link(&real, path).ok();
            }
        }
    }
}

impl Shadow {
    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        Some(self.real.join(path.strip_prefix(&self.own).ok()?))
    }

    /// Replaces the links that lead from `path`, or from a folder above it, to the real home.
    pub fn make_own(&self, path: &Path) -> io::Result<()> {
        let Ok(inside) = path.strip_prefix(&self.own) else { return Ok(()) };
        let (mut own, mut real) = (self.own.clone(), self.real.clone());
        for name in inside {
            own.push(name);
            real.push(name);
            match fs::read_link(&own) {
                Ok(target) if target == real => {}
                // The command made this link itself, and what lies behind it is not ours.
                Ok(_) => return Ok(()),
                Err(_) => continue,
            }
            let metadata = real.metadata()?;
            if metadata.is_dir() {
                fs::remove_file(&own)?;
                mirror(&real, &own)?;
            } else if metadata.is_file() && metadata.len() <= MOST_COPIED_BYTES {
                fs::remove_file(&own)?;
                fs::copy(&real, &own)?;
            }
        }
        Ok(())
    }
}

/// Makes `own` a folder of links to the entries of `real`.
fn mirror(real: &Path, own: &Path) -> io::Result<()> {
    fs::create_dir(own)?;
    for entry in fs::read_dir(real).into_iter().flatten().flatten() {
        link(&entry.path(), &own.join(entry.file_name()))?;
    }
    Ok(())
}

#[cfg(unix)]
fn link(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

#[cfg(not(unix))]
fn link(_target: &Path, _link: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
