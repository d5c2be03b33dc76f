//! A folder on disk.

use std::fs;
use std::io::{self, Read};
use std::path::PathBuf;

use super::{Entry, EntryKind, Store, Tracked};
use crate::git_command;

pub(crate) struct Disk {
    /// A canonical path.
    pub root: PathBuf,
}

impl Store for Disk {
    fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
        let entry = |found: io::Result<fs::DirEntry>| {
            let found = found?;
            let (name, file_type) = (found.file_name(), found.file_type()?);
            let leads_inside =
                || found.path().canonicalize().is_ok_and(|it| it.starts_with(&self.root));
            let kind = match name.to_str() {
                None => EntryKind::Refused("its name is not UTF-8"),
                Some(_) if file_type.is_file() => EntryKind::File,
                Some(_) if file_type.is_dir() => EntryKind::Folder,
                Some(_) if !file_type.is_symlink() => {
                    EntryKind::Refused("it is not a regular file")
                }
                Some(_) if leads_inside() => EntryKind::Alias,
                Some(_) => {
                    EntryKind::Refused("it is a link that leads out of the tree, or nowhere")
                }
            };
            Ok(Entry { name: name.to_string_lossy().into_owned(), kind })
        };
        fs::read_dir(self.root.join(folder))?.map(entry).collect()
    }

    fn open(&self, path: &str) -> io::Result<Box<dyn Read + '_>> {
        let mut options = fs::File::options();
        // A link or a pipe may have taken the file's place since it was listed.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::custom_flags(
            &mut options,
            libc::O_NOFOLLOW | libc::O_NONBLOCK,
        );
        Ok(Box::new(options.read(true).open(self.root.join(path))?))
    }

    /// Nothing is tracked where there is no repository, or no git that will read it.
    fn tracked(&self) -> Tracked {
        if !self.root.ancestors().any(|folder| folder.join(".git").exists()) {
            return Tracked::Paths(Vec::new());
        }
        let listing =
            git_command::output(git_command::command(&self.root).args(["ls-files", "-z"]));
        let listing = listing.unwrap_or_default();
        Tracked::Paths(git_command::records(&listing).map(String::from).collect())
    }
}
