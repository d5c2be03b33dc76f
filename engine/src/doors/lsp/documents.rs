//! The files that are open in the editor, and positions in them as the protocol counts.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use crate::documents::evidence::Place;
use crate::input::files::Selection;

pub(super) struct Document {
    /// The root of its project.
    pub root: PathBuf,
    /// Its path from there.
    pub path: String,
    pub text: String,
    pub version: i64,
}

/// A line from 0, and a count of UTF-16 units in it.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Position {
    pub line: u32,
    pub character: u32,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Range {
    pub start: Position,
    pub end: Position,
}

/// A document's lines.
pub(super) struct Lines<'t>(Vec<&'t str>);

impl<'t> Lines<'t> {
    pub fn of(text: &'t str) -> Lines<'t> {
        Lines(text.split_inclusive('\n').collect())
    }

    /// The line of this number, from 1, with its ending.
    pub fn get(&self, line: u32) -> &'t str {
        self.0.get(line.saturating_sub(1) as usize).copied().unwrap_or_default()
    }

    pub fn range(&self, place: &Place) -> Range {
        let (start, end) = ((place.line, place.column), (place.end_line, place.end_column));
        Range { start: self.position(start), end: self.position(end) }
    }

    fn position(&self, (line, column): (u32, u32)) -> Position {
        let text = self.get(line);
        // A scan does not count a byte-order mark.
        let has_mark = line == 1 && text.starts_with('\u{feff}');
        let before = text.chars().take(column.saturating_sub(1) as usize + usize::from(has_mark));
        let character = before.map(char::len_utf16).sum::<usize>() as u32;
        Position { line: line.saturating_sub(1), character }
    }
}

/// The canonical path of a `file:` URI, whose file need not have been saved yet.
pub(super) fn path_of(uri: &str) -> Option<PathBuf> {
    let rest = percent_decode_str(uri.strip_prefix("file://")?).decode_utf8().ok()?;
    let path = match rest.strip_prefix("localhost").unwrap_or(&rest) {
        drive if cfg!(windows) && drive.get(2..3) == Some(":") => PathBuf::from(&drive[1..]),
        local if local.starts_with('/') => PathBuf::from(local),
        shared => PathBuf::from(format!("//{shared}")),
    };
    path.ancestors().find_map(|existing| {
        let mut resolved = existing.canonicalize().ok()?;
        resolved.extend(path.strip_prefix(existing).ok()?);
        Some(resolved)
    })
}

/// The root of a file's project, and its path from there. The project is that of the editor's
/// folder, as for a scan of that folder, unless the file is in a git repository further in.
pub(super) fn place(file: &Path, folders: &[PathBuf]) -> Option<(PathBuf, String)> {
    let root_of = |path: &Path| Selection::locate(&[path]).ok().map(|(root, _)| root);
    let own = root_of(file.ancestors().find(|it| it.exists())?)?;
    let folder =
        folders.iter().filter(|it| file.starts_with(it)).max_by_key(|it| it.iter().count());
    let is_further_in = |outer: &PathBuf| own.starts_with(outer) && own.join(".git").exists();
    let outer = folder.and_then(|it| root_of(it)).filter(|it| !is_further_in(it));
    let root = outer.unwrap_or(own);
    let names: Option<Vec<&str>> =
        file.strip_prefix(&root).ok()?.iter().map(|it| it.to_str()).collect();
    let path = names?.join("/");
    Some((root, path))
}
