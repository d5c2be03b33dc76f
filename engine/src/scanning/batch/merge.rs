//! Reads stored inventories, and puts shards together.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::identity::spelling;
use super::list::Shard;
use super::record::{self, Record};
use crate::documents::document;

pub(crate) const SCHEMA: &str = "goesred.batch/1";

/// A whole inventory as one document.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Inventory {
    /// The format's name and version: `goesred.batch/1`.
    pub schema: String,
    /// Each repository, in the order of the list.
    pub repositories: Vec<Record>,
}

/// The records in a file that `--format jsonl` or `--format json` wrote.
pub(crate) fn read(path: &Path) -> Result<Vec<Record>> {
    let read = || -> Result<Vec<Record>> {
        let text = document::text(File::open(path)?)?;
        if document::schema(&text).is_ok_and(|schema| schema.starts_with("goesred.batch/")) {
            return Ok(document::parse::<Inventory>(&text, SCHEMA)?.repositories);
        }
        let lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
        let records = lines.map(|(line, number)| {
            document::parse(line, record::SCHEMA).with_context(|| format!("on line {number}"))
        });
        records.collect()
    };
    read()
        .with_context(|| format!("cannot read `{}` as the JSON of `goesred batch`", path.display()))
}

/// The records of all shards as an unsharded run gives them, each repository once.
pub(crate) fn merge(records: Vec<Record>) -> Result<Vec<Record>> {
    let Some(first) = records.iter().find_map(|record| record.shard.clone()) else {
        ensure!(!records.is_empty(), "these files hold no repository; did the shards run?");
        return without_repeats(records);
    };
    let mut placed = BTreeMap::new();
    for mut record in records {
        let shard = record.shard.take().filter(|it| {
            (&it.list, it.total, it.shards) == (&first.list, first.total, first.shards)
                && it.position < it.total
                && it.shards > 0
        });
        let Some(shard) = shard else {
            bail!(
                "`{}` is from another run; give every shard the same list and the same N",
                record.repo
            );
        };
        let earlier = placed.insert(shard.position, record);
        if let Some(earlier) = earlier.filter(|earlier| *earlier != placed[&shard.position]) {
            bail!("there are two different results for `{}`; give each shard once", earlier.repo);
        }
    }
    const MOST_NAMED: usize = 10_000;
    let absent =
        (0..first.total).filter(|position| !placed.contains_key(position)).take(MOST_NAMED);
    let missing: BTreeSet<usize> =
        absent.map(|position| Shard::of(position, first.shards)).collect();
    let missing: Vec<_> =
        missing.iter().map(|number| format!("{number}/{}", first.shards)).collect();
    ensure!(
        missing.is_empty(),
        "missing or incomplete: shard {}; run it and merge again",
        missing.join(", ")
    );
    Ok(placed.into_values().collect())
}

fn without_repeats(records: Vec<Record>) -> Result<Vec<Record>> {
    let (mut kept, mut places) = (Vec::<Record>::new(), BTreeMap::new());
    for record in records {
        let at = *places.entry(spelling(&record.repo)).or_insert(kept.len());
        let Some(first) = kept.get(at) else {
            kept.push(record);
            continue;
        };
        let is_repeat = record.differing_fields(first, false).is_empty();
        ensure!(is_repeat, "there are two different results for `{}`; give only one", record.repo);
    }
    Ok(kept)
}
