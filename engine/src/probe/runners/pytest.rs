//! pytest, which runs unittest's tests too. A plugin of goesred's reports each test as it goes.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::{Batch, Case, CaseResult, Context, HELPERS, Limits, Runner, seconds};
use crate::evidence::{File, Test};
use crate::files;
use crate::probe::{Exit, Invocation, Status};

pub(super) const CONFIGURATIONS: &[&str] =
    &["pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg", "setup.py"];

const MODULES: &[(&str, &str)] = &[
    ("goesred_pytest.py", include_str!("helpers/goesred_pytest.py")),
    ("goesred_server.py", include_str!("helpers/goesred_server.py")),
    ("goesred_trace.py", include_str!("helpers/goesred_trace.py")),
    ("sitecustomize.py", include_str!("helpers/sitecustomize.py")),
];

pub(super) struct Pytest {
    folder: String,
    paths: Vec<String>,
}

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
enum Event {
    Collected { id: String },
    Started { id: String },
    Ended { id: String, status: Status, detail: String, seconds: f64 },
    Broken { detail: String },
    Finished,
}

impl Pytest {
    pub fn new(context: &Context, folder: String, paths: Vec<String>) -> Result<Pytest> {
        for (name, text) in MODULES {
            context.write_helper(name, text)?;
        }
        Ok(Pytest { folder, paths })
    }

    /// The interpreter of the active environment, of the project's own, or of the PATH.
    fn python(&self, context: &Context) -> String {
        let active = context.inherited("VIRTUAL_ENV").map(Into::into);
        let own = context.project.executor.original().into_iter().flat_map(|root| {
            [root.join(&self.folder), root.to_owned()]
                .into_iter()
                .flat_map(|it| [it.join(".venv"), it.join("venv")])
        });
        let (inside, on_path) = if cfg!(windows) {
            (r"Scripts\python.exe", "python")
        } else {
            ("bin/python", "python3")
        };
        let found = active.into_iter().chain(own).map(|it| it.join(inside)).find(|it| it.exists());
        found.map_or(on_path.into(), |it| it.display().to_string())
    }

    fn invocation(&self, context: &Context) -> Invocation {
        let mut invocation =
            context.command(&[&self.python(context), "-m", "goesred_server"], &self.folder);
        invocation.can_stay = context.project.command.is_none();

        // The copy's packages come before any installed release of them.
        let layout = files::join(&self.folder, "src");
        let is_layout = !context.project.copy.join(&layout).join("__init__.py").exists();
        let mut path = vec![context.in_workspace(HELPERS)];
        path.extend(is_layout.then(|| context.in_workspace(&layout)));
        path.extend(context.inherited("PYTHONPATH"));
        invocation.set("PYTHONPATH", path.join(if cfg!(windows) { ";" } else { ":" }));
        // Bytecode is matched to its source by size and second, which two mutants can share.
        invocation.set("PYTHONDONTWRITEBYTECODE", 1);
        invocation.set("GOESRED_WORKSPACE", context.in_workspace(""));
        invocation.set("GOESRED_TRACE", context.trace_path());
        if let Some(original) = context.project.executor.original() {
            invocation.set("GOESRED_ORIGINAL", original.display());
        }
        invocation
    }
}

impl Runner for Pytest {
    fn run(&mut self, context: &Context, cases: Option<&[Case]>, limits: Limits) -> Result<Batch> {
        let is_wanted =
            |path: &&String| cases.is_none_or(|cases| cases.iter().any(|it| it.unit == **path));
        let cache = format!("cache_dir={}", context.in_scratch("pytest-cache"));
        let flags = [
            "-p",
            "goesred_pytest",
            "-q",
            "--tb=line",
            "--assert=plain",
            "--continue-on-collection-errors",
            "-o",
            &cache,
        ];
        let paths = self.paths.iter().filter(is_wanted).map(|it| context.in_workspace(it));
        let arguments: Vec<String> = flags.map(String::from).into_iter().chain(paths).collect();
        let request = json!({
            "arguments": arguments,
            "report": context.report_path(),
            "ids": cases.map(|cases| cases.iter().map(|it| &it.id).collect::<Vec<_>>()),
            "production": context.sources.files.iter().map(|it| &it.path).collect::<Vec<_>>(),
            "seconds": limits.test.map_or(0.0, |it| it.as_secs_f64()),
        });
        context.write_helper("request.json", &request.to_string())?;
        let mut invocation = self.invocation(context);
        if !invocation.can_stay {
            invocation.add(arguments);
        }
        let (mut batch, report) = context.run_tests(invocation, limits)?;

        let case = |id: &str| Case::new(id.split("::").next().unwrap_or_default(), id);
        let mut running = None;
        for event in report.lines().filter_map(|line| serde_json::from_str(line).ok()) {
            match event {
                Event::Collected { id } => {
                    batch.record(case(&id), CaseResult::new(Status::Missing, ""))
                }
                Event::Started { id } => running = Some(id),
                Event::Ended { id, status, detail, seconds: time } => {
                    batch.record(
                        case(&id),
                        CaseResult { duration: seconds(time), ..CaseResult::new(status, &detail) },
                    );
                    running = None;
                }
                Event::Broken { detail } => batch.broken = Some(detail),
                Event::Finished => batch.is_complete = batch.exit != Exit::Code(2),
            }
        }
        if let Some(id) = running {
            batch.record(case(&id), CaseResult::cut_short(batch.exit));
        }
        if batch.results.is_empty() && !batch.is_complete {
            batch.broken.get_or_insert_with(|| batch.output.clone());
        }
        Ok(batch)
    }

    fn identify(&self, file: &File, ran: &BTreeMap<Case, CaseResult>) -> Vec<Vec<Case>> {
        // A class in another file may inherit the test, and its id then names that file.
        let case = |id: &String| Case::new(id.split("::").next().unwrap_or_default(), id);
        let cases =
            |test: &Test| test.ids.iter().map(case).filter(|it| ran.contains_key(it)).collect();
        file.tests.iter().map(cases).collect()
    }

    fn labels_trace(&self) -> bool {
        true
    }
}

/// The files that pytest must load to run these tests.
pub(super) fn paths(tests: &[(&File, &Test)]) -> Vec<String> {
    let ids = tests.iter().flat_map(|(_, test)| &test.ids);
    let paths: std::collections::BTreeSet<_> = ids.filter_map(|id| id.split("::").next()).collect();
    paths.into_iter().map(String::from).collect()
}
