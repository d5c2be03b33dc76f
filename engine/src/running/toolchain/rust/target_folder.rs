//! The probe's own target folder. The user's is only ever read.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::input::files;
use crate::running::toolchain::{Context, ancestors};

/// Past this, much of a target folder is stale, and copying it may cost more than it saves.
const MOST_SEED_BYTES: u64 = 2 << 30;
/// The extensions of the files in `deps` that a later build can use.
const LIBRARIES: &[&str] = &["rlib", "rmeta", "so", "dylib", "dll"];

pub(super) fn path(context: &Context) -> String {
    context.in_scratch("target")
}

/// Copies the dependencies that the user has compiled already, and says whether there were any.
/// The project's own crates are built again, since the copy's files are newer.
pub(super) fn seed(context: &Context, folder: &str) -> bool {
    let (Some(original), own) = (context.project.executor.original(), PathBuf::from(path(context)))
    else {
        return false;
    };
    let mark = own.join("goesred-seeded");
    if own.exists() {
        return mark.exists();
    }
    let chosen = context.inherited("CARGO_TARGET_DIR").map(PathBuf::from);
    let manifest = files::join(folder, "Cargo.toml");
    let mut targets =
        chosen.into_iter().chain(ancestors(&manifest).map(|it| original.join(it).join("target")));
    let Some(target) = targets.find(|it| it.join("debug/deps").is_dir()) else { return false };

    let is_library =
        |it: &PathBuf| it.extension().is_some_and(|it| LIBRARIES.iter().any(|known| it == *known));
    let mut paths: Vec<PathBuf> = walk(&target.join("debug/deps")).filter(is_library).collect();
    paths
        .extend(["debug/.fingerprint", "debug/build"].iter().flat_map(|it| walk(&target.join(it))));
    let bytes: u64 = paths.iter().filter_map(|it| it.metadata().ok()).map(|it| it.len()).sum();
    let copy_all = || {
        paths.iter().try_for_each(|it| copy(it, &own.join(it.strip_prefix(&target).unwrap_or(it))))
    };
    if bytes <= MOST_SEED_BYTES && copy_all().and_then(|()| fs::write(mark, "")).is_ok() {
        return true;
    }
    fs::remove_dir_all(own).ok();
    false
}

/// Cargo tells by the times which files are up to date.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::copy(from, to)?;
    File::options().write(true).open(to)?.set_modified(from.metadata()?.modified()?)
}

fn walk(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut walk = ignore::WalkBuilder::new(folder);
    let entries =
        walk.standard_filters(false).filter_entry(|it| it.file_name() != "incremental").build();
    entries
        .flatten()
        .filter(|it| it.file_type().is_some_and(|it| it.is_file()))
        .map(ignore::DirEntry::into_path)
}
