//! One run of some tests on the code that is in the copy, with no mutant.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::Result;

pub(crate) use super::sources::Serial;
use super::suite::{Subject, Suite};
use super::{Context, Exit, Focus, Project, Request, Sources, Status};
use crate::documents::evidence::{File, Test};
use crate::running::confinement::Refusal;
use crate::running::toolchain::Start;

/// What Go says of a package whose tests all need a tag.
const NOTHING_TO_BUILD: [&str; 2] = ["[no test files]", "build constraints exclude all"];

/// How a test ended. Each text says why, in the runner's words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Passed,
    Skipped,
    /// Its runner ran, and left it out.
    Absent,
    /// One of its checks failed.
    Failed(String),
    Crashed(String),
    /// It does not compile or import.
    Unbuilt(String),
    /// Nothing could be learnt of it.
    Unrun(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Trial {
    pub ending: Ending,
    /// What the confinement kept its runner from doing.
    pub refusal: Option<String>,
}

impl From<Ending> for Trial {
    fn from(ending: Ending) -> Trial {
        Trial { ending, refusal: None }
    }
}

/// A trial for each of `tests`, which are in source order. With `warm`, their runner stays, and
/// serves a later run with the same serial.
pub(crate) fn run(
    project: &Project,
    tests: &[(&File, &Test)],
    deadline: Instant,
    warm: Option<Serial>,
) -> Result<Vec<Trial>> {
    let request = Request { focus: Focus::ChangedFiles, ..Request::new([].into()) };
    let mut sources = Sources::find(project, tests, &request)?;
    if let Some(serial) = warm {
        sources.share(serial);
    }
    let start = if warm.is_some() { Start::Warm } else { Start::Cold };
    let context = Context { start, ..Context::new(project, &sources, None, deadline) };
    let suite = Suite::run_unchanged(&context, tests)?;
    let mut subjects: BTreeMap<(&str, u32), Vec<&Subject>> = BTreeMap::new();
    for subject in &suite.subjects {
        subjects
            .entry((&subject.first_run.path, subject.first_run.line))
            .or_default()
            .push(subject);
    }

    let mut trials = Vec::new();
    for (file, test) in tests {
        let on_line = |line| subjects.get(&(file.path.as_str(), line)).into_iter().flatten();
        let own = on_line(test.line).find(|subject| subject.first_run.name == test.name);
        // A computed title may match nothing that the runner printed, and any such case may be its own.
        let are_strangers_green =
            || on_line(0).all(|subject| subject.first_run.status <= Status::Passed);
        trials.push(match own {
            Some(subject) => trial(&suite, subject),
            None if are_strangers_green() => Ending::Passed.into(),
            None => Ending::Crashed(
                "a test with a computed title fails, and may be this one".to_owned(),
            )
            .into(),
        });
    }
    Ok(trials)
}

fn trial(suite: &Suite, subject: &Subject) -> Trial {
    let detail = subject.first_run.detail.clone();
    let Some(batch) = subject.group.map(|group| &suite.groups[group].first) else {
        return Ending::Unrun(format!(
            "{detail}; name one that writes a report with --command and --report"
        ))
        .into();
    };
    let is_unbuilt = batch
        .broken
        .as_ref()
        .is_some_and(|said| !NOTHING_TO_BUILD.iter().any(|words| said.contains(words)));
    let ending = match subject.first_run.status {
        Status::Passed => Ending::Passed,
        Status::Skipped => Ending::Skipped,
        Status::Failed => Ending::Failed(detail),
        _ if batch.exit == Exit::TimedOut => {
            Ending::Unrun("the time ran out; raise --budget".to_owned())
        }
        Status::Unprepared | Status::Crashed | Status::TimedOut => Ending::Crashed(detail),
        Status::Missing if is_unbuilt => {
            Ending::Unbuilt(detail.trim_start_matches("it does not build or import: ").to_owned())
        }
        Status::Missing if batch.is_complete || batch.broken.is_some() => Ending::Absent,
        Status::Missing => Ending::Unrun("its runner ended before it ran".to_owned()),
    };
    Trial {
        ending,
        refusal: (!batch.refusals.is_empty()).then(|| Refusal::listed(&batch.refusals)),
    }
}
