//! Scans many repositories, and hands on their records in the order of the list.
//!
//! Several repositories are open at once and share one pool of threads, so the cores are busy
//! whether the repositories are small or large.

pub(crate) mod archive;
pub(crate) mod list;
pub(crate) mod merge;
pub(crate) mod record;

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::mpsc;

use anyhow::{Context, Result, anyhow};
use archive::Archive;
use indicatif::ProgressBar;
use list::Shard;
use rayon::{ThreadPool, ThreadPoolBuilder};
use record::{Position, Record};

use crate::config::Config;
use crate::scan::Scanner;
use crate::source::{self, Source};
use crate::verify::{Differences, Stored};
use crate::{Evidence, Options};

/// How many finished records may wait for an earlier, slower one.
const MOST_WAITING: usize = 64;

pub(crate) struct Batch<'a> {
    /// The whole list, of which a shard takes its part.
    pub entries: &'a [String],
    pub shard: Option<Shard>,
    pub archive: Option<&'a Archive>,
    pub options: &'a Options,
    pub progress: &'a ProgressBar,
}

/// What the scans of a batch share.
struct Shared {
    pool: ThreadPool,
    scanner: Scanner,
}

/// One repository's evidence, and how it was come by.
struct Obtained {
    evidence: Evidence,
    commit: Option<String>,
    is_reused: bool,
}

impl Batch<'_> {
    pub fn run(&self, mut on_record: impl FnMut(Record) -> Result<()>) -> Result<()> {
        let is_own = |position: &usize| {
            self.shard.is_none_or(|it| Shard::of(*position, it.count) == it.number)
        };
        let positions = (0..self.entries.len()).filter(is_own);
        self.progress.set_length(positions.clone().count() as u64);
        let shown: Vec<String> = self.entries.iter().map(|entry| source::shown(entry)).collect();
        let list = blake3::hash(shown.join("\n").as_bytes()).to_hex()[..16].to_owned();

        let scanner =
            Scanner::new(Config::default(), self.options, self.holder_of_cache().as_deref())?;
        let shared = &Shared { pool: self.options.pool()?, scanner };
        // These threads wait for git and for the pool, and do little work themselves.
        let openers =
            ThreadPoolBuilder::new().num_threads(shared.pool.current_num_threads() + 1).build()?;
        openers.in_place_scope_fifo(|scope| {
            let mut positions = positions.fuse();
            let mut pending = VecDeque::new();
            loop {
                let room = MOST_WAITING + openers.current_num_threads() - pending.len();
                for position in positions.by_ref().take(room) {
                    let (sender, receiver) = mpsc::sync_channel(1);
                    scope.spawn_fifo(move |_| {
                        sender.send(self.record(&self.entries[position], shared)).ok();
                        self.progress.inc(1);
                    });
                    pending.push_back((position, receiver));
                }
                let Some((position, receiver)) = pending.pop_front() else { return Ok(()) };
                let total = self.entries.len();
                let shard = self.shard.map(|it| Position {
                    position,
                    total,
                    shards: it.count,
                    list: list.clone(),
                });
                on_record(Record { shard, ..receiver.recv()?? })?;
            }
        })
    }

    /// The repository that the cache lies in, if any does, and which must not be changed.
    fn holder_of_cache(&self) -> Option<std::path::PathBuf> {
        let cache = std::path::absolute(self.options.cache.as_ref()?).ok()?;
        let mut folders = self.entries.iter().filter_map(|it| Path::new(it).canonicalize().ok());
        folders.find(|folder| cache.starts_with(folder))
    }

    /// A repository that fails is `unknown`. Only a failure to keep its evidence ends the batch.
    fn record(&self, entry: &str, shared: &Shared) -> Result<Record> {
        let repo = source::shown(entry);
        let obtained = catch_unwind(AssertUnwindSafe(|| self.obtain(entry, &repo, shared)))
            .unwrap_or_else(|_| {
                Err(anyhow!("a fault in goesred stopped its scan; please report it"))
            });
        let Obtained { evidence, commit, is_reused } = match obtained {
            Ok(obtained) => obtained,
            Err(cause) => {
                let reason = format!("{cause:#}").replace(entry, &repo);
                return Ok(Record::unknown(repo, reason));
            }
        };
        if let Some(archive) = self.archive.filter(|_| !is_reused) {
            let kept = archive.keep(&repo, &evidence, commit.clone());
            kept.with_context(|| format!("cannot write the evidence of `{repo}`"))?;
        }
        let name = self.archive.map(|_| Archive::name(&repo));
        Ok(Record { commit, evidence: name, ..Record::of(repo, &evidence) })
    }

    /// Evidence that was kept is reused if it still holds: by its commit for a URL, and otherwise
    /// by the digests of its files. So a killed run resumes, and a later one is never stale.
    fn obtain(&self, entry: &str, repo: &str, shared: &Shared) -> Result<Obtained> {
        let kept = self.archive.and_then(|archive| archive.kept(repo));
        let reuse = |text: &str, commit| {
            Ok(Obtained { evidence: serde_json::from_str(text)?, commit, is_reused: true })
        };
        let source = if source::is_url(entry) {
            let scratch = self.archive.map_or_else(std::env::temp_dir, |it| it.scratch.clone());
            match kept.filter(|it| it.commit == source::remote_head(entry, &scratch)) {
                Some(kept) => return reuse(&kept.text, kept.commit),
                None => Source::cloned(entry, &scratch)?,
            }
        } else {
            let source = Source::folder(Path::new(entry))?;
            let (store, base) = (source.store.as_ref(), &source.selection.base);
            let holds = |stored: Stored| {
                shared.pool.install(|| stored.differences(store, base)) == Differences::default()
            };
            match kept.filter(|it| serde_json::from_str(&it.text).is_ok_and(holds)) {
                Some(kept) => return reuse(&kept.text, source.commit),
                None => source,
            }
        };
        let (store, selection) = (source.store.as_ref(), &source.selection);
        let scanner = shared.scanner.reconfigured(Config::load(store)?, self.options)?;
        let evidence = shared.pool.install(|| scanner.scan(store, selection).run());
        Ok(Obtained { evidence, commit: source.commit.clone(), is_reused: false })
    }
}
