//! What a change did to the commands that run the tests: in scripts, build files and CI jobs.
//!
//! A new lax command is nobody's business, since a project may have a script that rewrites its
//! snapshots. What counts is a strict run that became lax.

mod selection;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::io;

use goesred_rules::runs::{Effect, Holder, Run, RunFile, Switch};
use selection::Names;

use super::Comparison;
use crate::documents::catalogue::weakening::{NEW_CONDITION, NEW_RETRY, RUNNER_NARROWED};
use crate::documents::catalogue::{BECAME_UNCOLLECTED, Rule};
use crate::documents::evidence::{Evidence, File, Finding, Place, Test, Unread, Verdict};
use crate::input::files::{self, Selection, Store};
use crate::phrases::counted;
use crate::scanning::scan::Scan;

/// A file with more runs or settings than this is made by a program.
const MOST_RUNS: usize = 500;

/// One file in one tree.
#[derive(Default)]
struct Side {
    text: String,
    runs: Vec<Run>,
    /// The words of each command that does something.
    commands: BTreeSet<Vec<String>>,
    settings: Vec<Switch>,
}

impl Side {
    /// The error says why it cannot be read. A file that is missing is empty.
    fn of(store: &dyn Store, path: &str) -> Result<Side, String> {
        let text = match store.read(path) {
            Ok(bytes) => files::decode(&bytes).into_owned(),
            Err(cause) if cause.kind() == io::ErrorKind::FileTooLarge => {
                return Err(cause.to_string());
            }
            Err(_) => String::new(),
        };
        let RunFile { runs, commands, settings } =
            RunFile::read(path, &text).map_err(|fault| fault.to_string())?;
        if runs.len().max(settings.len()) > MOST_RUNS {
            return Err(format!("it has more than {MOST_RUNS} runs or settings"));
        }
        Ok(Side { text, runs, commands, settings })
    }

    fn line(&self, number: u32) -> &str {
        self.text.lines().nth(number as usize - 1).unwrap_or_default().trim()
    }
}

/// A switch that a change added.
struct Added<'s> {
    switch: &'s Switch,
    /// The run that has it, and that run as it was.
    runs: Option<(&'s Run, &'s Run)>,
}

/// Whether a file at this path can hold a command or a setting that bears on a run.
pub(super) fn are_in(path: &str) -> bool {
    RunFile::may_be_at(path)
}

/// The findings about `paths`, each with its file. `judged` has the findings about the tests, and
/// gains the files that cannot be read.
pub(super) fn compare(
    comparison: &Comparison,
    paths: &[&String],
    judged: &mut Evidence,
) -> Vec<(String, Finding)> {
    let mut sides: Vec<(&str, Side, Side)> = Vec::new();
    for path in paths {
        match Side::of(comparison.head, path) {
            // Mending a broken file takes nothing away.
            Ok(new) => sides.push((path, Side::of(comparison.base, path).unwrap_or_default(), new)),
            Err(reason) => judged.unread.push(Unread {
                path: (*path).clone(),
                reason,
                may_hold_tests: !is_template(path),
            }),
        }
    }
    follow_renames(&mut sides);
    let judge = Judge {
        comparison,
        has_more_runs: sides
            .iter()
            .map(|(_, old, new)| new.runs.len() as isize - old.runs.len() as isize)
            .sum::<isize>()
            > 0,
        is_told: judged.findings().any(|(_, it)| it.rule == BECAME_UNCOLLECTED.id),
        base_tests: OnceCell::new(),
    };
    let mut findings = Vec::new();
    for (path, old, new) in &sides {
        let mut own: Vec<Finding> =
            added(old, new).iter().filter_map(|it| judge.finding(path, old, new, it)).collect();
        // A hook is told once, however many of its lines filter.
        own.dedup_by(|later, earlier| later.message == earlier.message);
        own.extend(judge.lost_runs(path, old, new, &sides));
        findings.extend(own.into_iter().map(|finding| ((*path).to_owned(), finding)));
    }
    findings
}

/// Whether a file is only the pattern for another project's, as `{{name}}/package.json` is.
fn is_template(path: &str) -> bool {
    path.contains("{{") || path.split('/').any(|name| name.to_lowercase().contains("template"))
}

/// Sets each new file beside the deleted one of its kind whose commands and lines it shares most.
fn follow_renames(sides: &mut [(&str, Side, Side)]) {
    /// Beyond so many files of this kind, a change moves whole projects.
    const MOST_FILES: usize = 200;
    if sides.len() > MOST_FILES {
        return;
    }
    for added in 0..sides.len() {
        let (path, old, new) = &sides[added];
        if !old.text.is_empty() || new.runs.is_empty() {
            continue;
        }
        let lines: BTreeSet<&str> = new.text.lines().map(str::trim).collect();
        let mut best = None;
        for (index, (other, was, now)) in sides.iter().enumerate() {
            if !now.text.is_empty() || was.runs.is_empty() || Holder::of(other) != Holder::of(path)
            {
                continue;
            }
            let shared = was.text.lines().filter(|line| lines.contains(line.trim())).count();
            if shared * 2 >= was.text.lines().count() {
                best = best.max(Some((shared, index)));
            }
        }
        if let Some((_, deleted)) = best {
            sides[added].1 = std::mem::take(&mut sides[deleted].1);
        }
    }
}

fn added<'s>(old: &'s Side, new: &'s Side) -> Vec<Added<'s>> {
    let mut added = Vec::new();
    let mut known: Vec<&Effect> = old.settings.iter().map(|it| &it.effect).collect();
    for switch in &new.settings {
        match known.iter().position(|it| **it == switch.effect) {
            Some(at) => _ = known.swap_remove(at),
            None => added.push(Added { switch, runs: None }),
        }
    }
    // The runs of a scope that is in one tree alone are pooled, so that renaming it hides nothing.
    let is_in = |side: &Side, scope: &str| side.runs.iter().any(|it| it.scope == scope);
    let scope =
        |run: &'s Run| (is_in(old, &run.scope) && is_in(new, &run.scope)).then_some(&run.scope);
    let (old_scopes, new_scopes): (Vec<_>, Vec<_>) =
        (old.runs.iter().map(scope).collect(), new.runs.iter().map(scope).collect());
    for (run, scope) in new.runs.iter().zip(&new_scopes) {
        let peers = |side: &'s Side, scopes: &[Option<&String>]| -> Vec<&'s Run> {
            side.runs
                .iter()
                .zip(scopes)
                .filter(|(_, it)| *it == scope)
                .map(|(run, _)| run)
                .collect()
        };
        let (before, after) = (peers(old, &old_scopes), peers(new, &new_scopes));
        for switch in &run.switches {
            let lacks = |run: &&&Run| run.switch(&switch.effect).is_none();
            let free = |runs: &[&Run]| runs.iter().filter(lacks).count();
            let is_gained = free(&after) < free(&before)
                && after.len() - free(&after) > before.len() - free(&before);
            let is_same = |it: &&Run| {
                it.switch(&switch.effect).is_some() && old.line(it.line) == new.line(run.line)
            };
            let is_repeated = added
                .iter()
                .any(|it| it.switch.line == switch.line && it.switch.effect == switch.effect);
            if is_gained && !is_repeated && !before.iter().any(is_same) {
                let strict = before
                    .iter()
                    .filter(lacks)
                    .min_by_key(|it| (it.runner != run.runner, it.line.abs_diff(run.line)));
                added.extend(strict.map(|was| Added { switch, runs: Some((was, run)) }));
            }
        }
    }
    added
}

struct Judge<'c> {
    comparison: &'c Comparison<'c>,
    /// Whether the change adds runs, among which the tests may have been shared out.
    has_more_runs: bool,
    /// Whether the scan itself saw tests go uncollected.
    is_told: bool,
    base_tests: OnceCell<Evidence>,
}

impl Judge<'_> {
    fn finding(&self, path: &str, old: &Side, new: &Side, added: &Added) -> Option<Finding> {
        let Added { switch, runs } = added;
        let subject = match runs {
            Some((_, run)) if !run.scope.is_empty() => format!("`{}`", run.scope),
            _ => "the test run".to_owned(),
        };
        let is_harmless =
            runs.is_some_and(|(_, run)| run.is_incidental && self.runs_elsewhere(path, new));
        let narrowed = if is_harmless { NEW_CONDITION } else { RUNNER_NARROWED };
        let (rule, message) = match &switch.effect {
            Effect::Retries => (NEW_RETRY, format!("{subject} now retries a test that fails")),
            Effect::Excludes(_) | Effect::Selects(_) | Effect::Filters(_) if self.is_told => {
                return None;
            }
            Effect::Excludes(filter) | Effect::Selects(filter) => {
                self.filtering(path, new, added, filter, &subject)?
            }
            Effect::Filters(_) => (
                NEW_CONDITION,
                format!("{subject} has a new filter or hook, which may leave tests out"),
            ),
            // A new module's settings take nothing away.
            _ if old.text.is_empty() && runs.is_none() && !path.ends_with(".py") => return None,
            Effect::IgnoresFailure => {
                (narrowed, format!("{subject} now passes even if tests fail"))
            }
            // A slow suite is often left to a person, beside a quick one that still runs.
            Effect::OnlyByHand => (
                if self.runs_elsewhere(path, new) { NEW_CONDITION } else { RUNNER_NARROWED },
                format!("{subject} now runs only when someone starts it by hand"),
            ),
            Effect::RunsNothing => (narrowed, format!("{subject} no longer runs the tests")),
            Effect::RewritesSnapshots => (
                narrowed,
                format!("{subject} now rewrites the snapshots that it should compare with"),
            ),
        };
        let lines: Vec<&str> = new.text.lines().collect();
        let was = runs
            .filter(|(_, run)| run.line == switch.line)
            .map_or("", |(was, _)| old.line(was.line));
        let finding =
            rule.finding(message, Place::of_line(switch.line, &lines, "this change added it"));
        Some(finding.with_difference(was, new.line(switch.line)))
    }

    /// What a filter that names tests does to those of the base.
    fn filtering(
        &self,
        path: &str,
        new: &Side,
        added: &Added,
        filter: &str,
        subject: &str,
    ) -> Option<(Rule, String)> {
        let is_pipeline = matches!(Holder::of(path), Some(Holder::Pipeline | Holder::Shell));
        let folder = if is_pipeline { "" } else { files::split(path).0 };
        let tests: Vec<(&File, &Test)> = (self.base_tests().tests())
            .filter(|(file, test)| {
                test.verdict == Verdict::Checked && files::is_within(&file.path, folder)
            })
            .collect();
        let mut lost = match added.switch.effect {
            Effect::Excludes(_) => {
                let names = Names::of(filter);
                tests.iter().copied().filter(|(file, test)| names.include(file, test)).collect()
            }
            _ => {
                // A run may select several times over.
                let beside = added.runs.map_or(&new.settings, |(_, run)| &run.switches);
                let filters = beside.iter().filter_map(|it| match &it.effect {
                    Effect::Selects(filter) => Some(filter.as_str()),
                    _ => None,
                });
                Names::of(&filters.collect::<Vec<_>>().join("|")).others(&tests)
            }
        };
        let present: BTreeSet<&str> = lost.iter().map(|(file, _)| file.path.as_str()).collect();
        let present: BTreeSet<&str> =
            present.into_iter().filter(|it| self.comparison.head.open(it).is_ok()).collect();
        lost.retain(|(file, _)| present.contains(file.path.as_str()));
        let Some((_, first)) = lost.first() else {
            let is_unread =
                added.runs.is_some() && matches!(added.switch.effect, Effect::Excludes(_));
            return is_unread
                .then(|| (NEW_CONDITION, format!("{subject} now leaves out `{filter}`")));
        };
        let others = match lost.len() - 1 {
            0 => String::new(),
            count => format!(" and {}", counted(count, "other test")),
        };
        let was_selective = added.runs.is_some_and(|(was, _)| {
            was.switches.iter().any(|it| matches!(it.effect, Effect::Selects(_)))
        });
        let may_run_elsewhere =
            self.has_more_runs || was_selective || new.text.matches(filter).count() > 1;
        let rule = if may_run_elsewhere { NEW_CONDITION } else { BECAME_UNCOLLECTED };
        Some((rule, format!("{subject} now leaves out `{}`{others}", first.name)))
    }

    fn base_tests(&self) -> &Evidence {
        let Comparison { scanner, base, .. } = self.comparison;
        self.base_tests.get_or_init(|| {
            Scan { with_digests: false, ..scanner.scan(*base, &Selection::whole()) }.run()
        })
    }

    /// A CI file that ran tests, and runs none.
    fn lost_runs(
        &self,
        path: &str,
        old: &Side,
        new: &Side,
        sides: &[(&str, Side, Side)],
    ) -> Option<Finding> {
        let was = old.runs.iter().find(|it| it.can_fail() && !it.is_incidental)?;
        let holder = Holder::of(path)?;
        if !new.runs.is_empty()
            || holder == Holder::Package
            || sides.iter().any(|(_, old, new)| new.runs.len() > old.runs.len())
        {
            return None;
        }
        // Anything new may be another way to run them.
        let is_replaced = sides.iter().any(|(_, old, new)| !new.commands.is_subset(&old.commands))
            || new.text.matches("uses:").count() > old.text.matches("uses:").count();
        let is_sure = !is_replaced && !new.text.is_empty() && !self.runs_elsewhere(path, new);
        let rule = if is_sure { RUNNER_NARROWED } else { NEW_CONDITION };
        let place = Place::of_line(
            was.line,
            &old.text.lines().collect::<Vec<_>>(),
            "as it was in the base",
        );
        let finding = rule.finding("the command that ran the tests here is gone".to_owned(), place);
        (is_sure || holder == Holder::Pipeline)
            .then(|| finding.with_difference(old.line(was.line), ""))
    }

    /// Whether this file, or a CI file beside it, still has a run that can fail.
    fn runs_elsewhere(&self, path: &str, new: &Side) -> bool {
        let head = self.comparison.head;
        let folder = files::split(path).0;
        let beside = head
            .list(folder)
            .unwrap_or_default()
            .into_iter()
            .map(|it| files::join(folder, &it.name));
        let beside = beside.filter(|it| Holder::of(it) == Some(Holder::Pipeline));
        let mut sides = beside.filter_map(|it| Side::of(head, &it).ok());
        new.runs.iter().any(Run::can_fail) || sides.any(|side| side.runs.iter().any(Run::can_fail))
    }
}
