//! The evidence document, exactly as it is written in JSON.
//!
//! These types are kept apart from the analysis's own, so that the analysis can change and the
//! format stay. Later releases may add fields and variants, and never remove or rename one.

mod results;

pub(crate) use results::RunCounts;
pub use results::{Ran, ReportFile, Results, Uncovered, Unmatched};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use super::fix::{Edit, Fix};

/// The value of [`Evidence::schema`] for this format.
pub const SCHEMA: &str = "goesred.evidence/1";

/// What a scan found. The same bytes always give the same document.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Evidence {
    /// The format's name and version: `goesred.evidence/1`.
    pub schema: String,
    /// What made it. Evidence of release 0.1.0 does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<Tool>,
    /// With `commit`, the URL that the repository was cloned from, without any password.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repository: Option<String>,
    /// The commit whose files were read. There is none for files that were read from disk.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// The text of the configuration that was given in place of the project's `goesred.toml`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub configuration: Option<String>,
    /// Whether a baseline was given in place of the project's own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub given_baseline: bool,
    /// `sha256:` and the digest of `inventory`, written as `sha256sum` would list it.
    pub inventory_digest: String,
    /// The compliance checks.
    pub checks: Vec<Check>,
    /// Each file that declares tests or is named as if it did, by path.
    pub files: Vec<File>,
    /// What could not be read, by path.
    pub unread: Vec<Unread>,
    /// The languages in the tree that goesred does not read, by name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unread_languages: Vec<UnreadLanguage>,
    /// The packages that have source and no test of their own, unless the tree is one package.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub untested_packages: Vec<UntestedPackage>,
    /// Every source, manifest, configuration and ignore file that the result depends on, by path.
    pub inventory: Vec<InventoryEntry>,
    /// Whether only the files of a given inventory were read.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub from_inventory: bool,
    /// The files of that inventory whose bytes were not needed. Their names may have been.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also_listed: Vec<String>,
    /// The files and folders that were scanned, unless that is all of the scanned folder.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<String>,
    /// The rules that were asked for, if the findings of all others are left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub only_rules: Vec<String>,
    /// Set when only a change was judged. Then `checks` is empty, `files` holds those that the
    /// change affects, and the findings are those that it is to blame for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<Compared>,
    /// The reports of a run that were set beside the tests.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub results: Option<Results>,
}

/// The program that made a document.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Tool {
    /// Its name: `goesred`.
    pub name: String,
    /// Its release.
    pub version: String,
}

impl Tool {
    pub(crate) fn current() -> Tool {
        Tool { name: "goesred".to_owned(), version: env!("CARGO_PKG_VERSION").to_owned() }
    }
}

/// What a change was compared with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Compared {
    /// The commit that it starts from. A first commit has none.
    pub base: Option<String>,
    /// How many tests it adds.
    #[serde(default)]
    pub added_tests: usize,
    /// How many tests it edits, apart from their names and their layout.
    #[serde(default)]
    pub edited_tests: usize,
    /// How many tests it deletes.
    #[serde(default)]
    pub deleted_tests: usize,
    /// The source files outside the tests that it changes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub product_files: Vec<String>,
}

impl Evidence {
    /// This release's document, with nothing in it yet.
    pub(crate) fn blank() -> Evidence {
        Evidence {
            schema: SCHEMA.to_owned(),
            tool: Some(Tool::current()),
            repository: None,
            commit: None,
            configuration: None,
            given_baseline: false,
            inventory_digest: String::new(),
            checks: Vec::new(),
            files: Vec::new(),
            unread: Vec::new(),
            unread_languages: Vec::new(),
            untested_packages: Vec::new(),
            inventory: Vec::new(),
            from_inventory: false,
            also_listed: Vec::new(),
            targets: Vec::new(),
            only_rules: Vec::new(),
            change: None,
            results: None,
        }
    }

    /// Drops the findings of all rules but these. None means all.
    pub(crate) fn keep_only(&mut self, rules: &[String]) {
        self.only_rules = rules.to_vec();
        if !rules.is_empty() {
            self.retain_findings(|finding| rules.contains(&finding.rule));
        }
    }

    pub(crate) fn retain_findings(&mut self, is_wanted: impl Fn(&Finding) -> bool) {
        for file in &mut self.files {
            file.findings.retain(&is_wanted);
            file.tests.iter_mut().for_each(|test| test.findings.retain(&is_wanted));
        }
    }

    /// Every test, with its file.
    pub fn tests(&self) -> impl Iterator<Item = (&File, &Test)> {
        self.files.iter().flat_map(|file| file.tests.iter().map(move |test| (file, test)))
    }

    /// Every finding, with its file: first those about the file itself, then those of its tests.
    pub fn findings(&self) -> impl Iterator<Item = (&File, &Finding)> {
        self.files.iter().flat_map(|file| {
            let of_tests = file.tests.iter().flat_map(|test| &test.findings);
            file.findings.iter().chain(of_tests).map(move |finding| (file, finding))
        })
    }

    /// The findings that neither a comment nor the baseline suppresses.
    pub fn standing_findings(&self) -> impl Iterator<Item = (&File, &Finding)> {
        self.findings().filter(|(_, finding)| finding.suppressed.is_none())
    }
}

/// The result of one compliance check.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Check {
    /// The check's name: `PRC-A-CORE-010`.
    pub id: String,
    /// Rises when the check's meaning changes. Where it is left out, it is 1.
    #[serde(default = "first_version")]
    pub version: u32,
    /// Its result.
    pub assessment: Assessment,
    /// Its result if a checked test is also demanded, on a basis other than `assumed`.
    pub strict_assessment: Assessment,
    /// The first few declarations or scripts that satisfy it, checked tests first.
    pub evidence: Vec<Citation>,
    /// When the strict check does not pass, each test-looking file and why it does not count.
    pub rejected: Vec<Citation>,
}

fn first_version() -> u32 {
    1
}

/// The result of a compliance check.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Assessment {
    /// It is not satisfied.
    Fail,
    /// It would fail, but a file that might satisfy it could not be read.
    Unknown,
    /// It is satisfied.
    Pass,
    /// The tree has no source file and no manifest.
    NotApplicable,
}

/// A place that bears on a check.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Citation {
    /// The file.
    pub path: String,
    /// The line, from 1.
    pub line: u32,
    /// What stands there, and why it does or does not count.
    pub detail: String,
}

/// A file that declares tests or is named as if it did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct File {
    /// Its path from the scanned folder, with `/`.
    pub path: String,
    /// Its language, in lower case.
    pub language: String,
    /// The SHA-256 of its bytes, in hexadecimal.
    pub sha256: String,
    /// What it amounts to.
    pub class: FileClass,
    /// Whether its path is one where its ecosystem keeps tests.
    pub conventional: bool,
    /// The findings about the file itself.
    pub findings: Vec<Finding>,
    /// Its tests, in source order.
    pub tests: Vec<Test>,
    /// Its valid `goesred: allow` comments, one for each rule that they name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suppressions: Vec<Suppression>,
}

/// A comment that allows the findings of one rule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Suppression {
    /// The rule.
    pub rule: String,
    /// The reason that it gives.
    pub reason: String,
    /// Where it is.
    #[serde(flatten)]
    pub place: Place,
}

/// What a file amounts to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FileClass {
    /// It holds a checked test.
    Collectable,
    /// It holds a hollow test and no checked one.
    Hollow,
    /// It holds no checked or hollow test.
    Placeholder,
    /// It does not parse.
    Malformed,
}

/// One test, listed where it is declared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Test {
    /// Its leaf name as written, or the text of the template that makes it.
    pub name: String,
    /// The classes, modules or suites that it is written in, outermost first.
    pub suites: Vec<String>,
    /// What selects it in its own runner: one for each class that runs it, and none if none does.
    pub ids: Vec<String>,
    /// The runner or framework that it is written for.
    pub framework: String,
    /// Its first line, from 1.
    pub line: u32,
    /// Its last line.
    pub end_line: u32,
    /// Whether it can go red.
    pub verdict: Verdict,
    /// For a checked test, where its check was seen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub basis: Option<Basis>,
    /// For a checked test, the check that makes it so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub witness: Option<Witness>,
    /// Whether its title is computed or a template.
    pub dynamic: bool,
    /// The positions in `suites`, from 0, of the titles that are computed or templates.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dynamic_suites: Vec<usize>,
    /// The display names that its runner may report in place of `name`. Braces stand for what a
    /// run fills in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub titles: Vec<String>,
    /// With `results`: `passed`, `failed`, `skipped` or `absent`. It is left out if no report
    /// covers its package, or if the reports do not tell for sure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub ran: Option<Ran>,
    /// Whether the runner itself reports it as not yet written.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pending: bool,
    /// What the rules found, in source order.
    pub findings: Vec<Finding>,
}

/// The check that a checked test's verdict rests on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Witness {
    /// Where it is.
    #[serde(flatten)]
    pub at: Line,
    /// The calls from the test to it, the test's own first.
    pub via: Vec<Line>,
    /// The guess that makes it a check, which `goesred explain` describes. It is there exactly
    /// when the basis is `assumed`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub guess: Option<String>,
    /// Where the value that it looks at comes from: `product`, or `unknown` if that cannot be
    /// followed. Evidence of releases before 0.3.0 lacks it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
}

/// A line of some file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Line {
    /// The file's path from the scanned folder.
    pub path: String,
    /// The line, from 1.
    pub line: u32,
}

/// Whether a test can go red.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// It runs, and has a reachable check that the code under test decides.
    Checked,
    /// It runs and does something, but no check in it can go red.
    Hollow,
    /// Its body is empty, or it is pending.
    Placeholder,
    /// It is always skipped, or allowed to fail.
    Skipped,
    /// Its runner never collects it.
    Uncollected,
}

pub(crate) const VERDICTS: [Verdict; 5] = [
    Verdict::Checked,
    Verdict::Hollow,
    Verdict::Placeholder,
    Verdict::Skipped,
    Verdict::Uncollected,
];

/// Where a checked test's check was seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Basis {
    /// In the test's own body.
    Direct,
    /// In the body of a helper, hook or decorator.
    Helper,
    /// Nowhere: it is inferred from a name, or from code that could not be read.
    Assumed,
}

/// One thing that a rule found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// The rule's name, which `goesred explain` takes.
    pub rule: String,
    /// How much it matters.
    pub level: Level,
    /// The higher level that it has in the gate and the hook, where a change brings it in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub level_when_new: Option<Level>,
    /// What is wrong.
    pub message: String,
    /// Where it is.
    #[serde(flatten)]
    pub place: Place,
    /// What causes it, such as the `return` before a check.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Place>,
    /// For a finding about a change, the code as it was and as it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub difference: Option<Difference>,
    /// Set when it is suppressed, and so fails no scan.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suppressed: Option<Suppressed>,
    /// The edits that mend it, where that takes no judgement.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<Fix>,
}

impl Finding {
    pub(crate) fn new(rule: &str, level: Level, message: String, place: Place) -> Finding {
        Finding {
            rule: rule.to_owned(),
            level,
            level_when_new: None,
            message,
            place,
            cause: None,
            difference: None,
            suppressed: None,
            fix: None,
        }
    }
}

/// A check, a row or a command in both trees, each on one line and cut to 200 characters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Difference {
    /// As it was. It is empty for what was added.
    pub before: String,
    /// As it is. It is empty for what was removed.
    pub after: String,
}

/// Why a finding fails no scan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Suppressed {
    /// What suppresses it.
    pub by: SuppressedBy,
    /// The reason that a comment gives.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// What suppresses a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SuppressedBy {
    /// A `goesred: allow` comment.
    Comment,
    /// The baseline.
    Baseline,
}

/// A labelled stretch of a file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Place {
    /// Its first line, from 1.
    pub line: u32,
    /// Its first column, in characters from 1.
    pub column: u32,
    /// Its last line.
    pub end_line: u32,
    /// The column after its last character.
    pub end_column: u32,
    /// A few words about it.
    pub label: String,
    /// Its first line's text, cut to 200 characters.
    pub snippet: String,
    /// The next few lines that it covers, each cut alike.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub further_lines: Vec<String>,
}

/// How much a finding matters.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Level {
    /// Worth knowing. It fails no scan by default.
    Note,
    /// Probably a fault.
    Warning,
    /// Certainly a fault.
    Error,
}

/// A file or folder that could not be read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Unread {
    /// Its path from the scanned folder.
    pub path: String,
    /// Why not.
    pub reason: String,
    /// Whether it may hold tests, so that the scan is incomplete without it.
    pub may_hold_tests: bool,
}

/// A language in the tree that goesred does not read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct UnreadLanguage {
    /// Its name, in lower case.
    pub language: String,
    /// How many files are written in it.
    pub files: usize,
    /// How many of those are named or placed like tests.
    pub test_files: usize,
}

/// A folder with a manifest and source, in which no test was found or may be hidden.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct UntestedPackage {
    /// Its folder; `.` for the scanned folder.
    pub path: String,
    /// How many source files it has, outside the packages below it.
    pub source_files: usize,
    /// Their languages, in lower case.
    pub languages: Vec<String>,
}

/// One file that the result depends on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct InventoryEntry {
    /// Its path from the scanned folder. It starts with `../` if it lies outside.
    pub path: String,
    /// The SHA-256 of its bytes, in hexadecimal.
    pub sha256: String,
}

/// Prints each of these as JSON spells it.
macro_rules! display_as_json {
    ($($name:ty),*) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                let spelled = serde_json::to_value(self).map_err(|_| std::fmt::Error)?;
                out.pad(spelled.as_str().unwrap_or_default())
            }
        }
    )*};
}

display_as_json!(Assessment, Basis, FileClass, Level, Ran, Verdict);
