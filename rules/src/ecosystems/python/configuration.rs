//! pytest's configuration files.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::collect::commands::{self, Command, flag_values, words};
use crate::model::{Status, paths};
use crate::resolve::{Context, Index};
use crate::runs::ini;

/// In the order in which pytest tries them.
pub(super) const FILES: &[&str] = &[
    "pytest.toml",
    ".pytest.toml",
    "pytest.ini",
    ".pytest.ini",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
];

/// The programs that are given the tests to run.
const PROGRAMS: &[&str] =
    &["pytest", "unittest", "nosetests", "nose2", "stestr", "trial", "manage", "tox"];

type Options = BTreeMap<String, Vec<String>>;

/// The settings that decide what pytest collects.
#[derive(Default, Hash)]
pub(super) struct Pytest {
    /// The folder of the configuration file.
    pub folder: String,
    /// The name of that file.
    pub source: &'static str,
    /// None where the project does not say that it uses pytest.
    options: Option<Options>,
    pub python_path: Vec<String>,
}

/// The settings that hold in a folder. An edit to the rest of `pyproject.toml` reaches no test.
#[derive(Hash)]
pub(in crate::ecosystems) struct Governing(Arc<Pytest>);

impl Index for Governing {
    fn build(context: &Context, folder: &str) -> Self {
        for source in FILES {
            let path = paths::join(folder, source);
            let text = context.project.has_file(&path).then(|| context.project.text(&path));
            let Some(options) = text.flatten().and_then(|text| read(&path, &text)) else {
                continue;
            };
            let roots = options.get("pythonpath").into_iter().flatten();
            let python_path = roots.map(|root| paths::join(folder, root)).collect();
            let (folder, options) = (folder.to_owned(), Some(options));
            return Governing(Arc::new(Pytest { folder, source, options, python_path }));
        }
        Governing(if folder.is_empty() {
            Arc::default()
        } else {
            Pytest::governing(context, folder)
        })
    }
}

impl Pytest {
    /// The nearest configuration above `path`.
    pub fn governing(context: &Context, path: &str) -> Arc<Pytest> {
        context.index::<Governing>(paths::folder(path)).0.clone()
    }

    pub fn is_configured(&self) -> bool {
        self.options.is_some()
    }

    fn option(&self, name: &str) -> Option<&[String]> {
        self.options.as_ref()?.get(name).map(Vec::as_slice)
    }

    /// The arguments that every run is given.
    pub fn arguments(&self) -> &[String] {
        self.option("addopts").unwrap_or_default()
    }

    pub fn collects_imported_tests(&self) -> bool {
        let value = self.option("collect_imported_tests").and_then(<[String]>::first);
        !value.is_some_and(|value| value.eq_ignore_ascii_case("false"))
    }

    pub fn sets_file_names(&self) -> bool {
        self.option("python_files").is_some()
    }

    pub fn is_xfail_strict(&self) -> bool {
        let is_on = |name| {
            self.option(name)
                .is_some_and(|it| it.iter().any(|value| value.eq_ignore_ascii_case("true")))
        };
        ["xfail_strict", "strict_xfail", "strict"].into_iter().any(is_on)
    }

    /// Whether `python_files` matches, or the file is named outright.
    pub fn names_file(&self, path: &str) -> bool {
        let name = paths::name(path);
        let matches = |pattern: &String| match pattern.contains('/') {
            true => fnmatch(&format!("*/{pattern}"), &format!("/{path}")),
            false => fnmatch(pattern, name),
        };
        let is_listed = |option| {
            self.option(option)
                .into_iter()
                .flatten()
                .any(|it| it.ends_with(".py") && paths::join(&self.folder, it) == path)
        };
        let by_pattern = match self.option("python_files") {
            Some(patterns) => patterns.iter().any(matches),
            None => name.starts_with("test_") || name.ends_with("_test.py"),
        };
        (by_pattern && name != "conftest.py")
            || is_listed("testpaths")
            || self.operands().any(|it| paths::join(&self.folder, it) == path)
    }

    pub fn names_class(&self, name: &str) -> bool {
        self.names("python_classes", "Test", name)
    }

    pub fn names_function(&self, name: &str) -> bool {
        self.names("python_functions", "test", name)
    }

    fn names(&self, option: &str, default: &str, name: &str) -> bool {
        match self.option(option) {
            Some(patterns) => {
                patterns.iter().any(|it| name.starts_with(it.as_str()) || fnmatch(it, name))
            }
            None => name.starts_with(default),
        }
    }

    /// The paths among the arguments.
    fn operands(&self) -> impl Iterator<Item = &String> {
        let words = self.arguments();
        let is_value = |at: usize| {
            ["--ignore", "--ignore-glob", "--deselect", "--cov", "-k", "-m", "-p"]
                .iter()
                .any(|it| at > 0 && words[at - 1] == *it)
        };
        words
            .iter()
            .enumerate()
            .filter(move |(at, it)| !it.starts_with('-') && !is_value(*at))
            .map(|(_, it)| it)
    }

    /// Why neither a bare `pytest` nor any command of the project looks at the file.
    pub fn exclusion(&self, context: &Context, path: &str) -> Option<Status> {
        let (reason, within) = self.bare_exclusion(context, path)?;
        // `testpaths` holds only for pytest, and only in the folder of its settings.
        let looks_further =
            |it: &Command| it.starts_below("pytest", path, &self.folder) || discovers_all(it);
        let is_run = is_run_by_a_command(context, path, within)
            || (within.is_empty() && commands::any_naming(context, path, PROGRAMS, looks_further));
        (!is_run).then(|| Status::opted_out(reason))
    }

    /// Why a bare `pytest` passes over the file, and the folder that a command must name to undo that.
    fn bare_exclusion<'a>(
        &self,
        context: &Context,
        path: &'a str,
    ) -> Option<(&'static str, &'a str)> {
        let relative = paths::relative(path, &self.folder)?;
        // The outermost of the file and its folders that an entry matches.
        let covered = |entry: &str| {
            let entry = paths::join("", entry);
            let entries = [entry.replace("**/", ""), entry];
            let matches = |start: &&str| {
                paths::relative(start, &self.folder)
                    .is_some_and(|it| entries.iter().any(|entry| fnmatch(entry, it)))
            };
            let outermost = [path].into_iter().chain(paths::ancestors(path)).filter(matches).last();
            if entries[1].is_empty() { Some("") } else { outermost }
        };
        let exists = |entry: &String| {
            entry.contains('*')
                || entry.ends_with(".py")
                || context.project.has_folder(&paths::join(&self.folder, entry))
        };
        if self.arguments().iter().any(|it| matches!(it.as_str(), "--collect-only" | "--co")) {
            return Some(("pytest's `addopts` has it only list the tests", path));
        }
        let test_paths = self.option("testpaths").filter(|entries| entries.iter().any(exists));
        let is_listed = |entry: &String| covered(entry).is_some();
        if test_paths.is_some_and(|it| !it.iter().chain(self.operands()).any(is_listed)) {
            return Some(("its file is outside pytest's `testpaths`", ""));
        }
        let pruned = |pattern: &String| match pattern.contains('/') {
            true => covered(pattern),
            false if test_paths.is_some() => None,
            false => {
                let mut folders =
                    paths::ancestors(path).take(paths::folder_names(relative).count());
                folders.find(|folder| fnmatch(pattern, paths::name(folder)))
            }
        };
        if let Some(folder) = self.option("norecursedirs").into_iter().flatten().find_map(pruned) {
            return Some(("its folder is among pytest's `norecursedirs`", folder));
        }
        let ignored =
            flag_values(self.arguments(), &["--ignore", "--ignore-glob"]).find_map(covered)?;
        Some(("pytest's `addopts` ignores its file", ignored))
    }
}

/// Whether a command runs the file, naming `within` or something inside it, or has other settings.
pub(super) fn is_run_by_a_command(context: &Context, path: &str, within: &str) -> bool {
    let runs = |command: &Command| {
        let arguments = command.arguments_of(PROGRAMS).unwrap_or_default();
        let overrides = flag_values(arguments, &["-o", "--override-ini"])
            .filter_map(|it| it.strip_prefix("python_files="));
        let mut patterns = overrides
            .flat_map(str::split_whitespace)
            .chain(flag_values(arguments, &["-p", "--pattern"]));
        let is_discovered = within == path && patterns.any(|it| fnmatch(it, paths::name(path)));
        is_discovered
            || command.runs(PROGRAMS, path, within)
            || (within != path && replaces_settings(command))
    };
    commands::any_naming(context, path, PROGRAMS, runs)
}

/// Whether a command starts unittest's discovery, or Django's, and names no folder.
fn discovers_all(command: &Command) -> bool {
    let Some([first, rest @ ..]) = command.arguments_of(&["unittest", "manage"]) else {
        return false;
    };
    matches!(first.as_str(), "discover" | "test") && rest.iter().all(|it| it.starts_with('-'))
}

/// Whether a command runs pytest with other settings than those in its usual file.
pub(super) fn replaces_settings(command: &Command) -> bool {
    let arguments = command.arguments_of(&["pytest"]).unwrap_or_default();
    let mut files = flag_values(arguments, &["-c", "--config-file"]);
    files.any(|it| !FILES.contains(&it))
        || command.has_flag(&["pytest"], &["addopts", "testpaths", "norecursedirs"])
}

/// Python's `fnmatch`, in which `*` also matches `/`.
pub(super) fn fnmatch(pattern: &str, text: &str) -> bool {
    match pattern.contains(['?', '[']) {
        true => globset::Glob::new(pattern).is_ok_and(|glob| glob.compile_matcher().is_match(text)),
        false => crate::vocabulary::matches(pattern, text),
    }
}

/// pytest's options in one file, if the file configures pytest at all.
fn read(path: &str, text: &str) -> Option<Options> {
    match paths::name(path) {
        "pyproject.toml" if !text.contains("pytest") => None,
        "pyproject.toml" => {
            let document: toml::Table = text.parse().ok()?;
            let pytest = document.get("tool")?.get("pytest")?;
            from_toml(pytest.get("ini_options").unwrap_or(pytest))
        }
        "pytest.toml" | ".pytest.toml" => Some(
            text.parse::<toml::Table>().ok()?.get("pytest").and_then(from_toml).unwrap_or_default(),
        ),
        "tox.ini" => from_ini(text, "pytest"),
        "setup.cfg" => from_ini(text, "tool:pytest"),
        _ => Some(from_ini(text, "pytest").unwrap_or_default()),
    }
}

fn from_toml(section: &toml::Value) -> Option<Options> {
    let values = |value: &toml::Value| match value {
        toml::Value::Array(items) => {
            items.iter().filter_map(toml::Value::as_str).map(String::from).collect()
        }
        toml::Value::String(text) => words(text),
        other => vec![other.to_string()],
    };
    Some(section.as_table()?.iter().map(|(key, value)| (key.clone(), values(value))).collect())
}

fn from_ini(text: &str, section: &str) -> Option<Options> {
    let mut entries = ini::entries(text).into_iter().filter(|entry| entry.section == section);
    entries.next()?;
    let mut options = Options::new();
    for ini::Entry { key, value, .. } in entries {
        let without_comment = value.split(['#', ';']).next().unwrap_or_default();
        options.entry(key.to_owned()).or_default().extend(words(without_comment));
    }
    Some(options)
}
