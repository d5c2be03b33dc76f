//! Where a project's bytes come from, and which of them count.

mod disk;
mod foreign;
mod listing;
mod memory;
mod packages;
mod patched;
mod selection;

use std::io;

pub(crate) use disk::Disk;
pub(crate) use foreign::{GENERATED_MARKERS, has_dependency_name};
pub(crate) use listing::{CI_FOLDERS, IGNORE_FILES, Listings};
pub(crate) use memory::Memory;
pub(crate) use packages::Packages;
pub(crate) use patched::Patched;
pub(crate) use selection::{PROJECT_MARKERS, Selection};

/// The largest file that is analysed. Parsing can take 200 times a file's size in memory.
pub(crate) const MAX_FILE_BYTES: u64 = 2 << 20;

/// A tree of files. Paths are relative to its root, with `/`; the root is `""`.
pub(crate) trait Store: Sync {
    /// What a folder holds, in any order.
    fn list(&self, folder: &str) -> io::Result<Vec<Entry>>;

    /// Opens a regular file.
    fn open(&self, path: &str) -> io::Result<Box<dyn io::Read + '_>>;

    /// Which files git tracks. No pattern of a `.gitignore` applies to those.
    fn tracked(&self) -> Tracked {
        Tracked::Paths(Vec::new())
    }

    /// A mark that is found without reading a file, and that the file never has again once its
    /// bytes change. A store that cannot promise that gives none, and its files are read.
    fn stamp(&self, _path: &str) -> Option<Stamp> {
        None
    }

    /// What tells this tree from others in the cache. Without one, its judgements are not kept.
    fn name(&self) -> Option<String> {
        None
    }

    /// A regular file's bytes, if there are no more than [`MAX_FILE_BYTES`].
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        use io::Read;
        let mut bytes = Vec::with_capacity(32 << 10);
        self.open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            let reason = format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, reason));
        }
        Ok(bytes)
    }
}

pub(crate) enum Tracked {
    Everything,
    /// Sorted.
    Paths(Vec<String>),
}

impl Tracked {
    /// Whether `path` is a tracked file, or a folder with one inside.
    fn holds(&self, path: &str, is_folder: bool) -> bool {
        let Tracked::Paths(paths) = self else { return true };
        let start = if is_folder { format!("{path}/") } else { path.to_owned() };
        let next = paths.get(paths.partition_point(|it| *it < start));
        next.is_some_and(|it| is_within(it, path))
    }
}

pub(crate) type Stamp = [u64; 4];

#[derive(Clone)]
pub(crate) struct Entry {
    pub name: String,
    pub kind: EntryKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum EntryKind {
    File,
    Folder,
    /// Another name for something that the tree holds anyway.
    Alias,
    /// Something that is never opened, with the reason.
    Refused(&'static str),
}

/// A file's text. A byte-order mark picks the encoding; without one it is UTF-8.
pub(crate) fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    decode_noting_loss(bytes).0
}

/// The same, and whether any bytes were not in that encoding.
pub(crate) fn decode_noting_loss(bytes: &[u8]) -> (std::borrow::Cow<'_, str>, bool) {
    let (text, _, is_lossy) = encoding_rs::UTF_8.decode(bytes);
    (text, is_lossy)
}

/// Why a source file's text cannot be analysed, if it cannot.
pub(crate) fn fault_in(text: &str) -> Option<&'static str> {
    if text.bytes().take(2).any(|byte| byte == 0) {
        return Some(NOT_TEXT);
    }
    let has_bare_returns = !text.contains('\n') && text.trim_end().contains('\r');
    has_bare_returns.then_some("its lines end in CR alone; save it with LF or CRLF")
}

pub(crate) const NOT_TEXT: &str =
    "its encoding is not UTF-8, nor UTF-16 with a byte-order mark; save it as UTF-8";

pub(crate) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { [folder, "/", name].concat() }
}

/// The folder of a path, and its last name.
pub(crate) fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// The folders that hold `path`, nearest first and the root last.
pub(crate) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(split(path).0), |folder| {
        (!folder.is_empty()).then(|| split(folder).0)
    })
}

/// Whether `path` is `folder` or lies inside it.
pub(crate) fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty()
        || path.strip_prefix(folder).is_some_and(|it| it.is_empty() || it.starts_with('/'))
}

/// A digest as `sha256sum` writes it.
pub(crate) fn hexadecimal(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}
