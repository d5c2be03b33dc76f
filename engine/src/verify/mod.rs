//! Compares stored evidence with the bytes that a tree holds now.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::config::{self, Config};
use crate::evidence::{self, Check, Compared, InventoryEntry, Unread};
use crate::files::{self, Listings, Selection, Store};
use crate::scan::{hexadecimal, inventory_digest, is_input};
use crate::{baseline, document};

pub(crate) const CHECK_SCHEMA: &str = "goesred.check/1";

/// What binds the output of `scan` or `check` to bytes.
#[derive(Deserialize)]
pub(crate) struct Stored {
    pub checks: Vec<Check>,
    #[serde(default)]
    pub strict: bool,
    #[serde(default)]
    pub from_inventory: bool,
    inventory_digest: String,
    inventory: Vec<InventoryEntry>,
    unread: Vec<Unread>,
    #[serde(default)]
    targets: Vec<String>,
    change: Option<Compared>,
}

/// The files that are not as the evidence has them, each list by path.
#[derive(Default, PartialEq, Serialize, JsonSchema)]
pub(crate) struct Differences {
    /// Those with other bytes.
    pub changed: Vec<String>,
    /// Those that a scan would now depend on too.
    pub added: Vec<String>,
    /// Those that are gone, or cannot be read.
    pub removed: Vec<String>,
}

impl Stored {
    pub fn parse(text: &str) -> Result<Stored> {
        let is_check = document::schema(text)?.starts_with("goesred.check/");
        let stored: Stored =
            document::parse(text, if is_check { CHECK_SCHEMA } else { evidence::SCHEMA })?;
        ensure!(stored.change.is_none(), "it is about a change; verify that of a whole scan");
        Ok(stored)
    }

    /// Whether its list of files is still the one that its digest was taken of.
    pub fn is_intact(&self) -> bool {
        inventory_digest(&self.inventory) == self.inventory_digest
    }

    /// What was scanned, given the folder `base` that the paths start from.
    pub fn selection(&self, base: &str) -> Selection {
        let targets = match self.targets.is_empty() {
            true => vec![base.to_owned()],
            false => self.targets.iter().filter_map(|it| resolve(base, it)).collect(),
        };
        Selection { targets, base: base.to_owned() }
    }

    /// Reads and hashes, and parses nothing.
    pub fn differences(&self, store: &dyn Store, base: &str) -> Differences {
        let digest = |path: &str| sha256(store.open(&resolve(base, path)?).ok()?).ok();
        let digests: Vec<_> = self.inventory.par_iter().map(|it| digest(&it.path)).collect();
        let mut differences = Differences::default();
        for (entry, digest) in self.inventory.iter().zip(digests) {
            match digest {
                None => differences.removed.push(entry.path.clone()),
                Some(digest) if digest != entry.sha256 => {
                    differences.changed.push(entry.path.clone())
                }
                Some(_) => {}
            }
        }
        // A given inventory leaves files out on purpose.
        if !self.from_inventory {
            let selection = self.selection(base);
            let known: BTreeSet<&String> = self.inventory.iter().map(|it| &it.path).collect();
            let was_unread = |path: &String| self.unread.iter().any(|it| it.path == *path);
            let present = inputs(store, &selection).into_iter().map(|it| selection.report(&it));
            let is_new = |path: &String| {
                !known.contains(path) && (!was_unread(path) || digest(path).is_some())
            };
            differences.added = present.filter(is_new).collect();
        }
        differences
    }
}

/// The files that a scan of `selection` would put in its inventory, whatever they hold.
fn inputs(store: &dyn Store, selection: &Selection) -> BTreeSet<String> {
    // Settings that are broken now are reported as a changed or added file.
    let config = Config::without_baseline(store).unwrap_or_default();
    let listings = Listings::new(store, &selection.targets);
    let listed = selection.targets.iter().flat_map(|target| listings.walk(target));
    let paths =
        listed.flat_map(|(folder, it)| it.files.iter().map(move |name| files::join(&folder, name)));
    let at_root = listings.get("").into_iter().flat_map(|it| &it.files);
    let settings = at_root.filter(|name| [config::FILE, baseline::FILE].contains(&name.as_str()));
    paths.filter(|it| is_input(it) && !config.excludes(it)).chain(settings.cloned()).collect()
}

/// The project's own path for a reported one, unless that leads out of the project.
fn resolve(base: &str, reported: &str) -> Option<String> {
    let mut names: Vec<&str> = base.split('/').filter(|name| !name.is_empty()).collect();
    for name in reported.split('/').filter(|name| !name.is_empty()) {
        if name == ".." { _ = names.pop()? } else { names.push(name) }
    }
    Some(names.join("/")).filter(|path| !Path::new(path).has_root())
}

fn sha256(mut file: impl Read) -> io::Result<String> {
    let (mut digest, mut buffer) = (Sha256::new(), [0; 1 << 15]);
    while let length @ 1.. = file.read(&mut buffer)? {
        digest.update(&buffer[..length]);
    }
    Ok(hexadecimal(&digest.finalize()))
}
