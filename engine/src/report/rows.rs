//! Findings as a flat list, for the formats that other programs take.

use std::collections::BTreeMap;
use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::printable;
use crate::documents::catalogue;
use crate::documents::evidence::{Evidence, File, Finding, Level};
use crate::documents::folds::Folds;
use crate::input::files;

pub(crate) struct Row<'e> {
    /// Its file, as seen from the working folder.
    pub path: String,
    pub finding: &'e Finding,
    /// Tells it from every other finding, and stays the same when lines move.
    pub fingerprint: String,
    /// How many tests its file has, if there are several and each has a finding like it.
    pub in_every_test: Option<usize>,
}

impl<'e> Row<'e> {
    /// Makes it speak for its fold, if it is the first of one. Says whether it is still shown.
    pub fn fold(&mut self, folds: &'e Folds) -> bool {
        let Some(shown) = folds.shown(self.finding) else { return false };
        if !std::ptr::eq(shown, self.finding) {
            (self.finding, self.in_every_test) = (shown, None);
        }
        true
    }

    pub fn mend(&self) -> &'static str {
        catalogue::find(&self.finding.rule).map_or("", |rule| rule.mend)
    }
}

/// Every finding, suppressed or not. `prefix` leads from the working folder to the paths.
pub(crate) fn all<'e>(evidence: &'e Evidence, prefix: &str) -> Vec<Row<'e>> {
    let mut rows = Vec::new();
    for file in &evidence.files {
        let path = joined(prefix, &file.path);
        let mut occurrences: FxHashMap<String, u32> = FxHashMap::default();
        let mut sharing: BTreeMap<(&str, Level), Option<usize>> = BTreeMap::new();
        let of_tests =
            file.tests.iter().flat_map(|test| test.findings.iter().map(move |it| (Some(test), it)));
        for (test, finding) in file.findings.iter().map(|it| (None, it)).chain(of_tests) {
            let owner = test.map(|test| [test.suites.join("\0"), test.name.clone()].join("\0"));
            let (rule, code) = finding.mark();
            let key =
                [&path, &owner.unwrap_or_default(), &rule, &code].map(String::as_str).join("\0");
            let occurrence = occurrences.entry(key.clone()).and_modify(|it| *it += 1).or_default();
            let digest = blake3::hash(format!("{key}\0{occurrence}").as_bytes());
            rows.push(Row {
                path: path.clone(),
                finding,
                fingerprint: digest.to_hex()[..32].to_owned(),
                in_every_test: *sharing
                    .entry((&finding.rule, finding.level))
                    .or_insert_with(|| in_every_test(file, finding)),
            });
        }
    }
    rows
}

fn in_every_test(file: &File, finding: &Finding) -> Option<usize> {
    let is_alike = |it: &Finding| {
        it.rule == finding.rule && it.level == finding.level && it.suppressed.is_none()
    };
    let is_in_all = file.tests.iter().all(|test| test.findings.iter().any(is_alike));
    (is_in_all && file.tests.len() > 1).then_some(file.tests.len())
}

/// A forge matches paths as text, so `a/../b` must be written `b`.
pub(crate) fn joined(prefix: &str, mut path: &str) -> String {
    let prefix = prefix.replace(std::path::MAIN_SEPARATOR, "/");
    let mut folder = prefix.trim_end_matches('/');
    while let Some(rest) = path.strip_prefix("../").filter(|_| !folder.is_empty()) {
        (folder, path) = (files::split(folder).0, rest);
    }
    files::join(folder, path)
}

/// One line a finding, as editors and `grep` expect.
pub(crate) fn concise(out: &mut dyn Write, rows: &[Row]) -> io::Result<()> {
    for Row { path, finding: Finding { rule, level, message, place, .. }, .. } in rows {
        // GitHub obeys a line that starts with `::`, and `./` leaves a path as it was.
        let start = if path.trim_start().starts_with(':') { "./" } else { "" };
        let line =
            format!("{start}{path}:{}:{}: {level}[{rule}]: {message}", place.line, place.column);
        writeln!(out, "{}", printable(&line))?;
    }
    Ok(())
}
