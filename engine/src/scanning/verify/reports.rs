//! Holds evidence to the reports that it was made with.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::Comparison;
use crate::documents::evidence::{Evidence, ReportFile};
use crate::documents::inventory::resolve;
use crate::input::files::{Disk, Store};
use crate::results::Report;
use crate::scanning::source::Source;

/// The evidence's reports, as it labels and orders them. They are known by their digests, so they
/// may have moved. Each that is changed, missing or extra is noted in `outcome`.
pub(super) fn bound_by(
    evidence: &Evidence,
    mut given: Vec<Report>,
    source: &Source,
    outcome: &mut Comparison,
) -> Result<Vec<Report>> {
    let Some(results) = &evidence.results else {
        if !given.is_empty() {
            outcome.faults.push("it was made without the reports that were given".to_owned());
        }
        return Ok(Vec::new());
    };
    if given.is_empty() {
        given = results.files.iter().map(|file| in_tree(file, source)).collect::<Result<_>>()?;
    }
    let mut by_digest: BTreeMap<String, Vec<Report>> = BTreeMap::new();
    for report in given {
        by_digest.entry(report.sha256.clone()).or_default().push(report);
    }
    let (mut bound, mut missing) = (Vec::new(), Vec::new());
    for ReportFile { path, sha256, .. } in &results.files {
        match by_digest.get_mut(sha256).and_then(Vec::pop) {
            Some(report) => bound.push(Report { path: path.clone(), ..report }),
            None => missing.push(path.clone()),
        }
    }
    let differences = &mut outcome.differences;
    for extra in by_digest.into_values().flatten() {
        match missing.iter().position(|path| *path == extra.path) {
            Some(index) => differences.changed.push(missing.remove(index)),
            None => differences.added.push(extra.path),
        }
    }
    differences.removed.extend(missing);
    outcome.compared.push(format!("the bytes of its reports ({})", results.files.len()));
    Ok(bound)
}

/// Evidence may come from anyone, so it cannot name a file outside the project.
fn in_tree(file: &ReportFile, source: &Source) -> Result<Report> {
    let disk = Disk { root: source.root.clone() };
    let opened = resolve(&source.selection.base, &file.path).and_then(|path| disk.open(&path).ok());
    let path = &file.path;
    let opened = opened.with_context(|| {
        format!("the evidence rests on the report `{path}`; give its reports with --results")
    })?;
    let report =
        Report::read(opened).with_context(|| format!("cannot read the report `{path}`"))?;
    Ok(Report { path: path.clone(), ..report })
}
