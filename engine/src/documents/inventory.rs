//! A tree that is limited to the files that a compliance scanner listed, with the bytes it saw.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::Evidence;
use crate::documents::document;
use crate::input::files::{self, Entry, EntryKind, MAX_FILE_BYTES, Selection, Store, Tracked};

#[derive(Deserialize)]
struct Document {
    files: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    path: String,
    size: u64,
    sha256: String,
}

/// What is known of a file's bytes.
#[derive(PartialEq)]
enum Expected {
    Bytes {
        size: u64,
        sha256: String,
    },
    /// They have been compared already, or will not be needed.
    Any,
    /// Stored evidence says that they could not be had, for this reason.
    Unread(String),
}

pub(crate) struct Inventory<'s> {
    store: &'s dyn Store,
    /// By their path in the store.
    files: BTreeMap<String, Expected>,
    /// The names in each folder, and whether each is a folder itself.
    folders: BTreeMap<String, BTreeSet<(String, bool)>>,
}

impl<'s> Inventory<'s> {
    /// Reads the list at `path`, whose own paths start from the folder `base` of the store.
    pub fn load(path: &Path, store: &'s dyn Store, base: &str) -> Result<Inventory<'s>> {
        let load = || -> Result<Inventory<'s>> {
            let document: Document = serde_json::from_str(&document::text(std::fs::File::open(path)?)?)
                .context("it must be a JSON object whose `files` each have a `path`, a `size` and a `sha256`")?;
            let mut inventory = Inventory::empty(store);
            document.files.into_iter().try_for_each(|listed| inventory.add(listed, base))?;
            Ok(inventory)
        };
        load().with_context(|| format!("cannot use the inventory `{}`", path.display()))
    }

    fn empty(store: &'s dyn Store) -> Inventory<'s> {
        Inventory { store, files: BTreeMap::new(), folders: BTreeMap::new() }
    }

    /// The tree that evidence was made from, as far as that evidence tells.
    pub fn behind(evidence: &Evidence, store: &'s dyn Store, base: &str) -> Inventory<'s> {
        let unread =
            evidence.unread.iter().map(|it| (&it.path, Expected::Unread(it.reason.clone())));
        let read = evidence.inventory.iter().map(|it| &it.path).chain(&evidence.also_listed);
        let mut inventory = Inventory::empty(store);
        for (path, expected) in unread.chain(read.map(|path| (path, Expected::Any))) {
            if let Some(path) = resolve(base, path) {
                inventory.insert(path, expected);
            }
        }
        inventory
    }

    /// Notes in the evidence of this tree what [`Inventory::behind`] needs.
    pub fn stamp(&self, evidence: &mut Evidence, selection: &Selection) {
        let unread = evidence.unread.iter().map(|it| &it.path);
        let named: BTreeSet<&String> =
            evidence.inventory.iter().map(|it| &it.path).chain(unread).collect();
        let listed = self.files.keys().map(|path| selection.report(path));
        evidence.also_listed = listed.filter(|path| !named.contains(path)).collect();
        evidence.from_inventory = true;
    }

    fn add(&mut self, listed: Listed, base: &str) -> Result<()> {
        let portable = listed.path.replace(std::path::MAIN_SEPARATOR, "/");
        let names: Vec<&str> = portable.split('/').filter(|it| !matches!(*it, "" | ".")).collect();
        ensure!(
            !names.is_empty() && !names.contains(&"..") && !Path::new(&portable).has_root(),
            "`{}` is not a path inside the scanned folder",
            listed.path
        );
        let sha256 = listed.sha256.trim_start_matches("sha256:").to_ascii_lowercase();
        let is_digest = sha256.len() == 64 && sha256.bytes().all(|it| it.is_ascii_hexdigit());
        ensure!(is_digest, "the `sha256` of `{}` is not 64 hexadecimal digits", listed.path);

        let path = files::join(base, &names.join("/"));
        let expected = Expected::Bytes { size: listed.size, sha256 };
        if self.files.get(&path).is_some_and(|earlier| *earlier != expected) {
            bail!("`{path}` is listed twice, with different contents");
        }
        self.insert(path, expected);
        Ok(())
    }

    fn insert(&mut self, path: String, expected: Expected) {
        let (mut inner, mut is_folder) = (path.as_str(), false);
        while !inner.is_empty() {
            let (folder, name) = files::split(inner);
            self.folders.entry(folder.to_owned()).or_default().insert((name.to_owned(), is_folder));
            (inner, is_folder) = (folder, true);
        }
        self.files.insert(path, expected);
    }
}

/// The project's own path for one that is reported from `base`, unless it leads out of the project.
pub(crate) fn resolve(base: &str, reported: &str) -> Option<String> {
    let mut names: Vec<&str> = base.split('/').filter(|name| !name.is_empty()).collect();
    for name in reported.split('/').filter(|name| !name.is_empty()) {
        if name == ".." { _ = names.pop()? } else { names.push(name) }
    }
    Some(names.join("/")).filter(|path| !Path::new(path).has_root())
}

impl Store for Inventory<'_> {
    fn tracked(&self) -> Tracked {
        self.store.tracked()
    }

    /// A listed file that is gone stays in the listing, so that it is reported as unread.
    fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
        let present = self.store.list(folder).unwrap_or_default();
        let present: BTreeMap<_, _> = present.into_iter().map(|it| (it.name, it.kind)).collect();
        let entries = self.folders.get(folder).into_iter().flatten().map(|(name, is_folder)| {
            let listed = if *is_folder { EntryKind::Folder } else { EntryKind::File };
            let kind = match present.get(name) {
                Some(link @ (EntryKind::Alias | EntryKind::Refused(_))) => *link,
                _ => listed,
            };
            Entry { name: name.clone(), kind }
        });
        Ok(entries.collect())
    }

    /// The bytes are checked before any is handed on.
    fn open(&self, path: &str) -> io::Result<Box<dyn Read + '_>> {
        let listed = match self.files.get(path).ok_or(io::ErrorKind::NotFound)? {
            Expected::Bytes { size, sha256 } => (*size, sha256),
            Expected::Any => return self.store.open(path),
            Expected::Unread(reason) => return Err(io::Error::other(reason.clone())),
        };
        let mut file = self.store.open(path).map_err(|cause| {
            io::Error::other(format!("it is in the inventory, but cannot be opened: {cause}"))
        })?;
        let (mut kept, mut digest, mut size, mut buffer) =
            (Vec::new(), Sha256::new(), 0, [0; 1 << 15]);
        while let length @ 1.. = file.read(&mut buffer)? {
            digest.update(&buffer[..length]);
            size += length as u64;
            if size <= MAX_FILE_BYTES {
                kept.extend_from_slice(&buffer[..length]);
            }
        }
        if (size, &files::hexadecimal(&digest.finalize())) != listed {
            return Err(io::Error::other("its bytes differ from those in the inventory"));
        }
        // A larger file is never analysed, and is read again only for its digest.
        if size > MAX_FILE_BYTES { self.store.open(path) } else { Ok(Box::new(Cursor::new(kept))) }
    }
}
