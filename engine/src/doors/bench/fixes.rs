//! Scores the fixes of a case: each file's exact result, and that a second run changes nothing.

use std::collections::BTreeMap;

use super::{Case, Score};
use crate::input::files::{self, Memory};
use crate::scanning::mend::{self, Choice};
use crate::scanning::scan::Scan;

/// `scan` is of the case's files.
pub(super) fn score(score: &mut Score, name: &str, case: &Case, scan: &Scan) {
    if case.fixed.is_empty() {
        return;
    }
    let choice = Choice { takes_unsafe: true, rules: &[] };
    let mut tree: BTreeMap<String, Vec<u8>> =
        case.files.iter().map(|(path, text)| (path.clone(), text.clone().into_bytes())).collect();
    tree.extend(mend::mend(scan, choice).files.into_iter().map(|file| (file.path, file.after)));
    for (path, original) in &case.files {
        let (want, got) = (case.fixed.get(path).unwrap_or(original), files::decode(&tree[path]));
        score.record(got == *want, name, &format!("{path}: fixed"), want, got.into_owned());
    }
    let again = mend::mend(&Scan::new(&Memory(tree), scan.selection, scan.analyser), choice);
    let again: Vec<String> = again.files.into_iter().map(|file| file.path).collect();
    score.record(again.is_empty(), name, "fixed again", "nothing", again.join(", "));
}
