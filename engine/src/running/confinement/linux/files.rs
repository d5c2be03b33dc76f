//! What the supervisor does about a call that reads or changes a file.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::calls::{Change, Place};
use super::filter::{Verdict, WRITING_FLAGS};
use super::task::Task;
use super::{DEVICES, SHARED_MEMORY};
use crate::running::confinement::{Note, Policy, Refusal};

/// Programs try these in passing, as when they name a thread, and go on without them.
const UNREMARKABLE: &[&str] = &["/proc", "/dev/tty", "/dev/stdout", "/dev/stderr"];

pub(super) struct Files<'p> {
    policy: &'p Policy,
    /// Each with whether it was listed.
    noted_reads: FxHashSet<(PathBuf, bool)>,
}

impl<'p> Files<'p> {
    pub fn new(policy: &'p Policy) -> Files<'p> {
        Files { policy, noted_reads: FxHashSet::default() }
    }

    pub fn open(&mut self, task: &Task, place: Place, flags: usize) -> Verdict {
        let flags = task.integer(flags);
        let Some(path) = task.path(place) else { return Verdict::Proceed };
        if flags & libc::O_ACCMODE != libc::O_WRONLY {
            self.note_read(path.clone(), flags & libc::O_DIRECTORY != 0);
        }
        if flags & WRITING_FLAGS == 0 || (flags & libc::O_CREAT == 0 && !path.exists()) {
            return Verdict::Proceed;
        }
        self.judge(&path, if flags & libc::O_EXCL == 0 { Change::Write } else { Change::Create })
    }

    pub fn look(&mut self, task: &Task, place: Place) -> Verdict {
        if let Some(path) = task.path(place) {
            // pytest looks at every file beside the tests. Of prose, that asks only whether it is there.
            let is_prose = path.extension().is_some_and(|ending| ending == "md" || ending == "rst");
            match path.parent().filter(|_| is_prose && path.exists()) {
                Some(folder) => self.note_read(folder.to_owned(), true),
                None => self.note_read(path, false),
            }
        }
        Verdict::Proceed
    }

    fn note_read(&mut self, path: PathBuf, is_listed: bool) {
        if self.policy.notes_reads && self.noted_reads.insert((path.clone(), is_listed)) {
            Note::Read(if is_listed { path.join("") } else { path }).send();
        }
    }

    pub fn change(&self, task: &Task, changes: &[(Change, Place)]) -> Verdict {
        for (change, place) in changes {
            let change = match *change {
                Change::AlterByFlags(at) if task.integer(at) & libc::AT_SYMLINK_NOFOLLOW != 0 => {
                    Change::AlterLink
                }
                Change::AlterByFlags(_) => Change::Alter,
                change => change,
            };
            let verdict = match task.path(*place) {
                // Removing what is not there changes nothing.
                Some(path)
                    if changes.len() == 1 && change == Change::Replace && !is_there(&path) =>
                {
                    Verdict::Proceed
                }
                Some(path) => self.judge(&path, change),
                None if is_guarded_by_landlock(change) => Verdict::Proceed,
                None => Verdict::Fail(libc::EACCES),
            };
            if verdict != Verdict::Proceed {
                return verdict;
            }
        }
        Verdict::Proceed
    }

    fn judge(&self, path: &Path, change: Change) -> Verdict {
        let is_bound_to_fail = match change {
            Change::Create => is_there(path),
            Change::Alter | Change::AlterLink => !is_there(path),
            _ => false,
        };
        if is_bound_to_fail || !path.is_absolute() {
            return Verdict::Proceed;
        }
        let follows_link = matches!(change, Change::Write | Change::Alter);
        let Some(mut real) = resolved(path, follows_link) else { return Verdict::Proceed };
        if let Some(shadow) =
            self.policy.shadows.iter().find(|shadow| path.starts_with(&shadow.own))
        {
            // A folder must be its own to be found empty, and a file to be written.
            let is_needed_itself = follows_link || (change == Change::Replace && path.is_dir());
            if !self.policy.lets_write(&real) || real.starts_with(&shadow.own) {
                shadow
                    .make_own(if is_needed_itself { path } else { path.parent().unwrap_or(path) })
                    .ok();
                real = resolved(path, follows_link).unwrap_or(real);
                Note::Touched(real.clone()).send();
            }
        }
        if self.policy.lets_write(&real) {
            return Verdict::Proceed;
        }
        let is_of_others =
            self.policy.others.shared_memory.iter().any(|entry| real.starts_with(entry));
        let is_device = DEVICES.iter().any(|device| real.starts_with(device));
        if !is_of_others
            && (real.starts_with(SHARED_MEMORY) || (is_device && change == Change::Write))
        {
            return Verdict::Proceed;
        }
        if !UNREMARKABLE.iter().any(|place| path.starts_with(place) || real.starts_with(place)) {
            Note::Refused(Refusal::Write(real)).send();
        }
        // Landlock knows better where a path leads, and so has the last word where it has one.
        match is_guarded_by_landlock(change) && !is_of_others {
            true => Verdict::Proceed,
            false => Verdict::Fail(libc::EACCES),
        }
    }
}

fn is_guarded_by_landlock(change: Change) -> bool {
    matches!(change, Change::Create | Change::Replace | Change::Write)
}

fn is_there(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// The path without links, of which the last name need not exist. Nothing if its folder does not.
pub(super) fn resolved(path: &Path, follows_link: bool) -> Option<PathBuf> {
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if !follows_link || !is_there(path) => {
            Some(folder.canonicalize().ok()?.join(name))
        }
        _ => path.canonicalize().ok(),
    }
}
