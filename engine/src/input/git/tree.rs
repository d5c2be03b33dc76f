//! The files of a commit or of the index, read without a checkout.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Cursor, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::{Mutex, PoisonError};

use crate::input::files::{self, Entry, EntryKind, MAX_FILE_BYTES, Stamp, Store, Tracked};

/// Why a submodule is not read.
pub(crate) const SUBMODULE: &str = "it is a submodule, whose files are not in this commit";
const SUBMODULE_KIND: EntryKind = EntryKind::Refused(SUBMODULE);

pub(crate) struct Tree {
    folder: PathBuf,
    /// By path.
    blobs: BTreeMap<String, Blob>,
    /// A thread takes one of these, or starts one, for each file.
    idle: Mutex<Vec<Reader>>,
}

struct Blob {
    name: String,
    kind: EntryKind,
}

/// A running `git cat-file --batch`.
struct Reader {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Tree {
    /// Each record of `listing` is a mode and other fields, a tab, and a path.
    pub(super) fn new(folder: &Path, listing: &[u8], name_field: usize) -> Tree {
        let blobs = super::records(listing).filter_map(|record| {
            let (fields, path) = record.split_once('\t')?;
            let kind = match fields.get(..3)? {
                _ if path.contains(char::REPLACEMENT_CHARACTER) => {
                    EntryKind::Refused("its name is not UTF-8")
                }
                "100" => EntryKind::File,
                "160" => SUBMODULE_KIND,
                // A link, which is followed when its folder is listed.
                _ => EntryKind::Alias,
            };
            let name = fields.split(' ').nth(name_field)?.to_owned();
            Some((path.to_owned(), Blob { name, kind }))
        });
        Tree { folder: folder.to_owned(), blobs: blobs.collect(), idle: Mutex::default() }
    }

    pub fn has_file(&self, path: &str) -> bool {
        self.blobs.contains_key(path)
    }

    /// The path of every file, link and submodule.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.blobs.keys().map(String::as_str)
    }

    /// The name of the blob at `path`.
    pub fn object(&self, path: &str) -> Option<&str> {
        self.blobs.get(path).map(|blob| blob.name.as_str())
    }

    /// The path and the commit of each submodule.
    pub fn submodules(&self) -> impl Iterator<Item = (&str, &str)> {
        let submodules = self.blobs.iter().filter(|(_, blob)| blob.kind == SUBMODULE_KIND);
        submodules.map(|(path, blob)| (path.as_str(), blob.name.as_str()))
    }

    fn link(&self, path: &str) -> EntryKind {
        let Some(target) = self.followed(path) else { return EntryKind::STRAY_LINK };
        match self.blobs.get(&target).is_some_and(|blob| blob.kind == EntryKind::File) {
            true => EntryKind::link_to_file(files::split(path).1, files::split(&target).1),
            false => EntryKind::Alias,
        }
    }

    /// The path without its links, as the system would find it in a checkout.
    fn followed(&self, path: &str) -> Option<String> {
        const MOST_LINKS: usize = 16;
        const LONGEST_TARGET: u64 = 4096;
        let mut pending: Vec<String> = path.rsplit('/').map(String::from).collect();
        let (mut here, mut links) = (String::new(), 0);
        while let Some(name) = pending.pop() {
            match name.as_str() {
                "" | "." => continue,
                ".." if here.is_empty() => return None,
                ".." => here.truncate(files::split(&here).0.len()),
                _ => here = files::join(&here, &name),
            }
            match self.blobs.get(&here) {
                // What lies in it is not known, and it is reported itself.
                Some(blob) if blob.kind == SUBMODULE_KIND => return Some(here),
                Some(blob) if blob.kind == EntryKind::Alias => {
                    let mut target = String::new();
                    self.contents(blob)
                        .ok()?
                        .take(LONGEST_TARGET)
                        .read_to_string(&mut target)
                        .ok()?;
                    links += 1;
                    if links > MOST_LINKS || target.starts_with('/') {
                        return None;
                    }
                    here.truncate(files::split(&here).0.len());
                    pending.extend(target.rsplit('/').map(String::from));
                }
                _ => {}
            }
        }
        let inside = files::join(&here, "");
        let is_folder = self
            .blobs
            .range(inside.clone()..)
            .next()
            .is_some_and(|(next, _)| next.starts_with(&inside));
        (is_folder || self.has_file(&here)).then_some(here)
    }

    fn contents(&self, blob: &Blob) -> io::Result<Box<dyn Read + '_>> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let mut reader = idle.map_or_else(|| self.start_reader(), Ok)?;
        let size = reader.request(&blob.name)?;
        if size > MAX_FILE_BYTES {
            return Ok(Box::new(reader.take(size)));
        }
        // A line break follows the contents.
        let mut bytes = vec![0; size as usize + 1];
        reader.read_exact(&mut bytes)?;
        bytes.pop();
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(reader);
        Ok(Box::new(Cursor::new(bytes)))
    }

    fn start_reader(&self) -> io::Result<Reader> {
        let mut command = super::command(&self.folder);
        // Left alone, each reader comes to hold its whole pack and 96 MiB of unpacked objects.
        for limit in ["deltaBaseCacheLimit=4m", "packedGitWindowSize=1m", "packedGitLimit=4m"] {
            command.arg("-c").arg(format!("core.{limit}"));
        }
        command.args(["cat-file", "--batch"]);
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let answers = BufReader::new(process.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Reader { process, answers })
    }
}

impl Store for Tree {
    fn tracked(&self) -> Tracked {
        Tracked::Everything
    }

    /// A blob is named by a hash of its bytes.
    fn stamp(&self, path: &str) -> Option<Stamp> {
        let name = &self.blobs.get(path).filter(|it| it.kind == EntryKind::File)?.name;
        let part = |at: usize| u64::from_str_radix(name.get(at..at + 10)?, 16).ok();
        Some([part(0)?, part(10)?, part(20)?, part(30)?])
    }

    fn name(&self) -> Option<String> {
        Some(format!("git objects of {}", self.folder.display()))
    }

    fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let (mut entries, mut from) = (Vec::new(), prefix.clone());
        while let Some((path, blob)) = self.blobs.range(from..).next() {
            let Some(rest) = path.strip_prefix(&prefix) else { break };
            // `0` follows `/`, so it leads past all that a folder holds.
            let (name, kind, successor) = match rest.split_once('/') {
                Some((name, _)) => (name, EntryKind::Folder, '0'),
                None if blob.kind == EntryKind::Alias => (rest, self.link(path), '\0'),
                None => (rest, blob.kind, '\0'),
            };
            from = format!("{}{successor}", files::join(folder, name));
            entries.push(Entry { name: name.to_owned(), kind });
        }
        Ok(entries)
    }

    fn open(&self, path: &str) -> io::Result<Box<dyn Read + '_>> {
        let blob = self.blobs.get(path).filter(|it| it.kind == EntryKind::File);
        let blob = blob.ok_or(io::ErrorKind::NotFound)?;
        self.contents(blob)
    }
}

impl Reader {
    /// Asks for a blob, and gives its size.
    fn request(&mut self, name: &str) -> io::Result<u64> {
        let input = self.process.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        input.write_all(format!("{name}\n").as_bytes())?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        header.trim_end().split(' ').nth(2).and_then(|size| size.parse().ok()).ok_or_else(|| {
            io::Error::other("git lacks its contents; fetch them, or clone without `--filter`")
        })
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.answers.read(buffer)
    }
}

impl Drop for Reader {
    /// It may be in the middle of a blob that nobody will read.
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
