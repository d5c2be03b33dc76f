//! Stages 4 and 5, in the sandbox: the tests pass, and each new one goes red on a mutant.

use std::collections::BTreeSet;

use super::patch::Proposal;
use super::record::{Code, Confinement, Proof, Reason, Record, Stage};
use super::{Audit, lock};
use crate::documents::evidence::{Evidence, File};
use crate::input::files::{self, Disk};
use crate::running::executor::{Executor, Exit, Invocation};
use crate::running::probe::{self, ProbedTest, TestResult, TestRun};
use crate::running::sandbox::{Breach, Sandbox, Settings, Workspace};
use crate::running::toolchain::{Project, Status, Toolchain};

/// The most characters of a runner's output that a reason quotes.
const LONGEST_DETAIL: usize = 600;

/// The probe has no runner for these, so its silence would say nothing about the patch.
const UNDRIVEN_FRAMEWORKS: &[&str] = &["ava", "tape", "deno", "playwright"];

pub(super) struct Trial<'a> {
    pub audit: &'a Audit<'a>,
    pub settings: &'a Settings,
    pub proposal: &'a Proposal,
    pub base: &'a Evidence,
    pub candidate: &'a Evidence,
}

/// What stops a trial before it has an answer.
type Doubt = Reason;

fn no_sandbox(cause: impl Into<anyhow::Error>) -> Doubt {
    Reason::new(Code::NoSandbox, format!("{:#}", cause.into()))
}

impl Trial<'_> {
    pub fn run(&self, record: &mut Record) -> Result<(), Doubt> {
        let toolchains = self.toolchains()?;
        let workspace = Workspace::copy_of(self.audit.root).map_err(no_sandbox)?;
        let copy = workspace.root();
        let sandbox = Sandbox::start(self.settings, &copy).map_err(no_sandbox)?;
        record.sandbox = Some(Confinement {
            runtime: sandbox.runtime.to_string(),
            image: self.settings.image.to_string(),
            limits: sandbox.limits,
        });
        let product = &self.audit.product(&Disk { root: workspace.root() }).map_err(no_sandbox)?;
        let project = |evidence| Project {
            copy: &copy,
            evidence,
            product,
            executor: &sandbox,
            command: None,
        };

        if toolchains.contains(&Toolchain::Rust) {
            self.lock_crates(&sandbox, &workspace)?;
        }

        // The base runs first, while nothing of the patch has run.
        let is_runnable =
            |path: &&String| Toolchain::of_path(path).is_some_and(|it| toolchains.contains(&it));
        let with_tests = self.base.files.iter().filter(|file| !file.tests.is_empty());
        let mut files: Vec<String> =
            with_tests.map(|file| &file.path).filter(is_runnable).cloned().collect();
        let before = self.run_tests(&project(self.base), &sandbox, &files)?;

        self.apply(&workspace)?;
        files.extend(self.proposal.files.keys().cloned());
        let after = self.run_tests(&project(self.candidate), &sandbox, &files)?;
        let (new, old): (Vec<_>, Vec<_>) =
            after.iter().partition(|it| self.proposal.files.contains_key(&it.path));
        if new.iter().all(|test| test.status == Status::Missing) {
            self.expect_runners(&sandbox, &toolchains)?;
        }
        record.reasons.extend(new.into_iter().filter_map(not_passed));
        record.reasons.extend(broken(&before, &old));
        if record.pass(Stage::Run) {
            self.prove(&project(self.candidate), &sandbox, record)?;
            record.pass(Stage::Proof);
        }
        Ok(())
    }

    fn toolchains(&self) -> Result<BTreeSet<Toolchain>, Doubt> {
        let toolchain = |file: &File| {
            let mut frameworks = file.tests.iter().map(|test| test.framework.as_str());
            let undriven = frameworks.find(|it| UNDRIVEN_FRAMEWORKS.contains(it));
            Toolchain::of_path(&file.path).filter(|_| undriven.is_none()).ok_or_else(|| {
                let kind = undriven.unwrap_or(&file.language);
                let message =
                    format!("{kind} tests cannot be run in the sandbox; use --static-only");
                Reason::new(Code::UnsupportedRunner, message).in_file(&file.path)
            })
        };
        self.candidate
            .files
            .iter()
            .filter(|it| self.proposal.files.contains_key(&it.path))
            .map(toolchain)
            .collect()
    }

    fn lock_crates(&self, sandbox: &Sandbox, workspace: &Workspace) -> Result<(), Doubt> {
        let inputs = self.base.inventory.iter().map(|it| files::split(&it.path));
        let holds_test = |folder: &str| {
            let mut files = self.candidate.files.iter();
            files.any(|it| it.path.ends_with(".rs") && files::is_within(&it.path, folder))
        };
        for (folder, _) in inputs.filter(|it| it.1 == "Cargo.toml" && holds_test(it.0)) {
            let locked = lock::ensure_for(folder, sandbox, workspace, self.settings.limits.time());
            // A crate that the patch does not touch may be broken.
            if self.proposal.files.keys().any(|path| files::is_within(path, folder)) {
                locked.map_err(|cause| Reason::new(Code::NoReport, format!("{cause:#}")))?;
            }
        }
        Ok(())
    }

    /// Writes the new files, and makes sure that what will run is what was judged.
    fn apply(&self, workspace: &Workspace) -> Result<(), Doubt> {
        for (path, bytes) in &self.proposal.files {
            workspace.add(path, bytes).map_err(|cause| no_sandbox(cause).in_file(path))?;
        }
        let root = workspace.root().canonicalize().map_err(no_sandbox)?;
        let copied = self.audit.scan(&Disk { root }).map_err(no_sandbox)?;
        if copied.inventory_digest == self.candidate.inventory_digest {
            return Ok(());
        }
        Err(Reason::new(Code::TreeChanged, "the repository changed during the audit; run it again"))
    }

    fn run_tests(
        &self,
        project: &Project,
        sandbox: &Sandbox,
        files: &[String],
    ) -> Result<Vec<TestRun>, Doubt> {
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let tests = probe::run_once(project, files, self.settings.limits.time());
        match sandbox.take_breach() {
            Some(breach) => Err(self.stopped(breach)),
            None => tests.map_err(|cause| Reason::new(Code::NoReport, format!("{cause:#}"))),
        }
    }

    fn stopped(&self, breach: Breach) -> Doubt {
        let limits = self.settings.limits;
        let (code, limit) = match breach {
            Breach::Time => {
                (Code::TimeLimit, format!("{} s; raise it with --timeout", limits.seconds))
            }
            Breach::Memory => (
                Code::MemoryLimit,
                format!("{} MiB of memory; raise it with --memory", limits.memory_mib),
            ),
            Breach::Output => (Code::OutputLimit, format!("{} MiB of output", limits.output_mib)),
        };
        Reason::new(code, format!("the tests were stopped at the limit of {limit}"))
    }

    /// Silence counts against a patch only if the runner itself is there to speak.
    fn expect_runners(
        &self,
        sandbox: &Sandbox,
        toolchains: &BTreeSet<Toolchain>,
    ) -> Result<(), Doubt> {
        for toolchain in toolchains {
            let (program, arguments) = toolchain.tools().version_command();
            let invocation = Invocation {
                program: program.to_owned(),
                arguments: arguments.iter().map(|it| (*it).to_owned()).collect(),
                time_limit: self.settings.limits.time(),
                ..Invocation::default()
            };
            let answer = sandbox.execute(&invocation).map_err(no_sandbox)?;
            if !matches!(answer.exit, Exit::Code(0)) {
                let message =
                    with_detail("the runner does not start in this image", &answer.output);
                return Err(Reason::new(Code::NoReport, message));
            }
        }
        Ok(())
    }

    fn prove(
        &self,
        project: &Project,
        sandbox: &Sandbox,
        record: &mut Record,
    ) -> Result<(), Doubt> {
        let places = record.tests.iter().map(|test| (test.path.clone(), test.line));
        let request = probe::Request {
            sources: self.audit.task.iter().map(|task| task.source.clone()).collect(),
            budget: self.settings.limits.time(),
            ..probe::Request::new(places.collect())
        };
        let report =
            probe::probe(project, &request).map_err(|cause| match sandbox.take_breach() {
                Some(breach) => self.stopped(breach),
                None => Reason::new(Code::NoReport, format!("{cause:#}")),
            })?;
        let unproven = report.tests.iter().filter(|test| test.result != TestResult::GoesRed);
        record.reasons.extend(unproven.map(|test| self.unproven(test).at(&test.path, test.line)));
        for test in &mut record.tests {
            // A test whose title is computed may be known only by the runner's names, on no line.
            let of_file = || report.tests.iter().filter(|it| it.path == test.path);
            let same = of_file().find(|it| it.line == test.line && it.name == test.name);
            let Some(probed) = same.or_else(|| of_file().find(|it| it.line == 0)) else {
                let message = format!("the probe has no result for `{}`", test.name);
                record.reasons.push(Reason::new(Code::NoReport, message).at(&test.path, test.line));
                continue;
            };
            let mutant = probed.mutant.filter(|_| probed.result == TestResult::GoesRed);
            test.proof = mutant.map(|at| &report.mutants[at]).map(|mutant| Proof {
                path: mutant.path.clone(),
                line: mutant.line,
                diff: mutant.diff.clone(),
            });
        }
        Ok(())
    }

    fn unproven(&self, test: &ProbedTest) -> Reason {
        let target =
            self.audit.task.map_or("production code".to_owned(), |it| format!("`{}`", it.source));
        let (code, fault) = match (test.result, test.reason) {
            (_, Some(probe::Reason::NoViableMutant)) => {
                (Code::NoMutant, "calls no code that has a mutant which builds".to_owned())
            }
            (_, Some(probe::Reason::NothingReached)) => {
                (Code::StaysGreen, format!("runs nothing in {target}"))
            }
            (TestResult::Undecided, _) => {
                (Code::TimeLimit, "had no proof when the time ran out; raise --timeout".to_owned())
            }
            (_, Some(probe::Reason::ReadsSource)) => (
                Code::ReadsSource,
                "fails on a harmless edit, so it checks the code's text".to_owned(),
            ),
            (TestResult::NotRun, _) | (_, Some(probe::Reason::Flaky)) => {
                (Code::FlakyTest, "does not give the same result each time that it runs".to_owned())
            }
            (TestResult::CrashOnly, _) => (
                Code::CrashOnly,
                format!("can crash, but none of its checks fails when {target} is broken"),
            ),
            _ => (Code::StaysGreen, format!("still passes however {target} is broken")),
        };
        Reason::new(code, format!("`{}` {fault}", test.name))
    }
}

fn not_passed(test: &TestRun) -> Option<Reason> {
    let (code, fault) = match test.status {
        Status::Passed => return None,
        Status::Skipped => (Code::SkippedTest, "was skipped"),
        Status::Missing => (Code::TestNotReported, "was never reported by the runner"),
        Status::TimedOut => (Code::TimeLimit, "ran out of time"),
        Status::Unprepared | Status::Crashed | Status::Failed => {
            (Code::TestFailed, "fails on the unchanged code")
        }
    };
    let message = with_detail(&format!("`{}` {fault}", test.name), &test.detail);
    Some(Reason::new(code, message).at(&test.path, test.line))
}

/// The tests that passed before the patch, and do not after it.
fn broken(before: &[TestRun], after: &[&TestRun]) -> Vec<Reason> {
    fn key(test: &TestRun) -> (&str, u32, &str) {
        (&test.path, test.line, &test.name)
    }
    let passes = |test: &&TestRun| test.status == Status::Passed;
    let passing: BTreeSet<_> = after.iter().copied().filter(passes).map(key).collect();
    let lost = before.iter().filter(passes).filter(|test| !passing.contains(&key(test)));
    let reasons = lost.map(|test| {
        let message = format!("`{}` passed without the patch, and does not with it", test.name);
        Reason::new(Code::BreaksExistingTest, message).at(&test.path, test.line)
    });
    reasons.collect()
}

fn with_detail(message: &str, detail: &str) -> String {
    let detail: String = detail.trim().chars().take(LONGEST_DETAIL).collect();
    if detail.is_empty() { message.to_owned() } else { format!("{message}: {detail}") }
}
