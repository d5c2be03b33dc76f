//! The folder of `--out`: each repository's evidence, and what a later run needs to reuse it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::list::Shard;
use crate::evidence::Evidence;
use crate::{atomic, document};

/// Holds what is of no use to a reader.
const PRIVATE: &str = ".goesred";

pub(crate) struct Archive {
    folder: PathBuf,
    /// This run's unfinished files and clones. Each shard has its own, so they can share a folder.
    pub scratch: PathBuf,
    inventory_name: String,
}

/// Written after a repository's evidence, to say how that was made.
#[derive(Serialize, Deserialize)]
struct Receipt {
    version: String,
    commit: Option<String>,
    /// The digest of the evidence's text.
    evidence: String,
}

/// Evidence from an earlier run of this release.
pub(super) struct Kept {
    pub text: String,
    pub commit: Option<String>,
}

impl Archive {
    /// Also removes what a killed run of the same shard left unfinished.
    pub fn open(folder: &Path, shard: Option<Shard>) -> io::Result<Archive> {
        let folder = std::path::absolute(folder)?;
        let suffix = shard.map(|it| format!("-{}-of-{}", it.number, it.count)).unwrap_or_default();
        let scratch = folder.join(PRIVATE).join(format!("unfinished{suffix}"));
        fs::remove_dir_all(&scratch).ok();
        fs::create_dir_all(&scratch)?;
        Ok(Archive { folder, scratch, inventory_name: format!("inventory{suffix}.jsonl") })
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

    pub(super) fn kept(&self, repo: &str) -> Option<Kept> {
        let receipt: Receipt =
            serde_json::from_slice(&fs::read(self.receipt_path(repo)).ok()?).ok()?;
        let text = document::text(File::open(self.folder.join(Archive::name(repo))).ok()?).ok()?;
        let is_sound = receipt.version == env!("CARGO_PKG_VERSION")
            && receipt.evidence == blake3::hash(text.as_bytes()).to_hex().as_str();
        is_sound.then_some(Kept { text, commit: receipt.commit })
    }

    pub(super) fn keep(
        &self,
        repo: &str,
        evidence: &Evidence,
        commit: Option<String>,
    ) -> io::Result<()> {
        let mut text = Vec::new();
        document::write(&mut text, evidence)?;
        atomic::write_through(&self.scratch, &self.folder.join(Archive::name(repo)), &text)?;
        let version = env!("CARGO_PKG_VERSION").to_owned();
        let receipt = Receipt { version, commit, evidence: blake3::hash(&text).to_string() };
        atomic::write_through(
            &self.scratch,
            &self.receipt_path(repo),
            &serde_json::to_vec(&receipt)?,
        )
    }

    /// Gives the run's JSON lines their name, which marks it as finished.
    pub fn finish(&self, lines: NamedTempFile) -> io::Result<()> {
        lines.persist(self.folder.join(&self.inventory_name))?;
        fs::remove_dir_all(&self.scratch)
    }
}
