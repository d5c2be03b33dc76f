//! A tree that is limited to the files that a compliance scanner listed, with the bytes it saw.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::document;
use crate::files::{self, Entry, EntryKind, MAX_FILE_BYTES, Store};
use crate::scan::hexadecimal;

#[derive(Deserialize)]
struct Document {
    files: Vec<Listed>,
}

#[derive(PartialEq, Deserialize)]
struct Listed {
    path: String,
    size: u64,
    sha256: String,
}

pub(crate) struct Inventory<'s> {
    store: &'s dyn Store,
    /// By their path in the store.
    files: BTreeMap<String, Listed>,
    /// The names in each folder, and whether each is a folder itself.
    folders: BTreeMap<String, BTreeSet<(String, bool)>>,
}

impl<'s> Inventory<'s> {
    /// Reads the list at `path`, whose own paths start from the folder `base` of the store.
    pub fn load(path: &Path, store: &'s dyn Store, base: &str) -> Result<Inventory<'s>> {
        let load = || -> Result<Inventory<'s>> {
            let document: Document = serde_json::from_str(&document::text(std::fs::File::open(path)?)?)
                .context("it must be a JSON object whose `files` each have a `path`, a `size` and a `sha256`")?;
            let mut inventory =
                Inventory { store, files: BTreeMap::new(), folders: BTreeMap::new() };
            document.files.into_iter().try_for_each(|listed| inventory.add(listed, base))?;
            Ok(inventory)
        };
        load().with_context(|| format!("cannot use the inventory `{}`", path.display()))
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
        let (mut inner, mut is_folder) = (path.as_str(), false);
        while !inner.is_empty() {
            let (folder, name) = files::split(inner);
            self.folders.entry(folder.to_owned()).or_default().insert((name.to_owned(), is_folder));
            (inner, is_folder) = (folder, true);
        }
        let listed = Listed { path: path.clone(), size: listed.size, sha256 };
        if self.files.get(&path).is_some_and(|earlier| *earlier != listed) {
            bail!("`{path}` is listed twice, with different contents");
        }
        self.files.insert(path, listed);
        Ok(())
    }
}

impl Store for Inventory<'_> {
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
        let listed = self.files.get(path).ok_or(io::ErrorKind::NotFound)?;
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
        if size != listed.size || hexadecimal(&digest.finalize()) != listed.sha256 {
            return Err(io::Error::other("its bytes differ from those in the inventory"));
        }
        // A larger file is never analysed, and is read again only for its digest.
        if size > MAX_FILE_BYTES { self.store.open(path) } else { Ok(Box::new(Cursor::new(kept))) }
    }
}
