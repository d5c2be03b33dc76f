//! Puts a mended file in the place of the old one, whole or not at all.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};

use super::Mended;
use crate::input::atomic;

/// `root` is the project's, and canonical. The error says why the file was left as it is.
pub(crate) fn write(root: &Path, file: &Mended) -> Result<()> {
    let path = root.join(&file.path);
    ensure!(path.canonicalize()? == path, "it is a link");
    let status = fs::metadata(&path)?;
    ensure!(!status.permissions().readonly(), "it is read-only");

    let mut new = atomic::begin(path.parent().unwrap_or(root))?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // A new file would part it from its other names.
        ensure!(status.nlink() == 1, "it is a hard link");
        // Only root may give a file away, and only root would otherwise lock its owner out.
        fchown(new.as_file(), Some(status.uid()), Some(status.gid())).ok();
    }
    new.as_file().set_permissions(status.permissions())?;
    new.write_all(&file.after)?;
    new.as_file().sync_all()?;

    ensure!(fs::read(&path)? == file.before, "it changed while it was being fixed");
    new.persist(&path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_changed_meanwhile_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::write(root.join("a.test.js"), "the user's edit").unwrap();
        let (before, after) = (b"as scanned".to_vec(), b"mended".to_vec());

        let refusal = write(&root, &Mended { path: "a.test.js".into(), before, after, fixed: 1 });

        assert_eq!(refusal.unwrap_err().to_string(), "it changed while it was being fixed");
        assert_eq!(fs::read_to_string(root.join("a.test.js")).unwrap(), "the user's edit");
        assert_eq!(fs::read_dir(&root).unwrap().count(), 1);
    }
}
