//! Stage 1: reads a patch, and rebuilds the files that it proposes in memory.

mod hunks;
mod paths;
mod sections;

use std::collections::BTreeMap;

use super::record::{Code, Reason};
use crate::input::files::{self, EntryKind, Store};
use sections::Section;

/// The most files that one patch may name.
const MOST_FILES: usize = 1000;

/// The files that a patch writes.
#[derive(Default)]
pub(super) struct Proposal {
    pub files: BTreeMap<String, Vec<u8>>,
    /// Those of them that the base has too.
    pub changed: Vec<String>,
    lacks_prefixes: bool,
}

impl Proposal {
    /// The command that writes these very files.
    pub fn command(&self) -> &'static str {
        if self.lacks_prefixes { "git apply -p0" } else { "git apply" }
    }

    pub fn new_paths(&self) -> impl Iterator<Item = &String> {
        self.files.keys().filter(|path| !self.changed.contains(path))
    }
}

/// The proposal, or every reason why the patch cannot be applied safely.
pub(super) fn rebuild(patch: &[u8], base: &dyn Store) -> Result<Proposal, Vec<Reason>> {
    let top = base.list("").unwrap_or_default();
    let is_in_base = |name: &str| top.iter().any(|it| it.name == name);
    let sections = sections::read(patch, &is_in_base).map_err(|reason| vec![reason])?;
    if sections.is_empty() {
        let message = "it changes no file; give the output of `git diff` or `diff -u`";
        return Err(vec![Reason::new(Code::EmptyPatch, message)]);
    }
    if sections.len() > MOST_FILES {
        let message = format!("it names more than the limit of {MOST_FILES} files");
        return Err(vec![Reason::new(Code::MalformedPatch, message)]);
    }
    let (mut proposal, mut reasons) = (Proposal::default(), Vec::new());
    for section in &sections {
        if let Err((code, message)) = add(section, base, &mut proposal) {
            reasons.push(Reason::new(code, message).in_file(&section.path));
        }
    }
    proposal.lacks_prefixes = !sections[0].has_prefix;
    if reasons.is_empty() && sections.iter().any(|it| it.has_prefix != sections[0].has_prefix) {
        let message = "only some of its paths have a prefix such as `b/`, so `git apply` would \
                       write other files; make it with `git diff`";
        reasons.push(Reason::new(Code::MalformedPatch, message));
    }
    if reasons.is_empty() { Ok(proposal) } else { Err(reasons) }
}

type Refusal = (Code, String);

fn add(section: &Section, base: &dyn Store, proposal: &mut Proposal) -> Result<(), Refusal> {
    let path = &section.path;
    let refuse = |code, message: &str| Err((code, message.to_owned()));
    if let Some(fault) = paths::fault(path) {
        return refuse(Code::UnsafePath, fault);
    }
    if let Some((code, message)) = section.refusal {
        return refuse(code, message);
    }
    let collides = |other: &String| {
        let (path, other) = (path.to_lowercase(), other.to_lowercase());
        files::is_within(&path, &other) || files::is_within(&other, &path)
    };
    if proposal.files.keys().any(collides) {
        return refuse(Code::MalformedPatch, "the patch names this path twice; squash it into one");
    }
    let exists = exists(path, base)?;
    let old = match (exists, section.is_new) {
        (true, true) => return refuse(Code::PatchDoesNotApply, "it is added, but exists already"),
        (true, false) => base.read(path).map_err(|cause| {
            (Code::PatchDoesNotApply, format!("the file cannot be read: {cause}"))
        })?,
        (false, _) => Vec::new(),
    };
    let Some(new) = hunks::apply(&section.hunks, &old) else {
        return refuse(Code::PatchDoesNotApply, "its hunks do not fit the repository's file");
    };
    if new.contains(&0) {
        return refuse(Code::BinaryContent, "its content is binary");
    }
    if exists && new.is_empty() {
        return refuse(Code::Deletion, "the patch empties or deletes it");
    }
    proposal.changed.extend(exists.then(|| path.clone()));
    proposal.files.insert(path.clone(), new);
    Ok(())
}

/// Whether the base has a file at `path`, to which only real folders may lead.
fn exists(path: &str, base: &dyn Store) -> Result<bool, Refusal> {
    let mut reached = String::new();
    for name in path.split('/') {
        let entries = base.list(&reached).map_err(|cause| {
            (Code::PatchDoesNotApply, format!("`{reached}` cannot be listed: {cause}"))
        })?;
        let exact = entries.iter().find(|it| it.name == name);
        let namesake = entries.iter().find(|it| it.name.to_lowercase() == name.to_lowercase());
        let Some(entry) = exact.or(namesake) else { return Ok(false) };
        reached = files::join(&reached, &entry.name);
        let refuse = |code, fault| Err((code, format!("`{reached}` {fault}")));
        match (entry.kind, reached == path) {
            _ if exact.is_none() => {
                return refuse(Code::UnsafePath, "differs from it only in case");
            }
            (EntryKind::File, true) | (EntryKind::Folder, false) => {}
            (EntryKind::File, false) => return refuse(Code::PatchDoesNotApply, "is a file"),
            (EntryKind::Folder, true) => return refuse(Code::PatchDoesNotApply, "is a folder"),
            _ => return refuse(Code::Link, "is a link or a special file"),
        }
    }
    Ok(true)
}
