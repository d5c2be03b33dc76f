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

/// A document's lines as a scan counts them, which is by `\n` alone.
pub(super) struct Lines<'t>(Vec<Line<'t>>);

struct Line<'t> {
    /// With its ending.
    text: &'t str,
    /// The protocol's number for it. To the protocol a lone `\r` ends a line too.
    number: u32,
    /// How many characters stand before each lone `\r`, and before each that takes two UTF-16 units.
    returns: Vec<u32>,
    wide: Vec<u32>,
}

impl<'t> Lines<'t> {
    pub fn of(text: &'t str) -> Lines<'t> {
        let (mut lines, mut number) = (Vec::new(), 0);
        for text in text.split_inclusive('\n') {
            let mut line = Line { text, number, returns: Vec::new(), wide: Vec::new() };
            for (count, character) in (0..).zip(text.strip_suffix("\r\n").unwrap_or(text).chars()) {
                if character == '\r' {
                    line.returns.push(count);
                } else if character.len_utf16() == 2 {
                    line.wide.push(count);
                }
            }
            number += 1 + line.returns.len() as u32;
            lines.push(line);
        }
        Lines(lines)
    }

    /// The line of this number, from 1, with its ending.
    pub fn get(&self, line: u32) -> &'t str {
        self.0.get(line.saturating_sub(1) as usize).map_or("", |line| line.text)
    }

    /// The scan's number for the line of a position.
    pub fn number(&self, position: Position) -> u32 {
        self.0.partition_point(|line| line.number <= position.line) as u32
    }

    pub fn range(&self, place: &Place) -> Range {
        let (start, end) = ((place.line, place.column), (place.end_line, place.end_column));
        Range { start: self.position(start), end: self.position(end) }
    }

    pub fn position(&self, (number, column): (u32, u32)) -> Position {
        let Some(line) = self.0.get(number.saturating_sub(1) as usize) else {
            return Position { line: number.saturating_sub(1), character: 0 };
        };
        // A scan does not count a byte-order mark.
        let before =
            column.saturating_sub(1) + u32::from(number == 1 && line.text.starts_with('\u{feff}'));
        let units =
            |characters: u32| characters + line.wide.partition_point(|at| *at < characters) as u32;
        let returns = &line.returns[..line.returns.partition_point(|at| *at < before)];
        let start = returns.last().map_or(0, |at| at + 1);
        Position {
            line: line.number + returns.len() as u32,
            character: units(before) - units(start),
        }
    }
}

/// The canonical path of a `file:` URI, whose file need not have been saved yet.
pub(super) fn path_of(uri: &str) -> Option<PathBuf> {
    // Java writes `file:/path`, with no place for a host.
    let rest = uri
        .strip_prefix("file://")
        .or(uri.strip_prefix("file:").filter(|rest| rest.starts_with('/')))?;
    let rest = percent_decode_str(rest).decode_utf8().ok()?;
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
