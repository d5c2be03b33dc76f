//! The record of an audit, exactly as it is written in JSON.

use schemars::JsonSchema;
use serde::Serialize;

use crate::running::sandbox::Limits;

/// An audit's decision, with all that it rests on.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Record {
    /// The format's name and version: `goesred.audit/1`.
    pub schema: &'static str,
    /// What is to become of the patch.
    pub decision: Decision,
    /// Why it is rejected or inconclusive. Otherwise there are none.
    pub reasons: Vec<Reason>,
    /// What a reviewer should know, though it decides nothing.
    pub notes: Vec<Reason>,
    /// The stages that the patch passed, in order.
    pub passed: Vec<Stage>,
    /// The tests that the patch adds.
    pub tests: Vec<NewTest>,
    /// The inventory digest of the repository.
    pub base_digest: String,
    /// `sha256:` and the digest of the patch's bytes.
    pub patch_digest: String,
    /// The inventory digest of the repository with the patch applied, if it applies.
    pub candidate_digest: Option<String>,
    /// The command that writes the files which were judged, if the patch applies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub apply_with: Option<&'static str>,
    /// Where the tests ran, if they did.
    pub sandbox: Option<Confinement>,
}

/// What is to become of a patch.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Decision {
    /// It passed every stage.
    Accepted,
    /// It is at fault.
    Rejected,
    /// The audit could not be finished.
    Inconclusive,
    /// Nothing was run, and nothing is known against it.
    Unverified,
}

/// A stage of an audit.
#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stage {
    Patch,
    Static,
    Rescan,
    Run,
    Proof,
}

/// A test that the patch adds.
#[derive(Serialize, JsonSchema)]
pub(crate) struct NewTest {
    /// Its file.
    pub path: String,
    /// Its first line, from 1.
    pub line: u32,
    /// Its name, as in a scan's evidence.
    pub name: String,
    /// The mutant on which one of its checks failed.
    pub proof: Option<Proof>,
}

/// A change to production code that made a test go red.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Proof {
    /// The changed file.
    pub path: String,
    /// The changed line, from 1.
    pub line: u32,
    /// The change, as a diff.
    pub diff: String,
}

/// The sandbox of an audit.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Confinement {
    /// `podman` or `docker`.
    pub runtime: String,
    /// The image's reference, which holds its digest.
    pub image: String,
    /// The limits in force.
    pub limits: Limits,
}

/// One ground for a decision.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Reason {
    /// A stable name: one of the audit's own, or that of a scan's rule.
    pub code: String,
    /// What is wrong.
    pub message: String,
    /// The file, unless it is about the whole patch or the sandbox.
    pub path: Option<String>,
    /// The line in the patched file, from 1, unless it is about the whole file.
    pub line: Option<u32>,
    /// Whether it says only that the audit could not be finished.
    #[serde(skip)]
    pub is_doubt: bool,
}

/// The audit's own codes. `docs/audit.md` explains each.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[expect(clippy::enum_variant_names, reason = "production code is not an audit code")]
pub(crate) enum Code {
    EmptyPatch,
    MalformedPatch,
    PatchDoesNotApply,
    UnsafePath,
    Link,
    Rename,
    Deletion,
    ModeChange,
    BinaryContent,
    StaleTask,

    OutsideTask,
    SourceNotReached,
    ChangesTest,
    ChangesProductionCode,
    ChangesConfiguration,
    RunnerHook,
    ShadowsRunner,
    NotATestFile,
    UnconventionalPath,
    UnreadableFile,
    UncheckedTest,
    AssumedCheck,
    SkippedTest,
    ExpectedFailure,
    AssertionInExpectedException,
    Suppression,
    UsesProcesses,
    UsesNetwork,
    UsesEval,

    FindingStillOpen,
    Regression,

    TestFailed,
    TestNotReported,
    BreaksExistingTest,
    StaysGreen,
    CrashOnly,
    ReadsSource,
    FlakyTest,

    // From here on, a code leaves the audit inconclusive.
    TreeChanged,
    UnsupportedRunner,
    NoMutant,
    NoSandbox,
    NoReport,
    TimeLimit,
    MemoryLimit,
    OutputLimit,
}

/// A name as JSON spells it.
pub(crate) fn spelled(name: impl Serialize) -> String {
    serde_json::to_value(name)
        .ok()
        .and_then(|it| it.as_str().map(str::to_owned))
        .unwrap_or_default()
}

impl Reason {
    pub fn new(code: Code, message: impl Into<String>) -> Reason {
        Reason { is_doubt: code >= Code::TreeChanged, ..Reason::of_rule(&spelled(code), message) }
    }

    pub fn of_rule(rule: &str, message: impl Into<String>) -> Reason {
        let (code, message) = (rule.to_owned(), message.into());
        Reason { code, message, path: None, line: None, is_doubt: false }
    }

    pub fn in_file(self, path: &str) -> Reason {
        Reason { path: Some(path.to_owned()), ..self }
    }

    /// A line of 0 is one that is not known.
    pub fn at(self, path: &str, line: u32) -> Reason {
        Reason { line: (line > 0).then_some(line), ..self.in_file(path) }
    }
}
