//! Compares the files that evidence lists with those of a tree. It hashes, and parses nothing.

use std::collections::BTreeSet;
use std::io::{self, Read};

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::Evidence;
use crate::documents::baseline;
use crate::documents::config::{self, Config};
use crate::documents::inventory::resolve;
use crate::input::files::hexadecimal;
use crate::input::files::{self, CI_FOLDERS, Listings, Selection, Store};
use crate::scanning::scan::is_input;

/// The files that are not as the evidence has them, each list by path.
#[derive(Default, PartialEq, Serialize, JsonSchema)]
pub(crate) struct Differences {
    /// Those with other bytes.
    pub changed: Vec<String>,
    /// Those that a scan would now depend on too.
    pub added: Vec<String>,
    /// Those that are gone, cannot be read, or would be passed over by a scan.
    pub removed: Vec<String>,
}

impl Differences {
    /// The reported paths of `evidence` start from the folder `base` of the store.
    pub fn between(evidence: &Evidence, store: &dyn Store, base: &str) -> Differences {
        let digest = |path: &str| sha256(store.open(&resolve(base, path)?).ok()?).ok();
        let digests: Vec<_> = evidence.inventory.par_iter().map(|it| digest(&it.path)).collect();
        let mut differences = Differences::default();
        for (entry, digest) in evidence.inventory.iter().zip(digests) {
            match digest {
                None => differences.removed.push(entry.path.clone()),
                Some(digest) if digest != entry.sha256 => {
                    differences.changed.push(entry.path.clone())
                }
                Some(_) => {}
            }
        }
        let selection = selection(evidence, base);
        let known: BTreeSet<&String> = evidence.inventory.iter().map(|it| &it.path).collect();
        let unread: BTreeSet<&String> = evidence.unread.iter().map(|it| &it.path).collect();
        let is_new = |path: &String| {
            !known.contains(path) && (!unread.contains(path) || digest(path).is_some())
        };
        let present = inputs(evidence, store, &selection);
        differences.added = present.iter().map(|it| selection.report(it)).filter(is_new).collect();
        differences
    }

    /// What only a scan can show: which files it reads besides, and which it passes over.
    pub(super) fn of_inventories(stored: &Evidence, fresh: &Evidence) -> Differences {
        fn paths(evidence: &Evidence) -> BTreeSet<&String> {
            evidence.inventory.iter().map(|it| &it.path).collect()
        }
        let (stored, fresh) = (paths(stored), paths(fresh));
        Differences {
            changed: Vec::new(),
            added: fresh.difference(&stored).copied().cloned().collect(),
            removed: stored.difference(&fresh).copied().cloned().collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == Differences::default()
    }
}

/// What was scanned for `evidence`, given the folder `base` that its paths start from.
pub(super) fn selection(evidence: &Evidence, base: &str) -> Selection {
    let targets = match evidence.targets.is_empty() {
        true => vec![base.to_owned()],
        false => evidence.targets.iter().filter_map(|it| resolve(base, it)).collect(),
    };
    Selection { targets, base: base.to_owned() }
}

/// Every file that a scan of `selection` would see, whatever its kind.
pub(super) fn listed(store: &dyn Store, selection: &Selection) -> BTreeSet<String> {
    let listings = Listings::new(store, &selection.targets);
    let mut paths = BTreeSet::new();
    for (folder, listing) in selection.targets.iter().flat_map(|target| listings.walk(target)) {
        paths.extend(listing.files.iter().map(|name| files::join(&folder, name)));
    }
    paths
}

/// A digest of the name of every file that a scan of `selection` could see.
pub(crate) fn digest_of_names(store: &dyn Store, selection: &Selection) -> String {
    let mut everywhere = selection.clone();
    everywhere.targets.extend(CI_FOLDERS.iter().map(|it| (*it).to_owned()));
    blake3::hash(Vec::from_iter(listed(store, &everywhere)).join("\0").as_bytes()).to_string()
}

/// The files that a scan like that of `evidence` would put in its inventory, whatever they hold.
fn inputs(evidence: &Evidence, store: &dyn Store, selection: &Selection) -> BTreeSet<String> {
    let config = match &evidence.configuration {
        Some(text) => Config::given("", text),
        None => Config::without_baseline(store),
    };
    // Settings that are broken now are reported as a changed or added file.
    let config = config.unwrap_or_default();
    let mut paths = listed(store, selection);
    paths.retain(|it| is_input(it) && !config.excludes(it));
    let own_settings = [
        evidence.configuration.is_none().then_some(config::FILE),
        (!evidence.given_baseline).then_some(baseline::FILE),
    ];
    let present = own_settings.into_iter().flatten().filter(|name| store.open(name).is_ok());
    paths.extend(present.map(str::to_owned));
    paths
}

fn sha256(mut file: impl Read) -> io::Result<String> {
    let (mut digest, mut buffer) = (Sha256::new(), [0; 1 << 15]);
    while let length @ 1.. = file.read(&mut buffer)? {
        digest.update(&buffer[..length]);
    }
    Ok(hexadecimal(&digest.finalize()))
}
