//! The project as the analysis sees it: files read on demand, and a record of every read.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};

use elsa::sync::FrozenMap;
use goesred_grammars::{Language, Lines, Source};
use goesred_rules::{Analysis, File, FileFacts, Project};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Scan;
use crate::input::files::{self, Listings, Stamp};

pub(super) struct Workspace<'a> {
    pub scan: &'a Scan<'a>,
    earlier: &'a Remembered,
    listings: Listings<'a>,
    all_files: OnceLock<Vec<String>>,
    /// By path, followed by the text of any outside macros.
    analysed: FrozenMap<String, Box<OnceLock<Option<Arc<Analysed>>>>>,
    /// Each file as this scan first saw it, which tells whether a later read gave the same bytes.
    seen: Mutex<FxHashMap<String, Contents>>,
    failures: Mutex<BTreeMap<String, Failure>>,
}

/// What an earlier scan learnt of single files.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Remembered {
    /// Only those that have a stamp.
    contents: FxHashMap<String, Contents>,
    /// Between runs the cache keeps these one by one, since few of them are needed again.
    #[serde(skip)]
    analysed: FxHashMap<String, Arc<Analysed>>,
}

struct Analysed {
    path: String,
    fingerprint: [u8; 32],
    facts: FileFacts,
    lines: Lines,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Contents {
    /// Taken before the bytes were read, so an edit in between only makes it stale.
    stamp: Option<Stamp>,
    fingerprint: [u8; 32],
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

impl<'a> Workspace<'a> {
    pub fn new(scan: &'a Scan<'a>, earlier: &'a Remembered) -> Self {
        Workspace {
            scan,
            earlier,
            listings: Listings::new(scan.store, &scan.selection.targets),
            all_files: OnceLock::new(),
            analysed: FrozenMap::new(),
            seen: Mutex::default(),
            failures: Mutex::default(),
        }
    }

    pub fn with_analysis<T>(&self, work: impl FnOnce(&Analysis) -> T) -> T {
        self.with_analysis_at(goesred_rules::Depth::Verdict, work)
    }

    pub fn with_analysis_at<T>(
        &self,
        depth: goesred_rules::Depth,
        work: impl FnOnce(&Analysis) -> T,
    ) -> T {
        let is_test_path = |path: &str| self.scan.config.is_test_path(path);
        work(
            &Analysis::new(self, self.scan.analyser.vocabulary())
                .with_test_paths(&is_test_path)
                .at_depth(depth),
        )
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

    /// What is known of a listed file's bytes without reading them; or else its stamp.
    fn recognise(&self, path: &str) -> Result<Contents, Option<Stamp>> {
        if let Some(seen) = locked(&self.seen).get(path) {
            return Ok(*seen);
        }
        let stamp = self.scan.store.stamp(path);
        let earlier =
            self.earlier.contents.get(path).filter(|it| it.stamp == stamp).ok_or(stamp)?;
        Ok(*locked(&self.seen).entry(path.to_owned()).or_insert(*earlier))
    }

    /// Notes what a read gave, provided that the bytes are the same each time.
    fn see(&self, path: &str, read: Contents) -> Option<()> {
        let mut seen = locked(&self.seen);
        let first = seen.entry(path.to_owned()).or_insert(read);
        if first.fingerprint != read.fingerprint {
            self.refuse(path, "it changed during the scan");
            return None;
        }
        first.sha256 = first.sha256.or(read.sha256);
        Some(())
    }

    /// A listed file's bytes, with their fingerprint.
    fn read(&self, path: &str) -> Option<(Vec<u8>, [u8; 32])> {
        let known = self.has_file(path).then(|| self.recognise(path))?;
        let bytes = self.scan.store.read(path).map_err(|cause| self.fail(path, &cause)).ok()?;
        let fingerprint = blake3::hash(&bytes).into();
        let needs_digest = self.scan.with_digests && !known.is_ok_and(|it| it.sha256.is_some());
        let sha256 = needs_digest.then(|| Sha256::digest(&bytes).into());
        self.see(path, Contents { stamp: known.err().flatten(), fingerprint, sha256 })?;
        Some((bytes, fingerprint))
    }

    fn known_fingerprint(&self, path: &str) -> Option<[u8; 32]> {
        let known = self.has_file(path).then(|| self.recognise(path))?;
        known.ok().map(|it| it.fingerprint).or_else(|| Some(self.read(path)?.1))
    }

    fn fail(&self, path: &str, cause: &io::Error) {
        let is_oversized = cause.kind() == io::ErrorKind::FileTooLarge;
        locked(&self.failures)
            .entry(path.to_owned())
            .or_insert(Failure { reason: cause.to_string(), is_oversized });
    }

    /// Lists a file as unread.
    pub fn refuse(&self, path: &str, reason: &str) {
        self.fail(path, &io::Error::other(reason));
    }

    /// A file's SHA-256 in hexadecimal, however large it is.
    pub fn digest(&self, path: &str) -> Option<String> {
        let known = self.recognise(path);
        if let Some(sha256) = known.ok().and_then(|it| it.sha256) {
            return Some(files::hexadecimal(&sha256));
        }
        let digests = || -> io::Result<([u8; 32], [u8; 32])> {
            let (mut file, mut buffer) = (self.scan.store.open(path)?, [0; 1 << 15]);
            let (mut fingerprint, mut sha256) = (blake3::Hasher::new(), Sha256::new());
            while let length @ 1.. = file.read(&mut buffer)? {
                fingerprint.update(&buffer[..length]);
                sha256.update(&buffer[..length]);
            }
            Ok((fingerprint.finalize().into(), sha256.finalize().into()))
        };
        let (fingerprint, sha256) = digests().map_err(|cause| self.fail(path, &cause)).ok()?;
        let stamp = known.err().flatten();
        self.see(path, Contents { stamp, fingerprint, sha256: Some(sha256) })?;
        Some(files::hexadecimal(&sha256))
    }

    /// What a later scan can use, and for how many files the cache lacks it.
    pub fn remembered(&self) -> (Remembered, usize) {
        let mut remembered = self.earlier.clone();
        let mut changed = 0;
        for (path, contents) in locked(&self.seen).iter().filter(|(_, it)| it.stamp.is_some()) {
            if remembered.contents.get(path) != Some(contents) {
                changed += 1;
                remembered.contents.insert(path.clone(), *contents);
            }
        }
        for key in self.analysed.keys_cloned() {
            let analysed = self.analysed.get(&key).and_then(|slot| slot.get()?.clone());
            remembered.analysed.extend(analysed.map(|it| (key, it)));
        }
        if let Some(files) = self.all_files.get() {
            let seen = locked(&self.seen);
            remembered
                .contents
                .retain(|path, _| seen.contains_key(path) || files.binary_search(path).is_ok());
            remembered.analysed.retain(|_, it| files.binary_search(&it.path).is_ok());
        }
        (remembered, changed)
    }

    /// Forgets the failures of the files that turned out not to matter.
    pub fn keep_failures(&self, matters: impl Fn(&str) -> bool) {
        locked(&self.failures).retain(|path, _| matters(path));
    }

    pub fn failures(&self) -> BTreeMap<String, Failure> {
        locked(&self.failures).clone()
    }

    /// The lines of an analysed file.
    pub fn lines(&self, path: &str) -> &Lines {
        static NONE: LazyLock<Lines> = LazyLock::new(|| Lines::of(""));
        self.analysed(path, "").map_or(&NONE, |file| &file.lines)
    }

    fn analysed(&self, path: &str, outside_macros: &str) -> Option<&Analysed> {
        let key =
            if outside_macros.is_empty() { path } else { &format!("{path}\0{outside_macros}") };
        let slot = self
            .analysed
            .get(key)
            .unwrap_or_else(|| self.analysed.insert(key.to_owned(), Box::default()));
        let recall = || {
            let earlier = self.earlier.analysed.get(key)?;
            (self.known_fingerprint(path)? == earlier.fingerprint).then(|| earlier.clone())
        };
        let analyse = || recall().or_else(|| self.analyse(path, outside_macros).map(Arc::new));
        slot.get_or_init(analyse).as_deref()
    }

    fn analyse(&self, path: &str, outside_macros: &str) -> Option<Analysed> {
        let language = Language::of_path(path)?;
        let (bytes, fingerprint) = self.read(path)?;
        let (text, is_lossy) = files::decode_noting_loss(&bytes);
        let source = Source { path, text: &text, outside_macros };
        let facts = match files::fault_in(&text) {
            Some(fault) => Err(fault.to_owned()),
            None => self.scan.analyser.analyse(language, source, fingerprint.into()),
        };
        // A stray byte in a comment does no harm. One that the parser trips over does.
        let lost = text.match_indices(char::REPLACEMENT_CHARACTER).map(|(at, _)| at as u32);
        let facts = facts.and_then(|facts| match is_lossy && facts.is_broken_by(lost) {
            true => Err(files::NOT_TEXT.to_owned()),
            false => Ok(facts),
        });
        let facts = facts.map_err(|reason| self.refuse(path, &reason)).ok()?;
        Some(Analysed { path: path.to_owned(), fingerprint, facts, lines: Lines::of(&text) })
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

    fn fingerprint(&self, path: &str) -> Option<goesred_rules::Digest> {
        self.known_fingerprint(path).as_ref().map(goesred_rules::digest_of)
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
    use crate::input::files::{Disk, Entry, Selection, Store};
    use crate::scanning::scan::{Analyser, Scan};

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
