//! Which Python runs a project's tests, and through which runner.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use crate::documents::evidence::File;
use crate::input::files;
use crate::running::executor::Invocation;
use crate::running::locked;
use crate::running::toolchain::{Project, ancestors};

pub(super) const DJANGO_SCRIPT: &str = "manage.py";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flavour {
    Pytest,
    Unittest,
    /// `manage.py test`.
    Django,
}

impl Flavour {
    pub const ALL: [Flavour; 3] = [Flavour::Pytest, Flavour::Unittest, Flavour::Django];

    pub fn name(self) -> &'static str {
        match self {
            Flavour::Pytest => "pytest",
            Flavour::Unittest => "unittest",
            Flavour::Django => "manage.py test",
        }
    }

    /// The runner that the command names. Otherwise pytest, wherever that can run the file.
    pub fn of(project: &Project, file: &File, folder: &str) -> Flavour {
        if let Some(words) = project.command {
            let has = |name: &str| words.iter().any(|word| files::split(word).1 == name);
            return match () {
                () if has("unittest") => Flavour::Unittest,
                () if has(DJANGO_SCRIPT) || has("django-admin") => Flavour::Django,
                () => Flavour::Pytest,
            };
        }
        let has_only_functions = file.tests.iter().all(|test| test.suites.is_empty());
        // A sandbox's image is said to have pytest.
        if has_only_functions || project.executor.original().is_none() {
            return Flavour::Pytest;
        }
        let is_above = |name: &str| {
            ancestors(&file.path).any(|above| project.copy.join(above).join(name).exists())
        };
        let installed = installed(project, folder);
        let has = |module: &str| installed.split_whitespace().any(|name| name == module);
        if is_above(DJANGO_SCRIPT) && has("django") {
            // Something has to set Django up for pytest.
            let is_set_up = has("pytest") && (has("pytest_django") || is_above("conftest.py"));
            return if is_set_up { Flavour::Pytest } else { Flavour::Django };
        }
        if has("pytest") { Flavour::Pytest } else { Flavour::Unittest }
    }
}

/// Those of the modules that decide the runner which the project's Python has, between blanks.
fn installed(project: &Project, folder: &str) -> String {
    const QUESTION: &str = "from importlib.util import find_spec\n\
                            print(*filter(find_spec, ['pytest', 'pytest_django', 'django']))";
    static ANSWERS: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());
    let python = python(project, folder);
    let ask = || {
        let question = Invocation::of(&python, &["-c", QUESTION], folder);
        let answer = project
            .executor
            .execute(&Invocation { time_limit: Duration::from_secs(60), ..question });
        answer.map(|execution| execution.output).unwrap_or_default()
    };
    locked(&ANSWERS).entry(python.clone()).or_insert_with(ask).clone()
}

/// The interpreter of the active environment, of the project's own, or of the PATH.
pub(super) fn python(project: &Project, folder: &str) -> String {
    let original = project.executor.original();
    let active = original
        .and(std::env::var_os("VIRTUAL_ENV"))
        .filter(|it| !it.is_empty())
        .map(PathBuf::from);
    let places = original.into_iter().flat_map(|root| [root.join(folder), root.to_owned()]);
    let own = places.flat_map(|it| [it.join(".venv"), it.join("venv")]);
    let (inside, on_path) =
        if cfg!(windows) { (r"Scripts\python.exe", "python") } else { ("bin/python", "python3") };
    let found = active.into_iter().chain(own).map(|it| it.join(inside)).find(|it| it.exists());
    found.map_or(on_path.into(), |it| it.display().to_string())
}
