//! pytest, unittest and Django's runner. A helper of goesred's reports each test as it goes.

mod choice;

use std::collections::BTreeMap;
use std::sync::Mutex;

use anyhow::Result;
use choice::{DJANGO_SCRIPT, Flavour, python};
use serde::Deserialize;
use serde_json::json;

use super::runner::seconds;
use super::{
    Batch, Case, CaseResult, Context, HELPERS, Launch, Limits, Manner, Pace, Project, Runner,
    Start, Status, Tools,
};
use crate::documents::evidence::{File, Test};
use crate::input::files;
use crate::running::executor::{Exit, Invocation};
use crate::running::locked;

/// Programs that pass their input and output on as they come, so that pytest can stay behind them.
const DIRECT_PROGRAMS: &[&str] = &["python", "pypy", "pytest", "uv"];

const MODULES: &[(&str, &str)] = &[
    ("goesred_forks.py", include_str!("helpers/goesred_forks.py")),
    ("goesred_plain.py", include_str!("helpers/goesred_plain.py")),
    ("goesred_pytest.py", include_str!("helpers/goesred_pytest.py")),
    ("goesred_report.py", include_str!("helpers/goesred_report.py")),
    ("goesred_server.py", include_str!("helpers/goesred_server.py")),
    ("goesred_trace.py", include_str!("helpers/goesred_trace.py")),
    ("goesred_unittest.py", include_str!("helpers/goesred_unittest.py")),
    ("sitecustomize.py", include_str!("helpers/sitecustomize.py")),
];

pub(super) struct PythonTools;

impl Tools for PythonTools {
    fn manifests(&self) -> &'static [&'static str] {
        &["pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg", "setup.py"]
    }

    fn has_file_modules(&self) -> bool {
        true
    }

    fn version_command(&self) -> (&'static str, &'static [&'static str]) {
        ("python3", &["-m", "pytest", "--version"])
    }

    fn fingerprint(&self, project: &Project, folder: &str) -> Invocation {
        let arguments = ["-S", "-c", "import sys; print(sys.executable, sys.version)"];
        Invocation::of(&python(project, folder), &arguments, folder)
    }

    fn runner_name(&self, project: &Project, file: &File) -> Option<&'static str> {
        Some(
            Flavour::of(project, file, super::nearest(project, &file.path, self.manifests()))
                .name(),
        )
    }

    fn folder<'p>(&self, project: &Project, runner: &str, path: &'p str) -> &'p str {
        let is_django = runner == Flavour::Django.name();
        super::nearest(project, path, if is_django { &[DJANGO_SCRIPT] } else { self.manifests() })
    }

    fn runner(
        &self,
        context: &Context,
        launch: &Launch,
        tests: &[(&File, &Test)],
    ) -> Result<Box<dyn Runner>> {
        let flavour = Flavour::ALL.into_iter().find(|flavour| flavour.name() == launch.name);
        let flavour = flavour.expect("the launch has the name of a flavour");
        Ok(Box::new(Python::new(context, flavour, launch.folder.clone(), paths(tests))?))
    }
}

struct Python {
    flavour: Flavour,
    folder: String,
    paths: Vec<String>,
    /// The place in the collection of each test that can be called without pytest.
    plain: Mutex<BTreeMap<Case, usize>>,
    /// The warmest start at which the project has not refused to be forked.
    warmest: Mutex<Start>,
}

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
enum Event {
    Unforked,
    Collected {
        id: String,
        cases: usize,
        #[serde(default)]
        is_plain: bool,
    },
    Started {
        id: String,
    },
    Ended {
        id: String,
        status: Status,
        detail: String,
        seconds: f64,
    },
    Broken {
        detail: String,
    },
    Finished,
}

impl Python {
    pub fn new(
        context: &Context,
        flavour: Flavour,
        folder: String,
        paths: Vec<String>,
    ) -> Result<Python> {
        for (name, text) in MODULES {
            context.write_helper(name, text)?;
        }
        context
            .write_helper("production.json", &json!(context.sources.production()).to_string())?;
        Ok(Python {
            flavour,
            folder,
            paths,
            plain: Mutex::default(),
            warmest: Mutex::new(Start::Warm),
        })
    }

    fn invocation(&self, context: &Context, start: Start) -> Result<Invocation> {
        let python = python(context.project, &self.folder);
        let default: &[&str] = match self.flavour {
            Flavour::Pytest => &[&python, "-m", "goesred_server"],
            Flavour::Unittest => &[&python, "-m", "unittest"],
            Flavour::Django => &[&python, DJANGO_SCRIPT, "test"],
        };
        let mut invocation = context.command(default, &self.folder);
        let is_direct =
            DIRECT_PROGRAMS.iter().any(|it| files::split(&invocation.program).1.starts_with(it));
        let fork_at = match start {
            Start::Warm => "tests",
            Start::Reimport => "collection",
            Start::Cold => "start",
        };
        invocation.set("GOESRED_FORK_AT", fork_at);
        if start == Start::Cold {
            // It has loaded none of the project, and so serves every version of it.
            invocation.can_stay =
                context.project.command.is_none() && self.flavour == Flavour::Pytest;
        } else if is_direct || context.project.command.is_none() {
            context.keep_warm(&mut invocation);
        }

        // The copy's packages come before any installed release of them.
        let layout = files::join(&self.folder, "src");
        let is_layout = !context.project.copy.join(&layout).join("__init__.py").exists();
        let mut path = vec![context.in_workspace(HELPERS)];
        path.extend(is_layout.then(|| context.in_workspace(&layout)));
        path.extend(context.inherited("PYTHONPATH"));
        if self.flavour != Flavour::Pytest {
            invocation.set("GOESRED_UNITTEST", 1);
            // Under `unittest discover -s tests`, a test imports its neighbours by their bare names.
            let mut folders: Vec<&str> =
                self.paths.iter().map(|test| files::split(test).0).collect();
            folders
                .retain(|folder| !context.project.copy.join(folder).join("__init__.py").exists());
            folders.dedup();
            path.extend(folders.into_iter().map(|folder| context.in_workspace(folder)));
        }
        invocation.set("PYTHONPATH", path.join(if cfg!(windows) { ";" } else { ":" }));
        invocation.set("PYTHONDONTWRITEBYTECODE", 1);
        invocation.set("GOESRED_BYTECODE", context.in_scratch("bytecode"));
        if let Some(original) = context.project.executor.original() {
            invocation.set("GOESRED_ORIGINAL", original.display());
        }
        context.equip_guard(&mut invocation)?;
        Ok(invocation)
    }

    /// The warmest start that is possible for one that is asked for.
    fn start(&self, asked: Start) -> Start {
        match asked.max(*locked(&self.warmest)) {
            // Only pytest can be forked before it loads the tests.
            Start::Reimport if self.flavour != Flavour::Pytest => Start::Cold,
            start => start,
        }
    }

    /// What has the runner load the files at `paths`.
    fn arguments<'p>(
        &self,
        context: &Context,
        paths: impl Iterator<Item = &'p String>,
    ) -> Vec<String> {
        let module = |path: &String| {
            path[self.folder.len()..]
                .trim_start_matches('/')
                .trim_end_matches(".py")
                .replace('/', ".")
        };
        let discovers = context
            .project
            .command
            .is_some_and(|words| words.iter().any(|word| word == "discover"));
        match self.flavour {
            Flavour::Unittest if discovers => Vec::new(),
            Flavour::Unittest => paths.map(module).collect(),
            Flavour::Django => ["--noinput", "--parallel=1"]
                .map(String::from)
                .into_iter()
                .chain(paths.map(module))
                .collect(),
            Flavour::Pytest => {
                let cache = format!(
                    "cache_dir={}",
                    context.in_scratch(&format!("pytest-cache-{}", context.lane))
                );
                let mut flags =
                    vec!["-p", "goesred_pytest", "--continue-on-collection-errors", "-o", &cache];
                flags.extend(if context.is_replay {
                    &["--tb=short"][..]
                } else {
                    &["-q", "--tb=line", "--assert=plain"]
                });
                flags
                    .into_iter()
                    .map(String::from)
                    .chain(paths.map(|path| context.in_workspace(path)))
                    .collect()
            }
        }
    }

    fn read(&self, report: &str, start: Start, batch: &mut Batch) {
        let mut running = None;
        // How many cases of each test have yet to start.
        let mut unstarted = BTreeMap::new();
        for event in report.lines().filter_map(|line| serde_json::from_str(line).ok()) {
            match event {
                Event::Unforked if start == Start::Warm => *locked(&self.warmest) = Start::Reimport,
                Event::Unforked => *locked(&self.warmest) = Start::Cold,
                Event::Collected { id, cases, is_plain } => {
                    locked(&self.plain).extend(is_plain.then(|| (case(&id), unstarted.len())));
                    batch.record(case(&id), CaseResult::new(Status::Missing, ""));
                    unstarted.insert(id, cases);
                }
                Event::Started { id } => {
                    unstarted.entry(id.clone()).and_modify(|it| *it = it.saturating_sub(1));
                    running = Some(id);
                }
                Event::Ended { id, status, detail, seconds: time } => {
                    batch.record(
                        case(&id),
                        CaseResult { duration: seconds(time), ..CaseResult::new(status, &detail) },
                    );
                }
                Event::Broken { detail } => batch.broken = Some(detail),
                Event::Finished => batch.is_complete = true,
            }
        }
        if let Some(id) = running.filter(|_| !batch.is_complete) {
            batch.record(case(&id), CaseResult::cut_short(batch.exit));
        }
        // A test has not passed until all its cases have.
        for (id, _) in unstarted.into_iter().filter(|it| it.1 > 0 && !batch.is_complete) {
            batch
                .results
                .entry(case(&id))
                .and_modify(|it| it.status = it.status.max(Status::Missing));
        }
        if batch.results.is_empty() && !batch.is_complete && batch.exit != Exit::TimedOut {
            batch.broken.get_or_insert_with(|| batch.output.clone());
        }
    }
}

impl Runner for Python {
    fn run(&self, context: &Context, cases: Option<&[Case]>, limits: Limits) -> Result<Batch> {
        let start = self.start(context.start);
        let mut invocation = self.invocation(context, start)?;
        let is_wanted =
            |path: &&String| cases.is_none_or(|cases| cases.iter().any(|it| it.unit == **path));
        let wanted: Vec<String> =
            self.paths.iter().filter(is_wanted).map(|it| context.in_workspace(it)).collect();

        // A process that stays has the same arguments for every run.
        let is_loaded = |path: &&String| start < Start::Cold || is_wanted(path);
        let arguments = self.arguments(context, self.paths.iter().filter(is_loaded));

        let mut ordered = cases.map(|it| {
            it.iter()
                .map(|case| (locked(&self.plain).get(case).copied(), &case.id))
                .collect::<Vec<_>>()
        });
        ordered.iter_mut().for_each(|it| it.sort());
        let request = json!({
            "arguments": arguments,
            "paths": wanted,
            "report": context.report_path(),
            "ids": ordered.as_ref().map(|it| it.iter().map(|it| it.1).collect::<Vec<_>>()),
            "is_plain": start < Start::Cold && ordered.as_ref().is_some_and(|it| it.iter().all(|it| it.0.is_some())),
            "is_replay": context.is_replay,
            "stops_at_kill": context.pace == Pace::UntilKill,
        });
        context.write_request(&mut invocation, &request)?;
        if context.project.command.is_some() || self.flavour != Flavour::Pytest {
            invocation.add(arguments);
        }
        let (mut batch, report) = context.run_tests(invocation, limits)?;
        self.read(&report, start, &mut batch);
        batch
            .complaints
            .extend(batch.broken.as_ref().and_then(|it| context.syntax_error(&self.folder, it)));
        Ok(batch)
    }

    fn identify(&self, file: &File, ran: &BTreeMap<Case, CaseResult>) -> Vec<Vec<Case>> {
        let cases = |test: &Test| {
            test.ids.iter().map(|it| case(it)).filter(|it| ran.contains_key(it)).collect()
        };
        file.tests.iter().map(cases).collect()
    }

    fn manner(&self) -> Manner {
        Manner::Forks
    }

    fn shares_start(&self, start: Start) -> bool {
        self.start(start) == Start::Warm
    }
}

/// A class in another file may inherit a test, and its id then names that file.
fn case(id: &str) -> Case {
    Case::new(id.split("::").next().unwrap_or_default(), id)
}

/// The files that pytest must load to run these tests.
fn paths(tests: &[(&File, &Test)]) -> Vec<String> {
    let ids = tests.iter().flat_map(|(_, test)| &test.ids);
    let paths: std::collections::BTreeSet<_> = ids.filter_map(|id| id.split("::").next()).collect();
    paths.into_iter().map(String::from).collect()
}
