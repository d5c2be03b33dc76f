//! What running both sides of a change showed, exactly as it is written in JSON.

use schemars::JsonSchema;
use serde::Serialize;

use crate::documents::evidence::Level;

/// A test that a change added, removed or affected.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct ChangedTest {
    /// Its file's path from the probed folder.
    pub path: String,
    /// Its leaf name.
    pub name: String,
    /// Its first line, from 1. For a test that is gone, the one that it had.
    pub line: u32,
    /// `catches-change`, `passes-on-both`, `made-green`, `removed` or `unknown`. More may be added.
    #[schemars(with = "String")]
    pub answer: Answer,
    /// What the change did to it: `added`, `edited`, `affected` or `gone`. More may be added.
    #[schemars(with = "String")]
    pub form: Form,
    /// Whether the failure that decided the answer was a check's, and not a crash or a failed build.
    pub failed_check: bool,
    /// Whether it could not fail before the change, and is `checked` now.
    pub is_mended: bool,
    /// Why it has its answer, in the runner's words where there are any.
    pub detail: String,
    /// The reason that a comment gives for allowing `made-green`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suppressed: Option<String>,
    /// The level of its finding, if it has one that stands.
    #[serde(skip)]
    pub level: Option<Level>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Answer {
    CatchesChange,
    PassesOnBoth,
    MadeGreen,
    Removed,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Form {
    Added,
    Edited,
    /// Its own code is as it was, but a helper, a fixture, its data or a setting is not.
    Affected,
    Gone,
}
