//! The runners that are described in `runners.toml`, and any command that writes a report.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Instant;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{gradle, stage};
use crate::documents::evidence::{File, Test};
use crate::input::files::{self, Packages};
use crate::results::{self, Case, Matched, Outcome, Sighting};
use crate::running::confinement::Refusal;
use crate::running::executor::{Execution, Exit, Invocation};
use crate::running::probe::plain::{Ending, Trial};
use crate::running::toolchain::Project;

const HELPERS: [(&str, &str); 2] = [
    ("goesred_rspec.rb", include_str!("helpers/goesred_rspec.rb")),
    ("goesred_minitest.rb", include_str!("helpers/goesred_minitest.rb")),
];
/// Where in the copy a runner that can be told so writes its report.
const REPORT: &str = ".goesred/report.xml";
/// Java heeds neither `HOME` nor `TMPDIR`, which only the started command knows.
const TELLING_JAVA: &str = r#"export JAVA_TOOL_OPTIONS="-XX:-UsePerfData \"-Duser.home=$HOME\" \"-Djava.io.tmpdir=${TMPDIR:-/tmp}\" $JAVA_TOOL_OPTIONS"; exec "$@""#;
/// Gradle, and some others, call every exception a failure. A check's has one of these in its type.
const WORDS_OF_CHECKS: [&str; 7] = ["Assert", "Expect", "Compar", "Verif", "Mock", "Fail", "Match"];

/// One entry of `runners.toml`, which describes the fields.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Runner {
    pub name: String,
    languages: Vec<String>,
    frameworks: Vec<String>,
    markers: Vec<String>,
    outermost: bool,
    /// Each is a file that must exist, and then the command if that file is not itself the program.
    programs: Vec<Vec<String>>,
    command: Vec<String>,
    arguments: Vec<String>,
    separator: String,
    is_jvm: bool,
    helper: Option<String>,
    reports: Option<String>,
}

static RUNNERS: LazyLock<Vec<Runner>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct Table {
        runner: Vec<Runner>,
    }
    toml::from_str::<Table>(include_str!("runners.toml")).expect("the table is valid").runner
});

impl Runner {
    /// The runner of a file's tests, and the folder that it starts in.
    pub fn of<'f>(copy: &Path, file: &'f File) -> Option<(&'static Runner, &'f str)> {
        for runner in RUNNERS.iter().filter(|runner| runner.languages.contains(&file.language)) {
            let is_its_own = |test: &Test| {
                runner.frameworks.is_empty() || runner.frameworks.contains(&test.framework)
            };
            let mut marked = runner.marked_folders(copy, &file.path);
            let folder = if runner.outermost { marked.last() } else { marked.next() };
            // A build tool is known by its file. An interpreter needs none.
            let folder = folder.or(runner.reports.is_none().then_some(""));
            if let Some(folder) = folder.filter(|_| file.tests.iter().any(is_its_own)) {
                return Some((runner, folder));
            }
        }
        None
    }

    pub fn named(name: &str) -> &'static Runner {
        RUNNERS.iter().find(|runner| runner.name == name).expect("the name is the table's own")
    }

    /// The user's command, which writes a report or a folder of them at `report`.
    pub fn given(report: &str) -> Runner {
        Runner {
            name: "the command".to_owned(),
            reports: Some(report.to_owned()),
            ..Runner::default()
        }
    }

    fn marked_folders<'f>(&self, copy: &Path, path: &'f str) -> impl Iterator<Item = &'f str> {
        files::ancestors(path).filter(move |folder| {
            self.markers.iter().any(|marker| copy.join(folder).join(marker).exists())
        })
    }

    pub fn run(
        &self,
        project: &Project,
        folder: &str,
        tests: &[(&File, &Test)],
        deadline: Instant,
    ) -> Result<Vec<Trial>> {
        let paths: BTreeSet<&str> = tests.iter().map(|(file, _)| file.path.as_str()).collect();
        let places: BTreeSet<String> = match &self.reports {
            Some(reports) => {
                let module =
                    |path| self.marked_folders(project.copy, path).next().unwrap_or_default();
                paths.iter().map(|path| files::join(module(path), reports)).collect()
            }
            None => [REPORT.to_owned()].into(),
        };
        // The project may hold the report of an earlier run.
        for place in &places {
            let place = stage::inside(project.copy, place)
                .with_context(|| format!("`{place}` leads out of the project"))?;
            fs::remove_dir_all(&place).or_else(|_| fs::remove_file(&place)).ok();
        }
        let mut invocation = self.invocation(project, folder, &paths)?;
        invocation.time_limit = deadline.saturating_duration_since(Instant::now());
        let starts_gradle = invocation
            .arguments
            .iter()
            .any(|word| matches!(files::split(word).1, "gradle" | "gradlew"));
        if starts_gradle && project.executor.original().is_some() {
            invocation.environment = gradle::home(project.executor.scratch())?;
        }
        let execution = project.executor.execute(&invocation)?;

        let written: Vec<PathBuf> =
            places.iter().filter_map(|place| stage::inside(project.copy, place)).collect();
        let reports = written.iter().filter_map(|place| results::load(&[place], project.copy).ok());
        let reports: Vec<_> = reports.flatten().collect();
        let refusal =
            (!execution.refusals.is_empty()).then(|| Refusal::listed(&execution.refusals));
        let files = &project.evidence.files;
        let matched = Matched::of(files, &Packages::default(), &reports);
        let mut trials = Vec::new();
        for (file, test) in tests {
            let index = files
                .binary_search_by(|other| other.path.cmp(&file.path))
                .expect("it is of this scan");
            let position = file
                .tests
                .iter()
                .position(|other| std::ptr::eq(other, *test))
                .expect("it is of this file");
            let ending = match reports.is_empty() {
                _ if execution.exit == Exit::TimedOut => {
                    Ending::Unrun("the time ran out; raise --budget".to_owned())
                }
                true => self.without_report(&execution),
                false => ending(&matched.files[index][position]),
            };
            trials.push(Trial { ending, refusal: refusal.clone() });
        }
        Ok(trials)
    }

    fn invocation(
        &self,
        project: &Project,
        folder: &str,
        paths: &BTreeSet<&str>,
    ) -> Result<Invocation> {
        let in_workspace = |path: &str| format!("{}/{path}", project.executor.workspace());
        let helpers = stage::inside(project.copy, ".goesred").context("`.goesred` is a link")?;
        fs::create_dir_all(&helpers)?;
        let helper = self.helper.as_deref().unwrap_or_default();
        if let Some((name, text)) = HELPERS.iter().find(|(name, _)| *name == helper) {
            fs::remove_file(helpers.join(name)).ok();
            fs::write(helpers.join(name), text)?;
        }

        // `./` keeps a file's name from being taken for a flag.
        let relative: Vec<String> = paths
            .iter()
            .map(|path| format!("./{}", &path[files::join(folder, "").len()..]))
            .collect();
        let classes: Vec<&str> =
            paths.iter().filter_map(|path| files::split(path).1.split('.').next()).collect();
        let holds_all = |folder: &&str| relative.iter().all(|path| files::is_within(path, folder));
        let common = files::ancestors(&relative[0]).find(holds_all).unwrap_or(".");
        let mut words =
            project.command.map_or_else(|| self.program(project, folder), <[String]>::to_vec);
        for argument in &self.arguments {
            if argument.contains("{file}") {
                words.extend(relative.iter().map(|path| argument.replace("{file}", path)));
            } else if argument.contains("{class}") {
                words.extend(classes.iter().map(|class| argument.replace("{class}", class)));
            } else {
                let word =
                    argument.replace("{helper}", &in_workspace(&format!(".goesred/{helper}")));
                let word =
                    word.replace("{report}", &in_workspace(REPORT)).replace("{folder}", common);
                words.push(word.replace("{classes}", &classes.join(&self.separator)));
            }
        }
        if cfg!(unix) && (self.is_jvm || self.arguments.is_empty()) {
            words.splice(..0, ["sh", "-c", TELLING_JAVA, "sh"].map(String::from));
        }
        let program = words.remove(0);
        Ok(Invocation {
            program,
            arguments: words,
            folder: folder.to_owned(),
            ..Invocation::default()
        })
    }

    /// The project's own wrapper, or else the runner on the PATH.
    fn program(&self, project: &Project, folder: &str) -> Vec<String> {
        for words in &self.programs {
            let inside = files::join(folder, "file");
            let mut places = files::ancestors(&inside).map(|folder| files::join(folder, &words[0]));
            match places.find(|place| project.copy.join(place).exists()) {
                Some(place) if words.len() == 1 => {
                    return vec![format!("{}/{place}", project.executor.workspace())];
                }
                Some(_) => return words[1..].to_vec(),
                None => {}
            }
        }
        self.command.clone()
    }

    /// A compiler's complaint names a place in a source file. Any other failure says nothing of the code.
    fn without_report(&self, execution: &Execution) -> Ending {
        let lines = || {
            execution
                .output
                .lines()
                .map(str::trim)
                .filter(|line| !line.is_empty() && !line.starts_with("Picked up "))
        };
        let names_code = |line: &&str| {
            let mut words = line.split([' ', ':', '(', '>']);
            words.any(|word| {
                goesred_grammars::Language::of_path(word).is_some() && !word.contains("goesred_")
            })
        };
        let is_complaint = |line: &&str| line.to_lowercase().contains("error");
        let shortened =
            |line: &str| crate::secrets::masked(line).chars().take(300).collect::<String>();
        match lines().filter(is_complaint).find(names_code) {
            Some(line) => Ending::Unbuilt(shortened(line)),
            None if execution.output.contains("No tests found for given includes") => {
                Ending::Absent
            }
            None => {
                let said =
                    lines().find(is_complaint).or(lines().next()).unwrap_or("it said nothing");
                Ending::Unrun(format!("{} wrote no report: {}", self.name, shortened(said)))
            }
        }
    }
}

fn ending(sighting: &Sighting) -> Ending {
    let said = |case: &Case| {
        let mut lines = case.detail.lines().map(str::trim).filter(|line| !line.is_empty());
        let words = crate::secrets::masked(&Vec::from_iter(lines.by_ref().take(2)).join(": "));
        words.chars().take(200).collect::<String>()
    };
    match (sighting.worst(), sighting.broken) {
        (Some(case), _) => match case.outcome {
            Outcome::Passed => Ending::Passed,
            Outcome::Skipped => Ending::Skipped,
            Outcome::Failed if !is_accident(case) => Ending::Failed(said(case)),
            Outcome::Failed | Outcome::Errored => Ending::Crashed(said(case)),
        },
        (None, Some(case)) => Ending::Unbuilt(said(case)),
        (None, None) if sighting.is_doubted => {
            Ending::Unrun("no case of the report is surely this test".to_owned())
        }
        (None, None) => Ending::Absent,
    }
}

/// Whether a failure starts with the type of an exception that no check throws.
fn is_accident(case: &Case) -> bool {
    let kind = case.detail.split([' ', ':', '\n']).next().unwrap_or_default();
    let name = kind.rsplit(['.', '\\']).next().unwrap_or(kind);
    (name.ends_with("Exception") || name.ends_with("Error"))
        && !WORDS_OF_CHECKS.iter().any(|word| name.contains(word))
}
