//! Several inventories of one fleet, from the earliest to the latest.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::identity::{self, Named};
use super::record::{Record, Standing};
use crate::documents::evidence::Assessment;

/// One stored inventory.
pub(crate) struct Dated {
    pub summary: Summary,
    pub records: Vec<Record>,
}

/// An inventory in brief.
#[derive(Clone, Default, Serialize)]
pub(crate) struct Summary {
    /// The file or folder that it was read from, or is written to.
    pub name: String,
    /// The day that was asked for with `--before`, or else that of its latest commit.
    pub date: Option<String>,
    pub repositories: usize,
    pub passing: usize,
    pub checked: usize,
    pub unchecked: usize,
}

/// How a repository stood in one earlier inventory.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Point {
    /// That inventory's position in the series, from 0.
    pub inventory: usize,
    /// That inventory's date, if it has one.
    pub date: Option<String>,
    #[serde(flatten)]
    pub standing: Standing,
}

impl Summary {
    pub fn named(name: String) -> Summary {
        Summary { name, ..Summary::default() }
    }

    pub fn add(&mut self, record: &Record) {
        let Standing { assessment, checked, unchecked, .. } = record.standing();
        let committed = record.committed_at.as_deref().and_then(|moment| moment.split('T').next());
        let date = record.before.as_deref().or(committed).map(String::from);
        self.date = self.date.take().max(date);
        self.repositories += 1;
        self.passing += usize::from(assessment == Assessment::Pass);
        self.checked = self.checked.saturating_add(checked);
        self.unchecked = self.unchecked.saturating_add(unchecked);
    }

    /// Such as `2026-q3 (2026-10-01)`.
    pub fn label(&self) -> String {
        match &self.date {
            Some(date) => format!("{} ({date})", self.name),
            None => self.name.clone(),
        }
    }
}

impl Dated {
    pub fn of(name: String, records: Vec<Record>) -> Dated {
        let mut summary = Summary::named(name);
        records.iter().for_each(|record| summary.add(record));
        Dated { summary, records }
    }
}

/// Each present repository's points in the `earlier` inventories, by its name.
pub(crate) fn histories(earlier: &[Dated], present: &[Named]) -> BTreeMap<String, Vec<Point>> {
    let mut histories: BTreeMap<String, Vec<Point>> = BTreeMap::new();
    for (inventory, Dated { summary, records }) in earlier.iter().enumerate() {
        let before: Vec<Named> = records.iter().map(Record::named).collect();
        for (named, index) in present.iter().zip(identity::pair(&before, present)) {
            let Some(index) = index else { continue };
            let point = Point {
                inventory,
                date: summary.date.clone(),
                standing: records[index].standing(),
            };
            histories.entry(named.repo.clone()).or_default().push(point);
        }
    }
    histories
}
