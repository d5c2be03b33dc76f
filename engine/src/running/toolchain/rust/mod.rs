//! One Rust package. Its test programs are built once for each version of the code, then run directly.

mod libtest;
mod messages;
mod target_folder;
mod targets;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use anyhow::Result;
use messages::Build;

use super::{
    Batch, Case, CaseResult, Context, Generation, Launch, Limits, Manner, Project, Runner, Setting,
    Status, Tools,
};
use crate::documents::evidence::{File, Test};
use crate::input::files;
use crate::running::executor::{Downloader, Exit, Invocation};
use crate::running::locked;

/// Has Cargo start a test program through a shell, which writes down its path and environment.
const RECORDING_RUNNER: &str = r#"target.'cfg(all())'.runner=["sh", "-c", '{ printf "%s\0" "$0" && env -0; } >"$GOESRED_REPORT" && exec "$0" "$@"']"#;
/// These belong to the one run that was written down.
const PASSING_VARIABLES: &[&str] =
    &["_", "SHLVL", "PWD", "OLDPWD", "TMPDIR", "GOESRED_REPORT", "GOESRED_MUTANT"];

pub(super) struct RustTools;

impl Tools for RustTools {
    fn manifests(&self) -> &'static [&'static str] {
        &["Cargo.toml"]
    }

    fn has_file_modules(&self) -> bool {
        false
    }

    fn version_command(&self) -> (&'static str, &'static [&'static str]) {
        ("cargo", &["--version"])
    }

    fn fingerprint(&self, _project: &Project, folder: &str) -> Invocation {
        Invocation::of("rustc", &["-vV"], folder)
    }

    fn runner_name(&self, _project: &Project, _file: &File) -> Option<&'static str> {
        Some("cargo test")
    }

    fn runner(
        &self,
        context: &Context,
        launch: &Launch,
        tests: &[(&File, &Test)],
    ) -> Result<Box<dyn Runner>> {
        Ok(Box::new(Cargo::new(context, launch.folder.clone(), tests)))
    }
}

struct Cargo {
    folder: String,
    /// The file and the id of each test to run.
    tests: Vec<(String, String)>,
    /// Whether every test of the package is wanted, and so those that the scan cannot see too.
    wants_all: bool,
    /// Whether the user's own compiled dependencies are used, which ties the builds to their profile.
    is_seeded: bool,
    /// By the path of each one's root file.
    targets: Mutex<BTreeMap<String, Target>>,
}

/// One test program.
struct Target {
    /// What selects it for Cargo.
    flags: Vec<String>,
    /// What starts it, to which libtest's flags are added.
    start: Invocation,
    built: Option<Generation>,
}

impl Cargo {
    pub fn new(context: &Context, folder: String, tests: &[(&File, &Test)]) -> Cargo {
        let is_own = |file: &File| {
            RustTools.folder(context.project, "", &file.path) == folder
                && file.path.ends_with(".rs")
        };
        let evidence = context.project.evidence;
        let known = evidence.tests().filter(|(file, _)| is_own(file));
        // A scan of some files cannot tell how many tests the package has.
        let wants_all = evidence.targets.is_empty() && known.count() == tests.len();
        let tests = tests
            .iter()
            .flat_map(|(file, test)| test.ids.iter().map(|id| (file.path.clone(), id.clone())));
        let is_seeded = target_folder::seed(context, &folder);
        Cargo { folder, tests: tests.collect(), wants_all, is_seeded, targets: Mutex::default() }
    }

    fn command(&self, context: &Context, flags: &[impl ToString]) -> Invocation {
        let mut invocation = context.command(&["cargo", "test"], &self.folder);
        invocation.add(flags.iter().map(ToString::to_string));
        invocation.set("CARGO_TARGET_DIR", target_folder::path(context));
        // Where the user has set `build.build-dir`, that decides where Cargo builds.
        invocation.set("CARGO_BUILD_BUILD_DIR", target_folder::path(context));
        // A wrapper such as sccache has a server outside the confinement do its work.
        invocation.set("RUSTC_WRAPPER", "");
        invocation.set("CARGO_NET_RETRY", 0);
        if !self.is_seeded {
            invocation.set("CARGO_PROFILE_DEV_DEBUG", 0);
        }
        invocation.set("CARGO_TERM_COLOR", "never");
        invocation.set("CARGO_TERM_QUIET", false);
        invocation.set("RUST_BACKTRACE", 0);
        invocation.set("RUST_TEST_NOCAPTURE", 0);
        invocation
    }

    fn build(&self, context: &Context, flags: &[impl ToString]) -> Result<Build> {
        let mut build = self.command(context, flags);
        build.add(["--no-run", "--message-format=json"]);
        // A procedural macro may call code that has switches.
        build
            .set("GOESRED_MUTANT", Context { setting: Setting::Off, ..*context }.spelled_setting());
        Ok(Build::read(context, context.build(build)?))
    }

    /// A build may run the project's code, and so has no network. This has, and runs none.
    fn download(&self, context: &Context) -> Result<()> {
        let mut fetch = Invocation {
            program: "cargo".to_owned(),
            folder: self.folder.clone(),
            time_limit: context.time_left(),
            downloads: Some(Downloader::Cargo),
            ..Invocation::default()
        };
        fetch.add(["fetch"]);
        context.build(fetch).map(drop)
    }

    /// Notes the test targets that a build made, and asks each for the tests that it holds.
    fn discover(&self, context: &Context, build: &Build) -> Result<Vec<Case>> {
        let mut cases = Vec::new();
        for (unit, flags) in &build.targets {
            if self.wants_all
                || self.tests.iter().any(|(path, _)| files::is_within(path, files::split(unit).0))
            {
                let (start, listed) = self.list(context, flags)?;
                cases.extend(
                    listed
                        .lines()
                        .filter_map(|it| it.strip_suffix(": test"))
                        .map(|id| Case::new(unit, id)),
                );
                let target = Target {
                    flags: flags.clone(),
                    start,
                    built: Some(context.sources.generation()),
                };
                locked(&self.targets).insert(unit.clone(), target);
            }
        }
        if self.wants_all {
            cases.sort();
            return Ok(cases);
        }
        let wanted: BTreeSet<Case> =
            self.tests.iter().flat_map(|(path, id)| cases_of(path, id, cases.iter())).collect();
        Ok(wanted.into_iter().collect())
    }

    /// Gives what starts a target, and its list of tests. Cargo takes longer to start than most
    /// tests take, so it is left out, unless the project has a runner of its own or there is no `sh`.
    fn list(&self, context: &Context, flags: &[String]) -> Result<(Invocation, String)> {
        let mut list = self.command(context, flags);
        list.add(["--config", RECORDING_RUNNER, "--", "--list"]);
        list.set("GOESRED_REPORT", context.report_path());
        list.reports.push(context.report_path());
        let listed = context.project.executor.execute(&list)?;
        if let Some((program, variables)) =
            listed.reports[0].split_once('\0').filter(|_| listed.exit == Exit::Code(0))
        {
            let mut start = Invocation {
                program: program.to_owned(),
                folder: self.folder.clone(),
                ..Invocation::default()
            };
            // A sandbox's shell refuses a name with a hyphen.
            let can_be_set =
                |name: &str| context.project.executor.original().is_some() || !name.contains('-');
            let is_lasting = |name: &str| !PASSING_VARIABLES.contains(&name) && can_be_set(name);
            for (name, value) in variables
                .split('\0')
                .filter_map(|it| it.split_once('='))
                .filter(|it| is_lasting(it.0))
            {
                start.set(name, value);
            }
            return Ok((start, listed.output));
        }
        let mut start = self.command(context, flags);
        start.add(["--"]);
        let mut list = start.clone();
        list.add(["--list"]);
        Ok((start, context.project.executor.execute(&list)?.output))
    }

    /// Builds the targets of these cases that are out of date. Gives a batch only if that fails.
    fn refresh(&self, context: &Context, cases: &[Case]) -> Result<Option<Batch>> {
        let (targets, generation) =
            (&mut *locked(&self.targets), Some(context.sources.generation()));
        let is_stale = |unit: &String, target: &Target| {
            target.built != generation && cases.iter().any(|it| it.unit == *unit)
        };
        let flags: Vec<String> = targets
            .iter()
            .filter(|it| is_stale(it.0, it.1))
            .flat_map(|it| it.1.flags.clone())
            .collect();
        if flags.is_empty() {
            return Ok(None);
        }
        let failure = self.build(context, &flags)?.failure;
        for (unit, target) in targets.iter_mut() {
            // A build also replaces the libraries and programs that the other targets use.
            let is_built =
                failure.is_none() && (target.built == generation || is_stale(unit, target));
            target.built = generation.filter(|_| is_built);
        }
        Ok(failure)
    }

    fn run_built(&self, context: &Context, cases: &[Case], limits: Limits) -> Result<Batch> {
        let mut whole = Batch::empty();
        for cases in cases.chunk_by(|left, right| left.unit == right.unit) {
            let unit = &cases[0].unit;
            let mut invocation = locked(&self.targets)[unit].start.clone();
            invocation.add(["--test-threads=1", "--color=never", "--exact"]);
            invocation.add(cases.iter().map(|it| &it.id));
            invocation.set("GOESRED_MUTANT", context.spelled_setting());
            let (mut batch, _) = context.run_tests(invocation, limits)?;
            cases
                .iter()
                .for_each(|it| batch.record(it.clone(), CaseResult::new(Status::Missing, "")));
            libtest::read(context, &self.folder, &mut batch, unit);
            // The same loop would hang the next program too.
            let is_over = context.pace.ends_with(&batch);
            whole.append(batch);
            if is_over {
                break;
            }
        }
        Ok(whole)
    }
}

impl Runner for Cargo {
    fn run(&self, context: &Context, cases: Option<&[Case]>, limits: Limits) -> Result<Batch> {
        if let Some(cases) = cases {
            return self
                .refresh(context, cases)?
                .map_or_else(|| self.run_built(context, cases, limits), Ok);
        }
        let paths = self.tests.iter().map(|(path, _)| path.as_str());
        let holders = (!self.wants_all).then(|| targets::holding(context, &self.folder, paths));
        let flags = holders.flatten().unwrap_or_else(|| vec!["--tests".to_owned()]);
        let mut build = self.build(context, &flags)?;
        let may_lack_crates =
            |failure: &Batch| failure.complaints.is_empty() && !failure.refusals.is_empty();
        if build.failure.as_ref().is_some_and(may_lack_crates) {
            self.download(context)?;
            build = self.build(context, &flags)?;
        }
        if let Some(failure) = build.failure.take() {
            return Ok(failure);
        }
        self.run_built(context, &self.discover(context, &build)?, limits)
    }

    fn identify(&self, file: &File, ran: &BTreeMap<Case, CaseResult>) -> Vec<Vec<Case>> {
        let cases = |test: &Test| {
            test.ids.iter().flat_map(|id| cases_of(&file.path, id, ran.keys())).collect()
        };
        file.tests.iter().map(cases).collect()
    }

    fn manner(&self) -> Manner {
        Manner::Compiles
    }
}

/// The cases that a test with this id makes, in the target whose root is nearest to its file.
fn cases_of<'a>(path: &str, id: &str, cases: impl Iterator<Item = &'a Case>) -> Vec<Case> {
    let is_made = |case: &&Case| {
        case.id.strip_prefix(id).is_some_and(|it| it.is_empty() || it.starts_with("::"))
    };
    let made: Vec<&Case> = cases
        .filter(is_made)
        .filter(|it| files::is_within(path, files::split(&it.unit).0))
        .collect();
    let nearest =
        made.iter().map(|it| &it.unit).max_by_key(|it| (*it == path, files::split(it).0.len()));
    made.iter().filter(|it| Some(&it.unit) == nearest).map(|it| (*it).clone()).collect()
}
