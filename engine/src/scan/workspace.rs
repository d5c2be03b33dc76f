//! The project as the analysis sees it: files read on demand, and a record of every read.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use elsa::sync::FrozenMap;
use goesred_grammars::{Language, Source};
use goesred_rules::{File, FileFacts, Project};
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use super::Scan;
use crate::files::{self, Listings};

pub(super) struct Workspace<'a> {
    pub scan: &'a Scan<'a>,
    listings: Listings<'a>,
    all_files: OnceLock<Vec<String>>,
    /// By path, followed by the text of any outside macros.
    analysed: FrozenMap<String, Box<OnceLock<Option<Analysed>>>>,
    reads: Mutex<FxHashMap<String, FirstRead>>,
    failures: Mutex<BTreeMap<String, Failure>>,
}

struct Analysed {
    path: String,
    facts: FileFacts,
    /// The offset at which each line starts.
    lines: Vec<u32>,
}

struct FirstRead {
    /// Tells whether a later read gave the same bytes. None for a file that is too large to keep.
    fingerprint: Option<blake3::Hash>,
    sha256: Option<[u8; 32]>,
}

#[derive(Clone)]
pub(super) struct Failure {
    pub reason: String,
    pub is_oversized: bool,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn hexadecimal(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}

impl<'a> Workspace<'a> {
    pub fn new(scan: &'a Scan<'a>) -> Self {
        Workspace {
            scan,
            listings: Listings::new(scan.store, &scan.selection.targets),
            all_files: OnceLock::new(),
            analysed: FrozenMap::new(),
            reads: Mutex::default(),
            failures: Mutex::default(),
        }
    }

    /// The selected files, sorted; and what is selected but cannot be opened, with the reason.
    pub fn selected(&self) -> (Vec<String>, Vec<(String, String)>) {
        let (mut paths, mut refused) = (Vec::new(), Vec::new());
        for target in &self.scan.selection.targets {
            for (folder, listing) in self.listings.walk(target) {
                paths.extend(listing.files.iter().map(|name| files::join(&folder, name)));
                refused.extend_from_slice(&listing.refused);
            }
            paths.extend(self.has_file(target).then(|| target.clone()));
            let beside =
                self.listings.get(files::split(target).0).into_iter().flat_map(|it| &it.refused);
            refused.extend(beside.filter(|(path, _)| path == target).cloned());
        }
        paths.sort_unstable();
        paths.dedup();
        refused.sort_unstable();
        refused.dedup();
        if self.scan.selection.is_whole() {
            self.all_files.get_or_init(|| paths.clone());
        }
        (paths, refused)
    }

    pub fn is_folder(&self, path: &str) -> bool {
        self.listings.get(path).is_some()
    }

    /// A listed file's bytes with their fingerprint, provided that they are the same each time.
    fn read(&self, path: &str) -> Option<(Vec<u8>, blake3::Hash)> {
        if !self.has_file(path) {
            return None;
        }
        let bytes = self.scan.store.read(path).map_err(|cause| self.fail(path, &cause)).ok()?;
        let fingerprint = blake3::hash(&bytes);
        let known = locked(&self.reads).get(path).map(|first| first.fingerprint);
        let first = known.unwrap_or_else(|| {
            let sha256 = self.scan.with_digests.then(|| Sha256::digest(&bytes).into());
            let read = FirstRead { fingerprint: Some(fingerprint), sha256 };
            locked(&self.reads).entry(path.to_owned()).or_insert(read).fingerprint
        });
        if first != Some(fingerprint) {
            self.fail(path, &io::Error::other("it changed during the scan"));
            return None;
        }
        Some((bytes, fingerprint))
    }

    fn fail(&self, path: &str, cause: &io::Error) {
        let is_oversized = cause.kind() == io::ErrorKind::FileTooLarge;
        locked(&self.failures)
            .entry(path.to_owned())
            .or_insert(Failure { reason: cause.to_string(), is_oversized });
    }

    /// Makes a file unread in which a parse error hides the test at `offset`.
    pub fn note_hidden_test(&self, path: &str, offset: u32) {
        let line = self.lines(path).partition_point(|start| *start <= offset);
        let reason = format!(
            "a syntax error, or syntax that goesred does not know, hides the test at line {line}"
        );
        self.fail(path, &io::Error::other(reason));
    }

    /// Takes the digest of a file that the analysis did not need, however large it is.
    pub fn ensure_digest(&self, path: &str) {
        if locked(&self.reads).contains_key(path) {
            return;
        }
        let digest = || -> io::Result<[u8; 32]> {
            let (mut file, mut digest, mut buffer) =
                (self.scan.store.open(path)?, Sha256::new(), [0; 1 << 15]);
            loop {
                match file.read(&mut buffer)? {
                    0 => return Ok(digest.finalize().into()),
                    length => digest.update(&buffer[..length]),
                }
            }
        };
        match digest() {
            Ok(sha256) => drop(
                locked(&self.reads)
                    .insert(path.to_owned(), FirstRead { fingerprint: None, sha256: Some(sha256) }),
            ),
            Err(cause) => self.fail(path, &cause),
        }
    }

    pub fn sha256(&self, path: &str) -> String {
        locked(&self.reads)
            .get(path)
            .and_then(|read| read.sha256)
            .map(|it| hexadecimal(&it))
            .unwrap_or_default()
    }

    /// The path and the digest of every file that was read.
    pub fn digests(&self) -> Vec<(String, String)> {
        let reads = locked(&self.reads);
        reads
            .iter()
            .filter_map(|(path, read)| Some((path.clone(), hexadecimal(&read.sha256?))))
            .collect()
    }

    pub fn failures(&self) -> BTreeMap<String, Failure> {
        locked(&self.failures).clone()
    }

    /// The offset at which each line of an analysed file starts.
    pub fn lines(&self, path: &str) -> &[u32] {
        self.analysed(path, "").map_or(&[], |file| &file.lines)
    }

    fn analysed(&self, path: &str, outside_macros: &str) -> Option<&Analysed> {
        let key =
            if outside_macros.is_empty() { path } else { &format!("{path}\0{outside_macros}") };
        let slot = self
            .analysed
            .get(key)
            .unwrap_or_else(|| self.analysed.insert(key.to_owned(), Box::default()));
        let analyse = || {
            let language = Language::of_path(path)?;
            let (bytes, fingerprint) = self.read(path)?;
            let text = files::decode(&bytes);
            let facts = self.scan.analyser.analyse(
                language,
                Source { path, text: &text, outside_macros },
                fingerprint,
            );
            let facts = facts.map_err(|reason| self.fail(path, &io::Error::other(reason))).ok()?;
            let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32 + 1);
            let mut lines: Vec<u32> = [0].into_iter().chain(breaks).collect();
            lines.shrink_to_fit();
            Some(Analysed { path: path.to_owned(), facts, lines })
        };
        slot.get_or_init(analyse).as_ref()
    }
}

impl Project for Workspace<'_> {
    fn file_with_macros(&self, path: &str, outside_macros: &str) -> Option<File<'_>> {
        let Analysed { path, facts, .. } = self.analysed(path, outside_macros)?;
        Some(File { path, language: Language::of_path(path)?, facts })
    }

    fn text(&self, path: &str) -> Option<String> {
        self.read(path).map(|(bytes, _)| files::decode(&bytes).into_owned())
    }

    fn files_in(&self, folder: &str) -> Option<&[String]> {
        self.listings.get(folder).map(|listing| listing.files.as_slice())
    }

    fn files(&self) -> &[String] {
        if let Some(known) = self.all_files.get() {
            return known;
        }
        // Walked outside the lock, since a thread that waits in a parallel walk takes on other work.
        let listings = self.listings.walk("");
        let paths = listings
            .iter()
            .flat_map(|(folder, it)| it.files.iter().map(|name| files::join(folder, name)));
        let mut paths: Vec<String> = paths.collect();
        paths.sort_unstable();
        self.all_files.get_or_init(|| paths)
    }
}

#[cfg(test)]
mod tests {
    use std::io::{self, Read};

    use crate::Options;
    use crate::files::{Disk, Entry, Selection, Store};
    use crate::scan::{Analyser, Scan};

    /// A real folder, in which one file is edited each time that it has been read.
    struct Restless(Disk);

    impl Store for Restless {
        fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
            self.0.list(folder)
        }

        fn open(&self, path: &str) -> io::Result<Box<dyn Read + '_>> {
            let bytes = self.0.read(path)?;
            if path == "test_restless.py" {
                std::fs::write(self.0.root.join(path), [b"\n", &bytes[..]].concat())?;
            }
            Ok(Box::new(io::Cursor::new(bytes)))
        }
    }

    #[test]
    fn a_file_that_changes_during_the_scan_is_unread() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["test_restless.py", "test_still.py"] {
            std::fs::write(folder.path().join(name), "def test_it():\n    assert True\n").unwrap();
        }
        let (options, store) = (Options::default(), Restless(Disk { root: folder.path().into() }));
        let analyser = Analyser::new(&options, None);
        let evidence =
            options.on_threads(|| Scan::new(&store, &Selection::whole(), &analyser).run()).unwrap();
        assert_eq!(Vec::from_iter(evidence.files.iter().map(|file| &file.path)), ["test_still.py"]);
        assert_eq!(evidence.unread[0].reason, "it changed during the scan");
    }
}
