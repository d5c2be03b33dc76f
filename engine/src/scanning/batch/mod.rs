//! Scans many repositories, and hands on their records in the order of the list.
//!
//! A few repositories are open at once and share one pool of threads, so the cores are busy
//! whether the repositories are small or large.

pub(crate) mod archive;
pub(crate) mod discovery;
pub(crate) mod identity;
pub(crate) mod list;
mod located;
pub(crate) mod merge;
mod packages;
pub(crate) mod queue;
pub(crate) mod record;
pub(crate) mod series;
pub(crate) mod shelves;
pub(crate) mod trend;
pub(crate) mod verify;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use archive::{Archive, Scanned};
use identity::Identity;
use list::Shard;
use queue::Queue;
use rayon::ThreadPool;
use record::{Position, Record, Standing};
use shelves::Shelves;

use crate::documents::config::{self, Config};
use crate::documents::evidence::Level;
use crate::input::git::{Day, Repository, Revision};
use crate::results::Report;
use crate::scanning::scan::{Fixes, Scan, Scanner};
use crate::scanning::source::{Source, remote};
use crate::scanning::verify::{Differences, digest_of_names};
use crate::{Evidence, Options};

pub(crate) struct Batch<'a> {
    /// The whole list, of which a shard takes its part.
    pub entries: &'a [String],
    pub shard: Option<Shard>,
    pub archive: Option<&'a Archive>,
    pub revision: &'a Revision,
    /// The settings that take the place of each repository's own.
    pub given: Option<&'a Config>,
    pub results: Option<&'a Shelves>,
    pub options: &'a Options,
    pub pool: &'a ThreadPool,
}

/// One repository's result, and how it was come by.
struct Obtained {
    scanned: Scanned,
    /// The folder of its project that the entry names.
    base: String,
    is_reused: bool,
}

impl Batch<'_> {
    pub fn run(
        &self,
        queue: &Queue,
        mut on_record: impl FnMut(Record) -> Result<()>,
    ) -> Result<()> {
        let is_own = |position: &usize| {
            self.shard.is_none_or(|it| Shard::of(*position, it.count) == it.number)
        };
        let positions: Vec<usize> = (0..self.entries.len()).filter(is_own).collect();
        let shown: Vec<String> = self.entries.iter().map(|entry| remote::shown(entry)).collect();
        // A shard that was given no reports belongs to another run than one that was.
        let with_reports = if self.results.is_some() { "\n\nresults" } else { "" };
        let list =
            blake3::hash((shown.join("\n") + with_reports).as_bytes()).to_hex()[..16].to_owned();
        if let Some(shelves) = self.results {
            shelves.expect_use_by(&shown)?;
        }

        let config = self.given.cloned().unwrap_or_default();
        let scanner = Scanner::new(config, self.options, self.holder_of_cache().as_deref())?;
        let names: Vec<&str> = positions.iter().map(|at| shown[*at].as_str()).collect();
        let work = |index: usize| self.record(&self.entries[positions[index]], &scanner);
        queue.run(&names, work, |index, record| {
            let shard = self.shard.map(|it| Position {
                position: positions[index],
                total: self.entries.len(),
                shards: it.count,
                list: list.clone(),
            });
            let (rev, before) = (self.revision.name.clone(), self.revision.before.as_ref());
            on_record(Record { shard, rev, before: before.map(Day::to_string), ..record? })
        })
    }

    /// The repository that the cache lies in, if any does, and which must not be changed.
    fn holder_of_cache(&self) -> Option<PathBuf> {
        let cache = std::path::absolute(self.options.cache.as_ref()?).ok()?;
        let mut folders = self.entries.iter().filter_map(|it| Path::new(it).canonicalize().ok());
        folders.find(|folder| cache.starts_with(folder))
    }

    /// A repository that fails is `unknown`. Only a failure to keep its evidence ends the batch.
    fn record(&self, entry: &str, scanner: &Scanner) -> Result<Record> {
        let (repo, identity) = (remote::shown(entry), Identity::of(entry));
        let Obtained { scanned, base, is_reused } = match caught(|| self.obtain(entry, scanner)) {
            Ok(obtained) => obtained,
            Err(cause) => {
                let reason = remote::shown(&format!("{cause:#}").replace(entry, &repo));
                if let Some(archive) = self.archive {
                    let dropped = archive.discard(&repo);
                    dropped
                        .with_context(|| format!("cannot remove the old evidence of `{repo}`"))?;
                }
                return Ok(Record { identity, ..Record::unknown(repo, reason) });
            }
        };
        if let Some(archive) = self.archive.filter(|_| !is_reused) {
            let kept = archive.keep(&repo, &scanned);
            kept.with_context(|| format!("cannot write the evidence of `{repo}`"))?;
        }
        let evidence = self.archive.map(|_| Archive::name(&repo));
        let mut record =
            Record { identity, evidence, ..Record::of(repo, &scanned.evidence, &base) };
        record.committed_at = scanned.committed_at;
        record.mark_configured(scanned.unconfigured);
        if record.commit.is_none() && Path::new(entry).join(".git").exists() {
            let git = Repository::at(Path::new(entry));
            record.commit = git.commit("HEAD");
            record.committed_at =
                record.commit.as_ref().and_then(|commit| git.committed_at(commit));
        }
        Ok(record)
    }

    /// Evidence that was kept is reused if it still holds: by its commit, or else by the names and
    /// the digests of its files. So a killed run resumes, and a later one is never stale.
    fn obtain(&self, entry: &str, scanner: &Scanner) -> Result<Obtained> {
        let kept = self.archive.and_then(|archive| archive.kept(&remote::shown(entry)));
        let reports = self.results.map(|shelves| shelves.reports(&remote::shown(entry)));
        let reports = &reports.transpose()?.unwrap_or_default();
        // What could not be read then may be readable now.
        let mut kept = kept.filter(|Scanned { evidence, .. }| {
            evidence.configuration.as_ref() == self.given.and_then(|it| it.given.as_ref())
                && was_made_with(evidence, reports)
                && !evidence.unread.iter().any(|it| it.may_hold_tests)
        });
        let source = if remote::is_url(entry) {
            let scratch = self.archive.map_or_else(std::env::temp_dir, |it| it.scratch.clone());
            let is_current = |it: &mut Scanned| {
                let commit = &it.evidence.commit;
                self.revision.is_head()
                    && commit.is_some()
                    && *commit == remote::head(entry, &scratch)
            };
            if let Some(scanned) = kept.take_if(is_current) {
                return Ok(Obtained { scanned, base: String::new(), is_reused: true });
            }
            Source::cloned(entry, self.revision, &scratch)?
        } else {
            Source::folder(Path::new(entry), self.revision)?
        };

        let (store, selection) = (source.store.as_ref(), &source.selection);
        let base = selection.base.clone();
        let listing = (self.archive.is_some() && source.commit.is_none())
            .then(|| self.pool.install(|| digest_of_names(store, selection)));
        let holds = |it: &Scanned| {
            let is_unchanged = || Differences::between(&it.evidence, store, &base).is_empty();
            (&it.evidence.commit, &it.listing) == (&source.commit, &listing)
                && (source.commit.is_some() || self.pool.install(is_unchanged))
        };
        if let Some(scanned) = kept.filter(holds) {
            return Ok(Obtained { scanned, base, is_reused: true });
        }
        let config = Config::given_or_own(self.given, store)?.with_baseline_of(store)?;
        let own = scanner.reconfigured(config, self.options)?;
        let scan = Scan { fixes: Fixes::Confirmed, reports, ..own.scan(store, selection) };
        let mut evidence = self.pool.install(|| scan.run());
        evidence.expect_matches()?;
        source.stamp(&mut evidence, &own.config);
        let unconfigured =
            unconfigured(&evidence, &source, reports, scanner, self.options, self.pool)?;
        Ok(Obtained {
            scanned: Scanned {
                evidence,
                committed_at: source.committed_at.clone(),
                listing,
                unconfigured,
            },
            base,
            is_reused: false,
        })
    }
}

fn was_made_with(evidence: &Evidence, reports: &[Report]) -> bool {
    let bound = evidence.results.iter().flat_map(|results| &results.files);
    bound
        .map(|file| (&file.path, &file.sha256))
        .eq(reports.iter().map(|report| (&report.path, &report.sha256)))
}

/// How a repository stands without its own `goesred.toml`, if that changes its result.
fn unconfigured(
    evidence: &Evidence,
    source: &Source,
    reports: &[Report],
    scanner: &Scanner,
    options: &Options,
    pool: &ThreadPool,
) -> Result<Option<Standing>> {
    let store = source.store.as_ref();
    if evidence.configuration.is_some() || store.open(config::FILE).is_err() {
        return Ok(None);
    }
    let scanner = scanner.reconfigured(Config::default(), options)?;
    let scan = Scan { with_digests: false, reports, ..scanner.scan(store, &source.selection) };
    let plain = pool.install(|| scan.run());
    let result = |evidence: &Evidence| {
        let serious = evidence.findings().filter(|(_, it)| it.level > Level::Note);
        (Standing::of(evidence), serious.count())
    };
    Ok((result(&plain) != result(evidence)).then(|| Standing::of(&plain)))
}

/// A panic costs one repository.
fn caught<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(anyhow!("a fault in goesred stopped its scan; please report it")))
}
