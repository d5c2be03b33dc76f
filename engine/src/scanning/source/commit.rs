//! Finds the project and the selection in a commit, as `Selection::locate` does on disk.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{Source, is_bare, is_repository, remote};
use crate::input::files::{self, EntryKind, PROJECT_MARKERS, Selection, Store};
use crate::input::git::{Repository, Revision, Tree};

/// Whether the nearest repository around `path` is a bare one.
pub(super) fn is_in_mirror(path: &Path) -> bool {
    place(path).is_ok_and(|(top, _)| is_bare(&top))
}

pub(super) fn open(paths: &[impl AsRef<Path>], revision: &Revision) -> Result<Source> {
    let working = Path::new(".");
    let paths: Vec<&Path> =
        if paths.is_empty() { vec![working] } else { paths.iter().map(AsRef::as_ref).collect() };
    let (top, _) = place(paths[0])?;
    let git = Repository::open(&top)?;
    let commit = git.resolve(revision)?;
    let tree = git.tree(&commit)?;

    let mut targets = Vec::new();
    for path in paths {
        let (own_top, target) = place(path)?;
        ensure!(own_top == top, "`{}` is in another repository; scan it apart", path.display());
        ensure!(
            tree.has_file(&target) || is_folder(&tree, &target),
            "commit {commit} has no `{target}`; check the path"
        );
        targets.push(target);
    }
    let origin = git.origin().filter(|it| remote::is_url(it) && !it.starts_with("file:"));
    let origin = origin.map(|url| remote::shown(&url));
    let source = |store: Tree, root: PathBuf, selection: Selection| Source {
        store: Box::new(store),
        root,
        selection,
        commit: Some(commit.clone()),
        committed_at: git.committed_at(&commit),
        origin,
        _clone: None,
    };

    let first = targets[0].clone();
    let is_one_folder = targets.iter().all(|it| *it == first) && is_folder(&tree, &first);
    let is_project = PROJECT_MARKERS.iter().any(|it| tree.has_file(&files::join(&first, it)));
    if is_one_folder && is_project && !first.is_empty() {
        return Ok(source(git.subtree(&commit, &first)?, top.join(&first), Selection::whole()));
    }
    let holds_all = |(own_top, folder): &(PathBuf, String)| {
        *own_top == top && targets.iter().all(|it| files::is_within(it, folder))
    };
    let base = match is_one_folder {
        true => first,
        false => place(working).ok().filter(holds_all).unwrap_or_default().1,
    };
    Ok(source(tree, top, Selection { targets, base }))
}

fn is_folder(tree: &Tree, path: &str) -> bool {
    let (parent, name) = files::split(path);
    let siblings = tree.list(parent).unwrap_or_default();
    path.is_empty() || siblings.iter().any(|it| it.name == name && it.kind == EntryKind::Folder)
}

/// The top of the repository around `path`, and the path from there. It need not be on disk.
fn place(path: &Path) -> Result<(PathBuf, String)> {
    let outside =
        || format!("`{}` is not in a git repository, so it has no commits", path.display());
    let absolute = std::path::absolute(path).with_context(outside)?;
    let resolved = absolute.ancestors().find_map(|existing| {
        Some(existing.canonicalize().ok()?.join(absolute.strip_prefix(existing).ok()?))
    });
    let resolved = resolved.with_context(outside)?;
    let top = resolved.ancestors().find(|it| is_repository(it)).with_context(outside)?;
    let names: Vec<_> = resolved.strip_prefix(top)?.iter().map(|it| it.to_string_lossy()).collect();
    Ok((top.components().collect(), names.join("/")))
}
