//! Which tests are new or changed since a revision.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail};

use crate::evidence::{File, FileClass};
use crate::files::{self, Disk, Selection, Store};
use crate::identity::{self, Identity};
use crate::scan::{Scan, Scanner};
use crate::{Evidence, Options, git};

/// The path and line of each test that was added or edited since the branch left `revision`.
/// One that was only moved, renamed or reformatted is neither.
pub(crate) fn changed_tests(
    root: &Path,
    revision: &str,
    evidence: &Evidence,
    options: &Options,
    is_chosen: impl Fn(&str) -> bool,
) -> Result<BTreeSet<(String, u32)>> {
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
    Ok(changed.map(|((place, _), _)| place).collect())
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
