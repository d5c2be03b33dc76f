//! A reached check that borrows nothing, so that the judges of several files can share it.

use super::steps::{Reached, Spot};
use crate::resolve::Context;

pub(super) struct Kept {
    check: Reached<'static>,
    /// The path of each of its spots, in the order of [`Reached::with_paths`].
    paths: Vec<String>,
}

impl Kept {
    pub fn of(check: &Reached) -> Kept {
        let mut paths = Vec::new();
        let check = check.with_paths(|path| {
            paths.push(path.to_owned());
            ""
        });
        Kept { check, paths }
    }

    pub fn restored<'p>(&self, context: &Context<'p>) -> Reached<'p> {
        let mut files = self.paths.iter().map(|path| context.project.file(path));
        self.check.with_paths(|_| files.next().flatten().map_or("", |file| file.path))
    }
}

impl Reached<'_> {
    fn with_paths<'q>(&self, mut path: impl FnMut(&str) -> &'q str) -> Reached<'q> {
        let mut spot = |it: &Spot| Spot { path: path(it.path), span: it.span };
        let (at, via) = (spot(&self.at), self.via.iter().map(&mut spot).collect());
        let flaw = self.flaw.map(|(flaw, at)| (flaw, spot(&at)));
        Reached {
            at,
            via,
            flaw,
            grade: self.grade,
            delivery: self.delivery,
            guard: self.guard,
            is_failure: self.is_failure,
            is_returned: self.is_returned,
            runs_later: self.runs_later,
            lead: self.lead,
            has_caller: self.has_caller,
            is_about_import: self.is_about_import,
        }
    }
}
