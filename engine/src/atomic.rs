//! Writes a file so that a reader sees the old contents or the new, and never a part.

use std::io::{self, Write};
use std::path::Path;

/// What the name of an unfinished file starts with. Only a killed run leaves one behind.
pub(crate) const UNFINISHED: &str = ".goesred-unfinished-";

pub(crate) fn write(path: &Path, contents: &[u8]) -> io::Result<()> {
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut builder = tempfile::Builder::new();
    // The user's umask decides who may read it, as for any other new file.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut file = builder.prefix(UNFINISHED).tempfile_in(folder)?;
    file.write_all(contents)?;
    Ok(file.persist(path).map(drop)?)
}
