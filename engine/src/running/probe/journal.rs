//! Remembers the answer to each job, so that an unchanged probe repeats none and a killed one resumes.
//!
//! A journal is one file, named by a hash of the project, the environment and the request. Its
//! first line stamps what the runners used beyond the project, and each later one holds an answer.
//! A line that is cut short ends it. A cache that cannot be written makes a probe slower, and
//! nothing else.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{Read, Seek, Write};
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use blake3::Hasher;
use serde::{Deserialize, Serialize};

use super::conclusion::Conclusions;
use super::schedule::{Answer, Job};
use crate::running::confinement::Allowances;
use crate::running::toolchain::files_within;

const EXTENSION: &str = "goesred-journal";
const MOST_JOURNALS: usize = 64;
/// The shell changes these from one command to the next.
const VOLATILE_VARIABLES: &[&str] = &["_", "SHLVL", "PWD", "OLDPWD"];
/// The times of the files here say nothing about them.
const VOLATILE_FOLDERS: &[&str] = &["/proc", "/sys", "/dev"];

/// Where journals are kept, and a digest of what every answer about one project depends on.
#[derive(Clone)]
pub(crate) struct Memory {
    folder: PathBuf,
    /// Holds the copy, and has another name in each probe.
    temporary: PathBuf,
    project: Hasher,
}

pub(super) struct Journal {
    file: File,
    temporary: PathBuf,
    /// What earlier probes wrote, if the files that they used are unchanged.
    entries: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
enum Entry {
    Basis { inputs: BTreeSet<String>, stamps: String, survey: String },
    Answer(Job, Answer),
    Conclusions(Conclusions),
}

impl Memory {
    /// `temporary` holds the copy, which no test has run in yet, and the packages above it.
    pub fn of(cache: &Path, temporary: &Path, allowances: &Allowances) -> Memory {
        let mut project = Hasher::new();
        project.update(format!("{allowances:?}").as_bytes());
        if let Ok(program) = std::env::current_exe() {
            add_stamp(&mut project, &program);
        }
        let mut variables: Vec<_> = std::env::vars_os().collect();
        variables.retain(|(name, _)| !VOLATILE_VARIABLES.iter().any(|it| name == it));
        variables.sort();
        project.update(format!("{variables:?}").as_bytes());
        for folder in entries(temporary).iter().filter(|it| it.is_dir()) {
            add_contents(&mut project, temporary, folder);
        }
        Memory { folder: cache.join("probe"), temporary: temporary.to_owned(), project }
    }

    /// The journal of one request.
    pub(super) fn open(&self, request: &str) -> Option<Journal> {
        fs::create_dir_all(&self.folder).ok()?;
        prune(&self.folder);
        let key = self.project.clone().update(request.as_bytes()).finalize();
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
        let mut entries: Vec<Entry> =
            text.split_inclusive(|it| *it == b'\n').map_while(read).collect();
        if !matches!(entries.first(), Some(Entry::Basis { inputs, stamps, .. }) if *stamps == stamps_of(inputs))
        {
            entries.clear();
        }
        Some(Journal { file, temporary: self.temporary.clone(), entries })
    }
}

impl Journal {
    /// Those of an earlier probe that ran to its end.
    pub fn conclusions(&self) -> Option<Conclusions> {
        match self.entries.last()? {
            Entry::Conclusions(conclusions) => Some(conclusions.clone()),
            _ => None,
        }
    }

    /// Starts to write. Gives the earlier answers if they were for the same `survey`, which
    /// describes the mutants and the tests that jobs know by number.
    pub fn begin(&mut self, survey: &str, inputs: Vec<PathBuf>) -> Vec<(Job, Answer)> {
        let survey = blake3::hash(survey.as_bytes()).to_string();
        let mut earlier = std::mem::take(&mut self.entries).into_iter();
        let is_same =
            matches!(earlier.next(), Some(Entry::Basis { survey: old, .. }) if old == survey);
        let is_lasting = |path: &PathBuf| {
            path.is_absolute()
                && !path.starts_with(&self.temporary)
                && !VOLATILE_FOLDERS.iter().any(|it| path.starts_with(it))
        };
        let inputs =
            inputs.into_iter().filter(is_lasting).map(|path| path.display().to_string()).collect();
        self.file.set_len(0).and_then(|()| self.file.rewind()).ok();
        self.write(&Entry::Basis { stamps: stamps_of(&inputs), inputs, survey });
        let mut answers = Vec::new();
        for entry in earlier.filter(|_| is_same) {
            if let Entry::Answer(job, answer) = entry {
                self.add(&job, &answer);
                answers.push((job, answer));
            }
        }
        answers
    }

    pub fn add(&mut self, job: &Job, answer: &Answer) {
        self.write(&Entry::Answer(job.clone(), answer.clone()));
    }

    pub fn conclude(&mut self, conclusions: &Conclusions) {
        self.write(&Entry::Conclusions(conclusions.clone()));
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

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.sort();
    paths
}

/// Adds the bytes of the copy's own files, and the stamps of what it links to.
fn add_contents(key: &mut Hasher, root: &Path, path: &Path) {
    let Ok(metadata) = path.symlink_metadata() else { return };
    key.update(format!("{:?} {:?}", path.strip_prefix(root), metadata.permissions()).as_bytes());
    if metadata.is_dir() {
        entries(path).iter().for_each(|it| add_contents(key, root, it));
    } else if let Ok(target) = fs::read_link(path) {
        match target.strip_prefix(root) {
            Ok(inside) => _ = key.update(inside.as_os_str().as_encoded_bytes()),
            Err(_) => files_within(&target).iter().for_each(|it| add_stamp(key, it)),
        }
    } else if let Ok(file) = File::open(path) {
        key.update(&metadata.len().to_le_bytes()).update_reader(file).ok();
    }
}

fn stamps_of(paths: &BTreeSet<String>) -> String {
    let mut key = Hasher::new();
    for path in paths {
        add_stamp(&mut key, Path::new(path));
        // The runner listed this folder.
        if path.ends_with('/') {
            key.update(format!("{:?}", entries(Path::new(path))).as_bytes());
        }
    }
    key.finalize().to_string()
}

/// Adds a name, and what changes with a file's contents or mode. Of a folder, only that it is there.
fn add_stamp(key: &mut Hasher, path: &Path) {
    let stamp = path.metadata().ok().map(|metadata| {
        // An installer or `cp -p` keeps a file's time, and nothing keeps this one.
        #[cfg(unix)]
        let changed = (metadata.ctime(), metadata.ctime_nsec());
        #[cfg(not(unix))]
        let changed = metadata.modified().ok();
        metadata.is_file().then_some((metadata.len(), changed))
    });
    key.update(format!("{path:?} {stamp:?}").as_bytes());
}

fn prune(folder: &Path) {
    let mut journals = entries(folder);
    // The user may keep other files here.
    journals.retain(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
    journals.sort_by_cached_key(|path| {
        std::cmp::Reverse(path.metadata().and_then(|metadata| metadata.modified()).ok())
    });
    for journal in journals.iter().skip(MOST_JOURNALS) {
        fs::remove_file(journal).ok();
    }
}
