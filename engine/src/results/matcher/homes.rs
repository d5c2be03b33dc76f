//! Which file of the scan a report means by a path of another machine.

use goesred_grammars::Language;

use super::catalogue::{Catalogue, FileId};
use super::suffixes::{Entry, Suffixes};
use crate::results::Case;

/// Where a case says that it is.
#[derive(Clone, Default)]
pub(super) enum Home {
    #[default]
    Unsaid,
    /// In one of these files, which are sorted.
    Among(Vec<FileId>),
    /// In a file that declares no test, or that was not scanned.
    Elsewhere,
}

impl Home {
    pub fn files(&self) -> &[FileId] {
        match self {
            Home::Among(files) => files,
            _ => &[],
        }
    }

    pub fn holds(&self, file: FileId) -> bool {
        self.files().binary_search(&file).is_ok()
    }
}

pub(super) struct Homes<'e> {
    /// By the name without its extension, since tests may run in a compiled form.
    files: Suffixes<'e, (FileId, &'e str)>,
}

/// The source file that a class, a suite or an attribute names, if it does.
pub(super) fn path_in(text: &str) -> Option<&str> {
    // Pest adds `::it heats`, and CTRF's reporters ` > Kiln`.
    let end = text.find("::").or_else(|| text.find(" > ")).unwrap_or(text.len());
    Language::of_path(&text[..end]).map(|_| &text[..end])
}

/// A path's stem, its extension, and its folders from the nearest.
fn split(path: &str) -> (&str, &str, Vec<&str>) {
    let mut parts = path.rsplit(['/', '\\']).filter(|part| !matches!(*part, "" | "." | ".."));
    let name = parts.next().unwrap_or_default();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    (stem, extension, parts.collect())
}

impl<'e> Homes<'e> {
    pub fn of(catalogue: &Catalogue<'e>) -> Homes<'e> {
        let entries = catalogue.files.iter().enumerate().map(|(index, file)| {
            let (stem, extension, before) = split(&file.path);
            let above = catalogue.packages.of(&file.path).split_terminator('/').count();
            let required = before.len().saturating_sub(above);
            (stem, Entry { before, required, value: (index, extension) })
        });
        Homes { files: Suffixes::of(entries) }
    }

    pub fn of_case(&self, case: &Case) -> Home {
        if let Some(path) = path_in(&case.file) {
            return self.of_path(path);
        }
        // Vitest and Playwright put the file here. A suite that is called `Node.js` is no file.
        let Some(path) = path_in(&case.class) else { return Home::Unsaid };
        match self.of_path(path) {
            Home::Elsewhere if !path.contains(['/', '\\']) || path.contains(' ') => Home::Unsaid,
            home => home,
        }
    }

    pub fn of_path(&self, path: &str) -> Home {
        let (stem, extension, before) = split(path);
        let mut entries =
            self.files.find(stem, &before, 0).map_or(Vec::new(), |found| found.entries);
        if entries.iter().any(|entry| entry.value.1 == extension) {
            entries.retain(|entry| entry.value.1 == extension);
        }
        // `dist/kiln.test.js` was compiled from `src/kiln.test.ts`.
        if entries.is_empty() {
            entries
                .extend(self.files.named(stem).iter().filter(|entry| entry.value.1 != extension));
        }
        let mut files: Vec<FileId> = entries.iter().map(|entry| entry.value.0).collect();
        files.sort_unstable();
        if files.is_empty() { Home::Elsewhere } else { Home::Among(files) }
    }
}
