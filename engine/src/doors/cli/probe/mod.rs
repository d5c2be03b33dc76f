mod paths;
mod printed;
mod progress;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Args;
use paths::{divide, is_chosen, locate};
use printed::Printed;
use progress::{progress, with_log};

use super::Outcome;
use super::audit::Sandboxing;
use super::common::{Output, Scanning, forge_prefix, prefix};
use super::confining::Confining;
use super::formats::Format;
use crate::Evidence;
use crate::documents::evidence::Level;
use crate::input::files::{Disk, Selection};
use crate::report::printable;
use crate::running::executor::Executor;
use crate::running::host::{Host, ProjectCopy};
use crate::running::probe::changed::Answer;
use crate::running::probe::document::Outcome as MutantOutcome;
use crate::running::probe::{
    self, Focus, Goal, Memory, ProbedTest, Reason, Report, Request, TestResult, replay,
};
use crate::running::sandbox::{Sandbox, Workspace};
use crate::running::sides::{BothSides, Plan, Settings};
use crate::running::toolchain::Project;
use crate::scanning::gate::Change;
use crate::scanning::scan::Scanner;

/// Break the code in a copy of the project, and see which tests go red.
///
/// This runs the project's tests, confined to that copy. It exits 1 if a test stays green, or with --since was made green.
#[derive(Args)]
pub(super) struct Arguments {
    /// Test files or folders, and any source files to try every mutant of [default: the working folder]
    paths: Vec<PathBuf>,
    /// Run the tests that changed since the branch left this revision on both sides of that change, and then probe only those.
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// With --since, stop once both sides of the change have been run.
    #[arg(long, requires = "since", conflicts_with_all = ["all", "min_kill_rate", "rewrite"])]
    no_mutants: bool,
    /// With --since, run --command as it is, and read the report or the folder of them that it writes at this path of the project.
    #[arg(long, value_name = "PATH", requires_all = ["no_mutants", "command"])]
    report: Option<String>,
    /// Also add the summary in Markdown to this file.
    #[arg(long, value_name = "FILE", conflicts_with = "replay")]
    summary: Option<PathBuf>,
    /// Try every mutant, or with --since those on the changed lines, and report the kill rate and the survivors.
    #[arg(long)]
    all: bool,
    /// Try every mutant, and exit 1 if and only if fewer are killed than this, such as 80% or 0.8.
    #[arg(long, value_name = "RATE", value_parser = rate)]
    min_kill_rate: Option<f64>,
    /// What starts the test runner, such as "go test -tags slow". goesred adds its own arguments.
    #[arg(long, value_name = "COMMAND")]
    command: Option<String>,
    /// Try no more mutants after this many seconds.
    #[arg(long, value_name = "SECONDS", default_value_t = probe::DEFAULT_BUDGET_SECONDS, value_parser = clap::value_parser!(u64).range(1..=10_000_000))]
    budget: u64,
    /// How many mutants to run side by side [default: one for each core, unless there are few tests]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
    /// Write each mutant to its file, in place of switching it on at run time. This is far slower.
    #[arg(long)]
    rewrite: bool,
    /// Run the mutant with this id, and show the runner's output.
    #[arg(long, value_name = "ID", conflicts_with_all = ["since", "all", "min_kill_rate", "format"])]
    replay: Option<String>,
    #[command(flatten)]
    confining: Confining,
    #[command(flatten)]
    sandboxing: Sandboxing,
    /// How to print the result.
    #[arg(long, value_parser = Format::all_but(Format::Html), default_value = "text")]
    format: Format,
    #[command(flatten)]
    scanning: Scanning,
}

/// What was run.
struct Probed {
    sides: Option<BothSides>,
    /// The tests that went red on the base's code.
    proofs: Vec<ProbedTest>,
    /// Nothing if there was no call for mutants.
    mutants: Option<Result<Report>>,
    /// Whether any test was left for the mutants to decide.
    has_open_tests: bool,
}

impl Arguments {
    pub fn run(self, out: &mut Output) -> Result<Outcome> {
        let (root, selection) = locate(&self.paths)?;
        let (evidence, _) = self.scanning.scan(std::slice::from_ref(&root), false)?;
        let (sources, places) = divide(&root, &selection.targets, &evidence)?;
        let request = self.request(&root, &evidence, sources, &places)?;
        let base = root.join(&selection.base);
        let prefix = if self.format.is_for_forge() { forge_prefix(&base) } else { prefix(&base) };
        if self.replay.is_some() {
            let replayed = self.in_copy(&root, &evidence, request, replay::run)?;
            return Ok(match replayed.write(out, &prefix, |path| selection.report(path))? {
                MutantOutcome::Killed | MutantOutcome::Timeout => Outcome::Clean,
                MutantOutcome::Survived | MutantOutcome::NotReached => Outcome::Findings,
                MutantOutcome::Unviable | MutantOutcome::NotTried => Outcome::NoAnswer,
            });
        }
        let Probed { mut sides, proofs, mutants, has_open_tests } = match &self.since {
            Some(revision) => self.probe_since(revision, &root, &evidence, request, &places)?,
            None => self.go_on(None, &evidence, request, |request| {
                self.in_copy(&root, &evidence, request, try_mutants)
            }),
        };
        let is_made_green =
            sides.iter().flat_map(|sides| &sides.tests).any(|test| test.level > Some(Level::Note));

        let has_mutants = mutants.is_some();
        let needs_no_result = !has_mutants || !has_open_tests || !proofs.is_empty();
        let mut report = match mutants {
            None => Report::empty(),
            // What is known already must not be lost.
            Some(Err(cause)) if is_made_green => {
                writeln!(
                    anstream::stderr(),
                    "No mutant was tried: {}",
                    printable(&format!("{cause:#}"))
                )?;
                Report::empty()
            }
            Some(probed) => probed?,
        };
        if places.is_empty() {
            // Nobody claimed that the project's other tests are about these sources.
            report.tests.retain(|it| it.reason != Some(Reason::NothingReached));
        }
        report.tests.extend(proofs);
        report.tests.sort_by(|left, right| (&left.path, left.line).cmp(&(&right.path, right.line)));
        report.is_of_change = self.since.is_some();
        let (options, store) = (self.scanning.options()?, Disk { root: root.clone() });
        let scanner = Scanner::for_tree(&store, &options, Some(&root))?;
        options.on_threads(|| probe::fairness::apply(&mut report, &evidence, &scanner, &store))?;
        probe::excuses::apply(&mut report, &evidence, &root);
        report.rename(|path| selection.report(path));
        sides.iter_mut().for_each(|sides| sides.rename(|path| selection.report(path)));
        report.changes = sides.as_ref().map(|sides| sides.tests.clone());
        let printed = Printed { report: &report, sides: sides.as_ref(), has_mutants };
        printed.write(out, &prefix, self.format)?;
        out.flush()?;
        if let Some(path) = &self.summary {
            let file = std::fs::File::options().create(true).append(true).open(path);
            file.and_then(|mut file| printed.markdown(&mut file, &prefix))
                .with_context(|| format!("cannot write `{}`", path.display()))?;
        }
        if is_made_green {
            return Ok(Outcome::Findings);
        }
        ensure!(
            needs_no_result
                || report
                    .tests
                    .iter()
                    .any(|test| test.result != TestResult::NotRun || test.suppressed.is_some()),
            "no test passes on the unchanged code and reaches it, so nothing was probed"
        );
        self.judge(&report)
    }

    /// Runs both sides of the change, and then the mutants in the same copy, whose builds and
    /// caches are warm by then.
    fn probe_since(
        &self,
        revision: &str,
        root: &Path,
        evidence: &Evidence,
        request: Request,
        places: &[String],
    ) -> Result<Probed> {
        let (options, deadline) = (self.scanning.options()?, Instant::now() + request.budget);
        let change = Change::of(root, Some(revision), false)?;
        let scanner = change.scanner(&options)?;
        let targets = if places.is_empty() { vec![String::new()] } else { places.to_vec() };
        let selection = Selection { targets, base: String::new() };
        let read = options.on_threads(|| change.judge(&scanner, &selection, false))??;
        let sources = &request.sources;
        let plan = options.on_threads(|| {
            Plan::new(root, &change, &scanner, evidence, |path| is_chosen(path, sources, places))
        })??;
        if plan.is_empty() {
            let sides = options.on_threads(|| plan.conclude(&[], read))?;
            return Ok(self.go_on(Some(sides), evidence, request, |request| {
                self.in_copy(root, evidence, request, try_mutants)
            }));
        }
        self.in_copy(root, evidence, request, |project, request| {
            let (report, progress) = (self.report.as_deref(), &request.progress);
            let trials = plan.run(project, &Settings { report, deadline, progress })?;
            let sides = options.on_threads(|| plan.conclude(&trials, read))?;
            let budget = deadline.saturating_duration_since(Instant::now());
            let request = Request { budget, ..request.clone() };
            Ok(self.go_on(Some(sides), evidence, request, |request| try_mutants(project, &request)))
        })
    }

    /// Has `run` try mutants for what `sides` has left open.
    fn go_on(
        &self,
        sides: Option<BothSides>,
        evidence: &Evidence,
        mut request: Request,
        run: impl FnOnce(Request) -> Result<Report>,
    ) -> Probed {
        let proofs =
            sides.as_ref().map_or(Vec::new(), |sides| sides.settle(evidence, &mut request));
        request.jobs = self.jobs_for(&request);
        let has_open_tests = !request.tests.is_empty();
        let has_mutants = !self.no_mutants && (has_open_tests || !request.bystanders.is_empty());
        Probed { sides, proofs, mutants: has_mutants.then(|| run(request)), has_open_tests }
    }

    fn jobs_for(&self, request: &Request) -> usize {
        self.jobs.map_or_else(|| request.usual_jobs(), usize::from)
    }

    /// It has no test if nothing has changed.
    fn request(
        &self,
        root: &Path,
        evidence: &Evidence,
        sources: Vec<String>,
        places: &[String],
    ) -> Result<Request> {
        let is_chosen = |path: &str| is_chosen(path, &sources, places);
        let tests = evidence.tests().filter(|(file, _)| is_chosen(&file.path));
        let tests: BTreeSet<_> = tests.map(|(file, test)| (file.path.clone(), test.line)).collect();
        let wants_rate = self.all || self.min_kill_rate.is_some() || !sources.is_empty();
        let goal = match wants_rate {
            false => Goal::EachTest,
            // To rank its files, a whole suite would have to go on after each mutant's first kill.
            true if sources.is_empty() && places.len() < 2 => Goal::EveryMutant,
            true => Goal::Ranking,
        };
        let mut request = Request {
            sources: sources.clone(),
            goal,
            focus: self.replay.clone().map_or(Focus::Everywhere, |id| Focus::Mutants([id].into())),
            rewrites: self.rewrite,
            budget: Duration::from_secs(self.budget),
            ..Request::new(tests)
        };
        let Some(revision) = &self.since else {
            ensure!(
                !request.tests.is_empty(),
                "there is no test to probe; `goesred list` shows the tests that goesred finds"
            );
            return Ok(request);
        };
        let change =
            probe::since::change(root, revision, evidence, &self.scanning.options()?, is_chosen)?;
        let (changed, unchanged) =
            request.tests.into_iter().partition(|it| change.tests.contains(it));
        (request.tests, request.changed_lines) = (changed, change.lines);
        if self.all {
            request.focus = Focus::ChangedLines;
            request.bystanders = unchanged;
            // A test can notice only a change to the code of its own language.
            let changed = &request.changed_lines;
            request
                .bystanders
                .retain(|(test, _)| changed.keys().any(|it| probe::is_same_language(it, test)));
        } else if !wants_rate {
            request.focus = Focus::ChangedFiles;
        }
        Ok(request)
    }

    /// Does `work` in a copy of the project, on the host or in the sandbox.
    fn in_copy<T>(
        &self,
        root: &Path,
        evidence: &Evidence,
        mut request: Request,
        work: impl FnOnce(&Project, &Request) -> Result<T>,
    ) -> Result<T> {
        let split = |it: &String| shlex::split(it).filter(|words| !words.is_empty());
        let command = self
            .command
            .as_ref()
            .map(|it| split(it).context("--command is empty, or leaves a quote open"));
        let command = command.transpose()?;
        let (options, store) = (self.scanning.options()?, Disk { root: root.to_owned() });
        let scanner = Scanner::for_tree(&store, &options, Some(root))?;
        let product = &options.on_threads(|| probe::product(&scanner, &store))?;
        request.jobs = self.jobs_for(&request);
        let work = |copy: &Path, executor: &dyn Executor, request: &Request| {
            work(
                &Project { copy, evidence, product, executor, command: command.as_deref() },
                request,
            )
        };
        request.progress = progress();
        with_log(&request.progress.clone(), || {
            if let Some(settings) = self.sandboxing.settings(self.budget) {
                let workspace = Workspace::copy_of(root)?;
                return work(
                    &workspace.root(),
                    &Sandbox::start(&settings, &workspace.root())?,
                    &request,
                );
            }
            let confinement = self.confining.confinement(root)?;
            let copy = ProjectCopy::of(root)?;
            let mut host = Host::new(&copy, confinement.as_ref(), request.jobs);
            // A result can be remembered only with all that it depends on.
            if let Some(confinement) = confinement.as_ref().filter(|own| own.sees_every_input())
                && let Some(cache) = options.cache.as_ref().filter(|_| !self.no_mutants)
            {
                request.memory = Some(Memory::of(cache, &copy, confinement.allowances()));
                host.note_reads();
            }
            work(Path::new(&copy.root), &host, &request)
        })
    }

    fn judge(&self, report: &Report) -> Result<Outcome> {
        let is_unknown = report.changes.iter().flatten().any(|test| test.answer == Answer::Unknown);
        let stays_green =
            |test: &ProbedTest| test.result == TestResult::StaysGreen && test.suppressed.is_none();
        ensure!(
            self.min_kill_rate.is_none()
                || report.score.is_some()
                || report.unmutated_lines.is_empty(),
            "the changed code has no mutant, so there is no kill rate"
        );
        if let Some((minimum, score)) = self.min_kill_rate.zip(report.score.as_ref()) {
            ensure!(
                !report.is_cut_short
                    || report.mutants.iter().all(|it| it.outcome != MutantOutcome::NotTried),
                "the time ran out before every mutant was tried, so the kill rate is not known; raise --budget"
            );
            let rate = score
                .tally
                .kill_rate
                .context("no mutant could be tried, so there is no kill rate")?;
            if rate >= minimum {
                let has_unrun = report.is_of_change && report.is_incomplete();
                return Ok(if is_unknown || has_unrun {
                    Outcome::NoAnswer
                } else {
                    Outcome::Clean
                });
            }
            writeln!(
                anstream::stderr(),
                "The kill rate of {:.1}% is below the minimum of {:.1}%.",
                rate * 100.0,
                minimum * 100.0
            )?;
            return Ok(Outcome::Findings);
        }
        Ok(match () {
            () if report.tests.iter().any(stays_green) => Outcome::Findings,
            () if is_unknown || report.is_incomplete() => Outcome::NoAnswer,
            () => Outcome::Clean,
        })
    }
}

fn try_mutants(project: &Project, request: &Request) -> Result<Report> {
    match request.focus {
        Focus::Everywhere => probe::probe(project, request),
        _ => probe::probe_change(project, request),
    }
}

/// A share from 0 to 1, from a percentage or a fraction.
fn rate(text: &str) -> Result<f64, String> {
    let number =
        text.trim_end_matches('%').parse::<f64>().ok().filter(|it| (0.0..=100.0).contains(it));
    let number = number.ok_or("give a rate from 0% to 100%, such as 80% or 0.8")?;
    Ok(if text.ends_with('%') || number > 1.0 { number / 100.0 } else { number })
}
