//! Remembers the answer to each job, so that an unchanged probe repeats none and a killed one resumes.
//!
//! A journal is one file, named by a hash of the environment and the request. Each line holds an
//! answer, or inputs that the answers after it depend on. A line that is cut short ends it. A cache
//! that cannot be written makes a probe slower, and nothing else.

use std::fs::{self, File};
use std::io::{Read, Seek, Write};
#[cfg(unix)]
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::conclusion::Conclusions;
use super::inputs::{Input, Snapshot};
use super::schedule::{Answer, Job};
use crate::running::confinement::Allowances;
use crate::running::executor::Executor;
use crate::running::host::ProjectCopy;

const EXTENSION: &str = "goesred-journal";
const MOST_JOURNALS: usize = 64;

/// Where journals are kept, and what the project was like before any test ran.
#[derive(Clone)]
pub(crate) struct Memory {
    folder: PathBuf,
    /// What every answer depends on, whatever its run read.
    basis: String,
    snapshot: Arc<Snapshot>,
}

pub(super) struct Journal<'a> {
    file: File,
    snapshot: &'a Snapshot,
    executor: &'a dyn Executor,
    /// How many of the executor's reads have been written.
    noted_reads: usize,
    /// What earlier probes wrote, if all that they read is unchanged.
    entries: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
enum Entry {
    /// A digest of the mutants and the tests that jobs know by number.
    Survey(String),
    Inputs(Vec<Input>),
    Answer(Job, Answer),
    Conclusions(Conclusions),
}

impl Memory {
    /// No test has run in the `copy` yet.
    pub fn of(cache: &Path, copy: &ProjectCopy, allowances: &Allowances) -> Memory {
        let snapshot = Snapshot::of(copy);
        let program = std::env::current_exe().and_then(fs::metadata).ok();
        let build =
            program.map(|file| (env!("CARGO_PKG_VERSION"), file.len(), file.modified().ok()));
        let basis = format!("{build:?} {allowances:?} {}", snapshot.environment);
        Memory { folder: cache.join("probe"), basis, snapshot: Arc::new(snapshot) }
    }

    /// The journal of one request, whose commands `executor` runs.
    pub(super) fn open<'a>(
        &'a self,
        request: &str,
        executor: &'a dyn Executor,
    ) -> Option<Journal<'a>> {
        fs::create_dir_all(&self.folder).ok()?;
        prune(&self.folder);
        let key = blake3::hash(format!("{} {request}", self.basis).as_bytes());
        let path = self.folder.join(key.to_hex().as_str()).with_extension(EXTENSION);
        let mut options = File::options();
        // It holds what the tests said.
        #[cfg(unix)]
        options.mode(0o600);
        let mut file =
            options.read(true).write(true).create(true).truncate(false).open(path).ok()?;
        // Another probe of the same code is writing it.
        file.try_lock().ok()?;
        let mut text = Vec::new();
        file.read_to_end(&mut text).ok()?;
        let entries = text.split_inclusive(|byte| *byte == b'\n').map_while(read).collect();
        let mut journal =
            Journal { file, snapshot: &self.snapshot, executor, noted_reads: 0, entries };
        if !journal.inputs().all(|input| self.snapshot.still_has(input)) {
            journal.entries.clear();
        }
        Some(journal)
    }
}

impl Journal<'_> {
    fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.entries.iter().flat_map(|entry| match entry {
            Entry::Inputs(inputs) => inputs.as_slice(),
            _ => &[],
        })
    }

    /// The paths of the project's own files that the earlier probe read.
    pub fn files_read(&self) -> impl Iterator<Item = &str> {
        self.inputs().filter_map(|input| match input {
            Input::Own { path, .. } => Some(path.as_str()),
            Input::Outside { .. } => None,
        })
    }

    /// Those of an earlier probe that ran to its end.
    pub fn conclusions(&self) -> Option<Conclusions> {
        match self.entries.last()? {
            Entry::Conclusions(conclusions) => Some(conclusions.clone()),
            _ => None,
        }
    }

    /// Starts to write. Gives the earlier answers if they were for the same `survey`.
    pub fn begin(&mut self, survey: &str) -> Vec<(Job, Answer)> {
        let survey = blake3::hash(survey.as_bytes()).to_string();
        let mut earlier = std::mem::take(&mut self.entries).into_iter();
        let is_same = matches!(earlier.next(), Some(Entry::Survey(old)) if old == survey);
        self.file.set_len(0).and_then(|()| self.file.rewind()).ok();
        self.write(&Entry::Survey(survey));
        let mut answers = Vec::new();
        for entry in earlier.filter(|entry| is_same && !matches!(entry, Entry::Conclusions(_))) {
            self.write(&entry);
            if let Entry::Answer(job, answer) = entry {
                answers.push((job, answer));
            }
        }
        answers
    }

    pub fn add(&mut self, job: &Job, answer: &Answer) {
        // Its sets of bits cannot be read back from JSON, and a line that cannot ends the journal.
        if matches!(answer, Answer::Reach(_)) {
            return;
        }
        self.note_inputs();
        self.write(&Entry::Answer(job.clone(), answer.clone()));
    }

    pub fn conclude(&mut self, conclusions: &Conclusions) {
        self.note_inputs();
        self.write(&Entry::Conclusions(conclusions.clone()));
    }

    fn note_inputs(&mut self) {
        let reads = self.executor.reads_after(self.noted_reads);
        self.noted_reads += reads.len();
        let inputs: Vec<Input> =
            reads.iter().filter_map(|path| self.snapshot.input(path)).collect();
        if !inputs.is_empty() {
            self.write(&Entry::Inputs(inputs));
        }
    }

    fn write(&mut self, entry: &Entry) {
        if let Ok(entry) = serde_json::to_string(entry) {
            let line = format!("{} {entry}\n", checksum(&entry));
            self.file.write_all(line.as_bytes()).ok();
        }
    }
}

fn read(line: &[u8]) -> Option<Entry> {
    let (sum, entry) = str::from_utf8(line).ok()?.strip_suffix('\n')?.split_once(' ')?;
    serde_json::from_str(entry).ok().filter(|_| sum == checksum(entry))
}

fn checksum(entry: &str) -> String {
    blake3::hash(entry.as_bytes()).to_hex()[..8].to_owned()
}

fn prune(folder: &Path) {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    // The user may keep other files here.
    let mut journals: Vec<PathBuf> = paths
        .filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION))
        .collect();
    journals.sort_by_cached_key(|path| {
        std::cmp::Reverse(path.metadata().and_then(|file| file.modified()).ok())
    });
    for journal in journals.iter().skip(MOST_JOURNALS) {
        fs::remove_file(journal).ok();
    }
}
