//! One repository's line in an inventory, exactly as it is written in JSON.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::identity::{Identity, Named};
use super::located::Located;
use super::packages::{self, Package};
use super::series::Point;
use super::trend::Progress;
use crate::documents::evidence::{
    Assessment, Evidence, Level, RunCounts, SuppressedBy, Tool, UnreadLanguage, UntestedPackage,
    VERDICTS, Verdict,
};
use crate::documents::folds::Folds;
use crate::input::files::hexadecimal;
use crate::input::git::SUBMODULE;

pub(crate) const SCHEMA: &str = "goesred.repository/1";

/// With a smaller share of checked tests, a repository or a package only looks tested.
pub(crate) const USUAL_MIN_CHECKED_PERCENT: u8 = 50;

/// The hexadecimal digits by which a test is known in [`Record::checked_tests`].
const MARK_LENGTH: usize = 10;

/// What a batch found in one repository.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Record {
    /// The format's name and version: `goesred.repository/1`.
    pub schema: String,
    /// The repository as it was given, without any password.
    pub repo: String,
    /// What it is recognised by in a later inventory.
    #[serde(default)]
    pub identity: Identity,
    /// What scanned it. A line of release 0.1.0 does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<Tool>,
    /// The commit that was read. For files on disk it is that of `HEAD`, where there is one.
    pub commit: Option<String>,
    /// When that commit was made, in UTC.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub committed_at: Option<String>,
    /// The revision that was asked for with `--rev`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rev: Option<String>,
    /// The day that was asked for with `--before`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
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
    /// With `--results`, its tests by what the reports of its run say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub results: Option<RunCounts>,
    /// Its findings by rule, without those that are suppressed.
    pub rules: BTreeMap<String, usize>,
    /// Those findings, the most serious first.
    pub findings: Vec<Located>,
    /// The findings that a comment or its baseline suppresses.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suppressed: Vec<Located>,
    /// The files that may hold tests, and could not be read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unread: Vec<String>,
    /// Why each of those could not be read.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub unread_reasons: BTreeMap<String, String>,
    /// Its languages that goesred does not read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unread_languages: Vec<UnreadLanguage>,
    /// Which part of the tree the result is of, unless it is of the whole.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    /// `sha256:` and the digest of the text of `--config`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub configuration_digest: Option<String>,
    /// What of its own changes its result: `configuration`, `comments` or `baseline`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed_by_own: Vec<String>,
    /// How it would stand without its own `goesred.toml`, if that changes its result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub without_own_configuration: Option<Standing>,
    /// The threshold of `only_looks_tested`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_checked_percent: Option<u8>,
    /// Whether it passes, but not strictly, or with fewer checked tests than the threshold.
    #[serde(default)]
    pub only_looks_tested: bool,
    /// Its packages that have tests, unless all tests are in the top one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub packages: Vec<Package>,
    /// Its packages that have source and no test of their own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub untested_packages: Vec<UntestedPackage>,
    /// Its tests that are not checked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fakes: Vec<Fake>,
    /// A short digest of each checked test's name, by which a later inventory knows it again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checked_tests: Option<String>,
    /// Those tests' names, so that a later inventory can say which are lost.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checked_names: Vec<Names>,
    /// With `--previous` or `--series`, how it stood in each earlier inventory that has it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<Point>,
    /// With `--previous` or `--series`, how it compares.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since_previous: Option<Progress>,
    /// With `--shard`, what `goesred merge` needs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Position>,
}

/// A test that is not checked.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Fake {
    /// Its file.
    pub path: String,
    /// Its first line, from 1.
    pub line: u32,
    /// The classes, modules or suites that it is written in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suites: Vec<String>,
    /// Its name.
    pub name: String,
    /// Its verdict.
    pub verdict: Verdict,
}

/// Some tests of one suite.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Names {
    /// Their file.
    pub path: String,
    /// The classes, modules or suites that they are written in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suites: Vec<String>,
    /// Their names.
    pub names: Vec<String>,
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
            identity: Identity::default(),
            tool: Some(Tool::current()),
            commit: None,
            committed_at: None,
            rev: None,
            before: None,
            assessment: Assessment::Unknown,
            strict_assessment: Assessment::Unknown,
            reason: Some(reason),
            inventory_digest: None,
            evidence: None,
            tests: 0,
            languages: BTreeMap::new(),
            verdicts: VERDICTS.map(|verdict| (verdict, 0)).into(),
            results: None,
            rules: BTreeMap::new(),
            findings: Vec::new(),
            suppressed: Vec::new(),
            unread: Vec::new(),
            unread_reasons: BTreeMap::new(),
            unread_languages: Vec::new(),
            part: None,
            configuration_digest: None,
            changed_by_own: Vec::new(),
            without_own_configuration: None,
            min_checked_percent: None,
            only_looks_tested: false,
            packages: Vec::new(),
            untested_packages: Vec::new(),
            fakes: Vec::new(),
            checked_tests: None,
            checked_names: Vec::new(),
            history: Vec::new(),
            since_previous: None,
            shard: None,
        }
    }

    /// `base` is the folder of the project that the paths of `evidence` start from.
    pub fn of(repo: String, evidence: &Evidence, base: &str) -> Record {
        let standing = Standing::of(evidence);
        let unread = evidence.unread.iter().filter(|it| it.may_hold_tests);
        let digest = |text: &String| format!("sha256:{}", hexadecimal(&Sha256::digest(text)));
        let mut record = Record {
            tool: evidence.tool.clone(),
            commit: evidence.commit.clone(),
            assessment: standing.assessment,
            strict_assessment: standing.strict_assessment,
            reason: (standing.strict_assessment == Assessment::Unknown)
                .then(|| why_unknown(evidence)),
            inventory_digest: Some(evidence.inventory_digest.clone()),
            unread_reasons: unread
                .clone()
                .map(|file| (file.path.clone(), file.reason.clone()))
                .collect(),
            unread_languages: evidence.unread_languages.clone(),
            untested_packages: evidence.untested_packages.clone(),
            unread: unread.map(|it| it.path.clone()).collect(),
            part: part(evidence, base),
            configuration_digest: evidence.configuration.as_ref().map(digest),
            packages: packages::of(evidence),
            results: evidence.results.as_ref().map(|_| RunCounts::of(evidence)),
            ..Record::unknown(repo, String::new())
        };
        record.add_tests(evidence);
        record.add_findings(evidence);
        record.apply_threshold(USUAL_MIN_CHECKED_PERCENT);
        record
    }

    fn add_tests(&mut self, evidence: &Evidence) {
        let mut checked = BTreeSet::new();
        for (file, test) in evidence.tests() {
            self.tests += 1;
            *self.languages.entry(file.language.clone()).or_default() += 1;
            *self.verdicts.entry(test.verdict).or_default() += 1;
            if test.verdict == Verdict::Checked {
                checked.insert(mark(&file.path, &test.suites, &test.name));
                Names::add(&mut self.checked_names, &file.path, &test.suites, &test.name);
                continue;
            }
            self.fakes.push(Fake {
                path: file.path.clone(),
                line: test.line,
                suites: test.suites.clone(),
                name: test.name.clone(),
                verdict: test.verdict,
            });
        }
        self.checked_tests = Some(checked.into_iter().collect());
    }

    fn add_findings(&mut self, evidence: &Evidence) {
        let mut suppressors = BTreeSet::new();
        let folds = Folds::of(evidence, "");
        let findings = evidence.files.iter().flat_map(|file| {
            let of_tests = file
                .tests
                .iter()
                .flat_map(|test| test.findings.iter().map(move |finding| (Some(test), finding)));
            let own = file.findings.iter().map(|finding| (None, finding));
            own.chain(of_tests).map(move |(test, finding)| (file, test, finding))
        });
        for (file, test, finding) in findings {
            let Some(finding) = folds.shown(finding) else { continue };
            let Some(suppressed) = &finding.suppressed else {
                *self.rules.entry(finding.rule.clone()).or_default() += 1;
                self.findings.push(Located::of(file, test, finding));
                continue;
            };
            self.suppressed.push(Located::of(file, test, finding));
            suppressors.extend((finding.level > Level::Note).then_some(match suppressed.by {
                SuppressedBy::Comment => "comments",
                SuppressedBy::Baseline => "baseline",
            }));
        }
        self.findings.sort_by_key(|finding| Reverse(finding.level));
        self.changed_by_own = suppressors.into_iter().map(str::to_owned).collect();
    }

    /// Notes how it would stand without its own configuration, if that changes its result.
    pub fn mark_configured(&mut self, without: Option<Standing>) {
        self.changed_by_own.extend(without.map(|_| "configuration".to_owned()));
        self.without_own_configuration = without;
    }

    pub fn apply_threshold(&mut self, percent: u8) {
        let is_below = |checked: usize, tests: usize| {
            (checked as u128) * 100 < tests as u128 * u128::from(percent)
        };
        self.min_checked_percent = Some(percent);
        self.only_looks_tested = self.assessment == Assessment::Pass
            && (self.strict_assessment == Assessment::Fail
                || is_below(self.count(Verdict::Checked), self.tests));
        for package in &mut self.packages {
            package.only_looks_tested = is_below(package.checked, package.tests);
        }
    }

    /// Whether tests may have been missed, so that no count of faults can be called clean.
    pub fn is_incomplete(&self) -> bool {
        !self.unread.is_empty() || self.part.is_some()
    }

    pub fn named(&self) -> Named {
        let identity = match self.tool {
            Some(_) => self.identity.clone(),
            // The first release kept only the name.
            None => Identity::of_name(&self.repo),
        };
        Named { repo: self.repo.clone(), identity }
    }

    pub(super) fn checked_marks(&self) -> Option<BTreeSet<&str>> {
        let marks = self.checked_tests.as_ref()?.as_bytes().chunks(MARK_LENGTH);
        Some(marks.filter_map(|it| str::from_utf8(it).ok()).collect())
    }

    /// The fields in which it is not the line that `derived` is. Unless `is_detailed`, only those
    /// count that every release derives alike from its own evidence.
    pub(super) fn differing_fields(&self, derived: &Record, is_detailed: bool) -> Vec<String> {
        const LASTING: &str =
            "assessment strict_assessment inventory_digest tests languages verdicts rules results";
        const OF_THE_RUN: &str = "identity evidence rev before history since_previous shard";
        let is_among = |names: &str, name: &str| names.split(' ').any(|it| it == name);
        let mut fields = crate::scanning::verify::differing_fields(self, derived);
        fields.retain(|name| match name.as_str() {
            "commit" => derived.commit.is_some(),
            "committed_at" => derived.commit.is_some() && self.committed_at.is_some(),
            name if is_detailed => !is_among(OF_THE_RUN, name),
            name => is_among(LASTING, name),
        });
        fields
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

fn why_unknown(evidence: &Evidence) -> String {
    if let Some(file) = evidence.unread.iter().find(|file| file.may_hold_tests) {
        return format!("`{}` was not read: {}", file.path, file.reason);
    }
    if let Some(submodule) = evidence.unread.iter().find(|unread| unread.reason == SUBMODULE) {
        return format!("`{}` was not read: {SUBMODULE}", submodule.path);
    }
    let languages = evidence.unread_languages.iter().filter(|language| language.test_files > 0);
    let names: Vec<&str> = languages.map(|language| language.language.as_str()).collect();
    match names.is_empty() {
        true => "its tests are in a framework that goesred does not know".to_owned(),
        false => format!("its tests are in {}, which goesred does not read", names.join(" and ")),
    }
}

fn part(evidence: &Evidence, base: &str) -> Option<String> {
    if let Some(change) = &evidence.change {
        let start = change.base.as_deref().unwrap_or("the start");
        return Some(format!("what changed since {start}"));
    }
    if !evidence.targets.is_empty() {
        return Some(evidence.targets.join(", "));
    }
    if !base.is_empty() {
        return Some(format!("the folder {base}"));
    }
    evidence.from_inventory.then(|| "the files of a given inventory".to_owned())
}

pub(super) fn mark(path: &str, suites: &[String], name: &str) -> String {
    let key = [path, &suites.join("\0"), name].join("\0");
    blake3::hash(key.as_bytes()).to_hex()[..MARK_LENGTH].to_owned()
}

impl Names {
    /// Adds a test to the last of `all`, or after it.
    pub(super) fn add(all: &mut Vec<Names>, path: &str, suites: &[String], name: &str) {
        match all.last_mut() {
            Some(last) if last.path == path && last.suites == suites => {
                last.names.push(name.to_owned())
            }
            _ => all.push(Names {
                path: path.to_owned(),
                suites: suites.to_vec(),
                names: vec![name.to_owned()],
            }),
        }
    }
}

impl Fake {
    pub(super) fn mark(&self) -> String {
        mark(&self.path, &self.suites, &self.name)
    }
}

impl Standing {
    pub fn of(evidence: &Evidence) -> Standing {
        // The evidence of a change assesses nothing.
        let results = evidence.checks.first().map(|it| (it.assessment, it.strict_assessment));
        let (assessment, strict_assessment) =
            results.unwrap_or((Assessment::NotApplicable, Assessment::NotApplicable));
        let checked = evidence.tests().filter(|(_, it)| it.verdict == Verdict::Checked).count();
        let unchecked = evidence.tests().count() - checked;
        Standing { assessment, strict_assessment, checked, unchecked }
    }

    /// The share of its tests that cannot fail, if it has any tests.
    pub fn fake_share(&self) -> Option<f64> {
        let tests = self.checked as f64 + self.unchecked as f64;
        (tests > 0.0).then(|| self.unchecked as f64 / tests)
    }

    /// The lower, the worse.
    pub fn rank(&self) -> impl Ord + use<> {
        let checked_in_a_million = self.fake_share().map(|share| ((1.0 - share) * 1e6) as u64);
        (self.assessment, self.strict_assessment, checked_in_a_million)
    }
}
