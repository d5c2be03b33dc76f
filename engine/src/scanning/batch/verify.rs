//! Verifies the folder of a `batch --out`: each repository's evidence, and its line.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use schemars::JsonSchema;
use serde::Serialize;

use super::archive::{self, Archive};
use super::queue::Queue;
use super::record::Record;
use super::shelves::Shelves;
use super::{identity, merge};
use crate::documents::config::Config;
use crate::documents::evidence::Tool;
use crate::input::git::Revision;
use crate::results::Report;
use crate::scanning::scan::Scan;
use crate::scanning::source::{self, Source, remote};
use crate::scanning::verify::{Comparison, Stored, Verifier};

/// What came of verifying one repository of a fleet.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Member {
    /// The repository, as the inventory names it.
    pub repo: String,
    /// Why there is no answer for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(flatten)]
    pub comparison: Comparison,
}

pub(crate) struct Fleet<'a> {
    /// The folder of `--out`.
    pub folder: &'a Path,
    /// Where the repositories are, if they have moved.
    pub under: Option<&'a Path>,
    /// The reports of their runs, if the inventory was made with any.
    pub results: Option<&'a Shelves>,
    pub verifier: &'a Verifier<'a>,
}

impl Fleet<'_> {
    /// Gives what is true of the inventory as a whole, and of each repository.
    pub fn verify(&self, queue: &Queue) -> Result<(Comparison, Vec<Member>)> {
        let mut whole = Comparison::default();
        let inventories = archive::inventories(self.folder)?;
        let listed: Vec<_> =
            inventories.iter().filter_map(|path| archive::sealed_names(path)).collect();
        let records = merge::merge(merge::read(self.folder)?)?;
        let names: Vec<&str> = records.iter().map(|it| it.repo.as_str()).collect();
        let known: std::collections::BTreeSet<&str> = names.iter().copied().collect();
        let dropped = listed.iter().flatten().filter(|it| !known.contains(it.as_str()));
        whole.faults.extend(dropped.map(|repo| format!("the line of `{repo}` was removed")));
        match listed.is_empty() {
            true => whole.not_compared.push("the list of repositories, which was not kept".into()),
            false => whole.compared.push("the list of repositories".to_owned()),
        }

        let mut members = Vec::new();
        let work = |index: usize| self.member(&records[index]);
        queue.run(&names, work, |_, member| {
            members.push(member);
            Ok(())
        })?;
        whole.holds = whole.faults.is_empty() && members.iter().all(|it| it.comparison.holds);
        Ok((whole, members))
    }

    fn member(&self, record: &Record) -> Member {
        let (comparison, reason) = match super::caught(|| self.compare(record)) {
            Ok(comparison) => (comparison, None),
            Err(cause) => (Comparison::default(), Some(format!("{cause:#}"))),
        };
        Member { repo: record.repo.clone(), reason, comparison }
    }

    fn compare(&self, record: &Record) -> Result<Comparison> {
        let Some(name) = &record.evidence else { return self.without_evidence(record) };
        ensure!(
            *name == Archive::name(&record.repo),
            "its line names another's evidence, `{name}`"
        );
        let stored = Stored::read(&self.folder.join(name))?;
        let source = self.open(record, &stored)?;
        let reports = self.reports(record)?;
        let mut comparison = self.verifier.verify(&stored, &source, reports.clone())?;

        let mut derived = Record::of(record.repo.clone(), &stored.evidence, &source.selection.base);
        derived.committed_at.clone_from(&source.committed_at);
        let is_detailed = !stored.is_of_earlier_release();
        if is_detailed && comparison.holds {
            let Verifier { options, pool, scanner, .. } = self.verifier;
            derived.mark_configured(super::unconfigured(
                &stored.evidence,
                &source,
                &reports,
                scanner,
                options,
                pool,
            )?);
            derived.apply_threshold(record.min_checked_percent.unwrap_or_default());
        }
        let mut edited = record.differing_fields(&derived, is_detailed && comparison.holds);
        comparison.compared.push("its line in the inventory".to_owned());
        let is_too_late = record.before.as_ref().zip(source.committed_at.as_ref());
        if is_too_late.is_some_and(|(day, moment)| moment >= day) {
            edited.push("before".to_owned());
        }
        if !edited.is_empty() {
            let fields = edited.join(", ");
            comparison.faults.push(format!("its line differs from its evidence in {fields}"));
            comparison.holds = false;
        }
        Ok(comparison)
    }

    fn open(&self, record: &Record, stored: &Stored) -> Result<Source> {
        let at = |commit: &Option<String>| commit.as_deref().map(Revision::named);
        let revision = at(&stored.evidence.commit);
        // The first release named the commit of a mirror or a URL only in the inventory.
        let of_mirror = revision.clone().or(at(&record.commit)).unwrap_or_default();
        let is_url = remote::is_url(&record.repo);
        let on_disk = revision.unwrap_or_default();
        let mut first_failure = None;
        for folder in self.places(record).iter().filter(|it| it.is_dir()) {
            let revision = if is_url || source::is_bare(folder) { &of_mirror } else { &on_disk };
            match Source::folder(folder, revision) {
                Ok(source) => return Ok(source),
                Err(cause) => _ = first_failure.get_or_insert(cause),
            }
        }
        if is_url {
            return Source::cloned(&record.repo, &of_mirror, &std::env::temp_dir());
        }
        let lost = || anyhow!("it is not there; name the folder that holds the repositories");
        Err(first_failure.unwrap_or_else(lost))
    }

    /// Where a repository may be, the likeliest place first.
    fn places(&self, record: &Record) -> Vec<PathBuf> {
        let (repo, last) = (Path::new(&record.repo), identity::last_name(&record.repo));
        let mut places = Vec::new();
        if let Some(under) = self.under {
            // Its path from any folder above it, the longest first.
            let parts: Vec<_> = repo.iter().collect();
            let tails = (0..parts.len()).map(|from| PathBuf::from_iter(&parts[from..]));
            places.extend(tails.filter(|it| it.is_relative()).map(|tail| under.join(tail)));
            places.extend([under.join(last), under.join(format!("{last}.git"))]);
        }
        if !remote::is_url(&record.repo) {
            places.push(repo.to_owned());
            places.extend(record.identity.folder.iter().map(PathBuf::from));
        }
        places
    }

    /// A repository that was not scanned has no evidence, and its line must claim nothing. Nor may
    /// the line stand in for a result that someone would rather not have.
    fn without_evidence(&self, record: &Record) -> Result<Comparison> {
        let reason = record.reason.clone().unwrap_or_default();
        let blank = Record::unknown(record.repo.clone(), reason.clone());
        // Earlier releases left an older run's evidence in the folder.
        let has_evidence = record.tool == Some(Tool::current())
            && self.folder.join(Archive::name(&record.repo)).exists();
        let fault = if !record.differing_fields(&blank, false).is_empty() {
            Some("its line has a result, and no evidence".to_owned())
        } else {
            has_evidence.then(|| {
                "its line says that it was not scanned, and its evidence is there".to_owned()
            })
        };
        ensure!(
            fault.is_some() || !self.can_be_scanned(record),
            "its line says that it could not be scanned, and now it can; run the batch again"
        );
        Ok(Comparison {
            holds: fault.is_none(),
            faults: Vec::from_iter(fault),
            not_compared: vec![format!("anything, since it was not scanned: {reason}")],
            ..Comparison::default()
        })
    }

    fn can_be_scanned(&self, record: &Record) -> bool {
        let before = record.before.as_ref().and_then(|day| day.parse().ok());
        let revision = Revision { name: record.rev.clone(), before };
        let scan = |folder: &PathBuf| -> Result<()> {
            let source = Source::folder(folder, &revision)?;
            let store = source.store.as_ref();
            let config =
                Config::given_or_own(self.verifier.demanded, store)?.with_baseline_of(store)?;
            let scanner = self.verifier.scanner.reconfigured(config, self.verifier.options)?;
            let reports = &self.reports(record)?;
            let scan =
                Scan { with_digests: false, reports, ..scanner.scan(store, &source.selection) };
            self.verifier.pool.install(|| scan.run()).expect_matches()
        };
        self.places(record).iter().any(|folder| scan(folder).is_ok())
    }

    fn reports(&self, record: &Record) -> Result<Vec<Report>> {
        self.results.map_or(Ok(Vec::new()), |shelves| shelves.reports(&record.repo))
    }
}
