//! Writes one side of a change into the copy.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use goesred_grammars::mutation;

use super::versions::{Side, Versions};
use crate::input::files;

/// Where `path` is in the copy, unless a link stands on the way. A link may lead to the user's own files.
pub(super) fn inside(copy: &Path, path: &str) -> Option<PathBuf> {
    let mut place = copy.to_owned();
    for name in path.split('/') {
        place.push(name);
        if name == ".." || place.is_symlink() {
            return None;
        }
    }
    place.starts_with(copy).then_some(place)
}

/// Says whether it only edited source files, which a runner that stays may be able to follow.
pub(super) fn write(copy: &Path, versions: &Versions, side: Side) -> Result<bool> {
    let (mut present, mut only_edits_code) = (Vec::new(), true);
    for path in versions.parts.keys() {
        let Some(place) = inside(copy, path) else { continue };
        match versions.contents(path, side)? {
            Some(contents) => present.push((path, place, contents)),
            None => {
                only_edits_code &= !place.exists();
                remove(copy, &place);
            }
        }
    }
    // Only now, since a file may take the place of a folder.
    for (path, place, contents) in present {
        if fs::read(&place).ok().as_ref() != Some(&contents) {
            only_edits_code &= place.is_file() && is_plain_code(path);
            replace(&place, &contents)
                .with_context(|| format!("cannot write `{path}` in the copy"))?;
        }
    }
    Ok(only_edits_code)
}

/// A runner reads `babel.config.js` or `.swcrc.js` only as it starts.
fn is_plain_code(path: &str) -> bool {
    let name = files::split(path).1;
    mutation::has_mutants(path)
        && !name.starts_with('.')
        && !["config", "workspace"].iter().any(|word| name.contains(&format!(".{word}")))
}

/// Removes a file, and the folders that this empties. Python would import an empty one.
fn remove(copy: &Path, file: &Path) {
    fs::remove_file(file).ok();
    for folder in file.ancestors().skip(1).take_while(|folder| *folder != copy) {
        if fs::remove_dir(folder).is_err() {
            return;
        }
    }
}

fn replace(file: &Path, contents: &[u8]) -> io::Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::remove_file(file).ok();
    fs::write(file, contents)?;
    // A script may be run, and a container runs as another user.
    #[cfg(unix)]
    {
        let mode = if contents.starts_with(b"#!") { 0o755 } else { 0o644 };
        fs::set_permissions(file, std::os::unix::fs::PermissionsExt::from_mode(mode))?;
    }
    Ok(())
}
