//! Writes a file so that a reader sees the old contents or the new, and never a part.

use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// A file in `scratch`, to be given its real name, on the same file system, when it is complete.
pub(crate) fn begin(scratch: &Path) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    // The user's umask decides who may read it, as for any other new file.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    builder.prefix(".goesred-unfinished-").tempfile_in(scratch)
}

pub(crate) fn write(path: &Path, contents: &[u8]) -> io::Result<()> {
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty());
    write_through(folder.unwrap_or(Path::new(".")), path, contents)
}

/// The same, but a killed run leaves its unfinished file in `scratch`.
pub(crate) fn write_through(scratch: &Path, path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut file = begin(scratch)?;
    file.write_all(contents)?;
    Ok(file.persist(path).map(drop)?)
}
