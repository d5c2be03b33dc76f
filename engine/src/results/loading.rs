//! Finds the reports among the files and folders that a user names.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};

use super::Report;
use super::formats::Format;
use crate::input::files;

const MAX_REPORT_BYTES: u64 = 256 << 20;
/// A file's format is told from this much of its start.
const HEAD_BYTES: u64 = 64 << 10;
const REPORT_EXTENSIONS: [&str; 4] = ["xml", "trx", "json", "jsonl"];
const NOT_A_REPORT: &str = "it is not a report in JUnit XML, TRX, CTRF or `go test -json`";

/// The reports at `paths`, by path. A file must be a report, and a folder must hold one. Each is
/// labelled with its path from `scanned`, a canonical folder, or else from the path that was given.
pub(crate) fn load(paths: &[impl AsRef<Path>], scanned: &Path) -> Result<Vec<Report>> {
    let mut reports = BTreeMap::new();
    for given in paths.iter().map(AsRef::as_ref) {
        let found = match given.is_dir() {
            true => in_folder(given)?,
            false => vec![(given.to_owned(), named(given).with_context(|| cannot_read(given))?)],
        };
        for (path, report) in found {
            // A pipe has no canonical path.
            let canonical = path.canonicalize().unwrap_or_else(|_| path.clone());
            let outside = given.parent().and_then(|parent| path.strip_prefix(parent).ok());
            let label = canonical.strip_prefix(scanned).ok().or(outside).unwrap_or(&path);
            let path = label.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            reports.entry(canonical).or_insert(Report { path, ..report });
        }
    }
    let mut reports: Vec<Report> = reports.into_values().collect();
    reports.sort_by(|left, right| (&left.path, &left.sha256).cmp(&(&right.path, &right.sha256)));
    Ok(reports)
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read the report `{}`", path.display())
}

fn named(path: &Path) -> Result<Report> {
    let file = File::open(path)?;
    expect_within_limit(file.metadata()?.len())?;
    Report::read(file)
}

fn in_folder(folder: &Path) -> Result<Vec<(PathBuf, Report)>> {
    let mut reports = Vec::new();
    for entry in ignore::WalkBuilder::new(folder).standard_filters(false).follow_links(true).build()
    {
        let entry = entry.with_context(|| format!("cannot list `{}`", folder.display()))?;
        if entry.file_type().is_some_and(|kind| kind.is_file()) {
            let path = entry.into_path();
            let report = if_report(&path).with_context(|| cannot_read(&path))?;
            reports.extend(report.map(|report| (path, report)));
        }
    }
    ensure!(
        !reports.is_empty(),
        "`{}` holds no report in JUnit XML, TRX, CTRF or `go test -json`",
        folder.display()
    );
    Ok(reports)
}

/// Nothing for a log, a page or any other file that lies among reports. What may be the remains
/// of a report is an error, since its tests would seem never to have run.
fn if_report(path: &Path) -> Result<Option<Report>> {
    let mut file = File::open(path)?;
    let head = head(&mut file)?;
    let text = files::decode(&head);
    let Some(format) = Format::of(&text) else {
        let extension = path.extension().and_then(|name| name.to_str()).unwrap_or_default();
        if REPORT_EXTENSIONS.contains(&extension) {
            Format::refuse_remains(&text)?;
        }
        return Ok(None);
    };
    expect_within_limit(file.metadata()?.len())?;
    Report::of(format, &with_rest(head, file)?)
}

fn head(file: &mut File) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(HEAD_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A pipe has no size to ask for, so the limit is also kept while reading.
fn with_rest(mut bytes: Vec<u8>, source: impl Read) -> Result<Vec<u8>> {
    source.take(MAX_REPORT_BYTES + 1).read_to_end(&mut bytes)?;
    expect_within_limit(bytes.len() as u64)?;
    Ok(bytes)
}

fn expect_within_limit(size: u64) -> Result<()> {
    let limit = MAX_REPORT_BYTES >> 20;
    ensure!(size <= MAX_REPORT_BYTES, "it is larger than the limit of {limit} MiB");
    Ok(())
}

impl Report {
    /// Reads a report of any known format.
    pub fn read(source: impl Read) -> Result<Report> {
        let bytes = &with_rest(Vec::new(), source)?;
        let head = files::decode(&bytes[..bytes.len().min(HEAD_BYTES as usize)]);
        let Some(format) = Format::of(&head) else {
            Format::refuse_remains(&head)?;
            bail!(NOT_A_REPORT);
        };
        Report::of(format, bytes)?.context(NOT_A_REPORT)
    }

    fn of(format: Format, bytes: &[u8]) -> Result<Option<Report>> {
        let Some(cases) = format.cases(&files::decode(bytes))? else { return Ok(None) };
        let sha256 = files::hexadecimal(&Sha256::digest(bytes));
        Ok(Some(Report { path: String::new(), sha256, cases }))
    }
}
