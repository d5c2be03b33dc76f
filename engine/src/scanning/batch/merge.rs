//! Reads stored inventories, and puts shards together.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::archive;
use super::identity::spelling;
use super::list::Shard;
use super::record::{self, Record};
use super::series::Dated;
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

/// What an inventory is called in a report: its file, or its folder of `--out`.
pub(crate) fn name(path: &Path) -> String {
    let is_in_folder = path.file_name().is_some_and(|name| name == "inventory.jsonl");
    let folder = path.parent().and_then(Path::file_name).filter(|_| is_in_folder);
    folder.or(path.file_name()).unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// One whole inventory, with its name and date.
pub(crate) fn read_whole(path: &Path) -> Result<Dated> {
    let records = merge(read(path)?)
        .with_context(|| format!("`{}` is no whole inventory", path.display()))?;
    Ok(Dated::of(name(path), records))
}

/// The records in a file that `--format jsonl` or `--format json` wrote, or in a folder of `--out`.
pub(crate) fn read(path: &Path) -> Result<Vec<Record>> {
    if path.is_dir() {
        let parts = archive::inventories(path)?.into_iter().map(|part| read_file(&part));
        return Ok(parts.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect());
    }
    read_file(path)
}

fn read_file(path: &Path) -> Result<Vec<Record>> {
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
    expect_same_options(&records)?;
    let mut placed = BTreeMap::new();
    for mut record in records {
        let shard = record.shard.take().filter(|it| {
            (&it.list, it.total, it.shards) == (&first.list, first.total, first.shards)
                && it.position < it.total
                && it.shards > 0
        });
        let Some(shard) = shard else {
            bail!(
                "`{}` is from another run; give every shard the same list, N and options",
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

fn expect_same_options(records: &[Record]) -> Result<()> {
    // A repository that was not scanned does not say by which configuration it would have been.
    let is_scanned = |record: &Record| record.inventory_digest.is_some();
    let first = records.iter().find(|record| is_scanned(record)).unwrap_or(&records[0]);
    for record in records {
        let difference = if record.tool != first.tool {
            "release of goesred"
        } else if record.rev != first.rev {
            "--rev"
        } else if record.before != first.before {
            "--before"
        } else if is_scanned(record) && record.configuration_digest != first.configuration_digest {
            "--config"
        } else {
            continue;
        };
        bail!(
            "`{}` was scanned with another {difference} than `{}`; give every shard the same options",
            record.repo,
            first.repo
        );
    }
    Ok(())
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
        ensure!(
            is_repeat,
            "there are two different results for `{}`; give only one, or add --series to compare them",
            record.repo
        );
    }
    Ok(kept)
}
