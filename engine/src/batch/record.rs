//! One repository's line in an inventory, exactly as it is written in JSON.

use std::cmp::{Ordering, Reverse};
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::evidence::{Assessment, Evidence, Level, VERDICTS, Verdict};

pub(crate) const SCHEMA: &str = "goesred.repository/1";

/// What a batch found in one repository.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Record {
    /// The format's name and version: `goesred.repository/1`.
    pub schema: String,
    /// The repository as it was given, without any password.
    pub repo: String,
    /// The commit of its `HEAD`, where it has one.
    pub commit: Option<String>,
    /// Its result for PRC-A-CORE-010.
    pub assessment: Assessment,
    /// Its result if a checked test is also demanded.
    pub strict_assessment: Assessment,
    /// Why the result is `unknown`.
    pub reason: Option<String>,
    /// The digest of the files that the result depends on.
    pub inventory_digest: Option<String>,
    /// The name of its evidence in the folder of `--out`.
    pub evidence: Option<String>,
    /// The number of its tests.
    pub tests: usize,
    /// Its tests by language.
    pub languages: BTreeMap<String, usize>,
    /// Its tests by verdict.
    pub verdicts: BTreeMap<Verdict, usize>,
    /// Its findings by rule, without those that are suppressed.
    pub rules: BTreeMap<String, usize>,
    /// Those findings, the most serious first.
    pub findings: Vec<Located>,
    /// With `--previous`, how it compares.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since_previous: Option<Progress>,
    /// With `--shard`, what `goesred merge` needs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Position>,
}

/// A finding, in brief.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Located {
    /// Its file.
    pub path: String,
    /// Its line, from 1.
    pub line: u32,
    /// Its rule.
    pub rule: String,
    /// How much it matters.
    pub level: Level,
    /// What is wrong.
    pub message: String,
    /// The text of its line.
    pub snippet: String,
}

/// Where a repository stands in a list that was split.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Position {
    /// Its position in the whole list, from 0.
    pub position: usize,
    /// The length of that list.
    pub total: usize,
    /// The number of shards.
    pub shards: usize,
    /// A digest of that list.
    pub list: String,
}

/// How a repository compares with an earlier inventory.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Progress {
    /// Which way it went.
    pub trend: Trend,
    /// How it stood then, unless it is new.
    pub was: Option<Standing>,
}

/// Which way a repository went. It is `unclear` if just one of the two results is `unknown`.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Trend {
    Worse,
    Unclear,
    Same,
    New,
    Better,
}

/// What repositories are ranked and compared by.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Standing {
    /// Its result for PRC-A-CORE-010.
    pub assessment: Assessment,
    /// Its strict result.
    pub strict_assessment: Assessment,
    /// The number of its checked tests.
    pub checked: usize,
    /// The number of its other tests.
    pub unchecked: usize,
}

impl Record {
    pub fn unknown(repo: String, reason: String) -> Record {
        Record {
            schema: SCHEMA.to_owned(),
            repo,
            commit: None,
            assessment: Assessment::Unknown,
            strict_assessment: Assessment::Unknown,
            reason: Some(reason),
            inventory_digest: None,
            evidence: None,
            tests: 0,
            languages: BTreeMap::new(),
            verdicts: VERDICTS.map(|verdict| (verdict, 0)).into(),
            rules: BTreeMap::new(),
            findings: Vec::new(),
            since_previous: None,
            shard: None,
        }
    }

    pub fn of(repo: String, evidence: &Evidence) -> Record {
        let mut record = Record::unknown(repo, String::new());
        // The evidence of a change assesses nothing.
        let results = evidence.checks.first().map(|it| (it.assessment, it.strict_assessment));
        (record.assessment, record.strict_assessment) =
            results.unwrap_or((Assessment::NotApplicable, Assessment::NotApplicable));
        let is_unknown = record.strict_assessment == Assessment::Unknown;
        let unread = evidence.unread.iter().find(|it| it.may_hold_tests && is_unknown);
        record.reason = unread.map(|it| format!("`{}` was not read: {}", it.path, it.reason));
        record.inventory_digest = Some(evidence.inventory_digest.clone());
        for (file, test) in evidence.tests() {
            record.tests += 1;
            *record.languages.entry(file.language.clone()).or_default() += 1;
            *record.verdicts.entry(test.verdict).or_default() += 1;
        }
        for (file, finding) in evidence.standing_findings() {
            *record.rules.entry(finding.rule.clone()).or_default() += 1;
            record.findings.push(Located {
                path: file.path.clone(),
                line: finding.place.line,
                rule: finding.rule.clone(),
                level: finding.level,
                message: finding.message.clone(),
                snippet: finding.place.snippet.trim().to_owned(),
            });
        }
        record.findings.sort_by_key(|finding| Reverse(finding.level));
        record
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.verdicts.get(&verdict).copied().unwrap_or_default()
    }

    pub fn standing(&self) -> Standing {
        let checked = self.count(Verdict::Checked);
        let Record { assessment, strict_assessment, tests, .. } = *self;
        Standing {
            assessment,
            strict_assessment,
            checked,
            unchecked: tests.saturating_sub(checked),
        }
    }
}

impl Standing {
    /// The lower, the worse.
    pub fn rank(&self) -> impl Ord + use<> {
        let checked_in_a_million =
            (self.checked as u64 * 1_000_000).checked_div((self.checked + self.unchecked) as u64);
        (self.assessment, self.strict_assessment, checked_in_a_million)
    }

    /// The results decide; then the tests that cannot fail; then those that can.
    pub fn since(&self, was: Option<Standing>) -> Progress {
        let is_unknown = |it: &Standing| it.strict_assessment == Assessment::Unknown;
        let merit = |it: &Standing| {
            let passes = [it.assessment, it.strict_assessment].map(|it| it == Assessment::Pass);
            (passes, Reverse(it.unchecked), it.checked)
        };
        let trend = match was {
            None => Trend::New,
            Some(was) if is_unknown(&was) != is_unknown(self) => Trend::Unclear,
            Some(was) => match merit(self).cmp(&merit(&was)) {
                Ordering::Less => Trend::Worse,
                Ordering::Equal => Trend::Same,
                Ordering::Greater => Trend::Better,
            },
        };
        Progress { trend, was }
    }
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
