//! Which tests and lines are new or changed since a revision.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, bail};
use goesred_grammars::Span;
use goesred_grammars::mutation::{self, Mutant, Outline};
use similar::{Algorithm, DiffTag};

use super::schedule::Nearness;

use crate::documents::evidence::{File, FileClass};
use crate::documents::identity::{self, Identity};
use crate::input::files::{self, Disk, Selection, Store};
use crate::input::git;
use crate::scanning::scan::{Scan, Scanner};
use crate::{Evidence, Options};

pub(crate) struct Change {
    /// The path and line of each test that was added or edited. One that was only moved, renamed
    /// or reformatted is neither.
    pub tests: BTreeSet<(String, u32)>,
    /// For each changed file of a kind that has mutants.
    pub lines: BTreeMap<String, ChangedLines>,
}

/// The lines of a file that were added or edited, by their number.
#[derive(Clone)]
pub(crate) struct ChangedLines(BTreeMap<u32, Span>);

impl ChangedLines {
    fn between(old: &str, new: &str) -> ChangedLines {
        let mut spans = Vec::new();
        for line in new.split_inclusive('\n') {
            let start = spans.last().map_or(0, |it: &Span| it.end);
            spans.push(Span { start, end: start + line.len() as u32 });
        }
        let (old, new) = (Vec::from_iter(old.lines()), Vec::from_iter(new.lines()));
        let steps = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
        let changed =
            steps.iter().filter(|it| it.tag() != DiffTag::Equal).flat_map(|it| it.new_range());
        ChangedLines(changed.map(|it| (it as u32 + 1, spans[it])).collect())
    }

    /// Those that hold code, of which no mutant changes any.
    pub(super) fn without_mutants(&self, outline: &Outline) -> Vec<u32> {
        let has_mutant = |number: u32, line: &Span| {
            outline.mutants.iter().any(|mutant| {
                let overlaps = mutant.span().start < line.end && line.start < mutant.span().end;
                // A coarse mutant stands before its function's first statement, and is not that line's.
                mutant.line == number || (overlaps && !mutant.operator.is_coarse())
            })
        };
        let code =
            self.0.iter().filter(|(number, _)| outline.code_lines.binary_search(number).is_ok());
        code.filter(|(number, line)| !has_mutant(**number, line))
            .map(|(number, _)| *number)
            .collect()
    }

    pub(super) fn nearness(&self, outline: &Outline, mutant: &Mutant) -> Nearness {
        let function = outline.scopes[mutant.scope].span;
        let is_in_function = |line: &Span| line.start < function.end && function.start < line.end;
        // A call or a value may go on over several lines.
        let edited = mutant.span();
        let mut later = self.0.range(mutant.line..).map(|(_, line)| line);
        let is_within_edit = !mutant.operator.is_coarse()
            && later.next().is_some_and(|line| line.start < edited.end);
        if self.0.contains_key(&mutant.line) || is_within_edit {
            Nearness::ChangedLine
        } else if mutant.scope > 0 && self.0.values().any(is_in_function) {
            Nearness::ChangedFunction
        } else {
            Nearness::Elsewhere
        }
    }
}

/// What has changed since the branch left `revision`.
pub(crate) fn change(
    root: &Path,
    revision: &str,
    evidence: &Evidence,
    options: &Options,
    is_chosen: impl Fn(&str) -> bool,
) -> Result<Change> {
    let git = git::Repository::open(root)?;
    let commit = git.merge_base(revision)?;
    let (base, touched) = (git.tree(&commit)?, git.touched_in_working_tree(&commit)?);
    let targets = touched.iter().filter(|it| base.has_file(it)).cloned().collect();
    let selection = Selection { targets, base: String::new() };
    let scanner = Scanner::for_tree(&base, options, Some(root))?;
    let earlier = options
        .on_threads(|| Scan { with_digests: false, ..scanner.scan(&base, &selection) }.run())?;

    let files = || evidence.files.iter().filter(|it| touched.contains(&it.path));
    // Its tests cannot be listed, so none of them would count as changed.
    if let Some(file) = files().find(|it| it.class == FileClass::Malformed && is_chosen(&it.path)) {
        bail!("`{}` has changed and does not parse; mend it, and probe again", file.path);
    }
    if let Some(file) = evidence
        .unread
        .iter()
        .find(|it| it.may_hold_tests && touched.contains(&it.path) && is_chosen(&it.path))
    {
        bail!("`{}` has changed and cannot be read: {}", file.path, file.reason);
    }
    let (before, old_code) = identify(&base, earlier.files.iter())?;
    let (after, new_code) = identify(&Disk { root: root.to_owned() }, files())?;
    let places =
        files().flat_map(|file| file.tests.iter().map(|test| (file.path.clone(), test.line)));
    let paired = places.zip(identity::pair(&before, &after)).zip(new_code);
    let changed = paired.filter(|((_, old), code)| old.is_none_or(|it| old_code[it] != *code));
    let tests = changed.map(|((place, _), _)| place).collect();
    Ok(Change { tests, lines: changed_lines(&base, &Disk { root: root.to_owned() }, &touched)? })
}

fn changed_lines(
    base: &git::Tree,
    disk: &Disk,
    touched: &BTreeSet<String>,
) -> Result<BTreeMap<String, ChangedLines>> {
    let mut files = BTreeMap::new();
    for path in touched.iter().filter(|it| mutation::has_mutants(it)) {
        let Ok(new) = disk.read(path) else { continue };
        let old = if base.has_file(path) { base.read(path)? } else { Vec::new() };
        if old != new {
            let lines = ChangedLines::between(
                &String::from_utf8_lossy(&old),
                &String::from_utf8_lossy(&new),
            );
            files.insert(path.clone(), lines);
        }
    }
    Ok(files)
}

/// Each test's identity, and its code without its name. The code has the test's decorators too.
fn identify<'a>(
    store: &dyn Store,
    files: impl Iterator<Item = &'a File>,
) -> Result<(Vec<Identity>, Vec<String>)> {
    let (mut identities, mut code) = (Vec::new(), Vec::new());
    for file in files {
        let bytes = store.read(&file.path)?;
        let text = files::decode(&bytes);
        let lines: Vec<&str> = text.lines().collect();
        identities.extend(Identity::of_tests(file, &text));
        code.extend(file.tests.iter().map(|test| {
            let own = lines.get(test.line as usize - 1..test.end_line as usize).unwrap_or_default();
            identity::squeezed(&own.concat().replacen(&test.name, "", 1))
        }));
    }
    Ok((identities, code))
}
