//! What every test runner can be asked, and what they share to answer it.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;

use super::batch::{Batch, Case, CaseResult};
use super::context::{Context, Limits, Start};
use crate::documents::evidence::{File, Test};
use crate::running::executor::Invocation;

/// Several lanes may use one runner at once.
pub(crate) trait Runner: Sync {
    /// Runs `cases`, or else all the tests that it was made for.
    fn run(&self, context: &Context, cases: Option<&[Case]>, limits: Limits) -> Result<Batch>;

    /// The cases in `ran` that stand for each of a file's tests.
    fn identify(&self, file: &File, ran: &BTreeMap<Case, CaseResult>) -> Vec<Vec<Case>>;

    fn manner(&self) -> Manner;

    /// Whether a warm run takes place where others did, once what they left has been undone. Some
    /// tests can tell that from a new process.
    fn undoes_runs(&self) -> bool {
        false
    }

    /// Whether a run that asks for this start would find the tests loaded.
    fn shares_start(&self, _start: Start) -> bool {
        false
    }
}

/// How a runner gets from one mutant to the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Manner {
    /// It forks a process that has loaded the tests.
    Forks,
    /// It keeps its compiled modules, and loads them anew.
    Reloads,
    /// It starts anew, and loads the code.
    Restarts,
    /// It starts a program that was built once. Its trace does not say which test was running, so
    /// each is traced alone.
    Compiles,
}

impl Invocation {
    pub(super) fn of(program: &str, arguments: &[&str], folder: &str) -> Invocation {
        let mut invocation = Invocation {
            program: program.to_owned(),
            folder: folder.to_owned(),
            ..Invocation::default()
        };
        invocation.add(arguments);
        invocation
    }

    pub(super) fn add(&mut self, arguments: impl IntoIterator<Item = impl ToString>) {
        self.arguments.extend(arguments.into_iter().map(|it| it.to_string()));
    }

    pub(super) fn set(&mut self, name: &str, value: impl ToString) {
        self.environment.push((name.to_owned(), value.to_string()));
    }
}

pub(super) fn seconds(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}

/// A regular expression that matches this text.
pub(super) fn escaped(text: &str) -> String {
    let escape = |character| match r"\^$.|?*+()[]{}/".contains(character) {
        true => format!("\\{character}"),
        false => String::from(character),
    };
    text.chars().map(escape).collect()
}

/// A regular expression that matches all of a name, if one of these does.
pub(super) fn any_of(patterns: impl IntoIterator<Item = String>) -> String {
    let mut patterns = Vec::from_iter(patterns);
    patterns.dedup();
    format!("^({})$", patterns.join("|"))
}

/// The cases of one unit that have the ids which the scan gave each test.
pub(super) fn by_id(file: &File, unit: &str, ran: &BTreeMap<Case, CaseResult>) -> Vec<Vec<Case>> {
    let cases = |test: &Test| {
        test.ids.iter().map(|id| Case::new(unit, id)).filter(|it| ran.contains_key(it)).collect()
    };
    file.tests.iter().map(cases).collect()
}
