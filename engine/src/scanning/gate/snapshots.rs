//! What a change did to the files that hold tests' expected output.

use rustc_hash::FxHashMap;

use crate::documents::catalogue::weakening::CHANGED_EXPECTATION;
use crate::documents::evidence::{Finding, Place};
use crate::input::files;

const ENDINGS: [&str; 6] = [".snap", ".ambr", ".golden", ".snapshot", ".expected", ".stderr"];
const INFIXES: [&str; 4] = [".approved.", ".verified.", ".golden.", ".expected."];
const FOLDERS: [&str; 4] = ["__snapshots__", "__Snapshots__", "golden", "goldens"];
/// How each entry starts in a file that holds many.
const HEADINGS: [&str; 3] = ["exports[", "# name:", "[Test"];

pub(crate) fn are_in(path: &str) -> bool {
    let (folder, name) = files::split(path);
    ENDINGS.iter().any(|it| name.ends_with(it))
        || INFIXES.iter().any(|it| name.contains(it))
        || folder.split('/').any(|it| FOLDERS.contains(&it))
}

/// A new entry is a new test's, and one that is gone is a deleted test's. Any other edit is told.
pub(super) fn compare(before: &str, after: &str) -> Option<Finding> {
    if before.is_empty() || after.is_empty() {
        return None;
    }
    let (old, new) = (entries(before), entries(after));
    let old: FxHashMap<&str, &[&str]> =
        old.iter().map(|(_, name, lines)| (*name, &lines[..])).collect();
    let mut edited = new.iter().filter_map(|(first, name, lines)| {
        let was = *old.get(name)?;
        (was != lines).then_some((*first, *name, was, lines))
    });
    let (first, name, was, lines) = edited.next()?;
    let same = was.iter().zip(lines).take_while(|(old, new)| old == new).count();
    let message =
        match (name.trim_start_matches("exports[").trim_matches(['`', ' ']), edited.count()) {
            ("", 0) => "this snapshot was changed".to_owned(),
            (name, 0) => format!("the snapshot `{name}` was changed"),
            (_, others) => format!("{} snapshots were changed", others + 1),
        };
    if before.contains('\0') || after.contains('\0') {
        return Some(
            CHANGED_EXPECTATION.finding(message, Place::of_line(1, &[], "it is not text")),
        );
    }
    let line = (first + same.min(lines.len().saturating_sub(1))) as u32;
    let place = Place::of_line(line, &after.lines().collect::<Vec<_>>(), "the first difference");
    let shown = |lines: &[&str]| lines.get(same).copied().unwrap_or_default().to_owned();
    Some(CHANGED_EXPECTATION.finding(message, place).with_difference(&shown(was), &shown(lines)))
}

/// Each entry's first line, its name and its lines. A file with no headings is one entry.
fn entries(text: &str) -> Vec<(usize, &str, Vec<&str>)> {
    let mut entries = vec![(1, "", Vec::new())];
    for (index, line) in text.lines().enumerate() {
        if HEADINGS.iter().any(|it| line.starts_with(it)) {
            let name = line.split_once("] =").map_or(line, |(name, _)| name);
            entries.push((index + 1, name.trim_start_matches("# name:"), Vec::new()));
        }
        entries.last_mut().into_iter().for_each(|(.., lines)| lines.push(line));
    }
    for (.., lines) in &mut entries {
        while lines.pop_if(|it| it.trim().is_empty()).is_some() {}
    }
    // What stands above the first heading names the format.
    let preamble = usize::from(entries.len() > 1);
    entries.split_off(preamble)
}
