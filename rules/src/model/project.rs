//! The view of a repository that the analysis is given.

use std::hash::{Hash, Hasher};

use goesred_grammars::Language;

use super::FileFacts;

/// Stands for some bytes or a value, and differs when they do.
pub type Digest = u128;

/// The [`Digest`] that a cryptographic hash is cut to.
pub fn digest_of(hash: &[u8; 32]) -> Digest {
    Digest::from_le_bytes(std::array::from_fn(|at| hash[at]))
}

/// A tree of files, read on demand. Paths are relative to its root, with `/`; the root is `""`.
///
/// Every answer must be the same each time that it is asked for.
pub trait Project: Sync {
    /// A source file with its facts, unless it is missing or could not be read.
    fn file(&self, path: &str) -> Option<File<'_>> {
        self.file_with_macros(path, "")
    }

    /// The same, analysed with the text of macros from other files.
    fn file_with_macros(&self, path: &str, outside_macros: &str) -> Option<File<'_>>;

    /// A file's text, which is read anew and not kept.
    fn text(&self, path: &str) -> Option<String>;

    /// A digest of a file's bytes, unless it is missing or could not be read.
    fn fingerprint(&self, path: &str) -> Option<Digest>;

    /// The names of the files directly in a folder, sorted; nothing if there is no such folder.
    fn files_in(&self, folder: &str) -> Option<&[String]>;

    /// The path of every file, sorted. The first call may have to walk the whole tree.
    fn files(&self) -> &[String];

    /// Whether a file exists.
    fn has_file(&self, path: &str) -> bool {
        let name = crate::model::paths::name(path);
        let names = self.files_in(crate::model::paths::folder(path)).unwrap_or_default();
        names.binary_search_by(|found| found.as_str().cmp(name)).is_ok()
    }
}

/// A source file that has been analysed.
#[derive(Clone, Copy, Debug)]
pub struct File<'p> {
    /// Its path in the project.
    pub path: &'p str,
    /// Its language.
    pub language: Language,
    /// What was learnt from it.
    pub facts: &'p FileFacts,
}

impl PartialEq for File<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.facts, other.facts)
    }
}

impl Eq for File<'_> {}

impl Hash for File<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.facts, state);
    }
}
