//! The folder of `--out`: each repository's evidence, and what a later run needs to reuse it.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::list::Shard;
use super::record::Standing;
use crate::documents::document;
use crate::documents::evidence::{Evidence, Tool};
use crate::input::atomic;

/// Holds what is of no use to a reader.
const PRIVATE: &str = ".goesred";

pub(crate) struct Archive {
    folder: PathBuf,
    /// This run's unfinished files and clones. Each shard has its own, so they can share a folder.
    pub scratch: PathBuf,
    inventory: PathBuf,
    /// Keeps a second run of the same shard out, until this process ends in whatever way.
    _lock: File,
}

/// Written after a repository's evidence, to say how that was made.
#[derive(Serialize, Deserialize)]
struct Receipt {
    version: String,
    /// The digest of the evidence's text.
    evidence: String,
    committed_at: Option<String>,
    listing: Option<String>,
    unconfigured: Option<Standing>,
}

/// What a scan of one repository gave.
pub(super) struct Scanned {
    pub evidence: Evidence,
    pub committed_at: Option<String>,
    /// For files on disk, a digest of the names that the scan saw.
    pub listing: Option<String>,
    /// How it stands without its own configuration, if that changes its result.
    pub unconfigured: Option<Standing>,
}

impl Archive {
    /// Also removes what a killed run of the same shard left unfinished.
    pub fn open(folder: &Path, shard: Option<Shard>) -> Result<Archive> {
        let folder = std::path::absolute(folder)?;
        let suffix = shard.map(|it| format!("-{}-of-{}", it.number, it.count)).unwrap_or_default();
        let private = folder.join(PRIVATE);
        fs::create_dir_all(&private)?;
        let lock = File::create(private.join(format!("lock{suffix}")))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!("another batch is running there; wait for it, or name another folder")
            }
            // Some network file systems have no locks, and a batch works there too.
            Ok(()) | Err(TryLockError::Error(_)) => {}
        }
        let scratch = private.join(format!("unfinished{suffix}"));
        fs::remove_dir_all(&scratch).ok();
        fs::create_dir_all(&scratch)?;
        let inventory = folder.join(format!("inventory{suffix}.jsonl"));
        // If this run dies, the shard's earlier lines must not pass for a part of it.
        if shard.is_some() {
            remove(&inventory)?;
        }
        Ok(Archive { folder, scratch, inventory, _lock: lock })
    }

    /// The name of a repository's evidence, which is safe on every file system and is its alone.
    pub fn name(repo: &str) -> String {
        const LONGEST: usize = 60;
        let last = repo.rsplit(['/', '\\', ':']).find(|it| !it.is_empty()).unwrap_or_default();
        let safe =
            last.chars().map(|it| if it.is_ascii_alphanumeric() || it == '-' { it } else { '_' });
        let digest = blake3::hash(repo.as_bytes()).to_hex();
        format!(
            "{}-{}.json",
            safe.take(LONGEST).collect::<String>().trim_start_matches('-'),
            &digest[..12]
        )
    }

    fn receipt_path(&self, repo: &str) -> PathBuf {
        self.folder.join(PRIVATE).join(Archive::name(repo)).with_extension("receipt")
    }

    /// What an earlier run of this release found, whether or not it still holds.
    pub(super) fn kept(&self, repo: &str) -> Option<Scanned> {
        let Receipt { version, evidence: digest, committed_at, listing, unconfigured } =
            serde_json::from_slice(&fs::read(self.receipt_path(repo)).ok()?).ok()?;
        let text = document::text(File::open(self.folder.join(Archive::name(repo))).ok()?).ok()?;
        if version != Tool::current().version || digest != blake3::hash(text.as_bytes()).to_string()
        {
            return None;
        }
        Some(Scanned {
            evidence: serde_json::from_str(&text).ok()?,
            committed_at,
            listing,
            unconfigured,
        })
    }

    pub(super) fn keep(&self, repo: &str, scanned: &Scanned) -> io::Result<()> {
        let mut text = Vec::new();
        document::write(&mut text, &scanned.evidence)?;
        atomic::write_through(&self.scratch, &self.folder.join(Archive::name(repo)), &text)?;
        let receipt = serde_json::to_vec(&Receipt {
            version: Tool::current().version,
            evidence: blake3::hash(&text).to_string(),
            committed_at: scanned.committed_at.clone(),
            listing: scanned.listing.clone(),
            unconfigured: scanned.unconfigured,
        })?;
        atomic::write_through(&self.scratch, &self.receipt_path(repo), &receipt)
    }

    /// Removes the evidence of a repository that this run could not scan.
    pub(super) fn discard(&self, repo: &str) -> io::Result<()> {
        remove(&self.receipt_path(repo))?;
        remove(&self.folder.join(Archive::name(repo)))
    }

    /// Gives the run's JSON lines their name, which marks it as finished.
    pub fn finish(&self, lines: NamedTempFile, repos: &[String]) -> io::Result<()> {
        lines.persist(&self.inventory)?;
        atomic::write_through(&self.scratch, &seal(&self.inventory), &serde_json::to_vec(repos)?)?;
        fs::remove_dir_all(&self.scratch)
    }
}

fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

/// Where the names of an inventory's repositories are kept, so that a lost line is noticed.
fn seal(inventory: &Path) -> PathBuf {
    let name = inventory.file_name().unwrap_or_default();
    inventory.with_file_name(PRIVATE).join(name).with_extension("names")
}

pub(super) fn sealed_names(inventory: &Path) -> Option<Vec<String>> {
    serde_json::from_slice(&fs::read(seal(inventory)).ok()?).ok()
}

/// The inventory in a folder of `--out`, or else those of its shards.
pub(super) fn inventories(folder: &Path) -> Result<Vec<PathBuf>> {
    let whole = folder.join("inventory.jsonl");
    if whole.is_file() {
        return Ok(vec![whole]);
    }
    let entries =
        fs::read_dir(folder).with_context(|| format!("cannot read `{}`", folder.display()))?;
    let is_shard = |name: &str| name.starts_with("inventory-") && name.ends_with(".jsonl");
    let shards = entries.flatten().filter(|it| is_shard(&it.file_name().to_string_lossy()));
    let shards: Vec<PathBuf> = shards.map(|it| it.path()).collect();
    ensure!(
        !shards.is_empty(),
        "`{}` holds no inventory.jsonl; give the folder of a `batch --out` that has finished",
        folder.display()
    );
    Ok(shards)
}
