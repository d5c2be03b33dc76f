//! Splits a patch into its files.
//!
//! Prose between files is passed over, as in a mailed commit. Anything else that `git apply` or
//! `patch` might act on is refused, so that no change goes unseen.

use super::hunks::{self, Hunk};
use super::paths::{self, NO_FILE};
use crate::running::audit::record::{Code, Reason};

/// What a patch does to one file.
#[derive(Default)]
pub(super) struct Section {
    pub path: String,
    /// Whether its names have a first part that is no folder of the repository.
    pub has_prefix: bool,
    pub is_new: bool,
    pub hunks: Vec<Hunk>,
    /// What its headers ask for that is never allowed.
    pub refusal: Option<(Code, &'static str)>,
}

const BINARY: (Code, &str) = (Code::BinaryContent, "its content is binary");
const DELETION: (Code, &str) = (Code::Deletion, "the patch deletes it");
const RENAME: (Code, &str) = (Code::Rename, "the patch renames or copies a file to it");

struct Cursor<'a> {
    lines: Vec<&'a [u8]>,
    at: usize,
    /// Whether the repository has a file or folder of this name at its top.
    is_in_base: &'a dyn Fn(&str) -> bool,
}

pub(super) fn read(
    patch: &[u8],
    is_in_base: &dyn Fn(&str) -> bool,
) -> Result<Vec<Section>, Reason> {
    if patch.starts_with(b"\xff\xfe") || patch.starts_with(b"\xfe\xff") {
        let message = "its encoding is UTF-16, which `git apply` cannot read; \
                       write it with `git diff --output=FILE`";
        return Err(Reason::new(Code::MalformedPatch, message));
    }
    let patch = patch.strip_prefix(b"\xef\xbb\xbf").unwrap_or(patch);
    let mut cursor =
        Cursor { lines: patch.split_inclusive(|it| *it == b'\n').collect(), at: 0, is_in_base };
    let mut sections = Vec::new();
    while cursor.at < cursor.lines.len() {
        let line = cursor.line(0);
        if let Some(names) = line.strip_prefix("diff --git ") {
            sections.push(cursor.git_section(names)?);
        } else if let Some((old, new)) = cursor.names() {
            let section = cursor.section(&old, &new);
            sections.push(cursor.hunks(section, &old, &new)?);
        } else if let Some(names) = line.strip_prefix("Binary files ") {
            let names = names.trim_end_matches(" differ").split_once(" and ").unwrap_or_default();
            sections.push(Section { refusal: Some(BINARY), ..cursor.section(names.0, names.1) });
            cursor.at += 1;
        } else if line.starts_with("Only in ") {
            return Err(cursor.malformed("names a file but not its content; use `diff -ruN`"));
        } else if is_another_kind_of_diff(&line, &cursor.line(1)) {
            return Err(cursor.malformed("is a change outside any unified diff"));
        } else {
            cursor.at += 1;
        }
    }
    Ok(sections)
}

/// `patch` also takes context diffs, normal diffs and `ed` scripts, and any of them indented.
fn is_another_kind_of_diff(line: &str, next: &str) -> bool {
    let [line, next] = [line, next].map(|it| it.trim_start_matches([' ', '\t', 'X']));
    let command = line.trim_matches(|it: char| it.is_ascii_digit() || it == ',');
    ["@@ -", "+++ ", "diff --git ", "********"].iter().any(|it| line.starts_with(it))
        || (line.starts_with("*** ") && next.starts_with("--- "))
        || (line.starts_with(|it: char| it.is_ascii_digit())
            && matches!(command, "a" | "c" | "d" | "i"))
}

impl Cursor<'_> {
    /// The line this far ahead, without its end. It is empty past the last.
    fn line(&self, ahead: usize) -> String {
        let line = self.lines.get(self.at + ahead).copied().unwrap_or_default();
        String::from_utf8_lossy(line).trim_end_matches(['\n', '\r']).to_owned()
    }

    fn section(&self, old: &str, new: &str) -> Section {
        let (path, has_prefix) = paths::target(old, new, self.is_in_base);
        Section { path, has_prefix, ..Section::default() }
    }

    fn malformed(&self, fault: &str) -> Reason {
        Reason::new(Code::MalformedPatch, format!("line {} of the patch {fault}", self.at + 1))
    }

    /// The names on a pair of `---` and `+++` lines.
    fn names(&self) -> Option<(String, String)> {
        let old = paths::name(self.line(0).strip_prefix("--- ")?);
        Some((old, paths::name(self.line(1).strip_prefix("+++ ")?)))
    }

    fn git_section(&mut self, names: &str) -> Result<Section, Reason> {
        let (old, new) = paths::pair(names);
        let mut section = self.section(&old, &new);
        loop {
            self.at += 1;
            let line = self.line(0);
            let refusal = match line.split(' ').collect::<Vec<_>>()[..] {
                [_, "file", "mode", "120000" | "160000"] | ["index", _, "120000" | "160000"] => {
                    Some((Code::Link, "it is a symbolic link or a submodule"))
                }
                ["new", "file", "mode", "100644"] => {
                    section.is_new = true;
                    None
                }
                ["new", "file", "mode", _] => Some((Code::ModeChange, "its mode is not 100644")),
                ["old" | "new", "mode", _] => {
                    Some((Code::ModeChange, "the patch changes its mode"))
                }
                ["deleted", "file", "mode", _] => Some(DELETION),
                ["rename" | "copy", "from" | "to" | "old" | "new", ..] => Some(RENAME),
                ["GIT", "binary", "patch"] | ["Binary", "files", ..] => Some(BINARY),
                ["index", ..] | ["similarity" | "dissimilarity", "index", _] => None,
                _ => break,
            };
            section.refusal = section.refusal.or(refusal);
        }
        let Some((from, to)) = self.names() else { return Ok(section) };
        if (from != old && from != NO_FILE) || (to != new && to != NO_FILE) {
            section.refusal.get_or_insert(RENAME);
        }
        self.hunks(section, &from, &to)
    }

    /// Reads on from the `---` line.
    fn hunks(&mut self, mut section: Section, old: &str, new: &str) -> Result<Section, Reason> {
        section.is_new |= old == NO_FILE;
        if new == NO_FILE {
            section.refusal.get_or_insert(DELETION);
        }
        // Given two names, `patch` writes to whichever exists.
        let is_outside = paths::is_in_sibling(old, &section.path)
            && !old.split('/').find(|it| *it != "..").is_some_and(self.is_in_base);
        if old != NO_FILE && !is_outside && !is_same_file(old, &section.path) {
            section.refusal.get_or_insert(RENAME);
        }
        self.at += 2;
        while section.hunks.is_empty() || self.line(0).starts_with("@@ ") {
            let (hunk, length) = hunks::read(&self.lines[self.at..])
                .ok_or_else(|| self.malformed("does not start a whole hunk"))?;
            section.hunks.push(hunk);
            self.at += length;
        }
        if self.line(0).starts_with('+') {
            return Err(self.malformed("lies past the end that its hunk declares"));
        }
        Ok(section)
    }
}

/// Whether `name` is `path` itself, perhaps under a prefix or as a backup such as `path.orig`.
fn is_same_file(name: &str, path: &str) -> bool {
    let name =
        [".orig", ".bak", ".old", "~"].iter().find_map(|it| name.strip_suffix(it)).unwrap_or(name);
    name == path || name.split_once('/').is_some_and(|(_, rest)| rest == path)
}
