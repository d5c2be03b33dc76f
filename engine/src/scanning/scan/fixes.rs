//! Gives findings their fixes, and keeps only those that a scan of the edited file bears out.

use std::collections::{BTreeMap, BTreeSet};

use goesred_grammars::Lines;
use goesred_rules::mend::{self, Fault, Mend, Mender};
use goesred_rules::{FileReport, Project};
use indicatif::ProgressBar;

use super::columns::Columns;
use super::workspace::Workspace;
use super::{Scan, Session};
use crate::documents::evidence::{File, Finding, Level, SuppressedBy};
use crate::documents::fix::{self, Edit, Fix};
use crate::input::files::{Memory, Patched, Selection, Store};

/// Which fixes the findings of a scan carry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fixes {
    Omitted,
    /// All that are proposed, which costs nothing. Some may not hold, so none is shown or applied.
    Proposed,
    /// Those that hold, which costs a scan of their files.
    Confirmed,
}

/// A fix that fails takes others with it only if they share an edit, so few rounds are needed.
const MOST_ROUNDS: usize = 4;

/// The proposed fix of each finding of the tests of `report`, in order.
pub(super) fn propose(report: &FileReport, workspace: &Workspace) -> Vec<Option<Fix>> {
    let (mut faults, mut is_asked) = (Vec::new(), Vec::new());
    for test in &report.tests {
        for finding in &test.findings {
            // A note is about what may be so on purpose, such as a test named `_test_total`.
            let is_fault = finding.level() > goesred_rules::Level::Note;
            is_asked.push(is_fault);
            faults.extend(is_fault.then(|| Fault {
                rule: finding.rule.id,
                span: finding.span,
                cause: finding.cause.map(|(span, _)| span),
                grounds: finding.grounds,
                test: test.span,
                framework: &test.framework,
            }));
        }
    }
    let Some(file) = workspace.file(&report.path).filter(|_| !faults.is_empty()) else {
        return Vec::new();
    };
    let Some(text) = &workspace.text(&report.path) else { return Vec::new() };
    let mender = Mender::new(file, text, workspace.scan.analyser.vocabulary());
    let mut mends = mender.propose(&faults).into_iter();
    let (lines, columns) = (workspace.lines(&report.path), Columns::of(text));
    let next = |is_asked: bool| is_asked.then(|| mends.next()?)?;
    is_asked.into_iter().map(next).map(|mend| Some(located(mend?, lines, &columns))).collect()
}

/// `proposed` is for the report that `file` was made from.
pub(super) fn attach(file: &mut File, proposed: Vec<Option<Fix>>) {
    for (finding, fix) in findings_of(file).zip(proposed) {
        finding.fix = fix;
    }
}

fn located(mend: Mend, lines: &Lines, columns: &Columns) -> Fix {
    let position = |offset| {
        let line = lines.line(offset);
        (line, columns.column(lines.start(line), offset))
    };
    let mut edits = Vec::new();
    for mend::Edit { span, text } in mend.edits {
        let ((line, column), (end_line, end_column)) = (position(span.start), position(span.end));
        edits.push(Edit { line, column, end_line, end_column, text });
    }
    edits.sort();
    Fix { title: mend.title.to_owned(), is_safe: mend.is_safe, edits }
}

fn findings_of(file: &mut File) -> impl Iterator<Item = &mut Finding> {
    file.tests.iter_mut().flat_map(|test| &mut test.findings)
}

/// Takes the fix from each finding that `is_wanted` refuses.
pub(crate) fn retain(file: &mut File, is_wanted: impl Fn(&Finding) -> bool) {
    for finding in findings_of(file) {
        if finding.fix.is_some() && !is_wanted(finding) {
            finding.fix = None;
        }
    }
}

/// The edits of all of a file's fixes, in order and each once.
pub(crate) fn edits_of(file: &File) -> BTreeSet<&Edit> {
    let findings = file.tests.iter().flat_map(|test| &test.findings);
    findings.flat_map(|finding| &finding.fix).flat_map(|fix| &fix.edits).collect()
}

/// Of two fixes that edit the same stretch in different ways, only the first stays.
fn drop_overlapping(file: &mut File) {
    let mut taken: BTreeMap<(u32, u32), Edit> = BTreeMap::new();
    for finding in findings_of(file) {
        let overlaps = |edit: &Edit| {
            let nearest = taken.range(..=edit.end()).next_back().map(|(_, other)| other);
            nearest.is_some_and(|other| other != edit && other.end() >= edit.start())
        };
        let is_own = |edit: &Edit| taken.get(&edit.start()) == Some(edit);
        finding.fix.take_if(|fix| fix.edits.iter().any(|edit| !is_own(edit) && overlaps(edit)));
        let edits = finding.fix.iter().flat_map(|fix| &fix.edits);
        taken.extend(edits.map(|edit| (edit.start(), edit.clone())));
    }
}

impl Scan<'_> {
    /// Leaves in `files`, which have the project's own paths, the fixes that this scan wants.
    pub(super) fn settle_fixes(&self, files: &mut [File]) {
        for file in files.iter_mut() {
            retain(file, |finding| self.fixes != Fixes::Omitted && finding.suppressed.is_none());
        }
        if self.fixes == Fixes::Confirmed {
            self.confirm_fixes(files);
        }
    }

    /// Applies all of each file's fixes in memory, scans those files, and drops the fixes that
    /// fail. Then it does so again for the files that lost some.
    pub(crate) fn confirm_fixes(&self, files: &mut [File]) {
        let mut doubtful: Vec<&mut File> = files.iter_mut().collect();
        doubtful.iter_mut().for_each(|file| drop_overlapping(file));
        for _ in 0..MOST_ROUNDS {
            doubtful.retain(|file| !edits_of(file).is_empty());
            if doubtful.is_empty() {
                return;
            }
            let mut edited = BTreeMap::new();
            for file in &doubtful {
                let bytes = self.store.read(&file.path).unwrap_or_default();
                edited.insert(file.path.clone(), fix::apply(&bytes, edits_of(file)));
            }
            let rescanned = self.rescan(Memory(edited));
            doubtful.retain_mut(|file| drop_failures(file, rescanned.get(&file.path)));
        }
        doubtful.into_iter().for_each(|file| retain(file, |_| false));
    }

    /// The evidence of those edited files that parse as well as they did.
    fn rescan(&self, edited: Memory) -> BTreeMap<String, File> {
        let paths: BTreeSet<String> = edited.0.keys().cloned().collect();
        let selection = Selection { targets: paths.iter().cloned().collect(), base: String::new() };
        let rescan = Scan {
            store: &Patched::<&dyn Store> { under: self.store, over: &edited, paths },
            selection: &selection,
            with_digests: false,
            fixes: Fixes::Omitted,
            progress: ProgressBar::hidden(),
            ..*self
        };
        let (session, nothing) = (Session::open(&rescan), Default::default());
        let (judged, original) = (session.judge(&rescan), Workspace::new(self, &nothing));
        let errors =
            |workspace: &Workspace, path: &str| workspace.file(path).map(mend::syntax_errors);
        let mut sound = BTreeMap::new();
        for mut file in judged.files(|path| edited.0.contains_key(path)) {
            let after = errors(&judged.workspace, &file.path);
            if after == Some(0) || (after.is_some() && after <= errors(&original, &file.path)) {
                self.config.apply_levels(&mut file);
                sound.insert(file.path.clone(), file);
            }
        }
        judged.session().save(&rescan);
        sound
    }
}

/// Drops the fixes that `after` does not bear out. Says whether there were any.
fn drop_failures(before: &mut File, after: Option<&File>) -> bool {
    let failed = after.and_then(|after| failed_edits(before, after));
    if failed.as_ref().is_some_and(BTreeSet::is_empty) {
        return false;
    }
    log::info!("{}: a scan of the edited file refuses some of its fixes", before.path);
    retain(before, |finding| {
        let mut edits = finding.fix.iter().flat_map(|fix| &fix.edits);
        failed.as_ref().is_some_and(|failed| !edits.any(|edit| failed.contains(edit)))
    });
    true
}

/// The edits in the tests that did not get better. Nothing if no one test is to blame.
fn failed_edits(before: &File, after: &File) -> Option<BTreeSet<Edit>> {
    if before.tests.len() != after.tests.len() || !is_mended(&before.findings, &after.findings) {
        return None;
    }
    let (mut failed, mut has_bystander) = (BTreeSet::new(), false);
    for (then, now) in before.tests.iter().zip(&after.tests) {
        if !is_mended(&then.findings, &now.findings) {
            let mut fixes = then.findings.iter().flat_map(|finding| &finding.fix).peekable();
            has_bystander |= fixes.peek().is_none();
            failed.extend(fixes.flat_map(|fix| fix.edits.iter().cloned()));
        }
    }
    (!has_bystander || !failed.is_empty()).then_some(failed)
}

/// Whether each finding with a fix is gone, and no other has come. A new note is no harm: a
/// mock's assertion that works at last is still only about a mock.
fn is_mended(before: &[Finding], after: &[Finding]) -> bool {
    let mut allowed: BTreeMap<&str, usize> = BTreeMap::new();
    for finding in before {
        *allowed.entry(&finding.rule).or_default() += usize::from(finding.fix.is_none());
    }
    after.iter().all(|finding| match allowed.get_mut(finding.rule.as_str()) {
        Some(left @ 1..) => {
            *left -= 1;
            true
        }
        Some(0) => false,
        None => {
            let by = finding.suppressed.as_ref().map(|suppressed| suppressed.by);
            finding.level_when_new.unwrap_or(finding.level) == Level::Note
                || by == Some(SuppressedBy::Comment)
        }
    })
}
