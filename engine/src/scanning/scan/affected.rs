//! Finds the files whose tests a change has reached: those for which something that was read to
//! judge them is different without the change.

mod helpers;

use std::collections::BTreeSet;

pub(crate) use helpers::EditedHelpers;

use super::{Scan, Session};
use crate::documents::evidence::Evidence;
use crate::input::files::{Patched, Store};

/// The changed files and those that depend on them, as a whole scan of each tree has them.
pub(crate) struct Affected {
    pub before: Evidence,
    pub after: Evidence,
    /// The files that depend on a change that is to be blamed.
    pub dependents: BTreeSet<String>,
    pub helpers: EditedHelpers,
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

    let helpers = EditedHelpers::find([&before, &after], blamed, &dependents);
    dependents.extend(helpers.users.iter().filter(|path| after.has_evidence(path)).cloned());
    let paths: BTreeSet<String> = dependents.iter().chain(changed).cloned().collect();
    let evidence = (base.evidence(&before, Some(&paths)), head.evidence(&after, Some(&paths)));
    let session = after.session();
    session.save(head);
    Affected { before: evidence.0, after: evidence.1, dependents, helpers, session }
}
