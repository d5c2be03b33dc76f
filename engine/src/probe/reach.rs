//! Which scopes of the production code each test runs, learnt from a copy that records them.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use goesred_grammars::Language;

use super::Status;
use super::runners::Context;
use super::sources::{Source, Version, family};
use super::suite::{self, Subject, Suite};
use crate::files;

/// Scopes, by their numbers through all files.
#[derive(Clone, Default)]
pub(super) struct Reach {
    /// The functions that ran during the test.
    pub own: BTreeSet<usize>,
    /// Those, and whatever else may bear on it: constants, imports and shared fixtures.
    pub all: BTreeSet<usize>,
    /// Whether the trace could not follow the test.
    pub is_guess: bool,
    /// The index of a file with no outline that it may depend on.
    pub unmutated: Option<usize>,
}

/// The reach of each subject. One that the trace cannot follow may reach anything.
pub(super) fn trace(
    context: &Context,
    suite: &mut Suite,
    subjects: &[usize],
) -> Result<BTreeMap<usize, Reach>> {
    context.sources.write(Version::Traced(&context.trace_path()))?;
    let mut reaches = BTreeMap::new();
    for (group, members) in suite.by_group(subjects) {
        let group = &mut suite.groups[group];
        let is_labelled = group.runner.labels_trace();
        let mut is_broken = false;
        for together in members.chunks(if is_labelled { members.len() } else { 1 }) {
            let batch = (!is_broken)
                .then(|| group.run(context, &suite::cases(&suite.subjects, together)))
                .transpose()?;
            let batch = batch.filter(|it| it.broken.is_none());
            is_broken = batch.is_none();
            let hits = Hits::read(batch.as_ref().map_or("", |it| &it.trace));
            for index in together {
                let subject = &suite.subjects[*index];
                let has_passed = |case| {
                    batch
                        .as_ref()
                        .and_then(|it| it.results.get(case))
                        .is_some_and(|it| it.status == Status::Passed)
                };
                let reach = match subject.cases.iter().all(has_passed) {
                    true => widened(context, subject, hits.of(subject, is_labelled)),
                    false => everything(context, subject),
                };
                reaches.insert(*index, reach);
            }
        }
    }
    Ok(reaches)
}

/// The scopes that ran, by the unit and the label of the test that was running.
struct Hits<'a>(BTreeMap<(&'a str, &'a str), BTreeSet<usize>>);

impl<'a> Hits<'a> {
    fn read(trace: &'a str) -> Hits<'a> {
        let mut hits: BTreeMap<_, BTreeSet<usize>> = BTreeMap::new();
        for line in trace.lines() {
            let mut fields = line.splitn(3, '\t');
            let scope = fields.next().and_then(|it| it.parse::<usize>().ok());
            let place = (fields.next().unwrap_or_default(), fields.next().unwrap_or_default());
            hits.entry(place).or_default().extend(scope);
        }
        Hits(hits)
    }

    fn of(&self, subject: &Subject, is_labelled: bool) -> Reach {
        let mut reach = Reach::default();
        for ((unit, label), scopes) in &self.0 {
            let mut cases = subject.cases.iter().filter(|it| unit.is_empty() || it.unit == *unit);
            // A label is an id or one of the titles in it, so a subtest has its parent's reach.
            let is_named = |id: &str| format!(" {id} ").contains(&format!(" {label} "));
            if !is_labelled || (!label.is_empty() && cases.clone().any(|it| is_named(&it.id))) {
                reach.own.extend(scopes);
            } else if label.is_empty() && cases.next().is_some() {
                reach.all.extend(scopes);
            }
        }
        reach
    }
}

/// Adds the code outside functions, which a compiler may have evaluated without a trace.
fn widened(context: &Context, subject: &Subject, mut reach: Reach) -> Reach {
    let (sources, path) = (context.sources, &subject.first_run.path);
    reach.all.extend(&reach.own);
    reach.own.retain(|scope| sources.file_of(*scope).is_some_and(|it| it.first_scope != *scope));
    let reached: BTreeSet<&str> =
        reach.all.iter().filter_map(|it| sources.file_of(*it)).map(|it| it.path.as_str()).collect();
    let test_text = std::fs::read_to_string(context.project.copy.join(path)).unwrap_or_default();
    let is_in_sight = |file: &str| match family(path) {
        Some(Language::Rust) => true,
        Some(Language::Go) => {
            let package = files::split(file).0;
            reached.iter().chain([&path.as_str()]).any(|it| files::split(it).0 == package)
                || package.is_empty()
                || test_text.contains(&format!("/{}\"", files::split(package).1))
        }
        _ => reached.contains(file),
    };
    // Such a file leaves no trace, so any mention of its name may be an import.
    let is_mentioned = |file: &str| {
        let (folder, name) = files::split(file);
        let name = match name.split('.').next().unwrap_or(name) {
            "__init__" | "index" => files::split(folder).1,
            stem => stem,
        };
        let mut reached = sources.files.iter().filter(|it| reached.contains(it.path.as_str()));
        test_text.contains(name) || reached.any(|it| it.outline.text.contains(name))
    };
    reach.unmutated = sources.unmutated.iter().position(|it| {
        family(&it.path) == family(path) && (is_in_sight(&it.path) || is_mentioned(&it.path))
    });
    for file in same_language(context, subject).filter(|it| is_in_sight(&it.path)) {
        let untraced = file
            .outline
            .scopes
            .iter()
            .enumerate()
            .filter(|(index, it)| *index == 0 || !it.is_traced);
        reach.all.extend(untraced.map(|(index, _)| file.first_scope + index));
    }
    reach
}

fn everything(context: &Context, subject: &Subject) -> Reach {
    let scopes = |file: &Source| file.first_scope..file.first_scope + file.outline.scopes.len();
    Reach {
        own: BTreeSet::new(),
        all: same_language(context, subject).flat_map(scopes).collect(),
        is_guess: true,
        unmutated: context
            .sources
            .unmutated
            .iter()
            .position(|it| family(&it.path) == family(&subject.first_run.path)),
    }
}

fn same_language<'a>(
    context: &Context<'a>,
    subject: &Subject,
) -> impl Iterator<Item = &'a Source> + use<'a> {
    let language = family(&subject.first_run.path);
    context.sources.files.iter().filter(move |it| it.is_target && family(&it.path) == language)
}
