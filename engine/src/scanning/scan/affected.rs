//! Finds the files whose tests a change has reached: those for which something that was read to
//! judge them is different without the change.

use std::collections::BTreeSet;

use goesred_rules::Project;
use rayon::prelude::*;

use super::session::Judged;
use super::{Scan, Session};
use crate::documents::evidence::Evidence;
use crate::input::files::{Patched, Store};

/// The changed files and those that depend on them, as a whole scan of each tree has them.
pub(crate) struct Affected {
    pub before: Evidence,
    pub after: Evidence,
    /// The files that depend on a change that is to be blamed.
    pub dependents: BTreeSet<String>,
    /// What is known of the changed tree.
    pub session: Session,
}

/// `head` is a scan of the whole changed tree, and `changed` the paths at which `base` differs from
/// it. `blamed` is some of those. Both are sorted.
pub(crate) fn find(
    head: &Scan,
    base: &dyn Store,
    changed: &[String],
    blamed: &[String],
) -> Affected {
    let earlier = Session::open(head);
    let after = earlier.judge(head);
    let session = after.session();
    let without = |paths: &[String]| Patched {
        under: head.store,
        over: base,
        paths: paths.iter().cloned().collect(),
    };
    let scan =
        |store| Scan { store, with_digests: false, progress: head.progress.clone(), ..*head };

    let (base, blameless) = (without(changed), without(blamed));
    let base = scan(&base);
    let before = session.judge(&base);
    let mut dependents = match blamed == changed {
        true => before.renewed.clone(),
        false => session.judge(&scan(&blameless)).renewed,
    };

    dependents.extend(users_of_edited_helpers(&before, &after, blamed));
    let paths: BTreeSet<String> = dependents.iter().chain(changed).cloned().collect();
    let evidence = (base.evidence(&before, Some(&paths)), head.evidence(&after, Some(&paths)));
    let session = after.session();
    session.save(head);
    Affected { before: evidence.0, after: evidence.1, dependents, session }
}

/// A test with a check of its own gets its verdict without a look at its helpers, so no read ties
/// it to them. Their checks can be weakened all the same.
fn users_of_edited_helpers(before: &Judged, after: &Judged, changed: &[String]) -> Vec<String> {
    let is_support = |path: &&String| {
        after.workspace.with_analysis(|it| it.is_support(path) && !it.role(path).is_product())
    };
    let mut names = BTreeSet::new();
    for path in changed.iter().filter(is_support) {
        let kept = helpers(after, path);
        names.extend(
            helpers(before, path).into_iter().filter(|it| !kept.contains(it)).map(|(name, _)| name),
        );
    }
    if names.is_empty() {
        return Vec::new();
    }
    let names_one = |path: &&String| {
        let text = after.workspace.text(path).unwrap_or_default();
        let words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
        let named: BTreeSet<&str> = words.filter(|word| names.contains(*word)).collect();
        let is_own = |name: &str| {
            after
                .workspace
                .file(path)
                .is_some_and(|it| it.facts.definitions().any(|it| it.name == name))
        };
        !named.into_iter().all(is_own)
    };
    Vec::from_iter(after.paths()).into_par_iter().filter(names_one).cloned().collect()
}

/// The name and the code of each definition in a file that neither is a test nor holds one.
fn helpers(judged: &Judged, path: &str) -> BTreeSet<(String, String)> {
    let workspace = &judged.workspace;
    let Some((file, text)) = workspace.file(path).zip(workspace.text(path)) else {
        return BTreeSet::new();
    };
    let tests = judged.files(|it| it == path).into_iter().flat_map(|it| it.tests);
    let last_lines: BTreeSet<u32> = tests.map(|test| test.end_line).collect();
    let line = |offset: u32| workspace.lines(path).line(offset);
    let helpers = file
        .facts
        .definitions()
        .filter(|it| last_lines.range(line(it.span.start)..=line(it.span.end)).next().is_none());
    helpers.map(|it| (it.name.to_owned(), it.span.of(&text).to_owned())).collect()
}
