//! The only way from the analysis to the project, so that no read goes unrecorded.

use std::cell::RefCell;
use std::sync::Arc;

use goesred_grammars::Language;

use super::journal::{Failure, Journal, Question, ReadId, digest};
use crate::model::{Digest, File, Project, count_step};

/// A [`Project`] as one piece of work sees it.
pub(crate) struct Reader<'p> {
    project: &'p dyn Project,
    pub(super) journal: Arc<Journal>,
    /// What has been read so far. The latest reads belong to the innermost recording.
    reads: RefCell<Vec<ReadId>>,
}

/// Whether a piece of work could read every file that it asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sight {
    Whole,
    Partial,
}

impl<'p> Reader<'p> {
    pub(super) fn new(project: &'p dyn Project, journal: Arc<Journal>) -> Self {
        Reader { project, journal, reads: RefCell::default() }
    }

    /// A source file with its facts, unless it is missing or could not be read.
    pub fn file(&self, path: &str) -> Option<File<'p>> {
        self.file_with_macros(path, "")
    }

    /// The same, analysed with the text of macros from other files.
    pub fn file_with_macros(&self, path: &str, outside_macros: &str) -> Option<File<'p>> {
        let file = self.project.file_with_macros(path, outside_macros);
        match file {
            Some(_) => self.note(Question::Bytes, path),
            None => self.note_failure(Question::NoFacts, &format!("{path}\0{outside_macros}")),
        }
        file
    }

    /// A file's text, which is read anew and not kept.
    pub fn text(&self, path: &str) -> Option<String> {
        let text = self.project.text(path);
        match text {
            Some(_) => self.note(Question::Bytes, path),
            None => self.note_failure(Question::NoText, path),
        }
        text
    }

    pub fn has_file(&self, path: &str) -> bool {
        self.note(Question::IsFile, path);
        self.project.has_file(path)
    }

    pub fn has_folder(&self, path: &str) -> bool {
        self.note(Question::IsFolder, path);
        self.project.files_in(path).is_some()
    }

    /// The names of the files directly in a folder, sorted; nothing if there is no such folder.
    pub fn files_in(&self, folder: &str) -> Option<&'p [String]> {
        self.note(Question::Listing, folder);
        self.project.files_in(folder)
    }

    /// The path of every file, sorted. Whatever uses it is worked out anew when any file is added.
    pub fn files(&self) -> &'p [String] {
        self.files_under("")
    }

    /// The files at any depth under `folder`.
    pub fn files_under(&self, folder: &str) -> &'p [String] {
        self.note(Question::Under, folder);
        files_under(self.project, folder)
    }

    /// Gives the result of `work`, and what it read. That is not counted as read by the caller.
    pub fn recording<T>(&self, work: impl FnOnce() -> T) -> (T, ReadId) {
        let start = self.reads.borrow().len();
        let result = work();
        let reads = self.reads.borrow_mut().split_off(start);
        (result, self.journal.group(reads))
    }

    /// Gives the result of `work`, and whether some file that it asked for could not be read.
    pub fn noting_gaps<T>(&self, work: impl FnOnce() -> T) -> (T, Sight) {
        let (result, reads) = self.recording(work);
        self.replay(reads);
        (result, if self.journal.is_partial(reads) { Sight::Partial } else { Sight::Whole })
    }

    /// Counts an earlier recording as read again.
    pub fn replay(&self, reads: ReadId) {
        count_step();
        self.reads.borrow_mut().push(reads);
    }

    fn note(&self, question: Question, about: &str) {
        self.replay(self.ask(question, about));
    }

    /// A second try might succeed, so the project is not asked again.
    fn note_failure(&self, question: Question, about: &str) {
        let add = || self.journal.add(question, about.into(), self.failure(question, about), None);
        self.replay(self.journal.find(question, about).unwrap_or_else(add));
    }

    fn failure(&self, question: Question, about: &str) -> Digest {
        let path = about.split('\0').next().unwrap_or_default();
        let could_give_it = question == Question::NoText || Language::of_path(path).is_some();
        let is_unread = could_give_it && self.project.has_file(path);
        (if is_unread { Failure::Unread } else { Failure::Absent }) as Digest
    }

    /// The read that answers a question in this scan.
    pub(super) fn ask(&self, question: Question, about: &str) -> ReadId {
        let add = || self.journal.add(question, about.into(), self.answer(question, about), None);
        self.journal.find(question, about).unwrap_or_else(add)
    }

    pub(super) fn answer(&self, question: Question, about: &str) -> Digest {
        let project = self.project;
        let failure = || self.failure(question, about);
        match question {
            Question::Bytes => project.fingerprint(about).unwrap_or_default(),
            Question::NoText => project.text(about).map_or_else(failure, |_| 0),
            Question::NoFacts => {
                let (path, outside_macros) = about.split_once('\0').unwrap_or((about, ""));
                project.file_with_macros(path, outside_macros).map_or_else(failure, |_| 0)
            }
            Question::IsFile => project.has_file(about).into(),
            Question::IsFolder => project.files_in(about).is_some().into(),
            Question::Listing => digest(&project.files_in(about)),
            Question::Under => digest(files_under(project, about)),
            Question::Index => unreachable!("an index is answered by building it"),
        }
    }
}

fn files_under<'p>(project: &'p dyn Project, folder: &str) -> &'p [String] {
    let files = project.files();
    let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    let start = files.partition_point(|path| *path < prefix);
    &files[start..start + files[start..].partition_point(|path| path.starts_with(&prefix))]
}
