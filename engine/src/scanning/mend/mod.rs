//! What `--fix` does: edits files in memory until no fix is left, and only then writes them.

mod write;

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};
pub(crate) use write::write;

use crate::documents::evidence::{Evidence, File, Finding, Unread};
use crate::documents::fix;
use crate::input::files::{self, Memory, Patched, Selection, Store};
use crate::scanning::scan::{Fixes, Scan, fixes};

/// One fix can bring another finding to light, but never many times over.
const MOST_PASSES: usize = 10;

/// Which fixes are to be applied.
#[derive(Clone, Copy)]
pub(crate) struct Choice<'a> {
    pub takes_unsafe: bool,
    /// None means all.
    pub rules: &'a [String],
}

/// A file with its fixes applied.
pub(crate) struct Mended {
    /// Its path in the project.
    pub path: String,
    pub before: Vec<u8>,
    pub after: Vec<u8>,
    /// How many findings it loses.
    pub fixed: usize,
}

/// What can be mended in a tree.
#[derive(Default)]
pub(crate) struct Mending {
    pub files: Vec<Mended>,
    /// The files that have fixes, but are no longer what was scanned.
    pub changed_meanwhile: Vec<String>,
    pub unread: Vec<Unread>,
}

impl Choice<'_> {
    fn takes(self, finding: &Finding) -> bool {
        (self.rules.is_empty() || self.rules.contains(&finding.rule))
            && finding.fix.as_ref().is_some_and(|fix| fix.is_safe || self.takes_unsafe)
    }
}

/// Works out the new contents of the files of `scan`. Must be called inside
/// [`Options::on_threads`](crate::Options::on_threads).
pub(crate) fn mend(scan: &Scan, choice: Choice) -> Mending {
    let mut mending = Mending::default();
    let mut mended: BTreeMap<String, Mended> = BTreeMap::new();
    let mut targets = scan.selection.targets.clone();
    for _ in 0..MOST_PASSES {
        let edited = mended.values().map(|file| (file.path.clone(), file.after.clone()));
        let (over, paths) = (Memory(edited.collect()), mended.keys().cloned().collect());
        let pass = Scan {
            store: &Patched::<&dyn Store> { under: scan.store, over: &over, paths },
            selection: &Selection { targets, base: String::new() },
            // A file's digest tells whether it is still the one that the edits are for.
            with_digests: true,
            fixes: Fixes::Proposed,
            progress: scan.progress.clone(),
            ..*scan
        };
        let Evidence { files: mut scanned, unread, .. } = pass.run();
        if mended.is_empty() {
            mending.unread = unread;
        }
        scanned.iter_mut().for_each(|file| fixes::retain(file, |finding| choice.takes(finding)));
        pass.confirm_fixes(&mut scanned);

        targets = Vec::new();
        for file in scanned.iter().filter(|file| count_fixes(file) > 0) {
            let is_same =
                |bytes: &Vec<u8>| files::hexadecimal(&Sha256::digest(bytes)) == file.sha256;
            let Some(bytes) = pass.store.read(&file.path).ok().filter(is_same) else {
                mending.changed_meanwhile.push(file.path.clone());
                continue;
            };
            let after = fix::apply(&bytes, fixes::edits_of(file));
            let first =
                Mended { path: file.path.clone(), before: bytes, after: Vec::new(), fixed: 0 };
            let entry = mended.entry(file.path.clone()).or_insert(first);
            entry.after = after;
            entry.fixed += count_fixes(file);
            targets.push(file.path.clone());
        }
        if targets.is_empty() {
            break;
        }
    }
    mending.files = mended.into_values().collect();
    mending
}

fn count_fixes(file: &File) -> usize {
    let findings = file.tests.iter().flat_map(|test| &test.findings);
    findings.filter(|finding| finding.fix.is_some()).count()
}
