//! How a repository compares with an earlier inventory.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::identity::{self, Named};
use super::record::{Fake, Record, Standing};
use crate::documents::evidence::Assessment;

/// A share that moves by less, while no test more or less is fake, has only been diluted.
const LEAST_MOVE: f64 = 0.001;

/// How a repository compares with an earlier inventory.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Progress {
    /// Which way it went.
    pub trend: Trend,
    /// How it stood then, unless it is new.
    pub was: Option<Standing>,
    /// What makes the two results hard to compare, in words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub caveats: Vec<String>,
    /// The tests that were checked, and are not.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub became_fake: Vec<Fake>,
    /// The new tests that are not checked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub added_fake: Vec<Fake>,
    /// The tests that were not checked, and are. Each is given as it was.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mended: Vec<Fake>,
    /// The tests that were not checked, and are gone or renamed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub removed_fake: Vec<Fake>,
}

/// Which way a repository went. It is `unclear` where the two results cannot be compared.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Trend {
    Worse,
    Unclear,
    Same,
    New,
    Better,
}

impl Trend {
    pub fn name(self) -> &'static str {
        match self {
            Trend::Worse => "worse",
            Trend::Unclear => "unclear",
            Trend::Same => "same",
            Trend::New => "new",
            Trend::Better => "better",
        }
    }
}

/// An earlier inventory, matched with the repositories of this one.
pub(crate) struct Previous {
    /// By the name that each has in this inventory.
    records: BTreeMap<String, Record>,
    /// The repositories that only the earlier inventory has.
    pub gone: Vec<String>,
}

impl Previous {
    pub fn new(records: Vec<Record>, present: &[Named]) -> Previous {
        let before: Vec<Named> = records.iter().map(Record::named).collect();
        let mut unmatched: Vec<Option<Record>> = records.into_iter().map(Some).collect();
        let pairs = present.iter().zip(identity::pair(&before, present));
        let matched =
            pairs.filter_map(|(it, old)| Some((it.repo.clone(), unmatched[old?].take()?)));
        let records = matched.collect();
        let mut gone: Vec<String> = unmatched.into_iter().flatten().map(|it| it.repo).collect();
        gone.sort_unstable();
        Previous { records, gone }
    }

    pub fn compare(&mut self, now: &Record) -> Progress {
        let mut progress = Progress {
            trend: Trend::New,
            was: None,
            caveats: Vec::new(),
            became_fake: Vec::new(),
            added_fake: Vec::new(),
            mended: Vec::new(),
            removed_fake: Vec::new(),
        };
        if let Some(then) = self.records.remove(&now.repo) {
            progress.was = Some(then.standing());
            progress.judge(&then, now);
            progress.list_tests(&then, now);
        }
        progress
    }
}

impl Progress {
    fn judge(&mut self, then: &Record, now: &Record) {
        let moved = direction(then.standing(), now.standing());
        let (is_better, has_moved) = (moved == Trend::Better, moved != Trend::Same);
        // Two releases may list different files of one commit.
        let has_same_files = now.inventory_digest.is_some()
            && then.inventory_digest == now.inventory_digest
            || now.commit.is_some() && then.commit == now.commit;
        let is_newly_configured =
            match (then.without_own_configuration, now.without_own_configuration) {
                (was, Some(plain)) => {
                    direction(was.unwrap_or(then.standing()), plain) != Trend::Better
                }
                (_, None) => false,
            };
        // Each caveat, whether it applies, and whether it leaves the trend unclear.
        let caveats = [
            ("this result is incomplete", now.is_incomplete(), is_better),
            ("the earlier result was incomplete", then.is_incomplete(), is_better),
            ("another release made the earlier result", then.tool != now.tool, has_same_files),
            (
                "the earlier result was held to another configuration",
                then.configuration_digest != now.configuration_digest,
                true,
            ),
            ("only its own configuration makes it better", is_better && is_newly_configured, true),
        ];
        self.trend = moved;
        for (caveat, _, is_decisive) in caveats.into_iter().filter(|it| has_moved && it.1) {
            self.caveats.push(caveat.to_owned());
            if is_decisive {
                self.trend = Trend::Unclear;
            }
        }
    }

    fn list_tests(&mut self, then: &Record, now: &Record) {
        let Some((checked_then, checked_now)) = then.checked_marks().zip(now.checked_marks())
        else {
            return;
        };
        let (mut lost, mut gained) = (then.fakes.iter().collect(), now.fakes.iter().collect());
        cancel(&mut lost, &mut gained, |it| (Some(&it.path), &it.suites, &it.name));
        let take_known = |fakes: &mut Vec<&Fake>, checked: &BTreeSet<&str>| -> Vec<Fake> {
            fakes.extract_if(.., |it| checked.contains(it.mark().as_str())).cloned().collect()
        };
        self.became_fake = take_known(&mut gained, &checked_then);
        self.mended = take_known(&mut lost, &checked_now);
        // A fake test that moved to another file is neither new nor gone.
        cancel(&mut lost, &mut gained, |it| (None, &it.suites, &it.name));
        self.added_fake = gained.into_iter().cloned().collect();
        // What was not read may still be there.
        lost.retain(|it| !now.unread.contains(&it.path));
        self.removed_fake = lost.into_iter().cloned().collect();
    }
}

/// Removes the tests that are in both lists, one for one.
fn cancel<'r>(
    lost: &mut Vec<&'r Fake>,
    gained: &mut Vec<&'r Fake>,
    key: impl Fn(&'r Fake) -> (Option<&'r String>, &'r Vec<String>, &'r String),
) {
    let mut surplus = BTreeMap::new();
    lost.iter().for_each(|it| *surplus.entry(key(it)).or_insert(0) += 1);
    gained.iter().for_each(|it| *surplus.entry(key(it)).or_insert(0) -= 1);
    for (list, sign) in [(lost, 1), (gained, -1)] {
        list.retain(|it| {
            let left: &mut i64 = surplus.entry(key(it)).or_default();
            let is_kept = *left * sign > 0;
            *left -= if is_kept { sign } else { 0 };
            is_kept
        });
    }
}

/// The results decide, and then the share of tests that cannot fail.
fn direction(then: Standing, now: Standing) -> Trend {
    let is_unknown = |it: Standing| it.strict_assessment == Assessment::Unknown;
    if is_unknown(then) != is_unknown(now) {
        return Trend::Unclear;
    }
    let results = |it: Standing| {
        let passes = [it.assessment, it.strict_assessment].map(|it| it == Assessment::Pass);
        (passes, it.assessment != Assessment::Fail)
    };
    let by_share = || match then.fake_share().zip(now.fake_share()) {
        Some((before, after)) => {
            let order = before.total_cmp(&after);
            let is_real =
                (before - after).abs() >= LEAST_MOVE || then.unchecked.cmp(&now.unchecked) == order;
            if is_real { order } else { Ordering::Equal }
        }
        None => Ordering::Equal,
    };
    match results(now).cmp(&results(then)).then_with(by_share) {
        Ordering::Less => Trend::Worse,
        Ordering::Equal => Trend::Same,
        // To have no code left is no progress.
        Ordering::Greater if now.assessment == Assessment::NotApplicable => Trend::Unclear,
        Ordering::Greater => Trend::Better,
    }
}
