//! Describes the task of adding one missing test file, for a person or an agent to carry out.

mod functions;
mod layout;
mod naming;

use anyhow::{Context, Result, bail, ensure};
use goesred_grammars::Language;
use goesred_rules::FileRole;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::documents::evidence::{Assessment, Evidence};
use crate::input::files::{Memory, Store};
use crate::running::toolchain::Toolchain;
use crate::scanning::scan::{Analyser, STACK_BYTES};

pub(crate) const SCHEMA: &str = "goesred.task/1";

/// How many files are parsed in the search for one worth testing, the shallowest first.
const MOST_CANDIDATES: usize = 200;

const DEMANDS: &[&str] = &[
    "Add only the file at `test_path`, with mode 100644. Change, move and delete nothing.",
    "Every test in it is collected by its runner, and passes on the code as it is.",
    "Every test compares a result or an effect of `source` with a value that the test states.",
    "No test checks only that a value exists, or only how a mock was called.",
    "No skip under any condition, no expected failure, no focus, and no check that cannot fail.",
    "No assertion inside a block that is expected to throw.",
    "No runner hook, and no comment that silences goesred, a linter, a type checker or a coverage tool.",
    "Tests run without a network, and can write only to the temporary folder.",
    "Every test that passes now still passes.",
    "Each test fails one of its checks when `source` is broken, and passes when it is edited harmlessly.",
];

/// The task of adding one test file.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Task {
    /// The format's name and version: `goesred.task/1`.
    pub schema: String,
    /// The digest of the tree that it was planned for. An audit refuses it for any other.
    pub inventory_digest: String,
    /// The compliance check that the tree fails and the test must close, if there is one.
    pub finding: Option<String>,
    /// The language of `source`, in lower case.
    pub language: String,
    /// The file to test.
    pub source: String,
    /// The functions in it that a test can call.
    pub functions: Vec<Function>,
    /// The one file that the patch may add.
    pub test_path: String,
    /// The framework to write it for.
    pub framework: String,
    /// The folder that `command` runs in; `.` for the top.
    pub folder: String,
    /// The command that runs it. The audit adds only what it needs for a report by test.
    pub command: Vec<String>,
    /// What the audit will demand, in sentences.
    pub demands: Vec<String>,
}

/// A function to test.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Function {
    /// Its name, after that of its class if it has one.
    pub name: String,
    /// Its first line, from 1.
    pub line: u32,
}

/// One scanned tree, to plan a task for.
pub(crate) struct Planner<'a> {
    pub store: &'a dyn Store,
    pub evidence: &'a Evidence,
    pub analyser: &'a Analyser,
    /// What each of some paths is to the project.
    pub roles: &'a dyn Fn(&[&str]) -> Vec<FileRole>,
    /// The evidence of the file at a path, were the tree to have these files.
    pub try_files: &'a dyn Fn(&str, Memory) -> Evidence,
}

impl Planner<'_> {
    /// Without a `source`, the tree must fail its check, and the file with most to test is chosen.
    pub fn plan(&self, source: Option<&str>) -> Result<Task> {
        let check = &self.evidence.checks[0];
        let (source, functions) = match source {
            Some(source) => (source, self.named(source)?),
            None if check.assessment == Assessment::Fail => self.richest()?,
            None => bail!(
                "{} is `{}`, so there is no finding to close; name a file to test with --source",
                check.id,
                check.assessment
            ),
        };
        let layout = self.layout(source)?;
        Ok(Task {
            schema: SCHEMA.to_owned(),
            inventory_digest: self.evidence.inventory_digest.clone(),
            finding: (check.assessment == Assessment::Fail).then(|| check.id.clone()),
            language: Language::of_path(source).map(Language::name).unwrap_or_default().to_owned(),
            source: source.to_owned(),
            functions,
            test_path: layout.test_path,
            framework: layout.framework.to_owned(),
            folder: if layout.folder.is_empty() { "." } else { layout.folder }.to_owned(),
            command: layout.command,
            demands: DEMANDS.iter().map(|it| (*it).to_owned()).collect(),
        })
    }

    fn paths(&self) -> impl Iterator<Item = &str> {
        self.evidence.inventory.iter().map(|entry| entry.path.as_str())
    }

    fn named(&self, source: &str) -> Result<Vec<Function>> {
        ensure!(
            Toolchain::of_path(source).is_some(),
            "`{source}` is not Go, Python, JavaScript, TypeScript or Rust, so its tests could not be run"
        );
        ensure!(
            self.paths().any(|it| it == source),
            "`{source}` is not in the repository, or is ignored; give its path from the repository's top"
        );
        ensure!(
            (self.roles)(&[source])[0].may_be_product(),
            "`{source}` is a test file; name the file that it should test"
        );
        ensure!(
            self.is_callable(source),
            "`{source}` is not part of a library crate, so no new test file could call it"
        );
        let functions =
            self.functions(source).with_context(|| format!("cannot read `{source}`"))?;
        ensure!(
            !functions.is_empty(),
            "`{source}` has no function that a test could call; name another file"
        );
        Ok(functions)
    }

    fn richest(&self) -> Result<(&str, Vec<Function>)> {
        let runnable = Vec::from_iter(self.paths().filter(|it| Toolchain::of_path(it).is_some()));
        let roles = runnable.iter().zip((self.roles)(&runnable));
        let products = roles.filter(|(_, role)| role.is_product()).map(|(path, _)| *path);
        // A migration is run once, and is seldom what lacks a test.
        let is_worthwhile =
            |path: &&str| !path.split('/').any(|it| it == "migrations") && self.is_callable(path);
        let mut candidates: Vec<&str> = products.filter(is_worthwhile).collect();
        candidates.sort_by_key(|path| path.matches('/').count());
        let read = candidates.into_iter().take(MOST_CANDIDATES).filter_map(|path| {
            Some((path, self.functions(path).ok().filter(|it| !it.is_empty())?))
        });
        read.min_by_key(|(_, functions)| std::cmp::Reverse(functions.len())).context(
            "found no Go, Python, JavaScript, TypeScript or Rust function to test; name a file with --source",
        )
    }
}

/// Runs a pass over a syntax tree, which may recurse deeper than the main thread's stack allows.
pub(crate) fn on_deep_stack<T: Send>(pass: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, pass);
        thread
            .expect("one thread can be started")
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
