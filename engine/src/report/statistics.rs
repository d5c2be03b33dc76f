//! Counts findings by rule and by folder, and says what to do first.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use schemars::JsonSchema;
use serde::Serialize;

use super::rows::Row;
use super::summary::BOLD;
use super::{causes, printable};
use crate::documents::evidence::Level;
use crate::input::files;

/// A folder with more than this share of the findings is shown as its subfolders.
const LARGEST_SHARE: f64 = 0.25;

/// What `--statistics` prints.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Statistics {
    /// The format's name and version: `goesred.statistics/1`.
    schema: &'static str,
    /// The most serious first, and then the most frequent.
    pub rules: Vec<OfRule>,
    /// The most findings first. Each finding counts in one folder alone, the innermost listed.
    pub folders: Vec<OfFolder>,
}

/// The findings of one rule at one level.
#[derive(Serialize, JsonSchema)]
pub(crate) struct OfRule {
    /// The rule's name.
    pub rule: String,
    /// Their level.
    pub level: Level,
    /// How many they are.
    pub findings: usize,
    /// How many they are when those with one cause count as one.
    pub causes: usize,
}

/// The findings in one folder.
#[derive(Serialize, JsonSchema)]
pub(crate) struct OfFolder {
    /// Its path from the working folder, which is itself `.`.
    pub path: String,
    /// How many they are.
    pub findings: usize,
}

impl Statistics {
    pub fn of(rows: &[Row]) -> Statistics {
        let mut counts: BTreeMap<(&str, Level), (usize, usize)> = BTreeMap::new();
        for cause in causes::of(rows) {
            let finding = cause.first.finding;
            let (findings, causes) = counts.entry((&finding.rule, finding.level)).or_default();
            *findings += cause.count;
            *causes += 1;
        }
        let mut rules = Vec::new();
        for ((rule, level), (findings, causes)) in counts {
            rules.push(OfRule { rule: rule.to_owned(), level, findings, causes });
        }
        rules.sort_by_key(|rule| Reverse((rule.level, rule.findings)));

        let mut folders = Vec::new();
        let paths = rows.iter().map(|row| files::split(&row.path).0).collect();
        divide("", paths, (rows.len() as f64 * LARGEST_SHARE) as usize, &mut folders);
        folders.sort_by_key(|folder| Reverse(folder.findings));
        Statistics { schema: "goesred.statistics/1", rules, folders }
    }

    /// The two tables, with at most `most_folders` folders.
    pub fn text(&self, out: &mut dyn Write, most_folders: usize) -> io::Result<()> {
        if self.rules.is_empty() {
            return Ok(());
        }
        writeln!(out, "{BOLD}findings  causes  level    rule{BOLD:#}")?;
        for OfRule { rule, level, findings, causes } in &self.rules {
            writeln!(out, "{findings:>8}{causes:>8}  {level:<9}{rule}")?;
        }
        writeln!(out, "\n{BOLD}findings  folder{BOLD:#}")?;
        let (shown, rest) = self.folders.split_at(most_folders.min(self.folders.len()));
        for OfFolder { path, findings } in shown {
            writeln!(out, "{findings:>8}  {}", printable(path))?;
        }
        match rest.iter().map(|folder| folder.findings).sum() {
            0_usize => Ok(()),
            findings => writeln!(out, "{findings:>8}  elsewhere"),
        }
    }
}

/// Lists `folder` whole if it has few enough findings, and else its subfolders. `homes` has the
/// folder of each finding in it.
fn divide(folder: &str, homes: Vec<&str>, most: usize, listed: &mut Vec<OfFolder>) {
    let is_whole = homes.len() <= most && !folder.is_empty();
    let mut own = 0;
    let mut inner: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for home in homes {
        if is_whole || home == folder {
            own += 1;
            continue;
        }
        // The search starts after the separator, which also keeps the `/` of an absolute path.
        let next = home.match_indices('/').map(|(at, _)| at).find(|at| *at > folder.len());
        inner.entry(&home[..next.unwrap_or(home.len())]).or_default().push(home);
    }
    if own > 0 {
        let path = if folder.is_empty() { "." } else { folder };
        listed.push(OfFolder { path: path.to_owned(), findings: own });
    }
    for (subfolder, homes) in inner {
        divide(subfolder, homes, most, listed);
    }
}
