//! How a repository compares with an earlier inventory.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::identity::{self, Named};
use super::record::{self, Fake, Names, Record, Standing};
use crate::documents::evidence::Assessment;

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
    /// How many checked tests are new or renamed. Those that were mended are not among them.
    #[serde(default)]
    pub gained_checked: usize,
    /// How many checked tests are gone or renamed. Those that became fake are not among them.
    #[serde(default)]
    pub lost_checked: usize,
    /// Those tests, unless the earlier inventory is of a release that kept no names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lost: Vec<Names>,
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
            gained_checked: 0,
            lost_checked: 0,
            lost: Vec::new(),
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

        let gained =
            checked_now.difference(&checked_then).count().saturating_sub(self.mended.len());
        let lost =
            checked_then.difference(&checked_now).count().saturating_sub(self.became_fake.len());
        (self.gained_checked, self.lost_checked) = (gained, lost);
        if lost > 0 && !then.checked_names.is_empty() {
            self.name_lost_tests(then, now, [&checked_then, &checked_now]);
        }
    }

    /// A test that moved to another file is neither lost nor gained, and nor is one that was not read.
    fn name_lost_tests(
        &mut self,
        then: &Record,
        now: &Record,
        [checked_then, checked_now]: [&BTreeSet<&str>; 2],
    ) {
        let mut arrivals: BTreeMap<_, usize> = BTreeMap::new();
        for (suite, name) in checked_outside(now, checked_then, &then.fakes) {
            *arrivals.entry((&suite.suites, name)).or_default() += 1;
        }
        self.lost_checked = 0;
        for (suite, name) in checked_outside(then, checked_now, &now.fakes) {
            match arrivals.get_mut(&(&suite.suites, name)) {
                Some(count @ 1..) => *count -= 1,
                _ if now.unread.binary_search(&suite.path).is_ok() => {}
                _ => {
                    Names::add(&mut self.lost, &suite.path, &suite.suites, name);
                    self.lost_checked += 1;
                }
            }
        }
        self.gained_checked = arrivals.into_values().sum();
    }
}

/// The checked tests of `record` that the other inventory has neither as `checked` nor as `fakes`.
fn checked_outside<'r>(
    record: &'r Record,
    checked: &BTreeSet<&str>,
    fakes: &[Fake],
) -> Vec<(&'r Names, &'r String)> {
    let fakes: BTreeSet<String> = fakes.iter().map(Fake::mark).collect();
    let mut outside = Vec::new();
    for suite in &record.checked_names {
        for name in &suite.names {
            let mark = record::mark(&suite.path, &suite.suites, name);
            if !checked.contains(mark.as_str()) && !fakes.contains(&mark) {
                outside.push((suite, name));
            }
        }
    }
    outside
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

/// The results decide, then the checked tests less the others, and then the share of those.
fn direction(then: Standing, now: Standing) -> Trend {
    let is_unknown = |it: Standing| it.strict_assessment == Assessment::Unknown;
    if is_unknown(then) != is_unknown(now) {
        return Trend::Unclear;
    }
    let results = |it: Standing| {
        let passes = [it.assessment, it.strict_assessment].map(|it| it == Assessment::Pass);
        (passes, it.assessment != Assessment::Fail)
    };
    let balance = |standing: Standing| standing.checked as i128 - standing.unchecked as i128;
    let shares = then.fake_share().zip(now.fake_share());
    let by_share = shares.map_or(Ordering::Equal, |(before, after)| before.total_cmp(&after));
    match results(now).cmp(&results(then)).then(balance(now).cmp(&balance(then))).then(by_share) {
        Ordering::Less => Trend::Worse,
        Ordering::Equal => Trend::Same,
        // To have no code left is no progress.
        Ordering::Greater if now.assessment == Assessment::NotApplicable => Trend::Unclear,
        Ordering::Greater => Trend::Better,
    }
}
