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
use crate::input::git::Revision;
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
        let mut records = Vec::new();
        let mut whole = Comparison::default();
        let mut listed = Vec::new();
        for path in archive::inventories(self.folder)? {
            records.extend(merge::read(&path)?);
            listed.extend(archive::sealed_names(&path));
        }
        let records = merge::merge(records)?;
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
        let Some(name) = &record.evidence else { return Ok(without_evidence(record)) };
        ensure!(
            *name == Archive::name(&record.repo),
            "its line names another's evidence, `{name}`"
        );
        let stored = Stored::read(&self.folder.join(name))?;
        let source = self.open(record, &stored)?;
        let reports = self.results.map(|shelves| shelves.reports(&record.repo)).transpose()?;
        let reports = reports.unwrap_or_default();
        let mut comparison = self.verifier.verify(&stored, &source, reports.clone())?;

        let mut derived = Record::of(record.repo.clone(), &stored.evidence, &source.selection.base);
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
        let edited = record.differing_fields(&derived, is_detailed && comparison.holds);
        comparison.compared.push("its line in the inventory".to_owned());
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
}

/// A repository that was not scanned has no evidence, and its line must claim nothing.
fn without_evidence(record: &Record) -> Comparison {
    let reason = record.reason.clone().unwrap_or_default();
    let claims =
        record.differing_fields(&Record::unknown(record.repo.clone(), reason.clone()), false);
    let fault = (!claims.is_empty()).then(|| "its line has a result, and no evidence".to_owned());
    Comparison {
        holds: fault.is_none(),
        faults: Vec::from_iter(fault),
        not_compared: vec![format!("anything, since it was not scanned: {reason}")],
        ..Comparison::default()
    }
}
