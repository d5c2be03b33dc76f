//! The view of a repository that the analysis is given.

use std::hash::{Hash, Hasher};

use goesred_grammars::Language;

use super::FileFacts;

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
