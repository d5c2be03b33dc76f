//! Scores the engine on cases: tiny repositories, each in one TOML file with its right answers.

mod changes;
mod fixes;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use goesred_grammars::Language;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Options;
use crate::documents::evidence::{Evidence, Level, Test};
use crate::input::files::{self, Memory, Selection};
use crate::scanning::scan::{Analyser, Scan};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    #[serde(default, rename = "about")]
    _about: String,
    files: BTreeMap<String, String>,
    check: Option<String>,
    #[serde(default)]
    classes: BTreeMap<String, String>,
    /// By path, then by `name` or `name@LINE`.
    #[serde(default)]
    tests: BTreeMap<String, BTreeMap<String, String>>,
    /// More of a test's answer, under the same keys.
    #[serde(default)]
    exactly: BTreeMap<String, BTreeMap<String, Exactly>>,
    /// Edits for the gate to judge, by their titles.
    #[serde(default)]
    changes: BTreeMap<String, changes::Change>,
    /// The files that `--fix --unsafe-fixes` changes, each as it must be afterwards.
    #[serde(default)]
    fixed: BTreeMap<String, String>,
}

/// What is given must be just so.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Exactly {
    basis: Option<String>,
    /// The guess of its witness.
    guess: Option<String>,
    /// Its witness, as `PATH:LINE`.
    witness: Option<String>,
    /// All its findings in order, each as `LEVEL[RULE]`.
    findings: Option<Vec<String>>,
}

impl Exactly {
    /// Each thing that it gives, with what it wants and what `test` has.
    fn compare(&self, test: &Test) -> impl Iterator<Item = (&'static str, String, String)> {
        let witness = test.witness.as_ref();
        let findings = test.findings.iter().map(|it| format!("{}[{}]", it.level, it.rule));
        let parts = [
            ("basis", self.basis.clone(), test.basis.map(|it| it.to_string())),
            ("guess", self.guess.clone(), witness.and_then(|it| it.guess.clone())),
            (
                "witness",
                self.witness.clone(),
                witness.map(|it| format!("{}:{}", it.at.path, it.at.line)),
            ),
            (
                "findings",
                self.findings.as_ref().map(|it| it.join(", ")),
                Some(Vec::from_iter(findings).join(", ")),
            ),
        ];
        parts
            .into_iter()
            .filter_map(|(part, want, got)| Some((part, want?, got.unwrap_or_default())))
    }
}

/// How the engine did on a corpus.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Score {
    /// The format's name and version: `goesred.bench/1`.
    schema: &'static str,
    /// How many answers the corpus holds.
    pub answers: usize,
    /// The findings, by rule.
    pub by_rule: BTreeMap<String, Tally>,
    /// The findings, by language.
    pub by_language: BTreeMap<String, Tally>,
    /// Every wrong answer.
    pub mismatches: Vec<Mismatch>,
}

/// Findings against the answers that name a rule.
#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct Tally {
    /// Expected and reported.
    pub found: usize,
    /// Errors and warnings on a test whose answer has none.
    pub false_alarms: usize,
    /// Expected and not reported.
    pub missed: usize,
    /// The share of those reported that were expected.
    pub precision: Option<f64>,
    /// The share of those expected that were reported.
    pub recall: Option<f64>,
}

/// One wrong answer.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Mismatch {
    /// The case's file.
    pub case: String,
    /// The test, the file or the check.
    pub subject: String,
    /// The case's answer.
    pub want: String,
    /// The engine's.
    pub got: String,
}

pub(crate) fn score(corpus: &Path, options: &Options) -> Result<Score> {
    let mut score = Score {
        schema: "goesred.bench/1",
        answers: 0,
        by_rule: BTreeMap::new(),
        by_language: BTreeMap::new(),
        mismatches: Vec::new(),
    };
    let analyser = Analyser::new(options, None);
    let whole = Selection::whole();
    for path in case_files(corpus)? {
        let read = || -> Result<Case> { Ok(toml::from_str(&files::decode(&fs::read(&path)?))?) };
        let case = read().with_context(|| format!("`{}` is not a case", path.display()))?;
        let store = Memory(
            case.files
                .iter()
                .map(|(path, text)| (path.clone(), text.clone().into_bytes()))
                .collect(),
        );
        let evidence =
            options.on_threads(|| Scan::new(&store, &Selection::whole(), &analyser).run())?;
        score.add(&path.display().to_string(), &case, &evidence);
        let scan = Scan::new(&store, &whole, &analyser);
        options
            .on_threads(|| fixes::score(&mut score, &path.display().to_string(), &case, &scan))?;
        changes::score(
            &mut score,
            &path.display().to_string(),
            &case.files,
            &case.changes,
            options,
        )?;
    }
    ensure!(score.answers > 0, "`{}` holds no case with answers", corpus.display());
    for tally in score.by_rule.values_mut().chain(score.by_language.values_mut()) {
        let share = |others: usize| {
            (tally.found + others > 0).then(|| tally.found as f64 / (tally.found + others) as f64)
        };
        (tally.precision, tally.recall) = (share(tally.false_alarms), share(tally.missed));
    }
    Ok(score)
}

fn case_files(corpus: &Path) -> Result<Vec<PathBuf>> {
    let walk = ignore::WalkBuilder::new(corpus)
        .standard_filters(false)
        .sort_by_file_path(Path::cmp)
        .build();
    let paths: Result<Vec<PathBuf>, _> =
        walk.map(|entry| entry.map(ignore::DirEntry::into_path)).collect();
    let mut paths =
        paths.with_context(|| format!("cannot read the cases in `{}`", corpus.display()))?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    Ok(paths)
}

impl Score {
    fn add(&mut self, name: &str, case: &Case, evidence: &Evidence) {
        let file = |path: &str| evidence.files.iter().find(|file| file.path == path);
        if let Some(want) = &case.check {
            let got = evidence.checks[0].assessment.to_string();
            self.record(got == *want, name, "check", want, got);
        }
        for (path, want) in &case.classes {
            let got = file(path).map_or("absent".to_owned(), |file| file.class.to_string());
            self.record(got == *want, name, path, want, got);
        }
        for (path, key, exactly) in case
            .exactly
            .iter()
            .flat_map(|(path, it)| it.iter().map(move |(key, it)| (path, key, it)))
        {
            let Some(test) = file(path).and_then(|file| find(&file.tests, key)) else {
                self.record(false, name, &format!("{path}: {key}"), "a test", describe(None));
                continue;
            };
            for (part, want, got) in exactly.compare(test) {
                self.record(got == want, name, &format!("{path}: {key}: {part}"), &want, got);
            }
        }
        for (path, answers) in &case.tests {
            for (key, want) in answers {
                let test = file(path).and_then(|file| find(&file.tests, key));
                let is_right =
                    self.tally(Language::of_path(path).map_or("other", Language::name), test, want);
                self.record(is_right, name, &format!("{path}: {key}"), want, describe(test));
            }
        }
    }

    fn record(&mut self, is_right: bool, case: &str, subject: &str, want: &str, got: String) {
        self.answers += 1;
        if !is_right {
            self.mismatches.push(Mismatch {
                case: case.into(),
                subject: subject.into(),
                want: want.into(),
                got,
            });
        }
    }

    /// Counts a test's findings against its answer, and says whether the answer is met.
    fn tally(&mut self, language: &str, test: Option<&Test>, want: &str) -> bool {
        let (verdict, rules) = want.split_once(": ").unwrap_or((want, ""));
        let findings = test.map_or(&[][..], |test| &test.findings);
        let mut count = |rule: &str, counter: fn(&mut Tally) -> &mut usize| {
            *counter(self.by_rule.entry(rule.to_owned()).or_default()) += 1;
            *counter(self.by_language.entry(language.to_owned()).or_default()) += 1;
        };
        let rules_agree = if rules.is_empty() {
            let alarms = findings.iter().filter(|it| it.level > Level::Note);
            alarms.inspect(|alarm| count(&alarm.rule, |it| &mut it.false_alarms)).count() == 0
        } else if let Some(found) =
            rules.split('|').find(|rule| findings.iter().any(|it| it.rule == *rule))
        {
            count(found, |it| &mut it.found);
            true
        } else {
            count(rules.split('|').next().unwrap_or(rules), |it| &mut it.missed);
            false
        };
        rules_agree && test.map_or("absent".to_owned(), |test| test.verdict.to_string()) == verdict
    }
}

fn find<'a>(tests: &'a [Test], key: &str) -> Option<&'a Test> {
    match key.rsplit_once('@').and_then(|(name, line)| Some((name, line.parse().ok()?))) {
        Some((name, line)) => {
            tests.iter().find(|it| it.name == name && (it.line..=it.end_line).contains(&line))
        }
        None => tests.iter().find(|test| test.name == key),
    }
}

fn describe(test: Option<&Test>) -> String {
    let Some(test) = test else { return "absent".to_owned() };
    let rules: BTreeSet<&str> = test.findings.iter().map(|finding| finding.rule.as_str()).collect();
    match rules.is_empty() {
        true => test.verdict.to_string(),
        false => format!("{}: {}", test.verdict, Vec::from_iter(rules).join(", ")),
    }
}
