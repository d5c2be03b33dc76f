//! Which repositories a batch covers, and how they are split into shards.

use std::collections::BTreeSet;
use std::str::FromStr;

/// One of `count` parts of a list, counted from 1.
#[derive(Clone, Copy)]
pub(crate) struct Shard {
    pub number: usize,
    pub count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        let shard = text.split_once('/').and_then(|(number, count)| {
            Some(Shard { number: number.parse().ok()?, count: count.parse().ok()? })
        });
        let shard = shard.filter(|it| (1..=it.count).contains(&it.number));
        shard.ok_or("write it as K/N with K from 1 to N, such as 2/8")
    }
}

impl Shard {
    /// The number of the shard that holds the entry at `position`. They are dealt out in turn.
    pub fn of(position: usize, count: usize) -> usize {
        position % count + 1
    }
}

/// The entries of a list file, which has one a line. One may stand in quotes, as `jq` prints it.
pub(crate) fn entries(text: &str) -> impl Iterator<Item = String> {
    let lines = text.lines().map(str::trim);
    let lines = lines
        .map(|line| line.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(line));
    lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(str::to_owned)
}

/// Keeps the first of each repeated entry. The disk is not asked, so all machines agree.
pub(crate) fn deduplicate(entries: &mut Vec<String>) {
    let mut seen = BTreeSet::new();
    entries.retain(|entry| seen.insert(super::identity::spelling(entry)));
}
