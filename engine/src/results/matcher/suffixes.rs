//! Finds the paths that end as a given path does. Two machines, or a runner and a scan, start one
//! path from different places, so only the ends can be compared.

use rustc_hash::FxHashMap;

/// Values by the last part of a path, and then by the parts before it.
pub(super) struct Suffixes<'e, T> {
    by_leaf: FxHashMap<&'e str, Vec<Entry<'e, T>>>,
}

pub(super) struct Entry<'e, T> {
    /// The parts before the last, nearest first.
    pub before: Vec<&'e str>,
    /// How many of them every runner would spell. The rest, such as the folders above a package,
    /// only tell two entries apart.
    pub required: usize,
    pub value: T,
}

/// The entries that agree with a path furthest.
pub(super) struct Found<'s, 'e, T> {
    /// How many parts before the last agree.
    pub depth: usize,
    pub entries: Vec<&'s Entry<'e, T>>,
}

impl<'e, T> Suffixes<'e, T> {
    pub fn of(entries: impl IntoIterator<Item = (&'e str, Entry<'e, T>)>) -> Suffixes<'e, T> {
        let mut by_leaf: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (leaf, entry) in entries {
            by_leaf.entry(leaf).or_insert_with(|| Vec::with_capacity(1)).push(entry);
        }
        for entries in by_leaf.values_mut() {
            entries.sort_by(|left, right| left.before.cmp(&right.before));
        }
        Suffixes { by_leaf }
    }

    /// Every entry that ends in `leaf`, shortest first.
    pub fn named(&self, leaf: &str) -> &[Entry<'e, T>] {
        self.by_leaf.get(leaf).map_or(&[], Vec::as_slice)
    }

    /// `before` is nearest first. Its first `insisted` parts must agree, unless an entry has fewer.
    pub fn find(&self, leaf: &str, before: &[&str], insisted: usize) -> Option<Found<'_, 'e, T>> {
        deepest(self.named(leaf), before, insisted, 0)
    }
}

/// All of `entries` agree with `before` as far as `depth`.
fn deepest<'s, 'e, T>(
    entries: &'s [Entry<'e, T>],
    before: &[&str],
    insisted: usize,
    depth: usize,
) -> Option<Found<'s, 'e, T>> {
    if entries.is_empty() {
        return None;
    }
    let (ended, longer) =
        entries.split_at(entries.partition_point(|entry| entry.before.len() == depth));
    if let Some(part) = before.get(depth) {
        let longer = &longer[longer.partition_point(|entry| entry.before[depth] < *part)..];
        let agreeing = &longer[..longer.partition_point(|entry| entry.before[depth] == *part)];
        if let Some(found) = deepest(agreeing, before, insisted, depth + 1) {
            return Some(found);
        }
    }
    let is_spent = depth == before.len();
    let entries: Vec<_> = match depth < insisted || (is_spent && !ended.is_empty()) {
        true => ended.iter().collect(),
        false => entries.iter().filter(|entry| is_spent || entry.required <= depth).collect(),
    };
    (!entries.is_empty()).then_some(Found { depth, entries })
}
